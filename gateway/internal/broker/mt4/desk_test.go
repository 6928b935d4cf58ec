package mt4_test

import (
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/fake/mt4test"
)

func (w *world) desk() *desk.Desk {
	database := store.New(w.TempDir())
	w.Cleanup(func() { database.Close() })
	return desk.New(desk.Options{Store: database, Now: w.now, Accounts: []desk.Account{{Key: "fx", Driver: "mt4", Broker: w.another(), Policy: config.DefaultPolicy()}}})
}

func buy(id string) *api.OrderRequest {
	return &api.OrderRequest{
		Symbol: "eurusd", Side: api.Buy, Type: api.Market, TIF: api.GTC, Size: api.Size{Lots: level("0.4")}, StopLoss: level("1.09"),
		Idempotency: api.Idempotency{ClientOrderID: id},
	}
}

func closeLots(positionID, lots string) *api.CloseRequest {
	return &api.CloseRequest{PositionRef: api.PositionRef{PositionID: positionID}, Lots: level(lots), Idempotency: api.Idempotency{ClientOrderID: "close " + lots}}
}

func (w *world) positions(d *desk.Desk) []api.Position {
	w.Helper()
	held, err := d.GetPositions(w.Context(), &api.PositionsQuery{})
	w.must(err)
	return held.Positions
}

func TestDeskSurvivesLostReplies(t *testing.T) {
	w := newWorld(t)
	d := w.desk()
	w.ea.Do(func() { w.ea.Comment = "rewritten" })
	w.ea.Once("OPEN_ORDER", w.loseReply)
	w.ea.Once("CLOSE_ORDER", w.loseReply)
	for range 2 {
		order, err := d.PlaceOrder(w.Context(), buy("a"))
		w.must(err)
		w.is("practice filled 40000 true", order.Mode, order.Status, order.FilledQuantity, *order.Protected)
		order, err = d.ClosePosition(w.Context(), closeLots("70000001", "0.1"))
		w.must(err)
		w.is("filled 10000", order.Status, order.FilledQuantity)
	}
	held := w.positions(d)
	w.is("1 70000001 30000 true broker", len(held), held[0].PositionID, held[0].Quantity, held[0].Protected, held[0].StopHeldBy)
	w.is("1 1", len(w.ea.Received("OPEN_ORDER")), len(w.ea.Received("CLOSE_ORDER")))

	w.ea.Do(func() { w.ea.Open[0].SL = 0 })
	w.is("1.09", w.positions(d)[0].StopLoss)
}

func TestDeskFollowsAPendingOrderToItsLoss(t *testing.T) {
	w := newWorld(t)
	d, request := w.desk(), buy("a")
	request.Type, request.LimitPrice = api.Limit, level("1.095")
	_, err := d.PlaceOrder(w.Context(), request)
	w.must(err)
	w.move(1.094)
	order, err := d.PlaceOrder(w.Context(), request)
	w.must(err)
	w.is("filled limit 1.095 1.0941 true", order.Status, order.Type, order.LimitPrice, order.AveragePrice, *order.Protected)
	w.wait(time.Minute)
	w.move(1) // 40,000 × 0.0941 is over 3% of the account
	_, err = d.PlaceOrder(w.Context(), buy("b"))
	w.fails(err, api.RiskRejected, "maxDailyLossPct")
}

func TestDeskRefusals(t *testing.T) {
	w := newWorld(t)
	d := w.desk()
	for _, change := range []func(*api.OrderRequest){
		func(r *api.OrderRequest) {
			r.Type, r.StopPrice, r.LimitPrice = api.StopLimit, level("1.11"), level("1.11")
		},
		func(r *api.OrderRequest) { r.Type, r.LimitPrice, r.TIF = api.Limit, level("1.095"), api.ForDay },
	} {
		request := buy("lacking")
		change(request)
		_, err := d.PlaceOrder(w.Context(), request)
		w.fails(err, api.Unsupported, "nothing was sent")
	}
	w.settings.Practice = false
	_, err := w.desk().PlaceOrder(w.Context(), buy("real"))
	w.fails(err, api.RiskRejected, "live: true")
	w.is("[]", w.ea.Received("OPEN_ORDER"))

	for _, cause := range []string{"not enough money", "too frequent requests", "invalid account"} {
		w.ea.Once("OPEN_ORDER", w.refuse("OPEN_ORDER", "Could not open order: "+cause))
		_, err = d.PlaceOrder(w.Context(), buy(cause))
		w.fails(err, api.BrokerRejected, cause)
	}
	w.ea.Do(func() { w.ea.MaximumOrders = 0 })
	_, err = d.PlaceOrder(w.Context(), buy("too many"))
	w.fails(err, api.BrokerRejected, "MaximumOrders")
	w.is("4 0", len(w.ea.Received("OPEN_ORDER")), len(w.positions(d)))
}

func TestASymbolWithoutTermsStopsEntriesButNotExits(t *testing.T) {
	w := newWorld(t)
	delete(w.settings.Symbols, "EURGBP")
	d := w.desk()
	_, err := d.PlaceOrder(w.Context(), buy("a"))
	w.must(err)
	w.ea.Do(func() { w.ea.Add(mt4test.Ticket{Symbol: "EURGBP", Type: "sell", Lots: 0.5, Price: 0.85}) })
	w.is("its 0.5 lots cannot be given in units; add EURGBP to the account's symbols in the config", w.positions(d)[1].PriceProblem)
	_, err = d.PlaceOrder(w.Context(), buy("b"))
	w.fails(err, api.RiskRejected, "add EURGBP")
	order, err := d.ClosePosition(w.Context(), closeLots("70000001", "0.4"))
	w.must(err)
	w.is("filled", order.Status)
}

func TestAStopIsKeptWhileTheTerminalOmitsItsTicket(t *testing.T) {
	w := newWorld(t)
	d := w.desk()
	_, err := d.PlaceOrder(w.Context(), buy("a"))
	w.must(err)
	open := w.ea.Open
	w.ea.Do(func() { w.ea.Open = nil })
	w.is("0", len(w.positions(d)))

	w.ea.Do(func() {
		w.ea.Open = open
		w.ea.Open[0].SL = 0
	})
	w.is("1.09", w.positions(d)[0].StopLoss)
}
