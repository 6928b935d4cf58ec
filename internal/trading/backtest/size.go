package backtest

import (
	"math"

	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// quantity sizes an entry at its fill price, as the desk does at the quote. It is 0 if there is no valid size.
func (a *account) quantity(p *position) float64 {
	var percent, perUnit float64
	switch size := a.Size; {
	case size.Units > 0:
		return size.Units
	case size.RiskPct > 0:
		percent, perUnit = size.RiskPct, denoiseAs(p.sign*(p.price-p.stop), p.price)
	default: // a share of the equity that is left after the commission, so that 100% can be paid for
		percent, perUnit = size.PercentEquity, p.price+a.commissionOn(size.PercentEquity/100, p.price)
	}
	if a.cash <= 0 || perUnit <= 0 {
		return 0
	}
	if quantity := wholeSteps(a.cash*percent/100, perUnit, a.step); quantity >= a.minQuantity {
		return quantity
	}
	return 0
}

// noise bounds the relative error that a few steps of float arithmetic leave.
const noise = 1e-12

// wholeSteps is sizing.Quantity for floats. Decimals take a hundred times as long, so they are
// used only where float error could decide the rounding.
func wholeSteps(budget, perUnit, step float64) float64 {
	steps := budget / (perUnit * step)
	if math.Abs(steps-math.Round(steps)) <= noise*steps {
		return sizing.Quantity(decimal.NewFromFloat(denoise(budget)), decimal.NewFromFloat(denoise(perUnit)),
			decimal.NewFromFloat(step)).InexactFloat64()
	}
	return denoise(math.Floor(steps) * step)
}

// denoise drops what lies beyond 13 or 14 significant digits. That leaves the
// float nearest to the decimal result, so that a stop 0.002 below 1.1 is reached by a low of 1.098.
func denoise(x float64) float64 { return denoiseAs(x, x) }

// denoiseAs keeps as many decimal places as denoise would of a larger number that x was made from.
func denoiseAs(x, source float64) float64 {
	const exactPowers = 22 // of ten, in a float64
	_, exponent := math.Frexp(source)
	places := 14 - int(math.Ceil(float64(exponent)*(math.Ln2/math.Ln10)))
	if places < 0 || places > exactPowers {
		return x
	}
	scale := math.Pow10(places)
	return math.RoundToEven(x*scale)/scale + 0 // adding 0 turns -0 into 0
}
