//go:build external

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/fake/alpacatest"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/oandatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
	"github.com/tickside/tickside/internal/sidecar/access"
)

func TestTheAccountInChromium(t *testing.T) {
	browser := startChromium(t)
	for name, test := range map[string]func(*testing.T, chromium){
		"a change shows old and new, and is never a trade":       accountApprovesChanges,
		"a run is readable, and its position names it":           accountApprovesRun,
		"the key that the error recommends can approve":          accountTakesRecommendedKey,
		"a request that is decided elsewhere loses its button":   accountFollowsRequest,
		"long lists are paged, and no reason is cut off":         accountPagesLists,
		"tabs share a stream, count approvals and can halt":      accountSharesStream,
		"real money is named, and approved by touch":             accountOnKite,
		"stops name their holder, and an unknown order settles":  accountOnAlpaca,
		"watching costs no request, and a stop-out has its sign": accountOnOANDA,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, browser)
		})
	}
}

// watchedAccount is a server on which an agent trades, and a person with every scope watches.
type watchedAccount struct {
	*server
	t               testing.TB
	keys, personKey string
	agentKey        []string
}

func startWatchedAccount(t testing.TB, account string, flags ...string) *watchedAccount {
	t.Helper()
	a := &watchedAccount{t: t, keys: t.TempDir() + "/keys.json"}
	a.agentKey = []string{"Authorization", "Bearer " + a.newKey("agent", api.AgentScopes)}
	a.personKey = a.newKey("person", api.AllScopes)
	a.server = start(t, append([]string{
		"REQUEST_TIMEOUT=60000", "serve", "--enable-write", "--keys", a.keys, "--config",
		writeConfig(t, "accounts: [{"+account+"}]"),
	}, flags...)...)
	return a
}

// startWatchedPaper trades FLAT, which is at 50.
func startWatchedPaper(t *testing.T, approval string) (a *watchedAccount, data string) {
	data = writeLastCloses(t, map[string]float64{"FLAT": 50})
	a = startWatchedAccount(t, "key: paper, driver: paper, approval: "+approval+
		", limits: {maxQuoteAgeSeconds: 1000000000, maxOrdersPerMinute: 1000}", "--data", data)
	a.agent("set_layout", `{"layout": {"panes": [{"symbol": "FLAT"}]}}`)
	return a, data
}

func alpacaAccount(url string) string {
	return fmt.Sprintf("key: us, driver: alpaca, url: %q, keyID: %s, secretKey: %s", url, alpacatest.KeyID,
		alpacatest.SecretKey)
}

func (a *watchedAccount) newKey(name string, scopes []api.Scope) string {
	key, err := access.FindKeyFile(a.keys).Create(name, scopes)
	if err != nil {
		a.t.Fatal(err)
	}
	return key
}

func (a *watchedAccount) agent(tool string, arguments any) reply {
	a.t.Helper()
	return a.tool(a.t, tool, arguments, a.agentKey...).ok()
}

func (a *watchedAccount) open(browser chromium, key string) tab {
	a.t.Helper()
	page := openTab(a.t, browser, a.server, "(Unauthorized) "+a.url+"/tools")
	page.enter("dialog [name=key]", key)
	page.reads("#balances", "Equity")
	return page
}

func (p tab) approvesShown(words ...string) {
	p.t.Helper()
	p.click("#approvals .approve")
	p.reads("dialog :is(h3, td, dt, dd, p)", words...)
	p.saveScreenshots("account-approve")
	p.click("dialog [type=submit]")
	p.lacks("dialog, #approvals .approve")
}

func (p tab) opensList(name string) {
	p.t.Helper()
	p.sees(fmt.Sprintf(`document.querySelector('#tabs [name=%q]').click() ?? "open"`, name), "open")
}

func accountApprovesChanges(t *testing.T, browser chromium) {
	a, _ := startWatchedPaper(t, "always")
	page := a.open(browser, a.personKey)
	order := a.agent("place_order", `{"symbol": "FLAT", "side": "buy", "quantity": 10, "type": "limit",
		"limitPrice": 49, "stopLoss": 47}`)
	page.reads("#approvals", "Buy 10 FLAT", "Limit 49.00", "Value 490.00 USD", "Risk 20.00 USD", "by agent, over REST")
	page.approvesShown("Value|490.00 USD|Risk|20.00 USD", "Asked by|agent, over REST")

	a.agent("modify_order", object{"orderID": order.at("orderID"), "quantity": 300})
	page.reads("#approvals", "Quantity 10 → 300", "490.00 USD → 14,700.00 USD", "20.00 USD → 600.00 USD")
	page.saveScreenshots("account-banner")
	page.approvesShown("Quantity|10|300|Value|490.00 USD|14,700.00 USD|Risk|20.00 USD|600.00 USD", "agent")
	a.agent("cancel_order", object{"orderID": order.at("orderID")}).shows(object{"orders.0.quantity": 300})

	a.agent("place_order", `{"symbol": "FLAT", "side": "buy", "quantity": 10, "stopLoss": 45}`)
	page.approvesShown("Market")
	page.reads("#toasts", "Bought 10 FLAT at 50.00")
	a.agent("modify_position", `{"symbol": "FLAT", "stopLoss": 40}`)
	page.reads("#approvals", "Change the long position of 10 FLAT", "Stop 45.00 → 40.00")

	// By the keyboard alone. The dialog opens on its subject, so that a second Enter approves nothing.
	page.do(chromedp.Focus(chromedp.CSS("#approvals .approve")), chromedp.KeyEvent(kb.Enter))
	page.reads("dialog td", "Stop|45.00|40.00", "Risk|50.00 USD|100.00 USD")
	page.sees("document.activeElement.tagName", "H3")
	page.do(chromedp.KeyEvent(kb.Tab + kb.Tab + kb.Enter))
	page.lacks("dialog, #approvals .approve")
	page.do(chromedp.Focus(chromedp.CSS("#tabs [name=Positions]")), chromedp.KeyEvent(kb.ArrowRight))
	page.reads("#book td", "<FLAT|Change|Change made|–|–|–|", "Stop 45.00 → 40.00")
	page.sees(`[...document.querySelectorAll("#book td")].filter((td) => td.textContent === "Filled").length`, "1")
	page.saveScreenshots("account-orders")

	page.opensList("Audit trail")
	page.reads("#book td", fmt.Sprint("person (rest)|approve_order|", order.at("orderID")), "Buy 300 FLAT")
	page.saveScreenshots("account-audit")
}

func accountApprovesRun(t *testing.T, browser chromium) {
	a, data := startWatchedPaper(t, "always")
	page := a.open(browser, a.personKey)
	writeFile(t, data, "RUN.csv", flatDailyBars(100, 100, 100))
	a.agent("start_strategy", `{"runID": "swing", "capital": 20000, "maxDrawdownPct": 10, "spec": {
		"data": {"symbol": "RUN", "timeframe": "1D"}, "long": {"entry": "close > 100"}, "size": {"units": 10},
		"stop": {"percent": 5}}}`)
	page.reads("#approvals", "Start the strategy run swing", "Capital 20,000.00 USD", "Risk 2,000.00 USD", "by agent")
	page.approvesShown("Long entry|close > 100", "Stop|percent 5", "Size|units 10", "Timeframe|1D", "Symbols|RUN")
	page.opensList("Orders")
	page.reads("#book td", "|Run|Approved|–|–|–|")

	// The run begins with the newest bar at some moment after its approval, so bars are added until it has entered.
	closes := []float64{100, 100, 100}
	eventually(t, "the run has entered", func() bool {
		closes = append(closes, 101)
		writeFile(t, data, "RUN.csv", flatDailyBars(closes...))
		return len(a.agent("get_positions", "").at("positions").([]any)) > 0
	})
	writeFile(t, data, "UP.csv", flatDailyBars(50, 50))
	a.agent("set_alert", `{"name": "High", "symbols": "UP", "above": 55, "note": "Look at it"}`)
	page.opensList("Positions")
	page.reads("#book", "Run swing")
	writeFile(t, data, "UP.csv", flatDailyBars(50, 50, 60))
	page.reads("#toasts", "Alert", "High", "Look at it")
	page.saveScreenshots("account-run-position")
}

func accountTakesRecommendedKey(t *testing.T, browser chromium) {
	refusal := start(t, "serve", "--enable-write").tool(t, "approve_order", `{"orderID": "T1"}`).
		fails(http.StatusForbidden, "forbidden")
	_, names, _ := strings.Cut(fmt.Sprint(refusal.at("error")), "--scopes ")
	var scopes []api.Scope
	for name := range strings.SplitSeq(names, ",") {
		scopes = append(scopes, api.Scope(name))
	}
	a, _ := startWatchedPaper(t, "always")
	a.agent("place_order", `{"symbol": "FLAT", "side": "buy", "quantity": 10, "trail": {"percent": 4},
		"targets": [{"price": 55, "percent": 50}, {"price": 60}]}`)
	page := a.open(browser, a.newKey("operator", scopes))
	page.approvesShown("Trailing stop 4%", "Scale out 50% at 55.00, the rest at 60.00")
	page.reads("#book", "Trailing stop 4%", "Scale out 5 at 55.00, 5 at 60.00")
}

func accountFollowsRequest(t *testing.T, browser chromium) {
	a, _ := startWatchedPaper(t, "always")
	page := a.open(browser, a.personKey)
	order := a.agent("place_order", `{"symbol": "FLAT", "side": "buy", "quantity": 10}`)
	page.click("#approvals .approve")
	page.reads("dialog [type=submit]", "Approve")
	a.agent("cancel_order", object{"orderID": order.at("orderID")})
	page.reads("dialog [role=alert]", "cancelled")
	page.lacks("dialog [type=submit]")
}

func accountPagesLists(t *testing.T, browser chromium) {
	a, _ := startWatchedPaper(t, "never")
	for i := range 55 {
		a.agent("place_order", object{"symbol": "FLAT", "side": "buy", "quantity": 1, "clientOrderID": fmt.Sprint(i)})
	}
	a.tool(t, "place_order", `{"symbol": "FLAT", "side": "buy", "quantity": 9000, "stopLoss": 10}`, a.agentKey...).
		fails(http.StatusUnprocessableEntity, "risk_rejected")
	page := a.open(browser, a.personKey)
	for list, rows := range map[string]string{"Orders": "56", "Activity": "55", "Audit trail": "111"} {
		page.opensList(list)
		page.reads("#book .older", "Showing the newest 50")
		page.click("#book .older button")
		page.sees(`document.querySelectorAll("#book tbody tr:not(.notes)").length`, rows)
		page.lacks("#book .older")
	}
	page.opensList("Orders")
	page.reads("#book .notes", "would lose", "would tie up")
	for _, width := range []int64{1280, 390} {
		page.do(chromedp.EmulateViewport(width, 800))
		page.sees(fmt.Sprintf(`innerWidth === %d && [document.querySelector("#book .notes p")].every((note) =>
			note.scrollWidth <= note.clientWidth && note.getBoundingClientRect().right <= innerWidth)`, width), "true")
	}
	page.saveScreenshots("account-refusal")
}

func accountSharesStream(t *testing.T, browser chromium) {
	s := start(t, "serve", "--enable-write", "--config",
		writeConfig(t, "accounts: [{key: paper, driver: paper, approval: always}]"))
	s.tool(t, "set_layout", `{"layout": {"panes": [{"symbol": "DEMO-FX"}]}}`).ok()
	// Seven streams would be more than the browser's six connections.
	var pages []tab
	for range 7 {
		page := openTab(t, browser, s)
		page.reads("#balances", "Equity")
		page.sees(`Object.defineProperty(document, "hidden", {value: true, configurable: true}).hidden`, "true")
		pages = append(pages, page)
	}
	s.tool(t, "place_order", `{"symbol": "DEMO-STOCK", "side": "buy", "quantity": 10}`).ok()
	for _, page := range pages {
		page.sees("document.title", "(1) Tickside")
	}

	// The tab with the stream goes, and another takes over.
	pages[6].do(chromedp.Navigate("about:blank"))
	s.tool(t, "place_order", `{"symbol": "DEMO-STOCK", "side": "buy", "quantity": 20}`).ok()
	pages[0].sees("document.title", "(2) Tickside")

	// Another tab's reads take every connection, each for longer than this test waits.
	pages[1].sees(`import("/ui/core/client.js").then(({call}) => {
		for (let i = 0; i < 24; i++) call("get_events", {types: "resume", waitSeconds: 25}).catch(() => {});
		window.busy = true;
	}) && "started"`, "started")
	pages[1].sees("window.busy", "true")
	pages[0].click("#halt button")
	pages[0].click("dialog [type=submit]")
	pages[0].lacks("dialog")
	s.tool(t, "system_status", "").ok().shows(object{"halted": true})
}

func accountOnKite(t *testing.T, browser chromium) {
	kite := kitetest.New(t, time.Now)
	a := startWatchedAccount(t, fmt.Sprintf(
		"key: zerodha, driver: kite, url: %q, apiKey: %s, tokenFile: %q, live: true",
		kite.URL, kitetest.APIKey, writeFile(t, t.TempDir(), "token", kitetest.Token)))
	a.agent("set_layout", `{"layout": {"panes": [{"symbol": "NSE:INFY", "timeframe": "1D"}]}}`)
	page := a.open(browser, a.personKey)
	page.emulatePhone()
	page.reads("#account", "live", "zerodha")
	page.reads(".pane .origin", "kite · ")
	a.agent("place_order", `{"symbol": "NSE:INFY", "side": "buy", "quantity": 10, "stopLoss": 1450}`)

	// The ask is 1,500.05.
	page.reads("#approvals", "Value 15,000.50 INR", "Risk 500.50 INR")
	page.saveScreenshots("account-live-banner")
	page.tapOn("#approvals .approve")
	page.reads("dialog", "This account trades real money.", "Approve with real money")
	page.saveScreenshots("account-live")
	if sent := kite.Count("POST /orders/regular"); sent != 0 {
		t.Fatalf("%d orders were sent before the approval", sent)
	}
	page.tapOn("dialog [type=submit]")
	page.reads("#book", "NSE:INFY", "Stop held by the broker")
	page.charts("NSE:INFY 1D", "Stop at 1450")
	if sent := kite.Count("POST /orders/regular"); sent != 1 {
		t.Errorf("%d orders were sent", sent)
	}
}

func accountOnAlpaca(t *testing.T, browser chromium) {
	alpaca := upstreamtest.NewServer(t, alpacatest.New(time.Now))
	a := startWatchedAccount(t, alpacaAccount(alpaca.URL))
	a.agent("set_layout", `{"layout": {"panes": [{"symbol": "AAPL", "timeframe": "1D"}]}}`)
	page := a.open(browser, a.personKey)
	page.reads(".pane .origin", "alpaca · ")
	a.agent("place_order", `{"symbol": "AAPL", "side": "buy", "quantity": 10, "stopLoss": 190}`)
	a.agent("place_order", `{"symbol": "BTC/USD", "side": "buy", "quantity": 0.1}`)
	page.reads("#book td", "190.00|–|Stop held by the broker", "Not covered by a stop")
	held := a.agent("get_positions", `{"symbol": "BTC/USD"}`).at("positions.0.quantity")
	a.agent("place_gtt_order", object{"symbol": "BTC/USD", "quantity": held, "stopLoss": 55000, "takeProfit": 70000}).
		shows(object{"heldBy": "gateway"})
	page.reads("#book td", "55,000.00|–|Stop order held by the gateway")
	page.saveScreenshots("account-holders")

	alpaca.Once("POST /v2/orders", upstreamtest.DropRequest)
	alpaca.Always("GET /v2/orders:by_client_order_id", upstreamtest.HTMLPage(http.StatusServiceUnavailable))
	a.agent("place_order", `{"symbol": "AAPL", "side": "buy", "quantity": 3, "type": "limit", "limitPrice": 195,
		"clientOrderID": "lost"}`).shows(object{"status": "unknown"})
	page.reads("#alerts", "unknown outcome on us: 1", "Buy 3 AAPL", "Do not place them again")
	page.opensList("Orders")
	page.reads("#book td", "AAPL|Buy|Unknown|3|")
	page.saveScreenshots("account-unknown")
	page.click("#alerts .settle")
	page.choose("dialog select", "rejected")
	page.saveScreenshots("account-settle")
	page.enter("dialog [name=reason]", "Not in the statement")
	page.reads("#book td", "AAPL|Buy|Rejected|3|", "Not in the statement")
	page.lacks(".settle")
	a.agent("get_orders", `{"clientOrderID": "lost"}`).shows(object{"orders.0.status": "rejected"})
}

func accountOnOANDA(t *testing.T, browser chromium) {
	oanda := oandatest.New(t)
	a := startWatchedAccount(t, fmt.Sprintf("key: fx, driver: oanda, url: %q, account: %s, token: %s, practice: true",
		oanda.URL, oandatest.Account, oandatest.Token))
	page := a.open(browser, a.personKey)
	page.charts("bars")

	// Three rounds of reads outlast the 1.5 s for which a snapshot answers an ordinary read.
	before := oanda.Count("")
	page.sees(`(window.rounds = 0, new PerformanceObserver((list) => window.rounds +=
		list.getEntries().filter(({name}) => name.endsWith("/system_status")).length).observe({type: "resource"}),
		"counting")`, "counting")
	page.sees("window.rounds >= 3", "true")
	if added := oanda.Requests("")[before:]; len(added) > 0 {
		t.Errorf("an open page asked the broker: %v", added)
	}

	a.agent("set_layout", `{"layout": {"panes": [{"symbol": "EUR_USD", "timeframe": "1h"}]}}`)
	a.agent("place_order", `{"symbol": "EUR_USD", "side": "buy", "quantity": 10000, "stopLoss": 1.095}`)
	page.reads(".pane .origin", "oanda · ")
	page.charts("EUR_USD 1h", "Stop at 1.095")

	// Bought at 1.1001 and sold at 1.095, 10,000 units lose 51.
	oanda.Move("EUR_USD", decimal.RequireFromString("1.095"))
	page.reads("#toasts .bad", "Stopped out: Sold 10,000 EUR_USD at 1.095", "Realised −51.00")
	page.reads("#book", "No open positions")
	page.opensList("Activity")
	page.reads("#book td", "Stopped out|Sold 10,000 EUR_USD", "−51.00", "Fill|Bought 10,000 EUR_USD")
	page.emulatePhone()
	page.sees(`document.querySelector("#blotter").scrollIntoView(), innerWidth`, "390")
	page.saveScreenshots("account-activity")
}
