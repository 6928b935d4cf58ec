package api

import "fmt"

// Distance is how far a stop or a target lies from a price. It is also the shape of an order's trail.
type Distance struct {
	Percent   float64 `json:"percent,omitempty" validate:"min=0" details:"The distance as a percent of the price."`
	ATR       float64 `json:"atr,omitempty" validate:"min=0" details:"The distance as a multiple of the average true range."`
	ATRLength int     `json:"atrLength,omitempty" validate:"min=0,max=100000" details:"The ATR period."`
	Pips      float64 `json:"pips,omitempty" validate:"min=0" details:"The distance in pips."`
}

// checkAs is told whether the level can lie below the price.
func (d *Distance) checkAs(field string, below bool) *Error {
	switch {
	case d.ATRLength > 0 && d.ATR == 0:
		return Errorf(InvalidArgument, "%s.atrLength applies only with atr", field).At(field + ".atrLength")
	case !exactlyOne(d.Percent, d.ATR, d.Pips):
		return Errorf(InvalidArgument, "%s takes exactly one of percent, atr and pips, above 0", field).At(field)
	case below && d.Percent >= 100:
		const problem = "%s.percent must be below 100, or no price could reach it"
		return Errorf(InvalidArgument, problem, field).At(field + ".percent")
	}
	return nil
}

// Target is one of several exits at a profit, in a strategy or on an order. It lies at Price, or at R times the
// distance from the entry to the first stop. It closes Quantity, or Percent of the position, or else all that is left.
type Target struct {
	R        float64  `json:"r,omitempty" validate:"min=0"`
	Price    *Decimal `json:"price,omitempty" validate:"omitempty,positive"`
	Percent  float64  `json:"percent,omitempty" validate:"min=0,max=100"`
	Quantity *Decimal `json:"quantity,omitempty" validate:"omitempty,positive"`
}

// checkTargets checks the argument named targets.
func checkTargets(targets []Target, hasStop bool) *Error {
	var percent float64
	for i, target := range targets {
		field := fmt.Sprintf("targets[%d]", i)
		percent += target.Percent
		switch sizes := countTrue(target.Percent > 0, target.Quantity != nil); {
		case countTrue(target.R > 0, target.Price != nil) != 1:
			return Errorf(InvalidArgument, "%s takes exactly one of r and price, above 0", field).At(field)
		case target.R > 0 && !hasStop:
			return needsStop(field + ".r")
		case sizes > 1:
			return Errorf(InvalidArgument, "%s takes percent or quantity, not both", field).At(field)
		case sizes == 0 && i < len(targets)-1:
			const problem = "%s needs percent or quantity: only the last target can close the remainder"
			return Errorf(InvalidArgument, problem, field).At(field)
		case percent > 100+1e-9:
			return Errorf(InvalidArgument, "the percentages of targets add up to more than 100").At(field + ".percent")
		}
	}
	return nil
}

func needsStop(field string) *Error {
	return Errorf(InvalidArgument, "%s is a multiple of the distance to the stop, so it needs a stop", field).At(field)
}
