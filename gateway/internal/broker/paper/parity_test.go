package paper_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/paper"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/backtest/backtesttest"
)

// replay shows a paper account the bars up to the open of one of them.
type replay struct {
	backtest.Market
	opening    int
	halfSpread api.Decimal
}

func (r *replay) PriceHistory(_ context.Context, _ string, from int64) (feed.PriceHistory, error) {
	var bars indicators.Bars
	last := min(r.opening, r.Bars.Len()-1)
	start, _ := slices.BinarySearch(r.Bars.Time, from)
	for i := min(start, last); i <= last; i++ {
		bar := r.Bars.At(i)
		if i == r.opening {
			bar.High, bar.Low, bar.Close = bar.Open, bar.Open, bar.Open
		}
		bars.Append(bar)
	}
	price := decimal.NewFromFloat(bars.Close[bars.Len()-1])
	quote := api.Quote{
		Timestamp: time.Unix(r.Bars.Time[last], 0), Last: price, Bid: price.Sub(r.halfSpread),
		Ask: price.Add(r.halfSpread),
	}
	return feed.PriceHistory{
		Instrument: r.Instrument, Quote: quote, Bars: bars, Timeframe: r.Timeframe, BarClock: true,
		Forming: last == r.opening,
	}, nil
}

const crossingAverages = `{"data": {"symbol": "ABC", "timeframe": "1D"},
	"indicators": {"fast": {"type": "sma", "length": 10}, "slow": {"type": "sma", "length": 20}},
	"long": {"entry": "crossover(fast, slow)", "exit": "crossunder(fast, slow)"},
	"short": {"entry": "crossunder(fast, slow)", "exit": "crossover(fast, slow)"},
	"stop": {"pips": 150}, "target": {"pips": 200}, "size": {"riskPct": 1},
	"costs": {"commissionPct": %v, "spread": %v, "slippagePct": %v}}`

func barAt(start time.Time) int64 { return (start.Unix() - backtesttest.FirstDay) / api.Day }

// The paper broker is given only the entries, with their levels, and the exits
// by signal. It finds the stops and targets, the prices and the costs itself.
func TestThePaperBrokerEndsAtTheSameEquity(t *testing.T) {
	for seed, costs := range []api.Costs{
		{}, {CommissionPct: 0.1}, {CommissionPct: 0.05, Spread: 0.04, SlippagePct: 0.02},
	} {
		number := decimal.NewFromFloat
		market := &replay{
			Market:     backtesttest.Market("ABC", backtesttest.Walk(uint64(seed), 600), nil),
			halfSpread: number(costs.Spread / 2),
		}
		// Slipped prices are on this tick.
		market.Instrument.Tick, market.Instrument.Leverage = number(1e-6), number(float64(1+4*seed))
		spec, err := jsonbind.Decode[api.BacktestSpec](
			fmt.Appendf(nil, crossingAverages, costs.CommissionPct, costs.Spread,
				costs.SlippagePct), nil)
		if err != nil {
			t.Fatal(err)
		}
		result, err := backtest.Run(t.Context(), spec, backtest.Input{Markets: []backtest.Market{market.Market}}, nil)
		if err != nil {
			t.Fatal(err)
		}

		database := store.New(t.TempDir())
		t.Cleanup(func() { database.Close() })
		account := paper.New(paper.Options{
			Key: "paper", Cash: number(100000), Currency: "USD", CommissionPct: number(costs.CommissionPct),
			SlippagePct: number(costs.SlippagePct),
			Store:       database, Prices: market, Now: time.Now,
		})
		orders := 0
		place := func(at time.Time, terms api.OrderParams) {
			orders++
			market.opening, terms.Symbol, terms.Type, terms.TIF = int(barAt(at)), "ABC", api.Market, api.GTC
			if _, err := account.Place(t.Context(),
				broker.Request{ClientID: fmt.Sprint(orders), OrderParams: terms}); err != nil {
				t.Fatal(err)
			}
		}
		enter := func(p api.OpenTrade) {
			side, sign, signalClose := api.Buy, 1.0, number(market.Bars.Close[barAt(p.EntryTime)-1])
			if p.Side == api.Short {
				side, sign = api.SellShort, -1
			}
			place(p.EntryTime, api.OrderParams{
				Side: side, Quantity: number(p.Quantity), StopLoss: new(signalClose.Sub(number(1.5 * sign))),
				TakeProfit: new(signalClose.Add(number(2 * sign))),
			})
		}
		reasons := map[api.ExitReason]bool{}
		for _, trade := range result.Trades {
			enter(trade.OpenTrade)
			reasons[trade.ExitReason] = true
			if trade.ExitReason == api.ExitSignal {
				place(trade.ExitTime, api.OrderParams{Side: trade.Side.Closing(), Quantity: number(trade.Quantity)})
			}
		}
		if result.OpenPosition != nil {
			enter(*result.OpenPosition)
		}
		market.opening = market.Bars.Len()
		state, err := account.Account(t.Context())
		if err != nil || len(reasons) != 3 {
			t.Fatalf("the exits were %v: %v", reasons, err)
		}
		if want := result.Summary.FinalEquity; math.Abs(state.Equity.InexactFloat64()/want-1) > 1e-12 {
			t.Errorf("the paper account ends at %s, and the backtest at %v", state.Equity, want)
		}
	}
}
