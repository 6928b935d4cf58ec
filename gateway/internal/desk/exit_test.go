package desk

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/calendar"
)

func refusesCloses(request broker.Request) string {
	if request.Closes != "" {
		return "no closes today"
	}
	return ""
}

func refusesMarketCloses(request broker.Request) string {
	if request.Type == api.Market {
		return refusesCloses(request)
	}
	return ""
}

// closes lists the exits that the broker has taken, each as its quantity and any limit.
func (w *world) closes() string {
	var shown []string
	for _, o := range w.fake.orders {
		if o.closes != "" {
			shown = append(shown, strings.TrimSuffix(fmt.Sprint(o.Quantity, "@", o.LimitPrice), "@<nil>"))
		}
	}
	return strings.Join(shown, " ")
}

func TestARefusedMarketCloseFallsBackOnALimit(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	w.place("buy 10 A").ok()
	w.place("sellShort 10 B stopLoss=105").ok()
	w.place("buy 10 C").ok()
	w.gtt("symbol=C stopLoss=95 takeProfit=110 clientOrderID=oco").ok()
	w.fake.refuses = refusesMarketCloses
	closed := w.close("symbol=A clientOrderID=exit").ok()
	w.same("filled 10 100 0", closed.Status, closed.FilledQuantity, closed.AveragePrice, len(closed.Warnings))
	w.move("B", "105.01")
	w.move("C", "94")
	w.holds("flat")
	w.same("10@99.5 10@105.54 10@93.53", w.closes()) // 0.5% through, rounded away from the market
	w.same("filled false 6", w.order("oco").Status, w.status().Halted, len(w.orders("")))
	w.same(closed.OrderID, w.close("symbol=A clientOrderID=exit").ok().OrderID)
	w.same("false", strings.Contains(w.events(api.OrderEvent), "rejected"))
}

func TestALimitWithNoBidIsRepricedUntilItFills(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	w.place("buy 10 A").ok()
	w.fake.refuses, w.fake.slow = refusesMarketCloses, true
	w.fake.quoting = func(market *broker.InstrumentQuote) { market.Quote = api.Quote{} }
	w.mentions(w.close("symbol=A clientOrderID=exit").ok().Warnings[0], "keeps trying")
	w.fake.fillNewest("4")
	w.wait(2 * time.Second)
	w.same("10@99.5 6@99", w.closes())
	w.same("partiallyFilled 4", w.order("exit").Status, w.order("exit").FilledQuantity)
	w.fake.fillNewest("6")
	w.same("filled 10", w.order("exit").Status, w.order("exit").FilledQuantity)
}

func TestAnExitIsSlicedToTheBrokersLargestOrder(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic, func(w *world) { w.fake.maxOrder = number("40") })
	w.place("buy 100 A").ok()
	w.place("buy 90 B stopLoss=95").ok()
	w.restart()
	closed := w.close("symbol=A quantity=95").ok()
	w.same("filled 95 95", closed.Status, closed.Quantity, closed.FilledQuantity)
	w.move("B", "95")
	w.same("40 40 15 40 40 10", w.closes())
	w.holds("long 5 A - -")
}

func TestAnExitOutlastsRefusalsAndRestartsAndAsksForAPersonOnce(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	w.place("buy 10 A stopLoss=95").ok()
	w.fake.refuses = refusesCloses
	w.move("A", "94")
	w.restart()
	w.prices["A"] = number("100") // a stop that has fired stays fired
	for range 30 {
		w.wait(10 * time.Second)
	}
	// The entry, two orders at once, and then at 10, 20, 30, 40, 60, 100, 160, 220 and 280 s.
	w.same("12", w.broker.calls["Place"])
	w.same("protection false", w.events(api.ProtectionEvent))
	w.same("1", strings.Count(w.events(api.HaltEvent), "could not be closed"))
	w.fake.refuses = nil
	w.wait(time.Minute)
	w.holds("flat")
}

func TestARetryIsSizedFromThePositionAsItThenIs(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ size, soldElsewhere, status, left string }{
		{"", "4", "cancelled 6", "flat"}, {"", "10", "cancelled 0", "flat"},
		{"quantity=5", "3", "cancelled 2", "long 5 A - -"}, {"quantity=5", "6", "cancelled 0", "long 4 A - -"},
	} {
		w := onFake(t, basic)
		w.place("buy 10 A").ok()
		w.broker.next("Place", down)
		w.same("accepted", w.close("symbol=A clientOrderID=exit "+test.size).ok().Status)
		w.fake.lag()
		w.fake.placeElsewhere(api.Sell, test.soldElsewhere, "A", "100")
		w.wait(time.Second)
		w.fake.lagging = nil
		w.wait(time.Second)
		w.same(test.status, w.order("exit").Status, w.order("exit").FilledQuantity)
		w.holds(test.left)
	}
}

func TestACallerCanCancelOrReplaceAFailingClose(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic, func(w *world) { w.ephemeral = true })
	w.place("buy 10 A").ok()
	w.fake.refuses = refusesCloses
	w.mentions(w.close("symbol=A clientOrderID=first").ok().Warnings[0], "No persistent gateway")
	w.same("cancelled", w.cancel("first").ok().Orders[0].Status)
	w.close("symbol=A quantity=4 clientOrderID=second").ok()
	w.fake.refuses = nil
	w.mentions(w.close("symbol=A quantity=4 clientOrderID=third").ok().Warnings[0], "has replaced it")
	w.wait(time.Hour)
	w.holds("long 6 A - -")
}

func TestAnExitLeavesAReopenedPositionAlone(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	id := w.place("buy 10 A").ok().PositionID
	w.broker.next("Place", down)
	w.close("symbol=A").ok()
	w.fake.placeElsewhere(api.Sell, "10", "A", "100")
	w.fake.placeElsewhere(api.Buy, "10", "A", "100")
	w.fake.positions[0].PositionID = id
	w.wait(time.Minute)
	w.holds("long 10 A - -")
}

func TestWhileTheMarketIsClosedOnlyAStopWaitsForTheOpen(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	w.now = wednesday.AddDate(0, 0, 3)
	w.fake.quoting = func(market *broker.InstrumentQuote) {
		market.Instrument.MarketHours = calendar.Forex.Description()
	}
	w.place("buy 10 A").ok()
	w.place("buy 10 B stopLoss=95").ok()
	w.fake.refuses = refusesCloses
	w.mentions(w.close("symbol=A").fails(api.BrokerRejected, "will not try again").Message, "next opens on Sunday")
	w.move("B", "94")
	w.wait(10 * time.Minute)
	w.same("4", w.broker.calls["Place"])
	w.fake.refuses = nil
	w.wait(48 * time.Hour)
	w.holds("long 10 A - -")
}

func TestADoubtfulCloseIsRepeatedOnlyForAWholeTicket(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		byTicket   bool
		size, want string
	}{{true, "", "filled 0"}, {true, "quantity=5", "unknown 1"}, {false, "", "unknown 1"}} {
		w := onFake(t, basic, func(w *world) { w.fake.byTicket, w.fake.forgets = test.byTicket, true })
		w.place("buy 10 A").ok()
		w.broker.next("Place", requestLost)
		w.same("unknown", w.close("symbol=A clientOrderID=exit "+test.size).ok().Status)
		w.wait(time.Second)
		w.wait(time.Hour)
		w.same(test.want, w.order("exit").Status, w.status().UnknownOrders)
		w.same(fmt.Sprint(test.want == "filled 0"), w.closes() == "10")
	}
}

func TestARestingExitThatTheBrokerForgetsBlocksNoClose(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic, func(w *world) { w.fake.forgets = true })
	w.place("buy 10 A").ok()
	w.place("sell 10 A limit=110 id=target").ok()
	w.place("buy 10 B").ok()
	w.place("sell 10 B stop=95").ok()
	w.place("buy 10 C limit=90 id=entry").ok()
	w.fake.orders[3].Status, w.fake.orders[4].Status = api.Expired, api.Expired
	w.same("accepted", w.close("symbol=A").ok().Status)
	w.mentions(w.order("target").Reason, "no such order")
	w.wait(reconcile.RetryAfter)
	w.holds("long 10 B 95 -")
	w.wait(reconcile.PositionLag)
	w.same("cancelled unknown", w.order("target").Status, w.order("entry").Status)
}

func TestASlowOrUnreadablePriceBlocksNoOtherSymbol(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	for _, symbol := range []string{"A", "B", "C"} {
		w.place("buy 10 " + symbol + " stopLoss=95").ok()
	}
	w.gtt("symbol=D side=buy quantity=5 triggerPrice=90").ok()
	for symbol, level := range map[string]string{"A": "94", "B": "94", "C": "94", "D": "90"} {
		w.jump(symbol, level)
	}
	release, a := make(chan struct{}), w.desk.accounts[0]
	w.fake.quoting = func(market *broker.InstrumentQuote) {
		switch market.Quote.Symbol {
		case "A":
			<-release
		case "B":
			market.Quote = api.Quote{}
		}
	}
	a.watched.Store(true)
	w.desk.priceWait = 20 * time.Millisecond
	for len(w.fake.orders) < 5 {
		w.look()
	}
	w.same("A B D", w.fake.positions[0].Symbol, w.fake.positions[1].Symbol, w.fake.positions[2].Symbol)
	close(release)
	<-a.quotes.unused["A"].done
	w.look()
	w.same("B 2", w.fake.positions[0].Symbol, len(w.fake.positions))
}

func TestAStopProblemIsNoProtection(t *testing.T) {
	t.Parallel()
	w := onFake(t)
	w.place("buy 10 A stopLoss=95").ok()
	w.fake.positions[0].StopProblem = "sales are not authorised"
	w.look()
	w.look()
	w.same("false protection false", w.positions()[0].Protected, w.events(api.ProtectionEvent))
	w.mentions(w.positions()[0].Warning, "sales are not authorised")
	w.same("false", w.place("buy 1 A stopLoss=95").ok().Protected)
}

func TestADriversWarningReachesTheReply(t *testing.T) {
	t.Parallel()
	w := onFake(t, askAbove("5000"), func(w *world) { w.fake.warns = "Careful." })
	const want = "[Careful.]"
	w.same(want, w.place("buy 10 A").ok().Warnings)
	w.same(want, w.protect("symbol=A stopLoss=95").ok().Warnings)
	w.same(want, w.close("symbol=A").ok().Warnings)
	w.same("[]", w.place("buy 60 B limit=90 id=b").ok().Warnings)
	w.same(want, w.approve("b").ok().Warnings)
	w.same(want, w.modify("b", "quantity=5").ok().Warnings)
	w.same(want, w.cancel("b").ok().Orders[0].Warnings)
	w.fake.refuses = func(broker.Request) string { return "no" }
	w.place("buy 1 A").fails(api.BrokerRejected, "Careful.")
}

func TestACloseWhoseCancellationIsRefusedSaysSo(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	w.place("buy 10 A").ok()
	w.fake.slow = true
	w.close("symbol=A clientOrderID=exit").ok()
	w.broker.next("Cancel", refused)
	w.cancel("exit").fails(api.BrokerRejected, "try again")
	w.same("cancelled", w.cancel("exit").ok().Orders[0].Status)
	w.wait(time.Hour)
	w.same("10", w.closes())
}

// scriptedBars is a broker whose past prices the loss limits ask for.
type scriptedBars struct{ *script }

func (b scriptedBars) Bars(context.Context, feed.Query) (feed.Series, error) {
	return play(b.script, "Bars", func() (feed.Series, error) { return feed.Series{}, nil })
}

func TestNoExitWaitsForTheBarsOfANewLossPeriod(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic, func(w *world) { w.extend = func(s *script) broker.Broker { return scriptedBars{s} } })
	w.place("buy 10 A").ok()
	w.place("buy 20 B stopLoss=95").ok()
	w.now = w.now.Add(24 * time.Hour)
	var closedFirst string
	w.broker.before["Bars"] = func() { closedFirst = w.closes() }
	w.close("symbol=A").ok()
	w.move("B", "94")
	w.same("10 20", closedFirst)
}
