package desk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/internal/trading/risk"
)

const (
	// duplicateWindow is how long the same order again, with no id, is questioned.
	duplicateWindow = 2 * time.Minute
	// An order that should end at once is looked at for this many of the desk's pauses before its status is returned.
	settlePauses = 20
)

// PlaceOrder answers place_order.
func (d *Desk) PlaceOrder(ctx context.Context, request *api.OrderRequest) (*api.Order, error) {
	return d.once(ctx, api.PlaceOrder.Name, request, true, func(s *session) (*plan, error) { return s.planOrder(request) })
}

// CheckSafety answers check_safety, by the same steps as place_order.
func (d *Desk) CheckSafety(ctx context.Context, request *api.OrderRequest) (*api.SafetyCheck, error) {
	return read(ctx, d, api.AccountQuery{AccountRef: request.AccountRef}, func(s *session) (*api.SafetyCheck, error) {
		p, err := s.planOrder(request)
		if err == nil {
			err = s.checkFeatures(p)
		}
		if err != nil {
			return nil, err
		}
		result := s.accountFor(p.Order).Preview(p.Order)
		result.AccountHeader = s.header()
		return result, nil
	})
}

// FindOrder answers find_order. It waits its turn behind a call that is under way.
func (d *Desk) FindOrder(ctx context.Context, asked *api.FindOrderRequest) (order *api.Order, err error) {
	a, err := d.account(asked.AccountKey)
	if err != nil {
		return nil, err
	}
	err = d.command(ctx, a, request{sendsLegs: true}, func(s *session) error {
		r, err := s.find(selectByClientID, asked.ClientOrderID)
		switch {
		case err != nil:
			return err
		case r == nil:
			return api.Errorf(api.NotFound, "no call with clientOrderID %q has reached the ledger", asked.ClientOrderID)
		}
		order, err = r.replay(asked.Fingerprint)
		return err
	})
	return order, err
}

func (r *record) replay(fingerprint string) (*api.Order, error) {
	if fingerprint != "" && fingerprint != r.Fingerprint {
		conflict := r.failure(api.Conflict, fmt.Sprintf("clientOrderID %q already names another order (%s %s %s, %s); nothing was sent. Use a new id for a new order",
			r.ClientOrderID, r.Side, r.Quantity, r.Symbol, r.Status))
		conflict.Violations = nil
		return nil, conflict.At("clientOrderID")
	}
	return r.outcome()
}

// once makes at most one order for a request's id. A repeat of a request that
// brought no id is refused if questionRepeats is set.
func (d *Desk) once(ctx context.Context, action string, request api.Idempotent, questionRepeats bool, makePlan func(*session) (*plan, error)) (*api.Order, error) {
	identity, fingerprint := request.Identity(), request.Fingerprint()
	identity.EnsureID()
	order, err := act(ctx, d, identity.AccountKey, action, request, func(s *session) (*api.Order, error) {
		ctx = priority.With(ctx, s.request.level) // for awaitOutcome
		first, err := s.find(selectByClientID, identity.ClientOrderID)
		if err != nil {
			return nil, err
		}
		if first != nil {
			if first.Fingerprint == fingerprint {
				s.note(first.OrderID, "repeated; the first order stands: "+string(first.Status))
			}
			return first.replay(fingerprint)
		}
		p, err := makePlan(s)
		if questionRepeats && identity.Generated() {
			if err := s.questionRepeat(identity.ClientOrderID, fingerprint, p); err != nil {
				return nil, err
			}
		}
		if err == nil {
			err = s.checkFeatures(p)
		}
		if err == nil {
			err = ctx.Err() // the last point at which a caller who has gone can be spared an order
		}
		if err == nil {
			err = s.makeWayFor(p)
		}
		if err != nil {
			return nil, err
		}
		r := s.newRecord(p.Terms, identity.ClientOrderID)
		r.Fingerprint, r.Requester, r.GTT, r.Sizing = fingerprint, s.request.caller.Key, p.gtt, p.Sizing
		return s.submit(r, p)
	})
	if err != nil {
		return nil, err
	}
	return d.awaitOutcome(ctx, order)
}

// questionRepeat records its refusal, so that a retry with the generated id cannot get round it.
// A repeat has the same arguments, or others that come to the same order. p is nil if it could not be planned.
func (s *session) questionRepeat(clientOrderID, fingerprint string, p *plan) error {
	if _, err := s.find(selectByFingerprint, fingerprint); err != nil {
		return err
	}
	if err := s.loadRecent(); err != nil {
		return err
	}
	i := slices.IndexFunc(s.records, func(r *record) bool {
		undecided := r.Status == api.Unknown || r.Status == api.PendingApproval
		recent := s.now().Sub(r.CreatedAt) <= duplicateWindow || s.now().Sub(r.SentAt) <= duplicateWindow
		same := r.Fingerprint == fingerprint || p != nil && r.Fingerprint != "" && p.isSameOrder(r)
		return same && r.Status != api.Rejected && (undecided || recent)
	})
	if i < 0 {
		return nil
	}
	first := s.records[i]
	r := s.newRecord(first.Terms, clientOrderID)
	r.Fingerprint, r.Status, r.Refusal = fingerprint, api.Rejected, api.PossibleDuplicate
	r.Reason = fmt.Sprintf("the same order was placed at %s as %s (clientOrderID %s) and is %s, so this one was not sent. If you mean to place it again, give a new clientOrderID of your own",
		first.CreatedAt.Format(time.RFC3339), first.OrderID, first.ClientOrderID, first.Status)
	_, err := r.outcome()
	return err
}

// isSameOrder reports whether the plan asks for what an order did. A market order's time in force makes no difference.
func (p *plan) isSameOrder(r *record) bool {
	sameLeg := func(a, b api.Leg) bool { return sameSymbol(a.Symbol, b.Symbol) && a.Signed().Equal(b.Signed()) }
	return sameSymbol(p.Symbol, r.Symbol) && p.Side.Direction() == r.Side.Direction() && p.Quantity.Equal(r.Quantity) &&
		p.Type == r.Type && (p.TIF == r.TIF || p.Type == api.Market) && slices.EqualFunc(p.AsLegs(), r.legs(), sameLeg) &&
		api.SamePrice(p.LimitPrice, r.LimitPrice) && api.SamePrice(p.StopPrice, r.StopPrice) &&
		api.SamePrice(p.StopLoss, r.StopLoss) && api.SamePrice(p.TakeProfit, r.TakeProfit)
}

// submit is the gate: every order passes it on the way to send.
func (s *session) submit(r *record, p *plan) (*api.Order, error) {
	result := s.check(p)
	r.Closes, r.PositionID = p.Closes, p.Closes
	s.recordLegs(r, p, result.AddsRisk)
	if r.GTT {
		r.HeldBy = s.holder(brokerHolds(s.Broker.Capabilities(p.Instrument.AssetClass), r.Type))
	}
	if len(result.Violations) == 0 {
		r.Warnings = result.Warnings
	}
	if len(result.Violations) == 0 && result.AddsRisk && !s.approved {
		s.countEntry()
	}
	switch {
	case len(result.Violations) > 0:
		r.Violations = result.Violations
		s.refuse(r, api.RiskRejected, riskRejection(result.Violations))
	case result.NeedsApproval:
		s.holdForApproval(r, "an operator must approve it with approve_order; nothing has been sent")
	case p.Legs != nil && !s.fillsLegsTogether():
		r.Waiting, r.SentAt = true, s.now() // the next look at the account, which awaitOutcome takes, sends them
		s.setStatus(r, api.Accepted, "the broker takes legs one by one, so the gateway sends each when the one before has filled, hedges first")
	case p.gtt && !brokerHolds(s.Broker.Capabilities(p.Instrument.AssetClass), r.Type):
		r.Waiting = true
		s.setStatus(r, api.Accepted, "the gateway holds this trigger, so it fires only while a gateway runs")
	default:
		if err := s.send(r); err != nil {
			return nil, err
		}
		// The stop is read back before the caller hears of the fill.
		if err := s.catchUp(); err != nil {
			return nil, err
		}
	}
	s.noteOrder(r)
	return r.outcome()
}

func (s *session) noteOrder(r *record) {
	decision := string(r.Status)
	if r.Reason != "" {
		decision += ": " + r.Reason
	}
	s.note(r.OrderID, decision)
}

// send places an order, once. It is stored as unknown first, so that is what a
// crash at any later moment leaves for the next session to look up.
func (s *session) send(r *record) error {
	const unanswered = "the broker may or may not have it. It counts against the limits, and is asked about until that is known; do not place it again"
	r.Status, r.Reason, r.Waiting, r.ExpiresAt, r.SentAt = api.Unknown, unanswered, false, nil, s.now()
	if position := cmp.Or(s.closedBy(r), s.filledInto(r)); position != nil {
		r.HeldBefore = position.Quantity
	}
	s.note(r.OrderID, fmt.Sprintf("sending %s %s %s", r.Side, r.Quantity, r.Symbol))
	var order broker.Order
	answer, fatal := s.tell(r, func(ctx context.Context, writer broker.Writer) (err error) {
		order, err = writer.Place(ctx, r.request(r.Terms))
		return err
	})
	switch {
	case fatal != nil:
		r.Status, r.Refusal, r.Reason = api.Rejected, api.BrokerRejected, "it could not be recorded, so it was not sent"
		return fatal
	case answer == nil:
		s.apply(r, order)
	case api.HasCode(answer, api.BrokerRejected):
		s.refuse(r, api.BrokerRejected, "the broker rejected the order: "+answer.Error())
	case broker.NothingChanged(answer):
		s.refuse(r, api.BrokerRejected, "the order was not sent: "+answer.Error()+". To try again, use a new clientOrderID")
	default:
		r.Status = "" // so that the change to unknown is a transaction
		s.setStatus(r, api.Unknown, api.AsError(answer).Message+"; "+unanswered)
	}
	return nil
}

// awaitOutcome gives an order that should end at once a short time to, without holding the account.
func (d *Desk) awaitOutcome(ctx context.Context, order *api.Order) (*api.Order, error) {
	deadline := time.Now().Add(settlePauses * d.pause)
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
	return order.Status == api.Unknown || risk.Immediate(order.Terms) && !order.Status.Final() && order.Status != api.PendingApproval
}
