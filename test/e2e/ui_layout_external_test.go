//go:build external && unix

package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/access"
)

func TestTheWorkspaceInChromium(t *testing.T) {
	browser := startChromium(t)
	for name, test := range map[string]func(*testing.T, chromium){
		"the controls follow the key":          workspaceFollowsKey,
		"the controls follow a restart":        workspaceFollowsRestart,
		"a frozen server is noticed":           workspaceNoticesFreeze,
		"a reader's changes are kept":          workspaceKeepsOwnChanges,
		"layouts are replaced and deleted":     workspaceSavesLayouts,
		"the watchlist follows the files":      workspaceListsFiles,
		"a phone is used by touch":             workspaceOnPhone,
		"prices are read only as they need be": workspaceRationsPrices,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, browser)
		})
	}
}

const oneDemoChart = `{"layout": {"panes": [{"symbol": "DEMO-FX"}]}}`

// showsSymbols waits until the panes have exactly these symbols, written as A|B.
func (p tab) showsSymbols(symbols string) {
	p.t.Helper()
	p.sees(each(".pane .symbol", "value"), "<"+symbols+">")
}

// runScript evaluates an expression for its effect.
func (p tab) runScript(expression string) {
	p.t.Helper()
	p.sees("("+expression+`, "ran")`, "ran")
}

func workspaceFollowsKey(t *testing.T, browser chromium) {
	keys, agent := keyWithEveryScope(t)
	file := access.FindKeyFile(keys)
	create := func(name string, scopes ...api.Scope) string {
		key, err := file.Create(name, scopes)
		if err != nil {
			t.Fatal(err)
		}
		return key
	}
	full, narrow := create("full", api.AllScopes...), create("narrow", api.MarketData)
	s := start(t, "serve", "--enable-write", "--keys", keys)
	s.tool(t, "set_layout", oneDemoChart, agent...).ok()
	s.tool(t, "add_symbols_to_portfolio", `{"new": true, "name": "Private", "symbols": ["DEMO-COIN"]}`, agent...).ok()
	page := openTab(t, browser, s, "Failed to load resource")
	page.enter("dialog [name=key]", full)
	page.reads("#balances", "100,000.00")
	page.reads("#lists", "Private")
	page.reads("#halt", "Halt")

	page.runScript(fmt.Sprintf(`sessionStorage.setItem("tickside.key", %q)`, narrow))
	page.lacks("#halt button, #trade button, #balances dd")
	page.reads("#lists option", "<All symbols>")
	page.reads("#access", "stay in this browser")
	page.showsSymbols("DEMO-FX")

	if err := file.Revoke("narrow"); err != nil {
		t.Fatal(err)
	}
	page.reads("#outage", "revoked")
	page.reads("dialog", "refused that key")
	page.lacks(".pane, .quote, .add, #symbols option")
}

func workspaceFollowsRestart(t *testing.T, browser chromium) {
	first := start(t, "serve")
	page := openTab(t, browser, first, "Failed to load resource")
	page.reads("#access", "--enable-write")
	page.lacks("#trade button")
	first.kill()
	page.reads("#outage", "No connection")

	second := start(t, "serve", "--enable-write", "--listen", first.address())
	page.reads("#access", "<>")
	page.reads("#outage", "<>")
	page.sees(`document.querySelector("#trade button") !== null`, "true")
	page.reads(".quote .origin", "demo · ")
	page.click(".add")
	page.sees(each(".pane", `matches(".active")`), "<false|false|false|false|true>")
	second.tool(t, "get_workspace", "").ok().shows(object{"layout.panes.4.symbol": "DEMO-STOCK"})
	page.saveScreenshots("workspace")

	second.kill()
	start(t, "serve", "--listen", first.address())
	page.reads("#access", "--enable-write")
	page.lacks("#trade button")
}

func workspaceNoticesFreeze(t *testing.T, browser chromium) {
	s := start(t, "serve", "--enable-write")
	s.tool(t, "set_layout", oneDemoChart).ok()
	page := openTab(t, browser, s, "Failed to load resource")
	page.reads(".pane .origin", "demo · ")
	page.reads(".quote .origin", "demo · ")
	page.click(".layouts")
	page.hasFocusOn("dialog *")
	if err := s.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	page.reads("#outage", "No connection")
	for _, origin := range []string{".pane .origin", ".quote .origin"} {
		page.sees(fmt.Sprintf(`parseInt(document.querySelector(%q).textContent.split("·")[1]) >= 4`, origin), "true")
	}
	if err := s.cmd.Process.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	page.reads("#outage", "<>")

	// A write whose reply is lost is sent once, and cannot be sent again.
	page.runScript(`window.saves = 0, window.realFetch = fetch, window.fetch = async (path, options) => {
		const reply = await realFetch(path, options);
		if (!path.endsWith("save_layout")) return reply;
		saves++;
		throw new TypeError("lost");
	}`)
	page.enter("dialog [name=name]", "Lost\r")
	page.reads("dialog", "may have gone through")
	page.lacks("dialog [type=submit]")
	page.enter("dialog [name=name]", "Again")
	page.sees("saves", "1")
}

func workspaceKeepsOwnChanges(t *testing.T, browser chromium) {
	gateway := start(t, "gateway", "--gateway-token", contractToken)
	sidecar := []string{"serve", "--gateway", gateway.url, "--gateway-token", contractToken}
	agent := start(t, append(sidecar, "--enable-write")...)
	agent.tool(t, "set_layout", oneDemoChart).ok()
	reader := start(t, sidecar...)
	t.Run("in a tab that is then closed", func(t *testing.T) {
		page := openTab(t, browser, reader)
		page.click(".add")
		page.showsSymbols("DEMO-FX|DEMO-FX")
		page.click(`.quote[name="DEMO-GOLD"]`)
		page.showsSymbols("DEMO-FX|DEMO-GOLD")
		page.click(".layouts")
		page.choose("dialog select", "1")
	})
	page := openTab(t, browser, reader)
	page.showsSymbols("DEMO-FX|DEMO-GOLD")
	page.sees(each("#panes", `style.getPropertyValue("--columns")`), "<1>")

	agent.tool(t, "draw_on_chart",
		`{"symbol": "DEMO-GOLD", "add": [{"kind": "level", "price": 9, "text": "Low"}]}`).ok()
	page.charts("Low at 9")
	agent.tool(t, "set_layout", `{"layout": {"panes": [{"symbol": "DEMO-COIN"}]}}`).ok()
	page.showsSymbols("DEMO-COIN")
	page.click("#toasts .action")
	page.showsSymbols("DEMO-FX|DEMO-GOLD")
	page.do(chromedp.Reload())
	page.showsSymbols("DEMO-FX|DEMO-GOLD")
	page.choose(".pane:nth-child(1) .link", "Red")
	page.sees(each(".pane .link", "value"), "<Red|>")
	page.choose(".pane:nth-child(2) .link", "Red")
	page.showsSymbols("DEMO-FX|DEMO-FX")
	page.click(".pane .close")
	page.showsSymbols("DEMO-FX")

	page.runScript(`localStorage.setItem("tickside.workspace", '{"layout": 7}')`)
	page.do(chromedp.Reload())
	page.showsSymbols("DEMO-COIN")
}

func workspaceSavesLayouts(t *testing.T, browser chromium) {
	s := start(t, "serve", "--enable-write")
	s.tool(t, "save_layout", `{"name": "Swing"}`).ok()
	s.tool(t, "set_layout", oneDemoChart).ok()
	page := openTab(t, browser, s)
	page.runScript(`document.querySelector(".layouts").focus()`)
	page.pressKeys(kb.Enter)
	page.enter("dialog [name=name]", "swing")
	page.reads("dialog h2", "Replace the layout “Swing”?")
	page.pressKeys(kb.Escape)
	page.reads("dialog h2", "<Layouts>")
	page.hasFocusOn("[name=name]")
	s.tool(t, "get_workspace", "").ok().shows(object{"savedLayouts.1": "Swing"})

	// Commands that an agent sets while the question is open are kept.
	page.enter("dialog [name=name]", "Swing")
	page.reads("dialog h2", "Replace")
	s.tool(t, "set_layout_commands", `{"name": "Swing", "commands": ["SourcePriority demo Low"]}`).ok()
	page.pressKeys(kb.Tab + kb.Enter)
	page.reads("#toasts", "Saved")
	page.lacks("dialog")
	page.hasFocusOn(".layouts")
	s.tool(t, "get_layout_commands", `{"name": "Swing"}`).ok().shows(object{"commands.0": "SourcePriority demo Low"})

	page.pressKeys(kb.Enter)
	page.reads("dialog .load", "<Default|Swing>")
	page.saveScreenshots("layouts")
	page.runScript(`import("/ui/core/dialog.js").then(({toast}) => toast("Above the dialog", true))`)
	page.click("#toasts .bad button")
	page.lacks("#toasts .bad")
	page.click(`[aria-label="Delete Swing"]`)
	page.click("dialog .danger")
	page.reads("dialog .load", "<Default>")
	s.tool(t, "load_layout", `{"name": "Swing"}`).shows(object{"code": "not_found"})
	page.pressKeys(kb.Escape)
	page.reads(".layouts", "<Layouts>")
	page.hasFocusOn(".layouts")
}

func workspaceListsFiles(t *testing.T, browser chromium) {
	prices := map[string]float64{}
	for i := range 70 {
		prices[fmt.Sprintf("S%02d", i)] = 10
	}
	dir := writeLastCloses(t, prices)
	s := start(t, "serve", "--enable-write", "--data", dir)
	s.tool(t, "set_layout", oneDemoChart).ok()
	page := openTab(t, browser, s, "Failed to load resource")
	page.reads("#quotes .more", "100 of 124")
	page.runScript(`document.querySelector("#lists input").focus()`)
	page.pressKeys(kb.Tab + kb.ArrowDown + kb.Enter)
	page.showsSymbols("S01")

	const header = "time,open,high,low,close\n"
	writeFile(t, dir, "NEW.csv", header+"2024-01-02,7,7,7,oops\n")
	page.reads(".quote[name=NEW]", "No price")
	page.sees(each("#symbols option", "value"), "NEW")
	page.hasFocusOn(".quote[name=S01]")
	writeFile(t, dir, "NEW.csv", header+"2024-01-02,7,7,7,7\n2024-01-03,7,8,7,8\n")
	page.reads(".quote[name=NEW]", "8.00")

	page.pressKeys(kb.End + kb.Tab + kb.Enter + kb.End)
	page.reads(".quote:focus", "DEMO-050", "demo · ")
	page.enter("#lists input", "gol")
	page.showsSymbols("DEMO-GOLD")
}

func workspaceOnPhone(t *testing.T, browser chromium) {
	s := start(t, "serve", "--enable-write")
	s.tool(t, "set_layout", oneDemoChart).ok()
	page := openTab(t, browser, s)
	const overflowing = `[...document.querySelectorAll("header *, #actions *")]
		.filter((e) => e.getBoundingClientRect().right > document.documentElement.clientWidth).length + " overflow"`
	page.reads("#balances", "100,000.00")
	page.sees(`"<" + `+overflowing, "<0 overflow")
	page.emulatePhone()
	page.sees(`document.documentElement.scrollWidth + " " + `+overflowing, "390 0 overflow")
	page.charts("500 bars")
	page.saveScreenshots("phone")
	page.tapOn(".add")
	page.showsSymbols("DEMO-FX|DEMO-FX")
	page.tapOn(`.quote[name="DEMO-COIN"]`)
	page.showsSymbols("DEMO-FX|DEMO-COIN")
	page.runScript(`scrollTo(0, 0)`)
	page.tapOn(".layouts")
	page.reads("dialog", "Default")
	page.saveScreenshots("phone-layouts")
	page.do(chromedp.Navigate(s.url + "/docs"))
	page.reads("h2", "Keys and scopes")
	page.sees(`document.documentElement.scrollWidth`, "390")
	page.saveScreenshots("phone-docs")
}

// The page's own polls of the workspace serve as the clock.
func workspaceRationsPrices(t *testing.T, browser chromium) {
	s := start(t, "serve", "--enable-write")
	s.tool(t, "set_layout", oneDemoChart).ok()
	page := openTab(t, browser, s)
	page.reads(".pane .origin", "demo")
	page.runScript(`window.calls = [], window.realFetch = fetch, window.fetch = async (path, options) => {
		calls.push(path);
		const reply = await realFetch(path, options);
		if (!window.outside || !/get_quote|get_history/.test(path)) return reply;
		return new Response((await reply.text()).replaceAll('"source":"demo"', '"source":"broker"'), reply);
	}`)
	const ticks = `calls.filter((path) => path.endsWith("get_workspace")).length`
	readsNoPrices := func(meanwhile string) {
		page.runScript(`calls.length = 0`)
		page.sees(ticks+" >= 1", "true")
		page.runScript(`calls.length = 0, ` + meanwhile)
		page.sees(ticks+" >= 3", "true")
		page.sees(`"<" + calls.filter((path) => /get_quote|get_history/.test(path)) + ">"`, "<>")
	}
	page.runScript(`location.hash = "#alerts"`)
	readsNoPrices("0")

	page.runScript(`window.outside = true, location.hash = "#charts"`)
	page.reads(".pane .origin", "broker")
	page.reads(".quote .origin", "broker")
	readsNoPrices(`document.dispatchEvent(new Event("visibilitychange"))`)
}
