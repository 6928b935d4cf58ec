package barfile

import (
	"math"
	"slices"
)

// hasHarmlessExtras reports whether a row that is wider than the others only adds cells at its end, as rows appended
// by another program may. It may instead have a new column in the middle, or an unquoted 1,234 that split in two.
func (t *table) hasHarmlessExtras(cells []string) bool {
	last := t.lastPricedRow()
	if last < 0 || !t.cellsLookInPlace(cells) {
		return false
	}
	const factor = 2
	closing, before := t.numberAt(cells, closeField), t.bars.Close[last]
	// A split is on this row if the oldest row comes first, and on the row above if the newest does.
	splitsSince := t.actionIn(cells, splitField)
	for row := last + 1; row < t.bars.Len(); row++ {
		splitsSince *= t.actionAt(splitField, row)
	}
	return isWithin(factor, closing, before) || isWithin(factor, closing, before/splitsSince) ||
		isWithin(factor, closing, before*t.actionAt(splitField, last)) ||
		isWithin(factor, t.actionIn(cells, adjustedCloseField), t.actionAt(adjustedCloseField, last))
}

// cellsLookInPlace reports whether a wide row has a valid bar in the usual columns, and no sign of moved cells.
func (t *table) cellsLookInPlace(cells []string) bool {
	for _, column := range []int{t.width - 1, t.fields[volumeField]} {
		thousands, rest := trim(cellAt(cells, column)), trim(cellAt(cells, column+1))
		isOwnColumn := column+1 < t.width && !slices.ContainsFunc(t.actions, func(a actionColumn) bool {
			return a.column == column+1 && a.field != adjustedCloseField
		})
		if column != absent && !isOwnColumn && allDigits(thousands) && len(thousands) <= 3 && countDigits(rest) == 3 {
			return false
		}
	}
	high, low, volume := t.numberAt(cells, highField), t.numberAt(cells, lowField), t.numberAt(cells, volumeField)
	volumeIsPrice := volume <= high && (volume >= low || volume >= low/2 && volume != math.Trunc(volume))
	return isValidBar(t.numberAt(cells, openField), high, low, t.numberAt(cells, closeField)) && !volumeIsPrice
}

// keepWideRowActions keeps the split and the dividend of a wide row that is left out. If its cells may have moved, a
// volume could pass for a dividend, so only a split that the row's open confirms is kept.
func (t *table) keepWideRowActions(cells []string, line int) {
	var at timestamp
	last := t.lastPricedRow()
	if last < 0 || !t.stamps.read(cells[t.time], &at) ||
		t.clock != absent && !t.stamps.readClock(cells[t.clock], &at) || t.checkSymbol(cells, line) != nil {
		return
	}
	note := rowNote{line: int32(line), offset: at.offset, flags: at.flags()}
	if t.cellsLookInPlace(cells) {
		t.keepActionsOnly(cells, at.wall(), note)
		return
	}
	// The open must be within this factor of the split's price, and the split must be larger than that.
	const factor = 1.15
	open, before := t.numberAt(cells, openField), t.bars.Close[last]
	for moved := range usedWidth(cells) - t.width + 1 {
		split := t.actionIn(cells[moved:], splitField)
		if isWithin(factor, split, 1) || isWithin(factor, open, before) || !isWithin(factor, open, before/split) {
			continue
		}
		column := t.actionColumnOf(splitField)
		splitOnly := make([]string, t.width)
		splitOnly[column] = cells[column+moved]
		t.keepActionsOnly(splitOnly, at.wall(), note)
		return
	}
}

// lastPricedRow is the last row so far that has prices, or -1.
func (t *table) lastPricedRow() int {
	row := len(t.notes) - 1
	for row >= 0 && t.notes[row].flags&noPrices != 0 {
		row--
	}
	return row
}

// numberAt is a row's price or volume, or 0 if it cannot be read.
func (t *table) numberAt(cells []string, f field) float64 {
	n, _ := parseNumber(cellAt(cells, t.fields[f]), f == volumeField)
	return n.value
}

// actionIn is a row's value for an action field, or that of an empty cell if it cannot be read.
func (t *table) actionIn(cells []string, f actionField) float64 {
	n, ok := parseAction(f, cellAt(cells, t.actionColumnOf(f)))
	if !ok || n.value == 0 {
		return noAction[f]
	}
	return n.value
}

func (t *table) actionColumnOf(f actionField) int {
	for _, a := range t.actions {
		if a.field == f {
			return a.column
		}
	}
	return absent
}

// isWithin reports whether two positive numbers differ by less than a factor.
func isWithin(factor, a, b float64) bool { return a < factor*b && b < factor*a }
