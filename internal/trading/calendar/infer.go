package calendar

import (
	"slices"

	"github.com/tickside/tickside/api"
)

// sampleDays is how many of a series' newest days are taken as evidence of when its market opens.
const sampleDays = 40

// WithFirstBar returns a calendar whose intraday buckets count from the usual time of the day's
// first bar. A calendar that knows its hours is returned as it is.
func (c *Calendar) WithFirstBar(times []int64, timeframe api.Timeframe) *Calendar {
	if c.hasHours || len(times) == 0 || timeframe.Seconds == 0 || !timeframe.Intraday() {
		return c
	}
	firstBar := c.usualFirstBar(times, timeframe)
	if firstBar == 0 {
		return c
	}
	counted := *c
	counted.firstBar = firstBar
	counted.description.Session = firstBarPrefix + formatClock(firstBar)
	return &counted
}

// usualFirstBar is the commonest time of a day's first bar, in seconds from midnight. Of equals it
// is the earliest, since a series may start part of the way through a day.
func (c *Calendar) usualFirstBar(times []int64, timeframe api.Timeframe) int64 {
	// Markets open on a multiple of five minutes, but a thinly traded symbol's first bar comes later.
	step := int64(api.Minute)
	if 5*api.Minute%timeframe.Seconds == 0 {
		step = 5 * api.Minute
	}
	clocks := make([]int64, 0, sampleDays)
	for end := len(times); end > 0 && len(clocks) < sampleDays; {
		date := c.DateOf(times[end-1])
		end, _ = slices.BinarySearch(times[:end-1], c.DayStart(date))
		clocks = append(clocks, floorTo(max(c.zone().Wall(times[end])-date.Unix(), 0), step))
	}
	slices.Sort(clocks)
	var usual int64
	for most := 0; len(clocks) > 0; {
		count, _ := slices.BinarySearch(clocks, clocks[0]+1)
		if count > most {
			usual, most = clocks[0], count
		}
		clocks = clocks[count:]
	}
	return usual
}
