package desk

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// ABC is at 100, and its options expire in nine days.
func withOptions(w *world) {
	for symbol, last := range map[string]string{"PUT@95": "2", "PUT@90": "0.5", "PUT@60": "0.1", "CALL@105": "2",
		"CALL@110": "0.5"} {
		w.prices["ABC:"+symbol] = number(last)
	}
}

func nakedAllowed(w *world) { w.policy.Limits.AllowNakedOptions = true }

// withoutCash leaves nothing to secure a put, so that only other cover counts.
func withoutCash(w *world) { w.broker.hidesCash = true }

// oneByOne is the paper broker with no multi-leg orders.
type oneByOne struct{ broker.Broker }

func (b oneByOne) Capabilities(class api.AssetClass) api.Capabilities {
	can := b.Broker.Capabilities(class)
	can.MultiLeg = false
	return can
}

// legs spells "sell PUT@95, buy PUT@90" as arguments, at one contract each.
func legs(written string) string {
	var items []string
	for leg := range strings.SplitSeq(written, ", ") {
		side, contract, _ := strings.Cut(leg, " ")
		items = append(items, fmt.Sprintf(`{"symbol":"ABC:%s","side":%q,"quantity":100}`, contract, side))
	}
	return "legs=[" + strings.Join(items, ",") + "]"
}

func (w *world) placeLegs(written, more string) orderReply {
	w.ids++
	if !strings.Contains(more, "clientOrderID") {
		more += fmt.Sprint(" clientOrderID=legs-", w.ids)
	}
	return call(w, (*Desk).PlaceOrder, legs(written)+" "+more)
}

func (w *world) funds(want string) {
	w.t.Helper()
	b := call(w, (*Desk).GetAccountBalances, "").ok()
	w.same(want, b.Cash, b.Equity, b.MarginUsed)
}

const (
	putSpread     = "sell PUT@95, buy PUT@90"
	putSpreadHeld = "long 100 ABC:PUT@90 - -, short 100 ABC:PUT@95 - -"
)

func TestAShortOptionNeedsCover(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions, withoutCash)
	w.place("buy 1 ABC:PUT@90").fails(api.InvalidArgument, "a lot is 100 units")
	w.judge("sell lots=1 ABC:PUT@95", "allowNakedOptions")
	w.judge("buy 100 ABC:PUT@90 limit=0.4", "")
	w.judge("sell lots=1 ABC:PUT@95", "allowNakedOptions") // a hedge that has not filled is none
	w.move("ABC:PUT@90", "0.4")
	w.judge("sell lots=1 ABC:PUT@95 limit=2.1", "")
	w.judge("sell lots=1 ABC:PUT@95 limit=2.2", "allowNakedOptions") // the first has taken the cover
	w.judge("sell 100 ABC:CALL@105", "allowNakedOptions")
	w.judge("buy 100 ABC", "")
	w.judge("sell 100 ABC:CALL@105", "")
	w.close("symbol=ABC").breaks("allowNakedOptions")
}

func TestCoverCannotBeTakenAway(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions, withoutCash)
	w.placeLegs(putSpread, "").ok()
	w.close("symbol=ABC:PUT@90").breaks("allowNakedOptions")
	w.judge("sell 100 ABC:PUT@90 limit=0.55", "allowNakedOptions")
	w.protect("symbol=ABC:PUT@90 stopLoss=0.2").breaks("allowNakedOptions")
	w.gtt("symbol=ABC:PUT@90 stopLoss=0.2 takeProfit=3").breaks("allowNakedOptions")
	w.halt()
	w.placeLegs("sell PUT@90, buy PUT@95", "").ok() // both at once is an exit
	w.holds("flat")

	w = onPaper(t, withOptions, nakedAllowed)
	w.placeLegs(putSpread, "").ok()
	w.halt()
	w.close("symbol=ABC:PUT@90").breaks("halt")
	w.close("symbol=ABC:PUT@95").ok()
	w.close("symbol=ABC:PUT@90").ok()
}

func TestASpreadsMoneyFromSaleToExpiry(t *testing.T) {
	t.Parallel()
	for spot, cash := range map[string]string{"100": "100150", "93": "99950", "50": "99650"} {
		w := onPaper(t, withOptions)
		check := call(w, (*Desk).CheckSafety, legs(putSpread)).ok()
		w.same("true 350 350 -1.5", check.Passed, check.Risk, check.Margin, check.EntryPrice)
		order := w.placeLegs(putSpread, "").ok()
		w.same("filled -1.5 buy 100 sellShort 100", order.Status, order.AveragePrice, order.Legs[0].Side,
			order.Legs[0].FilledQuantity, order.Legs[1].Side, order.Legs[1].FilledQuantity)
		w.holds(putSpreadHeld)
		w.funds("100150 100000 350")
		resting := w.place("buy 100 ABC:CALL@110 limit=0.01").ok()
		w.jump("ABC", spot)
		w.wait(9 * 24 * time.Hour)
		w.holds("flat")
		w.funds(cash + " " + cash + " 0")
		w.same("expired", w.order(resting.ClientOrderID).Status)
		w.place("buy 100 ABC:PUT@90").fails(api.InvalidArgument, "expired")
	}
}

func TestLegsFillAllOrNone(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions)
	w.placeLegs(putSpread, "type=limit limitPrice=1.5").breaks("priceCollarPct") // a credit written as a debit
	order := w.placeLegs(putSpread, "type=limit limitPrice=-1.8").ok()
	w.move("ABC:PUT@95", "2.2")
	w.holds("flat")
	w.modify(order.OrderID, "limitPrice=1").fails(api.Unsupported, "cancel it")
	w.move("ABC:PUT@90", "0.4")
	w.holds(putSpreadHeld)
	w.same("filled -1.8", w.order(order.ClientOrderID).Status, w.order(order.ClientOrderID).AveragePrice)
}

func TestLegsPassTheLimits(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions, func(w *world) {
		w.policy.Limits.MaxOpenPositions, w.policy.Limits.RequireStop = 3, new(true)
	})
	w.placeLegs("sell PUT@95, buy PUT@60", "").breaks("maxRiskPct") // 3,500 − 190
	w.placeLegs("sell PUT@95, sell CALL@105", "").breaks("allowNakedOptions requireStop")
	w.placeLegs(putSpread+", sell CALL@105, buy CALL@110", "").breaks("maxOpenPositions")
	w.placeLegs("sell PUT@95, buy PUT@95", "").fails(api.InvalidArgument, "different options")

	w = onPaper(t, withOptions, nakedAllowed)
	w.judge("sell lots=13 ABC:PUT@95", "") // 13 × 20% × 9,500
	w.funds("102600 100000 24700")
	w.judge("sell lots=1 ABC:CALL@105", "maxPositionPct")

	w = onPaper(t, withOptions, func(w *world) { w.policy.Approval = &risk.Approval{Above: number("300")} })
	waiting := w.placeLegs(putSpread, "").ok()
	w.same("pendingApproval 0", waiting.Status, w.broker.calls["Place"])
	w.approve(waiting.OrderID).ok()
	w.holds(putSpreadHeld)
}

func TestALostReplyDoublesNoLeg(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions)
	w.broker.next("Place", replyLost)
	w.same("filled", w.placeLegs(putSpread, "clientOrderID=once").ok().Status)
	w.same("filled 1", w.placeLegs(putSpread, "clientOrderID=once").ok().Status, w.broker.calls["Place"])
	w.holds(putSpreadHeld)
}

func TestLegByLegTheHedgeFillsFirst(t *testing.T) {
	t.Parallel()
	start := func(faults ...fault) *world {
		w := onPaper(t, withOptions)
		w.broker.Broker = oneByOne{w.broker.Broker}
		w.broker.next("Place", faults...)
		return w
	}
	w := start(replyLost)
	w.placeLegs(putSpread, "type=limit limitPrice=-1.5").fails(api.Unsupported, "one by one")
	order := w.placeLegs(putSpread, "").ok()
	w.same("filled -1.5 0.5 2 2", order.Status, order.AveragePrice, order.Legs[0].AveragePrice,
		order.Legs[1].AveragePrice, w.broker.calls["Place"])
	w.holds(putSpreadHeld)

	w = start(refused)
	w.placeLegs(putSpread, "").fails(api.BrokerRejected, "trading is disabled")
	w.same("1", w.broker.calls["Place"])
	w.holds("flat")

	w = start(noFault, refused)
	order = w.placeLegs(putSpread, "").ok()
	w.same("cancelled 100 0", order.Status, order.Legs[0].FilledQuantity, order.Legs[1].FilledQuantity)
	w.holds("long 100 ABC:PUT@90 - -")

	w = start(crashAfter) // and the gateway stays down for an hour
	w.placeLegs(putSpread, "clientOrderID=late")
	w.wait(time.Hour)
	w.mentions(w.order("late").Reason, "too much time")
	w.holds("long 100 ABC:PUT@90 - -")
}
