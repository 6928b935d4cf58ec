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

// trade is what an order does to one option, as the ledger keeps it.
type trade struct {
	Terms    api.OptionTerms `json:"terms"`
	Quantity api.Decimal     `json:"quantity"` // below 0 for a sale
	Price    api.Decimal     `json:"price"`
}

func holdings(trades []trade) (book options.Book) {
	for i := range trades {
		book = append(book, options.Holding{Terms: &trades[i].Terms, Quantity: trades[i].Quantity, Price: trades[i].Price})
	}
	return book
}

// trades lists what the plan does to options; it is empty for any other order.
func (p *plan) trades() (trades []trade) {
	if p.Instrument.Option != nil && p.legs == nil {
		price, _ := firstFill(p.Terms, p.Quote)
		return []trade{{*p.Instrument.Option, api.Leg{Side: p.Side, Quantity: p.unfilled()}.Signed(), price}}
	}
	for _, leg := range p.legs {
		trades = append(trades, leg.trades()...)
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

// optionBook is what will be held in an underlying and its options if every working order that
// matters fills. For cover, a purchase does not until it has filled, and a long option that has
// a stop or a target may be gone at any moment. Orders of several legs count whole, or not at all.
func (s *session) optionBook(underlying string, except *record, forCover, withCombinations bool) (book options.Book) {
	for i := range s.book.Positions {
		position := &s.book.Positions[i]
		stop, target := s.exitsInForce(position)
		switch {
		case position.Option == nil && !sameSymbol(position.Symbol, underlying), position.Option != nil && !sameSymbol(position.Option.Underlying, underlying):
		case forCover && position.Option != nil && position.Side == api.Long && (stop != nil || target != nil):
		default:
			book = append(book, options.Holding{Terms: position.Option, Quantity: position.Side.Gain(decimal.Zero, position.Quantity), Price: position.CurrentPrice})
		}
	}
	for _, r := range s.records {
		change := api.Leg{Side: r.Side, Quantity: r.outstanding()}.Signed()
		switch {
		case r == except || change.IsZero():
		case r.Trades == nil:
			if forCover && r.Closes != "" && sameSymbol(r.Symbol, underlying) {
				book = append(book, options.Holding{Quantity: change})
			}
		case !sameSymbol(r.Trades[0].Terms.Underlying, underlying):
		case r.Legs != nil:
			if withCombinations && !r.Waiting { // one that goes leg by leg counts through its legs' own orders
				book = append(book, holdings(r.Trades)...)
			}
		case forCover && change.IsNegative(), !forCover && r.isEntry():
			book = append(book, options.Holding{Terms: &r.Trades[0].Terms, Quantity: change, Price: r.Trades[0].Price})
		}
	}
	return book
}

// uncovers reports whether the plan would leave more short options without cover than there are.
func (s *session) uncovers(p *plan) bool {
	change := holdings(p.trades())
	if change == nil {
		change = options.Book{{Quantity: api.Leg{Side: p.Side, Quantity: p.unfilled()}.Signed()}}
	}
	return s.lessCoveredAfter(p.underlying(), p.replaces, change)
}

func (s *session) lessCoveredAfter(underlying string, except *record, change options.Book) bool {
	return slices.ContainsFunc([]bool{false, true}, func(withCombinations bool) bool {
		before := s.optionBook(underlying, except, true, withCombinations)
		calls, puts := before.Naked()
		callsAfter, putsAfter := slices.Concat(before, change).Naked()
		return callsAfter.GreaterThan(calls) || putsAfter.GreaterThan(puts)
	})
}

// checkCover applies allowNakedOptions. An order that takes cover away is no exit, whatever it reduces.
func (s *session) checkCover(p *plan) {
	if p.closes != "" && s.request.caller.Surface == api.Desk {
		return // a stop that has been reached is never blocked
	}
	if p.uncovers = s.uncovers(p); p.uncovers && !s.Policy.Limits.AllowNakedOptions {
		p.violates("allowNakedOptions", "it would leave a short option on %s that nothing covers, which this account does not allow; "+
			"hold a long option of the same type that lasts as long (a spread), or buy the short one back first", p.underlying())
	}
	if s.positionWhere(func(held *broker.Position) bool { return held.Class == api.Option && held.Option == nil }) != nil &&
		p.Instrument.Option != nil && p.closes == "" {
		p.violates("allowNakedOptions", "the broker does not give the terms of an option that is held, so cover cannot be checked")
	}
}

// checkHedgeKept refuses a stop or a target on a long option that covers a short one.
func (s *session) checkHedgeKept(p *plan, position *broker.Position) {
	if position == nil || position.Option == nil || position.Side != api.Long || s.Policy.Limits.AllowNakedOptions || p.StopLoss == nil && p.TakeProfit == nil {
		return
	}
	if stop, target := s.exitsInForce(position); stop == nil && target == nil &&
		s.lessCoveredAfter(position.Option.Underlying, nil, options.Book{{Terms: position.Option, Quantity: position.Quantity.Neg()}}) {
		p.violates("allowNakedOptions", "%s covers a short option, which a stop or a target on it would leave naked", position.Symbol)
	}
}

// optionMargin returns what the options on the plan's underlying would tie up with it, and how much of that it adds.
func (s *session) optionMargin(p *plan) (total, added api.Decimal) {
	before := s.optionBook(p.underlying(), p.replaces, false, true)
	total = slices.Concat(holdings(p.trades()), before).Tied().Mul(p.Rate).Add(p.overpayment())
	return total, decimal.Max(decimal.Zero, total.Sub(before.Tied().Mul(p.Rate)))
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
