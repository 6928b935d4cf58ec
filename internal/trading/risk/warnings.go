package risk

import (
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/options"
)

func (c *check) entryWarnings() (warnings []string) {
	if c.Closes != "" || c.Legs != nil {
		return nil
	}
	var heldStop *api.Decimal
	held := c.netPosition(c.Symbol, c.direction())
	if held != nil {
		heldStop = c.EffectiveStop(held, nil)
	}
	movesStop := !c.StopsPerEntry || c.Instrument.AssetClass != api.Stock || Immediate(c.OrderParams)
	if movesStop && c.StopLoss != nil && Looser(c.direction(), c.StopLoss, heldStop) {
		warnings = append(warnings, fmt.Sprintf("A position has one stop, so when this fills the stop of the %s %s "+
			"already held moves from %s to %s.", held.Quantity, c.Symbol, heldStop, c.StopLoss))
	}
	if c.widerStop != nil {
		warnings = append(warnings, fmt.Sprintf("A position has one stop, and another entry in %s is working with "+
			"its stop at %s. If that fills after this one, it replaces the stop at %s.",
			c.Symbol, c.widerStop, c.StopLoss))
	}
	if c.StopLoss != nil || heldStop != nil || c.Instrument.Option != nil {
		return warnings
	}
	value := c.valueOf(c.OrderParams, c.openingQuantity()).Add(c.valueHeld())
	if equity := c.Balances.Equity; equity.IsPositive() && value.GreaterThan(equity) {
		warnings = append(warnings, fmt.Sprintf("There is no stop, so maxRiskPct does not limit the loss. "+
			"The position is worth %s times the account's equity, and each 1%% against it loses %s.",
			value.Div(equity).StringFixed(1), c.money(value.Shift(-2))))
	}
	return warnings
}

// stopWarnings say that a stop leaves more at risk than maxRiskPct. Any stop is better than none, so it is accepted.
func (c *check) stopWarnings(p *Position) []string {
	if c.StopLoss == nil {
		return nil
	}
	loss := c.lossAt(p.AveragePrice, *c.StopLoss, p.Quantity)
	if !loss.GreaterThan(c.percentOfEquity(c.Limits.MaxRiskPct)) {
		return nil
	}
	return []string{fmt.Sprintf("The position would lose %s at this stop, which is more than maxRiskPct, "+
		"%s%% of equity.", c.money(loss), c.Limits.MaxRiskPct)}
}

// CoverWarning says that a position is a short option which lacks cover, or would after a stop or a target, or is "".
// Cover can be lost with no check: by a stop, by a sale made at the broker, or by an assignment.
func (a *Account) CoverWarning(short *Position) string {
	if canCover(short.Option, short.Side) || a.Limits.AllowNakedOptions {
		return ""
	}
	var held, afterBrackets options.Book
	for i := range a.Positions {
		p := &a.Positions[i]
		if !p.isOn(short.underlying()) {
			continue
		}
		held = append(held, p.holding())
		if !canCover(p.Option, p.Side) || !p.hasBracket() {
			afterBrackets = append(afterBrackets, p.holding())
		}
	}
	const advice = "unless that is intended, buy it back with close_position, or buy"
	units := uncoveredIn(held, short.Option)
	switch {
	case units.IsZero() && uncoveredIn(afterBrackets, short.Option).IsZero():
		return ""
	case short.Option.Type == api.Put && a.cashSecuresPuts():
		return ""
	case units.IsPositive():
		return fmt.Sprintf("%s of the short option %s have no cover, and allowNakedOptions is off; %s cover",
			units, short.Symbol, advice)
	}
	return fmt.Sprintf("the cover of the short option %s has a stop or a target, which would leave it naked; "+
		"%s other cover", short.Symbol, advice)
}

// uncoveredIn is how many units of a short option the rest of the book does not cover.
func uncoveredIn(book options.Book, short *api.OptionTerms) api.Decimal {
	for _, h := range book.Uncovered() {
		if h.Terms == short {
			return h.Quantity.Neg()
		}
	}
	return decimal.Zero
}

// CoverWarnings lists the CoverWarning of each position that has one.
func (a *Account) CoverWarnings() (warnings []string) {
	for i := range a.Positions {
		if warning := a.CoverWarning(&a.Positions[i]); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}
