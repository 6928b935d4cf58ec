package tools

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/scan"
)

func (c *Catalog) scanMarket(ctx context.Context, request *api.ScanRequest) (*api.Scan, error) {
	if err := c.options.permitReads(ctx, request); err != nil {
		return nil, err
	}
	return (&scan.Service{Gateway: c.options.Gateway, Budget: c.options.Budget, MaxBars: c.options.MaxBars}).Run(
		ctx,
		request,
	)
}
