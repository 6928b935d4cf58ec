package barfile

// placeColumns fills in the layout of a file without a header: any symbol,
// the time, open, high, low, close and any volume.
func (l *layout) placeColumns(sample []record) error {
	first := sample[0]
	for l.time = 0; l.chooseTime([]int{l.time}, sample) == 0; l.time++ {
		if l.time == 2 {
			return l.refTo(first).errorf(
				"does not start with a date or a time; add a header row that names the columns")
		}
	}
	if l.time > 0 && !isNumber(first.cells[0]) {
		l.symbols = []int{0}
	}
	open := l.time + 1
	cells := cellsOf(sample, open)
	digits, isClock := findClockDigits(cells, cellsOf(sample, l.time))
	if isClock && (digits == 0 || !fitsPrices(sample, open)) {
		l.clock, l.stamps.clockDigits = open, digits
		open++
	}
	l.fields = fieldColumns{open, open + 1, open + 2, open + 3, open + 4}
	if !fitsPrices(sample, open) {
		return l.refTo(first).errorf(
			"is not in the order time, open, high, low, close; add a header row that names the columns")
	}
	switch volume := open + 4; {
	case l.width <= volume:
		l.fields[volumeField] = absent
	case l.width > volume+1 && followsPrices(sample, open):
		return cellRef{
			first.line, cellAt(first.cells, volume),
		}.errorf("is in the volume column, but looks like a price; add a header row that names the columns")
	}
	return nil
}

// valuesAt reads five numbers from a column on, and reports whether the four prices are there.
func valuesAt(cells []string, open int) (values [fieldCount]float64, ok bool) {
	var numbers [fieldCount]number
	var mark byte
	for f := range fieldCount {
		numbers[f], ok = parseNumber(cellAt(cells, open+int(f)), f == volumeField)
		if !ok && f != volumeField {
			return values, false
		}
		if !numbers[f].ambiguous && numbers[f].mark != 0 {
			mark = numbers[f].mark
		}
	}
	for f, n := range numbers {
		values[f] = n.value
		if n.ambiguous && mark != 0 && mark != n.mark {
			values[f] *= 1000
		}
	}
	return values, true
}

// fitsPrices reports whether nine rows in ten are valid bars from that column on.
func fitsPrices(sample []record, open int) bool {
	var bars, sound int
	for _, row := range sample {
		if v, ok := valuesAt(row.cells, open); ok {
			bars++
			if isValidBar(v[openField], v[highField], v[lowField], v[closeField]) {
				sound++
			}
		}
	}
	return bars > 0 && sound*10 >= bars*9
}

func isValidBar(open, high, low, closing float64) bool {
	return low <= min(open, closing) && max(open, closing) <= high
}

// followsPrices reports whether the column after the close holds an average or adjusted price.
func followsPrices(sample []record, open int) bool {
	var bars, near int
	for _, row := range sample {
		if v, ok := valuesAt(row.cells, open); ok && v[volumeField] != 0 {
			isPrice := v[volumeField] >= v[lowField] ||
				!allDigits(trim(cellAt(row.cells, open+4))) && v[volumeField] >= v[lowField]/2
			bars++
			if isPrice && v[volumeField] <= v[highField] {
				near++
			}
		}
	}
	return bars > 0 && near == bars
}
