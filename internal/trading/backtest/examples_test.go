package backtest_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/backtest"
)

const ten = `"size": {"units": 10}, `

func TestWorkedTrades(t *testing.T) {
	const exits = ten + `"stop": {"percent": 2}, "target": {"percent": 3}`
	for name, test := range map[string]struct{ spec, bars, want string }{
		"a signal fills at the next open": {ten, "100 1, 101 104 100 103 3, 105 0",
			"long 10 1@101 2@105 signal 40"},
		"a reversal shares one open": {ten, "100 1, 101 2, 105 0, 102 0",
			"long 10 1@101 2@105 signal 40; short 10 2@105 open 30"},
		"the last bar's signal does nothing": {ten, "100 0, 100 1, 101 0, 103 3", "long 10 2@101 open 20"},
		"no second entry on the same side":   {ten, "100 1, 101 1, 102 1, 103 0", "long 10 1@101 open 20"},
		"a gap through the stop": {exits, "100 1, 100 0, 95 99 94 96 0",
			"long 10 1@100 2@95 stopLoss -50"},
		"a gap through the target": {exits, "100 1, 100 0, 105 106 102 104 0",
			"long 10 1@100 2@105 takeProfit 50"},
		"a stop on the entry bar":  {exits, "100 1, 100 101 97 100 0", "long 10 1@100 1@98 stopLoss -20"},
		"an entry beyond its stop": {exits, "100 1, 97 99 96 99 0", "long 10 1@97 1@97 stopLoss 0"},
		"beyond the target, then the stop": {exits, "100 1, 100 0, 104 105 97 99 0",
			"long 10 1@100 2@104 takeProfit 40"},
		"a short opens beyond its target": {exits, "100 2, 100 0, 96 103 95 99 0",
			"short 10 1@100 2@96 takeProfit 40"},
		"a signal comes before the stop": {exits, "100 1, 100 3, 99 99 90 91 0", "long 10 1@100 2@99 signal -10"},
		"a short's exits": {exits, "100 2, 100 101 97 99 2, 99 101 99 100 0",
			"short 10 1@100 1@97 takeProfit 30; short 10 2@99 2@100.98 stopLoss -19.8"},
		"a level is reached exactly": {ten + `"target": {"pips": 20}`, "0.1 1, 0.1 0.3 0.1 0.2 0",
			"long 10 1@0.1 1@0.3 takeProfit 2"},
		"a trailing stop never loosens": {ten + `"stop": {"percent": 10, "trailing": true}`,
			"100 1, 100 130 100 120 0, 110 0, 110 110 100 100 0", "long 10 1@100 3@108 stopLoss 80"},
		"a short trails too": {ten + `"stop": {"pips": 500, "trailing": true}`,
			"100 2, 100 100 90 90 0, 94 0, 94 96 94 96 0", "short 10 1@100 3@95 stopLoss 50"},
		"a stop by ATR, once it has a value": {ten + `"stop": {"atr": 1.5, "atrLength": 2}`,
			"100 101 99 100 1, 100 101 99 100 0, 100 101 99 100 1, 100 100 90 95 0", "long 10 3@100 3@97 stopLoss -30"},
		"commission on both sides": {ten + `"costs": {"commissionPct": 1}`, "100 1, 100 3, 110 0",
			"long 10 1@100 2@110 signal 79"},
		"spread, then slippage": {ten + `"costs": {"spread": 2, "slippagePct": 1}`, "99 1, 99 3, 111 0",
			"long 10 1@101 2@108.9 signal 79"},
		"the bid reaches a long's stop": {exits + `, "costs": {"spread": 1}`, "100 1, 100 103 98.5 100 0",
			"long 10 1@100.5 1@98 stopLoss -25"},
		"a target does not slip": {exits + `, "costs": {"slippagePct": 1}`, "100 1, 100 104 100 100 0",
			"long 10 1@101 1@103 takeProfit 20"},
		"an open short is marked at the ask": {ten + `"costs": {"spread": 1}`, "100 2, 100 0",
			"short 10 1@99.5 open -10"},
		"risk is sized from the fill": {`"size": {"riskPct": 1}, "stop": {"percent": 2}`, "100 1, 101 0",
			"long 333 1@101 open 0"},
		"a risk that divides exactly": {`"size": {"riskPct": 0.003}, "stop": {"pips": 30}`, "100.1 1, 100.1 0",
			"long 10 1@100.1 open 0"},
		"no risk sizing beyond the stop": {`"size": {"riskPct": 1}, "stop": {"percent": 2}`, "100 1, 97 0", ""},
		"all the equity, with its commission": {`"cash": 1000, "costs": {"commissionPct": 1}`, "9 1, 10 0",
			"long 99 1@10 open -9.9"},
		"a share of equity compounds": {`"cash": 1000, "size": {"percentEquity": 50}`, "10 1, 10 3, 20 1, 10 0",
			"long 50 1@10 2@20 signal 500; long 75 3@10 open 0"},
		"cash that just pays": {`"cash": 0.3, "size": {"units": 3}`, "0.1 1, 0.1 0",
			"long 3 1@0.1 open 0"},
		"cash that does not": {ten + `"cash": 1000`, "100 1, 101 2, 101 1, 99 0",
			"long 10 3@99 open 0"},
		"equity runs out": {ten + `"cash": 1000`, "100 2, 100 0, 210 0, 50 1, 50 0",
			"short 10 1@100 2@210 marginCall -1100"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := story(run(t, byVolume+test.spec, daily(strings.Split(test.bars, ",")...))); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestSignalsThatDisagree(t *testing.T) {
	bars := daily("100 0", "101 0", "102 0", "103 0")
	for spec, want := range map[string]string{
		`"long": {"entry": "true"}, "short": {"entry": "true"}`: "",
		`"long": {"entry": "true", "exit": "true"}`: "long 10 1@101 2@102 signal 10; " +
			"long 10 3@103 open 0",
		`"long": {"entry": "close == 100"}, "short": {"entry": "close == 102"}`: "long 10 1@101 3@103 signal 20; " +
			"short 10 3@103 open 0",
	} {
		if got := story(run(t, ten+spec, bars)); got != want {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func TestWorkedFigures(t *testing.T) {
	// The equity is 1000, 1100, 990, 990, 1188 and 1188: returns of 10%, -10%, 0, 20% and 0.
	result := run(t, byVolume+`"cash": 1000, "size": {"units": 1}`,
		daily("100 1", "100 200 100 200 0", "90 3", "90 1", "102 300 102 300 3", "300 0"))
	s := result.Summary
	if got := fmt.Sprint(result.Equity); got != "[1000 1100 990 990 1188 1188]" {
		t.Errorf("the equity is %s", got)
	}
	for what, pair := range map[string][2]float64{
		"netPnl": {s.NetPnl, 188}, "returnPct": {s.ReturnPct, 18.8}, "winRatePct": {*s.WinRatePct, 50},
		"profitFactor": {*s.ProfitFactor, 19.8},
		"expectancy":   {*s.Expectancy, 94}, "maxDrawdownPct": {s.MaxDrawdownPct, 10},
		"exposurePct":   {s.ExposurePct, 50},
		"buyAndHoldPct": {*s.BuyAndHoldPct, 200},
		"sharpe":        {*s.Sharpe, 0.04 / math.Sqrt(0.052/4) * math.Sqrt(365.25)},
		"sortino":       {*s.Sortino, 0.04 / math.Sqrt(0.01/5) * math.Sqrt(365.25)},
	} {
		near(t, what, pair[0], pair[1], 1e-12)
	}
}

func TestUndefinedRatiosAreNull(t *testing.T) {
	for bars, nulls := range map[string]string{
		"100 0, 101 0, 102 0":        "calmar winRatePct profitFactor expectancy sharpe sortino",
		"100 1, 101 3, 102 0":        "calmar profitFactor sortino",
		"100 2, 100 0, 300 0, 300 0": "cagrPct calmar sharpe sortino",
	} {
		text, err := json.Marshal(run(t, byVolume, daily(strings.Split(bars, ",")...)).Summary.Performance)
		if err != nil || strings.Count(string(text), "null") != len(strings.Fields(nulls)) {
			t.Errorf("%s: %s, %v; want null for just %s", bars, text, err, nulls)
		}
		for name := range strings.FieldsSeq(nulls) {
			if !strings.Contains(string(text), `"`+name+`":null`) {
				t.Errorf("%s: %s is not null in %s", bars, name, text)
			}
		}
	}
}

func wantNote(t *testing.T, result *backtest.Result, want string) {
	t.Helper()
	if notes := strings.Join(result.Notes, " "); !strings.Contains(notes, want) {
		t.Errorf("the notes are %q, want %q", notes, want)
	}
}

func TestLeverageAndSkippedEntries(t *testing.T) {
	input := daily("100 1", "101 1", "100 0")
	input.Markets[0].Instrument.Leverage = decimal.NewFromInt(10)
	result := run(t, byVolume+ten+`"cash": 100`, input)
	if got := story(result); got != "long 10 2@100 open 0" || result.Summary.SkippedEntries != 1 {
		t.Errorf("got %q with %d skipped", got, result.Summary.SkippedEntries)
	}
	wantNote(t, result, "could not pay for them: 1")
}

func TestTheStopWinsTiesAndTheyAreCounted(t *testing.T) {
	result := run(t, byVolume+ten+`"stop": {"percent": 2}, "target": {"percent": 3}`,
		daily("100 1", "100 104 97 100 1", "100 102 97 100 0"))
	if got := story(result); got != "long 10 1@100 1@98 stopLoss -20; long 10 2@100 2@98 stopLoss -20" ||
		result.Summary.BothTouched != 1 {
		t.Errorf("got %q with %d ties", got, result.Summary.BothTouched)
	}
}

func TestWarmUpBarsNeitherTradeNorCount(t *testing.T) {
	input := daily("50 1", "60 0", "100 1", "100 0", "110 0")
	input.Markets[0].First = 2
	result := run(t, byVolume+ten, input)
	if got := story(result); got != "long 10 3@100 open 100" || result.Summary.Bars != 3 ||
		*result.Summary.BuyAndHoldPct != 10 || len(result.Equity) != 3 {
		t.Errorf("got %q and %+v", got, result.Summary)
	}
}

const oversold = `"indicators": {"rsi": true}, "long": {"entry": "rsi < 30", "exit": "rsi > 70"}, ` + ten

func TestUnsettledValuesAreFlaggedAndWarmUpCuresThem(t *testing.T) {
	spec, _ := decode(oversold)
	needs, err := backtest.Check(spec)
	if err != nil {
		t.Fatal(err)
	}
	bars := walk(1, 3000)
	wantNote(t, run(t, oversold, stock(bars)), "had not settled")

	long, short := stock(bars), stock(bars.Slice(2000-needs.WarmUp, 3000))
	long.Markets[0].First, short.Markets[0].First = 2000, needs.WarmUp
	a, b := run(t, oversold, long), run(t, oversold, short)
	if story(a) != story(b) || len(a.Trades) == 0 || hasNote(b, "bars tested") {
		t.Errorf("got %q with the notes %q, want %q", story(b), b.Notes, story(a))
	}
}

func TestWhatPlayedNoPartGetsANote(t *testing.T) {
	const channel = `"indicators": {"d": {"type": "donchian"}}, `
	for spec, want := range map[string]string{
		channel + `"long": {"entry": "close > d.upper"}`: "long.entry never held on the " +
			"bars tested. d.upper includes the bar itself",
		channel + `"short": {"entry": "volume > 0 and crossunder(low, d.lower)"}`: "write d.lower[1]",
		`"long": {"entry": "true", "exit": "lowest(low, 5) > close"}`:             "write lowest(low, 5)[1]",
		`"long": {"entry": "true", "exit": "close < 0"}`:                          "long.exit never held",
		channel + `"long": {"entry": "true"}`:                                     "they had no effect: d.",
		channel + `"long": {"entry": "close > d.upper[1]", "exit": "close < d.lower[1]"}, "stop": {"percent": 50},
			"sweep": {"d.length": [5, 10], "stop.percent": [50, 60]}`: "changed no result: stop.percent.",
	} {
		wantNote(t, run(t, ten+spec, stock(walk(1, 300))), want)
	}
}

func TestRSIIsWilders(t *testing.T) {
	// Over 2 bars, moves of +2, +2, -1 and -1 smooth to gains of 0.5 and losses of 0.75: 40. Plain means give 0.
	spec := ten + `"indicators": {"rsi": {"length": 2}}, "long": {"entry": "abs(rsi - 40) < 0.001"}`
	if got := story(run(t, spec, daily("10 0", "12 0", "14 0", "13 0", "12 0", "12 0"))); got != "long 10 5@12 open 0" {
		t.Errorf("got %q", got)
	}
}

func TestTheRulesThatRanAreEchoed(t *testing.T) {
	result := run(t, oversold+`"stop": {"atr": 2}`, stock(walk(1, 100)))
	const want = `{"indicators":{"rsi":{"type":"rsi","length":14}},"long":{"entry":"rsi \u003c 30","exit":"rsi ` +
		`\u003e 70"},` +
		`"stop":{"atr":2,"atrLength":14},"size":{"units":10},"cash":100000}`
	if text, err := json.Marshal(result.Rules); string(text) != want {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestRefusals(t *testing.T) {
	input := stock(walk(1, 100))
	input.Markets[0].Instrument.Pip = decimal.Zero
	const cross = averages + longCross
	for spec, want := range map[string]string{
		cross + `"stop": {"pips": 20}`: "stop.pips: the pip of ABC is unknown",
		cross +
			`"stop": {"percent": 2, "atr": 1}`: "stop: stop takes exactly one",
		cross + `"stop": {"percent": 100}`:                   "stop.percent: stop.percent must be below 100",
		cross + `"target": {"percent": 2, "trailing": true}`: "target.trailing: unknown argument",
		cross + `"size": {"riskPct": 1}`:                     "size.riskPct: size.riskPct is the loss at the stop",
		cross +
			`"size": {}`: "size: size takes exactly one",
		cross + `"cash": 0`:               "cash: cash must be above 0",
		cross + `"costs": {"spread": -1}`: "costs.spread: costs.spread must be at least 0",
		cross + `"rankBy": "netPnl"`:      "rankBy: rankBy applies only to a sweep",
		cross +
			`"leaders": 3`: "leaders: leaders applies only to a sweep",
		cross + `"minTrades": 3`:  "minTrades: minTrades applies only to a sweep",
		cross + `"holdoutPct": 1`: "holdoutPct: holding out 1% leaves",
		cross +
			`"rankBy": "luck"`: "rankBy: rankBy must be one of",
		cross + `"sweep": {"fast.lenght": [5]}`: "the nearest is fast.length",
		cross +
			`"sweep": {"stop.percent": [5]}`: "no such setting; it has cash, costs.commissionPct",
		cross + `"sweep": {"fast.length": []}`:                              "at least one value",
		cross + `"sweep": {"fast.length": [5], "fast.length": [6]}`:         "already in the sweep",
		cross + `"sweep": {"fast.length": [0.5]}`:                           "no combination of the sweep can run",
		cross + `"sweep": {"costs.spread": [1, -1]}`:                        "costs.spread must be at least 0",
		cross + `"sweep": {"fast.length": {"from": 5, "to": 6, "step": 0}}`: "step above 0",
		cross +
			`"sweep": {"fast.length": {"from": 1, "to": 1e30}}`: "limit of 10000 combinations",
		cross + `"sweep": {"slow.length": [80]}`: "holdoutPct: holding out 25% leaves 75 bars",
		cross + `"sweep": {"slow.length": [99]}`: "data: the rules need at least 101 bars",
		averages +
			`"long": {"entry": "fast > 1"}, "sweep": {"slow.length": [5]}`: "no rule reads that indicator",
		averages + `"short": {"entry": "fast > 1", "exit": "slwo > 1"}`: "short.exit: short.exit, at position 1",

		`"indicators": {"macdd": true}, "long": {"entry": "true"}`:                        "the nearest is macd",
		`"indicators": {"rsi": 14}, "long": {"entry": "true"}`:                            "must be true or an object",
		`"indicators": {"swingLevels": true}, "long": {"entry": "swingLevels.level > 1"}`: "it repaints",
		averages: "long: give long or short",
		cross + `"sweep": {"fast.length": {"from": 1, "to": 101}, ` +
			`"slow.length": {"from": 1, "to": 100}}`: "limit of 10000 combinations",
	} {
		if _, err := try(spec, input); err == nil || !strings.Contains(api.AsError(err).Field+": "+err.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
}
