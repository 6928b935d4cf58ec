//go:build talib

package kernels

import (
	"flag"
	"math"
	"regexp"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/bench"
)

var (
	rounds = flag.Int("kernels.rounds", 20, "runs of each function on each series")
	only   = flag.String("kernels.only", "", "a regular expression that picks the functions to time")
)

// onPage are the indicators that docs/performance.md shows by name.
var onPage = []string{"bbands", "macd", "rsi", "sma"}

var markets = []market{currency, share, coin}

// BenchmarkTableKernels repeats by itself: run it with -benchtime 1x.
func BenchmarkTableKernels(b *testing.B) {
	const (
		count                                  = 100_000
		leastMean, slowestRatio, leastTogether = 2, 1.25, 5
	)
	seed = bench.FreshSeed(b)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	// A branch predictor can learn one series of this length, but not six in rotation.
	series := make([]indicators.Bars, 2*len(markets))
	for i := range series {
		series[i] = markets[i%len(markets)].bars(i, count)
	}
	names, out := append(compared(), "psar"), NewOutputs(count)
	picked := regexp.MustCompile(*only)
	names = slices.DeleteFunc(names, func(name string) bool { return !picked.MatchString(name) })
	table := bench.NewTable(b, "kernels", "Indicator", "Tickside", "TA-Lib", "Times as fast")
	var patterns []indicators.Indicator
	var slowest struct {
		name       string
		our, their time.Duration
		ratio      float64
	}
	logSum := 0.0
	for _, name := range names {
		in, calls := withWindows(b, name, 0), make([]Call, len(series))
		for i, bars := range series {
			calls[i] = callFor(in, bars)
		}
		var ours, theirs stopwatch
		for range *rounds {
			ours.lap(len(series), func(i int) { compute(in, series[i]) })
			theirs.lap(len(series), func(i int) {
				if err := calls[i].Run(series[i], out); err != nil {
					b.Fatal(err)
				}
			})
		}
		our, their := ours.mean(), theirs.mean()
		table.PageRowIf(slices.Contains(onPage, name), "`"+name+"`", bench.Time(our), bench.Time(their),
			bench.Ratio(their, our))
		if ratio := float64(our) / float64(their); ratio > slowest.ratio {
			slowest.name, slowest.our, slowest.their, slowest.ratio = name, our, their, ratio
		}
		logSum += math.Log(float64(their) / float64(our))
		if float64(our) > slowestRatio*float64(their) {
			b.Errorf("%s takes %s times TA-Lib's time; the limit is %v", name, bench.Ratio(our, their), slowestRatio)
		}
		if isPattern(name) {
			patterns = append(patterns, in)
		}
	}
	mean := math.Exp(logSum / float64(len(names)))
	together, theirPatterns := timeTogether(b, patterns, series)
	table.PageRow("Our worst: `"+slowest.name+"`", bench.Time(slowest.our), bench.Time(slowest.their),
		bench.Ratio(slowest.their, slowest.our))
	table.PageRow("Geometric mean of all", "", "", bench.Number(mean))
	table.PageRow("All 61 patterns together", bench.Time(together), bench.Time(theirPatterns),
		bench.Ratio(theirPatterns, together))
	if mean < leastMean {
		b.Errorf("%.2f times as fast in the geometric mean; the target is %v", mean, leastMean)
	}
	if leastTogether*together > theirPatterns {
		b.Errorf("the patterns together are %s times as fast; the target is %v", bench.Ratio(theirPatterns, together),
			leastTogether)
	}
}

// timeTogether computes the patterns on one frame, and then by TA-Lib. Each side keeps all of its results.
func timeTogether(b *testing.B, patterns []indicators.Indicator, series []indicators.Bars) (our, their time.Duration) {
	calls, outs := make([]Call, len(patterns)), make([]*Outputs, len(patterns))
	for k, in := range patterns {
		calls[k], outs[k] = callFor(in, series[0]), NewOutputs(series[0].Len())
	}
	var ours, theirs stopwatch
	for range *rounds {
		ours.lap(len(series), func(i int) {
			frame := indicators.NewFrame(series[i])
			for _, in := range patterns {
				in.Compute(frame)
			}
			frame.Release()
		})
		theirs.lap(len(series), func(i int) {
			for k, call := range calls {
				if err := call.Run(series[i], outs[k]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	return ours.mean(), theirs.mean()
}

// stopwatch holds the least CPU time seen on each series.
type stopwatch []time.Duration

func (s *stopwatch) lap(series int, run func(i int)) {
	if *s == nil {
		*s = slices.Repeat(stopwatch{math.MaxInt64}, series)
	}
	for i := range series {
		start := bench.CPUTime(0)
		run(i)
		(*s)[i] = min((*s)[i], bench.CPUTime(0)-start)
	}
}

func (s stopwatch) mean() time.Duration {
	var total time.Duration
	for _, shortest := range s {
		total += shortest
	}
	return total / time.Duration(len(s))
}
