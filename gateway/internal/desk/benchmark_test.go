package desk

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/bench"
	"github.com/tickside/tickside/internal/trading/risk"
)

// withHistory starts a paper account whose ledger and books hold that many filled orders: copies of a real one.
func withHistory(b *testing.B, orders int) *world {
	w := onPaper(b, limits(func(l *risk.Limits) { l.MaxOrdersPerMinute = 1e9 }))
	w.place("buy 1 A stopLoss=90").ok()
	const copies = `WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < ?) `
	w.must(w.store.Write(func(tx *store.Tx) error {
		for _, insert := range []string{
			`INSERT INTO orders SELECT NULL, account, hex(randomblob(7)), 'auto-' || hex(randomblob(8)), -n,
				hex(randomblob(12)), status, open, listed, gtt, body FROM copies, orders WHERE seq = 1`,
			`INSERT INTO transactions SELECT NULL, account, fill_id || -n, body
				FROM copies, transactions WHERE seq <= 2`,
			`INSERT INTO audit SELECT NULL, account, body FROM copies, audit WHERE seq <= 2`,
			`INSERT INTO paper_orders SELECT account, -n, hex(randomblob(7)), body
				FROM copies, paper_orders WHERE id = 1`,
			`INSERT INTO paper_fills SELECT account, -n, body FROM copies, paper_fills WHERE id = 1`,
		} {
			w.must(tx.Exec(copies+insert, orders))
		}
		return nil
	}))
	w.restart()
	w.holds("long 1 A 90 -")
	return w
}

func timed(total *time.Duration, work func()) {
	start := time.Now()
	work()
	*total += time.Since(start)
}

// BenchmarkTableOrders gives means of elapsed time. The two ledgers take turns, so that other work slows both alike.
func BenchmarkTableOrders(b *testing.B) {
	small, large := withHistory(b, 100), withHistory(b, 100_000)
	table := bench.NewTable(b, "orders", "Call", "100 orders in the ledger", "100,000")
	timeLists(b, table, small, large) // first, as orders lengthen the ledgers
	timeOrders(b, table, small, large)
}

// timeOrders times a market order with a stop and its exit, beside a bare sync of one page appended to a file.
func timeOrders(b *testing.B, table *bench.Table, small, large *world) {
	const roundTrips = 500
	file, err := os.Create(filepath.Join(small.dir, "sync"))
	small.must(err)
	defer file.Close()
	page := make([]byte, 4096)
	var onSmall, onLarge, sync time.Duration
	trade := func(w *world, total *time.Duration) {
		w.now = w.now.Add(time.Hour) // past the window for duplicates
		for _, order := range []string{"buy 1 A stopLoss=90 anonymous", "sell 1 A anonymous"} {
			request, err := decode[api.OrderRequest](w.spell(order))
			w.must(err)
			timed(total, func() { _, err = w.desk.PlaceOrder(context.Background(), request) })
			w.must(err)
			timed(&sync, func() {
				_, err = file.Write(page)
				w.must(err)
				w.must(file.Sync())
			})
		}
	}
	for range roundTrips {
		trade(small, &onSmall)
		trade(large, &onLarge)
	}
	onSmall, onLarge, sync = onSmall/(2*roundTrips), onLarge/(2*roundTrips), sync/(4*roundTrips)
	table.Row("`place_order`, where a bare sync takes "+bench.Time(sync), bench.Time(onSmall), bench.Time(onLarge))
	if budget := 3*sync + time.Millisecond; max(onSmall, onLarge) > budget || onLarge > onSmall*5/4 {
		b.Errorf("an order takes %v with 100 in the ledger and %v with 100,000; three syncs and 1 ms are %v",
			onSmall, onLarge, budget)
	}
}

func timeLists(b *testing.B, table *bench.Table, small, large *world) {
	const calls = 1000
	for _, c := range []struct {
		name string
		list func(*world)
	}{
		{"`get_orders`: the newest page", func(w *world) { w.orders("") }},
		{"`get_orders`: the oldest page", func(w *world) { w.orders("cursor=100") }},
		{"`get_orders` by id", func(w *world) { w.order("order-1") }},
		{"`get_orders`: those open, which are none", func(w *world) { w.orders("status=open") }},
		{"`get_orders` by a status that none has", func(w *world) { w.orders("status=rejected") }},
		{"`list_gtt_orders` by a status that no trigger has", func(w *world) { w.triggers("status=filled") }},
	} {
		var onSmall, onLarge time.Duration
		for range calls {
			timed(&onSmall, func() { c.list(small) })
			timed(&onLarge, func() { c.list(large) })
		}
		table.Row(c.name, bench.Time(onSmall/calls), bench.Time(onLarge/calls))
		if onLarge > 2*onSmall {
			b.Errorf("%s slows with the ledger's size", c.name)
		}
	}
}
