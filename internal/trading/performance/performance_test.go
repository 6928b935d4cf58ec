package performance_test

import (
	"encoding/json"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/performance"
)

func expect(t *testing.T, value any, want string) {
	t.Helper()
	if got, err := json.Marshal(value); string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestAWorkedSummary(t *testing.T) {
	trade := func(symbol string, pnl float64, r *float64) api.BacktestTrade {
		return api.BacktestTrade{OpenTrade: api.OpenTrade{Symbol: symbol, Pnl: pnl, RMultiple: r, Commission: 1}}
	}
	trades := []api.BacktestTrade{trade("A", -100, new(-1.0)), trade("B", 300, new(2.0)), trade("A", 10, nil)}
	// Over two years of 365.25 days, 1,000 falls by 10% and grows to 1,210, which is 10% a year.
	const year = 31_557_600
	summary := performance.Summarise(trades, []int64{0, year, 2 * year}, []float64{1000, 900, 1210})
	performance.RounderFor(1e5).Summary(&summary)
	// The returns are -0.1 and 0.3444: their mean is 0.1222, their deviation 0.3143, and the downside's 0.0707.
	expect(t, summary.Performance, `{"trades":3,"netPnl":210,"finalEquity":1210,"returnPct":21,"cagrPct":10,`+
		`"buyAndHoldPct":null,"winRatePct":66.6667,"profitFactor":3.1,"expectancy":70,"maxDrawdownPct":10,`+
		`"sharpe":0.3889,"sortino":1.7285,"calmar":1,"exposurePct":0}`)
	expect(t, []any{summary.AverageR, summary.Commission}, `[0.5,3]`)
	expect(t, performance.BySymbol(trades, []api.OpenTrade{{Symbol: "A", Pnl: 5}}),
		`[{"symbol":"B","trades":1,"netPnl":300,"winRatePct":100,"profitFactor":null},`+
			`{"symbol":"A","trades":2,"netPnl":-85,"winRatePct":50,"profitFactor":0.1}]`)
}

func TestOneReturnGivesNoRatio(t *testing.T) {
	summary := performance.Summarise(nil, []int64{0, 86_400}, []float64{1000, 999})
	expect(t, []any{summary.Sharpe, summary.Sortino}, `[null,null]`)
}

func TestAPeriodRunsFromTheCloseBeforeIt(t *testing.T) {
	dates := []calendar.Date{
		calendar.NewDate(2023, 12, 1), calendar.NewDate(2023, 12, 29), calendar.NewDate(2024, 1, 2),
		calendar.NewDate(2024, 3, 1),
	}
	equity, dateOf := []float64{100, 110, 99, 132}, func(i int) calendar.Date { return dates[i] }
	expect(t, performance.Yearly(equity, []float64{5, 4, 4, 5}, dateOf),
		`[{"year":2023,"returnPct":10,"benchmarkPct":-20},{"year":2024,"returnPct":20,"benchmarkPct":25}]`)
	if months := performance.Returns(performance.Month, equity, dateOf); len(months) != 3 || *months[1].Pct != -10 {
		t.Errorf("got %v", months)
	}
}
