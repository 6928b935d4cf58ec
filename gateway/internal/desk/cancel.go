package desk

import (
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/internal/trading/risk"
)

// CancelOrder answers cancel_order.
func (d *Desk) CancelOrder(ctx context.Context, request *api.CancelRequest) (*api.Cancellation, error) {
	return runCommand(ctx, d, api.CancelOrder, request.AccountKey, request, (*session).cancelOrders)
}

func (s *session) cancelOrders(request *api.CancelRequest) (*api.Cancellation, error) {
	result := &api.Cancellation{AccountHeader: s.Header(), Orders: []api.Order{}}
	var firstFailure error
	for _, id := range request.OrderID {
		o, err := s.Order(id)
		if err == nil {
			o, err = s.cancelForCaller(o)
		}
		if err == nil {
			s.AuditOrder(o.Shown())
			result.Orders = append(result.Orders, *o.Reply())
			continue
		}
		failure := api.AsError(err)
		s.Audit(id, string(failure.Code)+": "+failure.Message)
		result.Failed = append(result.Failed, api.OrderProblem{
			OrderID: id, Code: failure.Code, Reason: failure.Message,
		})
		if firstFailure == nil {
			firstFailure = err
		}
	}
	if len(result.Orders) == 0 {
		return nil, firstFailure
	}
	return result, nil
}

// cancelForCaller cancels for a caller. Taking away a position's stop adds risk, so that passes the gate.
func (s *session) cancelForCaller(o *ledger.Order) (*ledger.Order, error) {
	switch {
	case o.PartOf != nil:
		return nil, o.Failure(api.Conflict, "it is part of the close "+o.PartOf.OrderID+"; cancel that")
	case o.Exiting():
		return s.cancelExit(o)
	case o.Shown().Status == api.OrderCancelled:
		return o, nil
	case o.Shown().Status.Final():
		return nil, o.NotWorking("cancelled")
	case o.Status == api.Unknown:
		return nil, o.Failure(api.Conflict, "the broker has not acknowledged this order, so it cannot be cancelled "+
			"yet; try again, or have an operator settle it")
	case o.FiredAs != "":
		return nil, o.Failure(api.Conflict, "it has already fired, as order "+o.FiredAs)
	case o.Closes != "" && s.AccountErr != nil:
		return nil, s.AccountErr
	}
	if order := o.AsWorking(); s.heldAccount().ActsAsStop(order) {
		market, err := s.Quote(s.ClosedBy(o).Symbol)
		if err != nil {
			return nil, err
		}
		result := s.riskAccount().CheckCancel(risk.Market(market), order)
		pending, err := s.admitChange(result, o.OrderParams(), &ledger.Amendment{CancelOrder: o.OrderID},
			api.Approval{Kind: api.ApprovesCancellation, TargetID: o.OrderID, Changes: []api.Change{
				{Field: "status", From: string(o.Status), To: string(api.OrderCancelled)},
			}})
		if pending != nil || err != nil {
			return pending, err
		}
	}
	s.Audit(o.OrderID, "cancelling")
	brokerErr, storeErr := s.CancelAndWait(o, "")
	if storeErr == nil && o.AwaitsPosition() { // a fill needs its stop
		storeErr = s.catchUp()
	}
	switch {
	case storeErr != nil:
		return nil, storeErr
	case o.Status == api.OrderCancelled:
		return o, nil
	case o.Status.Final():
		return nil, o.NotWorking("cancelled")
	case brokerErr != nil:
		return nil, s.WriteFailure(brokerErr, "get_orders")
	}
	o.Reason = "the broker has been asked to cancel it, but it may still fill; check get_orders"
	return o, nil
}

// cancelExit stops the gateway from working at a close. The level that fired one stays in force.
func (s *session) cancelExit(first *ledger.Order) (*ledger.Order, error) {
	s.Audit(first.OrderID, "cancelling")
	if first.Exit.Fired() {
		broker.Warn(s.Context, "The level that was reached is still set, and fires again in ten seconds "+
			"if the price is beyond it.")
	}
	err := s.stopExit(first, "a caller cancelled it")
	if err == nil {
		err = s.catchUp() // some brokers remove the stop for a close
	}
	notCancelled := func(o *ledger.Order) bool {
		return o.Name().OrderID == first.OrderID && o.Working() && o.Status != api.Unknown && !o.CancelAsked
	}
	switch shown := first.Shown(); {
	case err != nil:
		return nil, err
	case shown.Status == api.Filled:
		return nil, first.NotWorking("cancelled")
	case slices.ContainsFunc(s.Orders, notCancelled):
		return nil, first.Failure(api.BrokerRejected, "no more orders will be sent for this close, but the broker "+
			"has not accepted the cancellation of the working order; try again")
	case !shown.Status.Final():
		broker.Warn(s.Context, "No more orders will be sent for %s, but the last may still fill; check get_orders.",
			first.OrderID)
	}
	return first, nil
}
