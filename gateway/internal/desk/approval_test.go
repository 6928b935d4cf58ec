package desk

import (
	"testing"

	"github.com/tickside/tickside/api"
)

func TestAnApprovedChangeHasTheTermsThatWereShown(t *testing.T) {
	everywhere(t, func(w *world) {
		order := w.place("buy 10 ABC limit=99 stopLoss=98.5 id=small").ok()
		larger := w.modify(order.OrderID, "quantity=200").ok()
		w.same("pendingApproval 200 98.5", larger.Status, larger.Quantity, larger.StopLoss)
		w.modify(order.OrderID, "stopLoss=90").ok()
		w.approve(larger.OrderID).breaks("approval")
		w.same("10 90", w.order("small").Quantity, w.order("small").StopLoss)

		again := w.modify(order.OrderID, "quantity=200").ok()
		w.same("90 filled", again.StopLoss, w.approve(again.OrderID).ok().Status)
		w.same("200", w.order("small").Quantity)
	}, approvalAbove("5000"))
}

func TestARepeatedChangeIsAskedForOnce(t *testing.T) {
	everywhere(t, func(w *world) {
		order := w.place("buy 10 ABC limit=99 stopLoss=98.5").ok()
		first := w.modify(order.OrderID, "quantity=200").ok()
		w.same(first.OrderID, w.modify(order.OrderID, "quantity=200").ok().OrderID)
		w.modify(order.OrderID, "quantity=150").ok()
		w.same("2", len(w.orders("status=pendingApproval")))

		w.approve(w.place("buy 60 B stopLoss=99").ok().OrderID).ok()
		wider := w.protect("symbol=B stopLoss=95").ok().Pending
		w.same(wider.OrderID, w.protect("symbol=B stopLoss=95").ok().Pending.OrderID)
	}, approvalAbove("5000"))
}

func TestAnApprovedStopIsForThePositionThatWasShown(t *testing.T) {
	everywhere(t, func(w *world) {
		w.approve(w.place("buy 60 ABC stopLoss=99").ok().OrderID).ok()
		wider := w.protect("symbol=ABC stopLoss=95").ok().Pending
		w.approve(w.place("buy 100 ABC stopLoss=99").ok().OrderID).ok()
		w.approve(wider.OrderID).breaks("approval")
		w.holds("long 160 ABC 99 -")
	}, approvalAbove("5000"))
}

func TestAnOperatorSeesTheWidestStopThatAnEntryCanEndWith(t *testing.T) {
	everywhere(t, func(w *world) {
		unwarned := w.place("buy 200 ABC stopLoss=99.5").ok()
		w.same("accepted", w.place("buy 1 ABC limit=99.9 stopLoss=91").ok().Status)
		w.approve(unwarned.OrderID).fails(api.RiskRejected, "wider stop 91")
		w.holds("flat")

		warned := w.place("buy 200 ABC stopLoss=99.5").ok()
		w.mentions(warned.Warnings[0], "its stop at 91")
		w.same("filled", w.approve(warned.OrderID).ok().Status)
	}, approvalAbove("5000"))
}

func TestEveryApprovalShowsWhatChangesItsValueItsRiskAndWhoAsked(t *testing.T) {
	everywhere(t, func(w *world) {
		shows := func(pending *api.Order, summary string) {
			w.t.Helper()
			w.mentions(pending.Approval.Summary, summary)
			w.same("agent "+pending.Approval.Summary, pending.Approval.RequestedBy,
				w.order(pending.ClientOrderID).Approval.Summary)
		}
		// 1,000 × 1.09 is 1,090, and 1,000 × 0.001 to the stop is 1.
		small := w.place("buy 1000 EURUSD limit=1.09 stopLoss=1.089 tif=gtc id=small").ok()
		shows(small, "Place an order to buy 1000 EURUSD: type limit, limitPrice 1.09, stopLoss 1.089, tif gtc. "+
			"Value 1090.00 USD; risk 1.00 USD. Asked by agent")
		w.same("true", w.approve(small.OrderID).ok().Approval == nil)

		larger := w.modify(small.OrderID, "quantity=600000").ok()
		shows(larger, "quantity from 1000 to 600000. Value 654000.00 USD (was 1090.00 USD); "+
			"risk 600.00 USD (was 1.00 USD).")
		w.same("orderChange [{quantity 1000 600000}] "+small.OrderID, larger.Approval.Kind, larger.Approval.Changes,
			larger.Approval.TargetID)
		w.same("[{quantity 1000 600000}]", w.approve(larger.OrderID).ok().Approval.Changes)

		w.approve(w.place("buy 60 ABC stopLoss=99 takeProfit=110").ok().OrderID).ok()
		shows(w.protect("symbol=ABC stopLoss=95 removeTarget=true").ok().Pending,
			"Change the long position of 60 ABC: stopLoss from 99 to 95, takeProfit from 110 to none. "+
				"Value 6000.00 USD; risk 300.00 USD (was 60.00 USD).")
		shows(w.protect("symbol=ABC removeStop=true").ok().Pending, "risk not capped (was 60.00 USD)")
		shows(w.place("buy 10 ABC stopLoss=99").ok(),
			"Value 1000.00 USD, or 7000.00 USD with what is held and on order; risk 10.00 USD.")

		// The cap lies half the way to the stop past the trigger, and the figures are for a fill there.
		shows(w.gtt("symbol=UP side=buy quantity=10 triggerPrice=110 stopLoss=106").ok(),
			"Place a GTT to buy 10 UP: type stop, stopPrice 110, priceCap 112, stopLoss 106, tif gtc. "+
				"Value 1120.00 USD; risk 60.00 USD.")

		w.approve(w.place("buy 20 XYZ").ok().OrderID).ok()
		stop := w.gtt("symbol=XYZ side=sell quantity=20 triggerPrice=97").ok()
		w.same("true "+string(stop.HeldBy), w.positions()[1].Protected, w.positions()[1].StopHeldBy)
		shows(&w.cancel(stop.OrderID).ok().Orders[0],
			"(sell 20 XYZ). Value 2000.00 USD; risk not capped (was 60.00 USD).")
	}, approvalAbove("1"))
}

func TestAnApprovalIsRefusedOnceItsRiskIsFarAboveThatShown(t *testing.T) {
	everywhere(t, func(w *world) {
		drifted, jumped := w.place("buy 60 ABC stopLoss=99").ok(), w.place("buy 60 XYZ stopLoss=99").ok()
		w.move("ABC", "100.5")
		w.move("XYZ", "103")
		w.same("filled", w.approve(drifted.OrderID).ok().Status)
		w.approve(jumped.OrderID).fails(api.RiskRejected, "the risk was shown as 60, and would now be 240")
	}, approvalAbove("5000"))
}

func TestAnApprovalOfSeveralLegsShowsTheirWorstLoss(t *testing.T) {
	w := onPaper(t, withOptions, approvalAbove("1"))
	// The strikes are 5 apart and the credit is 1.5, on 100 shares.
	w.mentions(w.placeLegs(putSpread, "").ok().Approval.Summary,
		"buy 100 ABC:PUT@90 and sellShort 100 ABC:PUT@95: type market, tif gtc. Value 350.00 USD; risk 350.00 USD.")
}
