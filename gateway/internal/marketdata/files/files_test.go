package files

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const (
	header = "time,open,high,low,close,volume\n"
	broken = "nothing,useful\nhere,either\n"
	// monday is 2024-01-08 UTC.
	monday = 1_704_672_000
	hourly = header + `2024-01-08T22:00:00Z,10.1,10.6,10.0,10.5,5
2024-01-08T23:00:00Z,10.5,10.9,10.4,10.7,7
2024-01-09T00:00:00Z,10.8,11.4,10.6,11.2,0.1
2024-01-09T01:00:00Z,11.2,11.3,10.2,10.3,0.2
2024-01-09T02:00:00Z,10.3,11.125,10.3,11.0,0.4
`
)

// flat is a file of bars from monday on, all at one price, which tells files apart.
func flat(seconds int64, count int, price string) string {
	var text strings.Builder
	text.WriteString(header)
	for i := range int64(count) {
		fmt.Fprintf(&text, "%s,%[2]s,%[2]s,%[2]s,%[2]s,1\n", time.Unix(monday+i*seconds, 0).UTC().Format(time.RFC3339),
			price)
	}
	return text.String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, f *Feed, name, content string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(f.folder.path, name), []byte(content), 0o600))
}

// clock is in an awkward zone, which must make no difference.
func clock(now int64) func() time.Time {
	return func() time.Time { return time.Unix(now, 0).In(time.FixedZone("", 13*api.Hour)) }
}

func open(t testing.TB, contents map[string]string) *Feed {
	t.Helper()
	f, err := New(t.TempDir(), barfile.Options{}, clock(monday+1000*api.Day))
	must(t, err)
	for name, content := range contents {
		write(t, f, name, content)
	}
	return f
}

func history(t testing.TB, f *Feed, symbol, frame string) (feed.Series, error) {
	t.Helper()
	timeframe, err := api.ParseTimeframe(frame)
	must(t, err)
	return f.Bars(t.Context(), feed.Query{Symbol: symbol, Timeframe: timeframe, To: math.MaxInt64, Limit: 100})
}

func wantError(t *testing.T, err error, code api.Code, phrases ...string) {
	t.Helper()
	if !api.HasCode(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q lacks %q", err, phrase)
		}
	}
	if strings.Contains(err.Error(), os.TempDir()) {
		t.Errorf("%q shows the folder", err)
	}
}

func wantLast(t *testing.T, f *Feed, symbol, want string) {
	t.Helper()
	if quote, err := f.Quote(t.Context(), symbol); err != nil || quote.Last.String() != want {
		t.Fatalf("%s: got %v, %v; want %s", symbol, quote.Last, err, want)
	}
}

func TestNewNeedsAFolder(t *testing.T) {
	dir := open(t, map[string]string{"A.csv": hourly}).folder.path
	for _, path := range []string{"", filepath.Join(dir, "missing"), filepath.Join(dir, "A.csv")} {
		if _, err := New(path, barfile.Options{}, time.Now); err == nil {
			t.Errorf("%q was accepted", path)
		}
	}
}

func TestNames(t *testing.T) {
	f := open(t, map[string]string{
		"goog.CSV": hourly, "Eur_Usd_1h.txt": hourly, "BRK.B.tsv": strings.ReplaceAll(hourly, ",", "\t"),
		"_X_1.csv":    hourly,
		".hidden.csv": hourly, "~$goog.csv": hourly, ".~lock.goog.csv#": hourly, "goog.csv~": hourly,
		"notes.md": hourly,
	})
	must(t, os.Mkdir(filepath.Join(f.folder.path, "sub.csv"), 0o700))
	write(t, f, "sub.csv/inner.csv", hourly)
	listings, err := f.Symbols(t.Context())
	must(t, err)
	if diff := cmp.Diff([]feed.Listing{{Symbol: "BRK.B"}, {Symbol: "Eur_Usd"}, {Symbol: "goog"}, {Symbol: "_X"}},
		listings); diff != "" {
		t.Error(diff)
	}
	for asked, want := range map[string]string{
		"GOOG": "goog", "EUR_USD": "Eur_Usd", "eur_usd_1H": "Eur_Usd_1h", "brk.b": "BRK.B", "_x_1": "_X_1",
	} {
		if series, err := history(t, f, asked, "1h"); err != nil || series.Symbol != want || series.Bars.Len() != 5 {
			t.Errorf("%s: got %+v, %v", asked, series, err)
		}
	}
	for _, symbol := range []string{
		"", "EU", "EUR", "EUR_", "USD", "BRK", "goog.CSV", "./goog", "sub", "sub.csv/inner", ".hidden",
		"../" + filepath.Base(f.folder.path) + "/goog",
	} {
		_, err := f.Quote(t.Context(), symbol)
		wantError(t, err, api.UnknownSymbol)
	}
}

func TestAPairOrAShareClassIsOneSymbol(t *testing.T) {
	f := open(t, map[string]string{
		"EUR_USD.csv": flat(api.Hour, 5, "1.1"), "EUR_GBP_D1.csv": flat(api.Day, 5, "0.85"),
		"eth_btc_1h.csv": flat(api.Hour, 5, "0.05"),
		"BRK_B.csv":      flat(api.Day, 5, "400"), "SPX_D.csv": flat(api.Day, 5, "5000"),
		"AAPL_all.csv": flat(api.Day, 5, "200"),
	})
	listings, err := f.Symbols(t.Context())
	must(t, err)
	if got := fmt.Sprint(listings); got != "[{AAPL } {BRK_B } {eth_btc } {EUR_GBP } {EUR_USD } {SPX }]" {
		t.Error(got)
	}
	wantLast(t, f, "eur_gbp", "0.85")
	for _, half := range []string{"EUR", "ETH", "BRK"} {
		_, err := f.Quote(t.Context(), half)
		wantError(t, err, api.UnknownSymbol)
	}
}

func TestTimeframePicksTheFile(t *testing.T) {
	f := open(t, map[string]string{
		"A_m5.csv": flat(5*api.Minute, 50, "1"), "A.csv": flat(api.Hour, 50, "2"), "A_d.csv": flat(api.Day, 70, "3"),
		"A_w.csv": flat(api.Week, 20, "4"),
		"B.csv":   flat(api.Week, 20, "5"), "C.csv": flat(api.Day, 1, "6"),
	})
	for frame, want := range map[string]float64{
		"5m": 1, "90m": 1, "1h": 2, "4h": 2, "1D": 3, "3D": 3, "1M": 3, "1W": 4, "2W": 4,
	} {
		if series, err := history(t, f, "A", frame); err != nil || series.Bars.Close[0] != want {
			t.Errorf("%s: got %v, %v; want %v", frame, series.Bars.Close, err, want)
		}
	}
	for _, frame := range []string{"1m", "7m"} {
		_, err := history(t, f, "A", frame)
		wantError(t, err, api.Unsupported, "A_m5.csv has 5m bars", "A_w.csv has 1W bars")
	}
	_, err := history(t, f, "B", "1M")
	wantError(t, err, api.Unsupported, "B.csv has 1W bars")
	_, err = history(t, f, "C", "1h")
	wantError(t, err, api.Unsupported, "C.csv")
	wantLast(t, f, "A", "4")
	wantLast(t, f, "C", "6")
}

func TestEqualFilesAreNeverChosenBetween(t *testing.T) {
	f := open(t, map[string]string{
		"NSE_TCS.csv": flat(api.Hour, 9, "3900"), "NSE_INFY.csv": flat(api.Hour, 5, "1500"),
		"BANK.csv": flat(api.Day, 5, "600"), "BANK_PREF.csv": flat(api.Day, 9, "400"),
		"X.csv": hourly, "X.txt": hourly,
	})
	_, barsErr := history(t, f, "nse", "4h")
	_, quoteErr := f.Quote(t.Context(), "nse")
	_, termsErr := f.Instrument(t.Context(), "nse")
	for _, err := range []error{barsErr, quoteErr, termsErr} {
		wantError(t, err, api.BadData, "NSE_INFY.csv or NSE_TCS.csv", "ask for NSE_INFY or NSE_TCS")
	}
	wantLast(t, f, "NSE_INFY", "1500")
	wantLast(t, f, "BANK", "600")
	wantLast(t, f, "BANK_PREF", "400")
	_, err := history(t, f, "X", "1h")
	wantError(t, err, api.BadData, "X.csv or X.txt", "rename")

	listings, err := f.Symbols(t.Context())
	must(t, err)
	if listings[0] != (feed.Listing{Symbol: "BANK"}) || listings[1].Problem != barsErr.Error() {
		t.Errorf("got %+v", listings)
	}
}

func TestBadFilesHideNoOthers(t *testing.T) {
	f := open(t, map[string]string{
		"BAD.csv": broken, "GOOD.csv": hourly, "MIXED_1h.csv": broken, "MIXED_1d.csv": flat(api.Day, 5, "3"),
		"VOID.csv": "",
	})
	must(t, os.Symlink("nowhere", filepath.Join(f.folder.path, "LINK.csv")))
	for _, symbol := range []string{"BAD", "VOID", "LINK"} {
		_, err := f.Quote(t.Context(), symbol)
		wantError(t, err, api.BadData, symbol+".csv: ")
	}
	wantLast(t, f, "GOOD", "11")
	wantLast(t, f, "MIXED", "3")
	_, err := history(t, f, "MIXED", "1h")
	wantError(t, err, api.BadData, "MIXED_1h.csv: ")

	listings, err := f.Symbols(t.Context())
	must(t, err)
	var blamed []string
	for _, listing := range listings {
		name, _, _ := strings.Cut(listing.Problem, ":")
		blamed = append(blamed, name)
	}
	if want := []string{"BAD.csv", "", "LINK.csv", "MIXED_1h.csv", "VOID.csv"}; !slices.Equal(blamed, want) {
		t.Errorf("got %+v", listings)
	}
}

func TestResampledBars(t *testing.T) {
	series, err := history(t, open(t, map[string]string{"A.csv": hourly}), "A", "2h")
	must(t, err)
	want := feed.Series{Symbol: "A", Forming: true, Bars: indicators.Bars{
		Time: []int64{monday + 22*api.Hour, monday + 24*api.Hour, monday + 26*api.Hour},
		Open: []float64{10.1, 10.8, 10.3}, High: []float64{10.9, 11.4, 11.125}, Low: []float64{10, 10.2, 10.3},
		Close:  []float64{10.7, 10.3, 11},
		Volume: []float64{12, 0.3, 0.4},
	}}
	want.Closes, want.Calendar = monday+28*api.Hour, calendar.UTC
	if time.Since(series.Modified).Abs() > time.Hour {
		t.Errorf("the file has just been written, not at %v", series.Modified)
	}
	want.Modified = series.Modified
	if diff := cmp.Diff(want, series,
		cmp.Comparer(func(a, b float64) bool { return math.Abs(a-b) < 1e-12 })); diff != "" {
		t.Error(diff)
	}
}

func TestQuote(t *testing.T) {
	f := open(t, map[string]string{"A.csv": hourly, "A_daily.csv": flat(api.Day, 2, "99"), "D.csv": flat(api.Day, 3,
		"7"), "W.csv": flat(api.Week, 3, "8")})
	for _, test := range []struct {
		symbol string
		hours  int64 // after monday
		want   string
	}{
		{"a", 999, "A 01-09 02:00 UTC 11 11 11 day 10.8 11.4 10.2 0.7 0.3"},
		{"a", 25, "A 01-09 01:00 UTC 10.3 10.3 10.3 day 10.8 11.4 10.2 0.3 -0.4"},
		{"a", 24, "A 01-09 00:00 UTC 11.2 11.2 11.2 day 10.8 11.4 10.6 0.1 0.5"},
		{"a", 23, "A 01-08 23:00 UTC 10.7 10.7 10.7 day 10.1 10.9 10 12 <nil>"},
		{"d", 999, "D 01-10 00:00 UTC 7 7 7 day 7 7 7 1 0"},
		{"w", 999, "W 01-22 00:00 UTC 8 8 8 day <nil> <nil> <nil> <nil> <nil>"},
	} {
		f.now = clock(monday + test.hours*api.Hour)
		q, err := f.Quote(t.Context(), test.symbol)
		got := fmt.Sprintln(q.Symbol, q.Timestamp.Format("01-02 15:04 MST"), q.Last, q.Bid, q.Ask, "day", q.Open,
			q.High, q.Low, q.Volume, q.Change)
		if err != nil || got != test.want+"\n" {
			t.Errorf("got %q, %v; want %q", got, err, test.want)
		}
	}
	f.now = clock(monday - 1)
	_, err := f.Quote(t.Context(), "D")
	wantError(t, err, api.BadData, "D.csv", "future")
}

func TestTickFollowsTheDecimals(t *testing.T) {
	for price, tickAndPip := range map[string]string{
		"12": "0.01 0.01", "151.234": "0.001 0.01", "1.08345": "0.00001 0.0001", "0.0000123456": "0.00000001 0",
	} {
		terms, err := open(t, map[string]string{"A.csv": flat(api.Day, 3, price)}).Instrument(t.Context(), "a")
		got := fmt.Sprintf("%s %s %q %v", terms.Symbol, terms.AssetClass, terms.Currency,
			[]api.Decimal{terms.Tick, terms.Pip, terms.Step, terms.MinQuantity, terms.LotSize, terms.Leverage})
		if want := fmt.Sprintf(`A stock "" [%s 1 1 1 1]`, tickAndPip); err != nil || got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func BenchmarkFolderOf500(b *testing.B) {
	f := open(b, map[string]string{"BIG.csv": flat(api.Minute, 200_000, "101.25")})
	for i := range 500 {
		write(b, f, fmt.Sprintf("S%d.csv", i), hourly)
	}
	settle(b, f)
	_, err := f.Quote(b.Context(), "BIG")
	must(b, err)
	b.Run("quote", func(b *testing.B) {
		for b.Loop() {
			_, err := f.Quote(b.Context(), "BIG")
			must(b, err)
		}
	})
	for _, seconds := range []int64{api.Minute, api.Hour} {
		query := feed.Query{Symbol: "BIG", Timeframe: api.Timeframe{Seconds: seconds}, To: math.MaxInt64, Limit: 100}
		b.Run("100 bars of "+query.Timeframe.String(), func(b *testing.B) {
			for b.Loop() {
				_, err := f.Bars(b.Context(), query)
				must(b, err)
			}
		})
	}
}
