package marketdata

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// DailyBars gives up to count of a symbol's newest closed daily bars, adjusted for splits.
func (m *Market) DailyBars(ctx context.Context, symbol string, count int) (indicators.Bars, error) {
	request := &api.ClosedBarsRequest{Symbol: symbol, Timeframe: api.Timeframe{Seconds: api.Day}, Limit: count}
	closed, err := m.closedBars(ctx, request, false)
	return closed.Bars, err
}
