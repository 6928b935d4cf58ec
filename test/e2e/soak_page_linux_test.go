//go:build external

package e2e

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
)

var soakViews = []string{"strategies", "strategies/lasting", "backtests", "alerts", "performance", "portfolios"}

// soakPage is the workspace, open on the account of the lasting run. It is never reloaded.
type soakPage struct{ tab }

func openSoakPage(b *testing.B, sidecar *server, key string) soakPage {
	// The clients keep deleting portfolios, sometimes between the page's listing of one and its reading of it.
	page := soakPage{openTab(b, startChromium(b), sidecar, "(Unauthorized) "+sidecar.url,
		"(Not Found) "+sidecar.url+"/tools/get_portfolio_symbols")}
	page.enter("dialog [name=key]", key)
	page.reads("#balances", "Equity")
	page.choose("#account select", "lasting")
	return page
}

// visitView spends some time in the nth view, and returns to the charts, where the page is measured.
func (p soakPage) visitView(n int, stay time.Duration) {
	goTo := func(fragment string) { p.sees(fmt.Sprintf("location.hash = %q", fragment), fragment) }
	goTo(soakViews[n%len(soakViews)])
	time.Sleep(stay)
	p.lacks("#outage *")
	goTo("charts")
	p.charts("bars")
}

func (p soakPage) gauges() []*gauge {
	return []*gauge{
		{process: "Page", name: "live heap, MiB", share: 0.1, slack: 1, read: func() float64 {
			p.do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
				_, err := cdp.Call(ctx, target, heapprofiler.CollectGarbage, cdp.Empty{})
				return err
			}))
			return p.metric("JSHeapUsedSize") / bytesPerMiB
		}},
		{process: "Page", name: "DOM nodes", share: 0.1, read: func() float64 { return p.metric("Nodes") }},
		{process: "Page", name: "listeners", share: 0.1, read: func() float64 { return p.metric("JSEventListeners") }},
	}
}

// metric reads one of the figures of the DevTools protocol's Performance domain.
func (p soakPage) metric(name string) (value float64) {
	p.do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		if _, err := cdp.Call(ctx, target, performance.Enable, performance.EnableParams{}); err != nil {
			return err
		}
		result, err := cdp.Call(ctx, target, performance.GetMetrics, cdp.Empty{})
		if err != nil {
			return err
		}
		for _, metric := range result.Metrics {
			if metric.Name == name {
				value = metric.Value
				return nil
			}
		}
		return fmt.Errorf("the browser has no metric %s", name)
	}))
	return value
}
