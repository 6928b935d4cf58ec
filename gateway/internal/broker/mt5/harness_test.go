package mt5_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/broker/mt5"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/mt5test"
)

const netting, exchange, hedging = 0, 1, 2

var dec = decimal.RequireFromString

var settings = mt5.Settings{Token: mt5test.Token}

func price(text string) *api.Decimal { return new(dec(text)) }

// world is a driver and its fake, at noon UTC on Wednesday 11 March 2026: New York is on summer time, and Europe is not.
type world struct {
	*testing.T
	fake   *mt5test.Fake
	broker *mt5.Broker
	clock  atomic.Int64
	sent   int
}

func open(t *testing.T, setUp ...func(*mt5test.Fake)) *world {
	w := &world{T: t}
	w.setTime("2026-03-11T12:00:00Z")
	w.fake = mt5test.New(t, w.now)
	for _, change := range setUp {
		w.change(change)
	}
	w.connect(settings)
	return w
}

func nets(f *mt5test.Fake) { f.MarginMode = netting }

func unreadable(paths ...string) func(*mt5test.Fake) {
	return func(f *mt5test.Fake) { f.Unreadable = paths }
}

func (w *world) connect(settings mt5.Settings) {
	var err error
	settings.URL = w.fake.Address()
	w.broker, err = mt5.New(settings, upstream.Env{Now: w.now})
	w.must(err)
}

func (w *world) change(change func(*mt5test.Fake)) { w.fake.Do(func() { change(w.fake) }) }

func (w *world) now() time.Time { return time.Unix(w.clock.Load(), 0).UTC() }

func (w *world) setTime(text string) { w.clock.Store(w.unix(text)) }

func (w *world) unix(text string) int64 {
	at, err := time.Parse(time.RFC3339, text)
	w.must(err)
	return at.Unix()
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// same compares values as they print, with "-" for nil.
func (w *world) same(want string, values ...any) {
	w.Helper()
	if got := strings.ReplaceAll(strings.TrimSpace(fmt.Sprintln(values...)), "<nil>", "-"); got != want {
		w.Fatalf("got %q, want %q", got, want)
	}
}

func (w *world) fails(err error, code api.Code, mention string) {
	w.Helper()
	if !api.HasCode(err, code) || !strings.Contains(err.Error(), mention) {
		w.Fatalf("got %v (%#v), want %s that mentions %q", err, err, code, mention)
	}
}

// request is a market order in EURUSD, which options change.
func (w *world) request(side api.Side, units string, options ...func(*broker.Request)) broker.Request {
	w.sent++
	r := broker.Request{ClientID: fmt.Sprintf("T%012d", w.sent), Terms: api.Terms{Symbol: "EURUSD", Side: side, Type: api.Market, Quantity: dec(units), TIF: api.GTC}}
	for _, option := range options {
		option(&r)
	}
	return r
}

func limit(at string) func(*broker.Request) {
	return func(r *broker.Request) { r.Type, r.LimitPrice = api.Limit, price(at) }
}

func exits(stop, target string) func(*broker.Request) {
	return func(r *broker.Request) { r.StopLoss, r.TakeProfit = price(stop), price(target) }
}

func closing(id string) func(*broker.Request) { return func(r *broker.Request) { r.Closes = id } }

func in(symbol string) func(*broker.Request) { return func(r *broker.Request) { r.Symbol = symbol } }

func (w *world) try(side api.Side, units string, options ...func(*broker.Request)) error {
	_, err := w.broker.Place(w.Context(), w.request(side, units, options...))
	return err
}

func (w *world) place(side api.Side, units string, options ...func(*broker.Request)) broker.Order {
	w.Helper()
	order, err := w.broker.Place(w.Context(), w.request(side, units, options...))
	w.must(err)
	return order
}

func (w *world) account() broker.Account {
	w.Helper()
	account, err := w.broker.Account(w.Context())
	w.must(err)
	return account
}

func (w *world) position() broker.Position {
	w.Helper()
	held := w.account().Positions
	w.same("1", len(held))
	return held[0]
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mode    int
		symbols []string
	}{"hedging": {hedging, []string{"EURUSD", "#Gold m"}}, "netting": {netting, []string{"USDJPY", "EURUSD"}}} {
		t.Run(name, func(t *testing.T) {
			brokertest.Run(t, func(t *testing.T) brokertest.Harness {
				w := open(t, func(f *mt5test.Fake) { f.MarginMode, f.Offset = c.mode, int64(c.mode)*api.Hour })
				w.clock.Store(time.Now().Unix()) // the suite stamps its orders with the real time
				return brokertest.Harness{
					Broker: w.broker, Symbols: c.symbols, EndDay: w.fake.EndDay,
					Move: func(symbol string, bid api.Decimal) { w.fake.Move(symbol, bid.InexactFloat64()) },
					Reconnect: func() broker.Broker {
						w.connect(settings)
						return w.broker
					},
				}
			})
		})
	}
}
