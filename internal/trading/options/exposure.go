package options

import (
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// Exposure is what an account holds on one underlying, and the orders that may change that with no further call.
type Exposure struct {
	Held Book
	// Pending are working orders, and positions' stops and targets. Each may fill or not.
	Pending []Book
}

// After returns the exposure once an order has filled.
func (e Exposure) After(order Book) Exposure {
	return Exposure{Held: e.Held.after(order), Pending: slices.Clone(e.Pending)}
}

// after applies trades to a book. Those that open come first, as a stop also closes what has just been bought.
func (b Book) after(trades Book) Book {
	result := slices.Clone(b)
	for _, trade := range trades {
		if !trade.ReduceOnly {
			result = append(result, trade)
		}
	}
	result = result.net()
	for _, trade := range trades {
		i := slices.IndexFunc(result, trade.sameContract)
		if !trade.ReduceOnly || i < 0 || result[i].Quantity.Sign() == trade.Quantity.Sign() {
			continue
		}
		if trade.Quantity.Abs().GreaterThan(result[i].Quantity.Abs()) {
			trade.Quantity = result[i].Quantity.Neg()
		}
		result[i].Quantity = result[i].Quantity.Add(trade.Quantity)
	}
	return slices.DeleteFunc(result, func(h Holding) bool { return h.Quantity.IsZero() })
}

// outcomes returns the books that the worst mixes of pending fills would leave.
//
// At one price of the underlying, the worst mix is every order that loses at that price. Profit at expiry is linear
// between strikes, so only the strikes and the two extremes need trying. Options of different expirations can lose
// at different prices, so "every order" and "every order that buys no protection" are tried too.
func (e Exposure) outcomes() []Book {
	outcomes := []Book{e.Held}
	var tried [][]int
	try := func(fills func(order Book) bool) {
		var chosen []int
		var trades Book
		for i, order := range e.Pending {
			if fills(order) {
				chosen = append(chosen, i)
				trades = append(trades, order...)
			}
		}
		if chosen != nil && !slices.ContainsFunc(tried, func(other []int) bool { return slices.Equal(other, chosen) }) {
			tried = append(tried, chosen)
			outcomes = append(outcomes, e.Held.after(trades))
		}
	}
	try(func(Book) bool { return true })
	try(func(order Book) bool { return slices.ContainsFunc(order, Holding.removesProtection) })
	for _, spot := range slices.Concat(e.Held, slices.Concat(e.Pending...)).turningPoints() {
		try(func(order Book) bool { return order[0].Terms == nil || order.ProfitAt(spot).IsNegative() })
	}
	return outcomes
}

// removesProtection reports whether a trade sells an option or closes the underlying.
func (h Holding) removesProtection() bool { return h.Terms == nil || h.Quantity.IsNegative() }

// turningPoints are 0, every strike, and a price far above them all.
func (b Book) turningPoints() []api.Decimal {
	points := []api.Decimal{decimal.Zero}
	for _, h := range b {
		if h.Terms != nil && !slices.ContainsFunc(points, h.Terms.Strike.Equal) {
			points = append(points, h.Terms.Strike)
		}
	}
	return append(points, decimal.Max(decimal.Zero, points...).Shift(3))
}

// Change is how one figure moves with an action.
type Change struct {
	// Total is the figure afterwards, with the worst mix of pending fills.
	Total api.Decimal
	// Added is by how much it rises, with that mix or with no pending fill, whichever is more. It is never below 0.
	Added api.Decimal
}

func compare(before, after Exposure, measure func(Book) api.Decimal) Change {
	worst := func(e Exposure) (most api.Decimal) {
		for _, book := range e.outcomes() {
			most = decimal.Max(most, measure(book))
		}
		return most
	}
	total := worst(after)
	addedNow := measure(after.Held).Sub(measure(before.Held))
	return Change{Total: total, Added: decimal.Max(decimal.Zero, addedNow, total.Sub(worst(before)))}
}

// Effect is what an action does to the options on one underlying, in the instrument's currency.
type Effect struct {
	// Margin is the change in Book.Margin.
	Margin Change
	// Risk is the change in what the options can lose, leaving out what only a stop could bound.
	Risk Change
	// Covers is set if fewer short options are left uncovered.
	Covers bool
	// Unhedged is the value of the underlying that is held, if the action raises what it can lose. Otherwise it is 0.
	Unhedged api.Decimal
}

// Compare returns the effect of going from one exposure to another.
func Compare(before, after Exposure) Effect {
	callsBefore, putsBefore := before.Held.Naked()
	calls, puts := after.Held.Naked()
	return Effect{
		Margin:   compare(before, after, Book.Margin),
		Risk:     compare(before, after, Book.risk),
		Covers:   calls.Add(puts).LessThan(callsBefore.Add(putsBefore)),
		Unhedged: unhedged(before.Held, after.Held),
	}
}

// RaisesRisk reports whether the action raises the worst loss or the margin.
func (e Effect) RaisesRisk() bool {
	return !e.Covers && (e.Margin.Added.IsPositive() || e.Unhedged.IsPositive())
}

// risk is the most that the options can lose: from today's prices or from what they cost, whichever is more.
func (b Book) risk() api.Decimal {
	atCost := slices.Clone(b)
	for i := range atCost {
		atCost[i].Price = atCost[i].Cost
	}
	return decimal.Max(b.riskAtPrices(), atCost.riskAtPrices())
}

// riskAtPrices counts a long option that has a stop as far as that stop. Like a stock with no stop,
// an uncovered short and a long option that is held alone are left to the limit on margin.
func (b Book) riskAtPrices() api.Decimal {
	var atStops api.Decimal
	var rest Book
	for _, h := range b.net() {
		if h.Terms != nil && h.Stop != nil && h.Quantity.IsPositive() {
			atStops = atStops.Add(decimal.Max(decimal.Zero, h.Price.Sub(*h.Stop)).Mul(h.Quantity))
		} else {
			rest = append(rest, h)
		}
	}
	rest = rest.without(rest.Uncovered())
	if contracts := rest.options(); len(contracts) == 1 && contracts[0].Quantity.IsPositive() {
		return atStops
	}
	return atStops.Add(rest.Margin())
}

// unhedged returns the value of the underlying if it has no stop, and giving up a long option lets it lose more.
func unhedged(before, after Book) api.Decimal {
	i := slices.IndexFunc(after, func(h Holding) bool { return h.Terms == nil && h.Stop == nil })
	sold := slices.ContainsFunc(before, func(h Holding) bool {
		return h.Terms != nil && h.Quantity.IsPositive() && after.quantityOf(h).LessThan(h.Quantity)
	})
	if i < 0 || !sold {
		return decimal.Zero
	}
	shares := after[i]
	// The underlying loses most at 0 if it is long, and far above every strike if it is short.
	spot := decimal.Zero
	if shares.Quantity.IsNegative() {
		spot = decimal.Max(decimal.Zero, before.turningPoints()...)
	}
	if !after.ProfitAt(spot).LessThan(before.ProfitAt(spot)) {
		return decimal.Zero
	}
	return shares.Quantity.Abs().Mul(shares.Price)
}

func (b Book) quantityOf(contract Holding) api.Decimal {
	if i := slices.IndexFunc(b, contract.sameContract); i >= 0 {
		return b[i].Quantity
	}
	return decimal.Zero
}
