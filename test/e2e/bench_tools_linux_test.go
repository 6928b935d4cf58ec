package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/bench"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

var budgets = map[string]time.Duration{
	"render_chart": 50 * time.Millisecond, "scan_market": 100 * time.Millisecond, "run_backtest": time.Second,
}

// sweep tries 1,000 combinations over up to 100,000 bars.
func sweep(*world) any {
	return object{"spec": smaCross("LONG", "1m", object{
		"data": object{
			"symbol": "LONG", "timeframe": "1m", "to": time.Unix(walkStart+100_000*60, 0),
		}, "cash": 1e6, "holdoutPct": 0,
		"sweep": object{
			"fast.length": object{"from": 5, "to": 29}, "slow.length": object{"from": 30, "to": 225, "step": 5},
		},
	})}
}

// timeTool gives a tool's median time through REST, MCP and stdio, which take turns. A first turn warms them up.
func (w *world) timeTool(tool *tools.Tool, next scene) (medians []string) {
	surfaces := []func(arguments any) (call func()){
		func(arguments any) func() {
			return w.server.posting(w.b, "/tools/"+tool.Name, asJSON(w.b, arguments), w.key...).call
		},
		func(arguments any) func() {
			return w.server.posting(w.b, "/mcp", toolCall(w.b, tool.Name, arguments), w.key...).call
		},
		func(arguments any) func() { return w.pipe.asking(w.b, toolCall(w.b, tool.Name, arguments)).call },
	}
	medians = make([]string, len(surfaces))
	if tool.Scope == api.Operator {
		surfaces = surfaces[:1]
	}
	taken := make([]timings, len(surfaces))
	for turn, began := 0, time.Now(); turn < 6 || turn < 30 && time.Since(began) < time.Second; turn++ {
		for i, prepare := range surfaces {
			taken[i].add(prepare(next(w)))
		}
	}
	for i := range surfaces {
		median := taken[i][1:].median()
		medians[i] = bench.Number(median.Seconds() * 1000)
		if budget, ok := budgets[tool.Name]; ok && median > budget {
			w.b.Errorf("%s took %s, above its target of %s", tool.Name, median, budget)
		}
	}
	return medians
}

func BenchmarkTableTools(b *testing.B) {
	table := bench.NewTable(b, "tools", "Tool, in ms", "Small: REST", "MCP", "stdio", "Large: REST", "MCP", "stdio")
	seed := bench.FreshSeed(b)
	small, large := newWorld(b, seed, 5), newWorld(b, seed, 500)
	row := func(label string, tool *tools.Tool, next scene) {
		table.Row(slices.Concat([]string{"`" + tool.Name + "`" + label}, small.timeTool(tool, next),
			large.timeTool(tool, next))...)
	}
	eachScene(func(tool *tools.Tool, next scene) {
		if row("", tool, next); tool.Name == api.RunBacktest.Name {
			row(", a sweep", tool, sweep)
		}
	})
}
