package demo

import (
	"math"
	"math/bits"
)

// The market is computed in integers, because compilers fuse floating-point
// operations on some CPUs and not on others. A ratio is a multiple of 1/one.
const (
	ratioBits = 16
	one       = 1 << ratioBits
)

// noise is a SplitMix64 stream. Unlike math/rand's sources it costs nothing to
// seed, and every node of the price tree seeds its own.
type noise uint64

// fork returns the stream that belongs to key, leaving n as it is.
func (n noise) fork(key int64) noise {
	n ^= noise(key) * 0xd1342543de82ef95
	return noise(n.next())
}

func (n *noise) next() uint64 {
	*n += 0x9e3779b97f4a7c15
	x := uint64(*n)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// between is uniform on low..high-1, which must be under 2³² apart.
func (n *noise) between(low, high int64) int64 {
	return low + int64((n.next()>>32)*uint64(high-low)>>32)
}

// normal is a bell-shaped ratio with mean 0 and deviation 1. It is the sum of
// three uniforms, so it never passes ±3 and prices stay bounded.
func (n *noise) normal() int64 {
	const mask = 2*one - 1
	x := n.next()
	return int64(x&mask+x>>20&mask+x>>40&mask) - 3*one
}

// exponential is a ratio with mean 1: -log₂ of a uniform, taken as linear
// between powers of two, which has mean 3/2.
func (n *noise) exponential() int64 {
	x := n.next()
	whole := bits.LeadingZeros64(x | 1<<52)
	return (int64(whole)*one + int64(x%one)) * 2 / 3
}

// jitter is a ratio within spread of 1.
func (n *noise) jitter(spread int64) int64 { return n.between(one-spread, one+spread) }

// normalAt is the normal value that belongs to key.
func (n noise) normalAt(key int64) int64 {
	stream := n.fork(key)
	return stream.normal()
}

// wave joins, with straight lines, normal values that lie 2^octave apart.
func (n noise) wave(at int64, octave int) int64 {
	cell := at >> octave
	from, to := n.normalAt(cell), n.normalAt(cell+1)
	return from + (to-from)*(at-cell<<octave)>>octave
}

func scale(value, ratio int64) int64 { return value * ratio >> ratioBits }

// root is the same everywhere: IEEE 754 fixes every bit of a square root.
func root(value int64) int64 { return int64(math.Sqrt(float64(value))) }

// A level is the logarithm of a price over its symbol's usual price, in units
// of 2^-levelBits.
const (
	levelBits = 24
	// growthBits leaves room to square numbers of up to 11.
	growthBits = levelBits + 4
)

// grow returns value × (1 + level/16)¹⁶, rounded, which is close to
// value × e^level. It never falls as level rises, so the highest level of a
// span gives its highest price.
func grow(value, level int64) int64 {
	factor := 1<<growthBits + level
	for range 4 {
		factor = factor * factor >> growthBits
	}
	return (value*factor + 1<<(growthBits-1)) >> growthBits
}
