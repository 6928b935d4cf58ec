package alpaca_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/alpaca"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/alpacatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const (
	call200 = "AAPL300118C00200000"
	call210 = "AAPL300118C00210000"
	posts   = "POST /v2/orders"
)

var number = decimal.RequireFromString

// wednesday is 11:07 in New York, three days after its clocks went forward.
var wednesday = time.Date(2026, 3, 11, 15, 7, 0, 0, time.UTC)

// fixture is a driver, its fake, and a desk on SQLite.
type fixture struct {
	*brokertest.Kit
	*upstreamtest.Server
	fake     *alpacatest.Fake
	driver   *alpaca.Driver
	warnings *broker.Warnings
}

func newFixture(t testing.TB) *fixture {
	w := &fixture{Kit: brokertest.NewKit(t, wednesday)}
	w.fake = alpacatest.New(w.Now)
	w.Server = upstreamtest.NewServer(t, w.fake)
	w.Follow(publishedSpec(t))
	w.driver = w.connect(alpacatest.SecretKey)
	w.OpenDesk("main", "alpaca", w.driver)
	return w
}

func inParallel(t *testing.T) *fixture {
	t.Parallel()
	return newFixture(t)
}

func (w *fixture) connect(secret string) *alpaca.Driver {
	return brokertest.Must(alpaca.NewUnpaced(alpaca.Settings{KeyID: alpacatest.KeyID, SecretKey: secret, URL: w.URL},
		w.Now))(w)
}

func (w *fixture) move(symbol, bid string) { w.Do(func() { w.fake.Move(symbol, number(bid)) }) }
func (w *fixture) writes() int             { return len(w.Requests("")) - w.Count("GET") }

func (w *fixture) trade(symbol, side, quantity, price string) {
	w.Do(func() { w.fake.Trade(symbol, side, number(quantity), number(price)) })
}

// warned returns a context whose warnings said will give.
func (w *fixture) warned() context.Context {
	w.warnings = &broker.Warnings{}
	return broker.WithWarnings(w.Context(), w.warnings)
}

func (w *fixture) said() string { return strings.Join(w.warnings.Sentences(), " ") }

// held is the first position, as the driver reports it.
func (w *fixture) held() broker.Position {
	w.Helper()
	return brokertest.Must(w.driver.Account(w.Context()))(w).Positions[0]
}

// ask calls the desk with the members of a JSON object.
func ask[In, Out any](w *fixture, operation func(context.Context, *In) (*Out, error), members string) (*Out, error) {
	w.Helper()
	return brokertest.Try(w, operation, "{"+members+"}")
}

func (w *fixture) order(members string) (*api.Order, error) {
	w.Helper()
	return ask(w, w.Desk.PlaceOrder, fmt.Sprintf(`"clientOrderID":%q,%s`, w.NextID(), members))
}

// buy is of 10 AAPL.
func (w *fixture) buy(members string) *api.Order {
	w.Helper()
	return brokertest.Must(w.order(`"symbol":"AAPL","side":"buy","quantity":10,` + members))(w)
}

func (w *fixture) halted() bool { return brokertest.Must(ask(w, w.Desk.GetSystemStatus, ""))(w).Halted }

// resting requires these live orders at the fake, each as "side quantity type price tif".
func (w *fixture) resting(want ...string) {
	w.Helper()
	var got []string
	w.Do(func() {
		for _, o := range w.fake.Orders {
			price := "-"
			if o.Limit != nil {
				price = o.Limit.String()
			} else if o.Stop != nil {
				price = o.Stop.String()
			}
			if o.Live() {
				got = append(got, fmt.Sprintf("%s %s %s %s %s", o.Side, o.Quantity, o.Type, price, o.TIF))
			}
		}
	})
	w.Is(strings.Join(want, ", "), strings.Join(got, ", "))
}

// lastPost requires the body of the last new order to be this JSON, but for its client id.
func (w *fixture) lastPost(want string) {
	w.Helper()
	var got, wanted map[string]any
	sent := w.Requests(posts)
	w.Must(json.Unmarshal(sent[len(sent)-1].Body, &got))
	w.Must(json.Unmarshal([]byte(want), &wanted))
	if got["client_order_id"] == nil {
		w.Fatal("the order has no client id")
	}
	delete(got, "client_order_id")
	w.Is(fmt.Sprint(wanted), got)
}

// request is for the driver itself.
func (w *fixture) request(symbol string, side api.Side, quantity, limit string) broker.Request {
	request := w.MarketOrder(symbol, side, quantity)
	if limit != "" {
		request.Type, request.LimitPrice = api.Limit, new(number(limit))
	}
	return request
}

func TestConformance(t *testing.T) {
	t.Parallel()
	brokertest.Run(t, func(t *testing.T) brokertest.Harness {
		w := newFixture(t)
		return brokertest.Harness{
			Broker: w.driver, Symbols: []string{"AAPL", "BTC/USD", call200}, Patience: time.Nanosecond,
			Move:      func(symbol string, price api.Decimal) { w.move(symbol, price.String()) },
			Reconnect: func() broker.Broker { return w.connect(alpacatest.SecretKey) },
			EndDay:    func() { w.Do(w.fake.EndDay) },
		}
	})
}
