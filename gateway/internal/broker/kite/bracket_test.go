package kite_test

import (
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const protectedShares = "long 10 NSE:INFY stop 1450"

func TestAStopIsAGTTWhoseLimitLiesThroughItsTrigger(t *testing.T) {
	r := newFixture(t)
	order := r.Place(buyShares)
	r.Is("[filled market live true 1500.05]",
		[]any{order.Status, order.Type, order.Mode, *order.Protected, order.AveragePrice})
	r.Is("[{10 1450 1421} {10 1600 1568}]", r.Legs()) // 2% through
	r.Is(api.HeldByBroker, brokertest.Call(r, r.Desk.GetHoldings, `{}`).Holdings[0].StopHeldBy)
	r.Is(0, len(brokertest.Call(r, r.Desk.GetOrders, `{"status":"open"}`).Orders))

	r.nextDay()
	r.restart()
	r.holds(protectedShares)
	r.Move(kitetest.Share, 1440)
	r.holds()
	fill := r.lastFill()
	r.Is("[stopLoss -600.5 ]", []any{fill.Reason, fill.RealizedPnl, r.haltReason()}) // 10 × (1440 − 1500.05)
}

func TestTheCushionOfAShortOptionAndOfAStopNearTheCircuit(t *testing.T) {
	r := newFixture(t, func(r *fixture) {
		r.Policy.Limits.AllowNakedOptions, r.Policy.Limits.MaxPositionPct =
			true, r.Policy.Limits.MaxPositionPct.Shift(1)
	})
	r.Place(`{"symbol":"NFO:NIFTY40JAN24000CE","side":"sellShort","lots":1,"stopLoss":250,"takeProfit":100}`)
	r.Do(func() { r.LowerCircuit = 1440 })
	r.Place(buyShares)
	r.Is("[{65 100 110} {65 250 275} {10 1450 1440} {10 1600 1568}]", r.Legs())
}

func TestNoStopHasItsLimitAtItsTrigger(t *testing.T) {
	r, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
	r.Trade("BUY", 1, "NSE", "INFY", "CNC")
	held := brokertest.Must(r.driver.Account(t.Context()))(t).Positions[0]
	for range 40 {
		stop := decimal.New(5*(2+random.Int64N(1<<random.IntN(15))), -2)
		if err := r.driver.Protect(t.Context(), held, &stop, nil); err != nil {
			t.Fatal(err)
		}
		if legs := r.Legs(); len(legs) != 1 || legs[0].Limit <= 0 || legs[0].Limit >= legs[0].Trigger {
			t.Fatalf("a stop at %s is %v", stop, legs)
		}
	}
}

func TestAStopThatIsJumpedIsClosedAtMarket(t *testing.T) {
	r := newFixture(t)
	r.Place(buyFuture)
	r.Move(kitetest.Future, 22900) // below the limit of 23265
	r.holds("long 130 NFO:NIFTY40JANFUT stop 23500")
	r.Is(1, r.Count("POST /orders/regular"))
	r.Advance(11 * time.Second)
	r.holds()
	r.Move(kitetest.Future, 24000) // the stop's own order must have gone
	r.holds()
}

func TestAStopWhoseOrderFailsHaltsWithTheReasonAndCloses(t *testing.T) {
	r := newFixture(t)
	r.Place(buyShares)
	r.Do(func() { r.RefuseFired = "Holdings are not authorised." })
	r.Move(kitetest.Share, 1449)
	r.holds()
	r.Contains(r.haltReason(), "lacks its stop", "Holdings are not authorised.")
}

func TestAPositionThatLagsItsStopIsNotClosedAgain(t *testing.T) {
	r := newFixture(t)
	r.Place(buyFuture)
	r.Move(kitetest.Future, 23490)
	r.Always("/positions", upstreamtest.Answer(200, `{"status":"success","data":{"net":[
		{"exchange":"NFO","tradingsymbol":"NIFTY40JANFUT","product":"NRML","quantity":130,"average_price":24000.05,"last_price":23490}]}}`))
	r.holds("long 130 NFO:NIFTY40JANFUT stop 23500")
	r.Mend()
	r.Trade("BUY", 130, "NFO", "NIFTY40JANFUT", "NRML")
	r.Is("<nil>", brokertest.Must(r.driver.Account(t.Context()))(t).Positions[0].StopLoss)
	r.Is(1, r.Count("POST /orders/regular"))
}

func TestAFutureTakesNoSecondStop(t *testing.T) {
	r := newFixture(t)
	r.Place(buyFuture)
	_, err := brokertest.Try(r, r.Desk.PlaceGTTOrder,
		`{"symbol":"NFO:NIFTY40JANFUT","stopLoss":23600,"takeProfit":25000}`)
	r.Fails(err, api.BrokerRejected, "would reverse it")
	r.Is("[{130 23500 23265}]", r.Legs())
}

func TestABracketFollowsTradesMadeElsewhere(t *testing.T) {
	r := newFixture(t)
	r.Place(buyFuture)
	r.Trade("SELL", 65, "NFO", "NIFTY40JANFUT", "NRML")
	r.holds("long 65 NFO:NIFTY40JANFUT stop 23500")
	r.Is("[{65 23500 23265}]", r.Legs())
	r.Trade("SELL", 65, "NFO", "NIFTY40JANFUT", "NRML")
	r.holds()
	r.Is("[]", r.Legs())
}

func TestABracketThatCannotBeCutDownIsDeleted(t *testing.T) {
	r := newFixture(t)
	r.Place(buyFuture)
	r.Move(kitetest.Future, 23510) // too near for Kite to take the trigger again
	brokertest.Call(r, r.Desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT","lots":1}`)
	r.Is("[]", r.Legs())
	r.Move(kitetest.Future, 23490)
	r.holds()
}

func TestALeftoverThatCannotBeDeletedHaltsEntries(t *testing.T) {
	r := newFixture(t)
	r.Place(buyFuture)
	r.Trade("SELL", 130, "NFO", "NIFTY40JANFUT", "NRML")
	r.Always("DELETE", upstreamtest.HTMLPage(502))
	r.Contains(r.haltReason(), "still working after its position closed")
}

func TestHoldingsThatVanishOvernightKeepTheirBracket(t *testing.T) {
	r := newFixture(t)
	r.Place(buyShares)
	r.EndDay()
	r.Advance(16 * time.Hour)
	r.Once("/holdings", upstreamtest.Answer(200, `{"status":"success","data":[]}`))
	_, err := brokertest.Try(r, r.Desk.GetPositions, `{}`)
	r.Fails(err, api.BrokerUnavailable, "overnight update")
	r.holds(protectedShares)
	r.Is(0, r.Count("DELETE"))
}

func TestAHoldingListedUnderTheOtherExchangeIsTheSamePosition(t *testing.T) {
	r := newFixture(t)
	id := r.Place(buyShares).PositionID
	r.Do(func() { r.HoldingsOn = "BSE" })
	r.nextDay()
	r.holds(protectedShares)
	brokertest.Call(r, r.Desk.ClosePosition, `{"positionID":"`+id+`","quantity":4}`)
	r.holds("long 6 NSE:INFY stop 1450") // the sale's negative row is no short
	_, err := brokertest.Try(r, r.Desk.PlaceOrder, `{"symbol":"BSE:INFY","side":"buy","quantity":1,"stopLoss":1400}`)
	r.Fails(err, api.BrokerRejected, "holds NSE:INFY as CNC")
}

func TestALostReplyToABracketLeavesOne(t *testing.T) {
	r := newFixture(t)
	r.Once("POST /gtt", upstreamtest.DropReply)
	r.Is(true, *r.Place(buyShares).Protected)
	r.Advance(time.Minute)
	r.holds(protectedShares)
	r.Is(1, r.Count("POST /gtt"))
}

func TestALostReplyToAGTTFindsItAndNotItsTwin(t *testing.T) {
	r := newFixture(t)
	terms := `{"symbol":"NSE:INFY","side":"buy","quantity":5,"triggerPrice":1400,"stopLoss":1350,"clientOrderID":`
	first := brokertest.Call(r, r.Desk.PlaceGTTOrder, terms+`"a"}`)
	r.Once("POST /gtt", upstreamtest.DropReply)
	second := brokertest.Call(r, r.Desk.PlaceGTTOrder, terms+`"b"}`)
	r.Is("[accepted broker true 2]",
		[]any{second.Status, second.HeldBy, second.BrokerOrderID != first.BrokerOrderID, len(r.Legs())})

	r.Once("POST /gtt", upstreamtest.DropRequest)
	price := decimal.New(1400, 0)
	_, err := r.driver.Place(t.Context(), broker.Request{ClientID: "LOST", GTT: true, OrderParams: api.OrderParams{
		Symbol: kitetest.Share, Side: api.Buy, Type: api.Limit, Quantity: decimal.New(5, 0), LimitPrice: &price,
	}})
	r.Fails(err, api.OutcomeUnknown)
	_, err = r.driver.Order(t.Context(), broker.Ref{ClientID: "LOST"})
	r.Fails(err, api.NotFound)
}

func TestASwingTradeGetsItsExitsWhenItFires(t *testing.T) {
	r := newFixture(t)
	order := brokertest.Call(r, r.Desk.SetupSwingTrade,
		`{"symbol":"NSE:INFY","entryPrice":1520,"stopLoss":1450,"takeProfit":1600,"quantity":10}`)
	brokertest.Call(r, r.Desk.ModifyOrder, `{"orderID":"`+order.OrderID+`","stopPrice":1525}`)
	r.Is("[{10 1525 1555.5}]", r.Legs())
	r.nextDay()
	r.Move(kitetest.Share, 1530)
	r.holds(protectedShares)
	r.Is([]any{api.Filled, order.OrderID}, []any{r.order(order.OrderID).Status, r.lastFill().OrderID})
}

func TestAGTTIsCheckedWhenMadeAndSaysWhyItFailed(t *testing.T) {
	r := newFixture(t)
	_, err := brokertest.Try(r, r.Desk.PlaceGTTOrder,
		`{"symbol":"NSE:INFY","side":"buy","quantity":5,"triggerPrice":1497,"stopLoss":1350}`)
	r.Fails(err, api.BrokerRejected, "at least 3.75 below the last price of 1500")
	r.Is(0, r.Count("POST"))

	brokertest.Call(r, r.Desk.PlaceGTTOrder,
		`{"symbol":"NSE:INFY","side":"buy","quantity":5,"triggerPrice":1400,"stopLoss":1350}`)
	r.Do(func() { r.RefuseFired = "Insufficient funds." })
	r.Move(kitetest.Share, 1390)
	failed := brokertest.Call(r, r.Desk.ListGTTOrders, `{}`).Orders[0]
	r.Is(api.Rejected, failed.Status)
	r.Contains(failed.Reason, "it was triggered", "Insufficient funds.")
}

func TestAnOrderThatFilledUnseenOnAnEarlierDayGetsItsStop(t *testing.T) {
	r := newFixture(t)
	order := r.Place(bidShares)
	r.Move(kitetest.Share, 1475)
	r.nextDay()
	r.holds(protectedShares)
	r.Is(api.Unknown, r.order(order.OrderID).Status)
}

func TestAProcessThatEndsLeavesNoEntryWaitingForItsStop(t *testing.T) {
	r := newFixture(t, func(r *fixture) { r.env.Ephemeral = true })
	_, err := brokertest.Try(r, r.Desk.PlaceOrder, bidShares)
	r.Fails(err, api.BrokerRejected, "tickside gateway")
	r.Is(0, r.Count("POST"))
	r.Is(true, *r.Place(buyShares).Protected)
}

func TestAFutureNeverHasBothABracketAndARestingExit(t *testing.T) {
	const offer = `{"symbol":"NFO:NIFTY40JANFUT","side":"sell","lots":1,"type":"limit","limitPrice":24500,"tif":"day"}`
	r := newFixture(t)
	r.Place(buyFuture)
	_, err := brokertest.Try(r, r.Desk.PlaceOrder, offer)
	r.Fails(err, api.BrokerRejected, "would reverse it")
	_, err = brokertest.Try(r, r.Desk.PlaceGTTOrder, `{"symbol":"NFO:NIFTY40JANFUT","takeProfit":25000}`)
	r.Fails(err, api.BrokerRejected, "would reverse it")
	r.Is(api.Filled,
		r.Place(`{"symbol":"NFO:NIFTY40JANFUT","side":"sell","lots":1,"type":"limit","limitPrice":23990,"tif":"ioc"}`).Status)
	r.Is("[{65 23500 23265}]", r.Legs())

	r = newFixture(t)
	r.Trade("BUY", 65, "NFO", "NIFTY40JANFUT", "NRML")
	resting := r.Place(offer)
	const protect = `{"symbol":"NFO:NIFTY40JANFUT","stopLoss":23500,"takeProfit":24600}`
	_, err = brokertest.Try(r, r.Desk.ModifyPosition, protect)
	r.Fails(err, api.BrokerRejected, "cancel that order first")
	_, err =
		brokertest.Try(r, r.Desk.PlaceOrder, `{"symbol":"NFO:NIFTY40JANFUT","side":"buy","lots":1,"stopLoss":23500}`)
	r.Fails(err, api.BrokerRejected, "cancel that order first")
	r.Is("[1 []]", []any{r.Count("POST /orders/regular"), r.Legs()})
	brokertest.Call(r, r.Desk.CancelOrder, `{"orderID":"`+resting.OrderID+`"}`)
	brokertest.Call(r, r.Desk.ModifyPosition, protect)
	r.Move(kitetest.Future, 24700)
	r.holds()
}

func TestACloseDoesNotSetOffTheBracket(t *testing.T) {
	for _, resized := range []bool{false, true} {
		r := newFixture(t)
		r.Place(buyFuture)
		r.Move(kitetest.Future, 23510) // too near for Kite to resize it
		if resized {
			r.Trade("BUY", 65, "NFO", "NIFTY40JANFUT", "NRML")
		}
		r.Once("POST /orders/regular", func(w http.ResponseWriter, request *http.Request, run func()) {
			run()
			r.Move(kitetest.Future, 23495)
			upstreamtest.DropRequest(w, request, nil)
		})
		brokertest.Call(r, r.Desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT"}`)
		r.holds()
	}
}

func TestAJumpDuringACloseReversesNothing(t *testing.T) {
	for _, size := range []string{"", `,"lots":1`} {
		r := newFixture(t)
		r.Place(buyFuture)
		r.Once("POST /orders/regular",
			upstreamtest.AfterActing(func(w http.ResponseWriter, request *http.Request, _ func()) {
				r.Move(kitetest.Future, 23400)
				upstreamtest.DropRequest(w, request, nil)
			}))
		brokertest.Call(r, r.Desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT"`+size+`}`)
		r.holds()
	}
}

func TestABracketThatFiresAsItShrinksStopsTheClose(t *testing.T) {
	for name, answer := range map[string]upstreamtest.Fault{
		"refused": exception(400, "InputException", "Invalid trigger ID."),
		"deleted": upstreamtest.Answer(200, `{"status":"success","data":{"trigger_id":1}}`),
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t)
			r.Place(buyFuture)
			r.Once("DELETE /gtt", func(w http.ResponseWriter, request *http.Request, run func()) {
				r.Move(kitetest.Future, 23400)
				answer(w, request, run)
			})
			_, err := brokertest.Try(r, r.Desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT"}`)
			r.Fails(err, api.BrokerRejected, "triggered")
			r.holds()
		})
	}
}

func TestABracketThatWillNotShrinkBlocksNoClose(t *testing.T) {
	r := newFixture(t)
	r.Place(buyFuture)
	r.Once("DELETE /gtt", upstreamtest.HTMLPage(502))
	r.Is(api.Filled, brokertest.Call(r, r.Desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT"}`).Status)
	r.Is("[]", r.Legs())
}

func TestARestingCloseGetsNoBracketThatIsNear(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.Place(`{"symbol":"NFO:NIFTY40JAN24000CE","side":"buy","lots":2,"stopLoss":190}`)
	r.Do(func() { r.Frozen = true })
	r.Is(api.Accepted, brokertest.Call(r, r.Desk.ClosePosition, `{"symbol":"NFO:NIFTY40JAN24000CE"}`).Status)
	r.Is("[]", r.Legs())
}

func TestTheDriverPutsABracketBackAfterARefusedClose(t *testing.T) {
	for _, units := range []int64{65, 130} {
		r := newFixture(t)
		id := r.Place(buyFuture).PositionID
		r.Once("POST /orders/regular", exception(400, "InputException", "Markets are closed right now."))
		_, err := r.driver.Place(t.Context(),
			broker.Request{ClientID: "CLOSE", Closes: id, OrderParams: api.OrderParams{
				Symbol: kitetest.Future, Side: api.Sell, Type: api.Market, Quantity: decimal.New(units, 0),
			}})
		r.Fails(err, api.BrokerRejected, "Markets are closed")
		r.Is("[{130 23500 23265}]", r.Legs())
	}
}

func TestABracketThatShrankForACloseComesBack(t *testing.T) {
	const closeHalf = `{"symbol":"NFO:NIFTY40JAN24000CE","lots":1}`
	r := newFixture(t)
	r.Place(`{"symbol":"NFO:NIFTY40JAN24000CE","side":"buy","lots":2,"stopLoss":190}`)
	r.Once("POST /orders/regular", exception(400, "InputException", "Markets are closed right now."))
	_, err := brokertest.Try(r, r.Desk.ClosePosition, closeHalf)
	r.Fails(err, api.BrokerRejected, "Markets are closed")
	r.Is("[{130 190 171}]", r.Legs())

	held := brokertest.Must(r.driver.Account(t.Context()))(t).Positions[0]
	brokertest.Must(r.driver.Place(t.Context(),
		broker.Request{ClientID: "HALF", Closes: held.PositionID, OrderParams: api.OrderParams{
			Symbol: held.Symbol, Side: api.Sell, Type: api.Market, Quantity: decimal.New(65, 0),
		}}))(t)
	r.Is("[[{65 190 171}] 0]", []any{r.Legs(), r.Count("DELETE /gtt")})
	r.Move(kitetest.Option, 188)
	r.holds()
	r.Is("[stopLoss ]", []any{r.lastFill().Reason, r.haltReason()})
}

func TestNoListOfPositionsDeletesNoBracket(t *testing.T) {
	r := newFixture(t)
	r.Place(buyFuture)
	r.Once("/positions", upstreamtest.Answer(200, `{"status":"success","data":null}`))
	_, err := brokertest.Try(r, r.Desk.GetPositions, `{}`)
	r.Fails(err, api.BrokerUnavailable, "no list of positions")
	r.Is("[{130 23500 23265}]", r.Legs())
}

// Reads go at 8.1 a second, so 56 requests take 7 of the 10 seconds that a caller waits.
func TestAnOrderFitsInTheRateLimit(t *testing.T) {
	r := newFixture(t)
	r.Place(buyFuture)
	entry := r.Count("")
	brokertest.Call(r, r.Desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT","lots":1}`)
	exit := r.Count("") - entry
	t.Logf("an entry with its stop takes %d requests, and a partial close %d", entry, exit)
	r.Is(true, max(entry, exit) <= 56)
}
