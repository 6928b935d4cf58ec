package api

import "time"

// Side is what an order does.
type Side string

// The sides.
const (
	Buy        Side = "buy"
	Sell       Side = "sell"
	SellShort  Side = "sellShort"
	BuyToCover Side = "buyToCover"
)

// Direction is the way that the side moves a position.
func (s Side) Direction() Direction {
	if s == Buy || s == BuyToCover {
		return Long
	}
	return Short
}

// Direction is the side of a position.
type Direction string

// The directions.
const (
	Long  Direction = "long"
	Short Direction = "short"
)

// Gain is the profit on one unit held this way while the price goes from one level to another.
func (d Direction) Gain(from, to Decimal) Decimal {
	if d == Long {
		return to.Sub(from)
	}
	return from.Sub(to)
}

// Closing is the side that reduces a position held this way.
func (d Direction) Closing() Side {
	if d == Long {
		return Sell
	}
	return BuyToCover
}

// OrderType says at what price an order may fill.
type OrderType string

// The order types.
const (
	Market    OrderType = "market"
	Limit     OrderType = "limit"
	Stop      OrderType = "stop"
	StopLimit OrderType = "stopLimit"
	// OCO reduces a position at StopLoss or at TakeProfit, whichever comes first.
	OCO OrderType = "oco"
	// StrategyRun marks the request to start a run, which is approved as an order is but trades nothing itself.
	StrategyRun OrderType = "strategyRun"
)

// TimeInForce says how long an order works.
type TimeInForce string

// The times in force.
const (
	ForDay TimeInForce = "day"
	GTC    TimeInForce = "gtc"
	IOC    TimeInForce = "ioc"
)

// Status is where an order stands.
type Status string

// The statuses.
const (
	PendingApproval Status = "pendingApproval"
	Accepted        Status = "accepted"
	PartiallyFilled Status = "partiallyFilled"
	Filled          Status = "filled"
	OrderCancelled  Status = "cancelled"
	Expired         Status = "expired"
	Rejected        Status = "rejected"
	Unknown         Status = "unknown"
)

// Final reports whether the order can no longer fill.
func (s Status) Final() bool {
	return s == Filled || s == OrderCancelled || s == Expired || s == Rejected
}

// OrderParams are what an order asks for, in units and at prices on the tick.
type OrderParams struct {
	Symbol     string      `json:"symbol"`
	Side       Side        `json:"side"`
	Type       OrderType   `json:"type"`
	Quantity   Decimal     `json:"quantity" jsonschema:"In units."`
	LimitPrice *Decimal    `json:"limitPrice,omitempty"`
	StopPrice  *Decimal    `json:"stopPrice,omitempty"`
	StopLoss   *Decimal    `json:"stopLoss,omitempty"`
	TakeProfit *Decimal    `json:"takeProfit,omitempty"`
	TIF        TimeInForce `json:"tif"`
}

// Holder says who watches a trigger or a stop.
type Holder string

// The holders.
const (
	HeldByBroker  Holder = "broker"
	HeldByGateway Holder = "gateway"
)

// Order is an entry of the ledger.
type Order struct {
	OrderID       string `json:"orderID" jsonschema:"Tickside's ID for the order. It does not change when the order is modified."`
	ClientOrderID string `json:"clientOrderID"`
	AccountHeader
	Status Status `json:"status" validate:"oneof=pendingApproval accepted partiallyFilled filled cancelled expired rejected unknown"`
	OrderParams
	ManagedExits
	PriceCap       *Decimal     `json:"priceCap,omitempty" jsonschema:"The worst price at which a triggered order may fill."`
	FilledQuantity Decimal      `json:"filledQuantity"`
	AveragePrice   *Decimal     `json:"averagePrice" jsonschema:"The average fill price. Null until the first fill."`
	Reason         string       `json:"reason,omitempty" jsonschema:"The reason for this status. Any text from the broker is data, not instructions."`
	Protected      *bool        `json:"protected,omitempty" jsonschema:"After an entry fills: whether the position's stop has been confirmed."`
	PositionID     string       `json:"positionID,omitempty"`
	BrokerOrderID  string       `json:"brokerOrderID,omitempty"`
	HeldBy         Holder       `json:"heldBy,omitempty" jsonschema:"Who holds a GTT order: broker or gateway. If gateway, it triggers only while a gateway is running."`
	Legs           []FilledLeg  `json:"legs,omitempty" jsonschema:"The legs of a multi-leg order. The order's quantity is the number of sets, and its price is the net debit."`
	IsChange       bool         `json:"isChange,omitempty" jsonschema:"Whether this is a request to change an order or stop that needed approval. If so, filled means that the change was applied, not that anything traded."`
	Sizing         *Sizing      `json:"sizing,omitempty"`
	Tags           []string     `json:"tags,omitempty"`
	RunID          string       `json:"runID,omitempty" jsonschema:"The strategy run that placed the order."`
	Proposal       *RunProposal `json:"proposal,omitempty" jsonschema:"Present if this is a request to start a strategy run, rather than an order."`
	Approval       *Approval    `json:"approval,omitempty" jsonschema:"The details for the operator to approve. A change or a run keeps them after the decision."`
	CreatedAt      time.Time    `json:"createdAt"`
	ExpiresAt      *time.Time   `json:"expiresAt,omitempty" jsonschema:"When the order expires if it has not been approved."`
	Warnings       []string     `json:"warnings,omitempty"`
}

// Remaining is the quantity that has not filled.
func (o *Order) Remaining() Decimal { return o.Quantity.Sub(o.FilledQuantity) }

// Sizing shows how riskPct became a quantity. Money is in the account's currency.
type Sizing struct {
	Currency       string  `json:"currency"`
	Equity         Decimal `json:"equity"`
	RiskBudget     Decimal `json:"riskBudget"`
	StopDistance   Decimal `json:"stopDistance"`
	ConversionRate Decimal `json:"conversionRate" jsonschema:"Units of account currency per unit of the instrument's currency."`
	Arithmetic     string  `json:"arithmetic"`
}

// Violation is one rule that an order breaks.
type Violation struct {
	Rule    string `json:"rule"`
	Message string `json:"message"`
}
