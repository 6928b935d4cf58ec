package e2e

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// wholeHistoryTypes depend on every earlier bar.
var wholeHistoryTypes = strings.Fields("obv ad orderBlocks fvg fvgs bosChoch liquidity recentRange volume")

// withinOneMillionth is absolute, but for values so large that a float64 holds less.
var withinOneMillionth = cmp.Options{
	cmp.Comparer(func(a, b float64) bool { return math.Abs(a-b) <= max(1e-6, 1e-12*math.Abs(a)) }),
	// counts from the first bar fetched
	cmpopts.IgnoreMapEntries(func(name string, _ any) bool { return name == "idx" }),
}

func TestValuesBySymbolAreSettledOrNamed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "WALK.csv", barsAsCSV(randomWalk(5, 30_000, 3600, 64_000)))
	s := start(t, "serve", "--data", dir)
	specs := atDefaults(s.typesWithFewPatterns(t)...)
	specs["ema200"], specs["weekly"] = object{"type": "ema", "length": 200}, object{"type": "vwap", "anchor": "W"}
	for _, c := range []struct {
		symbol, timeframe, end string
		long                   bool // enough history for every output that can settle
	}{
		{"DEMO-FX", "1h", "2017-06-30", true}, {
			"DEMO-COIN", "15m", "2015-08-03T10:20:00Z", true,
		}, {"DEMO-STOCK", "4h", "2025-01-01", true},
		{"DEMO-GOLD", "1D", "2025-12-31", true}, {"DEMO-007", "1W", "2025-12-31", false},
		{"DEMO-STOCK", "1h", "2015-01-20", false},
		{"WALK", "1h", "2013-01-01", true}, {"WALK", "4h", "2013-03-05T13:00", true},
		{"WALK", "1D", "2013-01-01", false},
	} {
		t.Run(c.symbol+" "+c.timeframe, func(t *testing.T) {
			bars := barsOf(s.tool(t, "get_history", object{
				"symbol": c.symbol, "frequency": c.timeframe, "end": c.end, "limit": 100000,
			}).ok())
			ask := func(specs object) any {
				return s.tool(t, "compute", object{
					"symbol": c.symbol, "timeframe": c.timeframe, "end": c.end, "last": 20, "indicators": specs,
				}).ok().at("")
			}
			together := ask(specs)
			newest := int64(dig(together, "meta.time.19").(float64))
			bars = slices.DeleteFunc(bars, func(b postedBar) bool { return b.Time > newest })
			whole := s.post(t, "/", object{"bars": bars, "last": 20, "indicators": specs}).ok().at("")
			for name, spec := range specs {
				// Alone, an output is given only the bars that it asks for itself.
				for _, got := range []any{together, ask(object{name: spec})} {
					named := slices.Contains(dig(got, "meta.unsettled").([]any), any(name))
					if diff := cmp.Diff(dig(whole, name), dig(got, name), withinOneMillionth); !named && diff != "" {
						t.Errorf("%s over %v bars is neither settled nor named: %s", name, dig(got, "candles"), diff)
					}
					if named && c.long && !slices.Contains(wholeHistoryTypes, name) {
						t.Errorf("%s over %v of %d bars is named as unsettled", name, dig(got, "candles"), len(bars))
					}
				}
			}
		})
	}
}

func TestBySymbolUsesClosedBarsOnly(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "WALK.csv", barsAsCSV(randomWalk(5, 24*10+5, 3600, 50)))
	s := start(t, "TZ=America/New_York", "serve", "--data", dir)
	ask := func(symbol, timeframe, end string) reply {
		return s.tool(t, "compute", object{
			"symbol": symbol, "timeframe": timeframe, "end": end, "last": 1,
			"indicators": object{"sma": object{"length": 1}},
		})
	}
	for _, c := range [][4]string{
		{"DEMO-FX", "1h", "2024-03-15T13:00:00Z", "2024-03-15T12:00:00Z"},
		{"DEMO-FX", "1h", "2024-03-15T12:59:59Z", "2024-03-15T11:00:00Z"},
		{"demo-fx", "D1", "2024-03-15", "2024-03-15T00:00:00Z"},
		{"DEMO-FX", "1W", "2024-03-15", "2024-03-04T00:00:00Z"},
		{"DEMO-FX", "1M", "2024-02-29", "2024-02-01T00:00:00Z"},
		{"WALK", "1h", "", "2010-01-14T04:00:00Z"},
		{"WALK", "1D", "", "2010-01-13T00:00:00Z"}, // the file stops five hours into the 14th
		{"WALK", "4h", "2010-01-06T09:00", "2010-01-06T04:00:00Z"},
	} {
		got := ask(c[0], c[1], c[2]).ok()
		bar := barsOf(s.tool(t, "get_history", object{
			"symbol": c[0], "frequency": c[1], "start": c[3], "end": c[3],
		}).ok())[0]
		if got.at("meta.time.0") != float64(bar.Time) || got.at("sma.0") != bar.Close {
			t.Errorf("%v: %s, want %+v", c, got.body, bar)
		}
	}
	for _, end := range []string{"", "2999-01-01"} {
		if start := ask("DEMO-FX", "1h", end).ok().at("meta.time.0").(float64); int64(start)+3600 > time.Now().Unix() {
			t.Errorf("the bar of %v has not closed", start)
		}
	}
	ask("DEMO-FX", "1h", "2014-01-01").fails(400, "insufficient_bars", "no closed 1h bars by 2014-01-01")
	ask("DEMO-FX", "1h", "soon").fails(400, "invalid_argument", "end", "not a time")
	ask("DEMO-FX", "15M", "").fails(400, "invalid_argument", "minutes or months")
	ask("AAPL", "1D", "").fails(404, "unknown_symbol", "AAPL.csv", "--data")
	ask("WALK", "5m", "").fails(422, "unsupported", "1h bars")
	s.tool(t, "compute", `{"symbol":"WALK","timeframe":"1D","indicators":{"rsi":true}}`).fails(400,
		"insufficient_bars", "have 10")
	s.tool(t, "compute", `{"symbol":"WALK","timeframe":"1D","indicators":{"meta":{"type":"ad"}}}`).fails(400,
		"invalid_argument", "reserved")
}

func TestDefaultRepliesBySymbolAreSmall(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	requests := [][]string{{"rsi", "macd", "orderBlocks"}, tenSeries, structureOutputs}
	for _, name := range s.typesWithFewPatterns(t) {
		requests = append(requests, []string{name})
	}
	for i, types := range requests {
		asked := object{
			"symbol": []string{"DEMO-FX", "DEMO-COIN"}[i%2], "timeframe": "1h", "end": "2025-06-30",
			"indicators": atDefaults(types...),
		}
		got := s.tool(t, "compute", asked).ok()
		if len(got.body) > 10_000 || len(got.at("meta.time").([]any)) != 20 || got.at("meta.source") != "demo" {
			t.Errorf("%v: %d bytes, meta %v", types, len(got.body), got.at("meta"))
		}
		asked["last"] = 20
		uncut := s.tool(t, "compute", asked).ok()
		for _, name := range types {
			if wasCut := !cmp.Equal(got.at(name),
				uncut.at(name)); wasCut != strings.Contains(fmt.Sprint(got.at("meta.truncated")), name+" holds") {
				t.Errorf("%s cut: %t, but meta says %v", name, wasCut, got.at("meta.truncated"))
			}
		}
	}
}

func TestHistorySettlesWholeHistoryOutputs(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	asked := object{"symbol": "DEMO-FX", "timeframe": "1h", "end": "2015-12-31", "indicators": atDefaults("obv", "rsi")}
	if got := s.tool(t, "compute", asked).ok(); fmt.Sprint(got.at("candles"),
		got.at("meta.unsettled")) != "5000 [obv]" {
		t.Error(got.body)
	}
	asked["history"] = 10_000
	if got := s.tool(t, "compute", asked).ok(); fmt.Sprint(got.at("candles"), got.at("meta.unsettled")) != "8760 []" {
		t.Error(got.body)
	}
	asked["bars"] = randomWalk(1, 20, 60, 50)
	s.tool(t, "compute", asked).fails(400, "invalid_argument", "only to bars fetched by symbol")
}

func TestAnchoredVWAPFetchesBackToItsAnchor(t *testing.T) {
	t.Parallel()
	dir, bars := t.TempDir(), randomWalk(5, 12_000, 3600, 100)
	writeFile(t, dir, "WALK.csv", barsAsCSV(bars))
	s := start(t, "serve", "--data", dir)
	posted := s.post(t, "/", object{
		"bars": bars, "last": 1, "indicators": object{"a": object{"type": "anchoredVwap", "anchor": bars[100].Time}},
	}).ok().at("a.vwap.0").(float64)
	for _, spec := range []object{{}, {"symbol": "WALK"}} {
		spec["type"], spec["anchor"] = "anchoredVwap", bars[100].Time
		got := s.tool(t, "compute", object{
			"symbol": "WALK", "timeframe": "1h", "last": 1, "indicators": object{"a": spec},
		}).ok()
		if !cmp.Equal(got.at("a.vwap.0"), posted, withinOneMillionth) || fmt.Sprint(got.at("meta.unsettled")) != "[]" {
			t.Errorf("%v: got %v, want %v", spec, got.body, posted)
		}
	}
}

func TestMistakesBySymbolSayWhatWasMeant(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	ask := func(outputs object) reply {
		return s.tool(t, "compute", object{"symbol": "DEMO-FX", "timeframe": "1h", "indicators": outputs})
	}
	ask(object{"RSI": true}).fails(400, "invalid_argument", "the nearest is 'rsi'")
	ask(object{"macd": object{"period": 3}}).fails(400, "invalid_argument",
		"unknown parameters: period; macd takes fast, slow, signal")
}
