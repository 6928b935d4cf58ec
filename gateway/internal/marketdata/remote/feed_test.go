package remote_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/marketdata/demo"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
)

// scripted answers quotes slowly, or with an error.
type scripted struct {
	remote.Source
	takes time.Duration
	err   error
	asked int
}

func (s *scripted) Quote(_ context.Context, symbol string) (api.Quote, error) {
	s.asked++
	time.Sleep(s.takes)
	return api.Quote{Symbol: symbol}, s.err
}

func (*scripted) Symbols(context.Context) ([]feed.Listing, error) {
	return []feed.Listing{{Symbol: "EUR_USD"}, {Symbol: "XAU_USD"}}, nil
}

func TestAFeedSparesItsService(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &scripted{}
		prices := remote.NewFeed("acme", source, time.Now)
		want := func(ctx context.Context, symbol string, code api.Code, asked int) {
			t.Helper()
			if _, err := prices.Quote(ctx, symbol); (err == nil) != (code == "") ||
				err != nil && !api.HasCode(err, code) || source.asked != asked {
				t.Fatalf("got %v after %d requests, want %q after %d", err, source.asked, code, asked)
			}
		}
		ctx := t.Context()
		want(ctx, "demo-fx", api.UnknownSymbol, 0)
		want(ctx, "A", "", 1)
		want(ctx, "a", "", 1)
		want(cache.WithRefresh(ctx, true), "A", "", 2)

		source.err = api.Errorf(api.UnknownSymbol, "what")
		want(ctx, "B", api.UnknownSymbol, 3)
		want(ctx, "B", api.UnknownSymbol, 3)
		time.Sleep(time.Minute)

		source.err = api.Errorf(api.BrokerUnavailable, "down")
		want(ctx, "B", api.FeedUnavailable, 4)
		source.takes = 5 * time.Second
		want(ctx, "B", api.FeedUnavailable, 5)
		want(ctx, "C", api.FeedUnavailable, 5)
		source.err = nil
		time.Sleep(15 * time.Second)
		want(ctx, "C", "", 6)
	})
}

func TestAServicesSymbolsAreSearchedButNotListed(t *testing.T) {
	chain := feed.NewChain(demo.New(time.Now))
	chain.InsertBefore("demo", remote.NewFeed("acme", &scripted{}, time.Now))
	listed, notes := chain.Search(t.Context(), "")
	if len(feed.Containing(listed, "_USD")) != 0 || len(notes) != 1 || notes[0].Symbol != "acme:*" ||
		chain.Feeds()[0].Name() != "acme" {
		t.Errorf("got %v, %v", listed, notes)
	}
	if found, notes := chain.Search(t.Context(), "xau"); len(found) != 1 || found[0].Symbol != "XAU_USD" ||
		notes != nil {
		t.Errorf("got %v, %v", found, notes)
	}
}
