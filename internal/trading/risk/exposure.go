package risk

import (
	"cmp"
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
		if p := &a.Positions[i]; p.isOn(underlying) {
			holding := p.holding()
			holding.Stop, holding.Bracketed = p.StopLoss, p.hasBracket()
			e.Held = append(e.Held, holding)
		}
	}
	for w := range a.ordersExcept(except) {
		order := asBook(w.tradesOn(underlying), w.OrderParams, w.hasBracket())
		if len(order) == 0 {
			continue
		}
		if order[0].ReduceOnly && (w.Fired || w.Unconfirmed) {
			order[0].Stop = nil // it cannot be relied on as a stop
		}
		e.Pending = append(e.Pending, order)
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

// asBook converts the trades of an order with those terms.
func asBook(trades []Trade, terms api.OrderParams, hasExits bool) (order options.Book) {
	for _, t := range trades {
		if t.Terms == nil { // the ledger keeps no price for a trade in the underlying
			t.Price = *cmp.Or(terms.LimitPrice, terms.StopPrice, &t.Price)
		}
		h := options.Holding{Terms: t.Terms, Quantity: t.Quantity, Price: t.Price, Cost: t.Price}
		if t.Closes != "" {
			h.ReduceOnly, h.Stop = true, ProtectiveStop(terms)
		} else {
			h.Bracketed, h.Stop = hasExits, terms.StopLoss
		}
		order = append(order, h)
	}
	return order
}

// hasOptions reports whether any option on the underlying is held or on order.
func (a *Account) hasOptions(underlying string) bool {
	isOption := func(t Trade) bool { return t.Terms != nil && t.isOn(underlying) }
	return a.findPosition(func(p *Position) bool { return p.Option != nil && p.isOn(underlying) }) != nil ||
		slices.ContainsFunc(a.Orders, func(w WorkingOrder) bool { return slices.ContainsFunc(w.Trades, isOption) })
}

// effectOfOrder is what an order does to the options on its underlying, as against not having it.
func (a *Account) effectOfOrder(o *Order) options.Effect { return a.effectAgainst(o, o.Replaces) }

// effectOfChange is what an order's new terms do, as against its old ones.
func (a *Account) effectOfChange(o *Order) options.Effect { return a.effectAgainst(o, nil) }

// effectAgainst compares the account that has an order with today's, leaving one order out of today's.
func (a *Account) effectAgainst(o *Order, except *WorkingOrder) options.Effect {
	trades := o.OptionTrades()
	if trades == nil {
		if !a.hasOptions(o.Symbol) {
			return options.Effect{}
		}
		trades = []Trade{o.trade()}
	}
	others, order := a.exposure(o.underlying(), o.Replaces), asBook(trades, o.OrderParams, o.HasExits())
	after := others.With(order)
	if Immediate(o.OrderParams) {
		after = others.After(order)
	}
	effect := options.Compare(a.exposure(o.underlying(), except), after)
	sellsLong := func(t Trade) bool { return t.Terms != nil && t.Closes != "" && t.Quantity.IsNegative() }
	bracketsLong := o.Instrument.Option != nil && o.direction() == api.Long && o.Closes == "" &&
		o.HasExits() &&
		(o.Replaces != nil || a.netPosition(o.Symbol, api.Long) != nil)
	return unhedgedOnlyIf(slices.ContainsFunc(trades, sellsLong) || bracketsLong, effect)
}

// unhedgedOnlyIf counts the underlying's loss only for an action that gives up a long option, or may by a stop or a
// target. So shares, and a short option that they cover, can always be closed.
func unhedgedOnlyIf(givesUpLong bool, effect options.Effect) options.Effect {
	if !givesUpLong {
		effect.Unhedged = decimal.Zero
	}
	return effect
}

// effectOfBracket is what giving a position that stop and target does to the options on its underlying.
func (a *Account) effectOfBracket(p *Position, stop *api.Decimal, hasExits bool) options.Effect {
	if !a.hasOptions(p.underlying()) {
		return options.Effect{}
	}
	before := a.exposure(p.underlying(), nil)
	after := options.Exposure{Held: slices.Clone(before.Held), Pending: before.Pending}
	i := slices.IndexFunc(after.Held, func(h options.Holding) bool { return h.Terms == p.Option })
	after.Held[i].Stop, after.Held[i].Bracketed = stop, hasExits
	return unhedgedOnlyIf(p.Option != nil && p.Side == api.Long, options.Compare(before, after))
}

// effectOfCancel is what cancelling a position's stop order does to the options on its underlying.
func (a *Account) effectOfCancel(p *Position, w *WorkingOrder) options.Effect {
	if !a.hasOptions(p.underlying()) {
		return options.Effect{}
	}
	return unhedgedOnlyIf(false, options.Compare(a.exposure(p.underlying(), nil), a.exposure(p.underlying(), w)))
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
		risk := c.effect.Risk
		risk.Added = decimal.Max(risk.Added, c.effect.Loss.Added)
		apply("maxRiskPct", "could then lose %s together", risk, c.Limits.MaxRiskPct)
	}
	if c.uncovers && (c.Legs != nil || c.Closes != "") && c.requiresStop() {
		c.Violations.Add("requireStop",
			"this account does not allow entries with unlimited loss; give each short leg a hedge")
	}
}
