package desk

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
)

const defaultPollEvery = 500 * time.Millisecond

// Watch looks at every account that has anything open, until ctx ends. No
// caller can stop it. Each process on a state directory watches, so it goes on
// for as long as any of them runs.
func (d *Desk) Watch(ctx context.Context) {
	var group sync.WaitGroup
	defer group.Wait()
	watching := map[*account]context.CancelFunc{}
	for {
		_ = d.Join() // a fault in the database is logged by the accounts that are known
		accounts := d.known()
		for a, stop := range watching {
			if !slices.Contains(accounts, a) {
				stop()
				delete(watching, a)
			}
		}
		for _, a := range accounts {
			// A process with no config has no broker's credentials.
			if watching[a] == nil && (!a.unconfigured || a.Driver == config.PaperDriver) {
				own, stop := context.WithCancel(ctx)
				watching[a] = stop
				group.Go(func() { d.watch(own, a) })
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(defaultPollEvery):
		}
	}
}

func (d *Desk) watch(ctx context.Context, a *account) {
	ticker := time.NewTicker(cmp.Or(a.PollEvery, defaultPollEvery))
	defer ticker.Stop()
	var problem string
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		was := problem
		if problem = ""; !d.store.Exists() {
			continue
		}
		if err := d.look(ctx, a); err != nil && ctx.Err() == nil {
			if problem = err.Error(); problem != was {
				slog.Error("an account cannot be watched", "account", a.Key, "error", problem)
			}
		}
	}
}

// look reconciles an account, unless nothing is open: then its broker is left alone.
func (d *Desk) look(ctx context.Context, a *account) error {
	remembered, err := loadState(d.store, a.Key)
	if err != nil || !remembered.Watched {
		return err
	}
	return d.inSession(ctx, a, request{caller: api.Caller{Surface: api.Desk}}, func(s *session) error { return s.unread })
}
