//go:build reference

package e2e

import (
	"fmt"
	"math"
	"path"
	"strings"
	"testing"
	"time"
)

func TestBacktestsOfBarFilesMatchBacktestingPy(t *testing.T) {
	t.Parallel()
	var reference struct{ Cases []object }
	if readReference(t, "bars/backtests.json", &reference); len(reference.Cases) != 9 {
		t.Fatalf("there are %d cases", len(reference.Cases))
	}
	const data = referenceData + "bars/series"
	s := start(t, "serve", "--data", data)
	for _, c := range reference.Cases {
		t.Run(c["name"].(string), func(t *testing.T) {
			spec := referenceSpec(c)
			got := s.tool(t, "run_backtest", object{"spec": spec, "maxTrades": 10_000}).ok()
			hasValues(t, got.at(""), referenceValues(c))
			printed := run(t, "", "backtest", writeFile(t, t.TempDir(), "backtest.yaml", asJSON(t, spec)), "--data",
				data, "--json", "--no-report").printed(t)
			sameJSON(t, "the command's result", decode(t, printed), got.at(""))
		})
	}
}

func referenceSpec(c object) object {
	p := c["params"].(object)
	symbol, timeframe, _ := strings.Cut(strings.TrimSuffix(path.Base(c["series"].(string)), ".csv"), "_")
	spec := smaCross(symbol, timeframe, object{
		"indicators": object{
			"fast": object{"type": "sma", "length": p["fast"]}, "slow": object{"type": "sma", "length": p["slow"]},
		},
		"size": object{"units": p["size"]}, "cash": p["cash"], "costs": object{
			"commissionPct": 100 * p["commission"].(float64),
		},
	})
	if p["allow_short"] == true {
		spec["short"] = object{"entry": "crossunder(fast, slow)", "exit": "crossover(fast, slow)"}
	}
	if stop, ok := p["stop_loss"].(float64); ok {
		spec["stop"], spec["target"] = object{"percent": 100 * stop},
			object{"percent": 100 * p["take_profit"].(float64)}
	}
	return spec
}

func referenceValues(c object) object {
	want := object{
		"summary.bars": c["bars"], "summary.trades": c["trade_count"], "summary.finalEquity": c["final_equity"],
		"summary.maxDrawdownPct": fourDecimals(c["max_drawdown_pct"]),
		"summary.winRatePct":     fourDecimals(c["win_rate_pct"]),
	}
	stamp := func(seconds any) string { return time.Unix(int64(seconds.(float64)), 0).UTC().Format(time.RFC3339) }
	for i, trade := range c["trades"].([]any) {
		size := dig(trade, "size").(float64)
		for member, value := range (object{
			"entryTime": stamp(dig(trade, "entry_time")), "exitTime": stamp(dig(trade, "exit_time")),
			"entryPrice": dig(trade, "entry_price"), "exitPrice": dig(trade, "exit_price"), "pnl": dig(trade, "pnl"),
			"quantity": math.Abs(size), "side": map[bool]string{true: "long", false: "short"}[size > 0],
			"exitReason": strings.NewReplacer("_l", "L", "_p", "P").Replace(dig(trade, "exit_reason").(string)),
		}) {
			want[fmt.Sprintf("trades.%d.%s", i, member)] = value
		}
	}
	return want
}

// fourDecimals is a percentage as a reply gives it. The backtest package's own test compares the unrounded figures.
func fourDecimals(pct any) float64 { return math.RoundToEven(pct.(float64)*1e4) / 1e4 }
