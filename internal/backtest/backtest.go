// Package backtest runs a strategy over bars, by the paper broker's fill rule
// and the desk's sizing rule. It does no I/O. docs/backtests.md has the rules.
package backtest

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// Input is the market that a backtest runs on.
type Input struct {
	Bars       indicators.Bars
	Timeframe  api.Timeframe
	Instrument api.Instrument
	// First is the first bar whose close may give a signal. Earlier ones only warm up.
	First int
}

// Result is a report, with every trade.
type Result struct {
	api.BacktestReport
	// Equity is that at each close, from Input.First on.
	Equity []float64
}

// Needs says what to have ready before Run.
type Needs struct {
	// WarmUp is how many bars before the first settle every rule, in every combination.
	WarmUp       int
	Combinations int
}

// Check finds every mistake in a spec that can be found without the bars.
func Check(spec *api.BacktestSpec) (Needs, error) {
	return Needs{Combinations: 1}, api.Validate(spec)
}

// Bytes is about the most memory that Run takes, beyond the bars themselves.
func (n Needs) Bytes(bars int) int64 { return int64(bars) * 100 }

// Run tests a spec that api.Decode has read. progress, which may be nil, is
// called by one goroutine at a time, and last with done equal to total.
func Run(ctx context.Context, spec *api.BacktestSpec, input Input, progress func(done, total int)) (*Result, error) {
	return nil, api.Errorf(api.Unsupported, "the engine is not built yet")
}
