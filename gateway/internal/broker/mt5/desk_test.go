package mt5_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker/mt5"
	"github.com/tickside/tickside/internal/fake/mt5test"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/trading/risk"
)

func entry(id string) *api.OrderRequest {
	request := &api.OrderRequest{}
	request.ClientOrderID, request.Symbol, request.Side, request.Type, request.TIF =
		id, "eurusd", api.Buy, api.Market, api.GTC
	request.Lots, request.StopLoss = price("0.1"), price("1.09")
	return request
}

func TestDeskProtectsAndFindsALostReply(t *testing.T) {
	t.Parallel()
	timedOut := upstreamtest.AfterActing(upstreamtest.Answer(http.StatusGatewayTimeout,
		`{"error":"mt5 call timed out"}`))
	for _, mode := range []int{netting, hedging} {
		for _, fault := range []upstreamtest.Fault{
			nil, upstreamtest.DropReply, timedOut,
			upstreamtest.AfterActing(upstreamtest.HTMLPage(http.StatusBadGateway)),
		} {
			w := newFixture(t, func(f *mt5test.Fake) { f.MarginMode, f.Comment = mode, "Request executed" })
			d := w.OpenDesk("fx", "mt5", w.broker)
			w.fake.Once("POST", fault)
			for range 2 {
				order, err := d.PlaceOrder(w.Context(), entry("one"))
				w.Must(err)
				w.Is("practice filled 10000 1.1002 true", order.Mode, order.Status, order.FilledQuantity,
					order.AveragePrice, *order.Protected)
			}
			closing := &api.CloseRequest{PositionRef: api.PositionRef{Symbol: "EURUSD"}, Lots: price("0.03")}
			w.fake.Once("POST", fault)
			order, err := d.ClosePosition(w.Context(), closing)
			w.Must(err)
			w.Is("filled 7000 1.09 2", order.Status, w.position().Quantity, w.position().StopLoss, w.fake.Count("POST"))
		}
	}
}

func TestDeskPutsBackAStopThatTheServerResets(t *testing.T) {
	w := newFixture(t, func(f *mt5test.Fake) { f.MarginMode = exchange })
	d := w.OpenDesk("fx", "mt5", w.broker)
	_, err := d.PlaceOrder(w.Context(), entry("one"))
	w.Must(err)
	w.fake.EndDay()
	w.change(func(f *mt5test.Fake) { f.Positions[0].SL = 0 })
	w.Is("true 1.09", d.Checks(w.Context())[0].OK, w.position().StopLoss)
}

func TestDeskReportsRefusals(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	d := w.OpenDesk("fx", "mt5", w.broker)
	request := entry("price")
	request.Type, request.LimitPrice = api.Limit, price("1.11")
	_, err := d.PlaceOrder(w.Context(), request)
	w.Fails(err, api.BrokerRejected, "10015: Invalid price")

	request = entry("lacking")
	request.Type, request.LimitPrice, request.StopPrice = api.StopLimit, price("1.12"), price("1.11")
	_, err = d.PlaceOrder(w.Context(), request)
	w.Fails(err, api.Unsupported, "stop-limit")

	w.fake.Once("POST", upstreamtest.TooManyRequests("0"))
	_, err = d.PlaceOrder(w.Context(), entry("busy"))
	w.Fails(err, api.BrokerRejected, "rate limit")
	w.Is("2 0", w.fake.Count("POST"), len(w.account().Positions))

	w.fake.Always("/positions", upstreamtest.HTMLPage(http.StatusOK))
	_, err = d.PlaceOrder(w.Context(), entry("page"))
	w.Fails(err, api.BrokerUnavailable, "web page")

	w.connect(mt5.Settings{Token: "expired-token"})
	before := w.fake.Count("")
	w.NewDatabase()
	_, err = w.OpenDesk("fx", "mt5", w.broker).PlaceOrder(w.Context(), entry("token"))
	w.Fails(err, api.BrokerUnavailable, "set the account's token")
	w.Is("1 false", w.fake.Count("")-before, strings.Contains(err.Error(), "expired-token"))
}

func TestRealMoneyNeedsLive(t *testing.T) {
	w := newFixture(t, func(f *mt5test.Fake) { f.TradeMode = 2 })
	policy := config.DefaultPolicy()
	policy.Approval = &risk.Approval{Never: true}
	w.Policy = policy
	_, err := w.OpenDesk("fx", "mt5", w.broker).PlaceOrder(w.Context(), entry("one"))
	w.Fails(err, api.RiskRejected, "live: true")
	w.Is("0", w.fake.Count("POST"))
	policy.Live = true
	w.Policy = policy
	w.NewDatabase()
	order, err := w.OpenDesk("fx", "mt5", w.broker).PlaceOrder(w.Context(), entry("one"))
	w.Must(err)
	w.Is("live filled", order.Mode, order.Status)
}

func TestDeskKeepsAStopThatWasTightenedWhileAnOrderWaited(t *testing.T) {
	w := newFixture(t, nets)
	d := w.OpenDesk("fx", "mt5", w.broker)
	_, err := d.PlaceOrder(w.Context(), entry("one"))
	w.Must(err)
	more := entry("two")
	more.Type, more.LimitPrice, more.StopLoss = api.Limit, price("1.098"), nil
	_, err = d.PlaceOrder(w.Context(), more)
	w.Must(err)
	w.setTime("2026-03-11T12:01:00Z")
	tighten := &api.ModifyPositionRequest{PositionRef: api.PositionRef{Symbol: "EURUSD"}}
	tighten.StopLoss = price("1.095")
	_, err = d.ModifyPosition(w.Context(), tighten)
	w.Must(err)
	w.fake.Move("EURUSD", 1.097)
	w.Is("true 20000 1.095", d.Checks(w.Context())[0].OK, w.position().Quantity, w.position().StopLoss)
}

func TestANettedPositionsWaitingExitStaysAtTheGateway(t *testing.T) {
	w := newFixture(t, nets)
	d := w.OpenDesk("fx", "mt5", w.broker)
	_, err := d.PlaceOrder(w.Context(), entry("one"))
	w.Must(err)
	exit := entry("two")
	exit.Side, exit.Type, exit.StopPrice, exit.StopLoss = api.Sell, api.Stop, price("1.095"), nil
	_, err = d.PlaceOrder(w.Context(), exit)
	w.Fails(err, api.BrokerRejected, "place_gtt_order")

	trigger, err := jsonbind.Decode[api.GTTRequest]([]byte(`{"symbol":"EURUSD","stopLoss":1.095}`), nil)
	w.Must(err)
	held, err := d.PlaceGTTOrder(w.Context(), trigger)
	w.Must(err)
	w.fake.Move("EURUSD", 1.08) // through it and the position's own stop
	w.Is("gateway true 0 1", held.HeldBy, d.Checks(w.Context())[0].OK, len(w.account().Positions), w.fake.Count("POST"))
}

func TestAnOrderCheckedOnADemoIsNotSentToARealAccount(t *testing.T) {
	w := newFixture(t)
	w.account()
	w.change(func(f *mt5test.Fake) { f.TradeMode = 2 })
	w.Fails(w.try(api.Buy, "1000"), api.BrokerRejected, "to a real one")
	w.Is("0", w.fake.Count("POST"))
}

func TestPositionsThatTieUpNoMarginAreNotTakenForNone(t *testing.T) {
	w := newFixture(t)
	w.fake.Always(mt5test.Base+"/account", upstreamtest.Answer(http.StatusOK,
		`{"login":1,"currency":"USD","trade_mode":0,"margin_mode":2,"margin":0,"profit":-4}`))
	_, err := w.broker.Account(w.Context())
	w.Fails(err, api.BrokerUnavailable, "cannot be trusted")
}

func TestAMissingRateLeavesTheAccountReadable(t *testing.T) {
	w := newFixture(t)
	w.place(api.Buy, "1000")
	w.connect(settings)
	w.fake.Always("/symbols/EURUSD", upstreamtest.Answer(http.StatusOK, `{"name":"EURUSD","currency_profit":"CHF",
		"trade_contract_size":100000,"trade_tick_size":0.00001,"trade_tick_value":1,"trade_tick_value_loss":1}`))
	w.change(unreadable("/symbols"))
	held := w.position()
	w.Is("true", strings.Contains(held.PriceProblem, "no symbols"))
	w.Must(w.broker.Protect(w.Context(), held, price("1.09"), nil))
}
