package alerts

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/bench"
)

// Each of 1,000 daily bar files has 300 bars and ten alerts: eight rules and two prices. At each close every file
// gains a bar, on which one alert in a hundred fires. The times run until every outcome is on disk.
func BenchmarkTableAlerts(b *testing.B) {
	const symbols, closes, idleFor = 1000, 5, 20 * time.Second
	conditions := []string{
		`"rule": "close > highest(high, 20)[1]"`, `"rule": "close < lowest(low, 20)[1]"`,
		`"rule": "rsi(close, 14) < 5"`, `"rule": "crossunder(ema(close, 10), ema(close, 30) - 5)"`,
		`"rule": "volume > 3 * sma(volume, 20)"`, `"rule": "close < sma(close, 200) - 5"`,
		`"rule": "abs(close - close[1]) > 50 * atr(14)"`, `"rule": "macd().hist > 10"`, `"above": 500`, `"below": 5`,
	}
	r := newRig(b)
	for i := range symbols {
		r.add(fmt.Sprint("S", i), slices.Repeat([]float64{100, 101, 99}, 100)...)
	}
	for i := range symbols {
		for k, condition := range conditions {
			r.set(fmt.Sprintf(`{"name": "%d %d", "symbols": "S%[1]d", "repeat": true, %[3]s}`, i, k, condition))
		}
	}
	svc := r.open(r.data)
	r.watchWith(New(svc.Options)) // with the real tick
	var slowest, busiest time.Duration
	for round := range 1 + closes {
		before := bench.CPUTime(0)
		for i := range symbols {
			price := 100.0
			if i%10 == round {
				price = 102
			}
			r.add(fmt.Sprint("S", i), price)
		}
		written := time.Now()
		for r.isBehind() {
			time.Sleep(20 * time.Millisecond)
		}
		if round > 0 { // the first also loads the alerts
			slowest, busiest = max(slowest, time.Since(written)), max(busiest, bench.CPUTime(0)-before)
		}
		time.Sleep(time.Second)
	}
	require.Len(b, r.events(), (1+closes)*symbols/10)
	before := bench.CPUTime(0)
	time.Sleep(idleFor)
	idlePct := 100 * float64(bench.CPUTime(0)-before) / float64(idleFor)

	table := bench.NewTable(b, "alerts", "10,000 alerts over 1,000 symbols", "Measured", "Target")
	table.Row("From the last bar written until all are judged and stored, slowest of 5", bench.Time(slowest), "1 s")
	table.Row("CPU time for that close, with writing the files", bench.Time(busiest), "")
	table.Row("Idle, % of a core", bench.Number(idlePct), "2")
	if slowest > time.Second || idlePct > 2 {
		b.Errorf("a close took %v, and idling %.2f%% of a core", slowest, idlePct)
	}
}

// isBehind reports whether any stored state has yet to judge the last bar.
func (r *rig) isBehind() bool {
	last := fmt.Sprintf(`"bar":%d`, firstDay.AddDate(0, 0, r.days["S0"]-1).Unix())
	rows, err := store.Query[int](r.Store, `SELECT 0, 0 FROM alert_states WHERE instr(body, ?) = 0 LIMIT 1`, last)
	require.NoError(r, err)
	return len(rows) > 0
}
