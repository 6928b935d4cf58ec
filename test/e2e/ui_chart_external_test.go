//go:build external

package e2e

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const (
	rampAlone   = `{"panes": [{"symbol": "RAMP", "timeframe": "1h"}]}`
	rampWithSMA = `{"panes": [{"symbol": "RAMP", "timeframe": "1h",
		"indicators": {"sma": {"length": 3}, "rsi": true}}]}`
	threeCharts = `{"columns": 3, "panes": [{"symbol": "RAMP", "timeframe": "1h"}, {"symbol": "DEMO-FX"},
		{"symbol": "DEMO-GOLD", "indicators": {"rsi": true}}]}`
	failedRequest = "Failed to load resource"
)

func TestChartsInChromium(t *testing.T) {
	browser := startChromium(t)
	for name, test := range map[string]func(*testing.T, chromium){
		"levels and legends":   chartLabelsLevels,
		"older bars":           chartLoadsOlderBars,
		"the keyboard":         chartByKeyboard,
		"touch":                chartByTouch,
		"drawing by mouse":     chartDrawsByMouse,
		"a reader's drawing":   chartKeepsReadersDrawing,
		"editing an indicator": chartEditsIndicator,
		"closing a chart":      chartClosesOnce,
		"changing files":       chartFollowsFiles,
		"four columns":         chartFitsFourColumns,
		"time zones":           chartShowsZone,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, browser)
		})
	}
}

func chartLabelsLevels(t *testing.T, browser chromium) {
	page := openCharts(t, browser, 300,
		`{"panes": [{"symbol": "RAMP", "timeframe": "1h", "indicators": {"adx": true, "bbands": {"length": 3}}}]}`)
	page.server.tool(t, "draw_on_chart", `{"symbol": "RAMP", "add": [
		{"kind": "level", "price": 199.06, "text": "Entry", "color": "#ff00f1"},
		{"kind": "level", "price": 199.02, "text": "Stop", "color": "#ff00f2"},
		{"kind": "level", "price": 199, "text": "Floor", "color": "#ff00f3"},
		{"kind": "level", "price": 260, "text": "Target"}, {"kind": "level", "price": 300}]}`).ok()
	// Each high rises 0.01 in a range of 1, and no low falls. The mean of the last three closes is 199.99.
	page.reads(".legend", "ADX 100.00 +DI 1.00 −DI 0", "middle 199.99 upper")
	page.reads(".off-scale", "<▲ 260.00 Target +1|>")

	// A level's line is the row that most of its colour is in, and its label is the rest.
	page.sees(`(() => {
		const source = document.querySelector(".canvas canvas"), {width, height} = source;
		const copy = new OffscreenCanvas(width, height).getContext("2d", {willReadFrequently: true});
		copy.drawImage(source, 0, 0);
		const pixels = new Uint32Array(copy.getImageData(0, 0, width, height).data.buffer);
		return [0xfff100ff, 0xfff200ff, 0xfff300ff].map((colour) => {
			const counts = Array.from({length: height},
				(_, y) => pixels.subarray(y * width, (y + 1) * width).filter((pixel) => pixel === colour).length);
			const line = counts.indexOf(Math.max(...counts));
			return (line - counts.findIndex(Boolean)) + " over " + (counts.findLastIndex(Boolean) - line);
		});
	})()`, "7 over 7,7 over 7,7 over 7")
	page.saveScreenshots("levels")

	page.click(".off-scale button")
	page.reads(".off-scale", "<▲ 300.00|>")
}

// pointedClose is the close in the legend while the mouse is at a place.
func (p chartTab) pointedClose(across float64) float64 {
	p.t.Helper()
	x, y := p.place(across, 0.5)
	p.do(chromedp.MouseEvent("mouseMoved", x, y-1), chromedp.MouseEvent("mouseMoved", x, y))
	p.settle()
	text := evaluateIn[string](p.tab, `document.querySelector(".legend .value:nth-child(4) span").textContent`)
	price, err := strconv.ParseFloat(text, 64)
	if err != nil {
		p.t.Fatal(err)
	}
	return price
}

func chartLoadsOlderBars(t *testing.T, browser chromium) {
	page := openCharts(t, browser, 3000, rampWithSMA)
	page.charts("RAMP 1h, 500 bars")
	page.lacks(".latest:not([hidden])")

	// The bar that is dragged stays under the mouse, whatever is loaded meanwhile.
	for range 3 {
		held := page.pointedClose(0.05)
		page.drag(0.05, 0.5, 0.9, 0.5)
		if got := page.pointedClose(0.9); math.Abs(got-held) > 0.025 {
			t.Fatalf("the bar that closed at %v was dragged, and that at %v arrived", held, got)
		}
	}
	page.charts("RAMP 1h, 1000 bars")
	before := page.pointedClose(0.5)
	page.reads(".legend", fmt.Sprintf("sma 3 %.2f", before-0.01))

	for _, count := range []string{"2000", "3000"} {
		page.pressKeys(kb.Home)
		page.charts(count + " bars")
	}
	page.pressKeys(kb.Home + strings.Repeat(kb.ArrowRight, 2))
	page.reads(".history-edge:not([hidden])", "Start of history")
	page.reads(".legend", "C 170.03", "sma 3 170.02")
	page.saveScreenshots("history")
	page.pressKeys(kb.Escape)
	if got := page.pointedClose(0.5); got < 170 || got > 171 {
		t.Errorf("at the start of the history the middle bar closes at %v", got)
	}

	page.click(".latest")
	page.lacks(".latest:not([hidden]), .history-edge:not([hidden])")
	if got := page.pointedClose(0.5); got < 199 {
		t.Errorf("back at the latest bars, the middle one closes at %v", got)
	}
}

func chartByKeyboard(t *testing.T, browser chromium) {
	page := openCharts(t, browser, 300, threeCharts)
	page.charts("RAMP 1h, 300 bars|DEMO-FX 1D, 500 bars|DEMO-GOLD 1D, 500 bars")
	page.focusOn(".pane .close")
	page.pressKeys(kb.Tab)
	page.hasFocusOn(".canvas")
	page.pressKeys(kb.ArrowLeft + kb.ArrowLeft)
	page.reads(".speech", "2024-11-03 06:00 UTC: open 199.98, high 200.49, low 199.49, close 199.99, volume 100")
	page.pressKeys(kb.ArrowLeft, chromedp.KeyModifiers(chromedp.ModifierShift))
	page.reads(".legend", "C 199.89")
	page.saveScreenshots("keyboard")

	width := func(keys string) int {
		page.pressKeys(keys)
		page.settle()
		return evaluateIn[int](page.tab, `parseInt(document.querySelector(".speech").textContent)`)
	}
	if wide, narrow := width("-"), width("++"); math.Abs(float64(wide)/float64(narrow)-1.25*1.25) > 0.1 {
		t.Errorf("two steps of zoom went from %d bars to %d", wide, narrow)
	}
	page.pressKeys(kb.PageUp)
	page.reads(".latest:not([hidden])", "Latest")
	page.pressKeys(kb.End)
	page.lacks(".latest:not([hidden])")

	page.pressEnterOnce()
	page.reads("[role=menuitem]", "<Alert at 200.00…|")
	page.pressKeys(kb.Escape)
	page.hasFocusOn(".canvas")
	page.pressKeys(kb.F10, chromedp.KeyModifiers(chromedp.ModifierShift))
	page.pressKeys(strings.Repeat(kb.ArrowUp, 3) + kb.Enter + strings.Repeat(kb.ArrowLeft, 5) + kb.Enter)
	page.charts("trendLine at 200")
	page.server.tool(t, "get_workspace", "").ok().shows(object{
		"drawings.0.time": "2024-11-03T07:00:00Z", "drawings.0.time2": "2024-11-03T02:00:00Z",
		"drawings.0.price2": 199.95,
	})
	page.changesChart(func() { page.pressKeys(kb.Escape + "d" + kb.ArrowUp + kb.ArrowLeft + kb.Enter) })
	page.server.tool(t, "get_workspace", "").ok().shows(object{"drawings.0.time": "2024-11-03T06:00:00Z"})
	page.pressKeys(kb.Delete)
	page.charts("<RAMP 1h, 300 bars|")

	page.pressKeys(kb.Tab)
	page.hasFocusOn(".pane:nth-child(2).active .symbol")
	page.pressKeys("nonsense" + kb.Escape)
	page.sees(each(".symbol", "value"), "<RAMP|DEMO-FX|DEMO-GOLD>")
	page.pressKeys("demo-coin" + kb.Enter)
	page.charts("|DEMO-COIN 1D, 500 bars|")
	page.hasFocusOn(".pane:nth-child(2) .symbol")
	page.pressKeys(kb.Tab + kb.Tab + kb.ArrowDown)
	page.charts("|DEMO-COIN 1W, 500 bars|")
	page.hasFocusOn(".pane:nth-child(2) .timeframe")
	page.pressKeys(strings.Repeat(kb.Tab, 4) + "w")
	page.hasFocusOn(".quote")
	picked := evaluateIn[string](page.tab, `(document.querySelector(".quote:nth-child(2)").focus(),
		document.activeElement.firstElementChild.textContent)`)
	page.pressKeys(kb.Enter)
	page.charts("<RAMP 1h, 300 bars|"+picked+" 1W", "|DEMO-GOLD 1D")
}

func chartByTouch(t *testing.T, browser chromium) {
	page := openCharts(t, browser, 300, threeCharts)
	page.emulatePhone()
	page.charts("RAMP 1h, 300 bars|DEMO-FX 1D, 500 bars|DEMO-GOLD 1D, 500 bars")
	page.finger("touchStart", 0.3, 0.5)
	page.reads("[role=menuitem]", "Alert at 199.")
	page.finger("touchEnd", 0, 0)
	page.saveScreenshots("phone-menu")
	page.tapOn(page.menuItem("Level at"))
	page.charts("level at 199.")
	before := page.drawing("price").(float64)

	page.changesChart(func() {
		page.finger("touchStart", 0.5, 0.5)
		page.finger("touchMove", 0.5, 0.45)
		page.finger("touchMove", 0.5, 0.3)
		page.finger("touchEnd", 0, 0)
	})
	if after := page.drawing("price").(float64); after <= before {
		t.Errorf("a level that was dragged up went from %v to %v", before, after)
	}
	page.saveScreenshots("phone-drawing")
	page.tapOn(".drawing-bar .delete")
	page.charts("<RAMP 1h, 300 bars|")
	page.dragByTouch(".canvas", 150, 0)
	page.dragByTouch(".canvas", 150, 0)
	page.reads(".latest:not([hidden])", "Latest")

	page.tapOn(".pane:nth-child(2) .canvas")
	picked := evaluateIn[string](page.tab, `document.querySelector(".quote").firstElementChild.textContent`)
	page.tapOn(".quote")
	page.charts("<RAMP 1h, 300 bars|"+picked+" 1D", "|DEMO-GOLD 1D")
}

func chartDrawsByMouse(t *testing.T, browser chromium) {
	page := openCharts(t, browser, 300, rampAlone)
	page.charts("RAMP 1h, 300 bars")
	choose := func(tool string) {
		page.click(".draw")
		page.click(page.menuItem(tool))
	}
	choose("Box")
	page.clickAt(0.2, 0.2)
	page.pressKeys(kb.Escape)
	page.lacks(".drawing-bar *")

	choose("Box")
	page.changesChart(func() { page.drag(0.2, 0.3, 0.4, 0.6) })
	top, bottom := page.drawing("price").(float64), page.drawing("price2").(float64)
	if top <= bottom || page.drawing("time").(string) >= page.drawing("time2").(string) {
		t.Errorf("a box drawn down and to the right runs from %v to %v", top, bottom)
	}
	page.changesChart(func() { page.drag(0.2, 0.3, 0.1, 0.2) }) // a corner
	if page.drawing("price").(float64) <= top || page.drawing("price2") != bottom {
		t.Errorf("moving one corner left the box at %v and %v", page.drawing("price"), page.drawing("price2"))
	}
	page.changesChart(func() { page.drag(0.3, 0.6, 0.3, 0.7) }) // an edge
	if page.drawing("price2").(float64) >= bottom {
		t.Error("the box did not move down")
	}

	choose("Trend line")
	page.clickAt(0.5, 0.8)
	page.clickAt(0.8, 0.5)
	page.charts("box at", "trendLine at")
	choose("Text")
	page.clickAt(0.6, 0.2)
	page.enter("dialog [name=text]", "Breakout")
	page.charts("Breakout at")
	page.lacks("dialog")
	page.clickAt(0.65, 0.65)
	page.saveScreenshots("drawings")
	page.reads(".drawing-bar", "Trend line")
	page.click(".drawing-bar .delete")
	page.sees(each(".canvas", `ariaLabel.includes("trendLine")`), "false")
	page.click("#toasts .action")
	page.charts("trendLine at")

	page.clickAt(0.9, 0.1, chromedp.ButtonRight)
	item := page.menuItem("Alert at")
	wanted := evaluateIn[string](page.tab, `document.querySelector("#wanted").textContent`)
	price := strings.TrimSuffix(strings.TrimPrefix(wanted, "Alert at "), "…")
	page.saveScreenshots("menu")
	page.click(item)
	page.sees(`document.querySelector("dialog [name=level]").value == `+price, "true")
}

func chartKeepsReadersDrawing(t *testing.T, browser chromium) {
	s := start(t, "serve")
	page := chartTab{tab: openTab(t, browser, s), server: s}
	page.charts("500 bars")
	page.clickAt(0.5, 0.5, chromedp.ButtonRight)
	page.reads("[role=menuitem]", "<Level at")
	page.click(page.menuItem("Level at"))
	page.charts("level at")
	page.do(chromedp.Reload())
	page.charts("level at")
	s.tool(t, "get_workspace", "").ok().shows(object{"drawings": []any{}})
}

func chartEditsIndicator(t *testing.T, browser chromium) {
	page := openCharts(t, browser, 300, rampWithSMA, failedRequest)
	page.click(".studies")
	page.click(`[aria-label="Edit sma 3"]`)
	page.hasFocusOn("[name=length]")
	page.enter("dialog [name=length]", "2.5")
	page.reads("dialog [role=alert]", "<Length must be a whole number, 1 or more.>")
	page.hasFocusOn("[name=length][aria-invalid=true]")
	page.saveScreenshots("indicator")
	page.enter("dialog [name=length]", "5")
	page.reads(".legend", "sma 5 199.98")
	page.reads(".study-list .edit", "<sma 5|rsi>")

	page.choose("dialog select", "macd")
	page.enter("dialog [name=fast]", "40")
	page.reads("dialog [role=alert]", "<Fast must be less than Slow.>")
	page.click(`[aria-label="Remove rsi"]`)
	page.reads(".study-list .edit", "<sma 5>")
	page.pressKeys(kb.Escape)
	page.hasFocusOn(".studies")
	page.server.tool(t, "get_workspace", "").ok().shows(object{
		"layout.panes.0.indicators": object{"sma": object{"type": "sma", "length": 5}},
	})

	page.lacks("dialog")
	page.click(".legend .editable")
	page.hasFocusOn("[name=length]")
	page.reads(".study-list [aria-pressed=true]", "<sma 5>")
}

func chartClosesOnce(t *testing.T, browser chromium) {
	page := openCharts(t, browser, 300, strings.Replace(threeCharts, `"columns": 3`, `"columns": 1`, 1))
	page.charts("RAMP 1h, 300 bars|DEMO-FX 1D, 500 bars|DEMO-GOLD 1D, 500 bars")
	x, y := page.centreOf(".pane .close")
	page.do(chromedp.MouseClickXY(x, y))
	page.charts("<DEMO-FX 1D, 500 bars|DEMO-GOLD 1D, 500 bars>")
	page.hasFocusOn(".canvas")
	x, y = page.centreOf(".pane .close")
	page.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	page.reads("#toasts p", "<Closed RAMP 1h.>")
	page.click("#toasts .action")
	page.charts("<RAMP 1h, 300 bars|DEMO-FX 1D, 500 bars|DEMO-GOLD 1D, 500 bars>")
}

func chartFollowsFiles(t *testing.T, browser chromium) {
	page := openCharts(t, browser, 300, rampWithSMA, failedRequest)
	page.reads(".legend", "sma 3 199.99", "rsi 100")
	// The prices' share of the chart, in per cent.
	const height = `Math.round(100 * document.querySelector(".overlay").offsetHeight /
		(document.querySelector(".canvas").offsetHeight - 28))`
	page.settle()
	usual := evaluateIn[int](page.tab, height)
	page.drag(0.5, 1.002, 0.5, 0.6)
	page.settle()
	chosen := evaluateIn[int](page.tab, height)
	if chosen > usual-10 {
		t.Fatalf("dragging the separator took the prices' pane from %d%% to %d%%", usual, chosen)
	}
	page.do(chromedp.MouseEvent("mouseMoved", 0, 0))

	longer := rampBars(301, rampEnd.Add(time.Hour))
	writeFile(t, page.data, "RAMP.csv", longer)
	page.reads(".legend", "C 200.01", "sma 3 200.00")
	page.settle()
	if got := evaluateIn[int](page.tab, height); got < chosen-1 || got > chosen+1 {
		t.Errorf("a new bar took the prices' pane from %d%% to %d%%", chosen, got)
	}

	writeFile(t, page.data, "RAMP.csv", "not,a\nbar,file\n")
	page.reads(".pane .banner", "Not updating")
	writeFile(t, page.data, "RAMP.csv", strings.Replace(longer, ",199.90,100", ",199.7,100", 1))
	page.lacks(".pane .banner")
	page.focusOn(".canvas")
	page.pressKeys(strings.Repeat(kb.ArrowLeft, 12))
	page.reads(".speech", "close 199.70")

	page.enter(".symbol", "demo-stok")
	page.reads(".cover .suggestion", "<DEMO-STOCK")
	page.saveScreenshots("suggestion")
	page.click(".suggestion")
	page.charts("DEMO-STOCK 1h, 500 bars")
}

func chartFitsFourColumns(t *testing.T, browser chromium) {
	page := openCharts(t, browser, 2, `{"columns": 4, "panes": [
		{"symbol": "DEMO-COIN", "indicators": {"bbands": true, "macd": true}},
		{"symbol": "DEMO-FX", "timeframe": "15m", "indicators": {"ichimoku": true}},
		{"symbol": "DEMO-GOLD", "indicators": {"adx": true, "fibonacci": true}},
		{"symbol": "DEMO-STOCK", "indicators": {"orderBlocks": true, "cdlengulfing": true}}]}`)
	page.reads(".legend", "middle", "Tenkan", "ADX", "orderBlocks")
	page.sees(`document.querySelectorAll(".pane .price b").length`, "4")
	page.sees(`"<" + [...document.querySelectorAll(".pane :is(.price > *, .legend .value, .bar button)")].filter((e) =>
		e.getClientRects().length > 1 ||
		e.getBoundingClientRect().right > e.closest(".pane").getBoundingClientRect().right
	).map((e) => e.textContent) + ">"`, "<>")
	page.saveScreenshots("columns")
}

func chartShowsZone(t *testing.T, browser chromium) {
	page := openCharts(t, browser, 300,
		`{"panes": [{"symbol": "RAMP", "timeframe": "1h"}, {"symbol": "RAMP", "timeframe": "1D"}]}`)
	page.charts("RAMP 1h, 300 bars|RAMP 1D, 1")
	page.choose("#zone select", "America/New_York")
	page.do(chromedp.Reload())
	page.charts("RAMP 1h, 300 bars|RAMP 1D, 1")
	page.focusOn(".pane:nth-child(2) .canvas")
	page.pressKeys(kb.End)
	page.reads(".speech", "|2024-11-03: open")

	page.recordCanvasText()
	page.focusOn(".canvas")
	for _, want := range []string{"02:00 UTC−5", "01:00 UTC−5", "01:00 UTC−4", "00:00 UTC−4"} {
		page.pressKeys(kb.ArrowLeft)
		page.reads(".speech", "<2024-11-03 "+want)
		page.sees(`Object.keys(written)`, "2024-11-03 "+want) // the crosshair's label
	}

	// The day's tick is at the zone's midnight. In Tokyo that is 13 bars earlier, at 15:00 UTC, and a bar is 6 px wide.
	page.pressKeys(kb.Escape)
	page.server.tool(t, "set_layout", `{"layout": `+rampAlone+`}`).ok()
	page.charts("<RAMP 1h, 300 bars>")
	page.settle()
	inNewYork := evaluateIn[float64](page.tab, `written["2"]`)
	page.choose("#zone select", "Asia/Tokyo")
	page.sees(fmt.Sprintf(`Math.round((%v - written["2"]) / 6) + " bars"`, inNewYork), "13 bars")
}
