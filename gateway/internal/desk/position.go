package desk

import (
	"cmp"
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/risk"
)

// ModifyPosition answers modify_position.
func (d *Desk) ModifyPosition(ctx context.Context, request *api.ModifyPositionRequest) (*api.PositionChange, error) {
	return runCommand(ctx, d, api.ModifyPosition, request.AccountKey, request, (*session).modifyPosition)
}

func (s *session) modifyPosition(request *api.ModifyPositionRequest) (*api.PositionChange, error) {
	found, err := s.namedPosition(request.PositionRef)
	if api.HasCode(err, api.NotFound) && request.RemoveStop {
		if forgotten, ok := s.protection.ForgetMissing(request.PositionRef); ok {
			return &api.PositionChange{AccountHeader: s.Header(), Position: forgotten}, nil
		}
	}
	if err != nil {
		return nil, err
	}
	position := *found
	old := s.protection.BracketOf(&position)
	p, exits, result, err := s.checkPositionChange(&position, request)
	if err != nil {
		return nil, err
	}
	exact := *request // an approval is for this position, not the next in its symbol
	exact.PositionRef = api.PositionRef{PositionID: position.PositionID}
	pending, err := s.admitChange(result, p.OrderParams, &ledger.Amendment{Position: []byte(store.Document(exact))},
		s.positionApproval(&position, p, exits))
	if err != nil {
		return nil, err
	}
	if pending != nil {
		pending.Managed = exits.plan // for the operator to see
		s.AuditOrder(pending)
		unchanged := s.describe(&position)
		return &api.PositionChange{AccountHeader: s.Header(), Position: unchanged, Pending: pending.Reply()}, nil
	}
	change, err := s.changeExits(position, old, p, exits)
	if err != nil {
		return nil, err
	}
	s.protection.NoteStopChange(&position, old.Stop, p.StopLoss)
	if old.Suspended && (old.Stop != nil && p.StopLoss == nil || old.Target != nil && p.TakeProfit == nil) {
		broker.Warn(s.Context, "The stop or target that you did not reset was removed, because it predates the "+
			"corporate action.")
	}
	err = s.stopExits(position.PositionID, "its level has been moved", func(first *ledger.Order) bool {
		moved := first.ExitReason == ledger.StopLoss && !api.SamePrice(old.Stop, p.StopLoss) ||
			first.ExitReason == ledger.TakeProfit && !api.SamePrice(old.Target, p.TakeProfit)
		return moved && !first.Exit.ScalesOut && first.Exit.Trigger == "" && first.HasSummary()
	})
	if now := s.Position(position.PositionID); now != nil {
		change.Position = s.describe(now)
	}
	change.Warnings = result.Warnings
	return change, err
}

// checkPositionChange plans modify_position and puts it to the limits. It changes nothing.
func (s *session) checkPositionChange(
	position *broker.Position, request *api.ModifyPositionRequest,
) (p *risk.Order, exits *exitsChange, result risk.Result, err error) {
	market, err := s.Quote(position.Symbol)
	if err != nil {
		return nil, nil, result, err
	}
	old, held := s.protection.BracketOf(position), s.protection.RiskPosition(position)
	exits, err = s.planExitsChange(position, market, request)
	if err != nil {
		return nil, nil, result, err
	}
	p = risk.PlanBracket(risk.Market(market), &held, exits.levels)
	p.HasTargets = exits.after.NextTarget() != nil
	result = s.accountFor(p).CheckBracket(&held, p)
	addsLevel := old.Stop == nil && p.StopLoss != nil || old.Target == nil && p.TakeProfit != nil
	levelsValid := len(result.Violations) == 0 || result.AddsRisk
	if levelsValid && addsLevel && !s.BrokerHoldsStops(position) {
		if err := s.checkCanWatch(); err != nil {
			return nil, nil, result, err
		}
	}
	return p, exits, result, nil
}

// changeExits sets a position's stop and target, and then its managed exits.
func (s *session) changeExits(
	position broker.Position, old ledger.Bracket, p *risk.Order, exits *exitsChange,
) (change *api.PositionChange, err error) {
	change = &api.PositionChange{AccountHeader: s.Header(), Position: s.describe(&position)}
	if exits.levels != (api.Exits{}) || old.Suspended {
		wanted := ledger.Bracket{Stop: p.StopLoss, Target: p.TakeProfit, SetAt: s.Now(), Moved: true}
		change, err = s.moveBracket(position, old, wanted, exits.removed)
	}
	if err != nil {
		return nil, err
	}
	if exits.plan != nil {
		s.warnIfUnwatched(position.Class)
	}
	return change, s.changeManaged(position.PositionID, exits)
}

// moveBracket sets a position's stop and target. A broker that trails the stop itself would tighten it again at once,
// so a trail or a break-even that is being removed goes first there, and comes back if the levels are not set.
func (s *session) moveBracket(
	position broker.Position, old, wanted ledger.Bracket, removed api.ManagedRemovals,
) (*api.PositionChange, error) {
	if !position.Managed.MovesStop() || !removed.RemoveTrail && !removed.RemoveBreakEven {
		return s.protection.MoveBracket(position, old, wanted)
	}
	if err := s.protection.SetManagedExits(position, position.Managed.Without(removed)); err != nil {
		return nil, err
	}
	change, err := s.protection.MoveBracket(position, old, wanted)
	if err == nil {
		return change, nil
	}
	if s.protection.SetManagedExits(position, position.Managed) != nil {
		broker.Warn(s.Context, "The managed exits that you asked to remove may have gone; check get_positions.")
	}
	return nil, err
}

// positionApproval says what modify_position would change.
func (s *session) positionApproval(position *broker.Position, p *risk.Order, exits *exitsChange) api.Approval {
	after := changeable{OrderParams: p.OrderParams, managed: exits.after.Shown(position.Quantity)}
	before, held := after, s.protection.RiskPosition(position)
	before.StopLoss, before.TakeProfit = cmp.Or(held.RequestedStop, held.StopLoss), held.TakeProfit
	before.managed = s.protection.ManagedExits(position).Shown(position.Quantity)
	return api.Approval{
		Kind: api.ApprovesPositionChange, TargetID: position.PositionID, Changes: before.changesTo(after),
	}
}
