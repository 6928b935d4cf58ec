package notify

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/events"
	"github.com/tickside/tickside/gateway/internal/lease"
	"github.com/tickside/tickside/gateway/internal/store"
)

const (
	// batchEvents is how many events are read at once, and so the most that a digest covers.
	batchEvents = 10_000

	// A person gets messageBurst messages at once, and then one every messageEvery.
	messageBurst = 5
	messageEvery = 12 * time.Second

	// The wait before a retry grows by half each time. A webhook's starts short, as the next event waits behind it.
	firstWebhookRetry = 25 * time.Millisecond
	firstMessageRetry = time.Second
	longestRetry      = 30 * time.Second
)

var errLeaseLost = errors.New("another process has taken over")

// delivery sends one receiver its events, while this process holds that receiver's lease.
type delivery struct {
	*Receiver
	store    *store.Store
	hold     *lease.Hold
	progress progress
	messages *rate.Limiter
	// retryAfter is the wait before the next attempt; 0 if the last one succeeded.
	retryAfter time.Duration
}

// catchUp sends what is waiting in the log, until that is done or an attempt fails.
func (d *delivery) catchUp(ctx context.Context) error {
	for !d.forPerson || d.messages.Tokens() >= 1 {
		batch, err := events.After(d.store, d.progress.Delivered, d.batchSize())
		if err != nil || len(batch) == 0 {
			return err
		}
		if end := d.progress.DigestEnd; end >= batch[0].ID {
			batch = slices.DeleteFunc(batch, func(event api.Event) bool { return event.ID > end })
		}
		last := batch[len(batch)-1].ID
		wanted := slices.DeleteFunc(batch, func(event api.Event) bool { return !d.wants(event) })
		if err := d.sendBatch(ctx, wanted); err != nil {
			return err
		}
		d.progress.Delivered = last // stored with the next delivery
	}
	return nil
}

// batchSize is small for a webhook, which would otherwise read a long backlog again after each failure.
func (d *delivery) batchSize() int {
	if d.forPerson {
		return batchEvents
	}
	return 32
}

func (d *delivery) sendBatch(ctx context.Context, wanted []api.Event) error {
	retriesDigest := len(wanted) > 0 && d.progress.DigestEnd >= wanted[0].ID
	if retriesDigest || d.forPerson && float64(len(wanted)) > d.messages.Tokens() {
		d.progress.DigestEnd = wanted[len(wanted)-1].ID
		if err := d.save(); err != nil {
			return err
		}
		return d.deliver(ctx, wanted)
	}
	for i := range wanted {
		if err := d.deliver(ctx, wanted[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

// deliver makes one attempt, and stores how it went.
func (d *delivery) deliver(ctx context.Context, message []api.Event) error {
	if !d.hold.Valid() {
		return errLeaseLost
	}
	if err := d.send(ctx, message); err != nil {
		return d.failed(ctx, err)
	}
	d.messages.Allow()
	d.retryAfter = 0
	d.progress = progress{Delivered: message[len(message)-1].ID}
	return d.save()
}

// failed schedules a retry. A receiver that stays down is logged and stored once.
func (d *delivery) failed(ctx context.Context, err error) error {
	first := firstWebhookRetry
	if d.forPerson {
		first = firstMessageRetry
	}
	d.retryAfter = min(max(first, d.retryAfter*3/2), longestRetry)
	lasting := d.retryAfter >= firstMessageRetry || errors.Is(err, errGone)
	if !lasting || d.progress.Problem != "" || ctx.Err() != nil {
		return err
	}
	slog.Warn("notifications are not being delivered", "receiver", d.Kind, "error", err.Error())
	d.progress.Problem = err.Error()
	return errors.Join(err, d.save())
}

func (d *delivery) save() error {
	return d.store.Write(func(tx *store.Tx) error {
		if !d.hold.Valid() {
			return errLeaseLost
		}
		return saveProgress(tx, d.ID, d.progress)
	})
}
