package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// The rules that hold over both transports. No test but the first shakes hands.

const plainCapabilities = `{"tools":{},"resources":{},"prompts":{},"completions":{},` +
	`"extensions":{"io.modelcontextprotocol/ui":{}}}`

func TestMCPOpening(t *testing.T) {
	overBothTransports(t, func(t *testing.T, c *mcpClient) {
		initialize := func(version any) reply {
			return c.ask("initialize", object{
				"protocolVersion": version, "capabilities": object{},
				"clientInfo": object{"name": "test", "version": "1"},
			})
		}
		if c.modern() {
			discovered := c.ask("server/discover", nil).rpcResult()
			sameJSON(t, "supportedVersions", discovered["supportedVersions"],
				`["2026-07-28","2025-11-25","2025-06-18","2025-03-26","2024-11-05"]`)
			sameJSON(t, "capabilities", discovered["capabilities"], plainCapabilities)
			contains(t, discovered["instructions"].(string), "compute")
			initialize(c.revision).rpcFails(404, -32601)
			c.ask("ping", nil).rpcFails(404, -32601)
			return
		}
		opened := initialize(c.revision).rpcResult()
		if opened["protocolVersion"] != c.revision || dig(opened, "serverInfo.name") != "tickside" ||
			dig(opened, "serverInfo.version") == nil {
			t.Errorf("opened with %v", opened)
		}
		sameJSON(t, "capabilities", opened["capabilities"], plainCapabilities)
		contains(t, opened["instructions"].(string), "compute")
		c.tell(rpcMessage(t, nil, "notifications/initialized", nil))
		sameJSON(t, "ping", c.ask("ping", nil).rpcResult(), "{}")
		for _, version := range []any{modernRevision, "2099-01-01", "2024-10-07", "", 7, nil} {
			if got := initialize(version).rpcResult()["protocolVersion"]; got != newestLegacy {
				t.Errorf("the version %v was answered with %v", version, got)
			}
		}
		c.ask("server/discover", nil).rpcFails(400, -32602, metaVersion) // the method alone makes it modern
	})
}

func TestMCPResultsCarryWhatTheirRevisionWants(t *testing.T) {
	overBothTransports(t, func(t *testing.T, c *mcpClient) {
		check := func(what string, result object, cacheable bool) {
			t.Helper()
			if (result["resultType"] == "complete") != c.modern() {
				t.Errorf("%s: resultType is %v", what, result["resultType"])
			}
			meta, _ := result["_meta"].(object)
			if info := meta["io.modelcontextprotocol/serverInfo"]; (dig(info, "name") == "tickside") != c.modern() {
				t.Errorf("%s: serverInfo is %v", what, info)
			}
			ttl, hasTTL := result["ttlMs"].(float64)
			if want := cacheable && c.modern(); hasTTL != want || ttl < 0 ||
				(result["cacheScope"] == "private") != want {
				t.Errorf("%s: ttlMs is %v and cacheScope %v", what, result["ttlMs"], result["cacheScope"])
			}
		}
		for method, member := range map[string]string{
			"tools/list": "tools", "prompts/list": "prompts", "resources/list": "resources",
			"resources/templates/list": "resourceTemplates",
		} {
			result := c.ask(method, nil).rpcResult()
			if _, ok := result[member].([]any); !ok {
				t.Errorf("%s: %s is %v", method, member, result[member])
			}
			check(method, result, true)
			sameJSON(t, "a second "+method, c.ask(method, nil).rpcResult(), result)
		}
		if c.modern() {
			check("discover", c.ask("server/discover", nil).rpcResult(), true)
		}
		check("a success", c.call("health", nil).rpcResult(), false)
		check("a failure", c.call("get_quote", nil).rpcResult(), false)
		check("a completion", c.ask("completion/complete", object{
			"ref": object{"type": "ref/prompt", "name": "x"}, "argument": object{"name": "x", "value": ""},
		}).rpcResult(), false)
	})
}

func TestMCPToolResults(t *testing.T) {
	overBothTransports(t, func(t *testing.T, c *mcpClient) {
		// The mean of two closes, 1 and 3, is 2.
		bars := `[{"time":60,"open":1,"high":1,"low":1,"close":1},{"time":120,"open":3,"high":3,"low":3,"close":3}]`
		indicators := `{"sma":{"length":2}}`
		plain := object{
			"symbol": "a\"\\\n<é>", "bars": decode(t, bars), "indicators": decode(t, indicators), "recent_bars": 1,
		}
		inStrings := object{"symbol": plain["symbol"], "bars": bars, "indicators": indicators}
		want := object{"symbol": plain["symbol"], "timeframe": "", "candles": 2, "sma": []any{nil, 2}}
		for _, arguments := range []any{plain, inStrings, asJSON(t, plain)} {
			result := c.call("compute", arguments).rpcResult()
			sameJSON(t, "structuredContent", result["structuredContent"], want)
			sameJSON(t, "the text", decode(t, dig(result, "content.0.text").(string)), want)
			if result["isError"] != false || dig(result, "content.0.type") != "text" ||
				dig(result, "content.1") != nil {
				t.Errorf("the result is %v", result)
			}
		}
		for _, name := range []string{"health", "metadata", "list_indicators"} {
			if result := c.ask("tools/call", object{"name": name}).rpcResult(); result["structuredContent"] == nil {
				t.Errorf("%s without arguments gave %v", name, result)
			}
		}
	})
}

func TestMCPToolFailures(t *testing.T) {
	overBothTransports(t, func(t *testing.T, c *mcpClient) {
		bar := object{"time": 60, "open": 1, "high": 1, "low": 1, "close": 1}
		upsideDown := object{"time": 60, "open": 1, "high": 0, "low": 2, "close": 1}
		rsi := object{"rsi": true}
		// wickworks' words. Its checks for empty and too many come before the schema's.
		for _, failure := range []struct {
			bars       []object
			indicators object
			code, text string
		}{
			{[]object{}, rsi, "invalid_argument", "bars must not be empty"},
			{[]object{upsideDown}, object{}, "invalid_argument", "indicators must not be empty"},
			{slices.Repeat([]object{upsideDown}, 4), rsi, "too_large", "too many bars: 4 > MAX_BARS=3"},
			{[]object{bar}, object{"x": true}, "invalid_argument", "unknown indicator type 'x' for output 'x'"},
			{[]object{bar}, rsi, "insufficient_bars",
				"insufficient_bars: insufficient bars: have 1, but: rsi (type=rsi) needs 15 " +
					"(available=1, deficits=[{'outputKey': 'rsi', 'type': 'rsi', 'required': 15, 'available': 1}])"},
		} {
			if text := c.call("compute", object{"bars": failure.bars,
				"indicators": failure.indicators}).toolFails(failure.code); text != "Error executing tool compute: "+
				failure.text {
				t.Errorf("got %q, want %q", text, failure.text)
			}
		}
		contains(t, c.call("compute", object{"bars": []object{upsideDown},
			"indicators": rsi}).toolFails("invalid_argument"), "Error executing tool compute: invalid request: ")

		bad := c.call("get_history", object{"symbol": "DEMO-FX", "frequency": "1h", "limit": "many"})
		contains(t, bad.toolFails("invalid_argument"), "Error executing tool get_history: invalid_argument: ",
			bad.at("result._meta.tickside/error.error").(string))
		sameJSON(t, "the field", bad.at("result._meta.tickside/error.field"), `"limit"`)
		contains(t, c.call("get_instrument", object{"symbol": "AAPL"}).toolFails("unknown_symbol"), "unknown_symbol",
			"AAPL")
		contains(t, c.call("health", []int{1}).toolFails("invalid_argument"), "object")
	}, "--max-bars", "3")
}

func TestMCPUnknownThings(t *testing.T) {
	overBothTransports(t, func(t *testing.T, c *mcpClient) {
		methodStatus, resourceCode := 200, -32002.0
		if c.modern() {
			methodStatus, resourceCode = 404, -32602
			c.call("nothing", nil).rpcFails(200, -32602, "Unknown tool: nothing")
		} else if text := c.call("nothing", nil).toolFails("unknown_tool"); text != "Unknown tool: nothing" {
			t.Errorf("an unknown tool gave %q", text)
		}
		for _, method := range []string{"nothing", "Tools/List", "subscriptions/listen", "resources/subscribe",
			"logging/setLevel"} {
			c.ask(method, nil).rpcFails(methodStatus, -32601, method)
		}
		c.ask("resources/read", object{"uri": "nothing://here"}).rpcFails(200, resourceCode, "nothing://here")
		c.ask("prompts/get", object{"name": "nothing"}).rpcFails(200, -32602, "nothing")
		c.ask("tools/call", nil).rpcFails(200, -32602, "params.name")
	})
}

func TestMCPEnvelopes(t *testing.T) {
	overBothTransports(t, func(t *testing.T, c *mcpClient) {
		for _, broken := range []string{`{`, `nonsense`, `{"jsonrpc":"2.0","id":1,"method":"ping"} x`, `{"id":1,}`,
			`[{"id":1},`, "\"\xff\""} {
			contains(t, c.send(broken).rpcFails(400, -32700).body, `{"jsonrpc":"2.0","error":`)
		}
		const noID = `{"jsonrpc":"2.0","error":`
		for envelope, id := range map[string]string{
			`7`: noID, `null`: noID, `{}`: noID, `[]`: noID, `{"jsonrpc":"2.0","method":7}`: noID,
			`{"jsonrpc":"2.0","id":null,"method":"ping"}`: noID, `{"jsonrpc":"2.0","id":{},"method":"ping"}`: noID,
			`{"jsonrpc":"2.0","id":true,"method":"ping"}`: noID, `{"id":5,"method":"ping"}`: `"id":5`,
			`{"jsonrpc":2.0,"id":5,"method":"ping"}`: `"id":5`, `{"jsonrpc":"2.0","id":"x"}`: `"id":"x"`,
		} {
			contains(t, c.send(envelope).rpcFails(400, -32600).body, id)
		}
		for _, method := range []string{"notifications/initialized", "notifications/cancelled",
			"notifications/nothing", "tools/call", "tools/list"} {
			c.tell(rpcMessage(t, nil, method, object{"name": "health"}))
		}
		c.tell(`{"jsonrpc":"2.0","id":1,"result":{}}`) // a client's own reply
		c.tell(`{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"no"}}`)

		params := "null"
		if c.modern() {
			params = asJSON(t, modernParams(c.revision, nil))
		} else {
			c.send(`{"jsonrpc":"2.0","id":1,"method":"ping","params":[]}`).rpcFails(200, -32602, "params")
		}
		for _, id := range []string{`0`, `-1`, `9007199254740993`, `""`, `"1"`, `"é\"\\"`} {
			got := c.send(fmt.Sprintf(`{"params": %s, "method": "prompts/list", "id": %s , "jsonrpc": "2.0"}`, params,
				id), "Mcp-Method", "prompts/list")
			got.rpcResult()
			contains(t, got.body, `"id":`+id+",")
		}
	})
}

func TestMCPRequestMeta(t *testing.T) {
	overBothTransports(t, func(t *testing.T, c *mcpClient) {
		list := func(meta object, headers ...string) reply {
			return c.send(rpcMessage(t, 1, "tools/list", object{"_meta": meta}),
				append(headers, "Mcp-Method", "tools/list")...)
		}
		if !c.modern() {
			if result := list(object{"progressToken": 1}).rpcResult(); result["resultType"] != nil {
				t.Error("other _meta made the request modern")
			}
			return
		}
		list(object{
			metaVersion: c.revision, metaAbilities: object{"elicitation": object{}},
			"io.modelcontextprotocol/clientInfo": object{"name": "test"},
		}).rpcResult()
		for _, meta := range []object{{metaVersion: c.revision}, {metaVersion: c.revision, metaAbilities: nil},
			{metaVersion: 7, metaAbilities: object{}}} {
			list(meta).rpcFails(400, -32602, "_meta")
		}
		unknown := list(object{metaVersion: "2099-01-01", metaAbilities: object{}}, versionHeader,
			"2099-01-01").rpcFails(400, -32022)
		sameJSON(t, "the data", unknown.at("error.data"), object{
			"requested": "2099-01-01", "supported": c.ask("server/discover", nil).at("result.supportedVersions"),
		})
	})
}

func TestMCPBatches(t *testing.T) {
	overBothTransports(t, func(t *testing.T, c *mcpClient) {
		ping, notification := rpcMessage(t, 1, "ping", nil), rpcMessage(t, nil, "notifications/initialized", nil)
		switch {
		case c.server != nil && c.revision >= firstVersioned:
			c.send(rpcBatch(ping)).rpcFails(400, -32600, "no batches")
			return
		case c.modern():
			got := c.send(rpcBatch(rpcMessage(t, 1, "tools/list", modernParams(c.revision, nil))))
			sameJSON(t, "a modern request in a batch", got.at("0.error.code"), -32600)
			return
		}
		// A legacy message on stdio does not say which revision it follows.
		got := c.send(rpcBatch(ping, notification, "7", rpcMessage(t, "b", "nothing", nil),
			rpcMessage(t, 3, "tools/call", object{"name": "health"})))
		sameJSON(t, "the replies", []any{
			got.at("0.id"), got.at("0.result"), got.at("1.error.code"), got.at("2.id"), got.at("2.error.code"),
			got.at("3.result.structuredContent.ok"), got.at("4"),
		}, `[1, {}, -32600, "b", -32601, true, null]`)
		if c.server != nil {
			got.ok()
		}
		c.tell(rpcBatch(notification, notification))
		if full := c.send(rpcBatch(slices.Repeat([]string{ping}, 100)...)); strings.Count(full.body,
			`"result"`) != 100 {
			t.Errorf("a batch of 100 gave %.300s", full.body)
		}
		c.send(rpcBatch(slices.Repeat([]string{ping}, 101)...)).rpcFails(400, -32600, "100")
	})
}
