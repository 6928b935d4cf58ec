package backtest

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
)

// A sweep's defaults.
const (
	defaultMetric  api.Metric = "sharpe"
	defaultLeaders int        = 5
)

// sweepResult is one combination's result on the bars that are ranked.
type sweepResult struct {
	number              int
	score, sharpePerBar float64
	api.Performance
}

func (p *plan) metric() api.Metric { return cmp.Or(p.spec.RankBy, defaultMetric) }

func (p *plan) minTrades() int { return *cmp.Or(p.spec.MinTrades, new(0)) }

func (p *plan) entrant(number int, run *outcome) sweepResult {
	return sweepResult{number, Score(&run.Performance, p.metric()), run.sharpePerBar(), run.Performance}
}

// betterFirst orders a ranking. Ties keep the order of the sweep.
func (p *plan) betterFirst(a, b sweepResult) int {
	switch aQualifies, bQualifies := a.Trades >= p.minTrades(), b.Trades >= p.minTrades(); {
	case aQualifies == bQualifies:
		return cmp.Or(cmp.Compare(b.score, a.score), a.number-b.number)
	case aQualifies:
		return -1
	}
	return 1
}

// paramsOf gives a combination's values by their paths.
func (p *plan) paramsOf(number int) map[string]float64 {
	params := map[string]float64{}
	for i, value := range p.valuesOf(number) {
		params[p.axes[i].Path] = value
	}
	return params
}

func (p *plan) describeSweep(rankedBars, heldOutBars int) *api.SweepSummary {
	return &api.SweepSummary{
		Combinations: p.Combinations, Invalid: p.invalid, RankBy: p.metric(), MinTrades: p.minTrades(),
		RankedBars: rankedBars, HeldOutBars: heldOutBars,
	}
}

// sweep fills in the report's ranking, and returns the leader's number. The
// ranking is made from bars that end where the held-out part starts.
func (j *job) sweep(ctx context.Context, report *Result) (leader int, err error) {
	split, entrants := j.split(), make([]sweepResult, len(j.valid))
	err = j.each(ctx, split, j.valid, func(place int, s *simulation) error {
		run, err := s.run(0, split, figuresOnly)
		if err != nil {
			return err
		}
		entrants[place] = j.entrant(j.valid[place], run)
		j.countDone()
		return nil
	})
	if err != nil {
		return 0, err
	}
	ranking := slices.SortedFunc(slices.Values(entrants), j.betterFirst)
	j.findings, report.Grid = j.examine(entrants, ranking[0].number), j.grid(entrants)

	var leaders []int
	for place, e := range ranking[:min(len(ranking), *cmp.Or(j.spec.Leaders, new(defaultLeaders)))] {
		ranked := api.Ranked{Rank: place + 1, Params: j.paramsOf(e.number), InSample: e.Performance}
		leaders, report.Ranking = append(leaders, e.number), append(report.Ranking, ranked)
	}
	report.Sweep = j.describeSweep(split, j.rows()-split)
	if split == j.rows() {
		return leaders[0], nil
	}
	report.Sweep.HeldOutFrom = new(timeOf(j.times[split]))
	return leaders[0], j.each(ctx, j.rows(), leaders, func(place int, s *simulation) error {
		run, err := s.run(split, j.rows(), figuresOnly)
		if err == nil {
			report.Ranking[place].HeldOut = &run.Performance
		}
		return err
	})
}

// findInertAxes names the settings that were varied without any change in the trading.
func (j *job) findInertAxes(entrants []sweepResult) (paths []string) {
	stride := 1 // between combinations that differ by one step on the axis
	for _, axis := range slices.Backward(j.axes) {
		firsts := map[int]*sweepResult{} // by the combination's number with this axis at its first value
		var compared, changed bool
		for i := 0; i < len(entrants) && !changed; i++ {
			e := &entrants[i]
			group := e.number - e.number/stride%len(axis.Values)*stride
			first, seen := firsts[group]
			if !seen {
				firsts[group] = e
				continue
			}
			compared = true
			changed = e.NetPnl != first.NetPnl || e.Trades != first.Trades || e.ExposurePct != first.ExposurePct
		}
		if compared && !changed {
			paths = slices.Insert(paths, 0, axis.Path)
		}
		stride *= len(axis.Values)
	}
	return paths
}

// Score is higher for a better run. It is NaN, which ranks last, if the metric
// is undefined or the run never entered: doing nothing has no drawdown.
func Score(p *api.Performance, metric api.Metric) float64 {
	value := Figure(p, metric)
	switch {
	case value == nil || p.ExposurePct == 0:
		return math.NaN()
	case metric == "maxDrawdownPct":
		return -*value
	}
	return *value
}

// Figure is the figure that a metric names. It is nil if that is undefined.
func Figure(p *api.Performance, metric api.Metric) *float64 {
	return map[api.Metric]*float64{
		"sharpe": p.Sharpe, "sortino": p.Sortino, "netPnl": &p.NetPnl, "finalEquity": &p.FinalEquity,
		"returnPct": &p.ReturnPct, "cagrPct": p.CagrPct, "calmar": p.Calmar,
		"profitFactor": p.ProfitFactor, "expectancy": p.Expectancy, "winRatePct": p.WinRatePct,
		"maxDrawdownPct": &p.MaxDrawdownPct,
	}[metric]
}
