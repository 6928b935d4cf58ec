package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// A sidecar's live heap is a few megabytes, so at Go's default of 100 it would collect every few calls.
	gcPercent = 400
	// Near this size the collector works harder, so that garbage does not multiply what large requests hold.
	softLimitBytes = 700 << 20
)

// TuneCollector sets the garbage collector for a sidecar. GOGC and GOMEMLIMIT override it.
func TuneCollector() { tuneOnce() }

var tuneOnce = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		followLiveHeap()
	}
})

// followLiveHeap sets the soft limit now and after each collection. It stays a quarter above the live heap, which a
// large folder of bar files takes past any fixed limit. Beyond its limit, the collector would run without a pause.
func followLiveHeap() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	liveBytes := int64(live[0].Value.Uint64())
	debug.SetMemoryLimit(max(softLimitBytes, liveBytes+liveBytes/4))
	// The next collection frees this object. It holds a pointer so that it is not allocated together with others.
	runtime.AddCleanup(new(*byte), func(struct{}) { followLiveHeap() }, struct{}{})
}
