package marketdata_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// textbook has a stock at 100, and options a year out at a volatility of 20% with no interest. Two have no quote.
type textbook struct{ feed.Feed }

func (textbook) Name() string { return "textbook" }

func (textbook) OptionChain(context.Context, feed.OptionQuery) (feed.OptionChain, error) {
	now, hundred := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), decimal.NewFromInt(100)
	chain := feed.OptionChain{
		Underlying: api.Quote{Symbol: "ABC", Last: hundred, Timestamp: now}, Expirations: []string{"2027-01-01"},
	}
	for strike, price := range map[int64]float64{75: 0.58, 85: 2.16, 95: 0, 105: 0, 120: 2.15, 130: 1.01} {
		c := feed.OptionContract{
			Call: strike > 100, Strike: decimal.NewFromInt(strike), Expiration: "2027-01-01",
			ExpiresAt: now.AddDate(1, 0, 0), Multiplier: hundred,
		}
		if price > 0 {
			c.Bid, c.Ask = new(decimal.NewFromFloat(price)), new(decimal.NewFromFloat(price))
		}
		chain.Contracts = append(chain.Contracts, c)
	}
	return chain, nil
}

// The chance of ending above a level K is N(ln(100/K)/0.2 − 0.1).
func TestSuggestionsAgainstWorkedExamples(t *testing.T) {
	m := marketdata.Market{Feeds: feed.NewChain(textbook{}), Now: time.Now}
	for strategy, want := range map[string]string{ // credit, break-evens, worst loss, margin, probability
		"SHORT_PUT":    `216 [82.84] 8284 1700 80.0`,
		"SHORT_CALL":   `215 [122.15] "unlimited" 2400 86.4`,
		"COVERED_CALL": `215 [97.85] 9785 0 50.3`,
		"IRON_CONDOR":  `272 [82.28 122.72] 728 728 67.9`,
	} {
		request, err := jsonbind.Decode[api.SuggestionRequest](fmt.Appendf(nil,
			`{"symbol":"ABC","strategy":%q,"expiration":"2027-01-01","ratePct":0,"width":1}`, strategy), nil)
		if err != nil {
			t.Fatal(err)
		}
		s, err := m.SuggestOptionTrade(t.Context(), request)
		if err != nil || !s.Found {
			t.Fatal(s, err)
		}
		if got := fmt.Sprintf("%s %s %s %s %.1f", s.Credit, s.BreakEvens, store.Document(s.MaxLoss), s.Margin,
			*s.ProbabilityPct); got != want {
			t.Errorf("%s: got %s, want %s", strategy, got, want)
		}
	}
}

func TestDebitSpreadsAgainstWorkedExamples(t *testing.T) {
	m := marketdata.Market{Feeds: feed.NewChain(textbook{}), Now: time.Now}
	for strategy, want := range map[string]string{ // debit, break-even, best profit, worst loss, probability
		"BULL_CALL_SPREAD": `114 [121.14] 886 114 14.5`, // the 120 call at 2.15, less the 130 at 1.01
		"BEAR_PUT_SPREAD":  `158 [83.42] 842 158 21.0`,  // the 85 put at 2.16, less the 75 at 0.58
	} {
		request, err := jsonbind.Decode[api.SuggestionRequest](fmt.Appendf(nil,
			`{"symbol":"ABC","strategy":%q,"expiration":"2027-01-01","ratePct":0,"width":1,"minDelta":0.05}`,
			strategy), nil)
		if err != nil {
			t.Fatal(err)
		}
		s, err := m.SuggestOptionTrade(t.Context(), request)
		if err != nil || !s.Found || s.Credit != nil {
			t.Fatal(s, err)
		}
		if got := fmt.Sprintf("%s %s %v %v %.1f", s.Debit, s.BreakEvens, s.MaxProfit.Number, s.MaxLoss.Number,
			*s.ProbabilityPct); got != want {
			t.Errorf("%s: got %s, want %s", strategy, got, want)
		}
	}
}
