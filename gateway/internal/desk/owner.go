package desk

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/gateway/internal/lease"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/internal/platform/wait"
)

// Of the processes on a state directory, one owns each account. It alone polls the broker and fires triggers.

const (
	// DefaultPollEvery is how often an account is polled while anything is open, unless its broker needs less.
	DefaultPollEvery = 500 * time.Millisecond
	// leaseRetry is how often a process checks whether it should take or give up an account.
	leaseRetry = 250 * time.Millisecond
	// requestCheck is how often an owner checks whether a reader in another process wants a new snapshot.
	requestCheck = 20 * time.Millisecond
)

// ownership is this process's claim to one account.
type ownership struct {
	mutex   sync.Mutex
	hold    *lease.Hold // nil unless this process is the owner
	fitness fitness
	// polledAt is when the last scheduled poll began that was not interrupted.
	polledAt time.Time
}

// claim takes the account if it has no owner, and gives it up to a process of higher rank.
// It reports whether this process now owns it.
func (d *Desk) claim(a *account) (bool, error) {
	owner := &a.owner
	owner.mutex.Lock()
	defer owner.mutex.Unlock()
	lock, rank := d.store.Lease("owner "+a.Key, leaseRetry), d.rank(a)
	if owner.hold != nil && owner.hold.Valid() && !lock.WantedAbove(rank) {
		return true, nil
	}
	if owner.hold != nil {
		owner.hold.Release()
	}
	var err error
	owner.hold, err = lock.TryAcquire(rank)
	owner.polledAt = time.Time{}
	return owner.hold != nil, d.store.Failure(err)
}

func (o *ownership) release() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.hold != nil {
		o.hold.Release()
		o.hold = nil
	}
}

func (o *ownership) held() bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.hold != nil && o.hold.Valid()
}

func (o *ownership) setFitness(found fitness) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.fitness = found
}

func (o *ownership) sincePoll() time.Duration {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return time.Since(o.polledAt)
}

func (o *ownership) setPolled(at time.Time) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.polledAt = at
}

// Watch competes to own every account, and polls those that it owns, until ctx ends. No caller can stop it.
func (d *Desk) Watch(ctx context.Context) {
	var group sync.WaitGroup
	defer group.Wait()
	watching := map[*account]context.CancelFunc{}
	for ctx.Err() == nil {
		_ = d.Join() // a fault in the database is logged by the accounts that are known
		accounts := d.known()
		for a, stop := range watching {
			if !slices.Contains(accounts, a) {
				stop()
				delete(watching, a)
			}
		}
		for _, a := range accounts {
			if watching[a] == nil && !a.lacksCredentials() {
				own, stop := context.WithCancel(ctx)
				watching[a] = stop
				group.Go(func() { d.watch(own, a) })
			}
		}
		wait.For(ctx, DefaultPollEvery)
	}
}

func (d *Desk) watch(ctx context.Context, a *account) {
	a.watched.Store(true)
	defer a.watched.Store(false)
	var helpers sync.WaitGroup
	helpers.Go(func() { d.answerReaders(ctx, a) })
	helpers.Go(func() { a.keepStreams(ctx) })
	helpers.Go(func() { a.pace(ctx, a.wake.orders) })
	helpers.Go(func() { a.pace(ctx, a.wake.prices) })
	defer a.owner.release()
	defer helpers.Wait()
	var lastProblem string
	var followUp bool
	for {
		woken := a.awaitWakeUp(ctx)
		if ctx.Err() != nil {
			return
		}
		if !d.store.Exists() {
			continue
		}
		owned, err := d.claim(a)
		if err == nil && !d.ephemeral {
			err = d.store.Announce(a.watcherName())
		}
		if owned && !woken && !followUp && a.owner.sincePoll() < a.pollEvery() {
			continue
		}
		if owned {
			err = d.Poll(ctx, a.Key)
		}
		// A stream may tell of a fill before the positions show it.
		snap := d.loadSnapshot(a)
		followUp = woken && err == nil && snap != nil && snap.Unsettled
		switch {
		case err == nil:
			lastProblem = ""
		case ctx.Err() == nil && err.Error() != lastProblem:
			lastProblem = err.Error()
			slog.Error("an account cannot be watched", "account", a.Key, "error", lastProblem)
		}
	}
}

// awaitWakeUp waits for the watcher's next turn, and reports whether a stream or a late price asked for it.
func (a *account) awaitWakeUp(ctx context.Context) bool {
	select {
	case <-a.wake.poll:
		return true
	case <-ctx.Done():
	case <-time.After(leaseRetry):
	}
	return false
}

// watcherName is announced by each process that watches the account and outlasts its caller.
func (a *account) watcherName() string { return "watcher " + a.Key }

// hasLastingWatcher reports whether any process will go on watching the account after this one's caller has gone.
func (d *Desk) hasLastingWatcher(a *account) bool {
	if !d.ephemeral {
		return true
	}
	announced, err := d.store.Announced(a.watcherName())
	return err == nil && announced
}

func (a *account) pollEvery() time.Duration { return cmp.Or(a.PollEvery, DefaultPollEvery) }

// answerReaders refreshes the snapshot when a reader in another process asks.
func (d *Desk) answerReaders(ctx context.Context, a *account) {
	var answered time.Time
	for wait.For(ctx, requestCheck) {
		asked := lease.TouchedAt(d.requestPath(a))
		if asked.Equal(answered) || !a.owner.held() {
			continue
		}
		_, err := d.refreshIfOwner(ctx, a, asked) // a failure is in the snapshot, or the reader meets it too
		if err != nil || d.loadSnapshot(a).serves(asked, 0) || asked.After(time.Now()) {
			answered = asked
		}
	}
}

// Poll is the owner's scheduled work: it reconciles an account and fires the triggers that the gateway holds.
// It does nothing if another process is the owner, and leaves the broker alone while nothing is open.
func (d *Desk) Poll(ctx context.Context, key string) error {
	a, err := d.account(key)
	if err != nil {
		return err
	}
	began := time.Now()
	remembered, err := ledger.ReadState(d.store, a.Key)
	if err == nil && remembered.Watched {
		_, err = d.asOwner(a, func() error { return d.pollUntilDone(ctx, a) })
	}
	if err == nil && !remembered.Watched {
		a.levels.Store(nil)
	}
	a.owner.setPolled(began)
	return err
}

// pollUntilDone gives way to one exit, and then waits its turn among them, so that exits cannot starve the stops.
func (d *Desk) pollUntilDone(ctx context.Context, a *account) error {
	d.preload(ctx, a, otherFilesWait)
	scheduled := task{level: priority.Watch, poll: true, firesEntries: true}
	err := d.poll(ctx, a, scheduled)
	for errors.Is(err, reconcile.ErrInterrupted) && a.owner.held() && ctx.Err() == nil {
		scheduled.level = priority.Exit
		err = d.poll(ctx, a, scheduled)
	}
	return err
}

func (d *Desk) poll(ctx context.Context, a *account, poll task) error {
	poll.Caller = api.Caller{Surface: api.Desk}
	return d.inSession(ctx, a, poll, func(s *session) error { return s.AccountErr })
}

// asOwner runs work if this process owns the account or can take it. With no Watch to keep it, it then lets go.
func (d *Desk) asOwner(a *account, work func() error) (owned bool, err error) {
	owned, err = d.claim(a)
	if !owned {
		return false, err
	}
	if !a.watched.Load() {
		defer a.owner.release()
	}
	return true, work()
}
