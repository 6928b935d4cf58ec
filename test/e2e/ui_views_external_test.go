//go:build external

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/fake/mt5test"
	"github.com/tickside/tickside/internal/sidecar/access"
)

func TestTheViewsInChromium(t *testing.T) {
	browser := startChromium(t)
	for name, test := range map[string]func(*testing.T, chromium){
		"a run is approved, and its drift is explained":         viewFollowsRun,
		"a run starts once from a file, and stops":              viewStartsAndStopsRun,
		"starting on a live account says that money is real":    viewWarnsOfRealMoney,
		"an alert is set, fires and is deleted by the keyboard": viewKeepsAlertsByKeyboard,
		"a long list of alerts is not cut in silence":           viewPagesAlerts,
		"trades are reviewed, grouped and downloaded":           viewReviewsTrades,
		"a portfolio is made, valued and deleted by touch":      viewKeepsPortfolioByTouch,
		"rebalancing opens tickets and sends nothing":           viewRebalancesAccount,
		"an outage is shown, and the view recovers":             viewSurvivesOutage,
		"a key is offered only what its scopes allow":           viewsKeepToScopes,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, browser)
		})
	}
}

const (
	viewSubmit   = "dialog [type=submit]"
	viewAbove100 = `data: {symbol: AAA, timeframe: 1D}
long: {entry: "close > 100", exit: "close < 100"}
size: {units: 10}
`
)

func (p tab) openView(fragment string) {
	p.t.Helper()
	p.click(fmt.Sprintf(`#views a[href="#%s"]`, fragment))
}

// typeInView types over a field's text.
func (p tab) typeInView(selector, text string) {
	p.t.Helper()
	p.sees(fmt.Sprintf(`document.querySelector(%q).select() ?? "selected"`, selector), "selected")
	p.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

// pickInView chooses from a menu, with the events that a person's choice has.
func (p tab) pickInView(label, value string) {
	p.t.Helper()
	p.sees(fmt.Sprintf(`Object.assign(document.querySelector('select[aria-label=%q]'), {value: %q})
		.dispatchEvent(new Event("change", {bubbles: true}))`, label, value), "true")
}

// viewBars returns a folder with AAA.csv, and a function that adds a day to it from its "open,high,low,close".
// The first is 8 January 2024.
func viewBars(t *testing.T, first ...string) (dir string, add func(...string)) {
	dir, text, day := t.TempDir(), "date,open,high,low,close\n", time.Date(2024, 1, 8, 0, 0, 0, 0, time.UTC)
	add = func(bars ...string) {
		for _, bar := range bars {
			text += day.Format(time.DateOnly) + "," + bar + "\n"
			day = day.AddDate(0, 0, 1)
		}
		writeFile(t, dir, "AAA.csv", text)
	}
	add(first...)
	return dir, add
}

func viewWithKey(t *testing.T, browser chromium, s *server, keys string, scopes ...api.Scope) tab {
	t.Helper()
	key, err := access.FindKeyFile(keys).Create(fmt.Sprint("person", len(scopes)), scopes)
	require.NoError(t, err)
	eventually(t, "the key works", func() bool {
		return s.tool(t, "enum_symbols", "{}", "Authorization", "Bearer "+key).status == 200
	})
	page := openTab(t, browser, s, "(Unauthorized) "+s.url)
	page.enter("dialog [name=key]", key)
	page.lacks("dialog")
	return page
}

// The run and its backtest buy 10 at 102. The run's are closed by hand at 104, and the backtest's go on to 110.
func viewFollowsRun(t *testing.T, browser chromium) {
	data, add := viewBars(t, "90,90,90,90", "90,90,90,90", "90,90,90,90")
	keys, agent := keyWithEveryScope(t)
	s := start(t, "serve", "--enable-write", "--keys", keys, "--data", data,
		"--config", writeConfig(t, "accounts: [{key: paper, driver: paper, approval: always}]"))
	page := viewWithKey(t, browser, s, keys, api.AllScopes...)
	page.openView("strategies")
	page.reads("#view", "No runs on this account")
	s.tool(t, "start_strategy", object{"runID": "first", "yaml": viewAbove100, "capital": 10_000}, agent...).ok()
	page.reads("#view td", "<first|Awaiting approval|0.00|10,000.00 USD|")
	page.tabsTo(`#view a[href="#strategies/first"]`, "\r")
	page.tabsTo(".approve-run", "\r")
	page.saveScreenshots("run-approval")
	page.tabsTo(viewSubmit, "\r")
	page.reads("#view .status-badge", "<Running>")
	page.reads("[aria-label=Decisions] td", "<2024-01-10|No orders|10,000.00|Close 90.00|")

	add("90,101,90,101", "102,104,102,104")
	page.reads("#view [aria-label=Positions] td", "<AAA|Long|10|102.00|–>")
	page.reads("[aria-label=Decisions] td", "<2024-01-12|No orders|10,020.00|", "|Enter: buy 10 AAA, filled at 102.00|")
	page.reads(".verdict", "The run is level with its backtest.")
	s.tool(t, "close_position", `{"symbol": "AAA"}`, agent...).ok()
	add("104,110,104,110")
	page.reads(".verdict", "60.00 USD behind its backtest", "profit is +20.00", "bars is +80.00")
	page.reads("[aria-label=Drift] td", "<Manual action|−60.00|Positions closed and stops tightened by hand>")
	page.sees(each("#view .curves", "ariaLabel"), "Run ends at 10,020.00; Backtest ends at 10,080.00")
	page.reads("[aria-label=Decisions] td", "Closed by hand: sell 10 AAA, filled at 104.00")

	// Reads do not overlap, so a read that began before the counting has ended by the third of the list.
	page.sees(`(window.reads = [], window.plainFetch = fetch, window.fetch = (path, init) => {
		if (path.endsWith("get_strategies")) reads.push(JSON.parse(init.body).runID ?? "list");
		return plainFetch(path, init);
	}, "counting")`, "counting")
	page.sees(`(document.dispatchEvent(new Event("visibilitychange")), reads)`, "list,list,list,list")

	for range 20 {
		add("110,110,110,110")
	}
	page.reads("[aria-label=Decisions]", "2024-02-02", "These are the newest 20.")
	page.lacks("#view .banner")
	page.tabsTo("#view .older", "\r")
	page.reads("[aria-label=Decisions] td", "|2024-01-10|")

	page.click(`#view a[href^="#performance"]`)
	page.reads("#view .trade-table td", "|AAA|Long|+20.00|")
}

func viewStartsAndStopsRun(t *testing.T, browser chromium) {
	data, add := viewBars(t, "90,90,90,90", "90,90,90,90", "90,90,90,90")
	configs := t.TempDir()
	file := writeFile(t, configs, "mine.yaml", viewAbove100)
	s := start(t, "serve", "--enable-write", "--data", data, "--configs", configs)
	page := openTab(t, browser, s, "(Bad Request) "+s.url+"/tools/start_strategy")
	page.reads("#account", "paper")
	page.openView("strategies")
	page.click(".start-run")
	page.typeInView("dialog [name=yaml]", "data: {symbol: AAA, timeframe: 1D}\rlonng: 1")
	page.enter("dialog [name=capital]", "5,000")
	page.reads("dialog [role=alert]", "line 2", "lonng")

	page.do(chromedp.SetUploadFiles(chromedp.CSS("dialog [type=file]"), []string{file}))
	page.sees(each("dialog textarea", "value"), viewAbove100)
	page.sees(`(window.plainFetch = fetch, window.fetch = async (path, init) => {
		const reply = await plainFetch(path, init);
		if (!path.endsWith("start_strategy")) return reply;
		window.fetch = plainFetch;
		throw new TypeError("the reply is lost");
	}, "losing")`, "losing")
	page.click(viewSubmit)
	page.reads("dialog [role=alert]", "may have started")
	page.click(viewSubmit)
	page.reads(".run-figures", "Capital5,000.00", "Last bar2024-01-10")
	s.tool(t, "get_strategies", "{}").ok().shows(object{"runs.0.capital": 5000, "runs.1": nil})

	page.emulatePhone()
	stop := func(positions string) {
		page.tapOn(".stop-run")
		page.tapOn("dialog [value=" + positions + "]")
		page.tapOn(viewSubmit)
		page.reads("#view .status-badge", "<Stopped>")
		page.lacks(".stop-run")
	}
	add("90,101,90,101", "102,104,102,104")
	page.reads("#view [aria-label=Positions] td", "AAA|Long|10|")
	stop("flatten")
	eventually(t, "the position is closed", func() bool {
		return s.tool(t, "get_positions", "{}").ok().at("positions.0") == nil
	})

	eventually(t, "the run has given up its symbol", func() bool {
		return s.tool(t, "get_strategies", "{}").ok().at("runs.0.warnings") == nil
	})
	page.tapOn(`#view a[href="#strategies"]`)
	page.tapOn(".start-run")
	page.pickInView("Strategy", "config")
	page.typeInView("dialog [name=config]", "mine")
	page.typeInView("dialog [name=capital]", "5000")
	page.tapOn(viewSubmit)
	page.reads(".run-terms", "mine · AAA · 1D")
	page.reads(".run-figures", "Last bar2024-01-12")
	add("105,106,105,106")
	page.reads("#view [aria-label=Positions] td", "AAA|Long|10|105.00")
	page.centreOf("[aria-label=Decisions]")
	page.saveScreenshots("run-on-phone")
	stop("keep")
	page.reads("#view .banner", "left to the account")
	s.tool(t, "get_positions", "{}").ok().shows(object{"positions.0.quantity": 10})
}

func viewWarnsOfRealMoney(t *testing.T, browser chromium) {
	fake := mt5test.New(t, time.Now)
	fake.Do(func() { fake.TradeMode = 2 })
	keys, _ := keyWithEveryScope(t)
	s := start(t, "serve", "--enable-write", "--keys", keys, "--config",
		writeConfig(t, "accounts: [{key: real, live: true, approval: never, "+mt5Settings(fake)+"}]"))
	page := viewWithKey(t, browser, s, keys, api.AllScopes...)
	page.reads("#account", "live")
	page.openView("strategies")
	page.click(".start-run")
	page.reads("dialog", "orders with real money, unattended")
	page.reads(viewSubmit, "<Start with real money>")
}

func viewKeepsAlertsByKeyboard(t *testing.T, browser chromium) {
	data, add := viewBars(t, "100,100,100,100", "100,100,100,100")
	s := start(t, "serve", "--enable-write", "--data", data)
	page := openTab(t, browser, s, "(Not Found) "+s.url+"/tools/get_alerts", "(Bad Request) "+s.url+"/tools/set_alert")
	page.reads("#views", "Alerts")
	page.do(chromedp.Navigate(s.url + "/ui#alerts"))
	page.reads("#view", "No alerts", "None has fired")
	page.tabsTo(".new-alert", "\r")
	page.tabsTo("dialog [name=symbols]", "AAA")
	page.tabsTo("dialog [name=level]", "105")
	page.tabsTo("dialog [name=note]", "<b>news</b>\r")
	page.reads(".alert-list td", "<AAA above 105Once · <b>news</b>|Active|AAA|Above 105.00|", " at 100.00|")

	const edit = `[aria-label="Edit AAA above 105"]`
	page.tabsTo(edit, "\r")
	page.tabsTo("dialog [name=level]", "107,5\r")
	page.reads(".alert-list td", "|Above 107.50|")
	add("100,106,100,106", "106,108,106,108")
	page.reads(".alert-list td", "|Fired|", "|1× · ")
	page.reads("[aria-label=Fired] td", "108", "<b>news</b>")
	page.hasFocusOn(edit)

	page.tabsTo(".new-alert", "\r")
	page.tabsTo("dialog [name=symbols]", "AAA")
	page.tabsTo("dialog [aria-label=Condition]", "A")
	page.tabsTo("dialog [name=rule]", "clse < 90\r")
	page.reads("dialog [role=alert]", "clse")
	page.tabsTo("dialog [name=name]", "aaa above 105\r")
	page.reads("dialog [role=alert]", "already an alert named “AAA above 105”")
	page.tabsTo("dialog [name=rule]", "mean > floor")
	page.tabsTo("dialog [name=indicators]", `{"mean": {"type": "sma", "length": 2}}`)
	page.tabsTo("dialog [name=params]", `{"floor": 90}`)
	page.tabsTo("dialog [name=name]", "high\r")
	page.reads(".alert-list td", "|mean > floor on 1D bars|")
	page.reads("#toasts", "already true")

	page.tabsTo(`[aria-label="Delete AAA above 105"]`, "\r")
	page.tabsTo(viewSubmit, "\r")
	page.reads(".alert-list b", "<high>")
	page.tabsTo(`[aria-label="Edit high"]`, "\r")
	page.tabsTo("dialog [name=repeat]", " \r")
	page.reads(".alert-list td", "<highRepeats|")
	s.tool(t, "get_alerts", "{}").ok().shows(object{
		"alerts.0.indicators.mean.length": 2, "alerts.0.params.floor": 90, "alerts.1": nil,
	})

	page.sees(`void import("/ui/views/alert-form.js")
		.then((form) => form.askAlert({symbol: "AAA", price: 99, last: 108}))`)
	page.tabsTo(viewSubmit, "\r")
	page.reads(".alert-list td", "|AAA below 99Once|Active|AAA|Below 99.00|")
}

func viewPagesAlerts(t *testing.T, browser chromium) {
	s := start(t, "serve", "--enable-write", "--data", writeLastCloses(t, map[string]float64{"AAA": 100}))
	const count = 40
	for i := range count { // long rules, so that few fit in a page
		s.tool(t, "set_alert", object{
			"name": fmt.Sprint("alert ", i), "symbols": "AAA", "rule": "close >" + strings.Repeat(" ", 1900) + "200",
		}).ok()
	}
	page := openTab(t, browser, s)
	page.openView("alerts")
	page.reads(".alert-list .panel-note", "These are the oldest")
	page.lacks("#view .banner")
	page.click(".alert-list .panel-note button")
	page.sees(`document.querySelectorAll(".alert-list tbody tr").length`, fmt.Sprint(count))
	page.lacks(".alert-list .panel-note, #view .banner")
}

// With 1 an order, the winner makes 10 × 10 − 2 on a risk of 50, and the loser loses 10 × 4 + 2 on a risk of 40.
func viewReviewsTrades(t *testing.T, browser chromium) {
	data, add := viewBars(t, "100,100,100,100", "100,100,100,100")
	s := start(t, "serve", "--enable-write", "--data", data, "--config", writeConfig(t,
		"accounts: [{key: paper, driver: paper, commissionPerOrder: 1}, {key: spare, driver: paper}]"))
	page := openTab(t, browser, s)
	page.openView("performance")
	page.reads("#view", "No trades yet")
	trade := func(tag string, stop int, bar string) {
		s.tool(t, "place_order", object{
			"accountKey": "paper", "symbol": "AAA", "side": "buy", "quantity": 10, "stopLoss": stop, "tags": tag,
		}).ok()
		add(bar)
		s.tool(t, "close_position", `{"accountKey": "paper", "symbol": "AAA"}`).ok()
	}
	trade("breakout", 95, "100,110,100,110")
	add("110,110,110,110")
	s.tool(t, "get_account_balances", `{"accountKey": "paper"}`).ok()
	page.reads(".summary-figures", "Net P&L+98.00")
	s.tool(t, "place_order", `{"accountKey": "paper", "symbol": "AAA", "side": "buy", "quantity": 10, "stopLoss": 106,
		"tags": "=1+1"}`).ok()
	add("110,110,105,105")
	s.tool(t, "get_account_balances", `{"accountKey": "paper"}`).ok()
	page.reads(".summary-figures", "Net P&L+56.00", "Win rate50.00%", "Profit factor2.33", "Commission4.00")
	page.reads(".trade-table td", "|AAA|Long|−42.00|−1.05|10|110.00|106.00|", "|+98.00|+1.96|10|100.00|110.00|")
	page.sees(each("#view .curves", "ariaLabel"), "Equity ends at 100,056.00")

	page.pickInView("Group by", "tag")
	page.reads("[aria-label=Groups] td", "breakout|+98.00|1|100.00%|", "=1+1|−42.00|1|0.00%|")
	page.enter("#view [name=tag]", "=1+1")
	page.reads(".summary-figures", "Net P&L−42.00")

	downloads := t.TempDir()
	_, err := chromedp.Call(page.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: downloads,
	})
	require.NoError(t, err)
	download := func(name string) (text string) {
		page.tabsTo(".csv-"+name, "\r")
		eventually(t, name+" is downloaded", func() bool {
			content, _ := os.ReadFile(filepath.Join(downloads, "paper-"+name+".csv"))
			text = string(content)
			return text != ""
		})
		return text
	}
	trades := download("trades")
	contains(t, trades, "tradeID,symbol,", ",-42,")
	require.NotContains(t, trades, "breakout")
	contains(t, download("tax-lots"), ",1059,1101,-42,USD,", ",'=1+1\n")
	contains(t, download("equity"), "time,value\n", "2024-01-12T00:00:00Z,100056\n")

	page.choose("#account select", "spare")
	page.reads("#view", "No trades match these filters")
}

// UP returns +10%, −10%, +10% and 0, and ends at 108.90. Half in it and half in cash returns 5%, −5%, 5% and 0.
func viewKeepsPortfolioByTouch(t *testing.T, browser chromium) {
	data := t.TempDir()
	writeFile(t, data, "UP.csv", closesFrom("100", "110", "99", "108.9", "108.9"))
	s := start(t, "serve", "--enable-write", "--data", data)
	// A read that is under way when the portfolio is deleted fails.
	page := openTab(t, browser, s, "(Not Found) "+s.url+"/tools/get_portfolio_symbols")
	page.emulatePhone()
	page.reads("#balances", "Equity") // the header has its full height
	fillIn := func(control string, values ...string) {
		t.Helper()
		page.tapOn(control)
		for i := 0; i < len(values); i += 2 {
			page.tapOn("dialog [name=" + values[i] + "]")
			page.typeInView("dialog [name="+values[i]+"]", values[i+1])
		}
		page.tapOn(viewSubmit)
		page.lacks("dialog")
	}
	page.tapOn(`#views a[href="#portfolios"]`)
	page.reads("#view", "No holdings with a value")
	fillIn(".new-portfolio", "name", "My savings")
	page.reads("#view", "Nothing here yet")
	fillIn(".add-holding", "sym", "UP", "qty", "10", "paid", "100", "note", "<i>kept</i>")
	page.reads("#view .figure-list", "Value, USD1,089.00", "Gain+89.00")
	fillIn(`[aria-label="Edit UP"]`, "qty", "20")
	fillIn(".add-holding", "sym", "$CASH", "qty", "2178")
	page.reads("[aria-label=Rows] td", "<UP|20|100.00|–|–|<i>kept</i>|")
	page.reads("[aria-label^=Value] td", "<UP|50.00%|2,178.00|+178.00|+8.90%|")
	page.tapOn("#view [name=benchmark]")
	page.typeInView("#view [name=benchmark]", "UP")
	page.tapOn("#view [type=submit]")
	page.reads("[aria-label=Risk]", "Return+4.74%", "Volatility, a year91.49%", "Max drawdown5.00%",
		"185.13 (4.25%)", "Return of UP+8.90%", "Beta to UP0.50")
	page.reads("#view .banner", "only 4 returns")
	page.sees(`document.documentElement.scrollWidth`, "390")
	fillIn(`[aria-label="Edit $CASH"]`, "qty", "2100") // UP is then 50.9116%
	page.reads("[aria-label^=Value] td", "<UP|50.91%|")
	fillIn(".set-targets")
	page.reads("[aria-label=Rebalance]", "No orders are needed")

	fillIn(".add-symbols", "symbols", "GONE")
	page.reads("#view .banner", "GONE is in no figure")
	fillIn(`[aria-label="Remove GONE"]`)
	page.lacks("#view .banner.bad")
	fillIn("#view .rename", "name", "Pension")
	page.reads(".portfolio-choices [aria-current]", "<PensionPortfolio · 2 rows>")
	s.tool(t, "enum_portfolios", "{}").ok().shows(object{"portfolios.0.portID": "my-savings"})
	fillIn("#view .delete")
	page.reads(".portfolio-choices b", "<The account>")
	s.tool(t, "enum_portfolios", "{}").ok().shows(object{"portfolios.0": nil})
}

// Of 100,000, 10% is 100 of AAA at 100, and 30% is 600 of BBB at 50, which is above the limit of 25%.
func viewRebalancesAccount(t *testing.T, browser chromium) {
	s := start(t, "serve", "--enable-write", "--data",
		writeLastCloses(t, map[string]float64{"AAA": 100, "BBB": 50, "CCC": 10}))
	s.tool(t, "place_order", `{"symbol": "AAA", "side": "buy", "quantity": 200}`).ok()
	s.tool(t, "place_order", `{"symbol": "CCC", "side": "sellShort", "quantity": 100}`).ok()
	page := openTab(t, browser, s, "(Bad Request) "+s.url+"/tools/analyze_portfolio")
	page.openView("portfolios")
	page.reads("[aria-label^=Value] td", "<AAA|20.00%|20,000.00|", "|CCC|−1.00%|−1,000.00|")
	page.click(".set-targets")
	page.typeInView(`[aria-label="Target for AAA, %"]`, "10")
	page.reads("dialog [role=status]", "9.00% in all, and 91.00% in cash.") // with the short's −1%
	page.typeInView(`[aria-label="Target for CCC, %"]`, "0")
	page.typeInView(".targets :nth-last-child(2)", "BBB")
	page.enter(".targets :last-child", "95")
	page.reads("dialog [role=alert]", "105%")
	page.enter(".targets :last-child", "30")
	page.reads("[aria-label=Rebalance] td", "Sell 100 AAA|10,000.00|", "Buy to cover 100 CCC|1,000.00|",
		"Buy 600 BBB|30,000.00|The account would refuse it.")

	page.centreOf("[aria-label=Rebalance]")
	page.saveScreenshots("rebalancing")

	const fields = "dialog [name=symbol], dialog [name=side], dialog input[name=size]"
	page.click(`[aria-label="Open ticket to sell AAA"]`)
	page.sees(each(fields, "value"), "<AAA|sell|100>")
	page.pressKeys("\x1b")
	page.lacks("dialog")
	page.click(`[aria-label="Open ticket to buy to cover CCC"]`)
	page.sees(each(fields, "value"), "<CCC|buyToCover|100>")
	s.tool(t, "get_orders", "{}").ok().shows(object{"orders.2": nil})

	s.tool(t, "place_order", `{"symbol": "AAA", "side": "sell", "quantity": 100}`).ok()
	page.reads("[aria-label=Rebalance] td b", "<Buy to cover 100 CCC|Buy 600 BBB>")
}

func viewsKeepToScopes(t *testing.T, browser chromium) {
	keys, agent := keyWithEveryScope(t)
	s := start(t, "serve", "--enable-write", "--keys", keys)
	s.tool(t, "set_alert", `{"name": "dip", "symbols": "DEMO-STOCK", "below": 1}`, agent...).ok()
	s.tool(t, addTo, `{"new": true, "watchlist": true, "portID": "majors", "symbols": ["DEMO-FX"]}`, agent...).ok()

	page := viewWithKey(t, browser, s, keys, api.MarketData, api.PortfoliosRead)
	page.openView("strategies")
	page.reads("#view", "This view needs a key with AccountsRead")
	page.openView("alerts")
	page.reads("#view", "dip", "Changes need PortfoliosWrite")
	page.lacks("#view button")
	page.openView("portfolios")
	page.reads("#view", "Valuing an account needs a key with AccountsRead")

	page.typeInView("#view [name=benchmark]", "half typ")
	page.sees(`(import("/ui/core/client.js").then(({session}) => {
		window.dispatched = session.dispatchEvent(new Event("tools"));
	}), window.dispatched)`, "true")
	page.sees(each("#view [name=benchmark]", "value"), "<half typ>")

	page.click(`#view a[href="#portfolios/majors"]`)
	page.reads("[aria-label=Symbols] td", "<DEMO-FX|>")
	page.lacks("#view button")
	s.tool(t, addTo, `{"portID": "majors", "symbols": ["DEMO-GOLD"]}`, agent...).ok()
	page.reads("[aria-label=Symbols] td", "DEMO-GOLD")
}

func viewSurvivesOutage(t *testing.T, browser chromium) {
	state := t.TempDir()
	s := start(t, "serve", "--enable-write", "--state-dir", state)
	s.tool(t, "set_alert", `{"name": "dip", "symbols": "DEMO-STOCK", "below": 1}`).ok()
	page := openTab(t, browser, s, "net::ERR_")
	page.openView("alerts")
	page.reads(".alert-list b", "<dip>")
	s.kill()
	page.reads("#view .banner", "Out of date", "not answering")
	page.reads(".alert-list b", "<dip>")
	page.openView("strategies")
	page.reads("#view .banner", "The runs cannot be read")
	start(t, "serve", "--state-dir", state, "--listen", s.address())
	page.reads("#view", "No runs on this account", "Changes need TradingExecute")
}
