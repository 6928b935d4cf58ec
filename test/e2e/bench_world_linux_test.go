package e2e

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/fake/oandatest"
	"github.com/tickside/tickside/internal/fake/researchtest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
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
	runID  string // of the run that a scene has left running
}

func stock(i int) string { return fmt.Sprintf("S%03d", i) }

// spare names a stock in which the world has no position, for scenes that need to have it to themselves.
func spare(i int) string { return fmt.Sprintf("T%03d", i) }

// newWorld has size stocks and size spares, each a bar file of 1,000 days, and one file of 2,000 × size minutes.
// It has up to 100 positions, ten times the default limit. It has size alerts and closed trades, 2 × size entries,
// portfolio rows and lessons, and a run that has lasted for 4 × size bars.
func newWorld(b testing.TB, seed uint64, size int) *world {
	data := b.TempDir()
	for i := range size {
		writeFile(b, data, stock(i)+".csv", barsAsCSV(randomWalk(seed+uint64(i), 1000, 86400, 150)))
		writeFile(b, data, spare(i)+".csv", barsAsCSV(randomWalk(seed+uint64(size+i), 1000, 86400, 150)))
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
	for i := range size {
		w.do("place_order", w.order(spare(i), object{"tags": []string{fmt.Sprint("setup-", i%7)}}))
		w.do("close_position", object{"symbol": spare(i), "clientOrderID": w.fresh()})
		w.do("set_alert", object{"name": stock(i), "symbols": stock(i), "rule": twentyDayHigh})
	}
	w.runThrough(data, randomWalk(seed, 100+4*size, 86400, 150))
	return w
}

// runThrough starts the run "lasting" after the first 100 bars, and waits until it has traded the rest.
func (w *world) runThrough(data string, bars []postedBar) {
	const atOnce = 100
	writeFile(w.b, data, "RUN.csv", barsAsCSV(bars[:atOnce]))
	w.do("approve_order", w.propose("start_strategy",
		object{"runID": "lasting", "spec": smaCross("RUN", "1D", nil), "capital": 100_000}))
	for written := atOnce; written < len(bars); {
		written = min(written+atOnce, len(bars))
		if err := os.Rename(writeFile(w.b, data, ".next", barsAsCSV(bars[:written])), data+"/RUN.csv"); err != nil {
			w.b.Fatal(err)
		}
		last := time.Unix(bars[written-1].Time, 0).UTC().Format(time.RFC3339)
		eventually(w.b, "the run has caught up", func() bool {
			return w.do("get_strategies", "{}").at("runs.0.lastBar") == last
		})
	}
}

// newWorldThatLosesOrders has only a server, with an account on OANDA's fake.
func newWorldThatLosesOrders(b testing.TB) *world {
	oanda := oandatest.New(b)
	oanda.Always("POST /orders", upstreamtest.DropRequest)
	keys, key := keyWithEveryScope(b)
	config := writeConfig(b, fmt.Sprintf(
		"accounts: [{key: fx, driver: oanda, url: %q, account: %s, token: %s, practice: true}]",
		oanda.URL, oandatest.Account, oandatest.Token))
	return &world{b: b, key: key, server: start(b, "serve", "--enable-write", "--keys", keys, "--config", config)}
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

func (w *world) pending() any {
	return w.propose("place_order", w.order(stock(1), object{"quantity": 20_000}))
}

// propose makes a call that needs approval on stdio, as no key may approve its own. It returns what names the request.
func (w *world) propose(tool string, arguments object) object {
	placed := w.pipe.ask(w.b, toolCall(w.b, tool, arguments))
	succeeded(w.b, placed)
	return object{"orderID": dig(decode(w.b, string(placed)), "result.structuredContent.orderID")}
}

// nextRun stops the run that the last scene left, and returns the arguments that start another on all the spares.
func (w *world) nextRun() object {
	w.do("resume_trading", "")
	if w.runID != "" {
		w.do("stop_strategy", object{"runID": w.runID})
	}
	w.runID = w.fresh()
	return object{"runID": w.runID, "spec": w.crossOver(spare), "capital": 1e6}
}

// crossOver is a strategy on all the stocks, or all the spares.
func (w *world) crossOver(symbol func(int) string) object {
	return smaCross("", "1D", object{"data": object{"symbols": many(w.size, symbol), "timeframe": "1D"}, "cash": 1e6})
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
