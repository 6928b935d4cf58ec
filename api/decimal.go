package api

import "github.com/tickside/tickside/api/decimal"

// Decimal is an exact price, quantity or amount of cash. On the wire it is a
// JSON number.
type Decimal = decimal.Decimal

// SamePrice reports whether two optional prices are equal, or both absent.
func SamePrice(a, b *Decimal) bool { return a == b || a != nil && b != nil && a.Equal(*b) }
