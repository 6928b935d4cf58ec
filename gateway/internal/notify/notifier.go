package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/platform/wait"
)

const (
	// checkEvery is how often the log is read for new events, and a lease that another process holds is tried.
	checkEvery = 200 * time.Millisecond
	// stopGrace is how long a process that is stopping goes on delivering, so that a single command's events leave too.
	stopGrace = 2 * time.Second
)

// Notifier serves the receivers of one config. Of the processes that share a receiver, one sends to it at a time.
type Notifier struct {
	store     *store.Store
	receivers []*Receiver
}

// New returns a notifier, without touching the store. Its writes wait behind those of orders.
func New(db *store.Store, receivers []*Receiver) *Notifier {
	return &Notifier{store: db.At(priority.Read), receivers: receivers}
}

// Register gives each new receiver its place in the log. Call it before anything can add an event.
func (n *Notifier) Register() {
	for _, receiver := range n.receivers {
		if _, err := loadProgress(n.store, receiver.ID); err != nil {
			slog.Warn("a receiver of notifications cannot be stored", "receiver", receiver.Kind, "error", err.Error())
		}
	}
}

// Run delivers events until stop ends.
func (n *Notifier) Run(stop context.Context) {
	sending, cancel := context.WithCancel(context.WithoutCancel(stop))
	defer cancel()
	context.AfterFunc(stop, func() { time.AfterFunc(stopGrace, cancel) })
	var group sync.WaitGroup
	for _, receiver := range n.receivers {
		group.Go(func() {
			for {
				err := n.serve(stop, sending, receiver)
				if errors.Is(err, errGone) || !wait.For(stop, checkEvery) {
					return
				}
			}
		})
	}
	group.Wait()
}

// serve delivers to one receiver for as long as it has the lease. It returns at once if another process has that.
func (n *Notifier) serve(stop, sending context.Context, receiver *Receiver) error {
	hold, err := n.store.Lease("notify "+receiver.ID, checkEvery).TryAcquire(priority.Read)
	if hold == nil {
		return err
	}
	defer hold.Release()
	d := &delivery{
		Receiver: receiver, store: n.store, hold: hold, messages: rate.NewLimiter(rate.Every(messageEvery), messageBurst),
	}
	d.progress, err = loadProgress(n.store, receiver.ID)
	if err != nil {
		return err
	}
	for hold.Valid() {
		if err := d.catchUp(sending); errors.Is(err, errGone) {
			return err
		}
		if wait.For(stop, cmp.Or(d.retryAfter, checkEvery)) {
			continue
		}
		if d.retryAfter == 0 {
			return d.catchUp(sending)
		}
		break
	}
	return nil
}

// Checks says how each receiver stands, for tickside doctor. With sendTest, it sends each one a test event.
func (n *Notifier) Checks(ctx context.Context, sendTest bool) []api.Check {
	checks := make([]api.Check, len(n.receivers))
	var group sync.WaitGroup
	for i, receiver := range n.receivers {
		group.Go(func() {
			checks[i] = n.check(ctx, receiver, sendTest)
			checks[i].Subject = fmt.Sprintf("notify[%d], %s", i, receiver.Kind)
		})
	}
	group.Wait()
	return checks
}

func (n *Notifier) check(ctx context.Context, receiver *Receiver, sendTest bool) api.Check {
	if sendTest {
		if err := receiver.SendTest(ctx); err != nil {
			return api.Check{Detail: "the test was not delivered: " + err.Error()}
		}
		return api.Check{OK: true, Detail: "it accepted a test"}
	}
	stored, err := loadProgress(n.store, receiver.ID)
	switch {
	case err != nil:
		return api.Check{Detail: api.AsError(err).Message}
	case stored.Problem != "":
		return api.Check{Detail: "events are waiting, because the last attempt failed: " + stored.Problem}
	}
	return api.Check{OK: true, Detail: "no delivery has failed; --notify-test sends it a test"}
}
