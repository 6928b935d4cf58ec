package backtest

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/performance"
	"github.com/tickside/tickside/internal/trading/stats"
)

// significantAbove is the deflated Sharpe ratio from which a result is called significant.
const significantAbove = 0.95

// findings are what a sweep shows beyond its ranking.
type findings struct {
	// inertAxes are the settings whose value changed no result.
	inertAxes []string
	// sharpeVariance is that of the combinations' Sharpe ratios, per bar.
	sharpeVariance float64
	// neighbours counts the combinations one step from the leader on one axis.
	neighbours, losingNeighbours int
}

func deflatedSharpe(equity []float64, trials int, variance float64) *float64 {
	return performance.Finite(stats.DeflatedSharpe(stats.MomentsOf(equity), trials, variance))
}

// examine takes the entrants in the order of their numbers.
func (j *job) examine(entrants []sweepResult, leader int) findings {
	sharpes := make([]float64, len(entrants))
	for i := range entrants {
		sharpes[i] = entrants[i].sharpePerBar
	}
	found := findings{inertAxes: j.findInertAxes(entrants), sharpeVariance: stats.Variance(sharpes)}
	for _, number := range j.neighboursOf(leader) {
		if e := findEntrant(entrants, number); e != nil {
			found.neighbours++
			if e.NetPnl < 0 {
				found.losingNeighbours++
			}
		}
	}
	return found
}

// findEntrant is nil for a combination that could not run.
func findEntrant(entrants []sweepResult, number int) *sweepResult {
	i, found := slices.BinarySearchFunc(entrants, number, func(e sweepResult, n int) int { return e.number - n })
	if !found {
		return nil
	}
	return &entrants[i]
}

// rising gives the places of an axis's distinct values, lowest value first.
func (a axis) rising() []int {
	order := make([]int, len(a.Values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(x, y int) int { return cmp.Compare(a.Values[x], a.Values[y]) })
	return slices.CompactFunc(order, func(x, y int) bool { return a.Values[x] == a.Values[y] })
}

// neighboursOf numbers the combinations that have the next lower or higher value of one setting.
func (p *plan) neighboursOf(number int) (numbers []int) {
	stride := 1
	for _, axis := range slices.Backward(p.axes) {
		place, order := number/stride%len(axis.Values), axis.rising()
		at := slices.Index(order, place)
		for _, next := range []int{at - 1, at + 1} {
			if 0 <= next && next < len(order) {
				numbers = append(numbers, number+(order[next]-place)*stride)
			}
		}
		stride *= len(axis.Values)
	}
	return numbers
}

// Grid is every result of a sweep of two settings, on the bars ranked. The values of each rise.
type Grid struct {
	Rows, Columns api.SweepAxis
	// Cells are by row and then column. One is nil if its combination could not run.
	Cells [][]*api.Performance
}

// grid is nil unless the sweep has two settings. It takes the entrants in the order of their numbers.
func (j *job) grid(entrants []sweepResult) *Grid {
	if len(j.axes) != 2 {
		return nil
	}
	rows, columns := j.axes[0].rising(), j.axes[1].rising()
	g := &Grid{Rows: j.axes[0].only(rows), Columns: j.axes[1].only(columns)}
	for _, row := range rows {
		cells := make([]*api.Performance, len(columns))
		for i, column := range columns {
			if e := findEntrant(entrants, row*len(j.axes[1].Values)+column); e != nil {
				cells[i] = &e.Performance
			}
		}
		g.Cells = append(g.Cells, cells)
	}
	return g
}

// only is the axis with the values at some places.
func (a axis) only(places []int) api.SweepAxis {
	chosen := api.SweepAxis{Path: a.Path}
	for _, place := range places {
		chosen.Values = append(chosen.Values, a.Values[place])
	}
	return chosen
}

// sharpePerBar is NaN if the run has no Sharpe ratio.
func (o *outcome) sharpePerBar() float64 {
	if o.Sharpe == nil || o.BarsPerYear == nil {
		return math.NaN()
	}
	return *o.Sharpe / math.Sqrt(*o.BarsPerYear)
}

// AddBootstrap gives the summary the ranges within which chance could have moved its return and drawdown. It adds none
// if nothing was ever held, or the history is too short to resample.
func (r *Result) AddBootstrap() {
	if r.Summary.ExposurePct == 0 {
		return
	}
	ranges, ok := stats.Bootstrap(r.Equity)
	if !ok || math.IsInf(ranges.Return.High, 0) || math.IsNaN(ranges.MaxDrawdown.Low) {
		return
	}
	inPercent := func(r stats.Range) api.Interval { return api.Interval{Low: 100 * r.Low, High: 100 * r.High} }
	r.Summary.Bootstrap = &api.BootstrapRanges{
		ReturnPct: inPercent(ranges.Return), MaxDrawdownPct: inPercent(ranges.MaxDrawdown),
	}
	if r.WalkForward != nil {
		r.WalkForward.Summary.Bootstrap = r.Summary.Bootstrap
	}
}
