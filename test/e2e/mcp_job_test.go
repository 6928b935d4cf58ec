package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// The main job, as every MCP client is made to do it.

const (
	modernRevision = "2026-07-28"
	newestLegacy   = "2025-11-25"
)

// mainJob fixes its end, so that two calls see the same bars.
func mainJob(symbol string) object {
	return object{
		"symbol": symbol, "timeframe": "1h", "end": "2025-06-02T00:00:00Z",
		"indicators": object{"rsi": true, "macd": true, "orderBlocks": true},
	}
}

// checkMainJob requires a tool result that holds, as text and as structure, what REST gave.
func checkMainJob(t *testing.T, result, overREST any) {
	t.Helper()
	text, _ := dig(result, "content.0.text").(string)
	if dig(result, "isError") == true {
		t.Fatalf("the call failed: %s", text)
	}
	for part, got := range map[string]any{"text": decode(t, text),
		"structuredContent": dig(result, "structuredContent")} {
		if diff := cmp.Diff(overREST, got); diff != "" {
			t.Errorf("%s differs from REST (-rest +mcp):\n%s", part, diff)
		}
	}
	for _, path := range []string{"rsi.19", "macd.hist.19", "meta.time.19", "orderBlocks.0.top"} {
		if _, ok := dig(overREST, path).(float64); !ok {
			t.Errorf("%s is not a number in %.500s", path, text)
		}
	}
}

// writeWorkedExport writes EURUSD as MetaTrader 5 exports it. In pips above 1.1, closes
// rise by one a bar to 40 at bar 40, fall to 20 at bar 60, and rise from there to bar 999.
// Each bar reaches half a pip either side of its close.
func writeWorkedExport(t *testing.T) (dir string) {
	t.Helper()
	var file strings.Builder
	file.WriteString("<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\r\n")
	for i := range 1000 {
		pips := i
		if i > 40 {
			pips = max(80-i, i-40)
		}
		price := 1.1 + float64(pips)/1e4
		stamp := time.Date(2025, 1, 6, i, 0, 0, 0, time.UTC).Format("2006.01.02\t15:04:05")
		fmt.Fprintf(&file, "%s\t%.5f\t%.5f\t%.5f\t%.5f\t100\t0\t2\r\n",
			stamp, price, price+0.00005, price-0.00005, price)
	}
	dir = t.TempDir()
	writeFile(t, dir, "EURUSD_H1_202501060000_202502161500.csv", file.String())
	return dir
}

// checkWorkedExport holds a result to what follows from that shape. After a long steady rise
// RSI is 100, and an EMA of n bars trails by (n−1)/2 pips, so MACD is 12.5 − 5.5 pips. The
// one order block is the lowest bar between the high of bar 40 and the close that broke it.
func checkWorkedExport(t *testing.T, result any) {
	t.Helper()
	for path, want := range map[string]float64{
		"rsi.19": 100, "macd.macd.19": 0.0007, "macd.signal.19": 0.0007, "macd.hist.19": 0,
		"orderBlocks.0.top": 1.10205, "orderBlocks.0.bottom": 1.10195,
		"orderBlocks.0.time": float64(time.Date(2025, 1, 6, 60, 0, 0, 0, time.UTC).Unix()),
	} {
		if got, ok := dig(result, path).(float64); !ok || math.Abs(got-want) > 1e-9 {
			t.Errorf("%s is %v, want %v", path, dig(result, path), want)
		}
	}
	if dig(result, "orderBlocks.0.type") != "bullish" || dig(result, "orderBlocks.1") != nil ||
		dig(result, "meta.source") != "files" {
		t.Errorf("want one bullish block from files, got %v from %v",
			dig(result, "orderBlocks"), dig(result, "meta.source"))
	}
}
