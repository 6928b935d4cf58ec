package broker

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// The reasons of the fills and charges that corporate actions cause.
const (
	DividendReason = "dividend"
	SplitReason    = "split"
)

// Split gives New shares for every Old. Its JSON is a stored format.
type Split struct {
	New, Old api.Decimal
	// Tick and Step are the instrument's.
	Tick, Step api.Decimal
}

func (s Split) String() string { return s.New.String() + "-for-" + s.Old.String() }

// Quantity is what a quantity becomes, rounded down to the step.
func (s Split) Quantity(before api.Decimal) api.Decimal {
	steps, _ := before.Mul(s.New).QuoRem(s.Old.Mul(s.Step), 0)
	return steps.Mul(s.Step)
}

// Price is what a price becomes, at the nearest tick above 0. nil stays nil.
func (s Split) Price(before *api.Decimal) *api.Decimal {
	if before == nil {
		return nil
	}
	ticks := before.Mul(s.Old).DivRound(s.New.Mul(s.Tick), 0)
	return new(decimal.Max(ticks, decimal.NewFromInt(1)).Mul(s.Tick))
}

// Order is what an order's terms become. Its quantity may be 0.
func (s Split) Order(terms api.OrderParams) api.OrderParams {
	terms.Quantity = s.Quantity(terms.Quantity)
	terms.LimitPrice, terms.StopPrice = s.Price(terms.LimitPrice), s.Price(terms.StopPrice)
	terms.StopLoss, terms.TakeProfit = s.Price(terms.StopLoss), s.Price(terms.TakeProfit)
	return terms
}
