package remote

import (
	"context"
	"slices"

	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// ExtendedSource is a Source whose intraday bars of stocks include extended hours, unless a query has RegularHoursOnly.
type ExtendedSource interface{ IncludesExtendedHours() }

const extendedHoursWarning = "Bars in extended hours are left out, because a strategy trades only in its market's " +
	"sessions. To trade them, set instruments.SYMBOL.session in the --config file."

// sessionBars is sourceBars, less any bars that the query's SessionsOnly leaves out.
func (f *Feed) sessionBars(ctx context.Context, query feed.Query) (feed.Series, error) {
	_, extended := f.source.(ExtendedSource)
	wanted := query.SessionsOnly && extended && query.Timeframe.Intraday()
	query.SessionsOnly = false // so that queries with the same answer share it
	if !wanted {
		return f.sourceBars(ctx, query)
	}
	instrument, err := f.Instrument(ctx, query.Symbol)
	switch configured := feed.SettingsOf(ctx).Calendar; {
	case err != nil:
		return feed.Series{}, err
	case !instrument.ExtendedHours:
		return f.sourceBars(ctx, query)
	case configured != nil && configured.Description().Session != "":
		return f.barsWithin(ctx, query, configured)
	}
	query.RegularHoursOnly = true
	series, err := f.sourceBars(ctx, query)
	series.Warnings = append(slices.Clip(series.Warnings), extendedHoursWarning)
	return series, err
}

// barsWithin answers a query with the bars of the operator's own sessions, which the source knows nothing of.
func (f *Feed) barsWithin(ctx context.Context, query feed.Query, hours *calendar.Calendar) (feed.Series, error) {
	for wider := query; ; wider.Limit *= 4 {
		series, err := f.sourceBars(ctx, wider)
		if err != nil {
			return series, err
		}
		all, kept := series.Bars, indicators.MakeBars(series.Bars.Len())
		for i, at := range all.Time {
			if _, closes := hours.Bucket(query.Timeframe, at); hours.NextOpen(at) < closes {
				kept.Append(all.At(i))
			}
		}
		count := kept.Len()
		if count < query.Limit && series.More && all.Len() >= wider.Limit {
			continue
		}
		if count > 0 && kept.Time[count-1] != all.Time[all.Len()-1] {
			series.Forming = false
			_, series.Closes = hours.Bucket(query.Timeframe, kept.Time[count-1])
		}
		series.Bars, series.More = kept.Slice(max(0, count-query.Limit), count), series.More || count > query.Limit
		return series, nil
	}
}
