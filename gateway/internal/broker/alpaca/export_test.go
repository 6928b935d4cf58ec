package alpaca

import (
	"time"

	"github.com/tickside/tickside/gateway/internal/upstream"
)

// NewUnpaced has no rate limit, and looks as often as the real driver does, but a hundred times as fast.
func NewUnpaced(settings Settings, now func() time.Time) (*Driver, error) {
	return newDriver(settings, upstream.Env{Now: now}, pacing{
		pause: time.Millisecond, patience: 20 * time.Millisecond, fillPatience: 50 * time.Millisecond,
		ping: time.Minute,
	})
}

// PingEvery sets the time between a stream's pings.
func (d *Driver) PingEvery(every time.Duration) {
	d.pacing.ping = every
}
