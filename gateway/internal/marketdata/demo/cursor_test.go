package demo_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/demo"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
)

// However a day is cut between two reads, they add up to its bar.
func TestTapesAddUpToTheDay(t *testing.T) {
	day := api.Timeframe{Seconds: api.Day}
	rapid.Check(t, func(t *rapid.T) {
		symbol, now := symbols.Draw(t, "symbol"), seconds.Draw(t, "now")
		cut := rapid.Int64Range(day.Start(now), now).Draw(t, "cut")
		read := func(from, until int64) feed.PriceHistory {
			priceHistory, err := demo.New(func() time.Time { return time.Unix(until, 0) }).PriceHistory(ctx, symbol,
				from)
			if last := priceHistory.Bars.Len() - 1; err != nil || priceHistory.Bars.Time[0] != from ||
				priceHistory.Bars.Time[last] != until ||
				priceHistory.Bars.Close[last] != priceHistory.Quote.Last.InexactFloat64() {
				t.Fatalf("the priceHistory of %d to %d is %+v, %v", from, until, priceHistory, err)
			}
			return priceHistory
		}
		early, late := read(day.Start(now), cut).Bars, read(cut, now).Bars
		if early.At(early.Len()-1) != late.At(0) {
			t.Fatal("the second read does not begin with the first's last bar")
		}
		for i := 1; i < late.Len(); i++ {
			early.Append(late.At(i))
		}
		want, err := demo.New(func() time.Time { return time.Unix(now, 0) }).Bars(ctx,
			feed.Query{Symbol: symbol, Timeframe: day, To: now, Limit: 1})
		if got := feed.Merge(early, day.Start(now)); err != nil || got != want.Bars.At(0) {
			t.Fatalf("got %+v, want %+v, %v", got, want.Bars, err)
		}
	})
}
