package indicators

import "math"

// emaAlpha is the weight that an EMA of n bars gives to the newest value.
func emaAlpha(n int) float64 { return 2 / float64(n+1) }

// wilderAlpha is the weight that Wilder's average gives to the newest value.
func wilderAlpha(n int) float64 { return 1 / float64(n) }

// smoother is the state of y += alpha·(x−y). It holds lag = y − x instead of y,
// so that a constant input comes back exactly. As a small value it stays in
// registers, and the processor overlaps the steps of several in one loop.
type smoother struct{ keep, input, lag float64 }

func newSmoother(seed, alpha float64) smoother { return smoother{keep: 1 - alpha, input: seed} }

// next takes in x.
func (s smoother) next(x float64) smoother {
	return smoother{s.keep, x, float64(s.keep*s.lag) + float64(s.keep*(s.input-x))}
}

func (s smoother) value() float64 { return s.input + s.lag }

// smoothFrom writes the values of s as it takes in x. A missing x leaves the
// value as it was. out may be x.
//
// It takes two bars at a step, which halves the chain of dependent operations.
func smoothFrom(out, x []float64, s smoother) {
	out = out[:len(x)]
	keepTwice := s.keep * s.keep
	i := 0
	for ; i < len(x)-1; i += 2 {
		first, second := x[i], x[i+1]
		pull := s.keep*float64(s.keep*(s.input-first)) + s.keep*(first-second)
		if math.IsNaN(pull) {
			break
		}
		out[i] = s.next(first).value()
		s.input, s.lag = second, keepTwice*s.lag+pull
		out[i+1] = s.value()
	}
	for ; i < len(x); i++ {
		if !math.IsNaN(x[i]) {
			s = s.next(x[i])
		}
		out[i] = s.value()
	}
}

// smooth is the exponential average that starts at x's first value. out may be x.
func smooth(out, x []float64, alpha float64) []float64 {
	start := firstValue(x)
	blankFirst(out, start)
	if start < len(x) {
		out[start] = x[start]
		smoothFrom(out[start+1:], x[start+1:], newSmoother(x[start], alpha))
	}
	return out
}

// smoothSeeded is the exponential average that starts at bar n−1 from the mean
// of the values so far or, if there are none, at x's first value. out may be x.
func smoothSeeded(out, x []float64, n int, alpha float64) []float64 {
	if n > len(x) {
		blankFirst(out, n)
		return out
	}
	seed := meanOfValues(x[:n])
	if math.IsNaN(seed) {
		return smooth(out, x, alpha)
	}
	blankFirst(out, n-1)
	out[n-1] = seed
	smoothFrom(out[n:], x[n:], newSmoother(seed, alpha))
	return out
}

// meanOfValues skips missing values, and is exact if the rest are all equal.
func meanOfValues(x []float64) float64 {
	x = x[firstValue(x):]
	if len(x) == 0 {
		return noValue
	}
	sum, count := 0.0, 0.0
	for _, v := range x {
		if !math.IsNaN(v) {
			sum += v - x[0]
			count++
		}
	}
	return x[0] + sum/count
}

// emaOf is the EMA of x, seeded over bars 0..n−1.
func (f *Frame) emaOf(x []float64, n int) []float64 {
	return smoothSeeded(f.column(), x, n, emaAlpha(n))
}

// fullySeededEMA is the EMA of x, seeded over its first n values.
func (f *Frame) fullySeededEMA(x []float64, n int) []float64 {
	out, start := f.column(), firstValue(x)
	blankFirst(out, start)
	smoothSeeded(out[start:], x[start:], n, emaAlpha(n))
	return out
}

// ema is the EMA of the close.
func (f *Frame) ema(n int) []float64 {
	return shared(f, "ema", n, func() []float64 { return f.emaOf(f.Close, n) })
}

// atr is Wilder's average of the true range.
func (f *Frame) atr(n int) []float64 {
	return shared(f, "atr", n, func() []float64 { return f.smoothedRange(0, n-1, wilderAlpha(n)) })
}

// smoothedRange is the exponential average of the true range, which starts at
// bar last from the mean over bars first..last.
func (f *Frame) smoothedRange(first, last int, alpha float64) []float64 {
	out := f.column()
	if last < len(out) {
		out[last] = meanOfValues(f.trueRanges(out[:last+1])[first:])
		average, rest := newSmoother(out[last], alpha), out[last+1:]
		highs, lows, before := f.High[last+1:][:len(rest)], f.Low[last+1:][:len(rest)], f.Close[last:][:len(rest)]
		for i := range rest {
			average = average.next(trueRangeOf(highs[i], lows[i], before[i]))
			rest[i] = average.value()
		}
	}
	blankFirst(out, last)
	return out
}

// underflowLimit is where an average of price moves is about to underflow, which
// takes about a thousand unchanged bars or more. Two averages that fade together
// keep their ratio, so below this the ratio is held instead of computed from noise.
const underflowLimit = 1e-290

// wilderUnderflowLimit is underflowLimit, unless the average is of one bar: its 0 is a
// true 0, and the ratio then has no value.
func wilderUnderflowLimit(n int) float64 {
	if n == 1 {
		return math.Inf(-1)
	}
	return underflowLimit
}
