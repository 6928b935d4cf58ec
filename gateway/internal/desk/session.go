package desk

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/losses"
	"github.com/tickside/tickside/gateway/internal/desk/policy"
	"github.com/tickside/tickside/gateway/internal/desk/protection"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/gateway/internal/lease"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/priority"
)

// task is what a session is for.
type task struct {
	ledger.Request
	level priority.Level
	// status is set if the reply is the account's status.
	status bool
	// poll is set for the owner's own work, which fires held exits. A scheduled poll also firesEntries.
	poll, firesEntries bool
	// continuesOrders moves on the exits, and the orders that go leg by leg.
	continuesOrders bool
	// A poll for readers is dated from began, and is skipped if the broker has been read since unlessReadSince.
	began, unlessReadSince time.Time
}

// session is one command, poll or read on one account.
type session struct {
	*reconcile.Account
	protection *protection.Manager
	losses     *losses.Meter

	desk    *Desk
	account *account
	task    task
	// strategy is the run that is calling. It is zero for any other caller.
	strategy Run
	enforced *policy.Enforced
	// approved is set while something that needs no further approval is carried out.
	approved bool
	// approving is the record that an operator has just approved.
	approving *ledger.Order
	// exitsFirst is set while no read of bars may hold up the work, and lossesPostponed if one has been put off.
	exitsFirst, lossesPostponed bool
	// quoteErr is why an exit that the gateway holds has no price.
	quoteErr error
	// prices are the usable ones that this poll has read, by symbol in capitals.
	prices map[string]*quoteRead
}

func (d *Desk) newSession(ctx context.Context, a *account, task task) *session {
	s := &session{desk: d, account: a, task: task, strategy: runOf(ctx)}
	s.Account = &reconcile.Account{
		Ledger: &ledger.Ledger{
			Store: d.store.At(task.level), Key: a.Key, Now: d.now, Mode: s.mode, Request: task.Request,
		},
		Driver: a.Driver, Broker: a.Broker, Identified: &a.identified, SaveSnapshot: s.saveSnapshot,
		Terms: &a.terms, Pause: d.pause, Context: priority.With(context.WithoutCancel(ctx), task.level),
	}
	s.protection = &protection.Manager{Account: s.Account}
	s.losses = &losses.Meter{Account: s.Account}
	s.OnFill, s.StopOf = s.losses.AddFill, s.protection.EffectiveStop
	return s
}

// mode is the ledger's own while the key reaches another account.
func (s *session) mode() api.Mode {
	if s.Unavailable != nil && s.State.Binding.Mode != "" {
		return s.State.Binding.Mode
	}
	return s.Broker.Mode()
}

// lock waits for the account, and returns a session that holds it.
func (d *Desk) lock(ctx context.Context, a *account, task task) (s *session, unlock func(), err error) {
	hold, err := d.store.Lock(priority.With(ctx, task.level), "account "+a.Key)
	if err != nil {
		return nil, nil, err
	}
	return d.newSession(feed.WithLoadedOnly(lease.With(ctx, hold)), a, task), hold.Release, nil
}

// inSession reconciles an account under its lock, runs work, and commits.
func (d *Desk) inSession(ctx context.Context, a *account, task task, work func(*session) error) error {
	s, unlock, err := d.lock(ctx, a, task)
	if err != nil {
		return err
	}
	defer unlock()
	if task.poll {
		return s.runPoll(work)
	}
	err = s.run(work)
	if err == nil || s.Sent == nil {
		return err
	}
	failure := api.AsError(err)
	if failure.Code == api.Internal || failure.Code == api.StoreUnavailable || s.SwitchedMidway() {
		return s.Sent.Failure(api.OutcomeUnknown, "the broker was asked, but the outcome could not be recorded: "+
			failure.Message+". Check get_orders and get_positions before trying again").Because(err)
	}
	return err
}

// runPoll does nothing if, while it waited for the lock, the snapshot was refreshed or the account changed owner.
func (s *session) runPoll(work func(*session) error) error {
	d, a := s.desk, s.account
	refreshed := !s.task.unlessReadSince.IsZero() && d.loadSnapshot(a).serves(s.task.unlessReadSince, 0)
	if refreshed || !a.owner.held() {
		return nil
	}
	ctx, stop := d.yieldToCommands(s.Context, a, s.task.level)
	defer stop()
	s.Interruptible = ctx
	err := s.run(work)
	if err != nil && s.Interrupted() {
		return reconcile.ErrInterrupted
	}
	a.owner.setFitness(s.fitness(err))
	return err
}

func (s *session) run(work func(*session) error) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("panic: %v\n%s", panicked, debug.Stack())
		}
	}()
	if err := s.load(); err != nil {
		return err
	}
	s.expireApprovals()
	s.haltIfRestored()
	if err := s.recordHalt(); err != nil {
		return err
	}
	if err := s.reconcile(); err != nil {
		return err
	}
	err = s.checkAvailable()
	if err == nil {
		err = s.enforced.ExplainRefusal(work(s))
	}
	if err != nil && s.Request.Action != "" && !s.Request.Audited {
		failure := api.AsError(err)
		s.Audit(failure.OrderID, string(failure.Code)+": "+failure.Message)
	}
	s.announceProtection()
	s.noteFirstStops()
	if s.Readable() {
		s.account.levels.Store(new(s.heldLevels(!s.desk.readOnly)))
	}
	if failed := s.Commit(); failed != nil {
		return failed
	}
	return err
}

// load reads the ledger and the policy, under the account's lock.
func (s *session) load() error {
	if err := s.loadLedger(); err != nil {
		return err
	}
	return s.loadPolicy(true)
}

func (s *session) loadLedger() error {
	if err := s.Load(); err != nil {
		return err
	}
	if s.State.Driver != "" && s.State.Driver != s.Driver {
		return policy.OtherDriver(s.Key, s.State.Driver, s.Driver)
	}
	return s.LoadBinding()
}

// loadPolicy puts the session under the account's stored policy.
func (s *session) loadPolicy(locked bool) (err error) {
	d, a := s.desk, s.account
	process := &policy.Process{
		Store: s.Store, Key: a.Key, Driver: a.Driver, Now: d.now, File: d.config, Ephemeral: d.ephemeral,
		Rules: a.ownRules(), Broker: a.Broker, OpenPaper: d.openPaper, Cache: &a.policy,
		HasDefaults: a.hasDefaults, HasLedger: s.State.Driver != "", Locked: locked,
	}
	s.enforced, err = process.Load()
	if err != nil {
		return err
	}
	s.Policy, s.Broker, s.Unavailable = s.enforced.Policy, s.enforced.Broker, s.enforced.Unavailable
	s.AccountErr = s.Unavailable
	s.State.Driver = s.Driver
	return nil
}

// checkAvailable refuses what cannot be done without the ledger's own broker. A halt and the status always work.
// A process with no config can also resume trading, and read what is in the ledger.
func (s *session) checkAvailable() error {
	action, unconfigured := s.Request.Action, s.desk.config.Absent
	switch {
	case action == api.HaltTrading.Name, action == "" && s.task.status:
	case unconfigured && (action == "" || action == api.ResumeTrading.Name):
	default:
		return s.Unavailable
	}
	return nil
}

// reconcile starts every session under the lock: it catches up with the broker.
// A poll then fires what the gateway holds.
func (s *session) reconcile() error {
	if s.Unavailable != nil {
		return nil //nolint:nilerr // checkAvailable decides what can be done without the broker
	}
	s.exitsFirst = s.task.poll || s.Request.Action == api.ClosePosition.Name || s.Request.Action == api.Flatten.Name
	steps := []func() error{s.catchUp}
	if s.task.poll {
		steps = append(steps, s.fireExits, s.haltIfUnpriced)
	}
	if s.task.poll || s.task.continuesOrders {
		steps = append(steps, s.advanceExits, s.protection.FollowTriggers)
	}
	if s.task.poll {
		steps = append(steps, s.protection.PlaceTrailedStop, s.enforcePostponedLosses)
	}
	if s.task.firesEntries {
		steps = append(steps, s.fireEntries)
	}
	if s.task.firesEntries || s.task.continuesOrders && s.Request.Action != api.Flatten.Name {
		steps = append(steps, s.sendNextLegs)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// catchUp brings the ledger up to date with the broker, then does whatever that calls for. It places no order, so it
// never leads back to itself. A broker that cannot be read is not an error here: that is kept in AccountErr.
func (s *session) catchUp() error {
	defer func(sent *ledger.Order) { s.Sent = sent }(s.Sent) // what the desk sends by itself is not the request's doing
	if err := s.Refresh(); err != nil {
		return err
	}
	if !s.Interrupted() {
		s.account.failing.Store(!s.Readable())
	}
	p := s.protection
	for _, step := range []func() error{
		s.noteSources, s.FollowActions, p.TrackPositions, p.CancelOrphanedExits, p.EndUnlistedExits,
		p.FollowCloses, s.followExits, p.FollowTriggers, p.FollowLegs, p.TrimExits, p.EnsureBrackets,
		s.noteUncovered, s.recordEquity, s.enforceLosses,
	} {
		if !s.Readable() {
			break
		}
		if err := step(); err != nil {
			return err
		}
	}
	return s.CancelEntriesIfHalted()
}

// enforceLosses applies the loss limits, unless exits would have to wait for bars.
func (s *session) enforceLosses() error {
	s.lossesPostponed = s.exitsFirst && s.losses.MayReadBars()
	if s.lossesPostponed {
		return nil
	}
	return s.losses.Enforce()
}

// enforcePostponedLosses comes before anything that may add risk.
func (s *session) enforcePostponedLosses() error {
	s.exitsFirst = false
	if !s.lossesPostponed {
		return nil
	}
	return s.enforceLosses()
}

// announceProtection is left to a process that can see the account and its prices.
func (s *session) announceProtection() {
	if s.Readable() && !s.lacksPrices() {
		s.protection.AnnounceChanges()
	}
}
