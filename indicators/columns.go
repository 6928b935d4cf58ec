package indicators

import "math"

// This file holds the bar-by-bar arithmetic that the series are built from.
//
// Some products in this package are wrapped in float64(). That rounds them, so
// arm64 cannot fuse them with the next addition and decide a tie differently.

// noValue is the value of a series where it is not defined.
var noValue = math.NaN()

// blankFirst sets the first count values of out, or all there are, to noValue.
func blankFirst(out []float64, count int) {
	for i := range out[:min(count, len(out))] {
		out[i] = noValue
	}
}

// firstValue is the index of x's first value, or len(x) if it has none.
func firstValue(x []float64) int {
	for i, v := range x {
		if !math.IsNaN(v) {
			return i
		}
	}
	return len(x)
}

// quotient has no value, rather than an infinite one, on a zero denominator.
func quotient(numerator, denominator float64) float64 {
	if denominator == 0 {
		return noValue
	}
	return numerator / denominator
}

// oneIf turns a condition into 1 or 0. It compiles without a branch, which
// matters where the condition is as hard to predict as the next price.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// valueIf is v if keep is 1, and 0 if keep is 0, without a branch.
func valueIf(keep int, v float64) float64 {
	return math.Float64frombits(math.Float64bits(v) & uint64(-keep))
}

// signOfChange is 1 for a rise, −1 for a fall and 0 for neither.
func signOfChange(before, now float64) float64 {
	return float64(oneIf(now > before) - oneIf(now < before))
}

// difference is a − b.
func (f *Frame) difference(a, b []float64) []float64 {
	out := f.column()
	subtract(out, a, b)
	return out
}

// subtract sets out to a − b. It takes two values at a step, as the loop costs as much as the work.
func subtract(out, a, b []float64) {
	a, b = a[:len(out)], b[:len(out)]
	for i := 0; i < len(out)-1; i += 2 {
		out[i], out[i+1] = a[i]-b[i], a[i+1]-b[i+1]
	}
	if last := len(out) - 1; last >= 0 {
		out[last] = a[last] - b[last]
	}
}

// midway is (a + b)/2.
func (f *Frame) midway(a, b []float64) []float64 {
	out := f.column()
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = (a[i] + b[i]) / 2
	}
	return out
}

// delayed is x as it stood the given number of bars earlier.
func (f *Frame) delayed(x []float64, bars int) []float64 {
	out := f.column()
	blankFirst(out, bars)
	copy(out[min(bars, len(out)):], x)
	return out
}

// envelope is middle ± scale·width.
func (f *Frame) envelope(middle, width []float64, scale float64) (upper, lower []float64) {
	upper, lower = f.column(), f.column()
	middle, width, lower = middle[:len(upper)], width[:len(upper)], lower[:len(upper)]
	for i := range upper {
		reach := float64(scale * width[i])
		upper[i], lower[i] = middle[i]+reach, middle[i]-reach
	}
	return upper, lower
}

// withoutLag is 2·recent − late: recent, carried on by its lead over late.
func (f *Frame) withoutLag(recent, late []float64) []float64 {
	out := f.column()
	recent, late = recent[:len(out)], late[:len(out)]
	for i := range out {
		out[i] = 2*recent[i] - late[i]
	}
	return out
}

// blank is a column with no values.
func (f *Frame) blank() []float64 {
	out := f.column()
	blankFirst(out, len(out))
	return out
}
