package calendar

import (
	"cmp"

	"github.com/tickside/tickside/api"
)

// Bucket returns the start and the close of the bar of a timeframe that holds an instant.
//
// Intraday bars count from each session's open, and the last is cut short at its close. Time outside
// the sessions has bars of its own, which count from the day's start or from the close before them.
//
// Longer bars hold whole trading dates: weeks count from a Monday, months from a January, and other
// lengths from 1970-01-01. Such a bar starts with its first date and closes with its last session,
// so an instant after hours can be later than the close of its bar.
func (c *Calendar) Bucket(timeframe api.Timeframe, at int64) (start, closes int64) {
	if timeframe.Intraday() {
		return c.intradayBucket(timeframe.Seconds, at)
	}
	first, last := Dates(timeframe, c.DateOf(at))
	return c.instant(first, c.dayOffset()), c.LastClose(first, last)
}

// Dates returns the first and last dates of the daily or longer bar that holds a date.
func Dates(timeframe api.Timeframe, date Date) (first, last Date) {
	start := timeframe.Start(date.Unix())
	return UTCDate(start), UTCDate(timeframe.Add(start, 1)) - 1
}

// LastClose is the close of the last trading day from first to last. If there is none, it is the end of last.
func (c *Calendar) LastClose(first, last Date) int64 {
	for date := last; date >= first; date-- {
		if _, closes, ok := c.Hours(date); ok {
			return closes
		}
	}
	return c.DayEnd(last)
}

func (c *Calendar) intradayBucket(length, at int64) (start, closes int64) {
	if c.isContinuous() {
		start = floorTo(at, length)
		return start, start + length
	}
	date := c.DateOf(at)
	from, to := c.stretch(date, at)
	origin := from
	if c.firstBar != 0 {
		origin = cmp.Or(c.firstBarZone, c.zone()).Unix(date.Unix() + c.firstBar)
	}
	start = origin + floorTo(at-origin, length)
	return max(start, from), min(start+length, to)
}

// isContinuous is true of a market that trades around the clock in UTC. Its bars count from
// 1970-01-01, so a length that does not divide a day, such as 5h, runs across midnight.
func (c *Calendar) isContinuous() bool {
	return c.days == everyDay && c.regular[0] == allDay[0] && c.firstBar == 0 && c.zone().isUTC()
}

// stretch returns the session that holds an instant of a date, or else the closed time around it.
func (c *Calendar) stretch(date Date, at int64) (from, to int64) {
	sessions := c.hoursOn(date)
	for i, s := range sessions {
		closes := c.instant(date, s.closes)
		if at >= closes {
			from = closes
			continue
		}
		opens := c.instant(date, s.opens)
		switch {
		case at >= opens:
			return opens, closes
		case i == 0:
			return c.DayStart(date), opens
		}
		return from, opens
	}
	if len(sessions) == 0 {
		from = c.DayStart(date)
	}
	return from, c.DayEnd(date)
}
