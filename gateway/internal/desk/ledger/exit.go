package ledger

import (
	"time"

	"github.com/tickside/tickside/api"
)

// Exit is the intent to close some of a position, whatever number of orders that takes. It is stored on the first of
// them, and callers see them all as that one order. Its JSON is a stored format.
type Exit struct {
	// Quantity is how much to close in all. The position is never taken below Keep.
	Quantity api.Decimal `json:"quantity"`
	Keep     api.Decimal `json:"keep,omitzero"`
	// Cause says which stop or target was reached. It is empty for a close that a caller asked for.
	Cause string `json:"cause,omitempty"`
	// Trigger is the order whose level was reached, if it was not the position's own.
	Trigger string `json:"trigger,omitempty"`
	// ScalesOut is set if the level was one of several targets. Flattens is set if flatten began it.
	ScalesOut bool `json:"scalesOut,omitempty"`
	Flattens  bool `json:"flattens,omitempty"`

	// Pending are the orders that have not ended. Filled and Cost (quantity × price) are the sums of the others.
	Pending []string    `json:"pending,omitempty"`
	Filled  api.Decimal `json:"filled,omitzero"`
	Cost    api.Decimal `json:"cost,omitzero"`

	// Failures counts the orders since the last fill, and Problem says what became of the newest.
	Failures int    `json:"failures,omitempty"`
	Problem  string `json:"problem,omitempty"`
	// WholeTicket is set if the newest order is for all of a position that is closed by its ticket.
	WholeTicket bool `json:"wholeTicket,omitempty"`
	// Resends counts the times that a lost order was sent again under its own id.
	Resends int `json:"resends,omitempty"`
	// UseLimit is set if the next order is a limit. Reprices counts the limits that have rested since a refusal.
	UseLimit bool      `json:"useLimit,omitempty"`
	Reprices int       `json:"reprices,omitempty"`
	NextTry  time.Time `json:"nextTry,omitzero"`
	// ProgressAt is when the exit began, or last filled anything.
	ProgressAt time.Time `json:"progressAt"`
	// Escalated is set once an event has asked for a person. Doubted is the last unknown order that one was about.
	Escalated bool   `json:"escalated,omitempty"`
	Doubted   string `json:"doubted,omitempty"`

	// Stopped is why no more orders are sent. Refusal is set if that makes the close an error.
	Stopped string   `json:"stopped,omitempty"`
	Refusal api.Code `json:"refusal,omitempty"`
	// Summary is nil for as long as the first order is the whole exit.
	Summary *ExitSummary `json:"summary,omitempty"`
	// Announced is the last status of the Summary that an event gave.
	Announced api.Status `json:"announced,omitempty"`
}

// ExitSummary is how an exit's orders stand together.
type ExitSummary struct {
	Status       api.Status   `json:"status"`
	Filled       api.Decimal  `json:"filled"`
	AveragePrice *api.Decimal `json:"averagePrice,omitempty"`
	Reason       string       `json:"reason,omitempty"`
}

// OrderName is both of an order's ids.
type OrderName struct {
	OrderID       string `json:"orderID"`
	ClientOrderID string `json:"clientOrderID"`
}

// Fired reports whether a stop or a target began the exit.
func (e *Exit) Fired() bool { return e.Cause != "" }

// Stop sends no more orders. The first reason stands.
func (e *Exit) Stop(reason string) {
	if e.Stopped == "" {
		e.Stopped = reason
	}
}

// Exiting reports whether the order is the first of an exit that has not ended.
func (o *Order) Exiting() bool {
	return o.Exit != nil && (o.Exit.Summary == nil || !o.Exit.Summary.Status.Final())
}

// HasSummary reports whether the order stands for an exit that its first order did not complete.
func (o *Order) HasSummary() bool { return o.Exit != nil && o.Exit.Summary != nil }

// Shown is the order as callers know it: for the first of an exit, a copy with the totals of all its orders.
func (o *Order) Shown() *Order {
	if !o.HasSummary() {
		return o
	}
	shown, summary := *o, o.Exit.Summary
	shown.Quantity, shown.FilledQuantity, shown.AveragePrice = o.Exit.Quantity, summary.Filled, summary.AveragePrice
	shown.Status, shown.Reason, shown.Refusal = summary.Status, summary.Reason, ""
	if summary.Status == api.Rejected {
		shown.Refusal = o.Exit.Refusal
	}
	return &shown
}

// Name gives the ids by which callers know the order.
func (o *Order) Name() OrderName {
	if o.PartOf != nil {
		return *o.PartOf
	}
	return OrderName{o.OrderID, o.ClientOrderID}
}

// summariseIfIncomplete gives an exit its summary once its first order cannot be all of it.
func (o *Order) summariseIfIncomplete() {
	if o.Exit == nil || o.HasSummary() {
		return
	}
	if o.Quantity.LessThan(o.Exit.Quantity) || o.Status.Final() && o.Status != api.Filled {
		o.Exit.Summary = &ExitSummary{Status: api.Accepted}
	}
}

// Summarise records how an exit stands, and announces a change of its status.
func (l *Ledger) Summarise(first *Order, summary ExitSummary) {
	first.Exit.Summary = &summary
	if first.Exit.Announced != summary.Status {
		first.Exit.Announced = summary.Status
		l.announce(first.Shown())
	}
}

// ExitsInProgress returns the first order of each exit of a position that has not ended.
func (l *Ledger) ExitsInProgress(positionID string) (exits []*Order) {
	for _, o := range l.Orders {
		if o.Exiting() && o.Closes == positionID {
			exits = append(exits, o)
		}
	}
	return exits
}
