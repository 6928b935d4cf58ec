package options

import (
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/indicators"
)

const (
	moneyPlaces, breakEvenPlaces = 2, 4
	// modelSteps is how many prices are tried between two strikes, where an option has time left.
	modelSteps = 50
)

// curve is a book's profit at its first expiration, by the price of the underlying.
type curve struct {
	profitAt func(spot api.Decimal) api.Decimal
	// prices rise from 0. The profit is straight, or nearly, between them and beyond the last.
	prices []api.Decimal
	// slope is the profit for each rise of 1 beyond the last price.
	slope api.Decimal
}

// ProfitAt is the profit if all the options expire with the underlying at spot.
func (b Book) ProfitAt(spot api.Decimal) api.Decimal { return b.payoffAt(spot).Sub(b.value()) }

// strikes lists 0 and each strike, in rising order.
func (b Book) strikes() []api.Decimal {
	points := slices.DeleteFunc(b.turningPoints(), farPrice.Equal)
	slices.SortFunc(points, api.Decimal.Cmp)
	return points
}

// FirstExpiration is the terms of an option that expires first, and whether any other expires later.
func (b Book) FirstExpiration() (terms *api.OptionTerms, outlasted bool) {
	first, later := b.byExpiration().splitFirstExpiration()
	return first[0].Terms, len(later) > 0
}

// curve values a holding by its model, if it has one, and otherwise as if it expired.
func (b Book) curve(models map[*api.OptionTerms]Model) curve {
	c := curve{profitAt: b.ProfitAt, prices: b.strikes(), slope: b.netUnits(api.Call).Add(b.underlying())}
	if len(models) == 0 {
		return c
	}
	c.profitAt = func(spot api.Decimal) api.Decimal {
		profit := b.ProfitAt(spot)
		for _, h := range b {
			if model, ok := models[h.Terms]; ok {
				model.Spot = max(spot.InexactFloat64(), math.SmallestNonzeroFloat32)
				timeValue := decimal.NewFromFloat(model.Price()).Round(figurePlaces).Sub(h.worthAt(spot))
				profit = profit.Add(h.Quantity.Mul(timeValue))
			}
		}
		return profit
	}
	ends := append(slices.Clip(c.prices), c.prices[len(c.prices)-1].Shift(1))
	c.prices = []api.Decimal{decimal.Zero}
	for i, end := range ends[1:] {
		step := end.Sub(ends[i]).Div(decimal.NewFromInt(modelSteps))
		for left := int64(modelSteps - 1); left >= 0; left-- {
			c.prices = append(c.prices, end.Sub(step.Mul(decimal.NewFromInt(left))))
		}
	}
	return c
}

// crossing finds by bisection where the profit leaves the sign that it has at low.
func (c curve) crossing(low, high api.Decimal) api.Decimal {
	sign, half := c.profitAt(low).Sign(), decimal.New(5, -1)
	for high.Sub(low).GreaterThan(decimal.New(1, -figurePlaces+1)) {
		middle := low.Add(high).Mul(half).Round(figurePlaces)
		if c.profitAt(middle).Sign() == sign {
			low = middle
		} else {
			high = middle
		}
	}
	return high.Round(breakEvenPlaces)
}

// outcome gives amounts in another currency, at a rate.
func (c curve) outcome(rate api.Decimal) api.Outcome {
	outcome := api.Outcome{BreakEvens: []api.Decimal{}}
	var profits []api.Decimal
	for _, price := range c.prices {
		profits = append(profits, c.profitAt(price))
	}
	prices, last := c.prices, profits[len(profits)-1]
	if !c.slope.IsZero() { // add a price that lies beyond any last break-even
		beyond := prices[len(prices)-1].Add(last.Div(c.slope).Abs()).Add(decimal.NewFromInt(1))
		prices, profits = append(slices.Clip(prices), beyond), append(profits, c.profitAt(beyond))
	}
	for i := 1; i < len(prices); i++ {
		var level api.Decimal
		switch profits[i-1].Sign() {
		case profits[i].Sign():
			continue
		case 0:
			level = prices[i-1]
		default:
			level = c.crossing(prices[i-1], prices[i])
		}
		if level.IsPositive() && !slices.ContainsFunc(outcome.BreakEvens, level.Equal) {
			outcome.BreakEvens = append(outcome.BreakEvens, level)
		}
	}
	amount := func(profit api.Decimal, unlimited bool) api.Scalar {
		if unlimited {
			return api.Scalar(indicators.TextValue("unlimited"))
		}
		return api.Scalar(indicators.NumberValue(profit.Mul(rate).Round(moneyPlaces).InexactFloat64()))
	}
	outcome.MaxProfit = amount(slices.MaxFunc(profits, api.Decimal.Cmp), c.slope.IsPositive())
	outcome.MaxLoss = amount(decimal.Max(decimal.Zero, slices.MinFunc(profits, api.Decimal.Cmp).Neg()),
		c.slope.IsNegative())
	return outcome
}

// Outcome is the range of the profit of a book of one expiration. Amounts are multiplied by rate.
func (b Book) Outcome(rate api.Decimal) api.Outcome { return b.curve(nil).outcome(rate) }

// Payoff is the profit at the first expiration. Amounts are multiplied by rate. An option that expires later keeps the
// volatility that its price implies with the underlying at that quote; ok is false if there is none.
func (b Book) Payoff(underlying api.Quote, rate api.Decimal) (payoff api.Payoff, ok bool) {
	first, _ := b.FirstExpiration()
	models := map[*api.OptionTerms]Model{}
	for _, h := range b.options() {
		if h.Terms.Expiration == first.Expiration {
			continue
		}
		model, ok := Fit(h.Terms, h.Price, underlying)
		if !ok {
			return payoff, false
		}
		model.Years = Years(first.ExpiresAt, h.Terms.ExpiresAt)
		models[h.Terms] = model
	}
	c := b.curve(models)
	payoff = api.Payoff{Expiration: first.Expiration, Outcome: c.outcome(rate)}
	prices := append(b.strikes(), payoff.BreakEvens...)
	prices = append(prices, slices.MaxFunc(prices, api.Decimal.Cmp).Mul(decimal.New(11, -1)).Round(breakEvenPlaces))
	slices.SortFunc(prices, api.Decimal.Cmp)
	for _, price := range slices.CompactFunc(prices, api.Decimal.Equal) {
		point := api.PayoffPoint{Price: price}
		if !slices.ContainsFunc(payoff.BreakEvens, price.Equal) {
			point.Profit = c.profitAt(price).Mul(rate).Round(moneyPlaces)
		}
		payoff.Points = append(payoff.Points, point)
	}
	return payoff, true
}
