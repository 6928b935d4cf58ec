// Package remote makes a feed of an outside service's prices: it caches them, and pages through their history.
package remote

import (
	"context"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/barstore"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/actions"
)

const (
	defaultFreshness = 2 * time.Second
	termsTTL         = 10 * time.Minute
	// unknownFor spares a service the symbols of the feeds after it.
	unknownFor = time.Minute
	// A service that takes slowFailure to fail is passed over for skipFor, or it would hold up every fallback.
	slowFailure, skipFor = httpclient.ReadTimeout * 9 / 10, 15 * time.Second
	keptSeries           = 64
)

// Source is a service's prices, with methods as in feed.Feed. A broker that has
// them joins the chain of feeds. It may fail with a Client's errors, and needs
// no cache of its own for prices. It may also be a feed.Searcher, feed.OptionFeed,
// ActionSource, ExtendedSource, Sampler or Pacer.
type Source interface {
	// Symbols may be thousands. They are searched, and never listed.
	Symbols(ctx context.Context) ([]feed.Listing, error)
	Instrument(ctx context.Context, symbol string) (api.Instrument, error)
	Quote(ctx context.Context, symbol string) (api.Quote, error)
	Bars(ctx context.Context, query feed.Query) (feed.Series, error)
}

// Sampler names the symbol to check a Source with, in place of the first that it lists.
type Sampler interface{ Sample() string }

// Pacer says for how long a Source's prices are reused, in place of 2 seconds.
type Pacer interface{ Freshness() time.Duration }

// Feed is a Source as a chain needs it: cached, never asked about a demo
// symbol, and with a broker's failure as its outage.
type Feed struct {
	name   string
	source Source
	now    func() time.Time
	store  *barstore.Store // nil if bars are not stored
	origin string

	instruments    cache.Cache[string, api.Instrument]
	quotes         cache.Cache[string, api.Quote]
	series         cache.Cache[feed.Query, feed.Series]
	priceHistories cache.Cache[feed.Query, feed.PriceHistory]
	actionLists    cache.Cache[feed.Query, actions.List]
	searches       cache.Cache[string, []feed.Listing]
	chains         cache.Cache[feed.OptionQuery, chainAnswer]

	mu sync.Mutex
	// refusals are recent errors by symbol; under "", one that stands for every symbol.
	refusals map[string]refusal
}

type refusal struct {
	err   error
	until time.Time
}

var _ feed.Feed = (*Feed)(nil)

// NewFeed gives a source a name that is unique in its chain, and has no colon.
func NewFeed(name string, source Source, now func() time.Time) *Feed {
	f := &Feed{name: name, source: source, now: now, refusals: map[string]refusal{}}
	fresh := defaultFreshness
	if pacer, ok := source.(Pacer); ok {
		fresh = pacer.Freshness()
	}
	f.quotes.TTL, f.series.TTL, f.priceHistories.TTL, f.chains.TTL = fresh, fresh, fresh, fresh
	f.instruments.TTL, f.searches.TTL = termsTTL, termsTTL
	f.actionLists.TTL = actionsTTL
	f.series.Size, f.priceHistories.Size, f.searches.Size, f.chains.Size = keptSeries, keptSeries, keptSeries,
		keptSeries
	return f
}

// Name is the source of its prices.
func (f *Feed) Name() string { return f.name }

// Symbols is empty, so that nothing fans out over a service's symbols.
func (*Feed) Symbols(context.Context) ([]feed.Listing, error) { return nil, nil }

// Search finds symbols by the source's own search, or else those that contain the text.
func (f *Feed) Search(ctx context.Context, text string) ([]feed.Listing, error) {
	if api.IsDemo(text) {
		return nil, nil
	}
	listings, err := f.searches.Get(ctx, strings.ToUpper(text), func(ctx context.Context) ([]feed.Listing, error) {
		if searcher, ok := f.source.(feed.Searcher); ok {
			return searcher.Search(ctx, text)
		}
		all, err := f.source.Symbols(ctx)
		return feed.Containing(all, text), err
	})
	return listings, asOutage(err)
}

// Probe gets a new quote of some symbol, to show that the service works.
func (f *Feed) Probe(ctx context.Context) (api.Quote, error) {
	ctx = cache.WithRefresh(ctx, true)
	if sampler, ok := f.source.(Sampler); ok {
		return f.Quote(ctx, sampler.Sample())
	}
	listings, err := f.source.Symbols(ctx)
	if err != nil {
		return api.Quote{}, asOutage(err)
	}
	if len(listings) == 0 {
		return api.Quote{}, api.Errorf(api.FeedUnavailable, "%s lists no symbol", f.name)
	}
	return f.Quote(ctx, listings[0].Symbol)
}

// Instrument returns a symbol's contract terms.
func (f *Feed) Instrument(ctx context.Context, symbol string) (api.Instrument, error) {
	return get(ctx, f, symbol, &f.instruments, strings.ToUpper(symbol),
		func(ctx context.Context) (api.Instrument, error) {
			instrument, err := f.source.Instrument(ctx, symbol)
			_, reports := f.source.(ActionSource)
			instrument.ReportsActions = reports && instrument.AssetClass == api.Stock
			_, extended := f.source.(ExtendedSource)
			instrument.ExtendedHours = extended && instrument.AssetClass == api.Stock
			return instrument, err
		})
}

// Quote returns a symbol's latest price.
func (f *Feed) Quote(ctx context.Context, symbol string) (api.Quote, error) {
	return get(ctx, f, symbol, &f.quotes, strings.ToUpper(symbol), func(ctx context.Context) (api.Quote, error) {
		return f.source.Quote(ctx, symbol)
	})
}

// sourceBars answers a query with the source's own adjustment.
func (f *Feed) sourceBars(ctx context.Context, query feed.Query) (feed.Series, error) {
	query.Adjustment = feed.Adjustment{}
	key := query
	key.Symbol = strings.ToUpper(key.Symbol)
	// Queries that run up to the present share an answer until a new bar starts.
	if now := f.now().Unix(); key.To >= now-1 {
		key.To = math.MinInt64 + key.Timeframe.Start(min(key.To, now))
	}
	series, err := get(ctx, f, query.Symbol, &f.series, key, func(ctx context.Context) (feed.Series, error) {
		return f.fetchBars(ctx, query)
	})
	// Neither answer shows that the source has the symbol, and the next feed may.
	if api.HasCode(err, api.Unsupported) || err == nil && series.Bars.Len() == 0 {
		if _, lacking := f.Instrument(ctx, query.Symbol); api.HasCode(lacking, api.UnknownSymbol) ||
			api.HasCode(lacking, api.FeedUnavailable) {
			return feed.Series{}, lacking
		}
	}
	return series, err
}

func get[Key comparable, Answer any](
	ctx context.Context, f *Feed, symbol string, answers *cache.Cache[Key, Answer], key Key,
	fetch func(context.Context) (Answer, error),
) (answer Answer, err error) {
	if api.IsDemo(symbol) || symbol == "" {
		return answer, api.Errorf(api.UnknownSymbol, "%s has no %q", f.name, symbol)
	}
	symbol = strings.ToUpper(symbol)
	if err := f.refused(symbol); err != nil && !cache.Refreshing(ctx) {
		return answer, err
	}
	return answers.Get(ctx, key, func(ctx context.Context) (Answer, error) {
		start := time.Now()
		answer, err := fetch(ctx)
		err = asOutage(err)
		f.remember(symbol, err, time.Since(start))
		return answer, err
	})
}

func (f *Feed) refused(symbol string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, key := range []string{symbol, ""} {
		if known := f.refusals[key]; time.Now().Before(known.until) {
			return known.err
		}
	}
	return nil
}

func (f *Feed) remember(symbol string, err error, took time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.refusals) > api.MaxSymbols {
		clear(f.refusals)
	}
	switch {
	case err == nil:
		delete(f.refusals, symbol)
		delete(f.refusals, "")
	case api.HasCode(err, api.UnknownSymbol):
		f.refusals[symbol] = refusal{err, time.Now().Add(unknownFor)}
	case api.HasCode(err, api.FeedUnavailable) && took >= slowFailure:
		f.refusals[""] = refusal{err, time.Now().Add(skipFor)}
	}
}

func asOutage(err error) error {
	if err == nil {
		return nil
	}
	switch known := api.AsError(err); known.Code {
	case api.BrokerUnavailable, api.BrokerRejected, api.OutcomeUnknown, api.NotFound:
		return api.Errorf(api.FeedUnavailable, "%s", known.Message)
	default:
		return err
	}
}
