package barfile

import (
	"slices"
	"time"

	"github.com/tickside/tickside/api"
)

// Stamps says which moment of a bar its time marks. Empty means that nothing says, and the start is assumed.
type Stamps string

// The moments that a bar's time may mark.
const (
	StartStamps Stamps = "start"
	EndStamps   Stamps = "end"
)

// timeOfDay is the seconds since midnight, also before 1970.
func timeOfDay(wall int64) int64 { return (wall%api.Day + api.Day) % api.Day }

// moveDaysToMidnight dates daily and longer bars that are stamped with the end of their day: at 23:59, at 24:00, or at
// any time if marksEnd is set. It reports whether it did. Times must still be wall clocks, oldest first.
func (t *table) moveDaysToMidnight(marksEnd bool) bool {
	times := t.bars.Time
	endsDay := func(i int) bool {
		return t.notes[i].flags&timeEndsDay != 0 || timeOfDay(times[i]) >= api.Day-api.Minute
	}
	var misfits int
	for i, at := range times {
		isIntraday := i > 0 && at != times[i-1] && at-times[i-1] <= longestIntraday
		if isIntraday || !marksEnd && !endsDay(i) {
			misfits++
		}
		if misfits*10 > len(times) {
			return false
		}
	}
	if len(times) == 1 && !endsDay(0) {
		return false
	}
	for i := range times {
		if t.notes[i].flags&timeEndsDay != 0 {
			times[i]--
		}
		times[i] -= timeOfDay(times[i])
	}
	t.times.intraday = 0
	return true
}

// moveToStarts turns the times at which bars end into those at which they start.
func (t *table) moveToStarts(timeframe api.Timeframe) {
	previous := t.bars.Time[0] - timeframe.Nominal()
	for i, end := range t.bars.Time {
		if timeframe.Intraday() {
			if timeframe.Seconds >= api.Minute && timeOfDay(end)%api.Minute == 59 { // the bar's last second
				end++
			}
			// A session's last bar may be a short one, which starts where the one before it ended.
			t.bars.Time[i] = max(end-timeframe.Seconds, previous)
			previous = end
		} else if start := end - t.wall(i) + timeframe.Start(t.wall(i)); i == 0 || start > t.bars.Time[i-1] {
			t.bars.Time[i] = start
		}
	}
}

// wall is a bar's time at the offset that it was written with.
func (t *table) wall(i int) int64 { return t.bars.Time[i] + int64(t.notes[i].offset)*api.Minute }

// mergeExtraLastRow joins a last row that lies inside the bar before it. Yahoo ends a download with such a row: the
// latest day after weeks or months, or the latest trade after days or minutes.
func (t *table) mergeExtraLastRow() {
	const sampled = 200
	b, last := &t.bars, t.bars.Len()-1
	if last < 3 {
		return
	}
	timeframe := timeframeOf(b.Time[max(last-sampled, 0):last])
	if !t.liesInside(last, timeframe) {
		return
	}
	whole, extra := b.At(last-1), b.At(last)
	b.High[last-1], b.Low[last-1], b.Close[last-1] = max(whole.High, extra.High), min(whole.Low, extra.Low), extra.Close
	if timeframe.Seconds == api.Day { // both rows count the same day's volume
		b.Volume[last-1] = max(whole.Volume, extra.Volume)
	} else if b.At(last-1) != whole { // otherwise the bar already includes the row
		b.Volume[last-1] += extra.Volume
	}
	t.mergeActions(last-1, last)
	if adjusted := t.actionValues[adjustedCloseField]; adjusted != nil {
		adjusted[last-1] = adjusted[last]
	}
	t.mergedLine = int(t.notes[last].line)
	t.notes[last-1].line = t.notes[last].line
	t.truncate(last)
}

// liesInside reports whether a row's time is within the bar before it.
func (t *table) liesInside(i int, timeframe api.Timeframe) bool {
	before, at := t.wall(i-1), t.wall(i)
	if timeframe.Intraday() || timeframe.Nominal() == 0 {
		// A session may end with a short bar of its own, but that starts on a whole minute.
		return timeframe.Seconds >= api.Minute && at-before < timeframe.Seconds && (at-before)%api.Minute != 0
	}
	if at-before >= timeframe.Nominal()-2*api.Hour && timeframe.Months == 0 {
		return false
	}
	// A week that is dated from Sunday runs on into the week that starts on Monday.
	if timeframe.Seconds == api.Week && time.Unix(before, 0).UTC().Weekday() == time.Sunday {
		return true
	}
	shifts := []int64{0}
	if t.stamps.notation == unixTime { // east of Greenwich, a day starts on the UTC day before
		shifts = append(shifts, 12*api.Hour)
	}
	return slices.ContainsFunc(shifts, func(shift int64) bool {
		return timeframe.Start(before+shift) == timeframe.Start(at+shift)
	})
}

// findUpDownVolume recognises TradeStation's and MultiCharts' intraday layout: a date, a time at which the bar ends,
// the prices, and then the volumes traded on upticks and on downticks.
func (l *layout) findUpDownVolume() {
	up := l.fields[closeField] + 1
	named := nameOf(cellAt(l.header, up)) + " " + nameOf(cellAt(l.header, up+1))
	if l.clock == absent || !slices.Contains([]string{"up down", "upvolume downvolume", "upvol downvol"}, named) {
		return
	}
	l.marks = EndStamps
	if l.fields[volumeField] == absent {
		l.fields[volumeField], l.downVolume = up, up+1
	}
}

// stampsNamedBy is what a heading such as "Open time" or "period_end" says of its times.
func stampsNamedBy(heading string) Stamps {
	switch name := nameOf(heading); {
	case slices.Contains(endTimeNames, name):
		return EndStamps
	case hasWord(heading, "open", "start", "begin"), name == "opentime", name == "starttime":
		return StartStamps
	}
	return ""
}
