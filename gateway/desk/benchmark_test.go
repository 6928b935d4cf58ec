package desk

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/store"
)

// withHistory starts a paper account whose ledger and books hold that many filled orders: copies of a real one.
func withHistory(b *testing.B, orders int) *world {
	w := onPaper(b, limits(func(l *config.Limits) { l.MaxOrdersPerMinute = 1e9 }))
	w.place("buy 1 A stopLoss=90").ok()
	const copies = `WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < ?) `
	w.must(w.store.Write(func(tx *store.Tx) error {
		for _, insert := range []string{
			`INSERT INTO orders SELECT NULL, account, hex(randomblob(7)), 'auto-' || hex(randomblob(8)), -n, hex(randomblob(12)), status, open, listed, gtt, body FROM copies, orders WHERE seq = 1`,
			`INSERT INTO transactions SELECT NULL, account, fill_id || -n, body FROM copies, transactions WHERE seq <= 2`,
			`INSERT INTO audit SELECT NULL, account, body FROM copies, audit WHERE seq <= 2`,
			`INSERT INTO paper_orders SELECT account, -n, hex(randomblob(7)), body FROM copies, paper_orders WHERE id = 1`,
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

// BenchmarkOrder takes turns between a market order with a stop on a small ledger, the same on
// a large one, and a bare sync of one page appended to a file beside them.
func BenchmarkOrder(b *testing.B) {
	small, large := withHistory(b, 100), withHistory(b, 100_000)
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
	for b.Loop() {
		trade(small, &onSmall)
		trade(large, &onLarge)
	}
	onSmall, onLarge, sync = onSmall/time.Duration(2*b.N), onLarge/time.Duration(2*b.N), sync/time.Duration(4*b.N)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(onSmall.Seconds()*1e3, "ms/order@100")
	b.ReportMetric(onLarge.Seconds()*1e3, "ms/order@100000")
	b.ReportMetric(sync.Seconds()*1e3, "ms/sync")
	if budget := 3*sync + time.Millisecond; max(onSmall, onLarge) > budget || onLarge > onSmall*5/4 {
		b.Errorf("an order takes %v with 100 in the ledger and %v with 100,000; three syncs and 1 ms are %v", onSmall, onLarge, budget)
	}
}

func BenchmarkGetOrders(b *testing.B) {
	small, large := withHistory(b, 100), withHistory(b, 100_000)
	for name, list := range map[string]func(*world){
		"newest":    func(w *world) { w.orders("") },
		"oldest":    func(w *world) { w.orders("cursor=100") },
		"open":      func(w *world) { w.orders("status=open") },
		"rejected":  func(w *world) { w.orders("status=rejected") },
		"by id":     func(w *world) { w.order("order-1") },
		"fired GTT": func(w *world) { w.triggers("status=filled") },
	} {
		b.Run(name, func(b *testing.B) {
			var onSmall, onLarge time.Duration
			for b.Loop() {
				timed(&onSmall, func() { list(small) })
				timed(&onLarge, func() { list(large) })
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(onLarge.Seconds()*1e3/float64(b.N), "ms/call@100000")
			if b.ReportMetric(float64(onLarge)/float64(onSmall), "x@100"); onLarge > 2*onSmall {
				b.Error("the list slows with the ledger's size")
			}
		})
	}
}
