package tools

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/scan"
)

// permitPortfolios lets only a caller who may read portfolios take symbols from them.
func (o Options) permitPortfolios(ctx context.Context, input any) error {
	if user, ok := input.(api.PortfolioUser); ok && user.UsesPortfolios() {
		return o.permit(ctx, "taking symbols from a portfolio", api.PortfoliosRead)
	}
	return nil
}

func (c *Catalog) scanMarket(ctx context.Context, request *api.ScanRequest) (*api.Scan, error) {
	if err := c.options.permitPortfolios(ctx, request); err != nil {
		return nil, err
	}
	return (&scan.Service{Gateway: c.options.Gateway, Budget: c.options.Budget, MaxBars: c.options.MaxBars}).Run(ctx, request)
}
