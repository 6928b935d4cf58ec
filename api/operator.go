package api

import (
	"encoding/json"
	"time"
)

// The operations for the person in charge, which the gateway runs.
var (
	ApproveOrder = Operation[DecisionRequest, Order]{
		Spec{
			Name:      "approve_order",
			Title:     "Approve an order",
			Scope:     Operator,
			OpenWorld: true,
			Effect:    changesOrders,
			Description: "Rechecks a pending order against the risk limits, then sends it. Use after reviewing the " +
				"order in get_orders.",
			Example: `{"orderID":"T7K2M4QX9ABCD"}`,
		},
	}
	RejectOrder = Operation[DecisionRequest, Order]{
		Spec{
			Name:        "reject_order",
			Title:       "Reject an order",
			Scope:       Operator,
			Effect:      Effect{Writes: true, Destructive: true},
			Description: "Rejects an order that is pending approval. Use when the order should not be sent.",
			Example:     `{"orderID":"T7K2M4QX9ABCD","reason":"Too large."}`,
		},
	}
	SettleOrder = Operation[SettleRequest, Order]{
		Spec{
			Name:      "settle_order",
			Title:     "Settle an unknown order",
			Scope:     Operator,
			OpenWorld: true,
			Effect:    Effect{Writes: true, Destructive: true},
			Description: "Records the outcome of an order whose status is unknown. Use only after checking the " +
				"broker's own records.",
			Example: `{"orderID":"T7K2M4QX9ABCD","status":"rejected"}`,
		},
	}
	ResumeTrading = Operation[ResumeRequest, SystemStatus]{
		Spec{
			Name:      "resume_trading",
			Title:     "Resume trading",
			Scope:     Operator,
			OpenWorld: true,
			Effect:    Effect{Writes: true},
			Description: "Lifts a trading halt. A loss limit that is still exceeded stays in force. Use after the " +
				"cause has been fixed.",
			Example: `{"reason":"The prices are right again."}`,
		},
	}
	GetAuditLog = Operation[AuditQuery, AuditLog]{Spec{
		Name: "get_audit_log", Title: "Get the audit log", Scope: Operator,
		Description: "Lists who requested what and the outcome, newest first. Use to review what agents have done.",
		Example:     `{"limit":10}`,
	}}
)

// DecisionRequest is the input of approve_order and reject_order.
type DecisionRequest struct {
	OrderID string `json:"orderID" validate:"required,max=128"`
	Reason  string `json:"reason,omitempty" validate:"max=500"`
	AccountRef
}

// SettleRequest is the input of settle_order.
type SettleRequest struct {
	DecisionRequest
	Status         Status   `json:"status" validate:"oneof=filled cancelled rejected expired" jsonschema:"Use rejected if the broker never received the order."`
	FilledQuantity *Decimal `json:"filledQuantity,omitempty" validate:"omitnil,positive" jsonschema:"The quantity filled, if the order was partially filled."`
	AveragePrice   *Decimal `json:"averagePrice,omitempty" validate:"omitnil,positive"`
}

// ResumeRequest is the input of resume_trading.
type ResumeRequest struct {
	AccountKey string `json:"accountKey,omitempty" validate:"max=128" jsonschema:"Omit to resume all accounts."`
	Reason     string `json:"reason,omitempty" validate:"max=500"`
}

// AuditQuery is the input of get_audit_log.
type AuditQuery struct {
	AccountKey string `json:"accountKey,omitempty" validate:"max=128" jsonschema:"Omit for all accounts."`
	Cursor     Cursor `json:"cursor,omitempty" jsonschema:"The nextCursor of the previous response."`
	Page
}

// AuditLog is the result of get_audit_log.
type AuditLog struct {
	Entries    []AuditEntry `json:"entries"`
	NextCursor Cursor       `json:"nextCursor,omitempty" jsonschema:"Present when there are older entries; pass it as cursor."`
}

// AuditEntry is one request or decision.
type AuditEntry struct {
	Time time.Time `json:"time"`
	AccountHeader
	Key       string          `json:"key,omitempty" jsonschema:"The name of the caller's API key, if any."`
	Surface   Surface         `json:"surface" jsonschema:"The interface that the call used. desk means an automatic action by the gateway."`
	RequestID string          `json:"requestID,omitempty"`
	Action    string          `json:"action"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	OrderID   string          `json:"orderID,omitempty"`
	Decision  string          `json:"decision"`
}
