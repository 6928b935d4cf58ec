package actions

import "math"

// smallestClearSplit is the smallest ratio, 6 for 5, that a day's ordinary move or a dividend seldom imitates.
const smallestClearSplit = 1.19

// size is a ratio or its inverse, whichever is at least 1.
func size(ratio float64) float64 { return max(ratio, 1/ratio) }

// IsLarge reports whether a split is too large to be lost in a day's move.
func IsLarge(ratio float64) bool { return size(ratio) >= smallestClearSplit }

// Fraction writes a ratio as new shares for old ones, in whole numbers if the smaller need not pass 1,000.
func Fraction(ratio float64) (newShares, oldShares float64) {
	if newShares, oldShares, ok := nearFraction(ratio, 1000, 1e-9); ok {
		return newShares, oldShares
	}
	return ratio, 1
}

// nearFraction finds the simplest fraction within a relative tolerance of ratio, whose smaller term is at most limit.
func nearFraction(ratio float64, limit int, tolerance float64) (newShares, oldShares float64, ok bool) {
	for term := 1; term <= limit; term++ {
		smaller := float64(term)
		larger := math.Round(size(ratio) * smaller)
		if larger == smaller || math.Abs(larger/smaller/size(ratio)-1) > tolerance {
			continue
		}
		if ratio < 1 {
			return smaller, larger, true
		}
		return larger, smaller, true
	}
	return 0, 0, false
}

// UsualSplit returns the ratio of a usual split, if one is within a relative tolerance of ratio: any whole number
// for 1, a half up to 7 for 2, or 4 for 3, 5 for 3, 5 for 4 or 6 for 5, either way round.
func UsualSplit(ratio, tolerance float64) (split float64, ok bool) {
	nearest := max(2, math.Round(size(ratio)))
	for _, usual := range []float64{3.0 / 2, 5.0 / 2, 7.0 / 2, 4.0 / 3, 5.0 / 3, 5.0 / 4, 6.0 / 5} {
		if size(usual/size(ratio)) < size(nearest/size(ratio)) {
			nearest = usual
		}
	}
	if ratio < 1 {
		nearest = 1 / nearest
	}
	return nearest, size(nearest/ratio)-1 <= tolerance
}

// exactSplit undoes the rounding of a written ratio: 0.3333 is 1 for 3.
func exactSplit(written float64) float64 {
	const fourDecimals = 0.00005
	if newShares, oldShares, ok := nearFraction(written, 9, fourDecimals/written); ok {
		return newShares / oldShares
	}
	return written
}
