package backtest

import (
	"slices"
	"sort"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// track is a market on the clock.
type track struct {
	*Market
	// Symbol and Bars are the Market's, kept here because every trade reads them.
	Symbol string
	Bars   indicators.Bars

	line calendar.Timeline
	// The bars first..end-1 are on the clock.
	first, end int
	lane       *lane
	// keys are those of these bars, while the clock is being made.
	keys []int64
	// A bar's slot in the lane is bar + offset, unless slots is set because the market lacks some: slots[bar-first].
	offset int
	slots  []int32
	// endsEarly is set if its bars stop over a week before the test does.
	endsEarly bool

	// rates convert its prices to the account's currency, by tick. It is nil if they are in that currency.
	rates []float64
	corporateActions
}

func newTrack(m *Market) *track {
	return &track{
		Market: m, Symbol: m.Symbol, Bars: m.Bars,
		line: m.Calendar.Timeline(m.Bars.Time, m.Timeframe), first: m.First, end: m.Bars.Len(),
		corporateActions: placeActions(m),
	}
}

func (t *track) isEmpty() bool { return t.first >= t.end }

func (t *track) tested() []int64 { return t.Bars.Time[t.first:t.end] }

// trim keeps on the clock only the bars whose keys lie in a range.
func (t *track) trim(keys []int64, from, to int64) {
	t.first, _ = slices.BinarySearch(keys, from)
	t.end, _ = slices.BinarySearch(keys, to+1)
}

func (t *track) hasTimesOf(other *track) bool {
	return t.Calendar.Equal(other.Calendar) && t.first == other.first && slices.Equal(t.Bars.Time, other.Bars.Time)
}

// join adds the track's keys to the lane of its calendar.
func (t *track) join(lanes []*lane) []*lane {
	i := slices.IndexFunc(lanes, func(l *lane) bool { return l.calendar.Equal(t.Calendar) })
	if i < 0 {
		i, lanes = len(lanes), append(lanes, &lane{calendar: t.Calendar})
	}
	t.lane = lanes[i]
	t.keys = keysOf(&t.line, t.first, t.end)
	t.lane.keys = merge(t.lane.keys, t.keys)
	if at, found := findRun(t.lane.keys, t.keys); found { // thousands of copies would take much of the memory
		t.keys = t.lane.keys[at : at+len(t.keys)]
	}
	return lanes
}

// place finds the track's slots, once its lane is complete.
func (t *track) place(rowKeys []int64) {
	keys := t.keys
	if at, found := findRun(t.lane.keys, keys); found {
		t.offset = at - t.first
	} else {
		t.slots = places(t.lane.keys, keys, 1, 0)
	}
	// A few missing days may be a holiday, a halt, or a feed that is behind. A longer test would go on holding.
	const longestClosure = 7 * api.Day
	t.endsEarly = rowKeys[len(rowKeys)-1]-keys[len(keys)-1] > longestClosure+t.Timeframe.Nominal()
}

func (t *track) copyTimes(rows []int64) {
	if t.isAligned() {
		copy(rows[t.row(t.first):], t.tested())
		return
	}
	for bar := t.first; bar < t.end; bar++ {
		rows[t.row(bar)] = t.Bars.Time[bar]
	}
}

// isAligned reports whether bar + offset is the bar's row.
func (t *track) isAligned() bool { return t.slots == nil && t.lane.rows == nil }

func (t *track) slot(bar int) int {
	if t.slots == nil {
		return bar + t.offset
	}
	return int(t.slots[bar-t.first])
}

func (t *track) row(bar int) int {
	if t.lane.rows == nil {
		return t.slot(bar)
	}
	return int(t.lane.rows[t.slot(bar)])
}

func (t *track) opens(bar int) tick {
	if t.lane.rows == nil {
		return tick(2 * t.slot(bar))
	}
	return t.lane.opens[t.slot(bar)]
}

func (t *track) closes(bar int) tick {
	if t.lane.rows == nil {
		return tick(2*t.slot(bar) + 1)
	}
	return t.lane.closes[t.slot(bar)]
}

// barsBefore counts the bars before a row, those of the warm-up included.
func (t *track) barsBefore(row int) int {
	return t.first + sort.Search(t.end-t.first, func(i int) bool { return t.row(t.first+i) >= row })
}

// barAt is the newest bar that has opened by a tick, or first-1 if none has.
func (t *track) barAt(at tick) int {
	if t.isAligned() {
		return min(max(int(at/2)-t.offset, t.first-1), t.end-1)
	}
	return t.first - 1 + sort.Search(t.end-t.first, func(i int) bool { return t.opens(t.first+i) > at })
}

// closedBy is the newest bar that has closed by a tick, or first-1 if none has.
func (t *track) closedBy(at tick) int {
	bar := t.barAt(at)
	if bar >= t.first && t.closes(bar) > at {
		return bar - 1
	}
	return bar
}

// priceAt is the latest open or close at a tick, by which a bar has opened.
func (t *track) priceAt(at tick) float64 {
	bar := t.barAt(at)
	if t.closes(bar) > at {
		return t.Bars.Open[bar]
	}
	return t.Bars.Close[bar]
}

func (t *track) rateAt(at tick) float64 {
	if t.rates == nil {
		return 1
	}
	return t.rates[at]
}
