package mt5

import (
	"slices"
	"sync"
	"time"

	"github.com/tickside/tickside/gateway/internal/broker/notes"
	"github.com/tickside/tickside/gateway/internal/timezone"
)

const (
	// A server's offset from UTC is a multiple of offsetStep. Prices that are delayed by 15 minutes fit none.
	offsetStep, offsetSlack = 30 * time.Minute, 5 * time.Minute
	largestOffset           = 14 * time.Hour
	// watchEvery keeps a closed market from slowing every quote.
	watchEvery = 10 * time.Second
	// keptReadings is enough to tell the usual zones apart.
	keptReadings = 4
	clockNote    = "clock"
)

// clockReading is the server's offset from UTC at a Unix time, both in seconds. Its JSON is a stored format.
type clockReading struct {
	Time   int64 `json:"time"`
	Offset int64 `json:"offset"`
}

func (r clockReading) fits(zone timezone.Zone) bool {
	return !zone.IsZero() && zone.Wall(r.Time)-r.Time == r.Offset
}

// seenTick is a tick's time on the server's clock, and when it was read.
type seenTick struct{ wall, readAt time.Time }

// zoneLearner works out the server's zone from ticks. One tick cannot tell, as it may be hours old.
// One that differs from the tick read just before is of the present.
type zoneLearner struct {
	notes notes.Store[[]clockReading]
	now   func() time.Time

	mu        sync.Mutex
	loaded    bool
	readings  []clockReading
	learned   timezone.Zone
	ticks     map[string]seenTick
	watchedAt time.Time
}

// zone is zero until a tick has been seen to move.
func (l *zoneLearner) zone() timezone.Zone {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.load()
	return l.learned
}

func (l *zoneLearner) load() {
	if l.loaded {
		return
	}
	stored, err := l.notes.ByClientID(clockNote)
	l.loaded = err == nil
	if stored != nil {
		l.readings, l.learned = *stored, zoneOf(*stored)
	}
}

// observe takes a tick's time on the server's clock, and reports whether it showed the server's offset.
func (l *zoneLearner) observe(symbol string, wall time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, before := l.now(), l.ticks[symbol]
	l.ticks[symbol] = seenTick{wall, now}
	// A long step may be from a tick on disk to the last one before the market closed.
	step := wall.Sub(before.wall)
	moved := step > 0 && step < offsetSlack && now.Sub(before.readAt) < freshTick
	offset, plausible := offsetOf(wall, now)
	if !moved || !plausible {
		return false
	}
	l.load()
	reading := clockReading{Time: now.Unix(), Offset: offset}
	if !reading.fits(l.learned) {
		l.readings = append(l.readings[max(len(l.readings)+1-keptReadings, 0):], reading)
		l.learned, l.loaded = zoneOf(l.readings), true
		// If this fails, the next process learns it again.
		_ = l.notes.Save(notes.Note[[]clockReading]{ClientID: clockNote, Time: now, Body: l.readings}, now)
	}
	return true
}

// startWatch reports whether it is time to watch ticks again.
func (l *zoneLearner) startWatch() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.now().Sub(l.watchedAt) < watchEvery {
		return false
	}
	l.watchedAt = l.now()
	return true
}

// offsetOf gives the offset in seconds at which a tick would be fresh, and whether a server can have it.
func offsetOf(wall, now time.Time) (seconds int64, plausible bool) {
	ahead := wall.Sub(now)
	offset := ahead.Round(offsetStep)
	return int64(offset / time.Second), offset.Abs() <= largestOffset && (ahead-offset).Abs() < offsetSlack
}

// zoneOf returns the most common zone that fits the most of the newest readings. A zone, unlike an offset,
// also dates the bars from before a change of the clocks.
func zoneOf(readings []clockReading) timezone.Zone {
	for ; len(readings) > 0; readings = readings[1:] {
		fixed := fixedZone(readings[len(readings)-1].Offset).String()
		for _, name := range []string{timezone.NewYorkPlus7, fixed, "Europe/Athens", "Europe/London", "Europe/Berlin"} {
			zone, _ := timezone.ParseZone(name)
			if !slices.ContainsFunc(readings, func(r clockReading) bool { return !r.fits(zone) }) {
				return zone
			}
		}
	}
	return timezone.Zone{}
}

func fixedZone(seconds int64) timezone.Zone {
	zone, _ := timezone.ParseZone(time.Unix(0, 0).In(time.FixedZone("", int(seconds))).Format("-07:00"))
	return zone
}
