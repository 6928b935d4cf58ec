//go:build external

package e2e

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"testing"
)

func TestPortfolioFiguresAgreeWithPandas(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	script := exec.CommandContext(t.Context(), "python", "testdata/valuation.py", data)
	script.Stderr = os.Stderr
	output, err := script.Output()
	if err != nil {
		t.Fatalf("this test needs python with pandas, which .ci/run installs: %v", err)
	}
	var figures map[string]float64
	if err := json.Unmarshal(output, &figures); err != nil || len(figures) == 0 {
		t.Fatalf("%s: %v", output, err)
	}
	config := writeConfig(t, "instruments: {LONDON: {currency: GBX}}")
	s := start(t, "serve", "--enable-write", "--data", data, "--config", config)
	storeRows(t, s, "main", `{"sym":"BIG","qty":300}`, `{"sym":"LONDON","qty":2000}`, `{"sym":"SHORTED","qty":-100}`,
		`{"sym":"BTC-USD","qty":0.25}`, `{"sym":"LISTED","qty":150}`, `{"sym":"NEWEST","qty":100}`,
		`{"sym":"$CASH","qty":5000}`)
	got := s.tool(t, analyze, `{"portID":"main","benchmark":"INDEX"}`).ok().
		shows(object{"risk.to": "2023-12-29", "risk.leftOut.0.symbol": "NEWEST", "risk.leftOut.1": nil}).
		warnsOf(t, "the history of LISTED starts", "left out of the risk figures")
	for path, want := range figures {
		if figure, ok := got.at(path).(float64); !ok || math.Abs(figure-want) > 1e-4 {
			t.Errorf("%s is %v, and pandas gives %v", path, got.at(path), want)
		}
	}
}
