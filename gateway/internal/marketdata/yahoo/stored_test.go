package yahoo_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/barstore"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
)

func TestStoredBarsAreYahoosOwnAndOnlyNewOnesAreFetched(t *testing.T) {
	for _, test := range []struct {
		symbol, timeframe string
		days              int64 // how far back a later request may start; the pager pads each range for closures
	}{
		{"AAPL", "1D", 14}, {"AAPL", "1W", 75}, {"AAPL", "4h", 14}, {"OCDO.L", "1h", 14}, {"BHP.AX", "1D", 14},
		{"EURUSD=X", "1D", 14},
	} {
		w, dir := newWorld(t, "2025-03-05 15:10"), t.TempDir()
		clock := func() time.Time { return time.Unix(w.now.Load(), 0) }
		query := feed.Query{Symbol: test.symbol, From: unix("2024-09-02"), To: api.TimeLimit, Limit: 9999}
		query.Timeframe, _ = api.ParseTimeframe(test.timeframe)
		for i, now := range []string{"2025-03-05 15:10", "2025-03-05 21:05", "2025-03-08 03:00", "2025-03-11 14:00"} {
			w.now.Store(unix(now))
			want, err := w.source.Bars(t.Context(), query)
			if err != nil {
				t.Fatal(err)
			}
			before := w.Count("/chart/")
			restarted := remote.NewFeed("yahoo", w.source, clock)
			restarted.StoreBars(barstore.New(dir, barstore.DefaultMaxBytes, clock), "yahoo")
			got, err := restarted.Bars(t.Context(), query)
			if err != nil || !cmp.Equal(got.Bars.Time, want.Bars.Time) || !cmp.Equal(got.Bars.Close, want.Bars.Close) ||
				!cmp.Equal(got.Bars.Volume, want.Bars.Volume) || got.Forming != want.Forming || got.More != want.More {
				t.Errorf("%v at %s: got %d bars, want %d; %v", test, now, got.Bars.Len(), want.Bars.Len(), err)
			}
			for _, asked := range w.Requests("/chart/")[before:] {
				from, _ := strconv.ParseInt(asked.Query.Get("period1"), 10, 64)
				if days := (unix(now) - from) / api.Day; i > 0 && days > test.days {
					t.Errorf("%v at %s: asked from %d days back", test, now, days)
				}
			}
		}
	}
}
