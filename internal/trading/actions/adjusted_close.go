package actions

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/barfile"
)

// The adjusted close over the close is constant between actions. On an ex-date it is multiplied by the split, and
// by 1 / (1 − yield). Both columns are rounded, so each row gives only a range for it.

// alwaysSplit is a ratio that is more than any dividend or any ordinary day's move.
const alwaysSplit = 1.9

// level is a run of rows whose ranges overlap, and the range that they share.
type level struct {
	row, rows int
	low, high float64
}

func (l level) overlaps(other level) bool { return l.low <= other.high && other.low <= l.high }

func (l level) middle() float64 { return (l.low + l.high) / 2 }

// levels are a file's runs so far.
type levels struct {
	runs []level
	// closeError and adjustedError are half a unit of each column's last decimal.
	closeError, adjustedError float64
}

func newLevels(file *barfile.File) levels {
	const sample, fewestDecimals = 200, 2
	decimals := fewestDecimals
	for _, value := range file.AdjustedClose[:min(sample, len(file.AdjustedClose))] {
		_, digits, _ := strings.Cut(strconv.FormatFloat(value, 'f', -1, 64), ".")
		decimals = max(decimals, len(digits))
	}
	return levels{
		closeError: math.Pow10(-max(file.Decimals, fewestDecimals)) / 2, adjustedError: math.Pow10(-decimals) / 2,
	}
}

func (l *levels) add(file *barfile.File, row int) {
	// Sources compute in float32, or write six significant digits.
	const leastError = 5e-6
	if file.AdjustedClose == nil || file.AdjustedClose[row] <= 0 || file.Bars.Close[row] <= 0 {
		return
	}
	adjusted, price := file.AdjustedClose[row], file.Bars.Close[row]
	margin := l.adjustedError/adjusted + l.closeError/price + leastError
	next := level{row, 1, adjusted / price * (1 - margin), adjusted / price * (1 + margin)}
	count := len(l.runs)
	// One row that is out of line with those on both sides is a mistake, not two actions.
	if count > 1 && l.runs[count-1].rows == 1 && !next.overlaps(l.runs[count-1]) && next.overlaps(l.runs[count-2]) {
		count--
		l.runs = l.runs[:count]
	}
	if count == 0 || !next.overlaps(l.runs[count-1]) {
		l.runs = append(l.runs, next)
		return
	}
	run := &l.runs[count-1]
	run.rows, run.low, run.high = run.rows+1, max(run.low, next.low), min(run.high, next.high)
}

// step is the factor from one level to the next, or 0 for none, and its relative uncertainty.
type step struct{ ratio, margin float64 }

// steps are by the row on which the new level starts.
func (l *levels) steps() map[int]step {
	steps := map[int]step{}
	for i := 1; i < len(l.runs); i++ {
		before, after := l.runs[i-1], l.runs[i]
		steps[after.row] = step{
			ratio:  after.middle() / before.middle(),
			margin: before.high/before.middle() + after.high/after.middle() - 2,
		}
	}
	return steps
}

// split is the split that a step implies, or 0, on a day with a stated dividend of that yield.
func (s step) split(yield float64) float64 {
	const (
		// largestYield is that of a dividend that may share a split's ex-date.
		largestYield = 0.03
		leastMargin  = 0.001
	)
	ratio := s.ratio * (1 - yield)
	if ratio <= 0 || !IsLarge(ratio) {
		return 0
	}
	usual, exact := UsualSplit(ratio, s.margin+leastMargin)
	withDividend := size(ratio/usual) < 1+largestYield && (yield > 0 || size(usual) >= splitSized && ratio > usual)
	switch {
	case exact || withDividend:
		return usual
	case ratio < 1 || ratio >= alwaysSplit:
		return denoise(ratio)
	}
	return 0
}

// inferDividends takes what a split leaves of each step for a dividend, unless the column looks unreliable.
func inferDividends(bars indicators.Bars, all []rowAction) (warnings []string) {
	// A dividend only ever raises the level. It falls where two downloads were joined, but not often.
	const toleratedFalls, risesPerFall = 2, 4
	var rises, falls int
	inferred := slices.Clone(all)
	for i := range inferred {
		action := &inferred[i]
		rest := action.step.ratio / action.RawSplit()
		switch {
		case rest == 0 || math.Abs(rest-1) <= action.step.margin:
		case rest < 1:
			falls++
		case IsLarge(rest) && !barShowsSplit(bars, action.row, bars.Close[action.row-1]/action.RawSplit(), rest):
		default:
			rises++
			previous := bars.Close[action.row-1] / action.RawSplit()
			action.Dividend = roundWithin(previous*(1-1/rest), previous*action.step.margin)
		}
	}
	if falls > toleratedFalls && falls*risesPerFall > rises {
		return []string{"Its adjusted close does not follow its close as dividends would make it, " +
			"so no dividends were taken from it."}
	}
	copy(all, inferred)
	return nil
}

// isAmbiguous reports whether a step is of a size that both splits and special dividends have.
func (s step) isAmbiguous() bool { return s.ratio >= smallestClearGap && s.ratio < splitSized }

// ambiguousSteps says how each ambiguous step was read, in a file with no other column to settle it.
func ambiguousSteps(file *barfile.File, all []rowAction) (warnings []string) {
	if file.Splits != nil || file.Dividends != nil {
		return nil
	}
	for _, action := range all {
		if !action.step.isAmbiguous() || action.Split == 0 && action.Dividend == 0 {
			continue
		}
		reading := fmt.Sprintf("a dividend of %g a share", action.Dividend)
		if action.Split != 0 {
			reading = describeSplit(action.Split)
		}
		warnings = append(warnings, fmt.Sprintf("The step in its adjusted close on %s may be a split or a large "+
			"dividend. It was read as %s; a split column or a dividend column would settle it.",
			formatDate(action.Time), reading))
	}
	return warnings
}

// roundWithin rounds an amount to cents, or to as few more decimals as keep it within margin and 1% of itself.
func roundWithin(amount, margin float64) float64 {
	const mostDecimals = 8
	for decimals := 2; decimals <= mostDecimals; decimals++ {
		scale := math.Pow10(decimals)
		if rounded := math.Round(amount*scale) / scale; math.Abs(rounded-amount) <= min(margin, amount/100) {
			return rounded
		}
	}
	return amount
}
