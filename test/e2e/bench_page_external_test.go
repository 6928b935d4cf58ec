//go:build external && unix

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/tickside/tickside/internal/bench"
)

// stampsNews notes, by the browser's clock, when the page first shows the text that is awaited.
const stampsNews = `(window.awaited = ["none"], new MutationObserver(() => {
	const [selector, text] = window.awaited;
	if (document.querySelector(selector)?.textContent.includes(text)) window.shownAt ||= Date.now();
}).observe(document.body, {childList: true, subtree: true}), "stamping")`

// The time runs from the reply to the call that made the news. The broker takes 100 ms over each request.
func BenchmarkTablePageEvents(b *testing.B) {
	const rounds, mostDelay, watched = 9, 300 * time.Millisecond, 20 * time.Second
	browser, alpaca := startChromium(b), newSharedAlpaca(b, 100*time.Millisecond)
	a := startWatchedAccount(b, alpacaAccount(alpaca.slowURL)+", approval: always")
	page := a.open(browser, a.personKey)
	page.sees(stampsNews, "stamping")
	delayOf := func(selector, text string, act func()) time.Duration {
		page.sees(fmt.Sprintf(`(window.shownAt = 0, window.awaited = [%q, %q], "set")`, selector, text), "set")
		act()
		replied := time.Now()
		page.sees("window.shownAt > 0", "true")
		shownAt, err := chromedp.Run(page.ctx, chromedp.Evaluate[int64]("window.shownAt"))
		if err != nil {
			b.Fatal(err)
		}
		return max(0, time.UnixMilli(shownAt).Sub(replied))
	}
	var approvals, fills []time.Duration
	for round := range rounds {
		var order reply
		approvals = append(approvals, delayOf("#approvals", "Buy 1 AAPL", func() {
			order = a.agent("place_order", object{"symbol": "AAPL", "side": "buy", "quantity": 1,
				"clientOrderID": fmt.Sprint(round)})
		}))
		fills = append(fills, delayOf("#book td:nth-child(4)", fmt.Sprint(round+1), func() {
			a.tool(b, "approve_order", object{"orderID": order.at("orderID")},
				"Authorization", "Bearer "+a.personKey).ok()
		}))
		time.Sleep(4 * time.Second) // within Alpaca's rate limit
	}
	table := bench.NewTable(b, "page-events", "Shown on the page", "Median", "Slowest")
	row := func(name string, times []time.Duration) {
		slices.Sort(times)
		if times[rounds/2] > mostDelay {
			b.Errorf("%s takes %s to show", name, times[rounds/2])
		}
		table.Row(name, bench.Time(times[rounds/2]), bench.Time(times[rounds-1]))
	}
	row("An approval", approvals)
	row("A fill's position", fills)

	polls := func() string {
		before := alpaca.Count(readsPositions)
		time.Sleep(watched)
		return strconv.Itoa(alpaca.Count(readsPositions) - before)
	}
	open := polls()
	page.do(chromedp.Navigate("about:blank"))
	bench.NewTable(b, "page-cost", "With a position open", "Page open", "Page closed").
		Row("Reads of the broker in 20 s", open, polls())
}
