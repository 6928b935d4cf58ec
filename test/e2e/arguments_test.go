package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

// withEmpty calls visit with a copy of the value for each optional argument that it lacks, at any depth, set to empty.
func withEmpty(schema *jsonbind.Schema, value, empty any, visit func(path string, changed any)) {
	if items, _ := value.([]any); len(items) > 0 && schema.Items != nil {
		withEmpty(schema.Items, items[0], empty, func(path string, changed any) {
			visit("0."+path, append([]any{changed}, items[1:]...))
		})
	}
	members, isObject := value.(object)
	if !isObject {
		return
	}
	for name, property := range schema.Properties {
		set := func(path string, member any) {
			changed := maps.Clone(members)
			changed[name] = member
			visit(name+"."+path, changed)
		}
		if members[name] != nil {
			withEmpty(property, members[name], empty, set)
		} else if !slices.Contains(schema.Required, name) {
			set("", empty)
		}
	}
}

// With no gateway to reach, a call whose arguments pass fails just as it does without the empty one.
func TestEveryOptionalArgumentMayBeEmpty(t *testing.T) {
	t.Parallel()
	gateway := start(t, "gateway", "--gateway-token", "right")
	s := start(t, "serve", "--enable-write", "--gateway", gateway.url, "--gateway-token", "wrong")
	nested := map[string]string{api.RunBacktest.Name: `{"spec": {"data": {"symbol": "DEMO-FX", "timeframe": "1D"},
		"long": {"entry": "close > open"}, "stop": {"percent": 2}, "target": {"percent": 4}, "size": {"units": 1}, "costs": {}}}`}
	tried := 0
	for _, tool := range tools.New(tools.Options{}).All() {
		if tool.Scope == api.Operator { // a caller with no key is refused before its arguments are read
			continue
		}
		for _, example := range []string{tool.Example, nested[tool.Name]} {
			if example == "" {
				continue
			}
			want := s.tool(t, tool.Name, example)
			if want.status == 400 || want.status == 403 {
				t.Fatalf("%s: %s", tool.Name, want.body)
			}
			for _, empty := range []any{nil, "", []any{}} {
				withEmpty(tool.InputSchema(), decode(t, example), empty, func(path string, arguments any) {
					tried++
					if got := s.tool(t, tool.Name, arguments); got.status != want.status {
						t.Errorf("%s with %s %#v: %s", tool.Name, path, empty, got.body)
					}
				})
			}
		}
	}
	if tried < 500 {
		t.Errorf("only %d calls were tried", tried)
	}
}

func TestEmptyArgumentsChangeNeitherAnOrderNorItsIdentity(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write", "--data", writeLastCloses(t, map[string]float64{"AAA": 100}))
	const order = `{"symbol":"AAA","side":"buy","type":"limit","limitPrice":90,"clientOrderID":"mine",`
	first := s.tool(t, "place_order", order+`"quantity":5}`).ok().at("orderID")
	s.tool(t, "place_order", order+
		`"quantity":5,"tif":"","lots":[],"stopLoss":"","legs":""}`).ok().shows(object{"orderID": first})
	s.tool(t, "place_order", order+`"quantity":""}`).fails(400, "invalid_argument", "exactly one of quantity")
	s.tool(t, "close_position", `{"symbol":"","positionID":[]}`).fails(400, "invalid_argument", "positionID or symbol")
	s.tool(t, "cancel_order", `{"orderID":[],"clientOrderID":""}`).fails(400, "invalid_argument", "orderID is required")
	s.tool(t, "cancel_order", `{"clientOrderID":"other"}`).fails(404, "not_found", "other")
	s.tool(t, "cancel_order", `{"clientOrderID":"mine"}`).ok().shows(object{
		"orders.0.orderID": first, "orders.0.status": "cancelled",
	})

	s.tool(t, "add_symbols_to_portfolio",
		`{"new":true,"portID":"p","items":[{"sym":"A","itemID":"a","qty":3,"note":"n"}]}`).ok()
	s.tool(t, "add_symbols_to_portfolio", `{"portID":"p","items":[{"itemID":"a","qty":"","note":[]}]}`).ok().
		shows(object{"items.0.qty": 3, "items.0.note": "n"})
	s.tool(t, "add_symbols_to_portfolio",
		`{"portID":"p","items":[{"itemID":"a","note":""}]}`).ok().shows(object{"items.0.note": nil})
}

func TestComputeBySymbolIgnoresNothing(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	writeFile(t, data, "AAA.csv", "date,open,high,low,close\n2024-01-01,1,1,1,1\n2024-01-02,1,2,1,2\n"+
		"2024-01-03,2,4,2,4\n2024-01-04,4,8,4,8\n2024-01-05,8,16,8,16\n")
	s := start(t, "serve", "--data", data)
	const asked = `{"symbol":"AAA","timeframe":"1D","indicators":{"sma":{"length":2}},`
	for members, want := range map[string][]float64{
		`"date":"2024-01-03","last":1`:                     {3},
		`"to":"2024-01-03","end":"2024-01-03","last":1`:    {3},
		`"start":"2024-01-03"`:                             {3, 6, 12},
		`"from":"2024-01-02","to":"2024-01-03"`:            {1.5, 3},
		`"frequency":"D1","bars":[],"history":"","last":1`: {12},
		`"bars":null,"start":[],"last":2`:                  {6, 12},
	} {
		s.tool(t, "compute", asked+members+"}").ok().shows(object{"sma": want, "warnings": nil})
	}
	cut := s.tool(t, "compute", asked+`"start":"2024-01-03","last":2}`).ok().shows(object{"sma": []int{6, 12}})
	contains(t, asJSON(t, cut.at("warnings")), "newest 2 values")
	s.tool(t, "compute", asked+`"start":"2024-02-01"}`).fails(400, "insufficient_bars", "between start and end")
	s.tool(t, "compute", `{"symbol":"AAA","frequency":"1D","indicators":{"rsi":null,"mom":{"length":null,"type":""}}}`).
		fails(400, "insufficient_bars", "mom (type=mom)")
	for body, words := range map[string]string{
		asked + `"limit":5}`: "the arguments are symbol, " +
			"timeframe, indicators, last, start, end",
		asked + `"end":"2024-01-03","date":"2024-01-04"}`:                                "values differ",
		asked + `"start":"2024-01-04","end":"2024-01-03"}`:                               "start is after end",
		`{"symbols":["AAA"],"timeframe":"1D","indicators":{"rsi":true}}`:                 "one symbol a call",
		`{"symbol":"AAA","timeframe":"1D","indicators":["rsi"]}`:                         `{"rsi": true`,
		`{"symbol":"AAA","timeframe":"1D","indicators":{"sma":{"length":2,"length":3}}}`: "values differ",
	} {
		s.tool(t, "compute", body).fails(400, "invalid_argument", words)
	}
	if got := s.post(t, "/", asked+`"bars":[]}`); got.at("detail") != "bars must not be empty" {
		t.Errorf("wickworks' route gave %s", got.body)
	}
}

func TestEveryToolListsOneNameForOneIdea(t *testing.T) {
	t.Parallel()
	for _, tool := range tools.New(tools.Options{}).All() {
		for _, alias := range []string{"frequency", "date", "asOf", "from", "to"} {
			if strings.Contains(asJSON(t, tool.InputSchema()), `"`+alias+`":`) {
				t.Errorf("%s lists %s", tool.Name, alias)
			}
		}
	}
	s := start(t, "serve")
	want := s.tool(t, "get_history",
		`{"symbol":"DEMO-FX","timeframe":"1h","start":"2025-03-03","end":"2025-03-04"}`).ok()
	got := s.tool(t, "get_history",
		`{"symbol":"DEMO-FX","frequency":60,"timeframe":"H1","from":"2025-03-03","date":"2025-03-04"}`).ok()
	sameJSON(t, "the bars", got.at(""), want.body)
	s.tool(t, "get_history", `{"symbol":"DEMO-FX","frequency":"1h","timeframe":"1D"}`).fails(400, "invalid_argument",
		"give only timeframe")
}

func TestACutReplySaysSoInWords(t *testing.T) {
	t.Parallel()
	s := startCrowded(t)
	agent := connectAssistant(t, &sdk.StreamableClientTransport{Endpoint: s.url + "/mcp"})
	year := object{"symbol": "DEMO-STOCK", "timeframe": "1D", "start": "2020-01-01", "end": "2022-12-31"}
	computed := object{"indicators": object{"macd": true}}
	maps.Copy(computed, year)
	for tool, arguments := range map[string]object{
		"get_history": year, "compute": computed, "get_positions": {}, "get_holdings": {}, "get_orders": {},
		"get_transactions":      {},
		"get_portfolio_symbols": {"portID": "all", "detailed": true}, "recall_agent_memories": {},
		"scan_market":  {"limit": 1},
		"run_backtest": {"config": "ema-cross", "maxTrades": 1},
	} {
		if warnings := asJSON(t, dig(agent.small(tool, arguments), "warnings")); !strings.Contains(warnings, "cut") &&
			!strings.Contains(warnings, "one page") {
			t.Errorf("%s warns %s", tool, warnings)
		}
	}
	contains(t, asJSON(t, s.tool(t, "get_history", year).ok().at("warnings")), "newest 100 bars", "nextCursor")
	contains(t, run(t, "", "call", "get_history", asJSON(t, year)).stdout, "warnings", "newest 100 bars")
	year["limit"] = 2000
	s.tool(t, "get_history", year).ok().shows(object{"warnings": nil})
}

func TestOutsideTextNeverDrivesATerminal(t *testing.T) {
	t.Parallel()
	const unsafe = "\x1b\a\r\u009b\u202e\u2066"
	state, reason := t.TempDir(), "before"+unsafe+"\nafter"
	for _, args := range [][]string{
		{"call", "halt_trading", asJSON(t, object{"reason": reason})},
		{"call", "system_status", "--json"}, {
			"call", "system_status", "--format", "markdown",
		}, {"call", "get_audit_log"}, {"doctor"},
		{"call", "place_order", `{"symbol":"DEMO-STOCK","side":"buy","quantity":1}`, "--json"},
	} {
		got := run(t, "", append(args, "--state-dir", state, "--enable-write")...)
		if text := got.stdout + got.stderr; strings.ContainsAny(text, unsafe) || !strings.Contains(text, "before") {
			t.Errorf("%v printed %q", args, text)
		}
	}
	status := run(t, "", "call", "system_status", "--json", "--state-dir", state).stdout
	hasMembers(t, decode(t, status), object{"accounts.0.haltReason": reason})
}

func TestAPageOnAnotherLocalPortCannotWrite(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write", "--allowed-origins", "http://localhost:5173")
	other := []string{"Origin", "http://localhost:3000", "Content-Type", "text/plain"}
	for _, tool := range tools.New(tools.Options{}).All() {
		if tool.Effect.Writes && tool.Scope != api.Operator {
			s.tool(t, tool.Name, tool.Example, other...).fails(403, "forbidden", "--allowed-origins")
		}
	}
	const halt = `{"reason":"test"}`
	s.tool(t, "mt4_execute_trade", `{"symbol":"DEMO-FX","action":"buy","lots":0.1}`, other...).fails(403, "forbidden")
	contains(t, s.post(t, "/mcp", toolCall(t, "halt_trading", halt), other[:2]...).body, "--allowed-origins")
	contains(t, s.post(t, "/mcp/tools/call", `{"name":"halt_trading","arguments":`+halt+`}`, other[:2]...).body,
		"--allowed-origins")
	s.tool(t, "system_status", "{}", other...).ok().shows(object{"halted": false})
	for _, origin := range []string{s.url, "http://localhost:5173"} {
		s.tool(t, "halt_trading", halt, "Origin", origin).ok()
	}
}
