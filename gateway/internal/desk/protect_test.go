package desk

import (
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
)

func bare(w *world)    { w.fake.bare = true }
func hedging(w *world) { w.fake.can.Hedging = true }

func TestReport5AStopThatIsDroppedIsFlagged(t *testing.T) {
	w := onFake(t, bare)
	w.place("buy 10 ABC stop_at=95").fails(api.InvalidArgument, "stop_at")
	w.same("true", w.place("buy 10 ABC stopLoss=95").ok().Protected)
	w.same("95", w.fake.positions[0].StopLoss)

	w.broker.always["Protect"] = ignored
	w.same("false", w.place("buy 10 XYZ stopLoss=95").ok().Protected)
	w.same("false", w.positions()[1].Protected)
	w.mentions(w.status().HaltReason, "does not show it")
}

func TestReport6EntryStopAndTargetGoInOneCall(t *testing.T) {
	everywhere(t, func(w *world) {
		order := w.place("buy 10 ABC stopLoss=95 takeProfit=110 tif=day").ok()
		w.same("filled true", order.Status, order.Protected)
		w.place("sellShort 10 XYZ stopLoss=105 takeProfit=90").ok()
		w.restart()
		w.wait(48 * time.Hour)
		w.holds("long 10 ABC 95 110, short 10 XYZ 105 90")
		w.move("ABC", "95.01")
		w.move("XYZ", "90")
		w.holds("long 10 ABC 95 110")
		w.move("ABC", "95")
		w.holds("flat")
	})
}

func TestReport7EitherExitWorksAlone(t *testing.T) {
	everywhere(t, func(w *world) {
		w.same("true", w.place("buy 10 A stopLoss=95").ok().Protected)
		w.same("false", w.place("buy 10 B takeProfit=110").ok().Protected)
		w.place("buy 10 C").ok()
		w.place("buy 10 D").ok()
		w.gtt("symbol=C stopLoss=101").breaks("stopSide")
		w.gtt("symbol=C stopLoss=95").ok()
		w.gtt("symbol=D takeProfit=110").ok()
		w.same("true false", w.positions()[2].Protected, w.positions()[3].Protected)
		for symbol, level := range map[string]string{"A": "95", "B": "110", "C": "95", "D": "110"} {
			w.move(symbol, level)
		}
		w.holds("flat")
	})
}

func TestReport8MovingOneExitLeavesTheOther(t *testing.T) {
	everywhere(t, func(w *world) {
		w.place("buy 10 ABC limit=99 stopLoss=95 takeProfit=110 id=a").ok()
		w.same("110", w.modify("a", "stopLoss=96").ok().TakeProfit)
		w.move("ABC", "99")
		w.same("110", w.protect("symbol=ABC stopLoss=97").ok().TakeProfit)
		w.same("97", w.protect("symbol=ABC takeProfit=120").ok().StopLoss)
		w.protect("symbol=ABC removeTarget").ok()
		w.wait(time.Minute)
		w.holds("long 10 ABC 97 -")
		w.protect("symbol=ABC removeStop").ok()
		w.wait(time.Minute)
		w.holds("long 10 ABC - -")
	})
}

func TestReport9ExitsFollowThePositionAndNeverCrossFlat(t *testing.T) {
	test := func(w *world) {
		w.place("buy 100 A stopLoss=95").ok()
		for _, symbol := range []string{"B", "C", "D"} {
			w.place("buy 100 " + symbol).ok()
		}
		w.place("sell 100 B stop=95").ok()
		w.gtt("symbol=C stopLoss=95 takeProfit=110").ok()
		w.place("sell 100 D stop=95").ok()
		w.place("sell 1 D limit=110").breaks("position")
		w.close("symbol=D quantity=101").fails(api.InvalidArgument, "only 100")
		w.close("symbol=D").ok()
		for _, symbol := range []string{"A", "B", "C"} {
			w.close("quantity=60 symbol=" + symbol).ok()
		}
		for _, position := range w.positions() {
			w.same("40 true", position.Quantity, position.Protected)
		}
		for _, symbol := range []string{"A", "B", "C", "D"} {
			w.move(symbol, "95")
		}
		w.holds("flat")
		w.same("0", len(w.orders("status=open")))
	}
	everywhere(t, test)
	test(onFake(t, basic, func(w *world) { w.fake.can.ModifyQuantity = false }))
	test(onFake(t, func(w *world) { w.fake.can.ModifyQuantity, w.fake.can.ReduceOnly = false, false }))
}

func TestSellNeverOpensAStockShort(t *testing.T) {
	w := onPaper(t)
	w.judge("sell 10 ABC", "position")
	w.judge("buyToCover 10 ABC", "position")
	w.place("buy 10 ABC").ok()
	w.judge("sell 11 ABC", "position")
	w.judge("sellShort 5 ABC", "position")
	w.judge("sell 10 ABC", "")
}

func TestAStopThatVanishesIsPlacedAgain(t *testing.T) {
	w := onFake(t)
	w.place("buy 10 ABC stopLoss=95 takeProfit=110").ok()
	held := w.fake.positions[0]
	held.StopLoss = price("97") // a person moves it at the broker
	w.look()
	held.StopLoss = nil
	w.restart()
	w.look()
	w.same("97 110 false", held.StopLoss, held.TakeProfit, w.status().Halted)
}

func TestAStopThatCannotBePlacedHaltsEntriesAndIsStillWatched(t *testing.T) {
	w := onFake(t)
	w.place("buy 10 ABC stopLoss=95").ok()
	w.place("buy 10 XYZ limit=90 id=entry").ok()
	w.fake.positions[0].StopLoss, w.broker.always["Protect"] = nil, refused
	for range 15 {
		w.wait(time.Second)
	}
	w.mentions(w.status().HaltReason, "trading is disabled")
	w.same("2 cancelled", w.broker.calls["Protect"], w.order("entry").Status)
	w.move("ABC", "94")
	w.holds("flat")
}

func TestAnAddedEntrysExitsAreOwedUntilTheBrokerShowsThem(t *testing.T) {
	w := onFake(t, bare)
	w.place("buy 10 ABC stopLoss=90").ok()
	w.broker.next("Protect", refused)
	w.place("buy 10 ABC stopLoss=98 takeProfit=105").ok()
	w.mentions(w.status().HaltReason, "lacks its stop at 98")
	w.wait(reconcile.RetryAfter)
	w.holds("long 20 ABC 98 105")
}

func TestPartialFillsAreProtectedAsTheyCome(t *testing.T) {
	for _, kind := range []func(*world){bare, basic} {
		w := onFake(t, kind, func(w *world) { w.fake.slow, w.fake.nameless = true, true })
		w.place("buy 30 ABC limit=100 stopLoss=95 id=a").ok()
		entry := w.fake.orders[0]
		w.fake.fill(entry, number("10"))
		w.holds("long 10 ABC 95 -")
		w.modify("a", "stopLoss=96").fails(api.Conflict, "modify_position")
		w.protect("symbol=ABC stopLoss=97").ok()
		w.fake.fill(entry, number("10"))
		w.holds("long 20 ABC 97 -")
		w.close("symbol=ABC").ok()
		w.fake.fillNewest("20")
		w.holds("flat")
		w.fake.fill(entry, number("10"))
		w.holds("long 10 ABC 95 -")
	}
}

func TestPositionsThatLagTheirFills(t *testing.T) {
	w := onFake(t, basic)
	w.fake.lag()
	w.same("false", w.place("buy 200 ABC stopLoss=95 id=a").ok().Protected)
	w.judge("buy 51 ABC", "maxPositionPct")
	w.fake.lagging = nil
	w.holds("long 200 ABC 95 -")
	w.same("true", w.order("a").Protected)

	w.fake.lag()
	w.close("symbol=ABC").ok()
	w.close("symbol=ABC").fails(api.Conflict, "an earlier close")
	w.judge("sell 200 ABC", "position")
	w.move("ABC", "94")
	w.fake.lagging = nil
	w.holds("flat")
}

func TestAPositionThatCameAndWentLeavesNoExitsToTheNext(t *testing.T) {
	w := onFake(t, func(w *world) { w.fake.nameless = true })
	w.place("buy 10 ABC limit=99 stopLoss=95 takeProfit=110").ok()
	w.jump("ABC", "99")
	w.jump("ABC", "94")
	w.place("buy 10 ABC").ok()
	w.holds("long 10 ABC - -")
}

func TestAReadThatFailsMidwayCancelsNoStop(t *testing.T) {
	w := onFake(t, basic)
	w.place("buy 10 ABC").ok()
	w.place("sell 10 ABC limit=110").ok()
	w.place("buy 10 XYZ").ok()
	w.place("sell 10 XYZ stop=95 id=stop").ok()
	w.fake.reduce(w.fake.positions[0], broker.Fill{Side: api.Sell, Quantity: number("10")})
	w.broker.before["Cancel"] = func() {
		w.fake.orders[1].FilledQuantity = number("1")
		w.broker.next("Account", down)
	}
	w.look()
	w.same("accepted 1", w.order("stop").Status, w.broker.calls["Cancel"])
}

func TestAMoveOfAStopIsReportedOnlyOnceReadBack(t *testing.T) {
	w := onFake(t)
	w.place("buy 10 ABC stopLoss=95").ok()
	w.broker.next("Protect", refused, ignored, requestLost, replyLost)
	w.protect("symbol=ABC removeStop").fails(api.BrokerRejected, "nothing was changed")
	w.protect("symbol=ABC stopLoss=96").fails(api.OutcomeUnknown, "get_positions")
	w.protect("symbol=ABC stopLoss=96").fails(api.OutcomeUnknown, "get_positions")
	w.holds("long 10 ABC 95 -")
	w.same("97 4", w.protect("symbol=ABC stopLoss=97").ok().StopLoss, w.broker.calls["Protect"])
}

func TestALostChangeLeavesNoLargerOrderWithTheWiderStop(t *testing.T) {
	w := onFake(t, basic)
	w.place("buy 20 ABC limit=99 stopLoss=50 id=a").ok()
	w.broker.next("Modify", replyLost)
	w.modify("a", "quantity=200 stopLoss=95").fails(api.OutcomeUnknown, "")
	w.move("ABC", "99")
	w.holds("long 200 ABC 95 -")
}

func TestACloseThatFailsDropsNoStop(t *testing.T) {
	for _, stops := range []bool{false, true} {
		w := onFake(t, basic, func(w *world) { w.fake.can.Stops = stops })
		w.place("buy 10 ABC stopLoss=90").ok()
		w.place("sell 10 ABC stop=95").ok()
		w.broker.always["Place"] = refused
		w.same("accepted 0", w.close("symbol=ABC clientOrderID=exit").ok().Status, w.order("exit").FilledQuantity)
		w.holds("long 10 ABC 95 -")
	}
}

func TestACloseWaitsForARestingExitThatCouldCrossFlat(t *testing.T) {
	w := onFake(t, basic)
	w.place("buy 10 ABC").ok()
	w.place("sell 10 ABC limit=110").ok()
	w.broker.before["Cancel"] = func() { w.jump("ABC", "110") }
	w.close("symbol=ABC").fails(api.Conflict, "reverse the position")
	w.holds("flat")
}

func TestAHeldStopWhoseCloseIsRefusedIsTriedAgain(t *testing.T) {
	w := onFake(t, basic)
	w.place("buy 10 ABC stopLoss=95").ok()
	w.broker.next("Place", refused, refused)
	// a slow refusal must not use up the wait that follows it
	w.broker.before["Place"] = func() { w.now = w.now.Add(time.Minute) }
	w.move("ABC", "94")
	w.same("3", w.broker.calls["Place"]) // the entry, the market order and the limit
	w.mentions(w.status().HaltReason, "could not be closed")
	w.holds("long 10 ABC 95 -")
	w.wait(reconcile.RetryAfter)
	w.holds("flat")
}

func TestAHeldStopIsSentOnceThroughACrashOrASlowFill(t *testing.T) {
	w := onFake(t, basic)
	w.place("buy 10 ABC stopLoss=95").ok()
	w.fake.slow = true
	w.broker.next("Place", crashAfter)
	w.move("ABC", "94")
	w.restart()
	w.wait(time.Hour)
	w.same("2 false", w.broker.calls["Place"], w.status().Halted)
}

func TestAHeldStopActsOnALatePriceButNotOnOneFromBeforeItWasSet(t *testing.T) {
	w := onFake(t, basic)
	w.place("buy 10 ABC stopLoss=95").ok()
	w.delay = 15 * time.Minute
	w.move("ABC", "94")
	w.holds("long 10 ABC 95 -")
	w.wait(15 * time.Minute)
	w.holds("flat")
}

func TestAHeldStopWithNoPriceForAMinuteHaltsEntries(t *testing.T) {
	w := onFake(t, basic)
	w.place("buy 10 ABC stopLoss=95").ok()
	w.broker.next("InstrumentQuote", down)
	w.look()
	w.wait(time.Hour)
	w.broker.always["InstrumentQuote"] = down
	w.look()
	w.wait(59 * time.Second)
	w.same("false", w.status().Halted)
	w.wait(time.Second)
	w.mentions(w.status().HaltReason, "cannot get its price")
	w.close("symbol=ABC").ok()
}

func TestHedging(t *testing.T) {
	w := onFake(t, hedging, bare)
	first := w.place("buy 10000 EURUSD stopLoss=1.09").ok()
	w.place("buy 10000 EURUSD stopLoss=1.08").ok()
	w.place("sell 10000 EURUSD stopLoss=1.12").ok()
	w.holds("long 10000 EURUSD 1.09 -, long 10000 EURUSD 1.08 -, short 10000 EURUSD 1.12 -")
	w.protect("stopLoss=0.92 positionID=" + first.PositionID).ok() // 1,800 + 200
	w.protect("stopLoss=0.91999 positionID=" + first.PositionID).breaks("maxRiskPct")
	w.halt()
	w.judge("sell 10000 EURUSD", "halt")
	w.close("symbol=EURUSD").fails(api.InvalidArgument, "several positions")
	w.close("positionID=" + first.PositionID).ok()
	w.holds("long 10000 EURUSD 1.08 -, short 10000 EURUSD 1.12 -")
}

func TestAHedgedFillWithNoPositionNamedTakesNoOtherPositionsStop(t *testing.T) {
	w := onFake(t, hedging, bare)
	w.place("buy 10000 EURUSD stopLoss=1.08").ok()
	w.fake.nameless = true
	w.same("false", w.place("buy 10000 EURUSD stopLoss=1.09").ok().Protected)
	w.wait(reconcile.PositionLag + time.Second)
	w.holds("long 10000 EURUSD 1.08 -, long 10000 EURUSD - -")
	w.mentions(w.status().HaltReason, "has no stop")
}

func TestExitsAreTrimmedWhenThePositionShrinksElsewhere(t *testing.T) {
	w := onFake(t, basic)
	w.place("buy 100 ABC").ok()
	w.place("sell 40 ABC limit=110 id=target").ok()
	w.place("sell 60 ABC stop=95 id=stop").ok()
	for _, step := range [][2]string{{"30", "accepted 10 accepted 60"}, {"20", "cancelled 10 accepted 50"},
		{"50", "cancelled 10 cancelled 50"}} {
		w.fake.placeElsewhere(api.Sell, step[0], "ABC", "100")
		target, stop := w.order("target"), w.order("stop")
		w.same(step[1], target.Status, target.Quantity, stop.Status, stop.Quantity)
	}
}
