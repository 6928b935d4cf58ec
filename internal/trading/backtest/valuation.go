package backtest

import (
	"math"

	"github.com/tickside/tickside/internal/trading/strategy"
)

// sums are over all the holdings of a run, for each of its rows. A holding is added ahead, as far as the next row at
// which it may be traded, and a fill corrects the rows from its own on. Reading each symbol's prices in runs is several
// times faster than reading every symbol's at every row.
//
// They are empty for a single symbol, and for a clock with tables of ticks. The holdings are then valued one by one.
type sums struct {
	firstRow int
	// The open profit at each open and each close, and the margin at each open.
	atOpen, atClose, margin []float64
	// opens and closes are scratch, for a symbol that lacks some of the rows.
	opens, closes []float64
}

func newSums(from, to int) sums {
	rows := to - from
	return sums{
		firstRow: from, atOpen: make([]float64, rows), atClose: make([]float64, rows), margin: make([]float64, rows),
	}
}

func (s *sums) inUse() bool { return s.atClose != nil }

// extend adds a holding to the rows before one, as far as it is not yet in them.
func (s *sums) extend(h *holding, to int) {
	if from := h.summedTo; from < to {
		h.summedTo = to
		s.add(h, from, 1)
	}
}

// add puts a holding into the rows from one up to its summedTo if sign is 1, and takes it out if sign is -1.
func (s *sums) add(h *holding, from int, sign float64) {
	if !s.inUse() || from >= h.summedTo || h.units == 0 {
		return
	}
	opens, closes := s.pricesOf(h.track, from, h.summedTo)
	first, rows := from-s.firstRow, len(opens)
	atOpen, atClose, margin := s.atOpen[first:][:rows], s.atClose[first:][:rows], s.margin[first:][:rows]
	closes = closes[:rows]
	units, breakEven, halfSpread := sign*h.units, h.breakEven, h.halfSpread
	marginUnits := sign * h.quantity() / h.terms.Leverage
	for i, open := range opens {
		atOpen[i] += float64(units * (open - breakEven))
		atClose[i] += float64(units * (closes[i] - breakEven))
		margin[i] += float64(marginUnits * math.Abs(open-halfSpread))
	}
	for i := 0; h.spreadChanges && i < rows; i++ {
		gain := halfSpread - h.halfSpreadIn(h.barAt(tick(2*(from+i))))
		atOpen[i] += float64(units * gain)
		atClose[i] += float64(units * gain)
		margin[i] += float64(marginUnits * gain)
	}
}

// pricesOf gives a track's latest price at the open and the close of each of the rows from..to-1.
func (s *sums) pricesOf(t *track, from, to int) (opens, closes []float64) {
	if t.isAligned() && to-t.offset <= t.end {
		return t.Bars.Open[from-t.offset : to-t.offset], t.Bars.Close[from-t.offset : to-t.offset]
	}
	s.opens, s.closes = s.opens[:0], s.closes[:0]
	for row, bar := from, t.barAt(tick(2*from)); row < to; row++ {
		if bar+1 < t.end && t.row(bar+1) == row {
			bar++
		}
		open := t.Bars.Close[bar]
		if t.row(bar) == row {
			open = t.Bars.Open[bar]
		}
		s.opens, s.closes = append(s.opens, open), append(s.closes, t.Bars.Close[bar])
	}
	return s.opens, s.closes
}

// sumAhead adds a book's position to the sums, up to and including the next row at which it may be traded.
func (r *run) sumAhead(b *book) {
	if !b.held || !r.sums.inUse() {
		return
	}
	next := int(r.wakes[b.symbol] / 2)
	if r.strategy.Rebalance != nil && len(r.rebalances) > 0 {
		next = r.rebalances[0]
	} else if r.strategy.Rebalance != nil {
		next = r.to
	}
	r.sums.extend(&b.own, min(next+1, r.to))
	if r.hedge != nil {
		r.sums.extend(&b.other, min(next+1, r.to))
	}
}

// mark gives a holding's open profit at a tick, and its value at the price that it could be closed at.
func (h *holding) mark(at tick) (profit, value float64) {
	price, rate := h.priceAt(at)-h.halfSpread, h.rateAt(at)
	if h.spreadChanges {
		price = h.priceAt(at) - h.halfSpreadIn(h.barAt(at))
	}
	return h.profit(h.quantity(), price, rate), math.Abs(h.units * price * rate)
}

// funds values the account at an open.
func (a *account) funds(at tick) strategy.Funds {
	equity, tiedUp := a.cash, a.reserved
	if s := &a.sums; s.inUse() && len(a.holdings) > 0 {
		equity += s.atOpen[int(at/2)-s.firstRow]
		tiedUp += s.margin[int(at/2)-s.firstRow]
	} else {
		for _, h := range a.holdings {
			profit, value := h.mark(at)
			equity += profit
			tiedUp += value / h.terms.Leverage
		}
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
	if h := a.holdings[0]; len(a.holdings) == 1 && h.isAligned() && to-h.offset <= h.end && !h.spreadChanges {
		return a.curve.AddPrices(h.Bars.Close[from-h.offset:to-h.offset], a.cash, h.units, h.breakEven)
	}
	if s := &a.sums; s.inUse() {
		return a.curve.AddPrices(s.atClose[from-s.firstRow:to-s.firstRow], a.cash, 1, 0)
	}
	for row := from; row < to; row++ {
		var total float64
		for _, h := range a.holdings {
			profit, _ := h.mark(a.clock.rowEnd(row))
			total += profit
		}
		if !a.curve.AddPrices([]float64{total}, a.cash, 1, 0) {
			return false
		}
	}
	return true
}
