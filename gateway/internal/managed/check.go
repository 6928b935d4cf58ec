package managed

import (
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/risk"
)

// Check refuses a plan that could not work as asked. opened is what Open or Apply made of it, for that quantity.
// Each target must lie beyond the price.
func (p *Plan) Check(opened *Exits, instrument api.Instrument, quantity, price api.Decimal) error {
	const noRisk = "%s needs a stop on the losing side of the entry, to measure R from"
	switch {
	case p.BreakEvenAtR > 0 && !opened.State.BreakEvenAt.IsSet():
		return api.Errorf(api.InvalidArgument, noRisk, "breakEvenAtR").At("breakEvenAtR")
	case len(opened.State.Targets) < len(p.Targets):
		return api.Errorf(api.InvalidArgument, noRisk, "a target's r").At("targets")
	case len(p.Targets) == 0:
		return nil
	}
	var total api.Decimal
	for i, target := range p.Targets {
		if target.Quantity == nil {
			continue
		}
		if _, err := risk.Units(instrument, target.Quantity, nil); err != nil {
			return api.AsError(err).At(fmt.Sprintf("targets[%d].quantity", i))
		}
		total = total.Add(*target.Quantity)
	}
	if total.GreaterThan(quantity) {
		return api.Errorf(api.InvalidArgument, "the targets close %s, which is more than the %s units in all",
			total, quantity).At("targets")
	}
	sign := decimal.NewFromFloat(opened.State.Sign())
	for _, target := range opened.Shown(quantity).Targets {
		switch {
		case target.Price == nil || !target.Price.Sub(price).Mul(sign).IsPositive():
			return api.Errorf(api.InvalidArgument, "each target must be above 0, and on the winning side of %s",
				price).At("targets")
		case !target.Quantity.IsPositive():
			return api.Errorf(api.InvalidArgument, "the target at %s would close nothing: its share of %s units is "+
				"less than the smallest order, or nearer targets take them all", target.Price, quantity).At("targets")
		}
	}
	return nil
}
