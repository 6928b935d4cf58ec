package alerts

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/barclose"
	"github.com/tickside/tickside/gateway/internal/lease"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/rules"
)

// lateAfter is how late a bar or a price may be before that is a problem. It allows for a delayed feed.
const lateAfter = 25 * time.Minute

// alert is a stored alert that is being watched.
type alert struct {
	definition
	id       int64
	rule     *compiledRule     // nil for a price alert
	watches  map[string]*watch // by stateKey
	whole    *watch            // holds the state of the alert itself
	loadedAt time.Time
}

// watch is an alert on one symbol.
type watch struct {
	alert *alert
	state
	// stored is the state as it is in the database, and unsaved the events that go with the difference.
	stored  state
	unsaved []api.Event
	// isRemoved is set once the symbol has left the alert, or the alert has gone.
	isRemoved bool
	// reportAt is when its Problem will have lasted long enough for an event.
	reportAt time.Time
	warmUp   int
	series   []*barSeries // those that its rule reads
}

// watcher checks every alert, for as long as one lease is held. One goroutine runs all its methods.
type watcher struct {
	*Service
	ctx    context.Context
	cancel context.CancelFunc
	hold   *lease.Hold

	alerts     map[int64]*alert
	watchCount int
	// loaded and portfoliosLoaded are the revisions that alerts reflects.
	loaded           revision
	portfoliosLoaded string
	// following has the alerts on portfolios, expiring those with an end, and troubled those that may have a problem.
	following, expiring, troubled map[*alert]bool

	bars      *barclose.Subscription
	barSeries map[barclose.Key]*barSeries
	evaluator *rules.Evaluator
	evaluated *rules.Market // the market that evaluator is on

	priceSeries map[string]*priceSeries
	priceReads  chan priceRead
	// serviceSymbols counts the priceSeries that an outside service answers.
	serviceSymbols atomic.Int64
	polls          sync.WaitGroup

	// urgent watches have changed in a way that must be stored now. The others have only moved on in time.
	urgent, advanced map[*watch]bool
}

func newWatcher(ctx context.Context, svc *Service, hold *lease.Hold) *watcher {
	ctx, cancel := context.WithCancel(ctx)
	return &watcher{
		Service: svc, ctx: ctx, cancel: cancel, hold: hold, alerts: map[int64]*alert{},
		following: map[*alert]bool{}, expiring: map[*alert]bool{}, troubled: map[*alert]bool{},
		bars: svc.Scheduler.Subscribe(lateAfter), barSeries: map[barclose.Key]*barSeries{},
		evaluator: rules.NewEvaluator(), priceSeries: map[string]*priceSeries{},
		priceReads: make(chan priceRead, statesPerWrite), urgent: map[*watch]bool{}, advanced: map[*watch]bool{},
	}
}

func (w *watcher) close() {
	w.cancel()
	w.bars.Close()
	w.polls.Wait()
}

// runTick brings the watcher up to date with the stored alerts, and then judges what arrives for one tick.
func (w *watcher) runTick(current revision) error {
	if err := w.loadAlerts(current); err != nil {
		return err
	}
	if err := w.followPortfolios(); err != nil {
		return err
	}
	w.endExpired()
	w.reportProblems()
	timer := time.NewTimer(w.tick)
	defer timer.Stop()
	var saveAll <-chan time.Time
	for {
		if err := w.save(false); err != nil {
			return err
		}
		if saveAll == nil && len(w.advanced) > 0 {
			saveAll = time.After(saveDelay)
		}
		select {
		case <-saveAll:
			saveAll = nil
			if err := w.save(true); err != nil {
				return err
			}
		case <-w.ctx.Done():
			return nil
		case <-timer.C:
			return w.save(true)
		case <-w.bars.Ready():
			w.judgeBars(w.bars.Take())
		case read := <-w.priceReads:
			w.judgePrices(read)
			for range len(w.priceReads) {
				w.judgePrices(<-w.priceReads)
			}
		}
	}
}

// loadAlerts starts on the alerts that have been set, and drops those that have gone.
func (w *watcher) loadAlerts(current revision) error {
	if current == w.loaded {
		return nil
	}
	var added []store.Row[definition]
	var states []store.Row[state]
	var ids []store.Row[int]
	err := w.Store.Read(func(tx *store.Tx) (err error) {
		added, err = store.Select[definition](tx, `SELECT id, body FROM alerts WHERE id > ? AND id <= ?`,
			w.loaded.newest, current.newest)
		if err == nil {
			states, err = store.Select[state](tx, `SELECT alert, body FROM alert_states WHERE alert > ? AND alert <= ?`,
				w.loaded.newest, current.newest)
		}
		if err == nil && len(w.alerts)+len(added) != current.count {
			ids, err = store.Select[int](tx, `SELECT id, 0 FROM alerts UNION ALL SELECT 0, 0`)
		}
		return err
	})
	if err != nil {
		return err
	}
	w.dropOthers(ids)
	for _, row := range added {
		w.addAlert(row.Seq, row.Body)
	}
	for _, row := range states {
		w.addWatch(w.alerts[row.Seq], row.Body)
	}
	w.loaded, w.portfoliosLoaded = current, ""
	return nil
}

// dropOthers drops the alerts that are not among the ids, unless there are none because they were not read.
func (w *watcher) dropOthers(ids []store.Row[int]) {
	if len(ids) == 0 {
		return
	}
	kept := make(map[int64]bool, len(ids))
	for _, row := range ids {
		kept[row.Seq] = true
	}
	for id, a := range w.alerts {
		if kept[id] {
			continue
		}
		for _, watched := range a.watches {
			w.removeWatch(watched)
		}
		delete(w.alerts, id)
		delete(w.following, a)
		delete(w.expiring, a)
		delete(w.troubled, a)
	}
}

func (w *watcher) addAlert(id int64, d definition) {
	a := &alert{definition: d, id: id, watches: map[string]*watch{}, loadedAt: w.Market.Now()}
	a.whole = &watch{alert: a}
	w.alerts[id] = a
	if a.PortID != "" {
		w.following[a] = true
	}
	if !a.Expires.IsZero() {
		w.expiring[a] = true
	}
}

// addWatch starts on a state.
func (w *watcher) addWatch(a *alert, s state) *watch {
	watched := &watch{alert: a, state: s, stored: s, reportAt: w.Market.Now().Add(w.reportAfter)}
	if s.Problem != "" || s.Reported {
		w.troubled[a] = true
	}
	if s.Symbol == "" {
		a.whole = watched
		return watched
	}
	a.watches[stateKey(s.Symbol)] = watched
	w.watchCount++
	switch {
	case s.Done:
	case a.Rule == "":
		w.watchPrices(watched)
	default:
		w.watchBars(watched)
	}
	return watched
}

func (w *watcher) removeWatch(watched *watch) {
	w.stopReading(watched)
	watched.isRemoved = true
	delete(watched.alert.watches, stateKey(watched.Symbol))
	w.watchCount--
}

func (w *watcher) stopReading(watched *watch) {
	w.unwatchPrices(watched)
	w.unwatchBars(watched)
}

// sourceProblem says so if the feed that now answers for a watch's symbol cannot stand in for the one before.
// Services can, but a bar file is on a clock of its own. A lasting process's folder is taken to have been moved.
func (w *watcher) sourceProblem(watched *watch, source string) string {
	before, folder := watched.Source, watched.alert.DataDir
	switch {
	case before != "" && (before == filesSource) != (source == filesSource):
		return fmt.Sprintf("its prices came from %s, and now come from %s; set the alert again to use those",
			before, source)
	case w.Ephemeral && source == filesSource && folder != "" && !slices.Contains(w.sources, folder):
		return "the process that checks alerts uses a different --data folder from the one the alert was set with"
	}
	return ""
}

// followPortfolios gives each alert on a portfolio the symbols that it now has.
func (w *watcher) followPortfolios() error {
	if len(w.following) == 0 {
		return nil
	}
	current, err := w.portfolios.Revision()
	if err != nil || current == w.portfoliosLoaded {
		return err
	}
	for a := range w.following {
		symbols, err := w.symbolsOf(&a.definition)
		var problem string
		switch {
		case api.HasCode(err, api.StoreUnavailable):
			return err
		case api.HasCode(err, api.NotFound):
			w.setSymbols(a, nil)
			problem = "its portfolio has been deleted"
		case err != nil:
			problem = "new symbols are not watched: " + api.AsError(err).Message
		case !w.setSymbols(a, symbols):
			problem = "new symbols are not watched, because there are too many alerts; delete some"
		}
		w.record(a.whole, nil, problem, w.reportAfter)
	}
	w.portfoliosLoaded = current
	return nil
}

// setSymbols reports whether there was room for them all.
func (w *watcher) setSymbols(a *alert, symbols []string) bool {
	wanted := make(map[string]bool, len(symbols))
	for _, symbol := range symbols {
		wanted[stateKey(symbol)] = true
	}
	for key, watched := range a.watches {
		if !wanted[key] {
			w.removeWatch(watched)
			w.urgent[watched] = true
		}
	}
	for _, symbol := range symbols {
		switch {
		case a.watches[stateKey(symbol)] != nil || a.hasExpired(w.Market.Now()):
		case w.watchCount >= api.MaxAlerts:
			return false
		default:
			w.urgent[w.addWatch(a, state{Symbol: symbol})] = true
		}
	}
	return true
}

// endExpired stops reading for the alerts that have expired, once they have had time to catch up to their end.
func (w *watcher) endExpired() {
	now := w.Market.Now()
	for a := range w.expiring {
		if !a.hasExpired(now.Add(-lateAfter)) || now.Sub(a.loadedAt) < lateAfter {
			continue
		}
		delete(w.expiring, a)
		for _, watched := range a.watches {
			watched.Done = true
			w.record(watched, nil, "", 0)
		}
	}
}
