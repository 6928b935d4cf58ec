package e2e

import (
	"io"
	"testing"
	"time"

	"github.com/creack/pty"
)

func TestAChartIsNeverPrintedToATerminal(t *testing.T) {
	t.Parallel()
	cmd := command(t, "call", "render_chart", fixedChart)
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	printed, _ := io.ReadAll(terminal) // a terminal ends with an error
	if cmd.Wait() == nil {
		t.Error("it succeeded")
	}
	contains(t, string(printed), "--out chart.png")
	omits(t, string(printed), "PNG")
}

func BenchmarkRenderChart(b *testing.B) {
	s := start(b, "serve")
	for name, outputs := range map[string]object{
		"candles": {},
		"six":     {"ema": true, "bbands": true, "rsi": true, "macd": true, "orderBlocks": true, "srLevels": true},
	} {
		b.Run(name, func(b *testing.B) {
			var size int
			chart := object{"symbol": "DEMO-FX", "timeframe": "1h", "end": "2025-03-03", "indicators": outputs}
			benchmarkTool(b, s, "render_chart", chart, 50*time.Millisecond, func(r reply) bool {
				size = len(r.body)
				return size < 150_000 && r.header.Get("Content-Type") == "image/png"
			})
			b.ReportMetric(float64(size)/1000, "KB")
		})
	}
}
