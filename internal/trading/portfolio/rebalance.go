package portfolio

import (
	"cmp"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// Target is a symbol's weight, and what is held now. Quantities and weights are below 0 for a short.
type Target struct {
	Instrument api.Instrument
	Held       api.Decimal
	WeightPct  api.Decimal
	// UnitValue is the price of one unit, in the portfolio's currency.
	UnitValue api.Decimal
}

// sideOrder has sales first. It also closes a position before it opens the opposite one.
var sideOrder = []api.Side{api.Sell, api.SellShort, api.BuyToCover, api.Buy}

// Rebalance lists the orders that bring each holding to value × its weight ÷ its price, rounded down to the step.
// unreached names the symbols whose change is less than their smallest order.
func Rebalance(value api.Decimal, targets []Target) (orders []api.PlannedOrder, unreached []string) {
	orders = []api.PlannedOrder{}
	for _, t := range targets {
		step := t.Instrument.Step
		wanted := sizing.Quantity(sizing.PercentOf(value, t.WeightPct.Abs()), t.UnitValue, step)
		tooSmall := wanted.IsZero() && !t.WeightPct.IsZero()
		wantedLong, wantedShort := wanted, decimal.Zero
		if t.WeightPct.IsNegative() {
			wantedLong, wantedShort = wantedShort, wantedLong
		}
		long, short := decimal.Max(decimal.Zero, t.Held), decimal.Max(decimal.Zero, t.Held.Neg())
		changes := []api.Decimal{ // in sideOrder
			long.Sub(wantedLong), wantedShort.Sub(short), short.Sub(wantedShort), wantedLong.Sub(long),
		}
		for i, side := range sideOrder {
			quantity := sizing.Quantity(changes[i], decimal.NewFromInt(1), step)
			switch {
			case !changes[i].IsPositive():
			case quantity.IsZero() || quantity.LessThan(t.Instrument.MinQuantity):
				tooSmall = true
			default:
				orders = append(orders, api.PlannedOrder{
					Leg:   api.Leg{Symbol: t.Instrument.Symbol, Side: side, Quantity: quantity},
					Value: quantity.Mul(t.UnitValue).Round(2),
				})
			}
		}
		if tooSmall {
			unreached = append(unreached, t.Instrument.Symbol)
		}
	}
	slices.SortStableFunc(orders, func(a, b api.PlannedOrder) int {
		bySide := cmp.Compare(slices.Index(sideOrder, a.Side), slices.Index(sideOrder, b.Side))
		return cmp.Or(bySide, b.Value.Cmp(a.Value))
	})
	return orders, unreached
}
