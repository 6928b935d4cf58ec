package options

import (
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// Holding is an option, or with no terms its underlying. Money is in the instrument's currency.
type Holding struct {
	Terms *api.OptionTerms
	// Quantity is in units of the underlying, and below 0 for a short.
	Quantity api.Decimal
	Price    api.Decimal
	// Cost is the average price at which it was opened, and Stop its stop if it has one. Only an Exposure uses them.
	Cost api.Decimal
	Stop *api.Decimal
	// ReduceOnly marks a trade that closes no more than is held.
	ReduceOnly bool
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

// nakedMarginPct of the strike stands behind a short option that nothing covers.
// It is the exchanges' usual 20% of the underlying, taken at the money.
var nakedMarginPct = decimal.NewFromInt(20)

// Intrinsic is what one unit is worth if it expires with the underlying at spot.
func Intrinsic(terms *api.OptionTerms, spot api.Decimal) api.Decimal {
	if terms.Type == api.Call {
		return decimal.Max(decimal.Zero, spot.Sub(terms.Strike))
	}
	return decimal.Max(decimal.Zero, terms.Strike.Sub(spot))
}

// net sums the holdings of each contract, and of the underlying, at their average price and lowest stop.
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
			sum.Cost = sum.Cost.Mul(sum.Quantity).Add(h.Cost.Mul(h.Quantity)).Div(quantity)
		}
		if sum.Stop == nil || h.Stop != nil && h.Stop.LessThan(*sum.Stop) {
			sum.Stop = h.Stop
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
	// naked is the units that nothing covers, and margin what stands behind those.
	naked, margin api.Decimal
	// bare is those units, by contract.
	bare Book
	// byUnderlying is the units that the underlying covers, by contract.
	byUnderlying Book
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

// pair matches each short with its nearest hedges. The last to expire choose first, as the fewest hedges suit them.
func (b Book) pair(kind api.OptionType) (c cover) {
	free := b.net()
	shorts := slices.DeleteFunc(slices.Clone(free), func(h Holding) bool { return h.Terms == nil || h.Terms.Type != kind || !h.Quantity.IsNegative() })
	slices.SortFunc(shorts, func(x, y Holding) int {
		if order := y.Terms.ExpiresAt.Compare(x.Terms.ExpiresAt); order != 0 {
			return order
		}
		return Intrinsic(x.Terms, y.Terms.Strike).Cmp(Intrinsic(y.Terms, x.Terms.Strike))
	})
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
			free[best].Quantity = free[best].Quantity.Sub(bestUnits.Mul(decimal.NewFromInt(int64(free[best].Quantity.Sign()))))
			if free[best].Terms == nil {
				c.byUnderlying = append(c.byUnderlying, Holding{Terms: short.Terms, Quantity: bestUnits.Neg()})
			}
			left, c.gaps = left.Sub(bestUnits), c.gaps.Add(bestUnits.Mul(bestGap))
		}
		if c.naked = c.naked.Add(left); left.IsPositive() {
			c.bare = append(c.bare, Holding{Terms: short.Terms, Quantity: left.Neg(), Price: short.Price})
		}
		c.margin = c.margin.Add(left.Mul(sizing.PercentOf(short.Terms.Strike, nakedMarginPct).Add(short.Price)))
	}
	return c
}

// Naked returns the units of short calls and of short puts that nothing covers. Cover is
// a long option of the same type that lasts as long, or the underlying held the other way.
func (b Book) Naked() (calls, puts api.Decimal) { return b.pair(api.Call).naked, b.pair(api.Put).naked }

// Uncovered is as much of each short option as nothing covers.
func (b Book) Uncovered() Book { return append(b.pair(api.Call).bare, b.pair(api.Put).bare...) }

// Debit is what the options cost at their prices; a credit is below 0.
func (b Book) Debit() (sum api.Decimal) {
	for _, h := range b {
		if h.Terms != nil {
			sum = sum.Add(h.Quantity.Mul(h.Price))
		}
	}
	return sum
}

// marginPlaces is the precision of Margin, which hides the rounding of average prices.
const marginPlaces = 8

// Margin is the equity that the options tie up: what spreads and long options can still lose, and for naked shorts a
// margin that they can lose more than. A short that the underlying covers ties up nothing, and its premium offsets
// nothing, so buying it back never raises the figure.
func (b Book) Margin() api.Decimal {
	b = b.net()
	margin := b.options().optionsMargin()
	if covered := append(b.pair(api.Call).byUnderlying, b.pair(api.Put).byUnderlying...); len(covered) > 0 {
		margin = decimal.Min(margin, b.without(covered).options().optionsMargin())
	}
	return margin.Round(marginPlaces)
}

func (b Book) optionsMargin() api.Decimal {
	calls, puts := b.pair(api.Call), b.pair(api.Put)
	margin := b.Debit().Add(calls.gaps).Add(puts.gaps).Add(calls.margin).Add(puts.margin)
	// The underlying cannot end on both sides of a condor.
	if loss, bounded := b.WorstLoss(); bounded && b.oneExpiration() {
		margin = decimal.Min(margin, loss)
	}
	return decimal.Max(decimal.Zero, margin)
}

func (b Book) oneExpiration() bool {
	var expirations []string
	for _, h := range b {
		if h.Terms != nil && !h.Quantity.IsZero() {
			expirations = append(expirations, h.Terms.Expiration)
		}
	}
	return len(slices.Compact(expirations)) <= 1
}

// ProfitAt is the options' profit if they all expire with the underlying at spot.
func (b Book) ProfitAt(spot api.Decimal) api.Decimal {
	profit := b.Debit().Neg()
	for _, h := range b {
		if h.Terms != nil {
			profit = profit.Add(h.Quantity.Mul(Intrinsic(h.Terms, spot)))
		}
	}
	return profit
}

// WorstLoss is the most that options of one expiration can lose. It is not bounded if more calls are short than long.
func (b Book) WorstLoss() (loss api.Decimal, bounded bool) {
	loss, calls := b.ProfitAt(decimal.Zero).Neg(), decimal.Zero
	for _, h := range b {
		if h.Terms == nil {
			continue
		}
		if h.Terms.Type == api.Call {
			calls = calls.Add(h.Quantity)
		}
		loss = decimal.Max(loss, b.ProfitAt(h.Terms.Strike).Neg()) // profit is straight between strikes
	}
	return decimal.Max(loss, decimal.Zero), !calls.IsNegative()
}
