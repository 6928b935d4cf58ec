package risk_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/risk"
)

// leg is so many lots, below 0 for a sale, of an option such as "MAR C100" at a price.
type leg struct {
	lots   int64
	symbol string
	price  float64
}

func price(amount float64) *api.Decimal { return new(decimal.NewFromFloat(amount)) }

func (l leg) units() api.Decimal { return number(100 * l.lots) }

func (l leg) market() risk.Market {
	month, contract, _ := strings.Cut(l.symbol, " ")
	expiry := now.AddDate(0, map[string]int{"MAR": 2, "APR": 3, "MAY": 4}[month], 0)
	terms := &api.OptionTerms{
		Underlying: "ABC", Type: api.Call, Strike: decimal.RequireFromString(contract[1:]),
		Expiration: expiry.Format("2006-01-02"), ExpiresAt: expiry,
	}
	if contract[0] == 'P' {
		terms.Type = api.Put
	}
	m := stock()
	m.Instrument.Symbol, m.Instrument.AssetClass, m.Instrument.Option = l.symbol, api.Option, terms
	m.Instrument.Tick = *price(0.01)
	m.Quote.Bid, m.Quote.Ask = *price(l.price), *price(l.price)
	return m
}

func (l leg) request() *api.OrderRequest {
	if l.lots < 0 {
		return order(api.Sell, -100*l.lots, 0)
	}
	return order(api.Buy, 100*l.lots, 0)
}

func (l leg) limit() *api.OrderRequest {
	request := l.request()
	request.Type, request.LimitPrice = api.Limit, price(l.price)
	return request
}

// trader sets up an account with options on ABC and asks for verdicts.
type trader struct {
	*risk.Account
	t testing.TB
}

func holding(t testing.TB, legs ...leg) trader {
	a := account()
	for _, l := range legs {
		side := api.Long
		if l.lots < 0 {
			side = api.Short
		}
		a.Positions = append(a.Positions, risk.Position{
			Class: api.Option, Option: l.market().Instrument.Option, Position: api.Position{
				PositionID: l.symbol, Symbol: l.symbol, Side: side,
				Quantity: l.units().Abs(), AveragePrice: *price(l.price), CurrentPrice: *price(l.price),
			},
		})
	}
	return trader{a, t}
}

func (a trader) halt() { a.EntryBlocks.Add("halt", "trading is halted") }

func (a trader) planned(o *risk.Order, err error) *risk.Order {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
	return o
}

func (a trader) place(l leg, request *api.OrderRequest) risk.Result {
	return a.Check(a.planned(a.Plan(l.market(), request)))
}

func (a trader) placeLegs(request *api.OrderRequest, legs ...leg) risk.Result {
	var markets []risk.Market
	for _, l := range legs {
		markets = append(markets, l.market())
		request.Legs = append(
			request.Legs,
			api.Leg{Symbol: l.symbol, Side: l.request().Side, Quantity: l.units().Abs()},
		)
	}
	return a.Check(a.planned(a.PlanLegs(markets, request)))
}

func atMarket() *api.OrderRequest { return &api.OrderRequest{Type: api.Market} }

// rest adds a working order without checking it.
func (a trader) rest(l leg, request *api.OrderRequest) *risk.WorkingOrder {
	o := a.planned(a.Plan(l.market(), request))
	a.Orders = append(a.Orders, risk.WorkingOrder{
		ID: fmt.Sprint(
			len(a.Orders),
		),
		OrderParams: o.OrderParams,
		Closes:      o.Closes,
		Outstanding: o.Quantity,
		Trades:      o.OptionTrades(),
	})
	return &a.Orders[len(a.Orders)-1]
}

func (a trader) setStop(l leg, stop float64) risk.Result {
	p := a.Position(l.symbol)
	return a.CheckBracket(p, risk.PlanBracket(l.market(), p, api.Exits{StopLoss: price(stop)}))
}

// expect checks a verdict, and that the violations give each amount.
func (a trader) expect(result risk.Result, want string, amounts ...string) {
	a.t.Helper()
	if got := verdict(result); got != want {
		a.t.Errorf("got %q, want %q: %v", got, want, result.Violations)
	}
	for _, amount := range amounts {
		if !strings.Contains(fmt.Sprint(result.Violations), amount) {
			a.t.Errorf("%v does not give %s", result.Violations, amount)
		}
	}
}

func stopOrder(l leg, level float64) *api.OrderRequest {
	request := l.request()
	request.Type, request.StopPrice = api.Stop, price(level)
	return request
}

func TestBuyingBackANakedShortExcusesNoOtherLeg(t *testing.T) {
	a := holding(t, leg{-5, "MAR C100", 2}, leg{5, "MAR C105", 0.5}, leg{5, "MAR C120", 0.1}, leg{-1, "MAR P80", 0.1})
	a.Limits.AllowNakedOptions = true
	a.halt()
	put := leg{1, "MAR P80", 0.1}
	// The 100/120 spreads that are left can lose 5 × (2,000 − 190).
	a.expect(a.placeLegs(atMarket(), put, leg{-5, "MAR C105", 0.5}), "halt maxRiskPct", "9050.00")
	a.expect(a.place(put, put.request()), "exit")
}

func TestAMarketOrderOfClosingLegsDisplacesRestingExits(t *testing.T) {
	a := holding(t, leg{-3, "APR C80", 16.2}, leg{3, "APR C95", 4})
	resting := a.rest(leg{1, "APR C80", 16.2}, stopOrder(leg{lots: 1}, 19))
	a.halt()
	all := []leg{{3, "APR C80", 16.2}, {-3, "APR C95", 4}}
	a.expect(a.placeLegs(atMarket(), all...), "exit")
	const contested = "other orders are already closing"
	limit := &api.OrderRequest{Type: api.Limit, LimitPrice: price(12.2)}
	if result := a.placeLegs(limit, all...); !strings.Contains(fmt.Sprint(result.Violations), contested) {
		t.Errorf("a limit order displaced an exit: %v", result)
	}
	resting.InFlight = true
	if result := a.placeLegs(atMarket(), all...); !strings.Contains(fmt.Sprint(result.Violations), contested) {
		t.Errorf("an exit in flight was displaced: %v", result)
	}
}

func TestAStopOnAProtectivePutIsAnEntry(t *testing.T) {
	put := leg{1, "MAR P95", 1}
	a := holding(t, put)
	holdsShares(a.Account)
	a.halt()
	a.expect(a.setStop(put, 0.5), "halt")
	a.expect(a.place(put, stopOrder(leg{lots: -1}, 0.5)), "halt")
	a.Position("shares").StopLoss = price(96)
	a.expect(a.setStop(put, 0.5), "exit")
}

func TestTheLossDownToAStopCounts(t *testing.T) {
	// Together they lose at most 600. With the stop: 300 on the spread, and 400 as the put falls from 8 to 4.
	put := leg{1, "MAR P100", 8}
	a := holding(t, leg{1, "MAR C90", 6}, leg{-1, "MAR C95", 3}, put)
	a.Limits.MaxRiskPct = *price(0.65)
	a.expect(a.place(put, stopOrder(leg{lots: -1}, 4)), "maxRiskPct", "700.00")
	a.expect(a.setStop(put, 4), "maxRiskPct", "700.00")

	// Together they cost 3,150 and pay at least 2,500. With the stop: the put's 550, and 1,800 on the call.
	call := leg{1, "MAR C80", 26}
	a = holding(t, leg{1, "MAR P105", 5.5})
	bid := a.rest(call, call.limit())
	a.Approval = &risk.Approval{}
	change := &api.ModifyOrderRequest{Exits: api.Exits{StopLoss: price(8)}}
	a.Limits.MaxRiskPct = number(5)
	a.expect(a.CheckChange(a.planned(risk.PlanChange(call.market(), bid, change))), "needs approval")
}

func TestAStopOnPremiumThatCouldAllBeLostIsAnExit(t *testing.T) {
	call := leg{10, "MAR C100", 5}
	for _, a := range []trader{holding(t, call), holding(t, call, leg{10, "MAR P95", 2})} {
		a.halt()
		a.expect(a.setStop(call, 0.01), "exit")
		a.expect(a.place(call, stopOrder(leg{lots: -10}, 0.01)), "exit")
	}
}

func TestAStopMayFireBeforeAnEntryFills(t *testing.T) {
	more := leg{3, "MAR C90", 10}
	a := holding(t, leg{1, "MAR C90", 10}, leg{1, "MAR P80", 0.5})
	a.Position("MAR C90").StopLoss = price(9)
	a.expect(a.place(more, more.request()), "entry")               // 4 × 100 to the stop
	a.expect(a.place(more, more.limit()), "maxRiskPct", "3050.00") // both premiums, once the stop has gone
}

func TestEntriesMayFillWhileATargetDoesNot(t *testing.T) {
	hedge, short := leg{1, "MAR P120", 20}, leg{-1, "APR P120", 21}
	a := holding(t)
	a.Limits.AllowNakedOptions, a.Limits.MaxPositionPct = true, number(4)
	a.rest(hedge, hedge.limit())
	request := short.limit()
	request.TakeProfit = price(10)
	// The put that expires first is no cover: its 2,000, and 20% of 12,000.
	a.expect(a.place(short, request), "maxPositionPct", "4400.00")
}

func TestEachExpirationLosesItsOwnWorst(t *testing.T) {
	// The puts cost 2 × 1,000 + 200 − 3 × 550 = 550 and pay at least 0. Without
	// one 100/105 spread they cost 900 and pay at least 0, and the calls add 300 each.
	puts := []leg{{-3, "MAR P105", 5.5}, {2, "MAR P110", 10}, {1, "MAR P100", 2}}
	for _, calls := range [][]leg{{{3, "APR C110", 1}}, {{3, "APR C110", 1}, {1, "MAY C120", 3}}} {
		a := holding(t, append(calls, puts...)...)
		a.halt()
		a.expect(a.placeLegs(atMarket(), leg{1, "MAR P105", 5.5}, leg{-1, "MAR P100", 2}), "halt")
	}
}

func TestHundredsOfRestingOrdersAllCount(t *testing.T) {
	short := leg{-1, "MAR C105", 2}
	a := holding(t, leg{301, "MAR C110", 0.5})
	a.Limits.MaxPositionPct = number(1000)
	for range 300 {
		a.rest(short, short.limit())
	}
	a.expect(a.place(short, short.limit()), "maxRiskPct", "105350.00") // 301 × 350
}

// BenchmarkCheckWithRestingOrders checks one more order among ten contracts of two expirations.
func BenchmarkCheckWithRestingOrders(b *testing.B) {
	var legs []leg
	for i := range 5 {
		legs = append(legs, leg{-1, fmt.Sprint("MAR C", 90+5*i), 2}, leg{100, fmt.Sprint("APR C", 92+5*i), 3})
	}
	for _, orders := range []int{0, 3, 6, 30, 300} {
		a := holding(b, legs...)
		for i := range orders {
			a.rest(legs[i%len(legs)], legs[i%len(legs)].limit())
		}
		b.Run(fmt.Sprint(orders), func(b *testing.B) {
			for b.Loop() {
				a.place(legs[0], legs[0].limit())
			}
		})
	}
}
