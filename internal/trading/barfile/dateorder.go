package barfile

import (
	"math"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
)

// timeEvidence is what a file's times reveal about its date order and zone.
type timeEvidence struct {
	dayFirst, monthFirst cellRef // dates that read only one way
	ambiguous            cellRef // a date that reads both ways
	ambiguousUndotted    bool

	// Of dates with two-digit years, which might be written year first.
	shortYear           cellRef
	previous            date
	irreversible        bool
	dayMoves, yearMoves int

	zoneName cellRef
	local    int // times without an offset
	intraday int // those of them that are not at midnight
}

func (s *timestamp) flags() (flags rowFlags) {
	if s.order == swappable {
		flags |= dateSwappable
	}
	if s.absolute {
		flags |= timeAbsolute
	}
	if s.written {
		flags |= timeWritten
	}
	if s.seconds == api.Day {
		flags |= timeEndsDay
	}
	return flags
}

func (c *timeEvidence) observe(s *timestamp, line int, text string) error {
	switch s.order {
	case showsDayFirst:
		c.dayFirst.keepFirst(line, text)
	case showsMonthFirst:
		c.monthFirst.keepFirst(line, text)
	case swappable:
		c.ambiguous.keepFirst(line, text)
		c.ambiguousUndotted = c.ambiguousUndotted || s.separator != '.'
	}
	if s.shortYear {
		c.observeShortYear(s.date, line, text)
	}
	if !s.absolute {
		c.local++
		if s.seconds != 0 {
			c.intraday++
		}
	}
	if s.zoneName != "" {
		c.zoneName.keepFirst(line, s.zoneName)
		if s.zoneName != c.zoneName.text {
			return cellRef{line, s.zoneName}.errorf("is a different time zone from %s on line %d; write all times in "+
				"one zone",
				quote(c.zoneName.text), c.zoneName.line)
		}
	}
	return nil
}

// forget discards the evidence from a row that is left out.
func (c *timeEvidence) forget(line int) {
	for _, cell := range []*cellRef{&c.dayFirst, &c.monthFirst, &c.ambiguous, &c.shortYear, &c.zoneName} {
		cell.forget(line)
	}
}

func (c *timeEvidence) observeShortYear(d date, line int, text string) {
	if sameFirst, sameLast :=
		d.first == c.previous.first, d.last == c.previous.last; c.shortYear.seen() && sameFirst != sameLast {
		if sameFirst {
			c.yearMoves++
		} else {
			c.dayMoves++
		}
	}
	c.shortYear.keepFirst(line, text)
	c.previous, c.irreversible = d, c.irreversible || !d.reversible
}

// mayBeYearFirst reports whether dates such as 24-01-15 could mean 2024: their last part moves as
// a day would, or they have ISO's dashes and nothing contradicts it.
func (c *timeEvidence) mayBeYearFirst(setting DateOrder) bool {
	return c.shortYear.seen() && !c.irreversible && (c.yearMoves > c.dayMoves ||
		c.dayMoves == 0 && c.previous.separator == '-' && !c.previous.namesMonth && setting == "")
}

// resolveDateOrder corrects the dates whose day and month can be swapped. They were stored day first.
func (t *table) resolveDateOrder(setting DateOrder) error {
	c := &t.times
	if c.mayBeYearFirst(setting) {
		return c.shortYear.errorf("could start or end with its year; write years with four digits")
	}
	if c.dayFirst.seen() && c.monthFirst.seen() {
		return c.monthFirst.errorf("has the month first, but %s on line %d has the day first; write all dates one way",
			quote(c.dayFirst.text), c.dayFirst.line)
	}
	if !c.ambiguous.seen() {
		return nil
	}
	chosen, other := t.bars.Time, t.monthFirstTimes()
	switch c.chooseOrder(chosen, other, setting) {
	case "":
		return c.ambiguous.errorf("could have the day or the month first; set --date-order dmy or --date-order mdy")
	case MonthFirst:
		chosen, other = other, chosen
	}
	// A spreadsheet in the wrong locale swaps just the dates that can be swapped.
	if !isOrdered(chosen) && isOrdered(other) {
		return c.ambiguous.errorf(
			"and dates like it are in order only with day and month swapped; check --date-order, " +
				"or write dates like 2024-01-31")
	}
	t.bars.Time = chosen
	return nil
}

// monthFirstTimes gives the other reading of every swappable date.
func (t *table) monthFirstTimes() []int64 {
	times := slices.Clone(t.bars.Time)
	midnight, shift := int64(math.MinInt64), int64(0) // the bars of one date move together
	for i, note := range t.notes {
		if note.flags&dateSwappable == 0 {
			continue
		}
		within := times[i] // the date as written
		if note.flags&timeEndsDay != 0 {
			within--
		}
		if within < midnight || within >= midnight+api.Day {
			year, month, day := time.Unix(within, 0).UTC().Date()
			midnight, _ = midnightOf(year, int(month), day)
			swapped, _ := midnightOf(year, day, int(month))
			shift = swapped - midnight
		}
		times[i] += shift
	}
	return times
}

func (c *timeEvidence) chooseOrder(dayFirst, monthFirst []int64, setting DateOrder) DateOrder {
	switch {
	case c.dayFirst.seen():
		return DayFirst
	case c.monthFirst.seen():
		return MonthFirst
	case runsMonthly(dayFirst):
		return DayFirst
	case runsMonthly(monthFirst):
		return MonthFirst
	case !c.ambiguousUndotted:
		return DayFirst // no country writes month.day.year
	}
	return setting
}

// runsMonthly reports whether more than twelve bars fall on the first of
// evenly spaced months. Twelve could be the first days of one January; more
// would have to be those days year after year, with nothing between.
func runsMonthly(times []int64) bool {
	if len(times) <= 12 {
		return false
	}
	months := make([]int, 0, 16)
	for _, at := range times {
		year, month, day := time.Unix(at, 0).UTC().Date()
		if day != 1 || at%api.Day != times[0]%api.Day {
			return false
		}
		months = append(months, year*12+int(month))
	}
	slices.Sort(months)
	months = slices.Compact(months)
	for i := 2; i < len(months); i++ {
		if months[i]-months[i-1] != months[1]-months[0] {
			return false
		}
	}
	return len(months) > 12 && months[1]-months[0] < 12
}

func isOrdered(times []int64) bool {
	var rises, falls bool
	for i := 1; i < len(times); i++ {
		// By day, so that clocks going back do not count.
		day, before := times[i]/api.Day, times[i-1]/api.Day
		rises, falls = rises || day > before, falls || day < before
	}
	return !rises || !falls
}
