package performance

import (
	"sort"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// The usual periods.
var (
	Month = api.Timeframe{Months: 1}
	Year  = api.Timeframe{Months: 12}
)

// PeriodReturn is the return from the last close before a period to the last close in it.
type PeriodReturn struct {
	// Start is the period's first date, at midnight UTC.
	Start time.Time
	// Pct is nil if the equity was 0 or less before the period.
	Pct *float64
}

// Returns gives the return in each period that has a close. dateOf is the trading date of a close.
func Returns(period api.Timeframe, equity []float64, dateOf func(i int) calendar.Date) (returns []PeriodReturn) {
	for from := 0; from < len(equity); {
		first, last := calendar.Dates(period, dateOf(from))
		next := from + sort.Search(len(equity)-from, func(i int) bool { return dateOf(from+i) > last })
		before := equity[max(0, from-1)]
		pct := approx.DenoiseAs(100*(equity[next-1]-before)/max(before, 0), 100)
		returns = append(returns, PeriodReturn{time.Unix(first.Unix(), 0).UTC(), Finite(pct)})
		from = next
	}
	return returns
}

// Yearly gives the return in each year that began with some equity. benchmark is nil, or as long as equity.
func Yearly(equity, benchmark []float64, dateOf func(i int) calendar.Date) (years []api.YearReturn) {
	held := Returns(Year, benchmark, dateOf)
	for i, own := range Returns(Year, equity, dateOf) {
		if own.Pct == nil {
			continue
		}
		year := api.YearReturn{Year: own.Start.Year(), ReturnPct: *own.Pct}
		if held != nil {
			year.BenchmarkPct = held[i].Pct
		}
		years = append(years, year)
	}
	return years
}

// Sample picks up to that many evenly spaced points of a curve: always the last, and from two on, the first.
func Sample(times []int64, equity []float64, points int) (sample []api.EquityPoint) {
	points = min(points, len(equity))
	for i := range points {
		at := len(equity) - 1
		if points > 1 {
			at = i * at / (points - 1)
		}
		point := api.EquityPoint{Time: time.Unix(times[at], 0).UTC(), Value: approx.Denoise(equity[at])}
		sample = append(sample, point)
	}
	return sample
}
