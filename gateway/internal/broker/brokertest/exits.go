package brokertest

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

func reduceOnly(c *scenarioRun) {
	p := c.buy(4)
	c.place(c.request(api.Sell, 4, c.limit(103), closing(p)))
	c.filled(c.place(c.request(api.Sell, 1, closing(p))), 1)
	c.move(104)
	c.holds(0, 0)
	c.working(0)
	c.fills("", nil, 4, 4)

	p = c.buy(2)
	orphan := c.place(c.request(api.Sell, 2, c.limit(107), closing(p)))
	c.filled(c.place(c.request(api.Sell, 2, closing(p))), 2)
	c.await(orphan, api.OrderCancelled)
}

// swing moves to percent and then as far the other way, which must trade nothing more.
func (c *scenarioRun) swing(percent, left int64) {
	c.Helper()
	c.move(percent)
	c.holds(left, 0)
	c.move(200 - percent)
	c.working(0)
	c.holds(left, 0)
}

func oneCancelsOther(percent int64) func(*scenarioRun) {
	return func(c *scenarioRun) {
		p := c.buy(4)
		ref := c.place(c.request(api.Sell, 2, closing(p), asTrigger, func(r *broker.Request) {
			r.Type, r.StopLoss, r.TakeProfit = api.OCO, c.at(95), c.at(105)
		}))
		c.working(1)
		c.swing(percent, 2)
		c.filled(ref, 2)
	}
}

func protect(c *scenarioRun) {
	p := c.protect(c.buy(2), c.at(95), nil)
	c.working(0)
	p = c.protect(p, c.at(95), c.at(105))
	p = c.protect(p, c.at(97), c.at(105))
	c.working(0)
	p = c.protect(p, nil, c.at(105))
	c.protect(p, nil, nil)
	c.swing(94, 2)
}

// exit also shows that a position's exits follow its size.
func exit(percent int64) func(*scenarioRun) {
	return func(c *scenarioRun) {
		p := c.protect(c.buy(4), c.at(95), c.at(105))
		c.filled(c.place(c.request(api.Sell, 1, closing(p))), 1)
		c.holds(3, 0)
		c.awaitExits(c.at(95), c.at(105))
		c.swing(percent, 0)
		fills, _ := c.fills("", nil, 4, 4)
		last := fills[len(fills)-1]
		c.check(last.ClientID == "" &&
			last.RealizedPnl.IsPositive() == (percent > 100), "the exit's fill is wrong: %+v", last)
	}
}

// enter buys with exits. If the driver leaves them off, it adds them as the desk would.
func (c *scenarioRun) enter(options ...func(*broker.Request)) {
	c.Helper()
	stop, target := c.at(95), c.at(105)
	p := c.buy(2, append(options, func(r *broker.Request) { r.StopLoss, r.TakeProfit = stop, target })...)
	c.check((p.StopLoss == nil || api.SamePrice(p.StopLoss, stop)) && (p.TakeProfit == nil ||
		api.SamePrice(p.TakeProfit, target)), "the position has other exits than were sent: %+v", p)
	if p.StopLoss == nil || p.TakeProfit == nil {
		c.protect(p, stop, target)
	}
	c.working(0)
}

func attachedExits(c *scenarioRun) {
	c.enter()
	c.swing(94, 0)
}

func exitsEnd(c *scenarioRun) {
	p := c.protect(c.buy(2), c.at(95), c.at(105))
	c.filled(c.place(c.request(api.Sell, 2, closing(p))), 2)
	c.holds(0, 0)
	c.check(c.Broker.Protect(c.Context(), p, c.at(96), nil) != nil, "a closed position was given a stop")
	c.buy(1)
	c.awaitExits(nil, nil)
	c.swing(94, 1)
}

func exitsOutlastDay(c *scenarioRun) {
	c.enter(withTIF(api.ForDay))
	c.EndDay()
	c.awaitExits(c.at(95), c.at(105))
	c.swing(94, 0)
}
