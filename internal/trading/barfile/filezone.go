package barfile

import (
	"slices"
	"time"

	"github.com/tickside/tickside/api"
)

// marketZones are the zones tried for a file whose offset changes with the seasons.
var marketZones = []string{
	"America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles", "Europe/London", "Europe/Berlin",
	"Europe/Athens", "Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland", "Asia/Jerusalem", "Africa/Cairo",
	"America/Sao_Paulo", "America/Santiago", "America/Mexico_City", "America/Halifax", "Europe/Moscow",
	"Europe/Istanbul",
}

// carriedZone is the zone that the file's times are written in, or nil if they name none. Offsets that change give the
// market zone that has the same changes, or else the newest offset. Times must already be Unix times, oldest first.
func (t *table) carriedZone() *time.Location {
	if t.times.zoneName.seen() {
		zone, _ := t.chooseZone(nil) // resolveZone has reported any error
		return zone
	}
	last := len(t.notes) - 1
	if t.stamps.notation == unixTime || t.notes[last].flags&timeAbsolute == 0 {
		return nil
	}
	var changes []int // the rows on each side of a change of offset
	for i, note := range t.notes[:last] {
		if next := t.notes[i+1]; note.offset != next.offset && note.flags&next.flags&timeAbsolute != 0 {
			changes = append(changes, i, i+1)
		}
	}
	if len(changes) > 0 {
		for _, name := range marketZones {
			if zone, err := time.LoadLocation(name); err == nil && t.offsetsMatch(zone, append(changes, last)) {
				return zone
			}
		}
	}
	return fixedZone(int(t.notes[last].offset) * api.Minute)
}

func (t *table) offsetsMatch(zone *time.Location, rows []int) bool {
	clocks := wallClock{zone: zone}
	return !slices.ContainsFunc(rows, func(i int) bool {
		return clocks.offsetAt(t.bars.Time[i]) != int64(t.notes[i].offset)*api.Minute
	})
}

// fixedZone is named for its offset, such as +05:30.
func fixedZone(seconds int) *time.Location {
	if seconds == 0 {
		return time.UTC
	}
	return time.FixedZone(time.Unix(0, 0).In(time.FixedZone("", seconds)).Format("-07:00"), seconds)
}
