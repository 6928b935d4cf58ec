package runner_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/gateway/internal/marketdata/demo"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
)

// clockedMarket is the demo market on a clock that the test sets.
type clockedMarket struct {
	*demo.Feed
	unix    atomic.Int64
	changed atomic.Pointer[func(string)]
	// down is a symbol whose bars cannot be read.
	down atomic.Pointer[string]
	// unquoted is a symbol that the paper broker cannot price.
	unquoted atomic.Pointer[string]
	start    time.Time
	// symbols are those whose new bars it announces.
	symbols []string
}

func newClockedMarket(symbols []string) *clockedMarket {
	m := &clockedMarket{start: time.Date(2024, 3, 4, 15, 0, 0, 0, time.UTC), symbols: symbols}
	m.Feed = demo.New(m.now)
	m.set(0, 1)
	return m
}

func (m *clockedMarket) now() time.Time { return time.Unix(m.unix.Load(), 0) }

func (m *clockedMarket) Watch(_ context.Context, changed func(string)) error {
	m.changed.Store(&changed)
	return nil
}

func (m *clockedMarket) Bars(ctx context.Context, query feed.Query) (feed.Series, error) {
	if down := m.down.Load(); down != nil && *down == query.Symbol {
		return feed.Series{}, api.Errorf(api.FeedUnavailable, "it is down")
	}
	return m.Feed.Bars(ctx, query)
}

func (m *clockedMarket) PriceHistory(ctx context.Context, symbol string, from int64) (feed.PriceHistory, error) {
	if unquoted := m.unquoted.Load(); unquoted != nil && *unquoted == symbol {
		return feed.PriceHistory{}, api.Errorf(api.FeedUnavailable, "it is delisted")
	}
	return m.Feed.PriceHistory(ctx, symbol, from)
}

func (m *clockedMarket) minute(n int) time.Time { return m.start.Add(time.Duration(n) * time.Minute) }

// set moves the clock to some seconds into a minute.
func (m *clockedMarket) set(minute int, seconds int64) {
	m.unix.Store(m.minute(minute).Unix() + seconds)
	if changed := m.changed.Load(); changed != nil {
		for _, symbol := range m.symbols {
			(*changed)(symbol)
		}
	}
}

func onWallClock(t *testing.T) (*host, *clockedMarket) {
	t.Parallel()
	m := newClockedMarket([]string{"DEMO-001", "DEMO-002"})
	return newHost(t, roomy, gateway.Options{Feeds: feed.NewChain(m), Now: m.now}), m
}

func outcomes(r api.Run) (all string) {
	for _, decision := range r.Decisions {
		for _, o := range decision.Orders {
			all += string(o.Action) + " " + string(o.Outcome)
			if o.Late {
				all += " late"
			}
			all += ", "
		}
	}
	return all
}

func TestAfterDowntimeExitsAreMadeAndEntriesLapse(t *testing.T) {
	h, market := onWallClock(t)
	h.start(`{data: {symbol: DEMO-001, timeframe: 1m}, size: {units: 5},
		long: {entry: "minute == 0 or minute == 6", exit: "minute == 3"}}`)
	h.awaitBar(market.minute(-1))
	market.set(1, 1)
	h.await("a position", func(r api.Run) bool { return len(r.Positions) == 1 })
	h.server.Stop()
	market.set(17, 1)
	h.open()
	r := h.await("the exit", func(r api.Run) bool {
		return len(r.Positions) == 0 && r.LastBar.Equal(market.minute(16))
	})
	if got, want := outcomes(r), "enter filled, exit filled late, enter lapsed, "; got != want ||
		len(r.Decisions) != 18 {
		t.Errorf("the orders are %q in %d decisions, want %q in 18", got, len(r.Decisions), want)
	}
	h.wantEvents("lapsed")
	// The backtest buys at the ask of the open, and the run a second later.
	entry, open := r.Decisions[1].Orders[0], r.Decisions[2].Seen[0].Open
	if entry.ExpectedPrice < open || entry.ExpectedPrice > open+0.05 ||
		entry.ClientOrderID != "run:r:DEMO-001:20240304T150000:enter" {
		t.Errorf("the entry is %+v, and the open %v", entry, open)
	}
}

func TestMissingBarsPauseOnlyTheirSymbol(t *testing.T) {
	h, market := onWallClock(t)
	h.start(`{data: {symbols: [DEMO-001, DEMO-002], timeframe: 1m}, size: {units: 5}, long: {entry: "minute == 0"}}`)
	h.awaitBar(market.minute(-1))
	market.down.Store(new("DEMO-001"))
	market.set(1, 40)
	r := h.await("a position", func(r api.Run) bool { return len(r.Positions) == 1 })
	if r.Positions[0].Symbol != "DEMO-002" || len(r.Problems) != 1 || r.Problems[0].Symbol != "DEMO-001" {
		t.Errorf("the positions are %+v, and the problems %+v", r.Positions, r.Problems)
	}
	market.down.Store(nil)
	market.set(2, 1)
	r = h.await("no problem", func(r api.Run) bool { return len(r.Problems) == 0 && r.LastBar.Equal(market.minute(1)) })
	if got, want := outcomes(r), "enter filled, enter lapsed, "; got != want {
		t.Errorf("the orders are %q, want %q", got, want)
	}
	h.wantEvents("stale lapsed")
}

func TestASymbolThatIsNotQuotedAfterARestartCostsNoOtherItsEntry(t *testing.T) {
	h, market := onWallClock(t)
	h.start(`{data: {symbols: [DEMO-001, DEMO-002], timeframe: 1m}, size: {units: 5}, long: {entry: "minute == 0"}}`)
	h.awaitBar(market.minute(-1))
	h.server.Stop()
	market.unquoted.Store(new("DEMO-001"))
	market.set(1, 1)
	h.open()
	h.await("a wait", func(r api.Run) bool {
		return strings.Contains(r.Reason, "waiting for the next bar of DEMO-001")
	})
	market.set(1, 20)
	r := h.await("a position", func(r api.Run) bool { return len(r.Positions) == 1 })
	if r.Positions[0].Symbol != "DEMO-002" {
		t.Errorf("the positions are %+v", r.Positions)
	}
}

func TestAnAllocationOnTheWallClockSellsBeforeItBuys(t *testing.T) {
	h, market := onWallClock(t)
	h.start(`{data: {symbols: [DEMO-001, DEMO-002], timeframe: 1m},
		indicators: {first: {type: series, source: close, symbol: DEMO-001}},
		rebalance: {every: 1m, filter: "iff(close == first, 0, 1) == minute"}}`)
	for minute, symbol := range []string{"DEMO-001", "DEMO-002"} {
		h.awaitBar(market.minute(minute - 1))
		market.set(minute+1, 1)
		h.await("all in "+symbol, func(r api.Run) bool {
			return len(r.Positions) == 1 && r.Positions[0].Symbol == symbol &&
				r.Positions[0].Quantity.Mul(r.Positions[0].EntryPrice).InexactFloat64() > 98_000
		})
	}
}
