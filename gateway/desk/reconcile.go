package desk

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/broker"
)

// retryAfter spaces out the desk's own attempts at something that the broker has refused.
const retryAfter = 10 * time.Second

// reconcile brings the ledger up to date with the broker, then does whatever
// that calls for. A broker that cannot be read is not an error here: it is kept
// in s.unread for the work that needs it.
func (s *session) reconcile() error {
	s.expireApprovals()
	if err := s.refresh(); err != nil {
		return err
	}
	if s.unread != nil {
		return s.cancelEntriesIfStopped()
	}
	for _, step := range []func() error{s.followFired, s.protect, s.trimExits, s.enforceLosses, s.cancelEntriesIfStopped, s.fireTriggers} {
		if err := step(); err != nil || s.unread != nil {
			return err
		}
	}
	return nil
}

// refresh reads the account, its orders and its new fills.
func (s *session) refresh() error {
	if s.readBook(); s.unread != nil {
		return nil
	}
	// An order that has left the book may have filled after the positions were read.
	if s.followOrders() {
		if s.readBook(); s.unread != nil {
			return nil
		}
	}
	if err := s.adoptStrangers(); err != nil {
		return err
	}
	return s.bookFills()
}

func (s *session) readBook() {
	s.book, s.unread = ask(s, s.Broker.Account)
	s.connected.Store(s.unread == nil)
	s.failing.Store(s.unread != nil)
}

// followOrders updates every order that the broker should have, and reports whether one that it no longer lists has filled.
func (s *session) followOrders() (filled bool) {
	for _, r := range s.records {
		if !r.atBroker() {
			continue
		}
		if i := slices.IndexFunc(s.book.Working, r.is); i >= 0 {
			s.apply(r, s.book.Working[i])
			continue
		}
		before := r.FilledQuantity
		s.lookUp(r)
		filled = filled || !r.FilledQuantity.Equal(before)
	}
	return filled
}

// lookUp asks about one order. Without an answer it stays as it is, and keeps counting against the limits.
func (s *session) lookUp(r *record) {
	order, err := ask(s, func(ctx context.Context) (broker.Order, error) { return s.Broker.Order(ctx, r.ref()) })
	wasUnknown := r.Status == api.Unknown
	switch {
	case err == nil:
		s.apply(r, order)
	case wasUnknown && errors.Is(err, broker.ErrNeverPlaced):
		s.refuse(r, api.BrokerRejected, "the order never reached the broker, so nothing was traded; to try again, use a new clientOrderID")
	}
	if wasUnknown && r.Status != api.Unknown {
		s.noteOwn("reconcile", r.OrderID, string(r.Status))
	}
}

// apply takes the broker's word for an order.
func (s *session) apply(r *record, order broker.Order) {
	if order.FilledQuantity.GreaterThan(r.FilledQuantity) {
		r.FilledQuantity, r.FilledAt = order.FilledQuantity, s.now()
	}
	r.BrokerOrderID, r.PositionID = cmp.Or(order.ID, r.BrokerOrderID), cmp.Or(order.PositionID, r.PositionID)
	r.AveragePrice, r.Settled = cmp.Or(order.AveragePrice, r.AveragePrice), false
	// A change whose reply was lost shows here. Exits that the broker does not report are kept, to be placed after the fill.
	if order.Quantity.IsPositive() && order.Type != "" {
		r.Quantity, r.Type, r.LimitPrice, r.StopPrice = order.Quantity, order.Type, order.LimitPrice, order.StopPrice
		r.StopLoss, r.TakeProfit, r.TIF = cmp.Or(order.StopLoss, r.StopLoss), cmp.Or(order.TakeProfit, r.TakeProfit), cmp.Or(order.TIF, r.TIF)
	}
	if order.Status == api.Rejected {
		s.refuse(r, api.BrokerRejected, "the broker rejected the order: "+cmp.Or(order.Reason, "it gave no reason"))
		return
	}
	reason := order.Reason
	if r.Refusal = ""; order.Status == api.OrderCancelled && r.Status != api.Unknown {
		reason = cmp.Or(r.Reason, reason) // ours says who cancelled it, and why
	}
	s.setStatus(r, order.Status, reason)
}

func (s *session) refuse(r *record, code api.Code, reason string) {
	r.Refusal = code
	s.setStatus(r, api.Rejected, reason)
}

// recordOf finds the ledger's entry for an order that the broker names, or nil.
func (s *session) recordOf(order broker.Order) (*record, error) {
	if i := slices.IndexFunc(s.records, func(r *record) bool { return r.is(order) }); i >= 0 {
		return s.records[i], nil
	}
	if order.ClientID != "" {
		if r, err := s.find(selectByID, order.ClientID); r != nil || err != nil {
			return r, err
		}
	}
	return s.find(selectByBrokerID, order.ID)
}

// adoptStrangers enters orders that were placed elsewhere, so that they count
// against the limits, and revives one that was given up for lost.
func (s *session) adoptStrangers() error {
	for _, order := range s.book.Working {
		r, err := s.recordOf(order)
		switch {
		case err != nil:
			return err
		case r == nil:
			r = s.newRecord(order.Terms, "")
			r.External, r.ClientOrderID, r.SentAt = true, "external-"+r.OrderID, s.now()
			if held := s.opposite(r.Symbol, r.Side); held != nil && !r.Quantity.GreaterThan(held.Quantity) {
				r.Closes = held.PositionID
			}
			s.apply(r, order)
		case r.Settled || r.Status == api.Rejected:
			s.apply(r, order)
			s.noteOwn("reconcile", r.OrderID, "found working at the broker after all")
		}
	}
	return nil
}

// bookFills enters the broker's new fills, from which losses are counted.
func (s *session) bookFills() error {
	var next string
	fills, err := ask(s, func(ctx context.Context) (fills []broker.Fill, err error) {
		fills, next, err = s.Broker.Fills(ctx, s.state.FillCursor)
		return fills, err
	})
	if s.unbooked = err; err != nil {
		return nil //nolint:nilerr // it stops entries, but must not stop exits
	}
	queued := make(map[string]bool, len(s.fills))
	for _, fill := range s.fills {
		queued[fill.id] = true
	}
	for _, fill := range fills {
		known, err := hasFill(s.desk.store, s.Key, fill.ID)
		if err == nil && !known && !queued[fill.ID] {
			queued[fill.ID], err = true, s.bookFill(fill)
		}
		if err != nil {
			return err
		}
	}
	s.state.FillCursor = next
	return nil
}

func (s *session) bookFill(fill broker.Fill) error {
	transaction := api.Transaction{
		Type: api.FillTransaction, Time: fill.Time.UTC().Truncate(time.Second), PositionID: fill.PositionID, Symbol: fill.Symbol, Side: fill.Side,
		Quantity: &fill.Quantity, Price: &fill.Price, Commission: &fill.Commission, RealizedPnl: &fill.RealizedPnl, Reason: fill.Reason,
	}
	r, err := s.recordOf(broker.Order{ID: fill.OrderID, ClientID: fill.ClientID})
	if r != nil {
		transaction.OrderID, transaction.ClientOrderID = r.OrderID, r.ClientOrderID
		if r.Status.Final() && r.FilledQuantity.IsZero() { // given up for lost, or cancelled too late
			r.Refusal, r.BrokerOrderID = "", cmp.Or(r.BrokerOrderID, fill.OrderID)
			s.setStatus(r, api.Unknown, "the broker reports a fill for it after all")
		}
	}
	s.fills = append(s.fills, bookedFill{fill.ID, transaction})
	s.addRealised(fill)
	return err
}

func (s *session) expireApprovals() {
	for _, r := range s.records {
		if r.Status == api.PendingApproval && !s.now().Before(*r.ExpiresAt) {
			s.setStatus(r, api.Expired, "nobody approved it in time")
			s.noteOwn("expire", r.OrderID, string(api.Expired))
		}
	}
}

// position returns the open position with that id, or nil.
func (s *session) position(id string) *broker.Position {
	return s.positionWhere(func(p *broker.Position) bool { return p.PositionID == id })
}

func (s *session) positionWhere(matches func(*broker.Position) bool) *broker.Position {
	for i := range s.book.Positions {
		if matches(&s.book.Positions[i]) {
			return &s.book.Positions[i]
		}
	}
	return nil
}

// opposite returns the position that an order would reduce, on an account that nets.
func (s *session) opposite(symbol string, side api.Side) *broker.Position {
	return s.positionWhere(func(p *broker.Position) bool {
		return sameSymbol(p.Symbol, symbol) && p.Side != side.Direction() && !s.Broker.Capabilities(p.Class).Hedging
	})
}

func sameSymbol(a, b string) bool { return strings.EqualFold(a, b) }

// closedBy returns the position that an exit reduces, or nil if it has ended.
// Some brokers reuse a position's id when it is reopened the other way.
func (s *session) closedBy(exit *record) *broker.Position {
	return s.positionWhere(func(p *broker.Position) bool { return p.PositionID == exit.Closes && p.Side != exit.Side.Direction() })
}

// exitsOf returns a position's working and unknown closes, oldest first.
func (s *session) exitsOf(position *broker.Position) (exits []*record) {
	for _, r := range s.records {
		if r.working() && r.Fired == "" && r.Closes == position.PositionID && position.Side != r.Side.Direction() {
			exits = append(exits, r)
		}
	}
	return exits
}
