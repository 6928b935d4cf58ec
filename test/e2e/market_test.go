package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// barsOf reads a reply of get_history.
func barsOf(history reply) []postedBar {
	history.t.Helper()
	var bars []postedBar
	for _, bar := range history.at("bars").([]any) {
		stamp, ok := dig(bar, "timestamp").(string)
		if !ok {
			stamp = fmt.Sprint(dig(bar, "date"), "T00:00:00Z")
		}
		at, err := time.Parse(time.RFC3339, stamp)
		if err != nil || !strings.HasSuffix(stamp, "Z") {
			history.t.Fatalf("%s is not a UTC time", stamp)
		}
		number := func(name string) float64 { return bar.(object)[name].(float64) }
		bars = append(bars, postedBar{
			at.Unix(), number("open"), number("high"), number("low"), number("close"), number("volume"),
		})
	}
	return bars
}

const acmeBars = `Date,Open,High,Low,Close,Volume
2024-03-14 22:00,10.00,10.50,9.75,10.25,100
2024-03-14 23:00,10.25,11.00,10.00,10.75,200
2024-03-15 00:00,10.75,12.00,10.50,11.50,300
2024-03-15 01:00,11.50,11.75,10.25,11.25,400
2024-03-15 02:00,11.25,11.50,11.00,11.00,500
`

func (r reply) isJSON(want string) {
	r.t.Helper()
	if diff := cmp.Diff(decode(r.t, want), r.ok().at("")); diff != "" {
		r.t.Error(diff)
	}
}

func TestHistoryOfAFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "ACME_1h.csv", acmeBars)
	s := start(t, "TZ=Pacific/Auckland", "serve", "--data", dir)
	s.tool(t, "get_history", `{"symbol":"acme","frequency":120,"newestFirst":true}`).isJSON(`{"symbol":"ACME","frequency":"2h","source":"files","bars":[
		{"timestamp":"2024-03-15T02:00:00Z","open":11.25,"high":11.5,"low":11,"close":11,"volume":500,"forming":true},
		{"timestamp":"2024-03-15T00:00:00Z","open":10.75,"high":12,"low":10.25,"close":11.25,"volume":700},
		{"timestamp":"2024-03-14T22:00:00Z","open":10,"high":11,"low":9.75,"close":10.75,"volume":300}]}`)
	for bounds, want := range map[string]string{
		`"end":"2024-03-14"`: "[100 200]", `"start":"2024-03-15"`: "[300 400 500]",
		`"start":"2024-03-15","limit":2`:                               "[400 500]",
		`"start":"2024-03-14T23:00","end":"2024-03-15T03:00:00+02:00"`: "[200 300 400]",
		`"start":"2024-03-14T22:00:01Z","end":1710460800`:              "[200 300]",
		`"start":"2025-01-01"`:                                         "[]", `"end":"1960-01-01"`: "[]",
		`"start":"1900-01-01","end":"9999-12-31"`: "[100 200 300 400 500]",
	} {
		var volumes []float64
		for _, bar := range barsOf(s.tool(t, "get_history", `{"symbol":"ACME","frequency":"H1",`+bounds+`}`).ok()) {
			volumes = append(volumes, bar.Volume)
		}
		if fmt.Sprint(volumes) != want {
			t.Errorf("%s gave the bars with volumes %v, want %s", bounds, volumes, want)
		}
	}
	for members, words := range map[string]string{
		`"start":"2024-03-15","end":"2024-03-14"`: "start is after end", `"limit":0`: "limit",
		`"limit":100001`:  "at most 100000",
		`"cursor":"next"`: "nextCursor", `"start":"yesterday"`: "not a time", `"count":5`: "unknown argument",
	} {
		s.tool(t, "get_history", `{"symbol":"ACME","frequency":"1h",`+members+`}`).fails(400, "invalid_argument", words)
	}
	s.tool(t, "get_history", `{"symbol":"ACME"}`).fails(400, "invalid_argument", "timeframe is required")
	s.tool(t, "get_history", `{"symbol":"ACME","frequency":"1h","regularHoursOnly":true}`).fails(422, "unsupported",
		"regularHoursOnly")
}

func TestHistoryPagesJoinUp(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "WALK.csv", barsAsCSV(randomWalk(1, 2400, 3600, 50)))
	s := start(t, "serve", "--data", dir)
	for _, c := range []struct {
		symbol, frequency, start, end string
		bars                          int
	}{
		{"WALK", "1h", "2010-01-05", "2010-01-07", 72}, {"WALK", "1D", "", "", 100}, {"WALK", "1W", "", "", 15},
		{"DEMO-FX", "5", "2024-03-15T10:01", "2024-03-15T17:00", 84}, {"DEMO-GOLD", "1M", "", "2019-12-31", 60},
	} {
		asked := object{"symbol": c.symbol, "frequency": c.frequency, "start": c.start, "end": c.end}
		whole := s.tool(t, "get_history", asked).ok()
		var joined []postedBar
		for asked["limit"], asked["cursor"] = 7, ""; asked["cursor"] != nil && len(joined) <= c.bars; {
			page := s.tool(t, "get_history", asked).ok()
			joined, asked["cursor"] = append(barsOf(page), joined...), page.at("nextCursor")
		}
		if len(joined) != c.bars || !slices.Equal(joined, barsOf(whole)) || whole.at("nextCursor") != nil {
			t.Errorf("%+v: %d bars in pages, %d at once", c, len(joined), len(barsOf(whole)))
		}
	}
	s.tool(t, "get_history", `{"symbol":"WALK","frequency":"1h","cursor":"demo:1262563200"}`).fails(502,
		"feed_unavailable", "start again")
}

func TestHistoryCanBePostedAsItIs(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	for frequency, stamp := range map[string]string{"15m": "timestamp", "1D": "date"} {
		history := s.tool(t, "get_history", object{"symbol": "DEMO-STOCK", "frequency": frequency}).ok()
		if history.at("bars.99.forming") != true || history.at("bars.98.forming") != nil ||
			history.at("bars.0."+stamp) == nil || history.at("nextCursor") == nil {
			t.Errorf("%s: %s", frequency, history.body)
		}
		specs := atDefaults("vwap", "sessions", "macd")
		s.post(t, "/", object{"bars": history.at("bars"), "indicators": specs}).isJSON(s.post(t, "/", object{
			"bars": barsOf(history), "indicators": specs,
		}).ok().body)
	}
}

func TestQuotes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "ACME.csv", acmeBars)
	s := start(t, "TZ=Asia/Tokyo", "serve", "--data", dir)
	for _, symbols := range []any{"acme, DEMO-FX,AAPL,ACME", []string{"ACME", "demo-fx", "AAPL"}} {
		before := time.Now().Unix()
		got := s.tool(t, "get_quote", object{"symbols": symbols}).ok()
		acme, fx := got.at("quotes.0").(object), got.at("quotes.1").(object)
		if at := 1710468000 + int64(acme["ageSeconds"].(float64)); at < before || at > time.Now().Unix() {
			t.Errorf("the age is wrong: %v", acme)
		}
		delete(acme, "ageSeconds")
		want := `{"symbol":"ACME","timestamp":"2024-03-15T02:00:00Z","last":11,"bid":11,"ask":11,"open":10.75,"high":12,"low":10.25,"volume":1200,"change":0.25,"source":"files"}`
		if diff := cmp.Diff(decode(t, want), acme); diff != "" {
			t.Error(diff)
		}
		if last := fx["last"].(float64); fx["source"] != "demo" || fx["bid"].(float64) >= last ||
			fx["ask"].(float64) <= last {
			t.Error(fx)
		}
		if got.at("quotes.2") != nil || fmt.Sprint(got.at("missing")) != "[AAPL]" {
			t.Error(got.body)
		}
	}
	if all := s.tool(t, "get_quote", `{"symbol":"*"}`).ok().at("quotes").([]any); len(all) != 55 {
		t.Errorf("* gave %d quotes", len(all))
	}
	s.tool(t, "get_quote", `{"symbols":"AAPL"}`).fails(404, "unknown_symbol", "AAPL.csv", "--data")
	s.tool(t, "get_quote", `{"symbols":" , "}`).fails(400, "invalid_argument", "symbols is required")
	s.tool(t, "get_quote", object{"symbols": strings.Repeat("A,", 1001)}).fails(400, "invalid_argument", "at most 1000")
}

func TestInstruments(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "ACME.csv", acmeBars)
	s := start(t, "serve", "--data", dir)
	for symbol, want := range map[string]string{
		"demo-fx": "DEMO-FX 1e-05 100000 30 USD demo", "DEMO-GOLD": "DEMO-GOLD 0.01 100 20 USD demo",
		"acme": "ACME 0.01 1 1 <nil> files",
	} {
		got := s.tool(t, "get_instrument", object{"symbol": symbol}).ok()
		if terms := fmt.Sprintln(got.at("symbol"), got.at("tick"), got.at("lotSize"), got.at("leverage"),
			got.at("currency"), got.at("source")); terms != want+"\n" {
			t.Errorf("got %s, want %s", terms, want)
		}
	}
	s.tool(t, "get_instrument", `{"symbol":"../ACME"}`).fails(404, "unknown_symbol")
}

func TestSymbolListPages(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for i := range 300 {
		writeFile(t, dir, fmt.Sprintf("%s%03d.csv", strings.Repeat("long", 10), i), acmeBars)
	}
	s := start(t, "serve", "--data", dir)
	s.tool(t, "enum_symbols", `{"query":"o-g"}`).isJSON(`{"symbols":["DEMO-GOLD"]}`)
	seen := map[any]int{}
	for cursor := any(""); cursor != nil; {
		page := s.tool(t, "enum_symbols", object{"cursor": cursor}).ok()
		for _, symbol := range page.at("symbols").([]any) {
			if seen[symbol]++; seen[symbol] > 1 || len(page.body) > 10_000 {
				t.Fatalf("%v comes %d times, on a page of %d bytes", symbol, seen[symbol], len(page.body))
			}
		}
		cursor = page.at("nextCursor")
	}
	if len(seen) != 354 {
		t.Errorf("%d symbols, want 354", len(seen))
	}
}

func TestFeedsFallBackButBadFilesDoNot(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "ACME.csv", acmeBars)
	writeFile(t, dir, "DEMO-FX.csv", acmeBars)
	moreBadRows := strings.Repeat("\n2024-03-15 03:00,1,x,1,1,1\n", 3) // up to three would only be left out
	writeFile(t, dir, "DEMO-GOLD.csv", strings.Replace(acmeBars, "12.00", "twelve", 1)+moreBadRows)
	s := start(t, "serve", "--data", dir)
	quotes := s.tool(t, "get_quote", `{"symbols":"DEMO-GOLD,DEMO-FX,DEMO-COIN"}`).ok()
	if got := fmt.Sprintln(quotes.at("missing"), quotes.at("quotes.0.source"),
		quotes.at("quotes.1.source")); got != "[DEMO-GOLD] files demo\n" {
		t.Error(quotes.body)
	}
	s.tool(t, "get_history", `{"symbol":"DEMO-GOLD","frequency":"1h"}`).fails(422, "bad_data", "DEMO-GOLD.csv",
		"line 4", "twelve")
	contains(t, s.tool(t, "enum_symbols", "").ok().body, `"ACME"`, "line 4")

	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	if got := s.tool(t, "get_history", `{"symbol":"DEMO-FX","frequency":"1h"}`).ok().at("source"); got != "demo" {
		t.Errorf("%v answered", got)
	}
	s.tool(t, "get_quote", `{"symbols":"ACME"}`).fails(502, "feed_unavailable", "--data")
	contains(t, s.tool(t, "enum_symbols", "").ok().body, `"DEMO-FX"`, "folder of bar files")
}
