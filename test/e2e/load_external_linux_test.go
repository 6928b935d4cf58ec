//go:build external

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/bench"
)

func manyOutputs(count int, kind string) object {
	specs := object{}
	for i := range count {
		specs[fmt.Sprint("out", i)] = object{"type": kind, "length": 2 + i}
	}
	return specs
}

func heaviestRequests(t *testing.T) []heavyRequest {
	const bars, series = api.DefaultMaxBars, api.MaxValues / api.DefaultMaxBars
	walk := randomWalk(1, bars, 60, 1.1)
	ten := asJSON(t, object{"bars": walk, "indicators": atDefaults(tenSeries...)})
	most := asJSON(t, object{"bars": walk, "indicators": manyOutputs(series, "ema")})
	bySymbol := func(last int, indicators object) object {
		return object{"symbol": "DEMO-FX", "timeframe": "1m", "history": bars, "last": last, "indicators": indicators}
	}
	history := object{"symbol": "DEMO-FX", "frequency": "1m", "limit": bars}
	batch := slices.Repeat([]string{
		toolCall(t, "get_history", object{"symbol": "DEMO-FX", "frequency": "1m", "limit": 500}),
	}, api.MaxBatch)
	longest := object{} // such as -0.00000123456789012345, which outgrow the reply's estimate
	for i := range series / 3 {
		longest[fmt.Sprint("out", i)] = object{"type": "macd", "slow": 26 + i}
	}
	// Markdown takes results of up to 2 MiB, and costs most where the values are short.
	short := object{}
	for i := range api.MaxOutputs {
		short[fmt.Sprint("out", i)] = object{"type": "sma", "length": 1}
	}
	flat := make([]postedBar, 2000)
	for i := range flat {
		flat[i] = postedBar{Time: int64(i), Open: 1, High: 1, Low: 1, Close: 1}
	}
	return []heavyRequest{
		{name: "100,000 posted bars, ten series", path: "/", body: ten},
		{name: "The same, padded to 32 MiB and chunked, over MCP", path: "/mcp",
			body: toolCall(t, "compute", padded(ten)), chunked: true},
		{name: "32 MiB of JSON that is broken at its end", path: "/", body: `{"x":[` +
			strings.Repeat("0,", api.MaxBodyBytes/2-10), status: 422},
		{name: "32 MiB in one JSON string", path: "/tools/compute",
			body: fmt.Sprintf("%q", padded(ten)[:api.MaxBodyBytes-2<<20]+"}")},
		{name: "12,000,000 values, from a body of 32 MiB", path: "/", body: padded(most)},
		{name: "12,000,000 values of the longest spelling", path: "/", body: asJSON(t, object{
			"bars": randomWalk(1, bars, 60, 0.01), "indicators": longest,
		})},
		{name: "12,000,000 values by symbol, over MCP", path: "/mcp",
			body: toolCall(t, "compute", bySymbol(bars, manyOutputs(series, "ema")))},
		{name: "Structure by symbol, on 100,000 bars", path: "/tools/compute",
			body: asJSON(t, bySymbol(20, atDefaults(structureOutputs...)))},
		{name: "get_history of 100,000 bars", path: "/tools/get_history", body: asJSON(t, history)},
		{name: "A batch of 100 get_history of 500 bars", path: "/mcp", body: rpcBatch(batch...)},
		{name: "Markdown of 18,000 bars", path: "/mcp?format=markdown", body: toolCall(t, "get_history", object{
			"symbol": "DEMO-FX", "frequency": "1m", "limit": 18_000,
		})},
		{name: "Markdown of 1,000,000 one-digit values", path: "/mcp?format=markdown",
			body: toolCall(t, "compute", object{"bars": flat, "indicators": short})},
	}
}

func TestACrowdOfTheLargestRequestsStaysUnder1GiB(t *testing.T) {
	requests := heaviestRequests(t)
	table := bench.NewTable(t, "load", "Request", "Answered", "All done in", "Peak resident memory")
	check := func(name string, requests ...heavyRequest) {
		t.Run(name, func(t *testing.T) {
			s := start(t, "serve")
			began := time.Now()
			got := s.rush(t, requests...)
			if got.answered == 0 {
				t.Error("none was answered")
			}
			table.Row(name, fmt.Sprint(got.answered), bench.Time(time.Since(began)),
				fmt.Sprint(s.memoryUnder(t, "VmHWM", 1024), " MiB"))
			// Every share came back if the next request is served.
			if refused, err := requests[0].send(s); refused || err != nil {
				t.Errorf("afterwards: refused %t, %v", refused, err)
			}
		})
	}
	for _, r := range requests {
		check(r.name, r)
	}
	check("All of these, mixed", requests...)
}
