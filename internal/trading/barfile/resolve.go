package barfile

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tickside/tickside/indicators"
)

// resolve turns the rows as written into bars.
func (t *table) resolve(options Options) (File, error) {
	if t.bars.Len() == 0 {
		return File{}, errNoBars
	}
	decimals, err := t.resolveDecimalMark(decimalMarks[options.DecimalMark])
	if err != nil {
		return File{}, err
	}
	if err := t.checkRanges(); err != nil {
		return File{}, err
	}
	if err := t.resolveDateOrder(options.DateOrder); err != nil {
		return File{}, err
	}
	if t.bars.Time[0] > t.bars.Time[t.bars.Len()-1] {
		t.reverse()
	}
	if err := t.resolveZone(options.Zone); err != nil {
		return File{}, err
	}
	if err := t.sortAndMerge(); err != nil {
		return File{}, err
	}
	if first := t.bars.Time[0]; first < 0 {
		return File{}, t.timeRef(0).errorf("is before 1970, the earliest that can be read; delete the earlier rows")
	}
	return File{Bars: t.bars, Timeframe: timeframeOf(t.bars.Time), SkippedRows: t.skipped, Decimals: decimals}, nil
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
		if high < low {
			return fmt.Errorf("line %d: the high %v is below the low %v; correct the line, or the columns' names",
				t.notes[i].line, high, low)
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
			"line %d: the open %v or the close %v lies outside %v to %v, and most rows are alike; "+
				"check the columns' names, and that all four prices are adjusted or none",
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
}

// sortAndMerge makes times rise strictly.
func (t *table) sortAndMerge() error {
	times := t.bars.Time
	rising := 1
	for rising < len(times) && times[rising-1] < times[rising] {
		rising++
	}
	if rising == len(times) {
		return nil
	}
	order := make([]int, len(times))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(times[a], times[b]), cmp.Compare(t.notes[a].line, t.notes[b].line))
	})
	bars, notes := indicators.MakeBars(len(times)), make([]rowNote, 0, len(times))
	for _, i := range order {
		switch last := bars.Len() - 1; {
		case last < 0 || bars.Time[last] != times[i]:
			bars.Append(t.bars.At(i))
			notes = append(notes, t.notes[i])
		case bars.At(last) != t.bars.At(i):
			return t.timeRef(i).errorf(
				"is also the time of a different bar on line %d; delete one, "+
					"or set --data-timezone if the clocks went back then", notes[last].line)
		}
	}
	t.bars, t.notes = bars, notes
	return nil
}
