package compute

import (
	"strconv"

	"github.com/go-faster/jx"
)

// exactDigits is how many digits a float64 always holds, so that one division
// by a power of ten rounds correctly.
const exactDigits = 15

var powersOfTen = [exactDigits + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// scanNumber reads the JSON number that text starts with; length is 0 if there
// is none. One out of range is infinite. jx's Float64 is not used: it takes 12-3
// for a number, rounds twice above 2^53, and wraps round on twenty digits.
func scanNumber(text []byte) (value float64, length int) {
	mantissa, whole := addDigits(0, text, 0)
	length, decimals := whole, 0
	if whole < len(text) && text[whole] == '.' {
		mantissa, length = addDigits(mantissa, text, whole+1)
		decimals = length - whole - 1
	}
	switch isUsual := whole > 0 && (whole == 1 || text[0] != '0') && text[length-1] != '.'; {
	case !isUsual || length < len(text) && text[length]|0x20 == 'e':
		return scanAnyNumber(text)
	case whole+decimals > exactDigits:
		return parseNumber(text[:length])
	}
	return float64(mantissa) / powersOfTen[decimals], length
}

func addDigits(mantissa int64, text []byte, at int) (sum int64, end int) {
	for ; at < len(text) && text[at]-'0' <= 9; at++ {
		mantissa = mantissa*10 + int64(text[at]-'0')
	}
	return mantissa, at
}

func scanAnyNumber(text []byte) (value float64, length int) {
	if jx.Raw(text).Type() != jx.Number {
		return 0, 0
	}
	digits, err := jx.DecodeBytes(text).Raw()
	if err != nil {
		return 0, 0
	}
	return parseNumber(digits)
}

func parseNumber(digits []byte) (value float64, length int) {
	value, _ = strconv.ParseFloat(string(digits), 64) // its only error here is the range
	return value, len(digits)
}
