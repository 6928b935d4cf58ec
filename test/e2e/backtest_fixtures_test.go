package e2e

import (
	"maps"
	"math"
	"testing"
)

// smaCross is the spec of a long-only cross of 10 and 20 bars in 10 units, with changes.
func smaCross(symbol, timeframe string, changes object) object {
	spec := object{
		"data":       object{"symbol": symbol, "timeframe": timeframe},
		"indicators": object{"fast": object{"type": "sma", "length": 10}, "slow": object{"type": "sma", "length": 20}},
		"long":       object{"entry": "crossover(fast, slow)", "exit": "crossunder(fast, slow)"},
		"size":       object{"units": 10},
	}
	maps.Copy(spec, changes)
	return spec
}

// dailyCloses is a bar file from Monday 2010-01-04, in which each bar opens half a unit below its close.
func dailyCloses(closes ...float64) string {
	bars := make([]postedBar, len(closes))
	for i, price := range closes {
		bars[i] = postedBar{
			Time: walkStart + int64(i)*86400, Open: price - 0.5, High: price + 1, Low: price - 1, Close: price,
			Volume: 100,
		}
	}
	return barsAsCSV(bars)
}

// The worked example. The close of 12 on the 6th buys at the 7th's open of 12.5, and the close
// of 15 on the 8th sells at the 9th's open of 15.5. Ten units gain 30, less 1% of 125 and of 155.
var workedBars = dailyCloses(10, 10, 12, 13, 15, 16, 20)

const workedConfig = `data: {symbol: WORKED, timeframe: 1D}
long:
  entry: close == 12
  exit: close == 15
size: {units: 10}
cash: 1000
costs: {commissionPct: 1}
`

func checkWorkedBacktest(t *testing.T, result any) {
	t.Helper()
	hasValues(t, result, object{
		"source": "files", "summary.bars": 7.0, "summary.trades": 1.0, "summary.netPnl": 27.2,
		"summary.finalEquity": 1027.2, "summary.buyAndHoldPct": 100.0,
		"trades.0.entryTime": "2010-01-07T00:00:00Z", "trades.0.entryPrice": 12.5,
		"trades.0.exitTime": "2010-01-09T00:00:00Z", "trades.0.exitPrice": 15.5,
		"trades.0.side": "long", "trades.0.exitReason": "signal", "rules.long.entry": "close == 12",
	})
}

// hasValues is hasMembers for floats, which it compares to nine digits.
func hasValues(t testing.TB, result any, want object) {
	t.Helper()
	for path, value := range want {
		got := dig(result, path)
		a, isNumber := got.(float64)
		b, wantsNumber := value.(float64)
		if got != value && (!isNumber || !wantsNumber || math.Abs(a-b) > 1e-9*max(1, math.Abs(b))) {
			t.Errorf("%s is %v, want %v", path, got, value)
		}
	}
}

// column collects one member of each object in a list.
func column(list any, member string) (values []any) {
	items, _ := list.([]any)
	for _, item := range items {
		values = append(values, dig(item, member))
	}
	return values
}
