// Package approx removes the rounding error that float64 arithmetic leaves in prices and amounts.
package approx

import "math"

// Noise bounds the relative error that a few steps of float arithmetic leave.
const Noise = 1e-12

// Denoise drops what lies beyond 13 or 14 significant digits. That leaves the
// float nearest to the decimal result, so that a stop 0.002 below 1.1 is reached by a low of 1.098.
func Denoise(x float64) float64 { return DenoiseAs(x, x) }

// DenoiseAs keeps as many decimal places as Denoise would of a larger number that x was made from.
func DenoiseAs(x, source float64) float64 {
	return roundBy(x, scales[math.Float64bits(source)>>fractionBits%exponents])
}

// The layout of a float64.
const (
	fractionBits = 52
	exponents    = 1 << 11
)

// scales has what DenoiseAs rounds by, for each binary exponent. A backtest denoises some twenty numbers for a trade.
var scales = func() (all [exponents]float64) {
	for bits := range all {
		_, exponent := math.Frexp(math.Float64frombits(uint64(bits) << fractionBits))
		all[bits] = scaleOf(14 - int(math.Ceil(float64(exponent)*(math.Ln2/math.Ln10))))
	}
	return all
}()

// Round keeps that many decimal places.
func Round(x float64, places int) float64 { return roundBy(x, scaleOf(places)) }

// scaleOf is ten to a power, or 0 if that is not a whole number that a float64 holds exactly.
func scaleOf(places int) float64 {
	const exactPowers = 22
	if places < 0 || places > exactPowers {
		return 0
	}
	return math.Pow10(places)
}

func roundBy(x, scale float64) float64 {
	if scale == 0 {
		return x
	}
	return math.RoundToEven(x*scale)/scale + 0 // adding 0 turns -0 into 0
}

// Scale multiplies a price or a quantity by a split's ratio.
func Scale(value, ratio float64) float64 {
	const coarser = 100 // adjusted prices are rounded to fewer digits than Denoise keeps
	if ratio == 1 {
		return value
	}
	return DenoiseAs(value*ratio, coarser*value*ratio)
}
