package backtest

import (
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/fill"
	"github.com/tickside/tickside/internal/trading/performance"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// Products that are added to something are wrapped in float64(), so that arm64
// cannot fuse the two steps and give another result than amd64.

// account is the money of one run, in its own currency.
type account struct {
	costs *api.Costs
	clock *clock
	// cash is the starting cash with realised profit and dividends, less every commission paid.
	cash float64
	// reserved is what the working entry orders tie up.
	reserved              float64
	commission, dividends float64
	holdings              []*holding
	// valuations has one for each holding, side by side, as every open and close reads them all.
	valuations   []valuation
	nextDividend tick

	// limited is set if the run follows an account's limits.
	limited bool
	limits  limitState

	curve performance.Curve
	// equity has the curve's points, if they are kept.
	equity  []float64
	scratch []float64
}

// holding is a quantity of one symbol, from when it was flat. Quantities and prices are adjusted for later splits.
type holding struct {
	*track
	terms *strategy.Terms
	sign  float64
	// units is the quantity, negative for a short.
	units float64
	// price is the mean of what is held, and booked is that in the account's currency at the rates of the entries.
	price, booked float64
	// paidInFull is set if its whole value was converted, so that a move of the rate is part of its profit.
	paidInFull bool
	place      int // in account.holdings

	firstBar, until int // until is the bar at which the run ends
	due             []dividend

	entries, exits       fills
	gain, paid, received float64 // realised profit, commission and dividends
}

// valuation is what the equity needs of a holding. It counts at the price that it could be closed at, so its open
// profit is units × (the mid price − breakEven).
type valuation struct {
	units, breakEven, halfSpread, leverage float64
	// opens and closes are its prices from firstRow on. They are empty unless it has every row and needs no rate.
	opens, closes []float64
	firstRow      int
}

// fills sums up the entries or the exits of a holding.
type fills struct {
	count           int
	quantity, price float64 // the sum, and the mean
}

func (f *fills) add(quantity, price float64) {
	f.count++
	f.quantity += quantity
	f.price += float64((price - f.price) * (quantity / f.quantity))
	if f.count > 1 {
		f.quantity, f.price = approx.Denoise(f.quantity), approx.Denoise(f.price)
	}
}

func (h *holding) quantity() float64 { return h.sign * h.units }

// marketPrice is what a market order in the holding's symbol pays, if sign is 1, or gets at a tick.
func (h *holding) marketPrice(at tick, sign float64) float64 {
	return h.terms.MarketPrice(h.priceAt(at), sign, h.sharesAfter(h.barAt(at)))
}

// start adds an empty holding at a bar.
func (a *account) start(h *holding, t *track, terms *strategy.Terms, sign float64, bar, until int) {
	*h = holding{
		track: t, terms: terms, sign: sign, place: len(a.holdings), firstBar: bar, until: until,
		paidInFull: t.rates != nil && terms.Leverage <= 1 && t.Instrument.AssetClass != api.Forex,
	}
	a.valuations = append(a.valuations, valuation{halfSpread: -terms.Offset(-sign), leverage: terms.Leverage})
	if v := &a.valuations[h.place]; t.isAligned() {
		v.firstRow, v.opens, v.closes = t.row(bar), t.Bars.Open[bar:t.end], t.Bars.Close[bar:t.end]
	}
	if len(t.dividends) > 0 {
		h.due = dividendsAfter(t.dividends, bar)
		a.nextDividend = min(a.nextDividend, h.nextDividend())
	}
	a.holdings = append(a.holdings, h)
}

// raise books an entry's fill.
func (a *account) raise(h *holding, quantity, price float64, at tick) {
	rate, total := h.rateAt(at), h.quantity()+quantity
	h.price += float64((price - h.price) * (quantity / total))
	h.booked += float64((float64(price*rate) - h.booked) * (quantity / total))
	if h.units != 0 {
		total = approx.Denoise(total)
	}
	h.units = h.sign * total
	v := &a.valuations[h.place]
	v.units, v.breakEven = h.units, h.price
	if v.halfSpread != 0 {
		v.breakEven = approx.Denoise(h.price + v.halfSpread)
	}
	h.entries.add(quantity, price)
	a.charge(h, quantity*price*rate)
}

// reduce books an exit's fill. A holding of which nothing is left is dropped.
func (a *account) reduce(h *holding, quantity, price float64, at tick) {
	rate := h.rateAt(at)
	gain := h.profit(quantity, price, rate)
	h.gain += gain
	if gain < 0 && a.limited {
		a.limits.lastLossAt = timeOf(h.Bars.Time[h.barAt(at)])
	}
	a.cash += gain
	h.exits.add(quantity, price)
	a.charge(h, quantity*price*rate)
	if quantity < h.quantity() {
		h.units = h.sign * approx.DenoiseAs(h.quantity()-quantity, h.units)
		a.valuations[h.place].units = h.units
		return
	}
	last := len(a.holdings) - 1
	a.holdings[last].place = h.place
	a.holdings[h.place], a.valuations[h.place] = a.holdings[last], a.valuations[last]
	a.holdings, a.valuations, h.units = a.holdings[:last], a.valuations[:last], 0
}

func (a *account) charge(h *holding, value float64) {
	commission := fill.CommissionOnValue(a.costs, value) + a.costs.CommissionPerOrder
	h.paid += commission
	a.commission += commission
	a.cash -= commission
}

// profit is that of closing a quantity at a price, before costs. It is converted as the paper broker converts it.
func (h *holding) profit(quantity, price, rate float64) float64 {
	if h.paidInFull {
		return float64(h.sign * quantity * (float64(price*rate) - h.booked))
	}
	return float64(h.sign * quantity * (price - h.price) * rate)
}

// netPnl is the profit so far, after commission and with dividends, of the part that has been closed.
func (h *holding) netPnl() float64 { return h.gain - h.paid + h.received }

// mark gives a holding's open profit at a tick, and its value at the price that it could be closed at.
func (a *account) mark(h *holding, at tick) (profit, value float64) {
	price, rate := h.priceAt(at)-a.valuations[h.place].halfSpread, h.rateAt(at)
	return h.profit(h.quantity(), price, rate), math.Abs(h.units * price * rate)
}

// funds values the account at an open.
func (a *account) funds(at tick) strategy.Funds {
	equity, tiedUp := a.cash, a.reserved
	for i := range a.valuations {
		v := &a.valuations[i]
		var profit, value float64
		if row := int(at/2) - v.firstRow; row < len(v.opens) {
			profit, value = float64(v.units*(v.opens[row]-v.breakEven)), math.Abs(v.units*(v.opens[row]-v.halfSpread))
		} else {
			profit, value = a.mark(a.holdings[i], at)
		}
		equity += profit
		tiedUp += value / v.leverage
	}
	return strategy.Funds{Equity: equity, Free: equity - tiedUp}
}

// recordCloses adds the rows from..to-1, in which nothing is traded, to the equity curve.
// It stops before the first at which holdings have used up the equity.
func (a *account) recordCloses(from, to int) (solvent bool) {
	switch {
	case from >= to:
		return true
	case len(a.holdings) == 0:
		a.curve.AddFlat(to-from, a.cash)
		return true
	}
	if v := &a.valuations[0]; len(a.holdings) == 1 && to-v.firstRow <= len(v.closes) {
		return a.curve.AddPrices(v.closes[from-v.firstRow:to-v.firstRow], a.cash, v.units, v.breakEven)
	}
	const rowsAtOnce = 1024
	for ; from < to; from += rowsAtOnce {
		rows := min(to-from, rowsAtOnce)
		a.scratch = slices.Grow(a.scratch[:0], rows)[:rows]
		clear(a.scratch)
		a.addProfits(a.scratch, from)
		if !a.curve.AddPrices(a.scratch, a.cash, 1, 0) {
			return false
		}
	}
	return true
}

// addProfits adds the holdings' open profit at the end of each row from one on.
func (a *account) addProfits(profits []float64, from int) {
	for place := range a.valuations {
		v := &a.valuations[place]
		if start := from - v.firstRow; start+len(profits) <= len(v.closes) {
			for i, price := range v.closes[start : start+len(profits)] {
				profits[i] += float64(v.units * (price - v.breakEven))
			}
			continue
		}
		for i := range profits {
			profit, _ := a.mark(a.holdings[place], a.clock.rowEnd(from+i))
			profits[i] += profit
		}
	}
}
