package api

import (
	"slices"
	"strings"
)

// NoPortfolio refuses an argument that stands for a portfolio's symbols.
func NoPortfolio(field string) error {
	return Errorf(NotFound, "there is no portfolio to take symbols from; name the symbols, or list them all with enum_symbols").At(field)
}

// DistinctSymbols drops * and repeats, in any letter case. It reuses the list's memory.
func DistinctSymbols(symbols []string) []string {
	seen := map[string]bool{"*": true}
	return slices.DeleteFunc(symbols, func(symbol string) bool {
		key := strings.ToUpper(symbol)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
