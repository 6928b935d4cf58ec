package backtests

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/backtest"
)

// symbolsOf lists the symbols that a spec trades, in the order of backtest.Input.Markets.
func (r *Runner) symbolsOf(ctx context.Context, spec *api.BacktestSpec) ([]string, error) {
	if r.PermitPortfolios != nil {
		if err := r.PermitPortfolios(ctx, spec); err != nil {
			return nil, err
		}
	}
	return backtest.SymbolsOf(spec, func(list string) ([]string, []api.SymbolProblem, error) {
		return r.Gateway.ListSymbols(ctx, list)
	})
}
