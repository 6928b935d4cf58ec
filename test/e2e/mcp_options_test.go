package e2e

import (
	"slices"
	"testing"
)

var versionCall = object{"name": "get_app_version"}

// checkFormat requires a result as a table alone, or as JSON twice.
func checkFormat(t *testing.T, what string, result any, markdown bool) {
	t.Helper()
	want := `"app":"Tickside"`
	if markdown {
		want = "| field | value |\n| --- | --- |\n| app | Tickside |\n"
	}
	contains(t, dig(result, "content.0.text").(string), want)
	if (dig(result, "structuredContent") == nil) != markdown || dig(result, "isError") != false {
		t.Errorf("%s gave %v", what, result)
	}
}

// checkToolsets requires the tools that need no scope, and the market's only if wanted.
func checkToolsets(t *testing.T, what string, result any, market bool) {
	t.Helper()
	lists := func(name string) bool {
		return slices.ContainsFunc(dig(result, "tools").([]any),
			func(tool any) bool { return dig(tool, "name") == name })
	}
	if !lists("compute") || !lists("health") || lists("get_quote") != market {
		t.Errorf("%s: lists compute %t, health %t, get_quote %t",
			what, lists("compute"), lists("health"), lists("get_quote"))
	}
}

func TestMCPFormatAndToolsetsAsFlags(t *testing.T) {
	overBothTransports(t, func(t *testing.T, c *mcpClient) {
		checkFormat(t, "the flag", c.ask("tools/call", versionCall).rpcResult(), true)
		checkToolsets(t, "the flag", c.ask("tools/list", nil).rpcResult(), false)
		contains(t, c.call("get_quote", nil).toolFails("invalid_argument"), "symbols")
		// A toolset hides a tool, and does not forbid it.
		contains(t, c.call("get_quote", object{"symbols": "DEMO-FX"}).at("result.content.0.text").(string),
			"### quotes\n", "| DEMO-FX |")
	}, "--format", "markdown", "--toolsets", "core")
}

func TestMCPFormatAndToolsetsAsQueryParameters(t *testing.T) {
	t.Parallel()
	plain, narrow := start(t, "serve"), start(t, "TICKSIDE_FORMAT=markdown", "TICKSIDE_TOOLSETS=AccountsRead", "serve")
	for _, c := range []struct {
		server           *server
		query            string
		markdown, market bool
	}{
		{plain, "", false, true}, {plain, "?format=&toolsets=", false, true},
		{plain, "?format=markdown&toolsets=core", true, false}, {
			plain, "?format=Markdown&toolsets=marketdata", true, true,
		},
		{plain, "?toolsets=AccountsRead", false, false}, {plain, "?toolsets=AccountsRead,%20MarketData", false, true},
		{plain, "?toolsets=core&toolsets=MarketData", false, true},
		// a request cannot widen the list
		{narrow, "", true, false}, {narrow, "?format=json&toolsets=MarketData", false, false},
	} {
		for _, path := range []string{"/mcp", "/mcp/"} {
			checkFormat(t, path+c.query,
				c.server.post(t, path+c.query, rpcMessage(t, 1, "tools/call", versionCall)).rpcResult(), c.markdown)
			checkToolsets(t, path+c.query,
				c.server.post(t, path+c.query, rpcMessage(t, 1, "tools/list", nil)).rpcResult(), c.market)
		}
		checkFormat(t, "a batch"+c.query, c.server.post(t, "/mcp"+c.query,
			rpcBatch(rpcMessage(t, 1, "tools/call", versionCall))).at("0.result"), c.markdown)
		checkFormat(t, "the route"+c.query, c.server.post(t, "/mcp/tools/call"+c.query, versionCall).ok().at(""),
			c.markdown)
		checkToolsets(t, "the route"+c.query, c.server.post(t, "/mcp/tools/list"+c.query, "").ok().at(""), c.market)
	}
	ping := rpcMessage(t, 1, "ping", nil)
	plain.post(t, "/mcp?format=xml", ping).rpcFails(400, -32600, "json or markdown")
	plain.post(t, "/mcp?toolsets=charts", ping).rpcFails(400, -32600, "charts", "MarketData")
}

func TestBadMCPFlagsStopTheStart(t *testing.T) {
	t.Parallel()
	for flag, hint := range map[string]string{"--format=xml": "markdown", "--toolsets=charts": "MarketData"} {
		for _, args := range [][]string{{"mcp", flag}, {"serve", flag, "--listen=127.0.0.1:0"}} {
			got := run(t, "", args...)
			if contains(t, got.stderr, hint); got.exit == 0 || got.stdout != "" {
				t.Errorf("%v exited with %d, and printed %q", args, got.exit, got.stdout)
			}
		}
	}
}
