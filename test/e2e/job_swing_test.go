package e2e

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// "Scan a watchlist for RSI below 35 above the 200-day average, gather evidence, set a GTT entry with stop and target,
// draw the levels, save the layout."
func TestDayOneJob3ScanAndSetASwing(t *testing.T) {
	t.Parallel()
	t.Run("to the target", func(t *testing.T) { scanAndSetASwing(t, "229,247,229,245", 246) })
	t.Run("to the stop", func(t *testing.T) { scanAndSetASwing(t, "229,230,221,223", 222) })
}

// DIP rises from 100 to 250 and falls for ten days to 230. Its ATR is 4, so the plan is 230, 222 and 246.
// exitBar is the open, high, low and close of the day after the entry.
func scanAndSetASwing(t *testing.T, exitBar string, exitPrice int) {
	t.Parallel()
	data := writeStudyFiles(t)
	dip := dailyFile(310, 100, func(i int) float64 { return map[bool]float64{true: 0.5, false: -2}[i < 300] })
	writeFile(t, data, "DIP.csv", dip)
	writeFile(t, data, "UNWATCHED.csv", dip)
	state := t.TempDir()
	s := start(t, "serve", "--enable-write", "--data", data, "--state-dir", state)
	// Any call about the account would itself bring it up to date, so this watches the ledger's file.
	fills := func(want int) {
		ledger, err := sql.Open("sqlite", filepath.Join(state, "tickside.db"))
		if err != nil {
			t.Fatal(err)
		}
		defer ledger.Close()
		eventually(t, "the gateway books the fill by itself", func() bool {
			var count int
			return ledger.QueryRow("SELECT count(fill_id) FROM transactions").Scan(&count) == nil && count == want
		})
	}
	connect := func() assistant { return connectAssistant(t, &sdk.StreamableClientTransport{Endpoint: s.url + "/mcp"}) }

	agent := connect()
	agent.gets("add_symbols_to_portfolio", object{
		"new": true, "watchlist": true, "portID": "swings", "symbols": []string{
			"RISING", "DIP", "FALLING", "SHORT", "NOFILE",
		},
	}, nil)
	scan := agent.gets("scan_market",
		object{
			"portID": "swings", "rule": "rsi < 35 and close > trend", "indicators": object{
				"rsi": true, "trend": object{"type": "sma", "length": 200},
			},
		},
		object{"matches.0.symbol": "DIP", "matches.1": nil, "skipped.2": nil})
	// Skipped symbols are named, each with its reason.
	contains(t, asJSON(t, dig(scan, "skipped")), `"symbol":"SHORT"`, "needs 200 bars and has 30", `"symbol":"NOFILE"`,
		"no feed has")
	agent.gets("gather_all_analysis_data", object{"symbol": "DIP"}, object{
		"market.close": 230, "market.source": "files", "missing.0.part": "news",
	})
	analysis := agent.gets("analyze_stock", object{"symbol": "DIP", "riskPct": 0.5}, object{
		"timeframes.0.momentum.reading": "oversold", "plan.entryPrice": 230, "plan.stopLoss": 222,
		"plan.takeProfit": 246, "safety.passed": true,
	})
	// It waits for 228, which is 6 from the stop: 0.5% of 100000 buys 83.
	swing := object{
		"symbol": "DIP", "entryPrice": 228, "stopLoss": dig(analysis, "plan.stopLoss"),
		"takeProfit": dig(analysis, "plan.takeProfit"), "riskPct": 0.5,
	}
	agent.gets("setup_swing_trade", swing, object{"status": "accepted", "quantity": 83})
	agent.gets("get_positions", nil, object{"positions": []any{}})
	var levels []object
	for _, name := range []string{"entryPrice", "stopLoss", "takeProfit"} {
		levels = append(levels, object{"kind": "level", "price": swing[name], "text": name})
	}
	agent.gets("set_linked_symbol", object{"symbol": "DIP", "color": "Red"}, object{"panes": []string{"p1"}})
	agent.gets("draw_on_chart", object{"symbol": "DIP", "add": levels}, object{"charts": 1})
	agent.gets("save_layout", object{"name": "Swing"}, object{"savedLayouts": []string{"Default", "Swing"}})
	agent.gets("load_layout", object{"name": "Default"}, object{"layout.panes.0.symbol": "DEMO-STOCK"})
	agent.Close()

	// The exits arm after the fill, and one fires, with no agent connected.
	dip += fmt.Sprintf("%s,230,231,227,229,1000\n", studyDay(310))
	writeFile(t, data, "DIP.csv", dip)
	fills(1)
	writeFile(t, data, "DIP.csv", dip+fmt.Sprintf("%s,%s,1000\n", studyDay(311), exitBar))
	fills(2)
	agent = connect()
	agent.gets("list_gtt_orders", nil, object{
		"orders.0.status": "filled", "orders.0.filledQuantity": 83, "orders.0.averagePrice": 228,
	})
	agent.gets("get_positions", nil, object{"positions": []any{}})
	agent.gets("get_account_balances", nil, object{"cash": 100000 + 83*(exitPrice-228)})
	agent.Close()

	// The layout and its levels outlast a restart.
	s.kill()
	s = start(t, "serve", "--enable-write", "--data", data, "--state-dir", state)
	connect().gets("load_layout", object{"name": "Swing"}, object{
		"layout.panes.0.symbol": "DIP", "drawings.0.price": 228, "drawings.1.price": 222, "drawings.2.price": 246,
		"drawings.3": nil,
	})
}
