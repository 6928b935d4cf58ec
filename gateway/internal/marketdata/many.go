package marketdata

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/tickside/tickside/api"
)

// maxConcurrentFetches bounds what one call asks of the feeds at a time.
const maxConcurrentFetches = 4

// ManyClosedBars answers get_many_closed_bars.
func (m *Market) ManyClosedBars(ctx context.Context, request *api.ManyClosedBarsRequest) (*api.ManyClosedBars, error) {
	result := &api.ManyClosedBars{Series: make([]api.SymbolBars, len(request.Symbols))}
	var group errgroup.Group
	group.SetLimit(maxConcurrentFetches)
	for i, symbol := range request.Symbols {
		group.Go(func() error {
			bars, err := m.oneOfMany(ctx, request, symbol)
			result.Series[i] = bars
			if err != nil {
				result.Series[i].Problem = api.AsError(err).Message
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return api.HandOver(ctx, result), nil
}

func (m *Market) oneOfMany(
	ctx context.Context, request *api.ManyClosedBarsRequest, symbol string,
) (api.SymbolBars, error) {
	bars, err := m.closedBars(ctx, &api.ClosedBarsRequest{
		Symbol: symbol, Timeframe: request.Timeframe, End: request.End, Limit: request.Limit,
		Adjust: request.Adjust, AdjustAsOf: request.AdjustAsOf, Actions: request.Terms,
		SessionsOnly: request.SessionsOnly,
	}, request.IncludeForming)
	if err == nil && request.Terms {
		bars.Instrument, err = m.Instrument(ctx, &api.InstrumentRequest{Symbol: symbol})
	}
	return bars, err
}
