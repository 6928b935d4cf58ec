package api

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Moment is a bound of a range of time: a UTC date, an ISO 8601 time, Unix
// seconds, or "0" for no bound. The zero Moment is no bound.
type Moment struct {
	text     string
	unix     int64
	wholeDay bool
}

// MomentAt returns the Moment of an instant.
func MomentAt(at time.Time) Moment {
	return Moment{text: at.UTC().Format(time.RFC3339), unix: at.Unix()}
}

var momentLayouts = []string{
	time.RFC3339,
	"2006-01-02T15:04:05",
	"2006-01-02T15:04Z07:00",
	"2006-01-02T15:04",
	"2006-01-02T15:04:05Z0700",
}

// ParseMoment reads a Moment. A time without a zone is UTC.
func ParseMoment(text string) (Moment, error) {
	text = strings.TrimSpace(text)
	if text == "" || text == "0" {
		return Moment{}, nil
	}
	if len(text) == len(time.DateOnly) { // a parse that fails costs more than one that works
		if day, err := time.Parse(time.DateOnly, text); err == nil {
			return Moment{text, day.Unix(), true}, nil
		}
	}
	for _, layout := range momentLayouts {
		if at, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return Moment{text, at.Unix(), false}, nil
		}
	}
	// Fewer digits could be a year or 20260715; more are milliseconds.
	if unix, err := strconv.ParseInt(text, 10, 64); err == nil && unix >= 1e8 && unix < TimeLimit {
		return Moment{text, unix, false}, nil
	}
	return Moment{}, fmt.Errorf("%q is not a time; write 2026-07-15, 2026-07-15T13:30:00Z or Unix seconds", text)
}

// IsZero reports whether there is no bound.
func (m Moment) IsZero() bool { return m.text == "" }

// IsDate reports whether the bound is a whole day.
func (m Moment) IsDate() bool { return m.wholeDay }

// First is the first second of a range that starts at m.
func (m Moment) First() int64 { return m.unix }

// Last is the last second of a range that ends at m: a date includes its whole day.
func (m Moment) Last() int64 {
	switch {
	case m.IsZero():
		return TimeLimit
	case m.wholeDay:
		return m.unix + Day - 1
	}
	return m.unix
}

// Passed is the instant at which m is over: for a date, the next midnight.
func (m Moment) Passed() int64 {
	if m.wholeDay {
		return m.unix + Day
	}
	return m.Last()
}

// MarshalText writes the Moment as it was given.
func (m Moment) MarshalText() ([]byte, error) { return []byte(m.text), nil }

// UnmarshalText reads any form that ParseMoment does.
func (m *Moment) UnmarshalText(text []byte) (err error) {
	*m, err = ParseMoment(string(text))
	return err
}

// TimeLimit is above every bar time in seconds and below every recent one in milliseconds.
const TimeLimit = 1e11
