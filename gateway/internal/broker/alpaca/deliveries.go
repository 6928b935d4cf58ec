package alpaca

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// An exercise or an assignment ends an option, and delivers shares at the strike. Alpaca changes the positions at
// once, and posts the two activities as late as the next day. They are booked as a fill of the option at 0 and one of
// the shares. Alpaca does not say whether it adds the premium to the shares' cost, so whatever it is seen to have
// added is taken off the option's result: the premium counts once either way.

const deliveryType = "OPTRD"

// optionEndings are the reasons of the fills, by the type of the option's activity.
var optionEndings = map[string]string{"OPEXC": "exercise", "OPASN": "assignment"}

// adjustment is a change in a position that no fill explained, and that a posting may yet.
type adjustment struct {
	From lot       `json:"from"`
	To   lot       `json:"to"`
	At   time.Time `json:"at"`
}

// noteAdjustments records how align has changed the lots.
func (c *cursor) noteAdjustments(before lots, now time.Time) {
	maps.DeleteFunc(c.Adjustments, func(_ string, a adjustment) bool { return now.Sub(a.At) > expiryWait })
	if c.CheckedAt.IsZero() {
		return
	}
	for _, key := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(c.Lots))) {
		if !before[key].Quantity.Equal(c.Lots[key].Quantity) {
			c.Adjustments[key] = adjustment{before[key], c.Lots[key], now.UTC().Truncate(time.Second)}
		}
	}
}

// key is unique, which the id is not: Alpaca's guide shows one id for an option's activity and its shares'.
func (p nonTradeActivity) key() string { return p.ID + "/" + p.Type }

// deliveries are the new exercises and assignments of one read.
type deliveries struct {
	options []nonTradeActivity
	// early are shares that the lots do not yet show, and that are booked in turn with the fills. late are the others.
	early, late []activity
}

// newDeliveries takes those of the postings that have not been booked.
func (d *Driver) newDeliveries(c *cursor, postings []nonTradeActivity) (found deliveries) {
	maps.DeleteFunc(c.Delivered, func(_ string, at time.Time) bool {
		return at.Before(c.postedAfter().Add(-expiryWait))
	})
	for _, p := range postings {
		isShares := p.Type == deliveryType && classOf(p.Symbol) == api.Stock && !p.Quantity.IsZero()
		if !isShares && optionEndings[p.Type] == "" || !c.Delivered[p.key()].IsZero() {
			continue
		}
		if p.CreatedAt.IsZero() { // a plain date, so after that day's trades
			closes, _ := d.newYork.Parse(time.DateOnly+" 15:04", p.at().Format(time.DateOnly)+" 16:00")
			p.CreatedAt = slices.MinFunc([]time.Time{closes, d.now()}, time.Time.Compare)
		}
		c.Delivered[p.key()] = p.at()
		if !isShares {
			found.options = append(found.options, p)
			continue
		}
		a := c.Adjustments[p.Symbol]
		if a.To.Quantity.Sub(a.From.Quantity).Sign() == p.Quantity.Sign() {
			found.late = append(found.late, p.asTrade())
		} else {
			found.early = append(found.early, p.asTrade())
		}
	}
	return found
}

// asTrade prices the shares by the cash that they cost, as the price in Alpaca's own example is not the strike.
func (p nonTradeActivity) asTrade() activity {
	trade := activity{
		ID: p.key(), Symbol: p.Symbol, Side: "buy", Quantity: p.Quantity.Abs(), Price: p.Price, Time: p.at(),
		delivered: true,
	}
	if p.Quantity.IsNegative() {
		trade.Side = "sell"
	}
	if !p.Amount.IsZero() {
		trade.Price = p.Amount.DivRound(p.Quantity, pricePlaces).Abs()
	}
	return trade
}

// deliver books shares, which unlike an order may cross flat.
func (l lots) deliver(trade activity) broker.Fill {
	fill := broker.Fill{
		ID: trade.ID, Time: trade.Time, Symbol: trade.Symbol, Side: parseSide(trade.Side), Quantity: trade.Quantity,
		Price: trade.Price,
	}
	if held := l[trade.Symbol].Quantity; held.Sign() == -trade.signed().Sign() {
		trade.Quantity = decimal.Min(trade.Quantity, held.Abs())
		fill.RealizedPnl = l.apply(trade).Round(2)
		trade.Quantity = fill.Quantity.Sub(trade.Quantity)
	}
	if trade.Quantity.IsPositive() {
		l.apply(trade)
	}
	return fill
}

// costAdded is by how much Alpaca's cost of a position exceeds ours. It is 0 unless both are of the same shares.
func costAdded(ours, alpacas lot) api.Decimal {
	if ours.Price == nil || alpacas.Price == nil || !ours.Quantity.Equal(alpacas.Quantity) {
		return decimal.Zero
	}
	return alpacas.Price.Sub(*ours.Price).Mul(ours.Quantity).Round(2)
}

// bookDeliveries follows the fills. shares are the early deliveries, which were booked among them.
func (d *Driver) bookDeliveries(
	ctx context.Context, c *cursor, found deliveries, shares []broker.Fill, positions []position,
) (fills []broker.Fill, err error) {
	account, added := accountState{positions: positions}, map[string]api.Decimal{}
	for _, fill := range shares {
		held := account.symbolState(fill.Symbol)
		alpacas := lot{Quantity: held.signed(), Price: &held.AveragePrice}
		if cost := costAdded(c.Lots[fill.Symbol], alpacas); !cost.IsZero() {
			added[fill.Symbol], c.Lots[fill.Symbol] = cost, alpacas
		}
	}
	earlier := lots{}
	for _, trade := range found.late {
		earlier[trade.Symbol] = c.Adjustments[trade.Symbol].From
	}
	for _, trade := range found.late {
		shares = append(shares, earlier.deliver(trade))
	}
	for symbol, ours := range earlier {
		added[symbol] = added[symbol].Add(costAdded(ours, c.Adjustments[symbol].To))
	}
	for _, trade := range found.late {
		delete(c.Adjustments, trade.Symbol)
	}
	reasons := map[string]string{}
	for _, p := range found.options {
		terms := d.optionTerms(p.Symbol)
		if terms == nil {
			continue
		}
		reasons[terms.Underlying] = optionEndings[p.Type]
		fill, ok, err := d.bookEnding(ctx, c, p, account.symbolState(p.Symbol).Quantity)
		if err != nil {
			return nil, err
		}
		if ok {
			fill.RealizedPnl = fill.RealizedPnl.Add(added[terms.Underlying])
			delete(added, terms.Underlying)
			fills = append(fills, fill)
		}
	}
	for i := range shares {
		shares[i].Reason = cmp.Or(reasons[shares[i].Symbol], optionEndings["OPEXC"])
	}
	return append(shares, fills...), nil
}

// bookEnding closes exercised or assigned contracts at 0, if their cost is known. open is how many Alpaca still lists.
func (d *Driver) bookEnding(
	ctx context.Context, c *cursor, p nonTradeActivity, open api.Decimal,
) (fill broker.Fill, ok bool, err error) {
	held := c.Lots[p.Symbol]
	if gone := held.Quantity.Abs().Sub(open); gone.IsPositive() { // the lot still counts them
		if !p.Quantity.IsZero() {
			gone = decimal.Min(gone, p.Quantity.Abs())
		}
		left := held.Quantity.Sub(gone.Mul(decimal.NewFromInt(int64(held.Quantity.Sign()))))
		c.Lots[p.Symbol] = lot{Quantity: left, Price: held.Price}
		if left.IsZero() {
			delete(c.Lots, p.Symbol)
		}
	} else {
		held = c.Adjustments[p.Symbol].From
	}
	fill, ok, err = d.closeAtZero(ctx, p, held)
	fill.ID, fill.Reason = p.key(), optionEndings[p.Type]
	return fill, ok, err
}
