//go:build reference

package backtest_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/barfile/barfiletest"
)

const referenceBars = "../../../../shared/reference/bars/"

type referenceTrade struct {
	EntryTime             int64   `json:"entry_time"`
	ExitTime              int64   `json:"exit_time"`
	EntryPrice            float64 `json:"entry_price"`
	ExitPrice             float64 `json:"exit_price"`
	ExitReason            string  `json:"exit_reason"`
	Size, Commission, Pnl float64
	Flags                 []string
}

type referenceCase struct {
	Name, Series string
	Params       struct {
		Fast, Slow, Size, Cash, Commission float64
		AllowShort                         bool    `json:"allow_short"`
		StopLoss                           float64 `json:"stop_loss"`
		TakeProfit                         float64 `json:"take_profit"`
	}
	FinalEquity    float64         `json:"final_equity"`
	MaxDrawdownPct float64         `json:"max_drawdown_pct"`
	WinRatePct     float64         `json:"win_rate_pct"`
	SharpePerBar   float64         `json:"sharpe_per_bar"`
	OpenPosition   *referenceTrade `json:"open_position"`
	Trades         []referenceTrade
}

func (c *referenceCase) spec() string {
	p := c.Params
	spec := longCross +
		fmt.Sprintf(`"indicators": {"fast": {"type": "sma", "length": %v}, "slow": {"type": "sma", "length": %v}},
		"size": {"units": %v}, "cash": %v, "costs": {"commissionPct": %v}, `, p.Fast, p.Slow, p.Size, p.Cash,
			100*p.Commission)
	if p.AllowShort {
		spec += shortCross
	}
	if p.StopLoss > 0 {
		spec += fmt.Sprintf(`"stop": {"percent": %v}, "target": {"percent": %v}`, 100*p.StopLoss, 100*p.TakeProfit)
	}
	return spec
}

func sameEntry(t *testing.T, got api.OpenTrade, want referenceTrade) {
	t.Helper()
	if got.EntryTime.Unix() != want.EntryTime || got.Quantity != math.Abs(want.Size) ||
		(got.Side == api.Long) != (want.Size > 0) || got.EntryPrice != want.EntryPrice {
		t.Fatalf("got the entry %+v, want %+v", got, want)
	}
}

func TestAgainstBacktestingPy(t *testing.T) {
	text, err := os.ReadFile(referenceBars + "backtests.json")
	if err != nil {
		t.Fatal(err)
	}
	var reference struct{ Cases []referenceCase }
	if err := json.Unmarshal(text, &reference); err != nil || len(reference.Cases) != 9 {
		t.Fatalf("read %d cases: %v", len(reference.Cases), err)
	}
	reasons := map[string]api.ExitReason{
		"signal": api.ExitSignal, "stop_loss": api.ExitStopLoss, "take_profit": api.ExitTakeProfit,
	}
	for _, c := range reference.Cases {
		t.Run(c.Name, func(t *testing.T) {
			file, err := barfiletest.ReadFile(referenceBars+c.Series, barfile.Options{})
			if err != nil {
				t.Fatal(err)
			}
			result := run(t, c.spec(), stock(file.Bars))
			if len(result.Trades) != len(c.Trades) || (result.OpenPosition == nil) != (c.OpenPosition == nil) {
				t.Fatalf("%d trades and open %v, want %d and %v", len(result.Trades), result.OpenPosition,
					len(c.Trades), c.OpenPosition)
			}
			both := 0
			for i, want := range c.Trades {
				got := result.Trades[i]
				sameEntry(t, got.OpenTrade, want)
				if got.ExitTime.Unix() != want.ExitTime || got.ExitReason != reasons[want.ExitReason] ||
					math.Abs(got.Pnl-want.Pnl) > 1e-6 {
					t.Fatalf("trade %d is %+v, want %+v", i, got, want)
				}
				near(t, "the exit price", got.ExitPrice, want.ExitPrice, 1e-9)
				near(t, "the commission", got.Commission, want.Commission, 1e-9)
				if slices.Contains(want.Flags, "both_touched") {
					both++
				}
			}
			if c.OpenPosition != nil {
				sameEntry(t, *result.OpenPosition, *c.OpenPosition)
			}
			s := result.Summary
			near(t, "the final equity", s.FinalEquity, c.FinalEquity, 1e-9)
			near(t, "the drawdown", s.MaxDrawdownPct, c.MaxDrawdownPct, 1e-6)
			near(t, "the win rate", *s.WinRatePct, c.WinRatePct, 1e-6)
			near(t, "Sharpe by the bar", *s.Sharpe/math.Sqrt(*s.BarsPerYear), c.SharpePerBar, 1e-6)
			near(t, "bothTouched", float64(s.BothTouched), float64(both), 0)
		})
	}
}

func TestFewOf200RandomWalksAreCalledSignificant(t *testing.T) {
	t.Parallel()
	checkFalseAlarms(t, 200)
}
