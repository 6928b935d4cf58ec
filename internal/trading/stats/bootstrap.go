package stats

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	resamples = 1000
	// mostBlocks bounds the work of a resample, so that a long curve costs no more than a short one.
	mostBlocks = 100
	// fewestReturns is the shortest history whose resamples say anything: 5 blocks of 5 bars.
	fewestReturns = 25
	// tailShare of the resamples lies beyond each end of a Range.
	tailShare = 0.05
	// bootstrapSeed is fixed, so that a backtest gives the same range each time.
	bootstrapSeed = 1
)

// Range runs from the 5th percentile to the 95th.
type Range struct{ Low, High float64 }

// Ranges are fractions: 0.1 is 10%. A drawdown is positive.
type Ranges struct{ Return, MaxDrawdown Range }

// Bootstrap gives the ranges of total return and maximum drawdown over 1,000 other histories of the same length.
// Each is made of blocks of consecutive bars of the equity curve, drawn with replacement. Blocks, unlike single
// trades, keep losing streaks and overlapping positions together. ok is false if the curve is too short, or reaches 0.
func Bootstrap(equity []float64) (ranges Ranges, ok bool) {
	if len(equity)-1 < fewestReturns || equity[0] <= 0 {
		return ranges, false
	}
	blocks := blocksOf(equity)
	if slices.ContainsFunc(blocks, func(block stretch) bool { return block.lowest <= 0 }) {
		return ranges, false
	}
	random := rand.New(rand.NewPCG(bootstrapSeed, 0))
	returns := make([]float64, resamples)
	drawdowns := make([]float64, resamples)
	for i := range resamples {
		history := flatStretch
		for range blocks {
			history = history.followedBy(blocks[random.IntN(len(blocks))])
		}
		returns[i] = history.end - 1
		drawdowns[i] = 1 - history.worstFromPeak
	}
	return Ranges{Return: rangeOf(returns), MaxDrawdown: rangeOf(drawdowns)}, true
}

// stretch is all that a return and a drawdown need to know of a part of the curve.
type stretch struct {
	// end, highest and lowest are multiples of the equity at its start.
	end, highest, lowest float64
	// worstFromPeak is the lowest ratio of the equity to its highest earlier value in the stretch.
	worstFromPeak float64
}

var flatStretch = stretch{1, 1, 1, 1}

func (s stretch) followedBy(next stretch) stretch {
	return stretch{
		end:           s.end * next.end,
		highest:       max(s.highest, s.end*next.highest),
		lowest:        min(s.lowest, s.end*next.lowest),
		worstFromPeak: min(s.worstFromPeak, next.worstFromPeak, s.end*next.lowest/s.highest),
	}
}

// blocksOf cuts T returns into about √T blocks, whose lengths differ by at most one bar.
func blocksOf(equity []float64) []stretch {
	returns := len(equity) - 1
	blocks := make([]stretch, min(int(math.Sqrt(float64(returns))), mostBlocks))
	for i := range blocks {
		blocks[i] = stretchOf(equity[i*returns/len(blocks) : (i+1)*returns/len(blocks)+1])
	}
	return blocks
}

func stretchOf(equity []float64) stretch {
	start := equity[0]
	highest, lowest, worst := start, start, 1.0
	for _, value := range equity {
		switch {
		case value > highest:
			highest = value
		case value < worst*highest:
			worst = value / highest
		}
		if value < lowest {
			lowest = value
		}
	}
	return stretch{equity[len(equity)-1] / start, highest / start, lowest / start, worst}
}

func rangeOf(values []float64) Range {
	slices.Sort(values)
	tail := int(tailShare * float64(len(values)))
	return Range{Low: values[tail], High: values[len(values)-1-tail]}
}
