package desk

import (
	"cmp"
	"context"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// bookFills enters the broker's new fills, from which losses are counted. It
// reports whether one of them may be newer than the positions.
func (s *session) bookFills() (news bool, err error) {
	var next string
	var fills []broker.Fill
	fills, s.unbooked = ask(s, func(ctx context.Context) (fills []broker.Fill, err error) {
		fills, next, err = s.Broker.Fills(ctx, s.state.FillCursor)
		return fills, err
	})
	if s.unbooked != nil {
		return false, nil //nolint:nilerr // it stops entries, but must not stop exits
	}
	queued := make(map[string]bool, len(s.fills))
	for _, fill := range s.fills {
		queued[fill.id] = true
	}
	for _, fill := range fills {
		known, err := hasFill(s.store, s.Key, fill.ID)
		if err != nil {
			return false, err
		}
		if known || queued[fill.ID] {
			continue
		}
		if queued[fill.ID] = true; fill.IsCharge() {
			s.bookCharge(fill)
			continue
		}
		r, err := s.recordOf(broker.Order{ID: fill.OrderID, ClientID: fill.ClientID})
		if err != nil {
			return false, err
		}
		// Some brokers give a position's stop the id of the order that opened it.
		if r != nil && r.Legs == nil && r.Side.Direction() != fill.Side.Direction() {
			r = nil
		}
		s.bookFill(fill, r)
		news = r != nil && s.credit(r, fill) || news || !fill.RealizedPnl.IsZero()
	}
	s.state.FillCursor = next
	return news, nil
}

func (s *session) bookCharge(charge broker.Fill) {
	s.fills = append(s.fills, bookedFill{charge.ID, api.Transaction{
		Type: api.ChargeTransaction, Time: charge.Time.Truncate(time.Second), Symbol: charge.Symbol, Commission: &charge.Commission, Reason: charge.Reason,
	}})
	s.addRealised(charge)
}

// bookFill enters a fill, of the order r if that is not nil.
func (s *session) bookFill(fill broker.Fill, r *record) {
	transaction := api.Transaction{
		Type: api.FillTransaction, Time: fill.Time.UTC().Truncate(time.Second), PositionID: fill.PositionID, Symbol: fill.Symbol, Side: fill.Side,
		Quantity: &fill.Quantity, Price: &fill.Price, Commission: &fill.Commission, RealizedPnl: &fill.RealizedPnl, Reason: fill.Reason,
	}
	if r != nil {
		transaction.OrderID, transaction.ClientOrderID = r.OrderID, r.ClientOrderID
	}
	s.fills = append(s.fills, bookedFill{fill.ID, transaction})
	s.addRealised(fill)
	s.countFill(fill, r)
	// A position that came and went unseen must not leave its exits to the next one.
	for _, entry := range s.records {
		undoes := sameSymbol(entry.Symbol, fill.Symbol) && entry.Side.Direction() != fill.Side.Direction() &&
			(entry.PositionID == "" || entry.PositionID == fill.PositionID)
		if undoes && entry.isEntry() && entry.Booked.GreaterThan(entry.Seen) && s.filledInto(entry) == nil {
			entry.Seen, entry.Protected = entry.Booked, nil
		}
	}
}

// credit adds a fill to its order, and reports whether the order did not know of it.
func (s *session) credit(r *record, fill broker.Fill) (news bool) {
	if r.Legs != nil { // a leg's units are not sets, so only the broker can say how many of those have filled
		before := r.FilledQuantity
		if r.Status != api.Filled {
			s.lookUp(r)
		}
		return !r.FilledQuantity.Equal(before)
	}
	r.Booked, r.PositionID = r.Booked.Add(fill.Quantity), cmp.Or(fill.PositionID, r.PositionID)
	if !r.Booked.GreaterThan(r.FilledQuantity) {
		return false
	}
	if r.BrokerOrderID = cmp.Or(r.BrokerOrderID, fill.OrderID); r.Status.Final() { // given up for lost, or cancelled too late
		r.Refusal = ""
		s.setStatus(r, api.Unknown, "the broker reports a fill for it after all")
	}
	if s.lookUp(r); r.Booked.GreaterThan(r.FilledQuantity) { // the fill is proof enough
		cost := cmp.Or(r.AveragePrice, &fill.Price).Mul(r.FilledQuantity).Add(fill.Price.Mul(r.Booked.Sub(r.FilledQuantity)))
		r.AveragePrice, r.Settled = new(cost.Div(r.Booked)), false
		if s.fillTo(r, r.Booked); !r.Remaining().IsPositive() {
			s.setStatus(r, api.Filled, "")
		}
	}
	return true
}
