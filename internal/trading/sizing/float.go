package sizing

import (
	"math"

	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/approx"
)

// WholeSteps is Quantity for floats. Decimals take a hundred times as long, so they are
// used only where float error could decide the rounding.
func WholeSteps(budget, perUnit, step float64) float64 {
	steps := budget / (perUnit * step)
	switch {
	case !(budget > 0 && steps > 0) || math.IsInf(steps, 0):
		return 0
	case steps < 1/approx.Noise && math.Abs(steps-math.Round(steps)) <= approx.Noise*steps:
		return Quantity(decimal.NewFromFloat(approx.Denoise(budget)), decimal.NewFromFloat(approx.Denoise(perUnit)),
			decimal.NewFromFloat(step)).InexactFloat64()
	}
	return approx.Denoise(math.Floor(steps) * step)
}
