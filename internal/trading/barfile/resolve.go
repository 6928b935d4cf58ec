package barfile

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// resolve turns the rows as written into bars.
func (t *table) resolve(options Options) (File, error) {
	if t.bars.Len() == 0 {
		return File{}, t.checkBadRows()
	}
	decimals, err := t.resolveDecimalMark(decimalMarks[options.DecimalMark])
	if err != nil {
		return File{}, err
	}
	t.checkPrices(decimals)
	if err := t.checkRanges(); err != nil {
		return File{}, err
	}
	if err := t.resolveDateOrder(options.DateOrder); err != nil {
		return File{}, err
	}
	newestFirst := t.bars.Time[0] > t.bars.Time[t.bars.Len()-1]
	if newestFirst {
		t.reverse()
	}
	marksEnd := cmp.Or(t.marks, options.Stamps) == EndStamps
	marksEnd = t.moveDaysToMidnight(marksEnd) || marksEnd
	if err := t.resolveZone(options.Zone); err != nil {
		return File{}, err
	}
	pending := t.dropUnpriced()
	t.sortAndMerge()
	if err := t.checkBadRows(); err != nil {
		return File{}, err
	}
	t.applyPending(pending)
	t.fillOpens()
	if !marksEnd {
		t.mergeExtraLastRow()
	}
	file := File{
		Bars: t.bars, Timeframe: timeframeOf(t.bars.Time), SkippedRows: t.skipped, Decimals: decimals,
		AdjustedClose: t.actionValues[adjustedCloseField], Splits: t.actionValues[splitField],
		Dividends: t.actionValues[dividendField], Zone: t.carriedZone(), Warnings: t.warnings(),
		EndProblem: t.newestRowProblem(newestFirst),
	}
	if marksEnd && file.Timeframe.Nominal() > 0 {
		t.moveToStarts(file.Timeframe)
	} else if marksEnd && t.times.intraday > 0 {
		file.Warnings = append(file.Warnings, "The times mark the bars' ends, as the bars have no clear length.")
	}
	return file, nil
}

func (t *table) columns() [fieldCount][]float64 {
	return [fieldCount][]float64{t.bars.Open, t.bars.High, t.bars.Low, t.bars.Close, t.bars.Volume}
}

func (t *table) timeRef(i int) cellRef {
	return cellRef{int(t.notes[i].line), time.Unix(t.bars.Time[i], 0).UTC().Format(time.DateTime)}
}

// checkRanges lets some opens and closes lie outside their bars, as settlement
// prices do. When most do, the columns are not what their names say.
func (t *table) checkRanges() error {
	b := &t.bars
	var unsound, first int
	for i, high := range b.High {
		low := b.Low[i]
		if t.notes[i].flags&(noPrices|noOpen) != 0 {
			continue
		}
		if b.Open[i] < low || b.Open[i] > high || b.Close[i] < low || b.Close[i] > high {
			unsound++
			if unsound == 1 {
				first = i
			}
		}
	}
	if unsound > 2 && unsound*2 > b.Len() {
		return fmt.Errorf(
			"line %d: the open %v or the close %v lies outside %v to %v, and most rows have the same problem; check "+
				"the columns' names, and that all four prices are adjusted or none",
			t.notes[first].line, b.Open[first], b.Close[first], b.Low[first], b.High[first])
	}
	return nil
}

func (t *table) reverse() {
	slices.Reverse(t.notes)
	slices.Reverse(t.bars.Time)
	for _, column := range t.columns() {
		slices.Reverse(column)
	}
	for _, column := range t.actionValues {
		slices.Reverse(column)
	}
}

// keepRows keeps only the given rows, in the given order.
func (t *table) keepRows(rows []int) {
	b := &t.bars
	t.notes, b.Time = selectRows(t.notes, rows), selectRows(b.Time, rows)
	for _, column := range []*[]float64{&b.Open, &b.High, &b.Low, &b.Close, &b.Volume} {
		*column = selectRows(*column, rows)
	}
	for _, a := range t.actions {
		t.actionValues[a.field] = selectRows(t.actionValues[a.field], rows)
	}
}

// truncate keeps only the first rows.
func (t *table) truncate(rows int) {
	t.notes, t.bars = t.notes[:rows], t.bars.Slice(0, rows)
	for _, a := range t.actions {
		t.actionValues[a.field] = t.actionValues[a.field][:rows]
	}
}

func selectRows[T any](column []T, rows []int) []T {
	selected := make([]T, len(rows))
	for i, row := range rows {
		selected[i] = column[row]
	}
	return selected
}

// sortAndMerge makes times rise strictly. Of two rows with one time it keeps the one nearer the file's newest end,
// which was written later.
func (t *table) sortAndMerge() {
	times := t.bars.Time
	rising := 1
	for rising < len(times) && times[rising-1] < times[rising] {
		rising++
	}
	if rising >= len(times) {
		return
	}
	order := make([]int, len(times))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(times[a], times[b]), cmp.Compare(a, b))
	})
	kept := order[:1]
	for _, i := range order[1:] {
		earlier := kept[len(kept)-1]
		if times[earlier] != times[i] {
			kept = append(kept, i)
			continue
		}
		t.leaveOutRepeat(earlier, i)
		kept[len(kept)-1] = i
	}
	t.keepRows(kept)
}

// leaveOutRepeat records that a row gives way to another of the same time.
func (t *table) leaveOutRepeat(dropped, kept int) {
	t.mergeActions(kept, dropped)
	row := t.timeRef(dropped)
	if t.bars.At(dropped) == t.bars.At(kept) {
		t.copies.addLine(row.line)
		return
	}
	var hint string
	if t.times.intraday > 0 {
		hint = " (set --data-timezone if the clocks went back then)"
	}
	t.badRows.add(row.line, row.errorf("is also the time of a different bar on line %d%s; delete one",
		t.notes[kept].line, hint))
}
