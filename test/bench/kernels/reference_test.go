//go:build talib && reference

package kernels

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tickside/tickside/indicators"
)

func TestRealSeriesAgreeWithTALib(t *testing.T) {
	t.Parallel()
	for _, series := range []string{"btcusdt_h1", "eurusd_h1", "goog_d1"} {
		file, err := os.ReadFile("../../../../shared/reference/bars/series/" + series + ".csv")
		if err != nil {
			t.Fatal(err)
		}
		var bars indicators.Bars
		for _, line := range strings.Fields(string(file))[1:] {
			var b indicators.Bar
			_, err := fmt.Sscanf(line, "%d,%g,%g,%g,%g,%g", &b.Time, &b.Open, &b.High, &b.Low, &b.Close, &b.Volume)
			if err != nil {
				t.Fatal(err)
			}
			bars.Append(b)
		}
		for _, name := range compared() {
			in := withWindows(t, name, 0)
			if name == "mama" { // at the default, its warm-up is longer than two of the series
				in = withArgs(t, name, "slowLimit=0.1")
			}
			expectAgreement(t, series, in, bars)
		}
	}
}
