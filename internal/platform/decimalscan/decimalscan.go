// Package decimalscan reads unsigned decimals such as 101.25, to the same bits as strconv
// and faster. Bars are mostly such numbers, whether they come as JSON or in a file.
package decimalscan

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// ExactDigits is how many digits a float64 always holds exactly, so that one division
// by a power of ten rounds correctly.
const ExactDigits = 15

// maxDigits is how many digits a uint64 always holds.
const maxDigits = 19

var powersOfTen = [maxDigits]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// AddDigits appends the run of digits at text[at:] to value, and returns where the run ends.
// The sum overflows beyond 19 digits.
func AddDigits[Text string | []byte](value uint64, text Text, at int) (sum uint64, end int) {
	for ; at < len(text) && text[at]-'0' <= 9; at++ {
		value = value*10 + uint64(text[at]-'0')
	}
	return value, at
}

// Scan reads the digits that text starts with, and any decimal mark and digits that follow them.
// The mark is a point or otherMark. whole counts the digits before it, and length all the bytes read;
// both are 0 if text does not start with a digit. A value that is out of range is infinite.
func Scan[Text string | []byte](text Text, otherMark byte) (value float64, whole, length int) {
	mantissa, whole := AddDigits(0, text, 0)
	length, decimals := whole, 0
	if whole > 0 && whole < len(text) && (text[whole] == '.' || text[whole] == otherMark) {
		mantissa, length = AddDigits(mantissa, text, whole+1)
		decimals = length - whole - 1
	}
	if whole+decimals <= ExactDigits {
		return float64(int64(mantissa)) / float64(int64(powersOfTen[decimals])), whole, length
	}
	if whole+decimals <= maxDigits {
		return divide(mantissa, powersOfTen[decimals]), whole, length
	}
	digits := string(text[:length])
	if whole < length && text[whole] != '.' {
		digits = strings.Replace(digits, digits[whole:whole+1], ".", 1)
	}
	value, _ = strconv.ParseFloat(digits, 64) // its only error here is the range
	return value, whole, length
}

// divide is the float64 nearest to a ÷ b. It divides whole numbers to 63 or 64 bits, so that the
// conversion to 53 bits is the only rounding.
func divide(a, b uint64) float64 {
	shiftA, shiftB := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a, b = a<<shiftA, b<<shiftB
	quotient, remainder := bits.Div64(a>>1, a<<63, b) // a × 2⁶³ ÷ b
	if remainder != 0 {
		quotient |= 1 // so that a result just above a tie rounds up
	}
	const exponentBias, fractionBits = 1023, 52
	scale := math.Float64frombits(uint64(exponentBias+shiftB-shiftA-63) << fractionBits) // a power of two
	return float64(quotient) * scale
}
