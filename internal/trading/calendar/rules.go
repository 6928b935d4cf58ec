package calendar

import (
	"math"
	"time"
)

// year marks the recurring holidays and half days of one year in a table.
type year struct {
	number int
	table  *table
}

func (y year) date(month time.Month, day int) Date { return NewDate(y.number, month, day) }

// nth is a month's nth such weekday, counted from 1.
func (y year) nth(n int, weekday time.Weekday, month time.Month) Date {
	first := y.date(month, 1)
	return first + Date(weekday-first.Weekday()+7)%7 + Date(7*(n-1))
}

func (y year) lastMonday(month time.Month) Date { return y.nth(1, time.Monday, month+1) - 7 }

// easter is Easter Sunday, by the anonymous Gregorian algorithm (Meeus, Astronomical Algorithms, chapter 8).
func (y year) easter() Date {
	cycle, century, inCentury := y.number%19, y.number/100, y.number%100
	toFullMoon := (19*cycle + century - century/4 - (century-(century+8)/25+1)/3 + 15) % 30
	toSunday := (32 + 2*(century%4) + 2*(inCentury/4) - toFullMoon - inCentury%4) % 7
	weeksEarly := (cycle + 11*toFullMoon + 22*toSunday) / 451
	return y.date(time.March, 22+toFullMoon+toSunday-7*weeksEarly)
}

func (y year) goodFriday() Date   { return y.easter() - 2 }
func (y year) easterMonday() Date { return y.easter() + 1 }
func (y year) thanksgiving() Date { return y.nth(4, time.Thursday, time.November) }

// isFree reports whether a date is a weekday that no rule has marked yet.
func (y year) isFree(date Date) bool {
	return mondayToFriday[date.Weekday()] && y.table.kinds[date] == 0
}

// mark gives hours to those of the dates that are still regular weekdays.
func (y year) mark(hours string, dates ...Date) {
	for _, date := range dates {
		if y.isFree(date) {
			y.table.set(date, hours)
		}
	}
}

// closeOrNext closes each date, or the next regular weekday if it is a weekend or already a holiday.
func (y year) closeOrNext(dates ...Date) {
	for _, date := range dates {
		for !y.isFree(date) {
			date++
		}
		y.mark(closed, date)
	}
}

// sundayToMonday moves a holiday that falls on a Sunday.
func sundayToMonday(date Date) Date {
	if date.Weekday() == time.Sunday {
		return date + 1
	}
	return date
}

// nearestWeekday moves a holiday from a Saturday to the Friday, or from a Sunday to the Monday.
func nearestWeekday(date Date) Date {
	if date.Weekday() == time.Saturday {
		return date - 1
	}
	return sundayToMonday(date)
}

// weekdayUpTo is the date itself, or the Friday before if it is a weekend.
func weekdayUpTo(date Date) Date {
	for !mondayToFriday[date.Weekday()] {
		date--
	}
	return date
}

// americanClosures are the holidays on which both shares and futures are closed.
func americanClosures(y year) {
	y.mark(closed, sundayToMonday(y.date(time.January, 1)), y.goodFriday(), nearestWeekday(y.date(time.December, 25)))
}

// otherAmericanHolidays close the share markets, and end the day early for futures.
func otherAmericanHolidays(y year, hours string) {
	y.mark(hours, y.nth(3, time.Monday, time.February), y.lastMonday(time.May), nearestWeekday(y.date(time.July, 4)),
		y.nth(1, time.Monday, time.September), y.thanksgiving())
	if y.number >= 1998 {
		y.mark(hours, y.nth(3, time.Monday, time.January)) // Martin Luther King Day
	}
	if y.number >= 2022 {
		y.mark(hours, nearestWeekday(y.date(time.June, 19))) // Juneteenth
	}
}

func newYorkRules(y year) {
	americanClosures(y)
	otherAmericanHolidays(y, closed)
	if y.number >= 1993 {
		y.mark("09:30-13:00", y.date(time.July, 3), y.thanksgiving()+1, y.date(time.December, 24))
	}
}

func cmeRules(y year) {
	const halfDay = "17:00-12:00"
	americanClosures(y)
	otherAmericanHolidays(y, halfDay)
	y.mark(halfDay, y.thanksgiving()+1, y.date(time.December, 24))
}

func forexRules(y year) { y.mark(closed, y.date(time.January, 1), y.date(time.December, 25)) }

// commonwealthRules are what London and Sydney share.
func commonwealthRules(y year, halfDay string) {
	y.closeOrNext(y.date(time.January, 1), y.date(time.December, 25), y.date(time.December, 26))
	y.mark(closed, y.goodFriday(), y.easterMonday())
	y.mark(halfDay, weekdayUpTo(y.date(time.December, 24)), weekdayUpTo(y.date(time.December, 31)))
}

func londonRules(y year) {
	commonwealthRules(y, "08:00-12:30")
	y.mark(closed, y.nth(1, time.Monday, time.May), y.lastMonday(time.May), y.lastMonday(time.August))
}

func sydneyRules(y year) {
	commonwealthRules(y, "10:00-14:10")
	y.closeOrNext(y.date(time.January, 26))
	y.mark(closed, y.date(time.April, 25), y.nth(2, time.Monday, time.June))
}

func xetraRules(y year) {
	y.mark(closed, y.date(time.January, 1), y.goodFriday(), y.easterMonday(), y.date(time.May, 1),
		y.date(time.December, 24), y.date(time.December, 25), y.date(time.December, 26), y.date(time.December, 31))
	y.mark("09:00-14:00", weekdayUpTo(y.date(time.December, 30)))
}

// indiaRules has the holidays with fixed dates. The festivals are in the data files.
func indiaRules(y year) {
	y.mark(closed, y.date(time.January, 26), y.goodFriday(), y.date(time.April, 14), y.date(time.May, 1),
		y.date(time.August, 15), y.date(time.October, 2), y.date(time.December, 25))
}

// equinox is the day of the month in Japan, given its fractional day in 1980. It holds until 2099.
func (y year) equinox(month time.Month, dayIn1980 float64) Date {
	const extraDaysPerYear = 0.242194 // by which the solar year exceeds 365 days
	years := float64(y.number - 1980)
	return y.date(month, int(dayIn1980+extraDaysPerYear*years-math.Floor(years/4)))
}

func tokyoRules(y year) {
	respectForTheAged, autumnEquinox := y.nth(3, time.Monday, time.September), y.equinox(time.September, 23.2488)
	if autumnEquinox == respectForTheAged+2 {
		y.mark(closed, autumnEquinox-1) // a day between two holidays is one too
	}
	y.mark(closed, y.date(time.January, 1), y.date(time.January, 2), y.date(time.January, 3), y.date(time.December, 31),
		y.nth(2, time.Monday, time.January), y.nth(3, time.Monday, time.July), respectForTheAged,
		y.nth(2, time.Monday, time.October))
	fixed := []Date{
		y.date(time.February, 11), y.date(time.April, 29), y.date(time.May, 3), y.date(time.May, 4),
		y.date(time.May, 5), y.date(time.November, 3), y.date(time.November, 23),
		y.equinox(time.March, 20.8431), autumnEquinox,
	}
	if y.number >= 2016 {
		fixed = append(fixed, y.date(time.August, 11)) // Mountain Day
	}
	switch { // the Emperor's birthday
	case y.number >= 2020:
		fixed = append(fixed, y.date(time.February, 23))
	case 1989 <= y.number && y.number <= 2018:
		fixed = append(fixed, y.date(time.December, 23))
	}
	y.mark(closed, fixed...)
	for _, date := range fixed {
		if date.Weekday() == time.Sunday {
			y.closeOrNext(date)
		}
	}
}

// hongKongRules leaves the lunar holidays and the typhoons to the data files.
func hongKongRules(y year) {
	y.mark(closed, y.goodFriday(), y.easterMonday(), y.date(time.December, 25), y.date(time.December, 26))
	for _, month := range []time.Month{time.January, time.May, time.July, time.October} {
		y.mark(closed, sundayToMonday(y.date(month, 1)))
	}
	if y.number >= 2011 {
		y.mark("09:30-12:00", y.date(time.December, 24), y.date(time.December, 31))
	}
}
