// Package cache keeps a service's answers for a short time, and merges concurrent requests.
package cache

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
)

type refreshKey struct{}

// WithRefresh returns a context under which, if force is set, a Cache fetches anew.
func WithRefresh(ctx context.Context, force bool) context.Context {
	if !force {
		return ctx
	}
	return context.WithValue(ctx, refreshKey{}, true)
}

// Refreshing reports whether ctx asks for new answers.
func Refreshing(ctx context.Context) bool { return ctx.Value(refreshKey{}) != nil }

// Cache keeps answers for a time, and merges concurrent requests for one key.
// Errors are not kept. Values are shared, so they are read-only. Do not keep
// orders or positions in one: the desk needs them as they are now.
type Cache[Key comparable, Value any] struct {
	// TTL counts from the start of the fetch.
	TTL time.Duration
	// Size is the most entries kept (default: 1024).
	Size int
	// Stable ignores WithRefresh. It is for what is costly and no price, such as a list of instruments.
	Stable bool

	mu      sync.Mutex
	entries map[Key]*entry[Value]
}

type entry[Value any] struct {
	started time.Time
	waiting int
	cancel  context.CancelFunc
	done    chan struct{}
	// finished is set under the cache's lock, after value and err.
	finished bool
	value    Value
	err      error
}

// Get returns the value of key, from fetch if need be. The fetch goes on for as long as any caller waits.
func (c *Cache[Key, Value]) Get(
	ctx context.Context, key Key, fetch func(context.Context) (Value, error),
) (value Value, err error) {
	if ctx.Err() != nil {
		return value, api.AsError(ctx.Err())
	}
	c.mu.Lock()
	e := c.entries[key]
	if e == nil || c.expired(e) || !c.Stable && Refreshing(ctx) {
		e = c.start(ctx, key, fetch)
	}
	e.waiting++
	c.mu.Unlock()

	select {
	case <-e.done:
		return e.value, e.err
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	e.waiting--
	if e.waiting == 0 && !e.finished {
		e.cancel()
		c.drop(key, e)
	}
	return value, api.AsError(ctx.Err())
}

// Clear forgets everything, so that no later Get sees a fetch that began before.
func (c *Cache[Key, Value]) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.entries)
}

func (c *Cache[Key, Value]) expired(e *entry[Value]) bool {
	return e.finished && time.Since(e.started) >= c.TTL
}

func (c *Cache[Key, Value]) drop(key Key, e *entry[Value]) {
	if c.entries[key] == e {
		delete(c.entries, key)
	}
}

func (c *Cache[Key, Value]) start(
	ctx context.Context, key Key, fetch func(context.Context) (Value, error),
) *entry[Value] {
	c.evict()
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	e := &entry[Value]{started: time.Now(), cancel: cancel, done: make(chan struct{})}
	c.entries[key] = e
	go func() {
		defer func() {
			// No handler is above this goroutine, so a panic would end the gateway.
			if cause := recover(); cause != nil {
				e.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			cancel()
			c.mu.Lock()
			defer c.mu.Unlock()
			e.finished = true
			if e.err != nil {
				c.drop(key, e)
			}
			close(e.done)
		}()
		e.value, e.err = fetch(ctx)
	}()
	return e
}

// evict drops what has expired and, if the cache is still full, the oldest entry.
func (c *Cache[Key, Value]) evict() {
	const defaultSize = 1024
	if c.entries == nil {
		c.entries = map[Key]*entry[Value]{}
	}
	var oldest *entry[Value]
	var oldestKey Key
	for key, e := range c.entries {
		if c.expired(e) {
			delete(c.entries, key)
		} else if oldest == nil || e.started.Before(oldest.started) {
			oldest, oldestKey = e, key
		}
	}
	if len(c.entries) >= cmp.Or(c.Size, defaultSize) {
		delete(c.entries, oldestKey)
	}
}
