//go:build external

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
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
	batch := slices.Repeat([]string{toolCall(t, "get_history", object{"symbol": "DEMO-FX", "frequency": "1m", "limit": 500})}, api.MaxBatch)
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
		{name: "100,000 bars, ten outputs", path: "/", body: ten},
		{name: "32 MiB, chunked, over MCP", path: "/mcp", body: toolCall(t, "compute", padded(ten)), chunked: true},
		{name: "32 MiB, broken at its end", path: "/", body: `{"x":[` + strings.Repeat("0,", api.MaxBodyBytes/2-10), status: 422},
		{name: "32 MiB in a string", path: "/tools/compute", body: fmt.Sprintf("%q", padded(ten)[:api.MaxBodyBytes-2<<20]+"}")},
		{name: "the most values", path: "/", body: padded(most)},
		{name: "the longest values", path: "/", body: asJSON(t, object{"bars": randomWalk(1, bars, 60, 0.01), "indicators": longest})},
		{name: "the most values by symbol, over MCP", path: "/mcp", body: toolCall(t, "compute", bySymbol(bars, manyOutputs(series, "ema")))},
		{name: "structure by symbol", path: "/tools/compute", body: asJSON(t, bySymbol(20, atDefaults(structureOutputs...)))},
		{name: "get_history", path: "/tools/get_history", body: asJSON(t, history)},
		{name: "batches", path: "/mcp", body: rpcBatch(batch...)},
		{name: "markdown of history", path: "/mcp?format=markdown", body: toolCall(t, "get_history", object{"symbol": "DEMO-FX", "frequency": "1m", "limit": 18_000})},
		{name: "markdown of short values", path: "/mcp?format=markdown", body: toolCall(t, "compute", object{"bars": flat, "indicators": short})},
	}
}

func TestACrowdOfTheLargestRequestsStaysUnder1GiB(t *testing.T) {
	requests := heaviestRequests(t)
	check := func(name string, requests ...heavyRequest) {
		t.Run(name, func(t *testing.T) {
			s := start(t, "serve")
			began := time.Now()
			got := s.rush(t, requests...)
			if t.Logf("%+v in %.1f s", got, time.Since(began).Seconds()); got.answered == 0 {
				t.Error("none was answered")
			}
			s.memoryUnder(t, "VmHWM", 1024)
			// Every share came back if the next request is served.
			if refused, err := requests[0].send(s); refused || err != nil {
				t.Errorf("afterwards: refused %t, %v", refused, err)
			}
		})
	}
	for _, r := range requests {
		check(r.name, r)
	}
	check("all at once", requests...)
}
