package httpclient

import (
	"context"
	"sync"
	"time"

	"github.com/tickside/tickside/gateway/internal/priority"
)

// window keeps a Limit whose requests may all come at once. A request holds its place until one span after its reply,
// as the service may have counted it at any time until then.
type window struct {
	Limit

	mu    sync.Mutex
	taken int
	// freed is closed, and replaced, whenever a place becomes free.
	freed chan struct{}
}

// take waits for a place. Less urgent requests leave the last places to exits.
func (w *window) take(ctx context.Context, level priority.Level) error {
	places := max(int(float64(w.Count)*shares[shareOf(level)].rate), 1)
	for {
		w.mu.Lock()
		free, freed := w.taken < places, w.freed
		if free {
			w.taken++
		}
		w.mu.Unlock()
		if free {
			return nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return errNoRoom
		}
	}
}

// release follows the reply to each request that has taken a place.
func (w *window) release() {
	time.AfterFunc(w.Per, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.taken--
		close(w.freed)
		w.freed = make(chan struct{})
	})
}
