package risk

import (
	"fmt"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/options"
)

// Options are judged together by underlying, as they would stand after an action. So the order
// in which legs are bought and sold makes no difference.

// unlimited is more than any quantity or amount of money.
var unlimited = decimal.New(1, 30)

func holdings(trades []Trade) (book options.Book) {
	for _, t := range trades {
		book = append(book, options.Holding{Terms: t.Terms, Quantity: t.Quantity, Price: t.Price})
	}
	return book
}

func (p *Position) holding() options.Holding {
	quantity := p.Side.Gain(decimal.Zero, p.Quantity)
	return options.Holding{Terms: p.Option, Quantity: quantity, Price: p.CurrentPrice, Cost: p.AveragePrice}
}

// exposure returns what is held and working on an underlying, leaving out one order.
func (a *Account) exposure(underlying string, except *WorkingOrder) (e options.Exposure) {
	for i := range a.Positions {
		p := &a.Positions[i]
		if !p.isOn(underlying) {
			continue
		}
		holding := p.holding()
		holding.Stop = a.EffectiveStop(p, except)
		e.Held = append(e.Held, holding)
		if p.hasBracket() {
			e.Pending = append(e.Pending, closeAll(holding))
		}
	}
	for w := range a.ordersExcept(except) {
		order := a.asBook(w.tradesOn(underlying), w.Terms)
		if len(order) == 0 {
			continue
		}
		e.Pending = append(e.Pending, order)
		if w.isEntry() && HasBracket(w.Terms) {
			e.Pending = append(e.Pending, closeAll(order[0]))
		}
	}
	return e
}

// tradesOn returns the order's pending trades if they are on that underlying. All legs share one.
func (w *WorkingOrder) tradesOn(underlying string) []Trade {
	first := Trade{Symbol: w.Symbol}
	if len(w.Trades) > 0 {
		first = w.Trades[0]
	}
	if !first.isOn(underlying) {
		return nil
	}
	return w.PendingTrades()
}

// closeAll is the order that a holding's stop or target would send.
func closeAll(h options.Holding) options.Book {
	h.Quantity = unlimited.Mul(decimal.NewFromInt(int64(-h.Quantity.Sign())))
	h.ReduceOnly = true
	return options.Book{h}
}

// asBook converts an order's trades. One in the underlying counts only for the cover that it may take away.
func (a *Account) asBook(trades []Trade, terms api.Terms) (order options.Book) {
	for _, t := range trades {
		h := options.Holding{Terms: t.Terms, Quantity: t.Quantity, Price: t.Price, Cost: t.Price}
		h.ReduceOnly = t.Closes != "" || t.Terms == nil
		if !h.ReduceOnly {
			h.Stop = terms.StopLoss
		}
		if t.Terms != nil || a.opposite(t.Symbol, terms.Side) != nil {
			order = append(order, h)
		}
	}
	return order
}

// hasOptions reports whether any option on the underlying is held or on order.
func (a *Account) hasOptions(underlying string) bool {
	isOption := func(t Trade) bool { return t.Terms != nil && t.isOn(underlying) }
	return a.findPosition(func(p *Position) bool { return p.Option != nil && p.isOn(underlying) }) != nil ||
		slices.ContainsFunc(a.Orders, func(w WorkingOrder) bool { return slices.ContainsFunc(w.Trades, isOption) })
}

// effectOfOrder is what filling an order does to the options on its underlying.
func (a *Account) effectOfOrder(o *Order) options.Effect {
	trades := o.OptionTrades()
	if trades == nil {
		if !a.hasOptions(o.Symbol) {
			return options.Effect{}
		}
		trades = []Trade{o.trade()}
	}
	before := a.exposure(o.underlying(), o.Replaces)
	after := before.After(a.asBook(trades, o.Terms))
	if o.Closes == "" && HasBracket(o.Terms) {
		after.Pending = append(after.Pending, closeAll(holdings(trades)[0]))
	}
	return options.Compare(before, after)
}

// effectOfBracket is what giving a position that stop and target does to the options on its underlying.
func (a *Account) effectOfBracket(p *Position, stop, target *api.Decimal) options.Effect {
	if !a.hasOptions(p.underlying()) {
		return options.Effect{}
	}
	before := a.exposure(p.underlying(), nil)
	after := options.Exposure{Held: slices.Clone(before.Held), Pending: slices.Clone(before.Pending)}
	i := slices.IndexFunc(after.Held, func(h options.Holding) bool { return h.Terms == p.Option })
	after.Held[i].Stop = stop
	if stop != nil || target != nil {
		after.Pending = append(after.Pending, closeAll(after.Held[i]))
	}
	return options.Compare(before, after)
}

// RemovesHedge reports whether a close uncovers an option, or leaves a position that can lose more. It needs no price.
func (a *Account) RemovesHedge(o *Order) bool {
	return a.wouldUncover(o) || a.effectOfOrder(o).RaisesRisk()
}

// checkOptionLimits applies maxPositionPct and maxRiskPct to the options on the order's underlying.
// An action that does not raise a figure is not refused for it.
func (c *check) checkOptionLimits() {
	apply := func(rule, outcome string, change options.Change, pct api.Decimal) {
		total := c.inAccountCurrency(change.Total)
		if c.inAccountCurrency(change.Added).IsPositive() && total.GreaterThan(c.percentOfEquity(pct)) {
			c.Violations.Add(rule, "options on %s %s, working orders included, and %s",
				c.underlying(), fmt.Sprintf(outcome, c.money(total)), c.describeLimit(pct))
		}
	}
	apply("maxPositionPct", "would tie up %s", c.effect.Margin, c.Limits.MaxPositionPct)
	if !c.effect.Covers {
		apply("maxRiskPct", "could then lose %s together", c.effect.Risk, c.Limits.MaxRiskPct)
	}
	if c.uncovers && (c.Legs != nil || c.Closes != "") && c.requiresStop() {
		c.Violations.Add("requireStop",
			"this account takes no entry whose loss has no bound; give each short leg a hedge")
	}
}
