package desk

import (
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/risk"
)

func askAbove(value string) func(*world) {
	return func(w *world) { w.policy.Approval = &risk.Approval{Above: number(value)} }
}

func TestApprovalAboveAValue(t *testing.T) {
	w := onPaper(t, askAbove("5000"))
	w.same("filled", w.place("buy 50 A").ok().Status)
	w.same("true", call(w, (*Desk).CheckSafety, w.spell("buy 51 B")).ok().NeedsApproval)
	w.same("pendingApproval", w.place("buy 51 B stopLoss=95 id=b").ok().Status)
	w.modify("b", "quantity=200").fails(api.Conflict, "pendingApproval")
	call(w, (*Desk).ApproveOrder, "orderID=b").fails(api.Forbidden, "its own order")
	w.restart()
	w.same("1 1", w.broker.calls["Place"], w.status().PendingApproval)
	order := w.approve("b").ok()
	w.same("filled true -", order.Status, order.Protected, order.ExpiresAt)
	w.approve("b").fails(api.Conflict, "filled")
	w.same("filled 2", w.place("buy 51 B stopLoss=95 id=b").ok().Status, w.broker.calls["Place"])
}

func TestAnOrderThatIsNotApprovedEnds(t *testing.T) {
	w := onPaper(t, askAbove("0"))
	for _, id := range []string{"late", "rejected", "cancelled"} {
		w.place("buy 1 A id=" + id).ok()
	}
	w.mentions(call(w, (*Desk).RejectOrder, "orderID=rejected reason=large").ok().Reason, "large")
	w.cancel("cancelled").ok()
	w.wait(15*time.Minute - time.Second)
	w.same("pendingApproval", w.order("late").Status)
	w.now = w.now.Add(time.Second)
	w.approve("late").fails(api.Conflict, "expired")
	w.place("buy 1 A id=halted").ok()
	w.halt()
	w.resume()
	w.approve("halted").fails(api.Conflict, "cancelled")
	w.approve("rejected").fails(api.Conflict, "rejected")
	w.approve("cancelled").fails(api.Conflict, "cancelled")
	w.same("0", w.broker.calls["Place"])
}

func TestAnOrderIsCheckedAgainWhenApproved(t *testing.T) {
	w := onPaper(t, askAbove("0"))
	w.place("buy 200 A id=first").ok()
	w.place("buy 200 A id=second").ok()
	w.place("buy 10 B stopLoss=95 id=gapped").ok()
	w.approve("first").ok()
	w.approve("second").breaks("maxPositionPct")
	w.move("B", "94")
	w.approve("gapped").breaks("stopSide")
	w.holds("long 200 A - -")
}

func TestChangesThatAddRiskWaitForApproval(t *testing.T) {
	everywhere(t, func(w *world) {
		w.place("buy 50 A limit=99 stopLoss=95 id=a").ok()
		change := w.modify("a", "quantity=100").ok()
		w.same("pendingApproval 50", change.Status, w.order("a").Quantity)
		w.approve(change.OrderID).ok()
		w.same("100", w.order("a").Quantity)
		w.approve(change.OrderID).fails(api.Conflict, "")
		w.same("accepted", w.modify("a", "quantity=90 stopLoss=96").ok().Status)
		late := w.modify("a", "quantity=120").ok()
		w.move("A", "99")
		w.approve(late.OrderID).fails(api.Conflict, "filled")

		wider := w.protect("symbol=A stopLoss=90").ok()
		w.same("96 pendingApproval", wider.StopLoss, wider.Pending.Status)
		call(w, (*Desk).ApproveOrder, "orderID="+wider.Pending.OrderID).fails(api.Forbidden, "")
		w.approve(wider.Pending.OrderID).ok()
		w.holds("long 90 A 90 -")

		w.place("sell 90 A stop=95 id=stop").ok()
		removal := w.cancel("stop").ok().Orders[0]
		w.same("pendingApproval accepted", removal.Status, w.order("stop").Status)
		w.approve(removal.OrderID).ok()
		w.same("cancelled", w.order("stop").Status)

		stale := w.protect("symbol=A removeStop").ok().Pending
		w.close("symbol=A").ok()
		w.place("buy 10 A stopLoss=95").ok()
		w.approve(stale.OrderID).fails(api.NotFound, "no open position")
		w.holds("long 10 A 95 -")
	}, askAbove("5000"))
}

func TestACrashWhileApprovingCannotSendTwice(t *testing.T) {
	w := onFake(t, askAbove("0"))
	w.place("buy 10 A limit=99 id=a").ok()
	w.broker.next("Place", crashAfter)
	w.approve("a").fails(api.OutcomeUnknown, "")
	w.approve("a").fails(api.Conflict, "accepted")
	change := w.modify("a", "quantity=20").ok()
	w.broker.next("Modify", crashAfter)
	w.approve(change.OrderID).fails(api.OutcomeUnknown, "")
	w.approve(change.OrderID).fails(api.Conflict, "")
	w.same("20 1 1", w.order("a").Quantity, w.broker.calls["Place"], w.broker.calls["Modify"])
}
