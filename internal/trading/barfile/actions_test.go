package barfile_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/internal/trading/barfile"
)

func TestActionColumns(t *testing.T) {
	const rows = "¶2024-01-04,10,12,9,11,11,,1¶2024-01-02,40,48,36,44,10.5,0,0¶2024-01-03,10,12,9,11,11,0.25,"
	for header, split := range map[string]string{
		"Date,Open,High,Low,Close,Adj Close,Dividends,Stock Splits":                                      "4.0",
		"date,1. open,2. high,3. low,4. close,5. adjusted close,7. dividend amount,8. split coefficient": "4:1",
		"date,open,high,low,close,adjClose,divCash,splitFactor":                                          "4/1",
		"Date,Open,High,Low,Close,Adj. Close,Ex-Dividend,Split Ratio":                                    "4-for-1",
		"Index,ACME.Open,ACME.High,ACME.Low,ACME.Close,ACME.Adjusted,ACME.div,ACME.split":                "8 : 2",
		"Date,Open_ACME,High_ACME,Low_ACME,Close_ACME,Adj Close_ACME,Dividends_ACME,Stock Splits_ACME":   "4",
	} {
		file := mustRead(t, lines(header+rows+split), barfile.Options{})
		got := [][]float64{file.AdjustedClose, file.Dividends, file.Splits}
		if diff := cmp.Diff([][]float64{{10.5, 11, 11}, {0, 0.25, 0}, {1, 4, 1}}, got); diff != "" {
			t.Errorf("%s: %s", header, diff)
		}
	}
}

func TestActionsFollowTheDecimalMark(t *testing.T) {
	file := mustRead(t, lines("d;o;h;l;c;adj close;dividend¶2024-01-02;1,5;2;1;2;1.234;1,125"), barfile.Options{})
	if file.AdjustedClose[0] != 1234 || file.Dividends[0] != 1.125 || file.Splits != nil {
		t.Errorf("got %+v", file)
	}
}

func TestUnreadableActionIsAWarning(t *testing.T) {
	file := mustRead(t, lines("d,o,h,l,c,split¶2024-01-02,1,2,1,2,soon"), barfile.Options{})
	if file.Splits[0] != 1 || !strings.Contains(strings.Join(file.Warnings, ""), `line 2: "soon" is not a split`) {
		t.Errorf("got %+v", file)
	}
}

func TestZoneOfTheTimes(t *testing.T) {
	for want, times := range map[string][]string{
		"":                 {"2024-01-02 09:30", "2024-01-02 09:31"},
		"UTC":              {"2024-01-02T09:30Z"},
		"+05:30":           {"2024-01-02T09:15+05:30", "2024-07-02T09:15+05:30"},
		"US/Eastern":       {"20240315 10:30:00 US/Eastern"},
		"America/New_York": {"2024-03-08 00:00-05:00", "2024-03-11 00:00-04:00"},
		"Australia/Sydney": {"2024-04-05 10:00+11:00", "2024-04-08 10:00+10:00"},
	} {
		got := ""
		if zone := mustRead(t, barsAt(times...), barfile.Options{}).Zone; zone != nil {
			got = zone.String()
		}
		if got != want {
			t.Errorf("%v are in %q, want %q", times, got, want)
		}
	}
}

func TestWideRowKeepsItsSplit(t *testing.T) {
	const (
		head   = "date,open,high,low,close,volume,dividend,split"
		before = "¶2024-01-02,200,204,196,200,5000,0,1¶2024-01-03,200,204,196,200,5000,0,1"
		after  = "¶2024-01-05,50,51,49,50,5000,0,1"
	)
	type columns struct{ Close, Dividends, Splits []float64 }
	kept := columns{[]float64{200, 200, 50, 50}, []float64{0, 0, 0.5, 0}, []float64{1, 1, 4, 1}}
	splitOnly := columns{[]float64{200, 200, 50}, []float64{0, 0, 0}, []float64{1, 1, 4}}
	for name, c := range map[string]struct {
		text string
		want columns
	}{
		"extra text":       {head + before + "¶2024-01-04,50,51,49,50,5000,0.5,4,x" + after, kept},
		"extra number":     {head + before + "¶2024-01-04,50,51,49,50,5000,0.5,4,0" + after + ",0", kept},
		"inserted average": {head + before + "¶2024-01-04,50,51,49,50,50.2,30,0.5,4" + after, splitOnly},
		"unquoted volume":  {head + before + "¶2024-01-04,50,51,49,50,5,030,0.5,4" + after, splitOnly},
		"newest first": {head + after + "¶2024-01-04,50,51,49,50,5000,0.5,4" +
			"¶2024-01-03,200,204,196,200,5000,0,1,x¶2024-01-02,200,204,196,200,5000,0,1", kept},
		"unlikely prices": {head + before + "¶2024-01-04,5,6,4,5,5000,0.5,4,x" + after,
			columns{[]float64{200, 200, 50}, []float64{0, 0, 0.5}, []float64{1, 1, 4}}},
		"moved cells are no action": {head + before + "¶2024-01-04,200,204,196,200,5,030,0.5,1" + after,
			columns{[]float64{200, 200, 50}, []float64{0, 0, 0}, []float64{1, 1, 1}}},
		"adjusted close alone": {"date,open,high,low,close,adj close,volume¶2024-01-03,200,204,196,200,50,5000" +
			"¶2024-01-04,50,51,49,50,50,5000,x", columns{Close: []float64{200, 50}}},
	} {
		file := mustRead(t, lines(c.text), barfile.Options{})
		if diff := cmp.Diff(c.want, columns{file.Bars.Close, file.Dividends, file.Splits}); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
