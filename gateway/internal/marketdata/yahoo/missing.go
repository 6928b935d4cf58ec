package yahoo

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/indicators"
)

// lateDays is how long before the last trade a row without prices may be a session, and not a holiday.
const lateDays = 4 * api.Day

// missingDays are the recent dates in a window on which there may have been trades, but that have no prices.
func (c *chart) missingDays(days []indicators.Bar, window remote.Window) (dates []int64) {
	traded := c.date(c.Meta.RegularMarketTime)
	for _, at := range c.Timestamp {
		dates = append(dates, c.dayOf(at))
	}
	// A fund's or a future's last price can be stamped on a date that has no session.
	if slices.Contains([]string{"EQUITY", "ETF", "INDEX"}, c.Meta.InstrumentType) {
		dates = append(dates, traded)
	}
	return slices.DeleteFunc(slices.Compact(dates), func(date int64) bool {
		return date < max(window.From, traded-lateDays) || date > min(window.To, traded) ||
			slices.ContainsFunc(days, func(day indicators.Bar) bool { return day.Time == date })
	})
}

// wholeDays is days, with those that Yahoo has left without prices summed from hourly bars.
// It often leaves the last session so until the next one opens.
func (f *Feed) wholeDays(ctx context.Context, c *chart, symbol string, window remote.Window) []indicators.Bar {
	days := c.days()
	missing := c.missingDays(days, window)
	if len(missing) == 0 {
		return days
	}
	var summed []indicators.Bar
	hourly, err := f.chart(ctx, symbol, url.Values{
		"period1": {strconv.FormatInt(missing[0]-api.Day, 10)}, "period2": {strconv.FormatInt(f.now().Unix(), 10)},
		"interval": {"1h"}, "includePrePost": {"false"},
	})
	if err == nil {
		summed = sumByDate(hourly.intraday(api.Hour, true), hourly.date)
	}
	for _, date := range missing {
		name, isLast := time.Unix(date, 0).UTC().Format(time.DateOnly), date == c.date(c.Meta.RegularMarketTime)
		i := slices.IndexFunc(summed, func(day indicators.Bar) bool { return day.Time == date })
		switch {
		case i >= 0:
			if isLast {
				c.takeDayTotals(&summed[i])
			}
			days = append(days, summed[i])
			c.warn("Yahoo has no daily prices of %s for " + name + ", so that day was rebuilt from hourly bars.")
		case isLast || err != nil:
			c.warn("Yahoo has no daily prices of %s for " + name + ", so these bars leave that day out; " +
				"get_quote has the last price.")
		}
	}
	slices.SortFunc(days, func(a, b indicators.Bar) int { return cmp.Compare(a.Time, b.Time) })
	return days
}

// takeDayTotals completes the last session from the quote, as hourly bars can miss the closing auction.
func (c *chart) takeDayTotals(day *indicators.Bar) {
	last := c.dayPrice(c.Meta.RegularMarketPrice)
	if last == nil || c.Meta.unitsApart(last.InexactFloat64(), day.Close) != 0 {
		return
	}
	quoted := func(price *api.Decimal) float64 { return cmp.Or(c.dayPrice(price), last).InexactFloat64() }
	day.Close = last.InexactFloat64()
	day.High = max(day.High, day.Close, quoted(c.Meta.RegularMarketDayHigh))
	day.Low = min(day.Low, day.Close, quoted(c.Meta.RegularMarketDayLow))
	day.Volume = max(day.Volume, cmp.Or(c.Meta.RegularMarketVolume, &decimal.Zero).InexactFloat64())
}
