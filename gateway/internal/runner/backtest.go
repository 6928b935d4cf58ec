package runner

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/backtestdata"
)

// backtestSpec is the run's strategy alone, from its capital, on the bars between two Unix times.
func (d *definition) backtestSpec(from, to int64) *api.BacktestSpec {
	data := api.BacktestData{
		Symbols: d.tradedSymbols(), Timeframe: d.Spec.Data.Timeframe,
		From: api.MomentAt(timeOf(max(0, from))), To: api.MomentAt(timeOf(to)),
	}
	spec := &api.BacktestSpec{Data: data, Strategy: d.Spec.Strategy}
	spec.Cash = d.Capital.InexactFloat64()
	if spec.Rebalance != nil && len(spec.Rebalance.Weights) > 0 {
		spec.Data.Symbols = nil // the weights name them
	}
	return spec
}

func (d *definition) tradedSymbols() []string {
	if d.Spec.Hedge != nil {
		return d.Symbols[:len(d.Symbols)-1]
	}
	return d.Symbols
}

// withBars gives a spec the terms that the run's account had when it started, and calls use with its bars.
func (r *run) withBars(spec *api.BacktestSpec, use func(*backtestdata.Data) error) error {
	account, err := backtest.NewAccount(*r.Terms)
	if err != nil {
		return err
	}
	account.OtherEquity = r.OtherEquity
	account.Apply(&spec.Strategy)
	needs, err := backtest.Check(spec)
	if err != nil {
		return err
	}
	loader := backtestdata.Loader{Source: r.service.Market, Budget: r.service.backtests}
	return loader.With(r.ctx, spec, r.tradedSymbols(), needs, account, use)
}
