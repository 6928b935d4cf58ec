package memory

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"
)

func TestMemoryIsReleasedOnceWhenWorkStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stats := func() (now runtime.MemStats) {
			synctest.Wait()
			runtime.ReadMemStats(&now)
			return now
		}
		const size = 32 << 20
		go ReleaseWhenIdle(t.Context())
		atStart := stats()
		time.Sleep(idlePeriod / 2)
		for range 3 {
			runtime.KeepAlive(make([]byte, size))
			time.Sleep(idlePeriod)
		}
		if stats().NumForcedGC != atStart.NumForcedGC {
			t.Error("a busy process was made to collect")
		}
		time.Sleep(idlePeriod)
		idle := stats()
		if kept := idle.HeapSys - idle.HeapReleased; kept >= size {
			t.Errorf("an idle process keeps %d bytes", kept)
		}
		time.Sleep(10 * idlePeriod)
		if stats().NumForcedGC != idle.NumForcedGC {
			t.Error("it collected again, with nothing to gain")
		}
	})
}
