package desk

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/broker"
)

// positionLag is how long after a fill its position may take to appear. Past it, the position is taken to have ended.
const positionLag = time.Minute

// guardOf returns the exits that a position has, or should have.
func (s *session) guardOf(position *broker.Position) guard {
	wanted := s.state.Guards[position.PositionID]
	// What the broker has stands: a person may have moved it there.
	wanted.Side, wanted.Stop, wanted.Target = position.Side, cmp.Or(position.StopLoss, wanted.Stop), cmp.Or(position.TakeProfit, wanted.Target)
	return wanted
}

func (s *session) setGuard(position *broker.Position, wanted guard) {
	if wanted.Side = position.Side; wanted.Stop == nil && wanted.Target == nil {
		delete(s.state.Guards, position.PositionID)
		return
	}
	if s.state.Guards == nil {
		s.state.Guards = map[string]guard{}
	}
	s.state.Guards[position.PositionID] = wanted
}

func (s *session) brokerHoldsStops(position *broker.Position) bool {
	return s.Broker.Capabilities(position.Class).Stops
}

// exitsInForce returns the stop and target that would act now.
func (s *session) exitsInForce(position *broker.Position) (stop, target *api.Decimal) {
	if s.brokerHoldsStops(position) {
		return position.StopLoss, position.TakeProfit
	}
	wanted := s.guardOf(position)
	return wanted.Stop, wanted.Target
}

// stopOf returns the level by which all of a position would be out: its own
// stop, or the furthest of the stop orders that between them cover it.
func (s *session) stopOf(position *broker.Position, except *record) *api.Decimal {
	if stop, _ := s.exitsInForce(position); stop != nil {
		return stop
	}
	var furthest *api.Decimal
	uncovered := position.Quantity
	for _, exit := range s.exitsOf(position) {
		if stop := protectiveStop(exit.Terms); stop != nil && exit != except && exit.Status != api.Unknown {
			if uncovered = uncovered.Sub(exit.Remaining()); furthest == nil || looser(position.Side, stop, furthest) {
				furthest = stop
			}
		}
	}
	if uncovered.IsPositive() {
		return nil
	}
	return furthest
}

// describe gives a position as callers see it.
func (s *session) describe(position *broker.Position) api.Position {
	described := position.Position
	described.StopLoss, described.TakeProfit = s.exitsInForce(position)
	if described.Protected = s.stopOf(position, nil) != nil; described.StopLoss != nil {
		described.StopHeldBy = s.holder(s.brokerHoldsStops(position))
	}
	return described
}

// filledInto returns the position that an entry's fill is now part of, or nil.
func (s *session) filledInto(r *record) *broker.Position {
	return s.positionWhere(func(p *broker.Position) bool {
		return p.Side == r.Side.Direction() && (p.PositionID == r.PositionID || r.PositionID == "" && sameSymbol(p.Symbol, r.Symbol))
	})
}

// protect makes sure that every position has the exits that were asked for, and reads them back.
func (s *session) protect() error {
	maps.DeleteFunc(s.state.Guards, func(id string, wanted guard) bool {
		position := s.position(id)
		return position == nil || position.Side != wanted.Side
	})
	for _, position := range s.book.Positions {
		if _, guarded := s.state.Guards[position.PositionID]; guarded {
			s.setGuard(&position, s.guardOf(&position))
		}
	}
	fresh := slices.DeleteFunc(slices.Clone(s.records), func(r *record) bool { return !r.unguarded() })
	for _, r := range fresh {
		s.arm(r)
	}
	for _, id := range slices.Sorted(maps.Keys(s.state.Guards)) {
		if err := s.restore(id); err != nil || s.unread != nil {
			return err
		}
	}
	for _, r := range fresh {
		if position := s.filledInto(r); position != nil {
			r.PositionID, r.Guarded, r.Protected = position.PositionID, r.FilledQuantity, new(s.stopOf(position, nil) != nil)
		} else if s.Broker.Mode() == api.Paper || s.now().Sub(r.FilledAt) > positionLag {
			r.Guarded = r.FilledQuantity
		}
	}
	return nil
}

// arm hands a filled entry's exits to its position. A later part of the same fill leaves alone what has been moved since.
func (s *session) arm(r *record) {
	position := s.filledInto(r)
	if position == nil {
		return
	}
	wanted, first := s.state.Guards[position.PositionID], r.Guarded.IsZero()
	if r.StopLoss != nil && (first || wanted.Stop == nil) {
		wanted.Stop, wanted.NotBefore = r.StopLoss, time.Time{}
	}
	if r.TakeProfit != nil && (first || wanted.Target == nil) {
		wanted.Target = r.TakeProfit
	}
	s.setGuard(position, wanted)
}

// restore places a position's exits again if the broker lacks them. If a stop
// cannot be had, entries halt.
func (s *session) restore(id string) error {
	position, wanted := s.position(id), s.state.Guards[id]
	if position == nil || !s.brokerHoldsStops(position) || s.now().Before(wanted.NotBefore) {
		return nil
	}
	if !looser(position.Side, position.StopLoss, wanted.Stop) && (wanted.Target == nil || position.TakeProfit != nil) {
		return nil
	}
	stop := position.StopLoss
	if looser(position.Side, stop, wanted.Stop) {
		stop = wanted.Stop
	}
	wanted.NotBefore = s.now().Add(retryAfter)
	s.setGuard(position, wanted)
	s.noteOwn("protect", "", fmt.Sprintf("placing the stop and target that position %s in %s lacks", id, position.Symbol))
	answer, fatal := s.setExits(*position, stop, cmp.Or(position.TakeProfit, wanted.Target))
	if position = s.position(id); fatal != nil || position == nil {
		return fatal
	}
	if wanted.Stop == nil || position.StopLoss != nil {
		if answer == nil {
			wanted.NotBefore = time.Time{}
			s.setGuard(position, wanted)
		}
		return nil
	}
	cause := "the broker accepted it, but does not show it"
	if answer != nil {
		cause = api.AsError(answer).Message
	}
	s.haltOwn(fmt.Sprintf("position %s in %s has lost its stop at %s, which could not be placed again: %s", id, position.Symbol, wanted.Stop, cause))
	return nil
}

// setExits sends a position's exits, then reads the account again.
func (s *session) setExits(position broker.Position, stop, target *api.Decimal) (answer, fatal error) {
	answer, fatal = s.tell(nil, func(ctx context.Context, writer broker.Writer) error {
		return writer.Protect(ctx, position, stop, target)
	})
	if fatal == nil {
		fatal = s.refresh()
	}
	return answer, fatal
}
