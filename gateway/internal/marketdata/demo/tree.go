package demo

import "github.com/tickside/tickside/api"

// candle is a bar whose prices are levels.
type candle struct{ open, high, low, close, volume int64 }

// node is the candle of the seconds start..end-1. It is fixed before its two
// children, which are drawn to add up to it exactly; so all timeframes agree,
// and a bar costs the same however long it is.
type node struct {
	candle
	start, end int64
	variance   int64 // of the random walk inside it, in levels squared
}

// cutUnits make the usual timeframes single nodes.
var cutUnits = [...]int64{4 * api.Hour, api.Hour, 15 * api.Minute, 5 * api.Minute, api.Minute}

// cut is the length of the first child of a node of that many seconds.
func cut(seconds int64) int64 {
	for _, unit := range cutUnits {
		if unit < seconds {
			return seconds / unit / 2 * unit
		}
	}
	return seconds / 2
}

// knot is a point that a node's path passes through. Its clock is the ratio of
// the node's variance that is spent by then.
type knot struct{ clock, level int64 }

// split draws n's children as a random walk would, given its open, high, low
// and close. Each extreme goes to one child, and the other stays short of it.
func (n *node) split(seed noise) (first, second node) {
	seconds := n.end - n.start
	random := seed.fork(n.start*api.Day + seconds)
	length := cut(seconds)

	// Uneven shares, compounded down the tree, make busy and quiet spells.
	share := scale(length*one/seconds, random.jitter(one/5))
	path := n.zigzag(&random)
	leg := 0
	for path[leg+1].clock <= share {
		leg++
	}
	middle := knot{share, n.levelBetween(path[leg], path[leg+1], share, &random)}

	var knots [5]knot
	copy(knots[:], path[:leg+1])
	knots[leg+1] = middle
	copy(knots[leg+2:], path[leg+1:])
	first, second = n.child(knots[:leg+2], &random), n.child(knots[leg+1:], &random)

	first.start, first.end = n.start, n.start+length
	second.start, second.end = first.end, n.end
	first.volume = scale(n.volume, scale(share, random.jitter(one/6)))
	second.volume = n.volume - first.volume
	return first, second
}

// zigzag decides when n reaches its extremes.
func (n *node) zigzag(random *noise) [4]knot {
	// The log-odds that the low comes first are 4 × range × move / variance.
	early, late := n.high, n.low
	if 4*(n.high-n.low)*(n.close-n.open) > scale(2*n.variance, random.normal()) {
		early, late = late, early
	}
	// On average a leg's time is in proportion to its height.
	duration := func(from, to int64) int64 { return (max(from-to, to-from) + 1) * random.jitter(one*2/3) }
	a, b, c := duration(n.open, early), duration(early, late), duration(late, n.close)
	return [4]knot{{0, n.open}, {a * one / (a + b + c), early}, {(a + b) * one / (a + b + c), late}, {one, n.close}}
}

// levelBetween draws the level at clock on a walk between two knots. Its
// distance from the nearer extreme is the length of a walk in three dimensions
// (a Bessel bridge), so it keeps away from that extreme instead of hugging it.
func (n *node) levelBetween(from, to knot, clock int64, random *noise) int64 {
	progress := (clock - from.clock) * one / (to.clock - from.clock)
	variance := scale(n.variance, scale(to.clock-clock, progress))
	straight := from.level + scale(to.level-from.level, progress)
	along := min(n.high-straight, straight-n.low) + scale(root(variance), random.normal())
	distance := root(along*along + 2*scale(variance, random.exponential()))
	if height := n.high - n.low; distance >= height*3/4 {
		distance = scale(height, random.between(one/4, one*3/4))
	}
	if n.high-straight < straight-n.low {
		return n.high - distance
	}
	return n.low + distance
}

// child returns the prices and variance of the part of n that passes through knots.
func (n *node) child(knots []knot, random *noise) node {
	from, to := knots[0], knots[len(knots)-1]
	return node{
		variance: scale(n.variance, to.clock-from.clock),
		candle: candle{
			open:  from.level,
			high:  n.extreme(knots, +1, n.high, random),
			low:   n.extreme(knots, -1, n.low, random),
			close: to.level,
		},
	}
}

// extreme draws the furthest level, upwards for sign +1 and downwards for -1,
// of a walk through knots that does not pass bound.
func (n *node) extreme(knots []knot, sign, bound int64, random *noise) int64 {
	for _, k := range knots {
		if k.level == bound {
			return bound
		}
	}
	bound *= sign
	furthest := sign * knots[0].level
	for i, k := range knots[1:] {
		from, to := sign*knots[i].level, sign*k.level
		// A free walk's mean reach is variance/2. One hemmed in by known extremes
		// needs more to keep the same ratio of range to body at every timeframe.
		reach := scale(scale(n.variance, k.clock-knots[i].clock), random.exponential()) * 3 / 4
		// An exponential's remainder is that exponential, given that it is less.
		if room := (bound - from) * (bound - to); reach >= room {
			reach %= room
		}
		furthest = max(furthest, peak(from, to, reach))
	}
	return sign * furthest
}

// peak solves (peak - from) × (peak - to) = reach. For the top of a random
// walk between two levels, reach is exponential with mean variance/2.
func peak(from, to, reach int64) int64 {
	return (from + to + root((from-to)*(from-to)+4*reach)) >> 1
}
