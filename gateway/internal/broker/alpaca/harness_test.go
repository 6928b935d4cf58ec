package alpaca_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/alpaca"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/fake/alpacatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

const (
	call200 = "AAPL300118C00200000"
	call210 = "AAPL300118C00210000"
	posts   = "POST /v2/orders"
)

var number = decimal.RequireFromString

// wednesday is 11:07 in New York, three days after its clocks went forward.
var wednesday = time.Date(2026, 3, 11, 15, 7, 0, 0, time.UTC)

// world is a driver, its fake, and a desk on SQLite.
type world struct {
	*testing.T
	*upstreamtest.Server
	fake    *alpacatest.Fake
	driver  *alpaca.Driver
	desk    *desk.Desk
	store   *store.Store
	elapsed atomic.Int64
	ids     int
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, store: store.New(t.TempDir())}
	t.Cleanup(func() { w.store.Close() })
	w.fake = alpacatest.New(w.now)
	w.Server = upstreamtest.NewServer(t, w.fake)
	w.Follow(publishedSpec(t))
	w.driver = w.connect(alpacatest.SecretKey)
	w.openDesk(config.DefaultPolicy())
	return w
}

func inParallel(t *testing.T) *world {
	t.Parallel()
	return newWorld(t)
}

func (w *world) connect(secret string) *alpaca.Driver {
	return must(alpaca.NewUnpaced(alpaca.Settings{KeyID: alpacatest.KeyID, SecretKey: secret, URL: w.URL}, w.now))(w)
}

func (w *world) openDesk(policy config.Policy) {
	w.desk = desk.New(desk.Options{Store: w.store, Now: w.now, Accounts: []desk.Account{{Key: "main", Driver: "alpaca", Broker: w.driver, Policy: policy}}})
}

func (w *world) now() time.Time          { return wednesday.Add(time.Duration(w.elapsed.Load())) }
func (w *world) wait(span time.Duration) { w.elapsed.Add(int64(span)) }
func (w *world) move(symbol, bid string) { w.Do(func() { w.fake.Move(symbol, number(bid)) }) }
func (w *world) writes() int             { return len(w.Requests("")) - w.Count("GET") }

func (w *world) trade(symbol, side, quantity, price string) {
	w.Do(func() { w.fake.Trade(symbol, side, number(quantity), number(price)) })
}

func must[Value any](value Value, err error) func(*world) Value {
	return func(w *world) Value {
		w.Helper()
		if err != nil {
			w.Fatal(err)
		}
		return value
	}
}

// is compares values as printed, with spaces between them.
func (w *world) is(want string, got ...any) {
	w.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		w.Fatalf("got  %s\nwant %s", text, want)
	}
}

func (w *world) fails(err error, code api.Code, words string) {
	w.Helper()
	if !api.HasCode(err, code) || !strings.Contains(err.Error(), words) {
		w.Fatalf("got %v, want %s with %q", err, code, words)
	}
}

// ask calls the desk with the members of a JSON object.
func ask[In, Out any](w *world, operation func(context.Context, *In) (*Out, error), members string) (*Out, error) {
	w.Helper()
	return operation(w.Context(), must(jsonbind.Decode[In]([]byte("{"+members+"}"), nil))(w))
}

func (w *world) order(members string) (*api.Order, error) {
	w.Helper()
	w.ids++
	return ask(w, w.desk.PlaceOrder, fmt.Sprintf(`"clientOrderID":"order-%d",%s`, w.ids, members))
}

// buy is of 10 AAPL.
func (w *world) buy(members string) *api.Order {
	w.Helper()
	return must(w.order(`"symbol":"AAPL","side":"buy","quantity":10,` + members))(w)
}

func (w *world) positions() []api.Position {
	w.Helper()
	return must(ask(w, w.desk.GetPositions, ""))(w).Positions
}

func (w *world) halted() bool { return must(ask(w, w.desk.GetSystemStatus, ""))(w).Halted }

// resting requires these live orders at the fake, each as "side quantity type price tif".
func (w *world) resting(want ...string) {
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
	w.is(strings.Join(want, ", "), strings.Join(got, ", "))
}

// lastPost requires the body of the last new order to be this JSON, but for its client id.
func (w *world) lastPost(want string) {
	w.Helper()
	var got, wanted map[string]any
	sent := w.Requests(posts)
	must(0, json.Unmarshal(sent[len(sent)-1].Body, &got))(w)
	must(0, json.Unmarshal([]byte(want), &wanted))(w)
	if got["client_order_id"] == nil {
		w.Fatal("the order has no client id")
	}
	delete(got, "client_order_id")
	w.is(fmt.Sprint(wanted), got)
}

// request is for the driver itself.
func (w *world) request(symbol string, side api.Side, quantity, limit string) broker.Request {
	w.ids++
	request := broker.Request{ClientID: fmt.Sprintf("TEST%09d", w.ids), Terms: api.Terms{Symbol: symbol, Side: side, Type: api.Market, Quantity: number(quantity), TIF: api.GTC}}
	if limit != "" {
		request.Type, request.LimitPrice = api.Limit, new(number(limit))
	}
	return request
}

func TestConformance(t *testing.T) {
	t.Parallel()
	brokertest.Run(t, func(t *testing.T) brokertest.Harness {
		w := newWorld(t)
		return brokertest.Harness{
			Broker: w.driver, Symbols: []string{"AAPL", "BTC/USD", call200}, Patience: time.Nanosecond,
			Move:      func(symbol string, price api.Decimal) { w.move(symbol, price.String()) },
			Reconnect: func() broker.Broker { return w.connect(alpacatest.SecretKey) },
			EndDay:    func() { w.Do(w.fake.EndDay) },
		}
	})
}
