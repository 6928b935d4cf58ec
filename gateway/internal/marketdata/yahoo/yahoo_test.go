package yahoo_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/gateway/internal/marketdata/yahoo"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
	"github.com/tickside/tickside/internal/fake/yahootest"
)

type world struct {
	*testing.T
	*upstreamtest.Server
	fake   *yahootest.Fake
	source *yahoo.Feed
	feed   *remote.Feed
	now    atomic.Int64
}

func unix(text string) int64 {
	at, err := time.Parse("2006-01-02 15:04:05"[:len(text)], text)
	if err != nil {
		panic(err)
	}
	return at.Unix()
}

// newWorld has prices that are the number of whole minutes since the start of 2025, plus 2,000,000.
func newWorld(t *testing.T, now string) *world {
	w := &world{T: t}
	w.now.Store(unix(now))
	clock := func() time.Time { return time.Unix(w.now.Load(), 0) }
	listing := func(name, kind, currency, zone string, opens, closes time.Duration) *yahootest.Listing {
		location, err := time.LoadLocation(zone)
		if err != nil {
			t.Fatal(err)
		}
		return &yahootest.Listing{
			Name: name, Type: kind, Currency: currency, Zone: location, Open: opens * time.Minute,
			Close:  closes * time.Minute,
			Listed: unix("2022-01-03"), Price: price,
		}
	}
	fake := &yahootest.Fake{Now: clock, Listings: map[string]*yahootest.Listing{
		"AAPL":     listing("Apple Inc.", "EQUITY", "USD", "America/New_York", 570, 960),
		"^GSPC":    listing("S&P 500", "INDEX", "USD", "America/New_York", 570, 960),
		"BHP.AX":   listing("BHP", "EQUITY", "AUD", "Australia/Sydney", 600, 960),
		"OCDO.L":   listing("Ocado", "EQUITY", "GBp", "Europe/London", 480, 990),
		"EURUSD=X": listing("EUR/USD", "CURRENCY", "USD", "Europe/London", 0, 1440),
		"JPY=X":    listing("USD/JPY", "CURRENCY", "JPY", "Europe/London", 0, 1440),
	}}
	fake.Listings["AAPL"].Extended, fake.Listings["OCDO.L"].Delay = 90*time.Minute, 15*time.Minute
	w.Server, w.fake = upstreamtest.NewServer(t, fake), fake
	source, err := yahoo.New(yahoo.Settings{URL: w.URL}, upstream.Env{Now: clock})
	if err != nil {
		t.Fatal(err)
	}
	w.source, w.feed = source, remote.NewFeed("yahoo", source, clock)
	return w
}

func price(at int64) float64 { return float64(2_000_000 + (at-unix("2025-01-01"))/60) }

func (w *world) ask(symbol, timeframe string, query feed.Query) (feed.Series, error) {
	query.Symbol = symbol
	query.Timeframe, _ = api.ParseTimeframe(timeframe)
	if query.To == 0 {
		query.To = 1e11
	}
	return w.feed.Bars(cache.WithRefresh(w.Context(), true), query)
}

func (w *world) bars(symbol, timeframe string, query feed.Query) feed.Series {
	w.Helper()
	series, err := w.ask(symbol, timeframe, query)
	if err != nil {
		w.Fatal(err)
	}
	return series
}

func (w *world) equal(got any, want string) {
	w.Helper()
	if fmt.Sprint(got) != want {
		w.Errorf("got %v, want %s", got, want)
	}
}

// row is a bar's start, prices and volume. A negative index counts from the end.
func row(series feed.Series, i int) string {
	bar := series.Bars.At((i + series.Bars.Len()) % series.Bars.Len())
	return fmt.Sprintf("%s %v %v %v %v %.0f", time.Unix(bar.Time, 0).UTC().Format("2006-01-02 15:04"), bar.Open,
		bar.High, bar.Low, bar.Close, bar.Volume)
}

// spans requires a bar to start at start, and to hold the prices of from..to.
func (w *world) spans(series feed.Series, i int, start, from, to string) {
	w.Helper()
	first, last := price(unix(from)), price(unix(to))
	if got, want := row(series, i),
		fmt.Sprint(start, " ", first, last, first, last, " "); !strings.HasPrefix(got, want) {
		w.Errorf("got %s, want %s", got, want)
	}
}

func (w *world) fails(err error, code api.Code, text string) {
	w.Helper()
	if !api.HasCode(err, code) || !strings.Contains(err.Error(), text) {
		w.Errorf("got %#v, want %s with %q", err, code, text)
	}
}

// reply makes every chart a hand-written one, in New York unless meta says otherwise.
func (w *world) reply(interval, meta string, times []string, columns string) {
	var stamps []string
	for _, text := range times {
		stamps = append(stamps, fmt.Sprint(unix(text)))
	}
	w.Mend()
	w.Always("", upstreamtest.Answer(200,
		fmt.Sprintf(
			`{"chart":{"result":[{"meta":{"symbol":"X","currency":"USD","exchangeTimezoneName":"America/New_York",
		"dataGranularity":%q%s},"timestamp":[%s],"indicators":{"quote":[{%s}]}}],"error":null}}`, interval, meta,
			strings.Join(stamps, ","), columns)))
}

const threeRows = `"open":[1,2,3],"high":[1,2,3],"low":[1,2,3],"close":[1,2,3],"volume":[10,20,30]`

func TestTheNewestBarsEndWithTheFormingOne(t *testing.T) {
	w := newWorld(t, "2025-03-12 15:07:31")
	series := w.bars("aapl", "5m", feed.Query{Limit: 3})
	w.equal([]any{series.Symbol, series.Bars.Len(), series.Forming, series.More, series.Bars.Volume},
		"[AAPL 3 true true [300 300 151]]")
	w.spans(series, 0, "2025-03-12 14:55", "2025-03-12 14:55", "2025-03-12 15:00")
	w.spans(series, 2, "2025-03-12 15:05", "2025-03-12 15:05", "2025-03-12 15:07")
	w.spans(w.bars("AAPL", "1h", feed.Query{Limit: 1, RegularHoursOnly: true}), 0, "2025-03-12 14:30",
		"2025-03-12 14:30", "2025-03-12 15:07")
	w.spans(w.bars("AAPL", "30m", feed.Query{Limit: 2}), 0, "2025-03-12 14:30", "2025-03-12 14:30", "2025-03-12 15:00")
	// minute 7 × 4,147,122 of the epoch
	w.spans(w.bars("AAPL", "7m", feed.Query{Limit: 2}), 0, "2025-03-12 14:54", "2025-03-12 14:54", "2025-03-12 15:01")

	// The current week and month are one bar each, across the change of the clocks on the 9th.
	weeks := w.bars("AAPL", "1W", feed.Query{Limit: 2})
	w.spans(weeks, 0, "2025-03-03 00:00", "2025-03-03 14:30", "2025-03-07 21:00")
	w.spans(weeks, 1, "2025-03-10 00:00", "2025-03-10 13:30", "2025-03-12 15:07")
	w.spans(w.bars("^GSPC", "1M", feed.Query{Limit: 1}), 0, "2025-03-01 00:00", "2025-03-03 14:30", "2025-03-12 15:07")
	for _, request := range w.Requests("") {
		if request.Query.Has("range") ||
			!slices.Contains([]string{"1m", "5m", "15m", "1h", "1d"}, request.Query.Get("interval")) {
			t.Errorf("asked for %v", request.Query)
		}
	}
}

func TestARangeEndsWhereItIsAskedTo(t *testing.T) {
	w := newWorld(t, "2025-03-12 15:07:31")
	series := w.bars("AAPL", "1D", feed.Query{From: unix("2025-03-06"), To: unix("2025-03-10"), Limit: 9})
	w.equal([]any{series.Bars.Len(), series.Forming, series.More}, "[3 false false]")
	w.spans(series, 2, "2025-03-10 00:00", "2025-03-10 13:30", "2025-03-10 20:00")
	all := w.bars("AAPL", "1D", feed.Query{Limit: 100_000})
	w.equal([]any{row(all, 0)[:10], all.More}, "[2022-01-03 false]")
	w.equal(w.bars("AAPL", "1D", feed.Query{To: unix("2020-01-01"), Limit: 5}).Bars.Time, "[]")
}

func TestMinutesArePagedWithinYahoosDepth(t *testing.T) {
	w := newWorld(t, "2025-03-15 12:00")
	series := w.bars("AAPL", "1m", feed.Query{From: unix("2024-01-01"), Limit: 100_000, RegularHoursOnly: true})
	w.equal([]any{series.Bars.Len(), row(series, 0)[:16], series.Forming},
		fmt.Sprint([]any{21 * 390, "2025-02-14 14:30", false}))
	_, err := w.ask("AAPL", "5m", feed.Query{To: unix("2024-12-01"), Limit: 1})
	w.fails(err, api.Unsupported, "59 days")
	w.Once("", upstreamtest.Answer(422,
		`{"chart":{"result":null,"error":{"code":"Unprocessable Entity","description":"The requested range must be `+
			`within the last 30 days."}}}`))
	_, err = w.ask("AAPL", "5m", feed.Query{Limit: 1})
	w.fails(err, api.Unsupported, "last 30 days")
}

func TestRegularHours(t *testing.T) {
	w := newWorld(t, "2025-03-13 02:00")
	w.equal(row(w.bars("AAPL", "15m", feed.Query{Limit: 1}), 0)[:16], "2025-03-12 21:15")
	w.equal(row(w.bars("AAPL", "15m", feed.Query{Limit: 1, RegularHoursOnly: true}), 0)[:16], "2025-03-12 19:45")

	halfDay := fmt.Sprintf(`,"tradingPeriods":[[{"start":%d,"end":%d}]]`, unix("2025-03-12 13:30"),
		unix("2025-03-12 17:00"))
	query := feed.Query{From: unix("2025-03-12"), Limit: 9, RegularHoursOnly: true}
	w.reply("15m", halfDay, []string{"2025-03-12 16:45", "2025-03-12 17:00", "2025-03-12 17:15"}, threeRows)
	w.equal(w.bars("X", "15m", query).Bars.Close, "[1]")
	w.reply("15m", halfDay+fmt.Sprintf(`,"regularMarketTime":%d`, unix("2025-03-12 17:00:01")),
		[]string{"2025-03-12 16:30", "2025-03-12 16:45", "2025-03-12 17:00:01"}, threeRows)
	w.equal(row(w.bars("X", "15m", query), -1), "2025-03-12 16:45 2 3 2 3 50")
}

func TestABarFormsUntilItsPricesAreAllIn(t *testing.T) {
	for _, c := range []struct{ symbol, timeframe, now, want string }{
		{"AAPL", "1D", "2025-03-12 19:00", "[2025-03-12 00:00 true]"},
		{"AAPL", "1D", "2025-03-12 21:00", "[2025-03-12 00:00 false]"},
		{"AAPL", "1D", "2025-03-13 09:00", "[2025-03-12 00:00 false]"},
		{"AAPL", "1W", "2025-03-12 21:00", "[2025-03-10 00:00 true]"},
		{"BHP.AX", "1D", "2025-03-12 01:00", "[2025-03-12 00:00 true]"}, // it opened at 23:00 on the 11th
		{"OCDO.L", "5m", "2025-03-12 12:17:10", "[2025-03-12 12:00 true]"},
		{"OCDO.L", "5m", "2025-03-12 17:30", "[2025-03-12 16:25 false]"},
	} {
		w := newWorld(t, c.now)
		series := w.bars(c.symbol, c.timeframe, feed.Query{Limit: 1})
		w.equal([]any{row(series, 0)[:16], series.Forming}, c.want)
	}
}

func TestDaysAreTheExchanges(t *testing.T) {
	w := newWorld(t, "2025-03-15 12:00")
	w.spans(w.bars("BHP.AX", "1D", feed.Query{To: unix("2025-03-10"), Limit: 1}), 0, "2025-03-10 00:00",
		"2025-03-09 23:00", "2025-03-10 05:00")
	// A midnight stamp that is an hour early, and then a live row that repeats the day.
	w.reply("1d", `,"exchangeTimezoneName":"America/Sao_Paulo"`,
		[]string{"2025-03-13 02:00", "2025-03-14 03:00", "2025-03-14 19:55:07"}, threeRows)
	series := w.bars("X", "1D", feed.Query{From: unix("2025-03-01"), Limit: 9})
	w.equal([]string{row(series, 0), row(series, 1)}, "[2025-03-13 00:00 1 1 1 1 10 2025-03-14 00:00 3 3 3 3 30]")
}

func TestForexDaysAreSummedFromHours(t *testing.T) {
	w := newWorld(t, "2025-07-09 12:00:30")
	series := w.bars("EURUSD=X", "1D", feed.Query{Limit: 4})
	w.spans(series, 0, "2025-07-04 00:00", "2025-07-03 21:00", "2025-07-04 23:00")
	w.spans(series, 1, "2025-07-07 00:00", "2025-07-06 23:00", "2025-07-07 21:00")
	w.equal(row(w.bars("EURUSD=X", "1D", feed.Query{Limit: 9999}), 0)[:10], "2023-07-17")
	w.reply("1h", `,"exchangeTimezoneName":"Europe/London"`,
		[]string{"2025-07-04 20:00", "2025-07-06 21:00", "2025-07-07 09:00"}, threeRows)
	w.equal(row(w.bars("EURUSD=X", "1D", feed.Query{From: unix("2025-07-04"), Limit: 9}), 1),
		"2025-07-07 00:00 2 3 2 3 50")
}

func TestNullsAndFutureRowsAreDropped(t *testing.T) {
	w := newWorld(t, "2025-03-12 15:07")
	w.reply("1d", "", []string{"2025-03-10 13:30", "2025-03-11 13:30", "2025-03-13 13:30"},
		`"open":[129.0399932861328,2,3],"high":[130,null,3],"low":[1,2,3],"close":[1,2,3],"volume":[null,20,30]`)
	series := w.bars("X", "1D", feed.Query{From: unix("2025-03-01"), Limit: 9})
	w.equal([]any{series.Bars.Len(), row(series, 0)}, "[1 2025-03-10 00:00 129.04 130 1 1 0]")
}

func TestAFailureIsNeverAnEmptySeries(t *testing.T) {
	days := []string{"2025-03-07 14:30", "2025-03-10 13:30", "2025-03-11 13:30"}
	for text, breakIt := range map[string]func(*world){
		`"1mo" bars`:        func(w *world) { w.reply("1mo", "", days, threeRows) },
		"different lengths": func(w *world) { w.reply("1d", "", days[1:], threeRows) },
		"no chart":          func(w *world) { w.Always("", upstreamtest.Answer(200, "{}")) },
		"web page":          func(w *world) { w.Always("", upstreamtest.HTMLPage(200)) },
		"userAgent":         func(w *world) { w.Always("", upstreamtest.Answer(401, "Unauthorized")) },
		"Moved": func(w *world) {
			w.Always("", upstreamtest.Answer(404, `{"finance":{"error":{"description":"Moved"}}}`))
		},
		"cannot be reached": func(w *world) { w.Close() },
	} {
		w := newWorld(t, "2025-03-12 15:07")
		breakIt(w)
		_, err := w.ask("AAPL", "1D", feed.Query{Limit: 1})
		w.fails(err, api.FeedUnavailable, text)
	}
}

func TestA429StartsACoolDown(t *testing.T) {
	w := newWorld(t, "2025-03-12 15:07")
	w.Once("", upstreamtest.Answer(429, "Edge: Too Many Requests"))
	for _, symbol := range []string{"AAPL", "OCDO.L"} {
		_, err := w.feed.Quote(t.Context(), symbol)
		w.fails(err, api.FeedUnavailable, "rate limit")
	}
	w.equal(w.Count(""), "1")
}

func TestUnknownSymbolsPassToTheNextFeed(t *testing.T) {
	w := newWorld(t, "2025-03-12 15:07")
	for _, symbol := range []string{"BTCUSDT", "EUR_USD", "../x", "..", "demo-fx"} {
		_, err := w.feed.Quote(t.Context(), symbol)
		w.fails(err, api.UnknownSymbol, "")
	}
	w.equal(w.Count(""), "0")
	for _, timeframe := range []string{"1D", "1s"} {
		_, err := w.ask("NOPE", timeframe, feed.Query{Limit: 1})
		w.fails(err, api.UnknownSymbol, "delisted")
	}
	_, err := w.ask("AAPL", "1s", feed.Query{Limit: 1})
	w.fails(err, api.Unsupported, "1s")
}

func TestQuotesAndTerms(t *testing.T) {
	w := newWorld(t, "2025-01-02 09:15")
	// At 09:00 on the 2nd, 1,980 minutes have passed; at its open 1,920; and at the close of the 1st, 990.
	quote, err := w.feed.Quote(t.Context(), "ocdo.l")
	w.equal([]any{
		quote.Symbol, quote.Timestamp.Format("15:04"), quote.Last, quote.Bid, quote.Ask, quote.Open, quote.Change, err,
	},
		"[OCDO.L 09:00 20019.8 20019.8 20019.8 20019.2 9.9 <nil>]")
	for symbol, want := range map[string]string{
		"OCDO.L":   "[stock GBP  0.0001 0.0001 1 08:00-16:30 Europe/London <nil>]",
		"EURUSD=X": "[forex USD EUR 0.00001 0.0001 100000 24/5 <nil>]",
		"JPY=X":    "[forex JPY USD 0.001 0.01 100000 24/5 <nil>]",
	} {
		terms, err := w.feed.Instrument(t.Context(), symbol)
		w.equal([]any{
			terms.AssetClass, terms.Currency, terms.BaseCurrency, terms.Tick, terms.Pip, terms.LotSize, terms.Hours,
			err,
		}, want)
	}
	found, err := w.feed.Search(t.Context(), "apple")
	w.equal([]any{found, err}, "[[{AAPL }] <nil>]")
}

func TestATapeHasEveryRegularMinuteOnce(t *testing.T) {
	w := newWorld(t, "2025-03-12 15:07:31")
	priceHistory, err := w.feed.PriceHistory(t.Context(), "AAPL", unix("2025-02-28 20:10"))
	if err != nil {
		t.Fatal(err)
	}
	var seconds float64
	for i, volume := range priceHistory.Bars.Volume {
		seconds += volume
		if i > 0 && priceHistory.Bars.Time[i] <= priceHistory.Bars.Time[i-1] {
			t.Fatalf("bar %d is out of order", i)
		}
	}
	// 50 minutes of the 28th, seven whole days, and 97 minutes 31 seconds of today.
	w.equal([]any{seconds, priceHistory.Timeframe}, fmt.Sprint([]any{(50+7*390+97)*60 + 31, "1m"}))

	w.now.Store(unix("2025-03-16 12:00"))
	priceHistory, err = w.feed.PriceHistory(t.Context(), "AAPL", feed.Latest)
	w.equal([]any{priceHistory.Bars.Time, err}, fmt.Sprint([]any{[]int64{unix("2025-03-14 19:59")}, nil}))
}
