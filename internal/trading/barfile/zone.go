package barfile

import (
	"math"
	"time"

	"github.com/tickside/tickside/api"
)

// resolveZone turns wall clocks into Unix times. The rows must run oldest
// first, as only their order tells apart the two passes of a repeated hour.
func (t *table) resolveZone(setting *time.Location) error {
	zone, err := t.chooseZone(setting)
	if err != nil {
		return err
	}
	// Spreadsheets write the midnight of an intraday series as a bare date.
	bareIsLocal := t.times.intraday*2 > t.times.local
	clocks, previous := wallClock{zone: zone}, int64(math.MinInt64)
	for i, note := range t.notes {
		at := t.bars.Time[i]
		switch {
		case note.flags&timeAbsolute != 0:
			at -= int64(note.offset) * api.Minute
		case zone != nil && (bareIsLocal || note.flags&timeWritten != 0):
			var exists bool
			at, exists = clocks.instant(at, previous)
			if !exists && note.flags&noPrices == 0 {
				return t.timeRef(i).errorf("does not exist in %s, because the clocks went forward; check "+
					"--data-timezone",
					zone)
			}
		}
		t.bars.Time[i], previous = at, at
	}
	return nil
}

// chooseZone returns the zone of times without an offset; nil is UTC.
func (t *table) chooseZone(setting *time.Location) (*time.Location, error) {
	switch name := t.times.zoneName; {
	case name.seen():
		zone, err := time.LoadLocation(name.text)
		if err != nil {
			return nil, name.errorf("is not a time zone; write one like America/New_York, or an offset like -05:00")
		}
		return zone, nil
	case t.isUTC, t.times.intraday == 0: // times that are all midnight are dates
		return nil, nil
	case setting == nil && t.zoneHeading.seen():
		return nil, t.zoneHeading.errorf("says that the times are not UTC; name their zone with --data-timezone")
	}
	return setting, nil
}

// wallClock reads one zone's clocks.
type wallClock struct {
	zone *time.Location
	// Wall clocks from..to are well clear of any change of offset.
	from, to, offset int64
}

// instant is when the clocks showed wall. Of two such moments it takes the
// first, unless the bar before had already reached it.
func (w *wallClock) instant(wall, previous int64) (at int64, exists bool) {
	if w.from <= wall && wall < w.to {
		return wall - w.offset, true
	}
	before, after := w.offsetAt(wall-api.Day), w.offsetAt(wall+api.Day)
	if before == after {
		w.from, w.to, w.offset = wall, wall+api.Hour*12, before
		if w.offsetAt(w.to+api.Day) != before {
			w.to = w.from
		}
	}
	for _, offset := range []int64{before, after} {
		if w.offsetAt(wall-offset) == offset && (!exists || at <= previous) {
			at, exists = wall-offset, true
		}
	}
	return at, exists
}

func (w *wallClock) offsetAt(at int64) int64 {
	_, offset := time.Unix(at, 0).In(w.zone).Zone()
	return int64(offset)
}
