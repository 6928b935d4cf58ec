// Package marketdata answers the market data operations from a chain of feeds.
package marketdata

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
)

// Market serves quotes, bars and contract terms.
type Market struct {
	Feeds *feed.Chain
	Now   func() time.Time
	// Overrides are by upper-case symbol.
	Overrides map[string]Override
	// Portfolio returns the symbols of a portID, of CURRENT or of ACTIVE.
	Portfolio func(portID string) ([]string, error)
}

// Instrument answers get_instrument.
func (m *Market) Instrument(ctx context.Context, request *api.InstrumentRequest) (*api.Instrument, error) {
	ctx = m.withSettings(ctx, request.Symbol)
	instrument, source, err := feed.Ask(ctx, m.Feeds, request.Symbol, func(f feed.Feed) (api.Instrument, error) {
		return f.Instrument(ctx, request.Symbol)
	})
	instrument.Source = source
	m.override(request.Symbol).amend(&instrument)
	return &instrument, err
}

// Quote returns one symbol's latest price.
func (m *Market) Quote(ctx context.Context, symbol string) (api.Quote, error) {
	if m.override(symbol).Spread != nil { // which needs the tick
		priceHistory, err := m.PriceHistory(ctx, symbol, feed.Latest)
		return priceHistory.Quote, err
	}
	ctx = m.withSettings(ctx, symbol)
	quote, source, err := feed.Ask(ctx, m.Feeds, symbol, func(f feed.Feed) (api.Quote, error) {
		return f.Quote(ctx, symbol)
	})
	m.stamp(&quote, source)
	return quote, err
}

func (m *Market) stamp(quote *api.Quote, source string) {
	quote.Source = source
	quote.Timestamp = quote.Timestamp.UTC()
	quote.AgeSeconds = max(0, m.Now().Unix()-quote.Timestamp.Unix())
}

// PriceHistory is feed.Feed's, from the first feed that has the symbol.
func (m *Market) PriceHistory(ctx context.Context, symbol string, from int64) (feed.PriceHistory, error) {
	ctx = m.withSettings(ctx, symbol)
	priceHistory, source, err := feed.Ask(ctx, m.Feeds, symbol, func(f feed.Feed) (feed.PriceHistory, error) {
		return f.PriceHistory(ctx, symbol, from)
	})
	if err != nil {
		return feed.PriceHistory{}, err
	}
	override := m.override(symbol)
	priceHistory.Instrument.Source = source
	override.amend(&priceHistory.Instrument)
	override.widen(&priceHistory.Quote, priceHistory.Instrument.Tick)
	m.stamp(&priceHistory.Quote, source)
	return priceHistory, nil
}

// Quotes answers get_quote. It fails only if no symbol has a quote.
func (m *Market) Quotes(ctx context.Context, request *api.QuoteRequest) (*api.Quotes, error) {
	symbols, err := m.expand(ctx, request)
	if err != nil {
		return nil, err
	}
	result := &api.Quotes{Quotes: make([]api.Quote, 0, len(symbols)), Missing: []string{}}
	ctx = feed.WithBatch(ctx, symbols)
	var firstFailure error
	quotes, failures := m.quoteAll(cache.WithRefresh(ctx, request.ForceRefresh), symbols)
	for i, symbol := range symbols {
		quote, err := quotes[i], failures[i]
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil:
			result.Quotes = append(result.Quotes, quote)
			continue
		case firstFailure == nil:
			firstFailure = err
		}
		result.Missing = append(result.Missing, symbol)
		result.Problems = append(result.Problems, api.SymbolProblem{Symbol: symbol, Reason: api.AsError(err).Message})
	}
	if len(result.Quotes) == 0 && firstFailure != nil {
		return nil, firstFailure
	}
	return result, nil
}

// quoteAll asks for several symbols at a time. It stops just before the deadline, and returns the quotes that it has.
func (m *Market) quoteAll(ctx context.Context, symbols []string) ([]api.Quote, []error) {
	const atOnce = 8
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*9/10)
		defer cancel()
	}
	quotes, failures := make([]api.Quote, len(symbols)), make([]error, len(symbols))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, symbol := range symbols {
		group.Go(func() error {
			quotes[i], failures[i] = m.Quote(ctx, symbol)
			return nil
		})
	}
	_ = group.Wait()
	return quotes, failures
}

// Symbols answers enum_symbols, a model-sized page at a time.
func (m *Market) Symbols(ctx context.Context, request *api.SymbolsRequest) (*api.Symbols, error) {
	listings, failures, err := m.listed(ctx, request.List(), request.Query)
	if err != nil {
		return nil, err
	}
	result := &api.Symbols{Symbols: []string{}}
	for _, failure := range failures {
		result.Problems = append(result.Problems, api.SymbolProblem{Symbol: failure.Symbol, Reason: failure.Problem})
	}
	slices.SortStableFunc(listings, func(a, b feed.Listing) int {
		return strings.Compare(strings.ToUpper(a.Symbol), strings.ToUpper(b.Symbol))
	})
	// a problem's JSON around its text; the cursor and the entry that overflows
	const problemBytes, slackBytes = 30, 1500
	previous, size := request.Cursor, 0
	for _, listing := range listings {
		key := strings.ToUpper(listing.Symbol)
		if key <= previous {
			continue
		}
		if size > api.ModelResultBytes-slackBytes {
			result.NextCursor = previous
			break
		}
		previous, size = key, size+len(key)+len(`"",`)
		result.Symbols = append(result.Symbols, listing.Symbol)
		if listing.Problem != "" {
			size += len(key) + len(listing.Problem) + problemBytes
			result.Problems = append(result.Problems,
				api.SymbolProblem{Symbol: listing.Symbol, Reason: listing.Problem})
		}
	}
	return result, nil
}
