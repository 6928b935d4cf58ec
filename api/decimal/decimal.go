// Package decimal is github.com/shopspring/decimal with one difference: in JSON a Decimal is a bare number.
// That library offers this only through a global variable, which would also change every other user of it.
// Each function and method here does what the library's of the same name does.
package decimal

import (
	"math/big"

	"github.com/shopspring/decimal"
)

type base = decimal.Decimal

// Decimal is an exact number. Its zero value is 0. Methods that neither take nor return one are inherited.
type Decimal struct{ base }

// Zero is 0.
var Zero = Decimal{decimal.Zero}

// MarshalJSON writes every digit, with no quotes and no exponent.
func (d Decimal) MarshalJSON() ([]byte, error) { return []byte(d.String()), nil }

func New(value int64, exp int32) Decimal   { return Decimal{decimal.New(value, exp)} }
func NewFromInt(value int64) Decimal       { return Decimal{decimal.NewFromInt(value)} }
func NewFromFloat(value float64) Decimal   { return Decimal{decimal.NewFromFloat(value)} }
func NewFromFloat32(value float32) Decimal { return Decimal{decimal.NewFromFloat32(value)} }
func NewFromBigInt(value *big.Int, exp int32) Decimal {
	return Decimal{decimal.NewFromBigInt(value, exp)}
}
func RequireFromString(text string) Decimal { return Decimal{decimal.RequireFromString(text)} }

func NewFromString(text string) (Decimal, error) {
	number, err := decimal.NewFromString(text)
	return Decimal{number}, err
}

func (d Decimal) Abs() Decimal   { return Decimal{d.base.Abs()} }
func (d Decimal) Neg() Decimal   { return Decimal{d.base.Neg()} }
func (d Decimal) Floor() Decimal { return Decimal{d.base.Floor()} }
func (d Decimal) Ceil() Decimal  { return Decimal{d.base.Ceil()} }

func (d Decimal) Add(e Decimal) Decimal { return Decimal{d.base.Add(e.base)} }
func (d Decimal) Sub(e Decimal) Decimal { return Decimal{d.base.Sub(e.base)} }
func (d Decimal) Mul(e Decimal) Decimal { return Decimal{d.base.Mul(e.base)} }
func (d Decimal) Div(e Decimal) Decimal { return Decimal{d.base.Div(e.base)} }
func (d Decimal) Mod(e Decimal) Decimal { return Decimal{d.base.Mod(e.base)} }

func (d Decimal) Shift(places int32) Decimal      { return Decimal{d.base.Shift(places)} }
func (d Decimal) Round(places int32) Decimal      { return Decimal{d.base.Round(places)} }
func (d Decimal) RoundUp(places int32) Decimal    { return Decimal{d.base.RoundUp(places)} }
func (d Decimal) RoundDown(places int32) Decimal  { return Decimal{d.base.RoundDown(places)} }
func (d Decimal) RoundCeil(places int32) Decimal  { return Decimal{d.base.RoundCeil(places)} }
func (d Decimal) RoundFloor(places int32) Decimal { return Decimal{d.base.RoundFloor(places)} }
func (d Decimal) Truncate(places int32) Decimal   { return Decimal{d.base.Truncate(places)} }

func (d Decimal) Cmp(e Decimal) int                 { return d.base.Cmp(e.base) }
func (d Decimal) Compare(e Decimal) int             { return d.base.Compare(e.base) }
func (d Decimal) Equal(e Decimal) bool              { return d.base.Equal(e.base) }
func (d Decimal) GreaterThan(e Decimal) bool        { return d.base.GreaterThan(e.base) }
func (d Decimal) GreaterThanOrEqual(e Decimal) bool { return d.base.GreaterThanOrEqual(e.base) }
func (d Decimal) LessThan(e Decimal) bool           { return d.base.LessThan(e.base) }
func (d Decimal) LessThanOrEqual(e Decimal) bool    { return d.base.LessThanOrEqual(e.base) }

func (d Decimal) DivRound(e Decimal, places int32) Decimal {
	return Decimal{d.base.DivRound(e.base, places)}
}

func (d Decimal) QuoRem(e Decimal, places int32) (quotient, remainder Decimal) {
	q, r := d.base.QuoRem(e.base, places)
	return Decimal{q}, Decimal{r}
}

func Min(first Decimal, rest ...Decimal) Decimal {
	return Decimal{decimal.Min(first.base, unwrap(rest)...)}
}
func Max(first Decimal, rest ...Decimal) Decimal {
	return Decimal{decimal.Max(first.base, unwrap(rest)...)}
}
func Sum(first Decimal, rest ...Decimal) Decimal {
	return Decimal{decimal.Sum(first.base, unwrap(rest)...)}
}
func Avg(first Decimal, rest ...Decimal) Decimal {
	return Decimal{decimal.Avg(first.base, unwrap(rest)...)}
}

func unwrap(numbers []Decimal) []base {
	unwrapped := make([]base, len(numbers))
	for i, number := range numbers {
		unwrapped[i] = number.base
	}
	return unwrapped
}
