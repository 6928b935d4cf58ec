package api

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Lengths in seconds.
const (
	Minute = 60
	Hour   = 60 * Minute
	Day    = 24 * Hour
	Week   = 7 * Day
)

// Timeframe is the length of a bar: a fixed span or a number of calendar
// months. Exactly one field is set.
type Timeframe struct {
	Seconds int64
	Months  int
}

var timeframeSyntax = regexp.MustCompile(`^(?:(\d{1,6}) ?([A-Za-z]*)|([A-Za-z]+)(\d{0,6}))$`)

var timeframeUnits = map[string]Timeframe{
	"s": {Seconds: 1}, "sec": {Seconds: 1}, "second": {Seconds: 1},
	"": {Seconds: Minute}, "m": {Seconds: Minute}, "min": {Seconds: Minute}, "minute": {Seconds: Minute},
	"h": {Seconds: Hour}, "hour": {Seconds: Hour}, "hourly": {Seconds: Hour},
	"d": {Seconds: Day}, "xd": {Seconds: Day}, "day": {Seconds: Day}, "daily": {Seconds: Day},
	"w": {Seconds: Week}, "wk": {Seconds: Week}, "week": {Seconds: Week}, "weekly": {Seconds: Week},
	"mn": {Months: 1}, "mo": {Months: 1}, "month": {Months: 1}, "monthly": {Months: 1},
	"y": {Months: 12}, "year": {Months: 12}, "yearly": {Months: 12},
}

// ParseTimeframe reads 5, 5m, M5, 1h, H1, 1D, D1, 3D, 1W, 1M (a month) and 1Y.
func ParseTimeframe(text string) (Timeframe, error) {
	invalid := fmt.Errorf(
		"%q is not a timeframe; use minutes (5, 5m, M5), hours (1h, H4), days (1D, 3D), 1W, 1M for a month, or 1Y",
		text,
	)
	match := timeframeSyntax.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return Timeframe{}, invalid
	}
	count := 1
	if digits := match[1] + match[4]; digits != "" {
		count, _ = strconv.Atoi(digits)
	}
	unit, ok := timeframeUnits[strings.ToLower(match[2]+match[3])]
	switch {
	case match[2] == "M" && count > 1:
		return Timeframe{}, fmt.Errorf("%q could be minutes or months; write %dm or %dmo", text, count, count)
	case match[3]+match[4] == "M":
		return Timeframe{}, fmt.Errorf(`"M" could be a minute or a month; write 1m or 1M`)
	case match[2] == "M":
		unit = Timeframe{Months: 1}
	}
	parsed := Timeframe{unit.Seconds * int64(count), unit.Months * count}
	if !ok || count == 0 || parsed.Nominal() > 366*Day || parsed.Seconds > Day && parsed.Seconds%Day != 0 {
		return Timeframe{}, invalid
	}
	return parsed, nil
}

func (t Timeframe) String() string {
	switch {
	case t.Months == 12:
		return "1Y"
	case t.Months == 1:
		return "1M"
	case t.Months > 0:
		return fmt.Sprintf("%dmo", t.Months)
	case t.Seconds%Week == 0:
		return fmt.Sprintf("%dW", t.Seconds/Week)
	case t.Seconds%Day == 0:
		return fmt.Sprintf("%dD", t.Seconds/Day)
	case t.Seconds%Hour == 0:
		return fmt.Sprintf("%dh", t.Seconds/Hour)
	case t.Seconds%Minute == 0:
		return fmt.Sprintf("%dm", t.Seconds/Minute)
	}
	return fmt.Sprintf("%ds", t.Seconds)
}

// MarshalText writes the form that String gives.
func (t Timeframe) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads any form that ParseTimeframe does.
func (t *Timeframe) UnmarshalText(text []byte) (err error) {
	*t, err = ParseTimeframe(string(text))
	return err
}

// Nominal is the bar's length in seconds, counting a month as 30 days.
func (t Timeframe) Nominal() int64 { return t.Seconds + int64(t.Months)*30*Day }

// Intraday reports whether bars are shorter than a day.
func (t Timeframe) Intraday() bool { return t.Nominal() < Day }

// Start is the start of the UTC bucket that holds the Unix time at. Buckets
// count from the epoch, weeks from a Monday, and months from a January.
func (t Timeframe) Start(at int64) int64 {
	if t.Months > 0 {
		year, month, _ := time.Unix(at, 0).UTC().Date()
		index := year*12 + int(month) - 1
		index -= index % t.Months
		return time.Date(index/12, time.Month(index%12+1), 1, 0, 0, 0, 0, time.UTC).Unix()
	}
	var origin int64
	if t.Seconds%Week == 0 {
		origin = 4 * Day // 1970-01-05, a Monday
	}
	return at - ((at-origin)%t.Seconds+t.Seconds)%t.Seconds
}

// Add moves a bar's start by n bars. Add(start, 1) is when that bar closes.
func (t Timeframe) Add(start int64, n int) int64 {
	if t.Months > 0 {
		return time.Unix(start, 0).UTC().AddDate(0, n*t.Months, 0).Unix()
	}
	return start + int64(n)*t.Seconds
}
