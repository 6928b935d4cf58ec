package risk

import (
	"cmp"

	"github.com/tickside/tickside/api"
)

// This file gives the figures that an operator is shown: what an action is worth, and what it can lose.

// exposure is that of the order. It is known after checkCover.
func (c *check) exposure() api.Exposure {
	exposure := api.Exposure{Price: new(worstFill(c.fillTerms(), c.Quote)), Value: c.value().Round(2)}
	if whole := c.resultingValue().Round(2); whole.GreaterThan(exposure.Value) {
		exposure.PositionValue = &whole
	}
	switch {
	case c.Legs != nil:
		exposure.Price, exposure.Risk = cmp.Or(c.LimitPrice, new(c.netDebit())), c.legsRisk()
	case c.StopLoss != nil:
		exposure.Risk = new(c.lossAt(*exposure.Price, *c.StopLoss, c.openingQuantity()))
	}
	if exposure.Risk != nil {
		exposure.Risk = new(exposure.Risk.Round(2))
	}
	return exposure
}

// exposureBefore is that of the working order which this one would replace.
func (c *check) exposureBefore() *api.Exposure {
	old := c.Order
	old.OrderParams, old.PriceCap = c.Replaces.OrderParams, c.Replaces.PriceCap
	before := c.newCheck(&old)
	before.checkCover()
	return new(before.exposure())
}

// exposureAt is that of a position with a stop, which may be nil. The order is the one from Position.asEntry.
func (o *Order) exposureAt(p *Position, stop *api.Decimal) api.Exposure {
	exposure := api.Exposure{Price: new(p.AveragePrice), Value: o.valueOf(o.OrderParams, p.Quantity).Round(2)}
	if stop != nil {
		exposure.Risk = new(o.lossAt(p.AveragePrice, *stop, p.Quantity).Round(2))
	}
	return exposure
}
