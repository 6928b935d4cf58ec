package actions

import (
	"fmt"

	"github.com/tickside/tickside/indicators"
)

// splitSized is the smallest gap that is warned of: a 3-for-2 split on a day when the price rose by 7%.
const splitSized = 1.4

// Gap is a jump between two bars that is as large as a split, and that no action explains.
type Gap struct {
	// Time is the start of the later bar.
	Time int64
	// Ratio is its open over the close before.
	Ratio float64
}

// IsSplitSized reports whether a move from one price to another is as large as a split.
func IsSplitSized(before, after float64) bool {
	return min(before, after) > 0 && max(before, after) >= splitSized*min(before, after)
}

// Gaps returns the unexplained gaps in the source's bars, oldest first.
func (l List) Gaps(bars indicators.Bars) (gaps []Gap) {
	for i := 1; i < bars.Len(); i++ {
		expected := bars.Close[i-1]
		if !IsSplitSized(expected, bars.Open[i]) {
			continue
		}
		for _, action := range l.Between(bars.Time[i-1], bars.Time[i]) {
			expected *= (1 - action.RawYield()) / action.RawSplit()
		}
		if IsSplitSized(expected, bars.Open[i]) && IsSplitSized(expected, bars.Close[i]) {
			gaps = append(gaps, Gap{bars.Time[i], bars.Open[i] / expected})
		}
	}
	return gaps
}

// GapWarning describes the newest of some gaps, and counts the others.
func GapWarning(symbol string, gaps []Gap) string {
	newest, others := gaps[len(gaps)-1], ""
	if len(gaps) > 1 {
		others = fmt.Sprintf(" (the last of %d such gaps)", len(gaps))
	}
	return fmt.Sprintf("%s opens %+.0f%% from its previous close on %s%s. That may be a split, but its source "+
		"reports none, so prices are not adjusted for it and figures that span it may be wrong.",
		symbol, 100*(newest.Ratio-1), formatDate(newest.Time), others)
}

// Warnings says where prices from a time on were adjusted by their source in a way that was not asked for.
// asOf is the end of the study.
func (l List) Warnings(symbol string, from, asOf int64) (warnings []string) {
	for _, action := range l.Between(from, asOf) {
		if action.DividendInPrices {
			warnings = append(warnings, "The prices of "+symbol+" seem to be adjusted for dividends already, so they "+
				"are used as they are: returns include dividends, and none is paid as cash.")
			break
		}
	}
	for _, action := range l.After(asOf) {
		if action.Split != 0 && action.SplitInPrices {
			warnings = append(warnings, fmt.Sprintf("The source has adjusted the prices of %s for a later split, on "+
				"%s, so they are not the prices that traded then.", symbol, formatDate(action.Time)))
			break
		}
	}
	return warnings
}
