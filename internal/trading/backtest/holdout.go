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
	case len(p.axes) > 0 && p.spec.WalkForward == nil:
		return sweepHoldoutPct
	}
	return 0
}

// split is the first row that is held out, or the count of rows if there is none.
func (j *job) split() int {
	return j.rows() - int(float64(j.rows())*j.holdoutPct()/100)
}

// holdOut reports a backtest without a sweep in two parts, each run as a sweep's leader is.
func (j *job) holdOut(ctx context.Context, report *api.BacktestReport) (err error) {
	report.InSample, err = j.runPart(ctx, 0, j.split())
	if err != nil {
		return err
	}
	report.HeldOut, err = j.runPart(ctx, j.split(), j.rows())
	return err
}

// runPart trades the rows from..to-1, starting flat.
func (j *job) runPart(ctx context.Context, from, to int) (summary *api.BacktestSummary, err error) {
	err = j.each(ctx, to, j.valid, func(_ int, s *simulation) error {
		run, err := s.run(from, to, withEquity)
		if err != nil {
			return err
		}
		j.addBenchmark(run, from, j.datesFrom(from))
		summary = &run.BacktestSummary
		return nil
	})
	return summary, err
}
