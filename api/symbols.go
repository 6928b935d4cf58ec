package api

import (
	"slices"
	"strings"
)

// TooManyToCheck is the problem that enum_symbols gives for a feed whose list is complete, but too long to check.
// A sidecar recognises it by its text, so the text must not change.
const TooManyToCheck = "there are too many symbols to check for problems; narrow query, or run tickside doctor"

// DistinctSymbols drops * and repeats, in any letter case. It reuses the list's memory.
func DistinctSymbols(symbols []string) []string {
	seen := map[string]bool{EverySymbol: true}
	return slices.DeleteFunc(symbols, func(symbol string) bool {
		key := strings.ToUpper(symbol)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
