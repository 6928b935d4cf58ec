package barfile

import "github.com/tickside/tickside/internal/platform/decimalscan"

const maxDigits = 19 // a uint64 holds this many

func isDigit(c byte) bool { return c-'0' <= 9 }

func allDigits(text string) bool { return text != "" && countDigits(text) == len(text) }

// countDigits is the length of the run of digits that starts text.
func countDigits(text string) int {
	_, count := decimalscan.AddDigits(0, text, 0)
	return count
}

// atoi reads a run of at most 18 digits.
func atoi(digits string) int64 {
	value, _ := decimalscan.AddDigits(0, digits, 0)
	return int64(value)
}
