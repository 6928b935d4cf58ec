package tools

import (
	"context"

	"github.com/tickside/tickside/api"
)

// permitPortfolios lets only a caller who may read portfolios take symbols from them.
func (o Options) permitPortfolios(ctx context.Context, input any) error {
	if user, ok := input.(api.PortfolioUser); ok && user.UsesPortfolios() {
		return o.permit(ctx, "taking symbols from a portfolio", api.PortfoliosRead)
	}
	return nil
}
