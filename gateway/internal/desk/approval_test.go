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
