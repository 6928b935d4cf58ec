package brokertest

import (
	"context"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/paper"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/indicators"
)

// ticks is a live market in one CFD, whose price is set by hand.
type ticks struct {
	now  time.Time
	last api.Decimal
}

func (m *ticks) PriceHistory(_ context.Context, symbol string, _ int64) (feed.PriceHistory, error) {
	if symbol != "CFD" {
		return feed.PriceHistory{}, api.Errorf(api.UnknownSymbol, "no such symbol")
	}
	one, tick, last := decimal.New(1, 0), decimal.New(1, -2), m.last.InexactFloat64()
	priceHistory := feed.PriceHistory{
		Instrument: api.Instrument{
			Symbol: symbol, AssetClass: api.Commodity, Tick: tick, Step: one, MinQuantity: one, LotSize: one,
			Leverage: decimal.New(5, 0),
		},
		Quote: api.Quote{Timestamp: m.now, Last: m.last, Bid: m.last, Ask: m.last.Add(tick), Source: "test"},
	}
	priceHistory.Bars.Append(indicators.Bar{Time: m.now.Unix(), Open: last, High: last, Low: last, Close: last})
	return priceHistory, nil
}

func onTicks(t *testing.T) Harness {
	m, db := &ticks{time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC), decimal.New(100, 0)}, store.New(t.TempDir())
	t.Cleanup(func() { db.Close() })
	return Harness{
		Broker: paper.New(paper.Options{
			Key: "paper", Cash: decimal.New(1, 5), Currency: "USD", Store: db, Prices: m, Now: func() time.Time {
				return m.now
			},
		}),
		Symbols: []string{"CFD"}, Patience: time.Nanosecond,
		Move:   func(_ string, price api.Decimal) { m.now, m.last = m.now.Add(time.Second), price },
		EndDay: func() { m.now = m.now.AddDate(0, 0, 1) },
	}
}

// faulty is the paper broker with one fault.
type faulty struct {
	broker.Broker
	fault string
}

func (f faulty) Place(ctx context.Context, r broker.Request) (broker.Order, error) {
	switch f.fault {
	case "ignores Closes":
		r.Closes = ""
	case "ignores tif":
		r.TIF = api.GTC
	case "sends twice":
		twin := r
		twin.ClientID += "2"
		_, _ = f.Broker.Place(ctx, twin)
	}
	return f.Broker.Place(ctx, r)
}

func (f faulty) Protect(ctx context.Context, p broker.Position, stop, target *api.Decimal) error {
	if f.fault == "drops the stop" {
		stop = nil
	}
	return f.Broker.Protect(ctx, p, stop, target)
}

func (f faulty) Cancel(ctx context.Context, ref broker.Ref) error {
	if f.fault == "only says it cancels" {
		return nil
	}
	return f.Broker.Cancel(ctx, ref)
}

func (f faulty) Order(ctx context.Context, ref broker.Ref) (broker.Order, error) {
	if f.fault == "denies an order" && ref.ID == "" {
		return broker.Order{}, broker.ErrNeverPlaced
	}
	return f.Broker.Order(ctx, ref)
}

// failureRecorder takes a failure in place of the test.
type failureRecorder struct {
	testing.TB
	failed bool
}

func (v *failureRecorder) Fatal(...any) {
	v.failed = true
	runtime.Goexit()
}

func (v *failureRecorder) Fatalf(string, ...any) { v.Fatal() }

func TestASoundBrokerPasses(t *testing.T) { Run(t, onTicks) }

func TestFaultsAreCaught(t *testing.T) {
	for fault, name := range map[string]string{
		"ignores Closes": "a close never crosses flat", "ignores tif": "day", "sends twice": "round trip",
		"drops the stop": "stop loss", "only says it cancels": "cancel", "denies an order": "lost reply",
	} {
		harness, result, done := onTicks(t), &failureRecorder{TB: t}, make(chan struct{})
		harness.Broker = faulty{harness.Broker, fault}
		run := scenarios[slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })].run
		go func() {
			defer close(done)
			run(newScenarioRun(result, harness, "CFD"))
		}()
		<-done
		if !result.failed {
			t.Errorf("a broker that %s passes %q", fault, name)
		}
	}
}
