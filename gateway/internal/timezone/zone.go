// Package timezone converts between a broker's wall clock and UTC.
package timezone

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // zone names must work on hosts that have no zone database

	"github.com/tickside/tickside/api"
)

// NewYorkPlus7 names most MetaTrader servers' clock: UTC+2, and UTC+3 while New
// York is on summer time, so that its midnight is always 17:00 there.
const NewYorkPlus7 = "NewYork+7"

// Zone is a broker's clock. The zero Zone is UTC.
//
// A wall time is what that clock shows, as seconds since it showed 1970-01-01 00:00.
type Zone struct {
	name     string
	location *time.Location
	shift    int64 // seconds ahead of location
}

// ParseZone reads NewYork+7, a name such as Europe/Athens, or a fixed offset such as +02:00.
func ParseZone(text string) (Zone, error) {
	name, shift := text, int64(0)
	if strings.EqualFold(strings.ReplaceAll(text, " ", ""), NewYorkPlus7) {
		name, shift = "America/New_York", 7*api.Hour
	}
	if fixed, err := time.Parse("-07:00", text); err == nil {
		_, offset := fixed.Zone()
		return Zone{name: text, shift: int64(offset)}, nil
	}
	location, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return Zone{},
			fmt.Errorf("%q is not a time zone; write %s, a name like Europe/Athens, or an offset like +02:00",
				api.Excerpt(text), NewYorkPlus7)
	}
	return Zone{text, location, shift}, nil
}

// UnmarshalText reads any form that ParseZone does.
func (z *Zone) UnmarshalText(text []byte) (err error) {
	*z, err = ParseZone(string(text))
	return err
}

// IsZero reports whether no zone was given.
func (z Zone) IsZero() bool { return z.name == "" }

func (z Zone) String() string { return cmp.Or(z.name, "UTC") }

// Wall is what the clock shows at a Unix time.
func (z Zone) Wall(unix int64) int64 {
	_, offset := time.Unix(unix, 0).In(cmp.Or(z.location, time.UTC)).Zone()
	return unix + int64(offset) + z.shift
}

// Unix is when the clock shows a wall time. One that it shows twice, or skips,
// is read with the offset from before the change.
func (z Zone) Unix(wall int64) int64 {
	withOffsetAt := func(unix int64) int64 { return wall - (z.Wall(unix) - unix) }
	before, after := withOffsetAt(wall-api.Day), withOffsetAt(wall+api.Day)
	if z.Wall(before) != wall && z.Wall(after) == wall {
		return after
	}
	return before
}

// Parse reads a wall time in a layout that has no zone, and returns it in UTC.
func (z Zone) Parse(layout, text string) (time.Time, error) {
	wall, err := time.Parse(layout, text)
	if err != nil {
		return time.Time{}, err
	}
	return time.Unix(z.Unix(wall.Unix()), int64(wall.Nanosecond())).UTC(), nil
}

// Format writes what the clock shows at an instant, in a layout that has no zone.
func (z Zone) Format(layout string, at time.Time) string {
	return time.Unix(z.Wall(at.Unix()), int64(at.Nanosecond())).UTC().Format(layout)
}
