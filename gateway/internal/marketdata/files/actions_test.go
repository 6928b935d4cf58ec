package files

import (
	"math"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
)

const (
	splitHeader = "time,open,high,low,close,volume,split\n"
	// rawDays has a 4-for-1 split on the 10th, and adjustedDays is the same history adjusted for it.
	rawDays = splitHeader + `2024-01-08,200,200,200,200,1,1
2024-01-09,200,200,200,200,1,1
2024-01-10,50,51,50,51,1,4
`
	adjustedDays = splitHeader + `2024-01-08,50,50,50,50,4,1
2024-01-09,50,50,50,50,4,1
2024-01-10,50,51,50,51,1,4
`
)

func adjusted(t *testing.T, f *Feed, length int64, adjustment feed.Adjustment) feed.Series {
	t.Helper()
	series, err := f.Bars(t.Context(), feed.Query{
		Symbol: "A", Timeframe: api.Timeframe{Seconds: length}, To: math.MaxInt64, Limit: 100, Adjustment: adjustment,
	})
	must(t, err)
	return series
}

func warnsOf(series feed.Series, phrase string) bool {
	return strings.Contains(strings.Join(series.Warnings, " "), phrase)
}

func TestSplitInsideAWeek(t *testing.T) {
	f := open(t, map[string]string{"A.csv": splitHeader + `2024-01-08,200,204,196,200,1,1
2024-01-15,200,208,48,49,1,4
2024-01-22,49,51,48,50,1,1
`})
	want := indicators.Bar{Time: monday + api.Week, Open: 50, High: 52, Low: 48, Close: 49, Volume: 1}
	series := adjusted(t, f, api.Week, feed.Adjustment{})
	if series.Bars.At(1) != want || series.Bars.High[0] != 51 || !warnsOf(series, "2024-01-15 has a split inside") {
		t.Errorf("got %+v", series)
	}
	prices, err := f.PriceHistory(t.Context(), "A", 0)
	must(t, err)
	if prices.Bars.At(1) != want || prices.Files[0].Bars.At(1) != want {
		t.Errorf("paper accounts get %+v", prices)
	}
	series = adjusted(t, f, api.Week, feed.Adjustment{Adjust: api.AdjustNone})
	if series.Bars.High[1] != 208 || warnsOf(series, "split inside") {
		t.Errorf("as traded: got %+v", series)
	}
}

func TestSplitIsNotTheDaysChange(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"raw":      {"A.csv": rawDays},
		"adjusted": {"A.csv": adjustedDays},
		"intraday": {"A_1d.csv": rawDays, "A_1h.csv": header + `2024-01-09T15:00:00Z,200,200,200,200,1
2024-01-09T16:00:00Z,200,200,200,200,1
2024-01-10T15:00:00Z,50,50,50,50,1
2024-01-10T16:00:00Z,50,51,50,51,1
`},
	} {
		quote, err := open(t, files).Quote(t.Context(), "A")
		must(t, err)
		if quote.Change.String() != "1" {
			t.Errorf("%s: the change is %v, want 1", name, quote.Change)
		}
	}
}

func TestIntradayFileThatEndsBeforeASplit(t *testing.T) {
	const secondSplit = "2024-01-11,25,25,25,25,1,2\n"
	beforeSplit, err := api.ParseMoment("2024-01-09")
	must(t, err)
	for name, c := range map[string]struct {
		daily, hourly string
		adjustment    feed.Adjustment
		want          float64
		warning       string
	}{
		"both raw":           {daily: rawDays, hourly: "200", want: 50},
		"daily adjusted":     {daily: adjustedDays, hourly: "200", want: 50},
		"hourly adjusted":    {daily: rawDays, hourly: "50", want: 50},
		"both adjusted":      {daily: adjustedDays, hourly: "50", want: 50},
		"between two splits": {daily: rawDays + secondSplit, hourly: "50", want: 25},
		"as traded":          {rawDays, "50", feed.Adjustment{Adjust: api.AdjustNone}, 200, ""},
		"an earlier end":     {rawDays, "200", feed.Adjustment{AsOf: beforeSplit}, 200, ""},
		"prices disagree":    {daily: rawDays, hourly: "110", want: 110, warning: "ends before a split in A_1d.csv"},
	} {
		f := open(t, map[string]string{"A_1d.csv": c.daily, "A_1h.csv": flat(api.Hour, 20, c.hourly)})
		series := adjusted(t, f, api.Hour, c.adjustment)
		if series.Bars.Close[0] != c.want || !warnsOf(series, c.warning) {
			t.Errorf("%s: got %v and %q, want %v", name, series.Bars.Close[0], series.Warnings, c.want)
		}
	}
}
