package kite_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/broker/kite"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/trading/risk"
)

// fixture is a fake, a driver and a desk, on Tuesday 10 March 2026 at 11:00 IST.
type fixture struct {
	*kitetest.Fake
	*brokertest.Kit
	settings kite.Settings
	env      upstream.Env
	driver   *kite.Broker
}

func newFixture(t testing.TB, changes ...func(*fixture)) *fixture {
	r := &fixture{Kit: brokertest.NewKit(t, time.Date(2026, 3, 10, 5, 30, 0, 0, time.UTC))}
	r.env = upstream.Env{Key: "zerodha", Store: r.Store, Now: r.Now}
	r.Fake = kitetest.New(t, r.Now)
	r.settings = kite.Settings{
		URL: r.URL, APIKey: kitetest.APIKey, DailyToken: upstream.DailyToken{Token: kitetest.Token}, Unpaced: true,
	}
	r.Policy.Live, r.Policy.Approval = true, &risk.Approval{Never: true}
	for _, change := range changes {
		change(r)
	}
	r.restart()
	return r
}

func (r *fixture) restart() {
	r.driver = brokertest.Must(kite.New(r.settings, r.env))(r)
	r.OpenDesk("zerodha", "kite", r.driver)
}

func (r *fixture) nextDay() {
	r.EndDay()
	r.Advance(24 * time.Hour)
}

const (
	buyShares = `{"symbol":"nse:infy","side":"buy","quantity":10,"stopLoss":1450,"takeProfit":1600}`
	buyFuture = `{"symbol":"NFO:NIFTY40JANFUT","side":"buy","lots":2,"stopLoss":23500}`
	bidShares = `{"symbol":"NSE:INFY","side":"buy","quantity":10,"type":"limit","limitPrice":1480,"tif":"day","stopLoss":1450}`
)

func (r *fixture) order(id string) api.Order {
	r.Helper()
	return brokertest.Call(r, r.Desk.GetOrders, `{"orderID":"`+id+`"}`).Orders[0]
}

// holds compares the positions as the desk shows them.
func (r *fixture) holds(want ...string) {
	r.Helper()
	var got []string
	for _, p := range brokertest.Call(r, r.Desk.GetPositions, `{}`).Positions {
		got = append(got, fmt.Sprint(p.Side, " ", p.Quantity, " ", p.Symbol, " stop ", p.StopLoss))
	}
	r.Is(want, got)
}

func (r *fixture) haltReason() string {
	return brokertest.Call(r, r.Desk.GetSystemStatus, `{}`).Accounts[0].HaltReason
}

func (r *fixture) lastFill() (fill api.Transaction) {
	for _, transaction := range brokertest.Call(r, r.Desk.GetTransactions, `{"limit":100}`).Transactions {
		if transaction.Type == api.FillTransaction {
			fill = transaction
		}
	}
	return fill
}

func intraday(r *fixture) { r.settings.Product = "MIS" }

func TestConformance(t *testing.T) {
	run := func(t *testing.T, symbols []string, changes ...func(*fixture)) {
		t.Parallel()
		if testing.Short() {
			symbols = symbols[:1]
		}
		brokertest.Run(t, func(t *testing.T) brokertest.Harness {
			r := newFixture(t, changes...)
			r.Do(func() { r.FutureBand = 0.03 }) // a scenario sets a limit just over 2% through the market
			return brokertest.Harness{
				Broker: r.driver, Symbols: symbols, EndDay: r.nextDay, Patience: time.Nanosecond,
				Move: func(symbol string, price api.Decimal) { r.Glide(symbol, price.InexactFloat64()) },
				Reconnect: func() broker.Broker {
					r.restart()
					return r.driver
				},
			}
		})
	}
	t.Run("overnight", func(t *testing.T) { run(t, []string{kitetest.Share, kitetest.Future, kitetest.Option}) })
	t.Run("intraday", func(t *testing.T) { run(t, []string{"NSE:M&M"}, intraday) })
}
