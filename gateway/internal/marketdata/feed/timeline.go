package feed

import (
	"sort"
	"time"

	"github.com/tickside/tickside/api"
)

// How much of a series is taken as evidence of when its market trades.
const (
	sampleBars  = 30
	sampleWeeks = 4
	sampleDays  = 5
)

var daily = api.Timeframe{Seconds: api.Day}

// timeline says where a series' bars belong in UTC, and infers from those bars when their market is open.
type timeline struct {
	times     []int64
	timeframe api.Timeframe
	// rollover is added to the time of a daily or longer bar to reach its date.
	rollover int64
}

// newTimeline takes a daily bar stamped after noon UTC to be the next day's, as
// with forex at 21:00 or India's midnight at 18:30. But if such bars fall on
// Fridays and never on Sundays, the stamp lies within the bar's own day, as
// with New York's open at 14:30.
func newTimeline(times []int64, timeframe api.Timeframe) timeline {
	line := timeline{times, timeframe, api.Day / 2}
	if timeframe != daily {
		return line
	}
	var late [7]bool
	for _, at := range times[:min(len(times), sampleBars)] {
		if at-daily.Start(at) >= api.Day/2 {
			late[weekday(at)] = true
		}
	}
	if late[time.Friday] && !late[time.Sunday] {
		line.rollover = 0
	}
	return line
}

func weekday(at int64) time.Weekday { return time.Unix(at, 0).UTC().Weekday() }

// date is the trading day on which a daily or longer bar starts.
func (t *timeline) date(i int) int64 {
	if i > 0 && i == len(t.times)-1 {
		// A download may stamp the bar in progress with its last trade. Stamps
		// otherwise move by no more than the hour of daylight saving.
		if gap := t.times[i] - t.times[i-1]; (gap+api.Hour)%api.Day > 2*api.Hour {
			return t.date(i-1) + gap - gap%api.Day
		}
	}
	return daily.Start(t.times[i] + t.rollover)
}

// closes is when bar i ends, which is no later than the next one starts.
func (t *timeline) closes(i int) int64 {
	end := t.times[i] + t.timeframe.Seconds
	if t.timeframe.Months > 0 {
		end += t.timeframe.Add(t.date(i), 1) - t.date(i)
	}
	if i+1 < len(t.times) {
		return min(end, t.times[i+1])
	}
	return end
}

// place is the instant that decides bar i's bucket. A bar that straddles two
// buckets goes to the later, so that no bucket holds prices from after its close.
func (t *timeline) place(i int) int64 {
	switch {
	case t.timeframe.Intraday():
		return t.closes(i) - 1
	case t.timeframe.Months > 0:
		return t.date(i)
	case t.timeframe.Seconds%api.Week == 0:
		return t.date(i) + 2*api.Day // a week may be dated from the weekend before
	}
	return t.date(i) + t.timeframe.Seconds - 1
}

// search returns the first bar placed at or after at.
func (t *timeline) search(at int64) int {
	return sort.Search(len(t.times), func(i int) bool { return t.place(i) >= at })
}

func (t *timeline) hasBars(from, to int64) bool { return t.search(from) < t.search(to) }

// span is the time from the first bar's start to the last bar's close, on the UTC grid.
func (t *timeline) span() (from, to int64) {
	return t.timeframe.Start(t.place(0)), t.timeframe.Add(t.timeframe.Start(t.place(len(t.times)-1)), 1)
}

// startsLate reports whether trading is missing between start and the first bar.
func (t *timeline) startsLate(start int64) bool {
	first, _ := t.span()
	return t.mayTrade(start, first, +1)
}

// endsEarly reports whether trading is missing between the last bar and end.
func (t *timeline) endsEarly(end int64) bool {
	_, last := t.span()
	return t.mayTrade(last, end, -1)
}

// mayTrade reports whether the market may be open in from..to-1, going by later
// bars (direction +1) or earlier ones (-1). In doubt it says yes.
func (t *timeline) mayTrade(from, to, direction int64) bool {
	if t.timeframe.Nominal() > api.Day {
		return from < to
	}
	for from < to {
		end := min(to, daily.Start(from)+api.Day)
		if !t.closedAllDay(daily.Start(from), direction) && !t.closedHours(from, end, direction) {
			return true
		}
		from = end
	}
	return false
}

// closedAllDay recognises weekends, and New Year's Day where Saturdays are free.
func (t *timeline) closedAllDay(day, direction int64) bool {
	if t.hasBars(day, day+api.Day) {
		return false
	}
	date := time.Unix(day, 0).UTC()
	if date.YearDay() == 1 || date.YearDay() == 2 && date.Weekday() == time.Monday {
		day += int64(time.Saturday-date.Weekday()) * api.Day
	}
	first, last := t.span()
	quietWeeks := 0
	for week := range int64(sampleWeeks + 1) {
		other := day + direction*week*api.Week
		if t.hasBars(other, other+api.Day) {
			return false
		}
		if first <= other && other < last {
			quietWeeks++
		}
	}
	// One quiet weekday could be a holiday.
	return quietWeeks > 1 || weekday(day) == time.Saturday || weekday(day) == time.Sunday
}

// closedHours recognises the hours outside a day's usual session. Forex keeps other hours next to
// the weekend, so those days are also compared with the same weekday.
func (t *timeline) closedHours(from, to, direction int64) bool {
	day := weekday(from)
	return t.mostlyQuiet(from, to, direction*api.Day) ||
		(day == time.Friday || day == time.Sunday) && t.mostlyQuiet(from, to, direction*api.Week)
}

// mostlyQuiet moves from..to-1 by step after step, and reports whether it is
// empty on most of the trading days that it lands on.
func (t *timeline) mostlyQuiet(from, to, step int64) bool {
	first, last := t.span()
	days, quiet := 0, 0
	for range 2 * sampleDays {
		from, to = from+step, to+step
		if from < first || to > last || days == sampleDays {
			break
		}
		if day := daily.Start(from); t.hasBars(day, day+api.Day) {
			days++
			if !t.hasBars(from, to) {
				quiet++
			}
		}
	}
	return 2*quiet > days
}
