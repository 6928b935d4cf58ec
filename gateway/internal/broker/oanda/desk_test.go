package oanda_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/broker/oanda"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
	"github.com/tickside/tickside/internal/trading/risk"
)

func TestAStopGoesWithTheOrderAndIsReadBack(t *testing.T) {
	onEveryKind(t, func(r *fixture) {
		// The tails of floats go, and the instrument's five decimals are written out.
		order := r.place(api.OrderRequest{
			StopLoss: price("1.0900000000000001"), TakeProfit: price("1.1199999999999999"), TIF: api.ForDay,
		})
		r.Is("filled practice 1.1001 true 1", order.Status, order.Mode, order.AveragePrice, *order.Protected,
			r.writes())
		r.fake.EndDay()
		r.Is("EUR_USD 1000 stop 1.09000 target 1.12000", r.fake.Trades())
		r.Is("broker", r.Positions()[0].StopHeldBy)
	})
}

func TestALostReplyLeavesOneOrder(t *testing.T) {
	onEveryKind(t, func(r *fixture) {
		r.place(api.OrderRequest{StopLoss: price("1.09")})
		r.fake.Once("POST /orders", upstreamtest.DropReply)
		order := r.place(api.OrderRequest{StopLoss: price("1.09")})
		r.Is("filled true", order.Status, *order.Protected)
		r.fake.Once("POST /orders", upstreamtest.AfterActing(upstreamtest.HTMLPage(http.StatusBadGateway)))
		resting := r.place(api.OrderRequest{Type: api.Limit, LimitPrice: price("1.095")})
		orders, err := r.Desk.GetOrders(r.Context(), &api.OrdersQuery{Page: api.Page{Limit: 10}})
		r.Must(err)
		r.Is("accepted 3 3", resting.Status, len(orders.Orders), r.writes())

		r.fake.Once("PUT /close", upstreamtest.DropReply)
		closed, err := r.close(r.Positions()[0].PositionID, price("400"))
		r.Must(err)
		r.Is("filled 400 4", closed.Status, closed.FilledQuantity, r.writes())
		r.Is("EUR_USD 600 stop 1.09000 target none; EUR_USD 1000 stop 1.09000 target none", r.fake.Trades())
	})
}

func TestAnotherProcessFindsWhatBecameOfLostOrders(t *testing.T) {
	onEveryKind(t, func(r *fixture) {
		lose := func(fault upstreamtest.Fault, quantity string) broker.Ref {
			request, ref := r.buy()
			request.Quantity = number(quantity)
			r.fake.Once("POST /orders", fault)
			_, err := r.broker.Place(r.Context(), request)
			r.Fails(err, api.OutcomeUnknown, "")
			return ref
		}
		unsent := lose(upstreamtest.DropRequest, "1000")
		twin, _ := r.buy() // the same terms, which must not be taken for it
		_, err := r.broker.Place(r.Context(), twin)
		r.Must(err)
		outcomes := map[broker.Ref]string{
			lose(upstreamtest.DropReply, "2000"):     "filled",
			lose(upstreamtest.DropReply, "90000000"): "rejected INSUFFICIENT_MARGIN",
			lose(upstreamtest.DropReply, "0.5"):      "rejected UNITS_PRECISION_EXCEEDED",
		}
		r.restart()
		_, err = r.broker.Order(r.Context(), unsent)
		r.Fails(err, api.NotFound, "so far")

		r.Advance(3 * time.Minute)
		for ref, want := range outcomes {
			order, err := r.broker.Order(r.Context(), ref)
			r.Must(err)
			r.Is(want, order.Status, order.Reason)
		}
		_, err = r.broker.Order(r.Context(), unsent)
		r.Is("true", errors.Is(err, broker.ErrNeverPlaced))
		r.fake.Always("/transactions", upstreamtest.Answer(http.StatusOK, `{}`))
		_, err = r.broker.Order(r.Context(), unsent)
		r.Fails(err, api.BrokerUnavailable, "without transactions")
	})
}

func TestRefusalsInsideASuccessKeepTheirReason(t *testing.T) {
	onEveryKind(t, func(r *fixture) {
		r.place(api.OrderRequest{})
		r.fake.Do(func() { r.fake.Halted = true })
		_, err := r.try(api.OrderRequest{})
		r.Fails(err, api.BrokerRejected, "MARKET_HALTED")
		_, err = r.close(r.Positions()[0].PositionID, nil)
		r.Fails(err, api.BrokerRejected, "MARKET_HALTED")
		r.Is("EUR_USD 1000 stop none target none", r.fake.Trades())
	})
}

func TestFailuresOfAWriteAreSorted(t *testing.T) {
	r := parallel(t)
	for i, c := range []struct {
		fault upstreamtest.Fault
		code  api.Code
		words string
	}{
		{upstreamtest.Answer(400,
			`{"errorMessage":"Too small","orderRejectTransaction":{"rejectReason":"UNITS_INVALID"}}`),
			api.BrokerRejected, "UNITS_INVALID: Too small"},
		{upstreamtest.Answer(403, `{"errorMessage":"Forbidden"}`), api.BrokerUnavailable, "new token"},
		{upstreamtest.Answer(500, `{"errorMessage":"Internal server error"}`), api.OutcomeUnknown,
			"Internal server error"},
		{upstreamtest.Answer(201, `{"lastTransactionID":"7"}`), api.OutcomeUnknown, "without the order"},
		{upstreamtest.HTMLPage(400), api.OutcomeUnknown, "web page"},
		{upstreamtest.HTMLPage(200), api.OutcomeUnknown, "web page"},
	} {
		request, _ := r.buy()
		r.fake.Once("POST", c.fault)
		_, err := r.broker.Place(r.Context(), request)
		r.Fails(err, c.code, c.words)
		if r.writes() != i+1 {
			t.Fatalf("%d orders took %d requests", i+1, r.writes())
		}
	}
}

func TestTooManyRequests(t *testing.T) {
	r := parallel(t)
	r.fake.Once("GET /pricing", upstreamtest.TooManyRequests("0"))
	r.fake.Once("POST", upstreamtest.TooManyRequests("0"))
	_, err := r.try(api.OrderRequest{})
	r.Fails(err, api.BrokerRejected, "rate limit")
	r.Is("1", r.writes(), r.fake.Trades())
}

func TestAnExpiredTokenSaysWhatToRenew(t *testing.T) {
	r := parallel(t, func(r *fixture) { r.settings.Token = "expired" })
	_, err := r.try(api.OrderRequest{})
	r.Fails(err, api.BrokerUnavailable, "Manage API Access")
	r.Is("1", r.fake.Count(""))
}

func TestAFailedReadIsNoEmptyAccount(t *testing.T) {
	r := parallel(t)
	r.place(api.OrderRequest{})
	for _, fault := range []upstreamtest.Fault{
		upstreamtest.HTMLPage(http.StatusOK), upstreamtest.Answer(http.StatusOK, `{}`),
	} {
		r.fake.Always("GET", fault)
		_, err := r.Desk.GetPositions(r.Context(), &api.PositionsQuery{})
		r.Fails(err, api.BrokerUnavailable, "OANDA")
		_, _, err = r.broker.Fills(r.Context(), "")
		r.Fails(err, api.BrokerUnavailable, "OANDA")
		_, err = r.bars("1h", 5, wednesday)
		r.Fails(err, api.BrokerUnavailable, "OANDA")
		r.fake.Mend()
	}
}

func TestAPositionClosesWithoutAPrice(t *testing.T) {
	r := parallel(t)
	r.place(api.OrderRequest{Side: api.Sell})
	r.fake.Always("/pricing", upstreamtest.HTMLPage(http.StatusOK))
	r.Is("true", strings.Contains(r.Positions()[0].PriceProblem, "web page"))
	_, err := r.close("EUR_USD", nil)
	r.Must(err)
	// ALL, or nothing, for the empty side would have the whole close refused.
	r.Is("true", strings.HasPrefix(string(r.fake.Requests("PUT")[0].Body), `{"longUnits":"NONE","shortUnits":"1000"`),
		r.fake.Trades())
}

func TestWhatOANDALacksIsRefusedUnsent(t *testing.T) {
	r := parallel(t)
	_, err := r.try(api.OrderRequest{Type: api.StopLimit, StopPrice: price("1.11"), LimitPrice: price("1.12")})
	r.Fails(err, api.Unsupported, "stop-limit")
	_, err = r.try(api.OrderRequest{Symbol: "EURUSD", StopLoss: price("1.09")})
	r.Fails(err, api.UnknownSymbol, "Did you mean EUR_USD?")
	request, _ := r.buy()
	request.StopLoss = price("1.090001")
	_, err = r.broker.Place(r.Context(), request)
	r.Fails(err, api.BrokerRejected, "5 decimals")
	r.Is("0", r.writes())

	order := r.place(api.OrderRequest{Type: api.Limit, LimitPrice: price("1.09")})
	_, err = r.Desk.ModifyOrder(r.Context(),
		&api.ModifyOrderRequest{OrderID: order.OrderID, Type: api.Stop, StopPrice: price("1.11")})
	r.Fails(err, api.Unsupported, "type")
	r.Is("1", r.writes())
}

func TestRealMoneyNeedsLive(t *testing.T) {
	r := parallel(t, func(r *fixture) { r.settings.Practice, r.Policy.Approval = false, &risk.Approval{Never: true} })
	_, err := r.try(api.OrderRequest{StopLoss: price("1.09")})
	r.Fails(err, api.RiskRejected, "live: true")
	r.Is("0", r.writes())
	r.Policy.Live = true
	r.restart()
	r.Is("live", r.place(api.OrderRequest{StopLoss: price("1.09")}).Mode)
}

func TestTheAddressDecidesTheMode(t *testing.T) {
	t.Parallel()
	for settings, want := range map[oanda.Settings]api.Mode{
		{}: api.Practice,
		{URL: "https://api-fxpractice.oanda.com"}:                                     api.Practice,
		{URL: "https://api-fxtrade.oanda.com"}:                                        api.Live,
		{URL: "http://127.0.0.1/api-fxpractice.oanda.com", Account: "101-1"}:          api.Live,
		{URL: "http://127.0.0.1", Practice: true, Account: "101-1"}:                   api.Practice,
		{URL: "http://127.0.0.1", Practice: true, Account: "001-1"}:                   "",
		{URL: "https://API-fxtrade.oanda.com.:443", Practice: true, Account: "101-1"}: "",
	} {
		var got api.Mode
		if b, err := oanda.New(settings, upstream.Env{}); err == nil { // New and Mode make no request
			got = b.Mode()
		}
		if got != want {
			t.Errorf("%+v is %q, want %q", settings, got, want)
		}
	}
}

func TestALimitThatFillsAtOnceStaysALimit(t *testing.T) {
	r := parallel(t)
	order := r.place(api.OrderRequest{Type: api.Limit, LimitPrice: price("1.101")})
	r.Is("limit filled 1.1001 0", order.Type, order.Status, order.AveragePrice, r.fake.Count("GET /orders/"))
	r.fake.Do(func() { r.fake.Liquidity = 300 })
	order = r.place(api.OrderRequest{Type: api.Limit, LimitPrice: price("1.101"), TIF: api.IOC})
	r.Is("cancelled 300", order.Status, order.FilledQuantity)
}

func TestAModifiedOrderKeepsItsPlaceInTheLedgerAndItsStop(t *testing.T) {
	onEveryKind(t, func(r *fixture) {
		first := r.place(api.OrderRequest{Type: api.Limit, LimitPrice: price("1.095"), StopLoss: price("1.08")})
		second, err := r.Desk.ModifyOrder(r.Context(),
			&api.ModifyOrderRequest{OrderID: first.OrderID, LimitPrice: price("1.094")})
		r.Must(err)
		r.Is("true true", second.OrderID == first.OrderID, second.BrokerOrderID != first.BrokerOrderID)
		r.fake.Once("PUT", upstreamtest.DropReply)
		_, err = r.Desk.ModifyOrder(r.Context(),
			&api.ModifyOrderRequest{OrderID: first.OrderID, LimitPrice: price("1.093")})
		r.Fails(err, api.OutcomeUnknown, "")
		r.fake.Move("EUR_USD", number("1.092"))
		orders, err := r.Desk.GetOrders(r.Context(), &api.OrdersQuery{Page: api.Page{Limit: 10}})
		r.Must(err)
		r.Is("1 filled 1.093", len(orders.Orders), orders.Orders[0].Status, orders.Orders[0].LimitPrice)
		r.Is("3 EUR_USD 1000 stop 1.08000 target none", r.writes(), r.fake.Trades())
	})
}

func TestAReplacementThatIsRefusedSaysTheOrderIsGone(t *testing.T) {
	r := parallel(t, func(r *fixture) { r.Policy.Limits.MaxPositionPct = number("10000") })
	order := r.place(api.OrderRequest{Type: api.Limit, LimitPrice: price("1.095")})
	_, err := r.Desk.ModifyOrder(r.Context(),
		&api.ModifyOrderRequest{OrderID: order.OrderID, LimitPrice: price("1.101"), Quantity: price("9000000")})
	r.Fails(err, api.BrokerRejected, "INSUFFICIENT_MARGIN; the order that it was to replace is gone")
}

func TestAChangeKeepsWhatAnotherProgramPutOnItsOrder(t *testing.T) {
	r := parallel(t)
	r.elsewhere(`"type":"LIMIT","units":"-500","price":"1.12","timeInForce":"GTD","gtdTime":"2026-04-01T00:00:00Z","clientExtensions":{"id":"theirs"},
		"stopLossOnFill":{"distance":"0.01"},"trailingStopLossOnFill":{"distance":"0.02"}`)
	account, err := r.broker.Account(r.Context())
	r.Must(err)
	listed := account.Working[0]
	r.Is("sell 1.13", listed.Side, listed.StopLoss, listed.ClientID)
	listed.LimitPrice = price("1.121")
	_, err = r.broker.Modify(r.Context(), broker.Ref{ID: listed.ID},
		broker.Request{ClientID: r.NextID(), OrderParams: listed.OrderParams})
	r.Must(err)
	for _, kept := range []string{
		`"gtdTime":"2026-04-01T00:00:00Z"`, `"id":"theirs"`, `"price":"1.13000"`,
		`"trailingStopLossOnFill":{"distance":"0.02"}`,
	} {
		if body := string(r.fake.Requests("PUT")[0].Body); !strings.Contains(body, kept) {
			t.Errorf("%s lacks %s", body, kept)
		}
	}
}

// OANDA cancels a stop order whose price has gapped past its priceBound, which shows as expired.
func TestATriggerIsBoundByItsCap(t *testing.T) {
	t.Parallel()
	for bid, want := range map[string]string{"1.124": "filled", "1.126": "expired"} {
		r := newFixture(t)
		order := brokertest.Call(r, r.Desk.SetupSwingTrade,
			`{"symbol": "EUR_USD", "entryPrice": 1.11, "stopLoss": 1.1, "takeProfit": 1.2, "quantity": 1000}`)
		id := `{"orderID": "` + order.OrderID + `"`
		r.Is("1.115 1.13", order.PriceCap, brokertest.Call(r, r.Desk.ModifyOrder, id+`, "stopPrice": 1.12}`).PriceCap)
		r.Is("1.125", brokertest.Call(r, r.Desk.ModifyOrder, id+`, "stopLoss": 1.11}`).PriceCap)
		r.fake.Move("EUR_USD", number(bid))
		r.Advance(time.Minute)
		r.Is(want, brokertest.Call(r, r.Desk.GetOrders, id+"}").Orders[0].Status)
	}
}
