package desk

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
)

// legsWithin is how long after its start an order that goes leg by leg may still send one.
const legsWithin = 30 * time.Second

func (s *session) fillsLegsTogether() bool { return s.Broker.Capabilities(api.Option).MultiLeg }

// recordLegs notes what the order does to options, for the limits to count.
func (s *session) recordLegs(o *ledger.Order, p *plan, addsRisk bool) {
	o.Trades, o.Legs = p.OptionTrades(), nil
	o.Reduces = p.Legs != nil && !addsRisk
	o.RaisesRisk = p.Closes != "" && addsRisk
	for i, leg := range p.AsLegs() {
		o.Legs = append(o.Legs, ledger.Leg{Symbol: leg.Symbol, Side: leg.Side, Quantity: leg.Quantity})
		o.Trades[i].Held = s.SignedQuantity(leg.Symbol)
	}
}

// sendNextLegs moves on every order that goes leg by leg. The ledger holds its place,
// so another session or process can.
func (s *session) sendNextLegs() error {
	for _, o := range s.Orders {
		if s.desk.readOnly && !o.Reduces {
			continue
		}
		for going := o.Legs != nil; going && o.Unsent && s.Readable(); {
			var err error
			going, err = s.sendNextLeg(o)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// sendNextLeg sends a leg only when all before it have filled. So a failure leaves, at worst,
// a hedge with nothing to hedge.
func (s *session) sendNextLeg(o *ledger.Order) (sent bool, err error) {
	if err := s.protection.CopyLegFills(o); err != nil {
		return false, err
	}
	debit := decimal.Zero
	for i := range o.Legs {
		leg := &o.Legs[i]
		if leg.OrderID == "" {
			if s.Now().Sub(o.CreatedAt) > legsWithin && s.Now().Sub(o.SentAt) > legsWithin {
				s.abandonLegs(o, i, "too much time had passed")
				return false, nil
			}
			return true, s.asGateway("leg "+leg.Symbol+" of order "+o.OrderID,
				func() (*api.Order, error) { return s.submitLeg(o, i) })
		}
		part, err := s.Order(leg.OrderID)
		if err != nil {
			return false, err
		}
		switch {
		case !part.Status.Final() || part.Status == api.Filled && part.AwaitsPosition():
			return false, nil
		case part.Status != api.Filled:
			s.abandonLegs(o, i, cmp.Or(part.Reason, "it was "+string(part.Status)))
			return false, nil
		}
		debit = debit.Add(leg.Plain().Signed().Mul(*cmp.Or(part.AveragePrice, &decimal.Zero)))
	}
	o.FilledQuantity, o.InPosition, o.AveragePrice = o.Quantity, o.Quantity, new(debit.Div(o.Quantity))
	s.Transition(o, ledger.ByDesk, api.Filled, "")
	return false, nil
}

func (s *session) submitLeg(o *ledger.Order, i int) (*api.Order, error) {
	leg := &o.Legs[i]
	p, err := s.planLeg(leg.Plain(), o.Trades[i].Closes)
	if err == nil {
		err = s.reduceRestingExitsFor(p)
	}
	if err != nil {
		s.abandonLegs(o, i, api.AsError(err).Message)
		return nil, nil
	}
	part := s.NewOrder(p.OrderParams, "")
	part.Requester, leg.OrderID = o.Requester, part.OrderID
	part.Tags, part.RunID = o.Tags, o.RunID
	return s.submit(part, p)
}

// abandonLegs stops at leg i. What has filled stays: closing it is the caller's decision.
func (s *session) abandonLegs(o *ledger.Order, i int, cause string) {
	reason := fmt.Sprintf("leg %d of %d (%s %s) did not fill, so no later one was sent: %s",
		i+1, len(o.Legs), o.Legs[i].Side, o.Legs[i].Symbol, cause)
	if o.Legs[0].FilledQuantity.IsZero() {
		s.Reject(o, ledger.ByDesk, api.BrokerRejected, reason+". Nothing was traded")
		return
	}
	s.Transition(o, ledger.ByDesk, api.OrderCancelled, reason+". The legs that filled are still held; see legs")
}
