package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
)

// barsAtPrices is a file of daily bars, each at one price, from a date on.
func barsAtPrices(from string, prices ...float64) string {
	day, _ := time.Parse(time.DateOnly, from)
	text := "date,open,high,low,close,volume\n"
	for i, price := range prices {
		text += fmt.Sprintf("%s,%[2]v,%[2]v,%[2]v,%[2]v,100\n", day.AddDate(0, 0, i).Format(time.DateOnly), price)
	}
	return text
}

func TestAnAllocationInTwoCurrencies(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "AAA.csv", barsAtPrices("2024-01-30", 100, 100, 100, 110))
	writeFile(t, dir, "BBB.csv", barsAtPrices("2024-01-30", 40, 40, 40, 40))
	writeFile(t, dir, "LATER.csv", barsAtPrices("2024-03-04", 10, 11, 12))
	config := writeFile(t, t.TempDir(), "config.yaml", "instruments: {AAA: {currency: USD}, BBB: {currency: GBP}}")
	spec := decodeYAML[object](t, `{data: {timeframe: 1D, end: "2024-02-02"}, cash: 10000, benchmark: AAA,
  rebalance: {every: 1M, weights: {AAA: 60, BBB: 30, LATER: 10}}}`)

	noRate := start(t, "serve", "--data", dir, "--config", config).tool(t, "run_backtest", object{"spec": spec})
	contains(t, noRate.body, "BBB is priced in GBP", "GBPUSD.csv")

	writeFile(t, dir, "GBPUSD.csv", barsAtPrices("2024-01-29", 1.25, 1.25, 1.25, 1.25, 1.5))
	gateway := start(t, "gateway", "--gateway-token", "token", "--data", dir, "--config", config)
	// 60 of AAA gain 10 each. 3,000 dollars buy 60 of BBB, whose 2,400 pounds become worth 3,600.
	var first string
	for _, s := range []*server{
		start(t, "serve", "--data", dir, "--config", config),
		start(t, "serve", "--gateway", gateway.url, "--gateway-token", "token"),
	} {
		got := s.tool(t, "run_backtest", object{"spec": spec, "equity": 2}).ok()
		if got.at("summary.finalEquity") != 11200.0 || got.at("summary.benchmark.returnPct") != 10.0 ||
			got.at("currency") != "USD" || first != "" && got.body != first {
			t.Errorf("got %s", got.body)
		}
		got.shows(object{
			"equity.0.value": 10_000, "equity.1.value": 11_200, "equity.1.benchmark": 11_000, "equity.2": nil,
		})
		contains(t, got.body, "no bars in the range tested: 1 (LATER)")
		first = got.body
	}
}

func TestADemoSymbolDoesNotLendItsRateToARealOne(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "AAA.csv", barsAtPrices("2024-01-30", 100, 100, 100, 110))
	config := writeConfig(t, "instruments: {AAA: {currency: USD}}")
	spec := decodeYAML[object](t, `{currency: EUR, long: {entry: "close > 0"},
  data: {symbols: [DEMO-STOCK, AAA], timeframe: 1D, start: "2024-01-30", end: "2024-02-02"}}`)
	got := start(t, "serve", "--data", dir, "--config", config).tool(t, "run_backtest", object{"spec": spec})
	got.fails(422, "unsupported", "AAA is priced in USD", "EURUSD.csv")
}

func TestManySymbolsGiveASmallReply(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var items []object
	for i := range 150 {
		prices := make([]float64, 60)
		for day := range prices {
			prices[day] = float64(50 + (i+day*(1+i%5))%7)
		}
		symbol := fmt.Sprintf("S%03d", i)
		writeFile(t, dir, symbol+".csv", barsAtPrices("2024-01-01", prices...))
		items = append(items, object{"sym": symbol})
	}
	s := start(t, "serve", "--data", dir, "--enable-write")
	s.tool(t, "add_symbols_to_portfolio", object{"new": true, "portID": "all", "name": "All", "items": items}).ok()
	const strategy = `
params: {days: 3}
indicators: {weekly: {type: sma, length: 2, timeframe: 1W}, market: {type: series, source: close, symbol: S000}}
long: {entry: "close < weekly and market > 0", exit: "barsHeld >= days"}
size: {units: 1}
positions: {max: 40, priority: "-close"}
`
	byList := s.tool(t, "run_backtest", object{
		"spec": decodeYAML[object](t, "data: {portID: all, timeframe: 1D}"+strategy),
	}).ok()
	if len(byList.body) >= api.ModelReplyBytes || byList.at("summary.trades").(float64) < 300 {
		t.Errorf("%d bytes: %s", len(byList.body), byList.body)
	}
	contains(t, byList.body, "symbols has the first 20 of 150", `"symbol":"S0`)

	everything := s.tool(t, "run_backtest", object{
		"spec": decodeYAML[object](t, `data: {symbols: ["*"], timeframe: 1D}`+strategy),
	}).ok()
	if everything.at("summary.netPnl") != byList.at("summary.netPnl") {
		t.Errorf("* gave %s", everything.body)
	}
	unknown := s.tool(t, "run_backtest", object{
		"spec": decodeYAML[object](t, `data: {symbols: [S001, NOPE], timeframe: 1D}`+strategy),
	})
	if unknown.status != 400 || !strings.Contains(unknown.body, "NOPE") {
		t.Errorf("an unknown symbol gave %s", unknown.body)
	}
}

func TestABacktestTakesEverySymbolOfALargeFolder(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	for i := range api.MaxSymbols + 1 {
		writeFile(t, data, fmt.Sprintf("S%d.csv", i), dailyCloses(10, 11, 12))
	}
	// Each is bought at 10.5 and ends at 12.
	start(t, "serve", "--data", data).tool(t, "run_backtest", object{"spec": object{
		"data": object{"symbols": []string{"*"}, "timeframe": "1D"},
		"long": object{"entry": "true"}, "size": object{"units": 2},
	}}).ok().shows(object{"summary.netPnl": 3 * (api.MaxSymbols + 1)})
}
