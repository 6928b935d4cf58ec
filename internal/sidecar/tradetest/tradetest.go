// Package tradetest makes one small round trip on a paper or practice account, to show
// that its driver works. It is an ordinary caller of the gateway, so every order passes the desk.
package tradetest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
)

const (
	// CallTimeout is the least that the gateway's client should allow a call. The test
	// uses up a broker's rate limit, and its calls then wait their turn.
	CallTimeout = time.Minute
	// stepTimeout is how long the broker may take to show the outcome of a step.
	stepTimeout = 30 * time.Second
	pause       = 250 * time.Millisecond
	// maxPageSize is the longest page that a list gives.
	maxPageSize = 10000
)

// Options say where to trade.
type Options struct {
	Gateway *client.Client
	Account api.AccountRef
	// Symbol may be empty for a paper account.
	Symbol string
	// Report is given each step as it ends.
	Report func(api.Check)
}

type testRun struct {
	Options
	// ctx outlasts an interruption, so that no call's outcome is lost.
	ctx context.Context
	// prefix starts the clientOrderID of each of its orders.
	prefix string
	sent   int
	// outcomeUnknown are the clientOrderIDs of calls whose outcome is unknown.
	outcomeUnknown []string
	// sawPosition is set once the broker has listed what was bought.
	sawPosition bool

	plan
	resting  api.Order
	position api.Position
	filled   []api.Order
	since    api.Cursor
}

// Run stops at the first step that fails, or when ctx ends. If it has sent anything, it then cleans up.
func Run(ctx context.Context, options Options) {
	t := &testRun{Options: options, ctx: context.WithoutCancel(ctx), prefix: "trade-test-" + rand.Text()[:8] + "-"}
	for _, step := range []struct {
		name string
		run  func(context.Context) (string, error)
	}{
		{"start", t.prepare},
		{"limit order", t.placeLimit},
		{"find by id", t.findLimit},
		{"modify", t.modifyLimit},
		{"cancel", t.cancelLimit},
		{"market entry", t.enter},
		{"move the stop", t.moveStop},
		{"partial close", t.closePart},
		{"close", t.closeRest},
		{"fills", t.findFills},
	} {
		detail, err := "", errInterrupted
		if ctx.Err() == nil {
			detail, err = step.run(ctx)
		}
		t.report(step.name, detail, err)
		if err != nil {
			break
		}
	}
	if t.sent > 0 {
		t.report("clean-up", "no position or order is left in "+t.Symbol, t.cleanUp())
	}
}

var errInterrupted = errors.New("interrupted; wait for the clean-up, which a second Ctrl-C would cut short")

func (t *testRun) report(step, detail string, err error) {
	if err != nil {
		detail = err.Error()
	}
	t.Report(api.Check{Subject: "trade test, " + step, OK: err == nil, Detail: detail})
}

// write always comes straight after a read that has passed notReal. It also assigns the clientOrderID.
func write[In, Out any](t *testRun, operation api.Operation[In, Out], input *In) (*Out, error) {
	order, isOrder := any(input).(api.Idempotent)
	if isOrder {
		t.sent++
		*order.Identity() = api.Idempotency{AccountRef: t.Account, ClientOrderID: fmt.Sprint(t.prefix, t.sent)}
	}
	result, err := client.Call(t.ctx, t.Gateway, operation, input)
	if isOrder && api.HasCode(err, api.OutcomeUnknown) {
		t.outcomeUnknown = append(t.outcomeUnknown, order.Identity().ClientOrderID)
	}
	return result, err
}

func (t *testRun) query() api.AccountQuery { return api.AccountQuery{AccountRef: t.Account} }

// refuseLiveAccount is called on every read, as a terminal can be switched to another account at any time.
func refuseLiveAccount(account api.AccountHeader) error {
	if account.Mode == api.Paper || account.Mode == api.Practice {
		return nil
	}
	return permanentError{
		fmt.Errorf(
			"account %s is real money, and the test trades only on paper and practice accounts; "+
				"name one with --account", account.AccountKey),
	}
}

// positions reads those in the symbol.
func (t *testRun) positions() (*api.Positions, error) {
	found, err := client.Call(t.ctx, t.Gateway, api.GetPositions,
		&api.PositionsQuery{Symbol: t.Symbol, AccountQuery: t.query()})
	if err != nil {
		return nil, err
	}
	return found, refuseLiveAccount(found.AccountHeader)
}

// transactions reads a page of them.
func (t *testRun) transactions(query api.TransactionsQuery) (*api.Transactions, error) {
	query.AccountQuery = t.query()
	found, err := client.Call(t.ctx, t.Gateway, api.GetTransactions, &query)
	if err != nil {
		return nil, err
	}
	return found, refuseLiveAccount(found.AccountHeader)
}

// orders lists those in the symbol. A list that the broker has not confirmed is an error.
func (t *testRun) orders(list api.Operation[api.OrdersQuery, api.Orders], query api.OrdersQuery) ([]api.Order, error) {
	query.AccountQuery, query.Limit = t.query(), maxPageSize
	found, err := client.Call(t.ctx, t.Gateway, list, &query)
	if err != nil {
		return nil, err
	}
	if found.Warning != "" {
		return nil, errors.New(found.Warning)
	}
	return slices.DeleteFunc(found.Orders, func(order api.Order) bool {
		return !strings.EqualFold(order.Symbol, t.Symbol)
	}), refuseLiveAccount(found.AccountHeader)
}

// await repeats a check until it passes. On a timeout it returns the last failure.
func (t *testRun) await(ctx context.Context, check func() error) error {
	for deadline := time.Now().Add(stepTimeout); ; {
		err := check()
		if _, final := errors.AsType[permanentError](err); err == nil || final {
			return err
		}
		if api.HasCode(err, api.Conflict) && !t.accountUnchanged() {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s, %w", stepTimeout, err)
		}
		select {
		case <-ctx.Done():
			return errInterrupted
		case <-time.After(pause):
		}
	}
}

// accountUnchanged is false once the key leads to another account at the broker, which retrying will not fix.
func (t *testRun) accountUnchanged() bool {
	_, err := t.positions()
	return !api.HasCode(err, api.Conflict)
}

// permanentError is a failure that retrying will not fix.
type permanentError struct{ error }

func describeOrder(order api.Order) string {
	text := fmt.Sprintf("order %s (%s %s %s, %s) is %s", order.OrderID, order.Side, order.Quantity, order.Symbol,
		order.Type, order.Status)
	if order.BrokerOrderID != "" {
		text += ", as " + order.BrokerOrderID + " at the broker"
	}
	if order.Reason != "" {
		text += ": " + order.Reason
	}
	return text
}

func describePosition(position api.Position) string {
	return fmt.Sprintf("position %s is %s %s %s with stop %s and target %s",
		position.PositionID, position.Side, position.Quantity, position.Symbol, level(position.StopLoss),
		level(position.TakeProfit))
}

func level(price *api.Decimal) string {
	if price == nil {
		return "none"
	}
	return price.String()
}
