package api

import (
	"math/big"
	"strings"

	"github.com/tickside/tickside/api/decimal"
)

// Leg is one part of an order.
type Leg struct {
	Symbol   string  `json:"symbol" validate:"required,max=128"`
	Side     Side    `json:"side" validate:"oneof=buy sell sellShort buyToCover"`
	Quantity Decimal `json:"quantity" validate:"positive" jsonschema:"Contracts × multiplier (usually 100)."`
}

// Signed is the change that the leg makes to a position.
func (l Leg) Signed() Decimal { return l.Side.Direction().Gain(decimal.Zero, l.Quantity) }

// FilledLeg is a leg of an order in the ledger.
type FilledLeg struct {
	Leg
	FilledQuantity Decimal  `json:"filledQuantity"`
	AveragePrice   *Decimal `json:"averagePrice,omitempty"`
	OrderID        string   `json:"orderID,omitempty" jsonschema:"Present if the leg was sent as a separate order."`
}

// Combination gives legs, in whole units, as one order: the purchase of as many
// sets as they have in common, at a price that is one set's net debit.
func Combination(legs []Leg) OrderParams {
	symbols, sets := make([]string, len(legs)), new(big.Int)
	for i, leg := range legs {
		symbols[i] = leg.Symbol
		sets.GCD(nil, nil, sets, leg.Quantity.BigInt())
	}
	return OrderParams{Symbol: strings.Join(symbols, "+"), Side: Buy, Quantity: decimal.NewFromBigInt(sets, 0)}
}

func (r *OrderRequest) checkLegs() *Error {
	switch {
	case r.Type != Market && r.Type != Limit:
		return Errorf(InvalidArgument, "a multi-leg order must be a market or limit order").At("type")
	case countSet(r.StopLoss, r.StopPips, r.TakeProfit, r.TakeProfitPips) > 0:
		return Errorf(
			InvalidArgument,
			"a multi-leg order takes no stop or target: its hedges limit its loss",
		).At("stopLoss")
	}
	return nil
}
