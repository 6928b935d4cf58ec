package mt4_test

import (
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/fake/mt4test"
)

func buy(id string) *api.OrderRequest {
	return &api.OrderRequest{
		Symbol: "eurusd", Side: api.Buy, Type: api.Market, TIF: api.GTC, Size: api.Size{Lots: price("0.4")},
		StopLoss:    price("1.09"),
		Idempotency: api.Idempotency{ClientOrderID: id},
	}
}

func closeLots(positionID, lots string) *api.CloseRequest {
	return &api.CloseRequest{
		PositionRef: api.PositionRef{PositionID: positionID}, Lots: price(lots),
		Idempotency: api.Idempotency{ClientOrderID: "close " + lots},
	}
}

func TestDeskSurvivesLostReplies(t *testing.T) {
	w := newFixture(t)
	d := w.OpenDesk("fx", "mt4", w.another())
	w.ea.Do(func() { w.ea.Comment = "rewritten" })
	w.ea.Once("OPEN_ORDER", w.loseReply)
	w.ea.Once("CLOSE_ORDER", w.loseReply)
	for range 2 {
		order, err := d.PlaceOrder(w.Context(), buy("a"))
		w.Must(err)
		w.Is("practice filled 40000 true", order.Mode, order.Status, order.FilledQuantity, *order.Protected)
		order, err = d.ClosePosition(w.Context(), closeLots("70000001", "0.1"))
		w.Must(err)
		w.Is("filled 10000", order.Status, order.FilledQuantity)
	}
	held := w.Positions()
	w.Is("1 70000001 30000 true broker", len(held), held[0].PositionID, held[0].Quantity, held[0].Protected,
		held[0].StopHeldBy)
	w.Is("1 1", len(w.ea.Received("OPEN_ORDER")), len(w.ea.Received("CLOSE_ORDER")))

	w.ea.Do(func() { w.ea.Open[0].SL = 0 })
	w.Is("1.09", w.Positions()[0].StopLoss)
}

func TestDeskFollowsAPendingOrderToItsLoss(t *testing.T) {
	w := newFixture(t)
	d, request := w.OpenDesk("fx", "mt4", w.another()), buy("a")
	request.Type, request.LimitPrice = api.Limit, price("1.095")
	_, err := d.PlaceOrder(w.Context(), request)
	w.Must(err)
	w.move(1.094)
	order, err := d.PlaceOrder(w.Context(), request)
	w.Must(err)
	w.Is("filled limit 1.095 1.0941 true", order.Status, order.Type, order.LimitPrice, order.AveragePrice,
		*order.Protected)
	w.Advance(time.Minute)
	w.move(1) // 40,000 × 0.0941 is over 3% of the account
	_, err = d.PlaceOrder(w.Context(), buy("b"))
	w.Fails(err, api.RiskRejected, "maxDailyLossPct")
}

func TestDeskRefusals(t *testing.T) {
	w := newFixture(t)
	d := w.OpenDesk("fx", "mt4", w.another())
	for _, change := range []func(*api.OrderRequest){
		func(r *api.OrderRequest) {
			r.Type, r.StopPrice, r.LimitPrice = api.StopLimit, price("1.11"), price("1.11")
		},
		func(r *api.OrderRequest) { r.Type, r.LimitPrice, r.TIF = api.Limit, price("1.095"), api.ForDay },
	} {
		request := buy("lacking")
		change(request)
		_, err := d.PlaceOrder(w.Context(), request)
		w.Fails(err, api.Unsupported, "nothing was sent")
	}
	w.settings.Practice = false
	w.NewDatabase()
	_, err := w.OpenDesk("fx", "mt4", w.another()).PlaceOrder(w.Context(), buy("real"))
	w.Fails(err, api.RiskRejected, "live: true")
	w.Is("[]", w.ea.Received("OPEN_ORDER"))

	w.Desk = d
	for _, cause := range []string{"not enough money", "too frequent requests", "invalid account"} {
		w.ea.Once("OPEN_ORDER", w.refuse("OPEN_ORDER", "Could not open order: "+cause))
		_, err = d.PlaceOrder(w.Context(), buy(cause))
		w.Fails(err, api.BrokerRejected, cause)
	}
	w.ea.Do(func() { w.ea.MaximumOrders = 0 })
	_, err = d.PlaceOrder(w.Context(), buy("too many"))
	w.Fails(err, api.BrokerRejected, "MaximumOrders")
	w.Is("4 0", len(w.ea.Received("OPEN_ORDER")), len(w.Positions()))
}

func TestASymbolWithoutTermsStopsEntriesButNotExits(t *testing.T) {
	w := newFixture(t)
	delete(w.settings.Symbols, "EURGBP")
	d := w.OpenDesk("fx", "mt4", w.another())
	_, err := d.PlaceOrder(w.Context(), buy("a"))
	w.Must(err)
	w.ea.Do(func() { w.ea.Add(mt4test.Ticket{Symbol: "EURGBP", Type: "sell", Lots: 0.5, Price: 0.85}) })
	w.Is("its 0.5 lots cannot be given in units; add EURGBP to the account's symbols in the config",
		w.Positions()[1].PriceProblem)
	_, err = d.PlaceOrder(w.Context(), buy("b"))
	w.Fails(err, api.RiskRejected, "add EURGBP")
	order, err := d.ClosePosition(w.Context(), closeLots("70000001", "0.4"))
	w.Must(err)
	w.Is("filled", order.Status)
}

func TestAStopIsKeptWhileTheTerminalOmitsItsTicket(t *testing.T) {
	w := newFixture(t)
	d := w.OpenDesk("fx", "mt4", w.another())
	_, err := d.PlaceOrder(w.Context(), buy("a"))
	w.Must(err)
	w.ea.HidePositionOnce("EURUSD")
	_, err = w.another().Account(w.Context())
	w.Fails(err, api.BrokerUnavailable, "margin in use")
	w.ea.Do(func() { w.ea.Open[0].SL = 0 })
	w.Is("1.09", w.Positions()[0].StopLoss)
}
