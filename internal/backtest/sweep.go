package backtest

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
)

// sweep fills in the report's ranking, and returns the leader's number. The
// ranking is made from bars that end where the held-out part starts.
func (j *job) sweep(ctx context.Context, report *api.BacktestReport) (leader int, err error) {
	type entrant struct {
		number int
		score  float64
		api.Performance
	}
	split, entrants := j.split(), make([]entrant, len(j.valid))
	err = j.each(ctx, j.Bars.Slice(0, split), j.valid, func(place int, s *simulation) error {
		run, err := s.run(j.First, nil)
		entrants[place] = entrant{j.valid[place], run.score(j.spec.RankBy), run.Performance}
		j.advance()
		return err
	})
	if err != nil {
		return 0, err
	}
	slices.SortStableFunc(entrants, func(a, b entrant) int { return cmp.Compare(b.score, a.score) })

	var leaders []int
	for place, e := range entrants[:min(len(entrants), j.spec.Leaders)] {
		ranked := api.Ranked{Rank: place + 1, Params: map[string]float64{}, InSample: e.Performance}
		for i, value := range j.valuesOf(e.number) {
			ranked.Params[j.axes[i].Path] = value
		}
		leaders, report.Ranking = append(leaders, e.number), append(report.Ranking, ranked)
	}
	report.Sweep = &api.SweepSummary{
		Combinations: j.Combinations, Invalid: j.invalid, RankBy: j.spec.RankBy, RankedBars: split - j.First, HeldOutBars: j.Bars.Len() - split,
	}
	if split == j.Bars.Len() {
		return leaders[0], nil
	}
	report.Sweep.HeldOutFrom = new(timeOf(j.Bars.Time[split]))
	return leaders[0], j.each(ctx, j.Bars, leaders, func(place int, s *simulation) error {
		run, err := s.run(split, nil)
		report.Ranking[place].HeldOut = &run.Performance
		return err
	})
}

// score is higher for a better run. It is NaN, which ranks last, if the metric
// is undefined or the run never entered: doing nothing has no drawdown.
func (o *outcome) score(metric api.Metric) float64 {
	value := map[api.Metric]*float64{
		"sharpe": o.Sharpe, "sortino": o.Sortino, "netPnl": &o.NetPnl, "finalEquity": &o.FinalEquity, "returnPct": &o.ReturnPct,
		"profitFactor": o.ProfitFactor, "expectancy": o.Expectancy, "winRatePct": o.WinRatePct, "maxDrawdownPct": new(-o.MaxDrawdownPct),
	}[metric]
	if value == nil || o.ExposurePct == 0 {
		return math.NaN()
	}
	return *value
}
