//go:build external

package backtest_test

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
	"github.com/tickside/tickside/internal/backtest"
)

// timing is the best of a few runs, in seconds, with what the best combination came to.
type timing struct {
	Wall, CPU, Equity float64
	Trades            int
}

func usage() (cpuSeconds, peakMiB float64) {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // fails only on a bad argument
	return float64(used.Utime.Nano()+used.Stime.Nano()) / 1e9, float64(used.Maxrss) / 1024
}

func timeOurs(b *testing.B, spec string, input backtest.Input, runs int) timing {
	best := timing{Wall: math.Inf(1), CPU: math.Inf(1)}
	for range runs {
		start := time.Now()
		before, _ := usage()
		summary := run(b, spec, input).Summary
		after, _ := usage()
		best = timing{min(best.Wall, time.Since(start).Seconds()), min(best.CPU, after-before), summary.FinalEquity, summary.Trades}
	}
	return best
}

func timeVectorbt(b *testing.B, sweep api.Sweep, input backtest.Input) (theirs timing) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	prices, err := binary.Append(nil, binary.LittleEndian, slices.Concat(input.Bars.Open, input.Bars.Close))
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

// BenchmarkBesideVectorbt needs a python with vectorbt on the PATH. The sweep
// comes first, so that the process's peak memory is the sweep's.
func BenchmarkBesideVectorbt(b *testing.B) {
	for _, work := range []struct {
		name, sweep string
		bars, runs  int
		leastRatio  float64
	}{{"sweep", timedSweep, 100_000, 1, 25}, {"single", "", 1_000_000, 5, 5}} {
		b.Run(work.name, func(b *testing.B) {
			members, input := timedStrategy+timedSize+work.sweep, minutes(work.bars)
			ours := timeOurs(b, members, input, work.runs)
			_, peakMiB := usage()
			sweep := api.Sweep{{Path: "fast.length", Values: []float64{10}}, {Path: "slow.length", Values: []float64{20}}}
			if spec, _ := decode(members); spec.Sweep != nil {
				sweep = spec.Sweep
			}
			theirs := timeVectorbt(b, sweep, input)
			b.Logf("ours %+v in %.0f MiB; vectorbt %+v", ours, peakMiB, theirs)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(theirs.Wall/ours.Wall, "×wall")
			b.ReportMetric(theirs.CPU/ours.CPU, "×cpu")
			if ours.Trades != theirs.Trades || math.Abs(ours.Equity/theirs.Equity-1) > 1e-9 {
				b.Error("the results differ")
			}
			if theirs.CPU/ours.CPU < work.leastRatio || work.sweep != "" && peakMiB > 300 {
				b.Errorf("want %v times as fast by CPU time, and a sweep in 300 MiB", work.leastRatio)
			}
		})
	}
}
