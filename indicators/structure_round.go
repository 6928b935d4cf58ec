package indicators

import (
	"math"
	"strconv"
	"strings"
)

// Decimals of the rounded values that are not prices.
const (
	retracementDecimals = 1
	distanceDecimals    = 3
	summaryDecimals     = 6
)

// roundDecimals rounds the exact binary value of x to the nearest number with
// the given decimals, ties to even. So 2.675, which is stored just below the
// tie, gives 2.67. It never returns −0.
func roundDecimals(x float64, decimals int) float64 {
	const (
		exactPowersOfTen = 22     // 1e23 is not a float64
		halvesEnd        = 0x1p52 // from here on every float64 is whole
	)
	if !(math.Abs(x) < halvesEnd) {
		return x
	}
	scale := math.Pow10(decimals)
	scaled := float64(x * scale)
	if decimals > exactPowersOfTen || math.Abs(scaled) >= halvesEnd {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'f', decimals, 64), 64)
		return rounded + 0
	}
	whole := math.RoundToEven(scaled)
	if math.Abs(scaled-whole) == 0.5 {
		// The product may only have been rounded onto the tie. What it lost says from which side.
		if lost := math.FMA(x, scale, -scaled); lost != 0 {
			whole = scaled + math.Copysign(0.5, lost)
		}
	}
	return whole/scale + 0
}

// isReportable is false for NaN and ±∞, which are sent as null.
func isReportable(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// roundOrNull rounds x for a snapshot.
func roundOrNull(x float64, decimals int) *float64 {
	if !isReportable(x) {
		return nil
	}
	return new(roundDecimals(x, decimals))
}

// priceDecimals is how many decimals a computed price keeps: 6, or as many as
// give the last close six significant digits.
func priceDecimals(lastClose float64) int {
	// math.Log10 is inexact at powers of ten; the printed exponent is not.
	_, printed, _ := strings.Cut(strconv.FormatFloat(lastClose, 'e', -1, 64), "e")
	exponent, _ := strconv.Atoi(printed)
	return max(6, 5-exponent)
}

// finiteMean is the mean of finite values, finite even where their sum is not.
func finiteMean(values ...float64) float64 {
	count, sum := float64(len(values)), 0.0
	for _, value := range values {
		sum += value
	}
	if !math.IsInf(sum, 0) {
		return sum / count
	}
	mean := 0.0
	for _, value := range values {
		mean += value / count
	}
	return max(-math.MaxFloat64, min(mean, math.MaxFloat64))
}
