package e2e

import "testing"

func TestARunStartsFromYAMLText(t *testing.T) {
	t.Parallel()
	const text = "data: {symbol: AAA, timeframe: 1D}\nlong: {entry: close > 200, exit: close < 200}\nsize: {units: 1}\n"
	s := start(t, "serve", "--enable-write", "--data", writeLastCloses(t, map[string]float64{"AAA": 100}))
	s.tool(t, "start_strategy", object{"runID": "r", "yaml": text + "stopp: 1"}).
		fails(400, "invalid_argument", "line 4")
	s.tool(t, "start_strategy", object{"runID": "r", "yaml": text, "config": "ema-cross"}).
		fails(400, "invalid_argument", "only one")
	for range 2 {
		s.tool(t, "start_strategy", object{"runID": "r", "yaml": text}).ok().
			shows(object{"status": "running", "symbols.0": "AAA"})
	}
	s.tool(t, "get_strategies", "{}").ok().shows(object{"runs.0.runID": "r", "runs.1": nil})
}
