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
	nextDividend          tick

	curve   performance.Curve
	scratch []float64
}

// holding is a quantity of one symbol, from when it was flat. Quantities and prices are adjusted for later splits.
type holding struct {
	// units is the quantity, negative for a short. The equity counts it at the price that it could be closed at, so it
	// is worth units × (the mid price − breakEven).
	units, breakEven float64
	// opensByRow and closesByRow are its prices from row firstRow on, where it has every row and needs no rate.
	opensByRow, closesByRow []float64
	firstRow                int
	leverage                float64

	*track
	sign float64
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

// start adds an empty holding at a bar.
func (a *account) start(h *holding, t *track, terms *strategy.Terms, sign float64, bar, until int) {
	*h = holding{
		track: t, sign: sign, leverage: terms.Leverage, place: len(a.holdings), firstBar: bar, until: until,
		paidInFull: t.rates != nil && terms.Leverage <= 1 && t.Instrument.AssetClass != api.Forex,
	}
	if t.isAligned() {
		h.firstRow, h.opensByRow, h.closesByRow = t.row(bar), t.Bars.Open[bar:t.end], t.Bars.Close[bar:t.end]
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
	h.units, h.breakEven = h.sign*total, fill.Quoted(a.costs, h.price, h.sign)
	h.entries.add(quantity, price)
	a.charge(h, quantity*price*rate)
}

// reduce books an exit's fill. A holding of which nothing is left is dropped.
func (a *account) reduce(h *holding, quantity, price float64, at tick) {
	rate := h.rateAt(at)
	gain := h.profit(quantity, price, rate)
	h.gain += gain
	a.cash += gain
	h.exits.add(quantity, price)
	a.charge(h, quantity*price*rate)
	if quantity < h.quantity() {
		h.units = h.sign * approx.DenoiseAs(h.quantity()-quantity, h.units)
		return
	}
	last := len(a.holdings) - 1
	a.holdings[last].place = h.place
	a.holdings[h.place] = a.holdings[last]
	a.holdings, h.units = a.holdings[:last], 0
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
	halfSpread := h.breakEven - h.price
	if row := int(at/2) - h.firstRow; row < len(h.opensByRow) && isOpen(at) {
		mid := h.opensByRow[row]
		return float64(h.units * (mid - h.breakEven)), math.Abs(h.units * (mid - halfSpread))
	}
	price, rate := h.priceAt(at)-halfSpread, h.rateAt(at)
	return h.profit(h.quantity(), price, rate), math.Abs(h.units * price * rate)
}

// funds values the account at an open.
func (a *account) funds(at tick) strategy.Funds {
	equity, tiedUp := a.cash, a.reserved
	for _, h := range a.holdings {
		profit, value := a.mark(h, at)
		equity += profit
		tiedUp += value / h.leverage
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
	if h := a.holdings[0]; len(a.holdings) == 1 && to-h.firstRow <= len(h.closesByRow) {
		return a.curve.AddPrices(h.closesByRow[from-h.firstRow:to-h.firstRow], a.cash, h.units, h.breakEven)
	}
	const rowsAtOnce = 1024
	for ; from < to; from += rowsAtOnce {
		rows := min(to-from, rowsAtOnce)
		a.scratch = slices.Grow(a.scratch[:0], rows)[:rows]
		clear(a.scratch)
		for _, h := range a.holdings {
			a.addProfits(a.scratch, from, h)
		}
		if !a.curve.AddPrices(a.scratch, a.cash, 1, 0) {
			return false
		}
	}
	return true
}

// addProfits adds a holding's open profit at the end of each row from one on.
func (a *account) addProfits(profits []float64, from int, h *holding) {
	if start := from - h.firstRow; start+len(profits) <= len(h.closesByRow) {
		for i, price := range h.closesByRow[start : start+len(profits)] {
			profits[i] += float64(h.units * (price - h.breakEven))
		}
		return
	}
	for i := range profits {
		profit, _ := a.mark(h, a.clock.rowEnd(from+i))
		profits[i] += profit
	}
}
