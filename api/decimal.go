package api

import "github.com/shopspring/decimal"

// Decimal is an exact price, quantity or amount of cash. On the wire it is a
// JSON number.
type Decimal = decimal.Decimal

func init() { decimal.MarshalJSONWithoutQuotes = true }
