package kite_test

import (
	"net/http"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const (
	hedge     = "NFO:NIFTY40JAN23800PE"
	written   = "NFO:NIFTY40JAN23900PE"
	putSpread = `{"clientOrderID":"spread","legs":[{"symbol":"` + written + `","side":"sell","quantity":65},{"symbol":"` + hedge + `","side":"buy","quantity":65}]}`
	newOrders = "POST /orders/regular"
)

func TestASpreadGoesLegByLeg(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Move(hedge, 160)
	r.Do(func() { r.Frozen = true })
	r.Once(newOrders, upstreamtest.DropReply)
	is(t, []any{r.place(putSpread).Status, r.Count(newOrders)}, "[accepted 1]")
	r.Do(func() { r.Frozen = false })
	r.Move(hedge, 160)
	r.restart()
	r.holds("long 65 "+hedge+" stop <nil>", "short 65 "+written+" stop <nil>")
	order := r.place(putSpread)
	is(t, []any{order.Status, order.AveragePrice, r.Count(newOrders)}, "[filled -39.95 2]") // 160.05 − 200

	_, err := try(r, r.desk.ClosePosition, `{"symbol":"`+hedge+`"}`)
	fails(t, err, api.RiskRejected, "allowNakedOptions")
	r.place(`{"legs":[{"symbol":"` + hedge + `","side":"sell","quantity":65},{"symbol":"` + written + `","side":"buy","quantity":65}]}`)
	r.holds()
}

func TestAShortLegThatFailsLeavesOnlyItsHedge(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Once(newOrders, upstreamtest.DropReply)
	r.Once(newOrders, upstreamtest.Answer(http.StatusBadRequest, `{"status":"error","error_type":"MarginException","message":"Insufficient funds"}`))
	order := r.place(putSpread)
	is(t, []any{order.Status, order.Legs[0].FilledQuantity, order.Legs[1].FilledQuantity, r.Count(newOrders)}, "[cancelled 65 0 2]")
	says(t, order.Reason, "leg 2 of 2", "Insufficient funds")
	r.holds("long 65 " + hedge + " stop <nil>")
}

func TestAnOptionWithAStopCanBeClosed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.place(`{"symbol":"` + hedge + `","side":"buy","lots":1,"stopLoss":150}`)
	call(r, r.desk.ClosePosition, `{"symbol":"`+hedge+`"}`)
	r.holds()
}
