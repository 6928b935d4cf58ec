package desk

import (
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/risk"
)

// paperManages lets the paper broker trail stops and fill targets itself, as it does in the product.
func paperManages(w *world) {
	w.extend = func(s *script) broker.Broker { return s.Broker }
}

// whoeverManages runs a test with the exits managed by the paper broker, and by the desk with and without broker stops.
func whoeverManages(t *testing.T, test func(*world), setUp ...func(*world)) {
	t.Parallel()
	t.Run("paper", func(t *testing.T) { test(onPaper(t, append(setUp, paperManages)...)) })
	t.Run("full", func(t *testing.T) { test(onFake(t, setUp...)) })
	t.Run("basic", func(t *testing.T) { test(onFake(t, append(setUp, basic)...)) })
}

func (w *world) warns(warnings []string, part string) {
	w.t.Helper()
	w.mentions(strings.Join(warnings, " "), part)
}

func TestAnATRTrailSaysItsDistanceAndKeepsIt(t *testing.T) {
	whoeverManages(t, func(w *world) {
		const order = `buy 10 A trail={"atr":1.5}`
		w.place(order).fails(api.InvalidArgument, "14 closed bars")
		flat := func(price float64) []float64 { return slices.Repeat([]float64{price}, 20) }
		w.dailyBars = indicators.Bars{ // every true range is 4
			Time: make([]int64, 20), Open: flat(100), High: flat(102), Low: flat(98), Close: flat(100), Volume: flat(1),
		}
		const said = "distance is 6, which is 1.5 times the ATR(14) of daily bars"
		w.warns(call(w, (*Desk).CheckSafety, w.spell(order)).ok().Warnings, said)
		w.warns(w.place(order).ok().Warnings, said)
		w.held("10 94 0")
		w.dailyBars.High = flat(100)
		w.move("A", "110")
		w.held("10 104 0")
		w.warns(w.protect(`symbol=A trail={"atr":1.5}`).ok().Warnings, "distance is 3,")
		w.held("10 107 0")
	})
}

func TestAShortTrailsInPipsFromTheAsk(t *testing.T) {
	whoeverManages(t, func(w *world) {
		w.place(`buy 10 A trail={"pips":20}`).fails(api.InvalidArgument, "pip of A is unknown")
		w.spread = number("0.0002")
		w.place(`sell 10000 EURUSD trail={"pips":1}`).breaks("stopSide") // inside the spread
		w.place(`sell 10000 EURUSD trail={"pips":20} targets=[{"r":2,"percent":35}]`).ok()
		w.held("10000 1.102 1")
		w.move("EURUSD", "1.096") // the bid is at the target, and the ask is not
		w.held("10000 1.0982 1")
		w.move("EURUSD", "1.0958")
		w.held("7000 1.098 0")
		w.move("EURUSD", "1.0977")
		w.held("7000 1.098 0")
		w.move("EURUSD", "1.098")
		w.holds("flat")
	})
}

func TestATrailIsOnTheTick(t *testing.T) {
	whoeverManages(t, func(w *world) {
		w.move("A", "0.2")
		w.place(`buy 10 A stopLoss=0.1 trail={"percent":2}`).fails(api.InvalidArgument, "less than one tick")
		w.place(`buy 10 A trail={"percent":12}`).ok()
		w.held("10 0.18 0") // 0.176
		w.move("A", "0.23")
		w.held("10 0.2 0") // 0.2024
		w.protect(`symbol=A stopLoss=0.21 trail={"percent":1}`).fails(api.InvalidArgument, "less than one tick")
	})
}

func TestManagedExitsWarnWhenNoGatewayLasts(t *testing.T) {
	t.Parallel()
	ephemeral := func(w *world) { w.ephemeral = true }
	for said, w := range map[string]*world{
		"when the paper account is next used": onPaper(t, ephemeral, paperManages),
		"the stop stays where it is":          onFake(t, ephemeral),
		"no stop or target fires":             onFake(t, ephemeral, basic),
	} {
		w.warns(w.place(`buy 10 A trail={"percent":5}`).ok().Warnings, said)
		w.warns(w.protect(`symbol=A targets=[{"r":1}]`).ok().Warnings, said)
	}
	w := onFake(t)
	w.same("[]", w.place(`buy 10 A trail={"percent":5}`).ok().Warnings)
}

func TestTargetsCountAnAdditionAndNotAPartialClose(t *testing.T) {
	whoeverManages(t, func(w *world) {
		w.place(`buy 100 A trail={"percent":10} targets=[{"price":110,"percent":50},{"price":115,"percent":40}]`).ok()
		w.move("A", "105")
		w.held("100 94.5 2")
		added := w.place("buy 20 A stopLoss=80").ok() // judged at 94.5, as 80 would lose 2,500
		w.same("[The position's stop trails and only tightens, so it stays at 94.5.]", added.Warnings)
		w.close("symbol=A percent=25").ok()
		w.held("90 94.5 2")
		w.move("A", "110") // half of 120
		w.held("30 99 1")
		w.move("A", "115") // 48 is more than is left
		w.holds("flat")
	})
}

func TestAnAdditionsTargetsAreCheckedForTheWholePosition(t *testing.T) {
	whoeverManages(t, func(w *world) {
		w.place("buy 90 A stopLoss=90").ok()
		w.move("A", "130") // 10 more make the average 103
		w.place(`buy 10 A stopLoss=120 targets=[{"r":1}]`).fails(api.InvalidArgument, "average entry of 103")
		w.place(`buy 10 A stopLoss=100 targets=[{"r":1}]`).fails(api.InvalidArgument, "winning side of 130")
		w.protect(`symbol=A targets=[{"price":150}]`).ok()
		w.warns(w.place(`buy 10 A targets=[{"price":140,"percent":50}]`).ok().Warnings, "replace those")
		w.move("A", "140")
		w.held("50 90 0")
	})
}

func TestAChangeToAnEntryKeepsItsTargetsWorkable(t *testing.T) {
	t.Parallel()
	w := onFake(t)
	byR := w.place(`buy 10 A limit=90 stopLoss=85 targets=[{"r":1}]`).ok()
	w.modify(byR.OrderID, "removeStop").fails(api.InvalidArgument, "needs a stop")
	byPrice := w.place(`buy 10 B limit=90 targets=[{"price":95}]`).ok()
	w.modify(byPrice.OrderID, "limitPrice=96").fails(api.InvalidArgument, "winning side")
	w.modify(byPrice.OrderID, "limitPrice=94").ok()
}

func TestTargetsNeverUncoverACall(t *testing.T) {
	t.Parallel()
	const targets = ` targets=[{"price":110,"percent":50}]`
	for _, manager := range []func(*world){paperManages, func(*world) {}} {
		w := onPaper(t, withOptions, manager)
		w.place("buy 100 ABC" + targets).ok()
		w.place("sell 100 ABC:CALL@105").breaks("allowNakedOptions")
		w.protect("symbol=ABC removeTargets").ok()
		bid := w.place("buy 10 ABC limit=99" + targets).ok()
		w.place("sell 100 ABC:CALL@105").breaks("allowNakedOptions")
		w.cancel(bid.OrderID).ok()
		w.place("sell 100 ABC:CALL@105").ok()
		w.protect("symbol=ABC" + targets).breaks("allowNakedOptions")
		w.protect(`symbol=ABC trail={"percent":5}`).breaks("allowNakedOptions")
		w.place("buy 10 ABC" + targets).breaks("allowNakedOptions")
		w.close("symbol=ABC percent=1").breaks("allowNakedOptions")
		w.place("sell value=100 ABC").breaks("allowNakedOptions")
	}
}

func TestManagedExitsDoNotGetRoundTheLimits(t *testing.T) {
	whoeverManages(t, func(w *world) {
		w.place(`buy 100 A trail={"percent":21}`).breaks("maxRiskPct")
		w.place(`buy 100 A stopLoss=70 trail={"percent":1}`).breaks("maxRiskPct")
		w.place("buy value=10100 A stopLoss=80").breaks("maxRiskPct")
		w.place(`buy 100 A targets=[{"price":110}]`).breaks("requireStop")
		w.same("100", w.place(`buy riskPct=1 A trail={"percent":10}`).ok().Quantity)
		w.protect(`symbol=A trail={"percent":50}`).ok()
		w.protect("symbol=A removeTrail removeStop").breaks("requireStop")
		w.protect("symbol=A removeTrail stopLoss=79").breaks("maxRiskPct")
		w.protect(`symbol=A removeStop trail={"percent":50}`).fails(api.InvalidArgument, "only tightens")
		w.move("A", "200")
		w.held("100 100 0") // the refusals have left the trail
		w.protect("symbol=A removeTrail").ok()
		w.move("A", "220")
		w.held("100 100 0")
	}, func(w *world) { w.policy.Limits.RequireStop = new(true) })
}

func TestManagedExitsDoNotGetRoundApproval(t *testing.T) {
	whoeverManages(t, func(w *world) {
		entry := w.place(`buy value=5100 A trail={"percent":10}`).ok()
		w.same("pendingApproval 51 90", entry.Status, entry.Quantity, entry.StopLoss)
		w.approve(entry.OrderID).ok()
		change := w.protect(`symbol=A removeTrail stopLoss=80 targets=[{"price":150}]`).ok().Pending
		w.same("80 1", change.StopLoss, len(change.Targets))
		w.move("A", "110")
		w.held("51 99 0")
		w.approve(change.OrderID).ok()
		w.move("A", "120")
		w.held("51 80 1")
		w.same("filled", w.close("symbol=A percent=10").ok().Status)
	}, func(w *world) { w.policy.Approval = &risk.Approval{Above: number("5000")} })
}
