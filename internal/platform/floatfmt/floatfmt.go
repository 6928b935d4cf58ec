// Package floatfmt prints columns of float64 as JSON numbers. Printing is most of the
// cost of a large reply, and this takes about a fifth of strconv's time.
package floatfmt

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// Column prints its values correctly rounded to 15 significant digits, and null for those that are not finite.
// It is quickest when they are taken in order.
type Column struct {
	Values []float64
	// Exact prints digits that read back as the very same value, as a price copied from a bar must.
	Exact bool

	// Each step from a value to its digits waits on the last. Taking a block
	// through one step at a time lets the processor work on several at once.
	block    [64]number
	from, to int // the values that block holds
}

// number is digits·10^(point−15).
type number struct {
	digits     uint64 // 15 of them, or 0 if it is left to strconv
	head, tail uint64 // as sixteen characters, the last always '0'
	point      int32
	length     int32 // without trailing zeros
}

// Append appends value i.
func (c *Column) Append(dst []byte, i int) []byte {
	dst = c.AppendRange(dst, i, i+1)
	return dst[:len(dst)-1]
}

// AppendRange appends values from..to-1, each with a comma after it.
func (c *Column) AppendRange(dst []byte, from, to int) []byte {
	for from < to {
		if from < c.from || from >= c.to {
			c.convert(from)
		}
		end := min(to, c.to)
		dst, from = place(dst, c.block[from-c.from:], c.Values[from:end]), end
	}
	return dst
}

// place writes each value's sign, digits, point and comma.
func place(dst []byte, block []number, values []float64) []byte {
	const room = 40 // whole words are stored, so writing runs past the end of a number
	dst = slices.Grow(dst, room*(len(values)+1))
	for i, x := range values {
		n := &block[i]
		if n.digits == 0 {
			dst = append(appendShortest(dst, x), ',')
			continue
		}
		start := len(dst) + int(math.Float64bits(x)>>63)
		dst[:len(dst)+1][len(dst)] = '-'
		out, point, length := (*[room]byte)(dst[start:start+room]), int(n.point), int(n.length)&15
		if point <= 0 {
			copy(out[:], "0.000000")
			lead := (2 - point) & 7
			binary.LittleEndian.PutUint64(out[lead:], n.head)
			binary.LittleEndian.PutUint64(out[lead+8:], n.tail)
			length += lead
		} else {
			// The digits, then those of the fraction again, one place to the right.
			binary.LittleEndian.PutUint64(out[:], n.head)
			point &= 15
			if point < 8 {
				binary.LittleEndian.PutUint64(out[point+1:], n.head>>(8*point&63))
				binary.LittleEndian.PutUint64(out[9:], n.tail)
			} else {
				binary.LittleEndian.PutUint64(out[8:], n.tail)
				binary.LittleEndian.PutUint64(out[point+1:], n.tail>>(8*point&63))
			}
			out[point] = '.'
			length++
			if length <= point+1 {
				length = point
			}
		}
		out[length] = ','
		dst = dst[:start+length+1]
	}
	return dst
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

// convert fills the block, starting at that value.
func (c *Column) convert(from int) {
	values := c.Values[from:min(from+len(c.block), len(c.Values))]
	block := c.block[:len(values)]
	c.from, c.to = from, from+len(values)
	scale(block, values)
	if c.Exact {
		for i, x := range values {
			if n := &block[i]; n.digits != 0 && float64(int64(n.digits))/powersOfTen[15-n.point] != math.Abs(x) {
				n.digits = 0
			}
		}
	}
	toASCII(block)
}

// powersOfTen are exact in a float64.
var powersOfTen = [...]float64{
	1,
	1e1,
	1e2,
	1e3,
	1e4,
	1e5,
	1e6,
	1e7,
	1e8,
	1e9,
	1e10,
	1e11,
	1e12,
	1e13,
	1e14,
	1e15,
	1e16,
	1e17,
	1e18,
	1e19,
	1e20,
	1e21,
	1e22,
}

// scale finds each value's digits and point. It declines values that would need an inexact power of ten.
func scale(block []number, values []float64) {
	point, power := 0, 0.0
	for i, x := range values {
		x = math.Abs(x)
		digits := roundedProduct(x, power)
		if digits <= 1e14 || digits >= 1e15 { // most values have the point of the one before
			if !(x >= 1e-6 && x < 1e14) {
				block[i].digits = 0
				continue
			}
			// ⌊log₁₀ 2^exponent⌋ is ⌊log₁₀ x⌋ or one less; 1233/4096 ≈ log₁₀ 2.
			exponent := int(math.Float64bits(x)>>52) - 1023
			point = exponent*1233>>12 + 1
			if x*powersOfTen[15-point] >= 1e15 {
				point++
			}
			power = powersOfTen[15-point]
			digits = roundedProduct(x, power)
			if digits < 1e14 || digits >= 1e15 {
				digits = 0
			}
		}
		block[i].digits, block[i].point = digits, int32(point)
	}
}

// roundedProduct is the integer nearest to x·y, if that is below 2^52, and otherwise a larger one.
// Adding 2^52 leaves it in the low bits, and FMA rounds only once.
func roundedProduct(x, y float64) uint64 {
	return math.Float64bits(math.FMA(x, y, 1<<52)) - math.Float64bits(1<<52)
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

// toASCII turns digits into characters.
func toASCII(block []number) {
	for i := range block {
		n := &block[i]
		head, tail := eightDigits(uint32(n.digits/1e7)), eightDigits(uint32(n.digits%1e7)*10)
		length := 16 - bits.LeadingZeros64(tail)/8
		if tail == 0 {
			length = 8 - bits.LeadingZeros64(head)/8
		}
		n.head, n.tail, n.length = head|asciiZeros, tail|asciiZeros, int32(length)
	}
}
