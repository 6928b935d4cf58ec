package kernels

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tickside/tickside/indicators"
)

// seed picks the random bars. Tests keep it, and benchmarks draw their own.
var seed uint64 = 1

// market is a random walk of the price's logarithm, quoted in whole ticks.
type market struct {
	name          string
	start, tick   float64
	spread, drift float64 // of one bar's return
	trendBars     int     // the mean number of bars before the drift changes sign
}

var (
	currency = market{name: "currency", start: 1.1, tick: 1e-4, spread: 2e-4, trendBars: 1} // many ties
	share    = market{name: "share", start: 150, tick: 0.01, spread: 2e-3, drift: 4e-4, trendBars: 80}
	coin     = market{name: "coin", start: 60_000, tick: 0.01, spread: 1e-3, trendBars: 1}
)

// bars makes one-minute bars. Each stream is another series.
func (m market) bars(stream, count int) indicators.Bars {
	random := rand.New(rand.NewPCG(seed, uint64(stream)))
	quote := func(price float64) float64 { return math.Round(price/m.tick) / math.Round(1/m.tick) }
	bars, price, drift := indicators.MakeBars(count), m.start, m.drift
	for i := range count {
		if random.IntN(m.trendBars) == 0 {
			drift = -drift
		}
		open := price
		price *= 1 + drift + m.spread*random.NormFloat64()
		wick := func() float64 { return price * m.spread * math.Abs(random.NormFloat64()) / 2 }
		bars.Append(indicators.Bar{
			Time: int64(i) * 60, Open: quote(open), High: quote(max(open, price) + wick()),
			Low:   quote(min(open, price) - wick()),
			Close: quote(price), Volume: float64(1 + random.IntN(5000)),
		})
	}
	return bars
}

// withWindows sets the type's windows to first, first+1 and so on, as some must
// rise. A first of 0 leaves the defaults.
func withWindows(tb testing.TB, name string, first int) indicators.Indicator {
	tb.Helper()
	definition, _ := indicators.Lookup(name)
	var args []indicators.Arg
	for _, param := range definition.Params {
		if param.Kind == indicators.Window && first > 0 {
			args = append(args, indicators.Arg{
				Name: param.Name, Value: indicators.NumberValue(float64(first + len(args))),
			})
		}
	}
	in, err := indicators.New(name, args...)
	if err != nil {
		tb.Fatal(err)
	}
	return in
}

// compute does what a request does: a new frame, which shares no block with an
// earlier one, and whose columns go back to the pool.
func compute(in indicators.Indicator, bars indicators.Bars) {
	frame := indicators.NewFrame(bars)
	in.Compute(frame)
	frame.Release()
}
