package desk

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/risk"
)

// Tests named for a report cover a fault that users of other trading tools have met.

func TestReport1RetriesLeaveOneOrder(t *testing.T) {
	everywhere(t, func(w *world) {
		first := w.place("buy 10 ABC limit=99 id=a").ok()
		w.same(first.OrderID, w.place("buy 10.0 abc limit=99.00 id=a").ok().OrderID)
		w.same(first.OrderID, w.place("buy 11 ABC limit=99 id=a").fails(api.Conflict, "another order").OrderID)
		w.close("symbol=ABC clientOrderID=a").fails(api.Conflict, "another order")

		w.now = wednesday.Add(2 * time.Minute)
		questioned := w.place("buy 10 ABC limit=99 anonymous").fails(api.PossibleDuplicate, first.OrderID)
		w.now = w.now.Add(time.Second)
		w.place("buy 10 ABC limit=99 id="+questioned.ClientOrderID).fails(api.PossibleDuplicate, first.OrderID)
		w.same("1 1", w.broker.calls["Place"], len(w.orders("")))

		w.place("buy 10 ABC limit=99 anonymous").ok()
		w.place("buy 10 ABC limit=99 id=fresh").ok()
		w.same("3", w.broker.calls["Place"])
	})
}

func TestDuplicatesAreQuestionedBeforeLimitsAndRefusalsAreNot(t *testing.T) {
	w := onPaper(t)
	w.place("buy 200 ABC anonymous").ok()
	w.place("buy 200 ABC anonymous").fails(api.PossibleDuplicate, "")
	w.place("buy 300 XYZ anonymous").breaks("maxPositionPct")
	w.place("buy 300 XYZ anonymous").breaks("maxPositionPct")
	w.close("symbol=ABC quantity=50").ok()
	w.close("symbol=ABC quantity=50").fails(api.PossibleDuplicate, "")
	w.close("symbol=ABC").ok()
	w.place("buy 10 ABC").ok()
	w.close("symbol=ABC").ok()
	w.holds("flat")
}

func TestAnOrderAwaitingApprovalIsQuestionedForAsLongAsItWaits(t *testing.T) {
	w := onPaper(t, func(w *world) { w.policy.Approval = &risk.Approval{} })
	w.place("buy 10 ABC anonymous").ok()
	w.wait(14 * time.Minute)
	w.place("buy 10 ABC anonymous").fails(api.PossibleDuplicate, "pendingApproval")
	w.wait(time.Minute)
	w.place("buy 10 ABC anonymous").ok()
}

func TestReport2AnUnknownOrderKeepsItsIDAcrossARestart(t *testing.T) {
	everywhere(t, func(w *world) {
		w.broker.always["Order"] = down
		w.broker.next("Place", requestLost)
		w.same("unknown", w.place("buy 200 ABC id=a").ok().Status)
		w.restart()
		w.wait(24 * time.Hour)
		w.same("unknown", w.place("buy 200 ABC id=a").ok().Status)
		w.place("buy 200 ABC anonymous").fails(api.PossibleDuplicate, "unknown")
		w.judge("buy 51 ABC", "maxPositionPct")
		w.cancel("a").fails(api.Conflict, "cannot be cancelled yet")
		w.same("1 1", w.broker.calls["Place"], w.status().UnknownOrders)

		w.broker.heal()
		w.place("buy 200 ABC id=a").fails(api.BrokerRejected, "never reached")
		w.judge("buy 250 ABC", "")
	})
}

func TestReport3ALostReplyIsLookedUpAndNeverResent(t *testing.T) {
	everywhere(t, func(w *world) {
		w.broker.next("Place", replyLost)
		order := w.place("buy 10 ABC stopLoss=95").ok()
		w.same("filled 10 100 true 1", order.Status, order.FilledQuantity, order.AveragePrice, order.Protected,
			w.broker.calls["Place"])
	})
}

func TestAFillSettlesAnOrderThatCannotBeLookedUp(t *testing.T) {
	everywhere(t, func(w *world) {
		w.broker.always["Order"] = down
		w.broker.next("Place", replyLost)
		order := w.place("buy 10 ABC stopLoss=95").ok()
		w.same("filled 10 100 true", order.Status, order.FilledQuantity, order.AveragePrice, order.Protected)
	})
}

func TestReport4AnOrderRejectedAfterAcceptanceIsNotASuccess(t *testing.T) {
	w := onFake(t)
	w.place("buy 10 ABC").ok()
	w.fake.slow = true
	w.broker.before["Place"] = func() {
		w.broker.before["Fills"] = func() {
			w.fake.orders[1].Status, w.fake.orders[1].Reason = api.Rejected, "outside the price band"
		}
	}
	w.same("accepted", w.close("symbol=ABC clientOrderID=exit").ok().Status)
	w.mentions(w.order("exit").Reason, "outside the price band")
	w.same("accepted 0", w.order("exit").Status, w.order("exit").FilledQuantity) // as a limit
	w.cancel("exit").ok()

	w.same("accepted", w.close("symbol=ABC clientOrderID=again").ok().Status)
	w.close("symbol=ABC").fails(api.Conflict, "still working")
	w.fake.fillNewest("4")
	w.same("partiallyFilled 4", w.order("again").Status, w.order("again").FilledQuantity)
	w.fake.fillNewest("6")
	w.same("filled", w.order("again").Status)

	w.desk.pause = 250 * time.Millisecond
	w.broker.before["Place"] = func() {
		w.broker.before["Fills"] = func() { w.fake.orders[len(w.fake.orders)-1].Status = api.Rejected }
	}
	w.place("buy 10 ABC").fails(api.BrokerRejected, "")
}

func TestRefusalsAreInTheLedgerAndRepeatTheSame(t *testing.T) {
	w := onPaper(t)
	w.broker.next("Place", refused, down)
	for range 2 {
		w.place("buy 10 ABC id=a").fails(api.BrokerRejected, "trading is disabled")
		w.place("buy 10 ABC id=b").fails(api.BrokerRejected, "connection refused")
		w.place("buy 300 ABC id=c").breaks("maxPositionPct")
	}
	w.same("3 2", len(w.orders("status=rejected")), w.broker.calls["Place"])
}

func TestACrashBetweenIntentAndReply(t *testing.T) {
	everywhere(t, func(w *world) {
		w.broker.next("Place", crashBefore, crashAfter)
		w.same("a", w.place("buy 10 ABC id=a").fails(api.OutcomeUnknown, "").ClientOrderID)
		w.restart()
		w.place("buy 10 ABC id=a").fails(api.BrokerRejected, "never reached")

		w.place("buy 10 ABC stopLoss=95 id=b").fails(api.OutcomeUnknown, "")
		w.restart()
		w.move("ABC", "95") // the watcher alone finds the fill, and sees to its stop
		w.holds("flat")
		w.same("filled", w.place("buy 10 ABC stopLoss=95 id=b").ok().Status)
		w.holds("flat")
	})
}

// wantIntentOnDisk reads the ledger as another process would.
func (w *world) wantIntentOnDisk(request broker.Request) {
	other := store.New(w.dir)
	defer other.Close()
	stored, err := ledger.ReadOrder(other, "main", request.ClientID)
	w.must(err)
	w.same("unknown", stored.Status)
}

func TestTheIntentIsOnDiskBeforeTheBrokerHearsOfIt(t *testing.T) {
	w := onFake(t)
	w.fake.inspect = func(request broker.Request, _ *fakeOrder) { w.wantIntentOnDisk(request) }
	w.place("buy 10 ABC").ok()
	w.must(w.store.Write(func(tx *store.Tx) error {
		return tx.Exec(`CREATE TRIGGER full BEFORE INSERT ON orders BEGIN SELECT RAISE(ABORT, 'disk full'); END`)
	}))
	w.place("buy 20 ABC").fails(api.StoreUnavailable, "disk full")
	w.same("1", w.broker.calls["Place"])
}

func TestACallerWhoHasGoneGetsNoOrder(t *testing.T) {
	w := onPaper(t)
	ctx, leave := context.WithCancel(t.Context())
	w.broker.before["InstrumentQuote"] = leave
	request, _ := decode[api.OrderRequest](w.spell("buy 10 ABC id=a"))
	_, err := w.desk.PlaceOrder(ctx, request)
	w.same("cancelled 0", api.AsError(err).Code, w.broker.calls["Place"])
	call(w, (*Desk).FindOrder, "clientOrderID=a").fails(api.NotFound, "")
}

func TestSettleOrder(t *testing.T) {
	unknown := func(lost fault, order string) *world {
		w := onFake(t, basic, func(w *world) { w.fake.nameless = true })
		w.broker.always["Order"] = down
		w.broker.next("Place", lost)
		w.same("unknown", w.place(order+" id=a").ok().Status)
		return w
	}
	settle := func(w *world, arguments string) orderReply {
		return call(w, (*Desk).SettleOrder, "orderID=a "+arguments)
	}

	t.Run("rejected frees its room", func(*testing.T) {
		w := unknown(requestLost, "buy 250 ABC")
		settle(w, "status=cancelled filledQuantity=251").fails(api.InvalidArgument, "250")
		w.same("rejected", settle(w, "status=rejected").ok().Status)
		settle(w, "status=filled").fails(api.Conflict, "only an unknown one")
		w.judge("buy 250 ABC", "")
	})
	t.Run("its stop does not wait", func(*testing.T) {
		w := unknown(replyLost, "buy 10 ABC stopLoss=95")
		w.holds("long 10 ABC 95 -")
		w.wait(time.Second)
		w.protect("symbol=ABC stopLoss=98").ok()
		order := settle(w, "status=filled averagePrice=100").ok()
		w.same("filled 10 100 true", order.Status, order.FilledQuantity, order.AveragePrice, order.Protected)
		w.holds("long 10 ABC 98 -")
	})
	t.Run("a working order is listed once", func(*testing.T) {
		w := unknown(replyLost, "buy 10 ABC limit=99")
		w.broker.heal()
		w.same("accepted 1", w.order("a").Status, len(w.orders("")))
	})
	for status, late := range map[string]string{"rejected": "limit=100", "filled": "limit=99"} {
		t.Run("the broker overrules "+status, func(*testing.T) {
			w := unknown(requestLost, "buy 10 ABC stopLoss=95 "+late)
			order := settle(w, "status="+status).ok()
			w.fake.nameless = false
			arrived, _ := w.fake.Place(t.Context(), broker.Request{
				ClientID: order.OrderID, OrderParams: order.OrderParams,
			})
			w.same(fmt.Sprint(arrived.Status, " ", arrived.FilledQuantity), w.order("a").Status,
				w.order("a").FilledQuantity)
			w.move("ABC", "99")
			w.holds("long 10 ABC 95 -")
		})
	}
}

func TestAnOrderKeepsOurIDWhenTheBrokersChanges(t *testing.T) {
	w := onFake(t, func(w *world) { w.fake.renames, w.fake.nameless = true, true })
	first := w.place("buy 10 ABC limit=95 id=a").ok()
	changed := w.modify("a", "limitPrice=96").ok()
	w.same(first.OrderID+" true", changed.OrderID, changed.BrokerOrderID != first.BrokerOrderID)
	w.broker.next("Modify", replyLost, refused)
	w.modify("a", "limitPrice=97").fails(api.OutcomeUnknown, "may or may not")
	w.modify("a", "limitPrice=98").fails(api.BrokerRejected, "nothing was changed")
	w.same("97 1 3", w.order("a").LimitPrice, len(w.orders("")), w.broker.calls["Modify"])
	w.same("cancelled", w.cancel("a").ok().Orders[0].Status)
}

func TestACancellationSaysWhatReallyHappened(t *testing.T) {
	w := onFake(t, basic)
	w.place("buy 10 ABC limit=99 stopLoss=95 id=a").ok()
	w.broker.next("Cancel", ignored)
	asked := w.cancel("a").ok().Orders[0]
	w.same("accepted", asked.Status)
	w.mentions(asked.Reason, "may still fill")
	w.fake.orders[0].Status = api.OrderCancelled
	w.same("cancelled ", w.order("a").Status, w.order("a").Reason)

	w.place("buy 10 ABC limit=99 stopLoss=95 id=b").ok()
	w.broker.before["Cancel"] = func() { w.jump("ABC", "99") }
	result := w.cancel("a,b,c").ok()
	w.same("1 conflict not_found", len(result.Orders), result.Failed[0].Code, result.Failed[1].Code)
	w.holds("long 10 ABC 95 -")
}
