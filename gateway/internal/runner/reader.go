package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/barclose"
	"github.com/tickside/tickside/internal/trading/rules"
)

const (
	// leastWarmUp is the fewest earlier bars that are read.
	leastWarmUp = 64
	// mostWarmUp leaves room in a snapshot for the new bars.
	mostWarmUp = barclose.MaxBars / 2
	// pauseNoticeEvery is the least time, in seconds, between two events about paused symbols.
	pauseNoticeEvery = api.Hour
)

// reader keeps a run's series up to date from the scheduler. It evaluates the rules on a window of fixed length, so
// that a bar costs the same however long the run has lasted. Running totals are carried from window to window.
type reader struct {
	r            *run
	subscription *barclose.Subscription
	evaluator    *rules.Evaluator
	needs        rules.Needs
	// feeds are the run's own series, in order, and then the other symbols that its indicators read.
	feeds []*followed
	byKey map[barclose.Key]*followed
	// heldRow is the row that some bar file is keeping waiting, since heldSince.
	heldRow   int64
	heldSince time.Time
	// loadingUntil is when entries stop waiting for a first read, in Unix seconds.
	loadingUntil int64
}

// followed is one series of the subscription.
type followed struct {
	key barclose.Key
	// series is nil for one that only an indicator reads.
	series *series
	warmUp int
	// update has no Snapshot until the first comes. isNew is set until the rules have been evaluated on it.
	update barclose.Update
	isNew  bool
	// problem is why it cannot be used. isBehind is set while a bar file that the run has gone on without is behind.
	problem  string
	isBehind bool
}

// warmUpFor is how many earlier bars a run reads. An average that never quite forgets its start has settled after the
// rules' own warm-up, and after twice that agrees with the backtest's to the last digits.
func warmUpFor(needs *rules.Needs) int { return min(mostWarmUp, max(leastWarmUp, 2*needs.WarmUp)) }

// deadlineFor is how long after a close, in seconds, the other symbols wait for one whose bar is late.
func deadlineFor(timeframe api.Timeframe) int64 {
	return min(max(timeframe.Nominal()/4, 15), 20*api.Minute)
}

func newReader(r *run) *reader {
	timeframe := r.compiled.Timeframe
	deadline := time.Duration(deadlineFor(timeframe)) * time.Second
	d := &reader{
		r: r, subscription: r.service.Scheduler.Subscribe(deadline), evaluator: rules.NewEvaluator(),
		needs: r.compiled.Needs(), byKey: map[barclose.Key]*followed{}, loadingUntil: r.now() + patience,
	}
	for _, s := range r.series {
		d.add(&followed{key: barclose.TradedKeyOf(s.symbol, timeframe), series: s, warmUp: warmUpFor(&d.needs)})
	}
	d.addOthers(&d.needs, timeframe)
	return d
}

func (d *reader) add(added *followed) {
	if d.byKey[added.key] != nil {
		return
	}
	d.feeds, d.byKey[added.key] = append(d.feeds, added), added
	d.subscription.Set(added.want())
}

func (d *reader) addOthers(needs *rules.Needs, timeframe api.Timeframe) {
	for i := range needs.Others {
		other := &needs.Others[i]
		its := cmp.Or(other.Timeframe, timeframe)
		if other.Symbol != "" {
			d.add(&followed{key: barclose.TradedKeyOf(other.Symbol, its)})
		}
		d.addOthers(&other.Needs, its)
	}
}

func (f *followed) want() barclose.Want {
	if f.series == nil {
		return barclose.Want{Key: f.key, After: barclose.Latest}
	}
	return barclose.Want{Key: f.key, After: f.series.Last, WarmUp: f.warmUp}
}

// readBars evaluates the rules on each series that has changed, or with all set on every one.
func (d *reader) readBars(all bool) {
	for _, update := range d.subscription.Take() {
		f := d.byKey[update.Key]
		f.update, f.isNew = update, true
		all = all || f.series == nil || d.isReadByIndicator(&d.needs, f.key.Symbol)
	}
	for _, f := range d.feeds {
		if f.series == nil {
			continue
		}
		f.series.isLoading = f.update.Snapshot == nil && d.r.now() < d.loadingUntil
		if f.update.Snapshot != nil && (f.isNew || all || f.problem != "") {
			f.isNew, f.problem = true, ""
			if err := d.evaluate(f); err != nil {
				f.problem = api.AsError(err).Message
			}
		}
	}
	d.noteProblems()
}

func (d *reader) isReadByIndicator(needs *rules.Needs, symbol string) bool {
	return slices.ContainsFunc(needs.Others, func(other rules.FeedNeeds) bool {
		return strings.EqualFold(other.Symbol, symbol) || d.isReadByIndicator(&other.Needs, symbol)
	})
}

// evaluate gives a series its newest bars. It leaves isNew set if more of them have had to be asked for.
func (d *reader) evaluate(f *followed) error {
	r, s, snapshot := d.r, f.series, f.update.Snapshot
	s.bars = s.bars.Slice(0, min(s.next, s.bars.Len())) // none is decided on unless this succeeds
	switch {
	case snapshot.Problem != "":
		return api.Errorf(api.FeedUnavailable, "%s", snapshot.Problem)
	case snapshot.Source != s.Source:
		return api.Errorf(api.FeedUnavailable, "its bars now come from %s, and came from %s when the run began; "+
			"use the --data and --feeds that it was started with", snapshot.Source, s.Source)
	case !snapshot.Covers(f.want()):
		d.subscription.Set(f.want())
		return nil
	case snapshot.Bars.Len() == 0 || snapshot.Bars.Time[snapshot.Bars.Len()-1] < s.Last:
		return api.Errorf(api.BadData, "its bars end before %s, which the run has decided on", timeText(s.Last))
	}
	if !s.hasTerms() {
		market, err := r.service.Desk.RunQuote(r.ctx, r.AccountKey, s.symbol)
		if err != nil {
			return err
		}
		r.setTerms(s, market)
	}
	market, err := r.marketOf(s, &snapshot.SymbolBars, &d.needs, max(0, snapshot.CountThrough(s.Last)-f.warmUp))
	if err != nil {
		return err
	}
	r.setBars(s, d.evaluator, market, snapshot.Actions)
	if s != r.hedge && market.More && f.warmUp < mostWarmUp && d.needsEarlierBars(s) {
		f.warmUp = min(mostWarmUp, 4*f.warmUp)
		return d.evaluate(f)
	}
	f.isNew = false
	return nil
}

func (d *reader) needsEarlierBars(s *series) bool {
	for _, rule := range d.r.compiled.Rules {
		if d.evaluator.NeedsEarlierBars(rule.Rule, s.next) {
			return true
		}
	}
	return false
}

// marketOf is a series' bars from one on, with the other bars that its rules read and the totals that they carry.
func (r *run) marketOf(s *series, bars *api.SymbolBars, needs *rules.Needs, from int) (*rules.Market, error) {
	market, err := rules.MarketOf(bars, r.compiled.Timeframe)
	if err != nil {
		return nil, err
	}
	market = market.Slice(from, market.Bars.Len())
	if s != r.hedge {
		source := rules.Source{Fetch: r.service.Market.ManyClosedBars, MaxBars: api.MaxBacktestBars}
		source.Request = api.ManyClosedBarsRequest{AdjustAsOf: api.MomentAt(r.service.Now()), SessionsOnly: true}
		err = needs.Assemble(r.ctx, source, market)
	}
	r.Totals.Carry(market)
	return market, err
}

// noteProblems pauses the symbols whose bars are late or cannot be read, and resumes the rest.
func (d *reader) noteProblems() {
	r := d.r
	var paused []*series
	for _, f := range d.feeds {
		s := f.series
		if s == nil || f.update.Snapshot == nil {
			continue
		}
		f.isBehind = f.isBehind && (s.bars.Len() == 0 || s.line.Key(s.bars.Len()-1) < r.Row)
		problem := f.problem
		if problem == "" && (f.update.Stale || f.isBehind) {
			problem = fmt.Sprintf("its %s bar that closed at %s has not arrived",
				f.key.Timeframe, timeText(f.update.Due))
		}
		if (f.update.Stale || f.isBehind) && !s.Paused {
			paused = append(paused, s)
		}
		s.Problem, s.Paused = problem, f.update.Stale || f.isBehind
	}
	if len(paused) > 0 && r.now() >= r.PauseAnnouncedAt+pauseNoticeEvery {
		r.PauseAnnouncedAt = r.now()
		r.announce(paused[0].symbol, "stale", "%d of its symbols are paused until their bars come. Positions keep "+
			"their stops. %s: %s", len(paused), paused[0].symbol, paused[0].Problem)
	}
}

// isComplete reports whether every series has its bar in the row of r.due, will have none, or has been waited for
// long enough.
func (d *reader) isComplete(row int64) bool {
	first := d.r.due[0]
	closes := first.line.Close(first.next)
	var awaited []*followed
	for _, f := range d.feeds {
		s := f.series
		switch {
		case f.update.Snapshot == nil || f.isNew && s != nil && f.problem == "":
			return false
		case s != nil && s.hasNext() || f.update.Stale || f.isBehind && s != nil:
		case f.problem == "" && f.update.Problem == "" && f.update.Due > closes:
		default:
			awaited = append(awaited, f)
		}
	}
	if len(awaited) == 0 {
		d.heldSince = time.Time{}
		return true
	}
	return d.hasWaitedFor(row, closes, awaited)
}

// hasWaitedFor gives up on series that have kept a row waiting for too long, and that the scheduler does not find
// stale: bar files, and symbols that have their bars but cannot be used, as when the broker does not quote them.
func (d *reader) hasWaitedFor(row, closes int64, awaited []*followed) bool {
	now := d.r.service.Now()
	if d.heldSince.IsZero() || d.heldRow != row {
		d.heldRow, d.heldSince = row, now
	}
	timeframe := d.r.compiled.Timeframe
	seconds := min(max(timeframe.Nominal(), api.Minute), api.Hour)
	if !d.r.OnBars { // so long a wait would let the other symbols' entries lapse
		deadline := deadlineFor(timeframe)
		seconds = max(closes+deadline-d.heldSince.Unix(), min(deadline, patience))
	}
	longest := time.Duration(seconds) * time.Second
	for _, f := range awaited {
		switch {
		case f.series == nil:
			d.r.Waiting = fmt.Sprintf("it is waiting for the next %s bar of %s", f.key.Timeframe, f.key.Symbol)
			return false
		case now.Sub(d.heldSince) < longest:
			d.r.Waiting = "it is waiting for the next bar of " + f.series.symbol
			return false
		}
	}
	for _, f := range awaited {
		f.isBehind = true
	}
	d.heldSince = time.Time{}
	return true
}

// isAwaitingBars reports whether only time may end a wait for bars.
func (d *reader) isAwaitingBars() bool {
	return !d.heldSince.IsZero() || slices.ContainsFunc(d.feeds, func(f *followed) bool {
		return f.problem != "" && f.update.Problem == "" || f.isBehind && !f.series.Paused
	})
}
