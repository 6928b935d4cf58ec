package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const analyze = "analyze_portfolio"

// closesFrom is a file of daily bars from Monday 8 January 2024, with no splits or dividends.
func closesFrom(closes ...string) string {
	for i := range closes {
		closes[i] += ",0,1"
	}
	return barsWith(actionColumns, closes...)
}

const actionColumns = "dividend amount,split coefficient"

func storeRows(t *testing.T, s *server, portID string, rows ...string) {
	t.Helper()
	s.tool(t, addTo, fmt.Sprintf(`{"new":true,"portID":%q,"items":[%s]}`, portID, strings.Join(rows, ","))).ok()
}

func (r reply) warnsOf(t *testing.T, words ...string) reply {
	t.Helper()
	contains(t, fmt.Sprint(r.at("warnings")), words...)
	return r
}

func TestAPortfolioAgainstAWorkedExample(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	// UP returns +10%, −10%, +10% and 0: it splits 2-for-1 on the third day, and pays 1.089 on the fifth.
	writeFile(t, data, "UP.csv",
		barsWith(actionColumns, "200,0,1", "220,0,1", "99,0,2", "108.9,0,1", "107.811,1.089,1"))
	writeFile(t, data, "HALF.csv", closesFrom("100", "105", "99.75", "104.7375", "104.7375")) // half of each move
	writeFile(t, data, "PENCE.csv", closesFrom("250", "250", "250", "250", "250"))
	writeFile(t, data, "YEN.csv", closesFrom("900", "900", "900", "900", "900"))
	writeFile(t, data, "GBPUSD.csv", closesFrom("1.2", "1.2", "1.2", "1.2", "1.2"))
	config := writeConfig(t, "instruments: {PENCE: {currency: GBX}, YEN: {currency: JPY}}")
	s := start(t, "serve", "--enable-write", "--data", data, "--config", config)

	// 5 shares as they were bought and 10 as they are now make 20, worth 2,156.22. As much again is in cash.
	storeRows(t, s, "main", `{"sym":"UP","qty":5,"paid":200,"comm":6.22,"purchaseDate":"2024-01-08"}`,
		`{"sym":"up","qty":10,"paid":110,"purchaseDate":"2024-01-09"}`, `{"sym":"$CASH","qty":2156.22}`)
	// Its returns are then 5%, −5%, 5% and 0, whose sample variance is 0.006875 ÷ 3, with 365.25 of them a year.
	s.tool(t, analyze, `{"portID":"main","benchmark":"UP"}`).ok().shows(object{
		"currency": "USD", "value": 4312.44, "cash": 2156.22, "holdings.0.quantity": 20, "holdings.0.weightPct": 50,
		"holdings.0.gain": 50, "holdings.0.dividends": 21.78, "totalReturnPct": 3.408, "holdings.0.riskSharePct": 100,
		"holdings.1": nil, "risk.from": "2024-01-08", "risk.to": "2024-01-12", "risk.returns": 4,
		"risk.returnPct": 4.7375, "risk.maxDrawdownPct": 5, "risk.volatilityPct": 91.4894,
		"risk.valueAtRiskPct": 4.25, "risk.valueAtRisk": 183.28, // 15% of the way from −5% to 0
		"risk.benchmark.beta": 0.5, "risk.benchmark.returnPct": 8.9,
	}).warnsOf(t, "UP is from before a split", "only 4 returns")

	// 10,781.10 long and 10,473.75 short, which moves half as much: the risk is 10,781.10 − 5,236.875 of UP.
	storeRows(t, s, "pair", `{"sym":"UP","qty":100}`, `{"sym":"HALF","qty":-100,"paid":110}`,
		`{"sym":"PENCE","qty":1000,"paid":200}`, `{"sym":"$CASH:GBP","qty":5000}`)
	s.tool(t, analyze, `{"portID":"pair","targets":{"UP":-10,"HALF":50,"PENCE":20}}`).ok().shows(object{
		"value": 9307.35, "cash": 6000, "holdings.0.gain": nil, "holdings.1.value": -10473.75,
		"holdings.1.gain":  526.25,
		"holdings.2.value": 3000, "holdings.2.gain": 600, "holdings.2.priceCurrency": "GBX", "gain": 1126.25,
		"holdings.0.riskSharePct": 194.4564, "holdings.1.riskSharePct": -94.4564, "holdings.2.riskSharePct": 0,
		"risk.mostCorrelated.0.correlation": 1, "risk.mostCorrelated.1": nil,
		"orders.0.side": "sell", "orders.0.quantity": 100, "orders.1.symbol": "PENCE", "orders.1.quantity": 380,
		"orders.2.side": "sellShort", "orders.2.quantity": 8, "orders.3.side": "buyToCover", "orders.3.quantity": 100,
		"orders.4.side": "buy", "orders.4.quantity": 44, "orders.5": nil,
	}).warnsOf(t, "gain leaves out UP")
	s.tool(t, analyze, `{"portID":"pair","currency":"gbp"}`).ok().shows(object{"currency": "GBP", "cash": 5000})

	storeRows(t, s, "gaps", `{"sym":"UP","qty":10}`, `{"sym":"GONE","qty":5}`, `{"sym":"YEN","qty":5}`,
		`{"sym":"HALF"}`)
	s.tool(t, analyze, `{"portID":"gaps","targets":{"UP":50}}`).ok().shows(object{
		"value": 1078.11, "holdingCount": 1, "orders": nil,
		"unpriced.0.symbol": "HALF", "unpriced.1.symbol": "GONE", "unpriced.2.symbol": "YEN",
	}).warnsOf(t, "HALF, GONE, YEN", "No orders were planned")

	s.tool(t, analyze, `{"portID":"main","targets":{"UP":60,"HALF":50}}`).fails(400, "invalid_argument", "110%")
	s.tool(t, analyze, `{"portID":"main","accountKey":"paper"}`).fails(400, "invalid_argument", "not both")
	s.tool(t, analyze, `{"portID":"main","benchmark":"GONE"}`).fails(404, "unknown_symbol", "benchmark")
}

func TestHistoriesThatEndYearsApartAreAlignedOrNamed(t *testing.T) {
	t.Parallel()
	data, long := t.TempDir(), "date,open,high,low,close\n"
	for day := range 800 { // from 8 January 2024
		date := time.Date(2024, 1, 8+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		long += date + strings.Repeat(fmt.Sprint(",", 100+10*(day%2)), 4) + "\n"
	}
	writeFile(t, data, "LONG.csv", long)
	writeFile(t, data, "OLD.csv", closesFrom("10", "11", "10", "11"))
	s := start(t, "serve", "--enable-write", "--data", data)
	storeRows(t, s, "old", `{"sym":"OLD","qty":1}`)
	s.tool(t, analyze, `{"portID":"old","benchmark":"LONG"}`).ok().
		shows(object{"risk.benchmark.beta": 1, "risk.benchmark.to": "2024-01-11"})
	storeRows(t, s, "both", `{"sym":"OLD","qty":10}`, `{"sym":"LONG","qty":1}`)
	s.tool(t, analyze, `{"portID":"both"}`).ok().shows(object{
		"value": 220, "risk.leftOut.0.symbol": "OLD", "risk.returns": 365, "risk.maxDrawdownPct": 9.0909,
	}).warnsOf(t, "OLD (2024-01-1", "worth 110.00")
}

func TestRebalancingAnAccountSendsNothingAndKeepsToItsLimits(t *testing.T) {
	t.Parallel()
	data := writeLastCloses(t, map[string]float64{"AAA": 100, "BBB": 70, "CCC": 30, "DDD": 10})
	config := writeConfig(t,
		"accounts: [{key: paper, driver: paper, limits: {maxPositionPct: 90, maxOpenPositions: 2}}]")
	s := start(t, "serve", "--enable-write", "--data", data, "--config", config)
	s.tool(t, "place_order", `{"symbol":"AAA","side":"buy","quantity":800}`).ok()
	s.tool(t, "place_order", `{"symbol":"BBB","side":"buy","quantity":100}`).ok()
	// CCC needs the cash and the place that the sale of AAA frees. DDD would be a third position.
	plan := s.tool(t, analyze, `{"accountKey":"paper","targets":{"BBB":10,"CCC":80,"DDD":1}}`).ok().shows(object{
		"value": 100_000, "cash": 13_000, "holdings.0.weightPct": 80, "holdings.0.gain": 0,
		"orders.0.symbol": "AAA", "orders.0.side": "sell", "orders.0.quantity": 800,
		"orders.1.symbol": "CCC", "orders.1.quantity": 2666, "orders.1.refused": nil,
		"orders.2.symbol": "BBB", "orders.2.quantity": 42, "orders.2.refused": nil,
	}).warnsOf(t, "would refuse an order in DDD")
	contains(t, fmt.Sprint(plan.at("orders.3.refused")), "maxOpenPositions")
	s.tool(t, "get_orders", "{}").ok().shows(object{"orders.2": nil})
	for i := range 4 {
		order := plan.at(fmt.Sprint("orders.", i))
		placed := s.tool(t, "place_order", object{
			"symbol": dig(order, "symbol"), "side": dig(order, "side"), "quantity": dig(order, "quantity"),
		})
		if filled := placed.at("status") == "filled"; filled != (dig(order, "refused") == nil) {
			t.Errorf("%v was answered with %s", order, placed.body)
		}
	}
}

func TestNetGreeksAgreeWithTheChain(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write")
	spread := s.tool(t, "suggest_option_trade", `{"symbol":"DEMO-STOCK","strategy":"BULL_CALL_SPREAD","lots":2}`).ok()
	s.tool(t, "place_order", object{"legs": spread.at("legs")}).ok()
	valued := s.tool(t, analyze, "{}").ok().shows(object{"greeks.0.underlying": "DEMO-STOCK", "greeks.1": nil})
	for _, greek := range []string{"delta", "gamma", "theta", "vega"} {
		long, short := spread.at("contracts.0."+greek).(float64), spread.at("contracts.1."+greek).(float64)
		// The demo market moves between the calls.
		if got := valued.at("greeks.0." + greek).(float64); math.Abs(got-200*(long-short)) > 200*math.Abs(long)/20 {
			t.Errorf("%s is %v, and the legs' are %v and %v", greek, got, long, short)
		}
	}
}

func TestAValuationNeedsTheScopeOfWhatItReads(t *testing.T) {
	t.Parallel()
	keys := newKeyring(t)
	investor := []string{"X-API-Key", keys.create("investor", "--scopes", "MarketData,PortfoliosRead,PortfoliosWrite")}
	trader := []string{"X-API-Key", keys.create("trader", "--scopes", "MarketData,AccountsRead")}
	s := start(t, "serve", "--enable-write", "--keys", keys.path)
	rows := []string{`{"sym":"DEMO-STOCK","qty":1}`}
	for i := range 300 {
		rows = append(rows, fmt.Sprintf(`{"sym":"DEMO-NONE-%d","qty":1}`, i))
	}
	s.tool(t, addTo, `{"new":true,"portID":"main","items":[`+strings.Join(rows, ",")+`]}`, investor...).ok()
	s.tool(t, analyze, `{"portID":"main"}`, trader...).fails(403, "forbidden", "PortfoliosRead")
	s.tool(t, analyze, `{"accountKey":"paper"}`, investor...).fails(403, "forbidden", "AccountsRead")
	s.tool(t, analyze, `{}`, investor...).fails(403, "forbidden", "AccountsRead")
	s.tool(t, analyze, `{}`, trader...).ok().shows(object{"value": 100_000, "holdings": []any{}})
	s.tool(t, analyze, `{"portID":"main"}`, investor...).ok().warnsOf(t, "and 295 more", "was cut")
	forAPage := s.tool(t, analyze, `{"portID":"main"}`, append(investor, "X-Tickside-Cut-Warning", "omit")...).ok()
	omits(t, forAPage.warnsOf(t, "and 295 more").body, "was cut")
	contains(t, forAPage.body, `"truncated":`)
}

func TestAValuationOfHundredsOfHoldingsIsCutAndSaysSo(t *testing.T) {
	t.Parallel()
	data, targets := t.TempDir(), object{}
	var rows []string
	for i := range 200 {
		symbol := fmt.Sprint("S", i)
		writeFile(t, data, symbol+".csv", closesFrom("100", fmt.Sprint(101+i%7), fmt.Sprint(95+i%11), "100"))
		rows, targets[symbol] = append(rows, fmt.Sprintf(`{"sym":%q,"qty":%d,"paid":90}`, symbol, i+1)), 0.5
	}
	s := start(t, "serve", "--enable-write", "--data", data)
	storeRows(t, s, "wide", rows...)
	for _, arguments := range []object{{"portID": "wide"}, {"portID": "wide", "targets": targets}} {
		got := s.tool(t, analyze, arguments).ok().shows(object{
			"value": 100 * 200 * 201 / 2, "holdingCount": 200, "holdings.0.symbol": "S199", "holdings.9.symbol": "S190",
		}).warnsOf(t, "was cut")
		contains(t, fmt.Sprint(got.at("truncated")), "of 200 holdings")
		if len(got.body) >= 10_000 {
			t.Errorf("the reply has %d bytes", len(got.body))
		}
	}
	s.tool(t, analyze, `{"portID":"wide","limit":200}`).ok().
		shows(object{"holdings.199.symbol": "S0", "truncated": nil})
}

func TestAStoredOptionIsInWholeContractsAndItsValueIsNotSpent(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write")
	option := s.tool(t, "suggest_option_trade",
		`{"symbol":"DEMO-STOCK","strategy":"SHORT_PUT"}`).ok().at("legs.0.symbol")
	const cash = `{"sym":"$CASH","qty":1000}`
	storeRows(t, s, "contracts", cash, fmt.Sprintf(`{"sym":%q,"qty":2}`, option))
	valued := s.tool(t, analyze,
		`{"portID":"contracts"}`).ok().shows(object{"value": 1000, "unpriced.0.symbol": option})
	contains(t, fmt.Sprint(valued.at("unpriced.0.reason")), "a qty of 200")

	storeRows(t, s, "units", cash, fmt.Sprintf(`{"sym":%q,"qty":1000}`, option))
	s.tool(t, analyze, `{"portID":"units","targets":{"DEMO-STOCK":100}}`).fails(400, "invalid_argument", "leave only")
	s.tool(t, analyze, object{"portID": "units", "targets": object{"DEMO-STOCK": 100, option.(string): 0}}).ok().
		shows(object{"orders.0.side": "sell", "orders.0.quantity": 1000, "orders.1.symbol": "DEMO-STOCK"})
}

func TestAForeignGainIncludesTheCurrencysMove(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	writeFile(t, data, "PENCE.csv", closesFrom("200", "210", "220"))
	writeFile(t, data, "GBPUSD.csv", closesFrom("1.5", "1.4", "1.25"))
	writeFile(t, data, "YEN.csv", closesFrom("1000", "1000", "1000"))
	writeFile(t, data, "USDJPY.csv", closesFrom("100", "110", "125"))
	config := writeConfig(t, "instruments: {PENCE: {currency: GBX}, YEN: {currency: JPY}}")
	s := start(t, "serve", "--enable-write", "--data", data, "--config", config)
	for i, example := range []struct {
		row  string
		gain float64
	}{
		{`"sym":"PENCE","qty":1000,"paid":200`, -250}, // £2,000 cost $3,000, and £2,200 is worth $2,750
		{`"sym":"YEN","qty":100,"paid":1000`, -200},   // ¥100,000 cost $1,000, and is worth $800
		{`"sym":"USDJPY","qty":1000,"paid":100`, 200}, // a leveraged profit of ¥25,000
	} {
		id := fmt.Sprint("p", i)
		storeRows(t, s, id, `{"purchaseDate":"2024-01-08",`+example.row+`}`)
		s.tool(t, analyze, object{"portID": id, "currency": "USD"}).ok().shows(object{"gain": example.gain})
	}
	storeRows(t, s, "undated", `{"sym":"PENCE","qty":1000,"paid":200}`)
	s.tool(t, analyze, `{"portID":"undated","currency":"USD"}`).ok().shows(object{"gain": 250}).
		warnsOf(t, "leaves out the currency's own move")
}

func TestAnOptionsCostMayBeThatOfAContract(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write")
	option := s.tool(t, "suggest_option_trade",
		`{"symbol":"DEMO-STOCK","strategy":"SHORT_PUT"}`).ok().at("legs.0.symbol")
	yesterday := time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly)
	closed := s.tool(t, "get_history", object{"symbol": option, "timeframe": "1D", "end": yesterday, "limit": 1}).
		ok().at("bars.0.close").(float64)
	for i, example := range []struct {
		paid, cost float64
		date       string
	}{{closed, 100 * closed, yesterday}, {100 * closed, 100 * closed, yesterday}, {5, 500, ""}, {2500, 2500, ""}} {
		id := fmt.Sprint("p", i)
		storeRows(t, s, id,
			fmt.Sprintf(`{"sym":%q,"qty":100,"paid":%.2f,"purchaseDate":%q}`, option, example.paid, example.date))
		got := s.tool(t, analyze, object{"portID": id}).ok()
		assert.InDelta(t, example.cost, got.at("value").(float64)-got.at("gain").(float64), 0.011, got.body)
	}
}

func TestAPortfoliosCashIsNotQuotedOrTraded(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write")
	storeRows(t, s, "mine", `{"sym":"DEMO-STOCK","qty":10},{"sym":"$CASH","qty":500},{"sym":"$cash:EUR","qty":500}`)
	s.tool(t, "get_quote", `{"portID":"mine"}`).ok().shows(object{"quotes.0.symbol": "DEMO-STOCK", "missing.0": nil})
	s.tool(t, "run_backtest", `{"spec":{"data":{"portID":"mine","timeframe":"1D","start":"2024-01-01"},
		"long":{"entry":"close > 0"}}}`).ok().shows(object{"openPosition.symbol": "DEMO-STOCK"})
}
