package desk

import (
	"fmt"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/priority"
)

// This file deals with an exit's order whose outcome is unknown.

// listedWithin is how long a broker is given to list an order whose reply was lost, before a person is asked to look.
const listedWithin = 5 * time.Second

func (s *session) refusesUsedIDs() bool {
	checker, ok := s.Broker.(broker.ClientIDChecker)
	return ok && checker.RefusesUsedClientIDs()
}

// canResend reports whether a lost close can be sent again under its own id, of which the broker takes only one order.
func (s *session) canResend(o *ledger.Order) bool {
	position := s.ClosedBy(o)
	unheardOf := o.Status == api.Unknown && o.BrokerOrderID == "" && o.Recorded.IsZero()
	return s.refusesUsedIDs() && unheardOf && position != nil && !position.Quantity.LessThan(o.HeldBefore)
}

// resendClose sends a lost close again, and reports whether that settled it.
func (s *session) resendClose(exit *ledger.Exit, o *ledger.Order) (settled bool, err error) {
	ordinary := s.Context
	defer func() { s.Context = ordinary }()
	s.Context = priority.With(ordinary, priority.Exit)
	exit.Resends++
	exit.NextTry = s.Now().Add(backoff(exit.Resends + 1))
	if err := s.Resend(o); err != nil {
		return false, err
	}
	err = s.catchUp()
	return o.Status != api.Unknown, err
}

// blockingDoubt returns the unknown order of an exit that the gateway can neither repeat nor send again, or nil.
func (s *session) blockingDoubt(first *ledger.Order) *ledger.Order {
	o := s.doubtfulPartOf(first)
	canRetry := o.Repeatable || s.canResend(o)
	if !s.Readable() { // the position is taken to be as it was
		canRetry = first.Exit.WholeTicket || s.refusesUsedIDs()
	}
	if o.Status != api.Unknown || canRetry {
		return nil
	}
	return o
}

// doubtAdvice tells a person how to get past an unknown close. It must fit in an event's reason.
func doubtAdvice(first, doubtful *ledger.Order) string {
	return fmt.Sprintf("Look at the broker for the order to %s %s sent at %s UTC. If it is not there, an operator "+
		"must call settle_order with orderID %s and status rejected. Until then no other close is sent",
		doubtful.Side, doubtful.Quantity, doubtful.SentAt.UTC().Format(time.TimeOnly), first.OrderID)
}
