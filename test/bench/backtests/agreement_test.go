package backtests_test

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/backtest/backtesttest"
)

// rotationTolerance is a share of the equity. Our quantities are rounded down to a millionth, and vectorbt's are not.
const rotationTolerance = 1e-7

//go:embed testdata/vectorbt_portfolios.json
var recording []byte // made by the script beside it

func TestPortfoliosAgreeWithVectorbt(t *testing.T) {
	var recorded struct {
		Opens, Closes [][]float64
		Results       map[string]struct {
			Trades int
			Equity []float64
		}
	}
	if err := json.Unmarshal(recording, &recorded); err != nil {
		t.Fatal(err)
	}
	var input backtest.Input
	for symbol, opens := range recorded.Opens {
		var bars indicators.Bars
		for i, open := range opens {
			last := recorded.Closes[symbol][i]
			bars.Append(indicators.Bar{
				Time: weekday(i), Open: open, High: max(open, last), Low: min(open, last), Close: last,
			})
		}
		input.Markets = append(input.Markets, backtesttest.Market(fmt.Sprint("S", symbol), bars, nil))
	}
	const lastDigit = 1e-4 // of the recorded equity
	for _, work := range []struct {
		name, spec string
		tolerance  float64
	}{
		{"rotation", strings.Replace(rotation, `"top": 20`, `"top": 3`, 1), rotationTolerance},
		{"signals", sharedCash, 0},
		{"scarceCash", trending + `"cash": 3e4, "size": {"units": 100},
			"costs": {"commissionPct": 0.1, "commissionPerOrder": 1, "slippagePct": 0.05}`, 0},
	} {
		t.Run(work.name, func(t *testing.T) {
			got, want := run(t, work.spec, input), recorded.Results[work.name]
			if len(got.Trades) != want.Trades || len(got.Equity) != len(want.Equity) {
				t.Fatalf("got %d trades in %d bars, want %d in %d", len(got.Trades), len(got.Equity), want.Trades,
					len(want.Equity))
			}
			for bar, equity := range want.Equity {
				if !(math.Abs(got.Equity[bar]-equity) <= lastDigit+work.tolerance*equity) {
					t.Fatalf("the equity at bar %d is %v, want %v", bar, got.Equity[bar], equity)
				}
			}
		})
	}
}
