package rules

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest is the first of the valid names that takes the fewest edits to reach, in any letter case.
func Nearest(name string, valid []string) string {
	edits := func(to string) int { return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(to)) }
	return slices.MinFunc(valid, func(a, b string) int { return edits(a) - edits(b) })
}
