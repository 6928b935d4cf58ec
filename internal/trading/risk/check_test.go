package risk_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/risk"
)

var now = time.Date(2030, 1, 7, 15, 0, 0, 0, time.UTC)

// account has 100,000 of equity and the default limits: 2,000 at risk and 25,000 in one position.
func account() *risk.Account {
	balances := api.Balances{Currency: "USD", Equity: number(100_000), Available: number(100_000)}
	return &risk.Account{Now: now, Balances: balances, Limits: risk.DefaultLimits()}
}

// stock is ABC at 100.
func stock() risk.Market {
	one := number(1)
	return risk.Market{
		Instrument: api.Instrument{Symbol: "ABC", AssetClass: api.Stock, Tick: one, Step: one, Leverage: one},
		Quote:      api.Quote{Bid: number(100), Ask: number(100), Timestamp: now},
		Rate:       one,
	}
}

// order is a market order. A stop of 0 is none.
func order(side api.Side, quantity, stop int64) *api.OrderRequest {
	request := &api.OrderRequest{Side: side, Type: api.Market, Size: api.Size{Quantity: new(number(quantity))}}
	if stop != 0 {
		request.StopLoss = new(number(stop))
	}
	return request
}

// holdsShares is 100 ABC bought at 100.
func holdsShares(a *risk.Account) {
	a.Positions = append(a.Positions, risk.Position{Class: api.Stock, Margin: number(10_000), Position: api.Position{
		PositionID: "shares", Symbol: "ABC", Side: api.Long,
		Quantity: number(100), AveragePrice: number(100), CurrentPrice: number(100),
	}})
}

func holdsCoveredCall(a *risk.Account) {
	holdsShares(a)
	call := &api.OptionTerms{Underlying: "ABC", Type: api.Call, Strike: number(110), Expiration: "2030-02-15"}
	a.Positions = append(a.Positions, risk.Position{Class: api.Option, Option: call, Position: api.Position{
		PositionID: "call", Symbol: "ABC110C", Side: api.Short,
		Quantity: number(100), AveragePrice: number(1), CurrentPrice: number(1),
	}})
}

func halted(a *risk.Account) {
	holdsShares(a)
	a.EntryBlocks.Add("halt", "trading is halted")
}

// bids has a working order for 200 ABC at 90, which is 18,000.
func bids(a *risk.Account) {
	a.Orders = []risk.WorkingOrder{{ID: "bid", Outstanding: number(200), OrderParams: api.OrderParams{
		Symbol: "ABC", Side: api.Buy, Type: api.Limit, Quantity: number(200), LimitPrice: new(number(90)),
	}}}
}

func verdict(result risk.Result) string {
	var rules []string
	for _, violation := range result.Violations {
		rules = append(rules, violation.Rule)
	}
	switch {
	case rules != nil:
		return strings.Join(rules, " ")
	case result.NeedsApproval:
		return "needs approval"
	case result.AddsRisk:
		return "entry"
	}
	return "exit"
}

func TestOrdersAreCheckedAgainstAPlainAccount(t *testing.T) {
	flat := func(*risk.Account) {}
	live := func(a *risk.Account) { a.Live = true }
	later := func(a *risk.Account) { a.Now = now.Add(61 * time.Second) }
	for _, c := range []struct {
		name    string
		setUp   func(*risk.Account)
		request *api.OrderRequest
		want    string
	}{
		{"200 × 10 to the stop is 2,000", flat, order(api.Buy, 200, 90), "entry"},
		{"201 × 10 to the stop is 2,010", flat, order(api.Buy, 201, 90), "maxRiskPct"},
		{"the stop also covers the 100 held", holdsShares, order(api.Buy, 101, 90), "maxRiskPct"},
		{"18,000 on order and 7,000 more", bids, order(api.Buy, 70, 0), "entry"},
		{"18,000 on order and 7,100 more", bids, order(api.Buy, 71, 0), "maxPositionPct"},
		{"a stop above a purchase", flat, order(api.Buy, 1, 101), "stopSide"},
		{"a quote of 61 seconds ago", later, order(api.Buy, 1, 0), "maxQuoteAgeSeconds"},
		{"real money with no stop", live, order(api.Buy, 1, 0), "requireStop"},
		{"real money with a stop", live, order(api.Buy, 1, 90), "needs approval"},
		{"an entry in a halt", halted, order(api.Buy, 1, 0), "halt"},
		{"an exit in a halt", halted, order(api.Sell, 100, 0), "exit"},
		{"selling a call's cover", holdsCoveredCall, order(api.Sell, 1, 0), "allowNakedOptions"},
	} {
		a := account()
		c.setUp(a)
		planned, err := a.Plan(stock(), c.request)
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		for range 2 { // a check changes neither the order nor the account
			if got := verdict(a.Check(planned)); got != c.want {
				t.Errorf("%s: got %q, want %q", c.name, got, c.want)
			}
		}
	}
}

func TestAnOrderIsSizedByItsRisk(t *testing.T) {
	a := account()
	request := order(api.Buy, 0, 93)
	request.Size = api.Size{RiskPct: new(number(1))}
	planned, err := a.Plan(stock(), request)
	if err != nil {
		t.Fatal(err)
	}
	// 1% of 100,000 ÷ 7 to the stop is 142.9, so 142 shares, which risk 994 and cost 14,200.
	got := a.Preview(planned)
	if !got.Passed || got.Quantity.String() != "142" || got.Risk.String() != "994" || got.Margin.String() != "14200" {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyAWiderStopAddsRisk(t *testing.T) {
	for stop, want := range map[int64]string{95: "exit", 80: "entry", 79: "maxRiskPct", 100: "stopSide"} {
		a := account()
		holdsShares(a)
		held := a.Position("shares")
		held.StopLoss = new(number(90))
		changed := risk.PlanBracket(stock(), held, api.Exits{StopLoss: new(number(stop))})
		if got := verdict(a.CheckBracket(held, changed)); got != want {
			t.Errorf("100 shares bought at 100, stop from 90 to %d: got %q, want %q", stop, got, want)
		}
	}
}

func TestAnOldPriceSaysWhenTheMarketOpens(t *testing.T) {
	a, market := account(), stock()
	market.Instrument.Calendar = "XNYS"
	a.Now = time.Date(2030, 1, 12, 15, 0, 0, 0, time.UTC) // a Saturday
	planned, err := a.Plan(market, order(api.Buy, 1, 0))
	if err != nil {
		t.Fatal(err)
	}
	const want = "the market is closed, and next opens on Monday 2030-01-14 at 09:30 in America/New_York " +
		"(2030-01-14T14:30:00Z), unless that is a holiday"
	if got := a.Check(planned).Violations; len(got) != 1 || !strings.HasSuffix(got[0].Message, want) {
		t.Errorf("got %+v", got)
	}
}
