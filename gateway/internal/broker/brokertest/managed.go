package brokertest

import (
	"fmt"
	"time"

	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// managedScenarios go through a desk, which trails stops and fires targets for every driver.
var managedScenarios = []scenario{
	{name: "trailing stop", run: trailingStop},
	{name: "scale out and flatten", run: scaleOut},
}

// openDesk puts a desk with no limits in the way in front of the driver.
func (c *scenarioRun) openDesk() {
	c.Kit = NewKit(c.TB, c.market.Quote.Timestamp)
	c.Policy.Live, c.Policy.Approval = true, &risk.Approval{Never: true}
	limits := &c.Policy.Limits
	limits.MaxRiskPct, limits.MaxPositionPct = decimal.NewFromInt(100), decimal.NewFromInt(100)
	limits.MaxQuoteAgeSeconds = 1 << 30
	c.OpenDesk("main", "conformance", c.Broker)
}

// pollUntil has the desk poll until the position has that many of the smallest order,
// and a stop in a range of percents.
func (c *scenarioRun) pollUntil(count, lowestStop, highestStop int64) {
	c.Helper()
	c.eventually(func(broker.Account) string {
		c.Advance(3 * time.Second)
		c.Must(c.Desk.Poll(c.Context(), "main"))
		held := c.Positions()
		if count == 0 || len(held) != 1 {
			return problemUnless(count == 0 && len(held) == 0, "the positions are %+v, want %d", held, count)
		}
		p := held[0]
		inRange := p.Protected && p.StopLoss != nil && !p.StopLoss.LessThan(*c.at(lowestStop)) &&
			!p.StopLoss.GreaterThan(*c.at(highestStop))
		return problemUnless(inRange && p.Quantity.Equal(c.units(count)),
			"the position is %+v, want %d with a stop from %d%% to %d%%", p, count, lowestStop, highestStop)
	})
}

func trailingStop(c *scenarioRun) {
	c.openDesk()
	c.Place(fmt.Sprintf(`{"symbol": %q, "side": "buy", "quantity": %s, "trail": {"percent": 5}}`,
		c.symbol(), c.units(2)))
	c.pollUntil(2, 94, 96)
	c.move(107) // 95% of it is 101.65
	c.pollUntil(2, 101, 102)
	c.move(104)
	c.OpenDesk("main", "conformance", c.Broker)
	c.pollUntil(2, 101, 102)
	c.move(101)
	c.pollUntil(0, 0, 0)
}

func scaleOut(c *scenarioRun) {
	c.openDesk()
	c.Place(fmt.Sprintf(`{"symbol": %q, "side": "buy", "quantity": %s, "stopLoss": %s,
		"targets": [{"price": %s, "percent": 50}, {"price": %s, "quantity": %s}]}`,
		c.symbol(), c.units(6), c.at(95), c.at(102), c.at(105), c.units(1)))
	c.pollUntil(6, 95, 95)
	for _, percent := range []int64{103, 100, 103} { // the target fires once
		c.move(percent)
		c.pollUntil(3, 95, 95)
	}
	c.move(106)
	c.pollUntil(2, 95, 95)
	Call(c, c.Desk.Flatten, `{}`)
	c.pollUntil(0, 0, 0)
	c.working(0)
	c.check(Call(c, c.Desk.Flatten, `{}`).Flat, "the account is not flat")
}
