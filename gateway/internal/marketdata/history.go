package marketdata

import (
	"cmp"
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

// History answers get_history.
func (m *Market) History(ctx context.Context, request *api.HistoryRequest) (*api.History, error) {
	within := barRange{request.Start, request.End}
	query := feed.Query{
		Symbol: request.Symbol, Timeframe: request.Frequency, Limit: request.Most(),
		RegularHoursOnly: request.RegularHoursOnly && request.Frequency.Intraday(),
		Adjustment:       feed.Adjustment{Adjust: request.Adjust, AsOf: request.End},
	}
	query.From, query.To = within.timeBounds()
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
	series, source, err := m.barsInRange(cache.WithRefresh(ctx, request.ForceRefresh), query, within)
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
		Bars:     historyBars(series, request.Frequency),
		Warnings: m.barWarnings(ctx, &series.Series, series.Bars, request.Frequency),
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

func historyBars(series datedSeries, timeframe api.Timeframe) []api.HistoryBar {
	bars := make([]api.HistoryBar, series.Bars.Len())
	for i := range bars {
		bar := series.Bars.At(i)
		bars[i] = api.HistoryBar{
			Open: bar.Open, High: bar.High, Low: bar.Low, Close: bar.Close, Volume: bar.Volume,
			Forming: series.Forming && i == len(bars)-1,
		}
		if !timeframe.Intraday() {
			bars[i].Date = series.date(i).String()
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
	closed, err := m.closedBars(ctx, request, false)
	if err != nil {
		return nil, err
	}
	return &api.ClosedBars{
		Symbol: closed.Symbol, Source: closed.Source, More: closed.More, Columns: api.PackBars(closed.Bars),
		BarNotes: closed.BarNotes,
	}, nil
}

func (m *Market) closedBars(
	ctx context.Context, request *api.ClosedBarsRequest, includeForming bool,
) (api.SymbolBars, error) {
	now, within := m.Now().Unix(), barRange{end: request.End}
	_, to := within.timeBounds()
	// Of the bars that start before the end, only the last can still be open.
	query := feed.Query{
		Symbol:       request.Symbol,
		Timeframe:    request.Timeframe,
		To:           min(to, now) - 1,
		Limit:        request.Limit + 1,
		SessionsOnly: request.SessionsOnly,
		Adjustment: feed.Adjustment{
			Adjust: request.Adjust, AsOf: cmp.Or(request.AdjustAsOf, request.End), WithActions: request.Actions,
		},
	}
	series, source, err := m.barsInRange(ctx, query, within)
	if err != nil {
		return api.SymbolBars{}, err
	}
	end := series.Bars.Len()
	forming := end > 0 && !series.lastHasClosed(request.Timeframe, request.End)
	if forming && !includeForming {
		end--
	}
	start := max(0, end-request.Limit)
	served := series.Bars.Slice(start, end)
	notes := api.BarNotes{
		Hours: series.Calendar.Description(), AfterHours: series.AfterHours, Adjust: request.Adjust,
		Warnings: m.barWarnings(ctx, &series.Series, served, request.Timeframe),
	}
	if request.Actions && served.Len() > 0 {
		notes.Actions = slices.DeleteFunc(slices.Clone(series.Actions), func(action api.CorporateAction) bool {
			return action.Time < served.Time[0]
		})
	}
	return api.SymbolBars{
		Symbol: series.Symbol, Source: source, More: series.More || start > 0, Bars: served, BarNotes: notes,
		Forming: forming && includeForming,
	}, nil
}
