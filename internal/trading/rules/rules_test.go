package rules_test

import (
	"fmt"
	"math"
	"math/rand/v2"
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
		"fvg[0].top > 1":                        "a field comes straight after its output",
		"highest(close, 0) > 1":                 "a whole number from 1",
		"close[volume] > 1":                     "a whole number from 0",
		"close":                                 "where a condition is needed",
		"(close > 1) + 1 > 0":                   "where a number is needed",
		"not close > open":                      "use brackets",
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
		`{"rsi": true, "rsi": true}`:  "the name is taken",
		`{"engulfing": true}`:         "it is not supported, and list_indicators",
		`{"sma": {"length": 100001}}`: "limit of 100000", `{"sma": {"lenght": 1}}`: "unknown parameters: lenght",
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
		must(outputs.Number("rankBy", "1 / 0")),
	}
	for i, want := range []string{
		"{true 0  map[close:6 fast:4 slow:3]}", "{false 200  map[close:6]}",
		"{false 0 it needs 4 bars and has 3 map[slow:3]}",
		"{false 0 psar.short has no value at the last bar map[]}",
		"{false NaN it divides by zero, or reads an earlier bar that has no value map[]}",
	} {
		r := evaluator(closing(1, 2, 6), api.Day).Last(all[i])
		if got := fmt.Sprintf("{%v %v %s %v}", r.Holds, r.Number, r.Unknown, r.Values); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// formula is a random rule with its meaning at a bar. A condition is 1 or 0, and no value is NaN.
type formula struct {
	text string
	at   func(bar int) float64
}

type formulas struct {
	*rand.Rand
	bars indicators.Bars
}

func truth(holds bool, operands ...float64) float64 {
	switch {
	case slices.ContainsFunc(operands, math.IsNaN):
		return math.NaN()
	case holds:
		return 1
	}
	return 0
}

func (f formulas) earlier(x formula) formula {
	k := []int{0, 1, 2, 63, 64, 65}[f.IntN(6)]
	return formula{fmt.Sprintf("(%s)[%d]", x.text, k), func(bar int) float64 {
		if bar < k {
			return math.NaN()
		}
		return x.at(bar - k)
	}}
}

// number keeps to values that floats hold exactly.
func (f formulas) number(depth int) formula {
	if depth == 0 {
		return []formula{
			{"close", func(bar int) float64 { return f.bars.Close[bar] }},
			{"3", func(int) float64 { return 3 }},
			{"(close / volume)", func(bar int) float64 {
				return f.bars.Close[bar] / []float64{math.NaN(), 1, 2}[bar%3]
			}},
		}[f.IntN(3)]
	}
	a, b, n := f.number(depth-1), f.number(f.IntN(depth)), 1+f.IntN(5)
	window := func(bar int) (values []float64) {
		if bar < n-1 {
			return []float64{math.NaN()}
		}
		for k := range n {
			values = append(values, a.at(bar-k))
		}
		return values
	}
	return []formula{
		f.earlier(a),
		{"(" + a.text + " - " + b.text + ")", func(bar int) float64 { return a.at(bar) - b.at(bar) }},
		{"(" + a.text + " + " + b.text + ")", func(bar int) float64 { return a.at(bar) + b.at(bar) }},
		{"abs(" + a.text + ")", func(bar int) float64 { return math.Abs(a.at(bar)) }},
		{fmt.Sprintf("highest(%s, %d)", a.text, n), func(bar int) float64 { return slices.Max(window(bar)) }},
		{fmt.Sprintf("lowest(%s, %d)", a.text, n), func(bar int) float64 { return slices.Min(window(bar)) }},
	}[f.IntN(6)]
}

func (f formulas) condition(depth int) formula {
	var a, b formula
	pair := func(format string, holds func(a, b float64) bool) formula {
		return formula{fmt.Sprintf(format, a.text, b.text), func(bar int) float64 {
			x, y := a.at(bar), b.at(bar)
			return truth(holds(x, y), x, y)
		}}
	}
	if depth == 0 {
		a, b = f.number(f.IntN(4)), f.number(f.IntN(3))
		return []formula{
			pair("%s < %s", func(a, b float64) bool { return a < b }),
			pair("%s >= %s", func(a, b float64) bool { return a >= b }),
			pair("%s != %s", func(a, b float64) bool { return a != b }),
			{"crossunder(" + a.text + ", " + b.text + ")", func(bar int) float64 {
				if bar == 0 {
					return math.NaN()
				}
				before, now := a.at(bar-1)-b.at(bar-1), a.at(bar)-b.at(bar)
				unequal := before
				for k := bar - 2; k >= 0 && unequal == 0; k-- {
					unequal = a.at(k) - b.at(k)
				}
				return truth(unequal > 0 && now < 0, before, now)
			}},
		}[f.IntN(4)]
	}
	a, b = f.condition(depth-1), f.condition(f.IntN(depth))
	// One side with the deciding value settles the result, as in SQL.
	join := func(operator string, deciding float64) formula {
		return formula{"(" + a.text + " " + operator + " " + b.text + ")", func(bar int) float64 {
			x, y := a.at(bar), b.at(bar)
			if x == deciding || y == deciding {
				return deciding
			}
			return truth(deciding == 0, x, y)
		}}
	}
	return []formula{
		f.earlier(a), {"not (" + a.text + ")", func(bar int) float64 { return 1 - a.at(bar) }},
		join("and", 0), join("or", 1),
	}[f.IntN(4)]
}

func TestColumnsAgreeWithOneBarAtATime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		prices := make([]float64, 1+random.IntN(200))
		for i := range prices {
			prices[i] = float64(random.IntN(8))
		}
		bars := closing(prices...)
		rule := formulas{random, bars}.condition(random.IntN(3))
		for bar, mark := range signals(t, bars, rule.text) {
			if want := rule.at(bar); (mark == 'x') != (want == 1) {
				t.Fatalf("%s at bar %d of %v: got %c, want %v", rule.text, bar, prices, mark, want)
			}
		}
	}
}

func FuzzRule(f *testing.F) {
	for _, seed := range []string{
		"crossover(fast, slow)[1] and not (macd.hist < 0)", "highest(-close[2], 3) / 0 >= 1 > 2", "let a = 1; a",
		"close?.[1] | abs() > 1",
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
