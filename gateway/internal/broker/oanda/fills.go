package oanda

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

const (
	maxPages = 200
	// rangeSize is how many transactions are asked for by range: half of what a page is said to hold.
	rangeSize = 500
	// mostReread is how many transactions with no fill among them move the cursor all the same.
	mostReread = 100
)

// The types of transaction that end an order, or are profit or loss.
const (
	orderCancel        = "ORDER_CANCEL"
	orderFill          = "ORDER_FILL"
	dailyFinancing     = "DAILY_FINANCING"
	dividendAdjustment = "DIVIDEND_ADJUSTMENT"
)

type transactionList struct {
	Transactions      []transaction
	Pages             []string
	LastTransactionID string
	// rangeRefused is set if OANDA found fault with the ids that were asked for.
	rangeRefused bool
}

func (b *Broker) list(ctx context.Context, path string, query url.Values) (list transactionList, err error) {
	reply, err := b.client.Read(ctx, httpclient.Request{Path: b.path("/transactions" + path), Query: query}, &list)
	list.rangeRefused = reply.Status == http.StatusBadRequest || reply.Status == http.StatusRequestedRangeNotSatisfiable
	if err == nil && (list.LastTransactionID == "" || list.Transactions == nil && list.Pages == nil) {
		err = missingFieldError("transactions")
	}
	return list, err
}

// since returns every transaction after an id. A reply may stop short of the last, without saying so.
func (b *Broker) since(ctx context.Context, id string) ([]transaction, error) {
	return httpclient.Pages(ctx, maxPages, func(ctx context.Context, cursor string) ([]transaction, string, error) {
		after := cmp.Or(cursor, id)
		list, err := b.pageAfter(ctx, after)
		if count := len(list.Transactions); count > 0 {
			after = list.Transactions[count-1].ID
		}
		if after == list.LastTransactionID {
			after = ""
		}
		return list.Transactions, after, err
	})
}

// pageAfter returns the transactions that directly follow an id. OANDA does not say what sinceid does when more
// than a page follow, so if it refuses or skips some, they are asked for by range. Ids count up from 1.
func (b *Broker) pageAfter(ctx context.Context, id string) (transactionList, error) {
	list, err := b.list(ctx, "/sinceid", url.Values{"id": {id}})
	after, _ := strconv.Atoi(id) // OANDA refuses one that is not a number
	first := strconv.Itoa(after + 1)
	if skipped := len(list.Transactions) > 0 && list.Transactions[0].ID != first; !skipped && !list.rangeRefused {
		return list, err
	}
	s, readErr := b.read(ctx)
	if readErr != nil {
		return transactionList{}, readErr
	}
	last, _ := strconv.Atoi(s.LastTransactionID)
	if last-after <= rangeSize { // the length of the gap was not the cause
		return list, err
	}
	return b.list(ctx, "/idrange", url.Values{"from": {first}, "to": {strconv.Itoa(after + rangeSize)}})
}

// from returns the transactions from a time on, of those kinds if any are given, and the id of the account's last.
func (b *Broker) from(
	ctx context.Context, start time.Time, kinds ...string,
) (all []transaction, last string, err error) {
	filtered := func(query url.Values) url.Values {
		if len(kinds) > 0 {
			query.Set("type", strings.Join(kinds, ","))
		}
		return query
	}
	index, err := b.list(ctx, "", filtered(url.Values{"from": {formatTime(start)}, "pageSize": {"1000"}}))
	if err != nil {
		return nil, "", err
	}
	for _, page := range index.Pages {
		// Only the ids are taken: the token goes to no host that a reply names.
		address, err := url.Parse(page)
		if err != nil {
			return nil, "", missingFieldError("a readable page of transactions")
		}
		list, err := b.list(ctx, "/idrange",
			filtered(url.Values{"from": address.Query()["from"], "to": address.Query()["to"]}))
		if err != nil {
			return nil, "", err
		}
		all = append(all, list.Transactions...)
	}
	return all, index.LastTransactionID, nil
}

// Fills implements broker.Reader. The cursor is the account's id, a colon and a transaction's id.
func (b *Broker) Fills(ctx context.Context, cursor string) (fills []broker.Fill, next string, err error) {
	account, err := b.cachedSettings(ctx)
	if err != nil {
		return nil, "", err
	}
	var transactions []transaction
	last, sameAccount := strings.CutPrefix(cursor, b.accountID+":")
	switch {
	case cursor == "":
		// The spec has no filter for dividends.
		transactions, last, err = b.from(ctx, b.now().Add(-broker.FillHistory), orderFill, dailyFinancing)
	case sameAccount:
		transactions, err = b.since(ctx, last)
	default: // every account numbers its transactions from 1
		err = api.Errorf(api.Conflict,
			"this key's ledger belongs to another OANDA account; give the new account its own key")
	}
	if err != nil {
		return nil, "", err
	}
	for _, t := range transactions {
		switch {
		case t.Type == orderFill && t.fillPrice() == nil:
			return nil, "", missingFieldError("the price of a fill")
		case t.Type == orderFill:
			fills = append(fills, account.fillsOf(t)...)
		case t.Type == dailyFinancing && !t.Financing.IsZero():
			fills = append(fills, broker.Charge(t.ID, t.Time, "", "financing", t.Financing.Neg()))
		case t.Type == dividendAdjustment:
			fills = append(fills, broker.Charge(t.ID, t.Time, t.Instrument, "dividend", t.DividendAdjustment.Neg()))
		}
	}
	if cursor != "" && (len(fills) > 0 || len(transactions) > mostReread) {
		last = transactions[len(transactions)-1].ID
	}
	return fills, b.accountID + ":" + last, nil
}

var fillReasons = map[string]string{
	"STOP_LOSS_ORDER": "stopLoss", "GUARANTEED_STOP_LOSS_ORDER": "stopLoss", "TRAILING_STOP_LOSS_ORDER": "stopLoss",
	"TAKE_PROFIT_ORDER": "takeProfit", "MARKET_ORDER_MARGIN_CLOSEOUT": "marginCall",
}

// fillsOf gives one fill for each position that a transaction changed. The first has the commission.
// Profit includes the financing that was settled with it.
func (t accountSettings) fillsOf(from transaction) (fills []broker.Fill) {
	fill := broker.Fill{
		ID: from.ID, OrderID: from.OrderID, ClientID: ownClientID(from.ClientOrderID),
		PositionID: t.positionID(from.Instrument, ""),
		Time:       from.Time.UTC(), Symbol: from.Instrument, Side: sideOf(from.Units), Quantity: from.Units.Abs(),
		Price:      *from.fillPrice(),
		Commission: from.Commission.Add(from.GuaranteedExecutionFee), RealizedPnl: from.PL.Add(from.Financing),
		Reason: fillReasons[from.Reason],
	}
	parts := from.parts()
	if !t.HedgingEnabled || len(parts) == 0 {
		return []broker.Fill{fill}
	}
	for _, part := range parts {
		fill.ID, fill.PositionID = from.ID+"-"+part.TradeID, part.TradeID
		fill.Quantity, fill.Price, fill.RealizedPnl =
			part.Units.Abs(), *cmp.Or(part.Price, from.fillPrice()), part.RealizedPL.Add(part.Financing)
		fills = append(fills, fill)
		fill.Commission = api.Decimal{}
	}
	return fills
}
