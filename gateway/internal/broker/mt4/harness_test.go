package mt4_test

import (
	"context"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/broker/mt4"
	"github.com/tickside/tickside/gateway/internal/timezone"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/mt4test"
)

var number = decimal.RequireFromString

var price = brokertest.Price

// wednesday is in New York's summer time and before Europe's. The broker's clock shows 15:00:30.
var wednesday = time.Date(2026, 3, 11, 12, 0, 30, 0, time.UTC)

func pair(base, currency, tick string) mt4.Contract {
	return mt4.Contract{
		AssetClass: "forex", BaseCurrency: base, Currency: currency, Tick: number(tick), LotSize: number("100000"),
		Step: number("1000"), Leverage: number("30"),
	}
}

// fixture is a practice account, on a clock that stands still.
type fixture struct {
	*brokertest.Kit
	ea       *mt4test.Advisor
	settings mt4.Settings
	driver   *mt4.Driver
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	return startFixture(t)
}

func startFixture(t *testing.T) *fixture {
	w := &fixture{Kit: brokertest.NewKit(t, wednesday)}
	w.ea = mt4test.Start(t, w.Now)
	zone, err := timezone.ParseZone(timezone.NewYorkPlus7)
	w.Must(err)
	w.settings = mt4.Settings{Dir: w.ea.Dir, Login: mt4test.Login, Zone: zone, Practice: true,
		Symbols: map[string]mt4.Contract{
			"EURUSD": pair("EUR", "USD", "0.00001"), "USDJPY.m": pair("USD", "JPY", "0.001"),
			"EURGBP": pair("EUR", "GBP", "0.00001"),
		}}
	w.driver = w.another()
	return w
}

// another shares only the folder, as a second process would.
func (w *fixture) another() *mt4.Driver {
	driver, err := mt4.New(w.settings, upstream.Env{Key: "fx", Now: w.Now, Store: w.Store})
	w.Must(err)
	driver.SetTimeout(time.Minute)
	return driver
}

func (w *fixture) move(bid float64) { w.ea.Do(func() { w.ea.Move("EURUSD", bid) }) }

func (w *fixture) request(side api.Side, units string) broker.Request {
	return w.MarketOrder("EURUSD", side, units)
}

func (w *fixture) closing(positionID, units string) broker.Request {
	request := w.request(api.Sell, units)
	request.Closes = positionID
	return request
}

func (w *fixture) limit(at string) broker.Request {
	request := w.request(api.Buy, "2000")
	request.Type, request.LimitPrice = api.Limit, price(at)
	return request
}

func (w *fixture) place(request broker.Request) broker.Order {
	w.Helper()
	order, err := w.driver.Place(w.Context(), request)
	w.Must(err)
	return order
}

// lookUp asks from another process, without the order's ID.
func (w *fixture) lookUp(request broker.Request) (broker.Order, error) {
	return w.another().Order(w.Context(), broker.Ref{ClientID: request.ClientID, Symbol: request.Symbol})
}

func (w *fixture) account() broker.Account {
	w.Helper()
	account, err := w.another().Account(w.Context())
	w.Must(err)
	return account
}

func (w *fixture) fills(cursor string) ([]broker.Fill, string) {
	w.Helper()
	fills, next, err := w.another().Fills(w.Context(), cursor)
	w.Must(err)
	return fills, next
}

// stall has a request time out while the EA is at the trade server. outcome runs when it is back.
func (w *fixture) stall(command string, request broker.Request, outcome mt4test.Fault) {
	w.Helper()
	ctx, timeOut := context.WithCancel(w.Context())
	defer timeOut()
	w.ea.Once(command, func(run func()) {
		w.ea.Stall(func() { outcome(run) })
		timeOut()
	})
	_, err := w.driver.Place(ctx, request)
	w.Fails(err, api.OutcomeUnknown, "MetaTrader 4")
}

func (w *fixture) thaw() { w.ea.Do(func() { w.ea.Frozen = false }) }

func (w *fixture) refuse(errorType, description string) mt4test.Fault {
	return func(func()) { w.ea.Fail(errorType, description) }
}

func (w *fixture) loseReply(run func()) {
	w.ea.Mute = true
	run()
	w.ea.Mute = false
}

func TestConformance(t *testing.T) {
	t.Parallel()
	brokertest.Run(t, func(t *testing.T) brokertest.Harness {
		w := startFixture(t)
		return brokertest.Harness{
			Broker: w.driver, Symbols: []string{"EURUSD", "USDJPY.m"},
			Reconnect: func() broker.Broker {
				w.ea.Do(w.ea.Restart)
				return w.another()
			},
			Move: func(symbol string, bid api.Decimal) { w.ea.Do(func() { w.ea.Move(symbol, bid.InexactFloat64()) }) },
		}
	})
}
