package desk

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// An exit's limit starts this far through the market, as a fraction of the price: inside exchanges' price bands,
// and wider for an option. The distance doubles each time that a limit has rested, up to mostWidenings times.
var (
	limitDistance       = decimal.New(5, -3)
	optionLimitDistance = decimal.New(5, -2)
)

const mostWidenings = 4

// marketableLimit prices a limit that should close a position at once. It is nil if the tick is not known.
func marketableLimit(position broker.Position, market broker.InstrumentQuote, reprices int) *api.Decimal {
	tick, quote := market.Instrument.Tick, market.Quote
	direction := position.Side.Closing().Direction()
	reference := firstPositive(risk.MarketPrice(quote, direction), quote.Last, risk.MarketPrice(quote, position.Side),
		position.CurrentPrice, position.AveragePrice)
	if !tick.IsPositive() || !reference.IsPositive() {
		return nil
	}
	return new(priceThrough(reference, tick, direction, position.Option != nil, reprices))
}

// priceThrough is the limit of an order that should trade at once at about the reference price.
func priceThrough(reference, tick api.Decimal, direction api.Direction, isOption bool, reprices int) api.Decimal {
	distance := limitDistance
	if isOption {
		distance = optionLimitDistance
	}
	through := reference.Mul(distance).Mul(decimal.NewFromInt(1 << min(reprices, mostWidenings)))
	if direction == api.Long {
		return reference.Add(through).Div(tick).Ceil().Mul(tick)
	}
	return decimal.Max(reference.Sub(through).Div(tick).Floor().Mul(tick), tick)
}

func firstPositive(prices ...api.Decimal) api.Decimal {
	for _, price := range prices {
		if price.IsPositive() {
			return price
		}
	}
	return decimal.Zero
}

// largestOrder cuts a quantity to what the broker takes in one order, on the step.
func largestOrder(terms broker.InstrumentQuote, quantity api.Decimal) api.Decimal {
	most, step := terms.MaxOrder, terms.Instrument.Step
	if step.IsPositive() {
		most = most.Sub(most.Mod(step))
	}
	if !most.IsPositive() || !quantity.GreaterThan(most) {
		return quantity
	}
	// What is left must not be too small for an order of its own.
	least := terms.Instrument.MinQuantity
	if quantity.Sub(most).LessThan(least) && !quantity.Sub(least).LessThan(least) {
		return quantity.Sub(least)
	}
	return most
}
