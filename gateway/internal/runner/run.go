package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/events"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/rules"
	"github.com/tickside/tickside/internal/trading/strategy"
)

var errOvertaken = errors.New("another process has changed the run")

// run is a run in memory. Changes gather in it until commit. It is not safe for concurrent use.
type run struct {
	service *Service
	ctx     context.Context
	id      int64
	definition
	state
	revision int64

	// compiled has the costs of the account, once terms is set.
	compiled *strategy.Strategy
	terms    *backtest.Account
	// series are in the order of Symbols. They have no bars in a run that is only being stopped.
	series   []*series
	bySymbol map[string]*series
	// hedge is the last of series, or nil.
	hedge *series
	// reconciledAt is when the broker was last read, in Unix seconds.
	reconciledAt int64
	// entriesWaitUntil is when to try the entries again after a rate limit, in Unix seconds.
	entriesWaitUntil int64

	savedState string
	decisions  []decision
	changed    []*order
	events     []api.Event
	// lapsed counts the entries that have lapsed and not yet been announced.
	lapsed int

	// log is set in a replay.
	log *replayLog

	// These are reused from row to row.
	due     []*series
	closes  []strategy.Close
	intents []strategy.Intent
}

func (s *Service) newRun(ctx context.Context, id int64, defined definition) (*run, error) {
	compiled, err := strategy.Compile(defined.Spec.Strategy, defined.Spec.Data.Timeframe)
	if err != nil {
		return nil, err
	}
	r := &run{service: s, ctx: ctx, id: id, definition: defined, compiled: compiled, bySymbol: map[string]*series{}}
	for i, symbol := range defined.Symbols {
		added := &series{index: i, symbol: symbol}
		r.series, r.bySymbol[strings.ToUpper(symbol)] = append(r.series, added), added
	}
	if compiled.Hedge != nil {
		r.hedge = r.series[len(r.series)-1]
	}
	return r, nil
}

// setState makes a state the run's.
func (r *run) setState(loaded state, revision int64) {
	r.state, r.revision, r.savedState = loaded, revision, ""
	r.decisions, r.changed, r.events, r.lapsed = nil, nil, nil, 0
	if r.Totals == nil {
		r.Totals = rules.Totals{}
	}
	for i, s := range r.series {
		s.book = &r.Books[i]
	}
}

// load reads the state, unless it is the one in memory. It reports whether it did.
func (r *run) load() (bool, error) {
	rows, err := store.Query[state](r.service.Store,
		`SELECT revision, body FROM run_states WHERE run = ? AND revision != ?`, r.id, r.revision)
	if len(rows) > 0 {
		r.setState(rows[0].Body, rows[0].Seq)
		r.savedState = store.Document(r.state)
	}
	return len(rows) > 0, err
}

// commit stores all that has changed, in one transaction.
func (r *run) commit() error {
	r.dropFinishedOrders()
	body := store.Document(r.state)
	if body == r.savedState && len(r.decisions)+len(r.changed)+len(r.events) == 0 {
		return nil
	}
	err := r.service.Store.At(priority.Entry).Write(func(tx *store.Tx) error { return r.save(tx, body) })
	if err != nil {
		return err
	}
	r.revision++
	r.savedState, r.decisions, r.changed, r.events = body, r.decisions[:0], nil, nil
	return nil
}

func (r *run) save(tx *store.Tx, body string) error {
	var pace *string
	if r.OnBars {
		pace = new(store.Document(r.Pace))
	}
	saved, err := tx.Changes(`INSERT INTO run_states VALUES (?, ?, ?, ?) ON CONFLICT (run) DO UPDATE SET
		revision = excluded.revision, pace = excluded.pace, body = excluded.body
		WHERE revision = excluded.revision - 1`,
		r.id, r.revision+1, pace, body)
	if err != nil {
		return err
	}
	if saved == 0 {
		return errOvertaken
	}
	for i := range r.decisions {
		d := &r.decisions[i]
		err := tx.Exec(`INSERT OR IGNORE INTO run_decisions VALUES (?, ?, ?)`, r.id, d.bar, store.Document(d))
		if err != nil {
			return err
		}
	}
	for _, o := range r.changed {
		err := tx.Exec(`INSERT OR REPLACE INTO run_orders VALUES (?, ?, ?, ?)`, r.id, o.Bar, o.Seq, store.Document(o))
		if err != nil {
			return err
		}
	}
	if r.Ended {
		if err := tx.Exec(`DELETE FROM run_symbols WHERE run = ?`, r.id); err != nil {
			return err
		}
	}
	return events.Append(tx, r.events...)
}

// touch has an order stored by the next commit.
func (r *run) touch(o *order) {
	if !slices.Contains(r.changed[max(0, len(r.changed)-len(r.Orders)):], o) {
		r.changed = append(r.changed, o)
	}
}

func (r *run) dropFinishedOrders() {
	r.Orders = slices.DeleteFunc(r.Orders, func(o *order) bool { return o.Priced && !o.waiting() })
}

// deskContext commits, as must be done before any call to the desk, and returns the context for the call.
func (r *run) deskContext() (context.Context, error) {
	ctx := api.WithCaller(r.ctx, api.Caller{Key: r.Requester, Surface: api.Desk, RequestID: "run-" + r.RunID})
	calling := desk.Run{ID: r.RunID, OnBars: r.OnBars}
	if r.Approval != nil && r.LastBar != nil { // it decides on no bar until it is approved
		calling.ApprovedFor = r.Mode
	}
	return desk.WithRun(ctx, calling), r.commit()
}

func (r *run) account() api.AccountRef { return api.AccountRef{AccountKey: r.AccountKey} }

func (r *run) now() int64 { return r.service.Now().Unix() }

// announce logs a strategy event. These go to a person's phone, so each must be worth that.
func (r *run) announce(symbol, reason, format string, args ...any) {
	r.events = append(r.events, api.Event{
		Type: api.StrategyEvent, Time: r.service.Now().UTC(), AccountKey: r.AccountKey, Mode: r.Mode, RunID: r.RunID,
		Symbol: symbol, Reason: reason, Message: "Run " + r.RunID + ": " + fmt.Sprintf(format, args...),
	})
}

// hasMismatch reports whether the broker's position in some symbol was last seen to differ from the run's.
func (r *run) hasMismatch() bool {
	return slices.ContainsFunc(r.series, func(s *series) bool { return s.Mismatch != "" })
}

// traded are the series that the rules are judged on.
func (r *run) traded() []*series {
	if r.hedge != nil {
		return r.series[:len(r.series)-1]
	}
	return r.series
}

// funds values the run at its books' latest prices. A holding counts at the price that it could be closed at.
func (r *run) funds() strategy.Funds {
	equity, tiedUp := r.Cash.InexactFloat64(), 0.0
	for _, s := range r.series {
		if s.Quantity.IsZero() {
			continue
		}
		units := s.Quantity.InexactFloat64()
		price := s.closingPrice(units > 0)
		equity += float64(units * (price - s.Average) * s.Rate)
		tiedUp += max(units, -units) * price * s.Rate / max(1, s.terms.Leverage)
	}
	return strategy.Funds{Equity: equity, Free: equity - tiedUp, Shared: len(r.series) > 1}
}

func timeOf(unix int64) time.Time { return time.Unix(unix, 0).UTC() }

func timeText(unix int64) string { return timeOf(unix).Format(time.RFC3339) }
