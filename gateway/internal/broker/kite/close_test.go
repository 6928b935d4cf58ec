package kite_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const wholeGuard = "[{130 23500 23030}]"

// sell closes through the driver alone, so that the desk mends nothing.
func (r *rig) sell(ctx context.Context, positionID string, units int64) (broker.Order, error) {
	return r.driver.Place(ctx, broker.Request{ClientID: "CLOSE", Closes: positionID, Terms: api.Terms{
		Symbol: kitetest.Future, Side: api.Sell, Type: api.Market, Quantity: decimal.New(units, 0),
	}})
}

// onRereading applies a fault to the read of the GTTs that follows the next change to one.
func (r *rig) onRereading(change string, fault upstreamtest.Fault) {
	r.Once(change+" /gtt", upstreamtest.AfterActing(func(w http.ResponseWriter, request *http.Request, run func()) {
		r.Once("GET /gtt", fault)
		upstreamtest.Answer(200, `{"status":"success","data":{"trigger_id":1}}`)(w, request, run)
	}))
}

func TestASilentGTTServiceBlocksNoClose(t *testing.T) {
	t.Parallel()
	for pattern, c := range map[string]struct{ size, legs string }{
		"DELETE /gtt": {"", "[]"},
		"PUT /gtt":    {`,"lots":1`, "[{65 23500 23030}]"},
	} {
		t.Run(pattern, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.place(buyFuture)
			r.Once(pattern, upstreamtest.Hang)
			is(t, call(r, r.desk.ClosePosition, `{"symbol":"NFO:NIFTY40JANFUT"`+c.size+`}`).Status, api.Filled)
			is(t, r.Legs(), c.legs)
		})
	}
}

func TestAGuardComesBackThoughTheBookCannotBeReadAgain(t *testing.T) {
	for change, units := range map[string]int64{"PUT": 65, "DELETE": 130} {
		r := newRig(t)
		id := r.place(buyFuture).PositionID
		r.onRereading(change, exception(400, "InputException", "No."))
		r.Once("POST /orders", exception(400, "InputException", "Markets are closed right now."))
		_, err := r.sell(t.Context(), id, units)
		fails(t, err, api.BrokerRejected, "Markets are closed")
		is(t, r.Legs(), wholeGuard)
	}
}

func TestAGuardThatWasCutDownIsKeptThoughTheBookCannotBeReadAgain(t *testing.T) {
	r := newRig(t)
	id := r.place(buyFuture).PositionID
	r.onRereading("PUT", func(w http.ResponseWriter, request *http.Request, run func()) {
		r.Move(kitetest.Future, 23510) // too near for another change
		exception(400, "InputException", "No.")(w, request, run)
	})
	must(r.sell(t.Context(), id, 65))(t)
	is(t, r.Legs(), "[{65 23500 23030}]")
}

func TestAGuardComesBackThoughTheCallHasRunOutOfTime(t *testing.T) {
	r := newRig(t)
	id := r.place(buyFuture).PositionID
	ctx, timeOut := context.WithCancel(t.Context())
	defer timeOut()
	r.onRereading("DELETE", func(w http.ResponseWriter, request *http.Request, run func()) {
		timeOut()
		upstreamtest.Hang(w, request, run)
	})
	_, err := r.sell(ctx, id, 130)
	is(t, []any{broker.NothingChanged(err), r.Count("POST /orders"), r.Legs()}, "[true 1 "+wholeGuard+"]")
}

func TestACloseThatCannotBeReadBackGetsNoGuardForWhatItSold(t *testing.T) {
	for units, legs := range map[int64]string{65: "[{65 23500 23030}]", 130: "[]"} {
		r := newRig(t)
		id := r.place(buyFuture).PositionID
		r.Once("POST /orders", upstreamtest.AfterActing(func(w http.ResponseWriter, request *http.Request, run func()) {
			r.Once("GET /orders", exception(400, "InputException", "No."))
			upstreamtest.Answer(200, `{"status":"success","data":{"order_id":"1"}}`)(w, request, run)
		}))
		is(t, []any{must(r.sell(t.Context(), id, units))(t).Status, r.Legs()}, "[accepted "+legs+"]")
	}
}

func TestARestingCloseGetsBackAGuardThatIsFar(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	id := r.place(buyFuture).PositionID
	r.Do(func() { r.Frozen = true })
	is(t, []any{must(r.sell(t.Context(), id, 130))(t).Status, r.Legs()}, "[accepted "+wholeGuard+"]")
}
