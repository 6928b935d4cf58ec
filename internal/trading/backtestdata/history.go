package backtestdata

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/rules"
)

// pageBars bounds one reply from the gateway, which is copied several times on its way.
const pageBars = 1 << 17

// history is the bars of a backtest, after their warm-up.
type history struct {
	symbol, source string
	bars           indicators.Bars
	hours          api.MarketHours
	first          int                   // the first bar of the range
	hasEarlier     bool                  // the feed has bars before these
	actions        []api.CorporateAction // oldest first
	warnings       []string
}

// fetchOne reads the only symbol that a backtest trades, which may have millions of bars.
func (f *fetcher) fetchOne(ctx context.Context, symbol string) (backtest.Market, error) {
	instrument, err := f.Source.Instrument(ctx, &api.InstrumentRequest{Symbol: symbol})
	if err != nil {
		return backtest.Market{}, err
	}
	data := f.spec.Data
	data.Symbol = symbol
	past, err := f.fetchPages(ctx, data, f.needs.WarmUp, f.most, instrument)
	if err != nil || past == nil {
		return backtest.Market{}, cmp.Or(err, errTooFew)
	}
	f.note(past.source, past.warnings)
	market, err := rules.MarketOf(&api.SymbolBars{
		Symbol: past.symbol, Bars: past.bars, More: past.hasEarlier, BarNotes: api.BarNotes{Hours: past.hours},
	}, data.Timeframe)
	return backtest.Market{Market: market, Instrument: *instrument, Actions: past.actions, First: past.first}, err
}

// sharesAsOf is the moment in whose shares every bar of a backtest is given.
func sharesAsOf(data *api.BacktestData) api.Moment {
	return cmp.Or(data.To, api.MomentAt(time.Unix(api.TimeLimit-1, 0)))
}

// fetchPages reads pages, newest first, until it has the range and its warm-up, or
// all that there is. It returns nil if that takes more than most bars.
func (l Loader) fetchPages(
	ctx context.Context, data api.BacktestData, warmUp, most int, instrument *api.Instrument,
) (*history, error) {
	var (
		past          history
		pages         []indicators.Bars
		count, before int // bars; those before the range
	)
	request := api.ClosedBarsRequest{
		Symbol: data.Symbol, Timeframe: data.Timeframe, End: data.To, Limit: min(most, pageBars),
		Actions: instrument.ReportsActions, SessionsOnly: instrument.ExtendedHours,
	}
	if request.Actions { // every page must be in the same shares
		request.AdjustAsOf = sharesAsOf(&data)
	}
	for {
		fetched, err := l.Source.ClosedBars(ctx, &request)
		if err != nil {
			return nil, err
		}
		page, err := fetched.Bars()
		if err != nil {
			return nil, err
		}
		if pages != nil {
			// Pages share a bar, which shows that they join up.
			shared := pages[len(pages)-1].At(0)
			at, found := slices.BinarySearch(page.Time, shared.Time)
			if !found || page.At(at) != shared || fetched.Source != past.source {
				return nil, api.Errorf(api.FeedUnavailable,
					"the bars of %s changed while they were being read; try again", past.symbol)
			}
			page = page.Slice(0, at)
		}
		past.symbol, past.source, past.hasEarlier = fetched.Symbol, fetched.Source, fetched.More
		past.hours = fetched.Hours
		past.addEarlierActions(fetched.Actions)
		past.warnings = api.MergeWarnings(past.warnings, fetched.Warnings)
		line, err := calendar.Attach(&page, fetched.Hours, data.Timeframe)
		if err != nil {
			return nil, err
		}
		early := line.Search(data.From)
		pages, count, before = append(pages, page), count+page.Len(), before+early
		if !fetched.More || before >= max(1, warmUp) {
			break
		}
		if count >= most || page.Len() == 0 {
			return nil, nil
		}
		request.End, request.Limit =
			api.MomentAt(
				time.Unix(max(data.Timeframe.Add(page.Time[0], 1), line.Close(0)), 0),
			), min(most-count+1, pageBars)
	}
	if before == count {
		return nil, api.Errorf(api.InsufficientBars,
			"%s has no closed %s bars in that range; check data.start, data.end and data.timeframe", past.symbol,
			data.Timeframe).At("data")
	}
	// Exactly the warm-up stays, so that the result does not depend on how much was fetched.
	all := joinPages(pages, count)
	past.first = min(before, warmUp)
	past.hasEarlier = past.hasEarlier || before > warmUp
	past.bars = all.Slice(before-past.first, count)
	if kept := past.bars.Len(); past.warnings != nil && kept < count && kept <= pageBars {
		// The warnings may be about bars that were fetched but are not used.
		request.End, request.Limit = data.To, kept
		used, err := l.Source.ClosedBars(ctx, &request)
		if err != nil {
			return nil, err
		}
		past.warnings = api.MergeWarnings(used.Warnings)
	}
	return &past, nil
}

// addEarlierActions takes in a page's actions, of which the later ones are already known.
func (h *history) addEarlierActions(page []api.CorporateAction) {
	if len(h.actions) > 0 {
		page = slices.DeleteFunc(page,
			func(action api.CorporateAction) bool { return action.Time >= h.actions[0].Time })
	}
	h.actions = append(page, h.actions...)
}

func joinPages(newestFirst []indicators.Bars, count int) indicators.Bars {
	if len(newestFirst) == 1 {
		return newestFirst[0]
	}
	all := indicators.MakeBars(count)
	for _, page := range slices.Backward(newestFirst) {
		all = indicators.Bars{
			Time: append(all.Time, page.Time...), Open: append(all.Open, page.Open...),
			High: append(all.High, page.High...),
			Low:  append(all.Low, page.Low...), Close: append(all.Close, page.Close...),
			Volume: append(all.Volume, page.Volume...),
		}
	}
	all.Periods = newestFirst[0].Periods
	return all
}
