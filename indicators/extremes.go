package indicators

import (
	"math"
	"slices"
)

// Rolling extremes use the blocks of rolling.go (van Herk's method), and no
// branch that depends on a price: those are mispredicted half of the time.

// priceChannel is a pair of rolling extremes.
type priceChannel struct{ highest, lowest []float64 }

func (f *Frame) rollingExtremes(highs, lows []float64, n int) priceChannel {
	channel := priceChannel{f.column()[:len(highs)], f.column()[:len(highs)]}
	RollingExtremes(channel.highest, channel.lowest, highs, lows, n)
	return channel
}

// RollingExtremes sets highest[i] to the highest of the n highs that end at i, and lowest[i] to the lowest of
// those lows. A result is NaN before the first full window, and if its window has a NaN. The results need
// room for len(highs) values, and must not overlap the inputs.
func RollingExtremes(highest, lowest, highs, lows []float64, n int) {
	// The highest is the lowest of the negated highs: on amd64, Go makes each max out of a min and three negations.
	type minima struct{ negatedHigh, low float64 }
	highest, lowest, lows = highest[:len(highs)], lowest[:len(highs)], lows[:len(highs)]
	tails := startWindows[minima](n, highest, lowest)
	for i := n - 1; i < len(highs); {
		atPivot := minima{-highs[i], lows[i]}
		least := atPivot
		for j, k := len(tails)-1, i; j >= 0; j, k = j-1, k-1 {
			least = minima{min(least.negatedHigh, -highs[k]), min(least.low, lows[k])}
			tails[j] = least
		}
		least = atPivot
		for j := 0; j < len(tails) && i < len(highs); j, i = j+1, i+1 {
			least = minima{min(least.negatedHigh, -highs[i]), min(least.low, lows[i])}
			highest[i], lowest[i] = -min(least.negatedHigh, tails[j].negatedHigh), min(least.low, tails[j].low)
		}
	}
}

// channel is the highest high and the lowest low of n bars.
func (f *Frame) channel(n int) priceChannel {
	return shared(f, "channel", n, func() priceChannel { return f.rollingExtremes(f.High, f.Low, n) })
}

// channelMiddle is halfway between the extremes of n bars.
func (f *Frame) channelMiddle(n int) []float64 {
	return shared(f, "channelMiddle", n, func() []float64 {
		channel := f.channel(n)
		return f.midway(channel.highest, channel.lowest)
	})
}

// orderedBits maps prices to integers in the same order, which Go compares and
// selects without a branch. Adding 0 makes −0 tie with it.
func orderedBits(price float64) int64 {
	bits := int64(math.Float64bits(price + 0))
	return bits ^ int64(uint64(bits>>63)>>1)
}

// ageScale turns the bars since an extreme into (start + perBar·bars)/divisor.
type ageScale struct{ start, perBar, divisor float64 }

// recency places the extreme of one side's wicks within each window of n bars,
// from 0 at the oldest bar to 100 at the newest.
func (f *Frame) recency(side priceSide, n int) []float64 {
	return f.ageOfExtreme(f.wicks(side), side, n, ageScale{100 * float64(n-1), -100, float64(n - 1)})
}

// barsSinceExtreme counts the bars since the highest or the lowest of n closes.
func (f *Frame) barsSinceExtreme(side priceSide, n int) []float64 {
	return f.ageOfExtreme(f.Close, side, n, ageScale{0, 1, 1})
}

// ageOfExtreme is how long ago the extreme of n prices came. The latest wins a tie.
func (f *Frame) ageOfExtreme(prices []float64, side priceSide, n int, scale ageScale) []float64 {
	out := f.column()
	if n <= len(out) {
		heights, places := slices.Repeat([]int64{math.MinInt64}, n), make([]int, n)
		for from := 0; from < len(out); from += n {
			to := min(from+n, len(out))
			agesOfBlock(out[from:to], prices[from:to], heights, places, float64(side), scale)
		}
	}
	blankFirst(out, n-1)
	return out
}

// agesOfBlock is given the maximum of each of the last block's tails: its orderedBits, and its
// position counted from this block's start. It leaves the same for the next.
func agesOfBlock(out, prices []float64, heights []int64, places []int, sign float64, scale ageScale) {
	out, heights, places = out[:len(prices)], heights[:len(prices)], places[:len(prices)]
	top, at := int64(math.MinInt64), 0
	for j, price := range prices {
		here := orderedBits(sign * price)
		if here >= top {
			top, at = here, j
		}
		place := places[j]
		if top >= heights[j] {
			place = at
		}
		out[j], heights[j] = (scale.start+scale.perBar*float64(j-place))/scale.divisor, here
	}
	top = math.MinInt64
	for j := len(heights) - 1; j >= 0; j-- {
		here := heights[j]
		heights[j], places[j] = top, at-len(heights)
		if here > top {
			top, at = here, j
		}
	}
}
