package barfile

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A file may have this many bad or repeated rows, or one in every rowsPerBadRow (0.5%) if that is more.
const (
	maxBadRows    = 3
	rowsPerBadRow = 200
)

// fileError is a fault that one row shows, but that leaving the row out would not cure.
type fileError struct{ error }

// readRow adds a row's bar, or records why it has none. An error refuses the whole file.
func (t *table) readRow(cells []string, line int) error {
	err := t.addRow(cells, line)
	if err == nil || t.canSkip(cells, line) {
		return nil
	}
	if _, ok := errors.AsType[fileError](err); ok {
		return err
	}
	t.numbers.forget(line)
	t.badRows.add(line, err)
	return nil
}

// leaveOutFooter counts lines of words as bad rows, now that a bar has followed them.
func (t *table) leaveOutFooter() error {
	for _, words := range t.footer {
		err := words.errorf("is not a bar, yet bars follow it; delete the line, and keep one symbol to a file")
		if t.lastHeaderLine > words.line { // a title and a header start another table, perhaps of another symbol
			return fileError{err}
		}
		t.badRows.add(words.line, err)
	}
	t.footer = nil
	return nil
}

// checkBadRows refuses a file with more than a few bad rows.
func (t *table) checkBadRows() error {
	bad, good := t.badRows.count, t.bars.Len()
	switch {
	case bad == 0 && good == 0:
		return errNoBars
	case bad < good && bad <= max(maxBadRows, (bad+good)/rowsPerBadRow):
		return nil
	case bad == 1:
		return t.badRows.first[0]
	}
	return fmt.Errorf("%w (%d of the %d rows are bad or repeated, too many to leave out)",
		t.badRows.first[0], bad, bad+good)
}

// checkPrices marks the rows whose numbers cannot be a bar. Decimals is the most that any price has.
func (t *table) checkPrices(decimals int) {
	// A market that trades within ten ticks of 0 may really touch it.
	nearZero := 10 / math.Pow10(decimals)
	b := &t.bars
	for i, low := range b.Low {
		if low > 0 && b.High[i] >= low && b.Open[i] != 0 && b.Close[i] != 0 || t.notes[i].flags&noPrices != 0 {
			continue
		}
		if flag := t.checkBar(i, nearZero); flag != 0 {
			t.notes[i].flags |= flag
			t.hasFlaggedRows = true
		}
	}
}

// checkBar records what is wrong with a bar's prices, and returns the flag for its row.
func (t *table) checkBar(i int, nearZero float64) rowFlags {
	bar, line := t.bars.At(i), int(t.notes[i].line)
	if bar.Open == 0 && bar.High == 0 && bar.Low == 0 && (bar.Close == 0 || bar.Volume == 0) {
		t.skipped++
		t.zeroRows.addLine(line)
		return noPrices
	}
	prices := slices.DeleteFunc([]float64{bar.Open, bar.High, bar.Low, bar.Close}, isZero)
	hasFalseZero := len(prices) < 4 && slices.Min(prices) > nearZero && slices.Min(prices)*2 > slices.Max(prices)
	switch {
	case hasFalseZero && (len(prices) < 3 || bar.Open != 0):
		t.badRows.add(line, fmt.Errorf("line %d: a price is 0 while the others are near %v; correct or delete the line",
			line, prices[0]))
		return noPrices
	case bar.High < bar.Low:
		t.badRows.add(line, fmt.Errorf(
			"line %d: the high %v is below the low %v; correct the line, or the columns' names",
			line, bar.High, bar.Low))
		return noPrices
	case hasFalseZero:
		t.zeroOpens.addLine(line)
		return noOpen
	}
	return 0
}

func isZero(price float64) bool { return price == 0 }

// pendingAction is a split or a dividend from a row that has no prices.
type pendingAction struct {
	time            int64
	split, dividend float64
}

// dropUnpriced removes the rows that have no prices, and returns their splits and dividends.
func (t *table) dropUnpriced() (pending []pendingAction) {
	if !t.hasFlaggedRows {
		return nil
	}
	kept := make([]int, 0, len(t.notes))
	for i, note := range t.notes {
		if note.flags&noPrices == 0 {
			kept = append(kept, i)
		} else if split, dividend := t.actionAt(splitField, i), t.actionAt(dividendField, i); split != 1 ||
			dividend != 0 {
			pending = append(pending, pendingAction{t.bars.Time[i], split, dividend})
		}
	}
	t.keepRows(kept)
	return pending
}

// fillOpens gives a bar whose open is missing the close before it, kept within the bar's range.
func (t *table) fillOpens() {
	if t.zeroOpens.count == 0 {
		return
	}
	b := &t.bars
	for i, note := range t.notes {
		if note.flags&noOpen != 0 {
			b.Open[i] = min(max(b.Close[max(i-1, 0)], b.Low[i]), b.High[i])
		}
	}
}

// newestRowProblem says why the bars end before the file does, or is empty if they do not.
func (t *table) newestRowProblem(newestFirst bool) string {
	newest := int(t.notes[len(t.notes)-1].line)
	for _, leftOut := range []*faults{&t.badRows, &t.zeroRows} {
		switch {
		case leftOut.count == 0:
		case t.endsMidLine && leftOut.lastLine == t.lastLine:
			return fmt.Sprintf("its last row, on line %d, may be half-written", t.lastLine)
		case newestFirst && leftOut.firstLine < newest:
			return fmt.Sprintf("its newest row, on line %d, has no usable prices", leftOut.firstLine)
		case !newestFirst && leftOut.lastLine > newest:
			return fmt.Sprintf("its last row, on line %d, has no usable prices", leftOut.lastLine)
		}
	}
	return ""
}
