//go:build external

package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// chromium holds chromedp's handle on a browser.
type chromium struct{ ctx context.Context }

// startChromium runs a headless browser until the test ends.
func startChromium(t testing.TB) chromium {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath("chromium"), chromedp.WindowSize(1280, 800), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	for _, flag := range []string{"disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
		"disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(release)
	browser, quit := chromedp.NewContext(allocator)
	t.Cleanup(quit)
	if err := chromedp.Do(browser); err != nil {
		t.Fatalf("starting chromium: %v", err)
	}
	return chromium{browser}
}

// tab is the workspace page in a window of its own.
type tab struct {
	t   testing.TB
	ctx context.Context
}

// openTab fails the test on any console message but the expected ones. The browser logs each failed request.
func openTab(t testing.TB, browser chromium, s *server, expected ...string) tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser.ctx, chromedp.WithNewWindow(true))
	messages := chromedp.Console(ctx)
	var reading sync.WaitGroup
	reading.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			isExpected := slices.ContainsFunc(expected, func(words string) bool {
				return strings.Contains(message.Text+" "+message.URL, words)
			})
			if message.Type != "debug" && !isExpected {
				t.Errorf("the console has: %v %s", message, message.URL)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		reading.Wait()
	})
	page := tab{t, ctx}
	page.do(chromedp.Navigate(s.url + "/ui"))
	return page
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, 30*time.Second)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

// sees waits until the JavaScript expression, as a string, holds all of the words.
func (p tab) sees(expression string, words ...string) {
	p.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		got, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String(("+expression+"))"))
		if err == nil && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(got, word) }) {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("%s is %q (error: %v), want %q", expression, got, err, words)
		}
	}
}

// each is an expression for one property of every match, as <a|b|c>.
func each(selector, property string) string {
	return fmt.Sprintf(`"<" + [...document.querySelectorAll(%q)].map((e) => e.%s).join("|") + ">"`, selector, property)
}

func (p tab) reads(selector string, words ...string) {
	p.t.Helper()
	p.sees(each(selector, "textContent"), words...)
}

func (p tab) lacks(selector string) {
	p.t.Helper()
	p.sees(each(selector, "outerHTML.slice(1, 80)")+` === "<>"`, "true")
}

// charts waits for words in the charts' descriptions.
func (p tab) charts(words ...string) {
	p.t.Helper()
	p.sees(each(".canvas", "ariaLabel"), words...)
}

// paints waits until some canvas has a pixel of the colour.
func (p tab) paints(red, green, blue uint32) {
	p.t.Helper()
	p.sees(fmt.Sprintf(`[...document.querySelectorAll("canvas")].some((source) => {
		if (!source.width || !source.height) return false;
		const copy = new OffscreenCanvas(source.width, source.height).getContext("2d", {willReadFrequently: true});
		copy.drawImage(source, 0, 0);
		return new Uint32Array(copy.getImageData(0, 0, source.width, source.height).data.buffer).includes(%d);
	})`, 0xff<<24|blue<<16|green<<8|red), "true")
}

func (p tab) click(selector string) {
	p.t.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

// enter types over a field's text, and presses Enter.
func (p tab) enter(selector, text string) {
	p.t.Helper()
	p.sees(fmt.Sprintf(`document.querySelector(%q).select() ?? "selected"`, selector), "selected")
	p.do(chromedp.SendKeys(chromedp.CSS(selector), text+"\r"))
}

func (p tab) choose(selector, value string) {
	p.t.Helper()
	p.sees(fmt.Sprintf(`Object.assign(document.querySelector(%q), {value: %q}).dispatchEvent(new Event("change"))`,
		selector, value), "true")
}
