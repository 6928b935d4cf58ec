package indicators

import (
	"math"
	"slices"
)

func (f *Frame) lastClose() float64 { return f.Close[f.Len()-1] }

// priceDistance is how far a level or a zone lies from the last close.
type priceDistance struct {
	percent float64 // of the last close, rounded; not finite if that is 0
	rank    float64 // lists are sorted by it, smallest first
}

// signedDistance is (to−from)/lastClose·100, ranked by its size.
func signedDistance(from, to, lastClose float64) priceDistance {
	percent := (to - from) / lastClose * 100
	if math.IsInf(to-from, 0) {
		percent = (to/2 - from/2) / lastClose * 200
	}
	percent = roundDecimals(percent, distanceDecimals)
	if lastClose == 0 {
		// There is no percentage, but the nearest should still come first.
		return priceDistance{percent, math.Abs(to - from)}
	}
	return priceDistance{percent, math.Abs(percent)}
}

// plainDistance is abs(lastClose−level)/lastClose·100. It takes the sign of the
// close, but ranks by size, so that the nearest come first below zero too.
func plainDistance(level, lastClose float64) priceDistance {
	return signedDistance(min(level, lastClose), max(level, lastClose), lastClose)
}

// reported is the distancePct of a snapshot.
func (d priceDistance) reported() *float64 {
	if !isReportable(d.percent) {
		return nil
	}
	return new(d.percent)
}

// shortlist keeps the items of smallest rank, sorted by rank and then by order.
type shortlist[T any] struct {
	limit   int
	entries []shortlisted[T]
}

type shortlisted[T any] struct {
	item     T
	distance priceDistance
	order    int
}

func (s *shortlist[T]) offer(item T, distance priceDistance, order int) {
	at := len(s.entries)
	for ; at > 0; at-- {
		ahead := &s.entries[at-1]
		if ahead.distance.rank < distance.rank || ahead.distance.rank == distance.rank && ahead.order < order {
			break
		}
	}
	if at < s.limit {
		kept := s.entries[:min(len(s.entries), s.limit-1)]
		s.entries = slices.Insert(kept, at, shortlisted[T]{item, distance, order})
	}
}
