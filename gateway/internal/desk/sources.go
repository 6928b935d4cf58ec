package desk

import (
	"maps"
	"slices"

	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// noteSources remembers which bar folder and feeds a process had when it first priced each paper position.
func (s *session) noteSources() {
	if s.Driver != config.PaperDriver {
		return
	}
	maps.DeleteFunc(s.state.PricedFrom, func(id string, _ []string) bool { return s.position(id) == nil })
	for _, position := range s.book.Positions {
		if _, noted := s.state.PricedFrom[position.PositionID]; noted || position.PriceProblem != "" {
			continue
		}
		if s.state.PricedFrom == nil {
			s.state.PricedFrom = map[string][]string{}
		}
		s.state.PricedFrom[position.PositionID] = s.desk.priceSources()
	}
}

// lacksPrices reports whether a paper position has no price here because this process was not given its bar folder
// or feed. That is no fault of the account, so this process must not halt it.
func (s *session) lacksPrices() bool {
	if s.Driver != config.PaperDriver {
		return false
	}
	return slices.ContainsFunc(s.book.Positions, func(position broker.Position) bool {
		if position.PriceProblem == "" {
			return false
		}
		needed, noted := s.state.PricedFrom[position.PositionID]
		own := s.desk.priceSources()
		lacking := func(source string) bool { return !slices.Contains(own, source) }
		return !noted && s.unconfigured || slices.ContainsFunc(needed, lacking)
	})
}
