package upstream

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/feed"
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
	answer, err := ask(ctx, f, query.Underlying, &f.chains, query, func(ctx context.Context) (chainAnswer, error) {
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
