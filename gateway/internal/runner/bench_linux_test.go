package runner_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/bench"
)

func BenchmarkTableRuns(b *testing.B) {
	table := bench.NewTable(b, "runs", "Strategy runs", "Measured", "Target")
	row := func(what, measured, target string, isMet bool) {
		table.Row(what, measured, target)
		if !isMet {
			b.Errorf("%s: %s, and the target is %s", what, measured, target)
		}
	}
	one, many, aged := barToOrder(b, 1, 0), barToOrder(b, 500, 0), barToOrder(b, 1, 7*24*60)
	row("From a bar to its order, 1 symbol", bench.Time(one), "under 20 ms", one < 20*time.Millisecond)
	row("The same after 10,000 decisions", bench.Time(aged), "under 20 ms", aged < 20*time.Millisecond)
	row("From a bar to its order, 500 symbols", bench.Time(many), "under 250 ms", many < 250*time.Millisecond)
	rate, trades := replayRate(b)
	row(fmt.Sprintf("Replay of 100,000 bars with %d trades", trades), bench.Number(rate)+" bars a second",
		"20,000 or more", rate >= 20_000)
	idle := idleShare(b)
	row("100 idle runs", bench.Number(idle)+"% of a core", "under 2%", idle < 2)
}

func demoSymbols(count int) (symbols []string) {
	for i := range count {
		symbols = append(symbols, fmt.Sprintf("DEMO-%03d", i+1))
	}
	return symbols
}

// wideMarket has any number of stocks, each with the prices of DEMO-001.
type wideMarket struct{ *clockedMarket }

func (m wideMarket) Bars(ctx context.Context, query feed.Query) (feed.Series, error) {
	symbol := query.Symbol
	query.Symbol = "DEMO-001"
	series, err := m.clockedMarket.Bars(ctx, query)
	series.Symbol = symbol
	return series, err
}

func (m wideMarket) PriceHistory(ctx context.Context, symbol string, from int64) (feed.PriceHistory, error) {
	prices, err := m.clockedMarket.PriceHistory(ctx, "DEMO-001", from)
	prices.Instrument.Symbol, prices.Quote.Symbol = symbol, symbol
	return prices, err
}

// barToOrder is the median time from a feed announcing a bar of each symbol until the first order is in the ledger,
// which is the last step before the broker is called. The run has first decided on that many bars.
func barToOrder(b *testing.B, count, age int) time.Duration {
	market := newClockedMarket(demoSymbols(count))
	h := newHost(b, roomy, gateway.Options{Feeds: feed.NewChain(wideMarket{market}), Now: market.now})
	defer h.server.Stop()
	h.start(fmt.Sprintf(`{data: {symbols: [%s], timeframe: 1m}, size: {units: 1}, positions: {max: 1},
		long: {entry: "day == %d and hour == 15 and ema(close, 20) > 0", exit: "barsHeld >= 1"}}`,
		strings.Join(market.symbols, ", "), market.minute(age).Day()))
	market.set(age, 1)
	h.awaitBar(market.minute(age - 1))
	db := store.New(h.options.StateDir)
	defer db.Close()
	ordersSent := func() int64 { return must(store.Query[int](db, `SELECT count(*), '0' FROM orders`))[0].Seq }
	var times []time.Duration
	for minute := age + 1; minute <= age+5; minute++ {
		time.Sleep(300 * time.Millisecond)
		before, began := ordersSent(), time.Now()
		market.set(minute, 1)
		for ordersSent() == before {
			time.Sleep(200 * time.Microsecond)
		}
		times = append(times, time.Since(began))
		h.await("no waiting order", func(r api.Run) bool { return !strings.Contains(outcomes(r), "waiting") })
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// replayRate is in bars a second of processor time.
func replayRate(b *testing.B) (rate float64, trades int) {
	const bars = 100_000
	dir := b.TempDir()
	writeBars(b, dir, "AAA", walk{bars: bars, step: time.Minute}.rows(rand.New(rand.NewPCG(1, 2))))
	account := newThrowaway(b, roomy, dir)
	tested := backtestIn(b, account, `{data: {symbol: AAA, timeframe: 1m}, size: {units: 10}, stop: {percent: 30},
		long: {entry: "crossover(ema(close, 50), ema(close, 200))",
			exit: "crossunder(ema(close, 50), ema(close, 200))"}}`)
	began := bench.CPUTime(0)
	replayed := must(account.Replay(b.Context(), tested.Spec.Data, tested.Rules, tested.Input, nil))
	return bars / (bench.CPUTime(0) - began).Seconds(), len(replayed.Trades)
}

// idleShare is the percent of a core that a gateway takes with 100 runs on daily bar files.
func idleShare(b *testing.B) float64 {
	const runs, watched = 100, 5 * time.Second
	dir := b.TempDir()
	for i := range runs {
		writeBars(b, dir, fmt.Sprint("S", i), days(0, 90, 90, 90, 90, 90, 90))
	}
	h := newHost(b, roomy, gateway.Options{DataDir: dir})
	defer h.server.Stop()
	for i := range runs {
		must(h.tryStart(fmt.Sprint("r", i), strings.Replace(above100, "AAA", fmt.Sprint("S", i), 1), nil))
	}
	time.Sleep(3 * time.Second)
	began := bench.CPUTime(0)
	time.Sleep(watched)
	return 100 * (bench.CPUTime(0) - began).Seconds() / watched.Seconds()
}

// BenchmarkTheDriftOfAnOldRun reads a run of 10,000 one-minute decisions, with and without its backtest.
func BenchmarkTheDriftOfAnOldRun(b *testing.B) {
	const age = 7 * 24 * 60
	market := newClockedMarket(demoSymbols(1))
	h := newHost(b, roomy, gateway.Options{Feeds: feed.NewChain(market), Now: market.now})
	h.start(`{data: {symbols: [DEMO-001], timeframe: 1m}, size: {units: 1},
		long: {entry: "close > ema(close, 20)", exit: "close < ema(close, 20)"}}`)
	market.set(age, 1)
	h.awaitBar(market.minute(age - 1))
	for name, arguments := range map[string]string{"listed": `{}`, "compared": `{"runID": "r", "equity": 1000}`} {
		b.Run(name, func(b *testing.B) {
			began := bench.CPUTime(0)
			for b.Loop() {
				call(h, api.GetStrategies, arguments)
			}
			b.ReportMetric((bench.CPUTime(0)-began).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}
