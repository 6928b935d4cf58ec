// Package memory bounds what requests may hold at once, and recycles their buffers.
package memory

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tickside/tickside/api"
)

const (
	// freeBytes is about what a connection costs anyway, so it needs no reservation.
	freeBytes = 64 << 10
	// Reservations up to lightBytes have their own pool, so they never queue behind heavy ones.
	lightBytes     = 4 << 20
	lightPoolBytes = 48 << 20
)

// Budget hands out reservations of memory, first come first served. A nil Budget has no bound.
type Budget struct {
	light, heavy   *semaphore.Weighted
	heavyPoolBytes int64
	maxWait        time.Duration
}

// NewBudget returns a budget whose callers wait at most maxWait for their reservation.
func NewBudget(heavyPoolBytes int64, maxWait time.Duration) *Budget {
	return &Budget{
		semaphore.NewWeighted(lightPoolBytes),
		semaphore.NewWeighted(heavyPoolBytes),
		heavyPoolBytes,
		maxWait,
	}
}

// Reserve waits for a reservation of size bytes; one larger than the pool takes all of
// it. A caller must not ask one Budget for a second reservation while it holds one.
// Releasing twice does no harm.
func (b *Budget) Reserve(ctx context.Context, size int64) (release func(), err error) {
	held, err := b.take(ctx, size)
	return held.release, err
}

// reservation is part of a pool.
type reservation struct {
	pool *semaphore.Weighted
	size int64
}

// shrink gives back all but size bytes.
func (s *reservation) shrink(size int64) {
	if s != nil && size < s.size {
		s.pool.Release(s.size - size)
		s.size = size
	}
}

func (s *reservation) release() { s.shrink(0) }

// take returns nil for a reservation that is free.
func (b *Budget) take(ctx context.Context, size int64) (*reservation, error) {
	if b == nil || size <= freeBytes {
		return nil, nil
	}
	pool := b.light
	if size > lightBytes {
		pool, size = b.heavy, min(size, b.heavyPoolBytes)
	}
	if !pool.TryAcquire(size) {
		waiting, cancel := context.WithTimeout(ctx, b.maxWait)
		defer cancel()
		if pool.Acquire(waiting, size) != nil {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return nil, api.Errorf(
				api.Overloaded,
				"the server is busy with other large requests and had no memory for this one within %s; "+
					"try again, or send less",
				b.maxWait,
			)
		}
	}
	return &reservation{pool, size}, nil
}
