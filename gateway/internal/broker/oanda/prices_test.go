package oanda_test

import (
	"math"
	"net/http"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/fake/oandatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func (r *fixture) bars(timeframe string, limit int, to time.Time) (feed.Series, error) {
	parsed, err := api.ParseTimeframe(timeframe)
	r.Must(err)
	return r.broker.Bars(r.Context(), feed.Query{Symbol: "eur_usd", Timeframe: parsed, To: to.Unix(), Limit: limit})
}

func TestTerms(t *testing.T) {
	r := parallel(t)
	for symbol, want := range map[string]string{
		// The account's 2% margin, not the instrument's 1%.
		"eur_usd":  "forex USD 0.00001 0.0001 1 100000 50 1 1.1 1.1001 1.10005",
		"USD_JPY":  "forex JPY 0.001 0.01 1 100000 25 0.00625 160 160.01 160.005",
		"XAU_USD":  "commodity USD 0.001 0.01 1 1 20 1 2000 2000.01 2000.005",
		"DE30_EUR": "index EUR 0.1 1 0.1 1 20 1.1 18000 18001 18000.5",
	} {
		m, err := r.broker.InstrumentQuote(r.Context(), symbol)
		r.Must(err)
		i := m.Instrument
		r.Is(want, i.AssetClass, i.Currency, i.Tick, i.Pip, i.Step, i.LotSize, i.Leverage, m.Rate, m.Quote.Bid,
			m.Quote.Ask, m.Quote.Last)
	}
	r.fake.Do(func() { r.fake.EmptyBook = true })
	quote, err := r.broker.Quote(r.Context(), "EUR_USD")
	r.Is("1.09995 1.10015 <nil>", quote.Bid, quote.Ask, err)
}

func TestAMissingPrecisionIsNotGuessed(t *testing.T) {
	r := parallel(t)
	r.fake.Once("/instruments", upstreamtest.Answer(http.StatusOK,
		`{"instruments":[{"name":"EUR_USD","type":"CURRENCY","marginRate":"0.02"}]}`))
	_, err := r.try(api.OrderRequest{StopLoss: price("1.09")})
	r.Fails(err, api.BrokerUnavailable, "precision")
}

func TestBarsAreTheNewestAndNoneLiesAhead(t *testing.T) {
	r := parallel(t)
	at := func(unix int64) string { return time.Unix(unix, 0).UTC().Format("01-02T15:04") }
	tomorrow, monday := wednesday.AddDate(0, 0, 1), time.Date(2026, 3, 9, 9, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		timeframe string
		limit     int
		to        time.Time
		want      string
	}{
		{"1h", 3, tomorrow, "03-11T10:00 03-11T12:00 true"},
		{"4h", 3, tomorrow, "03-11T01:00 03-11T09:00 true"}, // from 17:00 in New York
		{"10m", 3, tomorrow, "03-11T11:40 03-11T12:00 true"},
		{"1h", 14, monday, "03-06T21:00 03-09T09:00 false"}, // over a weekend
		{"1D", 4, tomorrow, "03-05T22:00 03-10T21:00 true"}, // over a change of New York's clocks
		{"1W", 2, tomorrow, "03-02T00:00 03-09T00:00 true"},
		// 3781 minutes since Sunday 21:00, and 2219 up to Friday 22:00: two pages.
		{"1m", 6000, tomorrow, "03-05T09:01 03-11T12:00 true"},
	} {
		series, err := r.bars(c.timeframe, c.limit, c.to)
		r.Must(err)
		if series.Bars.Len() != c.limit || !series.More || series.Symbol != "EUR_USD" {
			t.Fatalf("%s: got %d bars of %s", c.timeframe, series.Bars.Len(), series.Symbol)
		}
		r.Is(c.want, at(series.Bars.Time[0]), at(series.Bars.Time[c.limit-1]), series.Forming)
	}
	series, err := r.bars("1h", 1, monday)
	r.Must(err)
	if bar, open := series.Bars.At(0), oandatest.CandleOpen(monday).InexactFloat64(); bar.Open != open ||
		math.Abs(bar.Close-open-0.0001) > 1e-12 || bar.Volume != 7 {
		t.Errorf("got %+v, want an open of %v", bar, open)
	}
}

func TestAClockThatRunsAheadEndsNoBarEarly(t *testing.T) {
	r := parallel(t, func(r *fixture) { r.fake.Now = func() time.Time { return wednesday.Add(-time.Minute) } })
	series, err := r.bars("1h", 1, wednesday)
	r.Must(err)
	r.Is("11 true", time.Unix(series.Bars.Time[0], 0).UTC().Hour(), series.Forming)
}
