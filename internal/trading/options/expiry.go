package options

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// farPrice is above every strike. It is also the figure for one unit whose loss has no bound.
var farPrice = decimal.NewFromInt(1e12)

// maxExactContracts is the largest book of several expirations whose loss is worked out expiration by expiration.
const maxExactContracts = 16

// payoffs remembers the least that books can be worth in the end. The outcomes of one account have much in common.
type payoffs map[string]api.Decimal

// lossAtExpiry is the most that a netted book can lose from its prices if it is held to the end. It ignores stops.
func (known payoffs) lossAtExpiry(b Book) api.Decimal {
	if units := b.unboundedUnits(); units.IsPositive() {
		return units.Mul(farPrice)
	}
	return decimal.Max(decimal.Zero, b.value().Sub(known.least(b.byExpiration())))
}

// value is what the holdings are worth at their prices.
func (b Book) value() (sum api.Decimal) {
	for _, h := range b {
		sum = sum.Add(h.Quantity.Mul(h.Price))
	}
	return sum
}

// pairedPayoff is a quick estimate of the least payoff, in which every spread loses its width at once.
func (b Book) pairedPayoff() api.Decimal {
	calls, puts := b.pair(api.Call), b.pair(api.Put)
	payoff := calls.gaps.Add(puts.gaps).Neg().Add(puts.bare.payoffAt(decimal.Zero))
	if shares := b.underlying(); !shares.IsZero() {
		return payoff.Add(b.lowestPayoff())
	}
	return payoff
}

// underlying is the units of the underlying that are held, below 0 for a short.
func (b Book) underlying() api.Decimal {
	return b.units(func(h Holding) bool { return h.Terms == nil })
}

func (b Book) units(matches func(Holding) bool) (sum api.Decimal) {
	for _, h := range b {
		if matches(h) {
			sum = sum.Add(h.Quantity)
		}
	}
	return sum
}

// netUnits is the long options of one type less the short ones.
func (b Book) netUnits(kind api.OptionType) api.Decimal {
	return b.units(func(h Holding) bool { return h.Terms != nil && h.Terms.Type == kind })
}

// unboundedUnits is how many units lose more for as long as the price rises.
func (b Book) unboundedUnits() api.Decimal {
	return decimal.Max(b.pair(api.Call).naked, b.netUnits(api.Call).Add(b.underlying()).Neg())
}

// byExpiration sorts the options by expiration and then by strike, with the underlying last.
func (b Book) byExpiration() Book {
	sorted := b.options()
	slices.SortFunc(sorted, func(x, y Holding) int {
		return cmp.Or(cmp.Compare(x.Terms.Expiration, y.Terms.Expiration), x.Terms.Strike.Cmp(y.Terms.Strike))
	})
	if i := slices.IndexFunc(b, func(h Holding) bool { return h.Terms == nil }); i >= 0 {
		return append(sorted, b[i])
	}
	return sorted
}

// splitFirstExpiration splits a book from byExpiration. If no option outlasts the first, later is empty.
func (b Book) splitFirstExpiration() (first, later Book) {
	i := slices.IndexFunc(
		b,
		func(h Holding) bool { return h.Terms != nil && h.Terms.Expiration != b[0].Terms.Expiration },
	)
	if i < 0 {
		return b, nil
	}
	return b[:i], b[i:]
}

// turningPoints are the prices at which a payoff can be lowest: 0, every strike, and one far above them all.
func (b Book) turningPoints() []api.Decimal {
	points := []api.Decimal{decimal.Zero, farPrice}
	for _, h := range b {
		if h.Terms != nil && !slices.ContainsFunc(points, h.Terms.Strike.Equal) {
			points = append(points, h.Terms.Strike)
		}
	}
	return points
}

// worthAt is what one unit is worth if it ends with the underlying at spot.
func (h Holding) worthAt(spot api.Decimal) api.Decimal {
	if h.Terms == nil {
		return spot
	}
	return Intrinsic(h.Terms, spot)
}

func (b Book) payoffAt(spot api.Decimal) (payoff api.Decimal) {
	for _, h := range b {
		if worth := h.worthAt(spot); !worth.IsZero() {
			payoff = payoff.Add(h.Quantity.Mul(worth))
		}
	}
	return payoff
}

// lowestPayoff is the least that the holdings are worth if they all end at one price.
func (b Book) lowestPayoff() api.Decimal {
	return lowest(b.turningPoints(), b.payoffAt)
}

// lowest is the least figure of any item. There must be at least one.
func lowest[Item any](items []Item, figure func(Item) api.Decimal) api.Decimal {
	least := figure(items[0])
	for _, item := range items[1:] {
		least = decimal.Min(least, figure(item))
	}
	return least
}

// least tries each price at the first expiration of a book from byExpiration,
// followed by the worst that can happen to what outlasts it.
func (known payoffs) least(b Book) api.Decimal {
	var key strings.Builder
	for _, h := range b {
		key.WriteString(h.contract() + " " + h.Quantity.String() + ",")
	}
	payoff, ok := known[key.String()]
	if ok {
		return payoff
	}
	first, later := b.splitFirstExpiration()
	switch {
	case len(later) == 0:
		payoff = b.lowestPayoff()
	case len(b) > maxExactContracts:
		payoff = b.pairedPayoff()
	default:
		payoff = lowest(b.turningPoints(), func(spot api.Decimal) api.Decimal {
			return first.payoffAt(spot).Add(known.afterExpiration(first, later, spot))
		})
	}
	known[key.String()] = payoff
	return payoff
}

// afterExpiration is the least payoff of the later holdings, once the first have expired at spot. Where it helps,
// the holder then closes the underlying, and exercises long options against the short ones that were assigned.
func (known payoffs) afterExpiration(first, later Book, spot api.Decimal) api.Decimal {
	assigned := map[api.OptionType]api.Decimal{}
	for _, h := range first {
		if h.Quantity.IsNegative() && h.worthAt(spot).IsPositive() {
			assigned[h.Terms.Type] = assigned[h.Terms.Type].Sub(h.Quantity)
		}
	}
	later = slices.Clone(later)
	best := known.least(later)
	var proceeds api.Decimal
	for _, i := range later.exercisable(spot) {
		h := later[i]
		most := h.Quantity.Abs()
		if h.Terms != nil {
			most = decimal.Min(most, assigned[h.Terms.Type])
		}
		if !most.IsPositive() {
			continue
		}
		var chosen api.Decimal
		for _, units := range later.amountsToClose(most) {
			later[i].Quantity = h.Quantity.Sub(h.signed(units))
			payoff := proceeds.Add(h.signed(units).Mul(h.worthAt(spot))).Add(known.least(later))
			if payoff.GreaterThan(best) {
				best, chosen = payoff, units
			}
		}
		later[i].Quantity = h.Quantity.Sub(h.signed(chosen))
		proceeds = proceeds.Add(h.signed(chosen).Mul(h.worthAt(spot)))
		if h.Terms != nil {
			assigned[h.Terms.Type] = assigned[h.Terms.Type].Sub(chosen)
		}
	}
	return best
}

// exercisable gives the indexes of the underlying and of the long options in the money, the most valuable first.
func (b Book) exercisable(spot api.Decimal) (indexes []int) {
	worth := make([]api.Decimal, len(b))
	for i, h := range b {
		worth[i] = h.worthAt(spot)
		if h.Terms == nil || h.Quantity.IsPositive() && worth[i].IsPositive() {
			indexes = append(indexes, i)
		}
	}
	slices.SortStableFunc(indexes, func(i, j int) int { return worth[j].Cmp(worth[i]) })
	return indexes
}

// amountsToClose lists the units of a holding that are worth trying to close: the most that can be, and
// as many as leave the rest of the book level at a very low price or a very high one.
func (b Book) amountsToClose(most api.Decimal) (amounts []api.Decimal) {
	shares := b.underlying()
	for _, units := range []api.Decimal{
		most, b.netUnits(api.Call).Add(shares).Abs(), b.netUnits(api.Put).Sub(shares).Abs(),
	} {
		if units.IsPositive() && !units.GreaterThan(most) && !slices.ContainsFunc(amounts, units.Equal) {
			amounts = append(amounts, units)
		}
	}
	return amounts
}
