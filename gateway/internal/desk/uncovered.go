package desk

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/options"
)

// Cover can go without passing the gate: by a stop or a sale made at the broker, or by an assignment. The desk
// then warns. It does not halt, as that would refuse the purchase of new cover.

// coverWarning says that a position is a short option which lacks cover, or would after a stop or a target, or is "".
func (s *session) coverWarning(short *broker.Position) string {
	if canCover(short.Option, short.Side) || s.Policy.Limits.AllowNakedOptions {
		return ""
	}
	var held, lasting []trade
	for i := range s.book.Positions {
		position := &s.book.Positions[i]
		if t := asTrade(position); t.isOn(short.Option.Underlying) {
			if held = append(held, t); !canCover(position.Option, position.Side) || !s.hasExits(position) {
				lasting = append(lasting, t)
			}
		}
	}
	if units := uncoveredIn(held, short.Option); units.IsPositive() {
		return fmt.Sprintf("%s of the short option %s have no cover, and allowNakedOptions is off; unless that is meant, buy it back with close_position, or buy cover", units, short.Symbol)
	}
	if uncoveredIn(lasting, short.Option).IsPositive() {
		return fmt.Sprintf("the cover of the short option %s has a stop or a target, which would leave it naked; unless that is meant, buy it back with close_position, or buy other cover", short.Symbol)
	}
	return ""
}

// uncoveredIn is how many units of a short option among the trades the others do not cover.
func uncoveredIn(trades []trade, short *api.OptionTerms) (units api.Decimal) {
	bare := holdings(trades).Uncovered()
	if i := slices.IndexFunc(bare, func(h options.Holding) bool { return h.Terms == short }); i >= 0 {
		units = bare[i].Quantity.Neg()
	}
	return units
}

func (s *session) coverWarnings() (warnings []string) {
	for i := range s.book.Positions {
		if warning := s.coverWarning(&s.book.Positions[i]); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// cashSecuresUncovered reports whether the options that lack cover are all puts, whose shares the cash would pay for.
func (s *session) cashSecuresUncovered() bool {
	cash := s.book.Cash
	for i := range s.book.Positions {
		if short := &s.book.Positions[i]; s.coverWarning(short) != "" {
			if cash = cash.Sub(short.Option.Strike.Mul(short.Quantity)); short.Option.Type == api.Call || cash.IsNegative() {
				return false
			}
		}
	}
	return true
}

// noteUncovered logs and audits each warning once, when the positions show every fill that is known.
func (s *session) noteUncovered() error {
	if slices.ContainsFunc(s.records, (*record).unseen) {
		return nil
	}
	warnings := s.coverWarnings()
	for _, warning := range warnings {
		if !slices.Contains(s.state.Warnings, warning) {
			s.noteOwn("uncovered", "", warning)
			slog.Warn("a short option lacks cover", "account", s.Key, "warning", warning)
		}
	}
	s.state.Warnings = warnings
	return nil
}
