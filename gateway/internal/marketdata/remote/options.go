package remote

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
)

var _ feed.OptionFeed = (*Feed)(nil)

// chainAnswer is a chain, or the source's word that it lists no such options, which is no outage.
type chainAnswer struct {
	chain    feed.OptionChain
	unlisted error
}

// OptionChain gives the source's options, if it has any.
func (f *Feed) OptionChain(ctx context.Context, query feed.OptionQuery) (feed.OptionChain, error) {
	source, ok := f.source.(feed.OptionFeed)
	if !ok {
		return feed.OptionChain{}, api.Errorf(api.UnknownSymbol, "%s has no options", f.name)
	}
	answer, err := get(ctx, f, query.Underlying, &f.chains, query, func(ctx context.Context) (chainAnswer, error) {
		chain, err := source.OptionChain(ctx, query)
		if api.HasCode(err, api.NotFound) {
			return chainAnswer{unlisted: err}, nil
		}
		return chainAnswer{chain: chain}, err
	})
	if err != nil {
		return feed.OptionChain{}, err
	}
	return answer.chain, answer.unlisted
}

// PickOptions answers a query from every contract that a service lists on an underlying, leaving
// them to be priced. They come by strike, each call before its put.
func PickOptions(
	service string, underlying api.Quote, listed []feed.OptionContract, query feed.OptionQuery, now time.Time,
) (feed.OptionChain, error) {
	chain := feed.OptionChain{Underlying: underlying}
	byExpiration := map[string][]feed.OptionContract{}
	for _, c := range listed {
		if c.ExpiresAt.After(now) {
			byExpiration[c.Expiration] = append(byExpiration[c.Expiration], c)
		}
	}
	if len(byExpiration) == 0 {
		return chain, api.Errorf(api.NotFound, "%s lists no options on %s", service, underlying.Symbol)
	}
	chain.Expirations = slices.Sorted(maps.Keys(byExpiration))
	contracts := byExpiration[cmp.Or(query.Expiration, chain.Expirations[0])]
	if contracts == nil {
		return chain, api.Errorf(api.NotFound, "no options on %s expire on %s; the dates are %s",
			underlying.Symbol, api.Excerpt(query.Expiration), strings.Join(chain.Expirations, ", ")).At("expiration")
	}
	chain.Contracts = nearTheMoney(contracts, underlying.Last, max(query.Strikes, 1))
	return chain, nil
}

// nearTheMoney keeps count strikes at or below the price and count above it.
func nearTheMoney(contracts []feed.OptionContract, price api.Decimal, count int) []feed.OptionContract {
	place := map[bool]int{true: 0, false: 1}
	slices.SortFunc(contracts, func(a, b feed.OptionContract) int {
		return cmp.Or(a.Strike.Cmp(b.Strike), place[a.Call]-place[b.Call])
	})
	strikes := slices.CompactFunc(slices.Clone(contracts), func(a, b feed.OptionContract) bool {
		return a.Strike.Equal(b.Strike)
	})
	above := sort.Search(len(strikes), func(i int) bool { return strikes[i].Strike.GreaterThan(price) })
	lowest, highest := strikes[max(above-count, 0)].Strike, strikes[min(above+count, len(strikes))-1].Strike
	return slices.DeleteFunc(contracts, func(c feed.OptionContract) bool {
		return c.Strike.LessThan(lowest) || c.Strike.GreaterThan(highest)
	})
}
