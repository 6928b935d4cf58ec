package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/bench"
)

// BenchmarkTableBacktestsThroughREST repeats its own work: run it with -benchtime 1x.
func BenchmarkTableBacktestsThroughREST(b *testing.B) {
	table := bench.NewTable(b, "portfolio-rest", "Rotation on files of 5,000 bars", "First call", "Later calls",
		"Their CPU time", "Peak memory")
	data, seed, written := b.TempDir(), bench.FreshSeed(b), 0
	walks := make([]string, 500) // larger folders repeat them, as making each takes longer than reading it
	for i := range walks {
		walks[i] = barsAsCSV(randomWalk(seed+uint64(i), 5000, 86400, 150))
	}
	request := object{"spec": object{
		"data": object{"symbols": []string{"*"}, "timeframe": "1D"}, "cash": 1e7, "instrument": object{"step": 1e-6},
		"rebalance": object{"every": "1M", "rank": "close / close[126]", "top": 20},
	}}
	for _, work := range []struct {
		symbols, calls int
		target         time.Duration
	}{{500, 5, 200 * time.Millisecond}, {5000, 1, 0}} {
		for ; written < work.symbols; written++ {
			writeFile(b, data, fmt.Sprintf("S%04d.csv", written), walks[written%len(walks)])
		}
		time.Sleep(3 * time.Second) // a file that has just been written is read again at each call
		s := start(b, "serve", "--data", data)
		var first, later, cpu timings
		call := func() { s.tool(b, "run_backtest", request).ok().shows(object{"summary.bars": 5000}) }
		first.add(call)
		for range work.calls {
			before := bench.CPUTime(s.cmd.Process.Pid)
			later.add(call)
			cpu = append(cpu, bench.CPUTime(s.cmd.Process.Pid)-before)
		}
		table.Row(fmt.Sprint(work.symbols, " symbols"), bench.Time(first.median()), bench.Time(later.median()),
			bench.Time(cpu.median()), fmt.Sprint(s.memoryUnder(b, "VmHWM", 2048), " MiB"))
		if work.target > 0 && later.median() > work.target {
			b.Errorf("%d symbols took %v; want at most %v", work.symbols, later.median(), work.target)
		}
		s.kill()
	}
}
