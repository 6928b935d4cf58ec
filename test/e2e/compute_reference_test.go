//go:build reference

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const referenceData = repository + "/../shared/reference/"

func readReference(t *testing.T, name string, into any) {
	t.Helper()
	text, err := os.ReadFile(referenceData + name)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestComputeMatchesWickworks(t *testing.T) {
	t.Parallel()
	checkRecordedReplies(t, referenceData+"compute/golden/*.json.gz", 17)
	checkRecordedReplies(t, referenceData+"compute/corrected/*.json.gz", 3)
}

func TestComputeFailsAsWickworksDoes(t *testing.T) {
	t.Parallel()
	var cases []struct {
		Name    string
		Request json.RawMessage // the order of outputs matters
		Status  int
		Body    any
	}
	if readReference(t, "compute/errors.json", &cases); len(cases) < 26 {
		t.Fatalf("only %d cases", len(cases))
	}
	s := start(t, "MAX_BARS=5000", "serve")
	for _, c := range cases {
		got := s.post(t, "/", string(c.Request))
		body := got.at("")
		if c.Status == 422 {
			body, c.Body = problemsOf(body), problemsOf(c.Body)
		}
		if diff := cmp.Diff(c.Body, body); got.status != c.Status || diff != "" {
			t.Errorf("%s: status %d, want %d\n%s", c.Name, got.status, c.Status, diff)
		}
		if s.post(t, "/mcp", toolCall(t, "compute", string(c.Request))).ok().at("result.isError") != true {
			t.Errorf("%s is no error over MCP", c.Name)
		}
	}
}

func TestRealExportsAreServed(t *testing.T) {
	t.Parallel()
	var expected map[string]struct {
		Bars        int
		First, Last postedBar
	}
	if readReference(t, "bars/exports/expected.json", &expected); len(expected) < 27 {
		t.Fatalf("only %d exports", len(expected))
	}
	s := start(t, "TZ=Asia/Kolkata", "serve", "--data", referenceData+"bars/exports")
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			symbol := strings.TrimSuffix(name, filepath.Ext(name))
			frequency := "5m" // the one export whose name does not say
			for part, meaning := range map[string]string{"_m1": "1m", "_1m": "1m", "_h1": "1h", "_1h": "1h",
				"_d1": "1D", "_monthly": "1M"} {
				if strings.Contains(symbol, part) {
					frequency = meaning
				}
			}
			history := s.tool(t, "get_history", object{"symbol": symbol, "frequency": frequency, "limit": 100000}).ok()
			bars := barsOf(history)
			if len(bars) != want.Bars || bars[0] != want.First || bars[len(bars)-1] != want.Last ||
				history.at("source") != "files" {
				t.Fatalf("%d bars from %v to %v, want %+v", len(bars), bars[0], bars[len(bars)-1], want)
			}
			quote := s.tool(t, "get_quote", object{"symbols": symbol}).ok()
			if quote.at("quotes.0.last") != want.Last.Close ||
				quote.at("quotes.0.timestamp") != time.Unix(want.Last.Time, 0).UTC().Format(time.RFC3339) {
				t.Errorf("the quote is %s", quote.body)
			}
			posted := s.post(t, "/", object{
				"bars": history.at("bars"), "indicators": atDefaults("vwap"), "last": 20,
			}).ok()
			fetched := s.post(t, "/", object{
				"symbol": symbol, "timeframe": frequency, "indicators": atDefaults("vwap"),
			}).ok()
			if diff := cmp.Diff(posted.at("vwap"), fetched.at("vwap")); diff != "" {
				t.Error(diff)
			}
		})
	}
}
