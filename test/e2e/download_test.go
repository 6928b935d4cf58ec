package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

func fileText(t *testing.T, path ...string) string {
	t.Helper()
	contents, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(contents)
}

func succeeds(t *testing.T, args ...string) outcome {
	t.Helper()
	got := run(t, "", args...)
	if got.exit != 0 {
		t.Fatalf("%v: %+v", args, got)
	}
	return got
}

// daysAsked runs an action, and returns how many days back each of its requests for Yahoo's bars began.
func (f *publicFeeds) daysAsked(action func()) (days []int) {
	before := f.yahoo.Count("/chart/")
	action()
	for _, asked := range f.yahoo.Requests("/chart/")[before:] {
		if from, err := strconv.ParseInt(asked.Query.Get("period1"), 10, 64); err == nil {
			days = append(days, int(time.Since(time.Unix(from, 0)).Hours()/24))
		}
	}
	return days
}

func TestARepeatedBacktestAsksOnlyForNewBars(t *testing.T) {
	t.Parallel()
	f, state := newPublicFeeds(t), filepath.Join(t.TempDir(), "state")
	call := func(tool, arguments string) string {
		return succeeds(t, "call", tool, arguments, "--csv", "--config", f.config, "--state-dir", state).stdout
	}
	call("compute", `{"symbol": "DEMO-FX", "timeframe": "1D", "indicators": {"rsi": true}}`)
	if _, err := os.Stat(state); err == nil {
		t.Error("a process that used no outside feed made a state directory")
	}
	const strategy = `{"spec": {"data": {"symbol": "AAPL", "timeframe": "1D"},
		"long": {"entry": "close > 0", "exit": "close > 0"}}}`
	var first, second string
	if days := f.daysAsked(func() { first = call("run_backtest", strategy) }); len(days) == 0 || days[0] < 730 {
		t.Errorf("the first run asked from %v days back", days)
	}
	if days := f.daysAsked(func() { second = call("run_backtest", strategy) }); len(days) != 1 || days[0] > 6 {
		t.Errorf("the second run asked from %v days back", days)
	}
	if first != second || !strings.Contains(first, ",200,") {
		t.Errorf("the trades were\n%s\nand then\n%s", first, second)
	}

	f.yahoo.Do(func() { f.listings["AAPL"].Price = steadyAt(50) })
	yearAgo := time.Now().AddDate(-1, 0, 0).Format(time.DateOnly)
	past := call("get_history", fmt.Sprintf(`{"symbol": "AAPL", "timeframe": "1D", "end": %q, "limit": 90}`, yearAgo))
	if strings.Count(past, ",50,50,50,50,") != 90 {
		t.Errorf("after a split:\n%s", past)
	}
}

func TestDownloadSavesAndUpdates(t *testing.T) {
	t.Parallel()
	f, data := newPublicFeeds(t), filepath.Join(t.TempDir(), "bars")
	daysAgo := func(days int) string { return time.Now().UTC().AddDate(0, 0, -days).Format(time.DateOnly) }
	download := func(args ...string) outcome {
		return run(t, "", append([]string{
			"download", "--timeframe", "1D", "--config", f.config, "--data", data,
		}, args...)...)
	}
	got := download("aapl", "../NOSUCH", "GBPUSD=X", "BTCUSDT", "--start", daysAgo(100))
	whole := fileText(t, data, "AAPL_1D.csv")
	if got.exit != 1 || !strings.Contains(got.stderr, "1 of 4") || strings.Contains(whole, daysAgo(0)) {
		t.Fatalf("got %+v\n%s", got, whole)
	}
	contains(t, whole, "time,open,high,low,close,volume,dividend,split,adj_close,source\n"+daysAgo(100)+
		",200,200,200,200,86400,0,0,200,yahoo\n")
	for _, symbol := range []string{"AAPL", "GBPUSD=X", "BTCUSDT"} {
		served := succeeds(t, "call", "get_history", `{"timeframe": "1D", "symbol": "`+symbol+`"}`, "--json", "--data",
			data)
		// GBPUSD has no bars at weekends.
		contains(t, served.stdout, `"source":"files"`, daysAgo(49+int(time.Now().UTC().Weekday()-time.Wednesday)))
	}

	older, _, _ := strings.Cut(whole, daysAgo(10))
	writeFile(t, data, "AAPL_1D.csv", older)
	days := f.daysAsked(func() { download("AAPL") })
	// One request is for bars, and one for corporate actions, which starts up to two weeks earlier.
	if len(days) != 2 || days[0] > 18 || days[1] > 30 || fileText(t, data, "AAPL_1D.csv") != whole {
		t.Errorf("an update asked from %v days back, and gave\n%s", days, fileText(t, data, "AAPL_1D.csv"))
	}
	contains(t, download("AAPL", "--start", daysAgo(130)).stdout, "(30 new)")

	f.yahoo.Do(func() { f.listings["AAPL"].Price = steadyAt(50) })
	contains(t, download("AAPL").stderr, "was rewritten")
	if rescaled := fileText(t, data, "AAPL_1D.csv"); strings.Contains(rescaled, ",200,") {
		t.Errorf("two scales:\n%s", rescaled)
	}

	f.yahoo.Do(func() {
		f.listings["AAPL"].Price, f.listings["AAPL"].Listed = steadyAt(25), time.Now().AddDate(0, 0, -20).Unix()
	})
	contains(t, download("AAPL").stderr, "kept in")
	copies, _ := filepath.Glob(filepath.Join(data, "replaced", "*", "AAPL_1D.csv"))
	contains(t, fileText(t, copies...), daysAgo(130)+",50,")
}

func TestDownloadLeavesAUsersFilesAlone(t *testing.T) {
	t.Parallel()
	const own = "date,open,high,low,close\n2024-01-02,1,1,1,1\n2024-01-03,2,2,2,2\n2024-01-04,3,3,3,3\n"
	for _, name := range []string{"DEMO-FX_1D.csv", "demo-fx.csv", "DEMO-FX_mine.csv"} {
		data := t.TempDir()
		writeFile(t, data, name, own)
		got := run(t, "", "download", "DEMO-FX", "--timeframe", "1D", "--data", data)
		entries, _ := os.ReadDir(data)
		if got.exit != 1 || !strings.Contains(got.stderr, name) || len(entries) != 1 || fileText(t, data, name) != own {
			t.Errorf("%s: got %+v and %v", name, got, entries)
		}
	}
}

func TestCSVOverRESTAndTheCommandLine(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	post := func(tool, arguments, accept string) (http.Header, string) {
		asked, _ := http.NewRequest(http.MethodPost, s.url+"/tools/"+tool, strings.NewReader(arguments))
		asked.Header.Set("Accept", accept)
		response, err := http.DefaultClient.Do(asked)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.Header, string(body)
	}
	for _, series := range []string{`"DEMO-STOCK", "timeframe": "1D"`, `"DEMO-FX", "timeframe": "1h"`} {
		arguments := `{"symbol": ` + series + `, "start": "2024-01-01", "end": "2024-06-01", "limit": 30}`
		header, table := post("get_history", arguments, "text/csv")
		cursor := header.Get("X-Tickside-Next-Cursor")
		contains(t, header.Get("Content-Type"), "text/csv")
		contains(t, header.Get("X-Tickside-Warning"), "The range was cut")
		printed := succeeds(t, "call", "get_history", arguments, "--csv")
		if printed.stdout != table || cursor == "" {
			t.Errorf("REST gave %q and\n%s\nand the command %+v", cursor, table, printed)
		}
		contains(t, printed.stderr, "warning: The range was cut", "nextCursor: "+cursor)
		contains(t, run(t, table, "compute", "-", "sma:length=5", "--json").stdout, `"candles":30`)
	}
	if _, table := post("get_positions", "{}", "text/csv"); strings.Count(table, "\n") != 1 ||
		!strings.Contains(table, "symbol,") {
		t.Errorf("no positions: got %q", table)
	}
	for _, test := range [][3]string{
		{"get_quote", `{"symbols": ["NOSUCH"]}`, "text/csv"},
		{"render_chart", `{"symbol": "DEMO-FX", "timeframe": "1h"}`, "text/csv"},
		{"get_positions", "{}", "text/csv;q=0.5, application/json"},
		{"get_positions", "{}", "text/csv;q=0"},
	} {
		header, _ := post(test[0], test[1], test[2])
		contains(t, header.Get("Content-Type"), "application/json")
	}
}

func TestADownloadedFileHasItsFeedsCorporateActions(t *testing.T) {
	t.Parallel()
	f, data := newPublicFeeds(t), t.TempDir()
	daysAgo := func(days int) int64 { return time.Now().Truncate(24*time.Hour).AddDate(0, 0, -days).Unix() }
	f.yahoo.Do(func() {
		listing := f.listings["AAPL"]
		listing.Price = steadyAt(12.515625) // with as many decimals as prices that are adjusted for dividends
		listing.Dividends = map[int64]float64{daysAgo(200): 0.25, daysAgo(3): 0.125}
		listing.Splits = map[int64][2]float64{daysAgo(100): {4, 1}}
	})
	for range 2 {
		got := succeeds(t, "download", "AAPL", "--timeframe", "1D", "--config", f.config, "--data", data)
		if got.stderr != "" {
			t.Errorf("got %+v", got)
		}
		contains(t, fileText(t, data, "AAPL_1D.csv"), ",86400,0.25,0,", ",86400,0,4,", ",86400,0.125,0,")
	}
	for _, adjust := range []string{"none", "splits", "all"} {
		arguments := fmt.Sprintf(`{"symbol": "AAPL", "timeframe": "1D", "limit": 300, "adjust": %q, "end": %q}`,
			adjust, time.Unix(daysAgo(1), 0).UTC().Format(time.DateOnly))
		fromFeed := succeeds(t, "call", "get_history", arguments, "--csv", "--config", f.config)
		fromFile := succeeds(t, "call", "get_history", arguments, "--csv", "--data", data)
		if fromFile.stdout != fromFeed.stdout {
			t.Errorf("adjust=%s: the file gave\n%.200s\nand the feed\n%.200s", adjust, fromFile.stdout, fromFeed.stdout)
		}
	}
}
