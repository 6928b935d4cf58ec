package desk

import (
	"maps"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
)

// This file is flatten while the broker cannot be read. It goes by the positions that the ledger remembers.

// rememberedPositions lists the ids of those that the call names, short options first.
func (f *flattening) rememberedPositions(s *session) []string {
	var shortOptions, others []string
	for _, id := range slices.Sorted(maps.Keys(s.State.Positions)) {
		switch t := s.State.Positions[id]; {
		case !f.covers(t.Symbol) || t.ClosedByFills() || t.Overdue:
		case t.Underlying != "" && t.Side == api.Short:
			shortOptions = append(shortOptions, id)
		default:
			others = append(others, id)
		}
	}
	return append(shortOptions, others...)
}

// storeCloses begins an exit for each. None sends anything until the broker can be read, and each then sizes its
// orders from the position as it is, and leaves a hedge until what it hedges has gone.
func (f *flattening) storeCloses(s *session) error {
	for _, id := range f.rememberedPositions(s) {
		if f.closes[id] != "" || f.problems[id] != "" || f.mayHedgeUnnamed(s, s.State.Positions[id]) {
			continue
		}
		p, err := s.planUnreadClose(&api.CloseRequest{PositionRef: api.PositionRef{PositionID: id}})
		if err != nil {
			continue // the reply lists it as open
		}
		if err := f.close(s, p); err != nil {
			return err
		}
	}
	return nil
}

// mayHedgeUnnamed reports whether a short option may limit the loss of a long one that is to stay.
func (f *flattening) mayHedgeUnnamed(s *session, short *ledger.TrackedPosition) bool {
	if short.Underlying == "" || short.Side != api.Short {
		return false
	}
	for _, t := range s.State.Positions {
		if t.Side == api.Long && ledger.SameSymbol(t.Underlying, short.Underlying) && !f.covers(t.Symbol) {
			return true
		}
	}
	return false
}

func (f *flattening) rememberedAsOpen(s *session) (left []api.LeftOpen) {
	for _, id := range f.rememberedPositions(s) {
		t, reason := s.State.Positions[id], "the account cannot be read, so no close has been begun"
		if exits := s.ExitsInProgress(id); len(exits) > 0 {
			reason = "order " + exits[0].OrderID + " closes it as soon as the account can be read"
		}
		left = append(left, api.LeftOpen{Symbol: t.Symbol, PositionID: id, Quantity: t.Quantity, Reason: reason})
	}
	return left
}
