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
	number int
	score  float64
	api.Performance
}

// sweep fills in the report's ranking, and returns the leader's number. The
// ranking is made from bars that end where the held-out part starts.
func (j *job) sweep(ctx context.Context, report *api.BacktestReport) (leader int, err error) {
	metric, minTrades := cmp.Or(j.spec.RankBy, defaultMetric), *cmp.Or(j.spec.MinTrades, new(0))
	split, entrants := j.split(), make([]sweepResult, len(j.valid))
	err = j.each(ctx, split, j.valid, func(place int, s *simulation) error {
		run, err := s.run(0, split, figuresOnly)
		if err != nil {
			return err
		}
		entrants[place] = sweepResult{j.valid[place], run.score(metric), run.Performance}
		j.countDone()
		return nil
	})
	if err != nil {
		return 0, err
	}
	j.inertAxes = j.findInertAxes(entrants)
	slices.SortStableFunc(entrants, func(a, b sweepResult) int {
		switch aQualifies, bQualifies := a.Trades >= minTrades, b.Trades >= minTrades; {
		case aQualifies == bQualifies:
			return cmp.Compare(b.score, a.score)
		case aQualifies:
			return -1
		}
		return 1
	})

	var leaders []int
	for place, e := range entrants[:min(len(entrants), *cmp.Or(j.spec.Leaders, new(defaultLeaders)))] {
		ranked := api.Ranked{Rank: place + 1, Params: map[string]float64{}, InSample: e.Performance}
		for i, value := range j.valuesOf(e.number) {
			ranked.Params[j.axes[i].Path] = value
		}
		leaders, report.Ranking = append(leaders, e.number), append(report.Ranking, ranked)
	}
	report.Sweep = &api.SweepSummary{
		Combinations: j.Combinations, Invalid: j.invalid, RankBy: metric, MinTrades: minTrades,
		RankedBars: split, HeldOutBars: j.rows() - split,
	}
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

// score is higher for a better run. It is NaN, which ranks last, if the metric
// is undefined or the run never entered: doing nothing has no drawdown.
func (o *outcome) score(metric api.Metric) float64 {
	value := map[api.Metric]*float64{
		"sharpe": o.Sharpe, "sortino": o.Sortino, "netPnl": &o.NetPnl, "finalEquity": &o.FinalEquity,
		"returnPct": &o.ReturnPct, "cagrPct": o.CagrPct, "calmar": o.Calmar,
		"profitFactor": o.ProfitFactor, "expectancy": o.Expectancy, "winRatePct": o.WinRatePct,
		"maxDrawdownPct": new(-o.MaxDrawdownPct),
	}[metric]
	if value == nil || o.ExposurePct == 0 {
		return math.NaN()
	}
	return *value
}
