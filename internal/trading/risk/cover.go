package risk

import (
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/options"
)

const coverAdvice = "hold the shares, or a long option of the same type that lasts as long (a spread), or buy the " +
	"short one back first. A position with a stop or target does not count as cover; remove them with modify_position"

// scenario says which orders fill on one underlying.
type scenario struct {
	underlying string
	except     *WorkingOrder
	// legsFill has working orders of several legs do their worst; otherwise none of them fills.
	legsFill bool
	// bracketsFill has positions' stops and targets fill; otherwise none of them does.
	bracketsFill bool
	// newBracket is a symbol that is to get a stop or a target.
	newBracket string
	// trades fill for certain.
	trades []Trade
}

// closedByBracket reports whether a stop or a target closes what is held that way in a symbol.
func (a *Account) closedByBracket(s scenario, symbol string, held api.Direction) bool {
	if !s.bracketsFill {
		return false
	}
	p := a.netPosition(symbol, held)
	return p != nil && p.hasBracket() || sameSymbol(symbol, s.newBracket) ||
		slices.ContainsFunc(a.entries(symbol, held, nil),
			(*WorkingOrder).hasBracket)
}

// canCover reports whether what is held that way can be cover: a long option, or the underlying.
func canCover(option *api.OptionTerms, held api.Direction) bool {
	return option == nil || held == api.Long
}

// isRoundTrip reports whether a trade buys an option that a stop or a target then sells.
func (a *Account) isRoundTrip(s scenario, t Trade) bool {
	return t.Terms != nil && t.Closes == "" && t.Quantity.IsPositive() && a.closedByBracket(s, t.Symbol, api.Long)
}

// adverseFills lists what working orders may do that uses up cover or takes it away.
// What would give cover counts only once it is held.
func (a *Account) adverseFills(s scenario) (fills []Trade) {
	for w := range a.ordersExcept(s.except) {
		trades := slices.DeleteFunc(w.tradesOn(s.underlying), func(t Trade) bool { return a.isRoundTrip(s, t) })
		switch {
		case len(trades) == 0:
		case w.Legs != nil:
			if !s.legsFill || w.Unsent { // a leg that is sent alone is checked then
				continue
			}
			for _, short := range holdings(trades).Uncovered() {
				t := trades[slices.IndexFunc(trades, func(t Trade) bool { return t.Terms == short.Terms })]
				t.Quantity = short.Quantity
				fills = append(fills, t)
			}
		case trades[0].Terms == nil:
			if shares := a.opposite(w.Symbol, w.Side); shares != nil {
				trades[0].Closes = shares.PositionID
				fills = append(fills, trades[0])
			}
		case trades[0].Quantity.IsNegative():
			fills = append(fills, trades[0])
		}
	}
	return fills
}

// bookIn returns what would be held on the underlying.
func (a *Account) bookIn(s scenario) options.Book {
	trades := append(a.adverseFills(s), s.trades...)
	var book options.Book
	for i := range a.Positions {
		p := &a.Positions[i]
		if !p.isOn(s.underlying) || canCover(p.Option, p.Side) && a.closedByBracket(s, p.Symbol, p.Side) {
			continue
		}
		left := p.Quantity
		for _, t := range trades {
			if t.reduces(&p.Position) {
				left = decimal.Max(decimal.Zero, left.Sub(t.Quantity.Abs())) // exits never cross flat
			}
		}
		book = append(book, options.Holding{Terms: p.Option, Quantity: p.Side.Gain(decimal.Zero, left)})
	}
	opening := slices.DeleteFunc(trades, func(t Trade) bool { return t.Closes != "" || a.isRoundTrip(s, t) })
	return append(book, holdings(opening)...)
}

// variants lists the scenario with and without the fills of brackets and of orders of several legs.
func (s scenario) variants() (variants []scenario) {
	for _, s.legsFill = range []bool{false, true} {
		for _, s.bracketsFill = range []bool{false, true} {
			variants = append(variants, s)
		}
	}
	return variants
}

// unchanged is the scenario without the action that is being judged.
func (s scenario) unchanged() scenario {
	s.newBracket, s.trades = "", nil
	return s
}

// coverLoss says which types of short option an action leaves with less cover.
type coverLoss struct{ calls, puts bool }

func (l coverLoss) any() bool { return l.calls || l.puts }

// coverLostIn compares the account with and without the certain trades or the new bracket, in each variant.
func (a *Account) coverLostIn(s scenario) (lost coverLoss) {
	for _, after := range s.variants() {
		calls, puts := a.bookIn(after.unchanged()).Naked()
		callsAfter, putsAfter := a.bookIn(after).Naked()
		lost.calls = lost.calls || callsAfter.GreaterThan(calls)
		lost.puts = lost.puts || putsAfter.GreaterThan(puts)
	}
	return lost
}

// scenarioOf has an order fill. It has no trades if the order can neither use cover nor take it away.
func (a *Account) scenarioOf(o *Order) scenario {
	s := scenario{underlying: o.underlying(), except: o.Replaces, trades: o.OptionTrades()}
	if s.trades == nil && a.opposite(o.Symbol, o.Side) != nil && a.hasOptions(o.Symbol) {
		s.trades = []Trade{o.trade()}
	}
	return s
}

func (a *Account) coverLostBy(o *Order) coverLoss {
	if s := a.scenarioOf(o); s.trades != nil {
		return a.coverLostIn(s)
	}
	return coverLoss{}
}

// wouldUncover reports whether an order would leave more short options that no option or shares cover.
func (a *Account) wouldUncover(o *Order) bool { return a.coverLostBy(o).any() }

// checkCover applies allowNakedOptions. An order that takes cover away is no exit, whatever it reduces.
func (c *check) checkCover() {
	if c.Triggered {
		return
	}
	lost := c.coverLostBy(&c.Order)
	c.uncovers = lost.any()
	if !c.IsLeg { // the legs were judged together
		c.effect = c.effectOfOrder(&c.Order)
	}
	switch {
	case c.Limits.AllowNakedOptions:
	case lost.calls:
		c.Violations.Add("allowNakedOptions", "it would leave a short option on %s that nothing covers, "+
			"which this account does not allow; %s", c.underlying(), coverAdvice)
	case c.uncovers || !c.IsLeg && !c.isExit():
		c.checkSecuredPuts()
	}
	if c.Instrument.Option == nil || c.isExit() {
		return
	}
	unknownOption := func(p *Position) bool { return p.Class == api.Option && p.Option == nil }
	unknownSale := func(w WorkingOrder) bool { return w.Unidentified && w.Side.Direction() == api.Short }
	if c.findPosition(unknownOption) != nil || slices.ContainsFunc(c.Orders, unknownSale) {
		c.Violations.Add("allowNakedOptions", "the broker does not give the terms of an option that is held, "+
			"or of a sale that was placed elsewhere, so cover cannot be checked")
	}
}

// checkBracketKeepsCover refuses a stop or a target on what covers a short option, or will once working orders fill.
func (c *check) checkBracketKeepsCover() {
	applies := c.Closes == "" && c.HasExits() && canCover(c.Instrument.Option, c.direction())
	bracketed := scenario{underlying: c.underlying(), newBracket: c.Symbol}
	if !applies || c.Limits.AllowNakedOptions {
		return
	}
	if c.coverLostIn(bracketed).any() || c.bracketNeedsCash(bracketed) {
		c.Violations.Add("allowNakedOptions", "%s covers a short option, which a stop or a target on it would "+
			"leave naked; first buy the short option back, or cancel its sale, or cover it with another long option",
			c.Symbol)
	}
}
