package backtests_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/backtest/backtesttest"
)

const (
	timedStrategy = `"indicators": {"fast": {"type": "sma", "length": 10}, "slow": {"type": "sma", "length": 20}},
		"long": {"entry": "crossover(fast, slow)", "exit": "crossunder(fast, slow)"},
		"cash": 1000000, "costs": {"commissionPct": 0.2}, `
	timedSize  = `"size": {"units": 10}, `
	timedSweep = `"sweep": {"fast.length": {"from": 5, "to": 29}, "slow.length": {"from": 30, "to": 225, ` +
		`"step": 5}}, "rankBy": "finalEquity", "holdoutPct": 0`
)

// minutes is a geometric random walk of one-minute bars.
func minutes(count int) backtest.Input {
	random, bars, last := rand.New(rand.NewPCG(1, 1)), indicators.MakeBars(count), 100.0
	for i := range count {
		open := last * math.Exp(random.NormFloat64()*0.0001)
		last *= math.Exp(random.NormFloat64() * 0.0005)
		bars.Append(indicators.Bar{Time: backtesttest.FirstDay + int64(i)*api.Minute, Open: open, High: max(open,
			last) * 1.0002, Low: min(open, last) * 0.9998, Close: last, Volume: 1000})
	}
	return backtesttest.Stock(bars)
}

// decode takes the members of a spec, except for its data.
func decode(b testing.TB, members string) *api.BacktestSpec {
	text := `{"data": {"symbol": "ABC", "timeframe": "1D"}, ` + strings.TrimSuffix(members, ", ") + `}`
	spec, err := jsonbind.Decode[api.BacktestSpec]([]byte(text), nil)
	if err != nil {
		b.Fatal(err)
	}
	return spec
}

func run(b testing.TB, members string, input backtest.Input) *backtest.Result {
	result, err := backtest.Run(b.Context(), decode(b, members), input, nil)
	if err != nil {
		b.Fatal(err)
	}
	return result
}

func BenchmarkRun(b *testing.B) {
	for _, work := range []struct {
		name, spec string
		bars       int
	}{
		{"single", timedStrategy + timedSize, 1_000_000},
		{"sweep", timedStrategy + timedSize + timedSweep, 100_000},
		{"sweepWithRisk", timedStrategy + `"size": {"riskPct": 0.1}, "stop": {"atr": 3, "trailing": true}, ` +
			timedSweep, 100_000},
	} {
		b.Run(work.name, func(b *testing.B) {
			input := minutes(work.bars)
			b.ReportAllocs()
			for b.Loop() {
				run(b, work.spec, input)
			}
		})
	}
}
