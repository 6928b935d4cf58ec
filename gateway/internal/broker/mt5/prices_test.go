package mt5_test

import (
	"math"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/mt5"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/timezone"
	"github.com/tickside/tickside/internal/fake/mt5test"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func (w *fixture) tryBars(timeframe string, to int64, count int) (feed.Series, error) {
	parsed, err := api.ParseTimeframe(timeframe)
	w.Must(err)
	return w.broker.Bars(w.Context(), feed.Query{Symbol: "eurusd", Timeframe: parsed, To: to, Limit: count})
}

func (w *fixture) bars(timeframe string, to int64, count int) (series feed.Series, starts []string) {
	w.Helper()
	series, err := w.tryBars(timeframe, to, count)
	w.Must(err)
	for _, start := range series.Bars.Time {
		starts = append(starts, time.Unix(start, 0).UTC().Format("01-02T15"))
	}
	return series, starts
}

func (w *fixture) useZone(name string) {
	zone, err := timezone.ParseZone(name)
	w.Must(err)
	w.connect(mt5.Settings{Token: mt5test.Token, Timezone: zone})
}

func fixedAt(hours int64) func(*mt5test.Fake) {
	return func(f *mt5test.Fake) { f.Wall = func(at time.Time) int64 { return at.Unix() + hours*api.Hour } }
}

// The currency week ends and starts at 17:00 in New York: 22:00 UTC on Friday 6 March 2026, and 21:00 on Sunday 8
// March.
func TestBarsAreUTCAcrossDaylightSaving(t *testing.T) {
	for _, offset := range []int64{0, 2, 3} {
		w := newFixture(t, func(f *mt5test.Fake) { f.Offset = offset * api.Hour })
		series, starts := w.bars("1h", w.unix("2026-03-08T22:00:00Z"), 4)
		w.Is("EURUSD [03-06T20 03-06T21 03-08T21 03-08T22] [22 23 0 1] false true", series.Symbol, starts,
			series.Bars.Open, series.Forming, series.More)
		series, starts = w.bars("1D", math.MaxInt64, 4)
		w.Is("[03-05T22 03-08T21 03-09T21 03-10T21] [6 9 10 11] true", starts, series.Bars.Close, series.Forming)
		series, starts = w.bars("4h", math.MaxInt64, 2)
		w.Is("[03-11T05 03-11T09] [8 12] true", starts, series.Bars.Open, series.Forming)
		// February 2026 has 20 weekdays, the last on the 27th.
		series, starts = w.bars("1M", w.unix("2026-02-15T00:00:00Z"), 1)
		w.Is("[02-01T00] [27] [28800] false", starts, series.Bars.Close, series.Bars.Volume, series.Forming)
		series, starts = w.bars("1W", math.MaxInt64, 2)
		w.Is("[03-02T00 03-09T00] [7200 4320] true", starts, series.Bars.Volume, series.Forming)
		quote, err := w.broker.Quote(w.Context(), "EURUSD")
		w.Is("<nil> 2026-03-11 12:00:00 +0000 UTC 1.1 1.1 1.1002", err, quote.Timestamp, quote.Last, quote.Bid,
			quote.Ask)
	}
}

func TestATickInTheHourThatComesTwice(t *testing.T) {
	w := newFixture(t)
	for _, now := range []string{"2026-11-01T05:30:00Z", "2026-11-01T06:30:00Z"} {
		w.setTime(now)
		market, err := w.broker.InstrumentQuote(w.Context(), "EURUSD")
		w.Is("<nil> "+now, err, market.Quote.Timestamp.Format(time.RFC3339))
	}
}

func TestAWrongClockIsCaught(t *testing.T) {
	for hours, zone := range map[int64]string{0: "+00:00", 1: "Europe/Paris", 2: "Europe/Athens", 8: "Asia/Singapore"} {
		w := newFixture(t, fixedAt(hours))
		_, err := w.tryBars("1h", math.MaxInt64, 1)
		w.Fails(err, api.BrokerUnavailable, "timezone")
		w.useZone(zone)
		series, starts := w.bars("1h", math.MaxInt64, 1)
		w.Is("[03-11T12] true", starts, series.Bars.Open[0] == float64(12+hours))
	}
	w := newFixture(t, fixedAt(-3), func(f *mt5test.Fake) { f.Offset = -3 * api.Hour })
	_, starts := w.bars("1h", math.MaxInt64, 1)
	w.Is("[03-11T12]", starts)

	w = newFixture(t, func(f *mt5test.Fake) { f.TickAge = 150 * time.Minute }) // a closed market
	series, starts := w.bars("1h", math.MaxInt64, 1)
	w.Is("[03-11T09] false", starts, series.Forming)
}

func TestBarsCrossAPageBoundary(t *testing.T) {
	w := newFixture(t)
	series, starts := w.bars("1", math.MaxInt64, 5200)
	minutes := series.Bars.Time
	w.Is("5200 5200 true 2 03-11T12", len(minutes), len(slices.Compact(slices.Clone(minutes))),
		slices.IsSorted(minutes), w.fake.Count("/rates"), starts[5199])
	// Nothing is missing but the weekend, which was 47 hours.
	w.Is("true", minutes[5199]-minutes[0] == 5199*api.Minute+47*api.Hour)

	series, starts = w.bars("1D", w.unix("2024-01-03T00:00:00Z"), 10)
	w.Is("[12-31T22 01-01T22 01-02T22] false", starts, series.More)
}

func TestFailedBarsAreNotNoBars(t *testing.T) {
	w := newFixture(t)
	w.fake.Once("/rates", upstreamtest.Answer(http.StatusOK, "[]"))
	_, starts := w.bars("1h", math.MaxInt64, 1)
	w.Is("[03-11T12]", starts)
	w.change(unreadable("/symbols/EURUSD/rates"))
	_, err := w.tryBars("1h", math.MaxInt64, 1)
	w.Fails(err, api.BrokerUnavailable, "no H1 bars")
}

func TestZeroIsNoPrice(t *testing.T) {
	t.Parallel()
	w := newFixture(t, func(f *mt5test.Fake) { f.Symbols["EURUSD"].SilentTicks = 5 })
	_, err := w.broker.Quote(w.Context(), "EURUSD")
	w.Fails(err, api.BrokerUnavailable, "no price")
	quote, err := w.broker.Quote(w.Context(), "EURUSD")
	w.Is("<nil> 1.1 0", err, quote.Bid, w.fake.Count("/ticks"))
}

func TestTerms(t *testing.T) {
	w := newFixture(t, func(f *mt5test.Fake) {
		f.Symbols["DE40"] = &mt5test.Symbol{
			Path: "Indices", Base: "EUR", Currency: "EUR", Digits: 1, Contract: 1, Min: 0.1, Step: 0.1, Bid: 20000,
			CalcMode: 2,
		}
		f.Symbols["JP225"] = &mt5test.Symbol{
			Path: "Indices", Base: "JPY", Currency: "JPY", Contract: 100, Min: 1, Step: 1, Bid: 40000, CalcMode: 4,
		}
		f.Symbols["ES"] = &mt5test.Symbol{
			Base: "USD", Currency: "USD", Digits: 2, Contract: 1, Min: 1, Step: 1, Bid: 5000, CalcMode: 33,
			TickValue: 0.5, InitialMargin: 12500,
		}
	})
	for symbol, want := range map[string]string{
		"EURUSD":  "EURUSD forex 0.00001 0.0001 1000 1000 100 1",
		"usdjpy":  "USDJPY forex 0.001 0.01 1000 1000 100 0.00625",
		"#GOLD M": "#Gold m commodity 0.01 0 1 5 100 1",
		"DE40":    "DE40 index 0.1 0 0.1 0.1 1 1.1", // its tick value is left in euros
		"JP225":   "JP225 index 1 0 100 100 100 0.00625",
		"ES":      "ES future 0.01 0 1 1 20 50",
	} {
		market, err := w.broker.InstrumentQuote(w.Context(), symbol)
		w.Must(err)
		i := market.Instrument
		w.Is(want, i.Symbol, i.AssetClass, i.Tick, i.Pip, i.Step, i.MinQuantity, i.Leverage, market.Rate)
	}
}

func TestAScanLeavesRoomForAnOrder(t *testing.T) {
	w := newFixture(t)
	var waiting atomic.Int32
	full, release := make(chan struct{}), make(chan struct{})
	w.fake.Always("/tick", func(reply http.ResponseWriter, r *http.Request, _ func()) {
		if waiting.Add(1) == 4 {
			close(full)
		}
		<-release
		upstreamtest.Answer(http.StatusNotFound, `{"error":"No tick"}`)(reply, r, nil)
	})
	var scan sync.WaitGroup
	for range 30 {
		scan.Go(func() { _, _ = w.broker.Quote(w.Context(), "EURUSD") })
	}
	<-full
	err, queued := w.try(api.Buy, "1000"), waiting.Load()
	close(release)
	scan.Wait()
	w.Is("<nil> 4", err, queued)
}
