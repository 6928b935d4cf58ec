// Package files serves prices from a folder of bar files, rereading them as
// they change.
package files

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/actions"
	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/barfile/formats"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/instrument"
)

const (
	minDecimals = 2
	// maxDecimals also rounds away the float error in a sum of volumes.
	maxDecimals = 8
)

// Feed is a folder of bar files.
type Feed struct {
	folder  folder
	sniffer sniffer
	read    reader
	now     func() time.Time
	// zone is that of a file whose times carry none. It is nil for UTC.
	zone *time.Location
	// finders holds an *actions.Finder by finderKey.
	finders sync.Map
}

var _ feed.Feed = (*Feed)(nil)

// New lists dir, but parses no file until it is needed.
func New(dir string, options barfile.Options, now func() time.Time) (*Feed, error) {
	f := &Feed{
		folder:  folder{path: dir},
		sniffer: sniffer{Sniffer: formats.NewSniffer(options)},
		read:    readerWith(options),
		now:     now,
		zone:    options.Zone,
	}
	if _, err := f.folder.list(); err != nil {
		return nil, fmt.Errorf("cannot read bar files from %q: %w", dir, withoutPath(err))
	}
	return f, nil
}

// Name is "files".
func (*Feed) Name() string { return "files" }

// Instrument describes a cash stock, unless the symbol names a pair or a coin. The
// tick is that of the file that gives the quote.
func (f *Feed) Instrument(ctx context.Context, symbol string) (api.Instrument, error) {
	found, err := f.find(ctx, symbol)
	if err != nil {
		return api.Instrument{}, err
	}
	chosen, err := found.latest(f.now().Unix())
	if err != nil {
		return api.Instrument{}, err
	}
	instrument := chosen.instrument(symbol, f.calendarOf(ctx, chosen, symbol))
	instrument.ReportsActions = found.reportsActions()
	return instrument, nil
}

func (s source) instrument(symbol string, market *calendar.Calendar) api.Instrument {
	tick, one := decimal.New(1, -int32(min(max(s.Decimals, minDecimals), maxDecimals))), decimal.NewFromInt(1)
	terms := api.Instrument{
		Symbol: s.spelling(symbol), Description: "Bars from " + s.name, AssetClass: api.Stock,
		Tick: tick, Pip: pipOf(s.Decimals), Step: one, MinQuantity: one, LotSize: one, Leverage: one,
		Hours: market.String(), MarketHours: market.Description(),
	}
	if pair, ok := instrument.Classify(terms.Symbol); ok {
		pair.ApplyTerms(&terms)
	}
	return terms
}

// pipOf follows the convention of currency quotes, in which a third or fifth
// decimal is a tenth of a pip. Past five decimals there is none to follow, and 0 says so.
func pipOf(decimals int) api.Decimal {
	if decimals > 5 {
		return decimal.Zero
	}
	return decimal.New(1, -int32(max(decimals, minDecimals)/2*2))
}

// Quote is the close of the symbol's last bar, timed at that bar's start.
func (f *Feed) Quote(ctx context.Context, symbol string) (api.Quote, error) {
	now := f.now().Unix()
	found, err := f.find(ctx, symbol)
	if err != nil {
		return api.Quote{}, err
	}
	chosen, err := found.latest(now)
	if err != nil {
		return api.Quote{}, err
	}
	known, _ := f.actionsOf(found, chosen)
	return chosen.quote(symbol, f.calendarOf(ctx, chosen, symbol), known.List, now)
}

// PriceHistory answers from the file that gives the quote.
func (f *Feed) PriceHistory(ctx context.Context, symbol string, from int64) (feed.PriceHistory, error) {
	found, err := f.find(ctx, symbol)
	if err != nil {
		return feed.PriceHistory{}, err
	}
	now := f.now().Unix()
	chosen, err := found.latest(now)
	if err != nil {
		return feed.PriceHistory{}, err
	}
	if chosen.EndProblem != "" { // an order would fill at the price before it
		return feed.PriceHistory{}, api.Errorf(api.BadData,
			"%s has no current price: %s; wait for a later row, or correct the last row",
			chosen.name, chosen.EndProblem)
	}
	market := f.calendarOf(ctx, chosen, symbol)
	known, _ := f.actionsOf(found, chosen)
	quote, err := chosen.quote(symbol, market, known.List, now)
	if err != nil {
		return feed.PriceHistory{}, err
	}
	bars := chosen.until(now)
	first, _ := slices.BinarySearch(bars.Time, from)
	return feed.PriceHistory{
		Instrument: chosen.instrument(symbol, market), Quote: quote, Timeframe: chosen.Timeframe, Origin: chosen.name,
		BarClock: true,
		Bars:     bars.Slice(min(first, bars.Len()-1), bars.Len()), Aliases: found.index.aliases(symbol),
		Files: f.filesWithActions(found, now),
	}, nil
}

func (s source) quote(symbol string, market *calendar.Calendar, known actions.List, now int64) (api.Quote, error) {
	bars := s.until(now)
	if bars.Len() == 0 {
		return api.Quote{}, api.Errorf(api.BadData, "%s: every bar lies in the future; check its dates and time zone",
			s.name)
	}
	newest := bars.At(bars.Len() - 1)
	last := decimal.NewFromFloat(newest.Close)
	quote := api.Quote{
		Symbol: s.spelling(symbol), Timestamp: time.Unix(newest.Time, 0).UTC(), Last: last, Bid: last, Ask: last,
	}
	if length := s.Timeframe.Nominal(); length == 0 || length > api.Day {
		return quote, nil
	}

	first := bars.Len() - 1
	if s.Timeframe.Intraday() {
		first, _ = slices.BinarySearch(bars.Time, market.DayStart(market.DateOf(newest.Time)))
	}
	day := feed.Merge(bars.Slice(first, bars.Len()), bars.Time[first])
	quote.Open = new(decimal.NewFromFloat(day.Open))
	quote.High = new(decimal.NewFromFloat(day.High))
	quote.Low = new(decimal.NewFromFloat(day.Low))
	quote.Volume = new(decimal.NewFromFloat(day.Volume).Round(maxDecimals))
	if first > 0 {
		previous := decimal.NewFromFloat(bars.Close[first-1])
		if split := known.Between(bars.Time[first-1], newest.Time).RawSplits(); split != 1 {
			previous = previous.DivRound(decimal.NewFromFloat(split), maxDecimals)
		}
		quote.Change = new(last.Sub(previous))
	}
	return quote, nil
}

// Bars answers from a single file, resampled if it is finer than the query.
func (f *Feed) Bars(ctx context.Context, query feed.Query) (feed.Series, error) {
	found, err := f.find(ctx, query.Symbol)
	if err != nil {
		return feed.Series{}, err
	}
	if query.RegularHoursOnly {
		return feed.Series{}, api.Errorf(api.Unsupported,
			"a bar file does not say which hours are regular; leave out regularHoursOnly").At("regularHoursOnly")
	}
	chosen, err := found.forTimeframe(query.Timeframe)
	if err != nil {
		return feed.Series{}, err
	}
	if query.Adjust == api.AdjustNone {
		chosen.File, chosen.restated = &chosen.version.content, nil
	}
	query.Symbol = chosen.spelling(query.Symbol)
	line := f.calendarOf(ctx, chosen, query.Symbol).Timeline(chosen.Bars.Time, chosen.Timeframe)
	series, err := feed.Resample(chosen.Bars, line, query, f.now().Unix())
	if err != nil {
		return series, err
	}
	series.Modified = chosen.version.info.ModTime()
	series.Warnings = f.calendarWarnings(chosen, &line, query.Symbol)
	for _, warning := range chosen.Warnings {
		series.Warnings = append(series.Warnings, chosen.name+": "+warning)
	}
	return f.adjust(series, found, chosen, line, query)
}

// find reads the series that match symbol. The symbol is only ever a map key: paths come from the folder's own listing.
func (f *Feed) find(ctx context.Context, symbol string) (*symbolFiles, error) {
	key := strings.ToUpper(symbol)
	index, pending, err := f.index(ctx, false)
	if err == nil && index.bySymbol[key] == nil {
		index, pending, err = f.index(ctx, true)
	}
	switch {
	case err != nil:
		return nil, err
	case index.bySymbol[key] != nil:
		return f.load(ctx, index, symbol, index.bySymbol[key])
	case pending != "": // another feed must not answer for a symbol that it may hold
		return nil, api.Errorf(api.BadData, "%s: %v", pending, errStillReading)
	}
	return nil, api.Errorf(api.UnknownSymbol,
		"there is no bar file for %q; name one SYMBOL.csv or SYMBOL_anything.csv", symbol)
}

// load reads entries, which all match symbol.
func (f *Feed) load(ctx context.Context, index *index, symbol string, entries []*entry) (*symbolFiles, error) {
	files := make([]*file, len(entries))
	for i, e := range entries {
		files[i] = e.file
	}
	readings, failures, err := f.loadFiles(ctx, files)
	if err != nil {
		return nil, err
	}
	found := &symbolFiles{symbol: entries[0].spelling(symbol), index: index}
	for i, e := range entries {
		var version *parse
		if failures[i] == nil {
			version, failures[i] = e.in(readings[i])
		}
		if errors.Is(failures[i], errShared) && f.folder.changed.Load() { // which the index does not know yet
			return f.find(ctx, symbol)
		}
		if failures[i] != nil {
			found.problems = append(found.problems, fmt.Sprintf("%s: %v", e.name, withoutPath(failures[i])))
		} else {
			read := source{entry: e, File: &version.content, version: version}
			found.sources = append(found.sources, f.restateSplitBars(found, read))
		}
	}
	found.preferExact()
	found.preferText()
	return found, nil
}
