package indicators

import "math"

// WholeHistoryBars is how many bars are fetched for values that no count of them would settle.
const WholeHistoryBars = 5000

// Settled reports whether values are the same as over the whole history and, if not, whether more bars may make
// them so. warm says that the bars before them cover the stated warm-up, and more that there are earlier bars still.
// sameFromLaterStart computes them again without the oldest bars; see BarsToDrop.
func (m Memory) Settled(warm, more bool, sameFromLaterStart func() bool) (settled, curable bool) {
	// A stated warm-up is an estimate: a stop can trail, or prices lie flat, for any length
	// of time. And a short history, such as a small export, seldom begins where the market did.
	if m == Recursive && more == warm {
		settled = sameFromLaterStart()
		return settled, more && !settled
	}
	return !more || warm && m == Windowed, false
}

// BarsToDrop is how many of the oldest bars to leave out in testing values that have that many before them.
func BarsToDrop(before int) int { return max(1, before/8) }

// NearlyEqual allows 1e-6, of the values' size if that is below 1, and rounding noise at the price's size.
func NearlyEqual(a, b []float64, price float64) bool {
	size := 0.0
	for _, value := range a {
		if math.Abs(value) > size {
			size = math.Abs(value)
		}
	}
	tolerance := max(1e-6*min(1, size), 1e-13*max(size, math.Abs(price)))
	for i := range a {
		if math.IsNaN(a[i]) != math.IsNaN(b[i]) || math.Abs(a[i]-b[i]) > tolerance {
			return false
		}
	}
	return true
}
