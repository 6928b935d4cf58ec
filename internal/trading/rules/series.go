package rules

import (
	"math"
	"slices"
)

// Series is a number for each of the newest bars. The bars before them have no
// value, nor has one that holds NaN.
type Series struct {
	from   int
	values []float64
	// borrowed is set if the values are in an evaluator's memory, and not in the bars'.
	borrowed bool
}

// At is the value at a bar, or NaN.
func (s Series) At(bar int) float64 {
	if bar < s.from {
		return math.NaN()
	}
	return s.values[bar-s.from]
}

// Clone returns a series that stays valid whatever its evaluator does next.
func (s Series) Clone() Series {
	if s.borrowed {
		return Series{from: s.from, values: slices.Clone(s.values)}
	}
	return s
}

// since drops the values before a bar that is not before s.from.
func (s Series) since(bar int) []float64 { return s.values[bar-s.from:] }

// padded returns a new slice with a value, or NaN, for each bar from one on.
func (s Series) padded(from int) []float64 {
	all := make([]float64, s.from+len(s.values)-from)
	missing := max(0, s.from-from)
	fill(all[:missing], math.NaN())
	copy(all[missing:], s.since(from+missing))
	return all
}

func fill(values []float64, value float64) {
	if len(values) > 0 {
		values[0] = value
	}
	for done := 1; done < len(values); done *= 2 {
		copy(values[done:], values[:done])
	}
}
