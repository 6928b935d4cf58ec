package alpaca_test

import (
	"math/rand/v2"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const (
	stopAndTarget = `"stopLoss":190,"takeProfit":220`
	target, stop  = "sell 10 limit 220 gtc", "sell 10 stop 190 gtc"
)

func TestABracketsHeldStopIsReadBack(t *testing.T) {
	w := inParallel(t)
	order := w.buy(stopAndTarget + `,"tif":"day"`)
	w.Is("filled true practice 1", order.Status, *order.Protected, order.Mode, w.writes())
	w.lastPost(`{"symbol":"AAPL","side":"buy","position_intent":"buy_to_open","type":"market","qty":"10","time_in_force":"gtc",
		"order_class":"bracket","stop_loss":{"stop_price":"190"},"take_profit":{"limit_price":"220"}}`)
	w.Do(func() { // push its parent onto the second page
		for range 510 {
			w.fake.Add("AAPL", "buy", number("1"), number("1")).Status = "expired"
		}
	})
	held := w.Positions()[0]
	w.Is("190 220 broker 1", held.StopLoss, held.TakeProfit, held.StopHeldBy, w.writes())

	w.move("AAPL", "189")
	transactions := brokertest.Must(ask(w, w.Desk.GetTransactions, ""))(w).Transactions
	last := transactions[len(transactions)-1]
	w.Is("stopLoss -110.1", last.Reason, last.RealizedPnl) // 10 × (189 − 200.01)
	w.resting()
}

func TestExitsMakeWayForACloseAndFollowTheSize(t *testing.T) {
	w := inParallel(t)
	w.buy(stopAndTarget)
	w.Do(func() { w.fake.SlowCancels = 3 })
	w.Is("filled", brokertest.Must(ask(w, w.Desk.ClosePosition, `"symbol":"AAPL","quantity":4`))(w).Status)
	w.resting("sell 6 limit 220 gtc", "sell 6 stop 190 gtc")
	w.Is("filled", brokertest.Must(ask(w, w.Desk.ClosePosition, `"symbol":"AAPL"`))(w).Status)
	w.resting()
	w.Is("0 false 0", len(w.Positions()), w.halted(), w.Count("DELETE /v2/positions"))
}

func TestExitsComeBackWhenACloseFails(t *testing.T) {
	for name, fault := range map[string]upstreamtest.Fault{
		"refused": upstreamtest.Answer(403,
			`{"code":40310100,"message":"trade denied due to pattern day trading protection"}`),
		"lost": upstreamtest.DropRequest,
	} {
		w := newFixture(t)
		w.buy(stopAndTarget)
		w.Once(posts, fault)
		request := w.request("AAPL", api.Sell, "10", "")
		request.Closes = "AAPL"
		_, err := w.driver.Place(t.Context(), request)
		w.Is("true "+strconv.FormatBool(name == "refused"), err != nil, broker.NothingChanged(err))
		w.resting(target, stop)
	}
}

// withLoneStop holds 10 shares, with a stop that is an order of its own.
func withLoneStop(t *testing.T) *fixture {
	w := newFixture(t)
	w.buy(`"type":"market"`)
	brokertest.Must(ask(w, w.Desk.ModifyPosition, `"symbol":"AAPL","stopLoss":190`))(w)
	return w
}

func (w *fixture) closeFour() (broker.Order, error) { return w.closeShares("4") }

func (w *fixture) closeShares(quantity string) (broker.Order, error) {
	request := w.request("AAPL", api.Sell, quantity, "")
	request.Closes = "AAPL"
	return w.driver.Place(w.warned(), request)
}

func TestALoneStopStaysOnWhatAPartialCloseLeaves(t *testing.T) {
	w := withLoneStop(t)
	brokertest.Must(w.closeFour())(w)
	w.resting("sell 6 stop 190 gtc")
	w.Is("0 190", w.Count("DELETE"), w.Positions()[0].StopLoss)
}

func TestALoneStopGrowsBackWhenAPartialCloseFails(t *testing.T) {
	for pattern, faults := range map[string][]upstreamtest.Fault{
		posts:   {upstreamtest.Answer(403, `{"code":40310100,"message":"trade denied"}`), upstreamtest.DropRequest},
		"PATCH": {upstreamtest.DropReply, upstreamtest.DropRequest},
	} {
		for _, fault := range faults {
			w := withLoneStop(t)
			w.Once(pattern, fault)
			_, err := w.closeFour()
			w.Is("true 0", err != nil, w.Count("DELETE"))
			w.resting(stop)
		}
	}
}

func TestALoneStopThatCannotBeCutIsReplaced(t *testing.T) {
	w := withLoneStop(t)
	w.Once("PATCH", upstreamtest.Answer(403, `{"code":40310000,"message":"insufficient qty available for order"}`))
	brokertest.Must(w.closeFour())(w)
	w.resting("sell 6 stop 190 gtc")
}

func TestALoneStopThatFillsAsItIsCutIsNotSoldAgain(t *testing.T) {
	w := withLoneStop(t)
	w.Once("PATCH", upstreamtest.AfterActing(func(writer http.ResponseWriter, r *http.Request, run func()) {
		w.move("AAPL", "189")
		upstreamtest.Answer(200, `{"id":"new","status":"pending_new"}`)(writer, r, run)
	}))
	sent := w.Count(posts)
	_, err := w.closeFour()
	w.Fails(err, api.BrokerRejected, "changed while")
	w.Is("4", brokertest.Must(w.driver.Account(t.Context()))(w).Positions[0].Quantity)
	w.Is("1", w.Count(posts)-sent) // the stop for what is left, which is refused below the market
}

func TestAStopThatFillsDuringACloseIsNotSoldAgain(t *testing.T) {
	w := inParallel(t)
	w.buy(stopAndTarget)
	w.Once("DELETE", func(writer http.ResponseWriter, r *http.Request, run func()) {
		w.move("AAPL", "189")
		upstreamtest.Answer(422, `{"code":42210000,"message":"order is not cancelable"}`)(writer, r, run)
	})
	_, err := ask(w, w.Desk.ClosePosition, `"symbol":"AAPL"`)
	w.Fails(err, api.BrokerRejected, "changed while")
	w.Is("0 1", len(w.Positions()), w.Count(posts))
}

func TestAQueuedCloseHaltsNothingAndItsStopReturnsIfItIsCancelled(t *testing.T) {
	w := inParallel(t)
	w.buy(`"stopLoss":190`)
	w.Do(func() { w.fake.Closed = true })
	queued := brokertest.Must(ask(w, w.Desk.ClosePosition, `"symbol":"AAPL"`))(w)
	w.Is("accepted false", queued.Status, w.halted())
	w.resting("sell 10 market - day")
	brokertest.Must(ask(w, w.Desk.CancelOrder, `"orderID":"`+queued.OrderID+`"`))(w)
	w.Is("190", w.Positions()[0].StopLoss)
	w.resting(stop)
}

func TestNoOtherExitCanRestBesideAStop(t *testing.T) {
	w := inParallel(t)
	w.buy(`"stopLoss":190`)
	_, err := w.order(`"symbol":"AAPL","side":"sell","quantity":1,"type":"limit","limitPrice":210`)
	w.Fails(err, api.BrokerRejected, "reserves all its shares")
	w.resting(stop)
}

func TestAWaitingEntryBlocksNeitherACloseNorAStop(t *testing.T) {
	w := inParallel(t)
	w.buy(`"type":"market"`)
	w.buy(`"type":"limit","limitPrice":195`)
	w.Is("filled", brokertest.Must(ask(w, w.Desk.ClosePosition, `"symbol":"AAPL","quantity":5`))(w).Status)
	w.resting()

	w.buy(`"type":"limit","limitPrice":195`)
	brokertest.Must(ask(w, w.Desk.ModifyPosition, `"symbol":"AAPL",`+stopAndTarget))(w)
	w.resting("buy 10 limit 195 gtc", "sell 5 limit 220 gtc", "sell 5 stop 190 gtc")
	w.move("AAPL", "194")
	w.Is("15", w.Positions()[0].Quantity)
	w.resting("sell 5 limit 220 gtc", "sell 5 stop 190 gtc", target, stop)
}

func TestABracketThatFillsInPartGetsItsStop(t *testing.T) {
	w := inParallel(t)
	w.Do(func() { w.fake.Depth = number("4") })
	order := w.buy(`"type":"limit","limitPrice":201,` + stopAndTarget)
	w.Is("4 true", order.FilledQuantity, *order.Protected)
	w.Contains(order.Reason, "filled in full")
	w.resting("sell 4 limit 220 gtc", "sell 4 stop 190 gtc")
}

func TestAStopMovesWithoutAGap(t *testing.T) {
	w := inParallel(t)
	w.buy(stopAndTarget)
	for _, level := range []string{"193", "195"} {
		w.Is(level, brokertest.Must(ask(w, w.Desk.ModifyPosition, `"symbol":"AAPL","stopLoss":`+level))(w).StopLoss)
	}
	w.Is("0 2", w.Count("DELETE"), w.Count("PATCH"))
	w.resting(target, "sell 10 stop 195 gtc")
}

func TestRefusedLevelsLeaveTheOldOnes(t *testing.T) {
	w := inParallel(t)
	w.buy(`"stopLoss":190`)
	held := brokertest.Must(w.driver.Account(t.Context()))(w).Positions[0]
	w.Fails(w.driver.Protect(t.Context(), held, new(number("205")), new(number("220"))), api.BrokerRejected,
		"base_price")
	w.resting(stop)

	w.Always(posts, upstreamtest.Answer(403, `{"code":40310000,"message":"account is not allowed to trade"}`))
	w.Fails(w.driver.Protect(t.Context(), held, new(number("195")), new(number("220"))), api.OutcomeUnknown,
		"could not be put back")
	w.Is("true", w.halted())
	w.Mend()
	w.Advance(time.Minute)
	w.Is("190", w.Positions()[0].StopLoss)
}

func TestAShortIsProtectedAndCovered(t *testing.T) {
	w := inParallel(t)
	brokertest.Must(w.order(`"symbol":"AAPL","side":"sellShort","quantity":10,"stopLoss":210,"takeProfit":180`))(w)
	brokertest.Must(ask(w, w.Desk.ClosePosition, `"symbol":"AAPL","quantity":3`))(w)
	held := w.Positions()[0]
	w.Is("short 7 210 180", held.Side, held.Quantity, held.StopLoss, held.TakeProfit)
	w.resting("buy 7 limit 180 gtc", "buy 7 stop 210 gtc")
}

func TestTheStopAlwaysCoversWhatIsHeld(t *testing.T) {
	w := inParallel(t)
	random, held := rand.New(rand.NewPCG(1, 2)), 0
	for range 60 {
		quantity := 1 + random.IntN(5)
		request := w.request("AAPL", api.Buy, strconv.Itoa(quantity), "")
		if quantity <= held && random.IntN(3) > 0 {
			request.Side, request.Closes, quantity = api.Sell, "AAPL", -quantity
		} else {
			request.StopLoss = new(number("190"))
			if random.IntN(2) == 0 {
				request.TakeProfit = new(number("220"))
			}
		}
		rejects, slow := random.IntN(6) == 0, random.IntN(4)
		w.Do(func() {
			w.fake.RejectNext, w.fake.SlowCancels, w.fake.SlowRelease = rejects, slow, random.IntN(3)
			w.fake.BracketsOnlyFromFlat = random.IntN(4) == 0
		})
		if brokertest.Must(w.driver.Place(t.Context(), request))(w).Status != api.Rejected {
			held += quantity
		}
		account, covered := brokertest.Must(w.driver.Account(t.Context()))(w), 0
		w.Do(func() {
			for _, o := range w.fake.Orders {
				if o.Live() && o.Stop != nil {
					covered += int(o.Quantity.IntPart())
				}
			}
		})
		w.Is(strconv.Itoa(held), covered)
		if held > 0 {
			w.Is(strconv.Itoa(held)+" 190", account.Positions[0].Quantity, account.Positions[0].StopLoss)
		}
	}
}

func TestAFailedProtectOwnsUpToItsCancellations(t *testing.T) {
	w := inParallel(t)
	w.buy(`"stopLoss":190`)
	held := brokertest.Must(w.driver.Account(t.Context()))(w).Positions[0]
	w.Once("DELETE", upstreamtest.Answer(http.StatusNoContent, "")) // taken, and not yet carried out
	w.Fails(w.driver.Protect(t.Context(), held, new(number("195")), new(number("220"))), api.OutcomeUnknown,
		"not yet cancelled")

	w = newFixture(t)
	w.buy(`"type":"market"`)
	w.buy(`"type":"limit","limitPrice":195`)
	w.Once(posts, nil) // refused as a wash trade
	w.Once(posts, upstreamtest.Answer(403, `{"code":40310000,"message":"account is not allowed to trade"}`))
	w.Fails(w.driver.Protect(t.Context(), held, new(number("190")), nil), api.OutcomeUnknown, "not allowed")
	w.resting()
}
