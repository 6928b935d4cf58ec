package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// barsWith is a file of flat daily bars from Monday 8 January 2024. Each row is a price, then the other columns.
func barsWith(columns string, rows ...string) string {
	text := "date,open,high,low,close," + columns + "\n"
	for i, row := range rows {
		price, rest, _ := strings.Cut(row, ",")
		text += fmt.Sprintf("2024-01-%02d%s,%s\n", 8+i, strings.Repeat(","+price, 4), rest)
	}
	return text
}

func TestAnalysisIsAdjustedForSplitsOnce(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	// A dividend of 3 on Tuesday, and a 3-for-1 split on Thursday.
	writeFile(t, data, "RAW.csv", barsWith("volume,dividend amount,split coefficient",
		"300,10,0,1", "297,10,3,1", "330,10,0,1", "110,30,0,3", "121,30,0,1"))
	writeFile(t, data, "ADJUSTED.csv", barsWith("Volume,Dividends,Stock Splits",
		"100,30,0,0", "99,30,1,0", "110,30,0,0", "110,30,0,3", "121,30,0,0"))
	implied := writeFile(t, data, "IMPLIED.csv", barsWith("volume,Adj Close",
		"300,10,99", "297,10,99", "330,10,110", "110,30,110", "121,30,121"))
	s := start(t, "serve", "--data", data)
	for _, symbol := range []string{"RAW", "ADJUSTED", "IMPLIED"} {
		history := func(timeframe, adjust string) reply {
			return s.tool(t, "get_history", object{"symbol": symbol, "timeframe": timeframe, "adjust": adjust}).ok()
		}
		history("1D", "").shows(object{"bars.0.close": 100, "bars.0.volume": 30, "warnings": nil})
		history("1D", "none").shows(object{"bars.0.close": 300, "bars.0.volume": 10, "warnings": nil})
		history("1D", "all").shows(object{"bars.0.close": 99, "bars.4.close": 121})
		history("1W", "").shows(object{"bars.0.open": 100, "bars.0.high": 121, "bars.0.low": 99, "bars.0.volume": 150})
		for adjust, want := range map[string]float64{"splits": 108, "none": 231.6} {
			s.tool(t, "compute", object{
				"symbol": symbol, "timeframe": "1D", "adjust": adjust, "last": 1,
				"indicators": object{"sma": object{"length": 5}},
			}).ok().shows(object{"sma.0": want})
			s.tool(t, "scan_market", object{"symbols": symbol, "rule": "close > close[4]", "adjust": adjust}).ok().
				shows(object{"matchCount": map[string]int{"splits": 1}[adjust]})
		}
	}
	// A scan of a past day sees the price of that day.
	s.tool(t, "scan_market", `{"symbols":"RAW","end":"2024-01-10"}`).ok().shows(object{"matches.0.close": 330})
	s.tool(t, "run_backtest", `{"spec":{"data":{"symbol":"RAW","timeframe":"1D"},"long":{"entry":"true"}}}`).ok().
		shows(object{ // 336 shares at 297 become 1,008 at 121
			"summary.netPnl": 22176, "openPosition.quantity": 336, "openPosition.splitRatio": 3, "summary.dividends": 0,
		})
	got := succeeds(t, "compute", implied, "sma:length=5", "--json", "--last", "1")
	hasMembers(t, decode(t, got.stdout), object{"sma.0": 108})
}

func TestAGapThatMayBeASplitIsInEveryReplyThatSpansIt(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	file := writeFile(t, data, "GAP.csv", flatDailyBars(200, 202, 101, 102, 103, 104, 105))
	s := start(t, "serve", "--data", data)
	const warning = "GAP opens -50% from its previous close on 2024-01-10"
	backtest := `{"spec":{"data":{"symbol":"GAP","timeframe":"1D"%s},"long":{"entry":"true"}}}`
	for tool, arguments := range map[string]string{
		"get_history":              `{"symbol":"GAP","timeframe":"1W"}`,
		"compute":                  `{"symbol":"GAP","timeframe":"1D","indicators":{"sma":{"length":3}}}`,
		"scan_market":              `{"symbols":"GAP","rankBy":"close / close[6]"}`,
		"gather_market_data":       `{"symbol":"GAP"}`,
		"gather_all_analysis_data": `{"symbol":"GAP"}`,
		"analyze_stock":            `{"symbol":"GAP"}`,
		"run_backtest":             fmt.Sprintf(backtest, ""),
	} {
		contains(t, tool+asJSON(t, s.tool(t, tool, arguments).ok().at("warnings")), warning)
	}
	contains(t, asJSON(t, s.post(t, "/mcp", toolCall(t, "render_chart", object{"symbol": "GAP", "timeframe": "1D"})).
		at("result.content")), warning)
	contains(t, succeeds(t, "compute", file, "sma:length=3", "--json").stdout, warning)
	s.tool(t, "get_history", `{"symbol":"GAP","timeframe":"1D","limit":5}`).ok().shows(object{"warnings": nil})
	s.tool(t, "run_backtest", fmt.Sprintf(backtest, `,"start":"2024-01-12"`)).ok().shows(object{"warnings": nil})
}

func TestTheDeskFollowsASplitAndADividend(t *testing.T) {
	t.Parallel()
	data, rows := t.TempDir(), []string{"100,0,1", "101,0,1", "102,0,1"}
	add := func(more ...string) {
		rows = append(rows, more...)
		for _, name := range []string{"HELD.csv", "LATER.csv"} {
			writeFile(t, data, name, barsWith("dividend,split", rows...))
		}
	}
	add()
	s := start(t, "serve", "--enable-write", "--data", data)
	s.tool(t, "place_order", `{"symbol":"HELD","side":"buy","quantity":101,"stopLoss":90,"takeProfit":150}`).ok()
	s.tool(t, "place_order",
		`{"symbol":"HELD","side":"sell","quantity":20,"type":"limit","limitPrice":120,"tif":"gtc"}`).ok()
	// This one fills and splits between two reads.
	s.tool(t, "place_order",
		`{"symbol":"LATER","side":"buy","quantity":100,"type":"limit","limitPrice":99,"stopLoss":90,"tif":"gtc"}`).ok()
	add("99,0,1", "66,0,1.5", "63,3,1")
	s.tool(t, "get_positions", `{"symbol":"HELD","forceRefresh":true}`).ok().shows(object{
		"positions.0.quantity": 151, "positions.0.stopLoss": 60, "positions.0.takeProfit": 100,
		"positions.0.protected": true,
	})
	s.tool(t, "get_positions", `{"symbol":"LATER"}`).ok().shows(object{
		"positions.0.quantity": 150, "positions.0.stopLoss": 60, "positions.0.protected": true,
	})
	s.tool(t, "get_orders", `{"status":"open"}`).ok().shows(object{"orders.0.quantity": 30, "orders.0.limitPrice": 80})
	s.tool(t, "get_account_balances", `{}`).ok().shows(object{"equity": 100000 - 101*3})
	s.tool(t, "system_status", `{}`).shows(object{"halted": false})
	contains(t, asJSON(t, s.tool(t, "get_transactions", `{}`).ok().at("transactions")),
		`"commission":-453,"reason":"dividend"`)
	add("59,0,1")
	s.tool(t, "get_positions", `{"forceRefresh":true}`).ok().shows(object{"positions.0": nil})
}

func TestYahoosActionsAreUsedAndKept(t *testing.T) {
	t.Parallel()
	f, state := newPublicFeeds(t), t.TempDir()
	daysAgo := func(days int) int64 { return time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -days).Unix() }
	f.yahoo.Do(func() {
		f.listings["AAPL"].Splits = map[int64][2]float64{daysAgo(20): {4, 1}}
		f.listings["AAPL"].Dividends = map[int64]float64{daysAgo(40): 2}
	})
	call := func(tool, arguments string) any {
		return decode(t, succeeds(t, "call", tool, arguments, "--json", "--config", f.config, "--state-dir",
			state).stdout)
	}
	for range 2 { // the second time from the bar store
		hasMembers(t, call("run_backtest",
			`{"spec":{"data":{"symbol":"AAPL","timeframe":"1D"},"long":{"entry":"true"},"size":{"units":10}}}`),
			object{"summary.dividends": 20, "summary.buyAndHoldPct": 1})
	}
	data := t.TempDir()
	succeeds(t, "download", "AAPL", "--timeframe", "1D", "--data", data, "--config", f.config, "--state-dir", state)
	saved := succeeds(t, "call", "get_history", `{"symbol":"AAPL","timeframe":"1D","adjust":"all","limit":60}`,
		"--json", "--data", data)
	hasMembers(t, decode(t, saved.stdout), object{"source": "files", "bars.0.close": 198, "warnings": nil})
	for _, timeframe := range []string{"1D", "1W", "1h"} {
		for adjust, want := range map[string]int{"none": 800, "splits": 200, "all": 198} {
			hasMembers(t, call("get_history", asJSON(t, object{
				"symbol": "AAPL", "timeframe": timeframe, "adjust": adjust, "start": fmt.Sprint(daysAgo(60)),
				"limit": 2000,
			})), object{"bars.0.close": want})
		}
	}
}
