package desk

import (
	"slices"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/options"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// Options are judged together by underlying, as they would stand after an action. So the order
// in which legs are bought and sold makes no difference.

// everything is more units than any position holds.
var everything = decimal.New(1, 30)

// exposure returns what is held and working on an underlying, leaving out one order.
func (s *session) exposure(underlying string, except *record) (e options.Exposure) {
	for i := range s.book.Positions {
		position := &s.book.Positions[i]
		held := asTrade(position)
		if !held.isOn(underlying) {
			continue
		}
		holding := options.Holding{
			Terms: held.Terms, Quantity: held.Quantity, Price: held.Price,
			Cost: position.AveragePrice, Stop: s.stopOf(position, except),
		}
		e.Held = append(e.Held, holding)
		if s.hasExits(position) {
			e.Pending = append(e.Pending, closeAll(holding))
		}
	}
	for _, r := range s.records {
		trades := r.coming()
		if r == except || len(trades) == 0 || !trades[0].isOn(underlying) {
			continue
		}
		order := s.asOrder(trades, r.Terms)
		if len(order) == 0 {
			continue
		}
		e.Pending = append(e.Pending, order)
		if r.isEntry() && hasBracket(r.Terms) {
			e.Pending = append(e.Pending, closeAll(order[0]))
		}
	}
	return e
}

func hasBracket(terms api.Terms) bool { return terms.StopLoss != nil || terms.TakeProfit != nil }

// closeAll is the order that a holding's stop or target would send.
func closeAll(h options.Holding) options.Book {
	h.Quantity = everything.Mul(decimal.NewFromInt(int64(-h.Quantity.Sign())))
	h.ReduceOnly = true
	return options.Book{h}
}

// asOrder converts an order's trades. One in the underlying counts only for the cover that it may take away.
func (s *session) asOrder(trades []trade, terms api.Terms) (order options.Book) {
	for _, t := range trades {
		h := options.Holding{Terms: t.Terms, Quantity: t.Quantity, Price: t.Price, Cost: t.Price}
		h.ReduceOnly = t.Closes != "" || t.Terms == nil
		if !h.ReduceOnly {
			h.Stop = terms.StopLoss
		}
		if t.Terms != nil || s.opposite(t.Symbol, terms.Side) != nil {
			order = append(order, h)
		}
	}
	return order
}

// hasOptions reports whether any option on the underlying is held or on order.
func (s *session) hasOptions(underlying string) bool {
	isOption := func(t trade) bool { return t.Terms != nil && t.isOn(underlying) }
	return s.positionWhere(func(held *broker.Position) bool { return isOption(asTrade(held)) }) != nil ||
		slices.ContainsFunc(s.records, func(r *record) bool { return r.open() && slices.ContainsFunc(r.Trades, isOption) })
}

// effectOfOrder is what filling the plan does to the options on its underlying.
func (s *session) effectOfOrder(p *plan) options.Effect {
	trades := p.trades()
	if trades == nil {
		if !s.hasOptions(p.Symbol) {
			return options.Effect{}
		}
		trades = []trade{p.trade()}
	}
	before := s.exposure(p.underlying(), p.replaces)
	after := before.After(s.asOrder(trades, p.Terms))
	if p.closes == "" && hasBracket(p.Terms) {
		after.Pending = append(after.Pending, closeAll(holdings(trades)[0]))
	}
	return options.Compare(before, after)
}

// effectOfExits is what giving a position that stop and target does to the options on its underlying.
func (s *session) effectOfExits(position *broker.Position, stop, target *api.Decimal) options.Effect {
	underlying := position.Symbol
	if position.Option != nil {
		underlying = position.Option.Underlying
	}
	if !s.hasOptions(underlying) {
		return options.Effect{}
	}
	before := s.exposure(underlying, nil)
	after := options.Exposure{Held: slices.Clone(before.Held), Pending: slices.Clone(before.Pending)}
	i := slices.IndexFunc(after.Held, func(h options.Holding) bool { return h.Terms == position.Option })
	after.Held[i].Stop = stop
	if stop != nil || target != nil {
		after.Pending = append(after.Pending, closeAll(after.Held[i]))
	}
	return options.Compare(before, after)
}

// inAccountCurrency converts a figure of the plan's effect, and adds what a limit price lets the order overpay.
func (p *plan) inAccountCurrency(amount api.Decimal) api.Decimal {
	return amount.Mul(p.Rate).Add(p.overpayment())
}

// checkOptionLimits applies maxPositionPct and maxRiskPct to the options on the plan's underlying.
// An action that does not raise a figure is not refused for it.
func (s *session) checkOptionLimits(p *plan) {
	limits := s.Policy.Limits
	exceeds := func(change options.Change, pct api.Decimal) (total, most api.Decimal, exceeded bool) {
		total, most = p.inAccountCurrency(change.Total), sizing.PercentOf(s.book.Equity, pct)
		return total, most, p.inAccountCurrency(change.Added).IsPositive() && total.GreaterThan(most)
	}
	if total, most, exceeded := exceeds(p.effect.Margin, limits.MaxPositionPct); exceeded {
		p.violates("maxPositionPct",
			"options on %s would tie up %s, working orders included, and the limit is %s%% of equity, %s",
			p.underlying(), s.money(total), limits.MaxPositionPct, s.money(most))
	}
	if total, most, exceeded := exceeds(p.effect.Risk, limits.MaxRiskPct); exceeded && !p.effect.Covers {
		p.violates("maxRiskPct",
			"options on %s could then lose %s together, working orders included, and the limit is %s%% of equity, %s",
			p.underlying(), s.money(total), limits.MaxRiskPct, s.money(most))
	}
	if p.uncovers && (p.legs != nil || p.closes != "") && s.requiresStop() {
		p.violates("requireStop", "this account takes no entry whose loss has no bound; give each short leg a hedge")
	}
}
