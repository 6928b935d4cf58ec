package indicators

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// sessionHours is a daily span, in seconds after midnight UTC. The end is
// excluded; one that is not after the start falls on the next day.
type sessionHours struct{ start, end int64 }

func (h sessionHours) seconds() int64 { return secondsIntoCycle(h.end-h.start-1, oneDay) + 1 }

const customSession = "Custom"

var namedSessions = map[string]sessionHours{
	"Sydney":                 {21 * oneHour, 6 * oneHour},
	"Tokyo":                  {0, 9 * oneHour},
	"London":                 {7 * oneHour, 16 * oneHour},
	"New York":               {13 * oneHour, 22 * oneHour},
	"Asian kill zone":        {0, 4 * oneHour},
	"London open kill zone":  {6 * oneHour, 9 * oneHour},
	"New York kill zone":     {11 * oneHour, 14 * oneHour},
	"london close kill zone": {14 * oneHour, 16 * oneHour}, // callers spell it in lower case
	customSession:            {},
}

func init() {
	register(Definition{
		Type: "sessions", Category: Range, Shape: Rows, Memory: Windowed,
		drawing: Drawing{Place: Overlay, Bands: []Band{{"High", "Low"}}, Plots: []Plot{
			{Field: "High", Label: "high", Style: Steps, When: "Active", Is: 1},
			{Field: "Low", Label: "low", Style: Steps, Ink: SameInk, When: "Active", Is: 1},
		}},
		Doc: Doc{
			Label: "Session", DisplayName: "Trading session", Unit: structureList,
			Description: "For each bar, whether it starts within a daily session, " +
				"and that session's range so far. Hours are UTC, with no daylight saving.",
			Interpretation: "One session's high and low are often the levels that the next one tests.",
		},
		Params: []Param{
			text("session", "London", "One of "+sessionChoices()+"."),
			{
				Name: "startTime", Aliases: []string{"start_time"}, Kind: Text,
				Doc: "Start of a Custom session, as UTC HH:MM.",
			},
			{
				Name: "endTime", Aliases: []string{"end_time"}, Kind: Text,
				Doc: "End of a Custom session, as UTC HH:MM; excluded. Equal to startTime means all day.",
			},
		},
		Fields: []Field{
			structureField("Active", "Active", "Session active", "1 if the bar starts within the session, else 0.",
				"Use it to keep signals to these hours.", asFlag),
			sessionExtreme("High", "Session high",
				"The highest high of this day's session so far; 0 outside the session."),
			sessionExtreme("Low", "Session low",
				"The lowest low of this day's session so far; 0 outside the session."),
		},
		check: checkSession,
		warmUp: func(a Args, barSeconds int64) int {
			return barsStartingWithin(chosenSession(a).seconds(), barSeconds) - 1
		},
		compute: func(f *Frame, a Args) Result { return Result{Columns: sessionRanges(f, chosenSession(a))} },
	})
}

func sessionExtreme(name, displayName, description string) Field {
	field := copiedPriceField(name, name, displayName, description, "A price only where Active is 1.")
	field.SessionOnly, field.Bounds = true, strings.ToLower(name)
	return field
}

func sessionChoices() string { return strings.Join(slices.Sorted(maps.Keys(namedSessions)), ", ") }

func checkSession(a Args) error {
	if _, known := namedSessions[a.Text("session")]; !known {
		return errors.New("session must be one of: " + sessionChoices())
	}
	given := 0
	for _, name := range []string{"startTime", "endTime"} {
		if a.Text(name) == "" {
			continue
		}
		if _, ok := sessionClock(a.Text(name)); !ok {
			return errors.New(name + " must use UTC HH:MM")
		}
		given++
	}
	switch custom := a.Text("session") == customSession; {
	case custom && given < 2:
		// Custom is the name of a session.
		return errors.New("Custom session requires startTime and endTime") //nolint:staticcheck
	case !custom && given > 0:
		return errors.New("startTime and endTime are only valid for Custom session")
	}
	return nil
}

// sessionClock reads HH:MM as seconds after midnight.
func sessionClock(clock string) (seconds int64, ok bool) {
	const layout = "15:04"
	parsed, err := time.Parse(layout, clock)
	return int64(parsed.Hour()*oneHour + parsed.Minute()*oneMinute), err == nil && len(clock) == len(layout)
}

func chosenSession(a Args) sessionHours {
	if name := a.Text("session"); name != customSession {
		return namedSessions[name]
	}
	start, _ := sessionClock(a.Text("startTime"))
	end, _ := sessionClock(a.Text("endTime"))
	return sessionHours{start, end}
}

func sessionRanges(f *Frame, hours sessionHours) [][]float64 {
	active, highs, lows := f.column(), f.column(), f.column()
	var high, low float64
	var closes int64
	reopens := int64(math.MinInt64)
	for i, unix := range f.Time {
		if unix >= reopens {
			opened := unix - secondsIntoCycle(unix-hours.start, oneDay)
			closes, reopens = opened+hours.seconds(), opened+oneDay
			high, low = f.High[i], f.Low[i]
		}
		if unix < closes {
			high, low = max(high, f.High[i]), min(low, f.Low[i])
			active[i], highs[i], lows[i] = 1, high, low
		} else {
			active[i], highs[i], lows[i] = 0, f.placeholder, f.placeholder
		}
	}
	return [][]float64{active, highs, lows}
}
