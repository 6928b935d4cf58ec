package indicators

// Rolling extremes use the blocks of rolling.go (van Herk's method), and no
// branch that depends on a price: those are mispredicted half of the time.

// priceChannel is a pair of rolling extremes.
type priceChannel struct{ highest, lowest []float64 }

// rollingExtremes is the highest of highs and the lowest of lows over n bars.
// It takes the highest as the lowest of the negated highs, because on amd64 Go
// makes each max out of a min and three negations.
func (f *Frame) rollingExtremes(highs, lows []float64, n int) priceChannel {
	type minima struct{ negatedHigh, low float64 }
	highest, lowest := f.column(), f.column()
	tails := startWindows[minima](n, highest, lowest)
	for pivot := n - 1; pivot < len(highs); pivot += n {
		atPivot := minima{-highs[pivot], lows[pivot]}
		least := atPivot
		olderHighs, olderLows := highs[pivot-n+1:][:len(tails)], lows[pivot-n+1:][:len(tails)]
		for j := len(tails) - 1; j >= 0; j-- {
			least = minima{min(least.negatedHigh, -olderHighs[j]), min(least.low, olderLows[j])}
			tails[j] = least
		}
		least = atPivot
		size := min(n, len(highs)-pivot)
		newerHighs, newerLows := highs[pivot:][:size], lows[pivot:][:size]
		tops, bottoms := highest[pivot:][:size], lowest[pivot:][:size]
		for j, tail := range tails[:size] {
			least = minima{min(least.negatedHigh, -newerHighs[j]), min(least.low, newerLows[j])}
			tops[j], bottoms[j] = -min(least.negatedHigh, tail.negatedHigh), min(least.low, tail.low)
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

// lowestRecency places the lowest of sign·x within each window of n bars, from
// 0 at the oldest bar to 100 at the newest. The latest wins a tie.
func (f *Frame) lowestRecency(x []float64, sign float64, n int) []float64 {
	type minimum struct {
		value float64
		at    int // bars from the start of the block's older half
	}
	out := f.column()
	tails := startWindows[minimum](n, out)
	span := float64(n - 1)
	for pivot := n - 1; pivot < len(x); pivot += n {
		least, at := sign*x[pivot], n-1
		older := x[pivot-n+1:][:len(tails)]
		for j := len(tails) - 1; j >= 0; j-- {
			v := sign * older[j]
			if v < least {
				at = j
			}
			least = min(least, v)
			tails[j] = minimum{least, at}
		}
		least, at = sign*x[pivot], n-1
		size := min(n, len(x)-pivot)
		newer, block := x[pivot:][:size], out[pivot:][:size]
		for j, tail := range tails[:size] {
			v, here := sign*newer[j], n-1+j
			if v <= least {
				at = here
			}
			least = min(least, v)
			if least <= tail.value {
				tail.at = at
			}
			block[j] = float64(100*(tail.at-j)) / span
		}
	}
	return out
}
