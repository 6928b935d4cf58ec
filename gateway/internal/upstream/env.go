// Package upstream is what the driver of an outside service is opened with. A driver's package has a Settings struct
// with `config:"key"` tags, a function New(Settings, upstream.Env), and one entry in a table of package config.
package upstream

import (
	"time"

	"github.com/tickside/tickside/gateway/internal/recording"
	"github.com/tickside/tickside/gateway/internal/store"
)

// Env is what the gateway gives a driver besides its settings.
type Env struct {
	// Key is the account's, or the feed's name.
	Key string
	// StateDir may not exist yet, and other processes may share it.
	StateDir string
	Now      func() time.Time
	// Store is the gateway's database, for what a broker does not keep.
	Store *store.Store
	// Ephemeral is set in a process that ends with its caller.
	Ephemeral bool
	// Recording is on during tickside doctor --record.
	Recording recording.Track
}
