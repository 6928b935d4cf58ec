package files

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

// secondHalf is a part of a name without which the part before is another instrument: a share class, or the
// currency of a pair. It is not all of ISO 4217, which has such words as ALL and TOP.
var secondHalf = regexp.MustCompile(`^_([ABC]|(?i:` +
	`USD|EUR|JPY|GBP|AUD|CAD|CHF|NZD|CNH|CNY|HKD|SGD|INR|KRW|TWD|THB|IDR|` +
	`SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB|TRY|ILS|SAR|AED|ZAR|MXN|BRL|` +
	`XAU|XAG|USDT|USDC|FDUSD|BUSD|DAI|BTC|ETH|BNB))(_|$)`)

// symbolsOf gives EUR_USD and EUR_USD_1h for the stem EUR_USD_1h.
func symbolsOf(stem string) (symbols []string) {
	stem = unescape(stem)
	for i := 1; i < len(stem); i++ {
		if stem[i] == '_' && !secondHalf.MatchString(stem[i:]) {
			symbols = append(symbols, stem[:i])
		}
	}
	return append(symbols, stem)
}

func (e *entry) stem() string { return e.symbols[len(e.symbols)-1] }

// spelling is the file's own way to write a symbol that it matches. Each of its symbols has a
// different number of underscores.
func (e *entry) spelling(symbol string) string {
	parts := strings.Count(symbol, "_")
	return e.symbols[slices.IndexFunc(e.symbols, func(own string) bool { return strings.Count(own, "_") == parts })]
}

// isExactly reports whether a symbol that the file matches is its whole stem.
func (e *entry) isExactly(symbol string) bool { return e.spelling(symbol) == e.stem() }

// aliases lists the other names that may give a symbol's prices: those of each file that matches it. A timeframe
// or a date does not distinguish instruments, so EURUSD_H1 has those of EURUSD_M5.csv too.
func (x *index) aliases(symbol string) (names []string) {
	files := x.bySymbol[strings.ToUpper(symbol)]
	own := files[0].spelling(symbol)
	for _, shorter := range files[0].symbols {
		if rest, ok := strings.CutPrefix(own, shorter+"_"); ok && startsWithTime(rest) {
			files = x.bySymbol[strings.ToUpper(shorter)]
			break
		}
	}
	for _, e := range files {
		names = append(names, e.symbols...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return strings.EqualFold(name, symbol) })
}

func startsWithTime(parts string) bool {
	first, _, _ := strings.Cut(parts, "_")
	_, err := api.ParseTimeframe(first)
	return err == nil || strings.IndexAny(first, "0123456789") == 0
}
