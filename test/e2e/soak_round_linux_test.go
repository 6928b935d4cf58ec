//go:build external

package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
)

// mixedRound leaves nothing behind but history: orders, reports and lessons. Names and arguments
// change with n, so that anything which is kept for each of them shows as growth.
func (c *soakClient) mixedRound(n int) {
	c.study(n)
	c.trade(n)
	c.keepRecords(n)
	c.blunder(n)
}

func (c *soakClient) study(n int) {
	symbol := fmt.Sprintf("DEMO-%03d", 1+n%50)
	bars := randomWalk(uint64(n), 500, 3600, 100)
	c.gets("compute", object{"bars": bars, "indicators": atDefaults(tenSeries...)}, object{"candles": 500})
	c.gets("compute", object{"bars": bars, "indicators": atDefaults(structureOutputs...)}, object{"candles": 500})
	c.gets("compute", object{
		"symbol": symbol, "timeframe": "1h", "indicators": object{
			"macd": true, "orderBlocks": true, "rsi": object{"length": 5 + n%30},
		},
	},
		object{"meta.source": "demo", "candles": 5000})

	// Its own bar file is replaced, and must be read again.
	hidden, file := filepath.Join(c.data, "."+c.name), filepath.Join(c.data, c.name+".csv")
	err := os.WriteFile(hidden, []byte(barsAsCSV(bars)), 0o600)
	if err == nil {
		err = os.Rename(hidden, file)
	}
	if err != nil {
		c.b.Error(err)
	}
	c.gets("get_quote", object{"symbols": c.name + "," + symbol}, object{
		"quotes.0.last": bars[499].Close, "quotes.1.symbol": symbol,
	})
	c.gets("get_history", object{"symbol": c.name, "frequency": "1h", "limit": 500}, object{
		"bars.0.open": bars[0].Open, "bars.499.close": bars[499].Close,
	})
	c.gets("get_history", object{
		"symbol": symbol, "frequency": fmt.Sprint(1 + n%90), "limit": 200,
	}, object{"source": "demo"})

	c.gets("scan_market", object{
		"symbols": "DEMO-FX,DEMO-GOLD,NOWHERE," + symbol, "rule": fmt.Sprintf("rsi < %d", 101+n),
		"indicators": atDefaults("rsi"),
	},
		object{"matchCount": 3, "skipped.0.symbol": "NOWHERE"})
	c.gets("run_backtest", object{
		"spec": smaCross(symbol, "1D", object{"cash": 100_000 + n}),
	}, object{"symbol": symbol})
	c.gets("run_backtest", object{"spec": object{
		"name": fmt.Sprint(c.name, n), "data": object{"symbol": "WORKED", "timeframe": "1D"}, "long": object{
			"entry": "close == 12", "exit": "close == 15",
		}, "size": object{"units": 10},
	}}, object{"summary.netPnl": 30}) // 10 × (15.5 − 12.5)
	c.gets("render_chart", object{
		"symbol": symbol, "timeframe": "4h", "indicators": atDefaults("ema", "rsi"), "width": 800 + n%100,
	}, object{"mimeType": "image/png"})
	c.gets("analyze_stock", object{"symbol": symbol, "accountKey": c.name}, object{"safety.sent": false})
	c.gets("get_option_chain", object{"symbol": "DEMO-STOCK", "expiryIndex": n % 6}, object{"multiplier": 100})
}

// trade keeps its prices far from DEMO-FX's, which is near 1.1, so that only market orders fill.
func (c *soakClient) trade(n int) {
	onAccount := func(tool string, arguments, want object) any {
		all := object{"accountKey": c.name}
		maps.Copy(all, arguments)
		return c.gets(tool, all, want)
	}
	id := func(step string) string { return fmt.Sprint(c.name, "-", step, "-", n) }

	resting := dig(onAccount("place_order", object{
		"symbol": "DEMO-FX", "side": "buy", "quantity": 1000, "type": "limit", "limitPrice": 0.5,
		"clientOrderID": id("limit"),
	},
		object{"status": "accepted"}), "orderID")
	onAccount("modify_order", object{"orderID": resting, "limitPrice": 0.51}, object{"limitPrice": 0.51})
	onAccount("cancel_order", object{"orderID": resting}, object{"orders.0.status": "cancelled"})

	entry := object{
		"symbol": "DEMO-FX", "side": "buy", "quantity": 2000, "stopLoss": 0.5, "takeProfit": 3,
		"clientOrderID": id("entry"),
	}
	onAccount("check_safety", entry, object{"passed": true})
	placed := onAccount("place_order", entry, object{"status": "filled", "protected": true})
	onAccount("place_order", entry, object{"orderID": dig(placed, "orderID")})
	onAccount("modify_position", object{"symbol": "DEMO-FX", "stopLoss": 0.6}, object{
		"quantity": 2000, "stopLoss": 0.6, "takeProfit": 3,
	})
	onAccount("close_position", object{
		"symbol": "DEMO-FX", "quantity": 1000, "clientOrderID": id("half"),
	}, object{"filledQuantity": 1000})
	onAccount("close_position", object{
		"symbol": "DEMO-FX", "clientOrderID": id("rest"),
	}, object{"filledQuantity": 1000})
	onAccount("get_positions", nil, object{"positions": []any{}})
	onAccount("get_orders", object{"status": "open"}, object{"orders": []any{}})
	onAccount("get_events", object{}, object{"more": false})
	onAccount("get_transactions", object{"newest": true}, object{"mode": "paper"})
	onAccount("get_account_balances", nil, object{"marginUsed": 0})
}

func (c *soakClient) keepRecords(n int) {
	name := fmt.Sprint(c.name, n)
	c.gets("add_symbols_to_portfolio", object{
		"new": true, "portID": name, "symbols": []string{"DEMO-GOLD", "DEMO-COIN"},
	}, object{"rows": 2})
	c.gets("get_quote", object{"portID": name}, object{"quotes.1.symbol": "DEMO-COIN"})
	c.gets("remove_symbols_from_portfolio", object{"portID": name, "deletePortfolio": true}, nil)

	lesson := "Wait for volume, said " + name
	c.gets("save_trade_reflection", object{"symbol": c.name, "lesson": lesson}, object{"duplicate": false})
	c.gets("recall_agent_memories", object{
		"symbol": c.name, "situation": "volume " + name,
	}, object{"memories.0.lesson": lesson})

	charted := fmt.Sprintf("DEMO-%03d", 1+n%50)
	c.gets("set_layout", object{
		"layout": object{"panes": []object{{"symbol": charted, "indicators": object{"rsi": object{"length": 2 + n}}}}},
	}, object{"layout.panes.0.symbol": charted})
	c.gets("draw_on_chart", object{"symbol": c.name, "add": []object{{"id": c.name, "kind": "level", "price": n + 1}}},
		object{"drawings.0.price": n + 1, "drawings.1": nil})
	c.gets("save_layout", object{"name": c.name}, object{"name": c.name})
	c.gets("load_layout", object{"name": c.name}, object{"layoutName": c.name})
}

func (c *soakClient) blunder(n int) {
	unknown := fmt.Sprint("nothing", n)
	c.gets("get_quote", object{"symbols": unknown}, object{"code": "unknown_symbol"})
	c.gets("get_history", object{
		"symbol": "DEMO-FX", "frequency": "1h", unknown: true,
	}, object{"code": "invalid_argument"})
	c.gets("compute", object{
		"symbol": "DEMO-FX", "timeframe": "1h", "indicators": atDefaults(unknown),
	}, object{"code": "invalid_argument"})
	c.gets("load_layout", object{"name": unknown}, object{"code": "not_found"})
	c.gets("place_order", object{
		"accountKey": c.name, "symbol": "DEMO-FX", "side": "buy", "lots": 1000, "clientOrderID": c.name + unknown,
	}, object{"code": "risk_rejected"})
}
