package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
)

func TestBacktestCommand(t *testing.T) {
	t.Parallel()
	dir, state := workedFolder(t), t.TempDir()
	page := filepath.Join(dir, "out.html")
	file := writeFile(t, dir, "named.yaml", "name: '<script>x</script>'\ndescription: '\"><img src=y>'\n"+workedConfig)
	result := decode(t,
		run(t, "", "backtest", file, "--data", dir, "--json", "--report", page, "--state-dir", state).printed(t))
	checkWorkedBacktest(t, result)
	html := readText(t, page)
	contains(t, html, "&lt;script&gt;x", "27.2", "100.00%", "close == 12", "long at 12.50 on 2010-01-07",
		"prefers-color-scheme: dark")
	if found := regexp.MustCompile(
		`(?i)<(script|img|link|iframe)|@import|url\(|href=|https?:|NaN|ZgotmplZ`).FindString(html); found != "" {
		t.Errorf("the page has %s", found)
	}
	contains(t, openStdio(t, newestLegacy, "--state-dir", state).ask("resources/list", nil).body,
		dig(result, "resource").(string))

	cmd := command(t, "backtest", "worked", "--data", dir, "--configs", dir)
	cmd.Dir = t.TempDir()
	printed, err := cmd.CombinedOutput()
	if _, missing := os.Stat(filepath.Join(cmd.Dir, "worked.report.html")); err != nil || missing != nil {
		t.Fatal(err, missing, string(printed))
	}
	contains(t, strings.Join(strings.Fields(string(printed)), " "), "Net P/L +27.2", "Long entry close == 12",
		"2010-01-09 signal 10 12.50 15.50", "Report: worked.report.html")

	unwritten := run(t, "", "backtest", "ema-cross", "--report", filepath.Join(dir, "no", "x.html"))
	if contains(t, unwritten.stdout, "Sharpe", "simulated", "first 20 of"); unwritten.exit != 1 ||
		!strings.Contains(unwritten.stderr, "--report") {
		t.Errorf("%+v", unwritten)
	}
	for name, words := range map[string]string{
		"nope": "the configs are bollinger-fade", filepath.Join(dir, "ema-cross.yaml"): "ema-cross.yaml",
		file: "--data",
		writeFile(t, dir, "bad.yaml", workedConfig+"stops: {}\n"): "bad.yaml, line 8",
	} {
		if got := run(t, "", "backtest", name, "--no-report"); got.exit != 1 || got.stdout != "" ||
			!strings.Contains(got.stderr, words) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestThePageOfALongSweepIsSmall(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	page := filepath.Join(dir, "out.html")
	spec := smaCross("", "", object{
		"data":  object{"symbol": "DEMO-STOCK", "timeframe": "1m", "from": "2020-01-01", "to": "2020-02-29"},
		"sweep": object{"slow.length": []int{20, 30}, "fast.length": []int{10}},
	})
	contains(t, run(t, "", "backtest", writeFile(t, dir, "x.yaml", asJSON(t, spec)), "--report", page).printed(t),
		"best of 2 combinations", "held out")
	html := readText(t, page)
	if contains(t, html, "slow.length", "Held out", "The last 500 of", "The last 150 of", "Heat map",
		` leader"`); len(html) > 400_000 {
		t.Errorf("the page has %d bytes", len(html))
	}
}

func TestThePageOfATestWithNoTradesOrMovement(t *testing.T) {
	t.Parallel()
	dir := workedFolder(t)
	writeFile(t, dir, "WORKED.csv", dailyCloses(5, 5, 5))
	page := filepath.Join(dir, "out.html")
	run(t, "", "backtest", filepath.Join(dir, "worked.yaml"), "--data", dir, "--report", page).printed(t)
	html := readText(t, page)
	if contains(t, html, "There were none", "n/a"); strings.Contains(html, "NaN") || strings.Contains(html, "Inf") {
		t.Error(html)
	}
}

func TestTradesAndEquityExportWhole(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	summary := s.tool(t, "run_backtest", object{"config": "ema-cross"}).ok().at("summary")
	for flag, c := range map[string]struct{ arguments, header, rows string }{
		"--csv":        {`{"config": "ema-cross"}`, "symbol,entryTime,", "trades"},
		"--equity-csv": {`{"config": "ema-cross", "equity": 10000000}`, "time,value\n", "bars"},
	} {
		body := s.tool(t, "run_backtest", c.arguments, "Accept", "text/csv").ok().body
		if rows := strings.Count(body, "\n") - 1; !strings.HasPrefix(body, c.header) ||
			float64(rows) != dig(summary, c.rows) {
			t.Errorf("%s has %d rows: %.200s", flag, rows, body)
		}
		if got := run(t, "", "backtest", "ema-cross", "--no-report", flag); got.stdout != body {
			t.Errorf("the command with %s differs: %.200s %s", flag, got.stdout, got.stderr)
		}
	}
}

func TestALongWalkForwardOfManySymbolsIsCutForAModelAndWholeOnThePage(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var symbols []string
	for i := range 50 {
		symbols = append(symbols, fmt.Sprintf("DEMO-%03d", i+1))
	}
	spec := object{
		"data":   object{"symbols": symbols, "timeframe": "1D", "start": "2023-01-01", "end": "2024-07-23"},
		"params": object{"n": 5}, "rebalance": object{"every": "1M", "rank": "close / close[n]", "top": 3},
		"sweep": object{"params.n": []int{5, 20}}, "walkForward": object{"train": 70, "test": 5},
	}
	got := start(t, "serve").tool(t, "run_backtest", object{"spec": spec}).ok()
	contains(t, got.at("truncated").(string), "walkForward.windows has the first", "of 100", "bySymbol has the first")
	sameJSON(t, "the summary", got.at("summary"), got.at("walkForward.summary"))
	low, high := got.at("summary.bootstrap.returnPct.low"), got.at("summary.bootstrap.returnPct.high")
	if pct := got.at("summary.returnPct").(float64); pct <= low.(float64) || pct >= high.(float64) ||
		len(got.body) >= api.ModelReplyBytes {
		t.Errorf("in %d bytes: %s", len(got.body), got.body)
	}
	page := filepath.Join(dir, "out.html")
	run(t, "", "backtest", writeFile(t, dir, "x.yaml", asJSON(t, spec)), "--report", page).printed(t)
	contains(t, readText(t, page), "Walk-forward windows", "2024-07-19", "Results by symbol",
		"Monthly returns", "(MAE)")
}
