package backtest_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/actions"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/barfile"
)

func dayOf(bar int64) int64 { return firstDay + bar*api.Day }

func TestADividendGoesToWhoeverHeldTheNightBefore(t *testing.T) {
	input := daily("50 1", "50 2", "50 3", "48 4", "48 5", "48 6")
	input.Markets[0].Actions = []api.CorporateAction{{Time: dayOf(3), Dividend: 2}}
	for rules, want := range map[string]struct {
		story     string
		dividends float64
	}{
		`"long": {"entry": "volume == 1"}`:                        {"long 10 1@50 open 0", 20},
		`"short": {"entry": "volume == 1"}`:                       {"short 10 1@50 open 0", -20},
		`"long": {"entry": "volume == 1", "exit": "volume == 3"}`: {"long 10 1@50 3@48 signal 0", 20},
		`"long": {"entry": "volume == 1", "exit": "volume == 2"}`: {"long 10 1@50 2@50 signal 0", 0},
		`"long": {"entry": "volume == 3"}`:                        {"long 10 3@48 open 0", 0},
	} {
		result := run(t, rules+`, "size": {"units": 10}`, input)
		s := result.Summary
		if got := story(result); got != want.story || s.Dividends != want.dividends || s.NetPnl != 0 ||
			s.MaxDrawdownPct != 0 || *s.BuyAndHoldPct != 0 {
			t.Errorf("%s: got %s, %+v", rules, got, s)
		}
	}
}

func TestBuyAndHoldReinvestsDividends(t *testing.T) {
	input := daily("100 1", "80 1", "160 1")
	input.Markets[0].Actions = []api.CorporateAction{{Time: dayOf(1), Dividend: 20}, {Time: dayOf(3), Dividend: 9}}
	// The 20 buys a quarter of a share, and 1.25 shares end at 200.
	if got := *run(t, `"long": {"entry": "false"}`, input).Summary.BuyAndHoldPct; got != 100 {
		t.Errorf("got %v%%, want 100%%", got)
	}
}

func TestAStopAndASizeScaleThroughASplit(t *testing.T) {
	// As traded, the prices were 90, 90, 90, and after a 3-for-2 split 60 and 53.
	input := daily("60 1", "60 2", "60 3", "60 4", "60 60 53 53 5")
	input.Markets[0].Actions = []api.CorporateAction{{Time: dayOf(3), Split: 1.5}}
	result := run(t, `"long": {"entry": "volume == 1"}, "stop": {"percent": 10}, "size": {"units": 10}`, input)
	if got := story(result); got != "long 10 1@90 4@54 stopLoss -90" || result.Trades[0].SplitRatio != 1.5 {
		t.Errorf("got %s, %+v", got, result.Trades)
	}
}

// withSplits turns bars into the raw prices of a stock that split a few times, with one kind of evidence or both.
func withSplits(random *rand.Rand, bars indicators.Bars) *barfile.File {
	ratios := []float64{2, 3, 4, 7, 10, 50, 1.5, 1.25, 4.0 / 3, 2.5, 0.5, 1.0 / 3, 0.1, 0.04, 2.0 / 3}
	file := &barfile.File{Decimals: 8, Splits: make([]float64, bars.Len()), AdjustedClose: bars.Close}
	for range 1 + random.IntN(2) {
		file.Splits[1+random.IntN(bars.Len()-1)] = ratios[random.IntN(len(ratios))]
	}
	for i := range bars.Len() {
		bar, shares := bars.At(i), 1.0
		for _, split := range file.Splits[i+1:] {
			if split != 0 {
				shares *= split
			}
		}
		file.Bars.Append(indicators.Bar{
			Time: bar.Time, Open: bar.Open * shares, High: bar.High * shares, Low: bar.Low * shares,
			Close: bar.Close * shares, Volume: bar.Volume / shares,
		})
	}
	switch random.IntN(3) {
	case 0:
		file.Splits = nil
	case 1:
		file.AdjustedClose = nil
	}
	return file
}

func TestASplitChangesNoSignalAndNoReturn(t *testing.T) {
	// With this much cash, a share of the dearest stock is 0.003% of a position.
	const cash, tolerancePct = `"cash": 1e10, `, 0.01
	strategies := []string{
		`"indicators": {"fast": {"type": "ema", "length": 5}, "slow": {"type": "sma", "length": 20}},
			"long": {"entry": "crossover(fast, slow)"}, "short": {"entry": "crossunder(fast, slow)"}`,
		`"long": {"entry": "close > highest(high, 10)[1]"}, "stop": {"atr": 2, "trailing": true},
			"size": {"riskPct": 0.5}, "costs": {"commissionPct": 0.1}`,
		`"short": {"entry": "volume > 1.5 * volume[1] and close < close[1]"}, "stop": {"percent": 1},
			"target": {"percent": 2}`,
	}
	for seed := range uint64(150) {
		bars, rules := walk(seed, 300), cash+strategies[seed%3]
		file := withSplits(rand.New(rand.NewPCG(seed, 7)), bars)
		found := actions.Find(file)
		input := stock(found.Adjust(file.Bars, api.AdjustSplits, math.MaxInt64))
		input.Markets[0].Actions = found.Reported(firstDay, math.MaxInt64)
		want, got := run(t, rules, stock(bars)), run(t, rules, input)
		if len(want.Trades) == 0 || len(got.Trades) != len(want.Trades) || found.Gaps(file.Bars) != nil {
			t.Fatalf("seed %d: %d trades, want %d, with %+v", seed, len(got.Trades), len(want.Trades), found.List)
		}
		returnPct := func(trade api.BacktestTrade) float64 {
			return 100 * trade.Pnl / trade.Quantity / trade.EntryPrice
		}
		for i, trade := range got.Trades {
			other := want.Trades[i]
			if trade.EntryTime != other.EntryTime || trade.ExitTime != other.ExitTime ||
				trade.ExitReason != other.ExitReason || math.Abs(returnPct(trade)-returnPct(other)) > 1e-6 ||
				trade.Quantity != math.Round(trade.Quantity) {
				t.Fatalf("seed %d: trade %d is %+v, want %+v", seed, i, trade, other)
			}
		}
		figures := func(r *backtest.Result) []float64 {
			return []float64{r.Summary.ReturnPct, *r.Summary.BuyAndHoldPct, r.Summary.MaxDrawdownPct}
		}
		for i, figure := range figures(got) {
			if math.Abs(figure-figures(want)[i]) > tolerancePct {
				t.Fatalf("seed %d: got %v, want %v", seed, figures(got), figures(want))
			}
		}
	}
}
