//go:build external

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/tickside/tickside/internal/fake/oandatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func TestTradingInChromium(t *testing.T) {
	browser := startChromium(t)
	for name, test := range map[string]func(*testing.T, chromium){
		"the ticket previews, confirms and sends once":   ticketPreviewsAndSends,
		"a preview of earlier inputs is never confirmed": ticketDropsStalePreviews,
		"numbers are read right or refused":              ticketReadsNumbers,
		"a lost reply doubles nothing":                   ticketSurvivesLostReplies,
		"an unanswered order keeps its id over a reload": ticketKeepsItsID,
		"a dialog keeps its account":                     ticketKeepsItsAccount,
		"a confirmation follows its position":            confirmationFollowsPosition,
		"a double click closes and flattens once":        exitsAreSentOnce,
		"a change that waits is asked for once":          waitingChangeIsAskedOnce,
		"a drag changes one level":                       dragChangesOneLevel,
		"by keyboard alone":                              tradesByKeyboard,
		"by touch alone":                                 tradesByTouch,
		"with real money, on one of two positions":       tradesAtALiveBroker,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, browser)
		})
	}
}

// toolFault is what a faultyLink does to the calls of one tool.
type toolFault func(w http.ResponseWriter, r *http.Request, server http.Handler)

func dropsReply(w http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	w.WriteHeader(http.StatusBadGateway)
}

func dropsRequest(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	w.WriteHeader(http.StatusBadGateway)
}

// faultyLink stands between the page and the server, and counts the calls of each tool.
type faultyLink struct {
	mutex  sync.Mutex
	faults map[string]toolFault
	calls  map[string]int
}

func (l *faultyLink) set(tool string, fault toolFault) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.faults[tool] = fault
}

func (l *faultyLink) count(tool string) int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.calls[tool]
}

// tradingPage is the page, the server behind it and the link between them.
type tradingPage struct {
	tab
	server *server
	link   *faultyLink
}

// openTradingPage charts FLAT, which is at 50, for a paper account of 100,000.
func openTradingPage(t *testing.T, browser chromium, orders ...string) tradingPage {
	t.Helper()
	data := t.TempDir()
	writeFile(t, data, "FLAT.csv", "time,open,high,low,close\n2024-01-02,50,65,40,50\n2024-01-03,50,50,50,50\n")
	s := start(t, "serve", "--enable-write", "--data", data, "--config",
		writeConfig(t, "accounts: [{key: paper, driver: paper, approval: 20000, limits: {maxQuoteAgeSeconds: "+
			"1000000000}}]"))
	s.tool(t, "set_layout", `{"layout": {"panes": [{"symbol": "FLAT"}]}}`).ok()
	for _, order := range orders {
		s.tool(t, "place_order", order).ok()
	}
	link := &faultyLink{faults: map[string]toolFault{}, calls: map[string]int{}}
	proxy := transparentProxy(s)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise the first byte of a reply closes the request's body under the proxy, which then hangs up.
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		tool := path.Base(r.URL.Path)
		link.mutex.Lock()
		link.calls[tool]++
		fault := link.faults[tool]
		link.mutex.Unlock()
		if fault == nil {
			proxy.ServeHTTP(w, r)
			return
		}
		fault(w, r, proxy)
	}))
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})
	page := openTab(t, browser, &server{url: front.URL}, "(Bad Gateway)", "/tools/check_")
	page.charts("FLAT 1D")
	page.reads("#trade", "New order")
	return tradingPage{page, s, link}
}

// fillTrade types into the dialog's fields, which are given as names and values in turn.
func (p tab) fillTrade(namesAndValues ...string) {
	p.t.Helper()
	for i := 0; i < len(namesAndValues); i += 2 {
		p.sees(fmt.Sprintf(`Object.assign(document.querySelector(".trade [name=%s]"), {value: %q})
			.dispatchEvent(new Event("input", {bubbles: true}))`, namesAndValues[i], namesAndValues[i+1]), "true")
	}
}

func (p tab) previews(words ...string) {
	p.t.Helper()
	p.reads(".trade .preview[aria-busy=false]", words...)
}

// opensTrade presses a button by its place, as a row's may be redrawn at any moment.
func (p tab) opensTrade(button string) {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(p.centreOf(button)))
	p.sees(each("dialog.trade", "open"), "<true>")
}

// reviewsTrade first waits for the preview, which moves the button.
func (p tab) reviewsTrade() {
	p.t.Helper()
	p.sees(each(".trade .preview", "ariaBusy"), "<false>")
	p.click(".trade .review")
}

const sendButton = ".trade .send:enabled:not([hidden])"

func (p tab) confirms(words ...string) {
	p.t.Helper()
	p.reads(".trade[data-step=confirm]:has(.send:enabled)", words...)
}

func (p tab) sendsTrade(confirmation ...string) {
	p.t.Helper()
	p.confirms(confirmation...)
	p.click(sendButton)
}

// reportsTrade waits for a notice, and dismisses it so that it covers no button.
func (p tab) reportsTrade(text string) {
	p.t.Helper()
	p.reads("#toasts", text)
	p.sees(each("#toasts button", "click()"), "<")
}

func (p tradingPage) reviewsBuyOf100() {
	p.t.Helper()
	p.opensTrade(".new-order")
	p.fillTrade("size", "100", "stopLoss", "45")
	p.reviewsTrade()
}

func (p tradingPage) holds(want object) {
	p.t.Helper()
	p.server.tool(p.t, "get_positions", "").ok().shows(want)
}

func (p tradingPage) called(tool string, want int) {
	p.t.Helper()
	if got := p.link.count(tool); got != want {
		p.t.Errorf("the page called %s %d times, want %d", tool, got, want)
	}
}

func ticketPreviewsAndSends(t *testing.T, browser chromium) {
	page := openTradingPage(t, browser)
	page.opensTrade(".new-order")
	page.fillTrade("size", "3", "sizeUnit", "riskPct", "stopLoss", "45", "takeProfit", "60")
	page.reviewsTrade()
	page.previews("would lose 3000", "the limit is 2% of equity")
	page.saveScreenshots("ticket-violation")
	page.lacks(sendButton)
	page.fillTrade("size", "22,000", "sizeUnit", "value", "stopLoss", "49")
	page.previews("Buy 440 FLAT", "will wait for an operator's approval")
	page.fillTrade("stopLoss", "55")
	page.previews("The stop is 55; for a long it must be below 50.")

	// 1% of 100,000 ÷ 5 to the stop = 200 units, which are worth 10,000 and gain 2,000 at the target.
	page.fillTrade("size", "1", "sizeUnit", "riskPct", "stopLoss", "45", "tags", "swing, test")
	page.previews("Buy 200 FLAT at the market", "Value10,000.00 USD", "1,000.00 USD (1.00% of equity)", "2.00 to 1",
		"Margin10,000.00 USD")
	page.click(".trade summary")
	page.click(".trade .add-target")
	page.saveScreenshots("ticket-more")
	page.do(chromedp.DoubleClick(chromedp.CSS(".trade .review")))
	page.confirms("paper", "Buy 200 FLAT at the market", "swing, test")
	page.called("place_order", 0)
	page.sees(`[1, 2, 3].map(() => document.querySelector(".trade .send").click()).length`, "3")
	page.reportsTrade("Buy 200 FLAT: filled at 50.00")
	page.called("place_order", 1)
	page.holds(object{"positions.0.quantity": 200, "positions.0.stopLoss": 45, "positions.0.takeProfit": 60})

	page.sees(`(import("/ui/trade/actions.js").then(({priceActions}) => priceActions("FLAT", 55)[0].run()), "run")`,
		"run")
	page.sees(each(".trade :is([name=type], [name=stopPrice])", "value"), "<stop|55>")
	page.fillTrade("size", "10", "type", "trigger")
	page.reviewsTrade()
	page.sendsTrade("Buy 10 FLAT when the price reaches 55.00", "After a gap")
	page.charts("Buy 10 at 55")
	page.server.tool(t, "list_gtt_orders", "").ok().shows(object{"orders.0.stopPrice": 55})
}

func ticketDropsStalePreviews(t *testing.T, browser chromium) {
	page := openTradingPage(t, browser)
	page.opensTrade(".new-order")
	page.fillTrade("size", "10")
	page.previews("Buy 10 FLAT")
	release := make(chan struct{})
	page.link.set("check_safety", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		select {
		case <-release:
			server.ServeHTTP(w, r)
		case <-t.Context().Done():
		}
	})
	page.reviewsTrade()
	page.fillTrade("size", "20")
	page.sees(each(".trade .preview", "ariaBusy"), "true")
	close(release)
	page.previews("Buy 20 FLAT")
	page.sees(each(".trade", "dataset.step"), "<edit>")
	page.reviewsTrade()
	page.sendsTrade("Buy 20 FLAT", "No stop")
	page.reportsTrade("Buy 20 FLAT: filled")
}

func ticketReadsNumbers(t *testing.T, browser chromium) {
	page := openTradingPage(t, browser)
	page.sees(`(import("/ui/trade/numbers.js").then((module) => (window.numbers = module)),
		"numbers" in window)`, "true")
	reads := func(typed, want string) {
		t.Helper()
		page.sees(fmt.Sprintf(`(() => {
			try { return "<" + numbers.readNumber(%q, "Size") + ">" } catch (error) { return error.message }
		})()`, typed), want)
	}
	for typed, want := range map[string]string{
		"1,000": "1000", "1,5": "1.5", "\t1 000\t": "1000", "1\u00a0000,25": "1000.25", "1,000.5": "1000.5",
		"1.000,5": "1000.5", "1.085": "1.085", "0,500": "0.5", "1,0850": "1.085", "1,00,000": "100000", ".5": "0.5",
		"1'000": "1000", "1,000,000": "1000000", "１２": "12", "": "undefined",
	} {
		reads(typed, "<"+want+">")
	}
	for _, typed := range []string{
		"1 5", "1,2,3", "1.2.3", "10k", "1e3", "-5", "0", "0x10", ".", "1,000,5", "12,34.5",
	} {
		reads(typed, "is not a number above 0")
	}
	reads("12345678901234567", "more than 15 digits")
	page.sees(`Object.defineProperty(navigator, "language", {value: "de-DE"}).language`, "de-DE")
	reads("1,085", "could be 1085 or 1.085")
}

func ticketSurvivesLostReplies(t *testing.T, browser chromium) {
	page := openTradingPage(t, browser)
	for _, tool := range []string{"place_order", "close_position", "modify_position", "flatten"} {
		page.link.set(tool, dropsReply)
	}
	page.reviewsBuyOf100()
	page.sendsTrade("Buy 100 FLAT")
	page.reportsTrade("Buy 100 FLAT: filled at 50.00")
	page.called("place_order", 1)

	page.opensTrade(".edit-position")
	page.fillTrade("stopLoss", "47")
	page.reviewsTrade()
	page.sendsTrade("45.00 → 47.00")
	page.reportsTrade("stop 47.00")
	page.charts("Stop at 47")

	// With the lookups lost too, only the id keeps a second try from closing another 30.
	page.opensTrade(".close-position")
	page.confirms("Close all of Long 100 FLAT")
	page.click(".trade .back")
	page.fillTrade("size", "30", "sizeUnit", "quantity")
	page.reviewsTrade()
	page.confirms("Close 30 of Long 100 FLAT")
	page.link.set("get_orders", dropsRequest)
	page.click(sendButton)
	page.reads(".trade[data-step=lost]", "The outcome is not known", "Try again")
	page.saveScreenshots("ticket-lost")
	page.link.set("close_position", nil)
	page.click(sendButton)
	page.reportsTrade("Sell 30 FLAT: filled")
	page.called("close_position", 2)
	page.holds(object{"positions.0.quantity": 70, "positions.0.stopLoss": 47})

	page.link.set("get_orders", nil)
	page.opensTrade(".flatten")
	page.sendsTrade("Close every position")
	page.reportsTrade("Account paper is flat.")
	page.called("flatten", 1)
}

func ticketKeepsItsID(t *testing.T, browser chromium) {
	page := openTradingPage(t, browser)
	page.link.set("place_order", dropsReply)
	page.link.set("get_orders", dropsRequest)
	page.reviewsBuyOf100()
	page.sendsTrade("Buy 100 FLAT")
	page.reads(".trade[data-step=lost]", "The outcome is not known")
	page.do(chromedp.Reload())
	page.charts("FLAT 1D")
	page.link.set("place_order", nil)
	page.reviewsBuyOf100()
	page.sendsTrade("The outcome of an earlier order is not known yet: Buy 100 FLAT")
	page.reportsTrade("Buy 100 FLAT: filled")
	page.holds(object{"positions.0.quantity": 100})

	// Once it has been answered, the same order again is a new one.
	page.reviewsBuyOf100()
	page.sendsTrade("Buy 100 FLAT")
	page.lacks(".trade")
	page.holds(object{"positions.0.quantity": 200})
}

func ticketKeepsItsAccount(t *testing.T, browser chromium) {
	s := start(t, "serve", "--enable-write", "--config",
		writeConfig(t, "accounts: [{key: first, driver: paper}, {key: second, driver: paper}]"))
	page := openTab(t, browser, s)
	page.opensTrade(".new-order")
	page.fillTrade("symbol", "DEMO-STOCK", "size", "3")
	page.choose("#account select", "second")
	page.reviewsTrade()
	page.sendsTrade("paperfirst", "Buy 3 DEMO-STOCK")
	page.reportsTrade("Buy 3 DEMO-STOCK: filled")
	s.tool(t, "get_positions", object{"accountKey": "first"}).ok().shows(object{"positions.0.quantity": 3})
}

const buy100 = `{"symbol": "FLAT", "side": "buy", "quantity": 100, "stopLoss": 45}`

func confirmationFollowsPosition(t *testing.T, browser chromium) {
	page := openTradingPage(t, browser, buy100)
	page.opensTrade(".close-position")
	page.confirms("Close all of Long 100 FLAT")
	page.server.tool(t, "place_order", `{"symbol": "FLAT", "side": "buy", "quantity": 50, "stopLoss": 45}`).ok()
	page.confirms("Close all of Long 150 FLAT", "This has changed while it was open. It was: Close all of Long 100")
	page.server.tool(t, "close_position", `{"symbol": "FLAT"}`).ok()
	page.previews("Long 100 FLAT is no longer open")
	page.lacks(sendButton)
	page.called("close_position", 0)
}

func exitsAreSentOnce(t *testing.T, browser chromium) {
	page := openTradingPage(t, browser, buy100)
	sendsByDoubleClick := func(confirmation ...string) {
		t.Helper()
		page.confirms(confirmation...)
		x, y := page.centreOf(sendButton)
		page.do(chromedp.MouseClickXY(x, y), chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	}
	page.opensTrade(".close-position")
	page.click(".trade .back")
	page.fillTrade("size", "25")
	page.reviewsTrade()
	sendsByDoubleClick("Close 25% of Long 100 FLAT")
	page.reportsTrade("Sell 25 FLAT: filled")
	page.called("close_position", 1)
	page.holds(object{"positions.0.quantity": 75})

	// The page is reloaded after the server has acted, and before its reply arrives.
	acted := make(chan struct{})
	page.link.set("close_position", func(_ http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(httptest.NewRecorder(), r)
		close(acted)
		<-r.Context().Done()
	})
	page.link.set("get_orders", dropsRequest)
	page.reads("#book td", "|75|")
	page.opensTrade(".close-position")
	page.click(".trade .back")
	page.fillTrade("size", "15", "sizeUnit", "quantity")
	page.reviewsTrade()
	page.sendsTrade("Close 15 of Long 75 FLAT")
	<-acted
	page.do(chromedp.Reload())
	page.link.set("get_orders", nil)
	page.reportsTrade("Sell 15 FLAT: filled")
	page.called("close_position", 2)

	// A run that awaits approval is listed among the orders, and has no symbol.
	page.server.tool(t, "start_strategy", `{"runID": "waits", "capital": 30000, "spec": {"size": {"units": 1},
		"data": {"symbol": "DEMO-STOCK", "timeframe": "1D"},
		"long": {"entry": "close < 0", "exit": "close > 0"}}}`).ok()
	page.reads("#approvals", "waits")
	page.opensTrade(".flatten")
	page.reads(".trade [name=scope] option", "<Everything|FLAT>")
	sendsByDoubleClick("CloseLong 60 FLAT", "WithdrawStart the strategy run waits")
	page.reads("#book", "No open positions")
	page.lacks("#approvals .banner")
	page.called("flatten", 1)
}

func waitingChangeIsAskedOnce(t *testing.T, browser chromium) {
	page := openTradingPage(t, browser,
		`{"symbol": "FLAT", "side": "buy", "quantity": 10, "type": "limit", "limitPrice": 48}`)
	page.opensList("Orders")
	page.opensTrade(".edit-order")
	page.fillTrade("quantity", "450")
	page.reviewsTrade()
	page.confirms("10 → 450", "will wait for an operator's approval")
	page.link.set("modify_order", dropsReply)
	page.link.set("get_orders", dropsRequest)
	page.click(sendButton)
	page.reads(".trade[data-step=lost]", "The outcome is not known")
	page.link.set("modify_order", nil)
	page.click(sendButton)
	page.reportsTrade("The change is waiting for approval")
	page.called("modify_order", 2)
	page.server.tool(t, "get_orders", `{"status": "pendingApproval"}`).ok().
		shows(object{"orders.0.quantity": 450, "orders.1": nil})
}

// lowestLine finds a point on the chart's lowest line of a tone.
func (p tab) lowestLine(tone string) (x, y float64) {
	p.t.Helper()
	p.sees(fmt.Sprintf(`(window.line = (() => {
		const source = document.querySelector(".canvas canvas"), {width, height} = source;
		const copy = new OffscreenCanvas(width, height).getContext("2d", {willReadFrequently: true});
		copy.fillStyle = getComputedStyle(document.body).getPropertyValue("--%s");
		copy.fillRect(0, 0, 1, 1);
		const pixels = () => new Uint32Array(copy.getImageData(0, 0, width, height).data.buffer);
		const [colour] = pixels();
		copy.drawImage(source, 0, 0);
		const all = pixels(), box = source.getBoundingClientRect();
		for (let y = height - 1; y >= 0; y--) {
			const matches = all.subarray(y * width, (y + 1) * width).filter((pixel) => pixel === colour).length;
			if (matches > width / 5) return [box.left + box.width / 3, box.top + y * box.height / height];
		}
	})())?.length`, tone), "2")
	at, err := chromedp.Run(p.ctx, chromedp.Evaluate[[2]float64]("line"))
	if err != nil {
		p.t.Fatal(err)
	}
	return at[0], at[1]
}

func (p tab) dragLine(tone string, pixels float64) {
	p.t.Helper()
	x, y := p.lowestLine(tone)
	p.do(chromedp.DragAndDropXY(x, y, x, y+pixels, 4))
}

func (p tab) dragLineByTouch(tone string, pixels float64) {
	p.t.Helper()
	x, y := p.lowestLine(tone)
	for _, touch := range []input.DispatchTouchEventParams{
		{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: x, Y: y}}},
		{Type: "touchMove", TouchPoints: []*input.TouchPoint{{X: x, Y: y + pixels}}},
		{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}},
	} {
		if _, err := chromedp.Call(p.ctx, input.DispatchTouchEvent, touch); err != nil {
			p.t.Fatal(err)
		}
	}
}

func dragChangesOneLevel(t *testing.T, browser chromium) {
	page := openTradingPage(t, browser, `{"symbol": "FLAT", "side": "buy", "quantity": 100, "stopLoss": 45,
		"trail": {"percent": 20}, "targets": [{"price": 55, "percent": 50}, {"price": 60}]}`,
		`{"symbol": "FLAT", "side": "buy", "quantity": 10, "type": "limit", "limitPrice": 48}`)
	page.charts("Stop at 45", "Target 2 at 60", "Buy 10 at 48")
	page.dragLine("down", 20)
	page.previews("A trailing stop only tightens", "clear the trailing stop too")
	page.lacks(sendButton)
	page.saveScreenshots("drag-refused")
	page.click(".trade .dismiss")
	page.lacks(".trade")

	page.dragLine("down", -20)
	page.confirms("Stop45.00 → 4", "500.00 USD (0.50% of equity) → ", "Trailing stop20%")
	page.saveScreenshots("drag-confirm")
	page.called("modify_position", 0)
	page.click(sendButton)
	page.reportsTrade("Long 100 FLAT: stop 4")
	position := page.server.tool(t, "get_positions", "").ok().shows(object{
		"positions.0.trail.percent": 20, "positions.0.targets.0.price": 55, "positions.0.targets.1.price": 60,
	})
	if stop := position.at("positions.0.stopLoss").(float64); stop <= 45 || stop >= 48 {
		t.Errorf("the stop is at %v", stop)
	}

	page.dragLine("warn", 10)
	page.sendsTrade("Change Buy 10 FLAT", "Limit price48.00 → 4")
	page.reportsTrade("Changed. Buy 10 FLAT: working")
	page.sees(each(".canvas", "ariaLabel")+`.includes("Buy 10 at 48")`, "false")
}

// holdEnter sends the repeats of a key that has been held down.
func (p tab) holdEnter() {
	p.t.Helper()
	for range 5 {
		_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{
			Type: "keyDown", Key: "Enter", Text: "\r", WindowsVirtualKeyCode: 13, AutoRepeat: new(true),
		})
		if err != nil {
			p.t.Fatal(err)
		}
	}
}

func tradesByKeyboard(t *testing.T, browser chromium) {
	page := openTradingPage(t, browser)
	page.tabsTo(".new-order", "\r")
	page.tabsTo(".trade [name=size]", "10")
	page.tabsTo(".trade [name=stopLoss]", "45\r")
	page.confirms("Buy 10 FLAT at the market")
	page.holdEnter()
	page.tabsTo(sendButton, "")
	page.holdEnter()
	page.called("place_order", 0)
	page.tabsTo(sendButton, "\r")
	page.reportsTrade("Buy 10 FLAT: filled")

	page.tabsTo(".edit-position", "\r")
	page.tabsTo(".trade [name=takeProfit]", "60\r")
	page.confirms("None → 60.00", "– → 2.00 to 1")
	page.tabsTo(sendButton, "\r")
	page.charts("Stop at 45", "Target at 60")

	page.tabsTo(".close-position", "\r")
	page.confirms("Close all of Long 10 FLAT")
	page.pressKeys("\x1b")
	page.lacks(".trade")
	page.called("close_position", 0)
	page.tabsTo(".close-position", "\r")
	page.tabsTo(sendButton, "\r")
	page.reads("#book", "No open positions")
}

func tradesByTouch(t *testing.T, browser chromium) {
	page := openTradingPage(t, browser, `{"symbol": "FLAT", "side": "buy", "quantity": 5, "stopLoss": 45}`)
	page.emulatePhone()
	page.sees(`document.querySelector("#account .mode").getBoundingClientRect().bottom <=
		document.querySelector("#trade").getBoundingClientRect().top`, "true")
	page.tapOn(".new-order")
	page.fillTrade("size", "10", "type", "limit", "limitPrice", "48,5", "stopLoss", "45")
	page.previews("Buy 10 FLAT at limit 48.50, until cancelled")
	page.sees(each(".trade", "scrollWidth === e.clientWidth"), "<true>")
	page.saveScreenshots("ticket-phone")
	page.tapOn(".trade .review")
	page.confirms("Buy 10 FLAT")
	page.saveScreenshots("confirm-phone")
	page.tapOn(sendButton)
	page.reportsTrade("Buy 10 FLAT: working")

	page.tapOn("#tabs [name=Orders]")
	page.tapOn(".edit-order")
	page.fillTrade("quantity", "20")
	page.previews("10 → 20")
	page.tapOn(".trade .review")
	page.confirms("Quantity10 → 20", "35.00 USD (0.04% of equity) → 70.00 USD")
	page.tapOn(sendButton)
	page.charts("Buy 20 at 48.5")
	page.tapOn(".cancel-order")
	page.confirms("Cancel Buy 20 FLAT")
	page.tapOn(sendButton)
	page.reportsTrade("Buy 20 FLAT: cancelled")

	page.sees(each(".canvas", "ariaLabel")+`.includes("if filled")`, "false")
	page.centreOf(".canvas")
	page.sees(each(".canvas canvas", "clientWidth < 390"), "<true")
	page.dragLineByTouch("down", -25)
	page.confirms("Stop45.00 → 4")
	page.tapOn(sendButton)
	page.reportsTrade("Long 5 FLAT: stop 4")

	// A reply's warning stays until it has been read.
	page.tapOn(".new-order")
	page.fillTrade("size", "1", "stopLoss", "45")
	page.previews("Buy 1 FLAT")
	page.tapOn(".trade .review")
	page.confirms("Buy 1 FLAT")
	page.tapOn(sendButton)
	page.reads(".trade[data-step=done] .result", "Buy 1 FLAT: filled", "A position has one stop")
	page.tapOn(".trade .dismiss")
	page.charts("Long 6")

	page.tapOn(".flatten")
	page.confirms("CloseLong 6 FLAT")
	page.tapOn(sendButton)
	page.reportsTrade("Account paper is flat. Positions closed: 1.")
}

func tradesAtALiveBroker(t *testing.T, browser chromium) {
	fake := oandatest.New(t)
	fake.Do(func() { fake.Hedging = true })
	keys, key := keyWithEveryScope(t)
	s := start(t, "serve", "--enable-write", "--keys", keys, "--config", writeConfig(t, fmt.Sprintf(
		`accounts: [{key: fx, driver: oanda, url: %q, account: %s, token: %s, live: true, approval: never}]`,
		fake.URL, oandatest.Account, oandatest.Token)))
	s.tool(t, "set_layout", `{"layout": {"panes": [{"symbol": "EUR_USD"}]}}`, key...).ok()
	s.tool(t, "place_order", `{"symbol": "EUR_USD", "side": "buy", "quantity": 1000, "stopLoss": 1.09}`, key...).ok()
	page := openTab(t, browser, s, "(Unauthorized)")
	page.enter("dialog [name=key]", strings.TrimPrefix(key[1], "Bearer "))
	page.charts("Stop at 1.09")
	oandaHas := func(want string) {
		t.Helper()
		eventually(t, "OANDA to have "+want, func() bool { return fake.Trades() == want })
	}

	page.opensTrade(".new-order")
	page.sees(each(".trade [name=type] option", "value"), "<market|limit|stop|trigger>")
	page.fillTrade("size", "2 000", "stopLoss", "1,0900", "takeProfit", "1.12")
	page.reviewsTrade()
	page.sendsTrade("livefx", "Buy 2,000 EUR_USD", "Place order with real money")
	page.reportsTrade("Buy 2,000 EUR_USD: filled")

	// Both stops are at one price, and each has a line of its own.
	page.charts("Long 2,000 #")
	page.sees(`(Promise.all([import("/ui/trade/levels.js"), import("/ui/account/current.js")]).then(
		([{accountLevels}, {current}]) => {
			const levels = accountLevels(current.book, "EUR_USD");
			levels[levels.findIndex(({title}) => title.startsWith("Long 2,000")) + 1].onMove(1.095);
		}), "dropped")`, "dropped")
	page.sendsTrade("Long 2,000 EUR_USD", "Make the change with real money")
	oandaHas("EUR_USD 1000 stop 1.09000 target none; EUR_USD 2000 stop 1.09500 target 1.12000")
	page.lacks(".trade")

	fake.RefuseCloses(true)
	page.opensTrade(".flatten")
	page.sendsTrade("Flatten with real money")
	page.reads(".trade[data-step=done]", "Account fx is not flat", "Still open: a position of 2,000 EUR_USD")
	page.saveScreenshots("flatten-left")
	page.click(".trade .dismiss")

	fake.Always("POST", upstreamtest.HTMLPage(http.StatusGatewayTimeout))
	page.opensTrade(".new-order")
	page.fillTrade("symbol", "USD_JPY", "size", "1000", "stopLoss", "159")
	page.reviewsTrade()
	page.sendsTrade("Buy 1,000 USD_JPY")
	page.reads(".trade[data-step=done] .bad", "outcome unknown", "do not place it again")
	page.lacks(sendButton)
	page.saveScreenshots("order-unknown")
}
