// Package priority orders the gateway's work, so that an exit never waits behind a queue of entries or reads.
package priority

import (
	"context"
	"slices"
	"sync"
)

// Level is how urgent some work is. A higher level goes first.
type Level int

// The levels.
const (
	Read Level = iota
	Entry
	// Watch is an account owner's check of stops and triggers.
	Watch
	Exit
	Halt
)

type contextKey struct{}

// With returns a context whose work has that level in every queue: locks, the database and rate limits.
func With(ctx context.Context, level Level) context.Context {
	return context.WithValue(ctx, contextKey{}, level)
}

// Of returns the context's level, by default Read.
func Of(ctx context.Context) Level {
	level, _ := ctx.Value(contextKey{}).(Level)
	return level
}

// Mutex serves its waiters by level, and in order of arrival within a level. The zero Mutex is unlocked.
type Mutex struct {
	mutex   sync.Mutex
	locked  bool
	waiters []*waiter
}

type waiter struct {
	level   Level
	granted chan struct{}
}

// Lock waits at the context's level. It fails only if the context ends first.
func (m *Mutex) Lock(ctx context.Context) error {
	w := m.enqueue(Of(ctx))
	if w == nil {
		return nil
	}
	select {
	case <-w.granted:
		return nil
	case <-ctx.Done():
	}
	if !m.dequeue(w) {
		m.Unlock() // it was granted as the context ended
	}
	return ctx.Err()
}

// enqueue takes a free mutex and returns nil, or else joins the queue.
func (m *Mutex) enqueue(level Level) *waiter {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !m.locked {
		m.locked = true
		return nil
	}
	w := &waiter{level, make(chan struct{})}
	place := slices.IndexFunc(m.waiters, func(other *waiter) bool { return other.level < level })
	if place < 0 {
		place = len(m.waiters)
	}
	m.waiters = slices.Insert(m.waiters, place, w)
	return w
}

// dequeue reports whether the waiter was still in the queue.
func (m *Mutex) dequeue(w *waiter) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	place := slices.Index(m.waiters, w)
	if place >= 0 {
		m.waiters = slices.Delete(m.waiters, place, place+1)
	}
	return place >= 0
}

// Unlock passes the mutex to the first waiter.
func (m *Mutex) Unlock() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.locked = len(m.waiters) > 0
	if m.locked {
		close(m.waiters[0].granted)
		m.waiters = slices.Delete(m.waiters, 0, 1)
	}
}

// WaitingAbove reports whether anything more urgent than level is waiting.
func (m *Mutex) WaitingAbove(level Level) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return len(m.waiters) > 0 && m.waiters[0].level > level
}
