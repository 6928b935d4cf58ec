package e2e

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/bench"
)

// asPython spaces JSON as json.dumps does.
func asPython(body string) string { return strings.NewReplacer(",", ", ", ":", ": ").Replace(body) }

// withTimestamps times bars as get_history does.
func withTimestamps(body string) string {
	return regexp.MustCompile(`"time":\d+`).ReplaceAllStringFunc(body, func(member string) string {
		seconds, _ := strconv.ParseInt(strings.TrimPrefix(member, `"time":`), 10, 64)
		return `"timestamp":"` + time.Unix(seconds, 0).UTC().Format(time.RFC3339) + `"`
	})
}

// withLongPrices gives prices the 17 digits that those adjusted for splits have.
func withLongPrices(body string) string {
	return regexp.MustCompile(`(open|high|low|close)":[\d.]+`).ReplaceAllStringFunc(body, func(member string) string {
		name, digits, _ := strings.Cut(member, ":")
		price, _ := strconv.ParseFloat(digits, 64)
		return name + ":" + strconv.FormatFloat(price/0.73, 'f', -1, 64)
	})
}

func BenchmarkTableCompute(b *testing.B) {
	const mostOfREST = 1.5
	table := bench.NewTable(b, "compute", "Request", "Baseline", "REST", "÷ baseline", "MCP", "÷ REST", "stdio")
	seed, unchanged := bench.FreshSeed(b), func(body string) string { return body }
	for _, w := range []struct {
		name    string
		bars    int
		types   []string
		rewrite func(string) string
		target  float64 // of the baseline's time; 0 is none
	}{
		{"500 bars, rsi", 500, []string{"rsi"}, unchanged, 0.3},
		{"5,000 bars, ten series", 5000, tenSeries, unchanged, 0.2},
		{"5,000 bars, structure", 5000, structureOutputs, unchanged, 0.3},
		{"50,000 bars, ten series", 50_000, tenSeries, unchanged, 0},
		{"5,000 bars, rsi, spaced as Python does", 5000, []string{"rsi"}, asPython, 0},
		{"5,000 bars, rsi, ISO timestamps", 5000, []string{"rsi"}, withTimestamps, 0},
		{"5,000 bars, rsi, 17-digit prices", 5000, []string{"rsi"}, withLongPrices, 0},
	} {
		b.Run(w.name, func(b *testing.B) {
			body := w.rewrite(asJSON(b, object{
				"symbol": "EURUSD", "timeframe": "H1", "bars": randomWalk(seed, w.bars, 3600, 1.1),
				"indicators": atDefaults(w.types...),
			}))
			rest, mcp := start(b, "serve"), start(b, "serve")
			expected, call := rest.post(b, "/", body).ok().body, toolCall(b, "compute", body)
			contains(b, mcp.post(b, "/mcp", call).ok().body, expected)
			baseline := startPeer(b, "baseline", writeFile(b, b.TempDir(), "reply.json", expected))
			costs := inTurns(30, 100_000/w.bars, baseline.posting(b, "/", body), rest.posting(b, "/", body),
				mcp.posting(b, "/mcp", call), startPipe(b).asking(b, call))
			plain, overREST, overMCP, overStdio := costs[0].cpu, costs[1].cpu, costs[2].cpu, costs[3].cpu
			if w.target > 0 {
				atMost(b, "REST ÷ baseline", overREST, plain, w.target)
				atMost(b, "MCP ÷ REST", overMCP, overREST, mostOfREST)
			}
			table.PageRowIf(w.target > 0, w.name, bench.Time(plain), bench.Time(overREST), bench.Ratio(overREST, plain),
				bench.Time(overMCP), bench.Ratio(overMCP, overREST), bench.Time(overStdio))
		})
	}
}
