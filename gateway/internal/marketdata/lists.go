package marketdata

import (
	"context"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
)

// listed returns the symbols that contain the query: a portfolio's, or for * those of the feeds.
func (m *Market) listed(ctx context.Context, portID, query string) (listings, failures []feed.Listing, err error) {
	if portID == api.EverySymbol {
		listings, failures = m.Feeds.Search(ctx, query)
		return listings, failures, ctx.Err()
	}
	symbols, err := m.Portfolio(portID)
	for _, symbol := range symbols {
		listings = append(listings, feed.Listing{Symbol: symbol})
	}
	return feed.Containing(listings, query), nil, err
}

// expand returns the distinct symbols that are named directly or through a list.
func (m *Market) expand(ctx context.Context, request *api.QuoteRequest) ([]string, error) {
	symbols, lists := api.SplitLists(request.Symbols, request.PortID)
	for _, list := range lists {
		listings, _, err := m.listed(ctx, list, "")
		if err != nil {
			return nil, err
		}
		for _, listing := range listings {
			symbols = append(symbols, listing.Symbol)
		}
	}
	symbols = api.DistinctSymbols(symbols)
	if len(symbols) > api.MaxSymbols {
		return nil, api.Errorf(api.TooLarge,
			"that matches %d symbols, above the limit of %d a call; name the symbols", len(symbols),
			api.MaxSymbols).At("symbols")
	}
	return symbols, nil
}

// ListSymbols returns the symbols of a portfolio or of *, in the order of enum_symbols, and the feeds that could not
// be listed.
func (m *Market) ListSymbols(
	ctx context.Context, list string,
) (symbols []string, problems []api.SymbolProblem, _ error) {
	listings, failures, err := m.listed(ctx, list, "")
	for _, listing := range listings {
		symbols = append(symbols, listing.Symbol)
	}
	slices.SortStableFunc(symbols, func(a, b string) int {
		return strings.Compare(strings.ToUpper(a), strings.ToUpper(b))
	})
	for _, failure := range failures {
		if failure.Problem != api.TooManyToCheck {
			problems = append(problems, api.SymbolProblem{Symbol: failure.Symbol, Reason: failure.Problem})
		}
	}
	return symbols, problems, err
}
