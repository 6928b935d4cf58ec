package kite_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/broker/kite"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/trading/risk"
)

// rig is a fake, a driver and a desk, on Tuesday 10 March 2026 at 11:00 IST.
type rig struct {
	*kitetest.Fake
	t        *testing.T
	clock    atomic.Int64
	settings kite.Settings
	env      upstream.Env
	policy   config.Policy
	driver   *kite.Broker
	desk     *desk.Desk
}

func newRig(t *testing.T, changes ...func(*rig)) *rig {
	r := &rig{t: t, policy: config.DefaultPolicy()}
	r.clock.Store(time.Date(2026, 3, 10, 5, 30, 0, 0, time.UTC).Unix())
	r.env = upstream.Env{Key: "zerodha", Store: store.New(t.TempDir()), Now: func() time.Time { return time.Unix(r.clock.Load(), 0) }}
	t.Cleanup(func() { r.env.Store.Close() })
	r.Fake = kitetest.New(t, r.env.Now)
	r.settings = kite.Settings{URL: r.URL, APIKey: kitetest.APIKey, DailyToken: upstream.DailyToken{Token: kitetest.Token}, Unpaced: true}
	r.policy.Live, r.policy.Approval = true, &risk.Approval{Never: true}
	for _, change := range changes {
		change(r)
	}
	r.restart()
	return r
}

func (r *rig) restart() {
	r.driver = must(kite.New(r.settings, r.env))(r.t)
	r.desk = desk.New(desk.Options{Store: r.env.Store, Now: r.env.Now, Accounts: []desk.Account{{Key: "zerodha", Driver: "kite", Broker: r.driver, Policy: r.policy}}})
}

func (r *rig) wait(length time.Duration) { r.clock.Add(int64(length.Seconds())) }

func (r *rig) nextDay() {
	r.EndDay()
	r.wait(24 * time.Hour)
}

func must[Value any](value Value, err error) func(*testing.T) Value {
	return func(t *testing.T) Value {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func try[In, Out any](r *rig, operation func(context.Context, *In) (*Out, error), arguments string) (*Out, error) {
	r.t.Helper()
	return operation(r.t.Context(), must(jsonbind.Decode[In]([]byte(arguments), nil))(r.t))
}

func call[In, Out any](r *rig, operation func(context.Context, *In) (*Out, error), arguments string) *Out {
	r.t.Helper()
	return must(try(r, operation, arguments))(r.t)
}

const (
	buyShares = `{"symbol":"nse:infy","side":"buy","quantity":10,"stopLoss":1450,"takeProfit":1600}`
	buyFuture = `{"symbol":"NFO:NIFTY40JANFUT","side":"buy","lots":2,"stopLoss":23500}`
	bidShares = `{"symbol":"NSE:INFY","side":"buy","quantity":10,"type":"limit","limitPrice":1480,"tif":"day","stopLoss":1450}`
)

func (r *rig) place(arguments string) *api.Order {
	r.t.Helper()
	return call(r, r.desk.PlaceOrder, arguments)
}

func (r *rig) order(id string) api.Order {
	r.t.Helper()
	return call(r, r.desk.GetOrders, `{"orderID":"`+id+`"}`).Orders[0]
}

// holds compares the positions as the desk shows them.
func (r *rig) holds(want ...string) {
	r.t.Helper()
	var got []string
	for _, p := range call(r, r.desk.GetPositions, `{}`).Positions {
		got = append(got, fmt.Sprint(p.Side, " ", p.Quantity, " ", p.Symbol, " stop ", p.StopLoss))
	}
	is(r.t, got, want)
}

func (r *rig) haltReason() string {
	return call(r, r.desk.GetSystemStatus, `{}`).Accounts[0].HaltReason
}

func (r *rig) lastFill() (fill api.Transaction) {
	for _, transaction := range call(r, r.desk.GetTransactions, `{"limit":100}`).Transactions {
		if transaction.Type == api.FillTransaction {
			fill = transaction
		}
	}
	return fill
}

// is compares values as they print.
func is(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func says(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q lacks %q", text, word)
		}
	}
}

func fails(t *testing.T, err error, code api.Code, words ...string) {
	t.Helper()
	if !api.HasCode(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
	says(t, err.Error(), words...)
}

func intraday(r *rig) { r.settings.Product = "MIS" }

func TestConformance(t *testing.T) {
	run := func(t *testing.T, symbols []string, changes ...func(*rig)) {
		t.Parallel()
		brokertest.Run(t, func(t *testing.T) brokertest.Harness {
			r := newRig(t, changes...)
			return brokertest.Harness{
				Broker: r.driver, Symbols: symbols, EndDay: r.nextDay, Patience: time.Nanosecond,
				Move: func(symbol string, price api.Decimal) { r.Move(symbol, price.InexactFloat64()) },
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
