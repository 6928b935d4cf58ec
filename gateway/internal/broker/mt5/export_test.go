package mt5

import "time"

// SetTickPause sets the wait before a tick is read again.
func (b *Broker) SetTickPause(pause time.Duration) { b.tickPause = pause }
