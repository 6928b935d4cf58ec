package marketdata

import (
	"cmp"
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// barRange is a request's start and end. A date in either is a trading date, which only
// the feed that answers can turn into times.
type barRange struct{ start, end api.Moment }

// datedSeries is a series with the trading date of each bar, unless they are intraday.
type datedSeries struct {
	feed.Series
	// line has all that the feed gave, as a bar's date may depend on its neighbours. The series starts at first.
	line  calendar.Timeline
	first int
}

func (s *datedSeries) date(bar int) calendar.Date { return s.line.Date(s.first + bar) }

// barsInRange answers a query from the first feed that has the symbol, keeping to the dates of a
// range. The query's From and To hold its other bounds. The series always has Calendar and Closes.
func (m *Market) barsInRange(ctx context.Context, query feed.Query, within barRange) (datedSeries, string, error) {
	ctx = m.withSettings(ctx, query.Symbol)
	return feed.Ask(ctx, m.Feeds, query.Symbol, func(f feed.Feed) (datedSeries, error) {
		fetch := datedBars
		if query.Timeframe.Intraday() {
			fetch = intradayBars
		}
		series, err := fetch(ctx, f, query, within)
		if err == nil {
			line := series.Timeline(query.Timeframe)
			series.Warnings = slices.Concat(series.Warnings, line.Warnings())
		}
		return series, err
	})
}

// fetchBars fills in what a feed may leave out of a series.
func fetchBars(ctx context.Context, f feed.Feed, query feed.Query) (feed.Series, error) {
	series, err := f.Bars(ctx, query)
	series.Calendar = cmp.Or(series.Calendar, feed.ServiceCalendar(ctx, calendar.Always, query.Timeframe))
	if count := series.Bars.Len(); count > 0 && series.Closes == 0 {
		series.Closes = query.Timeframe.Add(series.Bars.Time[count-1], 1)
	}
	return series, err
}

func intradayBars(ctx context.Context, f feed.Feed, query feed.Query, within barRange) (datedSeries, error) {
	if within.start.IsDate() || within.end.IsDate() {
		market, err := calendarOf(ctx, f, query)
		if err != nil {
			return datedSeries{}, err
		}
		if within.start.IsDate() {
			query.From = market.First(within.start)
		}
		if within.end.IsDate() {
			query.To = min(query.To, market.Passed(within.end)-1)
		}
	}
	series, err := fetchBars(ctx, f, query)
	return datedSeries{Series: series}, err
}

// calendarOf returns the calendar that a feed's answer to an intraday query will have.
func calendarOf(ctx context.Context, f feed.Feed, query feed.Query) (*calendar.Calendar, error) {
	if configured := feed.SettingsOf(ctx).Calendar; configured != nil {
		return configured, nil
	}
	if files, ok := f.(feed.CalendarFeed); ok {
		return files.Calendar(ctx, query.Symbol, query.Timeframe)
	}
	instrument, err := f.Instrument(ctx, query.Symbol)
	return calendar.Described(instrument.MarketHours), err
}

// datedBars asks for a little more than the range, since a daily bar's stamp may lie on a neighbouring
// date in UTC, and keeps the bars whose trading dates are in it.
func datedBars(ctx context.Context, f feed.Feed, query feed.Query, within barRange) (datedSeries, error) {
	limit := query.Limit
	if _, isFiles := f.(feed.CalendarFeed); isFiles && within.start.IsZero() && query.From == 0 {
		query.From = -api.TimeLimit // a file may start before 1970
	}
	if within.start.IsDate() {
		query.From = within.start.First() - api.Week // far enough for the bar before, which helps to date the last
		query.Limit++                                // which shows whether the range has more
	}
	if within.end.IsDate() {
		query.To = min(query.To, within.end.Last()+api.Day/2)
		query.Limit += 2 // for the bars of later dates
	}
	series, err := fetchBars(ctx, f, query)
	line := series.Timeline(query.Timeframe)
	from, to := 0, series.Bars.Len()
	if within.start.IsDate() {
		from = line.Search(within.start)
	}
	if within.end.IsDate() {
		to = line.SearchDate(calendar.UTCDate(within.end.First()) + 1)
	}
	if 0 < to && to < series.Bars.Len() {
		series.Forming, series.Closes = false, line.Close(to-1)
	}
	series.More = series.More && from == 0 || to-from > limit
	from = min(to, max(from, to-limit))
	series.Bars = series.Bars.Slice(from, to)
	return datedSeries{series, line, from}, err
}

// lastHasClosed reports whether the last bar is complete, and was at end.
func (s *datedSeries) lastHasClosed(timeframe api.Timeframe, end api.Moment) bool {
	if s.Forming {
		return false
	}
	if end.IsDate() && !timeframe.Intraday() {
		// Where the market's hours are not known, a day counts as lasting 24 hours from its stamp.
		if timeframe.Add(s.date(s.Bars.Len()-1).Unix(), 1) <= end.Passed() {
			return true
		}
	}
	return s.Closes <= s.Calendar.Passed(end)
}

// timeBounds returns the bounds of a query that are times. A date is left to barsInRange.
func (r barRange) timeBounds() (from, to int64) {
	from, to = r.start.First(), r.end.Last()
	if r.end.IsDate() {
		to = api.TimeLimit
	}
	return from, to
}
