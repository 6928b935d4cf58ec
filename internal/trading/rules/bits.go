package rules

import "math/bits"

// Bits holds one bit for each bar, 64 to a word.
type Bits []uint64

// At reports whether a bar's bit is set.
func (b Bits) At(bar int) bool { return b[bar>>6]>>(bar&63)&1 != 0 }

// Next is the first bar from one up to limit whose bit is set, or else limit.
func (b Bits) Next(bar, limit int) int {
	for ; bar < limit; bar = (bar | 63) + 1 {
		if rest := b[bar>>6] >> (bar & 63); rest != 0 {
			return min(bar+bits.TrailingZeros64(rest), limit)
		}
	}
	return limit
}

// Count is how many bits are set, or at most 63 more.
func (b Bits) Count() (count int) {
	for _, word := range b {
		count += bits.OnesCount64(word)
	}
	return count
}

// earlier is word i of b as it stood that many bars before.
func (b Bits) earlier(i, bars int) (word uint64) {
	i -= bars >> 6
	if i >= 0 {
		word = b[i] << (bars & 63)
	}
	if i >= 1 {
		word |= b[i-1] >> (64 - bars&63)
	}
	return word
}
