package alpaca_test

import (
	"math"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func latest(symbol string, seconds int64, limit int) feed.Query {
	return feed.Query{Symbol: symbol, Timeframe: api.Timeframe{Seconds: seconds}, To: math.MaxInt64, Limit: limit}
}

// starts gives each bar's day of the month and time, in UTC.
func starts(series feed.Series) (times []string) {
	for _, start := range series.Bars.Time {
		times = append(times, time.Unix(start, 0).UTC().Format("2T15:04"))
	}
	return times
}

func TestBarsAreTheNewestAndShortPagesAreFollowed(t *testing.T) {
	w := inParallel(t)
	w.Do(func() { w.fake.PageSize = 2 })
	for symbol, path := range map[string]string{
		"aapl": "/v2/stocks/bars", "btc/usd": "/v1beta3/crypto/us/bars", call200: "/v1beta1/options/bars",
	} {
		series := brokertest.Must(w.driver.Bars(t.Context(), latest(symbol, api.Hour, 4)))(w)
		// Coins' hours are Alpaca's own. The others count from the open, and are summed from half hours.
		want := "[11T12:00 11T13:00 11T13:30 11T14:30] true true 7"
		if symbol == "btc/usd" {
			want = "[11T12:00 11T13:00 11T14:00 11T15:00] true true 3"
		}
		w.Is(want, starts(series), series.Forming, series.More,
			w.Count(path))
	}
	series := brokertest.Must(w.driver.Bars(t.Context(), latest("AAPL", api.Day, 4)))(w)
	w.Is("[6T05:00 9T04:00 10T04:00 11T04:00]", starts(series))

	w.Once("/bars", upstreamtest.Answer(200, "{}"))
	_, err := w.driver.Bars(t.Context(), latest("AAPL", api.Day, 4))
	w.Fails(err, api.BrokerUnavailable, "without bars")
}

func TestTheFreePlanGetsWholeMarketBars(t *testing.T) {
	w := inParallel(t)
	w.Do(func() { w.fake.Delayed = true })
	series := brokertest.Must(w.driver.Bars(t.Context(), latest("AAPL", api.Hour, 2)))(w)
	w.Is("[11T13:30 11T14:30] true", starts(series), series.Forming) // its data ends at 14:52
	query := w.Requests("/bars")[0].Query
	w.Is("false false split", query.Has("feed"), query.Has("end"), query.Get("adjustment"))

	past := latest("AAPL", api.Hour, 1)
	past.To = w.Now().Unix() - api.Day
	series = brokertest.Must(w.driver.Bars(t.Context(), past))(w)
	w.Is("[10T14:30] false", starts(series), series.Forming)
}

func TestRegularHoursFollowTheCalendar(t *testing.T) {
	w := inParallel(t)
	w.Do(func() { w.fake.HalfDays = []string{"2026-03-10"} })
	query := latest("AAPL", api.Hour, 4)
	query.RegularHoursOnly = true
	series := brokertest.Must(w.driver.Bars(t.Context(), query))(w)
	w.Is("[10T15:30 10T16:30 11T13:30 11T14:30] [200 100 200 200]", starts(series), series.Bars.Volume)
}

func TestInstruments(t *testing.T) {
	w := inParallel(t)
	w.move("SPY", "0.5")
	for symbol, want := range map[string]string{
		"AAPL": "stock USD 0.01 1 1", "SPY": "stock USD 0.0001 1 1", "BTC/USDT": "crypto USDT 0.01 0.000000001 1",
		call200: "option USD 0.01 100 100",
	} {
		terms := brokertest.Must(w.driver.Instrument(t.Context(), symbol))(w)
		w.Is(want, terms.AssetClass, terms.Currency, terms.Tick, terms.Step, terms.LotSize)
	}
	for _, symbol := range []string{"NOPE", "", "..", "AAPL,SPY", "^GSPC", "AAPL300118C00999000"} {
		_, err := w.driver.Quote(t.Context(), symbol)
		w.Fails(err, api.UnknownSymbol, "no symbol")
	}
	w.Is("4", len(brokertest.Must(w.driver.Symbols(t.Context()))(w)))
}
