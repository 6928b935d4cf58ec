package desk

import (
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// entryWarnings are what a caller should know of an entry that the limits allow.
func (s *session) entryWarnings(p *plan) (warnings []string) {
	if p.closes != "" || p.legs != nil {
		return nil
	}
	var heldStop *api.Decimal
	held := s.netted(p.Symbol, p.direction())
	if held != nil {
		heldStop = s.stopOf(held, nil)
	}
	if p.StopLoss != nil && looser(p.direction(), p.StopLoss, heldStop) {
		warnings = append(warnings, fmt.Sprintf("A position has one stop, so when this fills the stop of the %s %s "+
			"already held moves from %s to %s.", held.Quantity, p.Symbol, heldStop, p.StopLoss))
	}
	if p.StopLoss != nil || heldStop != nil || p.Instrument.Option != nil {
		return warnings
	}
	value := p.valueOf(p.Terms, s.opening(p)).Add(s.valueHeld(p))
	if s.book.Equity.IsPositive() && value.GreaterThan(s.book.Equity) {
		warnings = append(warnings, fmt.Sprintf("There is no stop, so maxRiskPct does not limit the loss. The position "+
			"is worth %s times the account's equity, and each 1%% against it loses %s.",
			value.Div(s.book.Equity).StringFixed(1), s.money(value.Shift(-2))))
	}
	return warnings
}

// stopWarnings say that a stop leaves more at risk than maxRiskPct. Any stop is better than none, so it is accepted.
func (s *session) stopWarnings(p *plan, position *broker.Position) []string {
	if p.StopLoss == nil {
		return nil
	}
	limit := s.Policy.Limits.MaxRiskPct
	risk := p.lossAt(position.AveragePrice, *p.StopLoss, position.Quantity)
	if !risk.GreaterThan(sizing.PercentOf(s.book.Equity, limit)) {
		return nil
	}
	return []string{fmt.Sprintf("The position would lose %s at this stop, which is more than maxRiskPct, %s%% of equity.",
		s.money(risk), limit)}
}
