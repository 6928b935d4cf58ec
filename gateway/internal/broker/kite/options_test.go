package kite_test

import (
	"net/http"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const (
	hedge     = "NFO:NIFTY40JAN23800PE"
	written   = "NFO:NIFTY40JAN23900PE"
	putSpread = `{"clientOrderID":"spread","legs":[{"symbol":"` + written +
		`","side":"sell","quantity":65},{"symbol":"` + hedge + `","side":"buy","quantity":65}]}`
	newOrders = "POST /orders/regular"
)

func TestASpreadGoesLegByLeg(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.Move(hedge, 160)
	r.Do(func() { r.Frozen = true })
	r.Once(newOrders, upstreamtest.DropReply)
	r.Is("[accepted 1]", []any{r.Place(putSpread).Status, r.Count(newOrders)})
	r.Do(func() { r.Frozen = false })
	r.Move(hedge, 160)
	r.restart()
	r.Must(r.Desk.Poll(t.Context(), ""))
	r.holds("long 65 "+hedge+" stop <nil>", "short 65 "+written+" stop <nil>")
	order := r.Place(putSpread)
	r.Is("[filled -39.95 2]", []any{order.Status, order.AveragePrice, r.Count(newOrders)}) // 160.05 − 200

	_, err := brokertest.Try(r, r.Desk.ClosePosition, `{"symbol":"`+hedge+`"}`)
	r.Fails(err, api.RiskRejected, "requireStop") // the cash would secure the put, but it has no stop
	r.Place(`{"legs":[{"symbol":"` + hedge + `","side":"sell","quantity":65},{"symbol":"` + written +
		`","side":"buy","quantity":65}]}`)
	r.holds()
}

func TestAShortLegThatFailsLeavesOnlyItsHedge(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.Once(newOrders, upstreamtest.DropReply)
	r.Once(newOrders, upstreamtest.Answer(http.StatusBadRequest,
		`{"status":"error","error_type":"MarginException","message":"Insufficient funds"}`))
	order := r.Place(putSpread)
	r.Is("[cancelled 65 0 2]",
		[]any{order.Status, order.Legs[0].FilledQuantity, order.Legs[1].FilledQuantity, r.Count(newOrders)})
	r.Contains(order.Reason, "leg 2 of 2", "Insufficient funds")
	r.holds("long 65 " + hedge + " stop <nil>")
}

func TestAnOptionWithAStopCanBeClosed(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.Place(`{"symbol":"` + hedge + `","side":"buy","lots":1,"stopLoss":150}`)
	brokertest.Call(r, r.Desk.ClosePosition, `{"symbol":"`+hedge+`"}`)
	r.holds()
}
