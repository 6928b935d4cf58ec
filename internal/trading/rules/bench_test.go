package rules_test

import (
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/rules"
)

// BenchmarkPortfolio evaluates a rule on 500 symbols of 5,000 bars.
func BenchmarkPortfolio(b *testing.B) {
	markets := make([]*rules.Market, 500)
	for i := range markets {
		markets[i] = rules.NewMarket("X", randomWalk(uint64(i), 5000, api.Day), daily, nil)
	}
	for name, rule := range map[string]*rules.Rule{
		"signal":  must(outputs.Condition("x", "rsi(close, 2) < 10 and close > sma(close, 200)")),
		"rank":    must(outputs.Number("x", "close / close[126]")),
		"weight":  must(outputs.Number("x", "1 / stddev(close / close[1], 60)")),
		"channel": must(outputs.Condition("x", "close > highest(high, 20)[1]")),
		"weekday": must(outputs.Condition("x", "weekday == 1")),
	} {
		b.Run(name, func(b *testing.B) {
			e := rules.NewEvaluator()
			for b.Loop() {
				for _, market := range markets {
					e.Reset(market)
					e.Bind(rule)
				}
			}
		})
	}
}

// BenchmarkAlerts judges ten rules at the last bar of each of 1,000 symbols.
func BenchmarkAlerts(b *testing.B) {
	var alerts []*rules.Rule
	for _, text := range []string{
		"rsi(14) < 30", "rsi(2) < 10 and close > sma(200)", "crossover(ema(12), ema(26))", "macd().hist > 0",
		"close > highest(high, 20)[1]", "volume > 2 * sma(volume, 20)", "zscore(close, 20) < -2",
		"close < bbands().lower", "adx().adx > 25", "high - low > 2 * atr(14)",
	} {
		alerts = append(alerts, must(outputs.Condition("x", text)))
	}
	markets, bars := make([]*rules.Market, 1000), rules.NeedsOf(daily, alerts...).WarmUp+1
	for i := range markets {
		markets[i] = rules.NewMarket("X", randomWalk(uint64(i), bars, api.Day), daily, nil)
	}
	e := rules.NewEvaluator()
	for b.Loop() {
		for _, market := range markets {
			e.Reset(market)
			for _, alert := range alerts {
				e.Last(alert)
			}
		}
	}
}

// BenchmarkCombination does for one combination of a sweep all that comes before evaluating it.
func BenchmarkCombination(b *testing.B) {
	declared := rules.Declarations{
		Indicators: specs(`{"fast": {"type": "sma"}, "slow": {"type": "sma", "length": 99}}`),
	}
	for b.Loop() {
		scope := must(rules.NewScope(declared))
		rules.NeedsOf(daily, must(scope.Condition("entry", "crossover(fast, slow)")),
			must(scope.Condition("exit", "crossunder(fast, slow)")))
	}
}
