package calendar

import (
	"slices"
	"sort"
	"time"

	"github.com/tickside/tickside/api"
)

// sampleBars is how many daily bars are taken as evidence of what their stamps mean.
const sampleBars = 30

var daily = api.Timeframe{Seconds: api.Day}

// Timeline places a series of bars on a calendar. Sources stamp a daily bar in many ways: with its
// date at midnight UTC, with the local midnight, the open, or the close of the day before.
type Timeline struct {
	*Calendar
	Times     []int64
	Timeframe api.Timeframe
	// SameDay is set where daily bars stamped after noon UTC belong to that day, and not the next.
	// It counts only where the calendar's zone cannot settle the matter.
	SameDay bool
}

// Timeline returns the timeline of bars that start at times, which rise.
//
// A daily bar stamped after noon UTC is taken for the next day's, as with forex at 21:00 or India's
// midnight at 18:30. But if such bars fall on Fridays and never on Sundays, the stamp lies within
// the bar's own day, as with New York's open at 14:30.
func (c *Calendar) Timeline(times []int64, timeframe api.Timeframe) Timeline {
	line := Timeline{Calendar: c, Times: times, Timeframe: timeframe}
	if timeframe != daily {
		return line
	}
	var late weekdays
	for _, at := range times[:min(len(times), sampleBars)] {
		if date := UTCDate(at); at-date.Unix() >= api.Day/2 {
			late[date.Weekday()] = true
		}
	}
	line.SameDay = late[time.Friday] && !late[time.Sunday]
	return line
}

// zoneDatesStamps reports whether a stamp's local date is its trading date. That is not known of
// a market whose zone is UTC for want of a better, and not true of one that opens the evening before.
func (c *Calendar) zoneDatesStamps() bool { return c.dayOffset() == 0 && !c.zone().isUTC() }

// Date is the trading date on which bar i starts.
func (t *Timeline) Date(i int) Date {
	at := t.Times[i]
	switch {
	case t.Timeframe.Intraday():
		return t.DateOf(at)
	case at%api.Day == 0:
		return UTCDate(at)
	case t.zoneDatesStamps():
		// A source that ignores daylight saving stamps a midnight up to two hours early.
		wall := t.zone().Wall(at)
		if wall%api.Hour == 0 {
			wall += 2 * api.Hour
		}
		return UTCDate(wall)
	case !t.SameDay && t.dayOffset() < 0 && at == t.instant(t.DateOf(at), t.dayOffset()):
		return t.DateOf(at)
	case i > 0 && i == len(t.Times)-1:
		// A download may stamp the bar in progress with its last trade. Stamps
		// otherwise move by no more than the hour of daylight saving.
		if gap := at - t.Times[i-1]; (gap+api.Hour)%api.Day > 2*api.Hour {
			return t.Date(i-1) + Date(gap/api.Day)
		}
	}
	if t.SameDay {
		return UTCDate(at)
	}
	return UTCDate(at + api.Day/2)
}

// LastDate is the last date that a daily or longer bar may hold.
func (t *Timeline) LastDate(i int) Date {
	first := t.Date(i)
	last := UTCDate(t.Timeframe.Add(first.Unix(), 1)) - 1
	if i+1 < len(t.Times) {
		return max(first, min(last, t.Date(i+1)-1))
	}
	return last
}

// Close is when bar i is complete.
func (t *Timeline) Close(i int) int64 {
	at := t.Times[i]
	closes := at + t.Timeframe.Seconds
	switch {
	case t.Timeframe.Intraday():
		// A bar that starts where one of ours would is cut short by the end of its session, as ours is.
		// But not by an open: a source with bars on the hour has one from 09:00 to 10:00 in New York.
		start, end := t.intradayBucket(t.Timeframe.Seconds, at)
		if start == at && end < closes && !t.leadsToOpen(at, end) {
			closes = end
		}
	case at%api.Day == 0 || t.zoneDatesStamps():
		return t.LastClose(t.Date(i), t.LastDate(i))
	case t.Timeframe.Months > 0:
		start := t.Date(i).Unix()
		closes += t.Timeframe.Add(start, 1) - start
	}
	if i+1 < len(t.Times) {
		return min(closes, t.Times[i+1])
	}
	return closes
}

// leadsToOpen reports whether the market is closed at one instant, and open at a later one of the same date.
func (c *Calendar) leadsToOpen(from, to int64) bool {
	return !c.IsOpen(from) && c.IsOpen(to) && c.DateOf(from) == c.DateOf(to)
}

// Search returns the first bar of a range that starts at a moment. A date selects by trading date.
func (t *Timeline) Search(start api.Moment) int {
	switch {
	case start.IsZero():
		return 0
	case start.IsDate():
		return t.SearchDate(UTCDate(start.First()))
	}
	first, _ := slices.BinarySearch(t.Times, start.First())
	return first
}

// SearchDate returns the first bar that starts on a trading date or later.
func (t *Timeline) SearchDate(date Date) int {
	return sort.Search(len(t.Times), func(i int) bool { return t.Date(i) >= date })
}

// Warnings has a sentence for a reply if any of the bars lies beyond the calendar's tables.
func (t *Timeline) Warnings() []string {
	if len(t.Times) == 0 {
		return nil
	}
	return t.Calendar.Warnings(t.Date(0), t.Date(len(t.Times)-1))
}

// Key identifies a bar's period, however its source stamps it: an intraday bar by its start, and a longer one by
// midnight UTC on its first date.
func (t *Timeline) Key(i int) int64 {
	if t.Timeframe.Intraday() {
		return t.Times[i]
	}
	key := t.Date(i).Unix()
	if t.Timeframe.Nominal() >= api.Week { // one source starts a week on the Sunday, and another on the Monday
		return t.Timeframe.Start(key + api.Day)
	}
	return key
}
