package ledger

import (
	"fmt"

	"github.com/tickside/tickside/api"
)

// Reply is the order as callers see it.
func (o *Order) Reply() *api.Order {
	o = o.Shown()
	reply := &api.Order{
		OrderID: o.OrderID, ClientOrderID: o.ClientOrderID, Status: o.Status, OrderParams: o.OrderParams(),
		AccountHeader:  api.AccountHeader{AccountKey: o.AccountKey, Mode: o.Mode},
		FilledQuantity: o.FilledQuantity, AveragePrice: o.AveragePrice, Reason: o.Reason, Protected: o.Protected,
		PositionID: o.PositionID, BrokerOrderID: o.BrokerOrderID, HeldBy: o.HeldBy, Legs: o.filledLegs(),
		IsChange: o.Amendment != nil && o.Proposal() == nil, Proposal: o.Proposal(),
		Sizing: (*api.Sizing)(o.Sizing), Tags: o.Tags, RunID: o.RunID,
		ManagedExits: o.Managed.Shown(), PriceCap: o.Cap.Price(o.OrderParams()),
		CreatedAt: o.CreatedAt, ExpiresAt: o.ExpiresAt, Warnings: o.Warnings,
	}
	if o.Status == api.PendingApproval || o.Amendment != nil { // an approved order goes on to have other terms
		reply.Approval = o.Approval
	}
	return reply
}

func (o *Order) filledLegs() (legs []api.FilledLeg) {
	for _, leg := range o.Legs {
		legs = append(legs, api.FilledLeg{
			Leg: leg.Plain(), FilledQuantity: leg.FilledQuantity, AveragePrice: leg.AveragePrice, OrderID: leg.OrderID,
		})
	}
	return legs
}

func (e AuditEntry) reply() api.AuditEntry {
	return api.AuditEntry{
		Time: e.Time, AccountHeader: api.AccountHeader{AccountKey: e.AccountKey, Mode: e.Mode},
		Key: e.Key, Surface: e.Surface, RequestID: e.RequestID,
		Action: e.Action, Arguments: e.Arguments, OrderID: e.OrderID, Decision: e.Decision,
	}
}

// Outcome is what the call that made the order returns, each time it is repeated.
func (o *Order) Outcome() (*api.Order, error) {
	o = o.Shown()
	if o.Refusal == "" {
		return o.Reply(), nil
	}
	return nil, o.Failure(o.Refusal, o.Reason)
}

// Failure is an error about the order.
func (o *Order) Failure(code api.Code, message string) *api.Error {
	failure := api.Errorf(code, "%s", message)
	failure.Mode, failure.ClientOrderID = o.Mode, o.ClientOrderID
	for _, violation := range o.Violations {
		failure.Violations = append(failure.Violations, api.Violation(violation))
	}
	if code != api.PossibleDuplicate {
		failure.OrderID = o.OrderID
	}
	return failure
}

// NotWorking refuses an action that the order is past.
func (o *Order) NotWorking(verb string) error {
	failure := o.Failure(api.Conflict, "order "+o.OrderID+" is "+string(o.Shown().Status)+", so it cannot be "+verb)
	failure.Violations = nil
	return failure
}

// Replay answers a repeat of the call that made the order. An empty fingerprint matches any call.
func (o *Order) Replay(fingerprint string) (*api.Order, error) {
	o = o.Shown()
	if fingerprint != "" && fingerprint != o.Fingerprint {
		conflict := o.Failure(api.Conflict, fmt.Sprintf("clientOrderID %q is already used by another order (%s %s "+
			"%s, %s); nothing was sent. Use a new id for a new order",
			o.ClientOrderID, o.Side, o.Quantity, o.Symbol, o.Status))
		conflict.Violations = nil
		return nil, conflict.At("clientOrderID")
	}
	return o.Outcome()
}
