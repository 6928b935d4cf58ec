package e2e

import (
	"fmt"
	"testing"
)

func prioritise(t *testing.T, s *server, commands ...string) {
	t.Helper()
	s.tool(t, "save_layout", object{"name": "Sources", "commands": commands}).ok()
	s.tool(t, "load_layout", `{"name":"Sources"}`).ok().shows(object{"commands": commands})
}

func TestSourcePriorityReordersEveryReadInEveryProcess(t *testing.T) {
	t.Parallel()
	data, state := t.TempDir(), t.TempDir()
	bars := dailyFile(310, 100, func(int) float64 { return 0.5 })
	writeFile(t, data, "DEMO-STOCK.csv", bars)
	writeFile(t, data, "MINE.csv", bars)
	flags := []string{"serve", "--enable-write", "--data", data, "--state-dir", state}
	s, other := start(t, flags...), start(t, flags...)
	const stock = `{"symbols":"DEMO-STOCK"}`
	answers := func(s *server, feed string) {
		t.Helper()
		for _, c := range [][3]string{
			{"get_quote", stock, "quotes.0.source"},
			{"get_history", `{"symbol":"DEMO-STOCK","frequency":"1D"}`, "source"},
			{"compute", `{"symbol":"DEMO-STOCK","timeframe":"1D","indicators":{"rsi":true}}`, "meta.source"},
			{"scan_market", stock, "matches.0.source"},
			{"run_backtest", `{"config":"ema-cross"}`, "source"},
			{"gather_all_analysis_data", `{"symbol":"DEMO-STOCK"}`, "market.source"},
		} {
			s.tool(t, c[0], c[1]).ok().shows(object{c[2]: feed})
		}
	}
	answers(other, "files")
	prioritise(t, s, "SourcePriority demo High")
	answers(s, "demo")
	eventually(t, "the other process follows", func() bool {
		return other.tool(t, "get_quote", stock).at("quotes.0.source") == "demo"
	})
	s.tool(t, "load_layout", `{"name":"Default"}`).ok().shows(object{"sourcePriorities": object{"demo": "High"}})
	s.kill()

	s = start(t, flags...)
	answers(s, "demo")
	prioritise(t, s, "SourcePriority files High")
	answers(s, "files")
	prioritise(t, s, "SourcePriority demo Normal", "SourcePriority files Low")
	s.tool(t, "get_quote", `{"symbols":"DEMO-STOCK,MINE"}`).ok().shows(object{
		"quotes.0.source": "demo", "quotes.1.source": "files",
	})
	prioritise(t, s, "SourcePriority demo Low", "SourcePriority files Never")
	s.tool(t, "get_quote", `{"symbols":"MINE"}`).fails(404, "unknown_symbol", "SourcePriority files Normal")
	s.tool(t, "enum_symbols", `{"query":"MINE"}`).ok().shows(object{"symbols": []any{}})

	start(t, "serve", "--enable-write", "--state-dir", state).tool(t, "load_layout", `{"name":"Sources"}`).ok().
		shows(object{
			"commands": []string{"SourcePriority demo Low"}, "skipped": []string{"SourcePriority files Never"},
		})
}

// The file has the stock at 5000, far above the demo market, whose prices would fire the stop and the trigger at once.
func TestSourcePriorityNeverReachesOrdersStopsOrTriggers(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	bars := "time,open,high,low,close,volume\n"
	trade := func(day int, low float64) {
		bars += fmt.Sprintf("2024-01-%02d,5000,5000,%[2]v,%[2]v,1000\n", day, low)
		writeFile(t, data, "DEMO-STOCK.csv", bars)
	}
	trade(2, 5000)
	trade(3, 5000)
	s := start(t, "serve", "--enable-write", "--data", data)
	prioritise(t, s, "SourcePriority files Never")
	s.tool(t, "get_quote", `{"symbols":"DEMO-STOCK"}`).ok().shows(object{"quotes.0.source": "demo"})

	s.tool(t, "place_order",
		`{"symbol":"DEMO-STOCK","side":"buy","quantity":1,"stopLoss":4900}`).ok().shows(object{"status": "filled"})
	s.tool(t, "place_gtt_order", `{"symbol":"DEMO-STOCK","side":"buy","quantity":2,"triggerPrice":4800}`).ok()
	s.tool(t, "get_positions", "").ok().shows(object{
		"positions.0.quantity": 1, "positions.0.averagePrice": 5000, "positions.0.stopLoss": 4900,
	})
	s.tool(t, "get_account_balances", "").ok().shows(object{"equity": 100000})

	holds := func(quantity any) func() bool {
		return func() bool { return s.tool(t, "get_positions", "").ok().at("positions.0.quantity") == quantity }
	}
	trade(4, 4850)
	eventually(t, "the file's price fires the stop", holds(nil))
	s.tool(t, "get_account_balances", "").ok().shows(object{"cash": 99900})
	trade(5, 4790)
	eventually(t, "the file's price fires the trigger", holds(2.0))
	s.tool(t, "get_positions", "").ok().shows(object{"positions.0.averagePrice": 4800})
}
