package options

import (
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// Holding is an option, or with no terms its underlying. Money is in the instrument's currency.
type Holding struct {
	Terms *api.OptionTerms
	// Quantity is in units of the underlying, and below 0 for a short.
	Quantity api.Decimal
	Price    api.Decimal

	// Only an Exposure uses the rest.

	// Cost is the average price at which it was opened.
	Cost api.Decimal
	// Stop is the stop of a position or an entry, or the level at which a ReduceOnly trade is triggered.
	Stop *api.Decimal
	// Bracketed is set if a stop or a target may close the whole position.
	Bracketed bool
	// ReduceOnly marks a trade that closes no more than is held.
	ReduceOnly bool
}

// contract is the same for holdings of which sameContract is true.
func (h Holding) contract() string {
	if h.Terms == nil {
		return "underlying"
	}
	return h.Terms.Expiration + string(h.Terms.Type) + h.Terms.Strike.String()
}

func (h Holding) isShort(kind api.OptionType) bool {
	return h.Terms != nil && h.Terms.Type == kind && h.Quantity.IsNegative()
}

// signed gives a number of units the holding's sign.
func (h Holding) signed(units api.Decimal) api.Decimal {
	if h.Quantity.IsNegative() {
		return units.Neg()
	}
	return units
}

func (h Holding) sameContract(other Holding) bool {
	if h.Terms == nil || other.Terms == nil {
		return h.Terms == other.Terms
	}
	a, b := h.Terms, other.Terms
	return a.Type == b.Type && a.Strike.Equal(b.Strike) && a.Expiration == b.Expiration
}

// Book is holdings on one underlying.
type Book []Holding

// Intrinsic is what one unit is worth if it expires with the underlying at spot.
func Intrinsic(terms *api.OptionTerms, spot api.Decimal) api.Decimal {
	from, to := terms.Strike, spot
	if terms.Type == api.Put {
		from, to = to, from
	}
	if !to.GreaterThan(from) {
		return decimal.Zero
	}
	return to.Sub(from)
}

// net sums the holdings of each contract, and of the underlying, at their average price.
func (b Book) net() (netted Book) {
	for _, h := range b {
		i := slices.IndexFunc(netted, h.sameContract)
		if i < 0 {
			netted = append(netted, h)
			continue
		}
		sum := &netted[i]
		quantity := sum.Quantity.Add(h.Quantity)
		if !quantity.IsZero() {
			sum.Price = sum.Price.Mul(sum.Quantity).Add(h.Price.Mul(h.Quantity)).Div(quantity)
		}
		sum.Quantity = quantity
	}
	return netted
}

// options leaves out the underlying.
func (b Book) options() Book {
	return slices.DeleteFunc(slices.Clone(b), func(h Holding) bool { return h.Terms == nil })
}

// without closes some of the book's holdings.
func (b Book) without(holdings Book) Book {
	closes := make(Book, len(holdings))
	for i, h := range holdings {
		closes[i] = Holding{Terms: h.Terms, Quantity: h.Quantity.Neg(), ReduceOnly: true}
	}
	return b.after(closes)
}

// cover is how the short options of one type stand.
type cover struct {
	// gaps is what they can lose beyond what their hedges gain.
	gaps api.Decimal
	// naked is the units that nothing covers.
	naked api.Decimal
	// bare is those units, by contract.
	bare Book
	// byUnderlying is the units that the underlying covers, by contract.
	byUnderlying Book
	// matches are the shorts with their hedges.
	matches []match
}

// match is so many units of a short option, and the contract or the underlying that covers them.
type match struct {
	short, hedge *api.OptionTerms
	units        api.Decimal
}

// covers returns how much of a short option another holding covers, and the most that one covered unit can lose.
func covers(hedge Holding, short *api.OptionTerms) (units, gap api.Decimal) {
	switch {
	case hedge.Terms == nil && short.Type == api.Put:
		return hedge.Quantity.Neg(), decimal.Zero
	case hedge.Terms == nil:
		return hedge.Quantity, decimal.Zero
	case hedge.Terms.Type != short.Type || hedge.Terms.Expiration < short.Expiration:
		return decimal.Zero, decimal.Zero
	}
	return hedge.Quantity, Intrinsic(short, hedge.Terms.Strike)
}

// shorts lists the short options of one type: the last to expire first, and of those the deepest in the money.
func (b Book) shorts(kind api.OptionType) Book {
	shorts := slices.DeleteFunc(slices.Clone(b), func(h Holding) bool { return !h.isShort(kind) })
	slices.SortFunc(shorts, func(x, y Holding) int {
		if order := y.Terms.ExpiresAt.Compare(x.Terms.ExpiresAt); order != 0 {
			return order
		}
		return Intrinsic(x.Terms, y.Terms.Strike).Cmp(Intrinsic(y.Terms, x.Terms.Strike))
	})
	return shorts
}

// pair matches each short with its nearest hedges. The last to expire choose first, as the fewest hedges suit them.
func (b Book) pair(kind api.OptionType) (c cover) {
	free := b.net()
	shorts := free.shorts(kind)
	for _, short := range shorts {
		left := short.Quantity.Neg()
		for left.IsPositive() {
			best, bestUnits, bestGap := -1, decimal.Zero, decimal.Zero
			for i, hedge := range free {
				if units, gap := covers(hedge, short.Terms); units.IsPositive() && (best < 0 || gap.LessThan(bestGap)) {
					best, bestUnits, bestGap = i, decimal.Min(units, left), gap
				}
			}
			if best < 0 {
				break
			}
			free[best].Quantity = free[best].Quantity.Sub(free[best].signed(bestUnits))
			if free[best].Terms == nil {
				c.byUnderlying = append(c.byUnderlying, Holding{Terms: short.Terms, Quantity: bestUnits.Neg()})
			}
			c.matches = append(c.matches, match{short.Terms, free[best].Terms, bestUnits})
			left, c.gaps = left.Sub(bestUnits), c.gaps.Add(bestUnits.Mul(bestGap))
		}
		c.naked = c.naked.Add(left)
		if left.IsPositive() {
			c.bare = append(c.bare, Holding{Terms: short.Terms, Quantity: left.Neg(), Price: short.Price})
		}
	}
	return c
}

// Naked returns the units of short calls and of short puts that nothing covers. Cover is
// a long option of the same type that lasts as long, or the underlying held the other way.
func (b Book) Naked() (calls, puts api.Decimal) { return b.pair(api.Call).naked, b.pair(api.Put).naked }

// Uncovered is as much of each short option as nothing covers.
func (b Book) Uncovered() Book { return append(b.pair(api.Call).bare, b.pair(api.Put).bare...) }

// Debit is what the options cost at their prices; a credit is below 0.
func (b Book) Debit() api.Decimal { return b.options().value() }

// Obligations returns what assignment of the uncovered puts would cost, and the widths of the spreads.
func (b Book) Obligations() (strikes, widths api.Decimal) {
	puts := b.pair(api.Put)
	return puts.bare.payoffAt(decimal.Zero).Neg(), puts.gaps.Add(b.pair(api.Call).gaps)
}
