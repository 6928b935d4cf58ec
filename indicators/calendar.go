package indicators

import "time"

// Spans of time, in seconds.
const (
	oneMinute = 60
	oneHour   = 60 * oneMinute
	oneDay    = 24 * oneHour
	oneWeek   = 7 * oneDay
)

// Periods divides bars into a market's days, weeks and other periods.
type Periods interface {
	// Next returns the first bar after first that starts in a later period, or len(times) if none does.
	// A period is a number of months or, if that is 0, of seconds.
	Next(times []int64, first int, seconds int64, months int) int
	// StartsPeriod reports whether the market was closed from the start of the first bar's period until that bar.
	// The period is a day or longer.
	StartsPeriod(times []int64, seconds int64, months int) bool
	// TimeIntoDay is the seconds from the start of the market's day to a time.
	TimeIntoDay(unix int64) int64
}

// timeIntoDay is the seconds from the start of its day to the start of a bar.
func (b *Bars) timeIntoDay(bar int) int64 {
	if b.Periods != nil {
		return b.Periods.TimeIntoDay(b.Time[bar])
	}
	return secondsIntoCycle(b.Time[bar], oneDay)
}

// nextPeriod returns the first bar after first that starts in a later period, or the number of bars. With an
// offset, which is added to each time, the periods are those of UTC and not the market's.
func (b *Bars) nextPeriod(p period, first int, offset int64) int {
	if b.Periods != nil && offset == 0 {
		return b.Periods.Next(b.Time, first, p.seconds, p.months)
	}
	next := first + 1
	for end := p.end(b.Time[first]+offset) - offset; next < b.Len() && b.Time[next] < end; {
		next++
	}
	return next
}

// firstPeriodIsWhole reports whether the bars are known to begin at the start of a period of a day or longer. next
// is the first bar of the second period.
func (b *Bars) firstPeriodIsWhole(p period, next int) bool {
	if b.Periods != nil {
		return b.Periods.StartsPeriod(b.Time, p.seconds, p.months)
	}
	barSeconds := b.Time[1] - b.Time[0]
	if next == 1 { // a lone bar is whole if it is as long as the period, give or take a short month
		return 10*max(barSeconds-p.seconds, p.seconds-barSeconds) <= p.seconds
	}
	for i := 2; i < next; i++ {
		barSeconds = min(barSeconds, b.Time[i]-b.Time[i-1])
	}
	return p.end(b.Time[0]-barSeconds) <= b.Time[0] // one more bar would start in the period before
}

// period is a calendar period: a fixed number of seconds, or whole months.
type period struct {
	seconds int64 // at its longest
	months  int
}

var (
	daily     = period{seconds: oneDay}
	weekly    = period{seconds: oneWeek}
	monthly   = period{31 * oneDay, 1}
	quarterly = period{92 * oneDay, 3}
	yearly    = period{366 * oneDay, 12}
)

// end is the start of the UTC period after the one that holds the given time.
func (p period) end(unix int64) int64 {
	if p.months == 0 {
		const firstMonday = 4 * oneDay // of 1970; every shorter period starts then too
		return unix - secondsIntoCycle(unix-firstMonday, p.seconds) + p.seconds
	}
	year, month, _ := time.Unix(unix, 0).UTC().Date()
	monthsToEnd := (int(month-1)/p.months + 1) * p.months
	return time.Date(year, time.January+time.Month(monthsToEnd), 1, 0, 0, 0, 0, time.UTC).Unix()
}

// secondsIntoCycle is seconds modulo cycle, never negative.
func secondsIntoCycle(seconds, cycle int64) int64 { return (seconds%cycle + cycle) % cycle }

// barsStartingWithin is the most bars that can start within a span of time.
func barsStartingWithin(seconds, barSeconds int64) int {
	return int((seconds-1)/max(barSeconds, 1) + 1)
}
