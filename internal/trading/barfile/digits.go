package barfile

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const (
	exactDigits = 15 // a float64 holds this many exactly
	mostDigits  = 19 // a uint64 holds this many
)

var powersOfTen = [mostDigits + 1]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

func isDigit(c byte) bool { return c-'0' <= 9 }

func allDigits(text string) bool { return text != "" && countDigits(text) == len(text) }

// addDigits writes the run of digits at text[at:] onto the end of value. The sum is right up to mostDigits.
func addDigits(value uint64, text string, at int) (sum uint64, end int) {
	for ; uint(at) < uint(len(text)); at++ {
		digit := text[at] - '0'
		if digit > 9 {
			break
		}
		value = value*10 + uint64(digit)
	}
	return value, at
}

// countDigits is the length of the run of digits that starts text.
func countDigits(text string) int {
	_, count := addDigits(0, text, 0)
	return count
}

// atoi reads a run of at most 18 digits.
func atoi(digits string) int64 {
	value, _ := addDigits(0, digits, 0)
	return int64(value)
}

// eightDigits reads eight characters at once, as the bytes of a word: it joins them in twos, fours and then all.
func eightDigits(text string) (value uint64, ok bool) {
	word := binary.LittleEndian.Uint64([]byte(text)) ^ 0x3030303030303030
	twos := word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	fours := twos * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return fours * (10000<<32 + 1) >> 32, (word|(word+0x0606060606060606))&0xf0f0f0f0f0f0f0f0 == 0
}

// quotient is the float64 nearest to a ÷ b, even where a has more than exactDigits. It divides
// to 62 or 63 bits, and keeps any remainder in the lowest, so that converting rounds just once.
func quotient(a, b uint64) float64 {
	aShift, bShift := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a, b = a<<(aShift&63), b<<(bShift&63)
	whole, remainder := bits.Div64(a>>2, a<<62, b)
	const exponentBias, fractionBits = 1023, 52
	return float64(int64(whole|min(remainder, 1))) * math.Float64frombits(uint64(exponentBias+bShift-aShift-62)<<fractionBits)
}
