package desk

import (
	"context"
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// ModifyPosition answers modify_position.
func (d *Desk) ModifyPosition(ctx context.Context, request *api.ModifyPositionRequest) (*api.PositionChange, error) {
	modify := func(s *session) (*api.PositionChange, error) { return s.modifyPosition(request) }
	return act(ctx, d, request.AccountKey, api.ModifyPosition.Name, request, modify)
}

func (s *session) modifyPosition(request *api.ModifyPositionRequest) (*api.PositionChange, error) {
	found, err := s.named(request.PositionRef)
	if api.HasCode(err, api.NotFound) && request.RemoveStop {
		if forgotten, ok := s.forgetMissing(request.PositionRef); ok {
			return &api.PositionChange{AccountHeader: s.header(), Position: forgotten}, nil
		}
	}
	if err != nil {
		return nil, err
	}
	position := *found
	market, err := s.marketFor(position.Symbol)
	if err != nil {
		return nil, err
	}
	old, held := s.guardOf(&position), s.riskPosition(&position)
	p := risk.PlanBracket(risk.Market(market), &held, request.Exits)
	result := s.accountFor(p).CheckBracket(&held, p)
	addsLevel := old.Stop == nil && p.StopLoss != nil || old.Target == nil && p.TakeProfit != nil
	levelsValid := len(result.Violations) == 0 || result.AddsRisk
	if levelsValid && addsLevel && !s.brokerHoldsStops(&position) {
		if err := s.checkCanWatch(); err != nil {
			return nil, err
		}
	}
	exact := *request // an approval is for this position, not the next in its symbol
	exact.PositionRef = api.PositionRef{PositionID: position.PositionID}
	pending, err := s.admit(result, p.Terms, &amendment{Position: &exact}, "")
	if err != nil {
		return nil, err
	}
	if pending != nil {
		s.noteOrder(pending)
		unchanged := s.describe(&position)
		return &api.PositionChange{AccountHeader: s.header(), Position: unchanged, Pending: new(pending.Order)}, nil
	}
	wanted := guard{Stop: p.StopLoss, Target: p.TakeProfit, SetAt: s.now(), Moved: true}
	change, err := s.moveExits(position, old, wanted)
	if err == nil {
		s.noteStopChange(&position, old.Stop, p.StopLoss)
		change.Warnings = result.Warnings
	}
	return change, err
}

// noteStopChange remembers a stop that is taken off, until there is another.
func (s *session) noteStopChange(position *broker.Position, from, to *api.Decimal) {
	switch t := s.state.Positions[position.PositionID]; {
	case t == nil:
	case to != nil:
		t.RemovedStop = nil
	case from != nil:
		t.RemovedStop = from
	}
}

// moveExits changes a position's exits, and returns it only once they have been read back.
func (s *session) moveExits(position broker.Position, old, wanted guard) (*api.PositionChange, error) {
	levels := func(g guard) string {
		level := func(price *api.Decimal) string {
			if price == nil {
				return "none"
			}
			return price.String()
		}
		return fmt.Sprintf("stop %s, target %s", level(g.Stop), level(g.Target))
	}
	s.note("", fmt.Sprintf("position %s: from %s to %s", position.PositionID, levels(old), levels(wanted)))
	s.setGuard(&position, wanted)
	var answer, fatal error
	if s.brokerHoldsStops(&position) {
		answer, fatal = s.setExits(position, wanted.Stop, wanted.Target)
		if fatal != nil || broker.NothingChanged(answer) {
			s.setGuard(&position, old)
		}
	}
	now := s.position(position.PositionID)
	var inForce guard
	if now != nil {
		inForce.Stop, inForce.Target = s.exitsInForce(now)
	}
	switch {
	case fatal != nil:
		return nil, fatal
	case now != nil && s.unread == nil && levels(inForce) == levels(wanted):
		return &api.PositionChange{AccountHeader: s.header(), Position: s.describe(now)}, nil
	case answer == nil && s.unread == nil && now == nil:
		return nil, api.Errorf(api.Conflict,
			"position %s was closed as the change was made; see get_transactions", position.PositionID)
	case answer == nil:
		answer = api.Errorf(api.OutcomeUnknown, "the new levels could not be read back")
	}
	failure := s.writeFailure(answer, "get_positions")
	s.note("", failure.Error())
	return nil, failure
}
