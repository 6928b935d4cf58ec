//go:build external

package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// rampEnd is the start of the ramp's last bar. New York's clocks went back from 02:00 to 01:00 at 06:00 UTC that day.
var rampEnd = time.Date(2024, time.November, 3, 7, 0, 0, 0, time.UTC)

// rampBars is a file of hourly bars whose closes rise by 0.01 to end at 200, so that a price tells which bar it is.
func rampBars(count int, end time.Time) string {
	var file strings.Builder
	file.WriteString("time,open,high,low,close,volume\n")
	for back := count - 1; back >= 0; back-- {
		start := end.Add(-time.Duration(back) * time.Hour)
		price := 200 + start.Sub(rampEnd).Hours()/100
		fmt.Fprintf(&file, "%s,%.2f,%.2f,%.2f,%.2f,100\n", start.Format(time.RFC3339), price-0.01, price+0.5, price-0.5,
			price)
	}
	return file.String()
}

// chartTab is a tab, with ways to work its first chart.
type chartTab struct {
	tab
	server *server
	data   string // the folder of bar files
}

// openCharts shows the panes, on a server that has RAMP beside the demo symbols.
func openCharts(t *testing.T, browser chromium, rampCount int, layout string, expected ...string) chartTab {
	t.Helper()
	data := t.TempDir()
	writeFile(t, data, "RAMP.csv", rampBars(rampCount, rampEnd))
	s := start(t, "serve", "--enable-write", "--data", data)
	s.tool(t, "set_layout", `{"layout": `+layout+`}`).ok()
	return chartTab{openTab(t, browser, s, expected...), s, data}
}

func evaluateIn[T any](p tab, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		p.t.Fatal(err)
	}
	return value
}

// settle waits for the chart to be drawn.
func (p chartTab) settle() {
	p.t.Helper()
	evaluateIn[bool](p.tab, `(async () => {
		for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
		return true;
	})()`)
}

// place is a point among the candles, given as shares of their pane's width and height.
func (p chartTab) place(across, down float64) (x, y float64) {
	p.t.Helper()
	p.settle()
	box := evaluateIn[struct{ X, Y, Width, Height float64 }](p.tab,
		`document.querySelector(".pane .overlay").getBoundingClientRect().toJSON()`)
	return box.X + across*box.Width, box.Y + down*box.Height
}

func (p chartTab) clickAt(across, down float64, options ...chromedp.MouseOption) {
	p.t.Helper()
	x, y := p.place(across, down)
	p.do(chromedp.MouseEvent("mouseMoved", x, y), chromedp.MouseClickXY(x, y, options...))
}

func (p chartTab) drag(across, down, toAcross, toDown float64) {
	p.t.Helper()
	x, y := p.place(across, down)
	toX, toY := p.place(toAcross, toDown)
	held := func(params *input.DispatchMouseEventParams) { params.Button, params.Buttons = "left", 1 }
	p.do(chromedp.MouseEvent("mousePressed", x, y, held, chromedp.ClickCount(1)),
		// The library starts to scroll only at the second move beyond its threshold.
		chromedp.MouseEvent("mouseMoved", x, y+6, held), chromedp.MouseEvent("mouseMoved", x+1, y+6, held),
		chromedp.MouseEvent("mouseMoved", (x+toX)/2, (y+toY)/2, held),
		chromedp.MouseEvent("mouseMoved", toX, toY, held),
		chromedp.MouseEvent("mouseReleased", toX, toY, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

// finger sends one touch event. A touchEnd has no place.
func (p chartTab) finger(kind input.DispatchTouchEventType, across, down float64) {
	p.t.Helper()
	points := []*input.TouchPoint{}
	if kind != "touchEnd" {
		x, y := p.place(across, down)
		points = append(points, &input.TouchPoint{X: x, Y: y})
	}
	p.do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, input.DispatchTouchEvent,
			input.DispatchTouchEventParams{Type: kind, TouchPoints: points})
		return err
	}))
}

// pressEnterOnce sends the key and its character as one event, as a keyboard does. pressKeys sends the character
// apart, which would press whatever the key had just opened.
func (p chartTab) pressEnterOnce() {
	p.t.Helper()
	p.do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, input.DispatchKeyEvent,
			input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r", WindowsVirtualKeyCode: 13})
		return err
	}))
}

func (p chartTab) focusOn(selector string) {
	p.t.Helper()
	p.sees(fmt.Sprintf(`document.querySelector(%q).focus(), "focused"`, selector), "focused")
}

// menuItem is a selector for the open menu's item that starts with the words.
func (p chartTab) menuItem(words string) string {
	p.t.Helper()
	p.sees(fmt.Sprintf(`[...document.querySelectorAll("[role=menuitem]")].find((e) => e.textContent.startsWith(%q))
		.id = "wanted"`, words), "wanted")
	return "#wanted"
}

// drawing reads a member of the server's first drawing.
func (p chartTab) drawing(member string) any {
	p.t.Helper()
	return p.server.tool(p.t, "get_workspace", "").ok().at("drawings.0." + member)
}

// changesChart does something, and waits until the first chart's description has changed.
func (p chartTab) changesChart(act func()) {
	p.t.Helper()
	const description = `document.querySelector(".canvas").ariaLabel`
	before := evaluateIn[string](p.tab, description)
	act()
	p.sees(fmt.Sprintf("%s !== %q", description, before), "true")
}

// recordCanvasText has window.written hold the x of each text that is painted from now on.
func (p chartTab) recordCanvasText() {
	p.t.Helper()
	p.sees(`(() => {
		const pen = CanvasRenderingContext2D.prototype, fillText = pen.fillText;
		window.written = {};
		pen.fillText = function (text, x, y) {
			written[text] = x;
			fillText.call(this, text, x, y);
		};
		return true;
	})()`, "true")
}
