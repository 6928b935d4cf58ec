package risk

import (
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// AfterFill estimates the account once a market order in one symbol has filled, without costs.
// The order either only reduces a position or only adds to one, and the account nets.
func (a *Account) AfterFill(o *Order) *Account {
	after := *a
	after.Positions = slices.Clone(a.Positions)
	price := MarketPrice(o.Quote, o.direction())
	paidInFull := !o.Instrument.Leverage.GreaterThan(decimal.NewFromInt(1))
	if paidInFull {
		after.Balances.Cash = a.Balances.Cash.Sub(signed(o.Side, o.Quantity).Mul(price).Mul(o.Rate))
	}
	p := after.netPosition(o.Symbol, o.direction())
	change, margin := o.Quantity, o.marginOf(o.OrderParams, o.Quantity)
	if o.Closes != "" {
		p = after.Position(o.Closes)
		change, margin = change.Neg(), p.Margin.Mul(change).Div(p.Quantity).Neg()
	} else if p == nil {
		after.Positions = append(after.Positions, Position{
			Position: api.Position{
				PositionID: o.Symbol, Symbol: o.Symbol, Side: o.direction(), AveragePrice: price, CurrentPrice: price,
			},
			Class: o.Instrument.AssetClass, Option: o.Instrument.Option, Rate: o.Rate,
			Holding: paidInFull && o.direction() == api.Long,
		})
		p = &after.Positions[len(after.Positions)-1]
	}
	p.Quantity, p.Margin = p.Quantity.Add(change), p.Margin.Add(margin)
	after.Balances.Available = a.Balances.Available.Sub(margin)
	after.Positions = slices.DeleteFunc(after.Positions, func(p Position) bool { return p.Quantity.IsZero() })
	return &after
}
