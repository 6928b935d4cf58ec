package backtest

import (
	"math"

	"github.com/tickside/tickside/internal/trading/strategy"
)

// blockRows is how many rows are valued at a time. A longer block makes each fill cost more.
const blockRows = 32

// block has the sums over all holdings for the rows from..to-1, as they stand if nothing more is traded. A fill corrects
// the rows that are left. Reading each symbol's prices in runs is several times faster than reading every symbol's at
// every row. It needs a clock with no tables of ticks, and so no rates.
type block struct {
	from, to int
	// The open profit at each open and each close, and the margin at each open.
	atOpen, atClose, margin [blockRows]float64
	// opens and closes are those of one symbol at a time.
	opens, closes [blockRows]float64
}

// cover makes the block hold a row. Rows are asked for in order.
func (k *block) cover(row int, holdings []*holding) {
	if row < k.to {
		return
	}
	*k = block{from: row, to: row + blockRows}
	for _, h := range holdings {
		k.add(h, row, 1)
	}
}

// add puts a holding into the sums from a row on if sign is 1, and takes it out if sign is -1.
func (k *block) add(h *holding, row int, sign float64) {
	if row >= k.to || h.units == 0 {
		return
	}
	opens, closes := k.pricesOf(h.track, row)
	first, rows := row-k.from, len(opens)
	atOpen, atClose, margin := k.atOpen[first:][:rows], k.atClose[first:][:rows], k.margin[first:][:rows]
	closes = closes[:rows]
	units, breakEven, halfSpread := sign*h.units, h.breakEven, h.halfSpread
	marginUnits := sign * h.quantity() / h.terms.Leverage
	for i, open := range opens {
		atOpen[i] += float64(units * (open - breakEven))
		atClose[i] += float64(units * (closes[i] - breakEven))
		margin[i] += float64(marginUnits * math.Abs(open-halfSpread))
	}
}

// pricesOf gives a track's latest price at the open and the close of each row from one to the end of the block.
func (k *block) pricesOf(t *track, row int) (opens, closes []float64) {
	bar, rows := t.barAt(tick(2*row)), k.to-row
	opens, closes = k.opens[:rows], k.closes[:rows]
	if t.isAligned() && bar+rows < t.end {
		copy(opens, t.Bars.Open[bar:]) // a copy waits for memory once, and arithmetic on the bars many times
		copy(closes, t.Bars.Close[bar:])
		return opens, closes
	}
	for i := range rows {
		if bar+1 < t.end && t.row(bar+1) == row+i {
			bar++
		}
		opens[i], closes[i] = t.Bars.Open[bar], t.Bars.Close[bar]
		if t.row(bar) < row+i {
			opens[i] = closes[i]
		}
	}
	return opens, closes
}

// usesBlock reports whether the holdings are valued through the block, and not one by one.
func (a *account) usesBlock() bool { return len(a.holdings) > 1 && a.clock.rowOpens == nil }

// mark gives a holding's open profit at a tick, and its value at the price that it could be closed at.
func (h *holding) mark(at tick) (profit, value float64) {
	price, rate := h.priceAt(at)-h.halfSpread, h.rateAt(at)
	return h.profit(h.quantity(), price, rate), math.Abs(h.units * price * rate)
}

// funds values the account at an open.
func (a *account) funds(at tick) strategy.Funds {
	equity, tiedUp := a.cash, a.reserved
	if k, row := &a.block, int(at/2); a.usesBlock() {
		k.cover(row, a.holdings)
		equity += k.atOpen[row-k.from]
		tiedUp += k.margin[row-k.from]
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
	if h := a.holdings[0]; len(a.holdings) == 1 && h.isAligned() && to-h.offset <= h.end {
		return a.curve.AddPrices(h.Bars.Close[from-h.offset:to-h.offset], a.cash, h.units, h.breakEven)
	}
	for from < to {
		profits := a.profitsFrom(from, to)
		if !a.curve.AddPrices(profits, a.cash, 1, 0) {
			return false
		}
		from += len(profits)
	}
	return true
}

// profitsFrom gives the holdings' open profit at the end of one or more of the rows from..to-1, starting with the first.
func (a *account) profitsFrom(from, to int) []float64 {
	if k := &a.block; a.usesBlock() {
		k.cover(from, a.holdings)
		return k.atClose[from-k.from : min(to, k.to)-k.from]
	}
	a.scratch[0] = 0
	for _, h := range a.holdings {
		profit, _ := h.mark(a.clock.rowEnd(from))
		a.scratch[0] += profit
	}
	return a.scratch[:]
}
