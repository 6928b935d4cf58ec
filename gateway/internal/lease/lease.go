// Package lease is a lock between processes that survives a holder who dies or freezes.
//
// The lock is a file lock, which the system releases when its holder dies. The holder also keeps touching the file.
// If that stops, a waiter starts a new generation, which has a lock file of its own. The frozen holder's Hold is then
// no longer Valid, so it must ask before each step that others can see.
package lease

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/internal/platform/secretfile"
)

const (
	heartbeatEvery = 250 * time.Millisecond
	// Expiry is how long after its last heartbeat a holder can be replaced.
	Expiry = 3 * time.Second
	// confirmExpiry is how long a waiter must see the same old heartbeat: a new holder may be about to write its first.
	confirmExpiry = 300 * time.Millisecond
	// lockRetry is how often Acquire tries again.
	lockRetry = time.Millisecond
	// TopLevel is the highest level at which a lock can be wanted.
	TopLevel priority.Level = 8
)

// Options describe a Lock.
type Options struct {
	// Dir is the folder of its files, and Name tells it from others there.
	Dir, Name string
	// RetryEvery is how often callers of TryAcquire try again. Leave it 0 for Acquire.
	RetryEvery time.Duration
	// Fence, if set, runs a takeover at a moment when the old holder cannot be partway through a write.
	Fence func(takeOver func() error) error
}

// Lock excludes every other holder of the same name in the same folder. It is safe for concurrent use.
type Lock struct {
	options Options
	prefix  string
	queue   priority.Mutex // this process's callers of Acquire

	mutex sync.Mutex
	// heartbeat is the other holder's last, and heartbeatSeen when it was first seen.
	heartbeat, heartbeatSeen time.Time
}

// New returns a lock, without touching the disk.
func New(options Options) *Lock {
	options.RetryEvery = max(options.RetryEvery, lockRetry)
	return &Lock{options: options, prefix: filepath.Join(options.Dir, "."+hex.EncodeToString([]byte(options.Name)))}
}

func (l *Lock) lockPath(generation int) string {
	return fmt.Sprintf("%s.%d.lock", l.prefix, generation)
}

func (l *Lock) generationPath() string { return l.prefix + ".generation" }

// wantPath is the file that a waiter of that level keeps touching.
func (l *Lock) wantPath(level priority.Level) string {
	return fmt.Sprintf("%s.%d.want", l.prefix, level)
}

func (l *Lock) generation() (int, error) {
	text, err := os.ReadFile(l.generationPath())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 0, nil
	case err != nil:
		return 0, err
	}
	return strconv.Atoi(string(text))
}

// Acquire waits for the lock at the context's priority.
func (l *Lock) Acquire(ctx context.Context) (*Hold, error) {
	level := priority.Of(ctx)
	if err := l.queue.Lock(ctx); err != nil {
		return nil, err
	}
	// Another process that already waits at this level goes first, so that a busy one cannot starve it.
	yieldAbove := level - 1
	for {
		hold, err := l.attempt(level, yieldAbove)
		if hold != nil {
			hold.unqueue = l.queue.Unlock
			return hold, nil
		}
		if err == nil {
			time.Sleep(lockRetry)
			err = ctx.Err()
		}
		if err != nil || l.queue.WaitingAbove(level) {
			l.queue.Unlock()
			if err == nil {
				err = l.queue.Lock(ctx)
			}
		}
		if err != nil {
			return nil, err
		}
		yieldAbove = level
	}
}

// TryAcquire returns nil if the lock is held, or is wanted at a higher level. It then counts as wanted at this one.
func (l *Lock) TryAcquire(level priority.Level) (*Hold, error) { return l.attempt(level, level) }

func (l *Lock) attempt(level, yieldAbove priority.Level) (hold *Hold, err error) {
	if !l.wantedElsewhereAbove(yieldAbove) {
		hold, err = l.tryLock()
	}
	switch {
	case err != nil:
		return nil, err
	case hold == nil:
		return nil, Touch(l.wantPath(level))
	}
	_ = os.Remove(l.wantPath(level)) // it may not exist, and any other waiter makes it again
	return hold, nil
}

// WantedAbove reports whether a caller in any process is waiting at a higher level.
func (l *Lock) WantedAbove(level priority.Level) bool {
	return l.queue.WaitingAbove(level) || l.wantedElsewhereAbove(level)
}

func (l *Lock) wantedElsewhereAbove(level priority.Level) bool {
	const schedulingDelay = 20 * time.Millisecond
	for higher := level + 1; higher <= TopLevel; higher++ {
		if time.Since(TouchedAt(l.wantPath(higher))).Abs() < 2*l.options.RetryEvery+schedulingDelay {
			return true
		}
	}
	return false
}

func (l *Lock) tryLock() (*Hold, error) {
	generation, err := l.generation()
	if err != nil {
		return nil, err
	}
	file := flock.New(l.lockPath(generation))
	locked, err := file.TryLock()
	switch {
	case err != nil:
		return nil, err
	case locked:
		return l.newHold(file, generation), nil
	case !l.expired(file.Path()):
		return nil, nil
	}
	if err := l.takeOver(generation); err != nil {
		return nil, err
	}
	return l.tryLock()
}

func (l *Lock) expired(path string) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if heartbeat := TouchedAt(path); !heartbeat.Equal(l.heartbeat) || l.heartbeatSeen.IsZero() {
		l.heartbeat, l.heartbeatSeen = heartbeat, time.Now()
	}
	unchangedFor := time.Since(l.heartbeatSeen)
	return unchangedFor >= Expiry || unchangedFor >= confirmExpiry && time.Since(l.heartbeat) >= Expiry
}

// takeOver ends a generation, unless another waiter already has.
func (l *Lock) takeOver(expired int) error {
	next := func() error {
		current, err := l.generation()
		if err != nil || current != expired {
			return err
		}
		slog.Warn("taking a lock from a process that has stopped responding", "lock", l.options.Name)
		_ = os.Remove(l.lockPath(expired - 1)) // only to keep the folder tidy
		return secretfile.Replace(l.generationPath(), []byte(strconv.Itoa(expired+1)))
	}
	if l.options.Fence == nil {
		return next()
	}
	return l.options.Fence(next)
}

// Hold is possession of a Lock.
type Hold struct {
	lock       *Lock
	file       *flock.Flock
	generation int
	released   chan struct{}
	unqueue    func()
}

// newHold returns nil if the generation ended while its file was being locked.
func (l *Lock) newHold(file *flock.Flock, generation int) *Hold {
	h := &Hold{lock: l, file: file, generation: generation, released: make(chan struct{}), unqueue: func() {}}
	_ = Touch(file.Path()) // a holder that cannot beat is replaced, which is safe
	if !h.Valid() {
		h.Release()
		return nil
	}
	go func() {
		ticker := time.NewTicker(heartbeatEvery)
		defer ticker.Stop()
		for {
			select {
			case <-h.released:
				return
			case <-ticker.C:
				_ = os.Chtimes(file.Path(), time.Time{}, time.Now())
			}
		}
	}()
	return h
}

// Valid reports whether the lock is still held: no other process has taken it over.
func (h *Hold) Valid() bool {
	current, err := h.lock.generation()
	return err == nil && current == h.generation
}

// Release gives the lock up. Call it once, whether or not the hold is still Valid.
func (h *Hold) Release() {
	close(h.released)
	_ = h.file.Unlock() // fails only on a closed file, which holds no lock
	h.unqueue()
}

type holdsKey struct{}

// With returns a context whose work is done under the hold.
func With(ctx context.Context, hold *Hold) context.Context {
	outer, _ := ctx.Value(holdsKey{}).([]*Hold)
	return context.WithValue(ctx, holdsKey{}, append([]*Hold{hold}, outer...))
}

// Lost reports whether any hold of the context has been taken over. Ask at the last moment before a write,
// so that a process which has just woken from a freeze sends nothing.
func Lost(ctx context.Context) bool {
	holds, _ := ctx.Value(holdsKey{}).([]*Hold)
	return slices.ContainsFunc(holds, func(hold *Hold) bool { return !hold.Valid() })
}

// LostReason explains a write that was given up because Lost was true.
const LostReason = "this process was suspended, and another has taken over the account"

// Touch sets a file's time to now, and creates the file if need be. It is how processes signal to each other.
func Touch(path string) error {
	err := os.Chtimes(path, time.Time{}, time.Now())
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // the time of its creation is coarser, but will do
	return nil
}

// TouchedAt is when a file was last touched, or the zero time if there is none.
func TouchedAt(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
