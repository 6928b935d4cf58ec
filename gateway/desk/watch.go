package desk

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
)

const defaultPollEvery = 500 * time.Millisecond

// Watch looks at every account that has anything open, until ctx ends. No
// caller can stop it. Each process on a state directory watches, so it goes on
// for as long as any of them runs.
func (d *Desk) Watch(ctx context.Context) {
	var group sync.WaitGroup
	for _, a := range d.accounts {
		group.Go(func() { d.watch(ctx, a) })
	}
	group.Wait()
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
