package e2e

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/fake/researchtest"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

// world is a server and a stdio process on one state directory, which holds size of everything.
type world struct {
	b      testing.TB
	size   int
	server *server
	pipe   *pipe
	keys   string   // the key file
	key    []string // the header that sends its one key
	flags  []string // that put another process in it
	serial int
}

func stock(i int) string { return fmt.Sprintf("S%03d", i) }

// newWorld has size bar files of 1,000 days, and one of 2,000 × size minutes. It has up to 100 positions,
// ten times the default limit, and 2 × size fills, portfolio rows and lessons.
func newWorld(b testing.TB, seed uint64, size int) *world {
	data := b.TempDir()
	for i := range size {
		writeFile(b, data, stock(i)+".csv", barsAsCSV(randomWalk(seed+uint64(i), 1000, 86400, 150)))
	}
	writeFile(b, data, "LONG.csv", barsAsCSV(randomWalk(seed, 2000*size, 60, 150)))
	config := writeConfig(b, "limits: {maxOpenPositions: 10000, maxOrdersPerMinute: 1000000}\n"+
		"accounts: [{key: paper, driver: paper, cash: 100000000000, approval: 1000000}]\n"+
		researchtest.Config(researchtest.Serve(b, time.Now())))
	keys, key := keyWithEveryScope(b)
	// a new one is read again at each call
	if err := os.Chtimes(keys, time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		b.Fatal(err)
	}
	w := &world{
		b: b, size: size, keys: keys, key: key, flags: []string{
			"--enable-write", "--data", data, "--config", config, "--state-dir", b.TempDir(),
		},
	}
	w.server = start(b, append([]string{"serve", "--keys", keys, "--rate-limit", "1000000"}, w.flags...)...)
	w.pipe = startPipe(b, w.flags...)
	for i := range 2 * size {
		w.do("place_order", w.order(stock(i%min(size, 100)), nil))
		w.do("save_trade_reflection", object{
			"symbol": stock(i % size), "lesson": fmt.Sprint("A breakout on volume ", i, " failed at level ", i%97),
		})
	}
	w.do("add_symbols_to_portfolio", object{"new": true, "portID": "all", "items": w.rows(2 * size)})
	w.do("save_layout", object{"name": "Swing"})
	return w
}

// do makes a call that is not timed.
func (w *world) do(tool string, arguments any) reply {
	return w.server.tool(w.b, tool, arguments, w.key...).ok()
}

func (w *world) fresh() string {
	w.serial++
	return fmt.Sprint("id-", w.serial)
}

func (w *world) order(symbol string, changes object) object {
	order := object{"symbol": symbol, "side": "buy", "quantity": 1, "stopLoss": 1, "clientOrderID": w.fresh()}
	for name, value := range changes {
		order[name] = value
	}
	return order
}

// clear cancels the working entries that earlier calls left, as each adds to the cost of the next.
func (w *world) clear() {
	w.do("halt_trading", object{"reason": "A drill."})
	w.do("resume_trading", "")
}

func (w *world) resting() object {
	w.clear()
	return object{
		"orderID": w.do("place_order", w.order(stock(0), object{"type": "limit", "limitPrice": 2})).at("orderID"),
	}
}

// pending is placed on stdio, as no key may approve its own order.
func (w *world) pending() any {
	placed := w.pipe.ask(w.b, toolCall(w.b, "place_order", w.order(stock(1), object{"quantity": 20_000})))
	succeeded(w.b, placed)
	return object{"orderID": dig(decode(w.b, string(placed)), "result.structuredContent.orderID")}
}

func (w *world) rows(count int) (rows []object) {
	for i := range count {
		rows = append(rows, object{
			"sym": stock(i % w.size), "itemID": fmt.Sprint("row-", i), "qty": w.serial + 1, "paid": 150,
		})
	}
	return rows
}

func many[T any](count int, one func(i int) T) (all []T) {
	for i := range count {
		all = append(all, one(i))
	}
	return all
}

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

	"get_positions": fixed(object{}),
	"get_orders":    fixed(object{}),
	"check_safety":  func(w *world) any { return w.order(stock(0), nil) },
	"place_order":   func(w *world) any { return w.order(stock(0), nil) },
	"cancel_order":  func(w *world) any { return w.resting() },
	"modify_order":  func(w *world) any { return object{"orderID": w.resting()["orderID"], "limitPrice": 3} },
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

// eachScene passes every tool that a paper account can show, in the catalog's order.
// settle_order needs a broker's reply to be lost.
func eachScene(use func(*tools.Tool, scene)) {
	for _, tool := range tools.New(tools.Options{}).All() {
		if next, ok := scenes[tool.Name]; ok {
			use(tool, next)
		} else if tool.Name != api.SettleOrder.Name {
			use(tool, func(w *world) any { return decode(w.b, cmp.Or(tool.Example, "{}")) })
		}
	}
}

// A new tool joins the benchmark by its example, or fails here until it has a scene.
func TestEveryToolHasASceneThatCanBeRepeated(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 2)
	eachScene(func(tool *tools.Tool, next scene) {
		for range 2 {
			if got := w.server.tool(t, tool.Name, next(w), w.key...); got.status != 200 {
				t.Errorf("%s: %.300s", tool.Name, got.body)
			}
		}
	})
}
