package remote_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
)

func TestPickOptionsCountsStrikesFromThePrice(t *testing.T) {
	now := time.Date(2026, 3, 11, 0, 0, 0, 0, time.UTC)
	var listed []feed.OptionContract
	for _, days := range []int{9, -1, 2} {
		for _, strike := range []int64{110, 90, 100} {
			for _, call := range []bool{false, true} {
				at := now.AddDate(0, 0, days)
				listed = append(listed, feed.OptionContract{
					Call: call, Strike: decimal.NewFromInt(strike), Expiration: at.Format(time.DateOnly), ExpiresAt: at,
				})
			}
		}
	}
	for price, want := range map[int64]string{
		50: "[90 true 90 false]", 99: "[90 true 90 false 100 true 100 false]",
		100: "[100 true 100 false 110 true 110 false]", 500: "[110 true 110 false]",
	} {
		chain, err := remote.PickOptions("Fake", api.Quote{Last: decimal.NewFromInt(price)}, listed,
			feed.OptionQuery{Strikes: 1}, now)
		var got []any
		for _, c := range chain.Contracts {
			got = append(got, c.Strike, c.Call)
		}
		if err != nil || fmt.Sprint(got) != want || fmt.Sprint(chain.Expirations) != "[2026-03-13 2026-03-20]" {
			t.Errorf("at %d: got %v of %v, %v; want %s", price, got, chain.Expirations, err, want)
		}
	}
}
