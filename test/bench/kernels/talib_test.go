//go:build talib

package kernels

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/bench"
)

var compared = strings.Fields("sma ema wma dema tema t3 kama linreg rsi macd bbands atr adx stoch cci mfi willr obv " +
	"aroon psar")

var markets = []market{currency, share, coin}

func talibColumns(bars int) [3][]float64 {
	return [3][]float64{make([]float64, bars), make([]float64, bars), make([]float64, bars)}
}

// BenchmarkTableKernels repeats by itself: run it with -benchtime 1x.
func BenchmarkTableKernels(b *testing.B) {
	const (
		count, rounds           = 100_000, 60
		leastMean, slowestRatio = 2, 1.5
	)
	seed = bench.FreshSeed(b)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	// A branch predictor can learn one series of this length, but not six in rotation.
	series := make([]indicators.Bars, 2*len(markets))
	for i := range series {
		series[i] = markets[i%len(markets)].bars(i, count)
	}
	out := talibColumns(count)
	ours, theirs := make([]stopwatch, len(compared)), make([]stopwatch, len(compared))
	for range rounds {
		for k, name := range compared {
			in := withWindows(b, name, 0)
			ours[k].lap(series, func(bars indicators.Bars) { compute(in, bars) })
			theirs[k].lap(series, func(bars indicators.Bars) {
				if _, err := TALib(in, bars, out); err != nil {
					b.Fatal(err)
				}
			})
		}
	}
	table := bench.NewTable(b, "kernels", "Indicator", "Tickside", "TA-Lib", "Times as fast")
	product := 1.0
	for k, name := range compared {
		our, their := ours[k].mean(), theirs[k].mean()
		table.Row("`"+name+"`", bench.Time(our), bench.Time(their), bench.Ratio(their, our))
		product *= float64(their) / float64(our)
		if float64(our) > slowestRatio*float64(their) {
			b.Errorf("%s takes %s times TA-Lib's time; the limit is %v", name, bench.Ratio(our, their), slowestRatio)
		}
	}
	mean := math.Pow(product, 1/float64(len(compared)))
	table.Row("Geometric mean", "", "", bench.Number(mean))
	if mean < leastMean {
		b.Errorf("%.2f times as fast in the geometric mean; the target is %v", mean, leastMean)
	}
}

// stopwatch holds the shortest time seen on each series.
type stopwatch []time.Duration

func (s *stopwatch) lap(series []indicators.Bars, run func(indicators.Bars)) {
	if *s == nil {
		*s = slices.Repeat(stopwatch{math.MaxInt64}, len(series))
	}
	for i, bars := range series {
		start := time.Now()
		run(bars)
		(*s)[i] = min((*s)[i], time.Since(start))
	}
}

func (s stopwatch) mean() time.Duration {
	var total time.Duration
	for _, shortest := range s {
		total += shortest
	}
	return total / time.Duration(len(s))
}
