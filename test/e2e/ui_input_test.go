//go:build external

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// emulatePhone gives the page a touch screen that is 390 px wide.
func (p tab) emulatePhone() {
	p.t.Helper()
	p.do(chromedp.EmulateViewport(390, 844, chromedp.EmulateMobile, chromedp.EmulateTouch))
}

// pressKeys types into whatever has the focus. The package kb names the keys that are not characters.
func (p tab) pressKeys(keys string, options ...chromedp.KeyOption) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys, options...))
}

// tabsTo presses Tab until the focus is on a match, and then the keys.
func (p tab) tabsTo(selector, keys string) {
	p.t.Helper()
	p.sees(fmt.Sprintf("document.querySelector(%q) !== null", selector), "true")
	for range 100 {
		reached, _ := chromedp.Run(p.ctx,
			chromedp.Evaluate[bool](fmt.Sprintf("document.activeElement.matches(%q)", selector)))
		if reached {
			p.pressKeys(keys)
			return
		}
		p.pressKeys("\t")
	}
	p.t.Fatalf("Tab never reaches %s", selector)
}

// tapOn taps the middle of a match, once nothing covers it.
func (p tab) tapOn(selector string) {
	p.t.Helper()
	p.sees(fmt.Sprintf(`(() => {
		const target = document.querySelector(%q);
		target.scrollIntoView({block: "center", inline: "center"});
		const {x, y, width, height} = target.getBoundingClientRect();
		window.tapped = [x + width / 2, y + height / 2];
		return target.contains(document.elementFromPoint(...tapped));
	})()`, selector), "true")
	at, err := chromedp.Run(p.ctx, chromedp.Evaluate[[]float64]("tapped"))
	if err != nil {
		p.t.Fatal(err)
	}
	p.do(chromedp.TapXY(at[0], at[1]))
}

// hasFocusOn waits until the focus is on an element that matches.
func (p tab) hasFocusOn(selector string) {
	p.t.Helper()
	p.sees(fmt.Sprintf(`document.activeElement.matches(%q) ? "it matches" : document.activeElement.outerHTML`,
		selector), "it matches")
}

// centreOf scrolls to the first match, and gives its middle in the viewport.
func (p tab) centreOf(selector string) (x, y float64) {
	p.t.Helper()
	p.sees(fmt.Sprintf(`(document.querySelector(%q).scrollIntoView({block: "nearest"}), "found")`, selector), "found")
	box, err := chromedp.Run(p.ctx, chromedp.Evaluate[struct{ X, Y, Width, Height float64 }](
		fmt.Sprintf(`document.querySelector(%q).getBoundingClientRect().toJSON()`, selector)))
	if err != nil {
		p.t.Fatal(err)
	}
	return box.X + box.Width/2, box.Y + box.Height/2
}

const dragSteps = 8

// dragByTouch drags one finger from the middle of the first match, by so many pixels.
func (p tab) dragByTouch(selector string, right, down float64) {
	p.t.Helper()
	touch := func(kind input.DispatchTouchEventType, points ...*input.TouchPoint) {
		p.do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
			_, err := cdp.Call(ctx, target, input.DispatchTouchEvent,
				input.DispatchTouchEventParams{Type: kind, TouchPoints: append([]*input.TouchPoint{}, points...)})
			return err
		}))
	}
	x, y := p.centreOf(selector)
	touch("touchStart", &input.TouchPoint{X: x, Y: y})
	for step := range dragSteps {
		share := float64(step+1) / dragSteps
		touch("touchMove", &input.TouchPoint{X: x + share*right, Y: y + share*down})
	}
	touch("touchEnd")
}

// saveScreenshots writes NAME-dark.png and NAME-light.png for a person to look at, if UI_SCREENSHOTS names a folder.
func (p tab) saveScreenshots(name string) {
	p.t.Helper()
	folder := os.Getenv("UI_SCREENSHOTS")
	if folder == "" {
		return
	}
	for _, theme := range []string{"dark", "light"} {
		p.sees(fmt.Sprintf(`(document.documentElement.dataset.theme = %q, document.dispatchEvent(new Event("theme")))`,
			theme), "true")
		image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name+"-"+theme+".png"), image, 0o600)
		}
		if err != nil {
			p.t.Fatal(err)
		}
	}
}
