package desk

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// positionLag is how long after a fill its position may take to appear. Past it, the position is taken to have ended.
const positionLag = time.Minute

// lagIsOver reports whether the positions must by now show an order's fill. The paper broker's always do.
func (s *session) lagIsOver(r *record) bool {
	return s.Broker.Mode() == api.Paper || s.now().Sub(r.FilledAt) > positionLag
}

// guardOf returns the exits that a position has, or should have.
func (s *session) guardOf(position *broker.Position) guard {
	wanted := s.state.Guards[position.PositionID]
	if wanted.Side != position.Side {
		wanted = guard{Side: position.Side}
	}
	if wanted.Owed {
		wanted.Stop, wanted.Target = risk.Tighter(position.Side, position.StopLoss, wanted.Stop), cmp.Or(wanted.Target, position.TakeProfit)
	} else { // what the broker has stands: a person may have moved it there
		wanted.Stop, wanted.Target = cmp.Or(position.StopLoss, wanted.Stop), cmp.Or(position.TakeProfit, wanted.Target)
	}
	return wanted
}

// owe gives a position levels that the desk must now see to.
func (s *session) owe(position *broker.Position, wanted guard) {
	wanted.Owed, wanted.SetAt, wanted.PlaceAfter = s.brokerHoldsStops(position), s.now(), time.Time{}
	s.setGuard(position, wanted)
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

// stopOf returns the level by which all of a position would be out, by its own stop or by stop orders.
func (s *session) stopOf(position *broker.Position) *api.Decimal {
	var a risk.Account
	held := s.riskPosition(position)
	if held.StopLoss == nil {
		for _, exit := range s.exitsOf(position) {
			a.Orders = append(a.Orders, *exit.asWorking())
		}
	}
	return a.EffectiveStop(&held, nil)
}

// describe gives a position as callers see it.
func (s *session) describe(position *broker.Position) api.Position {
	described := position.Position
	described.Warning = s.coverWarning(position)
	described.StopLoss, described.TakeProfit = s.exitsInForce(position)
	if described.StopLoss != nil {
		described.StopHeldBy = s.holder(s.brokerHoldsStops(position))
	}
	hasStop, problem := s.stopOf(position) != nil, s.stopProblem(position)
	described.Protected = hasStop && problem == ""
	if hasStop && problem != "" {
		described.Warning = strings.TrimSuffix("its stop cannot fire, because "+problem+"; "+described.Warning, "; ")
	}
	return described
}

// gatewayHoldsStop reports whether a position's stop works only through a gateway.
func (s *session) gatewayHoldsStop(position *broker.Position) bool {
	if own, _ := s.exitsInForce(position); own != nil {
		return s.holder(s.brokerHoldsStops(position)) == api.HeldByGateway
	}
	return slices.ContainsFunc(s.exitsOf(position), func(exit *record) bool {
		return risk.ProtectiveStop(exit.Terms) != nil && s.holder(!exit.Waiting) == api.HeldByGateway
	})
}

// stopProblem says why a position's stop could not fire now, or is "".
func (s *session) stopProblem(position *broker.Position) string {
	switch {
	case !s.gatewayHoldsStop(position):
		return ""
	case s.forbidsOrders():
		return liveIsOff
	case position.PriceProblem != "" && s.Broker.Mode() == api.Paper || slices.Contains(s.state.UnpricedSymbols, strings.ToUpper(position.Symbol)):
		return position.Symbol + " has no price"
	case s.guardOf(position).CloseFailed:
		return "it was reached and the close failed; the gateway keeps trying"
	}
	return ""
}

// filledInto returns the position that an entry's fill is now part of, or nil.
func (s *session) filledInto(r *record) *broker.Position {
	return s.positionWhere(func(p *broker.Position) bool {
		nets := r.PositionID == "" && sameSymbol(p.Symbol, r.Symbol) && !s.Broker.Capabilities(p.Class).Hedging
		return p.Side == r.Side.Direction() && (p.PositionID == r.PositionID || nets)
	})
}

// protect makes sure that every position has the exits that were asked for, and reads them back.
func (s *session) protect() error {
	for id, wanted := range s.state.Guards {
		if position := s.position(id); position != nil {
			// An entry sent before the stop was moved has just put its own, older one on the position.
			if wanted.Moved && wanted.Side == position.Side && s.brokerHoldsStops(position) && slices.ContainsFunc(s.records, func(r *record) bool {
				return r.isEntry() && r.unseen() && wanted.SetAt.After(r.SentAt) && s.filledInto(r) == position
			}) {
				wanted.Owed = true
				s.setGuard(position, wanted)
			}
			s.setGuard(position, s.guardOf(position))
		}
	}
	armed := map[*record]api.Decimal{}
	for _, r := range s.records {
		if !r.isEntry() || !r.unseen() && r.Status != api.Unknown {
			continue
		}
		switch position := s.filledInto(r); {
		case r.unseen() && position != nil && r.Trades != nil && position.Quantity.Equal(r.HeldBefore) && !s.lagIsOver(r):
			// Cover is counted in units, so it is not enough that there is a position.
		case r.unseen() && position != nil:
			s.arm(r, position)
			armed[r] = r.FilledQuantity
		case r.unseen() && s.lagIsOver(r):
			s.giveUpOn(r)
		case position != nil && r.StopLoss != nil && position.Quantity.GreaterThan(r.HeldBefore) && s.guardOf(position).Stop == nil:
			s.arm(r, position) // it seems to have filled, and its stop cannot wait for proof
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.state.Guards)) {
		if err := s.restore(id); err != nil || s.unread != nil {
			return err
		}
	}
	for r, quantity := range armed {
		r.Seen = quantity
		if position := s.filledInto(r); position != nil {
			if r.Protected = new(s.stopOf(position) != nil); r.Status.Final() { // a later fill may open another
				r.PositionID = position.PositionID
			}
		}
	}
	return nil
}

// arm hands a filled entry's exits to its position. A later part of the same fill leaves them as they
// are, and a stop that has been moved since the entry was sent is never loosened.
func (s *session) arm(r *record, position *broker.Position) {
	wanted, first := s.guardOf(position), r.Seen.IsZero()
	if wanted.Moved && wanted.SetAt.After(r.SentAt) {
		wanted.Stop, wanted.Target = risk.Tighter(position.Side, wanted.Stop, r.StopLoss), cmp.Or(wanted.Target, r.TakeProfit)
	} else if wanted.Moved = false; first {
		wanted.Stop, wanted.Target = cmp.Or(r.StopLoss, wanted.Stop), cmp.Or(r.TakeProfit, wanted.Target)
	} else {
		wanted.Stop, wanted.Target = cmp.Or(wanted.Stop, r.StopLoss), cmp.Or(wanted.Target, r.TakeProfit)
	}
	if cmp.Or(r.StopLoss, r.TakeProfit) != nil {
		s.owe(position, wanted)
	}
}

// giveUpOn ends the search for a fill's position. If the broker never named it, it may be one that lacks a stop.
func (s *session) giveUpOn(r *record) {
	r.Seen = r.FilledQuantity
	s.awaitPosition(r)
	bare := s.positionWhere(func(p *broker.Position) bool {
		return sameSymbol(p.Symbol, r.Symbol) && p.Side == r.Side.Direction() && s.stopOf(p) == nil
	})
	if bare != nil && r.StopLoss != nil && r.PositionID == "" {
		s.haltOwn(fmt.Sprintf("order %s filled, but the broker does not say into which position, and position %s in %s has no stop", r.OrderID, bare.PositionID, bare.Symbol))
	}
}

// restore places a position's exits again if the broker lacks them. If a stop
// cannot be had, entries halt.
func (s *session) restore(id string) error {
	position := s.position(id)
	if position == nil || !s.brokerHoldsStops(position) || s.confirm(position) || s.leaving(position) {
		return nil
	}
	wanted := s.guardOf(position)
	if s.now().Before(wanted.PlaceAfter) {
		return nil
	}
	wanted.PlaceAfter = s.now().Add(retryAfter)
	s.setGuard(position, wanted)
	s.noteOwn("protect", "", fmt.Sprintf("placing the stop and target that position %s in %s lacks", id, position.Symbol))
	answer, fatal := s.setExits(*position, wanted.Stop, wanted.Target)
	if position = s.position(id); fatal != nil || s.unread != nil || position == nil || s.confirm(position) {
		return fatal
	}
	if risk.Looser(position.Side, position.StopLoss, s.guardOf(position).Stop) {
		cause := "the broker accepted it, but does not show it"
		if answer != nil {
			cause = api.AsError(answer).Message
		}
		s.haltOwn(fmt.Sprintf("position %s in %s lacks its stop at %s, which could not be placed: %s", id, position.Symbol, wanted.Stop, cause))
	}
	return nil
}

// leaving reports whether the broker has taken market closes for all of a position. At some
// brokers they reserve it, so that no stop can be placed; if they fail, it is placed then.
func (s *session) leaving(position *broker.Position) bool {
	left := position.Quantity
	for _, exit := range s.exitsOf(position) {
		if exit.Type == api.Market && exit.Status != api.Unknown {
			left = left.Sub(exit.outstanding())
		}
	}
	return !left.IsPositive()
}

// confirm reports whether the broker shows all that a position should have, and if so notes that nothing is owed.
func (s *session) confirm(position *broker.Position) bool {
	wanted := s.guardOf(position)
	if !api.SamePrice(position.StopLoss, wanted.Stop) || !api.SamePrice(position.TakeProfit, wanted.Target) {
		return false
	}
	wanted.Owed, wanted.PlaceAfter = false, time.Time{}
	s.setGuard(position, wanted)
	return true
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
