package tradetest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/client"
)

const paperSymbol = "DEMO-FX"

// plan holds every order's terms, on the broker's own tick and step, and already passed by the limits.
type plan struct {
	smallest                            api.Decimal
	limit, lowerLimit, entry, tightened api.OrderParams
}

// prepare only reads.
func (t *testRun) prepare(context.Context) (string, error) {
	account, err := t.positions()
	switch {
	case err != nil && t.Account.AccountKey == "" && api.HasCode(err, api.InvalidArgument):
		return "", fmt.Errorf("name the account with --account (%w)", err)
	case err != nil:
		return "", err
	case t.Symbol == "" && account.Mode != api.Paper:
		return "", errors.New("name a symbol whose market is open with --symbol")
	case t.Symbol == "":
		t.Symbol = paperSymbol
	}
	t.Account.AccountKey = account.AccountKey

	// Sized by risk, a preview needs no valid quantity. It gives the broker's own spelling, price and smallest order.
	one := decimal.NewFromInt(1)
	probe, err := t.preview(&api.OrderRequest{
		Symbol: t.Symbol, Side: api.Buy, Size: api.Size{RiskPct: &one}, StopLoss: &one,
	})
	if err == nil {
		t.Symbol, t.smallest = probe.Symbol, probe.MinQuantity
	}
	if open, unread := t.open(); unread != nil {
		return "", unread
	} else if len(open) > 0 {
		return "", fmt.Errorf("%s is in use, so nothing was sent: %s; choose another with --symbol", t.Symbol,
			strings.Join(open, "; "))
	}
	if err != nil {
		return "", err
	}
	// Twice the smallest order can be closed in two parts.
	if t.planFor(t.smallest.Add(t.smallest), probe.EntryPrice) != nil {
		if err := t.planFor(t.smallest, probe.EntryPrice); err != nil {
			return "", err
		}
	}
	seen, err := t.transactions(api.TransactionsQuery{Newest: true})
	if err != nil {
		return "", err
	}
	t.since = seen.Cursor
	return fmt.Sprintf("%s %s on account %s, which is %s", t.entry.Quantity, t.Symbol, account.AccountKey,
		account.Mode), nil
}

// planFor keeps each price too far off to be reached during the test, and near enough for a broker's price bands.
func (t *testRun) planFor(quantity, ask api.Decimal) error {
	percent := func(n int64) *api.Decimal { return new(ask.Mul(decimal.New(n, -2))) }
	for _, order := range []struct {
		terms *api.OrderParams
		asked api.OrderRequest
	}{
		{&t.entry, api.OrderRequest{Type: api.Market, StopLoss: percent(94), TakeProfit: percent(104)}},
		{&t.limit, api.OrderRequest{Type: api.Limit, LimitPrice: percent(95), StopLoss: percent(91)}},
	} {
		order.asked.Symbol, order.asked.Side, order.asked.Quantity = t.Symbol, api.Buy, &quantity
		verdict, err := t.preview(&order.asked)
		switch {
		case err != nil:
			return err
		case !verdict.Passed:
			return fmt.Errorf(
				"nothing was sent, as %s would refuse it: %s. Choose a --symbol whose market is open, "+
					"or change the account's limits",
				verdict.Violations[0].Rule, verdict.Violations[0].Message)
		case verdict.NeedsApproval:
			return errors.New(
				"nothing was sent, as the orders would wait for an operator; give the account approval: " +
					"never for the test")
		}
		*order.terms = verdict.OrderParams
	}
	// Each change takes the other order's price, which is known to be on the tick.
	t.lowerLimit, t.tightened = t.limit, t.entry
	t.lowerLimit.LimitPrice, t.tightened.StopLoss = t.entry.StopLoss, t.limit.LimitPrice
	if !t.limit.LimitPrice.GreaterThan(*t.entry.StopLoss) || !t.entry.StopLoss.GreaterThan(*t.limit.StopLoss) {
		return fmt.Errorf("the tick of %s is too coarse to move a price by 1%%; choose another with --symbol", t.Symbol)
	}
	return nil
}

// preview makes the order a day order if the broker has no good-till-cancelled ones.
func (t *testRun) preview(request *api.OrderRequest) (*api.SafetyCheck, error) {
	request.AccountRef = t.Account
	verdict, err := client.Call(t.ctx, t.Gateway, api.CheckSafety, request)
	if api.HasCode(err, api.Unsupported) && api.AsError(err).Field == "tif" {
		request.TIF = api.ForDay
		return client.Call(t.ctx, t.Gateway, api.CheckSafety, request)
	}
	return verdict, err
}
