package desk

import (
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// maxRiskPct allows 2,000, and maxPositionPct 25,000.

const breakout = "symbol=A entryPrice=110 stopLoss=100 takeProfit=150 "

func TestADefaultCapKeepsAFillWithinTheLimits(t *testing.T) {
	t.Parallel()
	for arguments, want := range map[string]string{
		breakout + "riskPct=1":    "100 115 0",
		breakout + "quantity=160": "160 112.5 1", // 160 × 12.5 = 2,000
		breakout + "riskPct=2":    "200 110 1",
		"symbol=A entryPrice=90 stopLoss=100 takeProfit=50 quantity=150":   "150 86.67 1",  // 150 × 13.33 = 1,999.5
		"symbol=A entryPrice=110 stopLoss=106 takeProfit=150 quantity=225": "225 111.11 1", // worth 24,999.75
	} {
		w := onPaper(t)
		order := w.swing(arguments).ok()
		w.same(want, order.Quantity, order.PriceCap, len(order.Warnings))
	}
}

func TestANarrowedCapHolds(t *testing.T) {
	t.Parallel()
	for _, w := range []*world{onPaper(t), onFake(t, basic)} {
		w.mentions(strings.Join(w.swing(breakout+"quantity=160").ok().Warnings, " "), "no worse than 112.5")
		w.restart()
		w.move("A", "112.51")
		w.holds("flat")
		w.move("A", "112.5")
		w.holds("long 160 A 100 150")
	}
}

func TestACapThatIsGivenIsJudgedAndSizesTheOrder(t *testing.T) {
	t.Parallel()
	w := onPaper(t)
	w.swing(breakout + "quantity=100 maxGapPct=10").breaks("maxRiskPct") // 100 × (121 - 100)
	order := w.swing(breakout + "riskPct=2 maxGapPct=10").ok()
	w.same("95 121 21", order.Quantity, order.PriceCap, order.Sizing.StopDistance)
	w.modify(order.OrderID, "quantity=96").breaks("maxRiskPct")
	w.judge("buy 6 A limit=99 stopLoss=98", "maxRiskPct")
}

func TestAWorkingTriggerCountsAtItsCap(t *testing.T) {
	everywhere(t, func(w *world) {
		order := w.swing(breakout + "quantity=100").ok() // 1,500 at 115
		w.judge("buy 51 A stop=110 stopLoss=100", "maxRiskPct")
		w.same("112.5", w.modify(order.OrderID, "quantity=160").ok().PriceCap)
		w.modify(order.OrderID, "quantity=201").breaks("maxRiskPct")
	})
}

func TestACapDoesNotGetRoundApproval(t *testing.T) {
	t.Parallel()
	w := onPaper(t, func(w *world) { w.policy.Approval = &risk.Approval{Above: number("11200")} })
	order := w.swing(breakout + "quantity=100").ok()
	w.same("accepted 112", order.Status, order.PriceCap)
	w.cancel(order.OrderID).ok()
	w.same(string(api.PendingApproval), w.swing(breakout+"quantity=100 maxGapPct=2").ok().Status)
	order = w.swing(breakout + "quantity=160").ok()
	w.same("pendingApproval 112.5", order.Status, order.PriceCap)
	order = w.approve(order.OrderID).ok()
	w.same("accepted 112.5", order.Status, order.PriceCap)
}

func TestAHeldTriggerCannotSlipPastItsCap(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	id := w.swing(breakout + "quantity=100").ok().OrderID
	var sent broker.Request
	w.fake.inspect = func(request broker.Request, _ *fakeOrder) {
		sent = request
		w.prices["A"] = number("118") // the price runs while the order is on its way
	}
	w.move("A", "114.9")
	w.fake.inspect = nil
	w.same("limit 115 day false", sent.Type, sent.LimitPrice, sent.TIF, sent.GTT)
	w.holds("flat")
	w.same(id+" accepted", w.orders("status=open")[0].OrderID, w.orders("status=open")[0].Status)

	w.restart()
	w.move("A", "115")
	w.holds("long 100 A 100 150")
	w.move("A", "100")
	w.holds("flat")
}

func TestAHeldTriggersLimitStaysNearTheMarket(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		arguments, price, want string
		setUp                  func(*world)
	}{
		"long":  {breakout, "110", "limit 110.55", func(*world) {}},
		"short": {"symbol=A entryPrice=90 stopLoss=100 takeProfit=50 ", "90", "limit 89.55", func(*world) {}},
		"a collar that leaves no room": {breakout, "110", "limit 110", func(w *world) {
			w.policy.Limits.PriceCollarPct = number("0.1")
		}},
		"a broker that takes no limit through the market": {breakout, "110", "market -", func(w *world) {
			w.fake.can.StopLimit = false
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := onFake(t, basic, c.setUp)
			w.swing(c.arguments + "quantity=100").ok()
			w.move("A", c.price)
			sent := w.fake.orders[0]
			w.same(c.want+" filled true", sent.Type, sent.LimitPrice, sent.Status, w.positions()[0].Protected)
		})
	}
}
