// Package backtesttest makes up inputs for tests of the backtester.
package backtesttest

import (
	"math/rand/v2"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/rules"
)

// FirstDay is 2024-01-08, the time of a Walk's first bar.
const FirstDay = 1704672000

// Stock is the Market of a cash stock, ABC, alone.
func Stock(bars indicators.Bars) backtest.Input {
	return backtest.Input{Markets: []backtest.Market{Market("ABC", bars, nil)}}
}

// Market is daily bars of a cash stock, on a calendar that may be nil.
func Market(symbol string, bars indicators.Bars, hours *calendar.Calendar) backtest.Market {
	one, cent := decimal.NewFromInt(1), decimal.New(1, -2)
	return backtest.Market{
		Market:     rules.NewMarket(symbol, bars, api.Timeframe{Seconds: api.Day}, hours),
		Instrument: api.Instrument{Symbol: symbol, Tick: cent, Pip: cent, Step: one, MinQuantity: one, Leverage: one},
	}
}

// Walk is a random walk in whole cents, with gaps.
func Walk(seed uint64, count int) indicators.Bars {
	random, bars, cents := rand.New(rand.NewPCG(seed, 1)), indicators.MakeBars(count), 10000
	for i := range count {
		open := max(500, cents+random.IntN(21)-10)
		cents = open + random.IntN(121) - 60
		high, low := max(open, cents)+random.IntN(40), min(open, cents)-random.IntN(40)
		bars.Append(indicators.Bar{
			Time: FirstDay + int64(i)*api.Day, Volume: float64(1 + random.IntN(1000)),
			Open: float64(open) / 100, High: float64(high) / 100, Low: float64(low) / 100, Close: float64(cents) / 100,
		})
	}
	return bars
}
