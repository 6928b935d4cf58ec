package events

import (
	"context"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
)

// checkEvery is how often the log's end is read while anyone waits. SQLite cannot notify one process of another's
// write, and the read is of one row.
const checkEvery = 25 * time.Millisecond

// watcher wakes the callers that wait for new events. One of them at a time checks the log for all,
// so nothing runs while nobody waits.
type watcher struct {
	readNewest func() (api.Cursor, error)
	checking   chan struct{} // full while a caller is checking

	mutex  sync.Mutex
	newest api.Cursor
	grown  chan struct{} // closed, and replaced, when newest rises
}

func newWatcher(readNewest func() (api.Cursor, error)) *watcher {
	return &watcher{readNewest: readNewest, checking: make(chan struct{}, 1), grown: make(chan struct{})}
}

// awaitAfter returns when the log has an event after the cursor, or ctx ends. Its only error is the store's.
func (w *watcher) awaitAfter(ctx context.Context, cursor api.Cursor) error {
	for ctx.Err() == nil {
		w.mutex.Lock()
		newest, grown := w.newest, w.grown
		w.mutex.Unlock()
		if newest > cursor {
			return nil
		}
		select {
		case <-ctx.Done():
		case <-grown:
		case w.checking <- struct{}{}:
			err := w.checkUntil(ctx, grown)
			<-w.checking
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// checkUntil reads the log's end repeatedly, until grown is closed or ctx ends.
func (w *watcher) checkUntil(ctx context.Context, grown <-chan struct{}) error {
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-grown:
			return nil
		case <-ticker.C:
		}
		newest, err := w.readNewest()
		if err != nil {
			return err
		}
		w.publish(newest)
	}
}

func (w *watcher) publish(newest api.Cursor) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if newest > w.newest {
		close(w.grown)
		w.newest, w.grown = newest, make(chan struct{})
	}
}
