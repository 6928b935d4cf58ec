package indicators

import (
	"math"
	"math/cmplx"
)

// The rolling kernels never subtract the value that leaves a window. They work
// in blocks of n windows, which all contain one bar, the pivot:
//
//	x:         older (n−1 bars) | pivot, newer… (n bars)
//	window j:         older[j:] + newer[:j+1]
//
// One pass backwards over older and one forwards over newer give every window
// of the block, so the cost per bar does not depend on n. Each result is made
// of its own window's values alone: nothing drifts, a window of zeros sums to
// exactly 0, and a missing or huge value is forgotten as soon as it leaves.
//
// The means sum distances from the pivot. That makes them exact on a flat
// window and keeps small moves at a high price clear of cancellation.

// splitAt returns the two halves of the block whose pivot is x[pivot].
func splitAt(x []float64, pivot, n int) (older, newer []float64) {
	return x[pivot-n+1 : pivot], x[pivot:min(pivot+n, len(x))]
}

// startWindows blanks the bars before the first full window and returns room
// for a block's backward pass. The last entry, for an empty older[j:], is zero.
func startWindows[T any](n int, outs ...[]float64) []T {
	for _, out := range outs {
		blankFirst(out, n-1)
	}
	if n > len(outs[0]) {
		return nil
	}
	return make([]T, n)
}

// rollingSum is the sum of x over n bars.
func (f *Frame) rollingSum(x []float64, n int) []float64 {
	out := f.column()
	tails := startWindows[float64](n, out)
	for pivot := n - 1; pivot < len(x); pivot += n {
		older, newer := splitAt(x, pivot, n)
		sum := 0.0
		for j := len(older) - 1; j >= 0; j-- {
			sum += older[j]
			tails[j] = sum
		}
		sum = 0
		block, tails := out[pivot:][:len(newer)], tails[:len(newer)]
		for j, v := range newer {
			sum += v
			block[j] = tails[j] + sum
		}
	}
	return out
}

// rollingRatio is scale·Σabove/Σbelow over n bars.
func (f *Frame) rollingRatio(above, below []float64, n int, scale float64) []float64 {
	type sums struct{ above, below float64 }
	out := f.column()
	tails := startWindows[sums](n, out)
	for pivot := n - 1; pivot < len(out); pivot += n {
		olderAbove, newerAbove := splitAt(above, pivot, n)
		olderBelow, newerBelow := splitAt(below, pivot, n)
		var sum sums
		for j := len(olderAbove) - 1; j >= 0; j-- {
			sum = sums{sum.above + olderAbove[j], sum.below + olderBelow[j]}
			tails[j] = sum
		}
		sum = sums{}
		block := out[pivot:][:len(newerAbove)]
		for j := range block {
			sum = sums{sum.above + newerAbove[j], sum.below + newerBelow[j]}
			block[j] = scale * quotient(tails[j].above+sum.above, tails[j].below+sum.below)
		}
	}
	return out
}

// rollingMean is the mean of x over n bars.
func (f *Frame) rollingMean(x []float64, n int) []float64 {
	out := f.column()
	tails := startWindows[float64](n, out)
	share := 1 / float64(n)
	for pivot := n - 1; pivot < len(x); pivot += n {
		older, newer := splitAt(x, pivot, n)
		base, sum := newer[0], 0.0
		for j := len(older) - 1; j >= 0; j-- {
			sum += older[j] - base
			tails[j] = sum
		}
		sum = 0
		block, tails := out[pivot:][:len(newer)], tails[:len(newer)]
		for j, v := range newer {
			sum += v - base
			block[j] = base + float64((tails[j]+sum)*share)
		}
	}
	return out
}

// sma is the mean of the close.
func (f *Frame) sma(n int) []float64 {
	return shared(f, "sma", n, func() []float64 { return f.rollingMean(f.Close, n) })
}

// rollingBands is the mean of x over n bars, bit for bit as rollingMean gives
// it, ± width standard deviations with divisor n−ddof.
func (f *Frame) rollingBands(x []float64, n, ddof int, width float64) (middle, upper, lower []float64) {
	type moments struct{ sum, squares float64 }
	upper, middle, lower = f.column(), f.column(), f.column()
	tails := startWindows[moments](n, upper, middle, lower)
	share, scale := 1/float64(n), quotient(width, math.Sqrt(float64(n-ddof)))
	for pivot := n - 1; pivot < len(x); pivot += n {
		older, newer := splitAt(x, pivot, n)
		base, total := newer[0], moments{}
		for j := len(older) - 1; j >= 0; j-- {
			distance := older[j] - base
			total = moments{total.sum + distance, total.squares + distance*distance}
			tails[j] = total
		}
		total = moments{}
		size := len(newer)
		uppers, middles, lowers, tails := upper[pivot:][:size], middle[pivot:][:size], lower[pivot:][:size], tails[:size]
		for j, v := range newer {
			distance := v - base
			total = moments{total.sum + distance, total.squares + distance*distance}
			sum := tails[j].sum + total.sum
			offset := float64(sum * share)
			// With the pivot inside the window, this keeps at least 1/n of the
			// squares, so rounding cannot make it negative.
			scatter := tails[j].squares + total.squares - sum*offset
			mean, reach := base+offset, float64(scale*math.Sqrt(scatter))
			uppers[j], middles[j], lowers[j] = mean+reach, mean, mean-reach
		}
	}
	return middle, upper, lower
}

// rollingRamp is the mean of x over n bars with weights that sum to 1 and grow
// by slope from each bar to the next.
func (f *Frame) rollingRamp(x []float64, n int, slope float64) []float64 {
	out := f.column()
	tails := startWindows[float64](n, out)
	centre, halfRise := 1/float64(n), slope*float64(n-1)/2
	oldestWeight, newestWeight := centre-halfRise, centre+halfRise
	for pivot := n - 1; pivot < len(x); pivot += n {
		older, newer := splitAt(x, pivot, n)
		base, sum, weighted := newer[0], 0.0, 0.0
		for j := len(older) - 1; j >= 0; j-- {
			distance := older[j] - base
			weighted += oldestWeight*distance + slope*sum
			sum += distance
			tails[j] = weighted
		}
		sum, weighted = 0, 0
		block, tails := out[pivot:][:len(newer)], tails[:len(newer)]
		for j, v := range newer {
			distance := v - base
			weighted += newestWeight*distance - slope*sum
			sum += distance
			block[j] = base + (tails[j] + weighted)
		}
	}
	return out
}

// rollingSine is the mean of x over n bars with weights sin(π·k/(n+1)),
// k = 1..n. A value turned k times through π/(n+1) in the complex plane has that
// weight as its imaginary part, and k may be counted from either end.
func (f *Frame) rollingSine(x []float64, n int) []float64 {
	out := f.column()
	tails := startWindows[float64](n, out)
	angle := math.Pi / float64(n+1)
	turn, share := cmplx.Rect(1, angle), math.Tan(angle/2) // the weights sum to cot(angle/2)
	for pivot := n - 1; pivot < len(x); pivot += n {
		older, newer := splitAt(x, pivot, n)
		base, sum := newer[0], 0i
		for j := len(older) - 1; j >= 0; j-- {
			sum = (sum + complex(older[j]-base, 0)) * turn
			tails[j] = imag(sum)
		}
		sum = 0
		for j, v := range newer {
			sum = (sum + complex(v-base, 0)) * turn
			out[pivot+j] = base + (tails[j]+imag(sum))*share
		}
	}
	return out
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

// trailingSum is rollingSum for values that arrive one at a time, because each
// depends on the sums before it. The window starts out full of zeros.
type trailingSum struct {
	slots []float64 // before next: this block's values; from next on: the last block's tail sums
	next  int
	head  float64
}

func newTrailingSum(n int) trailingSum { return trailingSum{slots: make([]float64, n+1)} }

// add takes in v and returns the sum of the last n values.
func (t *trailingSum) add(v float64) float64 {
	if n := len(t.slots) - 1; t.next == n {
		for j := n - 1; j > 0; j-- {
			t.slots[j] += t.slots[j+1]
		}
		t.next, t.head = 0, 0
	}
	t.slots[t.next] = v
	t.next++
	t.head += v
	return t.head + t.slots[t.next]
}
