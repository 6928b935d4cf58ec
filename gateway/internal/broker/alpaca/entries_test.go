package alpaca_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const dayBracket = `"type":"limit","limitPrice":198,"tif":"day",` + stopAndTarget

// buyWithStop sends a market order for 10 AAPL to the driver itself.
func (w *fixture) buyWithStop(level string) (broker.Order, error) {
	request := w.request("AAPL", api.Buy, "10", "")
	request.StopLoss = new(number(level))
	return w.driver.Place(w.warned(), request)
}

func (w *fixture) lookUp(order *api.Order) api.Order {
	w.Helper()
	for _, found := range brokertest.Must(ask(w, w.Desk.GetOrders, ""))(w).Orders {
		if found.OrderID == order.OrderID {
			return found
		}
	}
	w.Fatal("the order is not listed")
	return api.Order{}
}

func TestASecondEntryNeverLiftsTheFirstStop(t *testing.T) {
	w := inParallel(t)
	w.buy(`"stopLoss":190`)
	for i, level := range []string{"192", "188"} {
		w.Is("true", *w.buy(`"stopLoss":` + level).Protected)
		each := "sell 10 stop " + level + " gtc"
		w.resting([]string{each, each, each}[:i+2]...)
	}
	w.buy(`"type":"market"`)
	held := w.Positions()[0]
	w.Is("40 188 true 0", held.Quantity, held.StopLoss, held.Protected, w.Count("DELETE"))
	w.move("AAPL", "187")
	w.Is("0", len(w.Positions()))
	w.resting()
}

func TestASecondEntryCanWaitBesideTheStop(t *testing.T) {
	w := inParallel(t)
	w.buy(stopAndTarget)
	w.buy(`"type":"limit","limitPrice":195`)
	w.move("AAPL", "194")
	w.resting(target, stop, target, stop) // before the desk has looked
	held := w.Positions()[0]
	w.Is("20 190 220 2", held.Quantity, held.StopLoss, held.TakeProfit, w.writes())
}

func TestAWaitingEntryWithAWiderStopSaysThatTheFirstStays(t *testing.T) {
	w := inParallel(t)
	w.buy(`"stopLoss":190`)
	request := w.request("AAPL", api.Buy, "10", "195")
	request.StopLoss = new(number("185"))
	brokertest.Must(w.driver.Place(w.warned(), request))(w)
	w.Contains(w.said(), "keep their own", "modify_position")
	w.move("AAPL", "194")
	w.resting(stop, "sell 10 stop 185 gtc")
	w.Must(w.driver.Protect(t.Context(), w.held(), new(number("185")), nil))
	w.resting("sell 10 stop 185 gtc", "sell 10 stop 185 gtc")
}

func TestASecondEntryThatCannotCarryAStopSaysThatThereWasAGap(t *testing.T) {
	w := inParallel(t)
	w.Do(func() { w.fake.BracketsOnlyFromFlat = true })
	w.buy(`"stopLoss":190`)
	brokertest.Must(w.buyWithStop("192"))(w)
	w.resting("sell 20 stop 192 gtc")
	w.Contains(w.said(), "had no stop")

	// A stop is never lifted for an order that would wait.
	_, err := w.order(`"symbol":"AAPL","side":"buy","quantity":1,"type":"limit","limitPrice":195`)
	w.Fails(err, api.BrokerRejected, "wash trade")
	w.Do(func() { w.fake.Closed = true })
	_, err = w.order(buyOne)
	w.Fails(err, api.BrokerRejected, "market is closed")
	w.Is("1", w.Count("DELETE"))
	w.resting("sell 20 stop 192 gtc")
}

func TestAStopCancelsAWaitingEntryOnlyIfAlpacaDemandsIt(t *testing.T) {
	const entry = "buy 10 limit 195 gtc"
	for exempt, want := range map[bool][]string{true: {entry, stop, stop}, false: {stop}} {
		w := newFixture(t)
		w.Do(func() { w.fake.BracketsExemptFromWash = exempt })
		w.buy(`"type":"market"`)
		w.buy(`"type":"limit","limitPrice":195,"stopLoss":190`)
		w.Must(w.driver.Protect(w.warned(), w.held(), new(number("190")), nil))
		w.resting(want...)
		w.Is(exempt, w.said() == "")
	}
}

func TestADayBracketsExitsLastWithNoGateway(t *testing.T) {
	w := inParallel(t)
	w.Is("day", w.buy(dayBracket).TIF)
	w.move("AAPL", "197")
	w.Do(w.fake.EndDay)
	w.resting(target, stop)
	w.Advance(day)
	w.Is("true 1", w.Positions()[0].Protected, w.writes())
}

func TestADayBracketIsCancelledAtTheClose(t *testing.T) {
	w := inParallel(t)
	w.Once(posts, upstreamtest.DropReply)
	order := w.buy(dayBracket)
	brokertest.Must(ask(w, w.Desk.ModifyOrder, fmt.Sprintf(`"orderID":%q,"limitPrice":197`, order.OrderID)))(w)
	closes := time.Date(2026, 3, 11, 20, 0, 0, 0, time.UTC)
	w.SetTime(closes.Add(-time.Second))
	w.Is("accepted day", w.lookUp(order).Status, w.lookUp(order).TIF)
	w.SetTime(closes)
	w.Is("expired", w.lookUp(order).Status)
	w.resting()
}

func TestADayBracketWhoseReplyWasLostIsFoundOnceFilled(t *testing.T) {
	w := inParallel(t)
	request := w.request("AAPL", api.Buy, "10", "201")
	request.TIF, request.StopLoss = api.ForDay, new(number("190"))
	brokertest.Must(w.driver.Place(w.warned(), request))(w)
	w.Contains(w.said(), "cancels it at the close")
	ref := broker.Ref{ClientID: request.ClientID, SentAt: w.Now().Add(-time.Hour)}
	found := brokertest.Must(w.driver.Order(t.Context(), ref))(w)
	w.Is("filled day true", found.Status, found.TIF, found.ClientID == request.ClientID)
}

func TestAMarketEntryIsGivenTimeToFill(t *testing.T) {
	// The seventh look at the positions comes after 3.1 seconds.
	for looks, want := range map[int]string{7: "10", 0: "3"} {
		w := newFixture(t)
		w.Do(func() { w.fake.Depth = number("3") })
		brokertest.Must(w.buyWithStop("190"))(w)
		held := w.held()
		w.Do(func() { w.fake.SlowFills = looks })
		w.Must(w.driver.Protect(w.warned(), held, new(number("190")), nil))
		w.resting("sell " + want + " stop 190 gtc")
		if looks == 0 {
			w.Contains(w.said(), "3 of 10", "rest was cancelled")
		}
	}
}

func TestOptionsTakeStopOrdersAndGTCWhereAlpacaDoes(t *testing.T) {
	const sell = `"symbol":"` + call200 + `","side":"sell","lots":1,"type":"stop","stopPrice":4`
	w := inParallel(t)
	w.trade(call200, "buy", "1", "5")
	w.Do(func() { w.fake.DayOptionsOnly = true })
	_, err := w.order(sell)
	w.Fails(err, api.BrokerRejected, "not supported")

	w.Do(func() { w.fake.DayOptionsOnly = false })
	brokertest.Must(w.order(sell))(w)
	w.Is("true", w.Positions()[0].Protected)
	w.Do(w.fake.EndDay)
	w.move(call200, "3.9")
	w.Do(func() { w.Is("0", len(w.fake.Positions)) })
}

func TestAnUnpricedHoldingBlocksNothingElse(t *testing.T) {
	w := inParallel(t)
	w.Follow(nil) // the OpenAPI file promises a price, though Alpaca's own client does not count on one
	w.trade("SPY", "buy", "1", "500")
	w.Do(func() { w.fake.Assets["SPY"].Unpriced = true })
	w.Is("filled", w.buy(`"stopLoss":190`).Status)
	w.Contains(w.Positions()[1].PriceProblem, "Alpaca gives none")
}

func TestASpreadIsCountedWhicheverOrderItsFillsName(t *testing.T) {
	for _, parent := range []bool{false, true} {
		w := newFixture(t)
		w.Do(func() { w.fake.SpreadFillsNameParent = parent })
		order := w.Place(`{"legs":[{"symbol":"` + call200 + `","side":"buy","quantity":200},{"symbol":"` + call210 +
			`","side":"sellShort","quantity":200}]}`)
		transactions := brokertest.Must(ask(w, w.Desk.GetTransactions, ""))(w).Transactions
		transactions = slices.DeleteFunc(transactions, func(row api.Transaction) bool { return row.Type != "fill" })
		w.Is("filled 2 2", order.Status, len(w.Positions()), len(transactions))
		w.Is("200 200", transactions[0].Quantity, transactions[1].Quantity)
	}
}
