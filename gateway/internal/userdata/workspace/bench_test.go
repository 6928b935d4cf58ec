package workspace_test

import (
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/demo"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/gateway/internal/userdata/workspace"
)

// BenchmarkQuote shows what a source priority adds to a quote.
func BenchmarkQuote(b *testing.B) {
	chain := feed.NewChain(demo.New(time.Now))
	keeper := &workspace.Service{Store: store.New(b.TempDir()), Feeds: chain}
	defer keeper.Store.Close()
	shown, err := keeper.GetLayout(b.Context(), nil)
	if err == nil {
		_, err = keeper.SetLayout(b.Context(),
			&api.LayoutChange{Layout: shown.Layout, Commands: []string{"SourcePriority demo High"}})
	}
	if err != nil {
		b.Fatal(err)
	}
	for name, feeds := range map[string]*feed.Chain{"plain": chain, "ranked": chain.Ranked(keeper.Priorities)} {
		b.Run(name, func(b *testing.B) {
			prices := &marketdata.Market{Feeds: feeds, Now: time.Now}
			for b.Loop() {
				if _, err := prices.Quote(b.Context(), "DEMO-FX"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
