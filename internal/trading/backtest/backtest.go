// Package backtest applies a strategy's intents to a simulated account, by the paper broker's fill rule and the desk's
// sizing rule. A single symbol is a portfolio of one. It does no I/O. docs/backtests.md has the rules.
//
// A plan is a checked spec, and a job is a plan with its bars, laid out on a clock. job.each evaluates combinations of
// the sweep into simulations, and simulation.run trades one over any range of the clock's rows.
package backtest

import (
	"context"
	"errors"
	"runtime"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/performance"
	"github.com/tickside/tickside/internal/trading/rules"
)

// Market is one symbol's bars, of the spec's timeframe. Its More is set if the caller can fetch earlier ones.
type Market struct {
	*rules.Market
	Instrument api.Instrument
	// Actions are the splits that Bars are adjusted for, and the dividends for each adjusted share, oldest first.
	Actions []api.CorporateAction
	// First is the first bar whose close may give a signal. Earlier ones only warm up.
	First int
}

// Input is what a backtest runs on.
type Input struct {
	// Markets are the symbols to trade, in the order listed, or in that of an allocation's fixed weights.
	// Some may have no bars.
	Markets []Market
	// Hedge and Benchmark are set if the spec names them.
	Hedge, Benchmark *Market
	// Rates has an entry for each of ForeignCurrencies.
	Rates map[string]Rate
	// Account, if set, is followed. The spec must have been given to its Apply.
	Account *Account
}

// ErrNeedsEarlierBars asks for a longer warm-up: a rule depends on bars before those that
// were given. Run returns it only for a Market whose More is set.
var ErrNeedsEarlierBars = errors.New("the rules need earlier bars")

// Result is a report, with every trade. Its figures are not rounded.
type Result struct {
	api.BacktestReport
	// Currency is the account's. It is empty if it is not known.
	Currency string
	// Times are the starts of the bars tested, and Equity is that at each one's close.
	Times  []int64
	Equity []float64
	// Benchmark is the benchmark's worth at each close, in any unit. It is read-only.
	Benchmark []float64
	Monthly   []performance.PeriodReturn
	// Grid is set for a sweep of two settings, but not for a walk-forward.
	Grid *Grid
}

// Needs says what to have ready before Run.
type Needs struct {
	// Needs covers every rule in every combination. Its Assemble adds the other bars that a Market's rules read.
	rules.Needs
	Combinations int

	signalBytesPerBar int
}

// Check finds every mistake in a spec that can be found without the bars.
func Check(spec *api.BacktestSpec) (Needs, error) {
	p, err := newPlan(spec)
	if err != nil {
		return Needs{}, err
	}
	return p.Needs, nil
}

// Bytes is about the most memory that Run takes, beyond the bars themselves, for symbols of that many bars each.
func (n *Needs) Bytes(symbols, bars int) int64 {
	const (
		curveBytes = 3 * 8 // a bar of the clock: its time, the equity and the benchmark
		sumBytes   = 3 * 8 // a bar of the clock, in each run of several symbols
		tradeBytes = 16    // a bar of a symbol: a trade in every 16
	)
	cores := runtime.GOMAXPROCS(0)
	kept := min(keptBytes, int64(bars)*int64(n.BytesPerBar)*int64(n.Combinations-1))
	evaluating := n.BytesPerBar * min(cores, n.Combinations*symbols)
	perSymbol := n.signalBytesPerBar*min(cores, n.Combinations) + tradeBytes
	if symbols > 1 {
		evaluating += sumBytes * min(cores, n.Combinations)
	}
	return kept + int64(bars)*int64(evaluating+curveBytes+symbols*perSymbol)
}

// Run tests a spec that jsonbind.Decode has read. progress, which may be nil, is
// called by one goroutine at a time, and last with done equal to total.
func Run(ctx context.Context, spec *api.BacktestSpec, input Input, progress func(done, total int)) (*Result, error) {
	p, err := newPlan(spec)
	if err != nil {
		return nil, err
	}
	j, err := newJob(p, input, progress)
	if err != nil {
		return nil, err
	}
	result := &Result{Currency: j.currency, Times: j.times}
	if len(spec.Sweep) > 0 {
		j.total += len(p.valid)
	}
	if spec.WalkForward != nil {
		err = j.walkForward(ctx, result)
	} else {
		err = j.runWhole(ctx, result)
	}
	if err != nil {
		return nil, err
	}
	j.countDone()
	return result, nil
}

// runWhole fills in the result from a run over all the bars, of the strategy or of a sweep's leader.
func (j *job) runWhole(ctx context.Context, result *Result) (err error) {
	leader, swept := j.valid[0], len(j.axes) > 0
	if swept {
		leader, err = j.sweep(ctx, result)
		if err != nil {
			return err
		}
	}
	s, err := j.simulate(ctx, leader)
	if err != nil {
		return err
	}
	run, err := s.run(0, j.rows(), withTrades)
	if err != nil {
		return err
	}
	if swept {
		run.DeflatedSharpe = deflatedSharpe(run.equity[:j.split()], j.Combinations, j.sharpeVariance)
	}
	s.describeRun(result, run, 0, j.date)
	if !swept && j.holdoutPct() > 0 {
		return j.holdOut(ctx, &result.BacktestReport)
	}
	return nil
}

// describeRun fills in the result from a run that starts at a row. dateOf gives the date of each point of its equity.
func (s *simulation) describeRun(result *Result, run *outcome, from int, dateOf func(i int) calendar.Date) {
	result.Benchmark = s.addBenchmark(run, from, dateOf)
	result.Summary, result.Rules, result.Trades = run.BacktestSummary, s.strategy.Strategy, run.trades
	result.Equity, result.Monthly = run.equity, performance.Returns(performance.Month, run.equity, dateOf)
	if len(s.Markets) > 1 {
		result.OpenPositions, result.BySymbol = run.open, performance.BySymbol(run.trades, run.open)
	} else if len(run.open) > 0 {
		result.OpenPosition = &run.open[0]
	}
	result.Notes = s.notes(&result.BacktestReport, run)
}
