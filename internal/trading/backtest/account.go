package backtest

import (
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

	// limited is set if the run follows an account's limits.
	limited bool
	limits  limitState
	// journal is nil unless every fill is to be recorded.
	journal *Journal

	curve performance.Curve
	// equity has the curve's points, if they are kept.
	equity []float64
	sums   sums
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
	// It is valued at the price that it could be closed at, which is halfSpread below the mid price, so its open profit
	// is units × (the mid price − breakEven).
	halfSpread, breakEven float64
	// spreadChanges is set if a later split gives it another half spread, in the adjusted shares, than at its entry.
	spreadChanges bool
	// paidInFull is set if its whole value was converted, so that a move of the rate is part of its profit.
	paidInFull bool
	place      int // in account.holdings
	summedTo   int // it is in account.sums for the rows before this

	firstBar, until int // until is the bar at which the run ends
	due             []dividend

	entries, exits       fills
	gain, paid, received float64 // realised profit, commission and dividends

	asDecimals positionDecimals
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

func (t *track) isPaidInFull(terms *strategy.Terms) bool {
	return t.rates != nil && terms.Leverage <= 1 && t.Instrument.AssetClass != api.Forex
}

func (h *holding) quantity() float64 { return h.sign * h.units }

// halfSpreadIn is halfSpread as it is in a bar. It is the shift that exits.State.Levels needs.
func (h *holding) halfSpreadIn(bar int) float64 {
	if !h.spreadChanges {
		return h.halfSpread
	}
	return -h.terms.Offset(-h.sign, h.sharesAfter(bar))
}

// marketPrice is what a market order in the holding's symbol pays, if sign is 1, or gets at a tick.
func (h *holding) marketPrice(at tick, sign float64) float64 {
	return h.terms.MarketPrice(h.priceAt(at), sign, h.sharesAfter(h.barAt(at)))
}

// start adds an empty holding at a bar.
func (a *account) start(h *holding, t *track, terms *strategy.Terms, sign float64, bar, until int) {
	*h = holding{
		track: t, terms: terms, sign: sign, place: len(a.holdings), firstBar: bar, until: until,
		halfSpread: -terms.Offset(-sign, t.sharesAfter(bar)), summedTo: t.row(bar),
		paidInFull: t.isPaidInFull(terms),
	}
	h.spreadChanges = h.halfSpread != 0 && len(t.splits) > 0 && t.splits[len(t.splits)-1].Time > t.Bars.Time[bar]
	if len(t.dividends) > 0 {
		h.due = dividendsAfter(t.dividends, bar)
		a.nextDividend = min(a.nextDividend, h.nextDividend())
	}
	a.holdings = append(a.holdings, h)
}

// raise books an entry's fill.
func (a *account) raise(h *holding, quantity, price float64, at tick) {
	a.sums.add(h, int(at/2), -1)
	rate, total := h.rateAt(at), h.quantity()+quantity
	h.price += float64((price - h.price) * (quantity / total))
	h.booked += float64((float64(price*rate) - h.booked) * (quantity / total))
	if h.units != 0 {
		total = approx.Denoise(total)
	}
	h.units, h.breakEven = h.sign*total, h.price
	if h.halfSpread != 0 {
		h.breakEven = approx.Denoise(h.price + h.halfSpread)
	}
	a.sums.add(h, int(at/2), 1)
	h.entries.add(quantity, price)
	a.journal.addFill(h, h.sign*quantity, price, at, a.charge(h, quantity*price*rate))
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
	a.journal.addFill(h, -h.sign*quantity, price, at, a.charge(h, quantity*price*rate))
	a.sums.add(h, int(at/2), -1)
	if quantity < h.quantity() {
		h.units = h.sign * approx.DenoiseAs(h.quantity()-quantity, h.units)
		a.sums.add(h, int(at/2), 1)
		return
	}
	last := len(a.holdings) - 1
	a.holdings[last].place = h.place
	a.holdings[h.place] = a.holdings[last]
	a.holdings, h.units = a.holdings[:last], 0
}

func (a *account) charge(h *holding, value float64) (commission float64) {
	commission = fill.CommissionOnValue(a.costs, value) + a.costs.CommissionPerOrder
	h.paid += commission
	a.commission += commission
	a.cash -= commission
	return commission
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
