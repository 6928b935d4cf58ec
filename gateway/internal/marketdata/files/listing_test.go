package files

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
)

// withSymbol gives flat's rows a first column.
func withSymbol(symbol, text string) string {
	var rows strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(text, header)) {
		rows.WriteString(symbol + "," + line)
	}
	return rows.String()
}

func zipOf(t *testing.T, members map[string]string) string {
	var packed strings.Builder
	writer := zip.NewWriter(&packed)
	for name, content := range members {
		member, err := writer.Create(name)
		must(t, err)
		_, err = member.Write([]byte(content))
		must(t, err)
	}
	must(t, writer.Close())
	return packed.String()
}

func browse(t *testing.T, f *Feed) string {
	t.Helper()
	listings, _, err := f.Browse(t.Context(), "")
	must(t, err)
	return fmt.Sprint(listings)
}

func TestAFileOfSeveralSymbolsServesEach(t *testing.T) {
	both := "Ticker," + header + withSymbol("AAA", flat(api.Day, 200, "1")) +
		withSymbol("B/USD", flat(api.Day, 200, "2"))
	f := open(t, map[string]string{
		"all.csv": both, "AAA_1h.csv": flat(api.Hour, 9, "3"),
		"more.ZIP": zipOf(t, map[string]string{
			"x/C_1d.csv": flat(api.Day, 9, "4"), "C_1h.csv": flat(api.Hour, 9, "5"),
		}),
	})
	wantLast(t, f, "b/usd", "2")
	for asked, want := range map[string]float64{"AAA 1D": 1, "AAA 1h": 3, "C 1D": 4, "C 1h": 5} {
		symbol, frame, _ := strings.Cut(asked, " ")
		if series, err := history(t, f, symbol, frame); err != nil || series.Bars.Close[0] != want {
			t.Errorf("%s: got %v, %v", asked, series.Bars.Close, err)
		}
	}
	if got := browse(t, f); got != "[{AAA } {B/USD } {C }]" {
		t.Error(got)
	}
	_, err := f.Quote(t.Context(), "all")
	wantError(t, err, api.BadData, "all.csv", "ask for AAA or B/USD")
	prices, err := f.PriceHistory(t.Context(), "B/USD", feed.Latest)
	if err != nil || len(prices.Aliases) > 0 || prices.Origin != "all.csv (B/USD)" {
		t.Errorf("got %q from %q, %v", prices.Aliases, prices.Origin, err)
	}

	must(t, appendTo(f, "all.csv", withSymbol("D", flat(api.Day, 3, "6"))))
	wantLast(t, f, "D", "6")
	write(t, f, "all.csv", broken)
	_, err = f.Quote(t.Context(), "D")
	wantError(t, err, api.BadData, "all.csv (D)")
}

func TestAFileThatGainsASecondSymbolServesBoth(t *testing.T) {
	f := open(t, map[string]string{"all.csv": "symbol," + header + withSymbol("AAA", flat(api.Day, 3, "1"))})
	wantLast(t, f, "all", "1")
	must(t, appendTo(f, "all.csv", withSymbol("BBB", flat(api.Day, 3, "2"))))
	wantLast(t, f, "BBB", "2")
	wantLast(t, f, "AAA", "1")
}

func TestATextFileIsPreferredToItsArchive(t *testing.T) {
	f := open(t, map[string]string{
		"A.csv": flat(api.Day, 4, "2"), "A.zip": zipOf(t, map[string]string{"A.csv": flat(api.Day, 3, "1")}),
	})
	wantLast(t, f, "A", "2")
}

func TestWhatIsNotReadIsListed(t *testing.T) {
	f := open(t, map[string]string{"A.csv": hourly, "B.xls": "x", "C.feather": "x", "notes.md": "x", ".hidden": "x"})
	must(t, os.Mkdir(filepath.Join(f.folder.path, "2024"), 0o700))
	_, failures := feed.NewChain(f).Search(t.Context(), "")
	var got []string
	for _, failure := range failures {
		got = append(got, failure.Symbol)
	}
	if fmt.Sprint(got) != "[2024/ B.xls C.feather notes.md]" || !strings.Contains(failures[1].Problem, ".xlsx") {
		t.Errorf("got %v", failures)
	}
}

func TestListingParsesOnlyWhatItMust(t *testing.T) {
	long := flat(api.Minute, 2500, "10")
	contents := map[string]string{"BAD.csv": broken}
	for i := range 2 * listingBytes / len(long) {
		contents[fmt.Sprintf("S%d.csv", i)] = long
	}
	contents["T.csv"] = "ticker," + header + withSymbol("T.US", long)
	f := open(t, contents)
	parses := afterEachRead(f, func(int64) error { return nil })
	if got := browse(t, f); !strings.HasPrefix(got, "[{BAD BAD.csv: ") || parses.Load() != 1 {
		t.Errorf("got %d parses and %.100s", parses.Load(), got)
	}
}

func TestARewrittenFileOfSeveralSymbolsHoldsUpNoOtherFile(t *testing.T) {
	both := func(price string) string {
		rows := flat(api.Minute, 20_000, price)
		return "symbol," + header + withSymbol("AAA", rows) + withSymbol("BBB", rows)
	}
	f := open(t, map[string]string{"all.csv": both("1"), "C.csv": hourly})
	wantLast(t, f, "AAA", "1")
	wantLast(t, f, "C", "11")
	release := make(chan struct{})
	afterEachRead(f, func(int64) error {
		<-release
		return nil
	})
	write(t, f, "all.csv", both("2"))
	wantLast(t, f, "C", "11")
	close(release)
	wantLast(t, f, "AAA", "2")
}
