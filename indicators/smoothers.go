package indicators

import "math"

// emaAlpha is the weight that an EMA of n bars gives to the newest value.
func emaAlpha(n int) float64 { return 2 / float64(n+1) }

// wilderAlpha is the weight that Wilder's average gives to the newest value.
func wilderAlpha(n int) float64 { return 1 / float64(n) }

// smoothFrom writes y += alpha·(x−y), starting from y = seed. A missing x
// leaves y as it was. out may be x.
//
// It tracks lag = y − x instead of y, so a constant input comes back exactly,
// and takes two bars at a step, which halves the chain of dependent operations.
func smoothFrom(out, x []float64, seed, alpha float64) {
	out = out[:len(x)]
	keep := 1 - alpha
	keepTwice := keep * keep
	previous, lag := seed, 0.0
	i := 0
	for ; i < len(x)-1; i += 2 {
		first, second := x[i], x[i+1]
		firstPull, secondPull := float64(keep*(previous-first)), keep*(first-second)
		if math.IsNaN(secondPull) {
			break
		}
		out[i] = first + (float64(keep*lag) + firstPull)
		lag = keepTwice*lag + (keep*firstPull + secondPull)
		out[i+1] = second + lag
		previous = second
	}
	for ; i < len(x); i++ {
		if v := x[i]; !math.IsNaN(v) {
			lag = float64(keep*lag) + float64(keep*(previous-v))
			previous = v
		}
		out[i] = previous + lag
	}
}

// smooth is the exponential average that starts at x's first value. out may be x.
func smooth(out, x []float64, alpha float64) []float64 {
	start := firstValue(x)
	blankFirst(out, start)
	if start < len(x) {
		out[start] = x[start]
		smoothFrom(out[start+1:], x[start+1:], x[start], alpha)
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
	smoothFrom(out[n:], x[n:], seed, alpha)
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

// emaTwice is the EMA of ema.
func (f *Frame) emaTwice(n int) []float64 {
	return shared(f, "emaTwice", n, func() []float64 { return f.emaOf(f.ema(n), n) })
}

// emaThrice is the EMA of emaTwice.
func (f *Frame) emaThrice(n int) []float64 {
	return shared(f, "emaThrice", n, func() []float64 { return f.emaOf(f.emaTwice(n), n) })
}

// atr is Wilder's average of the true range.
func (f *Frame) atr(n int) []float64 {
	return shared(f, "atr", n, func() []float64 {
		return smoothSeeded(f.column(), f.trueRange(), n, wilderAlpha(n))
	})
}

// fadedAway is where an average of price moves is about to underflow, which
// takes about a thousand unchanged bars or more. Two averages that fade together
// keep their ratio, so below this the ratio is held instead of computed from noise.
const fadedAway = 1e-290

// emaWarmUp is the warm-up of a chain of EMAs of n bars each. The stages fade
// side by side, so each further one adds only a fraction of the first's time.
func emaWarmUp(n, stages int) int {
	return n - 1 + fadeBars(emaAlpha(n))*(stages+3)/4
}

// wilderWarmUp is the warm-up of Wilder's average of a bar-to-bar quantity.
func wilderWarmUp(n int) int { return n + fadeBars(wilderAlpha(n)) }
