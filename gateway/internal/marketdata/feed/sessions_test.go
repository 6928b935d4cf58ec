package feed_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// sessionBars makes random five-minute bars from first up to end, wherever keep allows one.
func sessionBars(random *rand.Rand, first, end int64, keep func(at int64) bool) (bars indicators.Bars) {
	for at := first; at < end; at += 5 * api.Minute {
		if keep(at) {
			price := 100 + float64(random.IntN(1000))
			bars.Append(
				indicators.Bar{Time: at, Open: price, High: price + 2, Low: price - 1, Close: price + 1, Volume: 1},
			)
		}
	}
	return bars
}

func resampleOn(
	t *testing.T,
	market *calendar.Calendar,
	bars indicators.Bars,
	fine, coarse string,
	now int64,
) feed.Series {
	t.Helper()
	query := feed.Query{Timeframe: frameOf(coarse), To: math.MaxInt64, Limit: math.MaxInt}
	series, err := feed.Resample(bars, market.Timeline(bars.Time, frameOf(fine)), query, now)
	if err != nil {
		t.Fatal(err)
	}
	return series
}

func TestResamplingInTwoStepsEqualsOneStep(t *testing.T) {
	markets := []api.MarketHours{
		{Timezone: "Australia/Sydney"},
		{Timezone: "America/Sao_Paulo", Session: "from 10:00"},
		{
			Timezone: "Asia/Kathmandu",
			Session:  "Sun-Thu 11:00-15:00",
		},
		{Timezone: "Australia/Sydney", Session: "17:10-16:30"},
	}
	for _, name := range calendar.Names() {
		markets = append(markets, api.MarketHours{Calendar: name})
	}
	steps := [][2]string{
		{"15m", "1h"}, {"30m", "90m"}, {"1h", "4h"}, {"2h", "1D"}, {"4h", "1W"}, {"1h", "1M"},
		{"1D", "3D"}, {"1D", "1W"}, {"1D", "1M"}, {"1W", "2W"},
	}
	random := rand.New(rand.NewPCG(3, 4))
	for _, description := range markets {
		market := calendar.Described(description)
		// Spring has clock changes, Easter and the lunar new year. Autumn has clock changes and the year's half days.
		year := 2001 + random.IntN(27)
		for _, from := range []calendar.Date{calendar.NewDate(year, 1, 20), calendar.NewDate(year, 9, 25)} {
			// With extended hours, a bar is kept from two hours before a session to two hours after it.
			extended := int64(random.IntN(2)) * 2 * api.Hour
			bars := sessionBars(random, market.DayStart(from), market.DayStart(from+105), func(at int64) bool {
				return market.NextOpen(at-extended) <= at+extended
			})
			for _, step := range steps {
				middle := resampleOn(t, market, bars, "5m", step[0], api.TimeLimit).Bars
				two := resampleOn(t, market, middle, step[0], step[1], api.TimeLimit).Bars
				one := resampleOn(t, market, bars, "5m", step[1], api.TimeLimit).Bars
				if one.Len() < 2 || !equalBars(one, two) {
					t.Fatalf("%+v from %s, extended by %d s, through %v:\n%s", description, from, extended, step,
						cmp.Diff(one, two))
				}
			}
		}
	}
}

func equalBars(a, b indicators.Bars) bool {
	return cmp.Equal(a, b, cmp.Comparer(slices.Equal[[]int64]), cmp.Comparer(slices.Equal[[]float64]))
}

func TestResamplingFollowsTheSessions(t *testing.T) {
	for name, test := range map[string]struct {
		market                  *calendar.Calendar
		first, end, coarse, now string
		// counts are the five-minute bars in each bucket.
		counts  []float64
		forming bool
	}{
		"a lunch break": {
			calendar.XHKG, "2024-03-11 00:00", "2024-03-12 00:00", "1h", "2024-03-11 08:00",
			[]float64{12, 12, 6, 12, 12, 12}, false,
		},
		"a half day is over at its own close": {
			calendar.XNYS, "2024-11-27 00:00", "2024-11-30 00:00", "1D", "2024-11-29 18:00", []float64{78, 42}, false,
		},
		"and not before": {
			calendar.XNYS, "2024-11-27 00:00", "2024-11-30 00:00", "1D", "2024-11-29 17:59", []float64{78, 42}, true,
		},
		"a week that ends before Good Friday": {
			calendar.XNYS, "2024-03-25 00:00", "2024-03-29 00:00", "1W", "2024-03-28 20:00", []float64{4 * 78}, false,
		},
		"a week that starts after a holiday": {
			calendar.XNYS, "2024-01-16 00:00", "2024-01-24 00:00", "1W", "2025-01-01 00:00",
			[]float64{4 * 78, 2 * 78}, true,
		},
		"Sydney's summer day spans midnight UTC": {
			calendar.XASX, "2024-01-14 12:00", "2024-01-16 12:00", "1D", "2025-01-01 00:00", []float64{72, 72}, false,
		},
		"forex across a clock change": {
			calendar.Forex, "2024-03-07 22:00", "2024-03-11 21:00", "1D", "2025-01-01 00:00", []float64{288, 288}, false,
		},
		"futures trade from the evening before": {
			calendar.CME, "2024-01-14 00:00", "2024-01-16 22:00", "1D", "2025-01-01 00:00", []float64{228, 276}, false,
		},
	} {
		bars := sessionBars(rand.New(rand.NewPCG(1, 1)), stamp(test.first), stamp(test.end), test.market.IsOpen)
		got := resampleOn(t, test.market, bars, "5m", test.coarse, stamp(test.now))
		if !slices.Equal(got.Bars.Volume, test.counts) || got.Forming != test.forming {
			t.Errorf("%s: got %v, forming %t", name, got.Bars.Volume, got.Forming)
		}
	}
}

func TestADayWithExtendedHoursFormsUntilMidnight(t *testing.T) {
	extended := calendar.Described(api.MarketHours{Calendar: "XNYS", Session: "04:00-20:00"})
	bars := sessionBars(
		rand.New(rand.NewPCG(1, 1)),
		stamp("2024-01-08 05:00"),
		stamp("2024-01-09 21:00"),
		extended.IsOpen,
	)
	got := resampleOn(t, calendar.XNYS, bars, "5m", "1D", stamp("2024-01-09 21:01"))
	if !got.Forming || got.Closes != stamp("2024-01-10 05:00") {
		t.Errorf("got forming %t, closing at %d", got.Forming, got.Closes)
	}
}
