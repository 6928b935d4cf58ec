//go:build reference

package barfile_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/barfile/barfiletest"
)

const exports = "../../../../shared/reference/bars/exports"

// timeframeOfExport reads the timeframe from an export's name.
func timeframeOfExport(t *testing.T, name string) api.Timeframe {
	t.Helper()
	text := map[string]string{"tradingview_plots_btc.csv": "5m"}[name]
	if match := regexp.MustCompile(`_([hdm]1|\d[mh]|monthly)[_.]`).FindStringSubmatch(name); match != nil {
		text = match[1]
	}
	timeframe, err := api.ParseTimeframe(text)
	if err != nil {
		t.Fatal(err)
	}
	return timeframe
}

func TestRealExports(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(exports, "expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var expected map[string]struct {
		Bars        int
		First, Last indicators.Bar
		SkippedRows int `json:"skipped_rows"`
	}
	if err := json.Unmarshal(text, &expected); err != nil || len(expected) < 27 {
		t.Fatalf("expected.json lists %d exports: %v", len(expected), err)
	}
	// Each export settles its own dates and numbers, so no setting may change it.
	settings := []barfile.Options{
		{}, {DateOrder: "dmy", DecimalMark: "comma"}, {DateOrder: "mdy", DecimalMark: "point"},
	}
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			for _, options := range settings {
				file, err := barfiletest.ReadFile(filepath.Join(exports, name), options)
				if err != nil {
					t.Fatal(err)
				}
				if file.Bars.Len() != want.Bars || file.SkippedRows != want.SkippedRows {
					t.Fatalf("%d bars and %d skipped rows, want %d and %d", file.Bars.Len(), file.SkippedRows,
						want.Bars, want.SkippedRows)
				}
				if first, last := file.Bars.At(0), file.Bars.At(want.Bars-1); first != want.First || last != want.Last {
					t.Errorf("bars run from %v to %v, want %v to %v", first, last, want.First, want.Last)
				}
				if timeframe := timeframeOfExport(t, name); file.Timeframe != timeframe {
					t.Errorf("timeframe %v, want %v", file.Timeframe, timeframe)
				}
			}
		})
	}
}
