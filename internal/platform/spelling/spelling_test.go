package spelling_test

import (
	"testing"

	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/spelling"
)

func TestOnlyAMisspellingGetsASuggestion(t *testing.T) {
	valid := append(indicators.Types(), "open", "high", "low", "close", "crossover", "crossunder", "fast.length")
	for name, want := range map[string]string{
		"RSI": "rsi", "ris": "rsi", "macdd": "macd", "clsoe": "close", "hig": "high", "crosover": "crossover",
		"cross_under": "crossunder", "fast.lenght": "fast.length", "supertrned": "supertrend", "donchain": "donchian",
		"engulfing": "cdlengulfing", "morningStar": "cdlmorningstar",
		"zigzag": "", "barsSinceEntry": "", "hour": "", "sum": "", "log": "", "renko": "", "x": "",
		"": "", "slow.length": "", "é": "",
	} {
		if got, found := spelling.Nearest(name, valid); got != want || found != (want != "") {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}
