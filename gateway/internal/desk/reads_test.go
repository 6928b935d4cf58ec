package desk

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/risk"
)

func TestTheAuditLogSaysWhoAskedAndWhatWasDecided(t *testing.T) {
	w := onFake(t, basic, askAbove("0"))
	w.place("buy 300 A").breaks("maxPositionPct")
	w.place("buy 10 A stopLoss=95 id=a").ok()
	w.approve("a").ok()
	w.positions()
	w.move("A", "95")
	w.close("symbol=A").fails(api.NotFound, "")
	w.halt()

	var log []string
	entries := call(w, (*Desk).GetAuditLog, "").ok().Entries
	for _, entry := range entries {
		decision, _, _ := strings.Cut(entry.Decision, ":")
		log = append([]string{fmt.Sprint(entry.Surface, " ", entry.Key, " ", entry.Action, " ", decision)}, log...)
	}
	w.same(`rest agent place_order rejected
rest agent place_order pendingApproval
rest operator approve_order sending buy 10 A
rest operator approve_order filled
desk  trigger sending sell 10 A
desk  trigger filled
rest agent close_position not_found
rest agent halt_trading halted`, strings.Join(log, "\n"))
	w.mentions(string(entries[len(entries)-1].Arguments), `"quantity":300`)

	for _, statement := range []string{`UPDATE audit SET body = '{}'`, `DELETE FROM audit`} {
		w.mentions(fmt.Sprint(w.store.Write(func(tx *store.Tx) error { return tx.Exec(statement) })), "append-only")
	}
}

func TestListsComeInPagesUnder10KB(t *testing.T) {
	t.Parallel()
	w := onPaper(t, limits(func(l *risk.Limits) { l.MaxOrdersPerMinute = 1000 }))
	const orders = 60
	for i := range orders {
		w.place(fmt.Sprint("buy riskPct=0.01 A stopLoss=90 takeProfit=110 id=", strings.Repeat("x", 100), i)).ok()
	}
	// count follows a list to its end.
	count := func(page func(api.Cursor) (reply any, rows int, next api.Cursor)) (total int) {
		for cursor := api.Cursor(0); total == 0 || cursor != 0; {
			reply, rows, next := page(cursor)
			w.same("true true", len(store.Document(reply)) <= 10_000, rows > 0 && rows < orders)
			total, cursor = total+rows, next
		}
		return total
	}
	seen := map[string]bool{}
	w.same("60", count(func(cursor api.Cursor) (any, int, api.Cursor) {
		page := call(w, (*Desk).GetOrders, fmt.Sprint("cursor=", cursor)).ok()
		for _, order := range page.Orders {
			seen[order.OrderID] = true
		}
		return page, len(page.Orders), page.NextCursor
	}))
	w.same("60", len(seen))
	w.same("120", count(func(cursor api.Cursor) (any, int, api.Cursor) { // a fill and a status each
		page := call(w, (*Desk).GetTransactions, fmt.Sprint("since=", cursor)).ok()
		if !page.More {
			w.same("0", len(call(w, (*Desk).GetTransactions, fmt.Sprint("since=", page.Cursor)).ok().Transactions))
			page.Cursor = 0
		}
		return page, len(page.Transactions), page.Cursor
	}))
	w.same("120", count(func(cursor api.Cursor) (any, int, api.Cursor) { // sending, and filled
		page := call(w, (*Desk).GetAuditLog, fmt.Sprint("cursor=", cursor)).ok()
		return page, len(page.Entries), page.NextCursor
	}))
	w.same("60", len(w.orders("limit=1000")))
	call(w, (*Desk).GetTransactions, "since=121").fails(api.InvalidArgument, "past")
}

func TestFiltersOnOrdersCombine(t *testing.T) {
	w := onPaper(t)
	id := w.place("buy 1 A id=filled").ok().OrderID
	w.place("buy 1 A limit=90 id=resting").ok()
	w.gtt("symbol=A side=buy quantity=1 triggerPrice=90 clientOrderID=trigger").ok()
	ids := func(orders []api.Order) (ids []string) {
		for _, order := range orders {
			ids = append(ids, order.ClientOrderID)
		}
		return ids
	}
	for filter, want := range map[string]string{
		"": "[resting filled] [trigger]", "status=open": "[resting] [trigger]", "status=filled": "[filled] []",
		"orderID=" + id:                     "[filled] []",
		"clientOrderID=trigger status=open": "[trigger] [trigger]", "clientOrderID=resting orderID=" + id: "[] []",
	} {
		w.same(want, ids(w.orders(filter)), ids(w.triggers(filter)))
	}
}

func TestAccountsAreKeptApart(t *testing.T) {
	w := onFake(t)
	other := &fake{world: w, mode: api.Practice, can: w.fake.can}
	w.desk.accounts = append(w.desk.accounts, &account{
		Account: Account{Key: "other", Driver: "fake", Broker: other, Policy: w.policy},
	})
	w.place("buy 1 A").fails(api.InvalidArgument, "main, other")
	w.place("buy 1 A accountKey=third").fails(api.NotFound, "main, other")
	first := w.place("buy 1 A limit=90 id=a accountKey=main").ok()
	w.place("buy 2 A id=a accountKey=other").ok()
	w.cancel(first.OrderID+" accountKey=other").fails(api.NotFound, "")
	call(w, (*Desk).HaltTrading, "reason=testing accountKey=main").ok()
	w.place("buy 1 A accountKey=other").ok()
	w.halt()
	w.place("buy 1 A accountKey=other").breaks("halt")

	w.fake = nil
	w.restart()
	w.place("buy 1 A").fails(api.Conflict, "belongs to the driver fake")
}
