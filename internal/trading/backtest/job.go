package backtest

import (
	"context"
	"maps"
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
	need, columns := max(j.minBars, j.First+1)+1, j.columns+j.scratchBytes/8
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
	for i, distance := range []*api.Distance{stopDistance(&j.spec.Strategy), j.spec.Target} {
		if field := [...]string{"stop", "target"}[i]; distance != nil && distance.Pips > 0 &&
			!j.Instrument.Pip.IsPositive() {
			return api.Errorf(api.InvalidArgument, "the pip of %s is unknown; give the %s as percent or atr",
				j.spec.Data.Symbol, field).At(field + ".pips")
		}
	}
	return nil
}

// sharedColumns is how many indicator columns combinations may keep between
// them: 128 MiB. Past that some are computed again, which bounds the memory.
func sharedColumns(bars int) int { return (128 << 20) / (8 * max(bars, 1)) }

// each hands every numbered combination to use, with its place in numbers, on all cores.
func (j *job) each(
	ctx context.Context, bars indicators.Bars, numbers []int, use func(place int, s *simulation) error,
) error {
	table := rules.NewTable(bars)
	evaluators := make([]*rules.Evaluator, min(runtime.GOMAXPROCS(0), len(numbers)))
	for i := range evaluators {
		evaluators[i] = rules.NewEvaluator(table)
	}
	for start := 0; start < len(numbers); {
		batch, columns, err := j.nextBatch(numbers[start:], sharedColumns(bars.Len()))
		if err != nil {
			return err
		}
		if err := table.Load(ctx, columns); err != nil {
			return err
		}
		var taken atomic.Int64
		group, ctx := errgroup.WithContext(ctx)
		for _, evaluator := range evaluators {
			group.Go(func() error {
				for i := int(taken.Add(1)) - 1; i < len(batch); i = int(taken.Add(1)) - 1 {
					s, err := j.newSimulation(ctx, batch[i], bars, evaluator)
					if err != nil {
						return err
					}
					if err := use(start+i, s); err != nil {
						return err
					}
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		start += len(batch)
	}
	return nil
}

// nextBatch takes the first combination, and as many more as fit in that many columns.
func (j *job) nextBatch(numbers []int, room int) (batch []*combination, columns rules.Needs, err error) {
	const longestBatch = 500
	columns = rules.Needs{}
	for _, number := range numbers[:min(len(numbers), longestBatch)] {
		c, err := j.combination(number)
		if err != nil {
			return nil, nil, err
		}
		more := j.columnsOf(c)
		for key := range more {
			if columns[key] != nil {
				delete(more, key)
			}
		}
		if len(batch) > 0 && len(more) > 0 && len(columns)+len(more) > room {
			break
		}
		maps.Copy(columns, more)
		batch = append(batch, c)
	}
	return batch, columns, nil
}
