package desk

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// retryAfter spaces out the desk's own attempts at something that the broker has refused.
const retryAfter = 10 * time.Second

// reconcile starts every session: it catches up with the broker. A poll then fires what the gateway holds.
func (s *session) reconcile() error {
	s.expireApprovals()
	if err := s.catchUp(); err != nil {
		return err
	}
	if s.request.poll {
		if err := s.fireExits(); err != nil {
			return err
		}
		if err := s.haltIfUnpriced(); err != nil {
			return err
		}
	}
	if s.request.firesEntries {
		if err := s.fireEntries(); err != nil {
			return err
		}
	}
	if s.request.firesEntries || s.request.sendsLegs {
		return s.sendNextLegs()
	}
	return nil
}

// catchUp brings the ledger up to date with the broker, then does whatever that
// calls for. It places no order, so it never leads back to itself. A broker that
// cannot be read is not an error here: it is kept in s.unread for the work that needs it.
func (s *session) catchUp() error {
	defer func(sent *record) { s.sent = sent }(s.sent) // what the desk sends by itself is not the request's doing
	if err := s.refresh(); err != nil {
		return err
	}
	for _, step := range []func() error{s.trackPositions, s.dropLeftovers, s.followExits, s.followLegs, s.trimExits, s.protect, s.noteUncovered, s.enforceLosses} {
		if s.unread != nil {
			break
		}
		if err := step(); err != nil {
			return err
		}
	}
	return s.cancelEntriesIfStopped()
}

// refresh reads the account, its orders and its new fills. A fill may be newer
// than the positions, which are then read again: otherwise a loss would count
// both as open and as realised, and a closed position could be closed twice.
func (s *session) refresh() error {
	const mostRereads = 2
	for rereads := 0; ; rereads++ {
		if s.readBook(); s.unread != nil || rereads == mostRereads {
			return nil //nolint:nilerr // kept in s.unread
		}
		filled := s.followOrders()
		if err := s.adoptStrangers(); err != nil {
			return err
		}
		if news, err := s.bookFills(); err != nil || !filled && !news {
			return err
		}
	}
}

// readBook keeps the last book if it fails, so that no position seems to have ended.
func (s *session) readBook() {
	s.shareLossLimits()
	began := cmp.Or(s.request.began, time.Now())
	book, err := ask(s, s.Broker.Account)
	s.readAt, s.snapshotDue = began, true
	if err != nil && !s.request.poll { // the owner may do better, so readers should ask it
		s.readAt = time.Time{}
	}
	err = s.checkBinding(book, err)
	if s.unread = err; err == nil {
		s.book = book
		s.noteSources()
	}
	if !s.interrupted() {
		s.failing.Store(err != nil)
	}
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
	case wasUnknown && r.Booked.IsZero() && errors.Is(err, broker.ErrNeverPlaced):
		s.refuse(r, api.BrokerRejected, "the order never reached the broker, so nothing was traded; to try again, use a new clientOrderID")
	}
	if wasUnknown && r.Status != api.Unknown {
		s.noteOwn("reconcile", r.OrderID, string(r.Status))
	}
}

// apply takes the broker's word for an order.
func (s *session) apply(r *record, order broker.Order) {
	if r.Settled {
		r.FilledQuantity, r.Seen, r.AveragePrice = api.Decimal{}, api.Decimal{}, nil
	}
	s.fillTo(r, order.FilledQuantity)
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
	if r.Refusal = ""; order.Status == api.OrderCancelled {
		reason = cmp.Or(r.CancelReason, reason)
	}
	s.setStatus(r, order.Status, reason)
}

// fillTo raises an order's filled quantity. An entry is then unprotected until its stop has been read back.
func (s *session) fillTo(r *record, quantity api.Decimal) {
	if !quantity.GreaterThan(r.FilledQuantity) {
		return
	}
	s.countClose(r.Closes, quantity.Sub(r.FilledQuantity))
	for i, leg := range r.Legs {
		r.Legs[i].FilledQuantity = leg.Quantity.Mul(quantity).Div(r.Quantity)
	}
	if r.FilledQuantity, r.FilledAt = quantity, s.now(); r.isEntry() && !r.External {
		r.Protected = new(false)
	}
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
		case r == nil && slices.ContainsFunc(s.records, func(r *record) bool { return r.mayBe(order) }):
		case r == nil && s.mayProtectOmitted(order):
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
