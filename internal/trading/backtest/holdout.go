package backtest

import (
	"context"

	"github.com/tickside/tickside/api"
)

const sweepHoldoutPct = 25 // by default

// holdoutPct is the share of the tested bars, at their end, that is reported apart.
func (p *plan) holdoutPct() float64 {
	switch {
	case p.spec.HoldoutPct != nil:
		return *p.spec.HoldoutPct
	case len(p.axes) > 0:
		return sweepHoldoutPct
	}
	return 0
}

// split is the first bar that is held out, or the count of bars if there is none.
func (j *job) split() int {
	return j.Bars.Len() - int(float64(j.Bars.Len()-j.First)*j.holdoutPct()/100)
}

// holdOut reports a backtest without a sweep in two parts, each run as a sweep's leader is.
func (j *job) holdOut(ctx context.Context, report *api.BacktestReport) (err error) {
	report.InSample, err = j.runPart(ctx, j.First, j.split())
	if err != nil {
		return err
	}
	report.HeldOut, err = j.runPart(ctx, j.split(), j.Bars.Len())
	return err
}

// runPart trades the bars from..to-1, starting flat.
func (j *job) runPart(ctx context.Context, from, to int) (*api.BacktestSummary, error) {
	var run outcome
	err := j.each(ctx, j.Bars.Slice(0, to), j.valid, func(_ int, s *simulation) (err error) {
		run, err = s.run(from, nil)
		return err
	})
	return &run.BacktestSummary, err
}
