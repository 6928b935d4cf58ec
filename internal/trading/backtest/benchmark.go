package backtest

import (
	"math"
	"slices"
	"sync"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/performance"
)

// benchmarks keeps what buying and holding gives, which is the same for every combination.
type benchmarks struct {
	holding sync.Mutex
	// returnPcts are by the range of rows.
	returnPcts map[[2]int]float64
	// lastWorth is that of the newest range.
	lastRange [2]int
	lastWorth []float64
}

// buyAndHoldPct is the return of buying and holding what is traded over the rows from..to-1.
func (j *job) buyAndHoldPct(from, to int) *float64 {
	j.holding.Lock()
	defer j.holding.Unlock()
	pct, known := j.returnPcts[[2]int{from, to}]
	if !known {
		worth := j.basket(from, to)
		pct = approx.DenoiseAs(100*(worth[len(worth)-1]-worth[0])/max(worth[0], 0), 100)
		j.returnPcts[[2]int{from, to}] = pct
	}
	return performance.Finite(pct)
}

// addBenchmark gives a run from a row on, which has kept its equity, its benchmark's figures and its yearly returns.
// It returns the benchmark's worth at each close.
func (j *job) addBenchmark(run *outcome, from int, dateOf func(i int) calendar.Date) (worth []float64) {
	to, symbol := from+len(run.equity), ""
	if j.Benchmark != nil {
		worth, symbol = j.namedBenchmark(from, to), j.Benchmark.Symbol
	} else {
		j.holding.Lock()
		worth = j.basket(from, to)
		j.holding.Unlock()
	}
	if j.Benchmark == nil && len(j.tracks) == 1 {
		symbol = j.tracks[0].Symbol
	}
	run.Benchmark = performance.Benchmark(worth, j.times[from], j.times[to-1])
	if run.Benchmark == nil {
		worth = nil
	} else {
		run.Benchmark.Symbol = symbol
	}
	run.Yearly = performance.Yearly(run.equity, worth, dateOf)
	return worth
}

// datesFrom gives the date of each point of a curve that starts at a row.
func (j *job) datesFrom(row int) func(i int) calendar.Date {
	return func(i int) calendar.Date { return j.date(row + i) }
}

// basket is the worth at each close of the symbols traded, bought at the first close in equal parts, or in an
// allocation's fixed weights. The part for a symbol that has no bars yet waits in cash. The caller holds the lock.
func (j *job) basket(from, to int) []float64 {
	if j.lastWorth != nil && j.lastRange == [2]int{from, to} {
		return j.lastWorth
	}
	j.lastRange = [2]int{from, to}
	if t := j.tracks[0]; len(j.tracks) == 1 && t.isAligned() && t.end-t.first == j.rows() {
		j.lastWorth = totalReturn(t.Bars.Close, t.dividends)[from-t.offset : to-t.offset]
		return j.lastWorth
	}
	j.lastWorth = slices.Repeat([]float64{1}, to-from)
	equalPart := 1 / float64(len(j.tracks)-len(j.symbolsWhere((*track).isEmpty)))
	for i, t := range j.tracks {
		part := equalPart
		if r := j.written.Rebalance; r != nil && len(r.Weights) > 1 {
			part = r.Weights[i].Value / 100
		}
		if !t.isEmpty() {
			j.addHolding(j.lastWorth, from, t, part)
		}
	}
	return j.lastWorth
}

// namedBenchmark is the worth at each close of the spec's benchmark.
// Each of its bars counts from the row of its period.
func (j *job) namedBenchmark(from, to int) []float64 {
	rowKeys := j.keys
	if t := j.tracks[0]; rowKeys == nil {
		rowKeys = keysOf(&t.line, t.first, t.end)
	}
	t := newTrack(j.Benchmark)
	t.first, t.lane = 0, new(lane)
	t.slots = places(append(slices.Clip(rowKeys), math.MaxInt64), keysOf(&t.line, 0, t.end), 1, 0)
	if isForeign(t.Market, j.currency) {
		t.rates = j.rates[t.Instrument.Currency]
	}
	worth := slices.Repeat([]float64{1}, to-from)
	j.addHolding(worth, from, t, 1)
	return worth
}

// addHolding adds to worth, which starts at a row, the gain of putting a part of 1 into a market.
func (j *job) addHolding(worth []float64, from int, t *track, part float64) {
	index := totalReturn(t.Bars.Close, t.dividends)
	// It is bought at its latest close in the first row, or else at its first.
	bar := max(t.first, t.barsBefore(from+1)-1)
	row := max(from, t.row(bar))
	// the usual case, and a quick one
	if t.isAligned() && row == t.row(bar) && row < from+len(worth) && index[bar] > 0 {
		held, shares := worth[row-from:], part/index[bar]
		listed := min(len(held), t.end-bar)
		for i, price := range index[bar : bar+listed] {
			held[i] += float64(shares*price) - part
		}
		for i := listed; i < len(held); i++ {
			held[i] += float64(shares*index[t.end-1]) - part
		}
		return
	}
	var bought, value float64
	for ; row < from+len(worth); row++ {
		for bar+1 < t.end && t.row(bar+1) <= row {
			bar++
		}
		now := index[bar]
		if t.Instrument.AssetClass != api.Forex { // a pair's price is already a rate
			now *= t.rateAt(j.rowEnd(row))
		}
		if bought <= 0 && now > 0 {
			bought = now
		}
		if bought > 0 && !math.IsNaN(now) {
			value = part * (now/bought - 1)
		}
		worth[row-from] += value
	}
}
