package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/bench"
)

// Each call is timed on an account of its own, so that none inherits another's use of the rate limit.
func BenchmarkTableOwner(b *testing.B) {
	const latency, mostDelay, mostTakeover, rounds = 100 * time.Millisecond, 50 * time.Millisecond, 5 * time.Second, 3
	table := bench.NewTable(b, "owner", "Work", "Alone", "Beside 20 readers", "Beside 20 that force a refresh")
	for _, call := range [][2]string{{"close_position", `{"symbol":"BTC/USD"}`},
		{"halt_trading", `{"reason":"test"}`}} {
		median := func(readWith string) time.Duration {
			var times []time.Duration
			for range rounds {
				a := newSharedAlpaca(b, latency)
				s := a.start()
				a.buyCoin(s)
				stop := func() int64 { return 0 }
				if readWith != "" {
					stop = a.read(readWith, s)
				}
				time.Sleep(2 * time.Second)
				began := time.Now()
				a.call(s, call[0], call[1]).ok()
				times = append(times, time.Since(began))
				s.kill()
				stop()
			}
			slices.Sort(times)
			return times[rounds/2]
		}
		alone, beside, forced := median(""), median("{}"), median(`{"forceRefresh":true}`)
		if max(beside, forced) > alone+mostDelay {
			b.Errorf("readers delay %s by more than %s", call[0], mostDelay)
		}
		table.Row("`"+call[0]+"`", bench.Time(alone), bench.Time(beside), bench.Time(forced))
	}

	takeovers := bench.NewTable(b, "takeover", "The owner is", "Until another process polls the broker")
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		a := newSharedAlpaca(b, 0)
		owner := a.start()
		a.buyCoin(owner)
		a.call(owner, "get_positions", `{"forceRefresh":true}`).ok()
		a.start()
		var stoppedAt atomic.Pointer[time.Time]
		a.Once("GET /v2/account/activities", func(http.ResponseWriter, *http.Request, func()) {
			_ = owner.cmd.Process.Signal(signal)
			stoppedAt.Store(new(time.Now()))
			panic(http.ErrAbortHandler)
		})
		eventually(b, "the owner polls", func() bool { return stoppedAt.Load() != nil })
		polls := a.Count(readsPositions)
		eventually(b, "another process polls", func() bool { return a.Count(readsPositions) > polls })
		took := time.Since(*stoppedAt.Load())
		if took > mostTakeover {
			b.Errorf("a takeover took %s", took)
		}
		takeovers.Row(fmt.Sprint(map[bool]string{true: "Killed", false: "Frozen"}[signal == syscall.SIGKILL],
			" in mid-poll"),
			bench.Time(took))
	}
}
