package actions

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/barfile"
)

const (
	// A stated split is looked for this many rows from its own. An appended download starts before the split's
	// row, while a wrong date is seldom far out.
	rowsBefore, rowsAfter = 10, 3
	// smallestClearGap is just under 11 for 10. Ordinary news often makes a smaller gap.
	smallestClearGap = 1.09
	// A split stands out if it is this many times the usual gap: on its own row, and among the rows around it.
	clearOnRow, clearNearby = 6, 12
)

// judgeSplits decides whether each stated split is already in the prices, moves it to the row where it shows, and
// adds those that only the adjusted close shows. Each is judged alone, as a file may join several downloads.
func judgeSplits(file *barfile.File, all []rowAction) (judged []rowAction, warnings []string) {
	judged = slices.Clone(all)
	certain := -1 // the index of a stated split that is large enough to leave no doubt
	var doubtful []int
	for i, action := range all {
		if action.Split == 0 {
			continue
		}
		raw, sure := judgeOnRow(file, action)
		judged[i].SplitInPrices = !raw
		if !raw {
			if row, ok := findNearby(file, judged, action); ok {
				judged = moveSplit(file.Bars, judged, i, row)
				warnings = append(warnings, fmt.Sprintf("It states %s on %s, but its prices show it on %s, so it "+
					"was applied there.", describeSplit(action.Split), formatDate(action.Time),
					formatDate(file.Bars.Time[row])))
				continue
			}
		}
		if IsLarge(action.Split) {
			certain = i
		} else if !sure {
			doubtful = append(doubtful, i)
		}
	}
	if certain >= 0 {
		for _, i := range doubtful {
			judged[i].SplitInPrices = judged[certain].SplitInPrices
		}
	}
	for i := range judged {
		if judged[i].Split == 0 {
			judged[i].Split = impliedSplit(file, judged[i])
		}
	}
	slices.SortFunc(judged, func(a, b rowAction) int { return cmp.Compare(a.row, b.row) })
	return judged, warnings
}

// judgeOnRow reports whether a stated split shows on its own row. sure is false for a small split, such as a 5%
// stock dividend, that may be lost in the day's move.
func judgeOnRow(file *barfile.File, action rowAction) (raw, sure bool) {
	bars, row, split := file.Bars, action.row, action.Split
	before := bars.Close[row-1]
	noGap := opensAt(bars, row, before, split, clearOnRow)
	switch {
	case action.step.ratio != 0 && ShowsSplit(action.stepLessDividend(bars, split), 1, split):
		// With no gap at all for so large a split, it is the adjusted close that was adjusted twice.
		return size(split) < alwaysSplit || !noGap || ShowsSplit(before, bars.Close[row], split), true
	case IsLarge(split) && file.Timeframe.Nominal() > api.Day:
		return ShowsSplit(before, bars.Close[row], split), true
	case IsLarge(split):
		// Some sources write the close before as the open.
		staleOpen := size(split) >= alwaysSplit && isNear(bars.Close[row], before/split, split, 0)
		return staleOpen || ShowsSplit(before, bars.Open[row], split), true
	case opensAt(bars, row, before/split-action.Dividend, split, clearOnRow):
		return true, true
	case noGap:
		return false, true
	}
	return file.AdjustedClose == nil && ShowsSplit(before, bars.Open[row], split), false
}

// findNearby looks around a stated split's row for a step or a gap of its ratio that no other split explains.
// Earlier rows come first, so that the choice holds as a file grows.
func findNearby(file *barfile.File, all []rowAction, stated rowAction) (row int, ok bool) {
	bars, split := file.Bars, stated.Split
	for i := max(1, stated.row-rowsBefore); i <= min(stated.row+rowsAfter, bars.Len()-1); i++ {
		other := rowAction{row: i}
		if k := indexOfRow(all, i); k >= 0 {
			other = all[k]
		}
		if !hasPrices(bars, i) || other.Split != 0 && i != stated.row {
			continue
		}
		before, large := bars.Close[i-1], size(split) >= smallestClearGap
		if large && opensAt(bars, i, before*split, split, clearNearby) {
			return 0, false // the price jumps both ways, so a few rows are wrong and the rest are adjusted
		}
		steps := other.step.ratio != 0 && isNear(other.stepLessDividend(bars, split), split, split, 0) &&
			barShowsSplit(bars, i, before, split)
		gaps := large && opensAt(bars, i, before/split-other.Dividend, split, clearNearby)
		if (steps || gaps) && i != stated.row && (!ok || i < stated.row) {
			row, ok = i, true
		}
	}
	return row, ok
}

func indexOfRow(all []rowAction, row int) int {
	return slices.IndexFunc(all, func(action rowAction) bool { return action.row == row })
}

// moveSplit gives the split of all[from] to another row, which it appends if need be. A dividend stays where it is.
func moveSplit(bars indicators.Bars, all []rowAction, from, row int) []rowAction {
	to := indexOfRow(all, row)
	if to < 0 {
		to = len(all)
		all = append(all, rowAction{Action: Action{Time: bars.Time[row]}, row: row})
	}
	all[to].Split = all[from].Split
	all[from].Split, all[from].SplitInPrices = 0, false
	return all
}

// impliedSplit is the split that the adjusted close shows on a row that states none, or 0.
func impliedSplit(file *barfile.File, action rowAction) float64 {
	if action.step.isAmbiguous() && file.Splits != nil && file.Dividends == nil {
		return 0 // the split column does not have it, so it is a dividend
	}
	before := file.Bars.Close[action.row-1]
	split := action.step.split(action.Dividend / before)
	if split == 0 || !barShowsSplit(file.Bars, action.row, before, split) {
		return 0
	}
	return split
}

// stepLessDividend is what the row's stated dividend leaves of its step, if the prices show that split.
func (a rowAction) stepLessDividend(bars indicators.Bars, split float64) float64 {
	if yield := a.Dividend * split / bars.Close[a.row-1]; yield < 1 {
		return a.step.ratio * (1 - yield)
	}
	return a.step.ratio
}

// barShowsSplit reports whether a row's open or its close shows a split from the price before.
func barShowsSplit(bars indicators.Bars, row int, before, split float64) bool {
	return ShowsSplit(before, bars.Open[row], split) || ShowsSplit(before, bars.Close[row], split)
}

// opensAt reports whether a row opens near a price, and the split is at least clearness times the usual gap.
func opensAt(bars indicators.Bars, row int, price, split, clearness float64) bool {
	usual := usualGap(bars, row)
	return math.Log(size(split)) >= clearness*usual && isNear(bars.Open[row], price, split, usual)
}

// isNear reports whether two values differ by little compared with a split. In logarithms, that is four usual gaps,
// but at least an eighth of the split and at most a third.
func isNear(a, b, split, usual float64) bool {
	whole := math.Log(size(split))
	return b > 0 && math.Log(size(a/b)) <= min(max(4*usual, whole/8), whole/3)
}

func describeSplit(split float64) string {
	newShares, oldShares := Fraction(split)
	return fmt.Sprintf("a split of %g for %g", newShares, oldShares)
}
