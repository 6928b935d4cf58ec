package yahoo_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
	"github.com/tickside/tickside/internal/fake/yahootest"
)

func (w *world) warns(series feed.Series, text string) {
	w.Helper()
	if !strings.Contains(strings.Join(series.Warnings, " "), text) {
		w.Errorf("the warnings %q lack %q", series.Warnings, text)
	}
}

// spoil changes AAPL's or OCDO.L's daily row of a date.
func (w *world) spoil(symbol string, change func(date string, row *yahootest.Row)) {
	w.Do(func() { w.fake.Listings[symbol].SpoilDay = change })
}

func TestASessionWithoutDailyPricesIsRebuilt(t *testing.T) {
	for now, index := range map[string]int{"2025-03-15 12:00": -1, "2025-03-17 15:00": -2} {
		w := newWorld(t, now)
		w.spoil("AAPL", func(date string, row *yahootest.Row) {
			if date == "2025-03-14" {
				*row = yahootest.Row{}
			}
		})
		series := w.bars("AAPL", "1D", feed.Query{Limit: 3})
		w.spans(series, index, "2025-03-14 00:00", "2025-03-14 13:30", "2025-03-14 20:00")
		w.warns(series, "AAPL for 2025-03-14, so that day was rebuilt")
		w.equal(w.bars("AAPL", "1D", feed.Query{To: unix("2025-03-13"), Limit: 3}).Warnings, "[]")

		w.Once("", nil)
		w.Once("", upstreamtest.Answer(200, "{}"))
		w.warns(w.bars("AAPL", "1D", feed.Query{Limit: 3}), "leave that day out")
	}
}

func TestRowsInPoundsAmongPenceAreRescaled(t *testing.T) {
	w := newWorld(t, "2025-03-15 12:00")
	for _, to := range []int64{0, unix("2025-02-14")} {
		query := feed.Query{From: unix("2025-02-03"), To: to, Limit: 99}
		w.spoil("OCDO.L", nil)
		want := w.bars("OCDO.L", "1D", query).Bars
		pounds := func(price *float64) *float64 { return new(*price / 100) }
		seeds := rapid.SliceOfN(rapid.IntRange(0, 3), 31, 31)
		for seed := range 8 {
			faults := seeds.Example(seed)
			w.spoil("OCDO.L", func(date string, row *yahootest.Row) {
				switch fault := faults[(unix(date)/api.Day)%31]; {
				case fault == 0 || seed == 0 && date > "2025-02-10": // one row, or all from a day on
					*row = yahootest.Row{
						Open: pounds(row.Open), High: pounds(row.High), Low: pounds(row.Low), Close: pounds(row.Close),
					}
				case fault == 1:
					row.Low = pounds(row.Low)
				}
			})
			series, err := w.source.Bars(t.Context(), feed.Query{
				Symbol: "OCDO.L", Timeframe: api.Timeframe{Seconds: api.Day}, From: query.From,
				To: want.Time[want.Len()-1], Limit: 99,
			})
			w.equal([]any{err, series.Bars.Low, series.Bars.Close}, fmt.Sprint([]any{nil, want.Low, want.Close}))
			w.warns(series, "wrong unit")
		}
	}
}

func TestARealFallIsNoChangeOfUnit(t *testing.T) {
	w := newWorld(t, "2025-03-15 12:00")
	days := []string{"2025-03-12 13:30", "2025-03-13 13:30", "2025-03-14 13:30"}
	rows := func(prices string) string {
		return strings.ReplaceAll(`"open":P,"high":P,"low":P,"close":P,"volume":[1,1,1]`, "P", prices)
	}
	for _, c := range [][3]string{
		{"USD", "[100,100,1]", "[100 100 1]"}, {"GBp", "[100,10,1]", "[1 0.1 0.01]"},
		{"KWF", "[850,0.85,851]", "[0.85 0.85 0.851]"},
	} {
		w.reply("1d", `,"currency":"`+c[0]+`"`, days, rows(c[1]))
		w.equal(w.bars("X", "1D", feed.Query{From: unix("2025-03-12"), Limit: 9}).Bars.Close, c[2])
	}
	terms, err := w.feed.Instrument(t.Context(), "X")
	w.equal([]any{terms.Currency, err}, "[KWD <nil>]")
}

func TestZeroIsNoPrice(t *testing.T) {
	w := newWorld(t, "2025-03-15 12:00")
	w.reply("1d", "", []string{"2025-03-12 13:30", "2025-03-13 13:30", "2025-03-14 13:30"},
		`"open":[0,2,0],"high":[0,4,5],"low":[0,0,3],"close":[0,3,4],"volume":[0,20,30]`)
	series := w.bars("X", "1D", feed.Query{From: unix("2025-03-12"), Limit: 9})
	w.equal([]any{series.Bars.Open, series.Bars.Low}, "[[2 4] [2 3]]")
	w.warns(series, "prices of 0")
}

func TestAQuoteInTheWrongUnitOrOfZeroIsRefused(t *testing.T) {
	w := newWorld(t, "2025-03-15 12:00")
	for price, text := range map[string]string{"3.05": "unit", "0": "no price"} {
		w.reply("1d", `,"currency":"GBp","regularMarketTime":1741969800,"chartPreviousClose":304,`+
			`"regularMarketPrice":`+price, nil, "")
		_, err := w.source.Quote(t.Context(), "X")
		w.fails(err, api.FeedUnavailable, text)
	}
}

func TestA429BeforeAnySuccessMayBeABlock(t *testing.T) {
	for _, succeeded := range []bool{false, true} {
		w := newWorld(t, "2025-03-12 15:07")
		if succeeded {
			w.bars("AAPL", "1D", feed.Query{Limit: 1})
		}
		w.Always("", upstreamtest.Answer(429, "Edge: Too Many Requests"))
		_, err := w.feed.Quote(t.Context(), "AAPL")
		w.fails(err, api.FeedUnavailable, "answered 429")
		w.equal(strings.Contains(err.Error(), "may be blocking"), fmt.Sprint(!succeeded))
	}
}
