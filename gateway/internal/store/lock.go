package store

import (
	"context"
	"encoding/hex"
	"path/filepath"
	"time"

	"github.com/tickside/tickside/gateway/internal/lease"
	"github.com/tickside/tickside/gateway/internal/priority"
)

// Lease returns this process's one lock of that name, for every process on the state directory. A takeover
// runs inside a write transaction, so a holder that checks its hold inside each of its own is never overtaken
// mid-write.
func (s *Store) Lease(name string, retryEvery time.Duration) *lease.Lock {
	known, ok := s.locks.Load(name)
	if !ok {
		fence := func(takeOver func() error) error {
			return s.At(priority.Exit).Write(func(*Tx) error { return takeOver() })
		}
		known, _ = s.locks.LoadOrStore(name, lease.New(lease.Options{
			Dir: s.dir, Name: name, RetryEvery: retryEvery, Fence: fence,
		}))
	}
	return known.(*lease.Lock)
}

// Lock opens the database, and waits for the lock of that name at the context's priority.
func (s *Store) Lock(ctx context.Context, name string) (*lease.Hold, error) {
	if err := s.Open(); err != nil {
		return nil, err
	}
	hold, err := s.Lease(name, 0).Acquire(ctx)
	if ctx.Err() != nil {
		return hold, err
	}
	return hold, s.Failure(err)
}

// SidePath names a file in the state directory that belongs to name, and that a backup can do without.
func (s *Store) SidePath(name, kind string) string {
	return filepath.Join(s.dir, "."+hex.EncodeToString([]byte(name))+"."+kind)
}

// Failure reports an error in the state directory's files as store_unavailable. It passes nil on.
func (s *Store) Failure(err error) error {
	if err == nil {
		return nil
	}
	return unusable(err)
}
