package oanda_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/broker/oanda"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/oandatest"
)

var number = decimal.RequireFromString

func price(text string) *api.Decimal { return new(number(text)) }

// followSpec holds a fake to OANDA's spec, where the tests have that.
var followSpec = func(*testing.T, *oandatest.Fake) {}

// wednesday is 11 March 2026, when New York is 4 hours behind UTC.
var wednesday = time.Date(2026, 3, 11, 12, 0, 30, 0, time.UTC)

// rig is a driver and a desk on a fake, with a clock that moves only when told.
type rig struct {
	*testing.T
	fake     *oandatest.Fake
	settings oanda.Settings
	policy   config.Policy
	store    *store.Store
	elapsed  atomic.Int64
	broker   *oanda.Broker
	desk     *desk.Desk
	ids      int
}

func hedging(r *rig) { r.fake.Hedging = true }
func mt4(r *rig)     { r.fake.LinkedToMT4 = true }

var accountKinds = map[string][]func(*rig){"netting": nil, "hedging": {hedging}, "mt4 netting": {mt4}, "mt4 hedging": {mt4, hedging}}

func newRig(t *testing.T, setUp ...func(*rig)) *rig {
	r := &rig{T: t, fake: oandatest.New(t), policy: config.DefaultPolicy(), store: store.New(t.TempDir())}
	t.Cleanup(func() { r.store.Close() })
	r.fake.Now = r.now
	r.settings = oanda.Settings{
		Account: oandatest.Account, Token: oandatest.Token, URL: r.fake.URL, Practice: true, Rate: httpclient.Limit{Count: 1e6, Per: time.Second},
	}
	followSpec(t, r.fake)
	for _, change := range setUp {
		change(r)
	}
	r.restart()
	return r
}

func parallel(t *testing.T, setUp ...func(*rig)) *rig {
	t.Parallel()
	return newRig(t, setUp...)
}

func onEveryKind(t *testing.T, test func(*rig)) {
	t.Parallel()
	for name, setUp := range accountKinds {
		t.Run(name, func(t *testing.T) { test(parallel(t, setUp...)) })
	}
}

func (r *rig) now() time.Time { return wednesday.Add(time.Duration(r.elapsed.Load())) }

func (r *rig) wait(length time.Duration) { r.elapsed.Add(int64(length)) }

// restart keeps nothing but the database.
func (r *rig) restart() {
	var err error
	r.broker, err = oanda.New(r.settings, upstream.Env{Key: "fx", Store: r.store, Now: r.now})
	r.must(err)
	r.desk = desk.New(desk.Options{Store: r.store, Now: r.now, Accounts: []desk.Account{{Key: "fx", Driver: "oanda", Broker: r.broker, Policy: r.policy}}})
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// is compares the printed values, joined by spaces.
func (r *rig) is(want string, got ...any) {
	r.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		r.Fatalf("got  %s\nwant %s", text, want)
	}
}

func (r *rig) fails(err error, code api.Code, words string) {
	r.Helper()
	if !api.HasCode(err, code) || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), oandatest.Token) {
		r.Fatalf("got %v, want %s with %q", err, code, words)
	}
}

func (r *rig) id() string {
	r.ids++
	return fmt.Sprintf("TEST%09d", r.ids)
}

func (r *rig) writes() int { return r.fake.Count("POST") + r.fake.Count("PUT") }

// try places an order through the desk: by default, to buy 1000 EUR_USD at the market.
func (r *rig) try(order api.OrderRequest) (*api.Order, error) {
	for field, value := range map[*string]string{
		&order.Symbol: "EUR_USD", (*string)(&order.Side): "buy", (*string)(&order.Type): "market", (*string)(&order.TIF): "gtc", &order.ClientOrderID: r.id(),
	} {
		if *field == "" {
			*field = value
		}
	}
	if order.Size == (api.Size{}) {
		order.Quantity = price("1000")
	}
	return r.desk.PlaceOrder(r.Context(), &order)
}

func (r *rig) place(order api.OrderRequest) *api.Order {
	r.Helper()
	placed, err := r.try(order)
	r.must(err)
	return placed
}

func (r *rig) positions() []api.Position {
	r.Helper()
	result, err := r.desk.GetPositions(r.Context(), &api.PositionsQuery{})
	r.must(err)
	return result.Positions
}

func (r *rig) move(exits api.Exits) error {
	_, err := r.desk.ModifyPosition(r.Context(), &api.ModifyPositionRequest{PositionRef: api.PositionRef{Symbol: "EUR_USD"}, Exits: exits})
	return err
}

func (r *rig) close(positionID string, quantity *api.Decimal) (*api.Order, error) {
	return r.desk.ClosePosition(r.Context(), &api.CloseRequest{
		PositionRef: api.PositionRef{PositionID: positionID}, Quantity: quantity, Idempotency: api.Idempotency{ClientOrderID: r.id()},
	})
}

// buy is a request for the driver itself.
func (r *rig) buy() (broker.Request, broker.Ref) {
	request := broker.Request{ClientID: r.id(), Terms: api.Terms{Symbol: "EUR_USD", Side: api.Buy, Type: api.Market, Quantity: number("1000"), TIF: api.GTC}}
	return request, broker.Ref{ClientID: request.ClientID, Symbol: request.Symbol, SentAt: r.now()}
}

// elsewhere places an order as another program would.
func (r *rig) elsewhere(order string) {
	r.Helper()
	request, err := http.NewRequest(http.MethodPost, r.fake.URL+"/v3/accounts/"+oandatest.Account+"/orders", strings.NewReader(`{"order":{"instrument":"EUR_USD",`+order+`}}`))
	r.must(err)
	request.Header = http.Header{"Authorization": {"Bearer " + oandatest.Token}, "Content-Type": {"application/json"}}
	reply, err := http.DefaultClient.Do(request)
	r.must(err)
	defer reply.Body.Close()
	if body, _ := io.ReadAll(reply.Body); reply.StatusCode != http.StatusCreated {
		r.Fatalf("%s", body)
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	symbols := map[string][]string{"netting": {"EUR_USD", "DE30_EUR"}, "hedging": {"USD_JPY"}, "mt4 netting": {"XAU_USD"}, "mt4 hedging": {"EUR_USD"}}
	for name, setUp := range accountKinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			brokertest.Run(t, func(t *testing.T) brokertest.Harness {
				r := newRig(t, setUp...)
				r.fake.PageSize = 3
				return brokertest.Harness{
					Broker: r.broker, Symbols: symbols[name], Move: r.fake.Move, EndDay: r.fake.EndDay, NoClientIDs: r.fake.LinkedToMT4,
					Reconnect: func() broker.Broker { r.restart(); return r.broker },
				}
			})
		})
	}
}
