// Package floatfmt prints float64 values as JSON. Printing is most of the cost
// of a large reply, and this takes about a quarter of strconv's time.
package floatfmt

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// MaxLen is the most bytes that a value takes.
const MaxLen = 24

// Append appends x correctly rounded to 15 significant digits, or null if it
// is not finite.
func Append(dst []byte, x float64) []byte {
	if digits, point, ok := scale(math.Abs(x)); ok {
		return appendDigits(dst, x < 0, digits, point)
	}
	return appendShortest(dst, x)
}

// AppendExact appends digits that read back as exactly x, or null if it is not finite.
func AppendExact(dst []byte, x float64) []byte {
	magnitude := math.Abs(x)
	if digits, point, ok := scale(magnitude); ok && float64(int64(digits))/powersOfTen[15-point] == magnitude {
		return appendDigits(dst, x < 0, digits, point)
	}
	return appendShortest(dst, x)
}

func appendShortest(dst []byte, x float64) []byte {
	switch {
	case x == 0:
		return append(dst, '0')
	case !(math.Abs(x) <= math.MaxFloat64):
		return append(dst, "null"...)
	}
	return strconv.AppendFloat(dst, x, 'g', -1, 64)
}

// powersOfTen are exact in a float64.
var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// scale finds the 15-digit integer for which x ≈ digits·10^(point−15). It
// declines values that would need an inexact power of ten.
func scale(x float64) (digits uint64, point int, ok bool) {
	if !(x >= 1e-6 && x < 1e14) {
		return 0, 0, false
	}
	// ⌊log₁₀ 2^exponent⌋ is ⌊log₁₀ x⌋ or one less; 1233/4096 ≈ log₁₀ 2.
	exponent := int(math.Float64bits(x)>>52) - 1023
	point = exponent*1233>>12 + 1
	if x*powersOfTen[15-point] >= 1e15 {
		point++
	}
	// Adding 2^52 leaves the nearest integer in the low bits, and FMA rounds only once.
	power := powersOfTen[15-point]
	rounded := math.FMA(x, power, 1<<52)
	digits = math.Float64bits(rounded) & (1<<52 - 1)
	return digits, point, digits >= 1e14 && digits < 1e15
}

// fourDigits[n] holds n's four decimal digits, as values 0..9, first digit in the lowest byte.
var fourDigits = func() (table [10000]uint32) {
	for n := range uint32(len(table)) {
		table[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24
	}
	return table
}()

func eightDigits(n uint32) uint64 {
	return uint64(fourDigits[n/1e4%1e4]) | uint64(fourDigits[n%1e4])<<32
}

const asciiZeros = 0x3030303030303030

// appendDigits writes digits·10^(point−15) without trailing zeros.
func appendDigits(dst []byte, negative bool, digits uint64, point int) []byte {
	const room = 40 // whole words are stored, so writing runs past the end of the number
	dst = slices.Grow(dst, room)
	start := len(dst)
	out := dst[start : start+room]
	out[0] = '-'
	if negative {
		out = out[1:]
		start++
	}
	// Sixteen digits, the last always 0, in two words.
	head, tail := eightDigits(uint32(digits/1e7)), eightDigits(uint32(digits%1e7)*10)
	significant := 16 - bits.LeadingZeros64(tail)/8
	if tail == 0 {
		significant = 8 - bits.LeadingZeros64(head)/8
	}
	head, tail = head|asciiZeros, tail|asciiZeros
	if point <= 0 {
		copy(out, "0.000000")
		binary.LittleEndian.PutUint64(out[2-point:], head)
		binary.LittleEndian.PutUint64(out[10-point:], tail)
		return dst[:start+2-point+significant]
	}
	binary.LittleEndian.PutUint64(out, head)
	binary.LittleEndian.PutUint64(out[8:], tail)
	if significant <= point {
		return dst[:start+point]
	}
	// Write the fraction's digits again, one place to the right.
	if point < 8 {
		binary.LittleEndian.PutUint64(out[point+1:], head>>(8*point&63))
		binary.LittleEndian.PutUint64(out[9:], tail)
	} else {
		binary.LittleEndian.PutUint64(out[point+1:], tail>>(8*point&63))
	}
	out[point] = '.'
	return dst[:start+significant+1]
}
