package desk

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/internal/trading/risk"
)

const (
	// duplicateWindow is how long the same order again, with no id, is taken for a duplicate.
	duplicateWindow = 2 * time.Minute
	// An order that should end at once is checked for this many of the desk's pauses before its status is returned.
	outcomePauses = 20
)

// PlaceOrder answers place_order.
func (d *Desk) PlaceOrder(ctx context.Context, request *api.OrderRequest) (*api.Order, error) {
	return d.submitIdempotent(ctx, api.PlaceOrder.Name, request, true, func(s *session) (*plan, error) {
		if err := s.checkRunsTurn(1); err != nil {
			return nil, err
		}
		return s.planOrder(request)
	})
}

// CheckSafety answers check_safety, by the same steps as place_order.
func (d *Desk) CheckSafety(ctx context.Context, request *api.OrderRequest) (*api.SafetyCheck, error) {
	return withWarnings(ctx, func(ctx context.Context) (*api.SafetyCheck, error) {
		return read(ctx, d, api.AccountQuery{AccountRef: request.AccountRef},
			func(s *session) (*api.SafetyCheck, error) { return s.checkSafety(request) })
	})
}

func (s *session) checkSafety(request *api.OrderRequest) (*api.SafetyCheck, error) {
	p, err := s.planOrder(request)
	if err == nil {
		err = s.checkFeatures(p)
	}
	if err != nil {
		return nil, err
	}
	s.keepTrailedStop(p)
	result := s.accountFor(p.Order).Preview(p.Order)
	result.AccountHeader, result.ManagedExits = s.Header(), p.managed.Shown()
	p.AddPayoff(result, s.riskMarket)
	return result, nil
}

// FindOrder answers find_order. It waits its turn behind a call that is under way.
func (d *Desk) FindOrder(ctx context.Context, asked *api.FindOrderRequest) (order *api.Order, err error) {
	err = d.command(ctx, asked.AccountKey, task{continuesOrders: true}, func(s *session) error {
		o, err := s.Find(ledger.ByClientID, asked.ClientOrderID)
		switch {
		case err != nil:
			return err
		case o == nil:
			return api.Errorf(api.NotFound, "no call with clientOrderID %q has reached the ledger", asked.ClientOrderID)
		}
		order, err = s.outcomeOf(o, asked.Fingerprint)
		return err
	})
	return order, err
}

// planner puts a request in exact terms.
type planner func(*session) (*plan, error)

// submitIdempotent makes at most one order for a request's id. A repeat of a request that
// brought no id is refused if rejectDuplicates is set.
func (d *Desk) submitIdempotent(
	ctx context.Context, action string, request api.Idempotent, rejectDuplicates bool, makePlan planner,
) (*api.Order, error) {
	request.Identity().EnsureID()
	return withWarnings(ctx, func(ctx context.Context) (order *api.Order, err error) {
		postponed := false
		err = d.command(ctx, request.Identity().AccountKey, audited(action, request), func(s *session) (err error) {
			ctx = priority.With(ctx, s.task.level) // for awaitOutcome
			order, err = s.submitOnce(ctx, request, rejectDuplicates, makePlan)
			postponed = !s.Readable() && s.Sent == nil
			return err
		})
		if err != nil {
			return nil, err
		}
		if postponed { // another slow read would only keep this reply from the caller
			return order, nil
		}
		return d.awaitOutcome(ctx, order)
	})
}

func (s *session) submitOnce(
	ctx context.Context, request api.Idempotent, rejectDuplicates bool, makePlan planner,
) (*api.Order, error) {
	identity, fingerprint := request.Identity(), request.Fingerprint()
	first, err := s.Find(ledger.ByClientID, identity.ClientOrderID)
	if err != nil {
		return nil, err
	}
	if first != nil {
		if first.Fingerprint == fingerprint {
			s.Audit(first.OrderID, "repeated; the first order stands: "+string(first.Shown().Status))
		}
		return s.outcomeOf(first, fingerprint)
	}
	p, err := makePlan(s)
	if rejectDuplicates && identity.Generated() {
		if err := s.rejectDuplicate(identity.ClientOrderID, fingerprint, p); err != nil {
			return nil, err
		}
	}
	if err == nil {
		err = s.checkFeatures(p)
	}
	if err == nil {
		err = ctx.Err() // the last point at which a caller who has gone can be spared an order
	}
	if err == nil && p.isExit {
		return s.closeForCaller(p, identity.ClientOrderID, fingerprint)
	}
	if err == nil {
		err = s.reduceRestingExitsFor(p)
	}
	if err != nil {
		return nil, err
	}
	o := s.NewOrder(p.OrderParams, identity.ClientOrderID)
	o.Fingerprint, o.Requester = fingerprint, s.Request.Caller.Key
	o.GTT, o.Sizing = p.gtt, (*ledger.Sizing)(p.Sizing)
	if labelled, ok := request.(interface{ Labelled() api.Labels }); ok {
		o.Tags, o.RunID = labelled.Labelled().Tags, labelled.Labelled().RunID
	}
	o.Managed, o.Cap = p.managed, p.priceCap
	return s.submit(o, p)
}

// rejectDuplicate records its refusal, so that a retry with the generated id cannot get round it.
// A repeat has the same arguments, or others that come to the same order. p is nil if it could not be planned.
func (s *session) rejectDuplicate(clientOrderID, fingerprint string, p *plan) error {
	if _, err := s.Find(ledger.ByFingerprint, fingerprint); err != nil {
		return err
	}
	if _, err := s.Find(ledger.Recent); err != nil {
		return err
	}
	i := slices.IndexFunc(s.Orders, func(o *ledger.Order) bool {
		o = o.Shown()
		undecided := o.Status == api.Unknown || o.Status == api.PendingApproval || o.HasSummary() && o.Exiting()
		recent := s.Now().Sub(o.CreatedAt) <= duplicateWindow || s.Now().Sub(o.SentAt) <= duplicateWindow
		same := o.Fingerprint == fingerprint || p != nil && o.Fingerprint != "" && p.isSameOrder(o)
		return same && o.Status != api.Rejected && (undecided || recent)
	})
	if i < 0 {
		return nil
	}
	first := s.Orders[i].Shown()
	o := s.NewOrder(first.OrderParams(), clientOrderID)
	o.Fingerprint = fingerprint
	reason := fmt.Sprintf("the same order was placed at %s as %s (clientOrderID %s) and is %s, "+
		"so this one was not sent. If you mean to place it again, give a new clientOrderID of your own",
		first.CreatedAt.Format(time.RFC3339), first.OrderID, first.ClientOrderID, first.Status)
	s.Reject(o, ledger.WriteAhead, api.PossibleDuplicate, reason)
	_, err := o.Outcome()
	return err
}

// isSameOrder reports whether the plan asks for what an order did. A market order's time in force makes no difference.
func (p *plan) isSameOrder(o *ledger.Order) bool {
	sameLeg := func(a, b api.Leg) bool { return ledger.SameSymbol(a.Symbol, b.Symbol) && a.Signed().Equal(b.Signed()) }
	sameTrade := ledger.SameSymbol(p.Symbol, o.Symbol) && p.Side.Direction() == o.Side.Direction() &&
		p.Quantity.Equal(o.Quantity) && slices.EqualFunc(p.AsLegs(), o.PlainLegs(), sameLeg)
	return sameTrade && samePrices(p.OrderParams, o.OrderParams()) && p.Type == o.Type &&
		(p.TIF == o.TIF || p.Type == api.Market)
}

func samePrices(a, b api.OrderParams) bool {
	return api.SamePrice(a.LimitPrice, b.LimitPrice) && api.SamePrice(a.StopPrice, b.StopPrice) &&
		api.SamePrice(a.StopLoss, b.StopLoss) && api.SamePrice(a.TakeProfit, b.TakeProfit)
}

// submit is the gate: every order passes it on the way to send.
func (s *session) submit(o *ledger.Order, p *plan) (*api.Order, error) {
	s.keepTrailedStop(p)
	o.StopLoss = p.StopLoss
	o.Cap = s.fitCap(o.Cap, p.Order, func(order *risk.Order) risk.Result { return s.accountFor(order).Check(order) })
	result := s.check(p)
	s.checkAsShown(&result, p.OrderParams)
	o.Closes, o.PositionID, o.Rate = p.Closes, p.Closes, p.Rate
	s.recordLegs(o, p, result.AddsRisk)
	if o.GTT {
		o.HeldBy = s.Holder(brokerHolds(s.Broker.Capabilities(p.Instrument.AssetClass), o.Type))
	}
	if len(result.Violations) == 0 {
		o.Warnings = result.Warnings
		s.NoteFirstPrice(p.Instrument, p.Quote.Bid)
	}
	if len(result.Violations) == 0 && result.AddsRisk && !s.approved && !s.strategy.OnBars {
		s.CountEntry()
	}
	if len(result.Violations) == 0 && o.Managed != nil {
		s.warnIfUnwatched(p.Instrument.AssetClass)
	}
	switch {
	case len(result.Violations) > 0:
		for _, violation := range result.Violations {
			o.Violations = append(o.Violations, ledger.Violation(violation))
		}
		s.Reject(o, ledger.ByDesk, api.RiskRejected, riskRejection(result.Violations))
	case result.NeedsApproval:
		s.holdForApproval(o, api.Approval{Kind: api.ApprovesOrder}, result,
			"an operator must approve it with approve_order; nothing has been sent")
	case p.Legs != nil && !s.fillsLegsTogether():
		o.Unsent, o.SentAt = true, s.Now() // awaitOutcome sends them
		s.Transition(o, ledger.ByDesk, api.Accepted,
			"the broker takes legs one by one, so the gateway sends each when the one before has filled, hedges first")
	case p.gtt && !brokerHolds(s.Broker.Capabilities(p.Instrument.AssetClass), o.Type):
		o.Unsent = true
		s.Transition(o, ledger.ByDesk, api.Accepted,
			"the gateway holds this trigger, so it fires only while a gateway runs")
	default:
		if err := s.Send(o); err != nil {
			return nil, err
		}
		// The stop is read back before the caller hears of the fill.
		if err := s.catchUp(); err != nil {
			return nil, err
		}
	}
	s.AuditOrder(o)
	return o.Outcome()
}

// awaitOutcome gives an order that should end at once a short time to, without holding the account.
func (d *Desk) awaitOutcome(ctx context.Context, order *api.Order) (*api.Order, error) {
	deadline := time.Now().Add(outcomePauses * d.pause)
	for first := true; endsSoon(order) && (time.Now().Before(deadline) || first && order.Legs != nil); first = false {
		select {
		case <-ctx.Done():
			return order, nil
		case <-time.After(d.pause):
		}
		later, err := d.FindOrder(ctx, &api.FindOrderRequest{Idempotency: api.Idempotency{
			AccountRef: api.AccountRef{AccountKey: order.AccountKey}, ClientOrderID: order.ClientOrderID,
		}})
		if api.HasCode(err, api.BrokerRejected) {
			return nil, err
		} else if err == nil {
			order = later
		}
	}
	return order, nil
}

func endsSoon(order *api.Order) bool {
	return order.Status == api.Unknown ||
		risk.Immediate(order.OrderParams) && !order.Status.Final() && order.Status != api.PendingApproval
}
