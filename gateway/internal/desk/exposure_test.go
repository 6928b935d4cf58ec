package desk

import (
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/risk"
)

// The default limits allow a loss of 2,000. The 105/110 call spread takes in 1.50, so one contract can lose 350.
const callSpread = "sell CALL@105, buy CALL@110"

func withWideStrikes(w *world) {
	withOptions(w)
	w.prices["ABC:CALL@200"], w.prices["ABC:CALL@80"], w.prices["ABC:CALL@85"] = number("0.01"), number("21"),
		number("17")
}

func approvalAbove(value string) func(*world) {
	return func(w *world) { w.policy.Approval = &risk.Approval{Above: number(value)} }
}

func TestSwappingAHedgeIsAnEntry(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withWideStrikes)
	w.placeLegs(callSpread, "").ok()
	w.place("buy 100 ABC:CALL@200").ok()

	// The 105/200 spread can lose 9,500 − 200 + 1.
	refusal := w.close("symbol=ABC:CALL@110").fails(api.RiskRejected, "could then lose 9301.00")
	w.mentions(refusal.Message, "all the legs in one place_order")
	w.judge("sell 100 ABC:CALL@110", "maxRiskPct")
	w.judge("sell 100 ABC:CALL@110 limit=0.6", "maxRiskPct")
	w.gtt("symbol=ABC:CALL@110 takeProfit=0.6").breaks("maxRiskPct")
	w.protect("symbol=ABC:CALL@110 takeProfit=0.6").breaks("maxRiskPct")
	w.protect("symbol=ABC:CALL@110 stopLoss=0.4").breaks("maxRiskPct")
	w.judge("buy 100 ABC:CALL@110 stopLoss=0.4", "maxRiskPct") // the stop would be the hedge's too
	bid := w.place("buy 100 ABC:CALL@110 limit=0.3").ok()
	w.modify(bid.OrderID, "takeProfit=0.6").breaks("maxRiskPct")
	w.same("false", call(w, (*Desk).CheckSafety, w.spell("sell 100 ABC:CALL@110")).ok().Exit)

	w.halt()
	w.close("symbol=ABC:CALL@110").breaks("halt maxRiskPct")
	w.close("symbol=ABC:CALL@200").ok()
	w.close("symbol=ABC:CALL@105").ok()
	w.close("symbol=ABC:CALL@110").ok()
	w.holds("flat")
}

func TestSharesCannotBeSwappedForAFarHedge(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withWideStrikes)
	w.place("buy 100 ABC").ok()
	w.place("sell 100 ABC:CALL@105").ok()
	w.place("buy 100 ABC:CALL@200").ok()
	w.close("symbol=ABC").breaks("maxRiskPct")
	w.protect("symbol=ABC stopLoss=99").breaks("maxRiskPct")
}

func TestASaleThatRestsCountsBeforeTheNextOrder(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withWideStrikes)
	w.place("buy 100 ABC:CALL@110").ok()
	w.place("buy 100 ABC:CALL@200").ok()
	w.place("sell 100 ABC:CALL@110 limit=0.6").ok()
	w.judge("sell 100 ABC:CALL@105", "maxRiskPct")
}

func TestSpreadsAreLimitedTogetherHoweverTheyAreBuilt(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions)
	for range 5 {
		w.placeLegs(callSpread, "").ok()
	}
	w.placeLegs(callSpread, "").fails(api.RiskRejected, "could then lose 2100.00")

	w = onPaper(t, withOptions)
	w.place("buy 100 ABC:PUT@60").ok()
	w.judge("sell 100 ABC:PUT@95", "maxRiskPct") // 3,500 − 190

	w = onPaper(t, withOptions)
	w.judge("buy 1100 ABC:CALL@105", "")        // alone and with no stop, like a stock
	w.judge("buy 100 ABC:PUT@95", "maxRiskPct") // as a strangle it would be refused
}

func TestBuyingBackTheShortOfADebitSpreadIsAnEntry(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withWideStrikes)
	w.placeLegs("buy CALL@80, sell CALL@85", "").ok() // can lose 400; the long alone, 2,100
	w.halt()
	w.close("symbol=ABC:CALL@85").breaks("halt")
	w.placeLegs("sell CALL@80, buy CALL@85", "").ok()
	w.holds("flat")

	w = onPaper(t, withWideStrikes)
	w.placeLegs("buy CALL@80, sell CALL@85", "").ok()
	w.broker.Broker = oneByOne{w.broker.Broker}
	w.halt()
	w.placeLegs("sell CALL@80, buy CALL@85", "").ok()
	w.holds("flat")
}

func TestAHaltedCollarCanBeUnwound(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions)
	w.place("buy 100 ABC").ok()
	w.place("buy 100 ABC:PUT@95").ok()
	w.place("sell 100 ABC:CALL@110").ok()
	w.halt()
	w.close("symbol=ABC:PUT@95").breaks("halt") // the shares could then lose everything
	w.close("symbol=ABC:CALL@110").ok()
	w.close("symbol=ABC").ok()
	w.close("symbol=ABC:PUT@95").ok()
	w.holds("flat")
}

func TestRemovingAHedgeWaitsForApprovalAndEndsOnAHalt(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withWideStrikes, approvalAbove("5000"),
		func(w *world) { w.policy.Limits.MaxRiskPct = number("10") })
	w.placeLegs(callSpread, "").ok()
	w.place("buy 100 ABC:CALL@200").ok()
	offer := w.place("sell 100 ABC:CALL@110 limit=0.6").ok()
	w.same("pendingApproval accepted", offer.Status, w.approve(offer.OrderID).ok().Status)
	waiting := w.close("symbol=ABC:CALL@110").ok()
	w.same("pendingApproval", waiting.Status)
	w.halt()
	w.same("cancelled cancelled", w.order(offer.ClientOrderID).Status, w.order(waiting.ClientOrderID).Status)

	w.resume()
	w.same("filled", w.approve(w.close("symbol=ABC:CALL@110").ok().OrderID).ok().Status)
}

func TestSlicesMeetApprovalAndMaxOrderValueTogether(t *testing.T) {
	everywhere(t, func(w *world) {
		w.same("filled", w.place("buy 30 ABC").ok().Status)
		w.same("accepted", w.place("buy 20 ABC limit=99").ok().Status) // 3,000 + 1,980
		w.same("pendingApproval", w.place("buy 1 ABC").ok().Status)
		w.same("pendingApproval", w.gtt("symbol=ABC side=buy quantity=1 triggerPrice=90").ok().Status)
		w.judge("buy 11 ABC", "maxOrderValue")
		w.same("filled", w.place("buy 50 XYZ").ok().Status)
	}, approvalAbove("5000"), func(w *world) { w.policy.Limits.MaxOrderValue = price("6000") })

	w := onPaper(t, withOptions, approvalAbove("500"))
	w.same("filled pendingApproval", w.placeLegs(callSpread, "").ok().Status, w.placeLegs(callSpread, "").ok().Status)
}

func TestASmallEntryCannotWidenALargePositionsStopUnapproved(t *testing.T) {
	everywhere(t, func(w *world) {
		w.approve(w.place("buy 200 ABC stopLoss=99.5").ok().OrderID).ok()
		w.same("pendingApproval", w.place("buy 1 ABC stopLoss=90.1").ok().Status)
		w.holds("long 200 ABC 99.5 -")
	}, approvalAbove("5000"))
}

func TestASecondBracketNeverTakesTheFirstsTarget(t *testing.T) {
	everywhere(t, func(w *world) {
		w.place("buy 100 ABC stopLoss=96 takeProfit=104").ok()
		w.judge("buy 100 ABC stopLoss=96 takeProfit=112", "takeProfit")
		w.swing("symbol=ABC entryPrice=98 stopLoss=96 takeProfit=112 quantity=10").breaks("takeProfit")
		w.judge("buy 10 ABC stopLoss=96 takeProfit=104", "")
		bid := w.place("buy 10 ABC limit=99").ok()
		w.modify(bid.OrderID, "takeProfit=112").breaks("takeProfit")
		w.holds("long 110 ABC 96 104")

		w.place("buy 10 XYZ limit=99 takeProfit=104").ok()
		w.judge("buy 10 XYZ limit=98 takeProfit=112", "takeProfit")
	})
}

func TestATriggerKeepsExitsThatWereMovedAfterItWasMade(t *testing.T) {
	everywhere(t, func(w *world) {
		w.place("buy 10 ABC").ok()
		w.swing("symbol=ABC entryPrice=98 stopLoss=90 takeProfit=112 quantity=10").ok()
		w.jump("ABC", "100")
		w.protect("symbol=ABC stopLoss=95 takeProfit=104").ok()
		w.move("ABC", "98")
		w.holds("long 20 ABC 95 104")
	})
}
