package indicators

import (
	"math"
	"math/bits"
	"slices"
)

// barSet has a bit for each bar, from the lowest bit of the first word.
type barSet []uint64

// wordOfBars is the values of the bars in one word of a barSet.
type wordOfBars = [64]float64

// comparison is a condition on two terms, counted from the newer of their candles.
type comparison struct{ more, less term }

// set is the bars at which a comparison holds. It says nothing of the first bars, where a term has no value.
func (c *candleMeasures) set(shared comparison) barSet {
	set := c.compared[shared]
	if set != nil {
		return set
	}
	set = newBarSet(c.Len())
	more, less := shared.more, shared.less
	mores, lesses := c.whole(more.measure), c.whole(less.measure)
	var spareA, spareB wordOfBars
	for word := range set {
		a, b := wordAt(mores, 64*word-more.ago, &spareA), wordAt(lesses, 64*word-less.ago, &spareB)
		if more.factor == 1 && less.factor == 1 {
			set[word] = bitsAbove(a, b)
		} else {
			set[word] = scaledBitsAbove(a, b, more.factor, less.factor)
		}
	}
	c.compared[shared] = set
	return set
}

// wordAt is the 64 values from x[from] on. If they run over an end of x, those that exist are copied into spare.
func wordAt(x []float64, from int, spare *wordOfBars) *wordOfBars {
	if from >= 0 && from+64 <= len(x) {
		return (*wordOfBars)(x[from:])
	}
	copy(spare[max(-from, 0):], x[max(from, 0):])
	return spare
}

// appendAbove appends a bit to word: 1 if a > b. The sign of a difference is quicker to get than the result of a
// comparison. Adding 0 turns −0 into 0.
func appendAbove(word uint64, a, b float64) uint64 { return 2*word + math.Float64bits(b-a+0)>>63 }

// bitsAbove sets bit i if a[i] > b[i]. It reads forwards, which lets the processor fetch memory in advance.
func bitsAbove(a, b *wordOfBars) (word uint64) {
	for i := 0; i <= len(a)-4; i += 4 {
		word = appendAbove(word, a[i], b[i])
		word = appendAbove(word, a[i+1], b[i+1])
		word = appendAbove(word, a[i+2], b[i+2])
		word = appendAbove(word, a[i+3], b[i+3])
	}
	return bits.Reverse64(word)
}

// scaledBitsAbove sets bit i if p·a[i] > q·b[i].
func scaledBitsAbove(a, b *wordOfBars, p, q float64) (word uint64) {
	for i := 0; i <= len(a)-4; i += 4 {
		word = appendAbove(word, float64(p*a[i]), float64(q*b[i]))
		word = appendAbove(word, float64(p*a[i+1]), float64(q*b[i+1]))
		word = appendAbove(word, float64(p*a[i+2]), float64(q*b[i+2]))
		word = appendAbove(word, float64(p*a[i+3]), float64(q*b[i+3]))
	}
	return bits.Reverse64(word)
}

func newBarSet(bars int) barSet { return make(barSet, (bars+63)/64) }

// barsBetween is the set of bars from..to−1, where from is below 64.
func barsBetween(from, to int) barSet {
	set := slices.Repeat(barSet{^uint64(0)}, (to+63)/64)
	set[len(set)-1] >>= 64*len(set) - to
	set[0] &^= 1<<from - 1
	return set
}

// keep leaves the bars that come ago bars after one that is in other or, if negated, is not.
func (s barSet) keep(other barSet, ago int, negated bool) {
	flip, carried := -uint64(oneIf(negated)), uint64(0)
	for i, word := range other[:len(s)] {
		s[i] &= (word<<(ago&63) | carried) ^ flip
		carried = word >> 1 >> ((63 - ago) & 63)
	}
}

func (s barSet) count() (count int) {
	for _, word := range s {
		count += bits.OnesCount64(word)
	}
	return count
}

// list writes the set's bars in order. They must fit in room.
func (s barSet) list(room []int32) []int32 {
	count := 0
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			room[count] = int32(64*i + bits.TrailingZeros64(word))
			count++
		}
	}
	return room[:count]
}

func (s barSet) add(bars []int32) {
	for _, bar := range bars {
		s[bar>>6] |= 1 << (bar & 63)
	}
}
