package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
)

// warnings says what a reader needs to know before trusting the matches.
func (c *criteria) warnings(results []*symbolResult) (warnings []string) {
	var newest time.Time
	var matches, others []*symbolResult
	for _, v := range results {
		if v.lastBar.After(newest) {
			newest = v.lastBar
		}
		if v.match != nil {
			matches = append(matches, v)
		} else if v.skipped == "" {
			others = append(others, v)
		}
	}
	slices.SortStableFunc(matches, func(a, b *symbolResult) int {
		return cmp.Compare(score(*b.match), score(*a.match))
	})
	if stale := c.listStale(matches, newest); stale != "" {
		warnings = append(warnings, fmt.Sprintf("These matches are ranked on a stale bar, older than the newest "+
			"scanned (%s), so their scores are not comparable with the others: %s.", c.format(newest), stale))
	}
	if stale := c.listStale(others, newest); stale != "" {
		warnings = append(warnings, fmt.Sprintf("These symbols did not match, but were tested on a stale bar, older "+
			"than the newest scanned (%s): %s.", c.format(newest), stale))
	}
	if slices.ContainsFunc(results, func(v *symbolResult) bool { return v.forming }) {
		warnings = append(warnings, "Unfinished bars were tested, so the matches can still change, and their volume "+
			"is incomplete.")
	}
	if hint := c.condition.Hint(); hint != "" && len(matches) == 0 {
		warnings = append(warnings, "No symbol matched. "+hint)
	}
	// The best matches come first, as the list is bounded.
	var aboutBars []string
	for _, v := range slices.Concat(matches, results) {
		aboutBars = append(aboutBars, v.warnings...)
	}
	return append(warnings, api.MergeWarnings(aboutBars)...)
}

// listStale names the first few symbols whose last bar is stale, and counts the rest.
func (c *criteria) listStale(results []*symbolResult, newest time.Time) string {
	const mostNamed = 5
	var stale []string
	for _, v := range results {
		if c.isStale(v.lastBar, newest) {
			stale = append(stale, fmt.Sprintf("%s (%s)", v.symbol, c.format(v.lastBar)))
		}
	}
	if len(stale) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(stale[:mostNamed], ", "), len(stale)-mostNamed)
	}
	return strings.Join(stale, ", ")
}

// isStale reports whether a bar is a whole bar or more behind the newest. Friday's daily bar
// is not stale until there is one of Monday, as only some markets trade at the weekend.
func (c *criteria) isStale(bar, newest time.Time) bool {
	const (
		day = 24 * time.Hour
		// A short month is still a whole bar.
		wholeBar = 0.9
	)
	behind := newest.Sub(bar)
	if c.bars.Timeframe.Nominal() == api.Day && bar.Weekday() == time.Friday {
		return behind > 2*day
	}
	return behind.Seconds() >= wholeBar*float64(c.bars.Timeframe.Nominal())
}

func (c *criteria) format(bar time.Time) string {
	if c.bars.Timeframe.Intraday() {
		return bar.Format(time.RFC3339)
	}
	return bar.Format(time.DateOnly)
}
