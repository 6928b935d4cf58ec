package backtests

import (
	"context"
	"fmt"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/performance"
)

// ForCSV keeps the one table that is to be exported: the equity if the result has points of it, or else the trades.
// mostTrades is nil for all of them.
func ForCSV(result api.BacktestResult, mostTrades *int) api.BacktestResult {
	if result.Equity != nil {
		result.Trades, result.Equity = nil, slices.Clone(result.Equity)
		for i := range result.Equity { // the table's columns are time and value
			result.Equity[i].Benchmark = nil
		}
		return result
	}
	open := len(result.OpenPositions)
	if result.OpenPosition != nil {
		open = 1
	}
	if open > 0 {
		result.Warnings = api.MergeWarnings(result.Warnings, []string{
			fmt.Sprintf("Positions still open, which count in the equity but are not in this table: %d.", open),
		})
	}
	if mostTrades == nil {
		return result
	}
	return Abridge(result, *mostTrades)
}

// WithEquity is a copy of the run's result, so that its bars can go, with up to that many points of the equity curve.
func (r *Run) WithEquity(points int) *api.BacktestResult {
	result := r.BacktestResult
	result.Equity = r.curve(points)
	return &result
}

// curve samples the equity, and the benchmark as if the starting cash had been put into it.
func (r *Run) curve(points int) []api.EquityPoint {
	curve := performance.Sample(r.Times, r.Equity, points)
	if r.Summary.Benchmark == nil {
		return curve
	}
	for i, worth := range performance.Sample(r.Times, r.Benchmark, points) {
		curve[i].Benchmark = new(approx.Denoise(r.Rules.Cash * worth.Value / r.Benchmark[0]))
	}
	return curve
}

// encodeReserved encodes a reply that may be large, within the memory budget.
func (r *Runner) encodeReserved(ctx context.Context, reply api.BacktestResult) (*memory.Buffer, error) {
	const tradeBytes, pointBytes = 600, 150 // as JSON, and a copy
	release, err := r.Budget.Reserve(ctx, int64(len(reply.Trades))*tradeBytes+int64(len(reply.Equity))*pointBytes)
	if err != nil {
		return nil, err
	}
	encoded, err := Encode(reply)
	if err != nil {
		release()
		return nil, err
	}
	return memory.Holding(encoded).WithReservation(release), nil
}
