package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/bench"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

var budgets = map[string]time.Duration{
	"render_chart": 50 * time.Millisecond, "scan_market": 100 * time.Millisecond, "run_backtest": time.Second,
}

// timeTool gives a tool's median time through REST, MCP and stdio, which take turns, and then the server's median
// CPU time through REST. A first turn warms them up.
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
	taken, pid := make([]timings, len(surfaces)), w.server.cmd.Process.Pid
	var cpu timings
	for turn, began := 0, time.Now(); turn < 6 || turn < 30 && time.Since(began) < time.Second; turn++ {
		for i, prepare := range surfaces {
			call := prepare(next(w))
			before := bench.CPUTime(pid)
			if taken[i].add(call); i == 0 {
				cpu = append(cpu, bench.CPUTime(pid)-before)
			}
		}
	}
	for i := range surfaces {
		median := taken[i][1:].median()
		medians[i] = bench.Number(median.Seconds() * 1000)
		if budget, ok := budgets[tool.Name]; ok && median > budget {
			w.b.Errorf("%s took %s, above its target of %s", tool.Name, median, budget)
		}
	}
	return append(medians, bench.Number(cpu[1:].median().Seconds()*1000))
}

func BenchmarkTableTools(b *testing.B) {
	table := bench.NewTable(b, "tools", "Tool, in ms", "Small: REST", "MCP", "stdio", "CPU", "Large: REST", "MCP",
		"stdio", "CPU")
	seed := bench.FreshSeed(b)
	small, large := newWorld(b, seed, 5), newWorld(b, seed, 500)
	eachScene(b, func(tool *tools.Tool, v variant) {
		name := strings.TrimSuffix("`"+tool.Name+"`, "+v.label, ", ")
		table.Row(slices.Concat([]string{name}, small.worldFor(tool).timeTool(tool, v.next),
			large.worldFor(tool).timeTool(tool, v.next))...)
	})
}
