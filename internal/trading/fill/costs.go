package fill

import (
	"math"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
)

// In these functions sign is 1 for a purchase and -1 for a sale.

// Quoted is the ask or the bid that goes with a mid price.
func Quoted(costs *api.Costs, mid, sign float64) float64 {
	if costs.Spread == 0 {
		return mid
	}
	return approx.Denoise(mid + sign*costs.Spread/2)
}

// Slipped is what a market or stop order gets in place of a quoted price. A limit order does not slip.
func Slipped(costs *api.Costs, quoted, sign float64) float64 {
	if costs.SlippagePct == 0 {
		return quoted
	}
	return approx.Denoise(quoted + sign*math.Abs(quoted)*costs.SlippagePct/100)
}

// MarketPrice is what a market order pays or gets at a mid price.
func MarketPrice(costs *api.Costs, mid, sign float64) float64 {
	return Slipped(costs, Quoted(costs, mid, sign), sign)
}

// CommissionOnValue is the part of a fill's commission that grows with its value.
func CommissionOnValue(costs *api.Costs, value float64) float64 {
	return math.Abs(value) * costs.CommissionPct / 100
}
