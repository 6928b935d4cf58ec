package feed

import (
	"sort"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// Whether trading is missing before a series' first bar or after its last. The calendar answers as
// far as it knows, and the neighbouring days of the series itself answer for the rest.

// How much of a series is taken as evidence of when its market trades.
const (
	sampleWeeks = 4
	sampleDays  = 5
)

// span is the time from the first bar's start to the last bar's end.
func (s *source) span() (from, to int64) {
	last := len(s.Times) - 1
	if s.Timeframe.Intraday() {
		return s.Times[0], s.Close(last)
	}
	firstDate, _ := calendar.Dates(s.Timeframe, s.DateOf(s.place(0)))
	_, lastDate := calendar.Dates(s.Timeframe, s.DateOf(s.place(last)))
	return s.DayStart(firstDate), s.DayEnd(lastDate)
}

// startsLate reports whether trading is missing between start and the first bar.
func (s *source) startsLate(start int64) bool {
	first, _ := s.span()
	return s.mayTrade(start, first, +1)
}

// endsEarly reports whether trading is missing between the last bar and end.
func (s *source) endsEarly(end int64) bool {
	_, last := s.span()
	return s.mayTrade(last, end, -1)
}

// search returns the first bar placed at or after at.
func (s *source) search(at int64) int {
	return sort.Search(len(s.Times), func(i int) bool { return s.place(i) >= at })
}

func (s *source) hasBars(from, to int64) bool { return s.search(from) < s.search(to) }

func (s *source) hasBarsOn(date calendar.Date) bool {
	return s.hasBars(s.DayStart(date), s.DayEnd(date))
}

// mayTrade reports whether the market may be open in from..to-1, going by later
// bars (direction +1) or earlier ones (-1). In doubt it says yes.
func (s *source) mayTrade(from, to int64, direction calendar.Date) bool {
	for from = s.NextOpen(from); from < to; {
		date := s.DateOf(from)
		end := min(to, s.DayEnd(date))
		if s.Timeframe.Nominal() > api.Day || !s.closedAllDay(date, direction) && !s.closedHours(from, end, direction) {
			return true
		}
		from = s.NextOpen(end)
	}
	return false
}

// closedAllDay recognises weekends, and New Year's Day where Saturdays are free, if the calendar cannot.
func (s *source) closedAllDay(date, direction calendar.Date) bool {
	if s.HasHolidays() || s.hasBarsOn(date) {
		return false
	}
	yearDay := time.Unix(date.Unix(), 0).UTC().YearDay()
	if yearDay == 1 || yearDay == 2 && date.Weekday() == time.Monday {
		date += calendar.Date(time.Saturday - date.Weekday())
	}
	first, last := s.span()
	quietWeeks := 0
	for week := range calendar.Date(sampleWeeks + 1) {
		other := date + direction*week*7
		if s.hasBarsOn(other) {
			return false
		}
		if start := s.DayStart(other); first <= start && start < last {
			quietWeeks++
		}
	}
	// One quiet weekday could be a holiday.
	return quietWeeks > 1 || date.Weekday() == time.Saturday || date.Weekday() == time.Sunday
}

// closedHours recognises the hours outside a day's usual session. Forex keeps other hours
// next to the weekend, so those days are also compared with the same day of other weeks.
func (s *source) closedHours(from, to int64, direction calendar.Date) bool {
	if !s.Timeframe.Intraday() {
		return false
	}
	day := s.DateOf(from).Weekday()
	return s.mostlyQuiet(from, to, direction) ||
		(day == time.Friday || day == time.Sunday) && s.mostlyQuiet(from, to, 7*direction)
}

// mostlyQuiet moves from..to-1 by step days at a time, on the market's clock, and reports
// whether it is empty on most of the trading days that it lands on.
func (s *source) mostlyQuiet(from, to int64, step calendar.Date) bool {
	first, last := s.span()
	zone, date := s.Zone(), s.DateOf(from)
	days, quiet := 0, 0
	for range 2 * sampleDays {
		date += step
		from = zone.Unix(zone.Wall(from) + step.Unix())
		to = zone.Unix(zone.Wall(to) + step.Unix())
		if from < first || to > last || days == sampleDays {
			break
		}
		if s.hasBarsOn(date) {
			days++
			if !s.hasBars(from, to) {
				quiet++
			}
		}
	}
	return 2*quiet > days
}
