package api

// Flatten gets an account out of the market.
var Flatten = Operation[FlattenRequest, Flattening]{Spec{
	Name: "flatten", Title: "Close everything", Scope: TradingExecute, OpenWorld: true, Effect: changesOrders,
	Description: "Cancels the orders and closes the positions, in a safe order, and says what is left. " +
		"Call it to get out: no limit, halt or approval blocks it, and it is safe to repeat.",
	Example: `{"symbols":"DEMO-FX"}`,
}}

// FlattenRequest is the input of flatten.
type FlattenRequest struct {
	Symbols List `json:"symbols,omitempty" validate:"max=1000,dive,max=128" jsonschema:"By default all."`
	AccountRef
}

// Flattening is the result of flatten.
type Flattening struct {
	AccountHeader
	Flat      bool           `json:"flat" jsonschema:"The broker shows no position or order in the symbols."`
	Left      []LeftOpen     `json:"left"`
	Closes    []FlattenClose `json:"closes"`
	Cancelled []string       `json:"cancelled" jsonschema:"The ids of the orders."`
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
