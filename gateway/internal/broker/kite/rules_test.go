package kite_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// send places an order through the driver alone, and returns its warnings too.
func (r *fixture) send(request broker.Request) (broker.Order, string, error) {
	var warnings broker.Warnings
	order, err := r.driver.Place(broker.WithWarnings(r.Context(), &warnings), request)
	return order, strings.Join(warnings.Sentences(), " "), err
}

func (r *fixture) checks() (text string) {
	for _, check := range r.driver.Preflight(r.Context()) {
		text += fmt.Sprintf("%s %d: %s\n", check.Name, check.Result, check.Detail)
	}
	return text
}

func TestAGTTThatZerodhaRemovedIsReportedAsACorporateAction(t *testing.T) {
	t.Parallel()
	for status, c := range map[string]struct {
		act      func(*kitetest.Fake, string, float64)
		quantity string
	}{"disabled": {(*kitetest.Fake).Split, "20"}, "cancelled": {(*kitetest.Fake).Bonus, "10"}} {
		r := newFixture(t)
		r.Place(buyShares)
		since := r.Now()
		actions := func() []broker.CorporateAction {
			return brokertest.Must(r.driver.CorporateActions(t.Context(), r.account().Positions[0], since))(t)
		}
		r.Is(0, len(actions()))
		r.Advance(21 * time.Hour)
		removedAt := r.Now()
		c.act(r.Fake, kitetest.Share, 2)
		r.Advance(3 * time.Hour)
		held, action := r.account().Positions[0], actions()[0]
		r.Is(c.quantity+" 750 <nil> <nil> true", held.Quantity, held.CurrentPrice, held.StopLoss, action.Split,
			action.Time.Equal(removedAt))
		r.Contains(action.Description, "Zerodha has "+status, "days before the new shares arrive")

		r.Advance(8 * 24 * time.Hour)
		r.Always("GET /gtt", upstreamtest.Answer(200, `{"status":"success","data":[]}`))
		r.Is(action.ID, actions()[0].ID)
		r.Mend()
		r.Must(r.driver.Protect(t.Context(), held, brokertest.Price("725"), nil))
		r.Is(0, len(actions()))
		r.Must(r.driver.Protect(t.Context(), held, nil, nil))
		r.Is(0, len(actions()))
	}
}

func TestAFuturesStopFillsInsideTheExchangesBand(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.Place(buyFuture)
	r.Move(kitetest.Future, 23495)
	r.Is(0, len(r.account().Positions))
}

func TestNoGTTExceedsTheFreezeQuantity(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	maxOrder := func(symbol string) api.Decimal {
		return brokertest.Must(r.driver.InstrumentQuote(t.Context(), symbol))(t).MaxOrder
	}
	// 27 lots of 65 fit in 1,800, and 9 in 600.
	r.Is("1755 1755 585 0", maxOrder(kitetest.Future), maxOrder(kitetest.Option),
		maxOrder("NFO:NIFTYNXT5040JAN24000CE"), maxOrder(kitetest.Share))

	entry := func(units string) broker.Request {
		request := r.MarketOrder(kitetest.Future, api.Buy, units)
		request.Type, request.LimitPrice, request.TIF = api.Limit, brokertest.Price("23900"), api.ForDay
		request.StopLoss = brokertest.Price("23500")
		return request
	}
	r.Trade("BUY", 1300, "NFO", "NIFTY40JANFUT", "NRML")
	resting := broker.Ref{ID: brokertest.Must(r.driver.Place(t.Context(), entry("390")))(t).ID}
	_, err := r.driver.Place(t.Context(), entry("130"))
	r.Fails(err, api.BrokerRejected, "a GTT for 1820", "freezeQuantities for NIFTY")
	brokertest.Must(r.driver.Modify(t.Context(), resting, entry("455")))(t)
	_, err = r.driver.Modify(t.Context(), resting, entry("520"))
	r.Fails(err, api.BrokerRejected, "a GTT for 1820")

	r.Trade("BUY", 520, "NFO", "NIFTY40JANFUT", "NRML")
	err = r.driver.Protect(t.Context(), r.account().Positions[0], brokertest.Price("23500"), nil)
	r.Fails(err, api.BrokerRejected, "a GTT for 1820")
	r.Is("[]", r.Legs())

	r.settings.FreezeQuantities = map[string]int{"nifty": 900}
	r.restart()
	r.Is(845, maxOrder(kitetest.Future))
}

func TestALimitClosesWhereAMarketOrderIsRefused(t *testing.T) {
	t.Parallel()
	for _, tif := range []api.TimeInForce{api.IOC, api.ForDay} {
		r := newFixture(t)
		exit := r.MarketOrder(kitetest.Future, api.Sell, "130")
		exit.Closes = r.Place(buyFuture).PositionID
		r.RefuseCloses(true)
		_, warnings, err := r.send(exit)
		r.Fails(err, api.BrokerRejected, "Place a limit order")
		r.Contains(warnings, "Kite held no stop for the units being closed")
		r.Is(wholeBracket, r.Legs())

		exit.ClientID, exit.Type, exit.LimitPrice, exit.TIF = r.NextID(), api.Limit, brokertest.Price("23900"), tif
		order, _, err := r.send(exit)
		r.Is("filled <nil> []", order.Status, err, r.Legs())
	}
}

func TestOrdersGoOverOneAddressFamily(t *testing.T) {
	t.Parallel()
	r := newFixture(t, func(r *fixture) { r.RegisteredIP = "192.0.2.1" })
	_, _, err := r.send(r.MarketOrder(kitetest.Share, api.Buy, "1"))
	r.Fails(err, api.BrokerRejected, "IP (127.0.0.1) is not allowed", "addressFamily", "use Kite's own app")
	r.Once("POST /orders/regular",
		upstreamtest.Answer(403, `{"status":"error","message":"No IPs configured for this app."}`))
	_, _, err = r.send(r.MarketOrder(kitetest.Share, api.Buy, "1"))
	r.Fails(err, api.BrokerRejected, "addressFamily")
	r.Contains(r.checks(), "registered address 1", "over ipv4")

	r.settings.AddressFamily = "IPv6" // the fake has only an IPv4 address
	r.restart()
	_, err = r.driver.Account(t.Context())
	r.Fails(err, api.BrokerUnavailable, "no suitable address")
}

func TestAStopThatCannotSellItsHoldingSaysSo(t *testing.T) {
	t.Parallel()
	r := newFixture(t, func(r *fixture) { r.DematConsent = "consent" })
	r.Contains(r.checks(), "sale authorisation 2", "activate DDPI")
	entry := r.MarketOrder(kitetest.Share, api.Buy, "10")
	entry.StopLoss = brokertest.Price("1450")
	_, warnings, err := r.send(entry)
	r.Must(err)
	r.Contains(warnings, "new units have none between their fill", "from tomorrow Kite rejects this stop")
	r.Must(r.driver.Protect(t.Context(), r.account().Positions[0], entry.StopLoss, nil))
	problem := func() string { return r.account().Positions[0].StopProblem }
	r.Is("", problem())
	r.nextDay()
	r.Contains(problem(), "0 of the 10 shares", "TPIN")
	r.AuthoriseSales()
	r.Is("", problem())
	r.nextDay()
	r.Contains(problem(), "0 of the 10 shares")
	r.Move(kitetest.Share, 1449)
	r.Is(10, r.account().Positions[0].Quantity) // the stop did fail

	r = newFixture(t)
	r.Place(buyShares)
	r.nextDay()
	r.Is("", problem())
	r.Contains(r.checks(), "sale authorisation 0")
}

func TestAStopOrderOnBSEIsSentWithALimit(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	request := r.MarketOrder("BSE:INFY", api.Buy, "10")
	request.Type, request.StopPrice, request.TIF = api.Stop, brokertest.Price("1550"), api.ForDay
	order, warnings, err := r.send(request)
	r.Is("accepted stop 1550 <nil> <nil>", order.Status, order.Type, order.StopPrice, order.LimitPrice, err)
	r.Contains(warnings, "a limit of 1581") // 2% through

	ref := broker.Ref{ID: order.ID}
	request.Type, request.LimitPrice = api.StopLimit, brokertest.Price("1560")
	brokertest.Must(r.driver.Modify(t.Context(), ref, request))(t)
	r.Is(1560, brokertest.Must(r.driver.Order(t.Context(), ref))(t).LimitPrice)
	r.Move("BSE:INFY", 1555)
	r.Is(10, r.account().Positions[0].Quantity)
}

func TestDerivativesTradeUntil1540FromAugust2026(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	session := func(symbol string) string {
		return brokertest.Must(r.driver.Instrument(t.Context(), symbol))(t).Session
	}
	r.Is("09:15-15:30", session(kitetest.Future))
	r.SetTime(time.Date(2026, 8, 3, 10, 5, 0, 0, time.UTC)) // 15:35 IST
	r.Is("09:15-15:40 09:15-15:30", session(kitetest.Future), session(kitetest.Share))

	r.Place(buyFuture)
	r.HidePositionOnce()
	r.Is(1, len(r.account().OrphanedExits)) // outside the session, the read would fail
	r.Is(1, len(r.account().Positions))
}

func TestANewPositionDoesNotInheritACorporateAction(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.Place(buyShares)
	r.Split(kitetest.Share, 2)
	r.Advance(24 * time.Hour)
	r.Trade("SELL", 20, "NSE", "INFY", "CNC")
	brokertest.Must(r.driver.Place(t.Context(), r.MarketOrder(kitetest.Share, api.Buy, "5")))(t)
	r.Is(0, len(brokertest.Must(r.driver.CorporateActions(t.Context(), r.account().Positions[0], r.Now()))(t)))
}
