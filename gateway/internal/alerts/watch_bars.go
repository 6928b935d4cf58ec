package alerts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/barclose"
	"github.com/tickside/tickside/internal/trading/rules"
)

// errNotRead means that bars have been asked for. The watch is judged again when they come.
var errNotRead = errors.New("the bars have not been read yet")

// barSeries is a series that some rules read.
type barSeries struct {
	// want is what the scheduler was last asked for, moved on by each update.
	want    barclose.Want
	update  barclose.Update // its Snapshot is nil until the first
	watches map[*watch]bool
	// market is shared by the rules that read no other series and have seen no split. They share indicators.
	market *rules.Market
}

func (w *watcher) watchBars(watched *watch) {
	a := watched.alert
	if a.rule == nil {
		rule, err := compile(&a.AlertCondition)
		if err != nil { // it was set by another version
			w.record(watched, nil, api.AsError(err).Message, w.reportAfter)
			return
		}
		a.rule = rule
	}
	watched.warmUp = a.rule.warmUp()
	w.judgeRule(watched)
}

func (w *watcher) unwatchBars(watched *watch) {
	for _, series := range watched.series {
		delete(series.watches, watched)
		if len(series.watches) == 0 {
			w.bars.Remove(series.want.Key)
			delete(w.barSeries, series.want.Key)
		}
	}
	watched.series = nil
}

// barsFor returns a series that has the bars that a watch wants, or else asks for them and returns errNotRead.
func (w *watcher) barsFor(watched *watch, want barclose.Want) (*barSeries, error) {
	series := w.barSeries[want.Key]
	if series == nil {
		series = &barSeries{want: want, watches: map[*watch]bool{}}
		w.barSeries[want.Key] = series
		w.bars.Set(want)
	}
	if !series.watches[watched] {
		series.watches[watched] = true
		watched.series = append(watched.series, series)
	}
	if snapshot := series.update.Snapshot; snapshot != nil && (snapshot.Problem != "" || snapshot.Covers(want)) {
		return series, nil
	}
	if want.After < series.want.After || want.WarmUp > series.want.WarmUp {
		series.want.After, series.want.WarmUp = min(series.want.After, want.After), max(series.want.WarmUp, want.WarmUp)
		w.bars.Set(series.want)
	}
	return nil, errNotRead
}

func (w *watcher) judgeBars(updates []barclose.Update) {
	var changed []*barSeries
	for _, update := range updates {
		series := w.barSeries[update.Key]
		series.update, series.market = update, nil
		if count := update.Bars.Len(); count > 0 {
			series.want.After = update.Bars.Time[count-1]
		}
		changed = append(changed, series)
	}
	for _, series := range changed {
		for watched := range series.watches {
			w.judgeRule(watched)
		}
	}
}

// judgeRule judges the bars that a watch has not seen, as far as every series that its rule reads has got.
func (w *watcher) judgeRule(watched *watch) {
	judgement := &judgement{watcher: w, watch: watched, due: math.MaxInt64}
	fired, problem, err := judgement.run()
	switch {
	case errors.Is(err, errNotRead):
	case err != nil:
		w.record(watched, nil, api.AsError(err).Message, w.reportAfter)
	case problem == "" && judgement.waitsFor != "":
		w.record(watched, fired, judgement.waitsFor, lateAfter)
	default:
		w.record(watched, fired, problem, w.reportAfter)
	}
}

// judgement is one attempt to judge a watch's rule.
type judgement struct {
	watcher *watcher
	watch   *watch
	// due is the earliest close that another series has yet to give, and slowest is that series.
	due     int64
	slowest barclose.Key
	// waitsFor says so if a bar has to wait for it.
	waitsFor string
}

func (j *judgement) run() (fired []api.Event, problem string, err error) {
	w, watched, a := j.watcher, j.watch, j.watch.alert
	want := barclose.Want{Key: barclose.KeyOf(watched.Symbol, a.Timeframe), After: watched.Bar, WarmUp: watched.warmUp}
	if watched.CheckedAt == 0 {
		want.After = barclose.Latest
	}
	series, err := w.barsFor(watched, want)
	if err != nil {
		return nil, "", err
	}
	update := series.update
	if problem := cmp.Or(update.Problem, w.sourceProblem(watched, update.Source)); problem != "" {
		return nil, problem, nil
	}
	check := ruleCheck{&a.definition, a.rule, update.Snapshot, w.evaluator, 0, update.Bars.Len(), w.Market.Now()}
	from := min(update.CountThrough(want.After), check.end-1)
	market, err := j.market(series, &check, from)
	if err != nil || market == nil {
		return nil, "", err
	}
	w.evaluate(market)
	from = min(from, check.end-1)
	if more := a.rule.longerWarmUp(w.evaluator, market, from-check.first, watched.warmUp); more > 0 {
		watched.warmUp = more
		return j.run()
	}
	fired, problem = check.run(&watched.state)
	if update.Stale {
		problem = fmt.Sprintf("the %s bar that closed at %s has not arrived", a.Timeframe, timeText(update.Due))
	}
	return fired, problem, nil
}

// market returns the bars to judge, and sets the check's first and end to them. It is nil if all must wait.
func (j *judgement) market(series *barSeries, check *ruleCheck, from int) (market *rules.Market, err error) {
	needs := &check.rule.needs
	bars := j.watch.inFirstShares(j.watch.Symbol, check.Timeframe, &check.snapshot.SymbolBars)
	if len(needs.Others) == 0 && bars == &check.snapshot.SymbolBars {
		if series.market == nil {
			series.market, err = marketOf(bars, check.Timeframe, 0, check.end)
		}
		return series.market, err
	}
	check.first = max(0, from-j.watch.warmUp)
	market, err = marketOf(bars, check.Timeframe, check.first, check.end)
	if err == nil {
		err = needs.Assemble(j.watcher.ctx, rules.Source{Fetch: j.fetch, MaxBars: barclose.MaxBars}, market)
	}
	if err != nil {
		return nil, err
	}
	for check.end > check.first && check.snapshot.Close(check.end-1) >= j.due {
		check.end--
		j.waitsFor = fmt.Sprintf("it is waiting for the next %s bar of %s", j.slowest.Timeframe, j.slowest.Symbol)
	}
	if check.end == check.first {
		return nil, nil
	}
	return market.Slice(0, check.end-check.first), nil
}

// fetch gives a rule its other series from the scheduler's reads, which all the rules share.
func (j *judgement) fetch(_ context.Context, request *api.ManyClosedBarsRequest) (*api.ManyClosedBars, error) {
	result := new(api.ManyClosedBars)
	for _, symbol := range request.Symbols {
		key := barclose.KeyOf(symbol, request.Timeframe)
		series, err := j.watcher.barsFor(j.watch, barclose.Want{
			Key: key, After: request.End.Last(), WarmUp: request.Limit,
		})
		if err != nil {
			return nil, err
		}
		if problem := series.update.Problem; problem != "" {
			return nil, api.Errorf(api.FeedUnavailable, "it reads the %s bars of %s: %s",
				key.Timeframe, symbol, problem)
		}
		if series.update.Due < j.due {
			j.due, j.slowest = series.update.Due, key
		}
		result.Series = append(result.Series, *j.watch.inFirstShares(symbol, key.Timeframe, &series.update.SymbolBars))
	}
	return result, nil
}

// evaluate points the evaluator at a market. On the same one again, it keeps the indicators that it has computed.
func (w *watcher) evaluate(market *rules.Market) {
	const keptBytes = 16 << 20
	if market == w.evaluated {
		w.evaluator.Release(keptBytes)
		return
	}
	w.evaluated = market
	w.evaluator.Reset(market)
}
