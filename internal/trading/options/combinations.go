package options

import (
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// Combination is holdings that make up a known strategy.
type Combination struct {
	Strategy api.OptionStrategy
	// Units is the size of its smallest leg.
	Units api.Decimal
	// Legs have only terms and quantities.
	Legs Book
}

// Combinations groups the holdings by what they are now, whichever orders opened them. Each short option goes with
// its nearest hedge, as it does for cover. What belongs to no combination is left out.
func (b Book) Combinations() (found []Combination) {
	rest := b.net()
	take := func(c Combination) {
		rest = rest.without(c.Legs)
		for i, earlier := range found {
			if strategy := joined(earlier, c); strategy != "" {
				found[i] = Combination{strategy, c.Units, slices.Concat(earlier.Legs, c.Legs).net()}
				return
			}
		}
		found = append(found, c)
	}
	for _, kind := range []api.OptionType{api.Put, api.Call} {
		for _, m := range rest.options().pair(kind).matches {
			take(m.combination())
		}
	}
	for _, m := range rest.pair(api.Call).matches {
		take(m.combination())
	}
	for c, ok := rest.strangle(); ok; c, ok = rest.strangle() {
		take(c)
	}
	return found
}

// combination has the hedge as its first leg.
func (m match) combination() Combination {
	c := Combination{Units: m.units, Legs: Book{
		{Terms: m.hedge, Quantity: m.units}, {Terms: m.short, Quantity: m.units.Neg()},
	}}
	switch {
	case m.hedge == nil:
		c.Strategy = api.CoveredCall
	case m.hedge.Strike.Equal(m.short.Strike):
		c.Strategy = api.CalendarSpread
	case m.hedge.Expiration != m.short.Expiration:
		c.Strategy = api.DiagonalSpread
	case m.short.Type == api.Put && m.hedge.Strike.LessThan(m.short.Strike):
		c.Strategy = api.BullPutSpread
	case m.short.Type == api.Put:
		c.Strategy = api.BearPutSpread
	case m.hedge.Strike.LessThan(m.short.Strike):
		c.Strategy = api.BullCallSpread
	default:
		c.Strategy = api.BearCallSpread
	}
	return c
}

// joined names what two vertical spreads of one size and expiration make together, or is "".
func joined(first, second Combination) api.OptionStrategy {
	a, b := first.Legs[1].Terms, second.Legs[1].Terms // the short legs
	if !first.Units.Equal(second.Units) || a == nil || b == nil || a.Expiration != b.Expiration {
		return ""
	}
	credits := first.Strategy == api.BullPutSpread && second.Strategy == api.BearCallSpread
	opposed := first.Strategy == api.BearPutSpread && second.Strategy == api.BullPutSpread ||
		first.Strategy == api.BullCallSpread && second.Strategy == api.BearCallSpread
	switch {
	case credits && a.Strike.LessThan(b.Strike):
		return api.IronCondor
	case credits && a.Strike.Equal(b.Strike):
		return api.IronButterfly
	case opposed && a.Strike.Equal(b.Strike):
		return api.Butterfly
	}
	return ""
}

// strangle finds a put and a call of one expiration that are held the same way.
func (b Book) strangle() (Combination, bool) {
	for _, put := range b.options() {
		i := slices.IndexFunc(b, func(call Holding) bool {
			return put.Terms.Type == api.Put && call.Terms != nil && call.Terms.Type == api.Call &&
				call.Terms.Expiration == put.Terms.Expiration && call.Quantity.Sign() == put.Quantity.Sign()
		})
		if i < 0 {
			continue
		}
		units := decimal.Min(put.Quantity.Abs(), b[i].Quantity.Abs())
		c := Combination{Units: units, Legs: Book{
			{Terms: put.Terms, Quantity: put.signed(units)}, {Terms: b[i].Terms, Quantity: put.signed(units)},
		}}
		switch long, straddle := put.Quantity.IsPositive(), put.Terms.Strike.Equal(b[i].Terms.Strike); {
		case long && straddle:
			c.Strategy = api.LongStraddle
		case long:
			c.Strategy = api.LongStrangle
		case straddle:
			c.Strategy = api.ShortStraddle
		default:
			c.Strategy = api.ShortStrangle
		}
		return c, true
	}
	return Combination{}, false
}
