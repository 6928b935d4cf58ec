package market

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/feed"
	"github.com/tickside/tickside/gateway/upstream"
)

func (m *Market) bars(ctx context.Context, query feed.Query) (feed.Series, string, error) {
	return feed.Ask(ctx, m.Feeds, query.Symbol, func(f feed.Feed) (feed.Series, error) { return f.Bars(ctx, query) })
}

// History answers get_history.
func (m *Market) History(ctx context.Context, request *api.HistoryRequest) (*api.History, error) {
	query := feed.Query{
		Symbol: request.Symbol, Timeframe: request.Frequency, Limit: request.Limit,
		From: request.Start.First(), To: request.End.Last(),
		RegularHoursOnly: request.RegularHoursOnly && request.Frequency.Intraday(),
	}
	// A cursor is "source:time": earlier pages must come from the same feed.
	pagedSource, before, paged := strings.Cut(request.Cursor, ":")
	if request.Cursor != "" {
		oldest, err := strconv.ParseInt(before, 10, 40)
		if err != nil {
			return nil, api.Errorf(api.InvalidArgument, "cursor must be the nextCursor of an earlier reply").At("cursor")
		}
		query.To = min(query.To, oldest-1)
	}
	series, source, err := m.bars(upstream.WithRefresh(ctx, request.ForceRefresh), query)
	if err != nil {
		return nil, err
	}
	if paged && source != pagedSource {
		return nil, api.Errorf(api.FeedUnavailable, "the earlier page came from %s, but %s now answers for %s; start again without cursor", api.Excerpt(pagedSource), source, series.Symbol).At("cursor")
	}
	result := &api.History{Symbol: series.Symbol, Frequency: request.Frequency, Source: source, Bars: historyBars(series, request.Frequency)}
	if series.More && series.Bars.Len() > 0 {
		result.NextCursor = source + ":" + strconv.FormatInt(series.Bars.Time[0], 10)
	}
	if request.NewestFirst {
		slices.Reverse(result.Bars)
	}
	return result, nil
}

func historyBars(series feed.Series, timeframe api.Timeframe) []api.HistoryBar {
	bars := make([]api.HistoryBar, series.Bars.Len())
	for i := range bars {
		bar := series.Bars.At(i)
		bars[i] = api.HistoryBar{
			Open: bar.Open, High: bar.High, Low: bar.Low, Close: bar.Close, Volume: bar.Volume,
			Forming: series.Forming && i == len(bars)-1,
		}
		start := time.Unix(bar.Time, 0).UTC()
		if !timeframe.Intraday() {
			bars[i].Date = start.Format(time.DateOnly)
		}
		// A daily bar that does not start at midnight UTC needs both.
		if timeframe.Intraday() || bar.Time%api.Day != 0 {
			bars[i].Timestamp = start.Format(time.RFC3339)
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
	return &api.ClosedBars{Symbol: closed.Symbol, Source: closed.Source, More: closed.More, Columns: api.PackBars(closed.Bars)}, nil
}

func (m *Market) closedBars(ctx context.Context, request *api.ClosedBarsRequest) (api.SymbolBars, error) {
	asOf := min(request.End.Passed(), m.Now().Unix())
	// Of the bars that start before asOf, only the last can still be open.
	series, source, err := m.bars(ctx, feed.Query{Symbol: request.Symbol, Timeframe: request.Timeframe, To: asOf - 1, Limit: request.Limit + 1})
	if err != nil {
		return api.SymbolBars{}, err
	}
	end := series.Bars.Len()
	if end > 0 && (series.Forming || request.Timeframe.Add(series.Bars.Time[end-1], 1) > asOf) {
		end--
	}
	start := max(0, end-request.Limit)
	return api.SymbolBars{Symbol: series.Symbol, Source: source, More: series.More || start > 0, Bars: series.Bars.Slice(start, end)}, nil
}
