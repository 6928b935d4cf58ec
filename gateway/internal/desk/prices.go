package desk

import (
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// touch returns the price at which a position is opened that way now, and the one at which it is closed.
func touch(quote api.Quote, direction api.Direction) (opening, closing api.Decimal) {
	if direction == api.Long {
		return quote.Ask, quote.Bid
	}
	return quote.Bid, quote.Ask
}

// worstFill is the least favourable price that the terms allow, gaps aside. Risk is measured from it.
func worstFill(terms api.Terms, quote api.Quote) api.Decimal {
	market, _ := touch(quote, terms.Side.Direction())
	switch {
	case terms.LimitPrice != nil:
		return *terms.LimitPrice
	case terms.StopPrice != nil && terms.Side.Direction().Gain(market, *terms.StopPrice).IsPositive():
		return *terms.StopPrice
	}
	return market
}

// firstFill is the price at which the order would trade first: the market's, if it is already through it.
func firstFill(terms api.Terms, quote api.Quote) (price api.Decimal, atOnce bool) {
	direction := terms.Side.Direction()
	market, _ := touch(quote, direction)
	switch {
	case terms.StopPrice != nil && direction.Gain(market, *terms.StopPrice).IsPositive():
		return *terms.StopPrice, false
	case terms.LimitPrice != nil && direction.Gain(*terms.LimitPrice, market).IsPositive():
		return *terms.LimitPrice, false
	}
	return market, true
}

// onTick rounds a price to the nearest tick.
func onTick(price *api.Decimal, tick api.Decimal) *api.Decimal {
	if price == nil {
		return nil
	}
	return new(price.DivRound(tick, 0).Mul(tick))
}

// limitOnTick never rounds a limit to a worse price, once a float's tail is taken off.
func limitOnTick(price *api.Decimal, tick api.Decimal, direction api.Direction) *api.Decimal {
	if price == nil {
		return nil
	}
	ticks := price.DivRound(tick, 4)
	if direction == api.Long {
		return new(ticks.Floor().Mul(tick))
	}
	return new(ticks.Ceil().Mul(tick))
}

// smallestOrder is the least quantity that is on the step.
func smallestOrder(instrument api.Instrument) api.Decimal {
	return decimal.Max(instrument.MinQuantity, instrument.Step).Div(instrument.Step).Ceil().Mul(instrument.Step)
}

// units turns a quantity or a number of lots into units, and refuses what is off the step.
func units(instrument api.Instrument, quantity, lots *api.Decimal) (api.Decimal, error) {
	asked, unit, field := quantity, decimal.NewFromInt(1), "quantity"
	if lots != nil {
		asked, unit, field = lots, instrument.LotSize, "lots"
	}
	if !unit.IsPositive() {
		return decimal.Zero, api.Errorf(api.InvalidArgument, "the lot size of %s is unknown; give quantity in units", instrument.Symbol).At(field)
	}
	total, least := asked.Mul(unit), smallestOrder(instrument)
	below := sizing.Quantity(total, decimal.NewFromInt(1), instrument.Step)
	if below.Equal(total) && !total.LessThan(least) {
		return total, nil
	}
	valid := "the smallest is " + least.Div(unit).String()
	if !below.LessThan(least) {
		valid = fmt.Sprintf("the nearest valid are %s and %s", below.Div(unit), below.Add(instrument.Step).Div(unit))
	}
	return total, api.Errorf(api.InvalidArgument, "%s %s is off the step: %s trades in steps of %s units, and a lot is %s units; %s",
		field, asked, instrument.Symbol, instrument.Step, instrument.LotSize, valid).At(field)
}
