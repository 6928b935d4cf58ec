package marketdata

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
)

// Series answers a query from start on, in place of its From, and names the feed that did.
func (m *Market) Series(ctx context.Context, query feed.Query, start api.Moment) (feed.Series, string, error) {
	query.From = start.First()
	series, source, err := m.barsInRange(ctx, query, barRange{start: start})
	return series.Series, source, err
}

// BarWarnings is what a reply that uses all of a series should say about it.
func (m *Market) BarWarnings(ctx context.Context, series *feed.Series, timeframe api.Timeframe) []string {
	return m.barWarnings(ctx, series, series.Bars, timeframe)
}
