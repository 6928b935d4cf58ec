// Package timezone converts between a broker's wall clock and UTC.
package timezone

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// NewYorkPlus7 names most MetaTrader servers' clock: UTC+2, and UTC+3 while New
// York is on summer time, so that its midnight is always 17:00 there.
const NewYorkPlus7 = "NewYork+7"

// Zone is a broker's clock. The zero Zone is UTC.
//
// A wall time is what that clock shows, as seconds since it showed 1970-01-01 00:00.
type Zone struct {
	name  string
	base  *calendar.Zone
	shift int64 // seconds ahead of base
}

// ParseZone reads NewYork+7, a name such as Europe/Athens, or a fixed offset such as +02:00.
func ParseZone(text string) (Zone, error) {
	name, shift := text, int64(0)
	if strings.EqualFold(strings.ReplaceAll(text, " ", ""), NewYorkPlus7) {
		name, shift = "America/New_York", 7*api.Hour
	}
	base, err := calendar.LoadZone(name)
	if err != nil {
		return Zone{},
			fmt.Errorf("%q is not a time zone; write %s, a name like Europe/Athens, or an offset like +02:00",
				api.Excerpt(text), NewYorkPlus7)
	}
	return Zone{text, base, shift}, nil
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
func (z Zone) Wall(unix int64) int64 { return cmp.Or(z.base, calendar.UTC.Zone()).Wall(unix) + z.shift }

// Unix is when the clock shows a wall time. One that it shows twice, or skips,
// is read with the offset from before the change.
func (z Zone) Unix(wall int64) int64 { return cmp.Or(z.base, calendar.UTC.Zone()).Unix(wall - z.shift) }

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
