package files

import (
	"cmp"
	"math"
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
		return finder.Find(&s.version.content), true
	}
	daily, ok := found.dailyFileFor(s)
	if !ok {
		return actions.Found{}, false
	}
	known, _ := f.actionsOf(found, daily)
	borrowed := borrow(known.Between(s.Bars.Time[0], s.Bars.Time[s.Bars.Len()-1]))
	return actions.Found{List: borrowed.Match(s.Bars)}, true
}

// dailyFileFor returns the daily file whose actions an intraday file can use.
func (c *symbolFiles) dailyFileFor(s source) (_ source, ok bool) {
	i := slices.IndexFunc(c.sources, func(other source) bool {
		return other.Timeframe == api.Timeframe{Seconds: api.Day} && actions.HasEvidence(other.File)
	})
	if i < 0 || !s.Timeframe.Intraday() {
		return source{}, false
	}
	return c.sources[i], true
}

// borrow copies a daily file's actions for another file. The two may count in different shares, so a dividend
// keeps only its yield.
func borrow(daily actions.List) actions.List {
	borrowed := slices.Clone(daily)
	for k := range borrowed {
		borrowed[k].Dividend, borrowed[k].DividendInPrices = 0, false
	}
	return borrowed
}

// laterActions returns the daily file's actions after an intraday file's last bar. The intraday file may have been
// saved after some of those splits, and adjusted for them, so its last close is compared with the daily file's.
func (f *Feed) laterActions(found *symbolFiles, s source) actions.Found {
	daily, ok := found.dailyFileFor(s)
	if !ok {
		return actions.Found{}
	}
	known, _ := f.actionsOf(found, daily)
	last := s.Bars.At(s.Bars.Len() - 1)
	later := known.After(last.Time)
	if !slices.ContainsFunc(later, func(a actions.Action) bool { return a.Split != 0 }) {
		return actions.Found{List: borrow(later)}
	}
	days := daily.until(last.Time)
	if day := days.Len() - 1; day >= 0 && last.Time-days.Time[day] < api.Week {
		traded := days.Close[day] * later.SplitsInPrices()
		for _, action := range later {
			if action.DividendInPrices {
				traded /= 1 - action.Yield
			}
		}
		if borrowed, ok := markAppliedSplits(borrow(later), traded/last.Close); ok {
			return actions.Found{List: borrowed}
		}
	}
	return actions.Found{Warnings: []string{"It ends before a split in " + daily.name + ", and the two files do not " +
		"show whether it is adjusted for that split. Its prices may be adjusted differently from the daily bars."}}
}

// markAppliedSplits sets SplitInPrices on the oldest splits, as many as best explain prices having been divided by
// divisor. ok is false if no number of them does.
func markAppliedSplits(list actions.List, divisor float64) (_ actions.List, ok bool) {
	applied, unexplained, remaining := 0, divisor, divisor
	for k, action := range list {
		remaining /= cmp.Or(action.Split, 1)
		if math.Abs(math.Log(remaining)) < math.Abs(math.Log(unexplained)) {
			applied, unexplained = k+1, remaining
		}
	}
	for k := range list {
		list[k].SplitInPrices = k < applied
	}
	return list, divisor > 0 && !actions.IsLarge(unexplained)
}

// restateSplitBars returns a source in which no week or month has prices in both old and new shares.
func (f *Feed) restateSplitBars(found *symbolFiles, s source) source {
	if s.Timeframe.Nominal() <= api.Day {
		return s
	}
	known, _ := f.actionsOf(found, s)
	file := *s.File
	file.Bars, s.restated = known.RestateSplitBars(s.Bars, s.Timeframe)
	s.File = &file
	return s
}

// adjust applies a file's corporate actions to a series that was made of its bars.
func (f *Feed) adjust(
	series feed.Series, found *symbolFiles, s source, line calendar.Timeline, query feed.Query,
) (feed.Series, error) {
	known, ok := f.actionsOf(found, s)
	later := f.laterActions(found, s)
	for _, warning := range slices.Concat(known.Warnings, later.Warnings) {
		series.Warnings = append(series.Warnings, s.name+": "+warning)
	}
	for _, at := range s.restated {
		times := series.Bars.Time
		if len(times) > 0 && times[0] <= at && at < query.Timeframe.Add(times[len(times)-1], 1) {
			series.Warnings = append(series.Warnings, s.name+": "+actions.RestatedWarning(at))
		}
	}
	if !ok && query.Adjust == api.AdjustAll {
		series.Warnings = append(series.Warnings, feed.NoActionsWarning(s.name, query.Adjust))
	}
	return feed.Adjust(series, s.Bars, line, slices.Concat(known.List, later.List), query, f.now().Unix())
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
