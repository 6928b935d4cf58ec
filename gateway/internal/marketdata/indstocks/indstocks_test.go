package indstocks

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/kite"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/indstockstest"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// sunday is two days after the last trade.
func sunday() time.Time { return time.Date(2026, 3, 8, 6, 0, 0, 0, time.UTC) }

func open(t *testing.T, token string) (feed.Feed, *upstreamtest.Server) {
	server := indstockstest.New(t, sunday)
	source, err := New(Settings{URL: server.URL, DailyToken: upstream.DailyToken{Token: token}, Unpaced: true},
		upstream.Env{Now: sunday})
	if err != nil {
		t.Fatal(err)
	}
	return remote.NewFeed("indstocks", source, sunday), server
}

func TestQuotesAreSpeltAsAtKiteAndDatedByTheLastTrade(t *testing.T) {
	prices, _ := open(t, indstockstest.Token)
	for symbol, want := range map[string]string{
		"nse:infy": "NSE:INFY 1498.95 1499.1 4", "BSE:INFY": "BSE:INFY 1498.95 1499.1 <nil>",
		"NSE:NIFTY BANK": "NSE:NIFTY BANK 52000 52000 <nil>", "BSE:SENSEX": "BSE:SENSEX 80000 80000 <nil>",
	} {
		q, err := prices.Quote(t.Context(), symbol)
		if got := fmt.Sprint(q.Symbol, " ", q.Bid, q.Ask, q.Change); err != nil || got != want ||
			q.Timestamp.Format(time.RFC3339) != "2026-03-06T09:59:00Z" {
			t.Errorf("%s is %s at %s (%v), want %s", symbol, got, q.Timestamp, err, want)
		}
	}
	for symbol, code := range map[string]api.Code{
		"INFY": api.UnknownSymbol, "NSE:NOSUCH": api.UnknownSymbol, kitetest.Future: api.UnknownSymbol,
		"NSE:INFY-N1": api.FeedUnavailable,
	} {
		if _, err := prices.Quote(t.Context(), symbol); !api.HasCode(err, code) {
			t.Errorf("%s gave %v, want %s", symbol, err, code)
		}
	}
}

func TestBarsAreThoseOfKiteAcrossPages(t *testing.T) {
	prices, server := open(t, indstockstest.Token)
	broker, err := kite.New(kite.Settings{
		URL: kitetest.New(t, sunday).URL, APIKey: kitetest.APIKey,
		DailyToken: upstream.DailyToken{Token: kitetest.Token}, Unpaced: true,
	}, upstream.Env{Now: sunday})
	if err != nil {
		t.Fatal(err)
	}
	for text, limit := range map[string]int{"1m": 4000, "30m": 300, "1h": 300, "4h": 50, "1D": 600, "1M": 20} {
		timeframe, _ := api.ParseTimeframe(text)
		query, before := feed.Query{Symbol: "nse:infy", Timeframe: timeframe, To: math.MaxInt32, Limit: limit},
			server.Count("/historical")
		got, err := prices.Bars(t.Context(), query)
		want, _ := broker.Bars(t.Context(), query)
		if err != nil || got.Bars.Len() != limit || got.Bars.Close[limit-1] != 1006 ||
			server.Count("/historical")-before < 2 {
			t.Fatalf("%s: %d bars, %v", text, got.Bars.Len(), err)
		}
		if difference := cmp.Diff(want, got); difference != "" {
			t.Errorf("%s: %.600s", text, difference)
		}
	}
}

func TestFailuresAreOutagesWithTheirReason(t *testing.T) {
	query := feed.Query{Symbol: "NSE:INFY", Timeframe: api.Timeframe{Seconds: api.Day}, To: math.MaxInt32, Limit: 5}
	check := func(prices feed.Feed, words string) {
		if _, err := prices.Bars(t.Context(), query); !api.HasCode(err, api.FeedUnavailable) ||
			!strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want an outage with %q", err, words)
		}
	}
	expired, _ := open(t, "yesterdays")
	check(expired, "Make a new one")
	for words, fault := range map[string]upstreamtest.Fault{
		"No access": upstreamtest.Answer(200, `{"success":false,"error":"No access"}`),
		"Bad range": upstreamtest.Answer(400, `{"message":"Bad range","debug_info":""}`),
		"web page":  upstreamtest.HTMLPage(200), "rate limit": upstreamtest.TooManyRequests("60"),
		"sent nothing": upstreamtest.Answer(200, `{"success":true,"data":{}}`),
		"lacks a price": upstreamtest.Answer(200,
			`{"success":true,"data":{"NSE_1594":{"candles":[{"ts":1772735400,"o":1,"h":1,"l":1,"c":null}]}}}`),
	} {
		prices, server := open(t, indstockstest.Token)
		server.Always("/historical", fault)
		check(prices, words)
	}
}
