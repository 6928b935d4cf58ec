package calendar_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const layout = "2006-01-02 15:04"

// parse makes a calendar from "calendar|timezone|session", of which the later parts may be left out.
func parse(text string) (*calendar.Calendar, error) {
	parts := strings.Split(text+"||", "|")
	return calendar.New(api.MarketHours{Calendar: parts[0], Timezone: parts[1], Session: parts[2]})
}

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func utc(text string) int64 { return must(time.Parse(layout, text)).Unix() }

func local(c *calendar.Calendar, text string) int64 {
	return must(time.ParseInLocation(layout, text, c.Zone().Location())).Unix()
}

func show(c *calendar.Calendar, at int64) string {
	return time.Unix(at, 0).In(c.Zone().Location()).Format(layout)
}

func TestTradingDates(t *testing.T) {
	for _, test := range []struct{ calendar, utc, want string }{
		{"forex", "2024-01-11 21:59", "2024-01-11"},
		{"forex", "2024-01-11 22:00", "2024-01-12"},
		{"forex", "2024-07-11 21:00", "2024-07-12"},
		{"forex", "2024-01-12 22:00", "2024-01-12"}, // a stray price after Friday's close
		{"forex", "2024-01-14 21:00", "2024-01-15"}, // a broker that opens early on Sunday
		{"CME", "2024-03-10 22:00", "2024-03-11"},
		{"XASX", "2024-01-14 23:00", "2024-01-15"},
		{"XNYS", "2024-01-10 00:30", "2024-01-09"},
		{"XNYS", "1962-01-03 01:00", "1962-01-02"},
		{"24/7", "2024-01-13 23:59", "2024-01-13"},
		{"|+05:30", "2024-01-13 18:30", "2024-01-14"},
		{"|Asia/Shanghai|21:00-02:30,09:00-15:00", "2024-01-10 13:00", "2024-01-11"},
	} {
		if got := must(parse(test.calendar)).DateOf(utc(test.utc)).String(); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestNextOpenAndClose(t *testing.T) {
	for _, test := range []struct{ calendar, at, opens, closes string }{
		{"XNYS", "2024-03-28 16:00", "2024-04-01 09:30", "2024-04-01 16:00"}, // Good Friday
		{"XNYS", "2024-11-29 12:59", "2024-11-29 12:59", "2024-11-29 13:00"},
		{"XNYS", "2012-10-26 17:00", "2012-10-31 09:30", "2012-10-31 16:00"}, // Hurricane Sandy
		{"XNYS", "2038-04-23 10:00", "2038-04-26 09:30", "2038-04-26 16:00"}, // the latest possible Easter
		{"XLON", "2021-12-24 12:30", "2021-12-29 08:00", "2021-12-29 16:30"},
		{"XTKS", "2024-11-01 11:30", "2024-11-01 12:30", "2024-11-01 15:00"},
		{"XTKS", "2026-09-18 15:30", "2026-09-24 09:00", "2026-09-24 15:30"},
		{"XHKG", "2024-02-09 12:00", "2024-02-14 09:30", "2024-02-14 16:00"},
		{"XNSE", "2024-03-08 10:00", "2024-03-11 09:15", "2024-03-11 15:30"},
		{"CME", "2024-01-09 16:00", "2024-01-09 17:00", "2024-01-10 16:00"},
		{"CME", "2024-01-12 16:00", "2024-01-14 17:00", "2024-01-15 12:00"},
		{"forex", "2024-03-08 17:00", "2024-03-10 17:00", "2024-03-11 17:00"},
		{"24/7", "2024-12-25 03:00", "2024-12-25 03:00", "2024-12-26 00:00"},
		{"|Asia/Riyadh|Sun-Thu 10:00-15:00", "2024-01-11 15:00", "2024-01-14 10:00", "2024-01-14 15:00"},
		{"XNYS||04:00-20:00", "2024-07-03 20:00", "2024-07-05 04:00", "2024-07-05 20:00"},
		{"CME||08:30-15:00", "2024-11-29 07:00", "2024-11-29 08:30", "2024-11-29 12:00"},
	} {
		c := must(parse(test.calendar))
		at := local(c, test.at)
		opens, closes := show(c, c.NextOpen(at)), show(c, c.NextClose(at))
		if opens != test.opens || closes != test.closes || c.IsOpen(at) != (test.at == test.opens) {
			t.Errorf("%+v: got %s and %s", test, opens, closes)
		}
	}
}

func TestBuckets(t *testing.T) {
	for _, test := range []struct{ calendar, timeframe, at, start, closes string }{
		{"XNSE", "30m", "2024-03-04 09:44", "2024-03-04 09:15", "2024-03-04 09:45"},
		{"XNSE", "1h", "2024-03-04 15:20", "2024-03-04 15:15", "2024-03-04 15:30"},
		{"XNYS", "1h", "2024-03-11 09:10", "2024-03-11 09:00", "2024-03-11 09:30"},
		{"XNYS", "1h", "2024-03-11 16:10", "2024-03-11 16:00", "2024-03-11 17:00"},
		{"XNYS", "4h", "2024-11-29 12:00", "2024-11-29 09:30", "2024-11-29 13:00"},
		{"XHKG", "1h", "2024-03-11 11:45", "2024-03-11 11:30", "2024-03-11 12:00"},
		{"XHKG", "1h", "2024-03-11 13:45", "2024-03-11 13:00", "2024-03-11 14:00"},
		{"forex", "4h", "2024-03-11 00:30", "2024-03-10 21:00", "2024-03-11 01:00"},
		{"forex", "1D", "2024-03-10 18:00", "2024-03-10 17:00", "2024-03-11 17:00"},
		{"forex", "1W", "2024-03-10 18:00", "2024-03-10 17:00", "2024-03-15 17:00"},
		{"XNYS", "1M", "2024-03-10 18:00", "2024-03-01 00:00", "2024-03-28 16:00"},
		{"24/7", "5h", "1970-01-02 00:30", "1970-01-01 20:00", "1970-01-02 01:00"},
		{"|Asia/Kolkata|from 09:15", "1h", "2024-03-04 09:00", "2024-03-04 08:15", "2024-03-04 09:15"},
	} {
		c := must(parse(test.calendar))
		start, closes := c.Bucket(must(api.ParseTimeframe(test.timeframe)), local(c, test.at))
		if show(c, start) != test.start || show(c, closes) != test.closes {
			t.Errorf("%+v: got %s to %s", test, show(c, start), show(c, closes))
		}
	}
}

func TestBucketsAndDaysTileTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	others := []string{
		"",
		"|America/Sao_Paulo",
		"|Australia/Lord_Howe|from 10:00",
		"|Asia/Shanghai|21:00-02:30,09:00-15:00",
	}
	for _, name := range append(calendar.Names(), others...) {
		c := must(parse(name))
		for range 3000 {
			at := utc("2000-01-01 00:00") + random.Int64N(30*365*api.Day)
			if date := c.DateOf(at); at < c.DayStart(date) || at >= c.DayEnd(date) {
				t.Fatalf("%s: %s lies outside its date, %s", name, show(c, at), date)
			}
			timeframe := api.Timeframe{Seconds: api.Minute * (1 + random.Int64N(300))}
			start, closes := c.Bucket(timeframe, at)
			next, _ := c.Bucket(timeframe, closes)
			if at < start || at >= closes || closes-start > timeframe.Seconds || next != closes {
				t.Fatalf("%s: the %s bar at %s runs from %s to %s, and the next from %s",
					name, timeframe, show(c, at), show(c, start), show(c, closes), show(c, next))
			}
		}
	}
}

func TestZonesAgreeWithPackageTime(t *testing.T) {
	for _, name := range []string{"America/New_York", "Australia/Sydney", "Africa/Casablanca", "Asia/Kolkata"} {
		zone, location := must(calendar.LoadZone(name)), must(time.LoadLocation(name))
		for at := utc("1960-01-01 00:00"); at < utc("2110-01-01 00:00"); at += 61 * api.Hour {
			_, offset := time.Unix(at, 0).In(location).Zone()
			wall := at + int64(offset)
			if zone.Wall(at) != wall || zone.Wall(zone.Unix(wall)) != wall {
				t.Fatalf("%s at %d", name, at)
			}
		}
	}
}

func TestDailyStampsGiveTheirDateAndClose(t *testing.T) {
	for _, test := range []struct{ calendar, stamp, date, closes string }{
		{"XNYS", "2024-11-29 00:00", "2024-11-29", "2024-11-29 18:00"},
		{"XNYS", "2024-11-27 14:30", "2024-11-27", "2024-11-27 21:00"},
		{"|America/New_York", "2024-03-10 05:00", "2024-03-10", "2024-03-11 04:00"},
		{"|Pacific/Auckland", "2024-01-14 11:00", "2024-01-15", "2024-01-15 11:00"},
		{"forex", "2024-01-14 22:00", "2024-01-15", "2024-01-15 22:00"},
		{"forex", "2024-01-15 00:00", "2024-01-15", "2024-01-15 22:00"},
		{"", "2024-01-15 05:00", "2024-01-15", "2024-01-16 05:00"},
	} {
		line := must(parse(test.calendar)).Timeline([]int64{utc(test.stamp)}, api.Timeframe{Seconds: api.Day})
		if line.Date(0).String() != test.date || line.Close(0) != utc(test.closes) {
			t.Errorf("%+v: got %s, closing at %s", test, line.Date(0), show(calendar.UTC, line.Close(0)))
		}
	}
}

func TestAFileInUTCCountsFromItsFirstBarThroughAClockChange(t *testing.T) {
	var times []int64
	// The file starts late on its first day, and New York's clocks go forward on 10 March.
	for _, first := range []string{"03-06 17:00", "03-07 14:30", "03-08 14:30", "03-11 13:30", "03-12 13:30"} {
		times = append(times, utc("2024-"+first), utc("2024-"+first)+30*api.Minute)
	}
	inferred := calendar.ForFile(calendar.File{Symbol: "ABC", Times: times, Timeframe: must(api.ParseTimeframe("30m"))})
	c := must(calendar.New(inferred.Description()))
	for _, opens := range []string{"2024-03-08 14:30", "2024-03-11 13:30"} {
		if start, _ := c.Bucket(api.Timeframe{Seconds: 4 * api.Hour}, utc(opens)+api.Hour); start != utc(opens) {
			t.Errorf("%+v: the bar of %s starts at %s", c.Description(), opens, show(c, start))
		}
	}
}

func TestWarnsBeyondTheTables(t *testing.T) {
	inside, outside := calendar.NewDate(2028, time.December, 31), calendar.NewDate(2029, time.January, 1)
	if calendar.XNYS.Warnings(inside, inside) != nil || calendar.Forex.Warnings(0, outside) != nil {
		t.Error("a covered date has a warning")
	}
	if len(calendar.XNYS.Warnings(inside, outside)) != 1 || len(calendar.XNYS.Warnings(0, inside)) != 1 {
		t.Error("a date beyond the tables has no warning")
	}
}

func TestBadDescriptionsNameTheirFault(t *testing.T) {
	for text, want := range map[string]string{
		"NYSE":                          "use one of XNYS",
		"XNYS|Asia/Tokyo":               "is in America/New_York",
		"|Mars/Olympus":                 "not a time zone",
		"|Local":                        "not a time zone",
		"||09:15-15:30":                 "needs a timezone",
		"|UTC|9 to 5":                   "not a session",
		"|UTC|09:00-12:00,11:00-15:00":  "not a session",
		"|UTC|Mon-Fry 09:00-12:00":      "not a session",
		"|UTC|24:00-24:00,24:00-24:00,": "not a session",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestLookupsDoNotAllocate(t *testing.T) {
	at := utc("2024-11-29 17:45")
	allocations := testing.AllocsPerRun(10, func() {
		calendar.XNYS.Bucket(api.Timeframe{Seconds: api.Hour}, at)
		calendar.CME.Bucket(api.Timeframe{Months: 1}, at)
		calendar.XHKG.NextOpen(at)
		calendar.Forex.NextClose(at)
	})
	if allocations != 0 {
		t.Errorf("got %v allocations", allocations)
	}
}

func BenchmarkBucket(b *testing.B) {
	for at := utc("2020-01-01 00:00"); b.Loop(); at += 7 {
		calendar.XNYS.Bucket(api.Timeframe{Seconds: api.Hour}, at)
	}
}

// New York's clocks went forward on Sunday 10 March 2024. The forex day starts at 17:00 there.
func TestRelativeVolumeAndPivotsFollowTheMarketsClock(t *testing.T) {
	forex := must(parse("forex"))
	var bars indicators.Bars
	for i, at := range []string{"07 17:00", "08 09:00", "08 10:00", "10 17:00", "11 09:00"} {
		price := float64(10 + i)
		bars.Append(indicators.Bar{
			Time: local(forex, "2024-03-"+at), Open: price, High: price, Low: price, Close: price, Volume: price,
		})
	}
	forex.Attach(&bars, api.Timeframe{Seconds: api.Hour})
	frame := indicators.NewFrame(bars)
	oneDay := indicators.Arg{Name: "length", Value: indicators.NumberValue(1)}
	ratios := must(indicators.New("relativeVolume", oneDay)).Compute(frame).Columns[0]
	if ratios[3] != 13.0/10 || ratios[4] != 14.0/11 {
		t.Errorf("relative volumes %v, want 13/10 and 14/11 at the end", ratios)
	}
	if pivots := must(indicators.New("pivots")).Compute(frame).Columns[0]; pivots[3] != 34.0/3 || pivots[4] != 34.0/3 {
		t.Errorf("pivots %v, want Friday's (12 + 10 + 12)/3 at the end", pivots)
	}
}

// Monday 15 January 2024 was a holiday in New York.
func TestPivotsNeedTheFirstPeriodFromItsOpen(t *testing.T) {
	for _, c := range []struct {
		period, first string
		barSeconds    int64
		whole         bool
	}{
		{"D", "16 09:30", api.Hour, true}, {"D", "16 10:30", api.Hour, false}, {"D", "17 00:00", api.Day, true},
		{"W", "16 09:30", api.Hour, true}, {"W", "17 09:30", api.Hour, false},
		{"W", "16 00:00", api.Day, true}, {"W", "17 00:00", api.Day, false},
	} {
		var bars indicators.Bars
		first := local(calendar.XNYS, "2024-01-"+c.first)
		for _, at := range []int64{first, first + 7*api.Day} {
			bars.Append(indicators.Bar{Time: at, Open: 10, High: 10, Low: 10, Close: 10})
		}
		calendar.XNYS.Attach(&bars, api.Timeframe{Seconds: c.barSeconds})
		pivots := must(indicators.New("pivots", indicators.Arg{Name: "period", Value: indicators.TextValue(c.period)}))
		if got := pivots.Compute(indicators.NewFrame(bars)).Columns[0][1]; (got == 10) != c.whole {
			t.Errorf("%+v: the pivot is %v", c, got)
		}
	}
}
