package desk

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/risk"
)

func limits(change func(*risk.Limits)) func(*world) {
	return func(w *world) { change(&w.policy.Limits) }
}

var stopRequired = limits(func(l *risk.Limits) { l.RequireStop = new(true) })

func TestEachLimitAtItsBoundary(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		rule, first, over, at string
		setUp                 func(*risk.Limits)
	}{
		{rule: "maxRiskPct", over: "buy 200 A stopLoss=89.99", at: "buy 200 A stopLoss=90"},
		{rule: "maxRiskPct", over: "sellShort 200 A stopLoss=110.01", at: "sellShort 200 A stopLoss=110"},
		// The new stop becomes that of the whole position.
		{rule: "maxRiskPct", first: "buy 100 A stopLoss=99", over: "buy 1 A stopLoss=80", at: "buy 25 A stopLoss=84"},
		{rule: "maxRiskPct", first: "buy 50 A stopLoss=80", over: "buy 51 A", at: "buy 50 A"},
		{rule: "maxRiskPct", first: "buy 50 A limit=90 stopLoss=80", over: "buy 76 A stopLoss=99",
			at: "buy 75 A stopLoss=99"},
		{rule: "maxPositionPct", over: "buy 251 A", at: "buy 250 A"},
		{rule: "maxPositionPct", first: "buy 100 A", over: "buy 151 A", at: "buy 150 A"},
		{rule: "maxPositionPct", first: "buy 100 A limit=50", over: "buy 201 a", at: "buy 200 a"},
		// 25,000 × 50 ÷ 1.1 is 1,136,363.
		{rule: "maxPositionPct", over: "buy 1137000 EURUSD", at: "buy 1136000 EURUSD"},
		{rule: "maxPositionPct", first: "buy 1000000 EURUSD", over: "sell 2137000 EURUSD", at: "sell 2136000 EURUSD"},
		// A reversal that rests gets no credit for a position that may be gone when it fills.
		{rule: "maxPositionPct", first: "buy 500000 EURUSD", over: "sell 1001000 EURUSD limit=1.25",
			at: "sell 1000000 EURUSD limit=1.25"},
		{rule: "priceCollarPct", over: "buy 1 A limit=110.01", at: "buy 1 A limit=110"},
		{rule: "priceCollarPct", over: "sellShort 1 A limit=89.99", at: "sellShort 1 A limit=90"},
		{rule: "priceCollarPct", over: "buy 1 A stop=120 limit=132.01", at: "buy 1 A stop=120 limit=132"},
		{"maxOpenPositions", "buy 1 A limit=90", "buy 1 B", "buy 1 A", func(l *risk.Limits) { l.MaxOpenPositions = 1 }},
		{"maxOpenPositions", "buy 1 A", "buy 1 B", "buy 1 A", func(l *risk.Limits) { l.MaxOpenPositions = 1 }},
		{"maxOrderValue", "", "buy 51 A", "buy 50 A", func(l *risk.Limits) { l.MaxOrderValue = price("5000") }},
		{"requireStop", "", "buy 1 A takeProfit=110", "buy 1 A stopLoss=90",
			func(l *risk.Limits) { l.RequireStop = new(true) }},
		{"allowSymbols", "", "buy 1 B", "buy 1 A", func(l *risk.Limits) { l.AllowSymbols = []string{"a"} }},
		{"denySymbols", "", "buy 1 b", "buy 1 A", func(l *risk.Limits) { l.DenySymbols = []string{"B"} }},
	} {
		t.Run(test.rule+" "+test.over, func(t *testing.T) {
			w := onPaper(t, func(w *world) {
				if test.setUp != nil {
					test.setUp(&w.policy.Limits)
				}
			})
			if test.first != "" {
				w.place(test.first).ok()
			}
			w.judge(test.over, test.rule)
			w.judge(test.at, "")
		})
	}
}

func TestEveryViolationIsReportedTogether(t *testing.T) {
	w := onPaper(t, limits(func(l *risk.Limits) {
		l.MaxOrderValue, l.DenySymbols, l.MaxOpenPositions = price("5000"), []string{"B"}, 1
	}))
	w.place("buy 1 A").ok()
	w.halt()
	w.delay = time.Hour
	w.judge("buy 300 B limit=120 stopLoss=50 takeProfit=90",
		"denySymbols halt lossUnknown maxOpenPositions maxOrderValue maxPositionPct maxQuoteAgeSeconds maxRiskPct "+
			"priceCollarPct targetSide")
}

func TestOrdersPerMinuteCountsEntriesAndRiskierChangesOnly(t *testing.T) {
	w := onPaper(t)
	w.place("buy 5 A limit=90 id=resting").ok()
	w.modify("resting", "quantity=6").ok()
	for range 18 {
		w.judge("buy 1 A", "")
	}
	w.restart()
	w.wait(time.Minute)
	w.judge("buy 1 A", "maxOrdersPerMinute")
	w.modify("resting", "quantity=7").breaks("maxOrdersPerMinute")
	w.modify("resting", "quantity=5").ok()
	w.judge("sell 1 A", "")
	w.wait(time.Second)
	w.judge("buy 1 A", "")
}

func TestCooldownFollowsALossOnly(t *testing.T) {
	w := onPaper(t, limits(func(l *risk.Limits) { l.CooldownMinutes = 30 }))
	w.place("buy 10 A takeProfit=101").ok()
	w.move("A", "101")
	w.judge("buy 10 A stopLoss=99", "")
	w.move("A", "99")
	w.restart()
	w.wait(30*time.Minute - time.Second)
	w.judge("buy 1 B", "cooldownMinutes")
	w.wait(time.Second)
	w.judge("buy 1 B", "")
}

func TestChangesToAnEntryPassTheLimits(t *testing.T) {
	everywhere(t, func(w *world) {
		w.place("buy 100 A limit=80 stopLoss=75 id=a").ok()
		w.modify("a", "quantity=313").breaks("maxPositionPct")
		w.modify("a", "quantity=312").ok()
		w.modify("a", "limitPrice=80.13").breaks("maxPositionPct")
		w.modify("a", "quantity=100").ok()
		w.modify("a", "stopLoss=59.99").breaks("maxRiskPct")
		w.modify("a", "stopLoss=60").ok()
		w.modify("a", "type=market").breaks("maxRiskPct")
		w.modify("a", "removeStop").breaks("requireStop")
		w.modify("a", "limitPrice=60").breaks("stopSide")
		w.modify("a", "limitPrice=110.01 stopLoss=99").breaks("priceCollarPct")
		w.modify("a", "quantity=400").breaks("maxOrderValue maxPositionPct maxRiskPct")
		w.modify("a", "quantity=1.5").fails(api.InvalidArgument, "not a valid size")
		order := w.order("a")
		w.same("100 80 60", order.Quantity, order.LimitPrice, order.StopLoss)
		w.same("filled", w.modify("a", "type=market stopLoss=90").ok().Status)
		w.holds("long 100 A 90 -")
		w.modify("a", "quantity=5").fails(api.Conflict, "filled")
	}, stopRequired, limits(func(l *risk.Limits) { l.MaxOrderValue = price("30000") }))
}

func TestAWiderOrRemovedStopIsAnEntry(t *testing.T) {
	everywhere(t, func(w *world) {
		w.place("buy 100 A stopLoss=95").ok()
		w.protect("symbol=A stopLoss=79.99").breaks("maxRiskPct")
		w.protect("symbol=A removeStop").breaks("requireStop")
		w.protect("symbol=A stopLoss=80").ok()
		w.place("sell 50 A stop=95 id=stop").ok()
		w.halt()
		w.protect("symbol=A stopLoss=81").ok()
		w.protect("symbol=A stopLoss=80").breaks("halt")
		for _, weaker := range []string{"stopPrice=94", "quantity=49", "tif=day", "type=limit limitPrice=120",
			"type=stopLimit stopPrice=95 limitPrice=99"} {
			w.modify("stop", weaker).breaks("halt")
		}
		w.cancel("stop").breaks("halt")
		w.modify("stop", "quantity=101").breaks("position")
		w.modify("stop", "stopPrice=96 quantity=100").ok()
		w.protect("symbol=A stopLoss=96").ok()
		w.cancel("stop").ok() // the position's own stop is now as tight
	}, stopRequired)
}

func TestOrdersPlacedElsewhereCount(t *testing.T) {
	w := onFake(t, basic)
	w.fake.placeElsewhere(api.Buy, "400", "A", "50")
	w.judge("buy 51 A", "maxPositionPct")
	w.place("buy 10 B").ok()
	w.fake.placeElsewhere(api.Sell, "10", "B", "110")
	w.judge("sell 1 B", "position")
	w.halt()
	w.same("2", len(w.orders("status=open")))
	w.close("symbol=B").ok()
	w.same("1", len(w.fake.working()))
}

func TestReport13SidesAreCheckedAfterRoundingToTheBrokersTick(t *testing.T) {
	w := onFake(t)
	w.judge("buy 1 A stopLoss=99.996", "stopSide")
	w.judge("buy 1 A takeProfit=100.004", "targetSide")
	w.judge("buy 1 A limit=90.009 stopLoss=90.001", "stopSide")
	w.judge("sellShort 1 A stopLoss=100.004", "stopSide")
	w.judge("buy 1 A stopLoss=0.004", "price")
	w.judge("buy 1 A stopLoss=99.994", "")
	w.protect("symbol=A stopLoss=99.996").breaks("stopSide")
	w.protect("symbol=A takeProfit=0.001 stopLoss=0.001").breaks("price price targetSide")
	w.place("buy 1 UNTICKED").fails(api.BadData, "tick")
	w.spread = number("0.1")
	w.judge("buy 1 B stopLoss=100.05", "stopSide")
}

func TestReport14TheBrokerGetsExactDecimals(t *testing.T) {
	w := onFake(t)
	w.place("buy lots=0.07 EURUSD limit=1.0899999999999999 stopLoss=1.0800000000000001 takeProfitPips=30").ok()
	sent := w.fake.orders[0]
	w.same("7000 1.09 1.08 1.093", sent.Quantity, sent.LimitPrice, sent.StopLoss, sent.TakeProfit)
	w.same("110.01", w.place("sellShort 1 A limit=110.001").ok().LimitPrice)
}

func TestReport15LotsAndSteps(t *testing.T) {
	w := onPaper(t)
	w.same("25000", w.place("buy lots=0.25 EURUSD").ok().Quantity)
	w.same("lots", w.place("buy lots=0.015 EURUSD").fails(api.InvalidArgument, "0.01 and 0.02").Field)
	w.place("buy 1500 EURUSD").fails(api.InvalidArgument, "1000 and 2000")
	w.place("buy 1 EURUSD").fails(api.InvalidArgument, "the smallest is 1000")
	w.close("symbol=EURUSD lots=0.125").fails(api.InvalidArgument, "0.12 and 0.13")
	w.same("142", w.place("buy riskPct=1 A stopLoss=93").ok().Quantity) // 1,000 ÷ 7 is 142.86
	w.judge("buy riskPct=0.001 B stopLoss=93", "minQuantity")
	w.judge("buy riskPct=1 B stopLoss=101", "stopSide")
}

func TestReport16RiskIsInTheAccountsCurrency(t *testing.T) {
	for order, want := range map[string]string{
		// 1,000 USD ÷ 0.0020 USD; the margin is 550,000 ÷ 50.
		"buy riskPct=1 EURUSD stopPips=20": "500000 1.098 1000 11000 1",
		// 50 pips are 0.50 JPY, or 0.003125 USD at 160.
		"buy riskPct=1 USDJPY stopPips=50": "320000 159.5 1000 6400 0.00625",
		// 500 USD ÷ (0.30 ÷ 160) is 266,666.
		"sell riskPct=0.5 USDJPY stopPips=30": "266000 160.3 498.75 5320 0.00625",
		// 2,000 USD from the limit, not the market.
		"buy riskPct=2 A limit=90 stopLoss=80": "200 80 2000 18000 1",
	} {
		w := onPaper(t)
		check := call(w, (*Desk).CheckSafety, w.spell(order)).ok()
		w.same(want, check.Quantity, check.StopLoss, check.Risk, check.Margin, check.Sizing.ConversionRate)
		w.mentions(check.Sizing.Arithmetic, "100000 USD")
		w.judge(order, "")
	}
	w := onPaper(t)
	w.spread = number("0.0002") // from the ask: 1,000 ÷ 0.0025
	w.same("400000", w.place("buy riskPct=1 EURUSD stopLoss=1.0977").ok().Quantity)
}

func TestReport17NoLimitBlocksAnExit(t *testing.T) {
	everywhere(t, func(w *world) {
		w.place("buy 200 A stopLoss=90").ok()
		w.policy.Approval = &risk.Approval{}
		w.policy.Limits = risk.Limits{
			RequireStop: new(true), MaxOrderValue: price("1"), AllowSymbols: []string{}, CooldownMinutes: 60,
		}
		w.restart()
		w.move("A", "95")
		w.halt()
		w.wait(time.Hour)
		w.delay, w.broker.always["Fills"] = time.Minute, down
		w.same("91", w.protect("symbol=A stopLoss=91").ok().StopLoss)
		w.same("filled", w.close("symbol=A quantity=50").ok().Status)
		w.judge("sell 50 A limit=50", "")
		w.place("sell 50 A limit=120 id=target").ok()
		w.modify("target", "limitPrice=130").ok()
		w.same("cancelled", w.cancel("target").ok().Orders[0].Status)
		w.same("accepted", w.gtt("symbol=A stopLoss=92 takeProfit=120").ok().Status)
		w.same("filled", w.close("symbol=A").ok().Status)
		w.holds("flat")
	})
}

func TestReport18OrdersAreValuedAtTheWorsePrice(t *testing.T) {
	w := onFake(t, limits(func(l *risk.Limits) { l.MaxOrderValue = price("1000") }))
	for _, order := range []string{"buy 10 A limit=100.01", "buy 10 A stop=100.01", "sellShort 10 A limit=100.01",
		"sellShort 11 A limit=90"} {
		w.judge(order, "maxOrderValue")
	}
	w.judge("buy 20 A limit=50", "")
	w.prices["B"] = number("0")
	w.place("buy 1 B limit=1").fails(api.BadData, "no bid and ask")
}

func TestReport20EveryReplySaysWhoseMoneyItIs(t *testing.T) {
	for mode, w := range map[string]*world{"paper": onPaper(t), "practice": onFake(t), "live": onFake(t, live)} {
		w.broker.next("Place", noFault, refused)
		w.same(fmt.Sprint(mode, " ", mode, " ", mode, " ", mode, " ", mode),
			w.place("buy 1 A stopLoss=90").ok().Mode, w.place("buy 1 A stopLoss=90").fails(api.BrokerRejected, "").Mode,
			w.protect("symbol=A stopLoss=91").ok().Mode, w.protect("symbol=A stopLoss=101").fails(api.RiskRejected,
				"").Mode, w.close("symbol=A").ok().Mode)
	}
	w := onFake(t, func(w *world) { w.fake.mode = api.Live })
	w.judge("buy 1 A stopLoss=90", "live")
	w.fake.placeElsewhere(api.Buy, "10", "A", "100")
	w.close("symbol=A").breaks("live")
	w.protect("symbol=A stopLoss=90").breaks("live")
	w.policy.Live = true
	w.restart()
	w.judge("buy 1 B", "requireStop")
	w.same("pendingApproval", w.place("buy 1 B stopLoss=90").ok().Status)
	w.same("0 0", w.broker.calls["Place"], w.broker.calls["Protect"])
}

func TestReport21AnOldPriceCannotPriceAnEntry(t *testing.T) {
	everywhere(t, func(w *world) {
		w.delay = 61 * time.Second
		w.judge("buy 1 A", "maxQuoteAgeSeconds")
		w.judge("buy 1 A limit=100", "maxQuoteAgeSeconds")
		w.judge("buy 1 A limit=99", "")
		w.delay = time.Minute
		w.judge("buy 1 A", "")
	})
}

func TestAFeatureThatTheBrokerLacksIsRefusedByName(t *testing.T) {
	w := onFake(t, func(w *world) { w.fake.can = api.Capabilities{Day: true} })
	for order, feature := range map[string]string{
		"sellShort 1 A": "short positions", "buy 1 A stop=101": "stop orders",
		"buy 1 A stop=101 limit=102": "stop-limit",
		"buy 1 A limit=99":           "gtc orders", "buy 1 A limit=99 tif=ioc": "ioc orders",
	} {
		w.place(order).fails(api.Unsupported, feature)
		call(w, (*Desk).CheckSafety, w.spell(order)).fails(api.Unsupported, feature)
	}
	w.place("buy 2 A limit=99 tif=day id=a").ok()
	w.modify("a", "quantity=1").fails(api.Unsupported, "quantity")
	w.same("1 0", w.broker.calls["Place"], w.broker.calls["Modify"])
}
