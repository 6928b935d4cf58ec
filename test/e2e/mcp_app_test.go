package e2e

import (
	"math"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tickside/tickside/api"
)

const appData = "_meta.tickside/app.data"

func TestAChatIsOfferedTheAppAndNoToolThatWrites(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write")
	for name, transport := range map[string]sdk.Transport{
		"http":  &sdk.StreamableClientTransport{Endpoint: s.url + "/mcp"},
		"stdio": &sdk.CommandTransport{Command: command(t, "mcp", "--enable-write")},
	} {
		t.Run(name, func(t *testing.T) {
			agent := connectAssistant(t, transport)
			uris, writers := object{}, 0
			for _, tool := range dig(agent.seen(agent.ListTools(t.Context(), nil)), "tools").([]any) {
				if dig(tool, "annotations.readOnlyHint") != true {
					writers++
					hasMembers(t, tool, object{"_meta.ui.visibility": []any{"model"}})
				} else if uri := dig(tool, "_meta.ui.resourceUri"); uri != nil {
					uris[dig(tool, "name").(string)] = uri
					hasMembers(t, tool, object{"_meta.ui/resourceUri": uri})
				}
			}
			uri, _ := uris["render_chart"].(string)
			sameJSON(t, "the tools with an app", uris, object{"render_chart": uri, "run_backtest": uri})
			if writers == 0 {
				t.Error("no tool that writes is listed")
			}
			contains(t, asJSON(t, agent.seen(agent.ListResources(t.Context(), nil))), uri)

			// A chat from before an upgrade has another hash.
			for _, uri := range []string{uri, "ui://tickside/0123abcd.html"} {
				read := agent.seen(agent.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: uri}))
				page := dig(read, "contents.0")
				hasMembers(t, page, object{
					"uri": uri, "mimeType": "text/html;profile=mcp-app",
					"_meta.ui.csp": object{"connectDomains": []any{}, "resourceDomains": []any{}},
				})
				text := dig(page, "text").(string)
				contains(t, text, "ui/initialize", "Licensed under Apache License 2.0")
				if strings.Count(text, "</script") != 1 || strings.Contains(text, "fetch(") {
					t.Error("the page is not one script that leaves the network alone")
				}
			}
		})
	}
	s.get(t, "/tools/mt4_execute_trade").ok().shows(object{"_meta.ui.visibility": []any{"model"}}) // an alias
}

func TestAChartsAppIsGivenWhatItsPictureShows(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	// Monday 8 January to Friday 12 January.
	writeFile(t, data, "FIVE.csv", barsWith("volume", "10,1", "12,1", "14,1", "16,1", "21,1"))
	s := start(t, "serve", "--enable-write", "--data", data)
	s.tool(t, "draw_on_chart", `{"symbol":"FIVE","add":[{"kind":"level","price":15,"text":"Stop"},
		{"kind":"trendLine","time":"2024-01-08","price":10,"time2":"2024-01-12","price2":18}]}`).ok()
	agent := connectAssistant(t, &sdk.StreamableClientTransport{Endpoint: s.url + "/mcp"})
	result := agent.call("render_chart", object{
		"symbol": "FIVE", "timeframe": "1D", "bars": 3, "indicators": object{"sma": object{"length": 4}},
	})
	hasMembers(t, result, object{"content.0.type": "image", "structuredContent": nil})
	hasMembers(t, dig(result, appData), object{
		"close": []any{14, 16, 21}, "time.0": 1704844800,
		"studies.0.label": "SMA 4", "studies.0.look.place": "overlay",
		"studies.0.result": object{"": []any{nil, 13, 15.75}},
		"drawings.0.kind":  "level", "drawings.0.price": 15, "drawings.0.text": "Stop",
		// The line rises by 2 a bar, and the first bar shown is its third.
		"drawings.1.time": "2024-01-10T00:00:00Z", "drawings.1.price": 14, "drawings.1.price2": 18,
	})

	crowded := agent.call("render_chart", object{
		"symbol": "DEMO-FX", "timeframe": "1h", "bars": 1000,
		"indicators": object{"macd": true, "bbands": true, "adx": true, "ichimoku": true},
	})
	hasMembers(t, crowded, object{"content.0.type": "image", appData: nil})
}

func TestABacktestsAppIsGivenTheCurveThatTheModelIsSpared(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	agent := connectAssistant(t, &sdk.StreamableClientTransport{Endpoint: s.url + "/mcp"})
	result := agent.call("run_backtest", object{"config": "ema-cross"})
	reply := dig(result, "structuredContent")
	if size := len(dig(result, "content.0.text").(string)); size > api.ModelReplyBytes || dig(reply, "equity") != nil {
		t.Errorf("the model is given %d bytes, with the equity %v", size, dig(reply, "equity"))
	}
	hasMembers(t, dig(result, appData), object{
		"id": dig(reply, "id"), "summary": dig(reply, "summary"), "equity.0.value": 100000, "equity.250": nil,
	})
	last := dig(result, appData+".equity.249.value").(float64)
	if want := dig(reply, "summary.finalEquity").(float64); math.Abs(last-want) > 0.005 {
		t.Errorf("the curve ends at %v, want %v", last, want)
	}
}

func TestABacktestTakesYAMLAndGivesItsBenchmarksCurve(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	writeFile(t, data, "FIVE.csv", barsWith("volume", "10,1", "12,1", "14,1", "16,1", "21,1"))
	s := start(t, "serve", "--data", data)
	const spec = "data: {symbol: FIVE, timeframe: 1D, start: 2024-01-08}\nlong: {entry: close > 0}\n" +
		"size: {units: 10}\ncash: 1000\n"
	// Ten units are bought at 12. The benchmark has a hundred from 10.
	s.tool(t, "run_backtest", object{"yaml": spec, "equity": 3}).ok().shows(object{
		"data":           object{"symbol": "FIVE", "timeframe": "1D"},
		"equity.0.value": 1000, "equity.1.value": 1020, "equity.2.value": 1090,
		"equity.0.benchmark": 1000, "equity.1.benchmark": 1400, "equity.2.benchmark": 2100,
	})
	s.tool(t, "run_backtest", object{"yaml": spec + "colour: red\n"}).fails(400, "invalid_argument", "line 5", "colour")
	s.tool(t, "run_backtest", object{"yaml": spec, "config": "ema-cross"}).fails(400, "invalid_argument", "only one")
}
