package desk

import (
	"cmp"
	"context"
	"time"

	"github.com/tickside/tickside/api"
)

func (s *session) holdForApproval(r *record, reason string) {
	s.setStatus(r, api.PendingApproval, reason)
	r.ExpiresAt = new(s.now().Add(time.Duration(s.Policy.ApprovalMinutes) * time.Minute).Truncate(time.Second))
}

func (s *session) expireApprovals() {
	for _, r := range s.records {
		if r.Status == api.PendingApproval && !s.now().Before(*r.ExpiresAt) {
			s.setStatus(r, api.Expired, "nobody approved it in time")
			s.noteOwn("expire", r.OrderID, string(api.Expired))
		}
	}
}

func (s *session) awaiting(id string) (*record, error) {
	r, err := s.order(id)
	if err == nil && r.Status != api.PendingApproval {
		err = r.notWorking("approved or rejected")
	}
	return r, err
}

// ApproveOrder answers approve_order. The order is checked again, at today's prices and limits.
func (d *Desk) ApproveOrder(ctx context.Context, request *api.DecisionRequest) (*api.Order, error) {
	order, err := act(ctx, d, request.AccountKey, api.ApproveOrder.Name, request, func(s *session) (*api.Order, error) {
		r, err := s.awaiting(request.OrderID)
		switch {
		case err != nil:
			return nil, err
		case r.Requester != "" && r.Requester == s.request.caller.Key:
			return nil, api.Errorf(api.Forbidden,
				"no key approves its own order; use another Operator key, or tickside call")
		case s.unread != nil:
			return nil, s.unread
		}
		s.approved = true
		if r.Amendment != nil {
			return s.carryOut(r)
		}
		p, err := s.planApproved(r)
		if err == nil {
			err = s.checkFeatures(p)
		}
		if err != nil {
			return nil, err
		}
		return s.submit(r, p)
	})
	if err != nil {
		return nil, err
	}
	return d.awaitOutcome(ctx, order)
}

func (s *session) planApproved(r *record) (*plan, error) {
	if r.Legs != nil {
		p, err := s.planLegs(&api.OrderRequest{Legs: r.legs(), Type: r.Type, LimitPrice: r.LimitPrice, TIF: r.TIF})
		if err != nil {
			return nil, err
		}
		for i, leg := range p.Legs {
			leg.MustClose(r.Trades[i].Closes, "leg")
		}
		return p, nil
	}
	market, err := s.marketFor(r.Symbol)
	if err != nil {
		return nil, err
	}
	return s.planAgain(r, market), s.heldAccount().CheckContract(market.Instrument)
}

// carryOut makes an approved change. Its record is ended first, so that no crash can leave it to be approved twice.
func (s *session) carryOut(r *record) (*api.Order, error) {
	r.Status = api.Expired
	r.Reason = "it was approved, but whether the change was made is not recorded; check get_orders and get_positions"
	var err error
	switch change := r.Amendment; {
	case change.Order != nil:
		_, err = s.modifyOrder(change.Order)
	case change.Position != nil:
		_, err = s.modifyPosition(change.Position)
	default:
		var target *record
		if target, err = s.order(change.CancelOrder); err == nil {
			_, err = s.cancelAsked(target)
		}
	}
	switch failure := api.AsError(err); {
	case err == nil:
		s.setStatus(r, api.Filled, "approved, and the change was made")
	case failure.Code != api.OutcomeUnknown:
		s.setStatus(r, api.Rejected, failure.Message)
	}
	s.noteOrder(r)
	return new(r.Order), err
}

// RejectOrder answers reject_order.
func (d *Desk) RejectOrder(ctx context.Context, request *api.DecisionRequest) (*api.Order, error) {
	return act(ctx, d, request.AccountKey, api.RejectOrder.Name, request, func(s *session) (*api.Order, error) {
		r, err := s.awaiting(request.OrderID)
		if err != nil {
			return nil, err
		}
		s.setStatus(r, api.Rejected, "an operator rejected it: "+cmp.Or(request.Reason, "no reason was given"))
		s.noteOrder(r)
		return r.outcome()
	})
}
