// Package brokertest tests that a broker keeps the contract of package broker.
// It asks only for what the broker's Capabilities claim, and allows for orders
// that settle late, hedging, and IDs that change.
package brokertest

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// Harness is an empty account, and control of its market.
type Harness struct {
	Broker broker.Broker
	// Symbols are one or more that can be traded, each with a spread and a tick under 0.5% of its
	// price. The account must afford ten times the smallest order of each, and not a billion times.
	Symbols []string
	// Move puts a symbol's last price, or its bid, at price, and lets the broker act on it.
	Move func(symbol string, price api.Decimal)

	// Reconnect, if set, returns another driver for the account, as after a restart.
	Reconnect func() broker.Broker
	// EndDay, if set, passes to the next trading day with prices as they are.
	EndDay func()
	// NoClientIDs is set if the broker cannot keep a ClientID.
	NoClientIDs bool
	// Patience is how long a change may take to show; 10 seconds if not set.
	Patience time.Duration
}

// Run runs the suite. Each test calls open for an account of its own.
func Run(t *testing.T, open func(t *testing.T) Harness) {
	sample := open(t)
	if len(sample.Symbols) == 0 {
		t.Fatal("the harness has no symbols")
	}
	for _, symbol := range sample.Symbols {
		probe := newScenarioRun(t, sample, symbol)
		for _, s := range slices.Concat(scenarios, managedScenarios) {
			if s.needs == nil || s.needs(probe) {
				t.Run(symbol+"/"+s.name, func(t *testing.T) { s.run(newScenarioRun(t, open(t), symbol)) })
			}
		}
	}
}

// scenarioRun is one test's account and symbol. Prices are given as percents of the
// first bid, and quantities as multiples of the smallest order.
type scenarioRun struct {
	*Kit
	Harness
	market broker.InstrumentQuote
	can    api.Capabilities
	sent   int
}

func newScenarioRun(t testing.TB, h Harness, symbol string) *scenarioRun {
	c := &scenarioRun{Kit: &Kit{TB: t}, Harness: h}
	market, err := h.Broker.InstrumentQuote(t.Context(), symbol)
	c.Must(err)
	c.market, c.can = market, h.Broker.Capabilities(market.Instrument.AssetClass)
	return c
}

func (c *scenarioRun) check(ok bool, format string, args ...any) {
	c.Helper()
	if !ok {
		c.Fatalf(format, args...)
	}
}

func (c *scenarioRun) symbol() string { return c.market.Instrument.Symbol }

func (c *scenarioRun) at(percent int64) *api.Decimal {
	tick := c.market.Instrument.Tick
	return new(sizing.PercentOf(c.market.Quote.Bid, decimal.NewFromInt(percent)).DivRound(tick, 0).Mul(tick))
}

func (c *scenarioRun) units(count int64) api.Decimal {
	terms := &c.market.Instrument
	return decimal.Max(terms.MinQuantity, terms.Step).Mul(decimal.NewFromInt(count))
}

func (c *scenarioRun) move(percent int64) { c.Move(c.symbol(), *c.at(percent)) }

// request is a market order, which options change.
func (c *scenarioRun) request(side api.Side, count int64, options ...func(*broker.Request)) broker.Request {
	c.sent++
	r := broker.Request{
		ClientID: fmt.Sprintf("CONFORM%06d", c.sent),
		OrderParams: api.OrderParams{
			Symbol: c.symbol(), Side: side, Type: api.Market, Quantity: c.units(count), TIF: api.GTC,
		},
	}
	if !c.can.GTC {
		r.TIF = api.ForDay
	}
	for _, option := range options {
		option(&r)
	}
	return r
}

func (c *scenarioRun) limit(percent int64) func(*broker.Request) {
	return func(r *broker.Request) { r.Type, r.LimitPrice = api.Limit, c.at(percent) }
}

func (c *scenarioRun) stop(percent int64) func(*broker.Request) {
	return func(r *broker.Request) { r.Type, r.StopPrice = api.Stop, c.at(percent) }
}

func closing(p broker.Position) func(*broker.Request) {
	return func(r *broker.Request) { r.Closes = p.PositionID }
}

func withTIF(tif api.TimeInForce) func(*broker.Request) {
	return func(r *broker.Request) { r.TIF = tif }
}

func refOf(r broker.Request) broker.Ref {
	return broker.Ref{ClientID: r.ClientID, Symbol: r.Symbol, SentAt: time.Now()}
}

func (c *scenarioRun) place(r broker.Request) broker.Ref {
	c.Helper()
	ref := refOf(r)
	order, err := c.Broker.Place(c.Context(), r)
	c.Must(err)
	c.check(order.ID != "", "the order has no ID: %+v", order)
	c.check(c.NoClientIDs || order.ClientID == r.ClientID, "the order's ClientID is %q, want %q", order.ClientID,
		r.ClientID)
	ref.ID = order.ID
	return ref
}

// attempt sends an order that the broker may refuse, at once or later, and waits for its end.
func (c *scenarioRun) attempt(r broker.Request) broker.Order {
	c.Helper()
	ref := refOf(r)
	order, err := c.Broker.Place(c.Context(), r)
	if err != nil {
		c.check(api.HasCode(err, api.BrokerRejected), "a refusal must be %s, not %v", api.BrokerRejected, err)
		return broker.Order{Status: api.Rejected, Reason: err.Error()}
	}
	ref.ID = order.ID
	return c.await(ref, api.Filled, api.Rejected, api.OrderCancelled, api.Expired)
}

// eventually polls until problem has nothing to say.
func (c *scenarioRun) eventually(problem func(broker.Account) string) broker.Account {
	c.Helper()
	deadline := time.Now().Add(cmp.Or(c.Patience, 10*time.Second))
	for ; ; time.Sleep(5 * time.Millisecond) {
		account := c.account()
		found := problem(account)
		if found == "" {
			return account
		}
		c.check(time.Now().Before(deadline), "%s", found)
	}
}

func problemUnless(ok bool, format string, args ...any) string {
	if ok {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func (c *scenarioRun) account() broker.Account {
	c.Helper()
	account, err := c.Broker.Account(c.Context())
	c.Must(err)
	c.check(account.ID != "" || c.Broker.Mode() == api.Paper, "the account has no ID")
	return account
}

func (c *scenarioRun) await(ref broker.Ref, statuses ...api.Status) (order broker.Order) {
	c.Helper()
	c.eventually(func(broker.Account) string {
		var err error
		order, err = c.Broker.Order(c.Context(), ref)
		c.Must(err)
		return problemUnless(slices.Contains(statuses, order.Status), "the order is %s (%s), want one of %v",
			order.Status, order.Reason, statuses)
	})
	return order
}

// filled waits for all of an order to fill, and returns its price.
func (c *scenarioRun) filled(ref broker.Ref, count int64) api.Decimal {
	c.Helper()
	order := c.await(ref, api.Filled)
	c.check(order.FilledQuantity.Equal(c.units(count)) &&
		order.AveragePrice != nil, "want %s filled, at a price: %+v", c.units(count), order)
	return *order.AveragePrice
}

func (c *scenarioRun) working(count int) []broker.Order {
	c.Helper()
	return c.eventually(func(a broker.Account) string {
		return problemUnless(len(a.Working) == count, "want %d working orders: %+v", count, a.Working)
	}).Working
}

// holds waits for the symbol's positions to add up to these, and returns them.
func (c *scenarioRun) holds(long, short int64) (held []broker.Position) {
	c.Helper()
	c.eventually(func(a broker.Account) string {
		held = nil
		sums := map[api.Direction]api.Decimal{}
		for _, p := range a.Positions {
			c.check(p.PositionID != "" &&
				p.Quantity.IsPositive(), "a position needs an ID and a quantity above 0: %+v", p)
			if p.Symbol == c.symbol() {
				held, sums[p.Side] = append(held, p), sums[p.Side].Add(p.Quantity)
			}
		}
		return problemUnless(sums[api.Long].Equal(c.units(long)) && sums[api.Short].Equal(c.units(short)),
			"the account is long %s and short %s, want %s and %s", sums[api.Long], sums[api.Short], c.units(long),
			c.units(short))
	})
	return held
}

// buy opens a long from flat.
func (c *scenarioRun) buy(count int64, options ...func(*broker.Request)) broker.Position {
	c.Helper()
	c.filled(c.place(c.request(api.Buy, count, options...)), count)
	return c.holds(count, 0)[0]
}

// awaitExits waits for the only position to show these exits.
func (c *scenarioRun) awaitExits(stop, target *api.Decimal) broker.Position {
	c.Helper()
	return c.eventually(func(a broker.Account) string {
		return problemUnless(len(a.Positions) == 1 && api.SamePrice(a.Positions[0].StopLoss, stop) &&
			api.SamePrice(a.Positions[0].TakeProfit, target),
			"want one position with the stop %v and the target %v: %+v", stop, target, a.Positions)
	}).Positions[0]
}

func (c *scenarioRun) protect(p broker.Position, stop, target *api.Decimal) broker.Position {
	c.Helper()
	c.Must(c.Broker.Protect(c.Context(), p, stop, target))
	return c.awaitExits(stop, target)
}

// fills waits for the fills after a cursor to add up to these, counting each ID once.
func (c *scenarioRun) fills(cursor string, seen []broker.Fill, bought, sold int64) (all []broker.Fill, next string) {
	c.Helper()
	all, next = slices.Clone(seen), cursor
	c.eventually(func(broker.Account) string {
		fills, after, err := c.Broker.Fills(c.Context(), next)
		c.Must(err)
		next = after
		for _, f := range fills {
			c.check(f.ID != "" && f.Symbol == c.symbol() && f.Quantity.IsPositive() && f.Price.IsPositive() &&
				!f.Time.IsZero(), "a fill is incomplete: %+v", f)
			if !slices.ContainsFunc(all, func(other broker.Fill) bool { return other.ID == f.ID }) {
				all = append(all, f)
			}
		}
		sums := map[api.Direction]api.Decimal{}
		for _, f := range all {
			sums[f.Side.Direction()] = sums[f.Side.Direction()].Add(f.Quantity)
		}
		return problemUnless(sums[api.Long].Equal(c.units(bought)) && sums[api.Short].Equal(c.units(sold)),
			"the fills buy %s and sell %s, want %s and %s", sums[api.Long], sums[api.Short], c.units(bought),
			c.units(sold))
	})
	c.check(slices.IsSortedFunc(all, func(a, b broker.Fill) int { return a.Time.Compare(b.Time) }),
		"the fills are not oldest first: %+v", all)
	return all, next
}
