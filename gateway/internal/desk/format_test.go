package desk

import (
	"database/sql"
	"encoding/binary"
	"os"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// Each dump is of an account that lost 200 on LOSS, bought 100 A with a stop and a target, placed
// two exits, lost the reply to an order for B, and was halted. Format 1 has no paper broker, so
// there the gateway holds the stop for a fake, whose side is rebuilt here.
func TestOldDatabasesOpenWhole(t *testing.T) {
	atFake := onFake(t, basic)
	atFake.fake.realised, atFake.fake.serial = number("-200"), 100
	atFake.fake.fills = make([]broker.Fill, 3)
	atFake.fake.fills[2].ID = "F8"
	atFake.fake.positions = []*broker.Position{
		{Position: api.Position{
			PositionID: "P7", Symbol: "A", Side: api.Long, Quantity: number("100"), AveragePrice: number("100"),
		}},
	}
	atFake.fake.orders = []*fakeOrder{{closes: "P7",
		Order: broker.Order{ID: "9", Status: api.Accepted, OrderParams: api.OrderParams{
			Symbol: "A", Side: api.Sell, Type: api.Limit, Quantity: number("40"), LimitPrice: price("110"),
		}}}}
	for name, w := range map[string]*world{"format-1.sql": atFake, "format-2.sql": onPaper(t)} {
		t.Run(name, func(t *testing.T) {
			w.t = t
			dump, err := os.ReadFile("testdata/" + name)
			w.must(err)
			db, err := sql.Open("sqlite", w.store.Path())
			w.must(err)
			_, err = db.Exec(string(dump))
			w.must(err)
			w.must(db.Close())

			w.now, w.broker.always["Order"] = wednesday.Add(time.Hour), down
			w.holds("long 100 A 95 120")
			status := w.status()
			w.same("testing 1 maxDailyLossPct 0.2", status.HaltReason, status.UnknownOrders, status.Limits[2].Rule,
				status.Limits[2].Used)
			w.same("accepted 110 accepted 97 unknown", w.order("target").Status, w.order("target").LimitPrice,
				w.order("oco").Status, w.order("oco").StopLoss, w.order("lost").Status)
			w.same("filled", w.place("buy 100 A stopLoss=95 takeProfit=120 id=entry").ok().Status)
			w.same("0", w.broker.calls["Place"])
			w.same("halt_trading", call(w, (*Desk).GetAuditLog, "").ok().Entries[1].Action)

			w.broker.heal()
			w.move("A", "97")
			w.holds("long 70 A 95 120")
			w.move("A", "95")
			w.holds("flat")
			// less 200, 30 × 3 and 70 × 5
			w.same("99360 0", call(w, (*Desk).GetAccountBalances, "").ok().Cash, len(w.orders("status=open")))
			result := w.reviewAddsUp()
			w.same("-200 -440 -0.88", result.Trades[0].Pnl, result.Trades[1].Pnl, shown(result.Trades[1].RMultiple))
			w.mentions(result.Warnings[0], "No equity was recorded up to 2026-03-11")
		})
	}
}

// commits counts the transactions in SQLite's write-ahead log, each of which cost one sync.
func (w *world) commits() (count int) {
	log, err := os.ReadFile(w.store.Path() + "-wal")
	w.must(err)
	const logHeader, frameHeader = 32, 24
	for at := logHeader; at < len(log); at += frameHeader + int(binary.BigEndian.Uint32(log[8:])) {
		if binary.BigEndian.Uint32(log[at+4:]) != 0 { // the database's size, given only by a commit
			count++
		}
	}
	return count
}

func TestAnOrderCommitsThreeTimesAndALookNever(t *testing.T) {
	w := onPaper(t)
	w.holds("flat")
	before := w.commits()
	w.place("buy 10 A stopLoss=95 takeProfit=110").ok()
	w.same("3", w.commits()-before) // the intent, the paper broker's own, and the outcome
	w.wait(time.Second)
	w.holds("long 10 A 95 110")
	w.same("3", w.commits()-before)
}
