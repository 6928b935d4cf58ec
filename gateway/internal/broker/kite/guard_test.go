package kite_test

import (
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const guardedShares = "long 10 NSE:INFY stop 1450"

func TestAStopIsAGTTWhoseLimitLiesThroughItsTrigger(t *testing.T) {
	r := newRig(t)
	order := r.place(buyShares)
	is(t, []any{order.Status, order.Type, order.Mode, *order.Protected, order.AveragePrice}, "[filled market live true 1500.05]")
	is(t, r.Legs(), "[{10 1450 1421} {10 1600 1568}]") // 2% through
	is(t, call(r, r.desk.GetHoldings, `{}`).Holdings[0].StopHeldBy, api.HeldByBroker)
	is(t, len(call(r, r.desk.GetOrders, `{"status":"open"}`).Orders), 0)

	r.nextDay()
	r.restart()
	r.holds(guardedShares)
	r.Move(kitetest.Share, 1440)
	r.holds()
	fill := r.lastFill()
	is(t, []any{fill.Reason, fill.RealizedPnl, r.haltReason()}, "[stopLoss -600.5 ]") // 10 × (1440 − 1500.05)
}

func TestTheCushionOfAShortOptionAndOfAStopNearTheCircuit(t *testing.T) {
	r := newRig(t, func(r *rig) {
		r.policy.Limits.AllowNakedOptions, r.policy.Limits.MaxPositionPct = true, r.policy.Limits.MaxPositionPct.Shift(1)
	})
	r.place(`{"symbol":"NFO:NIFTY40JAN24000CE","side":"sellShort","lots":1,"stopLoss":250,"takeProfit":100}`)
	r.Do(func() { r.LowerCircuit = 1440 })
	r.place(buyShares)
	is(t, r.Legs(), "[{65 100 110} {65 250 275} {10 1450 1440} {10 1600 1568}]")
}

func TestNoStopHasItsLimitAtItsTrigger(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	r.Trade("BUY", 1, "NSE", "INFY", "CNC")
	held := must(r.driver.Account(t.Context()))(t).Positions[0]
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
	r := newRig(t)
	r.place(buyFuture)
	r.Move(kitetest.Future, 22900) // below the limit of 23030
	r.holds("long 130 NFO:NIFTY40JANFUT stop 23500")
	is(t, r.Count("POST /orders"), 1)
	r.wait(11 * time.Second)
	r.holds()
	r.Move(kitetest.Future, 24000) // the stop's own order must have gone
	r.holds()
}

func TestAStopWhoseOrderFailsHaltsWithTheReasonAndCloses(t *testing.T) {
	r := newRig(t)
	r.place(buyShares)
	r.Do(func() { r.RefuseFired = "Holdings are not authorised." })
	r.Move(kitetest.Share, 1449)
	r.holds()
	says(t, r.haltReason(), "lacks its stop", "Holdings are not authorised.")
}

func TestAPositionThatLagsItsStopIsNotClosedAgain(t *testing.T) {
	r := newRig(t)
	r.place(buyFuture)
	r.Move(kitetest.Future, 23490)
	r.Always("/positions", upstreamtest.Answer(200, `{"status":"success","data":{"net":[
		{"exchange":"NFO","tradingsymbol":"NIFTY40JANFUT","product":"NRML","quantity":130,"average_price":24000.05,"last_price":23490}]}}`))
	r.holds("long 130 NFO:NIFTY40JANFUT stop 23500")
	r.Mend()
	r.Trade("BUY", 130, "NFO", "NIFTY40JANFUT", "NRML")
	is(t, must(r.driver.Account(t.Context()))(t).Positions[0].StopLoss, "<nil>")
	is(t, r.Count("POST /orders"), 1)
}

func TestAFutureTakesNoSecondStop(t *testing.T) {
	r := newRig(t)
	r.place(buyFuture)
	_, err := try(r, r.desk.PlaceGTTOrder, `{"symbol":"NFO:NIFTY40JANFUT","stopLoss":23600,"takeProfit":25000}`)
	fails(t, err, api.BrokerRejected, "would reverse it")
	is(t, r.Legs(), "[{130 23500 23030}]")
}

func TestAGuardFollowsTradesMadeElsewhere(t *testing.T) {
	r := newRig(t)
	r.place(buyFuture)
	r.Trade("SELL", 65, "NFO", "NIFTY40JANFUT", "NRML")
	r.holds("long 65 NFO:NIFTY40JANFUT stop 23500")
	is(t, r.Legs(), "[{65 23500 23030}]")
	r.Trade("SELL", 65, "NFO", "NIFTY40JANFUT", "NRML")
	r.holds()
	is(t, r.Legs(), "[]")
}

func TestAGuardThatCannotBeCutDownIsDeleted(t *testing.T) {
	r := newRig(t)
	r.place(buyFuture)
	r.Move(kitetest.Future, 23510) // too near for Kite to take the trigger again
	call(r, r.desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT","lots":1}`)
	is(t, r.Legs(), "[]")
	r.Move(kitetest.Future, 23490)
	r.holds()
}

func TestALeftoverThatCannotBeDeletedHaltsEntries(t *testing.T) {
	r := newRig(t)
	r.place(buyFuture)
	r.Trade("SELL", 130, "NFO", "NIFTY40JANFUT", "NRML")
	r.Always("DELETE", upstreamtest.HTMLPage(502))
	says(t, r.haltReason(), "outlived its position")
}

func TestHoldingsThatVanishOvernightKeepTheirGuard(t *testing.T) {
	r := newRig(t)
	r.place(buyShares)
	r.EndDay()
	r.wait(16 * time.Hour)
	r.Once("/holdings", upstreamtest.Answer(200, `{"status":"success","data":[]}`))
	_, err := try(r, r.desk.GetPositions, `{}`)
	fails(t, err, api.BrokerUnavailable, "overnight update")
	r.holds(guardedShares)
	is(t, r.Count("DELETE"), 0)
}

func TestAHoldingListedUnderTheOtherExchangeIsTheSamePosition(t *testing.T) {
	r := newRig(t)
	id := r.place(buyShares).PositionID
	r.Do(func() { r.HoldingsOn = "BSE" })
	r.nextDay()
	r.holds(guardedShares)
	call(r, r.desk.ClosePosition, `{"positionID":"`+id+`","quantity":4}`)
	r.holds("long 6 NSE:INFY stop 1450") // the sale's negative row is no short
	_, err := try(r, r.desk.PlaceOrder, `{"symbol":"BSE:INFY","side":"buy","quantity":1,"stopLoss":1400}`)
	fails(t, err, api.BrokerRejected, "holds NSE:INFY as CNC")
}

func TestALostReplyToAGuardLeavesOne(t *testing.T) {
	r := newRig(t)
	r.Once("POST /gtt", upstreamtest.DropReply)
	is(t, *r.place(buyShares).Protected, true)
	r.wait(time.Minute)
	r.holds(guardedShares)
	is(t, r.Count("POST /gtt"), 1)
}

func TestALostReplyToAGTTFindsItAndNotItsTwin(t *testing.T) {
	r := newRig(t)
	terms := `{"symbol":"NSE:INFY","side":"buy","quantity":5,"triggerPrice":1400,"stopLoss":1350,"clientOrderID":`
	first := call(r, r.desk.PlaceGTTOrder, terms+`"a"}`)
	r.Once("POST /gtt", upstreamtest.DropReply)
	second := call(r, r.desk.PlaceGTTOrder, terms+`"b"}`)
	is(t, []any{second.Status, second.HeldBy, second.BrokerOrderID != first.BrokerOrderID, len(r.Legs())}, "[accepted broker true 2]")

	r.Once("POST /gtt", upstreamtest.DropRequest)
	price := decimal.New(1400, 0)
	_, err := r.driver.Place(t.Context(), broker.Request{ClientID: "LOST", GTT: true, Terms: api.Terms{
		Symbol: kitetest.Share, Side: api.Buy, Type: api.Limit, Quantity: decimal.New(5, 0), LimitPrice: &price,
	}})
	fails(t, err, api.OutcomeUnknown)
	_, err = r.driver.Order(t.Context(), broker.Ref{ClientID: "LOST"})
	fails(t, err, api.NotFound)
}

func TestASwingTradeGetsItsExitsWhenItFires(t *testing.T) {
	r := newRig(t)
	order := call(r, r.desk.SetupSwingTrade, `{"symbol":"NSE:INFY","entryPrice":1520,"stopLoss":1450,"takeProfit":1600,"quantity":10}`)
	call(r, r.desk.ModifyOrder, `{"orderID":"`+order.OrderID+`","stopPrice":1525}`)
	is(t, r.Legs(), "[{10 1525 1555.5}]")
	r.nextDay()
	r.Move(kitetest.Share, 1530)
	r.holds(guardedShares)
	is(t, []any{r.order(order.OrderID).Status, r.lastFill().OrderID}, []any{api.Filled, order.OrderID})
}

func TestAGTTIsCheckedWhenMadeAndSaysWhyItFailed(t *testing.T) {
	r := newRig(t)
	_, err := try(r, r.desk.PlaceGTTOrder, `{"symbol":"NSE:INFY","side":"buy","quantity":5,"triggerPrice":1497,"stopLoss":1350}`)
	fails(t, err, api.BrokerRejected, "at least 3.75 below the last price of 1500")
	is(t, r.Count("POST"), 0)

	call(r, r.desk.PlaceGTTOrder, `{"symbol":"NSE:INFY","side":"buy","quantity":5,"triggerPrice":1400,"stopLoss":1350}`)
	r.Do(func() { r.RefuseFired = "Insufficient funds." })
	r.Move(kitetest.Share, 1390)
	failed := call(r, r.desk.ListGTTOrders, `{}`).Orders[0]
	is(t, failed.Status, api.Rejected)
	says(t, failed.Reason, "it was triggered", "Insufficient funds.")
}

func TestAnOrderThatFilledUnseenOnAnEarlierDayGetsItsStop(t *testing.T) {
	r := newRig(t)
	order := r.place(bidShares)
	r.Move(kitetest.Share, 1475)
	r.nextDay()
	r.holds(guardedShares)
	is(t, r.order(order.OrderID).Status, api.Unknown)
}

func TestAProcessThatEndsLeavesNoEntryWaitingForItsStop(t *testing.T) {
	r := newRig(t, func(r *rig) { r.env.Ephemeral = true })
	_, err := try(r, r.desk.PlaceOrder, bidShares)
	fails(t, err, api.BrokerRejected, "tickside gateway")
	is(t, r.Count("POST"), 0)
	is(t, *r.place(buyShares).Protected, true)
}

func TestAFutureNeverHasBothAGuardAndARestingExit(t *testing.T) {
	const offer = `{"symbol":"NFO:NIFTY40JANFUT","side":"sell","lots":1,"type":"limit","limitPrice":24500,"tif":"day"}`
	r := newRig(t)
	r.place(buyFuture)
	_, err := try(r, r.desk.PlaceOrder, offer)
	fails(t, err, api.BrokerRejected, "would reverse it")
	_, err = try(r, r.desk.PlaceGTTOrder, `{"symbol":"NFO:NIFTY40JANFUT","takeProfit":25000}`)
	fails(t, err, api.BrokerRejected, "would reverse it")
	is(t, r.place(`{"symbol":"NFO:NIFTY40JANFUT","side":"sell","lots":1,"type":"limit","limitPrice":23990,"tif":"ioc"}`).Status, api.Filled)
	is(t, r.Legs(), "[{65 23500 23030}]")

	r = newRig(t)
	r.Trade("BUY", 65, "NFO", "NIFTY40JANFUT", "NRML")
	resting := r.place(offer)
	const protect = `{"symbol":"NFO:NIFTY40JANFUT","stopLoss":23500,"takeProfit":24600}`
	_, err = try(r, r.desk.ModifyPosition, protect)
	fails(t, err, api.BrokerRejected, "cancel that order first")
	_, err = try(r, r.desk.PlaceOrder, `{"symbol":"NFO:NIFTY40JANFUT","side":"buy","lots":1,"stopLoss":23500}`)
	fails(t, err, api.BrokerRejected, "cancel that order first")
	is(t, []any{r.Count("POST /orders/regular"), r.Legs()}, "[1 []]")
	call(r, r.desk.CancelOrder, `{"orderID":"`+resting.OrderID+`"}`)
	call(r, r.desk.ModifyPosition, protect)
	r.Move(kitetest.Future, 24700)
	r.holds()
}

func TestACloseDoesNotSetOffTheGuard(t *testing.T) {
	for _, resized := range []bool{false, true} {
		r := newRig(t)
		r.place(buyFuture)
		r.Move(kitetest.Future, 23510) // too near for Kite to resize it
		if resized {
			r.Trade("BUY", 65, "NFO", "NIFTY40JANFUT", "NRML")
		}
		r.Once("POST /orders", func(w http.ResponseWriter, request *http.Request, run func()) {
			run()
			r.Move(kitetest.Future, 23495)
			upstreamtest.DropRequest(w, request, nil)
		})
		call(r, r.desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT"}`)
		r.holds()
	}
}

func TestAJumpDuringACloseReversesNothing(t *testing.T) {
	for _, size := range []string{"", `,"lots":1`} {
		r := newRig(t)
		r.place(buyFuture)
		r.Once("POST /orders", upstreamtest.AfterActing(func(w http.ResponseWriter, request *http.Request, _ func()) {
			r.Move(kitetest.Future, 23400)
			upstreamtest.DropRequest(w, request, nil)
		}))
		call(r, r.desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT"`+size+`}`)
		r.holds()
	}
}

func TestAGuardThatFiresAsItMakesWayStopsTheClose(t *testing.T) {
	for name, answer := range map[string]upstreamtest.Fault{
		"refused": exception(400, "InputException", "Invalid trigger ID."),
		"deleted": upstreamtest.Answer(200, `{"status":"success","data":{"trigger_id":1}}`),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.place(buyFuture)
			r.Once("DELETE /gtt", func(w http.ResponseWriter, request *http.Request, run func()) {
				r.Move(kitetest.Future, 23400)
				answer(w, request, run)
			})
			_, err := try(r, r.desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT"}`)
			fails(t, err, api.BrokerRejected, "triggered")
			r.holds()
		})
	}
}

func TestAGuardThatWillNotMakeWayBlocksNoClose(t *testing.T) {
	r := newRig(t)
	r.place(buyFuture)
	r.Once("DELETE /gtt", upstreamtest.HTMLPage(502))
	is(t, call(r, r.desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT"}`).Status, api.Filled)
	is(t, r.Legs(), "[]")
}

func TestARestingCloseGetsNoGuardThatIsNear(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.place(`{"symbol":"NFO:NIFTY40JAN24000CE","side":"buy","lots":2,"stopLoss":190}`)
	r.Do(func() { r.Frozen = true })
	is(t, call(r, r.desk.ClosePosition, `{"symbol":"NFO:NIFTY40JAN24000CE"}`).Status, api.Accepted)
	is(t, r.Legs(), "[]")
}

func TestTheDriverPutsAGuardBackAfterARefusedClose(t *testing.T) {
	for _, units := range []int64{65, 130} {
		r := newRig(t)
		id := r.place(buyFuture).PositionID
		r.Once("POST /orders", exception(400, "InputException", "Markets are closed right now."))
		_, err := r.driver.Place(t.Context(), broker.Request{ClientID: "CLOSE", Closes: id, Terms: api.Terms{
			Symbol: kitetest.Future, Side: api.Sell, Type: api.Market, Quantity: decimal.New(units, 0),
		}})
		fails(t, err, api.BrokerRejected, "Markets are closed")
		is(t, r.Legs(), "[{130 23500 23030}]")
	}
}

func TestAGuardThatMadeWayForACloseComesBack(t *testing.T) {
	const closeHalf = `{"symbol":"NFO:NIFTY40JAN24000CE","lots":1}`
	r := newRig(t)
	r.place(`{"symbol":"NFO:NIFTY40JAN24000CE","side":"buy","lots":2,"stopLoss":190}`)
	r.Once("POST /orders", exception(400, "InputException", "Markets are closed right now."))
	_, err := try(r, r.desk.ClosePosition, closeHalf)
	fails(t, err, api.BrokerRejected, "Markets are closed")
	is(t, r.Legs(), "[{130 190 171}]")

	held := must(r.driver.Account(t.Context()))(t).Positions[0]
	must(r.driver.Place(t.Context(), broker.Request{ClientID: "HALF", Closes: held.PositionID, Terms: api.Terms{
		Symbol: held.Symbol, Side: api.Sell, Type: api.Market, Quantity: decimal.New(65, 0),
	}}))(t)
	is(t, []any{r.Legs(), r.Count("DELETE /gtt")}, "[[{65 190 171}] 0]")
	r.Move(kitetest.Option, 188)
	r.holds()
	is(t, []any{r.lastFill().Reason, r.haltReason()}, "[stopLoss ]")
}

func TestNoListOfPositionsDeletesNoGuard(t *testing.T) {
	r := newRig(t)
	r.place(buyFuture)
	r.Once("/positions", upstreamtest.Answer(200, `{"status":"success","data":null}`))
	_, err := try(r, r.desk.GetPositions, `{}`)
	fails(t, err, api.BrokerUnavailable, "no list of positions")
	is(t, r.Legs(), "[{130 23500 23030}]")
}

// Reads go at 8.1 a second, so 56 requests take 7 of the 10 seconds that a caller waits.
func TestAnOrderFitsInTheRateLimit(t *testing.T) {
	r := newRig(t)
	r.place(buyFuture)
	entry := r.Count("")
	call(r, r.desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT","lots":1}`)
	exit := r.Count("") - entry
	t.Logf("an entry with its stop takes %d requests, and a partial close %d", entry, exit)
	is(t, max(entry, exit) <= 56, true)
}
