package oanda_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/broker/oanda"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/oandatest"
)

var number = decimal.RequireFromString

var price = brokertest.Price

// followSpec holds a fake to OANDA's spec, where the tests have that.
var followSpec = func(testing.TB, *oandatest.Fake) {}

// wednesday is 11 March 2026, when New York is 4 hours behind UTC.
var wednesday = time.Date(2026, 3, 11, 12, 0, 30, 0, time.UTC)

// fixture is a driver and a desk on a fake, with a clock that moves only when told.
type fixture struct {
	*brokertest.Kit
	fake     *oandatest.Fake
	settings oanda.Settings
	broker   *oanda.Broker
}

func hedging(r *fixture)  { r.fake.Hedging = true }
func asInSpec(r *fixture) { r.fake.KeepsEndedOrders, r.fake.EchoesCloseID = true, true }
func mt4(r *fixture)      { r.fake.LinkedToMT4 = true }

var accountKinds = map[string][]func(*fixture){
	"netting": nil, "hedging": {hedging}, "mt4 netting": {mt4, asInSpec}, "mt4 hedging": {mt4, hedging},
}

func newFixture(t testing.TB, setUp ...func(*fixture)) *fixture {
	r := &fixture{Kit: brokertest.NewKit(t, wednesday), fake: oandatest.New(t)}
	r.Secret = oandatest.Token
	r.fake.Now = r.Now
	r.settings = oanda.Settings{
		Account: oandatest.Account, Token: oandatest.Token, URL: r.fake.URL, Practice: true,
		Rate: httpclient.Limit{Count: 1e6, Per: time.Second},
	}
	followSpec(t, r.fake)
	for _, change := range setUp {
		change(r)
	}
	r.restart()
	return r
}

func parallel(t *testing.T, setUp ...func(*fixture)) *fixture {
	t.Parallel()
	return newFixture(t, setUp...)
}

func onEveryKind(t *testing.T, test func(*fixture)) {
	t.Parallel()
	for name, setUp := range accountKinds {
		t.Run(name, func(t *testing.T) { test(parallel(t, setUp...)) })
	}
}

// restart keeps nothing but the database.
func (r *fixture) restart() {
	var err error
	r.broker, err = oanda.New(r.settings, upstream.Env{Key: "fx", Store: r.Store, Now: r.Now})
	r.Must(err)
	r.OpenDesk("fx", "oanda", r.broker)
}

func (r *fixture) writes() int { return r.fake.Count("POST") + r.fake.Count("PUT") }

// try places an order through the desk: by default, to buy 1000 EUR_USD at the market.
func (r *fixture) try(order api.OrderRequest) (*api.Order, error) {
	for field, value := range map[*string]string{
		&order.Symbol: "EUR_USD", (*string)(&order.Side): "buy", (*string)(&order.Type): "market",
		(*string)(&order.TIF): "gtc", &order.ClientOrderID: r.NextID(),
	} {
		if *field == "" {
			*field = value
		}
	}
	if order.Size == (api.Size{}) {
		order.Quantity = price("1000")
	}
	return r.Desk.PlaceOrder(r.Context(), &order)
}

func (r *fixture) place(order api.OrderRequest) *api.Order {
	r.Helper()
	placed, err := r.try(order)
	r.Must(err)
	return placed
}

func (r *fixture) move(exits api.Exits) error {
	_, err := r.Desk.ModifyPosition(r.Context(),
		&api.ModifyPositionRequest{PositionRef: api.PositionRef{Symbol: "EUR_USD"}, Exits: exits})
	return err
}

func (r *fixture) close(positionID string, quantity *api.Decimal) (*api.Order, error) {
	return r.Desk.ClosePosition(r.Context(), &api.CloseRequest{
		PositionRef: api.PositionRef{PositionID: positionID}, Quantity: quantity,
		Idempotency: api.Idempotency{ClientOrderID: r.NextID()},
	})
}

// buy is a request for the driver itself.
func (r *fixture) buy() (broker.Request, broker.Ref) {
	request := r.MarketOrder("EUR_USD", api.Buy, "1000")
	return request, broker.Ref{ClientID: request.ClientID, Symbol: request.Symbol, SentAt: r.Now()}
}

// elsewhere places an order as another program would.
func (r *fixture) elsewhere(order string) {
	r.Helper()
	request, err := http.NewRequest(http.MethodPost, r.fake.URL+"/v3/accounts/"+oandatest.Account+"/orders",
		strings.NewReader(`{"order":{"instrument":"EUR_USD",`+order+`}}`))
	r.Must(err)
	request.Header = http.Header{"Authorization": {"Bearer " + oandatest.Token}, "Content-Type": {"application/json"}}
	reply, err := http.DefaultClient.Do(request)
	r.Must(err)
	defer reply.Body.Close()
	if body, _ := io.ReadAll(reply.Body); reply.StatusCode != http.StatusCreated {
		r.Fatalf("%s", body)
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	symbols := map[string][]string{
		"netting": {"EUR_USD", "DE30_EUR"}, "hedging": {"USD_JPY"}, "mt4 netting": {"XAU_USD"},
		"mt4 hedging": {"EUR_USD"},
	}
	for name, setUp := range accountKinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			brokertest.Run(t, func(t *testing.T) brokertest.Harness {
				r := newFixture(t, setUp...)
				r.fake.PageSize = 3
				return brokertest.Harness{
					Broker: r.broker, Symbols: symbols[name], Move: r.fake.Move, EndDay: r.fake.EndDay,
					NoClientIDs: r.fake.LinkedToMT4,
					Reconnect: func() broker.Broker {
						r.restart()
						return r.broker
					},
				}
			})
		})
	}
}
