package risk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/options"
)

// AddPayoff gives the preview of an order that opens options their payoff, or a warning of why there is none.
// marketOf is called only for legs that expire on different days.
func (o *Order) AddPayoff(preview *api.SafetyCheck, marketOf func(symbol string) (Market, error)) {
	book := holdings(o.OptionTrades())
	if len(book) == 0 || o.onlyCloses() || !o.Quantity.IsPositive() {
		return
	}
	// A leg that expires first takes the difference between a limit and the market, as no model reads its price.
	first, outlasted := book.FirstExpiration()
	leg := &book[slices.IndexFunc(book, func(h options.Holding) bool { return h.Terms == first })]
	extra := signed(o.Side, o.Quantity).Mul(preview.EntryPrice).Sub(book.Debit())
	leg.Price = leg.Price.Add(extra.Div(leg.Quantity))

	note := "For this order alone at entryPrice, without what the account holds, commission or early assignment."
	var underlying Market
	if outlasted {
		underlying, _ = marketOf(o.underlying()) // Payoff fails without its price
		note += fmt.Sprintf(" It is an estimate: later legs are valued by Black-Scholes at today's implied "+
			"volatility and interest of %d%%.", options.UsualRatePct)
	}
	payoff, ok := book.Payoff(underlying.Quote, o.Rate)
	if !ok {
		preview.Warnings = append(preview.Warnings, fmt.Sprintf("There is no payoff: the legs that expire later "+
			"cannot be valued, as %s has no price or theirs imply no volatility.", o.underlying()))
		return
	}
	payoff.Note = note
	preview.Payoff = &payoff
}

// Spreads lists the combinations that the positions make up.
func (a *Account) Spreads() (spreads []api.Spread) {
	seen := map[string]bool{}
	for _, first := range a.Positions {
		if first.Option == nil || seen[strings.ToUpper(first.Option.Underlying)] {
			continue
		}
		underlying := first.Option.Underlying
		seen[strings.ToUpper(underlying)] = true
		var book options.Book
		positions := map[*api.OptionTerms]*Position{}
		for i := range a.Positions {
			if p := &a.Positions[i]; p.isOn(underlying) {
				book, positions[p.Option] = append(book, p.holding()), p
			}
		}
		for _, combination := range book.Combinations() {
			spreads = append(spreads, describeSpread(combination, positions))
		}
	}
	return spreads
}

func describeSpread(c options.Combination, positions map[*api.OptionTerms]*Position) api.Spread {
	first, outlasted := c.Legs.FirstExpiration()
	spread := api.Spread{
		Strategy: c.Strategy, Underlying: first.Underlying, Expiration: first.Expiration, Quantity: c.Units,
	}
	for i, leg := range c.Legs {
		p, units, ratio := positions[leg.Terms], leg.Quantity.Abs(), leg.Quantity.Div(c.Units)
		c.Legs[i].Price = p.AveragePrice
		spread.Legs = append(spread.Legs,
			api.SpreadLeg{PositionID: p.PositionID, Symbol: p.Symbol, Side: p.Side, Quantity: units})
		spread.AveragePrice = spread.AveragePrice.Add(ratio.Mul(p.AveragePrice))
		spread.CurrentPrice = spread.CurrentPrice.Add(ratio.Mul(p.CurrentPrice))
		spread.UnrealizedPnl = spread.UnrealizedPnl.Add(p.UnrealizedPnl.Mul(units).DivRound(p.Quantity, 2))
	}
	if !outlasted {
		spread.AtExpiration = new(c.Legs.Outcome(positions[first].rate()))
	}
	return spread
}
