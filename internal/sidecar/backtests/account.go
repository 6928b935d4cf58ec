package backtests

import (
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/trading/backtest"
)

// applyAccount gives a spec the terms of the runner's account. It returns nil if there is none.
func (r *Runner) applyAccount(
	ctx context.Context, spec *api.BacktestSpec, symbols []string,
) (account *backtest.Account, notes []string, err error) {
	if r.AccountKey == "" {
		return nil, nil, nil
	}
	request := &api.AccountTermsRequest{AccountRef: api.AccountRef{AccountKey: r.AccountKey}, Symbols: symbols}
	if spec.Hedge != nil {
		request.Symbols = append(slices.Clip(symbols), spec.Hedge.Symbol)
	}
	terms, err := client.Call(ctx, r.Gateway, api.GetAccountTerms, request)
	if err == nil {
		account, err = backtest.NewAccount(*terms)
	}
	if err != nil {
		return nil, nil, err
	}
	return account, account.Apply(&spec.Strategy), nil
}
