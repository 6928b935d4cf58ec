package brokertest

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/events"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
	"github.com/tickside/tickside/internal/trading/risk"
)

// Faults is an empty account, and the ways in which its service can fail. A test is left out if its control is nil.
type Faults struct {
	// Harness needs Broker, one symbol and Move. Kit has the clock of the driver and the fake.
	Harness
	Kit *Kit

	// HidePositionOnce leaves the position out of the next read.
	HidePositionOnce func()
	// ForgetEndedOrders drops them from the service's history.
	ForgetEndedOrders func()
	// RefuseCloses refuses closes at the market. ClosesWithLimit is set if the service then still takes a limit.
	RefuseCloses    func(refuse bool)
	ClosesWithLimit bool
	// Outage makes the service unreadable, and DisconnectDuringClose does so from the next close, which it may have
	// carried out. Mend ends either.
	Outage                func()
	DisconnectDuringClose func(executed bool)
	Mend                  func()
	// LostCloseStays is set if the driver cannot prove that a close never arrived, and a second could cross flat.
	LostCloseStays bool
	// SplitReplacesPosition is set if a split gives a new position, without a stop.
	SplitReplacesPosition bool
	// Split gives newShares for every oldShares, and leaves the market open.
	Split func(newShares, oldShares int64)
	// RateLimit makes the service enforce its documented limit, and returns a driver at its real pacing.
	// RateLimited counts the requests that were refused.
	RateLimit   func() broker.Broker
	RateLimited func() int
}

// heldUnits is the size of each test's position, in multiples of the smallest order.
const heldUnits = 10

// faultRun is a desk that holds a long position, with its stop 5% below the price.
type faultRun struct {
	*scenarioRun
	faults Faults
}

// RunFaults tests the real desk and a driver together against a service that fails.
func RunFaults(t *testing.T, open func(t *testing.T) Faults) {
	can := open(t)
	for _, test := range []struct {
		name    string
		applies bool
		run     func(*faultRun)
	}{
		{"a position vanishes for one read", can.HidePositionOnce != nil, positionVanishes},
		{"an ended order is forgotten", true, endedOrderIsForgotten},
		{"a close is refused", can.RefuseCloses != nil, closeIsRefused},
		{"an outage before a close", can.Outage != nil, outageBeforeClose},
		{"an outage during a close that fills", can.DisconnectDuringClose != nil, outageDuringClose(true)},
		{"an outage during a close that is lost", can.DisconnectDuringClose != nil, outageDuringClose(false)},
		{"the caller of a close has gone", true, callerHasGone},
		{"a 2-for-1 split", can.Split != nil, sharesSplit(2, 1)},
		{"a 1-for-10 split", can.Split != nil, sharesSplit(1, 10)},
		{"readers at the rate limit", can.RateLimit != nil && !testing.Short(), readersAtRateLimit},
	} {
		if test.applies {
			t.Run(test.name, func(t *testing.T) {
				t.Parallel()
				c := newFaultRun(open(t))
				c.Place(c.entry(""))
				c.poll(1)
				c.isProtected(c.units(heldUnits), c.at(95))
				test.run(c)
			})
		}
	}
}

func newFaultRun(faults Faults) *faultRun {
	c := &faultRun{newScenarioRun(faults.Kit.TB, faults.Harness, faults.Symbols[0]), faults}
	c.Kit = faults.Kit
	c.Policy.Live, c.Policy.Approval = true, &risk.Approval{Never: true}
	c.NewDatabase()
	c.OpenDesk("main", "tested", c.Broker)
	return c
}

// entry is the order for the position, with any further members of its JSON.
func (c *faultRun) entry(members string) string {
	return fmt.Sprintf(`{"symbol":%q,"side":"buy","quantity":%s,"stopLoss":%s%s}`,
		c.symbol(), c.units(heldUnits), c.at(95), members)
}

// restingEntry places that order as a limit, 1% below the price.
func (c *faultRun) restingEntry() *api.Order {
	c.Helper()
	tif := api.GTC
	if !c.can.GTC {
		tif = api.ForDay
	}
	return c.Place(c.entry(fmt.Sprintf(`,"type":"limit","limitPrice":%s,"tif":%q`, c.at(99), tif)))
}

// poll runs the owner's polls, five seconds apart. One that fails is part of the test.
func (c *faultRun) poll(times int) {
	for range times {
		c.Advance(5 * time.Second)
		_ = c.Desk.Poll(c.Context(), "main")
	}
}

func (c *faultRun) closeAll(ctx context.Context) (*api.Order, error) {
	return c.Desk.ClosePosition(ctx, &api.CloseRequest{
		PositionRef: api.PositionRef{Symbol: c.symbol()}, Idempotency: api.Idempotency{ClientOrderID: c.NextID()},
	})
}

func (c *faultRun) isProtected(quantity api.Decimal, stop *api.Decimal) {
	c.Helper()
	held := c.Positions()
	c.check(len(held) == 1, "want one position: %+v", held)
	c.Is(fmt.Sprint(quantity, " ", stop, " true"), held[0].Quantity, held[0].StopLoss, held[0].Protected)
}

// closedOnce requires that the position was sold exactly once, and that nothing is left to sell it again.
func (c *faultRun) closedOnce() {
	c.Helper()
	c.holds(0, 0)
	c.poll(3)
	c.move(94)
	c.holds(0, 0)
	c.working(0)
	c.fills("", nil, heldUnits, heldUnits)
}

func positionVanishes(c *faultRun) {
	c.faults.HidePositionOnce()
	c.poll(3)
	c.isProtected(c.units(heldUnits), c.at(95))
	c.move(94)
	c.poll(1)
	c.closedOnce()
}

func endedOrderIsForgotten(c *faultRun) {
	resting := c.restingEntry()
	order := c.working(1)[0]
	c.Must(c.Broker.Cancel(c.Context(), broker.Ref{ID: order.ID, ClientID: order.ClientID, Symbol: order.Symbol}))
	if c.faults.ForgetEndedOrders != nil {
		c.faults.ForgetEndedOrders()
	}
	c.poll(1)
	c.Is(api.Filled, Must(c.closeAll(c.Context()))(c).Status)
	c.closedOnce()
	c.Advance(time.Hour)
	c.poll(1)
	status := Call(c, c.Desk.GetOrders, fmt.Sprintf(`{"orderID":%q}`, resting.OrderID)).Orders[0].Status
	c.check(status == api.OrderCancelled || status == api.Unknown, "the forgotten order is still %s", status)
}

func closeIsRefused(c *faultRun) {
	c.faults.RefuseCloses(true)
	order := Must(c.closeAll(c.Context()))(c)
	if !c.faults.ClosesWithLimit {
		c.Contains(fmt.Sprint(order.Warnings), "keeps trying")
		c.poll(2)
		c.isProtected(c.units(heldUnits), c.at(95))
		c.faults.RefuseCloses(false)
		c.Advance(time.Minute)
	}
	c.poll(1) // the first try after the refusals have ended must be one that can work
	c.closedOnce()
}

func outageBeforeClose(c *faultRun) {
	c.faults.Outage()
	for range 2 { // the caller tries again, with another id
		order := Must(c.closeAll(c.Context()))(c)
		c.Is("accepted 0", order.Status, order.FilledQuantity)
		c.Contains(fmt.Sprint(order.Warnings), "keeps trying")
	}
	c.faults.Mend()
	c.poll(1)
	c.closedOnce()
}

func outageDuringClose(executed bool) func(*faultRun) {
	return func(c *faultRun) {
		c.faults.DisconnectDuringClose(executed)
		order, err := c.closeAll(c.Context())
		c.check(err != nil || executed || order.Status != api.Filled, "a close that was lost is said to have filled")
		c.poll(1)
		c.faults.Mend()
		c.poll(4)
		if !executed && c.faults.LostCloseStays {
			c.settleLostClose()
		}
		c.closedOnce()
	}
}

// settleLostClose requires a protected position and one event that says what to do, and then does it.
func (c *faultRun) settleLostClose() {
	c.Helper()
	c.isProtected(c.units(heldUnits), c.at(95))
	log := Must(events.After(c.Store, 0, 100))(c)
	advice := slices.DeleteFunc(log, func(e api.Event) bool { return !strings.Contains(e.Reason, "settle_order") })
	c.check(len(advice) == 1, "want one event that says what to do: %+v", advice)
	c.Is(api.ProtectionEvent, advice[0].Type)
	c.Contains(advice[0].Reason, "orderID "+advice[0].OrderID+" and status rejected")
	Call(c, c.Desk.SettleOrder, fmt.Sprintf(`{"orderID":%q,"status":"rejected"}`, advice[0].OrderID))
	c.poll(1)
}

func callerHasGone(c *faultRun) {
	ctx, leave := context.WithCancel(c.Context())
	leave()
	_, _ = c.closeAll(ctx) // nobody reads the reply
	c.closedOnce()
}

func sharesSplit(newShares, oldShares int64) func(*faultRun) {
	return func(c *faultRun) {
		split := broker.Split{
			New: decimal.NewFromInt(newShares), Old: decimal.NewFromInt(oldShares),
			Tick: c.market.Instrument.Tick, Step: c.market.Instrument.Step,
		}
		c.faults.Split(newShares, oldShares)
		c.poll(4)
		if c.faults.SplitReplacesPosition {
			held := c.Positions()[0]
			c.Is(fmt.Sprint(split.Quantity(c.units(heldUnits)), " false"), held.Quantity, held.Protected)
			return
		}
		c.isProtected(split.Quantity(c.units(heldUnits)), split.Price(c.at(95)))
		c.Is("false", Call(c, c.Desk.GetSystemStatus, `{}`).Halted)
		c.Move(c.symbol(), *split.Price(c.at(94)))
		c.poll(1)
		c.holds(0, 0)
	}
}

func readersAtRateLimit(c *faultRun) {
	const readers = 20
	paced := c.faults.RateLimit()
	c.OpenDesk("main", "tested", paced)
	ctx, stop := context.WithCancel(c.Context())
	var started, running sync.WaitGroup
	started.Add(readers)
	for range readers {
		running.Go(func() {
			_, _ = c.Desk.GetPositions(ctx, &api.PositionsQuery{})
			started.Done()
			for ctx.Err() == nil { // the desk's snapshot would spare the service, so these go to the driver
				if _, err := paced.Account(ctx); err != nil {
					time.Sleep(10 * time.Millisecond)
				}
			}
		})
	}
	started.Wait()
	order, err := c.closeAll(c.Context())
	stop()
	running.Wait()
	c.Must(err)
	c.Is("filled 0", order.Status, c.faults.RateLimited())
}

// DisconnectDuring is DisconnectDuringClose for a fake over HTTP, whose closes match the pattern.
func DisconnectDuring(server *upstreamtest.Server, pattern string) func(executed bool) {
	return func(executed bool) {
		server.Once(pattern, func(w http.ResponseWriter, r *http.Request, run func()) {
			server.Always("", upstreamtest.HTMLPage(http.StatusServiceUnavailable))
			if executed {
				upstreamtest.DropReply(w, r, run)
			}
			upstreamtest.DropRequest(w, r, run)
		})
	}
}
