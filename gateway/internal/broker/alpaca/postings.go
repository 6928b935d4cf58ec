package alpaca

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

const (
	// postingLag is read again each time, as a Friday's fees and expiries may be posted after a long weekend.
	postingLag = 4 * 24 * time.Hour
	// expiryWait is how long the cost of an expired option is kept for Alpaca to say how it ended.
	expiryWait = 14 * 24 * time.Hour
)

// nonTradeActivity is an activity that is no trade.
type nonTradeActivity struct {
	ID        string    `json:"id"`
	Type      string    `json:"activity_type"`
	Status    string    `json:"status"`
	CreatedAt time.Time `json:"created_at"`
	// Date may have a time after it.
	Date   string `json:"date"`
	Symbol string `json:"symbol"`
	// Amount and Quantity are the changes to the cash and to the position.
	Amount   api.Decimal `json:"net_amount"`
	Quantity api.Decimal `json:"qty"`
	Price    api.Decimal `json:"price"`
}

// at is zero if Alpaca gives no time that can be read.
func (p nonTradeActivity) at() time.Time {
	date, _, _ := strings.Cut(p.Date, "T")
	day, _ := time.Parse(time.DateOnly, date)
	if p.CreatedAt.IsZero() {
		return day
	}
	return p.CreatedAt.UTC()
}

// charge values a fee that was paid in coins at their price, if that is in dollars.
func (p nonTradeActivity) charge() broker.Fill {
	symbol, reason, amount := p.Symbol, "fee", p.Amount
	switch p.Type {
	case "INT":
		reason = "interest"
	case "CFEE":
		symbol = pairOf(symbol, cryptoClass)
		if amount.IsZero() && strings.HasSuffix(symbol, "/USD") {
			amount = p.Quantity.Mul(p.Price).Round(2)
		}
	}
	return broker.Charge(p.ID, p.at(), httpclient.Redact(symbol), reason, amount.Neg())
}

// postedAfter is where the next read of postings starts.
func (c *cursor) postedAfter() time.Time {
	if c.CheckedAt.IsZero() {
		return c.After
	}
	return c.CheckedAt.Add(-postingLag).Truncate(24 * time.Hour)
}

// readPostings returns the fees, interest, expiries, exercises and assignments after a time, oldest first.
func (d *Driver) readPostings(ctx context.Context, after time.Time) ([]nonTradeActivity, error) {
	query := url.Values{"activity_types": {"FEE,CFEE,INT,OPEXP,OPEXC,OPASN,OPTRD"}, "after": {formatTime(after)}}
	rows, err := readActivities(ctx, d, &d.postingPages, "/v2/account/activities", query, true,
		func(last nonTradeActivity) string { return last.ID })
	if slices.ContainsFunc(rows, func(p nonTradeActivity) bool { return p.ID == "" || p.at().IsZero() }) {
		return nil, malformedReply("the id or date of a fee or an expiry")
	}
	return slices.DeleteFunc(rows, func(p nonTradeActivity) bool { return p.Status == "canceled" }), err
}

// bookPostings gives each fee as a charge, and each expiry as a fill at 0. A fee comes
// again at the next read, under the same id; an expiry does not, as its lot has gone.
func (d *Driver) bookPostings(
	ctx context.Context, l lots, postings []nonTradeActivity, positions []position,
) (fills []broker.Fill, err error) {
	for _, p := range postings {
		if p.Type == deliveryType || optionEndings[p.Type] != "" {
			continue
		}
		if p.Type != "OPEXP" {
			if charge := p.charge(); !charge.Commission.IsZero() {
				fills = append(fills, charge)
			}
			continue
		}
		// While the position still shows, its loss is counted as open.
		if slices.ContainsFunc(positions, func(open position) bool { return open.Symbol == p.Symbol }) {
			continue
		}
		fill, ok, err := d.closeAtZero(ctx, p, l[p.Symbol])
		if err != nil {
			return nil, err
		}
		if ok {
			fill.Reason = "expiry"
			fills = append(fills, fill)
			delete(l, p.Symbol)
		}
	}
	return fills, nil
}

// closeAtZero realises the premium of the contracts that a posting has ended. It is not ok if their cost is unknown.
func (d *Driver) closeAtZero(ctx context.Context, p nonTradeActivity, held lot) (fill broker.Fill, ok bool, err error) {
	if held.Price == nil {
		return fill, false, nil
	}
	units, err := d.unitsIn(ctx, p.Symbol)
	// An adjusted contract that Alpaca has dropped; waiting would refuse entries for good.
	if api.HasCode(err, api.UnknownSymbol) {
		return fill, false, nil
	} else if err != nil {
		return fill, false, err
	}
	side := api.Sell
	if held.Quantity.IsNegative() {
		side = api.Buy
	}
	contracts := held.Quantity.Abs()
	if !p.Quantity.IsZero() { // the rest may still be open, or have ended otherwise
		contracts = decimal.Min(contracts, p.Quantity.Abs())
	}
	quantity := contracts.Mul(units)
	return broker.Fill{
		ID: p.ID, Time: p.at(), Symbol: p.Symbol, Side: side, Quantity: quantity,
		RealizedPnl: side.Direction().Gain(decimal.Zero, *held.Price).Mul(quantity).Round(2),
	}, true, nil
}

// awaitsExpiry reports whether a symbol is an option whose expiry may yet be posted.
func (d *Driver) awaitsExpiry(symbol string) bool {
	terms, now := d.optionTerms(symbol), d.now()
	return terms != nil && !now.Before(terms.ExpiresAt) && now.Before(terms.ExpiresAt.Add(expiryWait))
}
