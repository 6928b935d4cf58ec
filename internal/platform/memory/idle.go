package memory

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// A process is idle if it allocates less than idleBytes in an idlePeriod. Polling one account takes about 1 MiB.
	idlePeriod = 5 * time.Second
	idleBytes  = 8 << 20
	// leastGarbageBytes is the least that is worth a collection.
	leastGarbageBytes = 1 << 20
)

// ReleaseWhenIdle returns unused memory to the system whenever the process falls idle, until ctx ends.
// Left to itself, Go keeps the garbage of the last calls for minutes, and the room that it took for good.
func ReleaseWhenIdle(ctx context.Context) {
	ticker := time.NewTicker(idlePeriod)
	defer ticker.Stop()
	var atLastTick, atLastRelease uint64 // bytes allocated since the start
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		allocated, live := heapBytes()
		// A collection costs in proportion to the live heap, so a large one must have more to gain.
		if allocated-atLastTick < idleBytes && allocated-atLastRelease > max(leastGarbageBytes, live/4) {
			runtime.GC() // pooled buffers outlive one collection
			debug.FreeOSMemory()
			atLastRelease = allocated
		}
		atLastTick = allocated
	}
}

// heapBytes gives all that was ever allocated, and what the last collection found in use.
func heapBytes() (allocated, live uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64()
}
