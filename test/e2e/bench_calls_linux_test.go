package e2e

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/bench"
)

func BenchmarkTableSmallCall(b *testing.B) {
	table := bench.NewTable(b, "small-call", "Revision", "Clients", "go-sdk", "mcp-go", "Tickside", "÷ the faster",
		"`net/http` alone")
	servers := []*server{
		startPeer(b, "mcppeer", "go-sdk"), startPeer(b, "mcppeer", "mcp-go"), start(b, "serve"),
		startPeer(b, "mcppeer", "net/http"),
	}
	for _, revision := range []string{newestLegacy, modernRevision} {
		params := object{"name": "health", "arguments": object{}}
		headers := []string{
			"Content-Type", "application/json", "Accept", "application/json, text/event-stream", versionHeader,
			revision,
		}
		if revision == modernRevision {
			params, headers = modernParams(revision, params),
				append(headers, "Mcp-Method", "tools/call", "Mcp-Name", "health")
		}
		call := rpcMessage(b, 1, "tools/call", params)
		for _, clients := range []int{1, 16} {
			const callsPerTurn = 480
			var runners []runner
			for _, s := range servers {
				contains(b, s.post(b, "/mcp", call, headers...).ok().body, `"gateway":"up"`)
				runners = append(runners, s.posting(b, "/mcp", call, headers...).by(clients, callsPerTurn/clients))
			}
			costs := inTurns(40, 1, runners...)
			each := func(i int) time.Duration { return costs[i].cpu / callsPerTurn }
			faster, ours, floor := min(each(0), each(1)), each(2), each(3)
			table.PageRowIf(revision == modernRevision, revision, fmt.Sprint(clients), bench.Time(each(0)),
				bench.Time(each(1)), bench.Time(ours), bench.Ratio(ours, faster), bench.Time(floor))
		}
	}
}

// by has several clients make the call at once, each so many times.
func (r runner) by(clients, times int) runner {
	return runner{r.pid, func() {
		var all sync.WaitGroup
		for range clients {
			all.Go(func() {
				for range times {
					r.call()
				}
			})
		}
		all.Wait()
	}}
}

func BenchmarkTableHop(b *testing.B) {
	const quote = `{"symbols":"DEMO-FX"}`
	table := bench.NewTable(b, "hop", "`get_quote`", "Gateway alone", "Through a sidecar", "Added", "Target")
	gateway := start(b, "gateway", "--gateway-token", sharedToken)
	sidecar := start(b, "serve", "--gateway", gateway.url, "--gateway-token", sharedToken)
	costs := inTurns(100, 100, gateway.posting(b, "/v1/get_quote", quote, "Authorization", "Bearer "+sharedToken),
		sidecar.posting(b, "/tools/get_quote", quote))
	for _, row := range []struct {
		percentile int
		most       time.Duration
	}{{50, 300 * time.Microsecond}, {99, 2 * time.Millisecond}} {
		direct, through, name := costs[0].percentile(row.percentile), costs[1].percentile(row.percentile),
			fmt.Sprint("p", row.percentile)
		table.Row(name, bench.Time(direct), bench.Time(through), bench.Time(through-direct), bench.Time(row.most))
		atMost(b, name+": the time added ÷ its limit", through-direct, row.most, 1)
	}
}
