package mt5

import "time"

// SetTickPause sets the wait before a tick is read again.
func (b *Broker) SetTickPause(pause time.Duration) { b.tickPause = pause }

// SetLongWait sets the wait for bars after which the next read of them is held back.
func (b *Broker) SetLongWait(wait time.Duration) { b.queue.longWait = wait }
