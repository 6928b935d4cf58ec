package drift

import (
	"math"

	"github.com/tickside/tickside/internal/trading/approx"
)

// holding is one side's position in a symbol, and its profit there before costs.
type holding struct {
	paidInFull bool
	// units are negative for a short. price is their mean, and booked is that in the account's currency.
	units, price, booked float64
	realised             float64
}

// profit is that of closing some units at a price.
func (h *holding) profit(units, price, rate float64) float64 {
	if h.paidInFull {
		return units * (price*rate - h.booked)
	}
	return units * (price - h.price) * rate
}

// value is the realised profit with the open profit at a price.
func (h *holding) value(price, rate float64) float64 {
	return h.realised + h.profit(h.units, price, rate)
}

func (h *holding) trade(units, price, rate float64) {
	if units*h.units < 0 {
		closed := math.Copysign(min(math.Abs(units), math.Abs(h.units)), h.units)
		h.realised += h.profit(closed, price, rate)
		h.units, units = difference(h.units, closed), difference(units, -closed)
	}
	if units == 0 {
		return
	}
	h.units += units
	h.price += (price - h.price) * units / h.units
	h.booked += (price*rate - h.booked) * units / h.units
}

// difference is a less b, or 0 if they differ only by rounding.
func difference(a, b float64) float64 {
	const noise = 1000 * approx.Noise
	if math.Abs(a-b) <= noise*max(math.Abs(a), math.Abs(b)) {
		return 0
	}
	return a - b
}
