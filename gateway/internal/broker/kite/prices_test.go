package kite_test

import (
	"math"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func (r *fixture) bars(timeframe string, limit int) (feed.Series, error) {
	return r.driver.Bars(r.Context(), feed.Query{
		Symbol: "nse:infy", Timeframe: brokertest.Must(api.ParseTimeframe(timeframe))(r), To: math.MaxInt32,
		Limit: limit,
	})
}

func starts(series feed.Series) (times []string) {
	for _, at := range series.Bars.Time {
		times = append(times, time.Unix(at, 0).UTC().Format("01-02T15:04"))
	}
	return times
}

func TestBarsAreTheNewestInUTCWithNoneAfterNow(t *testing.T) {
	r := newFixture(t)
	for timeframe, want := range map[string]string{
		"1m": "[03-10T05:28 03-10T05:29 03-10T05:30]", "1h": "[03-09T09:45 03-10T03:45 03-10T04:45]",
		"2h": "[03-09T07:45 03-09T09:45 03-10T03:45]",
		"1D": "[03-06T00:00 03-09T00:00 03-10T00:00]", "1W": "[02-23T00:00 03-02T00:00 03-09T00:00]",
	} {
		series := brokertest.Must(r.bars(timeframe, 3))(t)
		r.Is("[NSE:INFY "+want+" 1010 true true]",
			[]any{series.Symbol, starts(series), series.Bars.Close[2], series.Forming, series.More})
	}
	r.Advance(5 * time.Hour)
	r.Is(false, brokertest.Must(r.bars("1D", 1))(t).Forming)
}

func TestBarsCrossPagesWithoutGapOrRepeat(t *testing.T) {
	r := newFixture(t)
	series := brokertest.Must(r.bars("1h", 2+7*100))(t) // two today, and seven on each of 20 weeks' weekdays
	r.Is("[10-21T03:45 702 true]", []any{starts(series)[0], series.Bars.Len(), r.Count("/historical") > 2})
	r.Always("/historical", exception(403, "PermissionException", "Insufficient permission for that call."))
	_, err := r.bars("1h", 5)
	r.Fails(err, api.BrokerUnavailable, "Insufficient permission")
}

func TestQuotes(t *testing.T) {
	r := newFixture(t)
	symbols := []string{"nse:m&m", "NSE:NIFTY 50", "NSE:NOSUCH", "AAPL"}
	ctx := feed.WithBatch(t.Context(), symbols)
	share, index := brokertest.Must(r.driver.Quote(ctx, symbols[0]))(t),
		brokertest.Must(r.driver.Quote(ctx, symbols[1]))(t)
	r.Is("[NSE:M&M 3000 3000.05 10 2026-03-10 05:30:00 +0000 UTC]",
		[]any{share.Symbol, share.Bid, share.Ask, share.Change, share.Timestamp})
	r.Is("[24030 24030 1]", []any{index.Bid, index.Ask, r.Count("/quote")})
	for _, symbol := range []string{"NSE:NOSUCH", "INFY"} {
		_, err := r.driver.Quote(ctx, symbol)
		r.Fails(err, api.UnknownSymbol)
	}
	r.Once("/quote", upstreamtest.Answer(200, `{"status":"success","data":{}}`))
	_, err := r.driver.Quote(t.Context(), kitetest.Share)
	r.Fails(err, api.BrokerUnavailable, "no price")
	r.Once("/quote", upstreamtest.TooManyRequests("0"))
	r.Is(1500, brokertest.Must(r.driver.Quote(t.Context(), kitetest.Share))(t).Last)
}

func TestOptionChain(t *testing.T) {
	r := newFixture(t)
	chain := brokertest.Must(r.driver.OptionChain(t.Context(),
		feed.OptionQuery{Underlying: "nse:nifty 50", Strikes: 1}))(t)
	var symbols []string
	for _, c := range chain.Contracts {
		symbols = append(symbols, c.Symbol)
	}
	r.Is("[2040-01-31 2040-02-28]", chain.Expirations)
	r.Is("[NFO:NIFTY40JAN24000CE NFO:NIFTY40JAN24000PE NFO:NIFTY40JAN24100CE NFO:NIFTY40JAN24100PE]", symbols)
	c := chain.Contracts[0]
	r.Is("[true 24000 65 200 200.05 650 2040-01-31 10:10:00 +0000 UTC]",
		[]any{c.Call, c.Strike, c.Multiplier, c.Bid, c.Ask, *c.OpenInterest, c.ExpiresAt})

	all := brokertest.Must(r.driver.OptionChain(t.Context(),
		feed.OptionQuery{Underlying: "NSE:NIFTY 50", Expiration: "2040-02-28", Strikes: 99}))(t)
	r.Is(12, len(all.Contracts))
	for _, query := range []feed.OptionQuery{
		{Underlying: "NSE:NIFTY 50", Expiration: "2040-01-24"}, {Underlying: kitetest.Share},
	} {
		_, err := r.driver.OptionChain(t.Context(), query)
		r.Fails(err, api.NotFound)
	}
}
