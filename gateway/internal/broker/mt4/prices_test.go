package mt4_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker/mt4"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/upstream"
)

var minute, hour = api.Timeframe{Seconds: api.Minute}, api.Timeframe{Seconds: api.Hour}

func (w *fixture) bars(timeframe api.Timeframe, limit int) (feed.Series, error) {
	return w.driver.Bars(w.Context(),
		feed.Query{Symbol: "eurusd", Timeframe: timeframe, To: w.Now().Unix() + api.Day, Limit: limit})
}

func clock(unix int64) string { return time.Unix(unix, 0).UTC().Format("Jan 2 15:04") }

// The fake's volume tells the broker's time: 901 is 15:00. Its clocks went forward on 8 March.
func TestBarsAreTheNewestInUTC(t *testing.T) {
	w := newFixture(t)
	series, err := w.bars(hour, 121)
	w.Must(err)
	bars := series.Bars
	w.Is("EURUSD 121 true true", series.Symbol, bars.Len(), series.Forming, series.More)
	w.Is("Mar 11 12:00 901 1.09999 1.1001 1.09995 1.1", clock(bars.Time[120]), bars.Volume[120], bars.Open[120],
		bars.High[120], bars.Low[120], bars.Close[120])
	w.Is("Mar 6 12:00 841", clock(bars.Time[0]), bars.Volume[0])
}

func TestBarsCrossPagesAndEndWithHistory(t *testing.T) {
	w := newFixture(t)
	w.ea.Do(func() { w.ea.Symbols["EURUSD"].FirstBar = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC) })
	series, err := w.bars(minute, 20_000)
	w.Must(err)
	// 10½ days, and the forming bar.
	w.Is("15121 false Mar 1 00:00", series.Bars.Len(), series.More, clock(series.Bars.Time[0]))
}

func TestFailedHistoryIsNeverEmptyOrOld(t *testing.T) {
	w := newFixture(t)
	_, err := w.bars(hour, 3)
	w.Must(err)
	for words, fault := range map[string]func(func()){
		"update state": w.refuse("HISTORIC_DATA",
			"Could not get historic data for EURUSD_H1: requested history data in update state"),
		"bars other than": func(run func()) {
			run()
			w.ea.Write("Historic_Data", `{"GBPUSD_H1": {}}`)
		},
		"unreadable": func(run func()) { // the EA reports success even if it could not write
			old, missing := os.ReadFile(w.ea.Path("Historic_Data"))
			run()
			if os.Remove(w.ea.Path("Historic_Data")) == nil && missing == nil {
				w.ea.Write("Historic_Data", string(old))
			}
		},
	} {
		w.ea.Once("GET_HISTORIC_DATA", fault)
		_, err := w.bars(hour, 3)
		w.Fails(err, api.BrokerUnavailable, words)
	}
	w.ea.Do(func() { w.ea.Symbols["EURUSD"].FirstBar = wednesday.AddDate(1, 0, 0) })
	_, err = w.bars(hour, 3)
	w.Fails(err, api.BrokerUnavailable, "4073")
}

func TestAQuoteIsAsOldAsItsLastBar(t *testing.T) {
	w := newFixture(t)
	quote, err := w.driver.Quote(w.Context(), "usdjpy.M")
	w.Is("USDJPY.m 150 150.01 2026-03-11 12:00:30 +0000 UTC <nil>", quote.Symbol, quote.Bid, quote.Ask, quote.Timestamp,
		err)
	w.ea.Do(func() { w.ea.Symbols["EURUSD"].LastTick = wednesday.Add(-9 * 24 * time.Hour) })
	quote, err = w.driver.Quote(w.Context(), "EURUSD")
	w.Is("2026-03-02 12:00:59 +0000 UTC <nil>", quote.Timestamp, err)
	w.Is("[USDJPY.m USDJPY.m,EURUSD]", w.ea.Received("SUBSCRIBE_SYMBOLS"))

	w.Must(w.settings.Zone.UnmarshalText([]byte("UTC")))
	_, err = w.another().Quote(w.Context(), "USDJPY.m")
	w.Fails(err, api.BadData, "timezone")
}

func TestTermsComeFromTheConfigAndAreChecked(t *testing.T) {
	w := newFixture(t)
	for symbol, want := range map[string]string{
		"EURUSD": "1 0.0001", "USDJPY.m": "0.006667 0.01", "EURGBP": "1.25 0.0001",
	} {
		market, err := w.driver.InstrumentQuote(w.Context(), symbol)
		w.Is(want+" <nil>", market.Rate.Round(6), market.Instrument.Pip, err)
	}
	_, err := w.driver.InstrumentQuote(w.Context(), "USDJPY")
	w.Fails(err, api.UnknownSymbol, "add it to the account's symbols")

	w.ea.Do(func() { w.ea.Symbols["EURGBP"].Rate = func(float64) float64 { return 1 } })
	w.settings.Symbols["USDJPY"] = pair("USD", "JPY", "0.001")
	w.settings.Symbols["USDJPY.m"] = pair("USD", "JPY", "0.01")
	mini := w.settings.Symbols["EURUSD"]
	mini.LotSize = number("10000")
	w.settings.Symbols["EURUSD"] = mini
	for _, symbol := range []string{"EURUSD", "USDJPY.m", "EURGBP"} {
		_, err = w.another().InstrumentQuote(w.Context(), symbol)
		w.Fails(err, api.BadData, "does not fit")
	}
	_, err = w.another().InstrumentQuote(w.Context(), "USDJPY")
	w.Fails(err, api.UnknownSymbol, "suffix")
}

func TestBadSettingsNameTheirCause(t *testing.T) {
	good := `accounts: [{key: fx, driver: mt4, dir: '` + t.TempDir() + `', login: 5001234, timezone: NewYork+7,
  symbols: {"EURUSD.": {assetClass: forex, currency: USD, tick: 0.00001, lotSize: 100000, step: 1000, leverage: 30}}}]`
	open := func(text string) (*mt4.Driver, error) {
		parsed, err := config.Parse(text, os.Getenv)
		if err != nil {
			return nil, err
		}
		opened, err := parsed.Accounts[0].Driver.(*config.Broker).Open(upstream.Env{Now: time.Now})
		return opened.(*mt4.Driver), err
	}
	if driver, err := open(good); err != nil || driver.Mode() != api.Live {
		t.Fatalf("want a live account: %v", err)
	}
	for _, c := range [][3]string{
		{"dir: '", "dir: 'DWX", "full path"}, {"login: 5001234,", "", "needs login"},
		{"5001234", "me", "account's number"},
		{"timezone: NewYork+7,", "", "needs timezone"}, {"EURUSD.", "EUR,USD", "cannot be sent"},
		{"EURUSD.", "EURÜSD", "cannot be sent"},
		{"lotSize: 100000,", "", "needs lotSize"}, {"lotSize: 100000", "lotSize: 0", "above 0"},
		{"step: 1000", "step: 0.01", "step is in units"},
		{"0.00001", "0.000001", "no finer price"}, {"forex", "option", "assetClass must"},
		{": USD", ": usd", "capitals"}, {"leverage: 30", "leverage: 0.5", "1 or more"},
	} {
		at := strings.LastIndex(good, c[0])
		if _, err := open(good[:at] + c[1] + good[at+len(c[0]):]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %q for %q: %v, want %q", c[1], c[0], err, c[2])
		}
	}
}
