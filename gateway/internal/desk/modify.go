package desk

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// ModifyOrder answers modify_order.
func (d *Desk) ModifyOrder(ctx context.Context, request *api.ModifyOrderRequest) (*api.Order, error) {
	return act(ctx, d, request.AccountKey, api.ModifyOrder.Name, request, func(s *session) (*api.Order, error) {
		r, err := s.modifyOrder(request)
		if err != nil {
			return nil, err
		}
		s.noteOrder(r)
		return r.outcome()
	})
}

// modifyOrder returns the order as changed, or the change if that awaits approval.
func (s *session) modifyOrder(request *api.ModifyOrderRequest) (*record, error) {
	r, err := s.order(request.OrderID)
	switch {
	case err != nil:
		return nil, err
	case !r.working() || r.Status == api.Unknown || r.Fired != "":
		return nil, r.notWorking("modified")
	case r.Legs != nil:
		return nil, api.Errorf(api.Unsupported,
			"an order of several legs cannot be changed; cancel it and place another")
	case s.unread != nil:
		return nil, s.unread
	}
	p, err := s.planChange(r, request)
	if err != nil {
		return nil, err
	}
	pending, err := s.admit(s.accountFor(p.Order).CheckChange(p.Order), p.Terms, &amendment{Order: request}, r.OrderID)
	if pending != nil || err != nil {
		return pending, err
	}
	s.note(r.OrderID, "modifying")
	answer, fatal := s.replace(r, p.Terms)
	if answer == nil && fatal == nil {
		r.Trades = p.OptionTrades()
	}
	if fatal == nil {
		fatal = s.catchUp()
	}
	if fatal == nil && answer != nil {
		fatal = s.writeFailure(answer, "get_orders")
	}
	return r, fatal
}

func (s *session) planChange(r *record, request *api.ModifyOrderRequest) (*plan, error) {
	market, err := s.marketFor(r.Symbol)
	if err != nil {
		return nil, err
	}
	order, err := risk.PlanChange(risk.Market(market), r.asWorking(), request)
	if err != nil {
		return nil, err
	}
	p := &plan{Order: order, gtt: r.GTT, isChange: true}
	changesBracket := request.Exits != (api.Exits{})
	canResize := r.Waiting || s.Broker.Capabilities(market.Instrument.AssetClass).ModifyQuantity
	switch {
	case r.GTT && (p.Type != r.Type || p.TIF != r.TIF):
		return nil, api.Errorf(api.InvalidArgument,
			"a GTT keeps its type and tif; cancel it and place another").At("type")
	case !p.Unfilled().IsPositive():
		return nil, api.Errorf(api.InvalidArgument, "%s has already filled, so the new total must be above that; "+
			"to stop the rest, cancel it", r.FilledQuantity).At("quantity")
	case p.Type == api.OCO && (p.StopLoss == nil || p.TakeProfit == nil):
		return nil, api.Errorf(api.InvalidArgument,
			"a one-cancels-other GTT keeps both its levels; cancel it and place another").At("stopLoss")
	case r.Closes != "" && p.Type != api.OCO && changesBracket:
		return nil, api.Errorf(api.InvalidArgument, "this order is an exit, so it has no stop or target of its own; "+
			"give stopPrice or limitPrice").At("stopLoss")
	case r.FilledQuantity.IsPositive() && r.isEntry() && changesBracket:
		return nil, api.Errorf(api.Conflict, "the order has begun to fill, "+
			"so its stop and target are now its position's; use modify_position").At("stopLoss")
	case !p.Quantity.Equal(r.Quantity) && !canResize:
		return nil, api.Errorf(api.Unsupported,
			"the broker cannot change an order's quantity; cancel it and place another").At("quantity")
	}
	return p, s.checkFeatures(p)
}

// admit acts on the verdict on a change, whose terms are those to show an operator.
// It returns the change as a record if that must await approval.
func (s *session) admit(result risk.Result, terms api.Terms, change *amendment, orderID string) (*record, error) {
	if len(result.Violations) > 0 {
		failure := api.Errorf(api.RiskRejected, "%s", riskRejection(result.Violations))
		failure.Mode, failure.Violations = s.Broker.Mode(), result.Violations
		return nil, failure
	}
	if result.AddsRisk && !s.approved {
		s.countEntry()
	}
	if !result.NeedsApproval {
		return nil, nil
	}
	pending := s.newRecord(terms, "")
	pending.Amendment, pending.IsChange, pending.Requester = change, true, s.request.caller.Key
	what, subject := "a change to ", "order "+orderID
	if change.CancelOrder != "" {
		what = "the cancellation of " + subject + ", which is "
	}
	if result.LoosensStopOf != "" {
		subject = "the stop of position " + result.LoosensStopOf
	}
	s.holdForApproval(pending, "this is not a new order but "+what+subject+
		". It adds risk, so an operator must approve it; nothing has changed yet")
	return pending, nil
}

// replace gives a working order new terms.
func (s *session) replace(r *record, terms api.Terms) (answer, fatal error) {
	if r.Waiting {
		r.Terms = terms
		return nil, nil
	}
	// If the reply is lost, a larger order must not be left with the wider stop that it was never checked against.
	stop := r.StopLoss
	if r.isEntry() {
		r.StopLoss = risk.Tighter(r.Side.Direction(), stop, terms.StopLoss)
	}
	var order broker.Order
	answer, fatal = s.tell(r, func(ctx context.Context, writer broker.Writer) (err error) {
		order, err = writer.Modify(ctx, r.ref(), r.request(terms))
		return err
	})
	if fatal != nil || broker.NothingChanged(answer) {
		r.StopLoss = stop
	} else if answer == nil {
		r.Terms = terms
		s.apply(r, order)
	}
	return answer, fatal
}
