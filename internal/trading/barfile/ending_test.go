package barfile_test

import (
	"strings"
	"testing"

	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/barfile/barfiletest"
)

func TestTrimmedZerosNeedNoFinalLineBreak(t *testing.T) {
	for text, want := range map[string]float64{
		"d,o,h,l,c¶2024-01-02,10.25,12.5,9.25,11.25¶2024-01-03,10.25,12.25,9.25,11.2":        11.2,
		"d,o,h,l,c¶2024-01-02,10.25,12,9.25,11.25¶2024-01-03,10.25,12.25,9.25,11":            11,
		"d,o,h,l,c¶2024-01-02,10.25,12.25,9.25,11.25¶2024-01-03,10.0,12.25,9.25,11.2":        11.2,
		"d;o;h;l;c¶2024-01-02;1,1;1,1234;1,05;1,11¶2024-01-03;1,11;1,125;1,1;1,12":           1.12,
		"Date,Close/Last,Open,High,Low¶2024-01-03,$184.25,$184.22,$185.875,$183.4":           184.25,
		"d,o,h,l,c¶2024-01-02,10.125,12.125,9.125,11.25¶2024-01-03,10.125,12.125,9.125,11.5": 11.5,
	} {
		file, err := barfiletest.Read(strings.NewReader(strings.ReplaceAll(text, "¶", "\n")), barfile.Options{})
		if err != nil || file.Bars.Close[file.Bars.Len()-1] != want {
			t.Errorf("%s: closes %v, %v; want %v last", text, file.Bars.Close, err, want)
		}
	}
}
