package calendar

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/instrument"
)

// sampleDays is how many of a series' days are taken as evidence of when its market opens.
const sampleDays = 40

// File is what a bar file's calendar is inferred from.
type File struct {
	Symbol string
	// Class is the configured asset class. If it is empty, the symbol decides.
	Class api.AssetClass
	// Zone is that of the file's times, or nil. LoadZone must know its name.
	Zone      *time.Location
	Times     []int64
	Timeframe api.Timeframe
}

// ForFile returns the calendar of a bar file for which none is configured: forex for a pair of currencies
// or a metal, 24/7 for a coin, and otherwise the days of its zone.
func ForFile(file File) *Calendar {
	pair, _ := instrument.Classify(file.Symbol)
	class := cmp.Or(file.Class, pair.Class)
	isForex := class == api.Forex || class == api.Commodity && pair.Class == api.Commodity
	switch {
	case isForex && file.Timeframe.Seconds > 0 && file.Timeframe.Intraday() && isOnBrokerClock(file.Times):
		return brokerClock()
	case isForex:
		return Forex
	case class == api.Crypto:
		return Always
	case file.Zone == nil:
		return UTC.WithFirstBar(file.Times, file.Timeframe)
	}
	return Described(api.MarketHours{Timezone: file.Zone.String()}).WithFirstBar(file.Times, file.Timeframe)
}

// brokerClock is the calendar of a currency pair whose times are a broker's, read as UTC.
var brokerClock = sync.OnceValue(func() *Calendar {
	return Described(api.MarketHours{Timezone: "UTC", Session: "00:00-24:00"})
})

// isOnBrokerClock reports whether a currency pair's weeks run from Monday's midnight to Friday's in UTC, which
// no market's do. The times are then those of a MetaTrader server, whose midnight is the close in New York.
func isOnBrokerClock(times []int64) bool {
	const sampleWeeks = 4
	hasBars := func(from, to int64) bool {
		first, _ := slices.BinarySearch(times, from)
		return first < len(times) && times[first] < to
	}
	last := UTCDate(times[len(times)-1])
	saturday := (last - Date(last.Weekday()) - 1).Unix()
	evidence := false
	for range sampleWeeks {
		monday := saturday + 2*api.Day
		if hasBars(saturday, monday) {
			return false
		}
		// The market opens on Sunday in UTC, so a week that starts at midnight on Monday is on another clock.
		evidence = evidence || hasBars(saturday-4*api.Hour, saturday) && hasBars(monday, monday+api.Hour)
		saturday -= api.Week
	}
	return evidence
}

// WithFirstBar returns a calendar whose intraday buckets count from the usual time of the day's
// first bar. A calendar that knows its hours is returned as it is.
func (c *Calendar) WithFirstBar(times []int64, timeframe api.Timeframe) *Calendar {
	if c.hasHours || len(times) == 0 || timeframe.Seconds == 0 || !timeframe.Intraday() {
		return c
	}
	firsts := c.firstBars(times)
	counted := *c
	var days int
	counted.firstBar, days = usualClock(c.zone(), firsts, timeframe)
	counted.description.Session = FirstBarPrefix + formatClock(counted.firstBar)
	if c.zone().isUTC() && days < len(firsts) {
		// In UTC, the open of an American or European market moves with its daylight saving.
		for _, market := range []*Calendar{XNYS, XLON} {
			if clock, count := usualClock(market.zone(), firsts, timeframe); count > days {
				counted.firstBar, counted.firstBarZone, days = clock, market.zone(), count
				counted.description.Session = FirstBarPrefix + formatClock(clock) + " " + market.description.Timezone
			}
		}
	}
	if counted.firstBar == 0 {
		return c
	}
	return &counted
}

// firstBars returns the times of the first bars of some days, spread over the whole series.
func (c *Calendar) firstBars(times []int64) []int64 {
	firsts := make([]int64, 0, sampleDays)
	stride := len(times)/sampleDays + 1
	for i := len(times) - 1; i >= 0; {
		first, _ := slices.BinarySearch(times[:i], c.DayStart(c.DateOf(times[i])))
		firsts = append(firsts, times[first])
		i = min(first-1, i-stride)
	}
	return firsts
}

// usualClock returns the commonest time of day among first bars, in seconds from midnight, and how many have it.
// Of equals it is the earliest, since a series may start part of the way through a day.
func usualClock(zone *Zone, firsts []int64, timeframe api.Timeframe) (usual int64, most int) {
	// Markets open on a multiple of five minutes, but a thinly traded symbol's first bar comes later.
	step := int64(api.Minute)
	if 5*api.Minute%timeframe.Seconds == 0 {
		step = 5 * api.Minute
	}
	clocks := make([]int64, len(firsts))
	for i, at := range firsts {
		wall := zone.Wall(at)
		clocks[i] = floorTo(wall-floorTo(wall, api.Day), step)
	}
	slices.Sort(clocks)
	for len(clocks) > 0 {
		count, _ := slices.BinarySearch(clocks, clocks[0]+1)
		if count > most {
			usual, most = clocks[0], count
		}
		clocks = clocks[count:]
	}
	return usual, most
}
