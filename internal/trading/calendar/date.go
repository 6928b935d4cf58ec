package calendar

import (
	"time"

	"github.com/tickside/tickside/api"
)

// Date is a calendar date, counted in days from 1970-01-01. It belongs to no zone.
type Date int64

// NewDate returns a date. As in time.Date, a day out of range moves into a neighbouring month.
func NewDate(year int, month time.Month, day int) Date {
	return UTCDate(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix())
}

// UTCDate is the date in UTC at a Unix time.
func UTCDate(at int64) Date { return Date(floorTo(at, api.Day) / api.Day) }

// Unix is the date's midnight in UTC.
func (d Date) Unix() int64 { return int64(d) * api.Day }

// Weekday is the date's day of the week.
func (d Date) Weekday() time.Weekday {
	return time.Weekday((d%7 + 7 + Date(time.Thursday)) % 7) // 1970-01-01 was a Thursday
}

func (d Date) String() string { return time.Unix(d.Unix(), 0).UTC().Format(time.DateOnly) }

// floorTo rounds down to a multiple of step, also below zero.
func floorTo(value, step int64) int64 {
	rest := value % step
	if rest < 0 {
		rest += step
	}
	return value - rest
}
