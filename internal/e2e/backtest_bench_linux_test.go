package e2e

import (
	"fmt"
	"testing"
	"time"
)

// benchmarkTool times a call whose files have been read, and fails if it takes longer than its budget.
func benchmarkTool(b *testing.B, s *server, name string, arguments object, budget time.Duration, holds func(reply) bool) {
	if got := s.tool(b, name, arguments).ok(); !holds(got) {
		b.Fatalf("it did other work: %.1000s", got.body)
	}
	before := s.cpuTime(b)
	for b.Loop() {
		s.tool(b, name, arguments).ok()
	}
	b.ReportMetric((s.cpuTime(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
	if each := b.Elapsed() / time.Duration(b.N); each > budget {
		b.Errorf("a call took %s, above %s", each, budget)
	}
}

func BenchmarkScanOf500Files(b *testing.B) {
	dir := b.TempDir()
	for i := range 500 {
		writeFile(b, dir, fmt.Sprintf("S%03d.csv", i), barsAsCSV(randomWalk(uint64(i), 1000, 86400, 100)))
	}
	s := start(b, "serve", "--data", dir)
	for _, average := range []string{"sma", "ema"} { // only the second needs all 1,000 bars
		b.Run(average, func(b *testing.B) {
			scan := object{"rule": "rsi < 45 and close > trend", "indicators": object{"rsi": true, "trend": object{"type": average, "length": 200}}}
			benchmarkTool(b, s, "scan_market", scan, 100*time.Millisecond, func(r reply) bool { return r.at("judged") == 500.0 })
		})
	}
}

func BenchmarkBacktestThroughREST(b *testing.B) {
	dir := b.TempDir()
	writeFile(b, dir, "SWEPT.csv", barsAsCSV(randomWalk(1, 100_000, 60, 100)))
	writeFile(b, dir, "LONG.csv", barsAsCSV(randomWalk(1, 1_000_000, 60, 100)))
	s := start(b, "serve", "--data", dir)
	b.Run("sweep", func(b *testing.B) {
		spec := smaCross("SWEPT", "1m", object{
			"cash": 1e6, "costs": object{"commissionPct": 0.2}, "rankBy": "finalEquity", "holdoutPct": 0,
			"sweep": object{"fast.length": object{"from": 5, "to": 29}, "slow.length": object{"from": 30, "to": 225, "step": 5}},
		})
		benchmarkTool(b, s, "run_backtest", object{"spec": spec}, time.Second, func(r reply) bool {
			return r.at("sweep.combinations") == 1000.0 && r.at("sweep.rankedBars") == 100_000.0
		})
	})
	b.Run("million", func(b *testing.B) {
		spec := smaCross("LONG", "1m", object{"cash": 1e6, "costs": object{"commissionPct": 0.2}})
		benchmarkTool(b, s, "run_backtest", object{"spec": spec}, time.Second, func(r reply) bool { return r.at("summary.bars") == 1e6 })
	})
}
