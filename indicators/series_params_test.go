package indicators

import (
	"errors"
	"math"
	"strings"
	"testing"
)

func seriesText(name, value string) Arg { return Arg{name, TextValue(value)} }

func TestSeriesParameterErrors(t *testing.T) {
	for _, c := range []struct {
		name string
		args []Arg
		want string
	}{
		{"sma", []Arg{seriesArg("b", 1), seriesArg("length", 0), seriesArg("a", 1)}, "unknown parameters: a, b"},
		{"obv", []Arg{seriesArg("length", 5)}, "unknown parameters: length"},
		{"sma", []Arg{seriesArg("length", 0)}, "length must be a positive integer"},
		{"sma", []Arg{seriesArg("length", 14.7)}, "length must be a positive integer"},
		{"sma", []Arg{seriesArg("length", 1e300)}, "length must be a positive integer"},
		{"sma", []Arg{seriesText("length", "long")}, "length must be a positive integer"},
		{"sma", []Arg{{Name: "length"}}, "length must be a positive integer"},
		{"stoch", []Arg{seriesArg("smooth_k", -1)}, "smooth_k must be a positive integer"},
		{"bbands", []Arg{seriesArg("std", 0), seriesArg("length", 0)}, "length must be a positive integer"},
		{"bbands", []Arg{seriesArg("std", 0)}, "std must be a positive finite number"},
		{"cci", []Arg{seriesArg("c", math.Inf(1))}, "c must be a positive finite number"},
		{"bbands", []Arg{seriesArg("ddof", 2)}, "ddof must be 0 or 1"},
		{"squeeze", []Arg{{Name: "ddof"}}, "ddof must be 0 or 1"},
		{"vwap", []Arg{seriesText("anchor", " ")}, "anchor must be a non-empty string"},
		{"vwap", []Arg{seriesArg("anchor", 1)}, "anchor must be a non-empty string"},
		{"vwap", []Arg{seriesText("anchor", "H")}, "anchor must be one of: D, W, M, Q, Y"},
		{"vwap", []Arg{seriesText("anchor", "H"), seriesText("session_offset", "x")},
			"session_offset is not a valid duration"},
		{"macd", []Arg{seriesArg("fast", 26)}, "fast must be less than slow"},
		{"adosc", []Arg{seriesArg("fast", 11)}, "fast must be less than slow"},
		{"kvo", []Arg{seriesArg("slow", 34)}, "fast must be less than slow"},
		{"tsi", []Arg{seriesArg("slow", 5)}, "fast must be less than slow"},
		{"uo", []Arg{seriesArg("medium", 7)}, "fast, medium, and slow must increase"},
		{"uo", []Arg{seriesArg("slow", 14)}, "fast, medium, and slow must increase"},
		{"ichimoku", []Arg{seriesArg("kijun", 60)}, "tenkan, kijun, and senkou must increase"},
		{"tsf", []Arg{seriesArg("length", 1)}, "length must be at least 2"},
		{"cdlmathold", []Arg{seriesArg("penetration", -1)}, "penetration must be a finite number, 0 or more"},
		{"mama", []Arg{seriesArg("slowLimit", 0.6)}, "slowLimit must not exceed fastLimit, nor fastLimit 1"},
		{"sarext", []Arg{seriesArg("afShort", 0.3)}, "afInitShort and afShort must not exceed afMaxShort"},
		{"pivots", []Arg{seriesText("period", "1m")}, "period must be one of: D, W, M"},
		{"pivots", []Arg{seriesText("method", "woodie")}, "method must be one of: floor, fibonacci, camarilla"},
		{"volumeProfile", []Arg{seriesArg("valueArea", 101)}, "valueArea must not exceed 100"},
		{"psar", []Arg{seriesArg("step", 0.3)}, "step must not exceed max"},
	} {
		if _, err := New(c.name, c.args...); err == nil || err.Error() != c.want {
			t.Errorf("%s%v: got %v, want %q", c.name, c.args, err, c.want)
		}
	}
	if _, err := New("SMA"); !errors.Is(err, ErrUnknownType) {
		t.Errorf("SMA: got %v, want an unknown type", err)
	}
}

func TestSeriesParameterSpellings(t *testing.T) {
	for _, row := range []string{
		"stoch smoothK smooth_k smooth", "stochrsi rsiLength rsi_length", "vwap sessionOffset session_offset",
		"squeeze bbLength bb_length", "squeeze kcLength kc_length", "squeeze bbStd bb_std",
		"squeeze kcScalar kc_scalar",
		"chandelierExit atrLength atr_length", "psar af step", "psar max maxAf",
	} {
		words := strings.Fields(row)
		name, spellings, value := words[0], words[1:], oracleIf(words[0] == "psar", 0.1, 5)
		want := seriesNew(t, name, seriesArg(spellings[0], value))
		for i := 1; i < len(spellings); i++ {
			if !seriesNew(t, name, seriesArg(spellings[i], value)).Equal(want) {
				t.Errorf("%s: %s is not %s", name, spellings[i], spellings[0])
			}
			if !seriesNew(t, name, seriesArg(spellings[i], 2*value), seriesArg(spellings[i-1], value)).Equal(want) {
				t.Errorf("%s: %s does not win over %s", name, spellings[i-1], spellings[i])
			}
		}
	}
}

func TestSessionOffsets(t *testing.T) {
	for given, want := range map[Value]int{
		NumberValue(90.9): 90, NumberValue(-90.9): -90, TextValue("3600"): 3600, TextValue("-3600"): -3600,
		TextValue("-5h"): -18000, TextValue("+1h30m"): 5400, TextValue("-1h30m15s"): -5415, TextValue("0s"): 0,
	} {
		if got := seriesNew(t, "vwap", Arg{"sessionOffset", given}).args.Int("sessionOffset"); got != want {
			t.Errorf("%v is %d seconds, want %d", given, got, want)
		}
	}
	invalid := []Value{{}, NumberValue(math.NaN()), NumberValue(1e18)}
	for _, spelling := range []string{
		"", "-", "h", "1h 30m", "1.5h", "1.5", "1d", "5ms", "1h30", "1h-5m", "1e3", "99999999999999999999h",
	} {
		invalid = append(invalid, TextValue(spelling))
	}
	for _, given := range invalid {
		if _, err := New("vwap", Arg{"sessionOffset", given}); err == nil ||
			err.Error() != "sessionOffset is not a valid duration" {
			t.Errorf("%+v: got %v", given, err)
		}
	}
}

func TestSeriesMinimumBarsAtTheDefaults(t *testing.T) {
	want := map[string]int{
		"sma": 50, "ema": 21, "rma": 10, "wma": 14, "hma": 14, "dema": 10, "tema": 10, "t3": 10, "kama": 10, "alma": 10,
		"linreg": 14, "jma": 7, "zlma": 10, "fwma": 10, "swma": 10, "trima": 10, "sinwma": 14, "vwma": 10, "vwap": 1,
		"rsi": 15,
		"mfi": 15, "willr": 14, "cci": 14, "roc": 11, "mom": 11, "uo": 29, "atr": 15, "natr": 15, "obv": 1, "ad": 1,
		"cmf": 20, "adosc": 10, "macd": 35, "stoch": 20, "stochrsi": 34, "tsi": 38, "trix": 99, "fisher": 10, "adx": 28,
		"aroon":  15,
		"vortex": 15, "kvo": 68, "bbands": 20, "kc": 20, "donchian": 20, "squeeze": 20, "ichimoku": 52,
		"chandelierExit": 23, "supertrend": 8, "psar": 2,
	}
	for name := range want {
		if got := seriesNew(t, name).MinBars(-1); got != want[name] {
			t.Errorf("%s needs %d bars, want %d", name, got, want[name])
		}
	}
}
