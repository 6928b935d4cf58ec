package backtest

import (
	"context"
	"slices"
	"sync"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/performance"
)

const maxWindows = 1000

// window is one step of a walk-forward. It trains on the rows trainFrom..testFrom-1, and tests on testFrom..testTo-1.
type window struct {
	trainFrom, testFrom, testTo int
	leader                      *sweepResult
}

// findWindows lays out a walk-forward, if the spec has one. The last window takes whatever rows are left.
func (j *job) findWindows() error {
	walk := j.spec.WalkForward
	if walk == nil {
		return nil
	}
	if walk.Train >= j.rows() {
		return api.Errorf(api.InsufficientBars, "walkForward.train is %d bars, and there are %d in all, which leaves "+
			"none to test on; shorten it, or give more bars", walk.Train, j.rows()).At("walkForward.train")
	}
	test := min(walk.Test, j.rows()-walk.Train)
	if count := (j.rows() - walk.Train + test - 1) / test; count > maxWindows {
		return api.Errorf(api.TooLarge, "%d windows is above the limit of %d; lengthen walkForward.test", count,
			maxWindows).At("walkForward.test")
	}
	for from := walk.Train; from < j.rows(); from += test {
		w := window{trainFrom: from - walk.Train, testFrom: from, testTo: min(from+test, j.rows())}
		if walk.Anchored {
			w.trainFrom = 0
		}
		j.windows = append(j.windows, w)
	}
	return j.checkWindows()
}

// checkWindows refuses a first window in which no rule has a value, and too much work.
func (j *job) checkWindows() error {
	train := j.spec.WalkForward.Train
	if t := j.readiestBefore(train); t.barsBefore(train) < j.barsNeeded(t) {
		return api.Errorf(api.InsufficientBars, "the rules need %d bars, and the first training window has %d, "+
			"warm-up included; lengthen walkForward.train, or give a later data.start", j.barsNeeded(t),
			t.barsBefore(train)).At("walkForward.train")
	}
	var steps int64
	for _, w := range j.windows {
		for _, t := range j.tracks {
			training := t.barsBefore(w.testFrom) - t.barsBefore(w.trainFrom)
			// A window's leader has its rules read again, on all the bars.
			steps += int64(training)*int64(j.Combinations) + int64(t.Bars.Len())
		}
	}
	if steps > api.MaxSweepSteps {
		return api.Errorf(api.TooLarge, "%d windows of %d combinations come to %d bars, above the limit of %d; "+
			"lengthen walkForward.test, or try fewer values", len(j.windows), j.Combinations, steps,
			int64(api.MaxSweepSteps)).At("walkForward")
	}
	return nil
}

// walkForward fills in the result from the windows' unseen parts alone.
func (j *job) walkForward(ctx context.Context, result *Result) error {
	if err := j.train(ctx); err != nil {
		return err
	}
	result.Sweep = j.describeSweep(j.spec.WalkForward.Train, j.rows()-j.spec.WalkForward.Train)
	result.WalkForward = new(api.WalkForwardReport)
	start := j.specOf(j.windows[0].leader.number).Cash
	joined := &outcome{equity: []float64{start}, trades: []api.BacktestTrade{}}
	var s *simulation
	for i, w := range j.windows {
		cash := joined.equity[len(joined.equity)-1]
		if cash <= 0 {
			break
		}
		if i == 0 || w.leader.number != j.windows[i-1].leader.number {
			var err error
			s, err = j.simulate(ctx, w.leader.number)
			if err != nil {
				return err
			}
		}
		part, err := s.test(w, cash)
		if err != nil {
			return err
		}
		joined.join(part)
		result.WalkForward.Windows = append(result.WalkForward.Windows, api.WalkForwardWindow{
			TrainFrom: timeOf(j.times[w.trainFrom]), TrainTo: timeOf(j.times[w.testFrom-1]),
			TestFrom: timeOf(j.times[w.testFrom]), TestTo: timeOf(j.times[w.testTo-1]),
			Params: j.paramsOf(w.leader.number), InSample: w.leader.Performance, OutOfSample: part.Performance,
		})
	}
	s.reportJoined(result, joined)
	return nil
}

// train finds each window's leader. Each combination's rules are read once, over all the bars: a signal depends on no
// later bar, and a run reads none beyond its range.
func (j *job) train(ctx context.Context) error {
	var choosing sync.Mutex
	return j.each(ctx, j.rows(), j.valid, func(place int, s *simulation) error {
		for i := range j.windows {
			if err := ctx.Err(); err != nil {
				return err
			}
			w := &j.windows[i]
			run, err := s.run(w.trainFrom, w.testFrom, figuresOnly)
			if err != nil {
				return err
			}
			entrant := j.entrant(j.valid[place], run)
			choosing.Lock()
			if w.leader == nil || j.betterFirst(entrant, *w.leader) < 0 {
				w.leader = &entrant
			}
			choosing.Unlock()
		}
		j.countDone()
		return nil
	})
}

// test trades a window's unseen part. It starts flat at the last close of the training, so that its first bar can be
// traded, and closes every position at its own last close.
func (s *simulation) test(w window, cash float64) (*outcome, error) {
	r := s.newRun(w.testFrom-1, w.testTo, withTrades)
	r.cash, r.endsFlat = cash, true
	part, err := r.trade()
	if err != nil {
		return nil, err
	}
	part.ExposurePct = exposurePct(part.exposedRows, w.testTo-w.testFrom)
	return part, nil
}

// join appends a run that started flat at this one's last close.
func (o *outcome) join(next *outcome) {
	o.equity = append(o.equity, next.equity[1:]...)
	o.trades = append(o.trades, next.trades...)
	o.BothTouched += next.BothTouched
	o.SkippedEntries += next.SkippedEntries
	o.exposedRows += next.exposedRows
	o.unhedged += next.unhedged
	o.ruined = o.ruined || next.ruined
	for reason, count := range next.skipped {
		o.skipped[reason] += count
	}
	for _, limit := range next.beyondDefaults {
		if !slices.Contains(o.beyondDefaults, limit) {
			o.beyondDefaults = append(o.beyondDefaults, limit)
		}
	}
	if o.refused == nil {
		o.refused = map[string]int{}
	}
	for reason, count := range next.refused {
		o.refused[reason] += count
	}
}

// reportJoined summarises the unseen parts, whose equity starts with the cash at the close before the first of them.
// The simulation is the last window's.
func (s *simulation) reportJoined(result *Result, joined *outcome) {
	from := s.windows[0].testFrom - 1
	to := from + len(joined.equity)
	result.Times = s.times[from:to]
	summary := performance.Summarise(joined.trades, result.Times, joined.equity)
	summary.From, summary.Bars = timeOf(s.times[from+1]), to-from-1
	summary.BuyAndHoldPct = s.buyAndHoldPct(from, to)
	summary.ExposurePct = exposurePct(joined.exposedRows, summary.Bars)
	summary.BothTouched, summary.SkippedEntries = joined.BothTouched, joined.SkippedEntries
	summary.DeflatedSharpe = deflatedSharpe(joined.equity, 1, 0) // nothing was chosen on these bars: they are one trial
	joined.BacktestSummary = summary
	// The starting point belongs to the first unseen bar's month and year.
	s.describeRun(result, joined, from, func(i int) calendar.Date { return s.date(from + max(i, 1)) })
	result.WalkForward.Summary = result.Summary
}

func exposurePct(held, rows int) float64 { return approx.Denoise(100 * float64(held) / float64(rows)) }

// withWindowStarts adds to some rising rows those at which an allocation first buys in each part of each window.
func (j *job) withWindowStarts(rows []int) []int {
	rows = slices.Clone(rows)
	for _, w := range j.windows {
		rows = append(rows, w.trainFrom+1, w.testFrom)
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}
