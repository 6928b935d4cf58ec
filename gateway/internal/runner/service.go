package runner

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/barclose"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/platform/memory"
)

// checkEvery is how often a process looks for runs to take over or give up, and for new fills.
const checkEvery = 500 * time.Millisecond

// Options configure a Service.
type Options struct {
	Store     *store.Store
	Desk      *desk.Desk
	Market    *marketdata.Market
	Scheduler *barclose.Scheduler
	Now       func() time.Time
}

// Service answers the operations of strategy runs, and drives those of the accounts that this process owns.
type Service struct {
	Options
	// changed wakes Watch when this process has started or stopped a run.
	changed chan struct{}
	// backtests bounds the memory of those that are made for a start or for a drift.
	backtests *memory.Budget
}

// New returns a service, without touching the disk.
func New(options Options) *Service {
	const backtestBytes, longestWait = 256 << 20, 20 * time.Second
	return &Service{
		Options: options, changed: make(chan struct{}, 1), backtests: memory.NewBudget(backtestBytes, longestWait),
	}
}

func signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// find returns the run of a runID with its state, or nil.
func (s *Service) find(ctx context.Context, runID string) (*run, error) {
	return s.open(ctx, `SELECT id, definition FROM runs WHERE name = ?`, runID)
}

func (s *Service) open(ctx context.Context, query string, key any) (*run, error) {
	rows, err := store.Query[definition](s.Store, query, key)
	if len(rows) == 0 {
		return nil, err
	}
	r, err := s.newRun(ctx, rows[0].Seq, rows[0].Body)
	if err != nil {
		return nil, err
	}
	_, err = r.load()
	return r, err
}

func notFound(runID string) error {
	return api.Errorf(api.NotFound, "there is no run %q; get_strategies lists them", runID).At("runID")
}

// locked runs work while no other goroutine or process can change the run.
func (r *run) locked(work func() error) error {
	hold, err := r.service.Store.Lock(r.ctx, "run "+r.RunID)
	if err != nil {
		return err
	}
	defer hold.Release()
	return work()
}

// activeRun is a run that has not ended, with what shows that it needs a turn.
type activeRun struct {
	Account string `json:"account"`
	// Revision is its state's, and Ledger the newest transaction of its account.
	Revision int64 `json:"revision"`
	Ledger   int64 `json:"ledger"`
}

const selectActive = `SELECT id, json_object('account', account, 'revision', revision,
		'ledger', (SELECT ifnull(max(seq), 0) FROM transactions WHERE transactions.account = runs.account))
	FROM runs JOIN run_states ON run = id WHERE id IN (SELECT run FROM run_symbols)`

// driven is a run that this process drives.
type driven struct {
	last  activeRun
	nudge chan struct{}
	stop  context.CancelFunc
}

// Watch drives the runs of the accounts that this process owns, until ctx ends.
func (s *Service) Watch(ctx context.Context) {
	var group sync.WaitGroup
	defer group.Wait()
	driving := map[int64]*driven{}
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.changed:
		case <-ticker.C:
		}
		owned, err := s.ownedRuns()
		if err != nil { // the desk logs a fault in the database
			continue
		}
		for id, d := range driving {
			if _, isOwned := owned[id]; !isOwned {
				d.stop()
				delete(driving, id)
			}
		}
		for id, active := range owned {
			if driving[id] == nil {
				own, stop := context.WithCancel(ctx)
				d := &driven{last: active, nudge: make(chan struct{}, 1), stop: stop}
				driving[id] = d
				group.Go(func() { s.drive(own, id, d.nudge) })
			}
			if d := driving[id]; d.last != active {
				d.last = active
				signal(d.nudge)
			}
		}
	}
}

func (s *Service) ownedRuns() (map[int64]activeRun, error) {
	if !s.Store.Exists() {
		return nil, nil
	}
	rows, err := store.Query[activeRun](s.Store, selectActive)
	owned, owns := map[int64]activeRun{}, map[string]bool{}
	for _, row := range rows {
		account := row.Body.Account
		if _, asked := owns[account]; !asked {
			owns[account] = s.Desk.RunsStrategies(account)
		}
		if owns[account] {
			owned[row.Seq] = row.Body
		}
	}
	return owned, err
}

// drive takes a run's turns until ctx ends.
func (s *Service) drive(ctx context.Context, id int64, nudge <-chan struct{}) {
	for ctx.Err() == nil {
		r, err := s.open(ctx, `SELECT id, definition FROM runs WHERE id = ?`, id)
		if r != nil && err == nil {
			newFollower(r).follow(nudge)
			return
		}
		slog.Error("a strategy run cannot be read", "run", id, "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(time.Minute):
		}
	}
}
