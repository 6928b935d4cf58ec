package ledger

import (
	"fmt"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
)

// Cause is why an order's status changes.
type Cause string

// The causes.
const (
	// ByDesk is a decision of the limits, an approval, or the handling of an order that no broker has.
	ByDesk Cause = "the desk"
	// WriteAhead is the status that a crash must leave behind. It is not announced, as the outcome follows at once.
	WriteAhead Cause = "a write-ahead"
	// ByBroker is a broker's report, which replaces anything that was believed before.
	ByBroker Cause = "the broker"
	// ByOperator is settle_order.
	ByOperator Cause = "an operator"
)

// created is the status of an order that is still being checked.
const created api.Status = ""

type statuses = []api.Status

var (
	final      = statuses{api.Filled, api.OrderCancelled, api.Expired, api.Rejected}
	reportable = append(statuses{api.Accepted, api.PartiallyFilled, api.Unknown}, final...)
)

// transitions lists every change of status that an order can make.
var transitions = []struct {
	cause    Cause
	from, to statuses
}{
	{ByDesk, statuses{created}, statuses{api.PendingApproval, api.Accepted, api.Rejected}},
	{ByDesk, statuses{api.PendingApproval}, statuses{api.Accepted, api.OrderCancelled, api.Expired, api.Rejected}},
	// A trigger that the gateway holds, an order that it sends leg by leg, or an approved run.
	{ByDesk, statuses{api.Accepted}, statuses{api.Filled, api.OrderCancelled, api.Rejected}},
	// An order that is about to be sent, and then could not be.
	{WriteAhead, statuses{created, api.PendingApproval, api.Accepted}, statuses{api.Unknown}},
	{ByDesk, statuses{api.Unknown}, statuses{api.Rejected}},
	// An approved change that is about to be made, and its outcome.
	{WriteAhead, statuses{api.PendingApproval}, statuses{api.Expired}},
	{ByDesk, statuses{api.Expired}, statuses{api.Filled, api.Expired, api.Rejected}},
	// A possible duplicate, which is kept only so that its generated id cannot be used again.
	{WriteAhead, statuses{created}, statuses{api.Rejected}},
	{ByBroker, append(statuses{created}, reportable...), reportable},
	{ByOperator, statuses{api.Unknown}, final},
}

func allowed(cause Cause, from, to api.Status) bool {
	for _, row := range transitions {
		if row.cause == cause && slices.Contains(row.from, from) && slices.Contains(row.to, to) {
			return true
		}
	}
	return false
}

// Transition changes an order's status, and records the change as a transaction and an event.
// A change that the table does not allow is a bug, so it panics before anything is stored or sent.
func (l *Ledger) Transition(o *Order, cause Cause, status api.Status, reason string) {
	from := o.Status
	o.Reason = reason
	if from == status && !o.unannounced {
		return
	}
	if !allowed(cause, from, status) {
		panic(fmt.Sprintf("%s cannot take order %s from %q to %q", cause, o.OrderID, from, status))
	}
	o.Status = status
	o.Unsent = o.Unsent && status == api.Accepted
	if status != api.PendingApproval {
		o.ExpiresAt = nil
	}
	if from == api.PendingApproval || status == api.PendingApproval {
		l.announceApproval(o, cause)
	}
	o.unannounced = cause == WriteAhead
	o.summariseIfIncomplete()
	if !o.unannounced && o.PartOf == nil && !o.HasSummary() { // Summarise announces an exit as a whole
		l.announce(o)
	}
}

// Reject ends an order with the error that each repeat of its call will get.
func (l *Ledger) Reject(o *Order, cause Cause, code api.Code, reason string) {
	o.Refusal = code
	l.Transition(o, cause, api.Rejected, reason)
}

func (o *Order) event(kind api.EventType, outcome string) api.Event {
	subject := fmt.Sprintf("Order %s (%s %s %s)", o.OrderID, o.Side, o.Quantity, o.Symbol)
	if o.Amendment != nil {
		subject = fmt.Sprintf("Change %s in %s", o.OrderID, o.Symbol)
	}
	if o.Proposal() != nil {
		return api.Event{
			Type: kind, Message: fmt.Sprintf("The request %s to start run %s %s.", o.OrderID, o.RunID, outcome),
			OrderID: o.OrderID, ClientOrderID: o.ClientOrderID, RunID: o.RunID, Status: o.Status, Reason: o.Reason,
		}
	}
	return api.Event{
		Type: kind, Message: subject + " " + outcome + ".", OrderID: o.OrderID, ClientOrderID: o.ClientOrderID,
		Symbol: o.Symbol, Side: o.Side, Quantity: new(o.Quantity), Status: o.Status, Reason: o.Reason,
	}
}

func (l *Ledger) announce(o *Order) {
	l.transactions = append(l.transactions, pendingTransaction{Record: Record{Transaction: Transaction{
		Type: api.StatusTransaction, Time: l.Now().Truncate(time.Second), OrderID: o.OrderID,
		ClientOrderID: o.ClientOrderID, Symbol: o.Symbol, Side: o.Side, Status: o.Status, Reason: o.Reason,
	}}})
	outcome := "is " + string(o.Status)
	switch { // filled would suggest a trade
	case o.Status == api.Filled && o.Proposal() != nil:
		outcome = "was granted"
	case o.Status == api.Filled && o.Amendment != nil:
		outcome = "was made"
	}
	l.Emit(o.event(api.OrderEvent, outcome))
}

func (l *Ledger) announceApproval(o *Order, cause Cause) {
	event := o.event(api.ApprovalEvent, "no longer needs approval, as it is "+string(o.Status))
	switch {
	case o.Status == api.PendingApproval:
		event = o.event(api.ApprovalEvent, "needs an operator's approval")
		if o.Approval != nil {
			event.Message += " " + o.Approval.Summary
		}
	case cause == WriteAhead || o.Status == api.Accepted:
		event = o.event(api.ApprovalEvent, "was approved")
		event.Status, event.Reason = api.Accepted, ""
	}
	event.Requester = o.Requester
	l.Emit(event)
}
