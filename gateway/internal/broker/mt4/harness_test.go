package mt4_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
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

func level(text string) *api.Decimal { return new(number(text)) }

// wednesday is in New York's summer time and before Europe's. The broker's clock shows 15:00:30.
var wednesday = time.Date(2026, 3, 11, 12, 0, 30, 0, time.UTC)

func pair(base, currency, tick string) mt4.Contract {
	return mt4.Contract{AssetClass: "forex", BaseCurrency: base, Currency: currency, Tick: number(tick), LotSize: number("100000"), Step: number("1000"), Leverage: number("30")}
}

// world is a practice account, on a clock that stands still.
type world struct {
	*testing.T
	ea       *mt4test.Advisor
	settings mt4.Settings
	driver   *mt4.Driver
	elapsed  atomic.Int64
	ids      atomic.Int64
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	return startWorld(t)
}

func startWorld(t *testing.T) *world {
	w := &world{T: t}
	w.ea = mt4test.Start(t, w.now)
	zone, err := timezone.ParseZone(timezone.NewYorkPlus7)
	w.must(err)
	w.settings = mt4.Settings{Dir: w.ea.Dir, Login: mt4test.Login, Zone: zone, Practice: true, Symbols: map[string]mt4.Contract{
		"EURUSD": pair("EUR", "USD", "0.00001"), "USDJPY.m": pair("USD", "JPY", "0.001"), "EURGBP": pair("EUR", "GBP", "0.00001"),
	}}
	w.driver = w.another()
	return w
}

// another shares only the folder, as a second process would.
func (w *world) another() *mt4.Driver {
	driver, err := mt4.New(w.settings, upstream.Env{Now: w.now})
	w.must(err)
	driver.SetTimeout(time.Minute)
	return driver
}

func (w *world) now() time.Time            { return wednesday.Add(time.Duration(w.elapsed.Load())) }
func (w *world) wait(length time.Duration) { w.elapsed.Add(int64(length)) }
func (w *world) move(bid float64)          { w.ea.Do(func() { w.ea.Move("EURUSD", bid) }) }

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// is compares values, printed with spaces between.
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

func (w *world) request(side api.Side, units string) broker.Request {
	return broker.Request{
		ClientID: fmt.Sprintf("T%012d", w.ids.Add(1)),
		Terms:    api.Terms{Symbol: "EURUSD", Side: side, Type: api.Market, Quantity: number(units), TIF: api.GTC},
	}
}

func (w *world) closing(positionID, units string) broker.Request {
	request := w.request(api.Sell, units)
	request.Closes = positionID
	return request
}

func (w *world) limit(price string) broker.Request {
	request := w.request(api.Buy, "2000")
	request.Type, request.LimitPrice = api.Limit, level(price)
	return request
}

func (w *world) place(request broker.Request) broker.Order {
	w.Helper()
	order, err := w.driver.Place(w.Context(), request)
	w.must(err)
	return order
}

// lookUp asks from another process, without the order's ID.
func (w *world) lookUp(request broker.Request) (broker.Order, error) {
	return w.another().Order(w.Context(), broker.Ref{ClientID: request.ClientID, Symbol: request.Symbol})
}

func (w *world) account() broker.Account {
	w.Helper()
	account, err := w.another().Account(w.Context())
	w.must(err)
	return account
}

func (w *world) fills(cursor string) ([]broker.Fill, string) {
	w.Helper()
	fills, next, err := w.another().Fills(w.Context(), cursor)
	w.must(err)
	return fills, next
}

// stall has a request time out while the EA is at the trade server. outcome runs when it is back.
func (w *world) stall(command string, request broker.Request, outcome mt4test.Fault) {
	w.Helper()
	ctx, timeOut := context.WithCancel(w.Context())
	defer timeOut()
	w.ea.Once(command, func(run func()) {
		w.ea.Stall(func() { outcome(run) })
		timeOut()
	})
	_, err := w.driver.Place(ctx, request)
	w.fails(err, api.OutcomeUnknown, "MetaTrader 4")
}

func (w *world) thaw() { w.ea.Do(func() { w.ea.Frozen = false }) }

func (w *world) refuse(errorType, description string) mt4test.Fault {
	return func(func()) { w.ea.Fail(errorType, description) }
}

func (w *world) loseReply(run func()) {
	w.ea.Mute = true
	run()
	w.ea.Mute = false
}

func TestConformance(t *testing.T) {
	t.Parallel()
	brokertest.Run(t, func(t *testing.T) brokertest.Harness {
		w := startWorld(t)
		return brokertest.Harness{
			Broker: w.driver, Symbols: []string{"EURUSD", "USDJPY.m"},
			Reconnect: func() broker.Broker { w.ea.Do(w.ea.Restart); return w.another() },
			Move:      func(symbol string, bid api.Decimal) { w.ea.Do(func() { w.ea.Move(symbol, bid.InexactFloat64()) }) },
		}
	})
}
