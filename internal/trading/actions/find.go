package actions

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"weak"

	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/barfile"
)

// Found is what a file's columns say.
type Found struct {
	List
	// Warnings name evidence that was not used, or was not conclusive.
	Warnings []string
}

// HasEvidence reports whether a file has a column that can show an action.
func HasEvidence(file *barfile.File) bool {
	return file.AdjustedClose != nil || file.Splits != nil || file.Dividends != nil
}

// Find reads the actions in a file's split, dividend and adjusted-close columns.
func Find(file *barfile.File) Found { return new(Finder).Find(file) }

// Finder is Find for the versions of one file. Where a version extends the last one's columns in place, only the
// new rows are read. It is safe for concurrent use.
type Finder struct {
	mu    sync.Mutex
	first weak.Pointer[float64] // the first close of the version that was read
	rows  int
	// stated are the rows with a split or a dividend in its own column.
	stated []int
	levels levels
	found  Found
}

// Find returns the actions of one version of the file.
func (f *Finder) Find(file *barfile.File) Found {
	if !HasEvidence(file) || file.Bars.Len() == 0 {
		return Found{}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	first, rows := &file.Bars.Close[0], file.Bars.Len()
	if f.first.Value() != first || rows < f.rows {
		f.first, f.rows, f.stated, f.levels = weak.Make(first), 0, nil, newLevels(file)
	}
	if f.rows == rows {
		return f.found
	}
	for i := f.rows; i < rows; i++ {
		if statedSplit(file, i) != 0 || statedDividend(file, i) != 0 {
			f.stated = append(f.stated, i)
		}
		f.levels.add(file, i)
	}
	f.rows = rows
	f.found = interpret(file, f.stated, f.levels.steps())
	return f.found
}

func statedSplit(file *barfile.File, row int) float64 {
	if file.Splits == nil || file.Splits[row] <= 0 || file.Splits[row] == 1 {
		return 0
	}
	return exactSplit(file.Splits[row])
}

func statedDividend(file *barfile.File, row int) float64 {
	if file.Dividends == nil {
		return 0
	}
	return max(0, file.Dividends[row])
}

// rowAction is an action with its row, and the step that the adjusted close takes there, if any.
type rowAction struct {
	Action
	row  int
	step step
}

// interpret joins the rows that state an action with those where the adjusted close implies one.
func interpret(file *barfile.File, stated []int, steps map[int]step) (found Found) {
	rows := slices.AppendSeq(slices.Clone(stated), maps.Keys(steps))
	slices.Sort(rows)
	var all []rowAction
	for _, row := range slices.Compact(rows) {
		if hasPrices(file.Bars, row) {
			action := Action{
				Time: file.Bars.Time[row], Split: statedSplit(file, row), Dividend: statedDividend(file, row),
			}
			all = append(all, rowAction{action, row, steps[row]})
		}
	}
	all, found.Warnings = judgeSplits(file, all)
	if file.Dividends == nil {
		found.Warnings = append(found.Warnings, inferDividends(file.Bars, all)...)
	}
	found.Warnings = append(found.Warnings, ambiguousSteps(file, all)...)
	for i := range all {
		action := &all[i]
		action.Yield = action.Dividend * action.RawSplit() / file.Bars.Close[action.row-1]
		if action.Yield >= 1 {
			found.Warnings = append(found.Warnings, fmt.Sprintf("The dividend of %g on %s is not less than the "+
				"price, so it was left out.", action.Dividend, formatDate(action.Time)))
			action.Dividend, action.Yield = 0, 0
		}
	}
	found.Warnings = append(found.Warnings, judgeDividends(file, all)...)
	for _, action := range all {
		if action.Split != 0 || action.Dividend != 0 {
			found.List = append(found.List, action.Action)
		}
	}
	return found
}

// judgeDividends decides, for the whole file, whether its prices are already adjusted for its stated dividends.
// They are not if the adjusted close steps at one. Otherwise the opens on the ex-dates decide: in prices as
// traded they are lower by the dividend, on average.
func judgeDividends(file *barfile.File, all []rowAction) (warnings []string) {
	const (
		// Evidence is the logarithm of the odds that prices are as traded. The layout alone gives 7 to 1.
		layoutEvidence, conclusive = 2, 3
		// Prices as traded are written with no more decimals than this.
		tradedDecimals = 4
	)
	if file.Dividends == nil {
		return nil
	}
	evidence, dividends := float64(layoutEvidence), 0
	// This is how yfinance saves by default, with adjusted prices.
	if file.AdjustedClose == nil && file.Splits != nil && file.Decimals > tradedDecimals {
		evidence = -layoutEvidence
	}
	for _, action := range all {
		if action.Dividend == 0 {
			continue
		}
		if action.step.ratio/action.RawSplit() > 1+action.Yield/2 {
			return nil
		}
		// The odds are those of a Laplace distribution, in which one wild day cannot outweigh the rest.
		gap := math.Log(file.Bars.Open[action.row] * action.RawSplit() / file.Bars.Close[action.row-1])
		evidence += (math.Abs(gap) - math.Abs(gap-math.Log1p(-action.Yield))) / usualGap(file.Bars, action.row)
		dividends++
	}
	for i := range all {
		all[i].DividendInPrices = evidence < 0 && all[i].Dividend != 0
	}
	if dividends > 0 && evidence >= 0 && evidence < conclusive && file.AdjustedClose == nil {
		return []string{"It is not clear whether its prices are already adjusted for its dividends. They are assumed " +
			"to be unadjusted; if they are adjusted, remove the dividend column, or dividends count twice."}
	}
	return nil
}

// usualGap is the median size of the logarithmic gaps before a row, and at least 0.1%.
func usualGap(bars indicators.Bars, row int) float64 {
	const sample, least = 20, 0.001
	var gaps []float64
	for i := max(1, row-sample); i < row; i++ {
		if hasPrices(bars, i) {
			gaps = append(gaps, math.Abs(math.Log(bars.Open[i]/bars.Close[i-1])))
		}
	}
	if len(gaps) == 0 {
		return least
	}
	slices.Sort(gaps)
	return max(least, gaps[len(gaps)/2]/math.Ln2) // a Laplace distribution's scale, from its median
}
