package feed

import (
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/actions"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// Adjustment says how a query wants its bars adjusted for corporate actions.
type Adjustment struct {
	Adjust api.Adjust
	// AsOf leaves out later actions. Zero is the present.
	AsOf api.Moment
	// WithActions asks for Series.Actions even where they cost a request.
	WithActions bool
}

// Adjust applies a source's actions to the series that Resample made of its bars, and fills in Actions and Gaps.
// It reads only the bars around the series. They are adjusted before they are summed, as an ex-date may lie
// inside a bucket.
func Adjust(
	series Series, bars indicators.Bars, line calendar.Timeline, list actions.List, query Query, now int64,
) (Series, error) {
	count := series.Bars.Len()
	if count == 0 {
		return series, nil
	}
	first, last, summed := series.Bars.Time[0], series.Bars.Time[count-1], line.Timeframe != query.Timeframe
	var margin int64
	if summed {
		margin = 2 * max(query.Timeframe.Nominal(), api.Day)
	}
	from, _ := slices.BinarySearch(bars.Time, first-margin)
	to, _ := slices.BinarySearch(bars.Time, min(last+margin, now)+1)
	window := bars.Slice(from, to)
	series.Gaps = list.Gaps(window)
	if len(list) == 0 || window.Len() == 0 {
		return series, nil
	}

	asOf := min(query.lastKnown(&line), now)
	series.Actions = atBarStarts(list.Reported(window.Time[0], asOf), bars.Time, series.Bars.Time)
	series.SourceSplits = atBarStarts(splitsInPrices(list.Between(window.Time[0]-1, asOf)), bars.Time, series.Bars.Time)
	if query.Adjust == api.AdjustNone {
		asOf = math.MaxInt64
	}
	series.Warnings = slices.Concat(series.Warnings, list.Warnings(series.Symbol, first, asOf))
	if !list.Changes(window.Time[0], query.Adjust, asOf) {
		return series, nil
	}
	window = list.Adjust(window, query.Adjust, asOf)
	if !summed {
		series.Bars = window
		return series, nil
	}
	line.Times = window.Time
	query.From, query.To, query.Limit = first, last, count
	again, err := Resample(window, line, query, now)
	if err == nil && !slices.Equal(again.Bars.Time, series.Bars.Time) {
		err = api.Errorf(api.BadData, "the %s bars of %s could not be adjusted for corporate actions; "+
			"ask for %s bars", query.Timeframe, series.Symbol, line.Timeframe)
	}
	series.Bars = again.Bars
	return series, err
}

func splitsInPrices(list actions.List) (splits []api.CorporateAction) {
	for _, action := range list {
		if action.Split != 0 && action.SplitInPrices {
			splits = append(splits, api.CorporateAction{Time: action.Time, Split: action.Split})
		}
	}
	return splits
}

// lastKnown is the latest time of an action that counts. A date is a trading date of the bars.
func (a Adjustment) lastKnown(line *calendar.Timeline) int64 {
	if !a.AsOf.IsDate() {
		return a.AsOf.Last()
	}
	if line.Timeframe.Intraday() {
		return line.Passed(a.AsOf) - 1
	}
	if next := line.SearchDate(calendar.UTCDate(a.AsOf.First()) + 1); next < len(line.Times) {
		return min(a.AsOf.Last(), line.Times[next]-1)
	}
	return a.AsOf.Last()
}

// atBarStarts times an action at the start of a summed bar if it comes before that bar's first trade.
func atBarStarts(reported []api.CorporateAction, fine, summed []int64) []api.CorporateAction {
	for k, action := range reported {
		after, _ := slices.BinarySearch(summed, action.Time+1)
		exDate, _ := slices.BinarySearch(fine, action.Time)
		if after > 0 && exDate > 0 && exDate < len(fine) && fine[exDate-1] < summed[after-1] {
			reported[k].Time = summed[after-1]
		}
	}
	return reported
}

// NoActionsWarning is for a source that cannot do the adjustment that was asked for.
func NoActionsWarning(source string, adjust api.Adjust) string {
	return source + " reports no splits or dividends, so adjust=" + string(adjust) + " leaves its prices as they are."
}
