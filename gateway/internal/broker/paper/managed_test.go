package paper_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/broker/paper"
	"github.com/tickside/tickside/gateway/internal/managed"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/backtest/backtesttest"
)

// The paper broker is given only the entries, and all the bars between two of them at once.
func TestManagedExitsEndAtTheBacktestsEquity(t *testing.T) {
	t.Parallel()
	const strategy = `{"data": {"symbol": "ABC", "timeframe": "1D"}, "size": {"riskPct": 1},
		"long": {"entry": "crossover(close, sma(close, 10))"}, "costs": {"commissionPerOrder": 1},
		"stop": {"percent": 3, "trailing": true, "breakEvenAtR": 0.5},
		"targets": [{"r": 0.7, "percent": 50}, {"r": 3}]}`
	number := decimal.NewFromFloat
	spec := brokertest.Must(jsonbind.Decode[api.BacktestSpec]([]byte(strategy), nil))(t)
	market := &replay{Market: backtesttest.Market("ABC", backtesttest.Walk(1, 2500), nil)}
	market.Instrument.Tick = number(1e-9)
	input := backtest.Input{Markets: []backtest.Market{market.Market}}
	result := brokertest.Must(backtest.Run(t.Context(), spec, input, nil))(t)
	account := paper.New(paper.Options{
		Key: "paper", Cash: number(100000), Currency: "USD", CommissionPerOrder: number(1),
		Store: brokertest.NewKit(t, time.Now()).Store, Prices: market, Now: time.Now,
	})
	plan := managed.NewPlan(
		api.ManagedExits{Trail: &api.Distance{Percent: 3}, BreakEvenAtR: 0.5, Targets: spec.Targets}, market.Instrument)
	var entries []api.OpenTrade
	for _, trade := range result.Trades {
		entries = append(entries, trade.OpenTrade)
	}
	if result.OpenPosition != nil {
		entries = append(entries, *result.OpenPosition)
	}
	for i, entry := range entries {
		market.opening = int(barAt(entry.EntryTime))
		brokertest.Must(account.Place(t.Context(), broker.Request{
			ClientID: fmt.Sprint(i), Managed: plan, OrderParams: api.OrderParams{
				Symbol: "ABC", Side: api.Buy, Type: api.Market, TIF: api.GTC, Quantity: number(entry.Quantity),
				StopLoss: plan.FirstStop(api.Long, number(market.Bars.Close[market.opening-1])),
			},
		}))(t)
	}
	market.opening = market.Bars.Len()
	equity := brokertest.Must(account.Account(t.Context()))(t).Equity.InexactFloat64()
	if len(entries) < 20 || math.Abs(equity-result.Summary.FinalEquity) > 0.005 {
		t.Errorf("after %d trades the account has %v, and the backtest %v", len(entries), equity,
			result.Summary.FinalEquity)
	}
}
