//go:build external

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	esbuild "github.com/evanw/esbuild/pkg/api"
)

// startChat serves .ci/app-host.js where openTab looks for a page, and passes /mcp on as a chat's own server would.
func startChat(t *testing.T, s *server) *server {
	t.Helper()
	scripts := os.Getenv("CI_SCRIPTS")
	if scripts == "" {
		t.Fatal("CI_SCRIPTS is not set: run this through .ci/run, which installs the host")
	}
	host := esbuild.Build(esbuild.BuildOptions{
		EntryPoints: []string{filepath.Join(scripts, ".ci", "app-host.js")}, Bundle: true,
		Format: esbuild.FormatESModule,
	})
	target, err := url.Parse(s.url)
	if err != nil || len(host.Errors) > 0 {
		t.Fatal(err, host.Errors)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/ui", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><meta name="viewport" content="width=device-width">`+
			`<link rel="icon" href="data:,"><body style="margin: 0"><script type="module" src="/host.js"></script>`)
	})
	routes.HandleFunc("/host.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		_, _ = w.Write(host.OutputFiles[0].Contents)
	})
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Header.Del("Origin")
	}}
	routes.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		// Otherwise a quick reply closes the request's body while the proxy still reads it.
		if err := http.NewResponseController(w).EnableFullDuplex(); err != nil {
			t.Error(err)
		}
		proxy.ServeHTTP(w, r)
	})
	chat := httptest.NewServer(routes)
	t.Cleanup(chat.Close)
	return &server{url: chat.URL}
}

// showInChat returns the chat's window and the app's frame. Any console message of the app's fails the test.
func showInChat(t *testing.T, browser chromium, chat *server, scene object) (host, app tab) {
	t.Helper()
	host = openTab(t, browser, chat, "405 (Method Not Allowed)") // the client asks for a stream
	host.sees(`typeof show`, "function")
	host.sees(fmt.Sprintf(`(window.outcome ??= (show(%s).then(() => "shown", String).then((v) => (outcome = v)), ""))`,
		asJSON(t, scene)), "shown")
	targets, err := chromedp.Targets(host.ctx)
	if err != nil {
		t.Fatal(err)
	}
	window := string(chromedp.FromContext(host.ctx).Target.TargetID)
	for _, target := range targets {
		if target.Type != "iframe" || string(target.ParentFrameID) != window {
			continue
		}
		ctx, _ := chromedp.NewContext(host.ctx, chromedp.WithTargetID(target.TargetID)) // it ends with the window
		app = tab{t, ctx}
		failOnConsole(t, app)
		return host, app
	}
	t.Fatal("the sandboxed frame has no process of its own")
	return host, app
}

func failOnConsole(t *testing.T, app tab) {
	messages := chromedp.Console(app.ctx)
	problems := make(chan string, 1)
	go func() {
		for message, err := range messages {
			if err == nil && message.Type != "debug" {
				problems <- fmt.Sprint(message)
				return
			}
		}
	}()
	t.Cleanup(func() {
		if len(problems) > 0 {
			t.Errorf("the app's console has: %s", <-problems)
		}
	})
}

// activate clicks by script, which reaches into a frame wherever the chat has scrolled it.
func (p tab) activate(selector string) {
	p.t.Helper()
	p.sees(fmt.Sprintf(`document.querySelector(%q).click() ?? "clicked"`, selector), "clicked")
}

func TestAppsInAChat(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write")
	s.tool(t, "draw_on_chart", `{"symbol":"DEMO-STOCK","add":[{"kind":"level","price":235.5,"text":"<b>Stop</b>",
		"color":"#123456"}]}`).ok()
	browser, chat := startChromium(t), startChat(t, s)
	chart := object{
		"symbol": "DEMO-STOCK", "timeframe": "1D", "end": "2024-12-31", "bars": 150,
		"indicators": object{"ema": object{"length": 20}, "rsi": true, "orderBlocks": true},
	}
	backtest := object{"config": "ema-cross"}
	closedTrades := fmt.Sprint(s.tool(t, "run_backtest", backtest).ok().at("summary.trades"))
	const closedRows = `[...document.querySelectorAll(".trade-table tbody tr")]` +
		`.filter((row) => !row.textContent.includes("Still open")).length`

	t.Run("a chart is that of the picture, and follows the host", func(t *testing.T) {
		host, app := showInChat(t, browser, chat, object{"name": "render_chart", "arguments": chart, "bare": true})
		app.charts("DEMO-STOCK 1D, 150 bars", "<b>Stop</b> at 235.5")
		app.reads(".scene-head", "these prices are simulated", "shown")
		computed := s.tool(t, "compute", object{
			"symbol": "DEMO-STOCK", "timeframe": "1D", "end": "2024-12-31", "last": 1,
			"indicators": chart["indicators"],
		}).ok()
		app.reads(".legend", "EMA 20", fmt.Sprintf("%.2f", computed.at("ema.0")),
			fmt.Sprintf("%.2f", computed.at("rsi.0")))
		app.paints(0x12, 0x34, 0x56)
		host.saveScreenshots("chat-chart")
		app.sees(`document.documentElement.dataset.theme`, "dark")
		app.sees(`innerHeight > 480 && innerHeight === Math.ceil(document.body.getBoundingClientRect().height)`, "true")

		host.sees(`bridge.setHostContext({theme: "light", containerDimensions: {maxHeight: 400}})`, "undefined")
		app.paints(0x0a, 0x85, 0x68) // a rising candle of the light theme
		app.sees(`innerHeight`, "400")
		host.sees(`(window.closing ??= (bridge.teardownResource({}).then(() => (closing = "closed")), ""))`, "closed")
	})

	t.Run("a backtest has every trade, on the prices", func(t *testing.T) {
		host, app := showInChat(t, browser, chat, object{"name": "run_backtest", "arguments": backtest})
		app.sees(each(".curves", "ariaLabel"), "Strategy ends at", "Buy and hold DEMO-STOCK ends at")
		app.sees(closedRows, closedTrades)
		app.activate(`[aria-label="Trades"] summary`)
		app.charts("DEMO-STOCK 1D")
		app.reads(".legend", "fast: ema 9", "slow: ema 21")
		app.activate(".trade-table .pick")
		app.reads(".caption", "Long", "→")
		app.sees(`document.querySelector(".cover").hidden`, "true")
		host.saveScreenshots("chat-backtest")
		host.sees(`"<" + [...new Set(called)].sort() + ">"`, "<compute,get_history,list_indicators>")
	})

	t.Run("a write is refused", func(t *testing.T) {
		order := `{symbol: "DEMO-CRYPTO", side: "buy", quantity: 0.01}`
		// By the page, before its host is asked.
		page := openTab(t, browser, s)
		page.sees(`(window.refusal ??= (import("/ui/app/host.js").then(({callTool}) => callTool("place_order", `+order+
			`)).catch((error) => (refusal = error.message)), ""))`, "may not call place_order")
		// And by a host that goes by the tools' visibility.
		_, app := showInChat(t, browser, chat, object{"name": "run_backtest", "arguments": backtest})
		app.sees(`(window.refusal ??= (addEventListener("message", ({data}) => data.id === "write" &&
			(refusal = data.error.message)), parent.postMessage({jsonrpc: "2.0", id: "write", method: "tools/call",
			params: {name: "place_order", arguments: `+order+`}}, "*"), ""))`, "only the model")
		s.tool(t, "get_orders", "").ok().shows(object{"orders": []any{}})
	})

	t.Run("a host that passes nothing on still shows a report", func(t *testing.T) {
		_, app := showInChat(t, browser, chat, object{
			"name": "run_backtest", "arguments": backtest, "bare": true, "query": "?format=markdown",
		})
		app.reads(".report", "Sharpe", "Only the first 20 of "+closedTrades+" closed trades")
		app.lacks(".trade-chart")
	})

	t.Run("a host that drops _meta shows the picture", func(t *testing.T) {
		_, app := showInChat(t, browser, chat, object{"name": "render_chart", "arguments": chart, "withoutMeta": true})
		app.sees(each("img", "naturalWidth"), "<1200>")
	})

	t.Run("a failure and a cancellation are said", func(t *testing.T) {
		_, app := showInChat(t, browser, chat, object{"name": "run_backtest", "arguments": object{"config": "nope"}})
		app.reads("main", "The call failed", "nope")
		_, app = showInChat(t, browser, chat, object{"name": "render_chart", "arguments": chart, "cancelled": true})
		app.reads("main", "The call was cancelled", "The user stopped it.")
	})
}
