package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/rules"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func declare(text string) (*rules.Scope, error) {
	var specs api.OutputSpecs
	if err := specs.UnmarshalJSON([]byte(text)); err != nil {
		return nil, err
	}
	return rules.NewScope(rules.Declarations{Indicators: specs})
}

var outputs = must(declare(
	`{"fast": {"type": "sma", "length": 2}, "slow": {"type": "sma", "length": 3}, "macd": true, "ichimoku": true, ` +
		`"fvg": true, "psar": true}`))

func closing(prices ...float64) (bars indicators.Bars) {
	for i, price := range prices {
		bars.Append(indicators.Bar{Time: int64(i) * api.Day, Open: price, High: price +
			1, Low: price - 1, Close: price, Volume: float64(i % 3)})
	}
	return bars
}

func evaluator(bars indicators.Bars, barSeconds int64) *rules.Evaluator {
	e := rules.NewEvaluator()
	e.Reset(rules.NewMarket("X", bars, api.Timeframe{Seconds: barSeconds}, nil))
	return e
}

// signals marks each bar at which the rule holds with x.
func signals(t *testing.T, bars indicators.Bars, text string) string {
	rule, err := outputs.Condition("rule", text)
	if err != nil {
		t.Fatal(err)
	}
	marks, bits := []byte(strings.Repeat(".", bars.Len())), evaluator(bars, api.Day).Signals(rule)
	for bar := bits.Next(0, len(marks)); bar < len(marks); bar = bits.Next(bar+1, len(marks)) {
		marks[bar] = 'x'
	}
	return string(marks)
}

func TestWorkedConditions(t *testing.T) {
	bars := closing(1, 3, 2, 3, 5, 1, 4)
	for text, want := range map[string]string{
		"close > close[1]":              ".x.xx.x",
		"not (close > close[1])":        "..x..x.",
		"crossover(close, 3)":           "....x.x", // 2, 3, 5 crosses through a tie
		"crossunder(close, 2.5)":        "..x..x.",
		"not crossover(close, 3)":       ".xxx.x.",
		"not (slow > 0 and false)":      "xxxxxxx",
		"not (slow > 0 and true)":       ".......",
		"not (slow < 0 or false)":       "..xxxxx",
		"slow > 0 or close == 1":        "x.xxxxx",
		"crossunder(close, 3)":          ".....x.",
		"crossunder(close, 3)[1]":       "......x",
		"close == highest(close, 3)":    "...xx..",
		"close > highest(close, 3)[1]":  "....x..",
		"low <= lowest(low, 2)":         "..x..x.",
		"2 <= close < 4":                ".xxx...",
		"slow > 0 or true":              "xxxxxxx",
		"not (macd.hist > 1000)":        ".......",
		"close / volume != 0":           ".xx.xx.",
		"-close + 2 * 3 >= abs(0 - 3)":  "xxxx.x.",
		"max(close, 2) == min(3, high)": "xx.x.x.",
		"close[100] > 0":                ".......",
		"highest(close, 100) > 0":       ".......",
	} {
		if got := signals(t, bars, text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestACrossCountsThroughATieOfAnyLength(t *testing.T) {
	for _, ties := range []int{0, 1, 62, 63, 64, 200} {
		for _, c := range []struct {
			rule          string
			before, after float64
			want          string
		}{
			{"crossover(close, 5)", 4, 6, "x"}, {"crossunder(close, 5)", 6, 4, "x"},
			{"crossover(close, 5)", 6, 6, "."}, {"crossunder(close, 5)", 4, 4, "."}, {"crossover(close, 5)", 5, 6, "."},
		} {
			bars := closing(slices.Concat([]float64{c.before}, slices.Repeat([]float64{5}, ties),
				[]float64{c.after})...)
			if got, want := signals(t, bars, c.rule), strings.Repeat(".", ties+1)+c.want; got != want {
				t.Errorf("%+v with %d ties: got %s", c, ties, got)
			}
		}
	}
}

func TestPlaceholdersHaveNoValue(t *testing.T) {
	declared := must(declare(`{"s": {"type": "sessions", "session": "Custom", "startTime": "01:00", "endTime": "03:00"},
		"p": {"type": "previousHighLow", "timeFrame": "1W"}, "r": {"type": "retracements"},
		"k": {"type": "stoch", "k": 2, "smoothK": 1, "d": 1}}`))
	var bars indicators.Bars
	for hour, price := range append(slices.Repeat([]float64{5}, 72), 5, 7, 6, 9, 9, 8) { // from a Thursday
		bars.Append(indicators.Bar{Time: int64(hour) * 3600, Open: price, High: price, Low: price, Close: price})
	}
	for text, want := range map[string]string{
		"s.High": "[NaN 7 7 NaN NaN NaN]", "s.Low": "[NaN 7 6 NaN NaN NaN]", "s.Active": "[0 1 1 0 0 0]",
		"highest(s.High, 3)": "[NaN 7 7 7 7 NaN]", "lowest(s.Low, 3)": "[NaN 7 6 6 6 NaN]",
		"p.BrokenHigh": "[NaN NaN NaN NaN NaN NaN]", "k.k": "[NaN 100 0 100 NaN 0]",
	} {
		var got []float64
		for count := 73; count <= bars.Len(); count++ {
			rule := must(declared.Number("x", text))
			got = append(got, evaluator(bars.Slice(0, count), 3600).Last(rule).Number)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", text, got, want)
		}
	}
	noLeg := closing(slices.Repeat([]float64{5}, 200)...)
	for text, missing := range map[string]bool{
		"r.Direction == 0": false, "r.CurrentRetracement < 50": true, "r.DeepestRetracement < 50": true,
	} {
		reading := evaluator(noLeg, api.Day).Last(must(declared.Condition("x", text)))
		if reading.Holds == missing || (reading.Unknown != "") != missing {
			t.Errorf("%s: got %+v", text, reading)
		}
	}
}

func TestOnlyAnImpossibleBreakoutGetsAHint(t *testing.T) {
	declared := must(declare(`{"d": {"type": "donchian"}, "s": {"type": "sessions"}}`))
	for text, hinted := range map[string]bool{
		"close > d.upper": true, "s.Low > close": true, "close > highest(close, 5)": true,
		"close < d.upper": false, "close > d.upper[1]": false, "crossover(close, d.lower)": false,
		"high > highest(close, 5)": false, "close >= d.upper": false, "volume > d.upper": false,
	} {
		if hint := must(declared.Condition("rule", text)).Hint(); (hint != "") != hinted {
			t.Errorf("%s: got %q", text, hint)
		}
	}
}

func TestFloatNoiseIsATie(t *testing.T) {
	for text, want := range map[string]string{
		"0.1 + 0.2 == close": "x", "0.1 + 0.2 > close": ".", "0.1 + 0.2 - close > 0": ".", "close + 1e-13 > close": "x",
	} {
		if got := signals(t, closing(0.3), text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"sma(close, volume) > 1":   "varies from bar to bar is not supported; write sma(x, length)",
		"atr(close, 14) > 1":       "takes no series; write atr(length)",
		"sma(close, 2, 3) > 1":     "too many arguments",
		"sma(close, 2.5) > 1":      "length must be a positive integer",
		"sma(close, 100001) > 1":   "limit of 100000",
		"macd(26, 12).hist > 1":    "fast must be less than slow",
		"macd() > 1":               "name one of macd().macd",
		"rsi().value > 1":          "one series, and has no fields",
		"ichimoku().chikou > 1":    "looks ahead",
		"srLevels().level > 1":     "it repaints",
		"sma(close, length=2) > 1": "without names",
		"fast(2) > 1":              "fast is not a function",
		"count(close, 3) > 1":      "where a condition is needed",
		"iff(true, 1, true) > 1":   "where a number is needed",
		"barsHeld > 1":             "there is none here",
		"barsSinceEntry > 1":       "it is not supported",
		"zigzag() > 1":             "it is not supported",
		"close[1 / 0] > 1":         "a whole number from 0",
		"close > slwo": `position 9 of "close > slwo": unknown name "slwo"; the ` +
			`nearest is slow`,
		"macd.histo > 0": "the nearest is macd.hist",
		"year > 9": `"year"; it is not supported or not declared: the names here ` +
			`are open, high`,
		"median(close, 2) > 0": "it is not supported: the functions are abs",
		"Close > 0":            "the nearest is close",
		"macd > 0":             "name one of macd.macd, macd.signal, macd.hist",
		"rsi < 30":             `add {"rsi": true} to indicators`,
		"true and crosover(fast, slow)": "position 10 of \"true and crosover(fast, slow)\": " +
			"unknown function \"crosover\"; the nearest is crossover",
		"crossover(fast)":                       "takes 2, not 1",
		"close > ichimoku.chikou":               "looks ahead",
		"close[-1] > close":                     "would look ahead",
		"close > fvg.top":                       "it repaints",
		"fvg[0].top > 1":                        "a field must directly follow its output's name",
		"highest(close, 0) > 1":                 "a whole number from 1",
		"close[volume] > 1":                     "a whole number from 0",
		"close":                                 "where a condition is needed",
		"(close > 1) + 1 > 0":                   "where a number is needed",
		"not close > open":                      "use parentheses",
		"close % 2 == 0":                        "no operator %",
		`close == "a"`:                          "a rule has only",
		"close.max(1) > 1":                      "a rule has only",
		"close > > 1":                           "position 9",
		"close = 1":                             "position 7",
		"close > 1 AND open > 1":                "; write and",
		"close = open":                          "; write ==",
		"":                                      "unexpected",
		strings.Repeat("1+", 60) + "1 > 0":      "limit of 50",
		strings.Repeat(" ", 2000) + "close > 0": "limit of 2000",
	} {
		_, err := outputs.Condition("long.entry", text)
		if !api.HasCode(err, api.InvalidArgument) || api.AsError(err).Field != "long.entry" ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	for text, want := range map[string]string{
		`{"rsi": true, "rsi": true}`: "already in use",
		`{"a": {"type": "sma", "source": "b"}, "b": {"type": "sma", "source": "a"}}`: "circular reference",
		`{"a": {"type": "sma", "source": "a"}}`: "cannot read the indicator " +
			"itself",
		`{"sma": {"source": "close > 1"}}`: "indicators.sma.source, " +
			"at position 7",
		`{"sma": {"source": true}}`:                                                 "source must be text",
		`{"sma": {"timeframe": "soon"}}`:                                            "not a timeframe",
		`{"previousHighLow": {"timeframe": "1W"}}`:                                  "write timeFrame",
		`{"series": {"length": 3}}`:                                                 "unknown parameter length",
		`{"fvg": true, "sma": {"source": "fvg.top"}}`:                               "it repaints",
		`{"rsi": {"timeframe": "1D"}, "sma": {"timeframe": "1W", "source": "rsi"}}`: "shorter than its own 1W",
		`{"zigzag": true}`: "it is not supported, " +
			"and list_indicators",
		`{"sma": {"length": 100001}}`: "limit of 100000",
		`{"sma": {"lenght": 1}}`:      "unknown parameters: lenght",
	} {
		if _, err := declare(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestLast(t *testing.T) {
	all := []*rules.Rule{
		must(outputs.Condition("rule", "fast > slow and close > 5")),
		must(outputs.Number("rankBy", "100 * (close / close[1] - 1)")),
		must(outputs.Condition("rule", "slow[1] > 0")), must(outputs.Condition("rule", "psar.short > 0")),
		must(outputs.Number("rankBy", "1 / 0")), must(outputs.Number("rankBy", "barsSince(close > 9)")),
	}
	for i, want := range []string{
		"{true 0  map[close:6 fast:4 slow:3]}", "{false 200  map[close:6]}",
		"{false 0 it needs 4 bars and has 3 map[slow:3]}",
		"{false 0 psar.short has no value at the last bar map[]}",
		"{false NaN it divides by zero, or reads an earlier bar that has no value map[]}",
		"{false NaN the condition of barsSince or valueWhen has not held in the 3 bars map[close:6]}",
	} {
		r := evaluator(closing(1, 2, 6), api.Day).Last(all[i])
		if got := fmt.Sprintf("{%v %v %s %v}", r.Holds, r.Number, r.Unknown, r.Values); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzRule(f *testing.F) {
	for _, seed := range []string{
		"crossover(fast, slow)[1] and not (macd.hist < 0)", "highest(-close[2], 3) / 0 >= 1 > 2", "let a = 1; a",
		"close?.[1] | abs() > 1", "iff(count(close > 1, 2) > 0, sma(1 / volume, 2), macd(low, 2, 3).hist[1]) > hour",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := outputs.Condition("rule", text); err == nil {
			signals(t, closing(1, 2, 3), text)
		} else if !api.HasCode(err, api.InvalidArgument) {
			t.Fatal(err)
		}
	})
}
