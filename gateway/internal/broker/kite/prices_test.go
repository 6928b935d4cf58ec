package kite_test

import (
	"math"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func (r *rig) bars(timeframe string, limit int) (feed.Series, error) {
	return r.driver.Bars(r.t.Context(), feed.Query{Symbol: "nse:infy", Timeframe: must(api.ParseTimeframe(timeframe))(r.t), To: math.MaxInt32, Limit: limit})
}

func starts(series feed.Series) (times []string) {
	for _, at := range series.Bars.Time {
		times = append(times, time.Unix(at, 0).UTC().Format("01-02T15:04"))
	}
	return times
}

func TestBarsAreTheNewestInUTCWithNoneAfterNow(t *testing.T) {
	r := newRig(t)
	for timeframe, want := range map[string]string{
		"1m": "[03-10T05:28 03-10T05:29 03-10T05:30]", "1h": "[03-09T09:45 03-10T03:45 03-10T04:45]", "2h": "[03-09T08:00 03-10T02:00 03-10T04:00]",
		"1D": "[03-06T00:00 03-09T00:00 03-10T00:00]", "1W": "[02-23T00:00 03-02T00:00 03-09T00:00]",
	} {
		series := must(r.bars(timeframe, 3))(t)
		is(t, []any{series.Symbol, starts(series), series.Bars.Close[2], series.Forming, series.More}, "[NSE:INFY "+want+" 1010 true true]")
	}
	r.wait(5 * time.Hour)
	is(t, must(r.bars("1D", 1))(t).Forming, false)
}

func TestBarsCrossPagesWithoutGapOrRepeat(t *testing.T) {
	r := newRig(t)
	series := must(r.bars("1h", 2+7*100))(t) // two today, and seven on each of 20 weeks' weekdays
	is(t, []any{starts(series)[0], series.Bars.Len(), r.Count("/historical") > 2}, "[10-21T03:45 702 true]")
	r.Always("/historical", exception(403, "PermissionException", "Insufficient permission for that call."))
	_, err := r.bars("1h", 5)
	fails(t, err, api.BrokerUnavailable, "Insufficient permission")
}

func TestQuotes(t *testing.T) {
	r := newRig(t)
	symbols := []string{"nse:m&m", "NSE:NIFTY 50", "NSE:NOSUCH", "AAPL"}
	ctx := feed.WithBatch(t.Context(), symbols)
	share, index := must(r.driver.Quote(ctx, symbols[0]))(t), must(r.driver.Quote(ctx, symbols[1]))(t)
	is(t, []any{share.Symbol, share.Bid, share.Ask, share.Change, share.Timestamp}, "[NSE:M&M 3000 3000.05 10 2026-03-10 05:30:00 +0000 UTC]")
	is(t, []any{index.Bid, index.Ask, r.Count("/quote")}, "[24030 24030 1]")
	for _, symbol := range []string{"NSE:NOSUCH", "INFY"} {
		_, err := r.driver.Quote(ctx, symbol)
		fails(t, err, api.UnknownSymbol)
	}
	r.Once("/quote", upstreamtest.Answer(200, `{"status":"success","data":{}}`))
	_, err := r.driver.Quote(t.Context(), kitetest.Share)
	fails(t, err, api.BrokerUnavailable, "no price")
	r.Once("/quote", upstreamtest.TooManyRequests("0"))
	is(t, must(r.driver.Quote(t.Context(), kitetest.Share))(t).Last, 1500)
}

func TestOptionChain(t *testing.T) {
	r := newRig(t)
	chain := must(r.driver.OptionChain(t.Context(), feed.OptionQuery{Underlying: "nse:nifty 50", Strikes: 1}))(t)
	var symbols []string
	for _, c := range chain.Contracts {
		symbols = append(symbols, c.Symbol)
	}
	is(t, chain.Expirations, "[2040-01-31 2040-02-28]")
	is(t, symbols, "[NFO:NIFTY40JAN24000CE NFO:NIFTY40JAN24000PE NFO:NIFTY40JAN24100CE NFO:NIFTY40JAN24100PE]")
	c := chain.Contracts[0]
	is(t, []any{c.Call, c.Strike, c.Multiplier, c.Bid, c.Ask, *c.OpenInterest, c.ExpiresAt}, "[true 24000 65 200 200.05 650 2040-01-31 10:00:00 +0000 UTC]")

	all := must(r.driver.OptionChain(t.Context(), feed.OptionQuery{Underlying: "NSE:NIFTY 50", Expiration: "2040-02-28", Strikes: 99}))(t)
	is(t, len(all.Contracts), 12)
	for _, query := range []feed.OptionQuery{{Underlying: "NSE:NIFTY 50", Expiration: "2040-01-24"}, {Underlying: kitetest.Share}} {
		_, err := r.driver.OptionChain(t.Context(), query)
		fails(t, err, api.NotFound)
	}
}
