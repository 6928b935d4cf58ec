//go:build reference

package e2e

import (
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The right values are those of each folder's case.md and expected.json.
const reportedCases = referenceData + "../findings/cases/"

// runCase runs a command line in which "./" is the case's folder.
func runCase(t *testing.T, name string, args ...string) any {
	t.Helper()
	for i := range args {
		if file, inCase := strings.CutPrefix(args[i], "./"); inCase {
			args[i] = filepath.Join(reportedCases, name, file)
		}
	}
	return decode(t, succeeds(t, append(args, "--json")...).stdout)
}

func hasNumbers(t *testing.T, value any, tolerance float64, want map[string]float64) {
	t.Helper()
	for path, number := range want {
		if got, isNumber := dig(value, path).(float64); !isNumber || math.Abs(got-number) > tolerance {
			t.Errorf("%s is %v, want %v", path, dig(value, path), number)
		}
	}
}

func TestReportedFilesGiveTheirBars(t *testing.T) {
	t.Parallel()
	for name, series := range map[string][]string{
		"appended-rows-extra-column":      {"SBER", "1M"},
		"coinmarketcap-day-late":          {"BTC", "1D"},
		"cryptodatadownload-repeated-day": {"BTCUSDT", "1D"},
		"gbk-chinese-export":              {"000938", "1D", "--data-encoding", "gbk"},
		"history-before-1970":             {"SPX", "1D"},
		"ib-volume-minus-one":             {"EURUSD", "1m"},
		"json-bars":                       {"PAIR", "1m"},
		"suspended-day-zero-prices":       {"000938", "1D"},
		"tradestation-up-down":            {"TQQQ", "5m", "--data-timezone", "America/New_York"},
		"yfinance-range-drops-a-day":      {"CALM", "1D"},
	} {
		t.Run(name, func(t *testing.T) {
			var want struct {
				Bars        int
				First, Last object
			}
			readReference(t, "../findings/cases/"+name+"/expected.json", &want)
			asked := asJSON(t, object{"symbol": series[0], "timeframe": series[1]})
			got := runCase(t, name, append([]string{"call", "get_history", asked, "--data", "./"}, series[2:]...)...)
			bars, _ := dig(got, "bars").([]any)
			if len(bars) != want.Bars {
				t.Fatalf("%d bars, want %d", len(bars), want.Bars)
			}
			for i, bar := range map[int]object{0: want.First, len(bars) - 1: want.Last} {
				key := "timestamp"
				if len(bar["time"].(string)) == len(time.DateOnly) {
					key = "date"
				}
				bar[key] = bar["time"]
				delete(bar, "time")
				hasMembers(t, bars[i], bar)
			}
		})
	}
}

func TestReportedBacktestsGiveTheirResults(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, config string
		want         map[string]float64
	}{
		{"btc-whole-coins", "./test.yaml", map[string]float64{"summary.returnPct": 14.75}},
		{"btc-whole-coins", "./small.yaml", map[string]float64{"summary.returnPct": 14.75}},
		{"crossover-through-a-tie", "./test.yaml", map[string]float64{"openPosition.entryPrice": 52}},
		{"dividend-booked-as-loss", "./test.yaml",
			map[string]float64{"summary.returnPct": 0, "summary.buyAndHoldPct": 0}},
		{"negative-price-entry", "./test.yaml", map[string]float64{"summary.netPnl": 4200}},
		{"split-booked-as-loss", "./test.yaml",
			map[string]float64{"summary.netPnl": 8892, "summary.buyAndHoldPct": 8.91}},
		{"yfinance-range-drops-a-day", "./calm.yaml",
			map[string]float64{"summary.bars": 23, "summary.buyAndHoldPct": 6.75}},
		{"suspended-day-zero-prices", "./test.yaml", map[string]float64{"summary.returnPct": 11.35}},
	} {
		t.Run(c.name, func(t *testing.T) {
			hasNumbers(t, runCase(t, c.name, "backtest", c.config, "--data", "./", "--no-report"), 0.02, c.want)
		})
	}
}

func TestReportedSessionsGiveTheirBars(t *testing.T) {
	t.Parallel()
	history := func(name, arguments string, flags ...string) any {
		return runCase(t, name, append([]string{"call", "get_history", arguments, "--data", "./"}, flags...)...)
	}
	forex := history("fx-sunday-bar", `{"symbol":"EURUSD","timeframe":"1D","start":"2024-01-12"}`, "--config",
		"./fx.yaml")
	hasMembers(t, forex, object{
		"bars.0.open": 1.10209, "bars.0.close": 1.10224, "bars.1.date": "2024-01-15", "bars.1.low": 1.09828,
	})
	hasMembers(t, history("nse-bars-misaligned", `{"symbol":"INFY","timeframe":"30m"}`),
		object{"bars.0.low": 1498.6, "bars.0.close": 1503.26})
	hasMembers(t, history("nse-bars-misaligned", `{"symbol":"INFY","timeframe":"1h"}`),
		object{"bars.0.low": 1498.07, "bars.0.close": 1503.98})
	hasNumbers(t, history("coinmarketcap-day-late", `{"symbol":"BTC","timeframe":"1M","start":"2020-12-01"}`), 0.01,
		map[string]float64{"bars.0.open": 19633.77, "bars.0.close": 29001.72})
	hasMembers(t, history("tradestation-up-down", `{"symbol":"TQQQ","timeframe":"15m"}`, "--data-timezone",
		"America/New_York"), object{"bars.0.close": 65.64, "bars.1.close": 65.47})
	weeks, _ := dig(history("yahoo-extra-last-row", `{"symbol":"WK","timeframe":"1W"}`), "bars").([]any)
	if len(weeks) != 30 {
		t.Errorf("%d weeks, want 30", len(weeks))
	}
}

func TestReportedIndicatorsGiveTheirValues(t *testing.T) {
	t.Parallel()
	vwap := runCase(t, "vwap-utc-reset", "compute", "./EXT.csv", "vwap", "--last", "3", "--data-timezone",
		"America/New_York")
	hasNumbers(t, vwap, 1e-6, map[string]float64{"vwap.1": 175.946587, "vwap.2": 177.926667})
	supertrend := runCase(t, "supertrend-differs", "compute", "./SPX.csv",
		"supertrend:length=10,multiplier=3,form=tradingView", "--last", "21")
	hasNumbers(t, supertrend, 0.005, map[string]float64{
		"supertrend.value.12": 1275.53, "supertrend.value.13": 1202.54, "supertrend.direction.13": 1,
	})
}
