package indicators

import "math"

// The columns that come straight from the bars, and that several series share.

// closeChange is the close less the close n bars earlier.
func (f *Frame) closeChange(n int) []float64 {
	return shared(f, "closeChange", n, func() []float64 {
		out := f.column()
		blankFirst(out, n)
		if n < len(out) {
			subtract(out[n:], f.Close[n:], f.Close)
		}
		return out
	})
}

// closeDistance is how far the close moved from the bar before, either way.
func (f *Frame) closeDistance() []float64 {
	return shared(f, "closeDistance", 0, func() []float64 {
		out := f.column()
		closes := f.Close[:len(out)]
		out[0] = noValue
		for i := 1; i < len(out); i++ {
			out[i] = math.Abs(closes[i] - closes[i-1])
		}
		return out
	})
}

// medianPrice is (high + low)/2.
func (f *Frame) medianPrice() []float64 {
	return shared(f, "medianPrice", 0, func() []float64 { return f.midway(f.High, f.Low) })
}

// typicalOf is a bar's typical price. The order of operations is fixed, because
// ties between neighbouring bars decide mfi and kvo.
func typicalOf(high, low, price float64) float64 { return (high + low + price) / 3 }

// typicalPrice is the typical price of every bar.
func (f *Frame) typicalPrice() []float64 {
	return shared(f, "typicalPrice", 0, func() []float64 {
		out := f.column()
		highs, lows, closes := f.High[:len(out)], f.Low[:len(out)], f.Close[:len(out)]
		for i := range out {
			out[i] = typicalOf(highs[i], lows[i], closes[i])
		}
		return out
	})
}

// trueRangeOf is a bar's range, extended to include the previous close.
func trueRangeOf(high, low, before float64) float64 { return max(high, before) - min(low, before) }

// trueRanges fills out with the true ranges of the first bars.
func (f *Frame) trueRanges(out []float64) []float64 {
	highs, lows, closes := f.High[:len(out)], f.Low[:len(out)], f.Close[:len(out)]
	out[0] = highs[0] - lows[0]
	for i := 1; i < len(out); i++ {
		out[i] = trueRangeOf(highs[i], lows[i], closes[i-1])
	}
	return out
}

// trueRange is the true range of every bar.
func (f *Frame) trueRange() []float64 {
	return shared(f, "trueRange", 0, func() []float64 { return f.trueRanges(f.column()) })
}

func (f *Frame) lastClose() float64 { return f.Close[f.Len()-1] }
