package desk

import (
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/options"
)

// trade is what an order does to one option, as the ledger keeps it, or with no terms to anything else.
type trade struct {
	Symbol   string           `json:"symbol"`
	Terms    *api.OptionTerms `json:"terms"`
	Quantity api.Decimal      `json:"quantity"` // below 0 for a sale
	Price    api.Decimal      `json:"price"`
	// Closes is the position that it only reduces.
	Closes string `json:"closes,omitempty"`
	// Held is a leg's position before the fill that has yet to show in it.
	Held api.Decimal `json:"held,omitzero"`
}

func (t trade) isOn(underlying string) bool {
	if t.Terms == nil {
		return sameSymbol(t.Symbol, underlying)
	}
	return sameSymbol(t.Terms.Underlying, underlying)
}

func holdings(trades []trade) (book options.Book) {
	for _, t := range trades {
		book = append(book, options.Holding{Terms: t.Terms, Quantity: t.Quantity, Price: t.Price})
	}
	return book
}

// asTrade is the trade that would open the position now.
func asTrade(position *broker.Position) trade {
	return trade{Symbol: position.Symbol, Terms: position.Option, Quantity: position.Side.Gain(decimal.Zero, position.Quantity), Price: position.CurrentPrice}
}

// trade is what a plan in one symbol does.
func (p *plan) trade() trade {
	price, _ := firstFill(p.Terms, p.Quote)
	return trade{Symbol: p.Symbol, Terms: p.Instrument.Option, Quantity: api.Leg{Side: p.Side, Quantity: p.unfilled()}.Signed(), Price: price, Closes: p.closes}
}

// trades lists what the plan does to options; it is empty for any other order.
func (p *plan) trades() (trades []trade) {
	if p.Instrument.Option != nil && p.legs == nil {
		return []trade{p.trade()}
	}
	for _, leg := range p.legs {
		trades = append(trades, leg.trade())
	}
	return trades
}

// coming is what the order may yet do to the positions as they were read. A leg that was sent alone has a record of its own.
func (r *record) coming() (trades []trade) {
	left := r.outstanding()
	switch {
	case left.IsZero():
	case r.Legs == nil:
		t := trade{Symbol: r.Symbol, Quantity: api.Leg{Side: r.Side, Quantity: left}.Signed(), Closes: r.Closes}
		if r.Trades != nil {
			t.Terms, t.Price = r.Trades[0].Terms, r.Trades[0].Price
		}
		trades = append(trades, t)
	default:
		for i, t := range r.Trades {
			if t.Quantity = t.Quantity.Mul(left).Div(r.Quantity); r.Legs[i].OrderID == "" {
				trades = append(trades, t)
			}
		}
	}
	return trades
}

// underlying names what the plan's options are on, or else its own symbol.
func (p *plan) underlying() string {
	if p.Instrument.Option != nil {
		return p.Instrument.Option.Underlying
	}
	return p.Symbol
}

// overpayment is how much worse than its legs' prices a limit lets the order fill, in the account's currency.
func (p *plan) overpayment() api.Decimal {
	if p.LimitPrice == nil || p.Instrument.Option == nil {
		return decimal.Zero
	}
	atLimit := api.Leg{Side: p.Side, Quantity: p.unfilled()}.Signed().Mul(*p.LimitPrice)
	return decimal.Max(decimal.Zero, atLimit.Sub(holdings(p.trades()).Debit())).Mul(p.Rate)
}

// margin is what a checked order adds to what is tied up, in the account's currency.
func (s *session) margin(p *plan) api.Decimal {
	if p.Instrument.Option == nil && p.closes == "" {
		return p.marginOf(p.Terms, s.opening(p))
	}
	return p.inAccountCurrency(p.effect.Margin.Added)
}

// worth is the value of the order alone. An option's premium says
// little of a sale, so options are worth at least what they would tie up.
func (p *plan) worth() api.Decimal {
	alone := p.inAccountCurrency(holdings(p.trades()).Tied())
	switch {
	case p.legs != nil:
		return alone
	case p.Instrument.Option != nil:
		return decimal.Max(alone, p.valueOf(p.Terms, p.Quantity))
	}
	return p.valueOf(p.Terms, p.Quantity)
}

// resultingValue is what maxOrderValue and approval judge: the value of the position that a checked order would
// leave, working entries included. So an order gains nothing by being split.
func (s *session) resultingValue(p *plan) api.Decimal {
	var value api.Decimal
	if p.closes == "" {
		value = p.worth()
	}
	if p.closes == "" && p.legs == nil {
		value = decimal.Max(value, p.valueOf(p.Terms, s.opening(p)).Add(s.valueHeld(p)))
	}
	if p.effect.Margin.Added.IsPositive() || p.effect.Risk.Added.IsPositive() {
		value = decimal.Max(value, p.inAccountCurrency(p.effect.Margin.Total))
	}
	return decimal.Max(value, p.effect.Unhedged.Mul(p.Rate))
}

// valueHeld is the value of the positions and other working entries in the plan's symbol and direction.
func (s *session) valueHeld(p *plan) (value api.Decimal) {
	atMarket := api.Terms{Side: p.Side, Type: api.Market}
	for _, position := range s.book.Positions {
		if sameSymbol(position.Symbol, p.Symbol) && position.Side == p.direction() {
			value = value.Add(p.valueOf(atMarket, position.Quantity))
		}
	}
	for _, r := range s.workingEntries(p.replaces) {
		if sameSymbol(r.Symbol, p.Symbol) && r.Side.Direction() == p.direction() {
			value = value.Add(p.valueOf(r.Terms, r.outstanding()))
		}
	}
	return value
}

// checkOption refuses a contract that cannot be traded or checked.
func (s *session) checkOption(market broker.Market) error {
	switch terms, symbol := market.Instrument.Option, market.Instrument.Symbol; {
	case terms == nil && market.Instrument.AssetClass == api.Option:
		return api.Errorf(api.Unsupported, "the strike and expiration of %s are unknown, so no order in it can be checked", symbol)
	case terms != nil && !s.now().Before(terms.ExpiresAt):
		return api.Errorf(api.InvalidArgument, "%s expired on %s; get_option_chain lists the live contracts", strings.ToUpper(symbol), terms.Expiration).At("symbol")
	}
	return nil
}
