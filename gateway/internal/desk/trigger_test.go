package desk

import (
	"context"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
)

func (w *world) swing(arguments string) orderReply {
	return call(w, (*Desk).SetupSwingTrade, arguments)
}

func (w *world) triggers(arguments string) []api.Order {
	return call(w, (*Desk).ListGTTOrders, arguments).ok().Orders
}

func TestASingleTriggerFiresOnceAtItsLevel(t *testing.T) {
	everywhere(t, func(w *world) {
		for _, test := range []struct{ symbol, side, near, level, want string }{
			{"A", "buy", "90.01", "90", "long 10 A - -"}, {"B", "buy", "109.99", "110", "long 10 B - -"},
			{"C", "sellShort", "109.99", "110", "short 10 C - -"}, {"D", "sellShort", "90.01", "90", "short 10 D - -"},
		} {
			w.gtt("quantity=10 symbol=" + test.symbol + " side=" + test.side + " triggerPrice=" + test.level).ok()
			w.restart()
			w.move(test.symbol, test.near)
			w.holds("flat")
			w.move(test.symbol, test.level)
			w.wait(time.Hour)
			w.holds(test.want)
			w.close("symbol=" + test.symbol).ok()
		}
		w.same("4 8", len(w.triggers("status=filled")), len(w.orders("")))
	})
}

func TestTheReplySaysWhoHoldsATriggerOrStop(t *testing.T) {
	for want, w := range map[string]*world{
		"gateway gateway gateway 3": onPaper(t), "broker broker broker 3": onFake(t),
		"gateway gateway gateway 1": onFake(t, basic),
		"broker gateway broker 2":   onFake(t, func(w *world) { w.fake.can.OCO = false }),
	} {
		w.place("buy 10 A stopLoss=90").ok()
		w.same(want, w.gtt("symbol=B side=buy quantity=1 triggerPrice=90").ok().HeldBy,
			w.gtt("symbol=A stopLoss=95 takeProfit=110").ok().HeldBy,
			w.positions()[0].StopHeldBy, w.broker.calls["Place"])
	}
}

func TestOneCancelsTheOther(t *testing.T) {
	everywhere(t, func(w *world) {
		for symbol, levels := range map[string][2]string{"A": {"96", "110"}, "B": {"110", "96"}} {
			w.place("buy 10 " + symbol).ok()
			w.gtt("stopLoss=95 takeProfit=110 quantity=11 symbol=" + symbol).breaks("position")
			w.gtt("stopLoss=110 takeProfit=95 symbol=" + symbol).breaks("stopSide targetSide")
			w.gtt("stopLoss=95 takeProfit=110 quantity=6 symbol=" + symbol + " clientOrderID=" + symbol).ok()
			w.same("110", w.modify(symbol, "stopLoss=96").ok().TakeProfit)
			w.modify(symbol, "removeTarget").fails(api.InvalidArgument, "both")
			w.move(symbol, levels[0])
			w.wait(time.Minute)
			w.move(symbol, levels[1])
			w.holds("long 4 " + symbol + " - -")
			w.same("filled 6 "+levels[0], w.order(symbol).Status, w.order(symbol).FilledQuantity,
				w.order(symbol).AveragePrice)
			w.close("symbol=" + symbol).ok()
		}
	})
}

func TestAHeldExitStaysUntilItsOrderHasFilled(t *testing.T) {
	w := onFake(t, basic)
	w.place("buy 10 A").ok()
	w.gtt("symbol=A stopLoss=95 takeProfit=110 clientOrderID=oco").ok()
	w.fake.slow = true
	w.move("A", "95")
	w.cancel("oco").fails(api.Conflict, "already fired")
	w.fake.fillNewest("4")
	w.fake.orders[1].Status, w.fake.slow = api.OrderCancelled, false
	w.broker.always["Place"] = refused
	w.same("accepted", w.order("oco").Status)
	w.holds("long 6 A - -")
	w.broker.heal()
	w.wait(reconcile.RetryAfter)
	w.holds("flat")
	w.same("filled 10", w.order("oco").Status, w.order("oco").FilledQuantity)
}

func TestASwingTradeArmsItselfWithNoCaller(t *testing.T) {
	everywhere(t, func(w *world) {
		w.same("200", w.swing("symbol=A entryPrice=90 stopLoss=85 takeProfit=105 riskPct=1").ok().Quantity)
		w.same("sellShort", w.swing("symbol=B entryPrice=110 stopLoss=115 takeProfit=95 quantity=10").ok().Side)
		w.same("0 2", len(w.orders("")), len(w.triggers("status=open")))
		call(w, (*Desk).StopTradingAccount, "").ok()
		w.restart()
		for _, step := range [][2]string{{"A", "90"}, {"B", "110"}, {"A", "105"}, {"B", "115"}, {"A", "90"}} {
			w.move(step[0], step[1])
		}
		balances := call(w, (*Desk).GetAccountBalances, "").ok()
		w.same("102950 102950", balances.Cash, balances.Equity) // 200 × 15 − 10 × 5
	})
}

func TestReport11ATriggerIsCheckedWhenMadeAndItsFailureIsListed(t *testing.T) {
	everywhere(t, func(w *world) {
		w.gtt("symbol=A side=sell quantity=10 triggerPrice=110").breaks("position")
		w.gtt("symbol=A side=buy quantity=0.5 triggerPrice=90").fails(api.InvalidArgument, "not a valid size")
		w.gtt("symbol=A side=buy quantity=10 triggerPrice=90 stopLoss=95").breaks("stopSide")
		w.gtt("symbol=A side=buy quantity=501 triggerPrice=50").breaks("maxPositionPct")
		w.gtt("symbol=A side=buy quantity=400 triggerPrice=50").ok()
		w.judge("buy 51 A", "maxPositionPct")
	})

	w := onFake(t, basic)
	w.swing("symbol=A entryPrice=90 stopLoss=85 takeProfit=105 quantity=10").ok()
	w.swing("symbol=B entryPrice=90 stopLoss=85 takeProfit=105 quantity=10").ok()
	w.broker.next("Place", refused)
	w.move("A", "80")
	w.move("B", "90")
	w.wait(time.Hour)
	failed := w.triggers("status=rejected")
	w.mentions(failed[0].Reason, "trading is disabled")
	w.mentions(failed[1].Reason, "stopSide")
	w.same("1", w.broker.calls["Place"])

	w = onFake(t)
	w.swing("symbol=A entryPrice=90 stopLoss=85 takeProfit=105 quantity=10").ok()
	w.fake.orders[0].Status, w.fake.orders[0].Reason = api.Rejected, "wrong product"
	w.mentions(w.triggers("status=rejected")[0].Reason, "wrong product")
}

func TestAnEntryTriggerIsApprovedOnceWhenMade(t *testing.T) {
	everywhere(t, func(w *world) {
		w.same("pendingApproval", w.gtt("symbol=A side=buy quantity=10 triggerPrice=90 clientOrderID=a").ok().Status)
		w.move("A", "90")
		w.move("A", "100")
		w.same("accepted", w.approve("a").ok().Status)
		w.holds("flat")
		w.move("A", "90")
		w.holds("long 10 A - -")
		w.same("pendingApproval", w.place("buy 1 A").ok().Status)
	}, askAbove("0"))
}

func TestAnEntryTriggerWaitsOutOldPricesAndFailedReads(t *testing.T) {
	w := onFake(t, basic)
	w.gtt("symbol=A side=buy quantity=10 triggerPrice=90 clientOrderID=a").ok()
	w.delay = time.Hour
	w.move("A", "90")
	w.delay = 0
	for _, read := range []string{"Account", "Fills", "InstrumentQuote"} {
		w.broker.next(read, down)
		w.look()
	}
	w.same("0", w.broker.calls["Place"])
	w.broker.next("Place", crashAfter)
	w.look()
	w.restart()
	w.same("filled 1", w.order("a").Status, w.broker.calls["Place"])
}

func TestAProcessThatEndsWithItsCallerHoldsNoLiveStop(t *testing.T) {
	w := onFake(t, basic, live, func(w *world) { w.policy.Limits.RequireStop = new(false) })
	w.place("buy 10 A stopLoss=90").ok()
	w.place("buy 10 B").ok()
	w.gtt("symbol=C side=buy quantity=10 triggerPrice=90 clientOrderID=c").ok()
	w.ephemeral = true
	w.restart()
	const why = "exits when its client does"
	w.place("buy 10 D stopLoss=90").fails(api.Unsupported, why)
	w.protect("symbol=B stopLoss=90").fails(api.Unsupported, why)
	w.gtt("symbol=B stopLoss=90 takeProfit=110").fails(api.Unsupported, why)
	w.swing("symbol=D entryPrice=90 stopLoss=85 takeProfit=105 quantity=10").fails(api.Unsupported, why)
	w.same("2", w.broker.calls["Place"])
	w.protect("symbol=A stopLoss=95").ok()
	w.modify("c", "quantity=5").ok()
	w.close("symbol=A").ok()

	w.fake.can.Stops = true
	w.place("buy 10 E stopLoss=90").ok()
	onFake(t, basic, func(w *world) { w.ephemeral = true }).place("buy 10 D stopLoss=90").ok()
}

func TestWatchFiresByItselfAndLeavesAnIdleBrokerAlone(t *testing.T) {
	w := onFake(t, basic)
	w.look()
	w.same("0", w.broker.calls["Account"])
	w.place("buy 10 A stopLoss=95").ok()
	w.jump("A", "94")
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	w.fake.inspect = func(broker.Request, *fakeOrder) { stop() }
	w.desk.accounts[0].PollEvery = time.Millisecond
	w.desk.Watch(ctx)
	clear(w.broker.calls)
	w.look()
	w.same("0 0", len(w.fake.positions), w.broker.calls["Account"])
}
