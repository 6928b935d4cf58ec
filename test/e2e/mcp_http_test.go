package e2e

import (
	"encoding/base64"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestMCPOverHTTPTakesAnyClient(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	for _, path := range []string{"/mcp", "/mcp/"} {
		for _, headers := range [][]string{
			nil, {"Accept", "*/*"}, {"Accept", "application/json"}, {"Accept", "text/event-stream"},
			{"Accept", "text/html"},
			{"Accept", "application/json, text/event-stream"}, {"Content-Type", "application/x-www-form-urlencoded"},
			{"Mcp-Session-Id", "stale", "Last-Event-ID", "7"}, {versionHeader, "2024-11-05"},
			{versionHeader, "2025-03-26"},
			{"Mcp-Method", "other", "Mcp-Name", "other"}, // legacy requests have no mirrors to check
		} {
			for _, body := range []string{toolCall(t, "health", "{}"), rpcMessage(t, 1, "initialize", nil)} {
				got := s.post(t, path, body, headers...)
				if result := got.rpcResult(); result["isError"] == true || got.header.Get("Mcp-Session-Id") != "" {
					t.Errorf("%s with %v gave %v %s", path, headers, got.header, got.body)
				}
			}
		}
		for _, method := range []string{http.MethodGet, http.MethodDelete, http.MethodPut} {
			for _, revision := range revisions {
				got := request(t, method, s.url+path, "", "Accept", "text/event-stream", versionHeader, revision)
				if got.status != 405 || got.header.Get("Allow") != "POST" {
					t.Errorf("%s %s gave %d, and allows %q", method, path, got.status, got.header.Get("Allow"))
				}
			}
		}
		s.post(t, path, "").rpcFails(400, -32700)
		s.post(t, path, "\ufeff{\r\n\"jsonrpc\": \"2.0\",\r\n\"id\": 1, \"method\": \"ping\"\r\n}\r\n").rpcResult()
		s.post(t, path, toolCall(t, "health", "{}"), "Origin", "https://other.example").rpcFails(403, 403,
			"--allowed-origins")
	}
	// Publishing these would make some clients start OAuth.
	for _, path := range []string{"oauth-protected-resource", "oauth-protected-resource/mcp",
		"oauth-authorization-server"} {
		if got := s.get(t, "/.well-known/"+path); got.status != 404 {
			t.Errorf("%s gave %d", path, got.status)
		}
	}
}

func TestMCPVersionHeader(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	list := rpcMessage(t, 1, "tools/list", nil)
	for _, version := range []string{"2024-01-01", "2025-12-01", "2099-01-01", "latest"} {
		for _, body := range []string{list, rpcBatch(list)} {
			got := s.post(t, "/mcp", body, versionHeader, version).rpcFails(400, -32022)
			if got.at("error.data.requested") != version || got.at("error.data.supported.0") != modernRevision {
				t.Errorf("%s gave %s", version, got.body)
			}
		}
	}
	initialize := rpcMessage(t, 1, "initialize", object{"protocolVersion": "2024-10-07"})
	sameJSON(t, "the version offered",
		s.post(t, "/mcp", initialize, versionHeader, "2024-10-07").rpcResult()["protocolVersion"], `"2025-11-25"`)
	s.post(t, "/mcp", initialize, versionHeader, "2099-01-01").rpcFails(400, -32022)
	s.post(t, "/mcp", list, versionHeader, modernRevision, "Mcp-Method", "tools/list").rpcFails(400, -32602, "_meta")
}

func TestModernHeadersMustMirrorTheBody(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	encoded := func(text string) string { return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?=" }
	for method, member := range map[string]string{"tools/call": "name", "prompts/get": "name",
		"resources/read": "uri"} {
		send := func(name string, headers ...string) reply {
			return s.post(t, "/mcp", rpcMessage(t, 1, method, modernParams(modernRevision, object{member: name})),
				headers...)
		}
		right := []string{versionHeader, modernRevision, "Mcp-Method", method, "Mcp-Name", "nothing"}
		// -32602 at status 200 says that the headers passed, and the name was looked up.
		send("nothing", right...).rpcFails(200, -32602, "nothing")
		send("né ant", append(right, "Mcp-Name", encoded("né ant"))...).rpcFails(200, -32602, "né ant")
		for i := 0; i < len(right); i += 2 {
			send("nothing", slices.Concat(right[:i], right[i+2:])...).rpcFails(400, -32020, right[i])
		}
		for _, wrong := range [][]string{
			{versionHeader, newestLegacy}, {"Mcp-Method", "tools/list"}, {"Mcp-Method", strings.ToUpper(method)},
			{"Mcp-Name", "Nothing"}, {"Mcp-Name", encoded("other")}, {"Mcp-Name", "=?base64?!?="},
			{"Mcp-Name", "=?base64?="},
		} {
			sameJSON(t, "the id",
				send("nothing", slices.Concat(right, wrong)...).rpcFails(400, -32020, wrong[0]).at("id"), 1)
		}
	}
}

func TestMCPRoutesWithoutAnEnvelope(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	for _, c := range []struct {
		method string
		params object
	}{
		{"initialize", object{"protocolVersion": "2024-11-05"}}, {"initialize", nil}, {"tools/list", nil},
		{"tools/call", object{"name": "compute", "arguments": mainJob("DEMO-FX")}},
		{"tools/call", object{"name": "get_quote", "arguments": object{"colour": "red"}}},
		{"tools/call", object{"name": "nothing"}},
	} {
		want := s.post(t, "/mcp", rpcMessage(t, 1, c.method, c.params)).rpcResult()
		sameJSON(t, c.method, s.post(t, "/mcp/"+c.method, c.params).ok().at(""), want)
		if c.params == nil {
			sameJSON(t, c.method+" with no body", s.post(t, "/mcp/"+c.method, "").ok().at(""), want)
		}
		if got := s.get(t, "/mcp/"+c.method); got.status != 405 {
			t.Errorf("GET /mcp/%s gave %d", c.method, got.status)
		}
	}
	s.post(t, "/mcp/tools/call", "{").fails(400, "invalid_argument", "Parse error")
	s.post(t, "/mcp/tools/call", "[]").fails(400, "invalid_argument", "object")
	s.post(t, "/mcp/tools/call", "{}").fails(400, "invalid_argument", "name")
	s.post(t, "/mcp/tools/list?format=xml", "{}").fails(400, "invalid_argument", "format")
}

func TestMCPFollowsTheKey(t *testing.T) {
	t.Parallel()
	keys := filepath.Join(t.TempDir(), "keys")
	create := func(scope string) string {
		return "Bearer " + strings.TrimSpace(run(t, "", "keys", "create", scope, "--scopes", scope, "--keys",
			keys).stdout)
	}
	market, accounts := create("MarketData"), create("AccountsRead")
	s := start(t, "serve", "--keys", keys)
	list, quote := rpcMessage(t, 1, "tools/list", nil), toolCall(t, "get_quote", object{"symbols": "DEMO-FX"})
	for _, revision := range revisions {
		c := &mcpClient{t: t, revision: revision, server: s}
		if got := c.ask("tools/list", nil).rpcFails(401, 401).header.Get("WWW-Authenticate"); got != "Bearer" {
			t.Errorf("%s: the challenge is %q", revision, got)
		}
	}
	checkToolsets(t, "with the scope", s.post(t, "/mcp", list, "Authorization", market).rpcResult(), true)
	checkToolsets(t, "without it", s.post(t, "/mcp", list, "Authorization", accounts).rpcResult(), false)
	contains(t, s.post(t, "/mcp", quote, "Authorization", accounts).toolFails("forbidden"), "MarketData")
	if got := s.get(t, "/.well-known/oauth-protected-resource"); got.status != 404 {
		t.Errorf("OAuth metadata gave %d", got.status)
	}

	// A batch is no way round the rate limit.
	limited := start(t, "serve", "--keys", keys, "--rate-limit", "1")
	got := limited.post(t, "/mcp", rpcBatch(slices.Repeat([]string{quote}, 100)...), "Authorization", market).ok()
	if contains(t, got.body, `"code":"rate_limited"`); got.at("0.result.isError") != false {
		t.Errorf("the first call gave %v", got.at("0"))
	}
}
