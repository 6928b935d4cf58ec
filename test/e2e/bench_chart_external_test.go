//go:build external

package e2e

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"

	"github.com/tickside/tickside/internal/bench"
)

// loadBars presses Home until the chart holds so many bars and its indicators reach that far, and then End.
const loadBars = `(async (count) => {
	const pause = () => new Promise((resolve) => setTimeout(resolve, 100));
	const canvas = () => document.querySelector(".canvas");
	const press = (key) => canvas().dispatchEvent(new KeyboardEvent("keydown", {key}));
	const held = () => Number(/(\d+) bars/.exec(canvas()?.ariaLabel)?.[1] ?? 0);
	for (; held() < count; await pause()) if (held()) press("Home");
	if (count > 500) press("Home");
	while (!/rsi \d/.test(document.querySelector(".legend").textContent)) {
		await pause();
		if (count > 500) press("ArrowRight");
	}
	press("End");
	await pause();
	return [];
})(%d)`

// scrollFrames turns the wheel once a frame, reversing it every so many, and gives the milliseconds between frames.
const scrollFrames = `(async (frames, turn) => {
	const surface = document.querySelector(".canvas canvas"), times = [];
	for (let frame = 0, before = await new Promise(requestAnimationFrame); frame < frames; frame++) {
		const deltaX = Math.floor(frame / turn) %% 2 ? 75 : -75;
		surface.dispatchEvent(new WheelEvent("wheel", {deltaX, bubbles: true, cancelable: true}));
		const now = await new Promise(requestAnimationFrame);
		times.push(now - before);
		before = now;
	}
	return times;
})(%d, %d)`

// BenchmarkTableChartScrolling scrolls a live chart with three indicators in the page, at 1280 px.
func BenchmarkTableChartScrolling(b *testing.B) {
	const frames = 400
	browser := startChromium(b)
	s := start(b, "serve", "--enable-write")
	s.tool(b, "set_layout", `{"layout": {"panes": [{"symbol": "DEMO-FX", "timeframe": "1h",
		"indicators": {"ema": true, "bbands": true, "rsi": true}}]}}`).ok()
	if err := chromedp.Do(browser.ctx, chromedp.Navigate(s.url+"/ui")); err != nil {
		b.Fatal(err)
	}
	run := func(script string) []float64 {
		times, err := chromedp.Run(browser.ctx, chromedp.Evaluate[[]float64](script, chromedp.EvalAwaitPromise))
		if err != nil {
			b.Fatal(err)
		}
		return times
	}
	table := bench.NewTable(b, "chart-scrolling", "Bars held", "Main thread's CPU a frame", "Median frame",
		"99th percentile")
	// With 500 bars the wheel turns back every 20 frames, so that no more are loaded.
	for _, scene := range []struct{ bars, turn int }{{500, 20}, {100_000, frames}} {
		run(fmt.Sprintf(loadBars, scene.bars))
		var times []float64
		cpu := mainThreadCPU(b, browser, func() { times = run(fmt.Sprintf(scrollFrames, frames, scene.turn)) })
		slices.Sort(times)
		table.Row(fmt.Sprint(scene.bars), bench.Time(cpu/frames), bench.Number(times[frames/2])+" ms",
			bench.Number(times[frames*99/100])+" ms")
	}
}

// mainThreadCPU is the processor time that the page's tasks take during some work.
func mainThreadCPU(b *testing.B, browser chromium, work func()) time.Duration {
	b.Helper()
	var seconds float64
	err := chromedp.Do(browser.ctx, chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, performance.Enable, performance.EnableParams{TimeDomain: "threadTicks"})
		if err != nil {
			return err
		}
		work()
		result, err := cdp.Call(ctx, target, performance.GetMetrics, cdp.Empty{})
		if err != nil {
			return err
		}
		for _, metric := range result.Metrics {
			if metric.Name == "TaskDuration" {
				seconds = metric.Value
			}
		}
		_, err = cdp.Call(ctx, target, performance.Disable, cdp.Empty{})
		return err
	}))
	if err != nil {
		b.Fatal(err)
	}
	return time.Duration(seconds * float64(time.Second))
}
