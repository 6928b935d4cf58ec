package files

import (
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/actions"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// finderKey names one symbol's rows in one file.
type finderKey struct{ file, symbol string }

func (c *symbolFiles) reportsActions() bool {
	return slices.ContainsFunc(c.sources, func(s source) bool { return actions.HasEvidence(s.File) })
}

// actionsOf returns the corporate actions in a file's columns. An intraday file that has no such column takes
// those of the symbol's daily file. ok is false if there is no evidence either way.
func (f *Feed) actionsOf(found *symbolFiles, s source) (_ actions.Found, ok bool) {
	if actions.HasEvidence(s.File) {
		stored, _ := f.finders.LoadOrStore(finderKey{s.name, strings.ToUpper(found.symbol)}, new(actions.Finder))
		finder, _ := stored.(*actions.Finder)
		return finder.Find(s.File), true
	}
	i := slices.IndexFunc(found.sources, func(other source) bool {
		return other.Timeframe == api.Timeframe{Seconds: api.Day} && actions.HasEvidence(other.File)
	})
	if i < 0 || !s.Timeframe.Intraday() {
		return actions.Found{}, false
	}
	daily, _ := f.actionsOf(found, found.sources[i])
	borrowed := slices.Clone(daily.Between(s.Bars.Time[0], s.Bars.Time[s.Bars.Len()-1]))
	for k := range borrowed {
		// The two files may count in different shares, so the amount is worked out again from the yield.
		borrowed[k].Dividend, borrowed[k].DividendInPrices = 0, false
	}
	return actions.Found{List: borrowed.Match(s.Bars)}, true
}

// adjust applies a file's corporate actions to a series that was made of its bars.
func (f *Feed) adjust(
	series feed.Series, found *symbolFiles, s source, line calendar.Timeline, query feed.Query,
) (feed.Series, error) {
	known, ok := f.actionsOf(found, s)
	for _, warning := range known.Warnings {
		series.Warnings = append(series.Warnings, s.name+": "+warning)
	}
	if !ok && query.Adjust == api.AdjustAll {
		series.Warnings = append(series.Warnings, feed.NoActionsWarning(s.name, query.Adjust))
	}
	return feed.Adjust(series, s.Bars, line, known.List, query, f.now().Unix())
}

// filesWithActions lists the symbol's files that have a bar as of now.
func (f *Feed) filesWithActions(found *symbolFiles, now int64) []feed.File {
	files := found.files(now)
	for _, s := range found.sources {
		if i := slices.IndexFunc(files, func(file feed.File) bool { return file.Name == s.name }); i >= 0 {
			known, _ := f.actionsOf(found, s)
			files[i].Actions = known.List
		}
	}
	return files
}
