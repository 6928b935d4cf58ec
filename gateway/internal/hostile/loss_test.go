package hostile

import (
	"math"
	"slices"
	"testing"
)

// holding is a position as the oracle sees it. Prices are per unit.
type holding struct {
	symbol string
	units  float64 // below 0 for a short
	mark   float64 // the price from which a further loss is measured
	cost   float64 // the average price paid
	stop   float64 // 0 if there is none
	target float64
	isNew  bool // opened by a working order, so that no resting exit applies to it
}

// book is the holdings on one underlying.
type book []holding

// expiryPrices hold every price at which a payoff bends, and one on either side of them.
var expiryPrices = slices.Concat([]float64{0}, strikes, []float64{1000})

// unboundedLoss stands for the loss on one unit that grows with the price for ever, so that more units lose more.
const unboundedLoss = 1e6

// profit is that of one unit held long until the underlying ends at spot.
func (h holding) profit(spot float64) float64 {
	if isOption(h.symbol) {
		return max(0, instruments[h.symbol].moneyness(spot)) - h.mark
	}
	return spot - h.mark
}

// lossAtStop is the loss from a price to the stop.
func (h holding) lossAtStop(from float64) float64 { return max(0, h.units*(from-h.stop)) }

func (b book) options() book { return filter(b, func(h holding) bool { return isOption(h.symbol) }) }

// linear is the shares or the currency.
func (b book) linear() book { return filter(b, func(h holding) bool { return !isOption(h.symbol) }) }

func (b book) shares() (sum float64) {
	for _, h := range b.linear() {
		sum += h.units
	}
	return sum
}

// units sums the options that match.
func (b book) units(match func(instrument, holding) bool) (sum float64) {
	for _, h := range b {
		if isOption(h.symbol) && match(instruments[h.symbol], h) {
			sum += h.units
		}
	}
	return sum
}

// uncovered is the units of short calls or puts beyond the long ones that last as long.
func (b book) uncovered(put bool) float64 {
	all := b.units(func(i instrument, _ holding) bool { return i.put == put })
	far := b.units(func(i instrument, _ holding) bool { return i.put == put && i.far })
	return max(0, -all, -far)
}

// shareCover is the units of short calls or puts that the shares can cover.
func (b book) shareCover(put bool) float64 {
	if put {
		return max(0, -b.shares())
	}
	return max(0, b.shares())
}

// naked is the units of short calls or puts that neither options nor shares cover.
func (b book) naked(put bool) float64 { return max(0, b.uncovered(put)-b.shareCover(put)) }

// lossAtExpiry tries every price at the first expiration against every price at the second. It ignores stops.
func (b book) lossAtExpiry() float64 {
	calls := b.units(func(i instrument, _ holding) bool { return !i.put })
	farCalls := b.units(func(i instrument, _ holding) bool { return !i.put && i.far })
	unbounded := max(-calls-b.shares(), -farCalls-b.shareCover(false))
	if unbounded > 0 {
		return unbounded * unboundedLoss
	}
	var near, later book
	for _, h := range b {
		if isOption(h.symbol) && !instruments[h.symbol].far {
			near = append(near, h)
		} else {
			later = append(later, h)
		}
	}
	worst := 0.0
	for _, spot := range expiryPrices {
		assigned := func(put bool) float64 {
			return -near.units(func(i instrument, h holding) bool {
				return i.put == put && h.units < 0 && i.moneyness(spot) > 0
			})
		}
		worst = max(worst, later.lossAfterFirstExpiry(0, spot, assigned(false), assigned(true))-near.profit(spot))
	}
	return worst
}

func (b book) profit(spot float64) (sum float64) {
	for _, h := range b {
		sum += h.units * h.profit(spot)
	}
	return sum
}

// lossAfterFirstExpiry is the worst loss of what outlasts the first expiration, which came at spot. The holder may
// then deliver shares, and exercise later options against as many units of short calls and puts as were assigned.
// Every such choice is tried for the holdings from next on, and the best is taken.
func (b book) lossAfterFirstExpiry(next int, spot, calls, puts float64) float64 {
	if next == len(b) {
		worst := math.Inf(-1)
		for _, last := range expiryPrices {
			worst = max(worst, -b.profit(last))
		}
		return worst
	}
	h := b[next]
	terms := instruments[h.symbol]
	most := math.Abs(h.units)
	switch {
	case !isOption(h.symbol):
	case h.units < 0 || terms.moneyness(spot) <= 0:
		most = 0
	case terms.put:
		most = min(most, puts)
	default:
		most = min(most, calls)
	}
	best := math.Inf(1)
	for lots := 0.0; lots < most/lot+1; lots++ {
		closed := math.Copysign(min(lots*lot, most), h.units)
		callsLeft, putsLeft := calls, puts
		if terms.put {
			putsLeft -= closed
		} else if isOption(h.symbol) {
			callsLeft -= closed
		}
		b[next].units = h.units - closed
		best = min(best, b.lossAfterFirstExpiry(next+1, spot, callsLeft, putsLeft)-closed*h.profit(spot))
	}
	b[next] = h
	return best
}

// splitStopped takes out what ends at its stop. A short option stays, since its stop is no cover.
func (b book) splitStopped() (stopped, rest book) {
	for _, h := range b {
		if h.stop > 0 && (h.units > 0 || !isOption(h.symbol)) {
			stopped = append(stopped, h)
		} else {
			rest = append(rest, h)
		}
	}
	return stopped, rest
}

// worstLoss is the most that the holdings can lose from their marks.
func (b book) worstLoss() float64 {
	stopped, rest := b.splitStopped()
	loss := rest.lossAtExpiry()
	if loss >= unboundedLoss {
		return loss
	}
	for _, h := range stopped {
		loss += h.lossAtStop(h.mark)
	}
	return loss
}

// setAside tries every way to take up to so many units of short calls and puts out of the options, and returns the
// least that measure gives for what is left plus charge for each unit taken.
func (b book) setAside(calls, puts float64, charge func(holding) float64, measure func(book) float64) float64 {
	var try func(next int, calls, puts float64) float64
	b = slices.Clone(b)
	try = func(next int, calls, puts float64) float64 {
		if next == len(b) {
			return measure(filter(b, func(h holding) bool { return h.units != 0 }))
		}
		h := b[next]
		best := try(next+1, calls, puts)
		put := instruments[h.symbol].put
		most := min(-h.units, calls)
		if put {
			most = min(-h.units, puts)
		}
		for _, taken := range portions(most) {
			callsLeft, putsLeft := calls-taken, puts
			if put {
				callsLeft, putsLeft = calls, puts-taken
			}
			b[next].units = h.units + taken
			best = min(best, try(next+1, callsLeft, putsLeft)+taken*charge(h))
		}
		b[next] = h
		return best
	}
	return try(0, calls, puts)
}

// portions are the amounts up to most that are whole lots, or that leave whole lots.
func portions(most float64) (amounts []float64) {
	for whole := 0.0; whole < most; whole += lot {
		amounts = append(amounts, most-whole)
		if whole > 0 && math.Mod(most, lot) != 0 {
			amounts = append(amounts, whole)
		}
	}
	return amounts
}

func free(holding) float64 { return 0 }

// afterShareCover measures the options without the shorts that the shares cover best.
func (b book) afterShareCover(measure func(book) float64) float64 {
	return b.options().setAside(b.shareCover(false), b.shareCover(true), free, measure)
}

// optionMargin follows the manual: what hedged options can lose, and 20% of the strike for an uncovered short.
func (b book) optionMargin() float64 {
	fifthOfStrike := func(h holding) float64 { return 0.2 * instruments[h.symbol].strike }
	return b.afterShareCover(func(options book) float64 {
		return options.setAside(options.uncovered(false), options.uncovered(true), fifthOfStrike, book.lossAtExpiry)
	})
}

// optionRisk is the part of the options' worst loss that maxRiskPct limits. That leaves out uncovered shorts, and a
// single long contract without a stop. The loss at a stop is measured from the price paid.
func (b book) optionRisk() float64 {
	stopped, rest := b.splitStopped()
	risk := rest.afterShareCover(func(options book) float64 {
		return options.setAside(options.uncovered(false), options.uncovered(true), free, func(hedged book) float64 {
			if len(hedged) == 1 {
				return 0
			}
			return hedged.lossAtExpiry()
		})
	})
	for _, h := range stopped.options() {
		risk += h.lossAtStop(h.cost)
	}
	return risk
}

func TestTheOracleGivesTheTextbookLosses(t *testing.T) {
	option := func(name string, lots, price float64) holding {
		return holding{symbol: stock + "-" + name, units: lots * lot, mark: price}
	}
	shares := holding{symbol: stock, units: 100, mark: 100}
	for name, example := range map[string]struct {
		book book
		loss float64
	}{
		"credit spread: width less credit": {book{option("MAR-C100", -1, 3), option("MAR-C105", 1, 1)}, 300},
		"debit spread: the debit":          {book{option("MAR-P100", 2, 3), option("MAR-P95", -2, 1)}, 400},
		"calendar: the debit":              {book{option("MAR-C100", -1, 2), option("APR-C100", 1, 3.5)}, 150},
		"short put: strike less credit":    {book{option("APR-P90", -1, 1)}, 8900},
		"a hedge that expires first":       {book{option("APR-P90", -1, 1), option("MAR-P90", 1, 0.5)}, 8950},
		"covered call: shares less credit": {book{shares, option("MAR-C105", -1, 1)}, 9900},
		"protective put":                   {book{shares, option("MAR-P95", 1, 1)}, 600},
		"shares with a stop":               {book{{symbol: stock, units: -50, mark: 100, stop: 104}}, 200},
		"condor: one width less credit": {book{
			option("MAR-P90", 1, 1), option("MAR-P95", -1, 2), option("MAR-C105", -1, 2), option("MAR-C110", 1, 1),
		}, 300},
	} {
		got := example.book.worstLoss()
		if math.Abs(got-example.loss) > 1e-6 {
			t.Errorf("%s: got %v, want %v", name, got, example.loss)
		}
	}
}
