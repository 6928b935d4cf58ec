package desk

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
)

// omitPositions has the broker list no position for a while, in which the watcher looks.
func (w *world) omitPositions(length time.Duration, meanwhile func()) {
	w.fake.lagging = []broker.Position{}
	w.look()
	w.wait(length)
	meanwhile()
	w.fake.lagging = nil
}

func TestAStopSurvivesAReadThatOmitsItsPosition(t *testing.T) {
	t.Parallel()
	for _, length := range []time.Duration{time.Second, time.Hour} {
		w := onFake(t, basic)
		w.place("buy 10 ABC stopLoss=95 takeProfit=110").ok()
		w.omitPositions(length, func() {
			w.restart()
			w.mentions(call(w, (*Desk).GetPositions, "").ok().Warnings[0], "no fill has closed it")
			w.same(fmt.Sprint(length > reconcile.PositionLag), w.status().Halted)
		})
		w.holds("long 10 ABC 95 110")
		w.move("ABC", "94")
		w.holds("flat")
		w.same("0", len(w.status().Warnings))
	}
}

func TestAStopOrderSurvivesAReadThatOmitsItsPosition(t *testing.T) {
	t.Parallel()
	for _, length := range []time.Duration{time.Second, time.Hour} {
		w := onFake(t, basic)
		w.place("buy 10 ABC").ok()
		w.place("sell 10 ABC stop=95 id=stop").ok()
		w.omitPositions(length, func() {})
		w.same("true", w.positions()[0].Protected)
		w.same(map[bool]string{true: "cancelled", false: "accepted"}[length > reconcile.PositionLag],
			w.order("stop").Status)
		w.move("ABC", "94")
		w.holds("flat")
	}
}

func TestATriggerSurvivesAReadThatOmitsItsPosition(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	w.place("buy 10 ABC").ok()
	w.gtt("symbol=ABC stopLoss=95 takeProfit=110 clientOrderID=oco").ok()
	w.omitPositions(time.Second, func() {})
	w.move("ABC", "110")
	w.same("filled", w.order("oco").Status)
}

func TestAPartialCloseDoesNotExplainAMissingPosition(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	w.place("buy 10 ABC stopLoss=95").ok()
	w.close("symbol=ABC quantity=5").ok()
	w.omitPositions(time.Second, func() {
		w.judge("buy 1 ABC", "position")
		w.judge("buy 1 XYZ", "")
	})
	w.holds("long 5 ABC 95 -, long 1 XYZ - -")
}

func TestANewPositionDoesNotInheritAMissingOnesStop(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	w.place("buy 10 ABC stopLoss=95").ok()
	w.fake.positions = nil // transferred away
	w.look()
	w.wait(time.Hour)
	w.resume()
	w.place("buy 5 ABC").ok()
	w.holds("long 5 ABC - -")
	w.same("0", len(w.status().Warnings))
}

func TestACallerCanForgetAMissingPosition(t *testing.T) {
	t.Parallel()
	w := onFake(t)
	w.place("buy 10 ABC stopLoss=95").ok()
	w.omitPositions(time.Hour, func() {
		w.same("false 1", w.status().Halted, len(w.status().Warnings)) // the broker holds the stop
		w.protect("symbol=ABC removeStop").ok()
		w.same("0", len(w.status().Warnings))
	})
}

func TestAPositionThatAppearsLateStillGetsItsStop(t *testing.T) {
	t.Parallel()
	for _, kind := range []func(*world){bare, basic} {
		w := onFake(t, kind, func(w *world) { w.fake.nameless = true })
		w.omitPositions(0, func() {
			w.place("buy 10 ABC stopLoss=95").ok()
			w.wait(time.Hour)
		})
		w.holds("long 10 ABC 95 -")
	}
}

func TestAHeldStopHaltsTradingWhenTheAccountCannotBeRead(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	w.place("buy 10 ABC stopLoss=95").ok()
	w.broker.always["Account"] = down
	w.look()
	w.same("false", w.status().Halted)
	w.wait(unpricedFor)
	w.mentions(w.status().HaltReason, "cannot read the account")

	w = onFake(t) // the broker's own stop works on
	w.place("buy 10 ABC stopLoss=95").ok()
	w.broker.always["Account"] = down
	w.look()
	w.wait(unpricedFor)
	w.same("false", w.status().Halted)
}

func TestAStopThatCannotFireIsNotProtection(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	w.place("buy 10 ABC stopLoss=95").ok()
	w.broker.always["InstrumentQuote"] = down
	w.same("false", w.positions()[0].Protected)
	w.mentions(w.positions()[0].Warning, "has no price")
	w.broker.heal()
	w.same("true", w.positions()[0].Protected)

	w.broker.always["Place"] = refused
	w.move("ABC", "94")
	w.same("false", w.positions()[0].Protected)
	w.mentions(w.positions()[0].Warning, "keeps trying")
	w.prices["ABC"] = number("100")
	w.cancel(w.orders("status=open")[0].OrderID).ok()
	w.same("true", w.positions()[0].Protected)
}

func TestAnAbandonedCloseGoesOnToTheEnd(t *testing.T) {
	t.Parallel()
	for _, during := range []string{"Account", "Cancel"} {
		w := onFake(t, basic)
		w.place("buy 10 ABC").ok()
		w.place("sell 10 ABC limit=110 id=target").ok()
		ctx, hangUp := context.WithCancel(t.Context())
		w.broker.before[during] = hangUp
		_, err := w.desk.ClosePosition(ctx, &api.CloseRequest{PositionRef: api.PositionRef{Symbol: "ABC"}})
		w.must(err)
		w.same("cancelled 0", w.order("target").Status, len(w.positions()))
	}
}

func TestALaterHaltKeepsTheFirstReason(t *testing.T) {
	t.Parallel()
	w := onPaper(t)
	w.halt()
	call(w, (*Desk).HaltTrading, "reason=harmless").ok()
	w.same("testing", w.status().HaltReason)
	w.mentions(w.status().Warnings[0], "harmless")
	w.resume()
	w.same("false 0", w.status().Halted, len(w.status().Warnings))
}

func TestAProcessThatMayNotTradeFiresOnlyExits(t *testing.T) {
	t.Parallel()
	for _, w := range []*world{onPaper(t), onFake(t, basic)} {
		w.place("buy 10 ABC stopLoss=95").ok()
		w.gtt("symbol=XYZ side=buy quantity=5 triggerPrice=90").ok()
		w.readOnly = true
		w.restart()
		w.move("XYZ", "89")
		w.move("ABC", "94")
		w.holds("flat")
		w.readOnly = false
		w.restart()
		w.wait(time.Second)
		w.holds("long 5 XYZ - -")
	}
}

func TestTheSameOrderInOtherWordsIsAPossibleDuplicate(t *testing.T) {
	t.Parallel()
	w := onPaper(t)
	w.place("buy 100000 EURUSD anonymous").ok()
	w.place("buy lots=1 EURUSD anonymous").fails(api.PossibleDuplicate, "the same order")
	w.place("buy 100000 EURUSD tif=day anonymous").fails(api.PossibleDuplicate, "the same order")
	w.place("buy lots=2 EURUSD anonymous").ok()
	w.wait(duplicateWindow + time.Second)
	w.place("buy lots=1 EURUSD anonymous").ok()
}

func TestRemovingAStopIsNoWayToWidenIt(t *testing.T) {
	everywhere(t, func(w *world) {
		w.place("buy 200 ABC stopLoss=95").ok()
		w.protect("symbol=ABC stopLoss=10").breaks("maxRiskPct")
		w.protect("symbol=ABC removeStop").ok()
		w.protect("symbol=ABC stopLoss=10").breaks("maxRiskPct")
		w.halt()
		w.protect("symbol=ABC stopLoss=90").ok()
	})
}

func TestAReplySaysWhatTheLimitsLeaveAtRisk(t *testing.T) {
	t.Parallel()
	w := onPaper(t)
	w.mentions(w.place("buy 600000 EURUSD").ok().Warnings[0],
		"6.6 times the account's equity, and each 1% against it loses 6600.00")
	w.same("0", len(w.place("buy 200 ABC").ok().Warnings))
	w.mentions(w.protect("symbol=ABC stopLoss=10").ok().Warnings[0], "would lose 18000.00")
	w.same("0", len(w.protect("symbol=ABC stopLoss=99").ok().Warnings))
	w.mentions(w.place("buy 1 ABC stopLoss=95").ok().Warnings[0], "moves from 99 to 95")
}
