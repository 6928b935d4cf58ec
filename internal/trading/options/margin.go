package options

import (
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// nakedMarginPct of the strike stands behind a short option that nothing covers.
// It is the exchanges' usual 20% of the underlying, taken at the money.
var nakedMarginPct = decimal.NewFromInt(20)

// figurePlaces is the precision of a margin or a loss, which hides the rounding of average prices.
const figurePlaces = 8

// Margin is the equity that the options tie up: what spreads and long options can still lose, and for naked shorts a
// margin that they can lose more than. A short that the underlying covers ties up nothing, and its premium offsets
// nothing, so buying it back never raises the figure.
func (b Book) Margin() api.Decimal { return payoffs{}.bookMargin(b.net()) }

func (known payoffs) bookMargin(b Book) api.Decimal {
	return b.withoutCoveredShorts(func(options Book) api.Decimal {
		return lowest(options.nakedChoices(), func(naked Book) api.Decimal {
			margin := known.lossAtExpiry(options.without(naked))
			for _, short := range naked {
				margin = margin.Sub(short.Quantity.Mul(sizing.PercentOf(short.Terms.Strike, nakedMarginPct)))
			}
			return margin
		})
	}).Round(figurePlaces)
}

// hedgedLoss is what the options can lose at expiry. Like a stock with no stop, an
// uncovered short and a long option that is held alone are left to the limit on margin.
func (known payoffs) hedgedLoss(b Book) api.Decimal {
	return b.withoutCoveredShorts(func(options Book) api.Decimal {
		return lowest(options.nakedChoices(), func(naked Book) api.Decimal {
			hedged := options.without(naked)
			if len(hedged) == 1 {
				return decimal.Zero
			}
			return known.lossAtExpiry(hedged)
		})
	})
}

// withoutCoveredShorts measures the options of a netted book, less the shorts that the underlying covers best.
func (b Book) withoutCoveredShorts(figure func(options Book) api.Decimal) api.Decimal {
	options, shares := b.options(), b.underlying()
	if shares.IsZero() {
		return figure(options)
	}
	kind := api.Call
	if shares.IsNegative() {
		kind = api.Put
	}
	choices := options.choices(kind, shares.Abs(), b.pair(kind).byUnderlying)
	if needed := options.pair(kind); needed.naked.IsPositive() && needed.naked.LessThan(shares.Abs()) {
		choices = append(choices, options.choices(kind, needed.naked, needed.bare)...)
	}
	return lowest(choices, func(covered Book) api.Decimal { return figure(options.without(covered)) })
}

// nakedChoices lists ways to choose which short options count as the uncovered ones.
func (b Book) nakedChoices() (choices []Book) {
	calls, puts := b.pair(api.Call), b.pair(api.Put)
	for _, nakedCalls := range b.choices(api.Call, calls.naked, calls.bare) {
		for _, nakedPuts := range b.choices(api.Put, puts.naked, puts.bare) {
			choices = append(choices, slices.Concat(nakedCalls, nakedPuts))
		}
	}
	return choices
}

// maxShortsToChooseFrom bounds the work of choices, which grows with every order in which shorts can be taken.
const maxShortsToChooseFrom = 3

// choices lists ways to take up to so many units of the shorts of one type. Among many, it gives only none and usual.
func (b Book) choices(kind api.OptionType, units api.Decimal, usual Book) []Book {
	choices := []Book{nil}
	if !units.IsPositive() {
		return choices
	}
	shorts := b.shorts(kind)
	if len(shorts) > 1 {
		choices = append(choices, usual)
	}
	if len(shorts) > maxShortsToChooseFrom {
		return choices
	}
	for i, short := range shorts {
		taken := decimal.Min(units, short.Quantity.Neg())
		short.Quantity = taken.Neg()
		others := slices.Delete(slices.Clone(shorts), i, i+1)
		for _, rest := range others.choices(kind, units.Sub(taken), nil) {
			choices = append(choices, append(rest, short))
		}
	}
	return choices
}
