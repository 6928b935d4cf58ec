package risk

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// Every amount in this file is in the account's currency.

// openingQuantity is how much of the order is left after it has closed what it nets against.
// One that rests counts in full, as that position may have gone by the time it fills.
func (c *check) openingQuantity() api.Decimal {
	if held := c.opposite(c.Symbol, c.Side); held != nil && (c.Closes != "" || Immediate(c.OrderParams)) {
		return decimal.Max(decimal.Zero, c.Unfilled().Sub(c.uncommitted(held, c.Replaces)))
	}
	return c.Unfilled()
}

// overpayment is how much worse than its options' prices a limit lets the order fill.
func (o *Order) overpayment() api.Decimal {
	limit := o.fillTerms().LimitPrice
	if limit == nil || o.Instrument.Option == nil {
		return decimal.Zero
	}
	atLimit := signed(o.Side, o.Unfilled()).Mul(*limit)
	return decimal.Max(decimal.Zero, atLimit.Sub(holdings(o.OptionTrades()).Debit())).Mul(o.Rate)
}

// inAccountCurrency converts a figure about options, and adds what a limit price lets the order overpay.
func (o *Order) inAccountCurrency(amount api.Decimal) api.Decimal {
	return amount.Mul(o.Rate).Add(o.overpayment())
}

// addedMargin is what the order adds to the account's margin.
func (c *check) addedMargin() api.Decimal {
	if c.Instrument.Option == nil && c.Closes == "" {
		return c.marginOf(c.fillTerms(), c.openingQuantity())
	}
	return c.inAccountCurrency(c.effect.Margin.Added)
}

// value is that of the order alone. A premium says little of a sale, so options are worth at least their margin.
func (o *Order) value() api.Decimal {
	margin := o.inAccountCurrency(holdings(o.OptionTrades()).Margin())
	if o.Legs != nil {
		return margin
	}
	return decimal.Max(margin, o.valueOf(o.fillTerms(), o.Quantity))
}

// resultingValue is what maxOrderValue and approval judge: the value of the position that the order would
// leave, working entries included. So an order gains nothing by being split.
func (c *check) resultingValue() api.Decimal {
	var value api.Decimal
	if c.Closes == "" {
		value = c.value()
	}
	if c.Closes == "" && c.Legs == nil {
		value = decimal.Max(value, c.valueOf(c.fillTerms(), c.openingQuantity()).Add(c.valueHeld()))
	}
	if c.effect.RaisesRisk() || c.effect.Risk.Added.IsPositive() {
		value = decimal.Max(value, c.inAccountCurrency(c.effect.Margin.Total))
	}
	return decimal.Max(value, c.effect.Unhedged.Mul(c.Rate), c.ifAssigned)
}

// valueHeld is the value of the positions and other working entries in the order's symbol and direction.
func (c *check) valueHeld() (value api.Decimal) {
	atMarket := api.OrderParams{Side: c.Side, Type: api.Market}
	for _, p := range c.Positions {
		if sameSymbol(p.Symbol, c.Symbol) && p.Side == c.direction() {
			value = value.Add(c.valueOf(atMarket, p.Quantity))
		}
	}
	for _, w := range c.entries(c.Symbol, c.direction(), c.Replaces) {
		value = value.Add(c.valueOf(w.fillTerms(), w.Outstanding))
	}
	return value
}
