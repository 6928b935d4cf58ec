//go:build external

package e2e

import (
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/access"
)

const linkedPanes = `{"layout": {"panes": [
	{"symbol": "DEMO-STOCK", "timeframe": "1D", "link": "Red", "indicators": {"rsi": true}},
	{"timeframe": "1h", "link": "Red"},
	{"symbol": "DEMO-FX", "timeframe": "1h", "link": "Blue"}]}}`

func TestThePageInChromium(t *testing.T) {
	browser := startChromium(t)
	for name, test := range map[string]func(*testing.T, chromium){
		"a tool call retargets every pane of a colour":   pageFollowsLinks,
		"a drawing and a saved layout survive a restart": pageSurvivesRestart,
		"an operator approves, rejects, halts, resumes":  pageDecides,
		"a read-only key is offered no write control":    pageOnlyReads,
		"markup stays text":                              pageKeepsText,
		"missing data and an outage are explained":       pageExplainsFailures,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, browser)
		})
	}
}

func pageFollowsLinks(t *testing.T, browser chromium) {
	s := start(t, "serve", "--enable-write")
	s.tool(t, "set_layout", linkedPanes).ok()
	page := openTab(t, browser, s)
	page.charts("<DEMO-STOCK 1D, 500 bars|DEMO-STOCK 1h, 500 bars|DEMO-FX 1h, 500 bars>")
	page.reads("#account", "paper")
	page.reads(".pane .origin", "demo · ")

	s.tool(t, "set_linked_symbol", `{"color": "Red", "symbol": "DEMO-GOLD"}`).ok()
	page.charts("<DEMO-GOLD 1D, 500 bars|DEMO-GOLD 1h, 500 bars|DEMO-FX 1h, 500 bars>")

	page.enter(".pane:nth-child(2) .symbol", "demo-coin")
	page.charts("<DEMO-COIN 1D, 500 bars|DEMO-COIN 1h, 500 bars|DEMO-FX 1h, 500 bars>")
	page.choose(".pane:nth-child(3) .link", "Red")
	page.choose(".pane:nth-child(3) .timeframe", "5m")
	page.charts("|DEMO-COIN 5m, 500 bars>")
	page.click(".pane:nth-child(3) .studies")
	page.choose("dialog select", "ema")
	page.enter("dialog [name=length]", "34")
	page.reads(".pane:nth-child(3) .legend", "ema 34")
	s.tool(t, "get_workspace", "").ok().shows(object{
		"links.Red": "DEMO-COIN", "layout.panes.2.link": "Red", "layout.panes.2.timeframe": "5m",
		"layout.panes.2.indicators.ema.length": 34,
	})
}

func pageSurvivesRestart(t *testing.T, browser chromium) {
	serve := []string{
		"serve", "--enable-write", "--state-dir", t.TempDir(), "--data",
		writeLastCloses(t, map[string]float64{"FLAT": 50}),
	}
	first := start(t, serve...)
	first.tool(t, "set_layout", `{"layout": {"panes": [{"symbol": "FLAT"}]}}`).ok()
	first.tool(t, "save_layout", `{"name": "Swing", "commands": ["SourcePriority demo Low"]}`).ok()
	first.tool(t, "draw_on_chart",
		`{"symbol": "FLAT", "add": [{"kind": "level", "price": 50, "text": "Base", "color": "#123456"}]}`).ok()
	t.Run("before", func(t *testing.T) {
		page := openTab(t, browser, first)
		page.click(".add")
		page.charts("Base at 50|FLAT 1D")
		page.click(".layouts")
		page.enter("dialog [name=name]", "Swing")
		page.click("dialog .danger")
		page.reads("#toasts", "Saved")
		page.lacks("dialog")
		page.click(".pane .close")
		page.charts("<FLAT 1D, 2 bars; Base at 50>")
	})
	first.kill()

	second := start(t, serve...)
	page := openTab(t, browser, second)
	page.charts("<FLAT 1D, 2 bars; Base at 50>")
	page.paints(0x12, 0x34, 0x56)
	page.click(".layouts")
	page.click("dialog li:last-child .load")
	page.charts("<FLAT 1D, 2 bars; Base at 50|FLAT 1D, 2 bars; Base at 50>")
	second.tool(t, "get_layout_commands",
		`{"name": "Swing"}`).ok().shows(object{"commands.0": "SourcePriority demo Low"})
}

// awaitingApproval starts a server with a chart of FLAT and an agent's order for it,
// and gives the page a key of these scopes.
func awaitingApproval(
	t *testing.T, browser chromium, scopes ...api.Scope,
) (page tab, agent func(tool string, arguments any) reply) {
	t.Helper()
	keys, agentKey := keyWithEveryScope(t)
	key, err := access.FindKeyFile(keys).Create("person", scopes)
	if err != nil {
		t.Fatal(err)
	}
	s := start(t, "serve", "--enable-write", "--keys", keys, "--data",
		writeLastCloses(t, map[string]float64{"FLAT": 50}), "--config",
		writeConfig(t, "accounts: [{key: paper, driver: paper, approval: always, limits: {maxQuoteAgeSeconds: "+
			"1000000000}}]"))
	agent = func(tool string, arguments any) reply { return s.tool(t, tool, arguments, agentKey...).ok() }
	agent("set_layout", `{"layout": {"panes": [{"symbol": "FLAT", "link": "Red"}, {"symbol": "DEMO-FX"}]}}`)
	agent("place_order",
		`{"symbol": "FLAT", "side": "buy", "quantity": 10, "stopLoss": 45, "takeProfit": 60, "clientOrderID": "first"}`)

	page = openTab(t, browser, s, "(Unauthorized) "+s.url+"/tools")
	page.enter("dialog [name=key]", key)
	page.reads("#approvals", "Buy 10 FLAT", "Market", "Stop 45.00", "Target 60.00")
	page.sees(`[location.href, sessionStorage.getItem("tickside.key"), JSON.stringify(localStorage).includes("mt_"),
		document.cookie, "."]`, s.url+"/ui,"+key+",false,,.")
	return page, agent
}

func pageDecides(t *testing.T, browser chromium) {
	page, agent := awaitingApproval(t, browser, api.AllScopes...)
	page.click(".approve")
	page.click("dialog [type=submit]")
	page.reads("#book td", "<FLAT|Long|0.00|10|50.00|50.00|45.00|60.00|")
	page.charts("Long 10 at 50; Stop at 45; Target at 60")
	page.lacks(".approve")
	agent("get_orders", `{"clientOrderID": "first"}`).shows(object{
		"orders.0.status": "filled", "orders.0.filledQuantity": 10,
	})

	agent("modify_position", `{"symbol": "FLAT", "stopLoss": 40}`)
	page.reads("#approvals", "Change the long position of 10 FLAT", "Stop 45.00 → 40.00")
	page.click(".approve")
	page.click("dialog [type=submit]")
	page.reads("#toasts", "10 FLAT: done")
	page.charts("Long 10 at 50; Stop at 40; Target at 60")

	agent("place_order", `{"symbol": "FLAT", "side": "buy", "quantity": 7, "clientOrderID": "second"}`)
	page.reads("#approvals", "Buy 7 FLAT", "No stop given")
	page.click(".reject")
	page.enter("dialog [name=reason]", "Enough")
	page.lacks(".reject, dialog")
	agent("get_orders", `{"clientOrderID": "second"}`).shows(object{"orders.0.status": "rejected"})

	page.click("#halt button")
	page.enter("dialog [name=reason]", "Lunch")
	page.reads("#alerts", "halted", "Lunch")
	agent("system_status", "").shows(object{"halted": true})
	page.lacks("dialog")
	page.click(".resume")
	page.click("dialog [type=submit]")
	page.lacks(".resume, dialog")
	agent("system_status", "").shows(object{"halted": false})
	page.click(`[name="Audit trail"]`)
	page.reads("#book", "person (rest)", "approve_order", "reject_order", "resume_trading")
}

func pageOnlyReads(t *testing.T, browser chromium) {
	page, agent := awaitingApproval(t, browser, api.MarketData, api.AccountsRead, api.PortfoliosRead)
	page.charts("FLAT 1D, 2 bars")
	page.reads("#approvals", "needs an Operator key")
	// The charts' controls change only this browser's view.
	const controls = ":is(button, select, input):not(.quote, [role=tab], .pane *)"
	const onlyForLooking = "<Add chart|Layout: Default|Theme|Key|Enlarge|Watchlist|Filter the watchlist|Time zone>"
	page.sees(each(controls, "ariaLabel ?? e.textContent"), onlyForLooking)

	agent("halt_trading", `{"reason": "Lunch"}`)
	page.reads("#alerts", "Lunch", "needs an Operator key")
	page.sees(each(controls, "ariaLabel ?? e.textContent"), onlyForLooking)

	revision := agent("get_workspace", "").at("revision")
	page.enter(".pane .symbol", "DEMO-GOLD")
	page.charts("<DEMO-GOLD 1D, 500 bars|")
	agent("get_workspace", "").shows(object{"revision": revision, "layout.panes.0.symbol": "FLAT"})
	page.click(".shared")
	page.charts("<FLAT 1D, 2 bars|")
}

func pageKeepsText(t *testing.T, browser chromium) {
	const markup = `<img src=x class=markup><b class=markup>&amp;`
	s := start(t, "serve", "--enable-write")
	s.tool(t, "set_layout", `{"layout": {"panes": [{"symbol": "DEMO-FX"}]}}`).ok()
	s.tool(t, "draw_on_chart", object{
		"symbol": "DEMO-FX", "add": []object{{"kind": "level", "price": 1.1, "text": markup}},
	}).ok()
	s.tool(t, "save_layout", object{"name": markup}).ok()
	s.tool(t, "add_symbols_to_portfolio", object{
		"new": true, "name": markup, "symbols": []string{"DEMO-FX", markup},
	}).ok()
	s.tool(t, "halt_trading", object{"reason": markup}).ok()
	page := openTab(t, browser, s)
	page.charts(markup)
	page.reads("#alerts", markup)
	page.click(".layouts")
	for _, place := range []string{".layouts", "dialog", "#lists", "#quotes"} {
		page.reads(place, markup)
	}
	page.lacks(".markup")
}

func pageExplainsFailures(t *testing.T, browser chromium) {
	gateway := start(t, "gateway", "--gateway-token", contractToken, "--data",
		writeLastCloses(t, map[string]float64{"FLAT": 50}))
	s := start(t, "serve", "--enable-write", "--gateway", gateway.url, "--gateway-token", contractToken)
	s.tool(t, "set_layout",
		`{"layout": {"panes": [{"symbol": "NO-SUCH"}, {"symbol": "FLAT", "timeframe": "1h"}]}}`).ok()
	page := openTab(t, browser, s, "Failed to load resource")
	page.reads(".cover", "Unknown symbol", "No bars at this timeframe")
	page.click(".daily")
	page.charts("FLAT 1D, 2 bars")
	page.reads(".pane .origin.warn", "files · ", "y old")
	page.reads("#balances", "100,000.00")

	gateway.kill()
	page.reads("#outage", "The gateway is down")
	page.reads("#alerts", "The account is out of date")
	page.reads(".pane .banner", "Not updating")
}
