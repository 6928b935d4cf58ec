package alerts

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/events"
	"github.com/tickside/tickside/gateway/internal/store"
)

const (
	// statesPerWrite keeps each transaction short, so that an order's own never waits long.
	statesPerWrite = 250
	// saveDelay is how long a state that has only moved on waits for others to share its transaction.
	saveDelay = 30 * time.Millisecond
	// savePricesEvery is how often, in seconds, a price alert's place in a live feed is stored.
	savePricesEvery = 30
	// reportEvery is the least time, in seconds, between two events about one alert's problems.
	reportEvery = api.Hour
)

// record takes the outcome of a check, which has already moved the state on. A problem that lasts for the grace
// period gets an event.
func (w *watcher) record(watched *watch, fired []api.Event, problem string, grace time.Duration) {
	if watched.Done {
		problem = ""
		w.stopReading(watched)
	}
	reportAt := w.Market.Now().Add(grace)
	if problem != "" && (watched.Problem == "" || reportAt.Before(watched.reportAt)) {
		watched.reportAt = reportAt
		w.troubled[watched.alert] = true
	}
	watched.Problem = shorten(problem, maxProblemBytes)
	watched.unsaved = append(watched.unsaved, fired...)
	now, before := &watched.state, &watched.stored
	isLive := watched.alert.Rule == "" && now.Source != filesSource
	switch {
	case len(fired) > 0 || now.Holds != before.Holds || before.CheckedAt == 0 && now.CheckedAt != 0:
		w.urgent[watched] = true
	case *now == *before:
	case !isLive || now.CheckedAt >= before.CheckedAt+savePricesEvery || now.Problem != before.Problem ||
		now.Done || now.Prices.Shares != before.Prices.Shares:
		w.advanced[watched] = true
	}
}

// save stores the urgent states with their events, and with all set the others too.
func (w *watcher) save(all bool) error {
	if len(w.urgent) == 0 && (!all || len(w.advanced) == 0) {
		return nil
	}
	changed := slices.SortedFunc(maps.Keys(w.urgent), func(a, b *watch) int {
		return cmp.Or(cmp.Compare(a.alert.id, b.alert.id), strings.Compare(a.Symbol, b.Symbol))
	})
	for _, watched := range changed {
		delete(w.advanced, watched)
	}
	clear(w.urgent)
	if all {
		changed = slices.AppendSeq(changed, maps.Keys(w.advanced))
		clear(w.advanced)
	}
	for some := range slices.Chunk(changed, statesPerWrite) {
		if err := w.Store.Write(func(tx *store.Tx) error { return w.write(tx, some) }); err != nil {
			return err
		}
	}
	return nil
}

func (w *watcher) write(tx *store.Tx, watches []*watch) error {
	if !w.hold.Valid() { // a takeover is itself a write, so none can come between this and the commit
		return errLeaseLost
	}
	var fired []api.Event
	for _, watched := range watches {
		if watched.isRemoved {
			err := tx.Exec(`DELETE FROM alert_states WHERE alert = ? AND symbol = ?`,
				watched.alert.id, stateKey(watched.Symbol))
			if err != nil {
				return err
			}
			continue
		}
		exists, err := saveState(tx, watched.alert.id, &watched.state)
		if err != nil {
			return err
		}
		if exists { // or else it was deleted or replaced a moment ago
			fired = append(fired, watched.unsaved...)
		}
		watched.stored, watched.unsaved = watched.state, nil
	}
	return events.Append(tx, fired...)
}

// reportProblems sends one event for each alert whose problem has lasted, however many symbols have it.
func (w *watcher) reportProblems() {
	now := w.Market.Now()
	for a := range w.troubled {
		hasProblem, due := a.problemsDue(now)
		switch whole := a.whole; {
		case !hasProblem || a.hasExpired(now):
			delete(w.troubled, a)
			if whole.Reported {
				whole.Reported = false
				w.urgent[whole] = true
			}
		case len(due) > 0 && !whole.Reported && now.Unix() >= whole.ReportedAt+reportEvery:
			whole.Reported, whole.ReportedAt = true, now.Unix()
			whole.unsaved = append(whole.unsaved, a.problemEvent(due))
			w.urgent[whole] = true
		}
	}
}

// problemsDue reports whether an alert has any problem, and returns the watches whose problems have lasted.
func (a *alert) problemsDue(now time.Time) (hasProblem bool, due []*watch) {
	for _, watched := range slices.AppendSeq([]*watch{a.whole}, maps.Values(a.watches)) {
		if watched.Problem == "" {
			continue
		}
		hasProblem = true
		if !now.Before(watched.reportAt) {
			due = append(due, watched)
		}
	}
	return hasProblem, due
}

func (a *alert) problemEvent(due []*watch) api.Event {
	slices.SortFunc(due, func(a, b *watch) int { return strings.Compare(a.Symbol, b.Symbol) })
	sentence := "this alert cannot be checked."
	if due[0].Symbol != "" {
		symbols := make([]string, len(due))
		for i, watched := range due {
			symbols[i] = watched.Symbol
		}
		sentence = "this alert cannot be checked for " + listSome(symbols) + "."
	}
	event := a.event(due[0].Symbol, sentence)
	event.Reason = due[0].Problem
	return event
}
