package compute

import (
	"strconv"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/internal/platform/decimalscan"
)

// scanNumber reads the JSON number that text starts with; length is 0 if there
// is none. One out of range is infinite. jx's Float64 is not used: it takes 12-3
// for a number, rounds twice above 2^53, and wraps round on twenty digits.
func scanNumber(text []byte) (value float64, length int) {
	value, whole, length := decimalscan.Scan(text, '.')
	isPlain := whole > 0 && (whole == 1 || text[0] != '0') && text[length-1] != '.'
	if !isPlain || length < len(text) && (text[length] == 'e' || text[length] == 'E') {
		return scanAnyNumber(text)
	}
	return value, length
}

// scanAnyNumber also reads signs and exponents, and refuses what JSON does not allow.
func scanAnyNumber(text []byte) (value float64, length int) {
	if jx.Raw(text).Type() != jx.Number {
		return 0, 0
	}
	digits, err := jx.DecodeBytes(text).Raw()
	if err != nil {
		return 0, 0
	}
	value, _ = strconv.ParseFloat(string(digits), 64) // its only error here is the range
	return value, len(digits)
}
