package calendar

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
)

// session is a stretch of trading, in seconds on the clock from the midnight that starts its
// trading date. A time on the evening before is negative.
type session struct{ opens, closes int64 }

// hours are one day's sessions, in order, with breaks between them. A closed day has none.
type hours []session

var allDay = hours{{0, api.Day}}

// parseHours reads "09:15-15:30" or "09:00-11:30,12:30-15:30". Hours that pass midnight, such as
// "17:00-16:00", belong to the date on which they end.
func parseHours(text string) (hours, error) {
	var parsed hours
	var previous int64
	for part := range strings.SplitSeq(text, ",") {
		from, to, _ := strings.Cut(part, "-")
		opens, opensErr := parseClock(from)
		closes, closesErr := parseClock(to)
		if err := errors.Join(opensErr, closesErr); err != nil {
			return nil, err
		}
		for opens < previous {
			opens += api.Day
		}
		for closes <= opens {
			closes += api.Day
		}
		parsed = append(parsed, session{opens, closes})
		previous = closes
	}
	if previous-parsed[0].opens > api.Day {
		return nil, errors.New("the sessions overlap")
	}
	if previous > api.Day {
		for i := range parsed {
			parsed[i].opens -= api.Day
			parsed[i].closes -= api.Day
		}
	}
	return parsed, nil
}

// mustHours is parseHours for the package's own tables.
func mustHours(text string) hours {
	parsed, err := parseHours(text)
	if err != nil {
		panic(err)
	}
	return parsed
}

// parseClock reads HH:MM as seconds from midnight.
func parseClock(text string) (int64, error) {
	text = strings.TrimSpace(text)
	if text == "24:00" {
		return api.Day, nil
	}
	clock, err := time.Parse("15:04", text)
	return int64(clock.Hour()*api.Hour + clock.Minute()*api.Minute), err
}

func formatClock(seconds int64) string {
	if seconds < 0 {
		seconds += api.Day
	}
	return fmt.Sprintf("%02d:%02d", seconds/api.Hour, seconds%api.Hour/api.Minute)
}

func (h hours) String() string {
	parts := make([]string, len(h))
	for i, s := range h {
		parts[i] = formatClock(s.opens) + "-" + formatClock(s.closes)
	}
	return strings.Join(parts, ",")
}

func (h hours) closes() int64 { return h[len(h)-1].closes }

// onSpecialDay adapts a user's hours to a day on which the exchange keeps special ones in place of its
// regular ones. Extended hours, which run past the regular close, are not cut short: the tables do not cover them.
func (h hours) onSpecialDay(special, regular hours) (adapted hours) {
	switch {
	case len(special) == 0:
		return nil
	case h.closes() > regular.closes():
		return h
	}
	for _, s := range h {
		if s.opens < special.closes() {
			adapted = append(adapted, session{s.opens, min(s.closes, special.closes())})
		}
	}
	return adapted
}

// weekdays says which days of the week are trading days, by time.Weekday.
type weekdays [7]bool

var (
	mondayToFriday = weekdays{false, true, true, true, true, true, false}
	everyDay       = weekdays{true, true, true, true, true, true, true}
	weekdayNames   = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
)

// parseSession reads hours, which may follow a range of days: "Sun-Thu 10:00-15:00".
// Without a range, the days are those given.
func parseSession(text string, days weekdays) (weekdays, hours, error) {
	clocks := strings.TrimSpace(text)
	prefix, rest, _ := strings.Cut(strings.ToLower(clocks), " ")
	from, to, _ := strings.Cut(prefix, "-")
	first, last := slices.Index(weekdayNames, from), slices.Index(weekdayNames, to)
	if first >= 0 && last >= 0 {
		days, clocks = weekdays{}, rest
		for day := first; !days[last]; day++ {
			days[day%7] = true
		}
	}
	parsed, err := parseHours(clocks)
	if err != nil {
		return days, nil, fmt.Errorf(`%q is not a session; write "09:15-15:30", or with a break `+
			`"09:00-11:30,12:30-15:30", or with days "Sun-Thu 10:00-15:00"`, api.Excerpt(text))
	}
	return days, parsed, nil
}
