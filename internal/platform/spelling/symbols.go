package spelling

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// NearSymbols returns up to three of the listed symbols that a mistyped one may have been meant to be. Only the
// nearest kind of match is given: other punctuation, then one typing slip, then a missing prefix or suffix,
// then two slips.
func NearSymbols(symbol string, listed []string) []string {
	const most = 3
	typed := lettersAndDigits(symbol)
	var nearest []string
	best := tooFar
	for _, candidate := range listed {
		switch distance := symbolDistance(typed, lettersAndDigits(candidate)); {
		case distance == tooFar || strings.EqualFold(candidate, symbol):
		case distance < best:
			nearest, best = []string{candidate}, distance
		case distance == best:
			nearest = append(nearest, candidate)
		}
	}
	slices.SortFunc(nearest, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	nearest = slices.Compact(nearest)
	return nearest[:min(most, len(nearest))]
}

// How far apart two symbols are, nearest first.
const (
	otherPunctuation = iota
	oneSlip
	otherAffix
	twoSlips
	tooFar
)

func symbolDistance(typed, listed string) int {
	shorter, longer := typed, listed
	if len(shorter) > len(longer) {
		shorter, longer = longer, shorter
	}
	if typed == listed {
		return otherPunctuation
	}
	if len(shorter) < 2 || len(longer) < 3 {
		return tooFar
	}
	slips := 3
	if len(longer)-len(shorter) < slips {
		slips = levenshtein.ComputeDistance(typed, listed)
	}
	switch {
	case slips == 1 || isSwap(typed, listed):
		return oneSlip
	case len(shorter) >= 3 && (strings.HasPrefix(longer, shorter) || strings.HasSuffix(longer, shorter)):
		return otherAffix
	case slips == 2 && len(shorter) >= 7:
		return twoSlips
	}
	return tooFar
}

func lettersAndDigits(symbol string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return -1
	}, symbol)
}
