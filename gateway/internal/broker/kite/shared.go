package kite

import (
	"context"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// sharedFor is how long one reconciliation may go on using a reply.
const sharedFor = time.Second

// sharedReplies are the replies of one reconciliation, by path. They expire together, so that they stay in the order
// in which they were read: orders before positions.
type sharedReplies struct {
	since  time.Time
	byPath map[string]any
}

// getShared is get, but gives the reply that this reconciliation has already had, if any.
func getShared[Data any](ctx context.Context, b *Broker, path string) (Data, error) {
	replies := sharedRepliesOf(ctx)
	if data, ok := replies.byPath[path].(Data); ok {
		return data, nil
	}
	data, err := get[Data](ctx, b, path)
	if err == nil {
		replies.byPath[path] = data
	}
	return data, err
}

func sharedRepliesOf(ctx context.Context) *sharedReplies {
	reads := broker.SharedReadsOf(ctx)
	if reads == nil {
		return &sharedReplies{byPath: map[string]any{}}
	}
	replies, ok := reads.Kept.(*sharedReplies)
	if !ok {
		replies = &sharedReplies{byPath: map[string]any{}}
		reads.Kept = replies
	}
	return replies
}

// dropOldReplies comes before each read of the orders.
func dropOldReplies(ctx context.Context, now time.Time) {
	if replies := sharedRepliesOf(ctx); now.Sub(replies.since) >= sharedFor {
		clear(replies.byPath)
		replies.since = now
	}
}

// readAllAfter is readAll for an account that is no older than the trades.
func (b *Broker) readAllAfter(ctx context.Context, trades []trade) (*orderBook, portfolio, error) {
	replies := sharedRepliesOf(ctx)
	orders, _ := replies.byPath["/orders"].([]order)
	unseen := map[string]api.Decimal{}
	for _, t := range trades {
		unseen[t.OrderID] = unseen[t.OrderID].Add(t.Quantity)
	}
	for _, o := range orders {
		unseen[o.ID] = unseen[o.ID].Sub(o.Filled)
	}
	for _, quantity := range unseen {
		if quantity.IsPositive() {
			clear(replies.byPath)
		}
	}
	return b.readAll(ctx)
}
