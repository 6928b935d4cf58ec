package mt5_test

import (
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

var number = decimal.RequireFromString

var settings = mt5.Settings{Token: mt5test.Token}

var price = brokertest.Price

// fixture is a driver and its fake, at noon UTC on Wednesday 11 March 2026: New York is on summer time, and Europe is
// not.
type fixture struct {
	*brokertest.Kit
	fake   *mt5test.Fake
	broker *mt5.Broker
}

func newFixture(t *testing.T, setUp ...func(*mt5test.Fake)) *fixture {
	w := &fixture{Kit: brokertest.NewKit(t, time.Date(2026, 3, 11, 12, 0, 0, 0, time.UTC))}
	w.fake = mt5test.New(t, w.Now)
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

func (w *fixture) connect(settings mt5.Settings) {
	var err error
	settings.URL = w.fake.Address()
	w.broker, err = mt5.New(settings, upstream.Env{Key: "fx", Now: w.Now, Store: w.Store})
	w.Must(err)
	w.broker.SetTickPause(time.Millisecond)
}

func (w *fixture) change(change func(*mt5test.Fake)) { w.fake.Do(func() { change(w.fake) }) }

func (w *fixture) setTime(text string) { w.SetTime(time.Unix(w.unix(text), 0).UTC()) }

func (w *fixture) unix(text string) int64 {
	at, err := time.Parse(time.RFC3339, text)
	w.Must(err)
	return at.Unix()
}

// request is a market order in EURUSD, which options change.
func (w *fixture) request(side api.Side, units string, options ...func(*broker.Request)) broker.Request {
	r := w.MarketOrder("EURUSD", side, units)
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

func (w *fixture) try(side api.Side, units string, options ...func(*broker.Request)) error {
	_, err := w.broker.Place(w.Context(), w.request(side, units, options...))
	return err
}

func (w *fixture) place(side api.Side, units string, options ...func(*broker.Request)) broker.Order {
	w.Helper()
	order, err := w.broker.Place(w.Context(), w.request(side, units, options...))
	w.Must(err)
	return order
}

func (w *fixture) account() broker.Account {
	w.Helper()
	account, err := w.broker.Account(w.Context())
	w.Must(err)
	return account
}

func (w *fixture) position() broker.Position {
	w.Helper()
	held := w.account().Positions
	w.Is("1", len(held))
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
				w := newFixture(t, func(f *mt5test.Fake) { f.MarginMode, f.Offset = c.mode, int64(c.mode)*api.Hour })
				w.SetTime(time.Now().UTC().Truncate(time.Second)) // the suite stamps its orders with the real time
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
