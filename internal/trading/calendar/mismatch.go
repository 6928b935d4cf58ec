package calendar

import (
	"slices"

	"github.com/tickside/tickside/api"
)

// CutsSessions reports whether the bars show that the calendar's days end in the middle of the market's
// sessions: on most of the newest days they run through midnight, and stop for an hour or more at another time.
func (t *Timeline) CutsSessions() bool {
	const mostDays = 7
	length := t.Timeframe.Seconds
	if t.hasHours || length < api.Minute || length > api.Hour || len(t.Times) == 0 {
		return false
	}
	isBreak := func(i int) bool { return t.Times[i]-t.Times[i-1] >= length+api.Hour }
	days, cut := 0, 0
	for end := len(t.Times); days < mostDays; days++ {
		first, _ := slices.BinarySearch(t.Times[:end-1], t.DayStart(t.Date(end-1)))
		if first == 0 {
			break
		}
		hasBreak := false
		for i := first + 1; i < end && !hasBreak; i++ {
			hasBreak = isBreak(i)
		}
		if hasBreak && !isBreak(first) {
			cut++
		}
		end = first
	}
	return 2*cut > days
}

// LooksLocal reports whether the bars seem to be the market's wall times, read as UTC: their days
// usually start when UTC, and not the market's clock, shows the time of the open.
func (t *Timeline) LooksLocal() bool {
	if !t.hasHours || len(t.Times) == 0 || t.Timeframe.Seconds == 0 || !t.Timeframe.Intraday() {
		return false
	}
	opens, last := t.regular[0].opens, t.Times[len(t.Times)-1]
	usual, _ := usualClock(UTC.zone(), UTC.firstBars(t.Times), t.Timeframe)
	return opens > 0 && t.zone().Wall(last) != last && usual == opens
}
