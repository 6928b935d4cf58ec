package backtests_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/backtest/backtesttest"
)

const (
	rotation = `"cash": 1e7, "instrument": {"step": 1e-6},
		"rebalance": {"every": "1M", "rank": "close / close[126]", "top": 20}`
	rsi2 = `"long": {"entry": "rsi(close, 2) < 10 and close > sma(close, 200)", "exit": "close > sma(close, 5)"},
		"cash": 1e7, "size": {"percentEquity": 5}, "positions": {"max": 20, "priority": "-rsi(close, 2)"}`
	trending   = `"long": {"entry": "sma(close, 10) > sma(close, 50)", "exit": "sma(close, 10) <= sma(close, 50)"}, `
	sharedCash = trending + `"cash": 1e7, "size": {"units": 10}`
)

// weekday is the time of a daily bar, counting from Monday 2005-01-03.
func weekday(bar int) int64 {
	return time.Date(2005, time.January, 3+bar/5*7+bar%5, 0, 0, 0, 0, time.UTC).Unix()
}

// stocks are geometric random walks of daily bars, on weekdays from 2005.
func stocks(symbols, count int) (input backtest.Input) {
	random := rand.New(rand.NewPCG(1, 1))
	for symbol := range symbols {
		bars, last := indicators.MakeBars(count), 100.0
		for i := range count {
			open := last * math.Exp(random.NormFloat64()*0.003)
			last *= math.Exp(random.NormFloat64() * 0.015)
			bars.Append(indicators.Bar{
				Time: weekday(i), Open: open, Close: last, Volume: 1000,
				High: max(open, last) * 1.002, Low: min(open, last) * 0.998,
			})
		}
		input.Markets = append(input.Markets, backtesttest.Market(fmt.Sprintf("S%04d", symbol), bars, nil))
	}
	return input
}

func BenchmarkPortfolio(b *testing.B) {
	for _, symbols := range []int{500, 5000} {
		b.Run(fmt.Sprint(symbols), func(b *testing.B) {
			input := stocks(symbols, 5000)
			for _, work := range [][2]string{{"rotation", rotation}, {"rsi2", rsi2}, {"sharedCash", sharedCash}} {
				b.Run(work[0], func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						run(b, work[1], input)
					}
				})
			}
		})
	}
}
