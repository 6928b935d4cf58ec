package api

// Flatten gets an account out of the market.
var Flatten = Operation[FlattenRequest, Flattening]{Spec{
	Name: "flatten", Title: "Close everything", Scope: TradingExecute, OpenWorld: true, Effect: changesOrders,
	Description: "Cancels orders, closes positions and reports anything left. Use to exit everything. No limit, halt " +
		"or approval blocks it, and it is safe to repeat. Runs keep running.",
	Example: `{"symbols":"DEMO-FX"}`,
}}

// FlattenRequest is the input of flatten.
type FlattenRequest struct {
	Symbols List `json:"symbols,omitempty" validate:"max=1000,dive,max=128" jsonschema:"Comma-separated. Default all."`
	AccountRef
}

// Flattening is the result of flatten.
type Flattening struct {
	AccountHeader
	Flat      bool           `json:"flat" jsonschema:"Whether the broker confirms that no position or order remains in these symbols."`
	Left      []LeftOpen     `json:"left"`
	Closes    []FlattenClose `json:"closes"`
	Cancelled []string       `json:"cancelled" jsonschema:"The IDs of the cancelled orders."`
	Warnings  []string       `json:"warnings,omitempty"`
}

// FlattenClose is a close that flatten began.
type FlattenClose struct {
	OrderID        string   `json:"orderID"`
	Symbol         string   `json:"symbol"`
	Status         Status   `json:"status"`
	FilledQuantity Decimal  `json:"filledQuantity"`
	AveragePrice   *Decimal `json:"averagePrice"`
}

// LeftOpen is a position or an order that flatten has not ended.
type LeftOpen struct {
	Symbol     string  `json:"symbol"`
	PositionID string  `json:"positionID,omitempty"`
	OrderID    string  `json:"orderID,omitempty"`
	Quantity   Decimal `json:"quantity"`
	Reason     string  `json:"reason"`
}
