package indicators

import (
	"math"
	"slices"
)

// The oracle restates every series from its textbook formula, one window at a
// time, and shares no arithmetic with the kernels. These are its blocks.

// oracleLine is a series in which NaN is null.
type oracleLine []float64

// oracleEach builds a line of the given size, bar by bar.
func oracleEach(size int, value func(i int) float64) oracleLine {
	out := make(oracleLine, size)
	for i := range out {
		out[i] = value(i)
	}
	return out
}

func oracleDivide(a, b float64) float64 {
	if b == 0 {
		return math.NaN()
	}
	return a / b
}

func oracleIf(condition bool, then, otherwise float64) float64 {
	if condition {
		return then
	}
	return otherwise
}

func oracleSum(w []float64) float64 {
	sum := 0.0
	for _, v := range w {
		sum += v
	}
	return sum
}

func oracleMean(w []float64) float64 {
	return oracleIf(slices.Min(w) == slices.Max(w), w[0], oracleSum(w)/float64(len(w)))
}

func (x oracleLine) at(i int) float64 {
	if i < 0 || i >= len(x) {
		return math.NaN()
	}
	return x[i]
}

func (x oracleLine) apply(value func(v float64) float64) oracleLine {
	return oracleEach(len(x), func(i int) float64 { return value(x[i]) })
}

func (x oracleLine) with(y oracleLine, value func(a, b float64) float64) oracleLine {
	return oracleEach(len(x), func(i int) float64 { return value(x[i], y[i]) })
}

func (x oracleLine) plus(y oracleLine) oracleLine {
	return x.with(y, func(a, b float64) float64 { return a + b })
}

func (x oracleLine) minus(y oracleLine) oracleLine { return x.plus(y.scaled(-1)) }

func (x oracleLine) times(y oracleLine) oracleLine {
	return x.with(y, func(a, b float64) float64 { return a * b })
}

func (x oracleLine) over(y oracleLine) oracleLine { return x.with(y, oracleDivide) }

func (x oracleLine) scaled(by float64) oracleLine {
	return x.apply(func(v float64) float64 { return by * v })
}

func (x oracleLine) abs() oracleLine { return x.apply(math.Abs) }

func (x oracleLine) sign() oracleLine {
	return x.apply(func(v float64) float64 { return oracleIf(v == 0, 0, v/math.Abs(v)) })
}

func (x oracleLine) ago(bars int) oracleLine {
	return oracleEach(len(x), func(i int) float64 { return x.at(i - bars) })
}

func (x oracleLine) change() oracleLine { return x.minus(x.ago(1)) }

// from is x with the bars before first set to null.
func (x oracleLine) from(first int) oracleLine {
	return oracleEach(len(x), func(i int) float64 { return oracleIf(i < first, math.NaN(), x[i]) })
}

func (x oracleLine) total() oracleLine {
	return oracleEach(len(x), func(i int) float64 {
		return oracleSum(slices.DeleteFunc(slices.Clone(x[:i+1]), math.IsNaN))
	})
}

// windows reduces each window of n bars, and is null unless all n have values.
func (x oracleLine) windows(n int, reduce func(w []float64) float64) oracleLine {
	return oracleEach(len(x), func(i int) float64 {
		if i < n-1 || slices.ContainsFunc(x[i-n+1:i+1], math.IsNaN) {
			return math.NaN()
		}
		return reduce(x[i-n+1 : i+1])
	})
}

func (x oracleLine) sum(n int) oracleLine     { return x.windows(n, oracleSum) }
func (x oracleLine) sma(n int) oracleLine     { return x.windows(n, oracleMean) }
func (x oracleLine) highest(n int) oracleLine { return x.windows(n, slices.Max[[]float64]) }
func (x oracleLine) lowest(n int) oracleLine  { return x.windows(n, slices.Min[[]float64]) }

func (x oracleLine) deviation(n, ddof int) oracleLine {
	return x.windows(n, func(w []float64) float64 {
		mean := oracleMean(w)
		squares := oracleLine(w).apply(func(v float64) float64 { return (v - mean) * (v - mean) })
		return math.Sqrt(oracleDivide(oracleSum(squares), float64(n-ddof)))
	})
}

// fir weighs the window's j-th bar, counted from 0 at the oldest.
func (x oracleLine) fir(n int, weight func(j float64) float64) oracleLine {
	weights := oracleEach(n, func(j int) float64 { return weight(float64(j)) })
	return x.windows(n, func(w []float64) float64 { return oracleSum(weights.times(w)) / oracleSum(weights) })
}

func (x oracleLine) wma(n int) oracleLine {
	return x.fir(n, func(j float64) float64 { return j + 1 })
}

// ew holds its value across a null, as pandas does.
func (x oracleLine) ew(alpha float64) oracleLine {
	y := math.NaN()
	return x.apply(func(v float64) float64 {
		switch {
		case math.IsNaN(v):
		case math.IsNaN(y) || alpha == 1:
			y = v
		default:
			y += alpha * (v - y)
		}
		return y
	})
}

func (x oracleLine) seed(n int) oracleLine {
	out := x.from(n)
	if n <= len(x) {
		if values := slices.DeleteFunc(slices.Clone(x[:n]), math.IsNaN); len(values) > 0 {
			out[n-1] = oracleMean(values)
		}
	}
	return out
}

func (x oracleLine) ema(n int) oracleLine { return x.seed(n).ew(2 / float64(n+1)) }
func (x oracleLine) rma(n int) oracleLine { return x.ew(1 / float64(n)) }

// emaFromFirstValue counts bars from x's first value.
func (x oracleLine) emaFromFirstValue(n int) oracleLine {
	first := slices.IndexFunc(x, func(v float64) bool { return !math.IsNaN(v) })
	if first < 0 {
		return x
	}
	return slices.Concat(x[:first], x[first:].ema(n))
}

// emaChain is the EMA applied the given number of times.
func (x oracleLine) emaChain(n, stages int) oracleLine {
	for range stages {
		x = x.ema(n)
	}
	return x
}

// oracleBars is a market and the parameters of one request.
type oracleBars struct {
	time          []int64
	o, h, l, c, v oracleLine
	Args
}

func (b oracleBars) each(value func(i int) float64) oracleLine { return oracleEach(len(b.c), value) }

func (b oracleBars) hl2() oracleLine { return b.h.plus(b.l).scaled(0.5) }

func (b oracleBars) tp() oracleLine {
	return b.each(func(i int) float64 { return ((b.h[i] + b.l[i]) + b.c[i]) / 3 })
}

func (b oracleBars) tr() oracleLine {
	return b.each(func(i int) float64 {
		span, before := b.h[i]-b.l[i], b.c.at(i-1)
		return oracleIf(i == 0, span, max(span, math.Abs(b.h[i]-before), math.Abs(b.l[i]-before)))
	})
}

func (b oracleBars) atr(n int) oracleLine { return b.tr().seed(n).rma(n) }

func (b oracleBars) mf() oracleLine {
	return b.each(func(i int) float64 {
		return oracleIf(b.h[i] == b.l[i], 0, (2*b.c[i]-(b.h[i]+b.l[i]))*b.v[i]/(b.h[i]-b.l[i]))
	})
}

func (b oracleBars) mid(n int) oracleLine { return b.h.highest(n).plus(b.l.lowest(n)).scaled(0.5) }

func (b oracleBars) rsi(n int) oracleLine {
	average := func(x oracleLine) oracleLine { return x.apply(func(v float64) float64 { return max(v, 0) }).rma(n) }
	gain, loss := average(b.c.change()), average(b.c.change().scaled(-1))
	return gain.scaled(100).over(gain.plus(loss))
}
