// Package calendar says when markets trade: their zones, sessions, holidays and half days, the
// trading date of an instant, and where bars start and end. Instants are Unix seconds.
//
// A calendar builds its tables when it is first asked. After that, lookups do not allocate.
package calendar

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
)

// Calendar is one market's trading days and hours. It never changes, and is safe for concurrent use.
type Calendar struct {
	description api.MarketHours
	zone        func() *Zone
	days        weekdays
	regular     hours
	// hasHours is false where only the zone is known, and perhaps the time of the day's first bar.
	// Such a market counts as always open.
	hasHours bool
	// firstBar is that time, in seconds from midnight in firstBarZone or, if that is nil, in the calendar's own.
	firstBar     int64
	firstBarZone *Zone
	// exchange has the holidays, half days and earlier hours. It is nil if there are none.
	exchange *exchange
	// ownSpecial is set where regular replaces the exchange's hours. It then replaces those of its table.
	ownSpecial []hours
}

// FirstBarPrefix starts the session of a calendar that knows only when the day's first bar comes:
// "from 09:15", or on another clock than the calendar's, "from 09:30 America/New_York".
const FirstBarPrefix = "from "

// New returns the calendar that a description stands for. A session beside a named calendar
// replaces its hours, and keeps its holidays and early closes. An empty description gives UTC.
func New(description api.MarketHours) (*Calendar, error) {
	switch {
	case description.Calendar != "":
		return newNamed(description)
	case description.Timezone != "":
		return newCustom(description)
	case description.Session != "":
		return nil, errors.New("a session needs a timezone or a calendar, to set its time zone")
	}
	return UTC, nil
}

// Described is New for a description that a Calendar gave, or that New has accepted. Any other gives UTC.
func Described(description api.MarketHours) *Calendar {
	c, err := New(description)
	if err != nil {
		return UTC
	}
	return c
}

func newNamed(description api.MarketHours) (*Calendar, error) {
	index := slices.IndexFunc(named, func(c *Calendar) bool {
		return strings.EqualFold(c.description.Calendar, description.Calendar)
	})
	if index < 0 {
		return nil, fmt.Errorf("%q is not a calendar; use one of %s, or give a timezone and a session",
			api.Excerpt(description.Calendar), strings.Join(Names(), ", "))
	}
	base := named[index]
	if description.Timezone != "" && description.Timezone != base.description.Timezone {
		return nil, fmt.Errorf("the calendar %s is in %s; leave out either calendar or timezone",
			base.description.Calendar, base.description.Timezone)
	}
	if description.Session == "" || description.Session == base.description.Session {
		return base, nil
	}
	changed := *base
	changed.description.Session = description.Session
	var err error
	changed.days, changed.regular, err = parseSession(description.Session, base.days)
	if err != nil {
		return nil, err
	}
	if base.exchange != nil {
		for _, special := range base.exchange.table().hours {
			changed.ownSpecial = append(changed.ownSpecial, changed.regular.onSpecialDay(special, base.regular))
		}
	}
	return &changed, nil
}

func newCustom(description api.MarketHours) (*Calendar, error) {
	zone, err := LoadZone(description.Timezone)
	if err != nil {
		return nil, err
	}
	custom := &Calendar{description: description, zone: func() *Zone { return zone }, days: everyDay, regular: allDay}
	if description.Session == "" {
		return custom, nil
	}
	rest, isFirstBar := strings.CutPrefix(description.Session, FirstBarPrefix)
	clock, clockZone, hasZone := strings.Cut(rest, " ")
	if firstBar, err := parseClock(clock); isFirstBar && err == nil {
		custom.firstBar = firstBar
		if hasZone {
			custom.firstBarZone, err = LoadZone(clockZone)
		}
		return custom, err
	}
	custom.hasHours = true
	custom.days, custom.regular, err = parseSession(description.Session, mondayToFriday)
	if err != nil {
		return nil, err
	}
	return custom, nil
}

// Description is what New makes this calendar from.
func (c *Calendar) Description() api.MarketHours { return c.description }

func (c *Calendar) String() string {
	switch {
	case !c.hasHours:
		return "unknown"
	case c.description.Session == "":
		return c.description.Calendar
	}
	return c.description.Session + " " + c.description.Timezone
}

// Equal reports whether two calendars have the same description. Either may be nil.
func (c *Calendar) Equal(other *Calendar) bool {
	return c == other || c != nil && other != nil && c.description == other.description
}

// Zone is the market's clock.
func (c *Calendar) Zone() *Zone { return c.zone() }

// HasHours reports whether the calendar knows when the market is closed.
func (c *Calendar) HasHours() bool { return c.hasHours }

// HasHolidays reports whether the calendar knows every kind of closure, holidays included.
func (c *Calendar) HasHolidays() bool { return c.description.Calendar != "" }

// hoursOn returns a date's sessions.
func (c *Calendar) hoursOn(date Date) hours {
	if c.exchange == nil {
		if c.days[date.Weekday()] {
			return c.regular
		}
		return nil
	}
	t := c.exchange.table()
	kind, isSpecial := t.kind(date)
	switch {
	case isSpecial && c.ownSpecial != nil:
		return c.ownSpecial[kind]
	case isSpecial:
		return t.hours[kind]
	case !c.days[date.Weekday()]:
		return nil
	case c.ownSpecial != nil:
		return c.regular
	}
	return c.exchange.regularOn(date)
}

// instant is when the clock shows a time, given in seconds from a date's midnight.
func (c *Calendar) instant(date Date, clock int64) int64 { return c.zone().Unix(date.Unix() + clock) }

// dayOffset is when a trading date starts, in seconds from its midnight: 0, or the open of the evening before.
func (c *Calendar) dayOffset() int64 { return min(c.regular[0].opens, 0) }

// foldsWeekends is true of a market that opens on Sunday evening. A price that strays past Friday's
// close counts as Friday's, and one that comes before Sunday's open as Monday's.
func (c *Calendar) foldsWeekends() bool { return c.dayOffset() < 0 && c.days == mondayToFriday }

// DateOf is the trading date that an instant belongs to, whether or not the market is open then.
func (c *Calendar) DateOf(at int64) Date {
	date := UTCDate(c.zone().Wall(at) - c.dayOffset())
	if c.foldsWeekends() {
		switch date.Weekday() {
		case time.Saturday:
			return date - 1
		case time.Sunday:
			return date + 1
		}
	}
	return date
}

// DayStart is the first instant that belongs to the date or a later one.
func (c *Calendar) DayStart(date Date) int64 {
	if c.foldsWeekends() {
		switch date.Weekday() {
		case time.Saturday:
			date++
		case time.Monday:
			date--
		}
	}
	return c.instant(date, c.dayOffset())
}

// DayEnd is the first instant that belongs to a later date.
func (c *Calendar) DayEnd(date Date) int64 { return c.DayStart(date + 1) }

// IsTradingDay reports whether the market has a session on a date.
func (c *Calendar) IsTradingDay(date Date) bool { return len(c.hoursOn(date)) > 0 }

// Hours returns a date's first open and last close. ok is false if it is not a trading day.
func (c *Calendar) Hours(date Date) (opens, closes int64, ok bool) {
	sessions := c.hoursOn(date)
	if len(sessions) == 0 {
		return 0, 0, false
	}
	return c.instant(date, sessions[0].opens), c.instant(date, sessions[len(sessions)-1].closes), true
}

// IsOpen reports whether an instant lies in a session. The open does, and the close does not.
func (c *Calendar) IsOpen(at int64) bool { return c.NextOpen(at) == at }

// NextOpen is the first instant, from at on, at which the market is open.
func (c *Calendar) NextOpen(at int64) int64 {
	for date := c.DateOf(at); ; date++ {
		for _, s := range c.hoursOn(date) {
			if at < c.instant(date, s.closes) {
				return max(at, c.instant(date, s.opens))
			}
		}
	}
}

// NextClose is the first close of a trading day after an instant. A break is not a close.
func (c *Calendar) NextClose(at int64) int64 {
	for date := c.DateOf(at); ; date++ {
		if _, closes, ok := c.Hours(date); ok && at < closes {
			return closes
		}
	}
}

// Closed says that the market is closed at an instant, and when it next opens. It is empty if the market is open.
func (c *Calendar) Closed(at int64) string {
	opens := c.NextOpen(at)
	if opens == at {
		return ""
	}
	next := time.Unix(opens, 0)
	sentence := fmt.Sprintf("the market is closed, and next opens on %s in %s (%s)",
		next.In(c.zone().location).Format("Monday 2006-01-02 at 15:04"), c.description.Timezone,
		next.UTC().Format(time.RFC3339))
	if !c.HasHolidays() || !c.Covers(c.DateOf(opens)) {
		sentence += ", unless that is a holiday"
	}
	return sentence
}

// First is the first second of a range that starts at a moment. A date is a trading date.
func (c *Calendar) First(start api.Moment) int64 {
	if start.IsDate() {
		return c.DayStart(UTCDate(start.First()))
	}
	return start.First()
}

// Passed is the instant at which a moment is over. A date is a trading date.
func (c *Calendar) Passed(end api.Moment) int64 {
	if end.IsDate() {
		return c.DayEnd(UTCDate(end.First()))
	}
	return end.Passed()
}

// Covers reports whether a date lies within the calendar's tables. One without tables covers every date.
func (c *Calendar) Covers(date Date) bool {
	e := c.exchange
	return e == nil || e.lastYear == 0 || NewDate(firstYear, time.January, 1) <= date && date <= e.lastDate()
}

// Warnings has a sentence for a reply if any of the dates from first to last lies beyond the tables.
func (c *Calendar) Warnings(first, last Date) []string {
	if c.Covers(first) && c.Covers(last) {
		return nil
	}
	return []string{fmt.Sprintf("The %s calendar lists holidays and half days for %d to %d only. Outside those "+
		"years, a day on which the market was closed or closed early may be taken for a full trading day.",
		c.description.Calendar, firstYear, c.exchange.lastYear)}
}
