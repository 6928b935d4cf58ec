package desk

import (
	"slices"

	"github.com/tickside/tickside/api"
)

// spreadsByPosition holds each spread under one position's id, so that it appears on exactly one page.
type spreadsByPosition map[string][]api.Spread

// assignSpreads gives each spread to the first of its legs that is listed, and drops one that has none.
func assignSpreads(spreads []api.Spread, listed []api.Position) spreadsByPosition {
	assigned := spreadsByPosition{}
	for _, spread := range spreads {
		i := slices.IndexFunc(listed, func(p api.Position) bool {
			isLeg := func(leg api.SpreadLeg) bool { return leg.PositionID == p.PositionID }
			return slices.ContainsFunc(spread.Legs, isLeg)
		})
		if i >= 0 {
			assigned[listed[i].PositionID] = append(assigned[listed[i].PositionID], spread)
		}
	}
	return assigned
}

func (s spreadsByPosition) of(positions []api.Position) (spreads []api.Spread) {
	for _, p := range positions {
		spreads = append(spreads, s[p.PositionID]...)
	}
	return spreads
}

// pageEntry is all that one position adds to a page.
type pageEntry struct {
	api.Position
	Spreads []api.Spread `json:"spreads,omitempty"`
}

func (s spreadsByPosition) beside(positions []api.Position) []pageEntry {
	entries := make([]pageEntry, len(positions))
	for i, p := range positions {
		entries[i] = pageEntry{p, s[p.PositionID]}
	}
	return entries
}
