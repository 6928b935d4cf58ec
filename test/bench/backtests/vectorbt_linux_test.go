//go:build external

package backtests_test

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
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

// runPython runs a script of testdata on a file of the input's prices, and reads what it prints into result.
func runPython(b *testing.B, result any, input backtest.Input, script string, args ...string) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	var prices []float64
	for _, market := range input.Markets {
		prices = append(append(prices, market.Bars.Open...), market.Bars.Close...)
	}
	packed, err := binary.Append(nil, binary.LittleEndian, prices)
	must(err)
	path := filepath.Join(b.TempDir(), "prices")
	must(os.WriteFile(path, packed, 0o600))
	python := exec.CommandContext(b.Context(), "python", append([]string{"testdata/" + script, path}, args...)...)
	python.Stderr = os.Stderr
	output, err := python.Output()
	must(err)
	must(json.Unmarshal(output, result))
}

func timeVectorbt(b *testing.B, sweep api.Sweep, input backtest.Input) (theirs timing) {
	lengths, err := json.Marshal(sweep)
	if err != nil {
		b.Fatal(err)
	}
	runPython(b, &theirs, input, "time_vectorbt.py", string(lengths))
	return theirs
}

// compare fails unless the results agree and ours took a small enough share of the CPU time. It returns the ratio.
func compare(b *testing.B, ours, theirs timing, tolerance, leastRatio float64) string {
	if ours.Trades != theirs.Trades || math.Abs(ours.Equity/theirs.Equity-1) > tolerance {
		b.Errorf("the results differ: ours %+v, vectorbt's %+v", ours, theirs)
	}
	ratio := theirs.CPU.Seconds() / ours.CPU.Seconds()
	if ratio < leastRatio {
		b.Errorf("it is %.1f times as fast by CPU time; want %v", ratio, leastRatio)
	}
	return bench.Number(ratio)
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
			table.PageRow(work.name, bench.Time(ours.CPU), bench.Time(theirs.CPU),
				compare(b, ours, theirs, 1e-9, work.leastRatio), bench.Time(ours.Wall), bench.Time(theirs.Wall), memory)
		})
	}
}

const portfolioSymbols, portfolioBars = 500, 5000

// BenchmarkTableBacktestsOfPortfolios has the needs of BenchmarkTableBacktests.
func BenchmarkTableBacktestsOfPortfolios(b *testing.B) {
	table := bench.NewTable(b, "portfolios", "500 symbols × 5,000 bars", "Trades", "CPU time", "vectorbt's",
		"Times as fast")
	input := stocks(portfolioSymbols, portfolioBars)
	var theirs struct{ Rotation, Signals timing }
	runPython(b, &theirs, input, "vectorbt_portfolios.py", strconv.Itoa(portfolioSymbols))
	row := func(name, spec string, theirs timing, tolerance, leastRatio float64) {
		ours := timeOurs(b, spec, input, 5)
		table.PageRow(name, strconv.Itoa(ours.Trades), bench.Time(ours.CPU), bench.Time(theirs.CPU),
			compare(b, ours, theirs, tolerance, leastRatio))
	}
	row("Rotation", rotation, theirs.Rotation, rotationTolerance, 20)
	row("Signals", sharedCash, theirs.Signals, 1e-9, 10)
}

// BenchmarkTableBacktestsGrowth repeats its own work: run it with -benchtime 1x.
func BenchmarkTableBacktestsGrowth(b *testing.B) {
	const times, mostGrowth = 10, 2.5 // the latter as for the indicators
	table := bench.NewTable(b, "portfolio-growth", "CPU time on 5,000 bars", "500 symbols", "5,000 symbols",
		"Ratio for each symbol")
	many := stocks(times*portfolioSymbols, portfolioBars)
	few := backtest.Input{Markets: many.Markets[:portfolioSymbols]}
	for _, work := range [][2]string{{"Rotation", rotation}, {"Signals", sharedCash}, {"RSI-2", rsi2}} {
		ofFew, ofMany := timeOurs(b, work[1], few, 3).CPU, timeOurs(b, work[1], many, 3).CPU
		table.Row(work[0], bench.Time(ofFew), bench.Time(ofMany), bench.Ratio(ofMany, times*ofFew))
		if ofMany.Seconds() > mostGrowth*times*ofFew.Seconds() {
			b.Errorf("%s took %v, and %v with %d times the symbols", work[0], ofFew, ofMany, times)
		}
	}
}
