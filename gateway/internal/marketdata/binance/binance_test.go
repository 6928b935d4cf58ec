package binance_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/binance"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/binancetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const (
	// listed is Monday 2025-01-06, when every price is 1000. They rise by 1 a minute.
	listed = 1_736_121_600
	// now is 00:10:30 on the 100th day after.
	now = listed + 100*api.Day + 630
)

type market struct {
	*upstreamtest.Server
	*remote.Feed
	t     *testing.T
	pairs map[string]*binancetest.Pair
}

// newMarket gives the host a clock that is fast by so many seconds.
func newMarket(t *testing.T, fast int64) *market {
	pair := func(base, quote string) *binancetest.Pair {
		return &binancetest.Pair{Base: base, Quote: quote, Listed: listed, Price: func(at int64) float64 {
			return float64(1000 + (at-listed)/60)
		}}
	}
	m := &market{t: t, pairs: map[string]*binancetest.Pair{
		"BTCUSDT": pair("BTC", "USDT"), "OLDUSDT": pair("OLD", "USDT"), "币安人生USDT": pair("币安人生", "USDT"),
	}}
	m.pairs["OLDUSDT"].Halted = true
	m.Server = upstreamtest.NewServer(t,
		&binancetest.Fake{Now: func() time.Time { return time.Unix(now, 0) }, Pairs: m.pairs})
	host := func() time.Time { return time.Unix(now+fast, 0) }
	source, err := binance.New(binance.Settings{URL: m.URL}, upstream.Env{Now: host})
	if err != nil {
		t.Fatal(err)
	}
	m.Feed = remote.NewFeed("binance", source, host)
	return m
}

func (m *market) history(symbol, timeframe string, from, to int64, limit int) (feed.Series, error) {
	parsed, _ := api.ParseTimeframe(timeframe)
	return m.Bars(m.t.Context(),
		feed.Query{Symbol: symbol, Timeframe: parsed, From: from, To: to, Limit: limit, RegularHoursOnly: true})
}

func (m *market) want(want string, got ...any) {
	m.t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		m.t.Errorf("got %s, want %s", text, want)
	}
}

func TestTheNewestBarsArePagedBackwards(t *testing.T) {
	m := newMarket(t, 0)
	series, err := m.history("btcusdt", "1m", listed, 1e11, 2500)
	m.want("BTCUSDT 2500 true true 3 <nil>", series.Symbol, series.Bars.Len(), series.Forming, series.More,
		m.Count("klines"), err)
	for i, at := range series.Bars.Time {
		if minute := int64(144_010 - 2499 + i); at != listed+60*minute || series.Bars.Open[i] != float64(1000+minute) {
			t.Fatalf("bar %d is %v", i, series.Bars.At(i))
		}
	}
}

func TestAnyTimeframe(t *testing.T) {
	m := newMarket(t, 0)
	for timeframe, want := range map[string]string{
		"1s":  "[1 0] true",
		"10s": "[10 0] true",
		"90m": "[5400 630] true",
		"1W":  "[604800 173430] true",
		"1M":  "[2.6784e+06 1.29663e+06] true", // March, and April to the 16th
		"2D":  "[172800 630] true",
	} {
		series, err := m.history("BTCUSDT", timeframe, 0, 1e11, 2)
		m.want(timeframe+" "+want+" <nil>", timeframe, series.Bars.Volume, series.Forming, err)
	}
}

func TestBoundsAndHoles(t *testing.T) {
	m := newMarket(t, 0)
	m.Do(func() { m.pairs["BTCUSDT"].OutFrom, m.pairs["BTCUSDT"].OutTo = listed+2*api.Hour, listed+3*api.Hour })
	series, err := m.history("BTCUSDT", "1h", listed+1, listed+5*api.Hour, 9)
	m.want("[1060 1240 1300] false false <nil>", series.Bars.Open, series.Forming, series.More, err)
	m.want("4", (series.Bars.Time[1]-listed)/api.Hour)
	series, err = m.history("BTCUSDT", "1h", 0, listed-1, 9)
	m.want("0 <nil>", series.Bars.Len(), err)

	m.Once("klines", upstreamtest.Answer(200,
		`[[1518170294789,"1","1","1","1","1",1518173894788],[1518173894789,"2","2","2","2","1",1518177494788]]`))
	series, err = m.history("BTCUSDT", "1h", 0, 1518177600, 1)
	m.want("[1518173894] <nil>", series.Bars.Time, err)
}

func TestAFastHostTakesNoUnfinishedBarForClosed(t *testing.T) {
	m := newMarket(t, 45)
	series, err := m.history("BTCUSDT", "1m", 0, 1e11, 1)
	m.want("[30] true <nil>", series.Bars.Volume, series.Forming, err)
}

func TestQuoteAndSearch(t *testing.T) {
	m := newMarket(t, 0)
	quote, err := m.Quote(t.Context(), "币安人生usdt")
	m.want("币安人生USDT 145010 145010 145010.01 145000 10 630 true <nil>",
		quote.Symbol, quote.Last, quote.Bid, quote.Ask, quote.Open, quote.Change, quote.Volume,
		quote.Timestamp.Unix() == now, err)
	found, err := m.Search(t.Context(), "usdt")
	m.want("2 <nil>", len(found), err)
	for symbol, want := range map[string]api.Code{
		"OLDUSDT": api.BadData, "AAPL": api.UnknownSymbol, "BTC-USD": api.UnknownSymbol,
	} {
		_, err = m.Quote(t.Context(), symbol)
		m.want(string(want), api.AsError(err).Code)
	}
}

func TestFilters(t *testing.T) {
	const lot = `{"filterType":"LOT_SIZE","minQty":"0.002","stepSize":"0.001"}`
	// At 145,010, 5 is worth 0.0000345 and 1,000 is worth 0.0069.
	for filters, want := range map[string]string{
		"": "0.01 0.00001 0.00004",
		`[{"filterType":"MIN_NOTIONAL","minNotional":"1000"},` + lot + `]`: "0.00000001 0.001 0.007",
		`[{"filterType":"PRICE_FILTER","tickSize":"0"},` + lot + `]`:       "0.00000001 0.001 0.002",
	} {
		m := newMarket(t, 0)
		m.Do(func() { m.pairs["BTCUSDT"].Filters = filters })
		terms, err := m.Instrument(t.Context(), "BTCUSDT")
		m.want(want+" BTC USDT <nil>", terms.Tick, terms.Step, terms.MinQuantity, terms.BaseCurrency, terms.Currency,
			err)
	}
}

func TestOutages(t *testing.T) {
	answer := upstreamtest.Answer
	for _, c := range []struct {
		fault    upstreamtest.Fault
		text     string
		requests int // for two calls
	}{
		{answer(429, `{"code":-1003,"msg":"Too many requests."}`, "Retry-After", "60"), "rate limit", 1},
		{answer(418, `{"code":-1003,"msg":"IP banned."}`, "Retry-After", "7200"), "try again in", 1},
		{answer(418, ""), "rate limit", 1},
		{answer(451, `{"code":0,"msg":"Restricted location."}`), "url", 2},
		{upstreamtest.HTMLPage(403), "rate limit", 1},
		{upstreamtest.HTMLPage(200), "web page", 2},
		{answer(503, `{"code":-1008,"msg":"Server is busy."}`), "busy", 6},
		{answer(200, `[[1736121600000,"1","1"]]`), "lacks", 2},
		{answer(200, `[[1736121600000,"NaN","1","1","1","1",1]]`), "cannot be read", 2},
	} {
		m := newMarket(t, 0)
		m.Always("klines", c.fault)
		for range 2 {
			if _, err := m.history("BTCUSDT", "1h", 0, 1e11, 1); !api.HasCode(err, api.FeedUnavailable) ||
				!strings.Contains(err.Error(), c.text) {
				t.Errorf("got %v, want an outage with %q", err, c.text)
			}
		}
		m.want(fmt.Sprint(c.text, " ", c.requests), c.text, m.Count("klines"))
	}
}
