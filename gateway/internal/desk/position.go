package desk

import (
	"context"
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// ModifyPosition answers modify_position.
func (d *Desk) ModifyPosition(ctx context.Context, request *api.ModifyPositionRequest) (*api.PositionChange, error) {
	return act(ctx, d, request.AccountKey, api.ModifyPosition.Name, request, func(s *session) (*api.PositionChange, error) {
		return s.modifyPosition(request)
	})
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
	old, tick := s.guardOf(&position), market.Instrument.Tick
	p := &plan{Market: market, Terms: asEntry(position)}
	p.StopLoss, p.TakeProfit = changed(old.Stop, request.StopLoss, request.RemoveStop, tick), changed(old.Target, request.TakeProfit, request.RemoveTarget, tick)
	_, closing := touch(market.Quote, position.Side)
	p.checkSides(position.Side, onTick(request.StopLoss, tick), onTick(request.TakeProfit, tick), closing, closing)
	s.checkCoverKept(p)
	s.checkReplacedStop(p, &position)
	if p.checkPositive(); s.forbidsOrders() {
		p.violates("live", liveIsOff)
	}
	if err := s.refusal(p); err != nil {
		return nil, err
	}
	if !s.brokerHoldsStops(&position) && (old.Stop == nil && p.StopLoss != nil || old.Target == nil && p.TakeProfit != nil) {
		if err := s.checkCanWatch(); err != nil {
			return nil, err
		}
	}
	closesHedge := !s.hasExits(&position) && s.effectOfExits(&position, p.StopLoss, p.TakeProfit).RaisesRisk()
	if looser(position.Side, p.StopLoss, old.Stop) || closesHedge {
		exact := *request
		exact.PositionRef = api.PositionRef{PositionID: position.PositionID} // an approval is for this position, not the next in its symbol
		pending, err := s.admitLoosening(position, p.StopLoss, p.Terms, &amendment{Position: &exact})
		if err != nil {
			return nil, err
		}
		if pending != nil {
			s.noteOrder(pending)
			return &api.PositionChange{AccountHeader: s.header(), Position: s.describe(&position), Pending: new(pending.Order)}, nil
		}
	}
	change, err := s.moveExits(position, old, guard{Stop: p.StopLoss, Target: p.TakeProfit, SetAt: s.now(), Moved: true})
	if err == nil {
		s.noteStopChange(&position, old.Stop, p.StopLoss)
		change.Warnings = s.stopWarnings(p, &position)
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

// checkReplacedStop keeps a stop from being widened past maxRiskPct by removing it first. The loss is
// measured from the market if that is worse than the entry, so that some stop can always be set.
func (s *session) checkReplacedStop(p *plan, position *broker.Position) {
	t := s.state.Positions[position.PositionID]
	if t == nil || p.StopLoss == nil || s.stopOf(position, nil) != nil || !looser(position.Side, p.StopLoss, t.RemovedStop) {
		return
	}
	from := position.AveragePrice
	if position.UnrealizedPnl.IsNegative() {
		from = position.CurrentPrice
	}
	s.checkRisk(p, []stake{{from, position.Quantity, p.StopLoss}})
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
		if answer, fatal = s.setExits(position, wanted.Stop, wanted.Target); fatal != nil || broker.NothingChanged(answer) {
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
		return nil, api.Errorf(api.Conflict, "position %s was closed as the change was made; see get_transactions", position.PositionID)
	case answer == nil:
		answer = api.Errorf(api.OutcomeUnknown, "the new levels could not be read back")
	}
	failure := s.writeFailure(answer, "get_positions")
	s.note("", failure.Error())
	return nil, failure
}
