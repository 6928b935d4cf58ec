package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
)

// jobAgent is a model that can call only the tools that its toolset lists.
type jobAgent struct {
	*mcpClient
	listed map[string]bool
}

func openJob(t *testing.T, toolsets string) jobAgent {
	t.Helper()
	t.Parallel()
	agent := jobAgent{openStdio(t, modernRevision, "--enable-write", "--toolsets", toolsets), map[string]bool{}}
	list := agent.ask("tools/list", nil)
	for _, tool := range list.rpcResult()["tools"].([]any) {
		agent.listed[dig(tool, "name").(string)] = true
	}
	if size := len(list.body); size >= 16_000 {
		t.Errorf("the list has %d bytes, want under 16000", size)
	}
	told := list.body + agent.ask("server/discover", nil).rpcResult()["instructions"].(string)
	for _, route := range api.Routes {
		// Of the names that are also ordinary words, only compute is used to refer to its tool.
		isDistinct := strings.Contains(route.Name, "_") || route.Name == api.Compute.Name
		if isDistinct && !agent.listed[route.Name] && regexp.MustCompile(`\b`+route.Name+`\b`).MatchString(told) {
			t.Errorf("the model is told of %s, which is not listed", route.Name)
		}
	}
	return agent
}

// do calls a listed tool with JSON arguments, and requires that its result has each of the texts.
func (a jobAgent) do(tool, arguments string, texts ...string) {
	a.t.Helper()
	result := a.call(tool, decode(a.t, arguments)).rpcResult()
	if !a.listed[tool] || result["isError"] == true {
		a.t.Fatalf("%s (listed: %t) gave %.500s", tool, a.listed[tool], asJSON(a.t, result))
	}
	contains(a.t, asJSON(a.t, result), texts...)
}

func TestTheAnalysisToolsetResearchesASymbol(t *testing.T) {
	a := openJob(t, "analysis")
	a.do("enum_symbols", `{"query":"STOCK"}`, "DEMO-STOCK")
	a.do("scan_market", `{"symbols":"DEMO-STOCK,DEMO-FX","rule":"close > 0","rankBy":"-rsi(14)"}`, `"matchCount":2`)
	a.do("list_indicators", `{"type":"macd"}`, "fast")
	a.do("compute", `{"symbol":"DEMO-STOCK","timeframe":"1D",`+
		`"indicators":{"rsi":true,"macd":{"fast":8},"slow":{"type":"ema","length":200}}}`, `"slow":[`)
	a.do("render_chart", `{"symbol":"DEMO-STOCK","timeframe":"1D"}`, "image/png")
	a.do("analyze_stock", `{"symbol":"DEMO-STOCK"}`, `"plan":`)
	a.do("save_trade_reflection", `{"symbol":"DEMO-STOCK","lesson":"Wait for the close."}`)
	a.do("recall_agent_memories", `{"situation":"close"}`, "Wait for the close.")

	contains(t, a.call("get_portfolio_symbols", object{"portID": "none"}).toolFails("not_found"),
		"add_symbols_to_portfolio is not in this connection's toolsets; the user can add the toolset workspace.")
}

func TestTheTradingToolsetOpensAndClosesATrade(t *testing.T) {
	a := openJob(t, "Trading")
	const order = `{"symbol":"DEMO-COIN","side":"buy","value":1000,"trail":{"percent":5},"breakEvenAtR":1,` +
		`"targets":[{"r":2,"percent":50}],"tags":"test","clientOrderID":"one"}`
	a.do("enum_trading_accounts", `{}`, `"mode":"paper"`)
	a.do("get_quote", `{"symbols":"DEMO-COIN"}`, `"bid":`)
	a.do("check_safety", order, `"passed":true`)
	a.do("place_order", order, `"status":"filled"`)
	a.do("modify_position", `{"symbol":"DEMO-COIN","removeTrail":true}`)
	a.do("get_positions", `{}`, `"protected":true`)
	a.do("close_position", `{"symbol":"DEMO-COIN","percent":50}`, `"status":"filled"`)
	a.do("get_events", `{"types":"fill"}`, `"side":"sell"`)
	a.do("flatten", `{}`, `"flat":true`)
}

func TestTheStrategiesToolsetTestsAndRunsAStrategy(t *testing.T) {
	a := openJob(t, "strategies")
	const spec = `"spec":{"data":{"symbol":"DEMO-STOCK","timeframe":"1D"},"size":{"percentEquity":10},` +
		`"long":{"entry":"crossover(ema(10), ema(30))","exit":"barsHeld >= 5"},"stop":{"percent":5}}`
	a.do("run_backtest", `{`+spec+`}`, "No costs were charged")
	a.do("run_backtest", `{"accountKey":"paper",`+spec+`}`, "Set the account's costs in the --config file")
	a.do("run_backtest", `{"spec":{"data":{"timeframe":"1D"},`+
		`"rebalance":{"every":"1M","weights":{"DEMO-001":60,"DEMO-002":40}}}}`, `"bySymbol":`)
	a.do("start_strategy", `{"runID":"cross",`+spec+`}`, `"status":"running"`)
	a.do("get_strategies", `{}`, `"runID":"cross"`)
	a.do("get_performance", `{"runID":"cross"}`, `"trades":0`)
	a.do("stop_strategy", `{"runID":"cross","flatten":true}`, `"status":"stopped"`)
}

func TestTheWorkspaceToolsetSetsUpAScreen(t *testing.T) {
	a := openJob(t, "workspace")
	a.do("add_symbols_to_portfolio", `{"new":true,"watchlist":true,"portID":"w","name":"W","symbols":["DEMO-FX"]}`)
	a.do("set_alert", `{"name":"dip","portID":"w","rule":"rsi(14) < 30 and close > sma(close, 200)"}`)
	a.do("get_alerts", `{}`, `"name":"dip"`)
	a.do("set_layout", `{"layout":{"panes":[{"symbol":"DEMO-FX","link":"Red","indicators":{"rsi":true}}]}}`)
	a.do("draw_on_chart", `{"symbol":"DEMO-FX","add":[{"kind":"level","price":1.25}]}`)
	a.do("save_layout", `{"name":"Forex"}`)
	a.do("set_linked_symbol", `{"symbol":"DEMO-GOLD","color":"Red"}`)
	a.do("load_layout", `{"name":"Forex"}`)
	a.do("get_workspace", `{}`, `"price":1.25`, `"layoutName":"Forex"`)
}

func TestJobsCombineAndTheQueryNarrowsThem(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write", "--toolsets", "trading,workspace")
	contains(t, s.get(t, "/tools").ok().body, `"name":"place_order"`, `"name":"set_layout"`)
	narrow := s.post(t, "/mcp/tools/list?toolsets=analysis", "").ok().body
	contains(t, narrow, `"name":"get_quote"`, `"name":"render_chart"`)
	if strings.Contains(narrow, `"name":"place_order"`) || strings.Contains(narrow, `"name":"scan_market"`) {
		t.Errorf("lists a tool that the flag or the query leaves out: %s", narrow)
	}
}

func TestCheckSafetyListsEveryArgumentOfPlaceOrder(t *testing.T) {
	t.Parallel()
	arguments := map[any]map[string]any{}
	for _, tool := range start(t, "serve", "--enable-write").get(t, "/tools").ok().at("tools").([]any) {
		arguments[dig(tool, "name")] = dig(tool, "inputSchema.properties").(map[string]any)
	}
	for _, name := range []string{"clientOrderID", "tags", "breakEvenAtR", "targets"} {
		if arguments["check_safety"][name] == nil {
			t.Errorf("check_safety does not list %s", name)
		}
	}
	if got, want := len(arguments["check_safety"]), len(arguments["place_order"]); got != want {
		t.Errorf("check_safety lists %d arguments, and place_order %d", got, want)
	}
}
