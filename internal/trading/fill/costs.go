package fill

import (
	"math"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
)

// In these functions sign is 1 for a purchase and -1 for a sale.

// Nearest asks OnTick for the nearest tick.
const Nearest = 0.0

// OnTick rounds a price to a tick: up if towards is 1, and down if it is -1. A tick of 0 leaves it as it is.
func OnTick(price, tick, towards float64) float64 {
	if tick == 0 {
		return price
	}
	ticks := approx.Denoise(price / tick)
	switch {
	case towards > 0:
		ticks = math.Ceil(ticks)
	case towards < 0:
		ticks = math.Floor(ticks)
	default:
		ticks = math.Round(ticks)
	}
	return approx.Denoise(ticks * tick)
}

// CommissionOnValue is the part of a fill's commission that grows with its value.
func CommissionOnValue(costs *api.Costs, value float64) float64 {
	return math.Abs(value) * costs.CommissionPct / 100
}
