package brokertest

import (
	"errors"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
)

type scenario struct {
	name  string
	run   func(*scenarioRun)
	needs func(*scenarioRun) bool // nil for every broker
}

var scenarios = []scenario{
	{"terms", terms, nil},
	{"round trip", roundTrip, nil},
	{"limit", limitOrder, nil},
	{"cancel", cancel, nil},
	{"modify", modify, nil},
	{"too late to change", tooLate, nil},
	{"rejection", rejection, nil},
	{"lost reply", lostReply, nil},
	{"restart", restart, nil},
	{"a close never crosses flat", neverCrossesFlat, nil},
	{"two symbols", twoSymbols, func(c *scenarioRun) bool { return len(c.Symbols) > 1 }},
	{"stop", stopOrder, func(c *scenarioRun) bool { return c.can.StopOrders }},
	{"stop-limit", stopLimit, func(c *scenarioRun) bool { return c.can.StopLimit }},
	{"ioc", immediateOrCancel, func(c *scenarioRun) bool { return c.can.IOC }},
	{"day", dayOrder, func(c *scenarioRun) bool { return c.can.Day && c.EndDay != nil }},
	{"gtt", trigger, func(c *scenarioRun) bool { return c.can.GTT }},
	{"short", short, func(c *scenarioRun) bool { return c.can.Shorts }},
	{"netting", netting, func(c *scenarioRun) bool { return !c.can.Hedging }},
	{"hedging", hedging, func(c *scenarioRun) bool { return c.can.Hedging }},
	{"reduce only", reduceOnly, func(c *scenarioRun) bool { return c.can.ReduceOnly }},
	{"oco stop", oneCancelsOther(94), func(c *scenarioRun) bool { return c.can.OCO }},
	{"oco target", oneCancelsOther(106), func(c *scenarioRun) bool { return c.can.OCO }},
	{"protect", protect, holdsStops},
	{"stop loss", exit(94), holdsStops},
	{"take profit", exit(106), holdsStops},
	{"exits of an entry", attachedExits, holdsStops},
	{"exits end with the position", exitsEnd, holdsStops},
	{"exits outlast the day", exitsOutlastDay, func(c *scenarioRun) bool {
		return c.can.Stops && c.can.Day && c.EndDay != nil
	}},
}

func holdsStops(c *scenarioRun) bool { return c.can.Stops }

func terms(c *scenarioRun) {
	i, q := c.market.Instrument, c.market.Quote
	c.check(decimal.Min(i.Tick, i.Step, i.MinQuantity, i.LotSize, i.Leverage, c.market.Rate).IsPositive(),
		"a term is missing: %+v", c.market)
	c.check(q.Bid.IsPositive() && q.Ask.GreaterThanOrEqual(q.Bid) && !q.Timestamp.IsZero() &&
		q.Source != "", "the quote is incomplete: %+v", q)
	a := c.account()
	c.check(a.Currency != "" && a.Equity.IsPositive() && a.Available.IsPositive() &&
		len(a.Positions)+len(a.Working) == 0, "want an empty account with money: %+v", a)
	c.check(slices.Contains([]api.Mode{api.Paper, api.Practice, api.Live}, c.Broker.Mode()), "%q is not a mode",
		c.Broker.Mode())
	_, err := c.Broker.InstrumentQuote(c.Context(), "NOSUCHSYMBOL")
	c.check(api.HasCode(err, api.UnknownSymbol), "an unknown symbol gave %v, want %s", err, api.UnknownSymbol)
}

func roundTrip(c *scenarioRun) {
	entry := c.place(c.request(api.Buy, 4))
	price := c.filled(entry, 4)
	c.check(price.GreaterThanOrEqual(c.market.Quote.Bid) &&
		price.LessThan(*c.at(101)), "bought at %s with the quote %+v", price, c.market.Quote)
	p := c.holds(4, 0)[0]
	c.check(p.AveragePrice.Equal(price) && p.StopLoss == nil &&
		p.TakeProfit == nil, "want a position at %s with no exits: %+v", price, p)
	c.working(0)
	fills, cursor := c.fills("", nil, 4, 0)
	c.check(fills[0].OrderID == entry.ID && (fills[0].ClientID == entry.ClientID || fills[0].ClientID == ""),
		"the fill names another order than %+v: %+v", entry, fills[0])

	c.move(103)
	c.eventually(func(a broker.Account) string {
		p = a.Positions[0]
		return problemUnless(p.UnrealizedPnl.IsPositive() && p.CurrentPrice.GreaterThan(*c.at(102)) &&
			p.Margin.IsPositive(), "the position does not show the rise: %+v", p)
	})
	c.filled(c.place(c.request(api.Sell, 1, closing(p))), 1)
	c.filled(c.place(c.request(api.Sell, 3, closing(c.holds(3, 0)[0]))), 3)
	c.holds(0, 0)
	fills, _ = c.fills(cursor, fills, 4, 4)
	c.check(fills[len(fills)-1].RealizedPnl.IsPositive(), "the closing fill shows no profit: %+v", fills)
	c.fills("", nil, 4, 4)
}

func limitOrder(c *scenarioRun) {
	request := c.request(api.Buy, 2, c.limit(97))
	ref := c.place(request)
	listed := c.working(1)[0]
	c.check(listed.ID == ref.ID && listed.Symbol == request.Symbol && listed.Side == api.Buy &&
		listed.Type == api.Limit &&
		listed.Quantity.Equal(request.Quantity) && api.SamePrice(listed.LimitPrice, request.LimitPrice) &&
		listed.FilledQuantity.IsZero(),
		"sent %+v, but the account lists %+v", request.OrderParams, listed)
	c.move(98)
	c.await(ref, api.Accepted)
	c.move(96)
	price := c.filled(ref, 2)
	c.check(price.LessThanOrEqual(*request.LimitPrice), "filled at %s, above the limit %s", price, request.LimitPrice)
	c.holds(2, 0)
	c.working(0)
}

func cancel(c *scenarioRun) {
	ref, other := c.place(c.request(api.Buy, 2, c.limit(97))), c.place(c.request(api.Buy, 1, c.limit(97)))
	c.Must(c.Broker.Cancel(c.Context(), ref))
	c.await(ref, api.OrderCancelled)
	c.working(1)
	c.move(96)
	c.filled(other, 1)
	c.holds(1, 0)
}

func modify(c *scenarioRun) {
	request := c.request(api.Buy, 2, c.limit(98))
	first := c.place(request)
	latest, count := first, int64(2)
	for _, percent := range []int64{96, 94} {
		if c.can.ModifyQuantity {
			count++
		}
		request.LimitPrice, request.Quantity = c.at(percent), c.units(count)
		order, err := c.Broker.Modify(c.Context(), latest, request)
		c.Must(err)
		c.check(order.ID != "" &&
			(c.NoClientIDs || order.ClientID == request.ClientID), "the modified order lost an ID: %+v", order)
		latest.ID = order.ID
		c.eventually(func(a broker.Account) string {
			return problemUnless(len(a.Working) == 1 && api.SamePrice(a.Working[0].LimitPrice, request.LimitPrice) &&
				a.Working[0].Quantity.Equal(request.Quantity),
				"want one order for %s at %s: %+v", request.Quantity, request.LimitPrice, a.Working)
		})
	}
	c.move(95)
	c.await(latest, api.Accepted)
	c.move(93)
	c.filled(first, count) // the first ID leads to the last
	c.holds(count, 0)
}

func tooLate(c *scenarioRun) {
	request := c.request(api.Buy, 2, c.limit(98))
	ref := c.place(request)
	c.move(97)
	c.filled(ref, 2)
	request.LimitPrice = c.at(95)
	_, err := c.Broker.Modify(c.Context(), ref, request)
	c.check(err != nil, "a filled order was modified")
	_ = c.Broker.Cancel(c.Context(), ref) // it only asks, so it may succeed
	c.move(94)
	c.filled(ref, 2)
	c.working(0)
	c.holds(2, 0)
}

func rejection(c *scenarioRun) {
	order := c.attempt(c.request(api.Buy, 1e9))
	c.check(order.Status == api.Rejected && order.Reason != "" &&
		order.FilledQuantity.IsZero(), "want a rejection with a reason: %+v", order)
	c.holds(0, 0)
	c.working(0)
	c.buy(1)
}

func lostReply(c *scenarioRun) {
	for status, request := range map[api.Status]broker.Request{
		api.Filled: c.request(api.Buy, 1), api.Accepted: c.request(api.Buy, 1, c.limit(95)),
	} {
		ref := c.place(request)
		id := ref.ID
		c.await(ref, status)
		ref.ID = ""
		order, err := c.Broker.Order(c.Context(), ref)
		c.check(!errors.Is(err, broker.ErrNeverPlaced), "an order that is %s is said never to have been placed", status)
		if err == nil || !c.NoClientIDs {
			c.Must(err)
			c.check(order.ID == id && order.Status == status, "looking up %s found %+v", ref.ClientID, order)
		}
	}
	order, err := c.Broker.Order(c.Context(), refOf(c.request(api.Buy, 1)))
	c.check(err != nil, "an order that was never sent was found: %+v", order)
}

func restart(c *scenarioRun) {
	p := c.buy(2)
	ref := c.place(c.request(api.Buy, 1, c.limit(97)))
	fills, cursor := c.fills("", nil, 2, 0)
	c.Broker.Release()
	if c.Reconnect != nil {
		c.Broker = c.Reconnect()
	}
	c.check(c.holds(2, 0)[0].PositionID == p.PositionID, "the position's ID changed")
	listed := c.working(1)[0]
	c.check(c.NoClientIDs || listed.ClientID == ref.ClientID, "the order lost its ClientID: %+v", listed)
	c.move(96)
	c.filled(ref, 1)
	c.fills(cursor, fills, 3, 0)
}

func neverCrossesFlat(c *scenarioRun) {
	p := c.buy(2)
	if c.attempt(c.request(api.Sell, 3, closing(p))).FilledQuantity.IsZero() {
		c.filled(c.place(c.request(api.Sell, 2, closing(c.holds(2, 0)[0]))), 2)
	}
	c.holds(0, 0)
	again := c.attempt(c.request(api.Sell, 2, closing(p)))
	c.check(again.FilledQuantity.IsZero(), "a position was closed twice: %+v", again)
	c.holds(0, 0)
}

func twoSymbols(c *scenarioRun) {
	other := newScenarioRun(c.TB, c.Harness, c.Symbols[(slices.Index(c.Symbols, c.symbol())+1)%len(c.Symbols)])
	other.sent = 1000
	other.buy(1)
	waiting := other.place(other.request(api.Buy, 1, other.limit(97)))
	p := c.buy(2)
	c.move(95)
	c.filled(c.place(c.request(api.Sell, 2, closing(p))), 2)
	c.holds(0, 0)
	other.await(waiting, api.Accepted)
	other.holds(1, 0)
}

func stopOrder(c *scenarioRun) {
	ref := c.place(c.request(api.Buy, 2, c.stop(103)))
	c.move(98)
	c.await(ref, api.Accepted)
	c.move(104)
	price := c.filled(ref, 2)
	c.check(price.GreaterThanOrEqual(*c.at(103)), "a stop at %s bought at %s", c.at(103), price)
	c.holds(2, 0)
}

func stopLimit(c *scenarioRun) {
	ref := c.place(c.request(api.Buy, 2, c.stop(102), c.limit(104), func(r *broker.Request) { r.Type = api.StopLimit }))
	c.move(99)
	c.await(ref, api.Accepted)
	c.move(106)
	c.account()
	c.move(101)
	price := c.filled(ref, 2)
	c.check(price.LessThanOrEqual(*c.at(104)), "filled at %s, above the limit %s", price, c.at(104))
}

func immediateOrCancel(c *scenarioRun) {
	missed := c.attempt(c.request(api.Buy, 2, c.limit(97), withTIF(api.IOC)))
	c.check(missed.FilledQuantity.IsZero(), "an order below the market filled: %+v", missed)
	c.working(0)
	c.move(96)
	c.buy(1, c.limit(98), withTIF(api.IOC))
}

func dayOrder(c *scenarioRun) {
	day := c.place(c.request(api.Buy, 2, c.limit(97), withTIF(api.ForDay)))
	kept := 0
	if c.can.GTC {
		c.place(c.request(api.Buy, 1, c.limit(97)))
		kept++
	}
	c.EndDay()
	c.await(day, api.Expired, api.OrderCancelled)
	c.working(kept)
	c.move(96)
	c.holds(int64(kept), 0)
}

func asTrigger(r *broker.Request) { r.GTT, r.TIF = true, api.GTC }

func trigger(c *scenarioRun) {
	ref, dropped := c.place(c.request(api.Buy, 2, c.limit(97), asTrigger)),
		c.place(c.request(api.Buy, 1, c.limit(97), asTrigger))
	c.working(2)
	c.Must(c.Broker.Cancel(c.Context(), dropped))
	if c.EndDay != nil {
		c.EndDay()
	}
	c.await(ref, api.Accepted)
	c.move(96)
	c.filled(ref, 2)
	c.holds(2, 0)
	c.working(0)
}

func short(c *scenarioRun) {
	c.filled(c.place(c.request(api.SellShort, 2)), 2)
	c.holds(0, 2)
	c.move(97)
	p := c.eventually(func(a broker.Account) string {
		return problemUnless(a.Positions[0].UnrealizedPnl.IsPositive() &&
			!a.Positions[0].Holding, "the short does not show the fall: %+v", a.Positions)
	}).Positions[0]
	c.filled(c.place(c.request(api.BuyToCover, 2, closing(p))), 2)
	c.holds(0, 0)
	c.fills("", nil, 2, 2)
}

func netting(c *scenarioRun) {
	first := c.buy(1).AveragePrice
	c.move(104)
	second := c.filled(c.place(c.request(api.Buy, 1)), 1)
	held := c.holds(2, 0)
	// Some brokers net, yet list each entry apart.
	if mean := decimal.Avg(first, second); len(held) == 1 {
		c.check(held[0].AveragePrice.Sub(mean).Abs().LessThanOrEqual(c.market.Instrument.Tick),
			"the average price is %s, want %s", held[0].AveragePrice, mean)
	}
	c.filled(c.place(c.request(api.Sell, 1)), 1)
	c.holds(1, 0)
}

func hedging(c *scenarioRun) {
	long := c.buy(2)
	c.filled(c.place(c.request(api.SellShort, 1)), 1)
	held := c.holds(2, 1)
	c.check(held[0].PositionID != held[1].PositionID, "two positions have one ID: %+v", held)
	c.filled(c.place(c.request(api.Sell, 2, closing(long))), 2)
	c.holds(0, 1)
}
