package indicators

import "slices"

// majorSwingLength is the swing length of swingLevels, orderBlocks and bosChoch.
const majorSwingLength = 15

// swing is a bar whose high or low is the extreme of the bars around it.
type swing struct {
	bar   int
	side  priceSide
	level float64
}

// swingHistory lists every swing that has ever been the latest, including those
// later replaced by a more extreme one on the same side. Bar i ≥ 2·length−1
// qualifies if it has the highest high, or failing that the lowest low, of bars
// i−length+1..i+length. It is known at bar i+length; later bars only add entries.
func (f *Frame) swingHistory(length int) []swing {
	return shared(f, "swingHistory", length, func() []swing {
		if 3*length > f.Len() {
			return nil
		}
		around := f.channel(2 * length)
		history := make([]swing, 0, f.Len()/length)
		var latest swing
		for i := 2*length - 1; i+length < f.Len(); i++ {
			var found swing
			switch {
			case f.High[i] == around.highest[i+length]:
				found = swing{i, highSide, f.High[i]}
			case f.Low[i] == around.lowest[i+length]:
				found = swing{i, lowSide, f.Low[i]}
			default:
				continue
			}
			if found.side != latest.side || found.side.beyond(found.level, latest.level) {
				history, latest = append(history, found), found
			}
		}
		return history
	})
}

// swings is the alternating highs and lows, oldest first, as seen at the last
// bar: of each run on one side, the most extreme, and the earliest on ties.
func (f *Frame) swings(length int) []swing {
	return shared(f, "swings", length, func() []swing {
		history := f.swingHistory(length)
		swings := make([]swing, 0, len(history))
		for i, s := range history {
			if i+1 == len(history) || history[i+1].side != s.side {
				swings = append(swings, s)
			}
		}
		return swings
	})
}

// recentSwings is the swings within the last so many bars.
func (f *Frame) recentSwings(length, bars int) []swing {
	swings := f.swings(length)
	first, _ := slices.BinarySearchFunc(swings, f.Len()-bars, func(s swing, bar int) int { return s.bar - bar })
	return swings[first:]
}

// swingWarmUp is how many earlier bars settle the latest swings. They depend on
// the past only through runs on one side, which have no fixed bound; a random
// walk turns about every 2·length bars, so this spans some twenty turns.
func swingWarmUp(length int) int { return 40 * length }

func swingLengthParam() Param {
	return window("swingLength", 10, "Bars after a high or low that must not exceed it for it to count as a swing.",
		"swing_length")
}
