package api

import (
	"fmt"
	"slices"
)

// Adjust says which corporate actions earlier prices are adjusted for. Empty means AdjustSplits, and is
// left out of a request, so that a gateway that knows nothing of adjustment is never sent it by default.
type Adjust string

// The adjustments.
const (
	AdjustNone   Adjust = "none"
	AdjustSplits Adjust = "splits"
	AdjustAll    Adjust = "all"
)

// CorporateAction is a split, a cash dividend, or both, on one ex-date.
type CorporateAction struct {
	// Time, in Unix seconds, is no later than the first bar that trades without it, and after the bar before.
	Time int64 `json:"time"`
	// Split is new shares for each old one, or 0 for none.
	Split float64 `json:"split,omitempty"`
	// Dividend is the cash for one share, in the units of the prices that it comes with.
	Dividend float64 `json:"dividend,omitempty"`
}

// WarningsFor returns the bars' warnings, and one more if the gateway did not confirm the adjustment asked for.
func (n *BarNotes) WarningsFor(asked Adjust) []string {
	if asked == "" || asked == n.Adjust {
		return n.Warnings
	}
	return append(slices.Clip(n.Warnings),
		fmt.Sprintf("The gateway did not confirm adjust=%s, so the prices are as its source gives them.", asked))
}
