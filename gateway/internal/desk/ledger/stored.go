package ledger

import (
	"encoding/json"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/managed"
	"github.com/tickside/tickside/internal/trading/risk"
)

// The JSON of these types is a stored format. Several have the fields of a wire model, so that a conversion is
// all that is needed; if the model changes, that conversion stops compiling and the format stays as it is.

// Order is an entry of the ledger.
type Order struct {
	OrderID       string     `json:"orderID"`
	ClientOrderID string     `json:"clientOrderID"`
	AccountKey    string     `json:"accountKey"`
	Mode          api.Mode   `json:"mode"`
	Status        api.Status `json:"status"` // changed only by Ledger.Transition
	Params
	FilledQuantity api.Decimal  `json:"filledQuantity"`
	AveragePrice   *api.Decimal `json:"averagePrice"`
	Reason         string       `json:"reason,omitempty"`
	Protected      *bool        `json:"protected,omitempty"`
	PositionID     string       `json:"positionID,omitempty"`
	BrokerOrderID  string       `json:"brokerOrderID,omitempty"`
	HeldBy         api.Holder   `json:"heldBy,omitempty"`
	Legs           []Leg        `json:"legs,omitempty"`
	Sizing         *Sizing      `json:"sizing,omitempty"`
	CreatedAt      time.Time    `json:"createdAt"`
	ExpiresAt      *time.Time   `json:"expiresAt,omitempty"`
	Warnings       []string     `json:"warnings,omitempty"`

	Fingerprint string   `json:"fingerprint,omitempty"`
	Requester   string   `json:"requester,omitempty"` // the name of the key that asked
	Tags        []string `json:"tags,omitempty"`
	RunID       string   `json:"runID,omitempty"`
	// Rate is the account's currency per unit of the instrument's, when the order was checked.
	Rate api.Decimal `json:"rate,omitzero"`
	// Closes is the position that an exit reduces; an entry has none.
	Closes string `json:"closes,omitempty"`
	GTT    bool   `json:"gtt,omitempty"`
	// Unsent is set on a trigger that the gateway holds, and on an order that it sends leg by leg.
	Unsent bool `json:"waiting,omitempty"`
	// Triggered is set on such a trigger once it has been sent as a limit order.
	Triggered bool `json:"triggered,omitempty"`
	// FiredAs is the order that a held exit has sent, until that order has ended.
	FiredAs string `json:"fired,omitempty"`
	// ExitReason is stopLoss or takeProfit, on a close that the gateway sent for a level that it held.
	ExitReason string `json:"exitReason,omitempty"`
	// Exit is set on the first order of an exit, and PartOf names that order on each later one.
	Exit   *Exit      `json:"exit,omitempty"`
	PartOf *OrderName `json:"partOf,omitempty"`
	// Undelivered says how a rejected order failed to reach the broker. It is empty if the broker refused it.
	Undelivered Undelivered `json:"undelivered,omitempty"`
	// Repeatable is set on an unknown close of a whole ticket, while the broker still shows that ticket unchanged.
	Repeatable bool `json:"repeatable,omitempty"`
	// UnlistedSince is when the broker stopped listing it as working, while it cannot say how it ended.
	UnlistedSince time.Time `json:"unlistedSince,omitzero"`
	// Suspended is set while a corporate action of unknown ratio may have made its prices wrong.
	Suspended bool `json:"suspended,omitempty"`
	// Asked are its terms as the desk last sent them. They show whether the broker has scaled it for a split.
	Asked *Params `json:"asked,omitempty"`
	// Obsolete is why it must be cancelled: after a split or a flatten, or because its driver says so.
	Obsolete string `json:"obsolete,omitempty"`
	// ModifiedAt is when a caller or a split last changed its terms.
	ModifiedAt time.Time `json:"modifiedAt,omitzero"`
	// External is set on an order that was placed at the broker by other means.
	External bool `json:"external,omitempty"`
	// Identified is set once the broker has said whether such an order is in an option.
	Identified bool `json:"identified,omitempty"`
	// SetByOperator is set when the status comes from settle_order, not from the broker.
	SetByOperator bool `json:"settled,omitempty"`
	// Amendment is set on a change that needs approval, which is not itself an order.
	Amendment *Amendment `json:"amendment,omitempty"`
	// Approval is what the operator is shown, if it has had to wait for one.
	Approval *api.Approval `json:"approval,omitempty"`
	// WiderStop is another entry's stop, of which the operator who is to approve this one has been warned.
	WiderStop *api.Decimal `json:"widerStop,omitempty"`

	// Trades is what it does to options. Reduces marks several legs that are an exit together.
	Trades  []risk.Trade `json:"trades,omitempty"`
	Reduces bool         `json:"reduces,omitempty"`
	// RaisesRisk marks a close that passed the limits as an entry, because it removes a hedge.
	RaisesRisk bool `json:"raisesRisk,omitempty"`

	// Managed are the exits that an entry hands to its position. ManagedQuantity is how much of its fill they count.
	Managed         *managed.Plan `json:"managed,omitempty"`
	ManagedQuantity api.Decimal   `json:"managedQuantity,omitzero"`
	// Cap limits the price at which a trigger enters.
	Cap *managed.Cap `json:"cap,omitempty"`

	Refusal    api.Code    `json:"refusal,omitempty"`
	Violations []Violation `json:"violations,omitempty"`

	SentAt time.Time `json:"sentAt,omitzero"`
	// HeldBefore is the size of its position when it was sent.
	HeldBefore api.Decimal `json:"heldBefore,omitzero"`
	// FilledAt is when a fill was last seen.
	FilledAt time.Time `json:"filledAt,omitzero"`
	// Recorded is the sum of its fills in the broker's history.
	Recorded api.Decimal `json:"booked,omitzero"`
	// InPosition is how much of the fill its position shows. For an entry, the stop has been read back too.
	InPosition api.Decimal `json:"seen,omitzero"`
	// CancelAsked is set once a cancellation may have reached the broker. CancelReason is why, if it was the desk's.
	CancelAsked  bool   `json:"cancelAsked,omitempty"`
	CancelReason string `json:"cancelReason,omitempty"`
	// NotBefore spaces out the desk's own attempts to fire, cancel or resize it.
	NotBefore time.Time `json:"notBefore,omitzero"`

	// unannounced is set while the status is one that was written ahead.
	unannounced bool
}

// Undelivered is a way in which an order fails to reach the broker.
type Undelivered string

// The ways.
const (
	NotSent      Undelivered = "notSent"
	LostOnTheWay Undelivered = "lost"
)

// Params are what an order asks for.
type Params struct {
	Symbol     string          `json:"symbol"`
	Side       api.Side        `json:"side"`
	Type       api.OrderType   `json:"type"`
	Quantity   api.Decimal     `json:"quantity"`
	LimitPrice *api.Decimal    `json:"limitPrice,omitempty"`
	StopPrice  *api.Decimal    `json:"stopPrice,omitempty"`
	StopLoss   *api.Decimal    `json:"stopLoss,omitempty"`
	TakeProfit *api.Decimal    `json:"takeProfit,omitempty"`
	TIF        api.TimeInForce `json:"tif"`
}

// OrderParams converts the parameters to the model that the rest of the gateway uses.
func (p Params) OrderParams() api.OrderParams { return api.OrderParams(p) }

// Leg is one option of an order of several.
type Leg struct {
	Symbol         string       `json:"symbol"`
	Side           api.Side     `json:"side"`
	Quantity       api.Decimal  `json:"quantity"`
	FilledQuantity api.Decimal  `json:"filledQuantity"`
	AveragePrice   *api.Decimal `json:"averagePrice,omitempty"`
	// OrderID is set once the leg has been sent as an order of its own.
	OrderID string `json:"orderID,omitempty"`
}

// Plain is the leg as it was asked for.
func (l Leg) Plain() api.Leg { return api.Leg{Symbol: l.Symbol, Side: l.Side, Quantity: l.Quantity} }

// Sizing shows how riskPct became a quantity.
type Sizing struct {
	Currency       string      `json:"currency"`
	Equity         api.Decimal `json:"equity"`
	RiskBudget     api.Decimal `json:"riskBudget"`
	StopDistance   api.Decimal `json:"stopDistance"`
	ConversionRate api.Decimal `json:"conversionRate"`
	Arithmetic     string      `json:"arithmetic"`
}

// Violation is one rule that an order broke.
type Violation struct {
	Rule    string `json:"rule"`
	Message string `json:"message"`
}

// Amendment is a change that raises risk, or the start of a strategy run. Exactly one field is set.
type Amendment struct {
	// Order and Position are the arguments of modify_order and modify_position, as a caller writes them.
	Order       json.RawMessage `json:"order,omitempty"`
	Position    json.RawMessage `json:"position,omitempty"`
	CancelOrder string          `json:"cancel,omitempty"`
	// Run is what an operator is shown of a run. The run itself is stored apart, and never changes.
	Run *api.RunProposal `json:"run,omitempty"`
}

// Transaction is a fill, a charge, or a change of an order's status.
type Transaction struct {
	Type          string       `json:"type"`
	Time          time.Time    `json:"time"`
	OrderID       string       `json:"orderID,omitempty"`
	ClientOrderID string       `json:"clientOrderID,omitempty"`
	PositionID    string       `json:"positionID,omitempty"`
	Symbol        string       `json:"symbol,omitempty"`
	Side          api.Side     `json:"side,omitempty"`
	Status        api.Status   `json:"status,omitempty"`
	Quantity      *api.Decimal `json:"quantity,omitempty"`
	Price         *api.Decimal `json:"price,omitempty"`
	Commission    *api.Decimal `json:"commission,omitempty"`
	RealizedPnl   *api.Decimal `json:"realizedPnl,omitempty"`
	Reason        string       `json:"reason,omitempty"`
}

// AuditEntry is one request or decision.
type AuditEntry struct {
	Time       time.Time       `json:"time"`
	AccountKey string          `json:"accountKey"`
	Mode       api.Mode        `json:"mode"`
	Key        string          `json:"key,omitempty"`
	Surface    api.Surface     `json:"surface"`
	RequestID  string          `json:"requestID,omitempty"`
	Action     string          `json:"action"`
	Arguments  json.RawMessage `json:"arguments,omitempty"`
	OrderID    string          `json:"orderID,omitempty"`
	Decision   string          `json:"decision"`
}
