package calendar

import (
	"embed"
	"slices"
	"strings"
	"time"
)

const (
	// firstYear is where every exchange's checked dates begin.
	firstYear = 2000
	// The holiday rules are applied from 1970 to lastRuleYear. Outside them, every weekday is a trading day.
	lastRuleYear = 2099
	// closed is written in place of a day's hours.
	closed = "closed"
)

// dataFiles list the days that the rules do not give. A line holds a calendar's name, then
// "closed" or the day's hours, then dates. A later line overrides an earlier one.
//
//go:embed data/exceptions.txt data/corrections.txt
var dataFiles embed.FS

// exchange is what sets a named calendar's days apart from one another.
type exchange struct {
	name    string
	regular hours
	// earlier were the regular hours before the date changed, if they have changed.
	earlier hours
	changed Date
	// rules marks one year's recurring holidays and half days.
	rules func(year)
	// lastYear is the last whose one-off days are listed, or 0 where the rules are all there is.
	lastYear int
	table    func() *table
}

// table holds the days that differ from a regular weekday.
type table struct {
	// kinds is indexed by Date. It has 0 for a regular day, and otherwise one more than an index into hours.
	kinds []uint8
	texts []string
	hours []hours
}

func (e *exchange) lastDate() Date { return NewDate(e.lastYear, time.December, 31) }

func (e *exchange) regularOn(date Date) hours {
	if e.earlier != nil && date < e.changed {
		return e.earlier
	}
	return e.regular
}

// kind returns the index into hours of a holiday, or of a day with unusual hours.
func (t *table) kind(date Date) (index int, isSpecial bool) {
	if date < 0 || date >= Date(len(t.kinds)) {
		return 0, false
	}
	return int(t.kinds[date]) - 1, t.kinds[date] != 0
}

func (e *exchange) buildTable() *table {
	t := e.ruleTable()
	t.addFile(e.name, "data/exceptions.txt")
	t.addFile(e.name, "data/corrections.txt")
	return t
}

func (e *exchange) ruleTable() *table {
	t := &table{kinds: make([]uint8, NewDate(lastRuleYear+2, time.January, 1))}
	for number := 1970; number <= lastRuleYear; number++ {
		e.rules(year{number, t})
	}
	return t
}

func (t *table) addFile(calendar, path string) {
	text, err := dataFiles.ReadFile(path)
	if err != nil {
		panic(err)
	}
	for line := range strings.Lines(string(text)) {
		rest, ok := strings.CutPrefix(line, calendar+" ")
		if !ok {
			continue
		}
		fields := strings.Fields(rest)
		for _, field := range fields[1:] {
			day, err := time.Parse(time.DateOnly, field)
			if err != nil {
				panic(err)
			}
			t.set(UTCDate(day.Unix()), fields[0])
		}
	}
}

// set gives a date its hours, or closes it.
func (t *table) set(date Date, text string) {
	if !slices.Contains(t.texts, text) {
		var sessions hours
		if text != closed {
			sessions = mustHours(text)
		}
		t.texts = append(t.texts, text)
		t.hours = append(t.hours, sessions)
	}
	t.kinds[date] = uint8(slices.Index(t.texts, text) + 1)
}
