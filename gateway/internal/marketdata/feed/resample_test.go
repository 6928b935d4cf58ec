package feed_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/demo"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const stampLayout = "2006-01-02 15:04"

func stamp(text string) int64 {
	at, err := time.Parse(stampLayout, text)
	if err != nil {
		panic(err)
	}
	return at.Unix()
}

func frameOf(text string) api.Timeframe {
	parsed, err := api.ParseTimeframe(text)
	if err != nil {
		panic(err)
	}
	return parsed
}

// marketHours says whether a bar starts at a time.
type marketHours func(time.Time) bool

func always(time.Time) bool { return true }

func weekdays(at time.Time) bool { return at.Weekday() != time.Saturday && at.Weekday() != time.Sunday }

func newYork(at time.Time) bool { return weekdays(at) && at.Hour() >= 14 && at.Hour() < 21 }

func forex(at time.Time) bool { return weekdays(at.Add(3 * time.Hour)) }

// unitBars have a volume of 1, so a bucket's volume counts its bars.
func unitBars(frame, first, last string, open marketHours) (bars indicators.Bars) {
	for at := stamp(first); at <= stamp(last); at = frameOf(frame).Add(at, 1) {
		if open(time.Unix(at, 0).UTC()) {
			bars.Append(indicators.Bar{Time: at, Open: 1, High: 1, Low: 1, Close: 1, Volume: 1})
		}
	}
	return bars
}

// resample is feed.Resample for a market of which nothing is known.
func resample(bars indicators.Bars, fine api.Timeframe, query feed.Query, now int64) (feed.Series, error) {
	series, err := feed.Resample(bars, calendar.UTC.Timeline(bars.Time, fine), query, now)
	series.Calendar, series.Closes = nil, 0
	return series, err
}

func TestDivides(t *testing.T) {
	for pair, want := range map[string]bool{
		"1h 1h": true, "5m 1h": true, "7m 77m": true, "4h 1D": true, "1h 1W": true, "1D 3D": true, "1D 1M": true,
		"1W 2W": true, "1M 1Y": true,
		"1h 5m": false, "2h 3h": false, "1W 1M": false, "1W 1Y": false, "2D 1M": false, "5h 1M": false, "1M 60D": false,
		"5mo 1Y": false,
		"7m 1W":  false, // 7 minutes go into a week, but Monday's midnight is not an edge
	} {
		fine, coarse, _ := strings.Cut(pair, " ")
		if got := feed.Divides(frameOf(fine), frameOf(coarse)); got != want {
			t.Errorf("%s: got %t", pair, got)
		}
	}
	if _, err := resample(indicators.Bars{}, api.Timeframe{}, feed.Query{Timeframe: frameOf("1D")},
		0); !api.HasCode(err, api.Unsupported) {
		t.Errorf("from no timeframe: got %v", err)
	}
}

// The demo market draws coarse bars first, so it is an independent reference.
func TestResampleAgreesWithTheDemoMarket(t *testing.T) {
	now := stamp("2024-03-13 10:17")
	market := demo.New(func() time.Time { return time.Unix(now, 0) })
	for _, pair := range []string{
		"1h 1h", "1h 5h", "30m 1D", "4h 3D", "1h 1W", "1D 2W", "1D 1M", "1W 4W", "1M 3mo", "1M 1Y",
	} {
		fine, coarse, _ := strings.Cut(pair, " ")
		first := stamp("2022-11-09 13:00")
		source, _ := market.Bars(t.Context(),
			feed.Query{Symbol: "DEMO-FX", Timeframe: frameOf(fine), From: first, To: now, Limit: math.MaxInt})
		for _, from := range []int64{math.MinInt64, stamp("2023-05-01 00:00"), stamp("2023-05-01 00:01"), now} {
			for _, to := range []int64{0, stamp("2024-01-01 00:00") - 1, stamp("2024-01-01 00:00"), math.MaxInt64} {
				for _, limit := range []int{0, 1, 8, math.MaxInt} {
					query := feed.Query{Symbol: "DEMO-FX", Timeframe: frameOf(coarse), From: from, To: to, Limit: limit}
					got, err := resample(source.Bars, frameOf(fine), query, now)
					query.From = max(from, source.Bars.Time[0])
					want, _ := market.Bars(t.Context(), query)
					if err != nil || !cmp.Equal(want, got, cmp.Comparer(slices.Equal[[]int64]),
						cmp.Comparer(slices.Equal[[]float64])) {
						t.Fatalf("%s, %+v: %v\n%s", pair, query, err, cmp.Diff(want, got))
					}
				}
			}
		}
	}
}

func TestResampleEdges(t *testing.T) {
	noNewYear := func(at time.Time) bool { return weekdays(at) && at.YearDay() != 1 }
	noGoodFriday := func(at time.Time) bool { return weekdays(at) && at.Day() != 29 }
	// 2024-01-08 and 2024-04-01 are Mondays.
	for name, test := range map[string]struct {
		pair, first, last string
		open              marketHours
		start             string    // of the first bucket
		counts            []float64 // of bars in each bucket
		forming           bool
	}{
		"stock day ends at its close": {"1h 1D", "2024-01-08 14:30", "2024-01-10 20:30", newYork,
			"2024-01-08 00:00", []float64{7, 7, 7}, false},
		"stock day ends an hour early": {"1h 1D", "2024-01-08 14:30", "2024-01-10 19:30", newYork,
			"2024-01-08 00:00", []float64{7, 7, 6}, true},
		"stock day starts an hour late": {"1h 1D", "2024-01-08 15:30", "2024-01-10 20:30", newYork,
			"2024-01-09 00:00", []float64{7, 7}, false},
		"a weekend is no closing hour": {"1h 1D", "2024-01-12 14:30", "2024-01-15 16:30", newYork,
			"2024-01-12 00:00", []float64{7, 3}, true},
		"a lone day cannot be judged": {"1h 1D", "2024-01-08 14:30", "2024-01-08 20:30", newYork,
			"2024-01-08 00:00", []float64{7}, true},
		"a lone day without its open": {"1h 1D", "2024-01-08 20:00", "2024-01-08 23:00", always, "2024-01-08 00:00",
			[]float64{4}, true},
		"stock hours end on Friday": {"1h 1W", "2024-01-08 14:30", "2024-01-19 20:30", newYork,
			"2024-01-08 00:00", []float64{35, 35}, false},
		"stock hours end on Thursday": {"1h 1W", "2024-01-08 14:30", "2024-01-18 20:30", newYork,
			"2024-01-08 00:00", []float64{35, 28}, true},
		"one working week": {"1D 1W", "2024-01-08 00:00", "2024-01-12 00:00", weekdays,
			"2024-01-08 00:00", []float64{5}, false},
		"week starts on Tuesday": {"1D 1W", "2024-01-09 00:00", "2024-01-19 00:00", weekdays,
			"2024-01-15 00:00", []float64{5}, false},
		"Thursday after a holiday Friday": {"1D 1W", "2024-03-25 00:00", "2024-04-04 00:00", noGoodFriday,
			"2024-03-25 00:00", []float64{4, 4}, true},
		"coin week ends on Friday": {"1D 1W", "2024-01-08 00:00", "2024-01-19 00:00", always, "2024-01-08 00:00",
			[]float64{7, 5}, true},
		"month ends before a weekend": {"1D 1M", "2024-02-01 00:00", "2024-03-29 00:00", weekdays,
			"2024-02-01 00:00", []float64{21, 21}, false},
		"year starts on 2 January": {"1D 1M", "2024-01-02 00:00", "2024-02-28 00:00", noNewYear,
			"2024-01-01 00:00", []float64{22, 20}, true},
		"coin lacks 1 January": {"1D 1M", "2024-01-02 00:00", "2024-02-29 00:00", always, "2024-02-01 00:00",
			[]float64{29}, false},
		"forex week lacks Sunday evening": {"1h 1W", "2024-01-08 00:00", "2024-01-19 20:00", forex, "2024-01-08 00:00",
			[]float64{120, 117}, true},
		"forex Friday is a whole day": {"4h 1D", "2024-01-11 00:00", "2024-01-19 16:00", func(at time.Time) bool {
			return forex(at.Add(time.Hour))
		}, "2024-01-11 00:00", []float64{6, 5, 1, 6, 6, 6, 6, 5}, false},
		"half hours go by their close": {"1h 4h", "2024-01-08 14:30", "2024-01-09 20:30", newYork,
			"2024-01-08 12:00", []float64{1, 4, 2, 1, 4, 2}, false},
		"forex days stamped 21:00": {"1D 1W", "2024-01-07 21:00", "2024-01-18 21:00", forex, "2024-01-08 00:00",
			[]float64{5, 5}, false},
		"stock days stamped 05:00": {"1D 1M", "2024-04-01 05:00", "2024-05-31 05:00", weekdays,
			"2024-04-01 00:00", []float64{22, 23}, false},
		"stock days stamped 14:30": {"1D 1M", "2024-04-01 14:30", "2024-05-31 14:30", weekdays,
			"2024-04-01 00:00", []float64{22, 23}, false},
		"weeks dated from Sunday": {"1W 2W", "1970-01-04 00:00", "1970-01-18 00:00", always, "1970-01-05 00:00",
			[]float64{2, 1}, true},
		"before the epoch": {"1D 1M", "1969-11-01 00:00", "1970-01-31 00:00", always, "1969-11-01 00:00",
			[]float64{30, 31, 31}, false},
	} {
		fine, coarse, _ := strings.Cut(test.pair, " ")
		query := feed.Query{Timeframe: frameOf(coarse), From: math.MinInt64, To: math.MaxInt64, Limit: 99}
		got, err := resample(unitBars(fine, test.first, test.last, test.open), frameOf(fine), query,
			stamp("2025-01-01 00:00"))
		if err != nil || !slices.Equal(got.Bars.Volume, test.counts) || got.Bars.Time[0] != stamp(test.start) ||
			got.Forming != test.forming || got.More {
			t.Errorf("%s: got %v at %v, forming %t, more %t, %v", name, got.Bars.Volume, got.Bars.Time, got.Forming,
				got.More, err)
		}
	}
}

func TestALastTradeStampStaysInItsMonth(t *testing.T) {
	days := unitBars("1D", "2024-04-01 04:00", "2024-05-31 04:00", weekdays)
	days.Time[days.Len()-1] = stamp("2024-05-31 19:43")
	got, err := resample(days, frameOf("1D"), feed.Query{Timeframe: frameOf("1M"), To: math.MaxInt64, Limit: 99},
		stamp("2025-01-01 00:00"))
	if err != nil || !slices.Equal(got.Bars.Volume, []float64{22, 23}) {
		t.Errorf("got %v, %v", got.Bars.Volume, err)
	}
}

func TestResampleStopsAtNow(t *testing.T) {
	hours := unitBars("1h", "2024-01-08 00:00", "2024-01-10 23:00", always)
	for _, test := range []struct {
		frame, now string
		counts     []float64
		forming    bool
	}{
		{"1D", "2024-01-07 23:59", nil, false},
		{"1D", "2024-01-09 05:30", []float64{24, 6}, true},
		{"1D", "2024-01-10 23:59", []float64{24, 24, 24}, true},
		{"1D", "2024-01-11 00:00", []float64{24, 24, 24}, false},
		{"1h", "2024-01-08 01:00", []float64{1, 1}, true},
	} {
		got, err := resample(hours, frameOf("1h"),
			feed.Query{Timeframe: frameOf(test.frame), To: math.MaxInt64, Limit: 99}, stamp(test.now))
		if err != nil || !slices.Equal(got.Bars.Volume, test.counts) || got.Forming != test.forming {
			t.Errorf("%s at %s: got %v, forming %t, %v", test.frame, test.now, got.Bars.Volume, got.Forming, err)
		}
	}
}
