package lease

import (
	"context"
	"errors"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/tickside/tickside/gateway/internal/priority"
)

// Each Lock stands for a process: file locks exclude each other even within one.
func twoProcesses(t *testing.T, retryEvery time.Duration) (a, b *Lock) {
	options := Options{Dir: t.TempDir(), Name: "../account", RetryEvery: retryEvery}
	return New(options), New(options)
}

func acquire(t *testing.T, l *Lock) *Hold {
	t.Helper()
	hold, err := l.Acquire(t.Context())
	if err != nil {
		t.Error(err)
	}
	return hold
}

func TestOnlyOneHolderAtATime(t *testing.T) {
	t.Parallel()
	a, b := twoProcesses(t, 0)
	inside := make(chan struct{}, 1)
	var group sync.WaitGroup
	for _, l := range []*Lock{a, a, b, b} {
		group.Go(func() {
			for range 25 {
				hold := acquire(t, l)
				select {
				case inside <- struct{}{}:
					time.Sleep(100 * time.Microsecond)
					<-inside
				default:
					t.Error("two holders at once")
				}
				hold.Release()
			}
		})
	}
	group.Wait()
}

func TestAWaiterGivesUpWithItsContext(t *testing.T) {
	t.Parallel()
	a, b := twoProcesses(t, 0)
	hold := acquire(t, a)
	for _, l := range []*Lock{a, b} {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		if _, err := l.Acquire(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		cancel()
	}
	hold.Release()
	acquire(t, b).Release()
}

func TestAFreeLockGoesToTheHighestLevelThatWantsIt(t *testing.T) {
	t.Parallel()
	low, high := twoProcesses(t, time.Hour)
	hold, _ := low.TryAcquire(priority.Entry)
	if second, _ := high.TryAcquire(priority.Exit); hold == nil || second != nil || !low.WantedAbove(priority.Entry) {
		t.Fatal("the holder should see that an exit waits")
	}
	hold.Release()
	if again, _ := low.TryAcquire(priority.Entry); again != nil {
		t.Fatal("an entry went ahead of an exit")
	}
	hold, _ = high.TryAcquire(priority.Exit)
	if hold == nil || low.WantedAbove(priority.Entry) {
		t.Fatal("the exit should hold the lock, and no longer wait")
	}
	hold.Release()
}

func TestAFrozenHolderIsReplacedAndFindsOut(t *testing.T) {
	t.Parallel()
	a, b := twoProcesses(t, 0)
	fenced := 0
	b.options.Fence = func(takeOver func() error) error {
		fenced++
		return takeOver()
	}
	frozen := acquire(t, a)
	ctx := With(t.Context(), frozen)
	close(frozen.released) // stops its heartbeat, and keeps its file locked
	if err := os.Chtimes(frozen.file.Path(), time.Time{}, time.Now().Add(-Expiry)); err != nil {
		t.Fatal(err)
	}
	hold := acquire(t, b)
	defer hold.Release()
	if frozen.Valid() || !hold.Valid() || fenced != 1 || !Lost(ctx) {
		t.Errorf("old %v, new %v, fenced %d times, lost %v", frozen.Valid(), hold.Valid(), fenced, Lost(ctx))
	}
}

func TestAHolderThatRunsKeepsTheLock(t *testing.T) {
	if testing.Short() {
		t.Skip("waits out the expiry")
	}
	t.Parallel()
	a, b := twoProcesses(t, 0)
	hold := acquire(t, a)
	defer hold.Release()
	ctx, cancel := context.WithTimeout(t.Context(), Expiry+time.Second)
	defer cancel()
	if _, err := b.Acquire(ctx); err == nil || !hold.Valid() {
		t.Error("the lock was taken from a live holder")
	}
}
