package mt4

import "time"

// SetTimeout bounds a session, and has the driver look at files as often as the fake does.
func (d *Driver) SetTimeout(timeout time.Duration) { d.poll, d.timeout = time.Millisecond, timeout }
