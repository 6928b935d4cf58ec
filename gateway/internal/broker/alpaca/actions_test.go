package alpaca_test

import (
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
)

func TestActionsComeFromTheAdjustments(t *testing.T) {
	w := inParallel(t)
	exDate := time.Date(2026, 3, 10, 0, 0, 0, 0, time.UTC)
	w.move("AAPL", "99") // which closes at 100
	w.Do(func() {
		stock := w.fake.Assets["AAPL"]
		stock.SplitAt, stock.Split = time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC), 1.5
		stock.DividendAt, stock.Yield = exDate, 0.02
	})
	prices := remote.NewFeed("alpaca", w.driver, w.Now)
	for adjust, want := range map[api.Adjust]string{
		api.AdjustNone: "[150 100 100 100]", api.AdjustSplits: "[100 100 100 100]", api.AdjustAll: "[98 98 100 100]",
	} {
		query := latest("AAPL", api.Day, 4)
		query.Adjust, query.WithActions = adjust, true
		series := brokertest.Must(prices.Bars(t.Context(), query))(w)
		w.Is(want, series.Bars.Close)
		w.Is([]api.CorporateAction{{Time: exDate.Unix(), Dividend: 2}}, series.Actions)
	}
}
