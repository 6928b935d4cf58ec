package desk

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// legsWithin is how long after its start an order that goes leg by leg may still send one.
const legsWithin = 30 * time.Second

func (s *session) fillsLegsTogether() bool { return s.Broker.Capabilities(api.Option).MultiLeg }

// recordLegs notes what the order does to options, for the limits to count.
func (s *session) recordLegs(r *record, p *plan, addsRisk bool) {
	r.Trades, r.Legs = p.OptionTrades(), nil
	r.Reduces = p.Legs != nil && !addsRisk
	r.RaisesRisk = p.Closes != "" && addsRisk
	for i, leg := range p.AsLegs() {
		r.Legs = append(r.Legs, api.FilledLeg{Leg: leg})
		r.Trades[i].Held = s.heldIn(leg.Symbol)
	}
}

// heldIn is the position in an option, below 0 for a short.
func (s *session) heldIn(symbol string) api.Decimal {
	position := s.positionWhere(func(held *broker.Position) bool { return sameSymbol(held.Symbol, symbol) })
	if position == nil {
		return decimal.Zero
	}
	return position.Side.Gain(decimal.Zero, position.Quantity)
}

// takesFrom is by how much the order may yet reduce a position.
func (r *record) takesFrom(position *broker.Position) api.Decimal {
	return r.asWorking().Reduction(&position.Position)
}

// legsClosing returns the orders at the broker of which one leg reduces the position.
func (s *session) legsClosing(position *broker.Position) (closing []*record) {
	for _, r := range s.records {
		if r.Legs != nil && !r.Waiting && r.takesFrom(position).IsPositive() {
			closing = append(closing, r)
		}
	}
	return closing
}

// followLegs notes the fills that every leg's position now shows, and cancels a resting order that has a leg with too little left to close.
func (s *session) followLegs() error {
	for _, r := range s.records {
		if r.Legs == nil {
			continue
		}
		if err := s.copyLegFills(r); err != nil {
			return err
		}
		if r.unseen() && (s.lagIsOver(r) || !slices.ContainsFunc(r.Trades, func(t risk.Trade) bool { return t.Held.Equal(s.heldIn(t.Symbol)) })) {
			r.Seen = r.FilledQuantity
			for i := range r.Trades {
				r.Trades[i].Held = s.heldIn(r.Trades[i].Symbol)
			}
		}
		crossesFlat := func(t risk.Trade) bool {
			return t.Closes != "" && !s.isMissing(t.Closes) && s.heldIn(t.Symbol).Add(t.Quantity).Sign() == t.Quantity.Sign()
		}
		if !r.inFlight() && !r.unseen() && slices.ContainsFunc(r.asWorking().PendingTrades(), crossesFlat) {
			if err := s.cancelOwn(r, "the position that one of its legs was to close has been closed"); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyLegFills shows in an order what its legs that were sent alone have filled.
func (s *session) copyLegFills(r *record) error {
	for i, leg := range r.Legs {
		if leg.OrderID == "" {
			continue
		}
		part, err := s.order(leg.OrderID)
		if err != nil {
			return err
		}
		r.Legs[i].FilledQuantity, r.Legs[i].AveragePrice = part.FilledQuantity, part.AveragePrice
	}
	return nil
}

func (r *record) legs() (legs []api.Leg) {
	for _, leg := range r.Legs {
		legs = append(legs, leg.Leg)
	}
	return legs
}

// sendNextLegs moves on every order that goes leg by leg. The ledger holds its place, so another session or process can.
func (s *session) sendNextLegs() error {
	for _, r := range s.records {
		if s.desk.readOnly && !r.Reduces {
			continue
		}
		for going := r.Legs != nil && r.Waiting; going && s.unread == nil; {
			var err error
			if going, err = s.sendNextLeg(r); err != nil {
				return err
			}
		}
	}
	return nil
}

// sendNextLeg sends a leg only when all before it have filled. So a failure leaves, at worst, a hedge with nothing to hedge.
func (s *session) sendNextLeg(r *record) (sent bool, err error) {
	if err := s.copyLegFills(r); err != nil {
		return false, err
	}
	debit := decimal.Zero
	for i := range r.Legs {
		leg := &r.Legs[i]
		if leg.OrderID == "" {
			if s.now().Sub(r.CreatedAt) > legsWithin && s.now().Sub(r.SentAt) > legsWithin {
				s.abandonLegs(r, i, "too much time had passed")
				return false, nil
			}
			return true, s.onItsOwn("leg "+leg.Symbol+" of order "+r.OrderID, func() (*api.Order, error) { return s.submitLeg(r, i) })
		}
		part, err := s.order(leg.OrderID)
		if err != nil {
			return false, err
		}
		switch {
		case !part.Status.Final() || part.Status == api.Filled && part.unseen():
			return false, nil
		case part.Status != api.Filled:
			s.abandonLegs(r, i, cmp.Or(part.Reason, "it was "+string(part.Status)))
			return false, nil
		}
		debit = debit.Add(leg.Signed().Mul(*cmp.Or(part.AveragePrice, &decimal.Zero)))
	}
	r.FilledQuantity, r.Seen, r.AveragePrice = r.Quantity, r.Quantity, new(debit.Div(r.Quantity))
	s.setStatus(r, api.Filled, "")
	return false, nil
}

func (s *session) submitLeg(r *record, i int) (*api.Order, error) {
	leg := &r.Legs[i]
	p, err := s.planOrder(risk.LegRequest(leg.Leg))
	if err != nil {
		s.abandonLegs(r, i, api.AsError(err).Message)
		return nil, nil
	}
	p.MustClose(r.Trades[i].Closes, "leg")
	part := s.newRecord(p.Terms, "")
	p.IsLeg, part.Requester, leg.OrderID = true, r.Requester, part.OrderID
	return s.submit(part, p)
}

// abandonLegs stops at leg i. What has filled stays: closing it is the caller's decision.
func (s *session) abandonLegs(r *record, i int, cause string) {
	reason := fmt.Sprintf("leg %d of %d (%s %s) did not fill, so no later one was sent: %s", i+1, len(r.Legs), r.Legs[i].Side, r.Legs[i].Symbol, cause)
	if r.Legs[0].FilledQuantity.IsZero() {
		s.refuse(r, api.BrokerRejected, reason+". Nothing was traded")
		return
	}
	s.setStatus(r, api.OrderCancelled, reason+". The legs that filled are still held; see legs")
}
