package rules

import "math/bits"

// Bits holds a yes or a no for each bar, 64 to a word.
type Bits []uint64

// At is the answer at a bar.
func (b Bits) At(bar int) bool { return b[bar>>6]>>(bar&63)&1 != 0 }

// Next is the first bar from one up to limit that has a yes, or else limit.
func (b Bits) Next(bar, limit int) int {
	for ; bar < limit; bar = (bar | 63) + 1 {
		if rest := b[bar>>6] >> (bar & 63); rest != 0 {
			return min(bar+bits.TrailingZeros64(rest), limit)
		}
	}
	return limit
}

// Count is how many bars have a yes, or at most 63 more.
func (b Bits) Count() (count int) {
	for _, word := range b {
		count += bits.OnesCount64(word)
	}
	return count
}

// earlier is word i of b as it stood that many bars before.
func (b Bits) earlier(i, bars int) (word uint64) {
	if i -= bars >> 6; i >= 0 {
		word = b[i] << (bars & 63)
	}
	if i >= 1 {
		word |= b[i-1] >> (64 - bars&63)
	}
	return word
}
