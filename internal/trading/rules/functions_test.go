package rules_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/rules"
)

func TestWorkedNumbers(t *testing.T) {
	scope := must(rules.NewScope(rules.Declarations{
		Params: map[string]float64{"n": 2, "hour": 7},
		Indicators: specs(`{"twice": {"type": "series", "source": "2 * mean"}, "mean": {"type": "sma", "length": "n"},
			"low": {"type": "series", "source": "low - 10"}, "sma": true,
			"band": {"type": "donchian", "length": 2, "source": "close * 2"}}`),
	}))
	market := rules.NewMarket("X", closing(2, 4, 4, 10, 6, 8), daily, nil) // the volumes are 0 1 2 0 1 2
	const gap = "iff(close == 10, 1 / 0, close)"
	for text, want := range map[string]string{
		"sum(close, 3)":                        "- - 10 18 20 24",
		"stddev(close, 2)":                     "- 1 0 3 2 1",
		"zscore(close, 2)":                     "- 1 - 1 -1 1",
		"correl(close, volume, 3)":             "- - 0.866 -0.866 -0.982 -0.5",
		"sqrt(close - 4)":                      "- 0 0 2.449 1.414 2",
		"log(volume)":                          "- 0 0.6931 - 0 0.6931",
		"count(close > close[1], 2)":           "- - 1 1 1 1",
		"barsSince(close == 4)":                "- 0 0 1 2 3",
		"barsSince(close / volume == 4)":       "- 0 1 2 3 0",
		"valueWhen(volume == 1, high)":         "- 5 5 5 7 7",
		"iff(close > close[1], 1, 1 / volume)": "- 1 0.5 1 1 1",
		"sma(volume, 2)":                       "- 0.5 1.5 1 0.5 1.5",
		"sma(2)":                               "- 3 4 7 8 7",
		"sma(5, n)":                            "- 5 5 5 5 5",
		"sma(sma(close, n), n)":                "- - 3.5 5.5 7.5 7.5",
		"ema(close[2], 3)":                     "- - - - 3.333 6.667", // seeded with the first three values that exist
		"sma(" + gap + ", 2)":                  "- 3 4 - - 7",
		"ema(" + gap + ", 3)":                  "- - 3.333 - 4.667 6.333",
		"bbands(close, 2, 3, 0).upper":         "- 6 4 16 14 10",
		"donchian(2).upper[1]":                 "- - 5 5 11 11",
		"close[n] + close[n - 1] * hour":       "- - 30 32 74 52",
		"highest(close, 0.1 * 30)":             "- - 4 10 10 10",
		"twice":                                "- 6 8 14 16 14",
		"low":                                  "-9 -7 -7 -1 -5 -3",
		"band.lower":                           "- 4 8 8 12 12",
	} {
		if got := printed(valuesOf(market, must(scope.Number("x", text)))); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	if twice := must(scope.Number("x", "twice")); !twice.Reads("mean") || !twice.Reads("n") || twice.Reads("band") {
		t.Error("twice reads mean, and through it n, and nothing else")
	}
}

func TestWindowsKeepSmallMovesAtAHighPriceAndForgetAHugeValue(t *testing.T) {
	market := rules.NewMarket("X", closing(1e30, 1e9+1, 1e9+2, 1e9+3, 1e9+4, 1e9+5), daily, nil)
	for text, want := range map[string]float64{
		"stddev(close, 3)": math.Sqrt(2.0 / 3), "zscore(close, 3)": math.Sqrt(1.5), "correl(close, -close, 3)": -1,
		"sum(close, 3) - 3 * close": -3, "stddev(close * 0.1 / close, 3)": 0,
		"zscore(close * 0.1 / close, 3)": math.NaN(),
	} {
		for _, got := range valuesOf(market, must(outputs.Number("x", text)))[3:] {
			if !near(got, want) {
				t.Errorf("%s: got %v, want %v", text, got, want)
			}
		}
	}
}

func TestTheClockIsTheMarkets(t *testing.T) {
	const all = "iff(%s, 1, 0)"
	for _, c := range []struct {
		market    string
		timeframe api.Timeframe
		start     string
		rule      string
	}{
		{"XNYS", hourly, "2024-03-08T14:30:00Z", "hour == 9 and minute == 30 and weekday == 5"},
		{"XNYS", hourly, "2024-03-11T13:30:00Z", "hour == 9 and minute == 30 and weekday == 1"}, // in summer time
		{"XASX", hourly, "2023-12-31T23:00:00Z", "hour == 10 and day == 1 and month == 1"},
		{"24/7", hourly, "2024-03-10T23:00:00Z", "hour == 23 and weekday == 7"},
		{"XNYS", daily, "2024-04-01", "hour == 0 and weekday == 1 and day == 1 and month == 4"},
		{"XTKS", daily, "2024-03-31T15:00:00Z", "weekday == 1 and day == 1 and month == 4"},
	} {
		market := rules.NewMarket("X", barsAt(c.start), c.timeframe, exchange(c.market))
		if got := valuesOf(market, must(outputs.Number("x", fmt.Sprintf(all, c.rule)))); got[0] != 1 {
			t.Errorf("%+v does not hold", c)
		}
	}
}

func TestPositionRules(t *testing.T) {
	scope := must(rules.NewScope(rules.Declarations{Position: true, Params: map[string]float64{"days": 3}}))
	e := on(rules.NewMarket("X", closing(10, 12, 11), daily, nil))
	held := &rules.PositionState{
		BarsHeld: 3, EntryPrice: 10, HighestSinceEntry: 13, LowestSinceEntry: 9, Entries: 2, TradesToday: 1,
	}
	for text, want := range map[string][2]bool{ // while held, and while flat
		"barsHeld >= days": {true, false}, "entries == 2 and tradesToday == 1": {true, false},
		"close > entryPrice": {true, false}, "not (close < entryPrice)": {true, false},
		"close < highestSinceEntry - atr(1) / 2":            {true, false},
		"sma(close, 2) > entryPrice * 2 or tradesToday < 1": {false, true},
		"lowestSinceEntry == lowest(low, 3)":                {true, false},
	} {
		rule := must(scope.Condition("exit", text))
		bound := e.Bind(rule).Clone()
		e.Release(0)
		e.Values(must(scope.Number("x", "sma(-close, 2) * 2 - sum(high, 1)"))) // it overwrites what was released
		got := [2]bool{bound.Holds(2, held), bound.Holds(2, &rules.PositionState{})}
		if got != want || !rule.ReadsPosition() {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
		if allocations := testing.AllocsPerRun(10, func() { bound.Holds(2, new(*held)) }); allocations > 0 {
			t.Errorf("%s allocates %v times", text, allocations)
		}
	}
	for _, text := range []string{
		"highest(barsHeld, 3) > 1", "entryPrice[1] > 1", "(close > entryPrice)[1]", "crossunder(close, entryPrice)",
		"sma(close - entryPrice, 2) > 1", "barsSince(entries > 1) > 1", "valueWhen(true, entryPrice) > 1",
		"close[barsHeld] > 1", "sma(barsHeld) > 1", "atr(barsHeld) > 1",
	} {
		_, err := scope.Condition("exit", text)
		if err == nil || !strings.Contains(err.Error(), "is not supported") &&
			!strings.Contains(err.Error(), "no series") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

// eachSeries visits each series of each type that has any, as the field to write after its name.
func eachSeries(visit func(indicator indicators.Indicator, column int, field string)) {
	for _, name := range indicators.Types() {
		if name == "correl" || name == "stddev" { // the language has functions of these names
			continue
		}
		indicator := must(indicators.New(name))
		if indicator.Shape == indicators.Series {
			visit(indicator, 0, "")
		}
		for column, field := range indicator.Fields {
			if (indicator.Shape == indicators.Group || indicator.Shape == indicators.Rows) && !field.LooksAhead {
				visit(indicator, column, "."+strings.TrimSuffix(field.Name, "%"))
			}
		}
	}
}

func TestEveryDeclaredSeriesIsAFunction(t *testing.T) {
	t.Parallel()
	bars, sameCloses := randomWalk(1, 300, api.Hour), randomWalk(2, 300, api.Hour)
	sameCloses.Close = bars.Close
	ofHighs := bars.Slice(5, 300)
	ofHighs.Close = bars.High[:295]
	market, readsMore := rules.NewMarket("X", bars, hourly, nil), map[string]bool{}
	eachSeries(func(indicator indicators.Indicator, column int, field string) {
		computed := func(bars indicators.Bars) []float64 {
			return indicator.Compute(indicators.NewFrameWithoutPlaceholders(bars)).Columns[column][200:]
		}
		check := func(text string, want []float64) {
			if got := valuesOf(market, must(outputs.Number("x", text))); !slices.EqualFunc(got[300-len(want):], want,
				near) {
				t.Errorf("%s differs from the indicator", text)
			}
		}
		check(indicator.Type+"()"+field, computed(bars))
		if indicator.OneSeries {
			check(indicator.Type+"(high[5])"+field, computed(ofHighs))
		}
		readsMore[indicator.Type] = readsMore[indicator.Type] ||
			indicator.Category == indicators.Pattern || // a rare one shows nothing on these bars
			!slices.EqualFunc(computed(bars), computed(sameCloses), near)
	})
	for name, more := range readsMore {
		if must(indicators.New(name)).OneSeries == more {
			t.Errorf("%s: OneSeries must be %v", name, !more)
		}
	}
}

func TestSnapshotsAreReadAtTheLastBar(t *testing.T) {
	t.Parallel()
	bars := randomWalk(3, 600, api.Hour)
	e, scope := on(rules.NewMarket("X", bars, hourly, nil)), must(rules.NewScope(rules.Declarations{Snapshots: true}))
	snapshot := func(name string) any { return must(indicators.New(name)).Compute(indicators.NewFrame(bars)).Snapshot }
	levels, swings := snapshot("srLevels").([]indicators.TestedLevel), snapshot("swingLevels").([]indicators.SwingLevel)
	other := slices.IndexFunc(levels, func(l indicators.TestedLevel) bool { return l.Type != levels[0].Type })
	for text, want := range map[string]float64{
		"srLevels().level": levels[0].Level, "srLevels()." + levels[other].Type +
			".touches": float64(levels[other].Touches),
		"swingLevels().level": swings[len(swings)-1].Level, "price() - close": 0,
		"levels().sma50": *snapshot("levels").(indicators.LevelsSummary).SMA50,
		`iff(position().sma50 == "above", 1, -1) * (close - sma(50)) / abs(close - sma(50))`: 1,
	} {
		if got := e.Last(must(scope.Number("x", text))).Number; !near(got, want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
	for text, want := range map[string]string{
		"srLevels().level[1] > 0": "only at the last bar", "crossover(close, levels().vwap)": "only at the last bar",
		"sma(price(), 3) > 0": "only at the last bar", "srLevels().suport.level > 0": "resistance, support",
		`slope().sma50 == "above"`: "one of up, down", "srLevels().type > 0": `== "resistance"`,
		`levels().atr == "up"`: "is a number",
	} {
		if _, err := scope.Condition("rule", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	for _, name := range indicators.Types() {
		indicator := must(indicators.New(name))
		for _, field := range indicator.Fields {
			if indicator.Shape != indicators.List && indicator.Shape != indicators.Snapshot {
				break
			}
			text := name + "()." + field.Name + " > 0"
			if labels := field.Labels(); len(labels) > 0 {
				text = fmt.Sprintf("%s().%s == %q", name, field.Name, labels[0])
			}
			// A block that price has not come back to has no time for that.
			reading := e.Last(must(scope.Condition("rule", text)))
			if reading.Unknown != "" && !strings.HasPrefix(field.Name, "mitigated") {
				t.Errorf("%s: %s", text, reading.Unknown)
			}
		}
	}
}

func TestBarsSinceAsksForEarlierBarsUntilItsConditionHasHeld(t *testing.T) {
	e := on(rules.NewMarket("X", closing(9, 1, 5, 1, 1), daily, calendar.UTC))
	for text, want := range map[string]bool{
		"barsSince(close == 5)": false, "barsSince(close == 7)": true, "barsSince(close == 5)[3]": true,
		"sma(valueWhen(close == 5, low), 3)": false, "sma(valueWhen(close == 5, low), 4)": true,
		"barsSince(ema(close, 2) > 3)": true, // it held, but before the average had settled
	} {
		if got := e.Last(must(outputs.Number("x", text))).NeedsEarlierBars; got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestSourcesCannotMultiplyPastTheLimits(t *testing.T) {
	doubling, feeds, windows := []string{`"s0": {"type": "series"}`}, []string{}, []string{}
	for i := 1; i < 60; i++ {
		doubling = append(doubling, fmt.Sprintf(`"s%d": {"type": "series", "source": "s%d + s%[2]d"}`, i, i-1))
		feeds = append(feeds, fmt.Sprintf(`"s%d": {"type": "series", "symbol": "S%[1]d"}`, i))
		windows = append(windows, fmt.Sprintf(`"s%d": {"type": "bbands", "length": %[1]d}`, i))
	}
	for want, declared := range map[string][]string{
		"limit of 4000 operations": doubling, "limit of 32": feeds, "limit of 512 MiB": windows,
		"too much work": {`"alma": {"length": 10000}`},
	} {
		scope, err := declare("{" + strings.Join(declared, ",") + "}")
		if err == nil {
			var all []*rules.Rule
			for _, output := range scope.Outputs {
				all = append(all, output.Rules()...)
			}
			err = new(rules.NeedsOf(daily, all...)).Check(1_000_000)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFunctionsOfOneNumber(t *testing.T) {
	market := rules.NewMarket("X", closing(0.5), daily, nil)
	for text, want := range map[string]float64{
		"exp(close)": 1.648721, "log10(close)": -0.301030, "floor(-close)": -1, "ceil(close)": 1,
		"floor(close * 0.58 * 100)": 29, "sin(close)": 0.479426, "cos(close)": 0.877583, "tan(close)": 0.546302,
		"asin(close)": 0.523599, "acos(close)": 1.047198, "atan(close)": 0.463648, "sinh(close)": 0.521095,
		"cosh(close)": 1.127626, "tanh(close)": 0.462117,
	} {
		if got := valuesOf(market, must(outputs.Number("x", text)))[0]; !(got > want-1e-6 && got < want+1e-6) {
			t.Errorf("%s is %v, want %v", text, got, want)
		}
	}
}
