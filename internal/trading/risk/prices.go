package risk

import (
	"cmp"
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// MarketPrice is the price at which a trade that way is done now: the ask for a purchase, the bid for a sale.
func MarketPrice(quote api.Quote, direction api.Direction) api.Decimal {
	if direction == api.Long {
		return quote.Ask
	}
	return quote.Bid
}

// closingPrice is the price at which a position is closed now.
func closingPrice(quote api.Quote, held api.Direction) api.Decimal {
	return MarketPrice(quote, held.Closing().Direction())
}

// worstFill is the least favourable price that the terms allow, gaps aside. Risk is measured from it.
func worstFill(terms api.OrderParams, quote api.Quote) api.Decimal {
	market := MarketPrice(quote, terms.Side.Direction())
	switch {
	case terms.LimitPrice != nil:
		return *terms.LimitPrice
	case terms.StopPrice != nil && terms.Side.Direction().Gain(market, *terms.StopPrice).IsPositive():
		return *terms.StopPrice
	}
	return market
}

// capped returns a stop order's terms with its price cap, which may be nil, as their limit.
func capped(terms api.OrderParams, priceCap *api.Decimal) api.OrderParams {
	terms.LimitPrice = cmp.Or(terms.LimitPrice, priceCap)
	return terms
}

// fillTerms are the terms from which the order's worst fill is worked out.
func (o *Order) fillTerms() api.OrderParams { return capped(o.OrderParams, o.PriceCap) }

func (w *WorkingOrder) fillTerms() api.OrderParams { return capped(w.OrderParams, w.PriceCap) }

// firstFill is the price at which the order would trade first: the market's, if it is already through it.
func firstFill(terms api.OrderParams, quote api.Quote) (price api.Decimal, atOnce bool) {
	direction := terms.Side.Direction()
	market := MarketPrice(quote, direction)
	switch {
	case terms.StopPrice != nil && direction.Gain(market, *terms.StopPrice).IsPositive():
		return *terms.StopPrice, false
	case terms.LimitPrice != nil && direction.Gain(*terms.LimitPrice, market).IsPositive():
		return *terms.LimitPrice, false
	}
	return market, true
}

// EntryPrice is the price at which an order is expected to fill.
func EntryPrice(terms api.OrderParams, quote api.Quote) api.Decimal {
	price, _ := firstFill(terms, quote)
	return price
}

// onTick rounds a price to the nearest tick.
func onTick(price *api.Decimal, tick api.Decimal) *api.Decimal {
	if price == nil {
		return nil
	}
	return new(price.DivRound(tick, 0).Mul(tick))
}

// limitOnTick never rounds a limit to a worse price, apart from floating-point error.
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

// Units turns a quantity or a number of lots into units, and refuses what is off the step.
func Units(instrument api.Instrument, quantity, lots *api.Decimal) (api.Decimal, error) {
	asked, unit, field := quantity, decimal.NewFromInt(1), "quantity"
	if lots != nil {
		asked, unit, field = lots, instrument.LotSize, "lots"
	}
	if !unit.IsPositive() {
		return decimal.Zero, api.Errorf(api.InvalidArgument,
			"the lot size of %s is unknown; give quantity in units", instrument.Symbol).At(field)
	}
	total, least := asked.Mul(unit), smallestOrder(instrument)
	below := sizing.Quantity(total, decimal.NewFromInt(1), instrument.Step)
	if below.Equal(total) && !total.LessThan(least) {
		return total, nil
	}
	valid := "the smallest is " + least.Div(unit).String()
	if !below.LessThan(least) {
		valid = fmt.Sprintf("the nearest valid sizes are %s and %s",
			below.Div(unit), below.Add(instrument.Step).Div(unit))
	}
	return total, api.Errorf(api.InvalidArgument,
		"%s %s is not a valid size: %s trades in steps of %s units, and a lot is %s units; %s",
		field, asked, instrument.Symbol, instrument.Step, instrument.LotSize, valid).At(field)
}

// signed is a quantity that is below 0 for a sale.
func signed(side api.Side, quantity api.Decimal) api.Decimal {
	return api.Leg{Side: side, Quantity: quantity}.Signed()
}

// Immediate reports whether an order on those terms never rests.
func Immediate(terms api.OrderParams) bool { return terms.Type == api.Market || terms.TIF == api.IOC }

// HasBracket reports whether an order has a stop or a target.
func HasBracket(terms api.OrderParams) bool { return terms.StopLoss != nil || terms.TakeProfit != nil }

// ProtectiveStop is the level at which an exit cuts its position's loss, if it does.
func ProtectiveStop(exit api.OrderParams) *api.Decimal {
	if exit.Type == api.OCO {
		return exit.StopLoss
	}
	return exit.StopPrice
}

// Looser reports whether stop a lets a position lose more than stop b. No stop is the loosest.
func Looser(held api.Direction, a, b *api.Decimal) bool {
	return b != nil && (a == nil || held.Gain(*a, *b).IsPositive())
}

// Tighter returns the stop that lets a position lose less.
func Tighter(held api.Direction, a, b *api.Decimal) *api.Decimal {
	if Looser(held, a, b) {
		return b
	}
	return a
}

// wider returns the looser of two stops, ignoring one that is nil.
func wider(held api.Direction, a, b *api.Decimal) *api.Decimal {
	if a == nil || b != nil && Looser(held, b, a) {
		return b
	}
	return a
}
