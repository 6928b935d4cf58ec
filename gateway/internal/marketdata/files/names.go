package files

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

// isBarFile leaves out hidden files and editors' lock files (.#x, .~lock.x, ~$x).
func isBarFile(name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".csv", ".tsv", ".txt":
		return name[0] != '.' && name[0] != '~'
	}
	return false
}

// secondHalf is a part of a name without which the part before is another instrument: a share class, or the
// currency of a pair. It is not all of ISO 4217, which has such words as ALL and TOP.
var secondHalf = regexp.MustCompile(`^_([ABC]|(?i:` +
	`USD|EUR|JPY|GBP|AUD|CAD|CHF|NZD|CNH|CNY|HKD|SGD|INR|KRW|TWD|THB|IDR|` +
	`SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB|TRY|ILS|SAR|AED|ZAR|MXN|BRL|` +
	`XAU|XAG|USDT|USDC|FDUSD|BUSD|DAI|BTC|ETH|BNB))(_|$)`)

// symbolsOf gives EUR_USD and EUR_USD_1h for EUR_USD_1h.csv.
func symbolsOf(name string) (symbols []string) {
	stem := unescape(strings.TrimSuffix(name, filepath.Ext(name)))
	for i := 1; i < len(stem); i++ {
		if stem[i] == '_' && !secondHalf.MatchString(stem[i:]) {
			symbols = append(symbols, stem[:i])
		}
	}
	return append(symbols, stem)
}

func (f *file) stem() string { return f.symbols[len(f.symbols)-1] }

// spelling is the file's own way to write a symbol that it matches. Each of its symbols has a
// different number of underscores.
func (f *file) spelling(symbol string) string {
	parts := strings.Count(symbol, "_")
	return f.symbols[slices.IndexFunc(f.symbols, func(own string) bool { return strings.Count(own, "_") == parts })]
}

// isExactly reports whether a symbol that the file matches is its whole stem.
func (f *file) isExactly(symbol string) bool { return f.spelling(symbol) == f.stem() }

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
	for _, f := range files {
		names = append(names, f.symbols...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return strings.EqualFold(name, symbol) })
}

func startsWithTime(parts string) bool {
	first, _, _ := strings.Cut(parts, "_")
	_, err := api.ParseTimeframe(first)
	return err == nil || strings.IndexAny(first, "0123456789") == 0
}
