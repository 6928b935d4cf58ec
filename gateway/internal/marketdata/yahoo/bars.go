package yahoo

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// longestDelay is how many seconds behind the market Yahoo's prices may be.
const longestDelay = 30 * api.Minute

// Depths stay short of Yahoo's limits, past which a whole request fails. Its 30m
// can come as 60m, and its current week or month as two rows, so those are summed here.
var (
	intraday = []remote.Native{
		{Timeframe: api.Timeframe{Seconds: api.Minute}, Name: "1m", Span: 6 * api.Day, Depth: 29 * api.Day},
		{Timeframe: api.Timeframe{Seconds: 2 * api.Minute}, Name: "2m", Span: 59 * api.Day, Depth: 59 * api.Day},
		{Timeframe: api.Timeframe{Seconds: 5 * api.Minute}, Name: "5m", Span: 59 * api.Day, Depth: 59 * api.Day},
		{Timeframe: api.Timeframe{Seconds: 15 * api.Minute}, Name: "15m", Span: 59 * api.Day, Depth: 59 * api.Day},
		{Timeframe: api.Timeframe{Seconds: api.Hour}, Name: "1h", Span: 729 * api.Day, Depth: 729 * api.Day},
	}
	natives = append(slices.Clone(intraday), remote.Native{Timeframe: daily, Name: "1d", Span: 99 * 365 * api.Day})
	// Yahoo's daily close of a currency pair is about its open, so its days are summed from hours.
	forexNatives = append(slices.Clone(intraday),
		remote.Native{Timeframe: daily, Name: "1h", Span: 725 * api.Day, Depth: 725 * api.Day})
)

// IncludesExtendedHours implements remote.ExtendedSource.
func (*Feed) IncludesExtendedHours() {}

// Bars answers for any whole number of minutes. Days and longer are regular hours, stamped with the exchange's date.
func (f *Feed) Bars(ctx context.Context, query feed.Query) (feed.Series, error) {
	var newest *chart
	var warnings []string
	query.Symbol = strings.ToUpper(query.Symbol)
	history := remote.History{Service: "Yahoo", Natives: natives}
	if strings.HasSuffix(query.Symbol, "=X") {
		history.Natives = forexNatives
	}
	history.Fetch = func(ctx context.Context, window remote.Window) (remote.Page, error) {
		c, page, err := f.page(ctx, query, window)
		if c != nil {
			warnings = append(warnings, c.warnings...)
		}
		if newest == nil && c != nil {
			newest, history.Calendar = c, c.Meta.calendar()
		}
		return page, err
	}
	now := f.now()
	series, err := history.Bars(ctx, query, now)
	slices.Sort(warnings)
	series.Warnings = slices.Concat(series.Warnings, slices.Compact(warnings))
	if series.Bars.Len() > 0 {
		series.Forming = newest.forming(&series, query.Timeframe, now.Unix())
	}
	return series, err
}

// page returns no chart if Yahoo has nothing in the window.
func (f *Feed) page(ctx context.Context, query feed.Query, window remote.Window) (*chart, remote.Page, error) {
	native := window.Native
	from, to := window.From, window.To+native.Timeframe.Seconds
	if native.Timeframe == daily {
		// A date starts up to 14 hours either side of its midnight in UTC, and forex's Monday on Sunday.
		from, to = max(from-2*api.Day, 0), to+api.Day
	}
	extended := native.Timeframe != daily && !query.RegularHoursOnly
	c, err := f.chart(ctx, query.Symbol, url.Values{
		"period1": {strconv.FormatInt(from, 10)}, "period2": {strconv.FormatInt(to, 10)},
		"interval": {native.Name}, "includePrePost": {strconv.FormatBool(extended)},
	})
	if api.HasCode(err, api.NotFound) {
		return nil, remote.Page{}, nil
	} else if err != nil {
		return nil, remote.Page{}, err
	}
	page := remote.Page{Oldest: c.Meta.FirstTradeDate != nil && window.From <= *c.Meta.FirstTradeDate-2*api.Day}
	switch {
	case native.Timeframe != daily:
		page.Bars = c.intraday(native.Timeframe.Seconds, query.RegularHoursOnly)
	case native.Name == "1d":
		page.Bars = f.wholeDays(ctx, c, query.Symbol, window)
	default:
		page.Bars = c.forexDays()
	}
	return c, page, nil
}

// forming reports whether a series' last bar may still change.
func (c *chart) forming(series *feed.Series, timeframe api.Timeframe, now int64) bool {
	start, closes := series.Bars.Time[series.Bars.Len()-1], series.Closes
	session, traded := c.Meta.CurrentTradingPeriod.Regular, c.Meta.RegularMarketTime
	if timeframe.Intraday() {
		// Delayed prices go on arriving after the clock has passed the bar.
		delayed := start <= traded && traded < min(closes, session.End) && session.holds(traded) &&
			now < closes+longestDelay
		return closes > now || delayed
	}
	if series.Calendar.HasHours() {
		return closes > now || series.Calendar != calendar.Always && closes+longestDelay > now
	}
	// Only Yahoo knows when this exchange closes, and only for today.
	today, ends := c.date(now), timeframe.Add(start, 1)
	over := c.date(session.Start) > today || c.date(session.End) == today && now >= session.End+longestDelay
	return ends > today+api.Day || ends == today+api.Day && !over
}
