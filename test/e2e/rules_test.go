package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestACrossIsSeenThroughATieThatIsLongerThanTheWarmUp(t *testing.T) {
	t.Parallel()
	const ties = 500
	dir, tie := t.TempDir(), slices.Repeat([]float64{50}, ties)
	writeFile(t, dir, "CROSS.csv", dailyCloses(slices.Concat([]float64{49}, tie, []float64{51, 52})...))
	writeFile(t, dir, "BOUNCE.csv", dailyCloses(slices.Concat([]float64{51}, tie, []float64{51, 52})...))
	s := start(t, "serve", "--data", dir)
	crossDay := time.Date(2010, 1, 4+ties+1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	for _, arguments := range []object{
		{"rule": "crossover(close, 50)", "end": crossDay}, {"rule": "crossunder(50, close)[1] and true"},
	} {
		got := s.tool(t, "scan_market", arguments).ok()
		sameJSON(t, asJSON(t, arguments), column(got.at("matches"), "symbol"), []any{"CROSS"})
		hasValues(t, got.at(""), object{"judged": 2.0})
	}
	for symbol, want := range map[string]object{
		"CROSS": {"openPosition.entryPrice": 51.5}, "BOUNCE": {"openPosition": nil},
	} {
		spec := object{
			"data": object{"symbol": symbol, "timeframe": "1D", "from": crossDay},
			"long": object{"entry": "crossover(close, 50)"},
		}
		hasValues(t, s.tool(t, "run_backtest", object{"spec": spec}).ok().at(""), want)
	}
}

func TestAScanJudgesARuleThatOneSideDecides(t *testing.T) {
	t.Parallel()
	s := startScanned(t)
	for rule, want := range map[string]object{
		"close > 0 or mean > 0":        {"matchCount": 1.0, "skippedCount": 0.0},
		"close < 0 and mean > 0":       {"matchCount": 0.0, "skippedCount": 1.0}, // named for its short history
		"close < 0 and close / 0 > 0":  {"matchCount": 0.0, "skippedCount": 0.0},
		"not (close < 0 and mean > 0)": {"matchCount": 1.0, "skippedCount": 0.0},
		"close < 0 or mean > 0":        {"matchCount": 0.0, "skippedCount": 1.0},
		"not (mean > 0)":               {"matchCount": 0.0, "skippedCount": 1.0},
	} {
		arguments := object{"rule": rule, "indicators": meanOfThree, "symbols": "YOUNG"}
		hasValues(t, s.tool(t, "scan_market", arguments).ok().at(""), want)
	}
}

func TestAScanWarnsOfStaleBars(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for symbol, days := range map[string]int{"THU": 4, "FRI": 5, "SUN": 7, "MON": 8} { // from Monday 2010-01-04
		writeFile(t, dir, symbol+".csv", dailyCloses(slices.Repeat([]float64{float64(days)}, days)...))
	}
	s := start(t, "serve", "--data", dir)
	for _, c := range []struct{ symbols, rule, want string }{
		{"THU", "true", ""},
		{"FRI,SUN", "true", ""},
		{"THU,FRI", "true", "ranked on a stale bar, older than the newest scanned (2010-01-08)"},
		{"FRI,MON", "close < 6", "others: FRI (2010-01-08)."},
		{"THU,MON", "close > 6", "did not match, but were tested on a stale bar"},
		{"MON", "close > highest(high, 3)", "write highest(high, 3)[1]"},
	} {
		got := s.tool(t, "scan_market", object{"symbols": c.symbols, "rule": c.rule}).ok().at("warnings")
		if (got == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(got), c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestTheFilesOfALargeFolderAreReadOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const highBelowLow = "date,open,high,low,close\n2024-01-02,1,1,2,1\n" // which only parsing the rows shows
	for i := range 1001 {
		writeFile(t, dir, fmt.Sprintf("A%04d.csv", i), highBelowLow)
	}
	s := start(t, "serve", "--data", dir)
	s.tool(t, "scan_market", object{}).fails(413, "too_large", "1001 symbols")
	// Reading any of them would find its problem.
	all := s.tool(t, "enum_symbols", object{}).ok()
	sameJSON(t, "the problems", column(all.at("problems"), "symbol"), []any{"files:*"})
	narrowed := s.tool(t, "enum_symbols", object{"query": "a0007"}).ok()
	sameJSON(t, "the problems of one", column(narrowed.at("problems"), "symbol"), []any{"A0007"})
}

func TestHeldOutFiguresAreShownWithoutASweep(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "UP.csv", dailyCloses(10, 10, 11, 12, 20, 20, 25, 30))
	config := writeFile(t, dir, "x.yaml",
		"data: {symbol: UP, timeframe: 1D}\nlong: {entry: 'true'}\nsize: {units: 1}\ncash: 100\nholdoutPct: 50\n")
	page := filepath.Join(dir, "out.html")
	// Each bar opens 0.5 below its close, so the two parts buy at 9.5 and 19.5, and end at 12 and 30.
	result := decode(t, run(t, "", "backtest", config, "--data", dir, "--json", "--no-report").printed(t))
	hasValues(t, result, object{
		"summary.netPnl": 20.5, "inSample.netPnl": 2.5, "heldOut.netPnl": 10.5, "heldOut.from": "2010-01-08T00:00:00Z",
	})
	printed := run(t, "", "backtest", config, "--data", dir, "--report", page).printed(t)
	for _, text := range []string{printed, readText(t, page)} {
		contains(t, text, "in sample", "2.50%", "4 held out from 2010-01-08", "10.50%")
	}
}

func TestAReportNeverOverwritesAnInput(t *testing.T) {
	t.Parallel()
	dir, other := workedFolder(t), t.TempDir()
	config, settings := filepath.Join(dir, "worked.yaml"), writeFile(t, other, "gateway.yaml", "{}")
	for i, input := range []string{config, filepath.Join(dir, "WORKED.csv"), settings} {
		before := readText(t, input)
		symbolic, hard := filepath.Join(other, fmt.Sprint(i, "s.html")), filepath.Join(other, fmt.Sprint(i, "h.html"))
		if err := os.Symlink(input, symbolic); err != nil {
			t.Fatal(err)
		}
		if err := os.Link(input, hard); err != nil {
			t.Fatal(err)
		}
		for _, report := range []string{input, symbolic, hard} {
			for _, name := range []string{config, "worked"} {
				got := run(t, "", "backtest", name, "--configs", dir, "--data", dir,
					"--config", settings, "--report", report)
				if got.exit != 1 || !strings.Contains(got.stderr, "would overwrite") || readText(t, input) != before {
					t.Fatalf("%s with --report %s: %+v", name, report, got)
				}
			}
		}
	}
	run(t, "", "backtest", config, "--data", dir, "--report", writeFile(t, dir, "old.html", "old")).printed(t)
}

func TestADeeplyNestedGatewayConfigIsRefused(t *testing.T) {
	t.Parallel()
	settings := writeFile(t, t.TempDir(), "gateway.yaml", "\naccounts: "+strings.Repeat("[", 1000))
	run(t, "", "call", "get_quote", "--config", settings).failsWith(t, "line 2", "nested more deeply")
}
