package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/barclose"
	"github.com/tickside/tickside/internal/trading/backtest"
)

const (
	// rowsPerTurn bounds how long a turn holds the run's lock, and how many decisions a commit has.
	rowsPerTurn = 512
	// longestSleep bounds a timer, because timers stop while the machine is suspended.
	longestSleep = 30 * time.Second
	// failingFor is how long turns must fail before a person is told.
	failingFor = time.Minute
)

// follower drives one run by the bars of the scheduler.
type follower struct {
	*run
	*reader
	// failingSince is when its turns began to fail. failureAnnounced is set once a person has been told.
	failingSince     time.Time
	failureAnnounced bool
}

func newFollower(r *run) *follower { return &follower{run: r, reader: newReader(r)} }

// follow takes a turn whenever there may be something to do, until the run's context ends.
func (f *follower) follow(nudge <-chan struct{}) {
	defer f.subscription.Close()
	for {
		var timer <-chan time.Time
		if wait, isNeeded := f.takeTurn(); isNeeded {
			timer = time.After(min(wait, longestSleep))
		}
		select {
		case <-f.ctx.Done():
			return
		case <-f.subscription.Ready():
		case <-nudge:
		case <-timer:
		}
	}
}

// Turn does all that a run can do now, as a process that had just taken over its account would.
func (s *Service) Turn(ctx context.Context, runID string) error {
	r, err := s.find(ctx, runID)
	if r == nil || err != nil {
		return cmp.Or(err, notFound(runID))
	}
	f := newFollower(r)
	defer f.subscription.Close()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-f.subscription.Ready():
		}
		for wait, isNeeded := f.takeTurn(); isNeeded && wait == 0; {
			wait, isNeeded = f.takeTurn()
		}
		isUnread := func(feed *followed) bool { return feed.update.Snapshot == nil }
		if f.Status != api.RunRunning || !f.failingSince.IsZero() || !slices.ContainsFunc(f.feeds, isUnread) {
			return nil
		}
	}
}

// takeTurn does what can be done now. It says how long to wait before the next, if nothing else calls for one.
func (f *follower) takeTurn() (wait time.Duration, isNeeded bool) {
	var more bool
	err := f.locked(func() (err error) {
		defer func() {
			if panicked := recover(); panicked != nil {
				err = fmt.Errorf("panic: %v\n%s", panicked, debug.Stack())
				f.revision = 0 // what is in memory cannot be trusted
			}
			if err != nil {
				f.noteFailure(err)
			}
		}()
		more, err = f.turn()
		return err
	})
	switch {
	case err != nil:
		return min(barclose.RetryAfter(f.service.Now().Sub(f.failingSince)), 5*time.Second), true
	case more:
		return 0, true
	}
	return f.nextTurn()
}

func (f *follower) turn() (more bool, err error) {
	reloaded, err := f.load()
	if err == nil && f.Status == api.RunPendingApproval {
		reloaded, err = true, f.followApproval()
	}
	if err != nil || f.Ended || f.Status == api.RunPendingApproval {
		return false, err
	}
	if err := f.loadAccount(); err != nil {
		return false, err
	}
	if f.Status == api.RunStopped {
		return false, f.windDown()
	}
	f.Waiting = ""
	f.readBars(reloaded)
	if err := f.catchUp(); err != nil {
		return false, err
	}
	more, err = f.advance(rowsPerTurn, f.isComplete)
	if err == nil && !more {
		err = f.actBetweenBars()
	}
	if err != nil {
		return false, err
	}
	f.announceLapses()
	f.failingSince, f.failureAnnounced, f.Problem = time.Time{}, false, ""
	return more, f.commit()
}

// loadAccount reads the account's costs, once.
func (r *run) loadAccount() error {
	if r.terms != nil {
		return nil
	}
	terms, err := r.service.Desk.GetAccountTerms(r.ctx, &api.AccountTermsRequest{AccountRef: r.account()})
	if err != nil {
		return err
	}
	account, err := backtest.NewAccount(*terms)
	if err == nil {
		r.useAccount(account)
	}
	return err
}

// catchUp books what has happened since the last turn. Before a decision, it has the broker read first.
func (f *follower) catchUp() error {
	if err := f.bookFills(); err != nil {
		return err
	}
	row, found := f.nextRow()
	isOpen := slices.ContainsFunc(f.series, func(s *series) bool { return !s.Quantity.IsZero() || f.hasOrderIn(s) })
	inDoubt := f.hasMismatch() || slices.ContainsFunc(f.series, func(s *series) bool { return s.MayBeGone })
	if isOpen && (f.reconciledAt == 0 || found && f.isComplete(row)) || inDoubt && f.now() >= f.reconciledAt+patience {
		return f.reconcile()
	}
	return f.settleAll()
}

// actBetweenBars does what does not wait for another bar.
func (f *follower) actBetweenBars() error {
	if f.OnBars && f.Pace.OpensBefore != 0 { // a restart has found an open unfinished, and its bars are not read yet
		return nil
	}
	steps := []func() error{f.repeatCancels, f.balanceHedges, f.placeLevels}
	if !f.OnBars {
		steps = []func() error{f.repeatCancels, f.openOnWall, f.balanceHedges, f.placeLevels}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// nextTurn is how long until the run has something to do that no bar or fill will announce.
func (f *follower) nextTurn() (wait time.Duration, isNeeded bool) {
	const retry = time.Second
	isWaiting := slices.ContainsFunc(f.Orders, func(o *order) bool {
		return o.waiting() && (!o.Sent || o.Cancelled || !o.isEntry() || o.Sized == nil || !o.Sized.Resting)
	})
	switch {
	case f.Ended || f.Status == api.RunPendingApproval:
		return 0, false
	case f.Status == api.RunStopped || f.isAwaitingBars():
		return retry, true
	case f.OnBars || f.LastBar == nil:
		return 0, false
	}
	at := opening{start: f.OpensAt, date: f.hours().DateOf(f.OpensAt), isStale: f.now() >= f.LapsesAt}
	if !isWaiting && !f.hasWorkAt(&at) && !slices.ContainsFunc(f.series, (*series).owesLevels) {
		return longestSleep, f.hasMismatch()
	}
	if opens := f.hours().NextOpen(max(f.OpensAt, f.now())); opens > f.now() {
		return timeOf(opens).Sub(f.service.Now()), true
	}
	return retry, true
}

// noteFailure stores why a turn failed, with all that it had done until then.
func (f *follower) noteFailure(err error) {
	if f.ctx.Err() != nil {
		return
	}
	now, problem := f.service.Now(), api.AsError(err).Message
	if f.failingSince.IsZero() {
		f.failingSince = now
		slog.Warn("a strategy run is held up", "run", f.RunID, "error", err.Error())
	}
	if f.revision == 0 || errors.Is(err, errOvertaken) {
		f.revision = 0
		return
	}
	if !f.failureAnnounced && now.Sub(f.failingSince) >= failingFor {
		f.failureAnnounced = true
		f.announce("", "failing", "it has been unable to continue since %s, and keeps trying: %s",
			timeText(f.failingSince.Unix()), problem)
	}
	f.Problem = problem
	if f.commit() != nil {
		f.revision = 0
	}
}
