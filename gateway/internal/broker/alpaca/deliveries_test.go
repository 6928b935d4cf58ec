package alpaca_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const put210 = "AAPL300118P00210000"

// However and whenever Alpaca books an exercise, realised and open profit must add up to the change in equity.
func TestAnExerciseCountsItsPremiumOnce(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, option, side, shares, contracts, want string }{
		// With AAPL at 200, shares that were bought at 180, and two contracts that were traded at 5.
		{"a bought call", call210, "buy", "", "2", "-3000"},              // −1,000 + 200 × (200 − 210)
		{"a written put", put210, "sell", "100", "2", "1000"},            // 1,000 + 100 × 20 + 200 × (200 − 210)
		{"a covered call", call210, "sell", "200", "2", "7000"},          // 1,000 + 200 × (210 − 180)
		{"one of two calls", call210, "sell", "200", "1", "5500"},        // 500 + 100 × 30 + 100 × 20
		{"a put on more than is held", put210, "buy", "50", "2", "2000"}, // −1,000 + 50 × 30 + 150 × (210 − 200)
	} {
		for variant := range 6 {
			inShareCost, pollsBeforePosting := variant%2 == 1, []int{0, 1, 3}[variant/2]
			t.Run(fmt.Sprint(c.name, inShareCost, pollsBeforePosting), func(t *testing.T) {
				w := newFixture(t)
				if c.shares != "" {
					w.trade("AAPL", "buy", c.shares, "180")
				}
				w.trade(c.option, c.side, "2", "5")
				cursor := w.cursor()
				var realised api.Decimal
				poll := func(times int) {
					for range times {
						w.Advance(8 * time.Hour)
						fills, next, err := w.driver.Fills(t.Context(), cursor)
						cursor = brokertest.Must(next, err)(w)
						for _, fill := range fills {
							realised = realised.Add(fill.RealizedPnl)
						}
					}
				}
				var post func()
				w.Do(func() {
					w.fake.PremiumInShareCost = inShareCost
					post = w.fake.Exercise(c.option, number(c.contracts))
				})
				poll(pollsBeforePosting)
				w.Advance(time.Minute)
				w.Do(post)
				poll(2)
				account := brokertest.Must(w.driver.Account(t.Context()))(w)
				w.Is(c.want, realised.Add(account.UnrealizedPnl).Round(0))

				for _, held := range account.Positions {
					if held.Symbol == "AAPL" {
						side := map[api.Direction]string{api.Long: "sell", api.Short: "buy"}[held.Side]
						w.trade("AAPL", side, held.Quantity.String(), "200")
					}
				}
				poll(1)
				w.Is(c.want, realised.Round(0))
			})
		}
	}
}

// These rows have the shape of Alpaca's guide: one id for both, a plain date, and a price that is not the strike.
func TestAnExerciseInAFirstRead(t *testing.T) {
	w := inParallel(t)
	w.trade(call200, "buy", "2", "5")
	w.Do(func() { w.fake.Exercise(call200, number("2")) })
	w.Advance(day)
	w.trade("AAPL", "sell", "200", "207")
	w.Once("/activities", nil)
	w.Once("/activities", upstreamtest.Answer(200, `[
		{"id":"1","activity_type":"OPTRD","date":"2026-03-11","net_amount":"-40000","symbol":"AAPL","qty":"200",
			"price":"90"},
		{"id":"1","activity_type":"OPEXC","date":"2026-03-11","net_amount":"0","symbol":"`+call200+`","qty":"-2"}]`))
	fills, _, err := w.driver.Fills(t.Context(), "")
	var seen []any
	for _, fill := range brokertest.Must(fills, err)(w)[1:] {
		seen = append(seen, fill.Side, fill.Quantity, fill.Price, fill.RealizedPnl, fill.Reason+";")
	}
	w.Is("buy 200 200 0 exercise; sell 200 0 -1000 exercise; sell 200 207 1400 ;", seen...)
	w.Is("true", fills[1].ID != fills[2].ID)
}
