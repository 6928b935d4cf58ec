package calendar

import (
	"fmt"
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // zone names must work on hosts that have no zone database

	"github.com/tickside/tickside/api"
)

// The Unix times between which a Zone keeps a table of offsets: 1970 to 2100.
const (
	offsetsFrom = 0
	offsetsTo   = 4_102_444_800
)

// Zone converts between Unix times and wall times. A wall time is what the zone's clocks show,
// in seconds since they showed 1970-01-01 00:00.
//
// It keeps a table of offsets, since package time works out a zone's rule again on each call.
type Zone struct {
	location *time.Location
	starts   []int64 // offsets[i] applies from starts[i]
	offsets  []int64
}

// zones holds each *Zone that has been loaded, by name.
var zones sync.Map

// LoadZone reads a name such as Asia/Kolkata, or a fixed offset such as +05:30.
func LoadZone(name string) (*Zone, error) {
	cached, _ := zones.Load(name)
	if zone, ok := cached.(*Zone); ok {
		return zone, nil
	}
	location, err := loadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, fmt.Errorf("%q is not a time zone; write a name like Asia/Kolkata, or an offset like +05:30",
			api.Excerpt(name))
	}
	zone := newZone(location)
	zones.Store(name, zone)
	return zone, nil
}

func loadLocation(name string) (*time.Location, error) {
	if fixed, err := time.Parse("-07:00", name); err == nil {
		_, offset := fixed.Zone()
		return time.FixedZone(name, offset), nil
	}
	return time.LoadLocation(name)
}

func newZone(location *time.Location) *Zone {
	zone := &Zone{location: location}
	for at := int64(offsetsFrom); at < offsetsTo; {
		local := time.Unix(at, 0).In(location)
		_, offset := local.Zone()
		if len(zone.offsets) == 0 || zone.offsets[len(zone.offsets)-1] != int64(offset) {
			zone.starts = append(zone.starts, at)
			zone.offsets = append(zone.offsets, int64(offset))
		}
		_, end := local.ZoneBounds()
		if end.IsZero() {
			break
		}
		// On the last day of a leap year, ZoneBounds can give an end that has already passed.
		at = max(end.Unix(), at+api.Day)
	}
	return zone
}

// Location is the zone as package time knows it.
func (z *Zone) Location() *time.Location { return z.location }

func (z *Zone) isUTC() bool { return len(z.offsets) == 1 && z.offsets[0] == 0 }

func (z *Zone) offset(at int64) int64 {
	if at < offsetsFrom || at >= offsetsTo {
		_, offset := time.Unix(at, 0).In(z.location).Zone()
		return int64(offset)
	}
	after, _ := slices.BinarySearch(z.starts, at+1)
	return z.offsets[after-1]
}

// Wall is what the clocks show at a Unix time.
func (z *Zone) Wall(at int64) int64 { return at + z.offset(at) }

// Unix is when the clocks show a wall time. One that they show twice, or skip, is read with the
// offset from before the change.
func (z *Zone) Unix(wall int64) int64 {
	before := z.offset(wall - api.Day)
	if z.offset(wall-before) == before {
		return wall - before
	}
	after := z.offset(wall + api.Day)
	if z.offset(wall-after) == after {
		return wall - after
	}
	return wall - before
}
