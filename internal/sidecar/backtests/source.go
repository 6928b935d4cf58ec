package backtests

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
)

// gatewaySource is the gateway as a backtestdata.Source.
type gatewaySource struct{ gateway *client.Client }

func (s gatewaySource) Instrument(ctx context.Context, request *api.InstrumentRequest) (*api.Instrument, error) {
	return client.Call(ctx, s.gateway, api.GetInstrument, request)
}

func (s gatewaySource) ClosedBars(ctx context.Context, request *api.ClosedBarsRequest) (*api.ClosedBars, error) {
	return client.Call(ctx, s.gateway, api.GetClosedBars, request)
}

func (s gatewaySource) ManyClosedBars(
	ctx context.Context, request *api.ManyClosedBarsRequest,
) (*api.ManyClosedBars, error) {
	return s.gateway.SharedBars(ctx, request)
}
