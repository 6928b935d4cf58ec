package indicators

import "math"

// Rolling extremes use the blocks of rolling.go (van Herk's method). They
// compare prices as integers, for which Go picks the larger without a branch.

// priceRank is an integer that orders as price does; 0 and −0 rank alike, and
// NaN ranks beyond one of the infinities.
func priceRank(price float64) int64 { return mirrorNegative(int64(math.Float64bits(price))) }

// rankedPrice undoes priceRank.
func rankedPrice(rank int64) float64 { return math.Float64frombits(uint64(mirrorNegative(rank))) }

// mirrorNegative converts between sign-and-magnitude and two's complement.
func mirrorNegative(bits int64) int64 {
	if bits < 0 {
		return math.MinInt64 - bits
	}
	return bits
}

// priceChannel is a pair of rolling extremes.
type priceChannel struct{ highest, lowest []float64 }

// rollingExtremes is the highest of highs and the lowest of lows over n bars.
// Given one series as both, a window with a missing value lacks at least one of
// its extremes, and so has no range.
func (f *Frame) rollingExtremes(highs, lows []float64, n int) priceChannel {
	type ranks struct{ high, low int64 }
	highest, lowest := f.column(), f.column()
	tails := startWindows[ranks](n, highest, lowest)
	for pivot := n - 1; pivot < len(highs); pivot += n {
		high, low := priceRank(highs[pivot]), priceRank(lows[pivot])
		olderHighs, olderLows := highs[pivot-n+1:][:len(tails)], lows[pivot-n+1:][:len(tails)]
		for j := len(tails) - 1; j >= 0; j-- {
			high, low = max(high, priceRank(olderHighs[j])), min(low, priceRank(olderLows[j]))
			tails[j] = ranks{high, low}
		}
		high, low = math.MinInt64, math.MaxInt64
		size := min(n, len(highs)-pivot)
		newerHighs, newerLows := highs[pivot:][:size], lows[pivot:][:size]
		tops, bottoms := highest[pivot:][:size], lowest[pivot:][:size]
		for j, tail := range tails[:size] {
			high, low = max(high, priceRank(newerHighs[j])), min(low, priceRank(newerLows[j]))
			tops[j], bottoms[j] = rankedPrice(max(high, tail.high)), rankedPrice(min(low, tail.low))
		}
	}
	return priceChannel{highest, lowest}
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

// extremeRecency places the extreme of x within each window of n bars, from 0
// at the oldest bar to 100 at the newest; the latest wins a tie. side is 1 for
// the highest value and −1 for the lowest.
func (f *Frame) extremeRecency(x []float64, n int, side int64) []float64 {
	// at counts bars from the start of the block's older half.
	type extreme struct {
		rank int64
		at   int
	}
	out := f.column()
	tails := startWindows[extreme](n, out)
	span := float64(n - 1)
	for pivot := n - 1; pivot < len(x); pivot += n {
		best, bestAt := int64(math.MinInt64), 0
		older := x[pivot-n+1:][:len(tails)]
		for j := len(tails) - 1; j >= 0; j-- {
			if rank := side * priceRank(older[j]); rank > best {
				best, bestAt = rank, j
			}
			tails[j] = extreme{best, bestAt}
		}
		best = math.MinInt64
		size := min(n, len(x)-pivot)
		newer, block := x[pivot:][:size], out[pivot:][:size]
		for j, tail := range tails[:size] {
			rank, at := side*priceRank(newer[j]), n-1+j
			if rank >= best {
				best, bestAt = rank, at
			}
			if best >= tail.rank {
				tail.at = bestAt
			}
			block[j] = float64(100*(tail.at-j)) / span
		}
	}
	return out
}
