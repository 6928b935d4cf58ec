// Package backtest runs a strategy over bars, by the paper broker's fill rule
// and the desk's sizing rule. It does no I/O. docs/backtests.md has the rules.
package backtest

import (
	"context"
	"errors"
	"runtime"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/rules"
)

// Input is the market that a backtest runs on.
type Input struct {
	Bars       indicators.Bars
	Timeframe  api.Timeframe
	Instrument api.Instrument
	// Actions are the splits that Bars are adjusted for, and the dividends for each adjusted share, oldest first.
	Actions []api.CorporateAction
	// First is the first bar whose close may give a signal. Earlier ones only warm up.
	First int
	// HasEarlier is set if the market has bars before these, which the caller can fetch.
	HasEarlier bool
}

// ErrNeedsEarlierBars asks for a longer warm-up: a cross ends a tie that began before the
// bars that were given. Run returns it only if Input.HasEarlier is set.
var ErrNeedsEarlierBars = errors.New("the rules need earlier bars")

// Result is a report, with every trade.
type Result struct {
	api.BacktestReport
	// Equity is that at each close, from Input.First on.
	Equity []float64
}

// Needs says what to have ready before Run.
type Needs struct {
	// WarmUp is how many bars before the first are needed to warm up every rule, in every combination.
	WarmUp       int
	Combinations int

	rules rules.Needs
}

// Check finds every mistake in a spec that can be found without the bars.
func Check(spec *api.BacktestSpec) (Needs, error) {
	p, err := newPlan(spec)
	if err != nil {
		return Needs{}, err
	}
	return p.Needs, nil
}

// Bytes is about the most memory that Run takes, beyond the bars themselves.
func (n Needs) Bytes(bars int) int64 {
	const reportBytes = 8 + 64 // a bar: its equity, and half a trade
	kept := min(keptBytes, int64(bars)*int64(n.rules.BytesPerBar)*int64(n.Combinations-1))
	return kept + int64(bars)*int64(n.rules.BytesPerBar*min(runtime.GOMAXPROCS(0), n.Combinations)+reportBytes)
}

// Run tests a spec that jsonbind.Decode has read. progress, which may be nil, is
// called by one goroutine at a time, and last with done equal to total.
func Run(ctx context.Context, spec *api.BacktestSpec, input Input, progress func(done, total int)) (*Result, error) {
	p, err := newPlan(spec)
	if err != nil {
		return nil, err
	}
	j := job{plan: p, Input: input, progress: progress, total: 1}
	j.placeActions()
	if err := j.check(); err != nil {
		return nil, err
	}
	result, leader := new(Result), p.valid[0]
	if len(spec.Sweep) > 0 {
		j.total += len(p.valid)
		leader, err = j.sweep(ctx, &result.BacktestReport)
		if err != nil {
			return nil, err
		}
	}
	err = j.each(ctx, input.Bars, []int{leader}, func(_ int, s *simulation) error {
		result.Equity = make([]float64, input.Bars.Len()-input.First)
		// A cross gives about one trade for each signal. A rule that stays true for many bars gives far fewer.
		result.Trades = make([]api.BacktestTrade, 0, min(s.entries.Count(), len(result.Equity)/16))
		run, err := s.run(input.First, result)
		result.Summary, result.Rules = run.BacktestSummary, s.Strategy
		result.Notes = j.notes(s, &result.BacktestReport, run)
		return err
	})
	if err == nil && len(spec.Sweep) == 0 && j.holdoutPct() > 0 {
		err = j.holdOut(ctx, &result.BacktestReport)
	}
	if err != nil {
		return nil, err
	}
	j.advance()
	return result, nil
}
