// Package spelling suggests the name that a misspelt one was meant to be.
package spelling

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the first of the valid names that is fewest typing editDistance away, in any
// letter case. If none is near enough to be the same word, found is false.
func Nearest(name string, valid []string) (nearest string, found bool) {
	var fewest int
	for _, candidate := range valid {
		count, near := editDistance(strings.ToLower(name), strings.ToLower(candidate))
		if near && (!found || count < fewest) {
			nearest, fewest, found = candidate, count, true
		}
	}
	return nearest, found
}

// Hint is "the nearest is NAME" if a valid name is near, or else the other advice.
func Hint(name string, valid []string, otherwise string) string {
	if nearest, found := Nearest(name, valid); found {
		return "the nearest is " + nearest
	}
	return otherwise
}

// Excerpt lists the valid names for a message, or the first of them if there are many.
func Excerpt(valid []string) string {
	const maxListed = 40
	if len(valid) > maxListed {
		return strings.Join(valid[:maxListed], ", ") + " and more"
	}
	return strings.Join(valid, ", ")
}

// editDistance counts the edits between two names, and says whether they are few for names of that
// length. Short names that differ in one letter, such as sma and sum, are different words.
func editDistance(a, b string) (count int, near bool) {
	switch {
	case a == b:
		return 0, true
	case len(a) >= 4 && len(b) == len(a)+3 && strings.HasSuffix(b, a): // it lacks a prefix, as hammer for cdlhammer
		return 3, true
	case a == "" || b == "" || len(a) > len(b)+2 || len(b) > len(a)+2:
		return 0, false
	case isSwap(a, b):
		return 1, true
	}
	count = levenshtein.ComputeDistance(a, b)
	switch length := max(len(a), len(b)); {
	case length <= 3:
		return count, false
	case length <= 7:
		return count, count == 1 && a[0] == b[0]
	}
	return count, count <= 2
}

// isSwap reports whether exchanging two neighbouring letters turns a into b.
func isSwap(a, b string) bool {
	for i := 1; i < len(a) && len(a) == len(b); i++ {
		if a[i-1] != b[i-1] {
			return a[i-1] == b[i] && a[i] == b[i-1] && a[i+1:] == b[i+1:]
		}
	}
	return false
}
