package e2e

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func (a assistant) backtest(arguments object) any {
	a.t.Helper()
	return a.gets("run_backtest", arguments, nil)
}

// Run three configs with costs, rank them by Sharpe, and read the best one's report the next day.
func TestAnAssistantComparesStrategies(t *testing.T) {
	t.Parallel()
	dir, state := t.TempDir(), t.TempDir()
	for name, fast := range map[string]int{"mine-a.yaml": 5, "mine b.yaml": 10, "mine-c.yaml": 15} {
		writeFile(t, dir, name, asJSON(t, smaCross("", "", object{
			"data": object{"symbol": "DEMO-GOLD", "timeframe": "1D", "from": "2020-01-01", "to": "2023-12-31"},
			"indicators": object{
				"fast": object{"type": "sma", "length": fast}, "slow": object{"type": "sma", "length": 20},
			},
			"costs": object{"commissionPct": 0.1, "spread": 0.3},
		})))
	}
	writeFile(t, dir, "broken.yaml", "stop_loss: 2\n")
	open := func() assistant {
		return connectAssistant(t, &sdk.CommandTransport{
			Command: command(t, "mcp", "--configs", dir, "--state-dir", state),
		})
	}
	today := open()
	sameJSON(t, "the templates",
		column(dig(today.seen(today.ListResourceTemplates(t.Context(), nil)), "resourceTemplates"), "uriTemplate"),
		[]any{"config://configs/{name}", "backtest://results/{id}"})

	var results []any
	for _, uri := range today.uris() {
		if strings.Contains(uri.(string), "/mine") {
			contains(t, today.read(uri.(string)), "commissionPct")
		}
	}
	for name := range strings.Lines(today.read("config://configs")) {
		if strings.HasPrefix(name, "mine") {
			results = append(results, today.backtest(object{"config": strings.TrimSpace(name)}))
		}
	}
	slices.SortFunc(results, func(a, b any) int {
		return cmp.Compare(dig(b, "summary.sharpe").(float64), dig(a, "summary.sharpe").(float64))
	})
	if len(results) != 3 || dig(results, "0.summary.commission") == 0.0 ||
		dig(results, "0.summary.buyAndHoldPct") == nil {
		t.Fatalf("the results are %v", results)
	}

	// A client without resources gets the same answer from one call.
	compared := today.backtest(object{"config": "*"})
	rows := dig(compared, "comparison").([]any)
	hasValues(t, compared, object{"id": dig(rows, "0.id"), "failed.0.config": "broken.yaml", "failed.1": nil})
	contains(t, dig(compared, "failed.0.reason").(string), "line 1", "stop_loss")
	mine := slices.DeleteFunc(rows, func(row any) bool { return dig(row, "builtIn") == true })
	sameJSON(t, "the ranking", column(mine, "id"), column(results, "id"))

	today.Close()
	tomorrow, best := open(), results[0]
	if !slices.Contains(tomorrow.uris(), dig(best, "resource")) ||
		strings.Count(tomorrow.read("backtest://results"), "\n") != 3+len(builtInConfigs) {
		t.Errorf("the reports are %v", tomorrow.uris())
	}
	sameJSON(t, "the report", decode(t, tomorrow.read("backtest://results/"+dig(best, "id").(string))),
		tomorrow.backtest(object{"config": dig(best, "name"), "maxTrades": 1000}))
}

func TestSidecarsShareReports(t *testing.T) {
	t.Parallel()
	dir := workedFolder(t)
	gateway := start(t, "gateway", "--gateway-token", contractToken, "--data", dir)
	sidecar := func(args ...string) *server {
		return start(t, append([]string{
			"serve", "--gateway", gateway.url, "--gateway-token", contractToken,
		}, args...)...)
	}
	first, second := sidecar("--configs", dir), sidecar()
	uri := first.tool(t, "run_backtest", object{"config": "worked"}).ok().at("resource").(string)
	first.kill()
	other := connectAssistant(t, &sdk.StreamableClientTransport{Endpoint: second.url + "/mcp"})
	checkWorkedBacktest(t, decode(t, other.read(uri)))
	if _, err := other.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: uri + "0"}); err == nil ||
		!strings.Contains(err.Error(), "no report") {
		t.Errorf("an unknown report gave %v", err)
	}
}

func TestConfigsAreListedWhileTheGatewayIsDown(t *testing.T) {
	t.Parallel()
	gateway := start(t, "gateway", "--gateway-token", contractToken)
	sidecar := start(t, "serve", "--gateway", gateway.url, "--gateway-token", contractToken, "--configs",
		workedFolder(t))
	gateway.kill()
	a := connectAssistant(t, &sdk.StreamableClientTransport{Endpoint: sidecar.url + "/mcp"})
	if uris := a.uris(); len(uris) != 2+len(builtInConfigs) { // with our own config, and the page for a chat
		t.Errorf("the resources are %v", uris)
	}
	contains(t, a.read("config://configs/worked"), workedConfig)
	if _, err := a.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: "backtest://results"}); err == nil ||
		!strings.Contains(err.Error(), "the gateway at") {
		t.Errorf("the list of reports gave %v", err)
	}
}

// 100 shares are bought at 100 and sold at 110, for a fee of 2 each way. 300 would pass the limit of 25% of equity.
func TestABacktestWithAccountKeyHasThatAccountsCostsAndLimits(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "ABC.csv", "date,open,high,low,close,volume\n2024-01-08,100,100,100,100,1\n"+
		"2024-01-09,100,100,100,100,3\n2024-01-10,110,110,110,110,2\n")
	s := start(t, "serve", "--data", dir,
		"--config", writeConfig(t, "accounts: [{key: mine, driver: paper, commissionPerOrder: 2}]"))
	test := func(account string, units int) reply {
		return s.tool(t, "run_backtest", object{"accountKey": account, "spec": object{
			"data": object{"symbol": "ABC", "timeframe": "1D"}, "size": object{"units": units},
			"long": object{"entry": "volume == 1", "exit": "volume == 3"}, "costs": object{"commissionPerOrder": 50},
		}})
	}
	test("mine", 100).ok().shows(object{"summary.netPnl": 996, "summary.commission": 4})
	refused := test("mine", 300).ok()
	refused.shows(object{"summary.trades": 0})
	contains(t, refused.body, "would refuse because of maxPositionPct: 1", "costs replace those under costs")
	test("other", 100).fails(404, "not_found", "mine")
}
