package kite_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const wholeBracket = "[{130 23500 23265}]"

// sell closes through the driver alone, so that the desk mends nothing.
func (r *fixture) sell(ctx context.Context, positionID string, units int64) (broker.Order, error) {
	return r.driver.Place(ctx, broker.Request{ClientID: "CLOSE", Closes: positionID, OrderParams: api.OrderParams{
		Symbol: kitetest.Future, Side: api.Sell, Type: api.Market, Quantity: decimal.New(units, 0),
	}})
}

// onRereading applies a fault to the read of the GTTs that follows the next change to one.
func (r *fixture) onRereading(change string, fault upstreamtest.Fault) {
	r.Once(change+" /gtt", upstreamtest.AfterActing(func(w http.ResponseWriter, request *http.Request, run func()) {
		r.Once("GET /gtt", fault)
		upstreamtest.Answer(200, `{"status":"success","data":{"trigger_id":1}}`)(w, request, run)
	}))
}

func TestASilentGTTServiceBlocksNoClose(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for real time-outs")
	}
	t.Parallel()
	for pattern, c := range map[string]struct{ size, legs string }{
		"DELETE /gtt": {"", "[]"},
		"PUT /gtt":    {`,"lots":1`, "[{65 23500 23265}]"},
	} {
		t.Run(pattern, func(t *testing.T) {
			t.Parallel()
			r := newFixture(t)
			r.Place(buyFuture)
			r.Once(pattern, upstreamtest.Hang)
			r.Is(api.Filled, brokertest.Call(r, r.Desk.ClosePosition,
				`{"symbol":"NFO:NIFTY40JANFUT"`+c.size+`}`).Status)
			r.Is(c.legs, r.Legs())
		})
	}
}

func TestABracketComesBackThoughTheBookCannotBeReadAgain(t *testing.T) {
	for change, units := range map[string]int64{"PUT": 65, "DELETE": 130} {
		r := newFixture(t)
		id := r.Place(buyFuture).PositionID
		r.onRereading(change, exception(400, "InputException", "No."))
		r.Once("POST /orders/regular", exception(400, "InputException", "Markets are closed right now."))
		_, err := r.sell(t.Context(), id, units)
		r.Fails(err, api.BrokerRejected, "Markets are closed")
		r.Is(wholeBracket, r.Legs())
	}
}

func TestABracketThatWasCutDownIsKeptThoughTheBookCannotBeReadAgain(t *testing.T) {
	r := newFixture(t)
	id := r.Place(buyFuture).PositionID
	r.onRereading("PUT", func(w http.ResponseWriter, request *http.Request, run func()) {
		r.Move(kitetest.Future, 23510) // too near for another change
		exception(400, "InputException", "No.")(w, request, run)
	})
	brokertest.Must(r.sell(t.Context(), id, 65))(t)
	r.Is("[{65 23500 23265}]", r.Legs())
}

func TestABracketComesBackThoughTheCallHasRunOutOfTime(t *testing.T) {
	r := newFixture(t)
	id := r.Place(buyFuture).PositionID
	ctx, timeOut := context.WithCancel(t.Context())
	defer timeOut()
	r.onRereading("DELETE", func(w http.ResponseWriter, request *http.Request, run func()) {
		timeOut()
		upstreamtest.Hang(w, request, run)
	})
	_, err := r.sell(ctx, id, 130)
	r.Is("[true 1 "+wholeBracket+"]", []any{broker.NothingChanged(err), r.Count("POST /orders/regular"), r.Legs()})
}

func TestACloseThatCannotBeReadBackGetsNoBracketForWhatItSold(t *testing.T) {
	for units, legs := range map[int64]string{65: "[{65 23500 23265}]", 130: "[]"} {
		r := newFixture(t)
		id := r.Place(buyFuture).PositionID
		r.Once("POST /orders/regular",
			upstreamtest.AfterActing(func(w http.ResponseWriter, request *http.Request, run func()) {
				r.Once("GET /orders", exception(400, "InputException", "No."))
				upstreamtest.Answer(200, `{"status":"success","data":{"order_id":"1"}}`)(w, request, run)
			}))
		r.Is("[accepted "+legs+"]", []any{brokertest.Must(r.sell(t.Context(), id, units))(t).Status, r.Legs()})
	}
}

func TestARestingCloseGetsBackABracketThatIsFar(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	id := r.Place(buyFuture).PositionID
	r.Do(func() { r.Frozen = true })
	r.Is("[accepted "+wholeBracket+"]", []any{brokertest.Must(r.sell(t.Context(), id, 130))(t).Status, r.Legs()})
}
