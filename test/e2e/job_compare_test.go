package e2e

import (
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// "Run three YAML configs with costs, rank by Sharpe, read a report as a resource,
// save a lesson and recall it tomorrow."
// Each trades ten units of the worked bars once, at 1% a fill.
// The Sharpe ratios are those of these equities at the closes:
//
//	worked  buys 12.5, sells 15.5  1000 1000 1000 1003.75 1023.75 1027.20 1027.20
//	late    buys 15.5, sells 19.5  1000 1000 1000 1000    1000    1003.45 1036.50
//	short   sells 12.5, buys 15.5  1000 1000 1000  993.75  973.75  967.20  967.20
func TestDayOneJob4CompareStrategiesThenLearn(t *testing.T) {
	t.Parallel()
	dir, state := t.TempDir(), t.TempDir()
	writeFile(t, dir, "WORKED.csv", workedBars)
	writeFile(t, dir, "worked.yaml", workedConfig)
	writeFile(t, dir, "late.yaml", strings.NewReplacer("== 12", "== 15", "== 15", "== 16").Replace(workedConfig))
	writeFile(t, dir, "short.yaml", strings.Replace(workedConfig, "long:", "short:", 1))
	open := func() assistant {
		return connectAssistant(t, &sdk.CommandTransport{
			Command: command(t, "mcp", "--enable-write", "--data", dir, "--configs", dir, "--state-dir", state),
		})
	}
	three := object{"config": "short,late,worked"}

	// The best Sharpe ratio is not the best return, and buying and holding from 10 to 20 beats all three.
	today := open()
	compared := today.gets("run_backtest", three, object{"comparison.3": nil})
	for rank, want := range []object{
		{"config": "worked.yaml", "sharpe": 11.1116, "returnPct": 2.72, "buyAndHoldPct": 100.0},
		{"config": "late.yaml", "sharpe": 8.7560, "returnPct": 3.65, "buyAndHoldPct": 100.0},
		{"config": "short.yaml", "sharpe": -13.4620, "returnPct": -3.28, "buyAndHoldPct": 100.0},
	} {
		hasValues(t, dig(compared, "comparison").([]any)[rank], want)
	}
	// Each fill in the report is at the open after its signal.
	uri := dig(compared, "resource").(string)
	report := today.read(uri)
	checkWorkedBacktest(t, decode(t, report))

	const lesson = "Entering late earned more, but less steadily."
	today.gets("save_trade_reflection", object{
		"symbol": "WORKED", "situation": "Comparing entries in a rising market", "lesson": lesson,
	}, object{"saved": true})
	today.gets("save_trade_reflection", object{
		"symbol": "WORKED", "situation": "Earnings gap", "lesson": "Halve the size.",
	}, object{"saved": true})
	today.Close()

	// Another process gives the same results, and the lesson that fits. A study of an earlier day does not see it.
	tomorrow := open()
	sameJSON(t, "the kept report", decode(t, tomorrow.read(uri)), report)
	sameJSON(t, "the rerun", tomorrow.gets("run_backtest", three, nil), compared)
	recall := func(days int) object {
		return object{"situation": "market rises", "asOf": time.Now().UTC().AddDate(0, 0, days).Format(time.DateOnly)}
	}
	tomorrow.gets("recall_agent_memories", recall(1), object{"memories.0.lesson": lesson})
	tomorrow.gets("recall_agent_memories", recall(-2), object{"memories": []any{}})
}
