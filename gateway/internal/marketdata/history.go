package marketdata

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

func (m *Market) bars(ctx context.Context, query feed.Query) (feed.Series, string, error) {
	return feed.Ask(ctx, m.Feeds, query.Symbol, func(f feed.Feed) (feed.Series, error) { return f.Bars(ctx, query) })
}

// History answers get_history.
func (m *Market) History(ctx context.Context, request *api.HistoryRequest) (*api.History, error) {
	query := feed.Query{
		Symbol: request.Symbol, Timeframe: request.Frequency, Limit: request.Most(),
		From: request.Start.First(), To: request.End.Last(),
		RegularHoursOnly: request.RegularHoursOnly && request.Frequency.Intraday(),
	}
	// A cursor is "source:time": earlier pages must come from the same feed.
	pagedSource, before, paged := strings.Cut(request.Cursor, ":")
	if request.Cursor != "" {
		oldest, err := strconv.ParseInt(before, 10, 40)
		if err != nil {
			return nil, api.Errorf(api.InvalidArgument,
				"cursor must be the nextCursor of an earlier reply").At("cursor")
		}
		query.To = min(query.To, oldest-1)
	}
	series, source, err := m.datedBars(cache.WithRefresh(ctx, request.ForceRefresh), query, request)
	if err != nil {
		return nil, err
	}
	if paged && source != pagedSource {
		return nil, api.Errorf(api.FeedUnavailable,
			"the earlier page came from %s, but %s now answers for %s; start again without cursor",
			api.Excerpt(pagedSource), source, series.Symbol).At("cursor")
	}
	result := &api.History{
		Symbol: series.Symbol, Frequency: request.Frequency, Source: source,
		Bars: historyBars(series, request.Frequency), Warnings: api.MergeWarnings(series.Warnings),
	}
	slices.Reverse(result.Bars)
	if request.Limit == nil && api.CallerOf(ctx).IsModel() {
		const envelopeBytes = 400
		warningBytes := len(strings.Join(result.Warnings, `","`))
		result.Bars = result.Bars[:jsonbind.CountFitting(result.Bars, envelopeBytes+warningBytes)]
	}
	if dropped := series.Bars.Len() - len(result.Bars); (series.More || dropped > 0) && len(result.Bars) > 0 {
		result.NextCursor = source + ":" + strconv.FormatInt(series.Bars.Time[dropped], 10)
	}
	if !request.NewestFirst {
		slices.Reverse(result.Bars)
	}
	return result, nil
}

// dated is a series, and its bars' trading days unless they are intraday.
type dated struct {
	feed.Series
	dates []int64
}

// datedBars compares a date in start or end with each bar's trading day, which may begin the evening before.
func (m *Market) datedBars(ctx context.Context, query feed.Query, request *api.HistoryRequest) (dated, string, error) {
	if query.Timeframe.Intraday() {
		series, source, err := m.bars(ctx, query)
		return dated{Series: series}, source, err
	}
	// The newest bar may be the next day's, and one more shows whether the range has more.
	query.Limit += 2
	if request.Start.IsDate() {
		query.From -= api.Week // far enough for the bar before, which helps to date the last
	}
	series, source, err := m.bars(ctx, query)
	dates := make([]int64, series.Bars.Len())
	for i := range dates {
		dates[i] = series.Date(i)
	}
	from, to := 0, len(dates)
	if request.Start.IsDate() {
		from, _ = slices.BinarySearch(dates, request.Start.First())
	}
	if request.End.IsDate() {
		to, _ = slices.BinarySearch(dates, request.End.Passed())
	}
	series.More = series.More && from == 0 || to-from > request.Most()
	series.Forming = series.Forming && to == len(dates)
	from = min(to, max(from, to-request.Most()))
	series.Bars = series.Bars.Slice(from, to)
	return dated{series, dates[from:to]}, source, err
}

func historyBars(series dated, timeframe api.Timeframe) []api.HistoryBar {
	bars := make([]api.HistoryBar, series.Bars.Len())
	for i := range bars {
		bar := series.Bars.At(i)
		bars[i] = api.HistoryBar{
			Open: bar.Open, High: bar.High, Low: bar.Low, Close: bar.Close, Volume: bar.Volume,
			Forming: series.Forming && i == len(bars)-1,
		}
		if !timeframe.Intraday() {
			bars[i].Date = time.Unix(series.dates[i], 0).UTC().Format(time.DateOnly)
		}
		// A daily bar that does not start at midnight UTC needs both.
		if timeframe.Intraday() || bar.Time%api.Day != 0 {
			bars[i].Timestamp = time.Unix(bar.Time, 0).UTC().Format(time.RFC3339)
		}
	}
	return bars
}

// ClosedBars answers get_closed_bars.
func (m *Market) ClosedBars(ctx context.Context, request *api.ClosedBarsRequest) (*api.ClosedBars, error) {
	closed, err := m.closedBars(ctx, request)
	if err != nil {
		return nil, err
	}
	return &api.ClosedBars{
		Symbol: closed.Symbol, Source: closed.Source, More: closed.More, Columns: api.PackBars(closed.Bars),
		BarNotes: closed.BarNotes,
	}, nil
}

func (m *Market) closedBars(ctx context.Context, request *api.ClosedBarsRequest) (api.SymbolBars, error) {
	asOf := min(request.End.Passed(), m.Now().Unix())
	// Of the bars that start before asOf, only the last can still be open.
	series, source, err := m.bars(ctx,
		feed.Query{Symbol: request.Symbol, Timeframe: request.Timeframe, To: asOf - 1, Limit: request.Limit + 1})
	if err != nil {
		return api.SymbolBars{}, err
	}
	end := series.Bars.Len()
	if end > 0 && (series.Forming || request.Timeframe.Add(series.Bars.Time[end-1], 1) > asOf) {
		end--
	}
	start := max(0, end-request.Limit)
	return api.SymbolBars{
		Symbol: series.Symbol, Source: source, More: series.More || start > 0, Bars: series.Bars.Slice(start, end),
		BarNotes: api.BarNotes{Warnings: api.MergeWarnings(series.Warnings)},
	}, nil
}
