package brokertest

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/internal/bench"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// Streaming is an empty account at a broker that pushes its fills.
type Streaming struct {
	// Faults needs Broker, one symbol, Move and Kit.
	Faults
	Server *upstreamtest.Server
	// StopRequest matches the request that places a stop after the fill. It is empty if the stop goes with the entry.
	StopRequest string
}

// stopAfterFill fills a resting entry while the desk watches without scheduled polls, so that only the stream can tell
// it. It returns how long the stop took to be at the broker, and the requests from the fill until then.
func stopAfterFill(s Streaming, idle time.Duration) (took time.Duration, requests []upstreamtest.Request) {
	c := newFaultRun(s.Faults)
	account := desk.Account{Key: "main", Driver: "tested", Broker: c.Broker, Policy: c.Policy, PollEvery: time.Hour}
	c.Desk = desk.New(desk.Options{Store: c.Store, Now: c.Now, Accounts: []desk.Account{account}})
	entry := c.restingEntry()
	ctx, stop := context.WithCancel(c.Context())
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop()
	before := s.Server.Count("")
	watcher.Go(func() { c.Desk.Watch(ctx) })
	for count := 0; count <= before || count != s.Server.Count(""); time.Sleep(idle) { // until it has fallen idle
		count = s.Server.Count("")
	}

	before = s.Server.Count("")
	filledAt := time.Now()
	c.move(98)
	for !s.hasStop(c, entry.OrderID) {
		c.check(time.Since(filledAt) < time.Minute, "the entry has no stop")
		time.Sleep(2 * time.Millisecond)
	}
	return time.Since(filledAt), s.Server.Requests("")[before:]
}

// hasStop asks the fake, or if the stop went with the entry, whether the desk has confirmed it.
func (s Streaming) hasStop(c *faultRun, orderID string) bool {
	if s.StopRequest != "" {
		return s.Server.Count(s.StopRequest) > 0
	}
	order := Must(ledger.ReadOrder(c.Store, "main", orderID))(c)
	return order.Protected != nil && *order.Protected
}

// CountRequestsToStop requires that a resting entry has its stop within that many requests of its fill.
func CountRequestsToStop(s Streaming, most int) {
	c := newFaultRun(s.Faults)
	entry := c.restingEntry()
	c.move(98)
	before := s.Server.Count("")
	c.poll(1)
	c.check(s.hasStop(c, entry.OrderID), "one poll has not given the entry its stop")
	requests := s.Server.Requests("")[before:]
	if s.StopRequest != "" {
		requests = requests[:1+slices.IndexFunc(requests, func(r upstreamtest.Request) bool {
			return r.Method+" "+r.Path == s.StopRequest
		})]
	}
	var paths []string
	for _, r := range requests {
		paths = append(paths, r.Path)
	}
	c.check(len(paths) > 0 && len(paths) <= most, "want at most %d requests, not %d: %v", most, len(paths), paths)
}

// TimeStop benchmarks the time from a resting entry's fill to its stop. The driver must be at its real pacing.
func TimeStop(b *testing.B, name string, s Streaming) {
	const target = 500 * time.Millisecond
	took, requests := stopAfterFill(s, 1200*time.Millisecond)
	table := bench.NewTable(b, "stop-"+strings.ToLower(name), "Broker's fake", "From fill to stop", "Requests")
	table.Row(name, bench.Time(took), strconv.Itoa(len(requests)))
	if took > target {
		b.Errorf("the stop took %v; the target is %v", took, target)
	}
}
