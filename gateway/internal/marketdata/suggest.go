package marketdata

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/options"
)

// suggestionStrikes on each side of the money reach a delta of 0.1, and a hedge beyond it, on an
// index's close strikes too.
const suggestionStrikes = 50

var strategies = map[api.OptionStrategy]struct {
	sells []api.OptionType
	// hedge is 1 if the long leg is further out of the money than the short one, -1 if it is nearer, and 0 for none.
	hedge int
}{
	api.ShortPut:       {[]api.OptionType{api.Put}, 0},
	api.ShortCall:      {[]api.OptionType{api.Call}, 0},
	api.CoveredCall:    {[]api.OptionType{api.Call}, 0},
	api.ShortStrangle:  {[]api.OptionType{api.Put, api.Call}, 0},
	api.BullPutSpread:  {[]api.OptionType{api.Put}, 1},
	api.BearCallSpread: {[]api.OptionType{api.Call}, 1},
	api.IronCondor:     {[]api.OptionType{api.Put, api.Call}, 1},
	api.BullCallSpread: {[]api.OptionType{api.Call}, -1},
	api.BearPutSpread:  {[]api.OptionType{api.Put}, -1},
}

// wing is a short option, and its hedge if it has one.
type wing struct{ short, hedge *contract }

// SuggestOptionTrade answers suggest_option_trade.
func (m *Market) SuggestOptionTrade(ctx context.Context, request *api.SuggestionRequest) (*api.Suggestion, error) {
	c, err := m.chain(ctx, &request.ChainSelection, suggestionStrikes, request.MinDays)
	if err != nil {
		return nil, err
	}
	nothing := &api.Suggestion{ChainHeader: c.ChainHeader, Strategy: request.Strategy, Legs: []api.Leg{}}
	var wings []wing
	for _, kind := range strategies[request.Strategy].sells {
		picked, reason := c.pick(kind, request)
		nothing.Reason = reason
		if reason != "" {
			return nothing, nil
		}
		wings = append(wings, picked)
	}
	suggestion := c.describe(request.Strategy, wings, c.Multiplier.Mul(decimal.NewFromInt(int64(request.Lots))))
	if request.MinCredit != nil && suggestion.Credit.LessThan(*request.MinCredit) {
		nothing.Reason = fmt.Sprintf("the best credit within the other filters is %s, below minCredit %s",
			suggestion.Credit, request.MinCredit)
		return nothing, nil
	}
	addRequirements(suggestion)
	return suggestion, nil
}

// addRequirements says what an account needs before the default limits allow a sale that has no hedge.
func addRequirements(s *api.Suggestion) {
	units := s.Legs[0].Quantity
	switch s.Strategy {
	case api.ShortPut:
		s.CashToSecure = new(s.Contracts[0].Strike.Mul(units))
		s.Warnings = []string{fmt.Sprintf("The account needs %s of free cash to secure this put, and maxPositionPct "+
			"counts all of it. BULL_PUT_SPREAD needs less.", s.CashToSecure)}
	case api.CoveredCall:
		s.Warnings = []string{fmt.Sprintf("legs has only the call. The account must first hold %s %s, with no stop "+
			"or target. The profit, loss and break-even include those shares, at %s.", units, s.Symbol, s.Spot)}
	case api.ShortCall, api.ShortStrangle:
		s.NeedsNakedOptions = true
		s.Warnings = []string{"The default limits refuse these legs unless the account already holds cover for the " +
			"call. Ask for COVERED_CALL, BEAR_CALL_SPREAD or IRON_CONDOR instead, " +
			"or have an operator set allowNakedOptions."}
	}
}

// pick takes, of the out-of-the-money options that pass every filter, the one whose sale brings the most credit.
func (c *chain) pick(kind api.OptionType, request *api.SuggestionRequest) (best wing, reason string) {
	outward := slices.DeleteFunc(slices.Clone(c.contracts), func(k contract) bool { return k.Type != kind })
	if kind == api.Put {
		slices.Reverse(outward)
	}
	toHedge := strategies[request.Strategy].hedge * request.Width
	hedgeNeeds := "further out that passes too and leaves a credit"
	if toHedge < 0 {
		hedgeNeeds = "further in that passes too and leaves room for a profit"
	}
	held := func(k *contract) bool {
		return request.MinOpenInterest == 0 ||
			k.OpenInterest != nil && *k.OpenInterest >= int64(request.MinOpenInterest)
	}
	reasons := []string{
		fmt.Sprintf("no out-of-the-money %s of %s has a bid and a delta from %s to %s", kind, c.Expiration,
			request.MinDelta, request.MaxDelta),
		fmt.Sprintf("no %s in that range of delta has open interest of %d", kind, request.MinOpenInterest),
		fmt.Sprintf("no %s that passes the filters has a hedge %d strikes %s", kind, request.Width, hedgeNeeds),
	}
	furthest, bestCredit := 0, decimal.Zero
	for i := range outward {
		w := wing{short: &outward[i]}
		if w.short.Delta == nil || !w.short.Bid.IsPositive() ||
			options.Intrinsic(&w.short.terms, c.Spot).IsPositive() ||
			math.Abs(*w.short.Delta) < request.MinDelta.InexactFloat64() ||
			math.Abs(*w.short.Delta) > request.MaxDelta.InexactFloat64() {
			continue
		}
		furthest = max(furthest, 1)
		if !held(w.short) {
			continue
		}
		furthest = 2
		if toHedge != 0 {
			if i+toHedge < 0 || i+toHedge >= len(outward) {
				continue
			}
			w.hedge = &outward[i+toHedge]
			if w.hedge.Ask == nil || !w.hedge.Ask.IsPositive() || !held(w.hedge) {
				continue
			}
		}
		credit := w.credit()
		if credit.GreaterThan(bestCredit) {
			best, bestCredit = w, credit
		}
	}
	if best.short == nil {
		return best, reasons[furthest]
	}
	return best, ""
}

// credit ranks the wing. For a debit spread it is what the short leg brings in, or 0 if the spread cannot profit.
func (w wing) credit() api.Decimal {
	if w.hedge == nil {
		return *w.short.Bid
	}
	net, width := w.short.Bid.Sub(*w.hedge.Ask), options.Intrinsic(&w.hedge.terms, w.short.Strike)
	switch {
	case width.IsZero():
		return net
	case net.IsNegative() && net.Neg().LessThan(width):
		return *w.short.Bid
	}
	return decimal.Zero
}

// chanceOfProfit is the probability of ending where the book gains. Each break-even is judged at the implied
// volatility of the short leg that is nearest to it.
func chanceOfProfit(book options.Book, breakEvens []api.Decimal, wings []wing) float64 {
	chance, sign := 0.0, 1.0
	if book.ProfitAt(decimal.Zero).IsPositive() {
		chance, sign = 1, -1
	}
	for _, level := range breakEvens {
		nearest := slices.MinFunc(wings, func(a, b wing) int {
			return a.short.Strike.Sub(level).Abs().Cmp(b.short.Strike.Sub(level).Abs())
		})
		chance += sign * nearest.short.model.ChanceAbove(level.InexactFloat64())
		sign = -sign
	}
	return chance
}

func (c *chain) describe(strategy api.OptionStrategy, wings []wing, units api.Decimal) *api.Suggestion {
	s := &api.Suggestion{ChainHeader: c.ChainHeader, Strategy: strategy, Found: true}
	var book options.Book
	add := func(k *contract, side api.Side, quantity api.Decimal, price *api.Decimal) {
		s.Legs, s.Contracts = append(s.Legs, api.Leg{Symbol: k.Symbol, Side: side, Quantity: units}),
			append(s.Contracts, k.OptionQuote)
		book = append(book, options.Holding{Terms: &k.terms, Quantity: quantity, Price: *price})
	}
	for _, w := range wings {
		if w.hedge != nil {
			add(w.hedge, api.Buy, units, w.hedge.Ask)
		}
	}
	for _, w := range wings {
		add(w.short, api.SellShort, units.Neg(), w.short.Bid)
	}
	if strategy == api.CoveredCall {
		book = append(book, options.Holding{Quantity: units, Price: c.Spot})
	}
	if strategy.IsDebitSpread() {
		s.Debit = new(book.Debit())
	} else {
		s.Credit = new(book.Debit().Neg())
	}
	outcome := book.Outcome(decimal.NewFromInt(1))
	s.MaxProfit, s.MaxLoss, s.BreakEvens = outcome.MaxProfit, outcome.MaxLoss, outcome.BreakEvens
	s.Margin = new(book.Margin())
	s.ProbabilityPct = rounded(100*chanceOfProfit(book, s.BreakEvens, wings), 1)
	s.Assumptions += " The probability is that of ending on the profitable side of each break-even, " +
		"if prices are lognormal at the short leg's implied" +
		" volatility; it is the market's price of risk, not a forecast, and real tails are fatter. " +
		"Held to expiration, with no commission or early assignment."
	return s
}
