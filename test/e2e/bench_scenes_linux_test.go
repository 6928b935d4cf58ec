package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

// scene makes what one call needs, and returns its arguments.
type scene func(w *world) any

func fixed(arguments object) scene { return func(*world) any { return arguments } }

// scenes stand in for the examples that cannot be repeated, or that do not grow with the world.
var scenes = map[string]scene{
	"compute": func(w *world) any {
		return object{
			"symbol": "LONG", "timeframe": "1m", "indicators": atDefaults(append(tenSeries, structureOutputs...)...),
			"history": 100 * w.size,
		}
	},
	"get_quote": func(w *world) any { return object{"symbols": many(w.size, stock)} },
	"get_history": func(w *world) any {
		return object{"symbol": "LONG", "frequency": "1m", "limit": 100 * w.size}
	},
	"set_alert": func(w *world) any {
		w.serial++
		return object{"name": "wide", "symbols": many(w.size, stock), "rule": fmt.Sprint("rsi(14) > 70.", w.serial)}
	},
	"analyze_portfolio": fixed(object{"portID": "all", "benchmark": stock(0)}),
	"delete_alert": func(w *world) any {
		w.do("set_alert", object{"name": "old", "symbols": stock(0), "above": 1000})
		return object{"name": "old"}
	},
	"enum_symbols":     fixed(object{}),
	"get_option_chain": func(w *world) any { return object{"symbol": "DEMO-STOCK", "strikes": min(w.size, 100)} },
	"render_chart": func(w *world) any {
		return object{
			"symbol": "LONG", "timeframe": "1m", "bars": max(200, 2*w.size),
			"indicators": atDefaults(strings.Fields("ema bbands rsi macd orderBlocks srLevels")...),
		}
	},
	"scan_market": func(w *world) any {
		return object{
			"symbols": many(w.size, stock), "rule": "rsi < 45 and close > trend", "indicators": object{
				"rsi": true, "trend": object{"type": "ema", "length": 200},
			},
		}
	},
	"run_backtest": fixed(object{
		"spec": smaCross("LONG", "1m", object{"cash": 1e6, "costs": object{"commissionPct": 0.02}}),
	}),

	"get_transactions": func(w *world) any { return object{"newest": true, "limit": w.size} },
	"get_events":       func(w *world) any { return object{"since": "0", "limit": w.size} },
	"get_audit_log":    func(w *world) any { return object{"limit": w.size} },
	"check_change":     fixed(object{"symbol": stock(0), "takeProfit": 1000}),
	"get_positions":    fixed(object{}),
	"get_orders":       fixed(object{}),
	"check_safety":     func(w *world) any { return w.order(stock(0), nil) },
	"place_order":      func(w *world) any { return w.order(stock(0), nil) },
	"cancel_order":     func(w *world) any { return w.resting() },
	"modify_order":     func(w *world) any { return object{"orderID": w.resting()["orderID"], "limitPrice": 3} },
	"modify_position": func(w *world) any {
		w.serial++
		return object{"symbol": stock(0), "takeProfit": 1000 + w.serial}
	},
	"close_position": func(w *world) any {
		return object{
			"symbol": stock(0), "quantity": w.do("place_order", w.order(stock(0), nil)).at("quantity"),
			"clientOrderID": w.fresh(),
		}
	},
	"place_gtt_order": func(w *world) any {
		w.clear()
		return w.order(stock(0), object{"triggerPrice": 2})
	},
	"setup_swing_trade": func(w *world) any {
		w.clear()
		return object{
			"symbol": stock(1), "entryPrice": 2, "stopLoss": 1, "takeProfit": 3, "quantity": 1,
			"clientOrderID": w.fresh(),
		}
	},
	"flatten": func(w *world) any {
		symbols := many(min(w.size, 100), spare)
		for _, symbol := range symbols {
			w.do("place_order", w.order(symbol, nil))
		}
		return object{"symbols": symbols}
	},
	"start_strategy": func(w *world) any { return w.nextRun() },
	"stop_strategy": func(w *world) any {
		return object{"runID": w.do("start_strategy", w.nextRun()).at("runID"), "flatten": true}
	},
	"settle_order": func(w *world) any {
		lost := w.do("place_order", w.order("EUR_USD", nil))
		return object{"orderID": lost.at("orderID"), "status": "rejected"}
	},
	"halt_trading": func(w *world) any {
		w.do("resume_trading", "")
		return object{"reason": "A drill."}
	},
	"resume_trading": func(w *world) any {
		w.do("halt_trading", object{"reason": "A drill."})
		return object{}
	},
	"approve_order": func(w *world) any {
		w.do("resume_trading", "")
		return w.pending()
	},
	"reject_order": (*world).pending,

	"get_portfolio_symbols":    fixed(object{"portID": "all", "detailed": true}),
	"add_symbols_to_portfolio": func(w *world) any { return object{"portID": "all", "items": w.rows(w.size)} },
	"remove_symbols_from_portfolio": func(w *world) any {
		w.do("add_symbols_to_portfolio", object{"portID": "all", "items": w.rows(w.size)})
		return object{"portID": "all", "itemID": many(w.size, func(i int) string { return fmt.Sprint("row-", i) })}
	},
	"save_trade_reflection": func(w *world) any {
		return object{"symbol": stock(0), "lesson": "Wait for volume, " + w.fresh()}
	},
	"delete_trade_reflection": func(w *world) any {
		saved := w.do("save_trade_reflection", object{"symbol": stock(0), "lesson": "A mistake, " + w.fresh()})
		return object{"id": saved.at("id")}
	},
	"set_layout": func(w *world) any {
		return object{
			"layout": object{
				"panes": many(min(w.size, 12), func(i int) object {
					return object{"symbol": stock(i), "indicators": atDefaults("rsi", "ema")}
				}),
			},
		}
	},
	"draw_on_chart": func(w *world) any {
		return object{
			"symbol": stock(0), "add": many(min(w.size, 100), func(i int) object {
				return object{"id": stock(i), "kind": "level", "price": 100 + i}
			}),
		}
	},
}

// byExample are the tools whose example will do: it can be repeated, and its arguments need not grow with the world.
var byExample = strings.Fields(`list_indicators metadata health get_app_version get_instrument gather_news_data
	gather_fundamentals_data gather_social_data suggest_option_trade analyze_stock gather_market_data
	gather_all_analysis_data enum_trading_accounts system_status start_trading_account stop_trading_account
	get_account_balances get_holdings list_gtt_orders get_performance get_strategies enum_portfolios get_alerts
	recall_agent_memories get_workspace get_linked_symbol get_linked_symbol_colors set_linked_symbol get_layout
	save_layout load_layout get_layout_commands set_layout_commands update_charts`)

// variant is another use of a tool, with a cost of its own.
type variant struct {
	label string
	next  scene
}

var variants = map[string][]variant{
	"run_backtest": {
		{"a sweep", sweep},
		{"a portfolio", func(w *world) any { return object{"spec": w.crossOver(stock)} }},
	},
	"analyze_portfolio": {{"a rebalance", func(w *world) any {
		targets := object{}
		for i := range min(w.size, 100) {
			targets[stock(i)] = 0.0001
		}
		return object{"accountKey": "paper", "targets": targets}
	}}},
	"get_performance": {{"tax lots", fixed(object{"lots": true})}},
	"get_strategies":  {{"one run", fixed(object{"runID": "lasting", "equity": 500})}},
}

// sweep tries 1,000 combinations over up to 100,000 bars.
func sweep(*world) any {
	return object{"spec": smaCross("LONG", "1m", object{
		"data": object{
			"symbol": "LONG", "timeframe": "1m", "to": time.Unix(walkStart+100_000*60, 0),
		}, "cash": 1e6, "holdoutPct": 0,
		"sweep": object{
			"fast.length": object{"from": 5, "to": 29}, "slow.length": object{"from": 30, "to": 225, "step": 5},
		},
	})}
}

// eachScene passes every use of every tool, in the catalog's order. It fails for a tool that has none.
func eachScene(t testing.TB, use func(*tools.Tool, variant)) {
	for _, tool := range tools.New(tools.Options{}).All() {
		next, found := scenes[tool.Name]
		switch {
		case slices.Contains(byExample, tool.Name):
			next = func(w *world) any { return decode(w.b, cmp.Or(tool.Example, "{}")) }
		case !found:
			t.Errorf("%s is not in the benchmark: add it to scenes or byExample", tool.Name)
			continue
		}
		for _, v := range append([]variant{{next: next}}, variants[tool.Name]...) {
			use(tool, v)
		}
	}
}

// worldFor returns w, unless the tool needs an order to be lost, which no paper account does.
func (w *world) worldFor(tool *tools.Tool) *world {
	if tool.Name == api.SettleOrder.Name {
		return newWorldThatLosesOrders(w.b)
	}
	return w
}

func TestEveryToolHasASceneThatCanBeRepeated(t *testing.T) {
	t.Parallel()
	paper := newWorld(t, 1, 2)
	eachScene(t, func(tool *tools.Tool, v variant) {
		w := paper.worldFor(tool)
		for range 2 {
			if got := w.server.tool(t, tool.Name, v.next(w), w.key...); got.status != 200 {
				t.Errorf("%s %s: %.300s", tool.Name, v.label, got.body)
			}
		}
	})
}
