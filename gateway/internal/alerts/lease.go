package alerts

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/internal/platform/wait"
)

// retryTicks is how many ticks pass before the alerts are loaded again after a failure.
const retryTicks = 4

var errLeaseLost = errors.New("another process has taken over the alerts")

// presence is the name under which a lasting process announces a source of prices, or for "" itself.
func presence(source string) string { return "alerts " + source }

// unwatchedWarning has a sentence unless a lasting process with those sources of prices is running.
func (svc *Service) unwatchedWarning(sources []string) []string {
	isUnwatched := func(source string) bool {
		if !svc.Ephemeral && (source == "" || slices.Contains(svc.sources, source)) {
			return false
		}
		running, _ := svc.Store.Announced(presence(source)) // if that cannot be told, it is best to warn
		return !running
	}
	switch {
	case isUnwatched(""):
		return []string{"No persistent gateway is running, so alerts are checked only while a tickside process is " +
			"running, and catch up when one next starts. To get alerts on time, keep tickside serve running with the " +
			"same --state-dir, --data and feeds."}
	case slices.ContainsFunc(sources, isUnwatched):
		return []string{"No persistent gateway has the bar files or feeds that alerts were set on, so they may go " +
			"unchecked. Restart tickside serve with that --data and those feeds."}
	}
	return nil
}

// Watch competes for the lease, and checks the alerts while it holds it, until ctx ends.
func (svc *Service) Watch(ctx context.Context) {
	claim := &claim{Service: svc}
	// A single command ends before its first tick, and so never starts to read the alerts' prices.
	if svc.Ephemeral {
		wait.For(ctx, svc.tick)
	}
	var logged string
	for ctx.Err() == nil {
		err := claim.watchIfFree(ctx)
		if err == nil {
			logged = ""
			wait.For(ctx, svc.tick)
			continue
		}
		if err.Error() != logged && ctx.Err() == nil {
			logged = err.Error()
			slog.Warn("alerts are not being checked by this process", "error", logged)
		}
		wait.For(ctx, retryTicks*svc.tick)
	}
}

// claim is this process's standing in the contest for the lease.
type claim struct {
	*Service
	isAnnounced bool
	revision    revision
	// rank puts first a process that has every alert's source of prices, and then one that lasts.
	rank priority.Level
}

// refresh reads the alerts' revision, and ranks the process again if that has changed.
func (c *claim) refresh() error {
	current, err := readRevision(c.Store)
	if err != nil || current == c.revision {
		return err
	}
	sources, err := readSources(c.Store)
	if err != nil {
		return err
	}
	c.revision, c.rank = current, 1
	if !slices.ContainsFunc(sources, func(source string) bool { return !slices.Contains(c.sources, source) }) {
		c.rank += 2
	}
	if !c.Ephemeral {
		c.rank++
	}
	return nil
}

func (c *claim) announce() error {
	if c.Ephemeral || c.isAnnounced {
		return nil
	}
	for _, source := range append([]string{""}, c.sources...) {
		if err := c.Store.Announce(presence(source)); err != nil {
			return err
		}
	}
	c.isAnnounced = true
	return nil
}

// watchIfFree checks the alerts for as long as there are some and this process should. It never creates the database.
func (c *claim) watchIfFree(ctx context.Context) error {
	if !c.Store.Exists() {
		return nil
	}
	if err := errors.Join(c.announce(), c.refresh()); err != nil || c.revision.count == 0 {
		return err
	}
	lock := c.Store.Lease("alerts", c.tick)
	hold, err := lock.TryAcquire(c.rank)
	if hold == nil {
		return err
	}
	defer hold.Release()
	// After any failure the watcher is thrown away, so what it judged but did not store is judged again.
	w := newWatcher(ctx, c.Service, hold)
	defer w.close()
	for ctx.Err() == nil && c.revision.count > 0 && !lock.WantedAbove(c.rank) {
		if !hold.Valid() {
			return errLeaseLost
		}
		err := w.runTick(c.revision)
		if err == nil {
			err = c.refresh()
		}
		if err != nil {
			return err
		}
	}
	return w.save(true)
}
