package chart

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// magnitude is the power of ten of a value's first digit, and 0 for zero.
func magnitude(value float64) int {
	if value == 0 || !finite(value) {
		return 0
	}
	return int(math.Floor(math.Log10(math.Abs(value)) + 1e-12))
}

// fixedPoint prints with that many decimals, or with an exponent where that would be too long to read.
func fixedPoint(value float64, decimals int) string {
	switch {
	case !finite(value):
		return "n/a"
	case math.Abs(value) < math.Pow10(-decimals)/2:
		value = 0 // never -0.00
	}
	if decimals > 12 || math.Abs(value) >= 1e13 {
		return strconv.FormatFloat(value, 'g', 8, 64)
	}
	return strconv.FormatFloat(value, 'f', max(0, decimals), 64)
}

// priceDecimals is how many decimals the prices are quoted to. Adjusted prices
// have no such number, and get enough to tell them apart.
func priceDecimals(prices []float64) int {
	size := magnitude(max(slices.Max(prices), -slices.Min(prices)))
	for decimals := 2; decimals <= max(2, 7-size); decimals++ {
		unit := math.Pow10(decimals)
		if !slices.ContainsFunc(prices, func(p float64) bool {
			return math.Abs(p*unit-math.Round(p*unit)) > 1e-9*math.Abs(p*unit)
		}) {
			return decimals
		}
	}
	if size <= 0 {
		return 5 - size
	}
	return max(2, 4-size)
}

// reading prints an oscillator's value or a volume, with the digits that suit values of that size.
func reading(value, size float64) string {
	power := magnitude(size)
	if thousands := power / 3; power >= 4 && thousands <= 4 && finite(value) && value != 0 {
		return fixedPoint(value/math.Pow10(3*thousands), 2) + " KMBT"[thousands:thousands+1]
	}
	return fixedPoint(value, max(2, 2-power))
}

// trimZeros drops a fraction's trailing zeros: 2.50M becomes 2.5M.
func trimZeros(text string) string {
	digits := strings.TrimRight(text, "KMBT")
	if !strings.Contains(digits, ".") || strings.Contains(digits, "e") {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(digits, "0"), ".") + text[len(digits):]
}

// span is a range of values. It starts empty.
type span struct {
	low, high float64
	set       bool
}

func (s *span) include(values ...float64) {
	for _, value := range values {
		switch {
		case !finite(value):
		case s.set:
			s.low, s.high = min(s.low, value), max(s.high, value)
		default:
			*s = span{value, value, true}
		}
	}
}

func (s span) size() float64 { return max(s.high, -s.low) }

func (s span) overlaps(a, b float64) bool { return min(a, b) <= s.high && max(a, b) >= s.low }

// padded adds a share of the range at each end. A flat range is opened by 1% of its value.
func (s span) padded(share float64) span {
	margin := s.high*share - s.low*share
	if margin <= s.size()*1e-13 {
		margin = s.size() / 100
	}
	if margin < 1e-300 {
		margin = 1
	}
	return span{max(s.low-margin, -math.MaxFloat64), min(s.high+margin, math.MaxFloat64), true}
}

// share is how far up the range a value lies. Halving first keeps the widest range finite.
func (s span) share(value float64) float64 { return (value/2 - s.low/2) / (s.high/2 - s.low/2) }
