package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/managed"
	"github.com/tickside/tickside/internal/trading/risk"
)

// RetryAfter spaces out the desk's own attempts at something that the broker has refused.
const RetryAfter = 10 * time.Second

// Send places an order, once. It is stored as unknown first, so that is what a
// crash at any later moment leaves for the next session to look up.
func (a *Account) Send(o *ledger.Order) error {
	const unanswered = "the broker may or may not have it. It counts against the limits, and the gateway keeps " +
		"checking until its status is known; do not place it again"
	a.Transition(o, ledger.WriteAhead, api.Unknown, unanswered)
	o.SentAt = a.Now()
	a.noteAsked(o)
	if position := cmp.Or(a.ClosedBy(o), a.FilledInto(o)); position != nil {
		o.HeldBefore = position.Quantity
	}
	a.Audit(o.OrderID, fmt.Sprintf("sending %s %s %s", o.Side, o.Quantity, o.Symbol))
	order, brokerErr, storeErr := a.place(o)
	switch {
	case storeErr != nil:
		o.Exit = nil // its caller is told that nothing was sent
		a.Reject(o, ledger.ByDesk, api.BrokerRejected, "it could not be recorded, so it was not sent")
		return storeErr
	case brokerErr == nil:
		a.applyReport(o, order)
	case api.HasCode(brokerErr, api.BrokerRejected):
		a.Reject(o, ledger.ByBroker, api.BrokerRejected, "the broker rejected the order: "+brokerErr.Error())
	case broker.NothingChanged(brokerErr):
		if api.HasCode(brokerErr, api.BrokerUnavailable) {
			o.Undelivered = ledger.NotSent
		}
		a.Reject(o, ledger.ByBroker, api.BrokerRejected, "the order was not sent: "+brokerErr.Error()+o.RetryAdvice())
	default:
		a.Transition(o, ledger.ByBroker, api.Unknown, api.AsError(brokerErr).Message+"; "+unanswered)
	}
	return nil
}

func (a *Account) place(o *ledger.Order) (order broker.Order, brokerErr, storeErr error) {
	brokerErr, storeErr = a.brokerWrite(o, func(ctx context.Context, writer broker.Writer) (err error) {
		order, err = writer.Place(ctx, a.request(o, o.OrderParams()))
		return err
	})
	return order, brokerErr, storeErr
}

// Resend sends an unknown close again under the same id, to a broker.ClientIDChecker.
// A refusal leaves it unknown, as the first request may yet arrive.
func (a *Account) Resend(o *ledger.Order) error {
	firstSent := o.SentAt
	o.SentAt = a.Now() // proof that it never arrived counts from the last request
	a.AuditOwn("exit", o.OrderID, "sending it again under the same id, as the broker does not list it")
	order, brokerErr, storeErr := a.place(o)
	if storeErr != nil || broker.NothingChanged(brokerErr) {
		o.SentAt = firstSent
	} else if brokerErr == nil {
		a.applyReport(o, order)
	}
	return storeErr
}

// Replace gives a working order new terms.
func (a *Account) Replace(o *ledger.Order, terms api.OrderParams) (brokerErr, storeErr error) {
	if o.Unsent {
		o.Params = ledger.Params(terms)
		return nil, nil
	}
	// If the reply is lost, a larger order must not be left with the wider stop that it was never checked against.
	stop := o.StopLoss
	if o.IsEntry() {
		o.StopLoss = risk.Tighter(o.Side.Direction(), stop, terms.StopLoss)
	}
	var order broker.Order
	brokerErr, storeErr = a.brokerWrite(o, func(ctx context.Context, writer broker.Writer) (err error) {
		order, err = writer.Modify(ctx, o.Ref(), a.request(o, terms))
		return err
	})
	if storeErr != nil || broker.NothingChanged(brokerErr) {
		o.StopLoss = stop
	} else if brokerErr == nil {
		o.Params = ledger.Params(terms)
		a.noteAsked(o)
		a.applyReport(o, order)
	}
	return brokerErr, storeErr
}

// CancelOwn cancels an order that no caller has asked to cancel. If the broker refuses, a later session tries again.
func (a *Account) CancelOwn(o *ledger.Order, reason string) error {
	if o.Status.Final() || o.AtBroker() && a.Now().Before(o.NotBefore) {
		return nil
	}
	o.NotBefore = a.Now().Add(RetryAfter)
	a.AuditOwn("cancel", o.OrderID, reason)
	_, storeErr := a.CancelAndWait(o, reason)
	return storeErr
}

// SendCancel asks the broker to cancel an order. o is nil for one that is not in the ledger.
func (a *Account) SendCancel(o *ledger.Order, ref broker.Ref) (brokerErr, storeErr error) {
	return a.brokerWrite(o, func(ctx context.Context, writer broker.Writer) error { return writer.Cancel(ctx, ref) })
}

// CancelAndWait cancels an order, and waits briefly to learn how it ended.
func (a *Account) CancelAndWait(o *ledger.Order, reason string) (brokerErr, storeErr error) {
	if !o.AtBroker() {
		a.Transition(o, ledger.ByDesk, api.OrderCancelled, reason)
		return nil, nil
	}
	filled := o.FilledQuantity
	o.CancelReason = reason
	brokerErr, storeErr = a.SendCancel(o, o.Ref())
	if storeErr != nil {
		return nil, storeErr
	}
	o.CancelAsked = o.CancelAsked || !broker.NothingChanged(brokerErr)
	// Most brokers only acknowledge a cancellation, and carry it out a moment later.
	for _, wait := range []time.Duration{0, a.Pause, 3 * a.Pause} {
		time.Sleep(wait)
		a.lookUpOrder(o)
		if o.Status.Final() || brokerErr != nil {
			break
		}
	}
	if !o.FilledQuantity.Equal(filled) {
		storeErr = a.Refresh()
	}
	return brokerErr, storeErr
}

// CancelEntriesIfHalted cancels all that would add risk. Exits stay, as do orders placed elsewhere.
func (a *Account) CancelEntriesIfHalted() error {
	reason := a.HaltReason()
	if reason == "" {
		return nil
	}
	var failures []error
	for _, o := range slices.Clone(a.Orders) {
		// An unacknowledged order cannot be cancelled yet.
		reachable := !o.AtBroker() || a.AccountErr == nil && o.Status != api.Unknown
		if o.EndsOnHalt() && !o.Status.Final() && !o.External && reachable {
			failures = append(failures, a.CancelOwn(o, "trading stopped: "+reason))
		}
	}
	return errors.Join(failures...)
}

// WriteFailure reports a change that the broker refused, or did not answer.
func (a *Account) WriteFailure(brokerErr error, checkWith string) error {
	failure := api.Errorf(api.OutcomeUnknown, "the broker did not answer (%s), "+
		"so the change may or may not have been made; check %s", api.AsError(brokerErr).Message, checkWith)
	if broker.NothingChanged(brokerErr) {
		failure = api.Errorf(api.AsError(brokerErr).Code, "nothing was changed: %s", brokerErr.Error())
	}
	failure.Mode = a.Broker.Mode()
	return failure
}

// BrokerManagesExits reports whether the broker, and not the desk, trails stops and fires targets.
func (a *Account) BrokerManagesExits() bool {
	_, manages := a.Broker.(broker.ExitManager)
	return manages
}

// request is what this account's broker is sent for an order.
func (a *Account) request(o *ledger.Order, terms api.OrderParams) broker.Request {
	request := o.Request(terms)
	if a.BrokerManagesExits() {
		request.Managed = o.Managed
	}
	return request
}

// SendManagedExits sets a position's managed exits at a broker.ExitManager, then reads the account again.
func (a *Account) SendManagedExits(position broker.Position, exits *managed.Exits) (brokerErr, storeErr error) {
	brokerErr, storeErr = a.brokerWrite(nil, func(ctx context.Context, writer broker.Writer) error {
		manager, ok := writer.(broker.ExitManager)
		if !ok {
			return broker.Unsupported("the broker does not manage exits")
		}
		return manager.ManageExits(ctx, position, exits)
	})
	if storeErr == nil {
		storeErr = a.Refresh()
	}
	return brokerErr, storeErr
}

// SendBracket sets a position's stop and target at the broker, then reads the account again.
func (a *Account) SendBracket(position broker.Position, stop, target *api.Decimal) (brokerErr, storeErr error) {
	shared := a.shared
	brokerErr, storeErr = a.brokerWrite(nil, func(ctx context.Context, writer broker.Writer) error {
		return writer.Protect(broker.WithSharedReads(ctx, shared), position, stop, target)
	})
	if storeErr == nil {
		storeErr = a.Refresh()
	}
	return brokerErr, storeErr
}
