package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
)

// Over three bars the mean closes are 11 for UP, 20 for JUMP and 16 for DOWN. Their last moves are 1/11, 1/3 and −1/2.
func startScanned(t *testing.T) *server {
	dir := t.TempDir()
	for symbol, bars := range map[string]string{
		"UP": dailyCloses(9, 10, 11, 12), "JUMP": dailyCloses(18, 18, 18, 24), "DOWN": dailyCloses(30, 18, 20, 10),
		"YOUNG": dailyCloses(5, 5), "BROKEN": "time,open\n1,2\n",
	} {
		writeFile(t, dir, symbol+".csv", bars)
	}
	return start(t, "serve", "--data", dir)
}

var meanOfThree = object{"mean": object{"type": "sma", "length": 3}}

func TestAScanRanksMatchesAndNamesWhatItCouldNotJudge(t *testing.T) {
	t.Parallel()
	s := startScanned(t)
	got := s.tool(t, "scan_market", object{
		"rule": "close > mean", "indicators": meanOfThree, "rankBy": "-mean",
		"symbols": "jump,UP,up,DOWN,YOUNG,BROKEN,NOPE",
	}).ok()
	sameJSON(t, "the matches", column(got.at("matches"), "symbol"), []any{"UP", "JUMP"})
	sameJSON(t, "the skipped", column(got.at("skipped"), "symbol"), []any{"YOUNG", "BROKEN", "NOPE"})
	hasValues(t, got.at(""), object{
		"judged": 3.0, "rule": "close > mean", "truncated": nil, "matches.0.score": -11.0,
		"matches.1.values.mean": 20.0, "matches.1.close": 24.0,
		"matches.1.changePct": 100.0 / 3, "matches.1.time": "2010-01-07T00:00:00Z", "matches.1.source": "files",
		"matches.1.unsettled": nil,
	})
	for i, words := range []string{"needs 3 bars and has 2", "BROKEN.csv", "no feed has"} {
		contains(t, got.at(fmt.Sprintf("skipped.%d.reason", i)).(string), words)
	}

	for _, c := range []struct {
		arguments object
		want      []any
	}{
		{object{}, []any{"DOWN", "JUMP", "UP", "YOUNG"}}, // with no demo symbol
		{object{"max_candidates": 2}, []any{"DOWN", "JUMP"}},
		{object{"rule": "close > close[1]", "end": "2010-01-06"}, []any{"DOWN", "UP"}},
		{object{"rule": "crossover(close, 11.5)"}, []any{"UP"}},
	} {
		sameJSON(t, asJSON(t, c.arguments), column(s.tool(t, "scan_market", c.arguments).ok().at("matches"), "symbol"),
			c.want)
	}
	s.tool(t, "scan_market", object{"rule": "close < 0"}).ok().shows(object{"matches": []any{}, "judged": 4})
	hasValues(t, s.tool(t, "scan_market", object{"symbols": "*"}).ok().at(""), object{
		"judged": 4 + 54.0, "skipped.0.symbol": "BROKEN",
	})
}

func TestMistakesInAScanAreNamed(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	for arguments, words := range map[string]string{
		`{"rule": "clsoe > 1"}`: "nearest is close", `{"rule": "rsi < 30"}`: `{"rsi": true}`,
		`{"rule": "close"}`:       "a condition is needed",
		`{"rankBy": "close > 1"}`: "rankBy", `{"rule": "orderBlocks().top[1] > 1"}`: "snapshot",
		`{"rule": "barsHeld > 1"}`: "position", `{"includeForming": true, "end": "2020-01-02"}`: "with end",
		`{"indicators": {"sma": {"symbol": "NOPE"}}}`:  "NOPE",
		`{"indicators": {"sma": {"timeframe": "1h"}}}`: "shorter",
		`{"limit": 0}`: "limit", `{"timeframe": "x"}`: "timeframe",
	} {
		s.tool(t, "scan_market", arguments).fails(400, "invalid_argument", words)
	}
	s.tool(t, "scan_market", `{"portID": "main"}`).fails(404, "not_found", "no portfolio")
	s.tool(t, "scan_market", `{"symbols": "CURRENT"}`).fails(404, "not_found", "no portfolio")
	s.tool(t, "scan_market", `{"rule": "close[90000] > highest(close, 90000)[90000]"}`).fails(413, "too_large",
		"bars of each symbol")
	manyFeeds := object{}
	for days := 2; days < 12; days++ {
		manyFeeds[fmt.Sprint("e", days)] = object{"type": "ema", "length": 9000, "timeframe": fmt.Sprint(days, "D")}
	}
	s.tool(t, "scan_market", object{"indicators": manyFeeds}).fails(413, "too_large", "other symbols and timeframes")
}

func TestScannedValuesAreThoseOfTheWholeHistory(t *testing.T) {
	t.Parallel()
	dir, bars := t.TempDir(), randomWalk(7, 4000, 86400, 100)
	writeFile(t, dir, "LONG.csv", barsAsCSV(bars))
	writeFile(t, dir, "SHORT.csv", barsAsCSV(bars[3900:]))
	s := start(t, "serve", "--data", dir)
	outputs := object{"rsi": true, "adx": true, "psar": true, "trend": object{"type": "ema", "length": 80}}
	whole := s.post(t, "/", object{"bars": bars, "indicators": outputs, "last": 1}).ok()
	got := s.tool(t, "scan_market", object{"indicators": outputs, "symbols": "LONG,SHORT"}).ok()
	for _, name := range []string{"rsi", "trend", "adx.adx"} {
		if value := got.at("matches.0.values").(object)[name].(float64); math.Abs(value-whole.at(name+
			".0").(float64)) > 1e-6 {
			t.Errorf("%s is %v, but %v over all the bars", name, value, whole.at(name+".0"))
		}
	}
	hasValues(t, got.at("matches.0"), object{"symbol": "LONG", "unsettled": nil})
	contains(t, asJSON(t, got.at("matches.1.unsettled")), "trend")
}

func TestAScanIsSmallUnlessMoreIsAskedFor(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	symbols := []string{"*"}
	for i := range 300 {
		symbols = append(symbols, fmt.Sprint("NOPE", i))
	}
	arguments := object{
		"symbols": strings.Join(symbols, ","), "indicators": atDefaults("rsi", "macd", "bbands", "adx", "ichimoku"),
	}
	small := s.tool(t, "scan_market", arguments).ok()
	if contains(t, small.at("truncated").(string), "limit 54",
		"maxSkipped 300"); len(small.body) >= api.ModelReplyBytes || small.at("matches.4") == nil {
		t.Errorf("%d bytes: %.500s", len(small.body), small.body)
	}
	arguments["limit"], arguments["maxSkipped"] = 54, 300
	if whole := s.tool(t, "scan_market", arguments).ok(); whole.at("matches.53") == nil ||
		whole.at("skipped.299") == nil || whole.at("truncated") != nil {
		t.Errorf("%.500s", whole.body)
	}
}
