//go:build external

package calendar

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
)

var update = flag.Bool("update", false, "rewrite data/exceptions.txt from exchange-calendars")

// referenceNames are exchange-calendars' names. It has no NSE, whose holidays are those of Bombay's exchange.
var referenceNames = map[*Calendar]string{
	XNYS: "XNYS", XLON: "XLON", XETR: "XETR", XNSE: "XBOM", XTKS: "XTKS", XASX: "XASX", XHKG: "XHKG", CME: "CMES",
}

// referenceDays maps a trading day to the opens and closes of its sessions.
type referenceDays map[Date][]int64

func readReference(t *testing.T) map[string]referenceDays {
	arguments := slices.AppendSeq([]string{"testdata/sessions.py"}, maps.Values(referenceNames))
	command := exec.CommandContext(t.Context(), "python", arguments...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("this test needs python with exchange-calendars, which .ci/run installs: %v", err)
	}
	reference := map[string]referenceDays{}
	for line := range strings.Lines(string(output)) {
		fields := strings.Fields(line)
		day, err := time.Parse(time.DateOnly, fields[1])
		if err != nil {
			t.Fatal(err)
		}
		times := make([]int64, len(fields)-2)
		for i := range times {
			if times[i], err = strconv.ParseInt(fields[i+2], 10, 64); err != nil {
				t.Fatal(err)
			}
		}
		// Its CME days last 24 hours, but Globex stops from 16:00 to 17:00.
		if fields[0] == "CMES" && times[1]-times[0] == api.Day {
			times[1] -= api.Hour
		}
		// It keeps the lunch break of a day that ends before lunch is over.
		if len(times) == 4 && times[3] <= times[2] {
			times = []int64{times[0], times[3]}
		}
		if reference[fields[0]] == nil {
			reference[fields[0]] = referenceDays{}
		}
		reference[fields[0]][UTCDate(day.Unix())] = times
	}
	return reference
}

// lastDate is the end of the last year that the reference has.
func (r referenceDays) lastDate() Date {
	last := slices.Max(slices.Collect(maps.Keys(r)))
	return NewDate(time.Unix(last.Unix(), 0).UTC().Year(), time.December, 31)
}

func sessionTimes(c *Calendar, date Date) (times []int64) {
	for _, s := range c.hoursOn(date) {
		times = append(times, c.instant(date, s.opens), c.instant(date, s.closes))
	}
	return times
}

func correctionsOf(c *Calendar) *table {
	corrections := &table{kinds: make([]uint8, len(c.exchange.table().kinds))}
	corrections.addFile(c.exchange.name, "data/corrections.txt")
	return corrections
}

func TestTablesAgreeWithExchangeCalendars(t *testing.T) {
	reference := readReference(t)
	if *update {
		writeExceptions(t, reference)
		return
	}
	for c, name := range referenceNames {
		days := reference[name]
		if len(days) < 24*240 {
			t.Fatalf("%s has only %d sessions", name, len(days))
		}
		corrections, last := correctionsOf(c), days.lastDate()
		if last != c.exchange.lastDate() {
			t.Errorf("%s claims to run to %s, but the reference runs to %s", name, c.exchange.lastDate(), last)
		}
		for date := NewDate(firstYear, time.January, 1); date <= last; date++ {
			agrees := slices.Equal(sessionTimes(c, date), days[date])
			switch corrected := corrections.kinds[date] != 0; {
			case !agrees && !corrected:
				t.Errorf("%s on %s: got %v, want %v", name, date, sessionTimes(c, date), days[date])
			case agrees && corrected:
				t.Errorf("%s on %s needs no correction", name, date)
			}
		}
	}
}

// writeExceptions lists the days on which the reference differs from the rules.
func writeExceptions(t *testing.T, reference map[string]referenceDays) {
	lines := []string{
		"# Days that the holiday rules do not give, from exchange-calendars. To write this file again:",
		"# go test -tags external ./internal/trading/calendar -run ExchangeCalendars -update",
	}
	for _, c := range named {
		if days, ok := reference[referenceNames[c]]; ok {
			lines = append(lines, exceptionLines(c, days)...)
		}
	}
	if err := os.WriteFile("data/exceptions.txt", []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}

func exceptionLines(c *Calendar, days referenceDays) (lines []string) {
	byRules, rules := *c, *c.exchange
	ruleTable := rules.ruleTable()
	rules.table = func() *table { return ruleTable }
	byRules.exchange = &rules

	byHours := map[string][]string{}
	corrections, last := correctionsOf(c), days.lastDate()
	for date := NewDate(firstYear, time.January, 1); date <= last; date++ {
		if corrections.kinds[date] != 0 || slices.Equal(sessionTimes(&byRules, date), days[date]) {
			continue
		}
		var sessions hours
		for pair := range slices.Chunk(days[date], 2) {
			sessions = append(
				sessions,
				session{c.Zone().Wall(pair[0]) - date.Unix(), c.Zone().Wall(pair[1]) - date.Unix()},
			)
		}
		text := sessions.String()
		if text == "" {
			text = closed
		}
		byHours[text] = append(byHours[text], date.String())
	}
	for _, text := range slices.Sorted(maps.Keys(byHours)) {
		for dates := range slices.Chunk(byHours[text], 8) {
			lines = append(lines, fmt.Sprintf("%s %s %s", c.exchange.name, text, strings.Join(dates, " ")))
		}
	}
	return lines
}
