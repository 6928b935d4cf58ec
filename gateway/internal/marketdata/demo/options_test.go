package demo_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
)

// drawOption picks a contract near the money, of the nearest expiration.
func drawOption(t *rapid.T, now int64) feed.OptionContract {
	chain, err := marketAt(now).OptionChain(ctx, feed.OptionQuery{Underlying: "demo-stock", Strikes: 2})
	if err != nil {
		t.Fatal(err)
	}
	return rapid.SampledFrom(chain.Contracts).Draw(t, "contract")
}

var optionSeconds = rapid.Int64Range(unix("2025-01-01 00:00:00"), unix("2030-01-01 00:00:00"))

func TestAnOptionsChainQuoteAndTapeAgree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		then := optionSeconds.Draw(t, "then")
		c, later := drawOption(t, then), then+rapid.Int64Range(0, 2*api.Hour).Draw(t, "gap")
		quote, err := marketAt(then).Quote(ctx, c.Symbol)
		if err != nil || fmt.Sprint(quote.Bid, quote.Last, quote.Ask) != fmt.Sprint(c.Bid, c.Last, c.Ask) ||
			!quote.Bid.IsPositive() || !quote.Bid.LessThan(quote.Ask) {
			t.Fatalf("the chain has %+v and the quote is %+v, %v", c, quote, err)
		}
		priceHistory, err := marketAt(later).PriceHistory(ctx, c.Symbol, then)
		if err != nil {
			t.Fatal(err)
		}
		first, last := priceHistory.Bars.At(0), priceHistory.Bars.At(priceHistory.Bars.Len()-1)
		if first.Time != then || first.Close != quote.Last.InexactFloat64() ||
			last.Close != priceHistory.Quote.Last.InexactFloat64() || last.Time != min(later, c.ExpiresAt.Unix()-1) {
			t.Fatalf("after %+v the priceHistory runs from %+v to %+v", quote, first, last)
		}
	})
}

func TestAnOptionsFormingBarOnlyWidens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		day := timeframe("1d")
		then := optionSeconds.Draw(t, "then")
		c, later := drawOption(t, then), rapid.Int64Range(then, day.Start(then)+api.Day-1).Draw(t, "later")
		query := feed.Query{Symbol: c.Symbol, Timeframe: day, To: later, Limit: 2}
		early, err := marketAt(then).Bars(ctx, query)
		late, lateErr := marketAt(later).Bars(ctx, query)
		if err != nil || lateErr != nil {
			t.Fatal(err, lateErr)
		}
		if a, b := early.Bars.At(1), late.Bars.At(1); early.Bars.At(0) != late.Bars.At(0) || a.Open != b.Open ||
			b.High < a.High || b.Low > a.Low {
			t.Fatalf("%+v became %+v", early.Bars, late.Bars)
		}
	})
}
