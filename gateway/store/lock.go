package store

import (
	"context"
	"encoding/hex"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const lockRetry = time.Millisecond

type lock struct {
	turn chan struct{} // this process's callers queue here, in order
	file *flock.Flock
	// door is held while waiting for file, so that a busy process cannot take
	// the lock back again and again ahead of one that is waiting.
	door *flock.Flock
}

// Lock excludes every other holder of the name, in any process on this state
// directory. The system releases it if the process dies.
func (s *Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	known, ok := s.locks.Load(name)
	if !ok {
		if err := s.makeDir(); err != nil {
			return nil, unusable(err)
		}
		path := filepath.Join(s.dir, "."+hex.EncodeToString([]byte(name)))
		known, _ = s.locks.LoadOrStore(name, &lock{make(chan struct{}, 1), flock.New(path + ".lock"), flock.New(path + ".door")})
	}
	l := known.(*lock)
	select {
	case l.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if _, err = l.door.TryLockContext(ctx, lockRetry); err == nil {
		_, err = l.file.TryLockContext(ctx, lockRetry)
		_ = l.door.Unlock() // fails only on a closed file, which holds no lock
	}
	if err != nil {
		if <-l.turn; ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, unusable(err)
	}
	return func() {
		_ = l.file.Unlock()
		<-l.turn
	}, nil
}
