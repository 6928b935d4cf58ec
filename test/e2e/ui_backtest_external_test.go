//go:build external

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

const specField = `textarea[name="spec"]`

// openBacktests starts from the example, whatever draft another window has left.
func openBacktests(t *testing.T, browser chromium, s *server, expected ...string) tab {
	t.Helper()
	page := openTab(t, browser, s, expected...)
	page.sees(`(localStorage.clear(), location.hash = "#backtests")`, "backtests")
	page.sees(each(specField, "value"), "name: ema-cross")
	return page
}

func (p tab) writeSpec(text string) {
	p.t.Helper()
	p.sees(fmt.Sprintf(`Object.assign(document.querySelector(%q), {value: %q}).dispatchEvent(new Event("input"))`,
		specField, text), "true")
}

func (p tab) runSpec(text string) {
	p.t.Helper()
	p.writeSpec(text)
	p.click(".spec .primary")
}

func TestTheBacktestsView(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	// A 3-for-1 split on Thursday.
	writeFile(t, data, "SPLIT.csv", barsWith("volume,split coefficient",
		"300,10,1", "297,10,1", "330,10,1", "110,30,3", "121,30,1"))
	s := start(t, "serve", "--enable-write", "--data", data)
	browser := startChromium(t)
	const sweep = "data: {symbol: DEMO-STOCK, timeframe: 1D, start: 2018-01-01, end: 2024-12-31}\n" +
		"params: {n: 10}\nlong:\n  entry: close > sma(close, n)\n  exit: close < sma(close, n)\n" +
		"size: {percentEquity: 10}\nsweep: {params.n: [20, 50]}\n"

	t.Run("the example runs by the keyboard alone", func(t *testing.T) {
		page := openBacktests(t, browser, s)
		page.do(chromedp.Focus(chromedp.CSS(specField)),
			chromedp.KeyEvent("\r", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
		page.reads(".report", "These prices are simulated", "Sharpe", "Yearly returns", "2018", "2024")
		page.sees(each(".curves", "ariaLabel"), "Strategy ends at", "Buy and hold DEMO-STOCK ends at")
		fast := s.tool(t, "compute", `{"symbol":"DEMO-STOCK","timeframe":"1D","end":"2024-12-31","last":1,
			"indicators":{"ema":{"length":9}}}`).ok().at("ema.0")
		page.reads(".trade-chart .legend", "fast: ema 9", fmt.Sprintf("%.2f", fast), "slow: ema 21")
		page.do(chromedp.Focus(chromedp.CSS(".trade-table .pick")), chromedp.KeyEvent("\r"))
		page.reads(".caption", "Long", "→")
		page.reads(`.trade-table [aria-current]`, "2018-")
	})

	t.Run("a trade across a split is picked by touch", func(t *testing.T) {
		page := openBacktests(t, browser, s)
		page.emulatePhone()
		page.reads("#trade button", "New order") // the header grows when the account arrives
		page.reads("#balances", "Equity")
		page.writeSpec("data: {symbol: SPLIT, timeframe: 1D}\nlong: {entry: close == 100, exit: barsHeld >= 3}\n" +
			"size: {units: 10}\n")
		page.tapOn(".spec .primary")
		// Ten shares at 297 become thirty at 121.
		page.reads(".trade-table td", "2024-01-09|SPLIT|Long|+660.00|–|10|297.00|121.00|2024-01-12|Signal")
		page.reads(".summary-figures", "+660.00", "Equity 100,660.00")
		page.charts("SPLIT 1D, 5 bars")
		page.tapOn(".trade-table .pick")
		page.reads(".caption", "Long 10 at 297.00 → 121.00")
		page.paints(0x9a, 0x64, 0x00) // the sale's arrow
		page.sees(`document.documentElement.scrollWidth`, "390")
	})

	t.Run("a mistake is shown at its line, and the draft is kept", func(t *testing.T) {
		page := openBacktests(t, browser, s, "/tools/run_backtest")
		page.runSpec("data: {symbol: DEMO-STOCK, timeframe: 1D}\nlong:\n  entry: clsoe > 1\n")
		page.reads(".spec-problem", "Line 3", "clsoe")
		page.click(".spec-problem button")
		page.sees(`((e) => "<" + e.value.slice(e.selectionStart, e.selectionEnd) + ">")(document.activeElement)`,
			"<  entry: clsoe > 1>")
		page.sees(`location.hash = "#charts"`, "charts")
		page.lacks(specField)
		page.sees(`location.hash = "#backtests"`, "backtests")
		page.sees(each(specField, "value"), "clsoe")
		page.do(chromedp.Reload())
		page.sees(each(specField, "value"), "clsoe")
	})

	t.Run("a file is opened only over a draft that is saved or given up", func(t *testing.T) {
		page := openBacktests(t, browser, s)
		choose := func(name, text string) {
			page.do(chromedp.SetUploadFiles(chromedp.CSS(`.spec [type="file"]`),
				[]string{writeFile(t, t.TempDir(), name, text)}))
		}
		page.writeSpec("name: mine")
		choose("other.yaml", "\xff\xfen\x00a\x00m\x00e\x00:\x00 \x00\xe9\x00") // UTF-16
		page.reads("dialog", "not saved", "other.yaml")
		page.click("dialog .danger")
		page.sees(each(specField, "value"), "<name: é>")
		choose("large.yaml", strings.Repeat("#", 65537))
		page.reads(".spec-problem", "64 KiB")

		page.writeSpec("name: saved")
		page.sees(`(navigation.onnavigate = (event) => (event.preventDefault(), window.saved = event.downloadRequest),
			[...document.querySelectorAll(".spec button")].find((b) => b.textContent === "Save").click(),
			window.saved)`, "saved.yaml")
		choose("third.yaml", "name: third")
		page.sees(each(specField, "value"), "<name: third>")
	})

	t.Run("a sweep's leader is started as a run", func(t *testing.T) {
		page := openBacktests(t, browser, s)
		page.reads("#account", "paper")
		page.click(`.spec [name="accountKey"]`)
		page.runSpec(sweep)
		account := s.tool(t, "get_positions", "").ok().at("accountKey")
		tested := s.tool(t, "run_backtest", object{"yaml": sweep, "accountKey": account}).ok()
		page.reads(".cautions", tested.at("notes.0").(string))
		leader := tested.at("rules.params.n")
		page.reads(`[aria-label="Sweep"]`, "2 combinations", "Held-out return", "In-sample return")
		page.reads(`[aria-label="Sweep"] tbody tr:first-child td`, fmt.Sprintf("<1|%v|", leader))
		page.click(".start-run")
		page.reads("dialog .proposal", fmt.Sprintf(`"n": %v`, leader))
		page.enter(`dialog [name="capital"]`, "10000")
		page.sees(`location.hash`, "#strategies/run-")
		s.tool(t, "get_strategies", "").ok().shows(object{"runs.0.status": "running"})
	})

	t.Run("a walk-forward lists its windows", func(t *testing.T) {
		page := openBacktests(t, browser, s)
		page.runSpec(sweep + "walkForward: {train: 756, test: 504}\n")
		page.reads(`[aria-label="Walk-forward"]`, "params.n", "Training return", "2024-12-31")
	})

	t.Run("several symbols are each shown with their trades", func(t *testing.T) {
		page := openBacktests(t, browser, start(t, "serve"))
		page.runSpec("data: {symbols: [DEMO-STOCK, DEMO-GOLD], timeframe: 1h, start: 2024-11-01, end: 2024-12-31}\n" +
			"indicators: {r: {type: rsi, length: 2}}\n" +
			"long: {entry: r < 20, exit: barsHeld >= 2}\nsize: {percentEquity: 30}\n")
		page.reads(`[aria-label="By symbol"]`, "DEMO-STOCK", "DEMO-GOLD")
		for _, symbol := range []string{"DEMO-STOCK", "DEMO-GOLD"} {
			page.choose(".trade-chart select", symbol)
			page.sees(each(".trade-chart .canvas", "ariaLabel"), symbol+" 1h")
		}
		page.reads(".trade-table .pick", "<2024-11-01 0")
		page.sees(`(import("/ui/core/zone.js").then(({setZone}) => setZone("Pacific/Honolulu")), "asked")`, "asked")
		page.reads(".trade-table .pick", "<2024-10-31 1") // ten hours behind
		page.reads(".trade-table .more", "100 of ")
		page.click(".trade-table .more button")
		page.sees(`document.querySelectorAll(".trade-table tbody tr").length > 100`, "true")
		page.sees(each(".start-run", "hidden"), "<true>") // this server cannot write
	})
}
