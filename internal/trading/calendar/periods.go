package calendar

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// Attach makes the indicators that are computed on bars of a timeframe follow this calendar.
func (c *Calendar) Attach(bars *indicators.Bars, timeframe api.Timeframe) {
	bars.Periods = periods{c, timeframe}
}

// Attach is Calendar.Attach for a calendar that the gateway has described. It returns the bars' timeline.
func Attach(bars *indicators.Bars, description api.MarketHours, timeframe api.Timeframe) (Timeline, error) {
	c, err := New(description)
	if err != nil {
		return Timeline{}, api.Errorf(api.BadData, "the gateway's calendar cannot be used: %v", err)
	}
	c.Attach(bars, timeframe)
	return c.Timeline(bars.Time, timeframe), nil
}

// periods implements indicators.Periods.
type periods struct {
	calendar  *Calendar
	timeframe api.Timeframe
}

func periodOf(seconds int64, months int) api.Timeframe {
	if months > 0 {
		return api.Timeframe{Months: months}
	}
	return api.Timeframe{Seconds: seconds}
}

func (p periods) Next(times []int64, first int, seconds int64, months int) int {
	period, next := periodOf(seconds, months), first+1
	if !p.timeframe.Intraday() && period.Nominal() <= api.Day {
		return next
	}
	line := p.calendar.Timeline(times, p.timeframe)
	var end int64
	if period.Intraday() {
		_, end = line.intradayBucket(seconds, times[first])
	} else {
		_, last := Dates(period, line.Date(first))
		if !p.timeframe.Intraday() {
			return max(next, line.SearchDate(last+1))
		}
		end = line.DayEnd(last)
	}
	for next < len(times) && times[next] < end {
		next++
	}
	return next
}

func (p periods) StartsPeriod(times []int64, seconds int64, months int) bool {
	line := p.calendar.Timeline(times, p.timeframe)
	date := line.Date(0)
	for earlier, _ := Dates(periodOf(seconds, months), date); earlier < date; earlier++ {
		if p.calendar.IsTradingDay(earlier) {
			return false
		}
	}
	opens, _, trades := p.calendar.Hours(date)
	return !p.timeframe.Intraday() || trades && times[0] <= opens
}

// TimeIntoDay goes by the market's clock, so that the open is at the same time of day in summer and in winter.
func (p periods) TimeIntoDay(unix int64) int64 {
	date := p.calendar.DateOf(unix)
	return unix - p.calendar.instant(date, api.Day/2) + api.Day/2 - p.calendar.dayOffset()
}
