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

// placeManaged places an order in ABC with managed exits, for which a pip is 0.1.
func (w *fixture) placeManaged(order, exits string) {
	w.Helper()
	asked := brokertest.Must(jsonbind.Decode[api.ManagedExits]([]byte(exits), nil))(w)
	request := w.request(order)
	request.Managed = managed.NewPlan(*asked, api.Instrument{
		Tick: number("0.01"), Step: number("1"), Pip: number("0.1"),
	})
	brokertest.Must(w.broker().Place(w.Context(), request))(w)
}

func TestASplitScalesManagedExits(t *testing.T) {
	t.Parallel()
	for _, entry := range []string{"buy 10 ABC sl=92", "buy 10 ABC sl=92 limit=99"} {
		w := newFixture(t)
		rows := []string{"96 1", "98 1", "100 1"}
		w.download("split", rows...)
		w.placeManaged(entry, `{"trail": {"pips": 80}, "targets": [{"price": 112, "quantity": 3}, {"price": 200}]}`)
		// After four for one, the trail is 2 and the first target is 12 shares at 28.
		for _, row := range []string{"25 4", "24.75 1", "27 1", "28 1", "26.01 1", "26 1"} {
			rows = append(rows, row)
			w.download("split", rows...)
			w.account()
		}
		var exits []string
		for _, f := range w.fills() {
			if f.Side == api.Sell {
				exits = append(exits, fmt.Sprint(f.Quantity, " at ", f.Price))
			}
		}
		w.Is("[12 at 28 28 at 26]", exits)
	}
}

func TestSlippageDoesNotPassAPriceCap(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	w.options.SlippagePct = number("1")
	w.list("ABC", "100")
	request := w.request("buy 10 ABC stop=110")
	request.GTT, request.PriceCap = true, price("110.5")
	brokertest.Must(w.broker().Place(t.Context(), request))(t)
	w.bars("ABC", "100 112 100 112")
	w.wantFills("buy 10 at 110.5")
}
