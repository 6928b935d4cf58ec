package risk

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/options"
)

// A short put that no option or short shares cover is allowed while the account's own cash would pay for its
// assignment. Every amount in this file is in the account's currency.

// rate is the account's currency per unit of the instrument's. For holdings and options, a broker that gives none has
// only one currency.
func (p *Position) rate() api.Decimal {
	if p.Rate.IsPositive() {
		return p.Rate
	}
	return decimal.NewFromInt(1)
}

func (p *Position) marketValue() api.Decimal { return p.Quantity.Mul(p.CurrentPrice).Mul(p.rate()) }

// ownCash is the cash that no position has a claim on. It leaves out what closing the shorts would cost, and the
// margin of what is not owned outright. An uncovered put is not deducted, as its whole strike is set aside.
func (a *Account) ownCash() api.Decimal {
	cash := a.Balances.Equity
	books, rates := map[string]options.Book{}, map[string]api.Decimal{}
	for i := range a.Positions {
		p := &a.Positions[i]
		underlying := strings.ToUpper(p.underlying())
		books[underlying], rates[underlying] = append(books[underlying], p.holding()), p.rate()
		switch {
		case p.Side == api.Long && (p.Holding || p.Option != nil):
			cash = cash.Sub(p.marketValue())
		case p.Option == nil:
			cash = cash.Sub(p.Margin)
		}
	}
	for underlying, book := range books {
		for _, short := range book.Uncovered() {
			if short.Terms.Type == api.Put {
				cash = cash.Sub(short.Quantity.Mul(short.Price).Mul(rates[underlying]))
			}
		}
	}
	return decimal.Min(cash, a.Balances.Cash)
}

// obligation is the cash that short options may need.
type obligation struct {
	// strikes is the cost of assignment of the uncovered puts. total adds the widths of the spreads.
	strikes, total api.Decimal
}

func (o obligation) plus(other obligation) obligation {
	return obligation{o.strikes.Add(other.strikes), o.total.Add(other.total)}
}

// shortfall is how much of the strikes that cash would not pay.
func (o obligation) shortfall(cash api.Decimal) api.Decimal {
	return decimal.Min(o.strikes, decimal.Max(decimal.Zero, o.total.Sub(cash)))
}

// obligationIn is the obligation on one underlying, in the worst variant of a scenario.
func (a *Account) obligationIn(s scenario, rate api.Decimal) (worst obligation) {
	for _, variant := range s.variants() {
		strikes, widths := a.bookIn(variant).Obligations()
		worst.strikes = decimal.Max(worst.strikes, strikes.Mul(rate))
		worst.total = decimal.Max(worst.total, strikes.Add(widths).Mul(rate))
	}
	return worst
}

// sellsPut reports whether a put is held short, or is sold by a working order or by one of the trades.
func (a *Account) sellsPut(trades []Trade) bool {
	isPut := func(terms *api.OptionTerms) bool { return terms != nil && terms.Type == api.Put }
	sells := func(t Trade) bool { return isPut(t.Terms) && t.Quantity.IsNegative() }
	return slices.ContainsFunc(trades, sells) ||
		a.findPosition(func(p *Position) bool { return isPut(p.Option) && p.Side == api.Short }) != nil ||
		slices.ContainsFunc(a.Orders, func(w WorkingOrder) bool { return slices.ContainsFunc(w.Trades, sells) })
}

// obligationElsewhere adds up the obligations on every underlying but the scenario's.
func (a *Account) obligationElsewhere(s scenario) (sum obligation, err error) {
	counted := map[string]bool{strings.ToUpper(s.underlying): true}
	isNew := func(terms *api.OptionTerms) bool { return terms != nil && !counted[strings.ToUpper(terms.Underlying)] }
	add := func(terms *api.OptionTerms, rate api.Decimal) {
		counted[strings.ToUpper(terms.Underlying)] = true
		sum = sum.plus(a.obligationIn(scenario{underlying: terms.Underlying, except: s.except}, rate))
	}
	for i := range a.Positions {
		if p := &a.Positions[i]; isNew(p.Option) {
			add(p.Option, p.rate())
		}
	}
	for w := range a.ordersExcept(s.except) {
		if len(w.Trades) == 0 || !isNew(w.Trades[0].Terms) {
			continue
		}
		market, err := a.MarketOf(w.Trades[0].Symbol)
		if err != nil {
			return sum, err
		}
		add(w.Trades[0].Terms, market.Rate)
	}
	return sum, nil
}

// optionSpending is the cash that option trades use, in their own currency: the premium of what they buy to open,
// or their net debit if that is more. units is the order's quantity, which a limit price is for.
func optionSpending(trades []Trade, terms api.OrderParams, units api.Decimal) api.Decimal {
	purchases := slices.DeleteFunc(slices.Clone(trades), func(t Trade) bool {
		return t.Closes != "" || t.Quantity.IsNegative()
	})
	debit := holdings(trades).Debit()
	if terms.LimitPrice != nil {
		debit = signed(terms.Side, units).Mul(*terms.LimitPrice)
	}
	return decimal.Max(debit, holdings(purchases).Debit())
}

// spendingOf is the cash that a working order would use if it filled. An exit's is already out of ownCash.
func (a *Account) spendingOf(w *WorkingOrder) (api.Decimal, error) {
	if w.Closes != "" || w.Outstanding.IsZero() {
		return decimal.Zero, nil
	}
	if w.Trades == nil && strings.Contains(w.Symbol, "+") { // placed elsewhere, so only its net price is known
		return cmp.Or(w.LimitPrice, &decimal.Zero).Abs().Mul(w.Outstanding), nil
	}
	if w.Trades == nil {
		market, err := a.MarketOf(w.Symbol)
		if err != nil {
			return decimal.Zero, err
		}
		return market.marginOf(w.OrderParams, w.Outstanding), nil
	}
	market, err := a.MarketOf(w.Trades[0].Symbol)
	trades := w.PendingTrades()
	_, widths := holdings(trades).Obligations()
	return optionSpending(trades, w.OrderParams, w.Outstanding).Add(widths).Mul(market.Rate), err
}

// spending is the cash that the order would use.
func (c *check) spending() api.Decimal {
	if trades := c.OptionTrades(); trades != nil {
		return optionSpending(trades, c.OrderParams, c.Unfilled()).Mul(c.Rate)
	}
	return c.marginOf(c.OrderParams, c.openingQuantity())
}

// cashState is the account's obligations with and without an action, and the cash that is free to meet them.
type cashState struct {
	before, after obligation
	// free is what is left once the working entries have filled.
	free api.Decimal
	// buying is what those entries spend on the action's underlying itself.
	buying api.Decimal
}

// cashIn is all zero if no put would need cash.
func (a *Account) cashIn(s scenario, rate api.Decimal) (cashState, error) {
	if !a.sellsPut(s.trades) {
		return cashState{}, nil
	}
	elsewhere, err := a.obligationElsewhere(s)
	state := cashState{after: elsewhere.plus(a.obligationIn(s, rate))}
	if err != nil || state.after.strikes.IsZero() {
		return cashState{}, err
	}
	state.before, state.free = elsewhere.plus(a.obligationIn(s.unchanged(), rate)), a.ownCash()
	for w := range a.ordersExcept(s.except) {
		spent, err := a.spendingOf(w)
		if err != nil {
			return cashState{}, err
		}
		state.free = state.free.Sub(spent)
		if sameSymbol(w.Symbol, s.underlying) && w.Side.Direction() == api.Long {
			state.buying = state.buying.Add(spent)
		}
	}
	return state, nil
}

// cashSecuresPuts reports whether the cash would pay for every put that is held without other cover.
func (a *Account) cashSecuresPuts() bool {
	held := Account{Balances: a.Balances, Positions: a.Positions}
	state, _ := held.cashIn(scenario{}, decimal.Zero) // with no orders it asks for no price, so it cannot fail
	return state.after.shortfall(state.free).IsZero()
}

// bracketNeedsCash reports whether a new stop or target could widen a spread into the cash that secures a put.
func (c *check) bracketNeedsCash(s scenario) bool {
	if !c.sellsPut(nil) {
		return false
	}
	if !c.obligationIn(s, c.Rate).total.GreaterThan(c.obligationIn(s.unchanged(), c.Rate).total) {
		return false
	}
	state, err := c.cashIn(s, c.Rate)
	return err != nil || state.after.shortfall(state.free).GreaterThan(state.before.shortfall(state.free))
}

// checkSecuredPuts refuses an entry that leaves a put without the cash for its assignment.
func (c *check) checkSecuredPuts() {
	s := c.scenarioOf(&c.Order)
	state, err := c.cashIn(s, c.Rate)
	if err != nil {
		c.Violations.Add("allowNakedOptions", "a working order has no price, so the cash that secures short puts "+
			"cannot be checked: %s", api.AsError(err).Message)
		return
	}
	left := state.free.Sub(c.spending())
	missing := state.after.shortfall(left)
	available := c.money(decimal.Max(decimal.Zero, left.Sub(state.after.total).Add(state.after.strikes)))
	switch {
	case missing.IsPositive() && c.uncovers:
		c.Violations.Add("allowNakedOptions", "it would leave a short put on %s that nothing covers: the account's "+
			"short puts would need %s of cash, and %s is free after working orders, spreads and shorts; "+
			"free more cash, or %s", c.underlying(), c.money(state.after.strikes), available, coverAdvice)
	case missing.GreaterThan(state.before.shortfall(state.free)):
		c.Violations.Add("allowNakedOptions", "it would use cash that secures short puts: they need %s, and %s "+
			"would be free; buy a put back first, or make the order smaller", c.money(state.after.strikes), available)
	case state.after.strikes.IsPositive():
		c.secured = c.uncovers
		c.checkAssignment(s, state.buying)
	}
}

// checkAssignment applies maxPositionPct to the shares that the account would hold if its secured puts were assigned.
func (c *check) checkAssignment(s scenario, onOrder api.Decimal) {
	strikes := c.obligationIn(s, c.Rate).strikes
	var bought api.Decimal
	if c.Instrument.Option == nil && c.direction() == api.Long {
		bought = c.valueOf(c.OrderParams, c.openingQuantity())
	}
	raises := c.uncovers || bought.IsPositive() || strikes.GreaterThan(c.obligationIn(s.unchanged(), c.Rate).strikes)
	if strikes.IsZero() || !raises {
		return
	}
	c.ifAssigned = strikes.Add(bought).Add(onOrder)
	if shares := c.netPosition(s.underlying, api.Long); shares != nil {
		c.ifAssigned = c.ifAssigned.Add(shares.marketValue())
	}
	if c.ifAssigned.GreaterThan(c.percentOfEquity(c.Limits.MaxPositionPct)) {
		c.Violations.Add("maxPositionPct", "%s would tie up %s if its short puts were assigned, and %s; without "+
			"allowNakedOptions, a cash-secured put counts at its full strike",
			s.underlying, c.money(c.ifAssigned), c.describeLimit(c.Limits.MaxPositionPct))
	}
}
