package indicators

import (
	"math"
	"math/cmplx"
)

// Weighted means. All but the last work in the blocks of rolling.go.

// rollingRamp is the mean of x over n bars with weights shift+1, shift+2… from the oldest.
func (f *Frame) rollingRamp(x []float64, n int, shift float64) []float64 {
	return f.rampSums(x, n, shift, 1/(float64(n)*(float64(n+1)/2+shift)), 1)
}

// rampSums is share·Σ(shift+k)·x over the bars k = 1..n of each window, where level is share·Σ(shift+k). It weighs
// by summing twice: a running sum of running sums counts the latest value once, the one before it twice, and so on.
func (f *Frame) rampSums(x []float64, n int, shift, share, level float64) []float64 {
	out := f.column()[:len(x)]
	tails := startWindows[float64](n, out)
	for i := n - 1; i < len(x); i += n {
		rampBlock(out[i:min(i+n, len(x))], x[i-n+1:], tails, shift, share, level)
	}
	return out
}

// rampBlock fills in one block, whose first window begins x.
func rampBlock(out, x, tails []float64, shift, share, level float64) {
	older, newer := x[:len(tails)], x[len(tails)-1:][:len(out)]
	base, sum, ramp := newer[0], 0.0, 0.0
	for j := len(tails) - 2; j >= 0; j-- {
		sum += older[j] - base
		ramp += sum
		tails[j] = ramp
		if shift != 0 {
			tails[j] = ramp + shift*sum
		}
	}
	top, start := float64(len(tails)+1)+shift, level*base // the weights of newer count down from top
	sum, ramp, tails = 0, 0, tails[:len(out)]
	for j, v := range newer {
		sum += v - base
		ramp += sum
		out[j] = start + share*(tails[j]-ramp+top*sum)
	}
}

// rollingSine is the mean of x over n bars with weights sin(π·k/(n+1)),
// k = 1..n. A value turned k times through π/(n+1) in the complex plane has that
// weight as its imaginary part, and k may be counted from either end.
func (f *Frame) rollingSine(x []float64, n int) []float64 {
	out := f.column()
	tails := startWindows[float64](n, out)
	angle := math.Pi / float64(n+1)
	turn, share := cmplx.Rect(1, angle), math.Tan(angle/2) // the weights sum to cot(angle/2)
	for i := n - 1; i < len(x); {
		base, sum := x[i], 0i
		for j, k := len(tails)-2, i-1; j >= 0; j, k = j-1, k-1 {
			sum = (sum + complex(x[k]-base, 0)) * turn
			tails[j] = imag(sum)
		}
		sum = 0
		for j := 0; j < len(tails) && i < len(x); j, i = j+1, i+1 {
			sum = (sum + complex(x[i]-base, 0)) * turn
			out[i] = base + (tails[j]+imag(sum))*share
		}
	}
	return out
}

// rollingFibonacci is the mean of x over n bars with weights 1, 1, 2, 3, 5… from
// the oldest. By Binet's formula the k-th is in proportion to q^(n−k) − q^n·(−q)^k,
// with q = 1/φ: one geometric series that fades with age, less one that fades
// from the oldest bar on. Unlike the numbers themselves, neither can overflow.
func (f *Frame) rollingFibonacci(x []float64, n int) []float64 {
	out := f.column()
	tails := startWindows[float64](n, out)
	if tails == nil {
		return out
	}
	const q = 1 / math.Phi
	powers, signed, total := powersOf(q, n), powersOf(-q, n), 0.0
	for k := 1; k <= n; k++ {
		total += powers[n-k] - powers[n]*signed[k]
	}
	share := 1 / total
	for i := n - 1; i < len(x); {
		base, byAge, byPlace := x[i], 0.0, 0.0
		for j, k := n-2, i-1; j >= 0; j, k = j-1, k-1 {
			byAge += powers[i-k] * (x[k] - base)
			byPlace = -q * (byPlace + (x[k] - base))
			tails[j] = powers[j]*byAge - powers[n]*byPlace
		}
		byAge, byPlace = 0, 0
		for j := 0; j < n && i < len(x); j, i = j+1, i+1 {
			byAge = q*byAge + (x[i] - base)
			byPlace += signed[j] * (x[i] - base)
			out[i] = base + share*(tails[j]+byAge-powers[n]*signed[n-j]*byPlace)
		}
	}
	return out
}

// powersOf is ratio^0..ratio^n. Those too small to count are left at 0, which
// keeps their products clear of the slow subnormal numbers.
func powersOf(ratio float64, n int) []float64 {
	powers := make([]float64, n+1)
	for k, power := 0, 1.0; k <= n && math.Abs(power) > 1e-30; k, power = k+1, power*ratio {
		powers[k] = power
	}
	return powers
}

// rollingWeighted is the mean of x with any weights, oldest first. It visits
// the whole window at every bar.
func (f *Frame) rollingWeighted(x, weights []float64) []float64 {
	out, n := f.column(), len(weights)
	blankFirst(out, n-1)
	total := 0.0
	for _, weight := range weights {
		total += weight
	}
	for i := n - 1; i < len(x); i++ {
		base, sum := x[i], 0.0
		for j, v := range x[i-n+1:][:n] {
			sum += weights[j] * (v - base)
		}
		out[i] = base + sum/total
	}
	return out
}
