package oanda_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/oandatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func (r *fixture) status(order *api.Order) api.Status {
	r.Helper()
	return brokertest.Call(r, r.Desk.GetOrders, `{"orderID":"`+order.OrderID+`"}`).Orders[0].Status
}

func TestAnEndedOrderIsSettledWhetherOrNotOANDAReturnsIt(t *testing.T) {
	t.Parallel()
	for _, setUp := range [][]func(*fixture){nil, {asInSpec}} {
		r := newFixture(t, setUp...)
		r.place(api.OrderRequest{StopLoss: price("1.09")})
		exit := r.place(api.OrderRequest{Side: api.Sell, Type: api.Limit, LimitPrice: price("1.12")})
		closed := brokertest.Must(r.close("EUR_USD", nil))(r)
		r.Is("filled cancelled", closed.Status, r.status(exit), r.fake.Trades())

		day := r.place(api.OrderRequest{Type: api.Limit, LimitPrice: price("1.09"), TIF: api.ForDay})
		r.fake.EndDay()
		r.Is(api.Expired, r.status(day))
		r.Fails(r.broker.Cancel(r.Context(), broker.Ref{ID: day.BrokerOrderID}), api.BrokerRejected, "CANCELLED")
	}
}

func TestANewOrderThatIsNotYetFoundCanBeChangedAndCancelled(t *testing.T) {
	r := parallel(t)
	order := r.place(api.OrderRequest{Type: api.Limit, LimitPrice: price("1.09")})
	r.fake.Always("GET /orders/", upstreamtest.Answer(http.StatusNotFound, `{"errorCode":"NO_SUCH_ORDER"}`))
	brokertest.Call(r, r.Desk.ModifyOrder, `{"orderID":"`+order.OrderID+`","limitPrice":1.08}`)
	first := broker.Ref{ID: order.BrokerOrderID}
	found := brokertest.Must(r.broker.Order(r.Context(), first))(r)
	r.Is("accepted 1.08", found.Status, found.LimitPrice)
	r.Must(r.broker.Cancel(r.Context(), first))
	r.Is(api.OrderCancelled, r.status(order))

	for _, id := range []string{"1", "999"} { // the account's creation, and no transaction
		_, err := r.broker.Order(r.Context(), broker.Ref{ID: id})
		r.Fails(err, api.NotFound)
	}
}

func TestALostCloseIsFoundWhetherOrNotItsIDIsEchoed(t *testing.T) {
	t.Parallel()
	for _, setUp := range [][]func(*fixture){nil, {asInSpec}} {
		r := newFixture(t, setUp...)
		r.place(api.OrderRequest{})
		request := r.MarketOrder("EUR_USD", api.Sell, "400")
		request.Closes = "EUR_USD"
		ref := broker.Ref{ClientID: request.ClientID, SentAt: r.Now()}
		r.fake.Once("PUT /close", upstreamtest.DropReply)
		_, err := r.broker.Place(r.Context(), request)
		r.Fails(err, api.OutcomeUnknown)
		r.Advance(3 * time.Minute)
		found := brokertest.Must(r.broker.Order(r.Context(), ref))(r)
		r.Is("filled 400", found.Status, found.FilledQuantity)
	}
}

func TestNoTransactionIsMissedAfterALongGap(t *testing.T) {
	t.Parallel()
	for _, gap := range []oandatest.LongGap{oandatest.OldestPage, oandatest.NewestPage, oandatest.RefuseRange} {
		r := newFixture(t, func(r *fixture) { r.fake.LongGap = gap })
		_, cursor, err := r.broker.Fills(r.Context(), "")
		r.Must(err)
		for range 1100 {
			r.fake.Finance(number("-1"))
		}
		fills, _, err := r.broker.Fills(r.Context(), cursor)
		r.Must(err)
		r.Is("1100 2 1101", len(fills), fills[0].ID, fills[len(fills)-1].ID)
	}
}
