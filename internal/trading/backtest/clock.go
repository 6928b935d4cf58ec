package backtest

import (
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// tick numbers the opens and the closes of all the symbols in the order in which they really happen.
// Opens are even and closes odd. A close comes before an open at the same instant.
type tick = int32

const never tick = math.MaxInt32

func isOpen(at tick) bool { return at%2 == 0 }

// clock orders the bars of several symbols. Its rows are the points of the equity curve: one for each trading date on
// which any symbol has a bar, or for intraday bars, one for each start.
//
// Where all the symbols share a calendar and a currency, row r opens at tick 2r and closes at 2r+1,
// and there are no tables of ticks.
type clock struct {
	// times has the start of a bar in each row.
	times []int64
	// keys identify the rows, as keysOf does bars. It is nil if there is only one symbol.
	keys []int64
	date func(row int) calendar.Date

	// rowOpens and rowEnds are each row's first open and last close.
	rowOpens, rowEnds []tick
	// instants are in Unix seconds. Instant i closes bars at tick 2i+1 and opens them at 2i+2.
	instants []int64
}

// lane is the symbols of one calendar. Its slots are the periods in which any of them has a bar.
type lane struct {
	calendar *calendar.Calendar
	keys     []int64

	// These are nil if the clock has no tables. Each slot is then the row of its number.
	rows          []int32
	opens, closes []tick
}

func (c *clock) rows() int { return len(c.times) }

func (c *clock) rowOpen(row int) tick {
	if c.rowOpens == nil {
		return tick(2 * row)
	}
	return c.rowOpens[row]
}

func (c *clock) rowEnd(row int) tick {
	if c.rowEnds == nil {
		return tick(2*row + 1)
	}
	return c.rowEnds[row]
}

// rowsBefore counts the rows that have ended before a tick.
func (c *clock) rowsBefore(at tick) int {
	if c.rowEnds == nil {
		return int(at / 2)
	}
	rows, _ := slices.BinarySearch(c.rowEnds, at)
	return rows
}

// newClock places the tracks, and the part of the hedge that they span. timed asks for instants in any case.
func newClock(tracks []*track, hedge *track, timed bool) clock {
	if t := tracks[0]; len(tracks) == 1 && hedge == nil && !timed {
		t.lane, t.offset = new(lane), -t.First
		return clock{
			times: t.Bars.Time[t.First:], date: func(row int) calendar.Date { return t.line.Date(t.First + row) },
		}
	}
	tracks = slices.DeleteFunc(slices.Clone(tracks), (*track).isEmpty)
	if len(tracks) == 0 {
		return clock{}
	}
	var lanes []*lane
	var c clock
	for i, t := range tracks {
		if i > 0 && t.hasTimesOf(tracks[i-1]) { // the usual case, which spares working out the dates
			t.keys, t.lane = tracks[i-1].keys, tracks[i-1].lane
			t.Bars.Time = tracks[i-1].Bars.Time // one copy stays in the processor's cache
		} else {
			lanes = t.join(lanes)
		}
	}
	c.keys = unionOfKeys(lanes)
	if hedge != nil {
		hedge.trim(keysOf(&hedge.line, 0, hedge.end), c.keys[0], c.keys[len(c.keys)-1])
	}
	if hedge != nil && !hedge.isEmpty() {
		tracks, lanes = append(tracks, hedge), hedge.join(lanes)
		c.keys = unionOfKeys(lanes)
	}
	if len(lanes) > 1 || timed {
		c.orderLanes(lanes, tracks[0].Timeframe)
	}
	c.times = make([]int64, len(c.keys))
	for i, t := range slices.Backward(tracks) { // so that the first listed gives the times
		t.place(c.keys)
		if i == 0 || &t.keys[0] != &tracks[i-1].keys[0] || len(t.keys) != len(tracks[i-1].keys) {
			t.copyTimes(c.times)
		}
		t.keys = nil
	}
	dateOf := tracks[0].Calendar.DateOf
	if !tracks[0].Timeframe.Intraday() {
		dateOf = calendar.UTCDate
	}
	c.date = func(row int) calendar.Date { return dateOf(c.keys[row]) }
	return c
}

// keysOf gives the Timeline.Key of the bars from..to-1. The keys rise.
func keysOf(line *calendar.Timeline, from, to int) []int64 {
	timeframe := line.Timeframe
	if timeframe.Intraday() {
		return line.Times[from:to]
	}
	keys := make([]int64, to-from)
	for i := range keys {
		keys[i] = line.Key(from + i)
		if i > 0 {
			keys[i] = max(keys[i], keys[i-1]+1)
		}
	}
	return keys
}

// findRun reports whether all holds part without a break, and where.
func findRun(all, part []int64) (at int, found bool) {
	if len(part) == len(all) && &part[0] == &all[0] {
		return 0, true
	}
	at, _ = slices.BinarySearch(all, part[0])
	return at, slices.Equal(part, all[at:min(len(all), at+len(part))])
}

// merge returns the union of two rising lists, which may be one of them.
func merge(a, b []int64) []int64 {
	if len(a) == 0 {
		return b
	}
	if _, found := findRun(a, b); found {
		return a
	}
	all := make([]int64, 0, max(len(a), len(b)))
	for len(a) > 0 && len(b) > 0 {
		next := min(a[0], b[0])
		all = append(all, next)
		if a[0] == next {
			a = a[1:]
		}
		if b[0] == next {
			b = b[1:]
		}
	}
	return append(append(all, a...), b...)
}

func unionOfKeys(lanes []*lane) (keys []int64) {
	for _, l := range lanes {
		keys = merge(keys, l.keys)
	}
	return keys
}

// places gives the place in a rising list of each of some of its values, times scale, plus shift.
func places(all, some []int64, scale, shift int32) []int32 {
	found, at := make([]int32, len(some)), 0
	for i, value := range some {
		for all[at] < value {
			at++
		}
		found[i] = int32(at)*scale + shift
	}
	return found
}

// spans gives the instants at which the periods of some keys open and close. Each closes before the next opens.
func spans(hours *calendar.Calendar, timeframe api.Timeframe, keys []int64) (opens, closes []int64) {
	opens, closes = make([]int64, len(keys)), make([]int64, len(keys))
	line := hours.Timeline(keys, timeframe)
	for i, key := range keys {
		if timeframe.Intraday() {
			opens[i], closes[i] = key, line.Close(i)
		} else {
			first, last := line.Date(i), line.LastDate(i)
			opens[i], closes[i] = hours.DayStart(first), hours.LastClose(first, last)
			if next := hours.NextOpen(opens[i]); next < closes[i] {
				opens[i] = next
			}
		}
		if i > 0 {
			opens[i] = max(opens[i], closes[i-1])
		}
		closes[i] = max(closes[i], opens[i]+1)
	}
	return opens, closes
}

// orderLanes makes the tables of ticks.
func (c *clock) orderLanes(lanes []*lane, timeframe api.Timeframe) {
	opens, closes := make([][]int64, len(lanes)), make([][]int64, len(lanes))
	for i, l := range lanes {
		opens[i], closes[i] = spans(l.calendar, timeframe, l.keys)
		c.instants = merge(merge(c.instants, opens[i]), closes[i])
	}
	c.rowOpens, c.rowEnds = slices.Repeat([]tick{never}, len(c.keys)), make([]tick, len(c.keys))
	for i, l := range lanes {
		l.rows = places(c.keys, l.keys, 1, 0)
		l.opens, l.closes = places(c.instants, opens[i], 2, 2), places(c.instants, closes[i], 2, 1)
		for slot, row := range l.rows {
			c.rowOpens[row], c.rowEnds[row] = min(c.rowOpens[row], l.opens[slot]), max(c.rowEnds[row], l.closes[slot])
		}
	}
	for row := 1; row < len(c.keys); row++ {
		c.rowOpens[row], c.rowEnds[row] = max(c.rowOpens[row], c.rowOpens[row-1]), max(c.rowEnds[row], c.rowEnds[row-1])
	}
}
