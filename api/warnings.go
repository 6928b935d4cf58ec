package api

import (
	"slices"
	"strings"
)

// The bounds on a reply's warnings about its bars, which keep it small enough for a model.
const (
	MaxWarnings     = 6
	maxWarningBytes = 400
)

const warningsLeftOut = "More warnings were left out; ask for fewer symbols or a shorter range to see them."

// MergeWarnings joins lists in order, without repeats. Past MaxWarnings, one last sentence stands for the rest.
func MergeWarnings(lists ...[]string) []string {
	var merged []string
	for _, warning := range slices.Concat(lists...) {
		if len(warning) > maxWarningBytes {
			warning = strings.ToValidUTF8(warning[:maxWarningBytes-len("…")], "") + "…"
		}
		if slices.Contains(merged, warning) {
			continue
		}
		if len(merged) == MaxWarnings {
			return append(merged, warningsLeftOut)
		}
		merged = append(merged, warning)
	}
	return merged
}
