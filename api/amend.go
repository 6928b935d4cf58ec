package api

import (
	"cmp"
	"strings"
)

// Exits changes a stop and a target. One that is left out stays.
type Exits struct {
	StopLoss     *Decimal `json:"stopLoss,omitempty" validate:"omitnil,positive"`
	TakeProfit   *Decimal `json:"takeProfit,omitempty" validate:"omitnil,positive"`
	RemoveStop   bool     `json:"removeStop,omitempty"`
	RemoveTarget bool     `json:"removeTarget,omitempty"`
}

func (e *Exits) checkExits() *Error {
	switch {
	case e.StopLoss != nil && e.RemoveStop:
		return Errorf(InvalidArgument, "give stopLoss or removeStop, not both").At("removeStop")
	case e.TakeProfit != nil && e.RemoveTarget:
		return Errorf(InvalidArgument, "give takeProfit or removeTarget, not both").At("removeTarget")
	}
	return nil
}

// ModifyOrderRequest is the input of modify_order.
type ModifyOrderRequest struct {
	OrderID    string      `json:"orderID" validate:"required,max=128"`
	Quantity   *Decimal    `json:"quantity,omitempty" validate:"omitnil,positive" jsonschema:"New total, in units."`
	Lots       *Decimal    `json:"lots,omitempty" validate:"omitnil,positive"`
	Type       OrderType   `json:"type,omitempty" validate:"omitempty,oneof=market limit stop stopLimit"`
	LimitPrice *Decimal    `json:"limitPrice,omitempty" validate:"omitnil,positive"`
	StopPrice  *Decimal    `json:"stopPrice,omitempty" validate:"omitnil,positive"`
	TIF        TimeInForce `json:"tif,omitempty" validate:"omitempty,oneof=day gtc"`
	Exits
	AccountRef
}

func (r *ModifyOrderRequest) check() *Error {
	switch {
	case countSet(r.Quantity, r.Lots) > 1:
		return Errorf(InvalidArgument, "give quantity or lots, not both").At("lots")
	case *r == ModifyOrderRequest{OrderID: r.OrderID, AccountRef: r.AccountRef}:
		return Errorf(InvalidArgument, "nothing to change; give a price, a quantity, tif, stopLoss or takeProfit")
	}
	return r.checkExits()
}

// CancelRequest is the input of cancel_order.
type CancelRequest struct {
	OrderID List `json:"orderID" validate:"required,max=100,dive,max=128" jsonschema:"One or more, comma-separated."`
	AccountRef
}

// Cancellation is the result of cancel_order. It fails as a whole only if no order could be cancelled.
type Cancellation struct {
	AccountHeader
	Orders []Order        `json:"orders"`
	Failed []OrderProblem `json:"failed,omitempty"`
}

// OrderProblem says why an order was not cancelled.
type OrderProblem struct {
	OrderID string `json:"orderID"`
	Code    Code   `json:"code"`
	Reason  string `json:"reason"`
}

// PositionRef names a position.
type PositionRef struct {
	PositionID string `json:"positionID,omitempty" validate:"max=128" jsonschema:"Or pass symbol."`
	Symbol     string `json:"symbol,omitempty" validate:"max=128"`
}

func (p *PositionRef) checkRef() *Error {
	if *p == (PositionRef{}) {
		return Errorf(InvalidArgument, "give positionID or symbol").At("positionID")
	}
	return nil
}

// ModifyPositionRequest is the input of modify_position.
type ModifyPositionRequest struct {
	PositionRef
	Exits
	ManagedExits
	ManagedRemovals
	AccountRef
}

func (r *ModifyPositionRequest) check() *Error {
	if r.Exits == (Exits{}) && !r.Given() && r.ManagedRemovals == (ManagedRemovals{}) {
		return Errorf(InvalidArgument,
			"nothing to change; give stopLoss, takeProfit, trail, breakEvenAtR or targets, or remove one")
	}
	return cmp.Or(r.checkRef(), r.checkExits(), r.checkRemovals(&r.ManagedExits),
		r.checkManaged(!r.RemoveStop, r.TakeProfit != nil))
}

// PositionChange is the result of modify_position: the position as read back.
type PositionChange struct {
	AccountHeader
	Position
	Pending  *Order   `json:"pending,omitempty" jsonschema:"Present if the change is pending approval and has not been applied."`
	Warnings []string `json:"warnings,omitempty"`
}

// CloseRequest is the input of close_position.
type CloseRequest struct {
	PositionRef
	Quantity *Decimal `json:"quantity,omitempty" validate:"omitnil,positive" jsonschema:"In units. Default all."`
	Lots     *Decimal `json:"lots,omitempty" validate:"omitnil,positive"`
	Percent  *float64 `json:"percent,omitempty" validate:"omitnil,gt=0,max=100" details:"The percent of the position to close."`
	Idempotency
}

func (r *CloseRequest) check() *Error {
	if countSet(r.Quantity, r.Lots) > 1 {
		return Errorf(InvalidArgument, "give quantity or lots, not both").At("lots")
	}
	if r.Percent != nil && countSet(r.Quantity, r.Lots) > 0 {
		return Errorf(InvalidArgument, "give only one of quantity, lots and percent").At("percent")
	}
	return r.checkRef()
}

// Fingerprint implements Idempotent.
func (r *CloseRequest) Fingerprint() string {
	plain := *r
	plain.Idempotency, plain.Symbol = Idempotency{}, strings.ToUpper(r.Symbol)
	return fingerprint(ClosePosition.Name, plain)
}
