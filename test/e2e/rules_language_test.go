package e2e

import (
	"strings"
	"testing"
)

// From Monday 2010-01-04, A closes at 1, 2… 16, and B at twice that. Every bar's volume is 100.
func startWithTwoSymbols(t *testing.T) *server {
	dir := t.TempDir()
	var a, b []float64
	for day := 1.0; day <= 16; day++ {
		a, b = append(a, day), append(b, 2*day)
	}
	writeFile(t, dir, "A.csv", dailyCloses(a...))
	writeFile(t, dir, "B.csv", dailyCloses(b...))
	return start(t, "serve", "--data", dir)
}

func TestIndicatorsOfOtherValuesSymbolsAndTimeframes(t *testing.T) {
	t.Parallel()
	s := startWithTwoSymbols(t)
	outputs := object{
		"week": object{"type": "series", "timeframe": "1W"}, "b": object{"type": "series", "symbol": "B"},
		"mean": object{"type": "sma", "length": 2, "symbol": "B", "timeframe": "1W"},
		"gap":  object{"type": "sma", "length": 2, "source": strings.Repeat("0 + ", 30) + "b - close"},
	}
	got := s.tool(t, "compute", object{"symbol": "A", "timeframe": "1D", "last": 4, "indicators": outputs}).ok()
	hasValues(t, got.at(""), object{"mean.0": nil, "mean.1": 21.0})
	got.shows(object{"week": []any{7, 14, 14, 14}, "b": []any{26, 28, 30, 32}, "gap": []any{12.5, 13.5, 14.5, 15.5}})

	scan := object{
		"symbols": "A,B", "indicators": outputs, "params": object{"n": 2}, "rankBy": "sum(close, n)",
		"rule": "close > week and gap > 0 and weekday == 2 and sma(volume, n) == 100",
	}
	hasValues(t, s.tool(t, "scan_market", scan).ok().at(""), object{
		"judged": 2.0, "matchCount": 1.0, "matches.0.symbol": "A", "matches.0.score": 31.0,
		"matches.0.values.mean": 21.0, "matches.0.values.sma(volume, n)": 100.0,
	})
	scan["end"] = "2010-01-12"
	hasValues(t, s.tool(t, "scan_market", scan).ok().at("matches.0"), object{"values.week": 7.0, "values.b": 18.0})

	caption := s.caption(t, object{"symbol": "A", "timeframe": "1D", "indicators": outputs})
	contains(t, caption, "close 1W 14", "SMA 2 B 1W 21")

	for words, spec := range map[string]object{
		"NOPE": {"symbol": "NOPE"}, "shorter than": {"timeframe": "1h"}, "nearest is close": {"source": "clsoe"},
		"needs 50 1W bars of A and has 2": {"timeframe": "1W"}, "needs 52 bars and has 16": {"source": "close[2]"},
	} {
		refused := s.tool(t, "compute", object{"symbol": "A", "timeframe": "1D", "indicators": object{"sma": spec}})
		contains(t, refused.body, words, `"error"`)
	}
	posted := object{"bars": randomWalk(1, 60, 86400, 100), "indicators": object{"series": true}}
	contains(t, s.post(t, "/", posted).body, "unknown indicator type")
}

func TestAScanReadsSnapshotsAndTheFormingBar(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	bars := randomWalk(3, 24*40+5, 3600, 100) // the last day has only five hours
	writeFile(t, dir, "WALK.csv", barsAsCSV(bars))
	s := start(t, "serve", "--data", dir)

	level := s.tool(t, "compute", `{"symbol": "WALK", "timeframe": "1h", "indicators": {"srLevels": true}}`).ok()
	rule := "sr." + level.at("srLevels.0.type").(string) + ".distancePct < 100"
	hasValues(t, s.tool(t, "scan_market", object{
		"timeframe": "1h", "rule": rule, "rankBy": "sr.level", "indicators": object{"sr": object{"type": "srLevels"}},
	}).ok().at(""), object{"matches.0.score": level.at("srLevels.0.level")})

	hasValues(t, s.tool(t, "scan_market", object{}).ok().at("matches.0"), object{
		"close": bars[len(bars)-6].Close, "forming": nil,
	})
	forming := s.tool(t, "scan_market", object{"includeForming": true}).ok()
	hasValues(t, forming.at("matches.0"), object{"close": bars[len(bars)-1].Close, "forming": true})
	contains(t, asJSON(t, forming.at("warnings")), "Unfinished bars")
}

func TestADailyBarWithTradingAfterHoursIsNotSeenUntilItsDayEnds(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	bars := randomWalk(4, 24*4, 3600, 100) // around the clock, from Monday 00:00 UTC
	writeFile(t, dir, "LATE.csv", barsAsCSV(bars))
	config := writeFile(t, t.TempDir(), "config.yaml", `instruments: {LATE: {timezone: UTC, session: "00:00-16:00"}}`)
	s := start(t, "serve", "--data", dir, "--config", config)
	got := s.tool(t, "compute", object{
		"symbol": "LATE", "timeframe": "1h", "last": 34,
		"indicators": object{"day": object{"type": "series", "timeframe": "1D"}},
	}).ok()
	// These are Wednesday's bars from 15:00, 22:00 and 23:00.
	hasValues(t, got.at(""), object{"day.1": bars[47].Close, "day.8": bars[47].Close, "day.9": bars[71].Close})
}
