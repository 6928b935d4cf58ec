package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/marketdata/barstore"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/actions"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const (
	actionsTTL = 15 * time.Minute
	// actionsOverlap is for how many seconds back stored actions are fetched again, as one may be reported late.
	actionsOverlap = api.Week
)

var days = api.Timeframe{Seconds: api.Day}

// ActionSource is a Source that reports its stocks' corporate actions, and whose bars are adjusted for splits.
type ActionSource interface {
	// Actions returns at least those from a Unix time up to the present, each timed at its exchange's midnight.
	Actions(ctx context.Context, symbol string, from int64) (actions.List, error)
}

// storedActions are all of a symbol's actions from one Unix time until another. Its JSON is kept in the bar store.
type storedActions struct {
	From, Until int64
	List        actions.List
}

// actions returns a symbol's actions from a Unix time on.
func (f *Feed) actions(ctx context.Context, symbol string, from int64) (actions.List, error) {
	source, ok := f.source.(ActionSource)
	if !ok {
		return nil, nil
	}
	key := feed.Query{Symbol: strings.ToUpper(symbol), From: api.Timeframe{Seconds: api.Week}.Start(from)}
	return f.actionLists.Get(ctx, key, func(ctx context.Context) (actions.List, error) {
		list, err := f.fetchActions(ctx, source, key.Symbol, key.From)
		return list, asOutage(err)
	})
}

// fetchActions asks only for those since the stored ones, unless a new split has changed what a share is.
func (f *Feed) fetchActions(ctx context.Context, source ActionSource, symbol string, from int64) (actions.List, error) {
	if f.store == nil {
		return source.Actions(ctx, symbol, from)
	}
	key := barstore.Key{Source: f.origin, Symbol: symbol, Variant: api.Version + " actions"}
	var stored storedActions
	usable := json.Unmarshal(f.store.LoadNote(ctx, key), &stored) == nil && stored.From <= from
	known := storedActions{From: from, Until: f.now().Unix()}
	if age := time.Duration(known.Until-stored.Until) * time.Second; usable && age.Abs() < actionsTTL &&
		!cache.Refreshing(ctx) {
		return stored.List, nil
	}
	if usable {
		since := stored.Until - actionsOverlap
		recent, err := source.Actions(ctx, symbol, since)
		if err != nil {
			return nil, err
		}
		recent = recent.After(since)
		usable = recent.SplitsInPrices() == stored.List.After(since).SplitsInPrices()
		if !usable {
			f.store.Drop(ctx, key)
		}
		known.From, known.List = stored.From, slices.Concat(stored.List.Between(stored.From-1, since), recent)
	}
	if !usable {
		list, err := source.Actions(ctx, symbol, from)
		if err != nil {
			return nil, err
		}
		known.From, known.List = from, list
	}
	note, err := json.Marshal(known)
	if err != nil {
		return nil, err
	}
	f.store.SaveNote(ctx, key, note)
	return known.List, nil
}

// Bars answers a query. The source's bars are taken to be adjusted for splits, so
// its actions are fetched only for another adjustment, or if the query asks for them.
func (f *Feed) Bars(ctx context.Context, query feed.Query) (feed.Series, error) {
	series, err := f.sessionBars(ctx, query)
	if err != nil || series.Bars.Len() == 0 {
		return series, err
	}
	var list actions.List
	if other := query.Adjust == api.AdjustNone || query.Adjust == api.AdjustAll; other || query.WithActions {
		instrument, err := f.Instrument(ctx, query.Symbol)
		if err == nil && instrument.ReportsActions {
			list, err = f.actions(ctx, query.Symbol, series.Bars.Time[0])
		} else if other && instrument.AssetClass == api.Stock {
			series.Warnings = append(slices.Clip(series.Warnings), feed.NoActionsWarning(f.name, query.Adjust))
		}
		if err != nil {
			return feed.Series{},
				api.Errorf(api.AsError(err).Code, "the splits and dividends of %s could not be read: %s",
					series.Symbol, api.AsError(err).Message)
		}
	}
	market := cmp.Or(series.Calendar, calendar.Always)
	if !query.Timeframe.Intraday() {
		list = onDates(list, market)
	}
	bars, timeframe := series.Bars, query.Timeframe
	if len(list) > 0 && timeframe.Nominal() > api.Day { // an ex-date may lie inside a bar
		daily := query
		daily.Timeframe, daily.From = days, bars.Time[0]-api.Week
		daily.To = timeframe.Add(bars.Time[bars.Len()-1], 1)
		daily.Limit = int((daily.To-daily.From)/api.Day) + 1
		parts, err := f.sourceBars(ctx, daily)
		if err != nil {
			return feed.Series{}, err
		}
		bars, timeframe = parts.Bars, days
	}
	line := calendar.Timeline{Calendar: market, Times: bars.Time, Timeframe: timeframe, SameDay: series.SameDay}
	return feed.Adjust(series, bars, line, list.Match(bars), query, f.now().Unix())
}

// onDates times each action at midnight UTC of its ex-date, which suits daily bars.
func onDates(list actions.List, market *calendar.Calendar) actions.List {
	dated := slices.Clone(list)
	for i := range dated {
		dated[i].Time = calendar.UTCDate(market.Zone().Wall(dated[i].Time) + api.Day/2).Unix()
	}
	return dated
}

// addActions gives a price history its actions. If its prices jump as they do at a split, the list is read anew.
func (f *Feed) addActions(ctx context.Context, history *feed.PriceHistory) {
	bars := history.Bars
	jumps := len(actions.List{}.Gaps(bars)) > 0 ||
		actions.IsSplitSized(bars.Close[bars.Len()-1], history.Quote.Last.InexactFloat64())
	list, err := f.actions(cache.WithRefresh(ctx, jumps), history.Instrument.Symbol, bars.Time[0]-actionsOverlap)
	list = slices.Clone(list)
	for i := range list {
		list[i].SplitInPrices = true // unless these very bars show otherwise
	}
	history.Actions, history.ActionsUnknown = list.Match(bars), err != nil
}
