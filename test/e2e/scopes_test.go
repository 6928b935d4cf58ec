package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	gatewayclient "github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/sidecar/access"
	"github.com/tickside/tickside/internal/sidecar/tools"
	"github.com/tickside/tickside/mcp"
	"github.com/tickside/tickside/rest"
)

// promisedScopes is the public contract, tools yet to come included. A tool that is not here fails the test.
var promisedScopes = map[api.Scope]string{
	api.NoScope: "health metadata list_indicators get_app_version compute",
	api.MarketData: `get_quote get_history enum_symbols get_instrument get_option_chain suggest_option_trade scan_market run_backtest
		render_chart analyze_stock gather_market_data gather_news_data gather_fundamentals_data gather_social_data
		gather_all_analysis_data analyze_portfolio get_workspace get_linked_symbol get_linked_symbol_colors`,
	api.AccountsRead: `enum_trading_accounts system_status start_trading_account stop_trading_account get_account_balances
		get_positions get_holdings get_orders get_transactions get_performance get_events list_gtt_orders check_safety
		get_strategies`,
	api.TradingExecute: "place_order modify_order cancel_order modify_position close_position flatten place_gtt_order " +
		"start_strategy stop_strategy setup_swing_trade halt_trading check_change",
	api.PortfoliosRead: "enum_portfolios get_portfolio_symbols get_alerts recall_agent_memories",
	api.PortfoliosWrite: "add_symbols_to_portfolio remove_symbols_from_portfolio set_linked_symbol " +
		"set_alert delete_alert save_trade_reflection delete_trade_reflection",
	api.AppControl: "get_layout set_layout save_layout load_layout get_layout_commands set_layout_commands " +
		"update_charts draw_on_chart",
	api.Operator: "approve_order reject_order settle_order resume_trading get_audit_log",
}

// entrance is one caller on one surface.
type entrance struct {
	name   string
	scopes []api.Scope
	isMCP  bool
	list   func() []string
	// call returns the failure, as in an error's body.
	call func(tool string) any
}

// undecodable gets invalid_argument from any tool that it reaches, so nothing is ever done.
const undecodable = `{"noSuchArgument":1}`

// obstacle is what a refusal must name, or "" if the caller may use the tool.
func (e entrance) obstacle(tool *tools.Tool, enableWrite bool) string {
	writes := []api.Scope{api.PortfoliosWrite, api.TradingExecute, api.AppControl}
	switch {
	case tool.Scope != api.NoScope && !slices.Contains(e.scopes, tool.Scope), tool.Scope == api.Operator && e.isMCP:
		return string(tool.Scope)
	case !enableWrite && (slices.Contains(writes, tool.Scope) || tool.Name == "approve_order"):
		return "--enable-write"
	}
	return ""
}

func checkEntrances(t *testing.T, all []*tools.Tool, enableWrite bool, entrances []entrance) {
	for _, e := range entrances {
		var usable []string
		for _, tool := range all {
			obstacle, want := e.obstacle(tool, enableWrite), "forbidden"
			if obstacle == "" {
				usable, want = append(usable, tool.Name), "invalid_argument"
			}
			if got := e.call(tool.Name); dig(got, "code") != want ||
				!strings.Contains(fmt.Sprint(dig(got, "error")), obstacle) {
				t.Errorf("%s with %v: %s gave %v, want %s %s", e.name, e.scopes, tool.Name, got, want, obstacle)
			}
		}
		if listed := e.list(); !slices.Equal(listed, usable) {
			t.Errorf("%s with %v lists %v, want %v", e.name, e.scopes, listed, usable)
		}
	}
}

func listedNames(result any) (names []string) {
	for _, tool := range dig(result, "tools").([]any) {
		names = append(names, dig(tool, "name").(string))
	}
	return names
}

func rpcEntrance(t *testing.T, name string, scopes []api.Scope, send func(message string) reply) entrance {
	return entrance{name, scopes, true,
		func() []string { return listedNames(send(rpcMessage(t, 1, "tools/list", nil)).rpcResult()) },
		func(tool string) any {
			return dig(send(toolCall(t, tool, undecodable)).rpcResult(), "_meta.tickside/error")
		},
	}
}

func httpEntrances(t *testing.T, s *server, key string, scopes []api.Scope) []entrance {
	post := func(path string, body any) reply { return s.post(t, path, body, "X-API-Key", key) }
	return []entrance{
		{"REST", scopes, false,
			func() []string { return listedNames(s.get(t, "/tools", "X-API-Key", key).ok().at("")) },
			func(tool string) any {
				called, described := post("/tools/"+tool, undecodable), s.get(t, "/tools/"+tool, "X-API-Key", key)
				if statuses := [2]int{called.status, described.status}; statuses != [2]int{400, 200} &&
					statuses != [2]int{403, 403} {
					t.Errorf("POST and GET /tools/%s gave %v", tool, statuses)
				}
				return called.at("")
			}},
		rpcEntrance(t, "/mcp", scopes, func(message string) reply { return post("/mcp", message) }),
		{"/mcp/tools/call", scopes, true,
			func() []string { return listedNames(post("/mcp/tools/list", "").ok().at("")) },
			func(tool string) any {
				return post("/mcp/tools/call", `{"name":"`+tool+`","arguments":`+undecodable+
					`}`).ok().at("_meta.tickside/error")
			}},
	}
}

// keyedEntrances makes keys with no scope, each scope alone, and all of them.
func keyedEntrances(t *testing.T, s *server, file access.KeyFile) (entrances []entrance) {
	for i, scopes := range append(slices.Collect(slices.Chunk(api.AllScopes, 1)), nil, api.AllScopes) {
		key, err := file.Create(fmt.Sprint("key", i), scopes)
		if err != nil {
			t.Fatal(err)
		}
		entrances = append(entrances, httpEntrances(t, s, key, scopes)...)
	}
	return entrances
}

func cliEntrance(t *testing.T, scopes []api.Scope, flags ...string) entrance {
	call := func(tool string) any {
		return decode(t, run(t, "", append([]string{"call", tool, undecodable, "--json"}, flags...)...).stdout)
	}
	return entrance{"tickside call", scopes, false, func() []string {
		_, names, _ := strings.Cut(dig(call("nothing"), "error").(string), "the tools are ")
		return strings.Split(names, ", ")
	}, call}
}

func withAndWithoutWrite(t *testing.T, test func(t *testing.T, enableWrite bool)) {
	t.Parallel()
	for _, enableWrite := range []bool{false, true} {
		t.Run(fmt.Sprint("enable-write=", enableWrite), func(t *testing.T) { test(t, enableWrite) })
	}
}

func TestEveryToolScopeAndSurface(t *testing.T) {
	all := tools.New(tools.Options{}).All()
	for _, tool := range all {
		if !slices.Contains(strings.Fields(promisedScopes[tool.Scope]), tool.Name) {
			t.Errorf("%s has the scope %q, which promisedScopes does not give it", tool.Name, tool.Scope)
		}
	}
	withAndWithoutWrite(t, func(t *testing.T, enableWrite bool) {
		flag, file := fmt.Sprint("--enable-write=", enableWrite), access.FindKeyFile(newKeyring(t).path)
		serve := func(args ...string) *server {
			return start(t, append([]string{"serve", flag, "--rate-limit", "1000000"}, args...)...)
		}
		stdio := openStdio(t, newestLegacy, flag, "--keys", file.Path)
		checkEntrances(t, all, enableWrite, slices.Concat(
			keyedEntrances(t, serve("--keys", file.Path), file),
			httpEntrances(t, serve(), "", api.AgentScopes),
			httpEntrances(t, serve("--listen", "0.0.0.0:0"), "", nil),
			[]entrance{
				rpcEntrance(t, "stdio", api.AgentScopes, func(message string) reply { return stdio.send(message) }),
				cliEntrance(t, api.AllScopes, flag, "--state-dir", t.TempDir()),
				cliEntrance(t, api.AgentScopes, flag, "--gateway", loneGateway(t).url, "--gateway-token", sharedToken),
			}))
	})
}

// The same, in this process, with a stand-in for every promised tool that the catalog lacks.
func TestEveryScopeHasToolsAndIsEnforced(t *testing.T) {
	withAndWithoutWrite(t, func(t *testing.T, enableWrite bool) {
		metrics := telemetry.NewMetrics()
		unasked, err := gatewayclient.NewClient(gatewayclient.Options{Handler: http.NotFoundHandler()})
		if err != nil {
			t.Fatal(err)
		}
		catalog := tools.New(tools.Options{
			Gateway: unasked, EnableWrite: enableWrite, Recorder: metrics.Recorder("sidecar", slog.LevelDebug),
		})
		for _, scope := range api.AllScopes {
			for name := range strings.FieldsSeq(promisedScopes[scope]) {
				if _, err := catalog.Tool(t.Context(), name); api.HasCode(err, api.UnknownTool) {
					spec := api.Spec{Name: name, Scope: scope, Effect: api.Effect{SendsOrders: name == "approve_order"}}
					catalog.Add(tools.Define(api.Operation[api.NoArguments, api.NoArguments]{Spec: spec},
						func(_ context.Context, in *api.NoArguments) (*api.NoArguments, error) { return in, nil }))
				}
			}
		}
		protocol, file := &mcp.Server{Catalog: catalog}, access.KeyFile{Path: newKeyring(t).path}
		serve := func(loopback bool, file access.KeyFile) *server {
			gate := access.NewGate(&access.Site{Loopback: loopback}, file, 1_000_000, nil)
			listening := httptest.NewServer(rest.New(rest.Options{
				Catalog: catalog, MCP: protocol, Gate: gate, Metrics: metrics,
			}))
			t.Cleanup(listening.Close)
			return &server{url: listening.URL}
		}
		// Even a stream that was given Operator must not serve it.
		stdio := rpcEntrance(t, "stdio", api.AllScopes, func(message string) reply {
			var out strings.Builder
			if err := protocol.ServeStream(nil, api.Caller{Scopes: api.AllScopes, Surface: api.Stdio},
				strings.NewReader(message), &out); err != nil {
				t.Fatal(err)
			}
			return reply{t: t, body: out.String()}
		})
		checkEntrances(t, catalog.All(), enableWrite, slices.Concat(
			keyedEntrances(t, serve(true, file), file),
			httpEntrances(t, serve(true, access.KeyFile{}), "", api.AgentScopes),
			httpEntrances(t, serve(false, access.KeyFile{}), "", nil),
			[]entrance{stdio}))
	})
}

func TestMarketDataHasNoSideDoor(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--listen", "0.0.0.0:0")
	for path, body := range map[string]string{
		"/": fxRSI, "/tools/compute": fxRSI, "/tools/mt4_get_quote": fxQuote,
		"/tools/get_historical": `{"symbol":"DEMO-FX"}`,
	} {
		s.post(t, path, body).fails(http.StatusForbidden, "forbidden", "tickside keys create NAME --scopes MarketData")
	}
	s.post(t, "/", object{"bars": randomWalk(1, 100, 60, 1), "indicators": atDefaults("rsi")}).ok()
}

func TestToolsetsNarrowTheRESTListAndGrantNothing(t *testing.T) {
	t.Parallel()
	local, narrow, exposed := start(t, "serve"), start(t, "serve", "--toolsets", "core"),
		start(t, "serve", "--toolsets", "MarketData", "--listen", "0.0.0.0:0")
	checkToolsets(t, "no filter", local.get(t, "/tools").ok().at(""), true)
	checkToolsets(t, "the query", local.get(t, "/tools?toolsets=AccountsRead").ok().at(""), false)
	checkToolsets(t, "the flag", narrow.get(t, "/tools?toolsets=MarketData").ok().at(""), false)
	checkToolsets(t, "without the scope", exposed.get(t, "/tools").ok().at(""), false)
	narrow.quoteWith(t, "").ok()
	exposed.quoteWith(t, "").fails(403, "forbidden")
	local.get(t, "/tools?toolsets=charts").fails(400, "invalid_argument", "charts")
}
