package backtest

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tickside/tickside/internal/trading/rules"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// keptBytes bounds the indicator columns that combinations keep between them.
const keptBytes = 128 << 20

// simulation is one combination, with its signals. It may be run any number of times, on any rows that they cover.
type simulation struct {
	*job
	strategy *strategy.Strategy
	// signals and terms are by market. A market with no bars to test has no signals.
	signals    []*strategy.Signals
	terms      []strategy.Terms
	hedgeTerms strategy.Terms
}

// each hands every numbered combination to use, with its place in numbers, on all cores.
// The signals cover the rows before upTo.
func (j *job) each(ctx context.Context, upTo int, numbers []int, use func(place int, s *simulation) error) error {
	markets := make([]*rules.Market, len(j.tracks))
	for i, t := range j.tracks {
		if bars := t.barsBefore(upTo); bars > t.first {
			markets[i] = t.Slice(0, bars)
		}
	}
	if len(numbers) == 1 { // the symbols are shared out instead
		s, err := j.newSimulation(numbers[0])
		if err != nil {
			return err
		}
		err = shareOut(ctx, len(markets), func(w *worker, i int) error { return s.evaluate(w, i, markets[i]) })
		if err != nil {
			return err
		}
		return use(0, s)
	}
	return shareOut(ctx, len(numbers), func(w *worker, place int) error {
		s, err := j.newSimulation(numbers[place])
		for i := 0; i < len(markets) && err == nil; i++ {
			if err = ctx.Err(); err == nil {
				err = s.evaluate(w, i, markets[i])
			}
		}
		if err != nil {
			return err
		}
		return use(place, s)
	})
}

// simulate evaluates one combination over all the rows.
func (j *job) simulate(ctx context.Context, number int) (evaluated *simulation, err error) {
	err = j.each(ctx, j.rows(), []int{number}, func(_ int, s *simulation) error {
		evaluated = s
		return nil
	})
	return evaluated, err
}

// worker is one goroutine's evaluator, and the market that it is on.
type worker struct {
	*rules.Evaluator
	market    *rules.Market
	keptBytes int
}

// shareOut does tasks 0 to count-1 on all cores.
func shareOut(ctx context.Context, count int, do func(w *worker, task int) error) error {
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	workers := min(runtime.GOMAXPROCS(0), count)
	for range workers {
		group.Go(func() error {
			w := &worker{Evaluator: rules.NewEvaluator(), keptBytes: keptBytes / workers}
			for task := int(taken.Add(1)) - 1; task < count; task = int(taken.Add(1)) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(w, task); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (j *job) newSimulation(number int) (*simulation, error) {
	compiled, err := strategy.Compile(j.specOf(number), j.spec.Data.Timeframe)
	if err != nil {
		return nil, err
	}
	s := &simulation{
		job: j, strategy: compiled,
		signals: make([]*strategy.Signals, len(j.tracks)), terms: make([]strategy.Terms, len(j.tracks)),
	}
	if j.hedge == nil {
		return s, nil
	}
	s.hedgeTerms = s.termsOf(j.hedge)
	return s, CheckTerms(compiled, compiled.Hedge.Symbol, &s.hedgeTerms)
}

// evaluate reads the rules on market i, which is nil if it has no bars to test.
func (s *simulation) evaluate(w *worker, i int, market *rules.Market) error {
	t := s.tracks[i]
	s.terms[i] = s.termsOf(t)
	if market == nil {
		return nil
	}
	if err := CheckTerms(s.strategy, t.Symbol, &s.terms[i]); err != nil {
		return err
	}
	if w.market == market {
		w.Release(w.keptBytes)
	} else {
		w.market = market
		w.Reset(market)
	}
	decisions := make([]int, 0, len(s.decisionRows))
	for _, row := range s.decisionRows {
		if bar := t.closedBy(s.rowOpen(row)); t.first <= bar && bar < market.Bars.Len() {
			decisions = append(decisions, bar)
		}
	}
	s.signals[i] = s.strategy.Evaluate(w.Evaluator, market, &s.terms[i], decisions)
	for _, rule := range s.strategy.Rules {
		if market.More && w.NeedsEarlierBars(rule.Rule, t.first) {
			return ErrNeedsEarlierBars
		}
	}
	return nil
}
