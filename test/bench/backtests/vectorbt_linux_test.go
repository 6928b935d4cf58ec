//go:build external

package backtests_test

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/bench"
	"github.com/tickside/tickside/internal/trading/backtest"
)

// timing is the best of a few runs, with what the best combination came to.
type timing struct {
	Wall, CPU time.Duration
	Equity    float64
	Trades    int
}

func timeOurs(b *testing.B, spec string, input backtest.Input, runs int) timing {
	best := timing{Wall: math.MaxInt64, CPU: math.MaxInt64}
	for range runs {
		start, before := time.Now(), bench.CPUTime(0)
		summary := run(b, spec, input).Summary
		best = timing{min(best.Wall, time.Since(start)), min(best.CPU,
			bench.CPUTime(0)-before), summary.FinalEquity, summary.Trades}
	}
	return best
}

func peakMiB() float64 {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // fails only on a bad argument
	return float64(used.Maxrss) / 1024
}

func timeVectorbt(b *testing.B, sweep api.Sweep, input backtest.Input) (theirs timing) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	prices, err := binary.Append(nil, binary.LittleEndian, slices.Concat(input.Markets[0].Bars.Open, input.Markets[0].Bars.Close))
	must(err)
	path := filepath.Join(b.TempDir(), "prices")
	must(os.WriteFile(path, prices, 0o600))
	lengths, err := json.Marshal(sweep)
	must(err)
	python := exec.CommandContext(b.Context(), "python", "testdata/time_vectorbt.py", path, string(lengths))
	python.Stderr = os.Stderr
	output, err := python.Output()
	must(err)
	must(json.Unmarshal(output, &theirs))
	return theirs
}

// BenchmarkTableBacktests needs a python with vectorbt on the PATH, and repeats its own work: run it
// with -benchtime 1x. The sweep comes first, so that the process's peak memory is the sweep's.
func BenchmarkTableBacktests(b *testing.B) {
	table := bench.NewTable(b, "backtests", "Work", "CPU time", "vectorbt's", "Times as fast", "Elapsed", "vectorbt's",
		"Peak memory")
	for _, work := range []struct {
		name, sweep         string
		bars, runs          int
		leastRatio, mostMiB float64
	}{
		{"1,000 combinations over 100,000 bars", timedSweep, 100_000, 1, 25, 300},
		{"One run over 1,000,000 bars, best of five", "", 1_000_000, 5, 5, 0},
	} {
		b.Run(work.name, func(b *testing.B) {
			members, input := timedStrategy+timedSize+work.sweep, minutes(work.bars)
			ours, memory := timeOurs(b, members, input, work.runs), ""
			if peak := peakMiB(); work.mostMiB > 0 {
				memory = bench.Number(peak) + " MiB"
				if peak > work.mostMiB {
					b.Errorf("it took %s; want at most %v", memory, work.mostMiB)
				}
			}
			sweep := api.Sweep{
				{Path: "fast.length", Values: []float64{10}}, {Path: "slow.length", Values: []float64{20}},
			}
			if spec := decode(b, members); spec.Sweep != nil {
				sweep = spec.Sweep
			}
			theirs := timeVectorbt(b, sweep, input)
			ratio := theirs.CPU.Seconds() / ours.CPU.Seconds()
			table.Row(work.name, bench.Time(ours.CPU), bench.Time(theirs.CPU), bench.Number(ratio),
				bench.Time(ours.Wall), bench.Time(theirs.Wall), memory)
			if ours.Trades != theirs.Trades || math.Abs(ours.Equity/theirs.Equity-1) > 1e-9 {
				b.Errorf("the results differ: ours %+v, vectorbt's %+v", ours, theirs)
			}
			if ratio < work.leastRatio {
				b.Errorf("it is %.1f times as fast by CPU time; want %v", ratio, work.leastRatio)
			}
		})
	}
}
