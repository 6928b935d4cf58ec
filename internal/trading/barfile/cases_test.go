//go:build reference

package barfile_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/barfile/barfiletest"
)

const cases = "../../../../shared/findings/cases"

// expectedBar has its time as a date, or in RFC 3339.
type expectedBar struct {
	Time                           string
	Open, High, Low, Close, Volume float64
}

func asExpected(bar indicators.Bar) expectedBar {
	at := strings.TrimSuffix(time.Unix(bar.Time, 0).UTC().Format(time.RFC3339), "T00:00:00Z")
	return expectedBar{at, bar.Open, bar.High, bar.Low, bar.Close, bar.Volume}
}

func TestRealFilesWithOddRows(t *testing.T) {
	for name, options := range map[string]barfile.Options{
		"appended-rows-extra-column/SBER.csv":         {},
		"coinmarketcap-day-late/BTC.csv":              {},
		"cryptodatadownload-repeated-day/BTCUSDT.csv": {},
		"gbk-chinese-export/000938.csv":               {Encoding: "gbk"},
		"history-before-1970/SPX.csv":                 {},
		"ib-volume-minus-one/EURUSD.csv":              {},
		"suspended-day-zero-prices/000938.csv":        {},
		"tradestation-up-down/TQQQ.txt":               {Zone: newYorkZone(t)},
	} {
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join(cases, filepath.Dir(name), "expected.json"))
			if err != nil {
				t.Fatal(err)
			}
			var want, got struct {
				Bars        int
				First, Last expectedBar
			}
			if err := json.Unmarshal(text, &want); err != nil {
				t.Fatal(err)
			}
			file, err := barfiletest.ReadFile(filepath.Join(cases, name), options)
			if err != nil {
				t.Fatal(err)
			}
			got.Bars = file.Bars.Len()
			got.First, got.Last = asExpected(file.Bars.At(0)), asExpected(file.Bars.At(got.Bars-1))
			if got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
	file, err := barfiletest.ReadFile(filepath.Join(cases, "yahoo-extra-last-row/WK.csv"), barfile.Options{})
	if err != nil || file.Bars.Len() != 30 {
		t.Errorf("Yahoo's weeks: got %d, %v; want 30", file.Bars.Len(), err)
	}
}
