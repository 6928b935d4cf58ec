package desk

import (
	"context"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// CancelOrder answers cancel_order.
func (d *Desk) CancelOrder(ctx context.Context, request *api.CancelRequest) (*api.Cancellation, error) {
	return act(ctx, d, request.AccountKey, api.CancelOrder.Name, request, func(s *session) (*api.Cancellation, error) {
		result := &api.Cancellation{AccountHeader: s.header(), Orders: []api.Order{}}
		var firstFailure error
		for _, id := range request.OrderID {
			r, err := s.order(id)
			if err == nil {
				r, err = s.cancelAsked(r)
			}
			if err == nil {
				s.noteOrder(r)
				result.Orders = append(result.Orders, r.Order)
				continue
			}
			failure := api.AsError(err)
			s.note(id, string(failure.Code)+": "+failure.Message)
			if result.Failed = append(result.Failed, api.OrderProblem{OrderID: id, Code: failure.Code, Reason: failure.Message}); firstFailure == nil {
				firstFailure = err
			}
		}
		if len(result.Orders) == 0 {
			return nil, firstFailure
		}
		return result, nil
	})
}

// cancelAsked cancels for a caller. Taking away a position's stop adds risk, so that passes the gate.
func (s *session) cancelAsked(r *record) (*record, error) {
	switch {
	case r.Status == api.OrderCancelled:
		return r, nil
	case r.Status.Final():
		return nil, r.notWorking("cancelled")
	case r.Status == api.Unknown:
		return nil, r.failure(api.Conflict, "the broker has not said whether it has this order, so it cannot be cancelled yet; try again, or have an operator settle it")
	case r.Fired != "":
		return nil, r.failure(api.Conflict, "it has already fired, as order "+r.Fired)
	case r.Closes != "" && s.unread != nil:
		return nil, s.unread
	}
	if order := r.asWorking(); s.heldAccount().ActsAsStop(order) {
		market, err := s.marketFor(s.closedBy(r).Symbol)
		if err != nil {
			return nil, err
		}
		result := s.riskAccount().CheckCancel(risk.Market(market), order)
		pending, err := s.admit(result, r.Terms, &amendment{CancelOrder: r.OrderID}, r.OrderID)
		if pending != nil || err != nil {
			return pending, err
		}
	}
	s.note(r.OrderID, "cancelling")
	answer, fatal := s.cancel(r, "")
	if fatal == nil && r.unseen() { // a fill needs its stop
		fatal = s.catchUp()
	}
	switch {
	case fatal != nil:
		return nil, fatal
	case r.Status == api.OrderCancelled:
		return r, nil
	case r.Status.Final():
		return nil, r.notWorking("cancelled")
	case answer != nil:
		return nil, s.writeFailure(answer, "get_orders")
	}
	r.Reason = "the broker has been asked to cancel it, but it may still fill; check get_orders"
	return r, nil
}

func (r *record) notWorking(verb string) error {
	failure := r.failure(api.Conflict, "order "+r.OrderID+" is "+string(r.Status)+", so it cannot be "+verb)
	failure.Violations = nil
	return failure
}

// cancelOwn cancels on the desk's own account. If the broker refuses, a later session tries again.
func (s *session) cancelOwn(r *record, reason string) error {
	if r.Status.Final() || r.atBroker() && s.now().Before(r.NotBefore) {
		return nil
	}
	r.NotBefore = s.now().Add(retryAfter)
	s.noteOwn("cancel", r.OrderID, reason)
	_, fatal := s.cancel(r, reason)
	return fatal
}

// dropLeftovers cancels the exits of positions that have ended. One that stays halts entries, as the next position would inherit it.
func (s *session) dropLeftovers() error {
	if s.forbidsOrders() {
		return nil
	}
	for _, ref := range s.book.Leftovers {
		if s.isMissingIn(ref.Symbol) {
			continue
		}
		s.noteOwn("cancel", "", "removing "+ref.ID+", an exit that no position in "+ref.Symbol+" needs")
		answer, fatal := s.tellToCancel(nil, ref)
		if fatal != nil {
			return fatal
		}
		if answer != nil {
			s.haltOwn("the exit " + ref.ID + " in " + ref.Symbol + " has outlived its position, and could not be cancelled: " + api.AsError(answer).Message)
		}
	}
	s.book.Leftovers = nil
	return nil
}

func (s *session) tellToCancel(r *record, ref broker.Ref) (answer, fatal error) {
	return s.tell(r, func(ctx context.Context, writer broker.Writer) error { return writer.Cancel(ctx, ref) })
}

func (s *session) cancel(r *record, reason string) (answer, fatal error) {
	if !r.atBroker() {
		s.setStatus(r, api.OrderCancelled, reason)
		return nil, nil
	}
	filled := r.FilledQuantity
	r.CancelReason = reason
	answer, fatal = s.tellToCancel(r, r.ref())
	if fatal != nil {
		return nil, fatal
	}
	// Most brokers only acknowledge a cancellation, and carry it out a moment later.
	for _, wait := range []time.Duration{0, s.desk.pause, 3 * s.desk.pause} {
		time.Sleep(wait)
		if s.lookUp(r); r.Status.Final() || answer != nil {
			break
		}
	}
	if !r.FilledQuantity.Equal(filled) {
		fatal = s.refresh()
	}
	return answer, fatal
}

// writeFailure reports a change that the broker refused, or did not answer.
func (s *session) writeFailure(answer error, checkWith string) error {
	failure := api.Errorf(api.OutcomeUnknown, "the broker did not answer (%s), so the change may or may not have been made; check %s", api.AsError(answer).Message, checkWith)
	if broker.NothingChanged(answer) {
		failure = api.Errorf(api.AsError(answer).Code, "nothing was changed: %s", answer.Error())
	}
	failure.Mode = s.Broker.Mode()
	return failure
}
