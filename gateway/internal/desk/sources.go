package desk

import (
	"maps"
	"slices"

	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// noteSources remembers which bar folder and feeds a process had when it first priced each paper position.
func (s *session) noteSources() error {
	if s.Driver != config.PaperDriver {
		return nil
	}
	maps.DeleteFunc(s.State.PricedFrom, func(id string, _ []string) bool { return s.Position(id) == nil })
	for _, position := range s.Snapshot.Positions {
		if _, noted := s.State.PricedFrom[position.PositionID]; noted || position.PriceProblem != "" {
			continue
		}
		if s.State.PricedFrom == nil {
			s.State.PricedFrom = map[string][]string{}
		}
		s.State.PricedFrom[position.PositionID] = s.desk.priceSources()
	}
	return nil
}

// lacksPrices reports whether a paper position has no price here because this process was not given its bar folder
// or feed. That is no fault of the account, so this process must not halt it.
func (s *session) lacksPrices() bool {
	if s.Driver != config.PaperDriver {
		return false
	}
	return slices.ContainsFunc(s.Snapshot.Positions, func(position broker.Position) bool {
		if position.PriceProblem == "" {
			return false
		}
		needed, noted := s.State.PricedFrom[position.PositionID]
		own := s.desk.priceSources()
		lacking := func(source string) bool { return !slices.Contains(own, source) }
		return !noted && s.account.unconfigured || slices.ContainsFunc(needed, lacking)
	})
}
