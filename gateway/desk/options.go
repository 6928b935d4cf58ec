package desk

import (
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/broker"
	"github.com/tickside/tickside/internal/options"
	"github.com/tickside/tickside/internal/sizing"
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

// optionBook is what will be held in an underlying and its options if every working entry fills, or all but lone purchases.
func (s *session) optionBook(underlying string, except *record, withPurchases bool) options.Book {
	var trades []trade
	for i := range s.book.Positions {
		trades = append(trades, asTrade(&s.book.Positions[i]))
	}
	for _, r := range s.records {
		if r != except && r.Trades != nil && r.Closes == "" && !r.Reduces && (withPurchases || r.Legs != nil || r.Side.Direction() == api.Short) {
			trades = append(trades, r.coming()...)
		}
	}
	return holdings(slices.DeleteFunc(trades, func(t trade) bool { return !t.isOn(underlying) }))
}

// optionMargin returns what the options on the plan's underlying would tie up with it, and how much of that it adds.
// A working purchase may be a cost or a hedge, so it counts only if that is worse.
func (s *session) optionMargin(p *plan) (total, added api.Decimal) {
	for _, withPurchases := range []bool{true, false} {
		before := s.optionBook(p.underlying(), p.replaces, withPurchases)
		after := slices.Concat(holdings(p.trades()), before).Tied().Mul(p.Rate).Add(p.overpayment())
		total, added = decimal.Max(total, after), decimal.Max(added, after.Sub(before.Tied().Mul(p.Rate)))
	}
	return total, added
}

// overpayment is how much worse than its legs' prices a limit lets the order fill, in the account's currency.
func (p *plan) overpayment() api.Decimal {
	if p.LimitPrice == nil {
		return decimal.Zero
	}
	atLimit := api.Leg{Side: p.Side, Quantity: p.unfilled()}.Signed().Mul(*p.LimitPrice)
	return decimal.Max(decimal.Zero, atLimit.Sub(holdings(p.trades()).Debit())).Mul(p.Rate)
}

func (s *session) checkOptionExposure(p *plan) {
	limit := s.Policy.Limits.MaxPositionPct
	if total, added := s.optionMargin(p); added.IsPositive() && total.GreaterThan(sizing.PercentOf(s.book.Equity, limit)) {
		p.violates("maxPositionPct", "options on %s would tie up %s, working orders included, and the limit is %s%% of equity, %s",
			p.underlying(), s.money(total), limit, s.money(sizing.PercentOf(s.book.Equity, limit)))
	}
}

// margin is what the order adds to what is tied up, in the account's currency.
func (s *session) margin(p *plan) api.Decimal {
	if p.Instrument.Option == nil {
		return p.marginOf(p.Terms, s.opening(p))
	}
	_, added := s.optionMargin(p)
	return added
}

// worth is the order's value, for maxOrderValue and approval. An option's premium says
// little of a sale, so options are worth at least what they would tie up alone.
func (p *plan) worth() api.Decimal {
	alone := holdings(p.trades()).Tied().Mul(p.Rate).Add(p.overpayment())
	switch {
	case p.legs != nil:
		return alone
	case p.Instrument.Option != nil:
		return decimal.Max(alone, p.valueOf(p.Terms, p.Quantity))
	}
	return p.valueOf(p.Terms, p.Quantity)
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
