package paper

import (
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/sizing"
)

const (
	// moneyPlaces is the precision of money that comes of a division or a conversion.
	moneyPlaces   = 8
	averagePlaces = 10
)

func leveraged(leverage api.Decimal) bool { return leverage.GreaterThan(one) }

func convert(amount, rate api.Decimal) api.Decimal {
	if rate.Equal(one) {
		return amount
	}
	return amount.Mul(rate).Round(moneyPlaces)
}

// signed is an amount for a long, and minus it for a short.
func signed(side api.Direction, amount api.Decimal) api.Decimal {
	if side == api.Short {
		return amount.Neg()
	}
	return amount
}

// opening is how much of an order would not go to reduce a position.
func (s *accountTx) opening(o *order) api.Decimal {
	if o.Closes != "" {
		return decimal.Zero
	}
	if p := s.position(o.Symbol); p != nil && p.Side != o.Side.Direction() {
		return decimal.Max(decimal.Zero, o.Quantity.Sub(p.Quantity))
	}
	return o.Quantity
}

func (s *accountTx) commission(worth api.Decimal) api.Decimal {
	return sizing.PercentOf(worth, s.options.CommissionPct).Add(s.options.CommissionPerOrder)
}

// fillOrder fills all of o, and returns the position that it opened or added to,
// if any. A reversal is two fills, one for each position.
func (s *accountTx) fillOrder(t *ticker, o *order, price api.Decimal, reason string) (entered *position) {
	o.FilledQuantity, o.AveragePrice = o.Quantity, &price
	s.end(o, api.Filled, "")
	return s.trade(t, o, price, reason)
}

func (s *accountTx) trade(t *ticker, o *order, price api.Decimal, reason string) (entered *position) {
	f := broker.Fill{
		OrderID: o.ID, ClientID: o.ClientID, Side: o.Side, Price: price, Reason: reason,
		Commission: s.options.CommissionPerOrder,
	}
	opening := s.opening(o)
	f.Quantity = o.Quantity.Sub(opening)
	if f.Quantity.IsPositive() {
		p := s.position(o.Symbol)
		s.reduce(t, p, f)
		o.PositionID, f.Commission = p.ID, decimal.Zero
	}
	f.Quantity = opening
	if opening.IsPositive() {
		entered = s.increase(t, f)
		o.PositionID = entered.ID
	}
	return entered
}

// closeOut closes a position without an order.
func (s *accountTx) closeOut(t *ticker, p *position, price api.Decimal, reason string) {
	s.reduce(t, p, broker.Fill{
		Side: p.Side.Closing(), Quantity: p.Quantity, Price: price, Reason: reason,
		Commission: s.options.CommissionPerOrder,
	})
}

func (s *accountTx) increase(t *ticker, f broker.Fill) *position {
	terms := &t.Instrument
	p := s.position(terms.Symbol)
	if p == nil {
		p = &position{
			ID: nextID(&s.LastPosition), Symbol: terms.Symbol, Class: terms.AssetClass, Option: terms.Option,
			Side: f.Side.Direction(), Leverage: terms.Leverage, OpenedAt: t.tradeTime(),
		}
		s.Positions = append(s.Positions, p)
	}
	cost := f.Quantity.Mul(f.Price)
	worth := convert(cost, t.rateAt(f.Price))
	p.Quantity, p.Cost, p.Booked = p.Quantity.Add(f.Quantity), p.Cost.Add(cost), p.Booked.Add(worth)
	p.Average = p.Cost.DivRound(p.Quantity, averagePlaces)
	if !leveraged(p.Leverage) {
		s.Cash = s.Cash.Sub(signed(p.Side, worth))
	}
	s.record(t, p, f, worth)
	return p
}

func (s *accountTx) reduce(t *ticker, p *position, f broker.Fill) {
	// What rounding leaves in the cost goes with the last of the position.
	cost, booked := p.Cost, p.Booked
	if f.Quantity.LessThan(p.Quantity) {
		cost = cost.Mul(f.Quantity).DivRound(p.Quantity, moneyPlaces)
		booked = booked.Mul(f.Quantity).DivRound(p.Quantity, moneyPlaces)
	}
	proceeds, rate := f.Quantity.Mul(f.Price), t.rateAt(f.Price)
	worth := convert(proceeds, rate)
	f.RealizedPnl = p.profit(cost, booked, proceeds, rate)
	if leveraged(p.Leverage) {
		s.Cash = s.Cash.Add(f.RealizedPnl)
	} else {
		s.Cash = s.Cash.Add(signed(p.Side, worth))
	}
	p.Quantity, p.Cost, p.Booked = p.Quantity.Sub(f.Quantity), p.Cost.Sub(cost), p.Booked.Sub(booked)
	s.record(t, p, f, worth)

	if p.Quantity.IsZero() {
		s.Positions = slices.DeleteFunc(s.Positions, func(other *position) bool { return other == p })
	}
	for _, o := range slices.Clone(s.Working) {
		switch {
		case o.Closes != p.ID:
		case p.Quantity.IsZero():
			s.end(o, api.OrderCancelled, "its position was closed")
		default:
			o.Quantity = decimal.Min(o.Quantity, p.Quantity)
		}
	}
}

// profit is in the account's currency. Without leverage the whole cost was
// converted, so a move of the rate is part of it.
func (p *position) profit(cost, booked, proceeds, rate api.Decimal) api.Decimal {
	if leveraged(p.Leverage) {
		return convert(p.Side.Gain(cost, proceeds), rate)
	}
	return p.Side.Gain(booked, convert(proceeds, rate))
}

// record books a fill whose Commission so far is any charge per order.
func (s *accountTx) record(t *ticker, p *position, f broker.Fill, worth api.Decimal) {
	f.ID, f.PositionID, f.Symbol, f.Time = nextID(&s.LastFill), p.ID, p.Symbol, s.now
	if t.BarClock {
		f.Time = time.Unix(t.Seen.Time, 0).UTC()
	}
	if f.Reason != broker.SplitReason { // cash for a fraction of a share is not a trade
		if p.Option == nil {
			s.noteHolding(p, t.tradeTime())
		}
		if f.RealizedPnl.IsNegative() {
			s.noteLoss()
		}
		f.Commission = f.Commission.Add(sizing.PercentOf(worth, s.options.CommissionPct))
	}
	s.Cash = s.Cash.Sub(f.Commission)
	s.fills = append(s.fills, f)
	s.changes++
}
