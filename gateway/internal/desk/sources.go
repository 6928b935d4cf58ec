package desk

import (
	"maps"
	"slices"
	"strings"

	"github.com/tickside/tickside/gateway/config"
)

// pricedSymbols says, for each symbol of a paper account's positions and working orders, whether it has a price.
func (s *session) pricedSymbols() map[string]bool {
	if s.Driver != config.PaperDriver {
		return nil
	}
	priced := map[string]bool{}
	for _, order := range s.Snapshot.Working {
		priced[strings.ToUpper(order.Symbol)] = order.PriceProblem == ""
	}
	for _, position := range s.Snapshot.Positions {
		priced[strings.ToUpper(position.Symbol)] = position.PriceProblem == ""
	}
	return priced
}

// noteSources remembers a bar folder and feeds that are enough to price each of those symbols.
func (s *session) noteSources() error {
	priced := s.pricedSymbols()
	maps.DeleteFunc(s.State.PricedFrom, func(symbol string, _ []string) bool {
		_, inUse := priced[symbol]
		return !inUse
	})
	for symbol, hasPrice := range priced {
		sources, noted := s.State.PricedFrom[symbol]
		if !hasPrice || noted && !s.desk.lacksAny(sources) {
			continue
		}
		if s.State.PricedFrom == nil {
			s.State.PricedFrom = map[string][]string{}
		}
		s.State.PricedFrom[symbol] = s.desk.priceSources()
	}
	return nil
}

func (d *Desk) lacksAny(sources []string) bool {
	own := d.priceSources()
	return slices.ContainsFunc(sources, func(source string) bool { return !slices.Contains(own, source) })
}

// lacksPrices reports whether a paper symbol has no price here because this process was not given its bar folder
// or feed. That is no fault of the account, so this process must not halt it.
func (s *session) lacksPrices() bool {
	for symbol, hasPrice := range s.pricedSymbols() {
		sources, noted := s.State.PricedFrom[symbol]
		if !hasPrice && (!noted && s.account.unconfigured || s.desk.lacksAny(sources)) {
			return true
		}
	}
	return false
}
