package marketdata

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/options"
)

// suggestionStrikes on each side of the money reach a delta of 0.1, and a hedge beyond it, on an
// index's close strikes too.
const suggestionStrikes = 50

var strategies = map[api.OptionStrategy]struct {
	sells  []api.OptionType
	hedged bool
}{
	api.ShortPut:       {[]api.OptionType{api.Put}, false},
	api.ShortCall:      {[]api.OptionType{api.Call}, false},
	api.ShortStrangle:  {[]api.OptionType{api.Put, api.Call}, false},
	api.BullPutSpread:  {[]api.OptionType{api.Put}, true},
	api.BearCallSpread: {[]api.OptionType{api.Call}, true},
	api.IronCondor:     {[]api.OptionType{api.Put, api.Call}, true},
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
	suggestion := c.describe(wings, c.Multiplier.Mul(decimal.NewFromInt(int64(request.Lots))))
	if request.MinCredit != nil && suggestion.Credit.LessThan(*request.MinCredit) {
		nothing.Reason = fmt.Sprintf("the best credit within the other filters is %s, below minCredit %s",
			suggestion.Credit, request.MinCredit)
		return nothing, nil
	}
	suggestion.Strategy, suggestion.NeedsNakedOptions = request.Strategy, !strategies[request.Strategy].hedged
	if suggestion.NeedsNakedOptions {
		suggestion.Warnings = []string{"The default limits refuse these legs unless the account already holds " +
			"cover, and cash " +
			"is not cover. Ask for BULL_PUT_SPREAD, BEAR_CALL_SPREAD or IRON_CONDOR instead, " +
			"or have an operator set allowNakedOptions."}
	}
	return suggestion, nil
}

// pick takes, of the out-of-the-money options that pass every filter, the one with the most credit.
func (c *chain) pick(kind api.OptionType, request *api.SuggestionRequest) (best wing, reason string) {
	outward := slices.DeleteFunc(slices.Clone(c.contracts), func(k contract) bool {
		return k.Type != kind || options.Intrinsic(&k.terms, c.Spot).IsPositive()
	})
	if kind == api.Put {
		slices.Reverse(outward)
	}
	held := func(k *contract) bool {
		return request.MinOpenInterest == 0 ||
			k.OpenInterest != nil && *k.OpenInterest >= int64(request.MinOpenInterest)
	}
	reasons := []string{
		fmt.Sprintf("no out-of-the-money %s of %s has a bid and a delta from %s to %s", kind, c.Expiration,
			request.MinDelta, request.MaxDelta),
		fmt.Sprintf("no %s in that range of delta has open interest of %d", kind, request.MinOpenInterest),
		fmt.Sprintf(
			"no %s that passes the filters has a hedge %d strikes further out that passes too and leaves a credit",
			kind, request.Width),
	}
	furthest, bestCredit := 0, decimal.Zero
	for i := range outward {
		w := wing{short: &outward[i]}
		if w.short.Delta == nil || !w.short.Bid.IsPositive() ||
			math.Abs(*w.short.Delta) < request.MinDelta.InexactFloat64() ||
			math.Abs(*w.short.Delta) > request.MaxDelta.InexactFloat64() {
			continue
		}
		furthest = max(furthest, 1)
		if !held(w.short) {
			continue
		}
		credit := *w.short.Bid
		furthest = 2
		if strategies[request.Strategy].hedged {
			if i+request.Width >= len(outward) {
				continue
			}
			w.hedge = &outward[i+request.Width]
			if w.hedge.Ask == nil || !w.hedge.Ask.IsPositive() || !held(w.hedge) {
				continue
			}
			credit = credit.Sub(*w.hedge.Ask)
		}
		if credit.GreaterThan(bestCredit) {
			best, bestCredit = w, credit
		}
	}
	if best.short == nil {
		return best, reasons[furthest]
	}
	return best, ""
}

func (c *chain) describe(wings []wing, units api.Decimal) *api.Suggestion {
	s := &api.Suggestion{
		ChainHeader: c.ChainHeader, Found: true, MaxLoss: api.Scalar(indicators.TextValue("unlimited")),
	}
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
	s.Credit, s.Margin = new(book.Debit().Neg()), new(book.Margin())
	if loss, bounded := book.WorstLoss(); bounded {
		s.MaxLoss = api.Scalar(indicators.NumberValue(loss.InexactFloat64()))
	}
	chance, perUnit := 1.0, s.Credit.Div(units)
	for _, w := range wings {
		level := w.short.Strike.Add(perUnit)
		if w.short.Type == api.Put {
			level = w.short.Strike.Sub(perUnit)
		}
		if !level.IsPositive() || book.ProfitAt(level).IsPositive() {
			continue // the credit is more than this side can lose
		}
		losing := w.short.model.ChanceAbove(level.InexactFloat64())
		if w.short.Type == api.Put {
			losing = 1 - losing
		}
		s.BreakEvens, chance = append(s.BreakEvens, level), chance-losing
	}
	s.ProbabilityPct = rounded(100*chance, 1)
	s.Assumptions += " The probability is that of ending on the profitable side of each break-even, " +
		"if prices are lognormal at the short leg's implied" +
		" volatility; it is the market's price of risk, not a forecast, and real tails are fatter. " +
		"Held to expiration, with no commission or early assignment."
	return s
}
