package desk

import (
	"cmp"
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/risk"
)

// ModifyOrder answers modify_order.
func (d *Desk) ModifyOrder(ctx context.Context, request *api.ModifyOrderRequest) (*api.Order, error) {
	return runCommand(ctx, d, api.ModifyOrder, request.AccountKey, request, (*session).modifyOrder)
}

func (s *session) modifyOrder(request *api.ModifyOrderRequest) (*api.Order, error) {
	o, err := s.changeOrder(request)
	if err != nil {
		return nil, err
	}
	s.AuditOrder(o)
	return o.Outcome()
}

// modifiableOrder finds an order, and fails unless it can be changed now.
func (s *session) modifiableOrder(orderID string) (*ledger.Order, error) {
	o, err := s.Order(orderID)
	switch {
	case err != nil:
		return nil, err
	case o.PartOf != nil || o.HasSummary() && o.Exiting():
		return nil, o.Failure(api.Conflict, "the gateway is managing this close, so it cannot be modified; cancel it "+
			"and place an order")
	case !o.Working() || o.Status == api.Unknown || o.FiredAs != "":
		return nil, o.NotWorking("modified")
	case o.Legs != nil:
		return nil, api.Errorf(api.Unsupported,
			"a multi-leg order cannot be changed; cancel it and place another")
	case s.AccountErr != nil:
		return nil, s.AccountErr
	}
	return o, nil
}

// changeOrder returns the order as changed, or the change if that awaits approval.
func (s *session) changeOrder(request *api.ModifyOrderRequest) (*ledger.Order, error) {
	o, err := s.modifiableOrder(request.OrderID)
	if err != nil {
		return nil, err
	}
	p, err := s.planChange(o, request)
	if err != nil {
		return nil, err
	}
	repriced := !samePrices(p.OrderParams, o.OrderParams())
	account, oldCap := s.accountFor(p.Order), o.Cap
	widestCap := oldCap
	if s.approving != nil {
		widestCap = cmp.Or(s.approving.Cap, oldCap)
	}
	newCap := s.fitCap(widestCap, p.Order, account.CheckChange)
	before := changeable{OrderParams: o.OrderParams(), priceCap: oldCap.Price(o.OrderParams())}
	pending, err := s.admitChange(account.CheckChange(p.Order), p.OrderParams,
		&ledger.Amendment{Order: []byte(store.Document(request))}, api.Approval{
			Kind: api.ApprovesOrderChange, TargetID: o.OrderID,
			Changes: before.changesTo(changeable{OrderParams: p.OrderParams, priceCap: p.PriceCap}),
		})
	if pending != nil && pending.Cap == nil { // one that was already waiting keeps the cap that it was shown with
		pending.Cap = newCap
	}
	if pending != nil || err != nil {
		return pending, err
	}
	s.Audit(o.OrderID, "modifying")
	o.Exit = nil // a close that its caller changes is an ordinary order from then on
	o.Cap = newCap
	brokerErr, storeErr := s.Replace(o, p.OrderParams)
	if brokerErr != nil || storeErr != nil {
		o.Cap = oldCap
	}
	if brokerErr == nil && storeErr == nil {
		o.Trades = p.OptionTrades()
	}
	if brokerErr == nil && storeErr == nil && repriced {
		o.Suspended, o.ModifiedAt = false, s.Now()
	}
	if storeErr == nil {
		storeErr = s.catchUp()
	}
	if storeErr == nil && brokerErr != nil {
		storeErr = s.WriteFailure(brokerErr, "get_orders")
	}
	return o, storeErr
}

func (s *session) planChange(o *ledger.Order, request *api.ModifyOrderRequest) (*plan, error) {
	market, err := s.Quote(o.Symbol)
	if err != nil {
		return nil, err
	}
	order, err := risk.PlanChange(risk.Market(market), o.AsWorking(), request)
	if err != nil {
		return nil, err
	}
	p := &plan{Order: order, gtt: o.GTT && !o.Triggered, isChange: true}
	changesBracket := request.Exits != (api.Exits{})
	canResize := o.Unsent || s.Broker.Capabilities(market.Instrument.AssetClass).ModifyQuantity
	switch {
	case o.GTT && (p.Type != o.Type || p.TIF != o.TIF):
		return nil, api.Errorf(api.InvalidArgument,
			"a GTT keeps its type and tif; cancel it and place another").At("type")
	case !p.Unfilled().IsPositive():
		return nil, api.Errorf(api.InvalidArgument, "%s has already filled, so the new total must be above that; "+
			"to stop the rest, cancel it", o.FilledQuantity).At("quantity")
	case p.Type == api.OCO && (p.StopLoss == nil || p.TakeProfit == nil):
		return nil, api.Errorf(api.InvalidArgument,
			"a one-cancels-other GTT keeps both its levels; cancel it and place another").At("stopLoss")
	case o.Closes != "" && p.Type != api.OCO && changesBracket:
		return nil, api.Errorf(api.InvalidArgument, "this order is an exit, so it has no stop or target of its own; "+
			"give stopPrice or limitPrice").At("stopLoss")
	case o.FilledQuantity.IsPositive() && o.IsEntry() && changesBracket:
		return nil, api.Errorf(api.Conflict, "the order has begun to fill, "+
			"so its stop and target are now its position's; use modify_position").At("stopLoss")
	case !p.Quantity.Equal(o.Quantity) && !canResize:
		return nil, api.Errorf(api.Unsupported,
			"the broker cannot change an order's quantity; cancel it and place another").At("quantity")
	}
	if o.Managed != nil && o.FilledQuantity.IsZero() && !samePrices(p.OrderParams, o.OrderParams()) {
		if err := s.checkEntryExits(order, o.Managed); err != nil {
			return nil, err
		}
	}
	return p, s.checkFeatures(p)
}

// admitChange acts on the verdict on a change, whose terms are those to show an operator.
// It returns the change as a record if that must await approval.
func (s *session) admitChange(
	result risk.Result, terms api.OrderParams, change *ledger.Amendment, approval api.Approval,
) (*ledger.Order, error) {
	s.checkAsShown(&result, terms)
	if len(result.Violations) > 0 {
		failure := api.Errorf(api.RiskRejected, "%s", riskRejection(result.Violations))
		failure.Mode, failure.Violations = s.Broker.Mode(), result.Violations
		return nil, failure
	}
	if result.NeedsApproval {
		if earlier := s.sameChangeWaiting(terms, change); earlier != nil {
			return earlier, nil
		}
	}
	if result.AddsRisk && !s.approved {
		s.CountEntry()
	}
	if !result.NeedsApproval {
		return nil, nil
	}
	pending := s.NewOrder(terms, "")
	pending.Amendment, pending.Requester = change, s.Request.Caller.Key
	what, subject := "a change to ", "order "+approval.TargetID
	if change.CancelOrder != "" {
		what = "the cancellation of " + subject + ", which is "
	}
	if result.LoosensStopOf != "" {
		subject = "the stop of position " + result.LoosensStopOf
	}
	s.holdForApproval(pending, approval, result, "this is not a new order but "+what+subject+
		". It adds risk, so an operator must approve it; nothing has changed yet")
	return pending, nil
}

// sameChangeWaiting finds the caller's earlier request for the same change, so that a retry does not ask twice.
// One that was made for other terms can no longer be approved, so it does not count.
func (s *session) sameChangeWaiting(terms api.OrderParams, change *ledger.Amendment) *ledger.Order {
	for _, o := range s.Orders {
		if o.Status == api.PendingApproval && o.Amendment != nil && o.Requester == s.Request.Caller.Key &&
			store.Document(o.Amendment) == store.Document(change) &&
			samePrices(terms, o.OrderParams()) && terms.Quantity.Equal(o.Quantity) {
			return o
		}
	}
	return nil
}
