package backtest

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/rules"
)

// job is a plan with its bars.
type job struct {
	*plan
	Input
	corporateActions

	progress    func(done, total int)
	counting    sync.Mutex
	done, total int

	// inertAxes are the settings of a sweep whose value changed no result.
	inertAxes []string
}

func (j *job) advance() {
	j.counting.Lock()
	defer j.counting.Unlock()
	j.done++
	if j.progress != nil {
		j.progress(j.done, j.total)
	}
}

// check finds the errors that depend on the bars and the instrument.
func (j *job) check() error {
	bars, split := j.Bars.Len(), j.split()
	// A signal needs one more bar to fill on.
	need, columns := max(j.rules.MinBars, j.First+1)+1, j.rules.BytesPerBar/8
	switch {
	case bars > api.MaxBacktestBars:
		return api.Errorf(api.TooLarge,
			"%d bars is above the limit of %d; narrow data.start and data.end, or use a longer timeframe", bars,
			api.MaxBacktestBars).At("data")
	case int64(bars)*int64(j.Combinations) > api.MaxSweepSteps:
		return api.Errorf(api.TooLarge, "%d bars × %d combinations is above the limit of %d; use fewer of either", bars,
			j.Combinations, int64(api.MaxSweepSteps)).At("sweep")
	case int64(bars)*int64(columns) > api.MaxBacktestValues:
		return api.Errorf(api.TooLarge,
			"%d bars × %d columns is above the limit of %d; use fewer bars, or simpler rules", bars, columns,
			api.MaxBacktestValues).At("indicators")
	case bars < need:
		return api.Errorf(api.InsufficientBars,
			"the rules need at least %d bars, warm-up included, and there are %d; widen data.start and data.end, "+
				"or use shorter windows", need, bars).At("data")
	case split < need || j.holdoutPct() > 0 && bars-split < 2:
		return api.Errorf(api.InsufficientBars,
			"holding out %v%% leaves %d bars in sample, where the rules need %d, and %d to check on, "+
				"where 2 are needed; "+
				"change holdoutPct, or give more bars", j.holdoutPct(), split, need, bars-split).At("holdoutPct")
	case j.spec.Size.Units == 0 && !j.Instrument.Step.IsPositive():
		return api.Errorf(api.InvalidArgument, "the quantity step of %s is unknown; give size as units",
			j.spec.Data.Symbol).At("size")
	}
	for i, distance := range []*api.Distance{stopDistance(&j.spec.Strategy), targetDistance(&j.spec.Strategy)} {
		if field := [...]string{"stop", "target"}[i]; distance != nil && distance.Pips > 0 &&
			!j.Instrument.Pip.IsPositive() {
			return api.Errorf(api.InvalidArgument, "the pip of %s is unknown; give the %s as percent or atr",
				j.spec.Data.Symbol, field).At(field + ".pips")
		}
	}
	if len(j.rules.Others) > 0 {
		return api.Errorf(api.Unsupported, "a backtest's indicators cannot have a symbol or a timeframe").At("indicators")
	}
	return j.rules.Check(bars)
}

// keptBytes bounds the indicator columns that combinations keep between them.
const keptBytes = 128 << 20

// each hands every numbered combination to use, with its place in numbers, on all cores.
func (j *job) each(
	ctx context.Context, bars indicators.Bars, numbers []int, use func(place int, s *simulation) error,
) error {
	market := &rules.Market{Bars: bars, Timeframe: j.Timeframe}
	workers := min(runtime.GOMAXPROCS(0), len(numbers))
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			evaluator := rules.NewEvaluator()
			evaluator.Reset(market)
			for i := int(taken.Add(1)) - 1; i < len(numbers); i = int(taken.Add(1)) - 1 {
				c, err := j.combination(numbers[i])
				if err != nil {
					return err
				}
				s, err := j.newSimulation(ctx, c, bars, evaluator)
				if err != nil {
					return err
				}
				if err := use(i, s); err != nil {
					return err
				}
				evaluator.Release(keptBytes / workers)
			}
			return nil
		})
	}
	return group.Wait()
}
