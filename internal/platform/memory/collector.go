package memory

import (
	"os"
	"runtime/debug"
)

const (
	// A sidecar's live heap is a few megabytes, so at Go's default of 100 it would collect every few calls.
	gcPercent = 400
	// Near this size the collector works harder, so that garbage does not multiply what large requests hold.
	softLimitBytes = 700 << 20
)

// TuneCollector sets the garbage collector for a sidecar. GOGC and GOMEMLIMIT override it.
func TuneCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softLimitBytes)
	}
}
