package barfile

import (
	"slices"
	"strings"
)

// findTimeColumns picks the column, or the pair, that says most about a bar's start.
func (l *layout) findTimeColumns(header record, sample []record) error {
	var candidates []int
	for column, heading := range header.cells {
		if isTimeName(heading) {
			candidates = append(candidates, column)
		}
	}
	isNamed := len(candidates) > 0
	best := l.chooseTime(candidates, sample)
	if best == 0 && isNamed && holdsEarlySerials(header.cells[candidates[0]], cellsOf(sample, candidates[0])) {
		best, l.time, l.stamps.notation = shortNumbers, candidates[0], serialDays
	}
	if end := slices.IndexFunc(header.cells, isEndTimeName); !isNamed && end >= 0 {
		best = l.chooseTime([]int{end}, sample)
	}
	if best == 0 {
		best = l.chooseTime(l.unnamedTime(sample), sample)
	}
	switch {
	case best == 0 && isNamed:
		return badTime(cellRef{sample[0].line, cellAt(sample[0].cells, candidates[0])})
	case best == 0:
		return l.refTo(header).errorf("names no column for the time; name it date or time")
	}
	for _, column := range candidates {
		if best > bareDates || column == l.time {
			continue
		}
		cells := cellsOf(sample, column)
		if digits, ok := findClockDigits(cells, cellsOf(sample, l.time)); ok &&
			!hasWord(header.cells[column], "day", "week", "month") {
			l.clock, l.stamps.clockDigits = column, digits
		} else if hasWord(header.cells[column], clockWords...) && !isNull(cells[0]) && precisionOf(cells) < bareDates {
			return cellRef{sample[0].line, cells[0]}.errorf("is not clearly a time of day; write it like 09:30:00")
		}
	}
	l.marks = stampsNamedBy(header.cells[l.time])
	l.findUpDownVolume()
	heading := header.cells[l.time] + " " + cellAt(header.cells, l.clock)
	if hasWord(heading, localZoneWords...) ||
		hasWord(heading, "utc", "gmt") && strings.ContainsAny(heading, "+123456789") {
		l.zoneHeading = cellRef{header.line, strings.TrimSpace(heading)}
	} else {
		l.isUTC = hasWord(heading, "utc", "gmt")
	}
	return nil
}

func isEndTimeName(heading string) bool { return stampsNamedBy(heading) == EndStamps }

// holdsEarlySerials recognises spreadsheet dates before 1970, which only their heading tells from row numbers.
func holdsEarlySerials(heading string, cells []string) bool {
	return hasWord(heading, "date", "datum") && parseSerial(trim(cells[0]), &timestamp{})
}

// unnamedTime finds a column of times whose heading does not say so: the only
// one that holds dates, or else the first, where an index goes.
func (l *layout) unnamedTime(sample []record) []int {
	var dated []int
	for column, heading := range l.header {
		cells := cellsOf(sample, column)
		if !namesAnotherTime(heading) && !isNumber(cells[0]) && precisionOf(cells) > 0 {
			dated = append(dated, column)
		}
	}
	switch {
	case len(dated) == 1:
		return dated
	case slices.Contains(l.fields[:], 0), namesAnotherTime(l.header[0]):
		return nil
	}
	return []int{0}
}

var clockWords = names("time zeit uhrzeit heure hora ora czas tijd время")

// How much a column says about the time; 0 is nothing.
const (
	shortNumbers = iota + 1 // serial dates or tiny Unix times, which a clock such as 093000 can pass for
	bareDates
	wallClocks
	instants
)

func (l *layout) chooseTime(candidates []int, sample []record) (best int) {
	for _, column := range candidates {
		cells := cellsOf(sample, column)
		notation, ok := findNotation(cells)
		if !ok {
			continue
		}
		if precision := precisionIn(notation, cells); precision > best {
			best, l.time, l.stamps.notation = precision, column, notation
		}
	}
	return best
}

func precisionOf(cells []string) int {
	notation, ok := findNotation(cells)
	if !ok {
		return 0
	}
	return precisionIn(notation, cells)
}

func precisionIn(notation notation, cells []string) (precision int) {
	reader := timestampReader{notation: notation}
	for _, cell := range cells {
		var s timestamp
		switch ok := reader.read(cell, &s); {
		case !ok:
		case notation != calendar && len(trim(cell)) <= len("hhmmss"):
			precision = max(precision, shortNumbers)
		case s.absolute:
			return instants
		case s.seconds != 0:
			precision = wallClocks
		default:
			precision = max(precision, bareDates)
		}
	}
	return precision
}

// findClockDigits reports whether cells are times of day, and for those
// without colons whether they are hhmm or hhmmss.
func findClockDigits(cells, dates []string) (digits int, ok bool) {
	if first := trim(cells[0]); !allDigits(first) {
		return 0, strings.Contains(first, ":") && new(clockReader).read(first, &clock{})
	}
	var largest int64
	isPadded := true
	for _, cell := range cells {
		cell = trim(cell)
		if allDigits(cell) {
			digits, largest = max(digits, len(cell)), max(largest, atoi(cell))
			isPadded = isPadded && len(cell) == 4
		}
	}
	switch {
	case digits > 6:
		return 0, false
	case digits > 4 || largest == 0:
		return 6, true
	}
	// 100 is 01:00, or 00:01:00 without its zeros; that is ruled out once the date turns.
	return 4, digits > 2 && (isPadded || dates[0] != dates[len(dates)-1])
}
