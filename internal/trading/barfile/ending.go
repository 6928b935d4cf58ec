package barfile

import (
	"math"
	"regexp"
	"slices"
	"strings"
)

var (
	summaryLabels = names("total totals sum average mean summe gesamt")
	rowCount      = regexp.MustCompile(`^\d+ \pL{3,}[\pL ().]*$`) // such as "300 rows exported"
)

// canSkip reports whether a row that is not a bar is harmless: a blank line, a repeated header or
// a footer. A footer counts only if no bar follows it.
func (t *table) canSkip(cells []string, line int) bool {
	cells = cells[:usedWidth(cells)]
	sameName := func(a, b string) bool { return nameOf(a) == nameOf(b) }
	if len(cells) == 0 {
		return true
	}
	if t.header != nil && slices.EqualFunc(cells, t.header[:t.width], sameName) {
		t.lastHeaderLine = line
		return true
	}
	if !slices.Contains(summaryLabels, nameOf(cells[0])) && t.couldBeBar(cells) {
		return false
	}
	t.footer = append(t.footer, t.refTo(record{cells: cells, line: line}))
	return true
}

// couldBeBar reports whether a row may be a damaged bar rather than words.
func (t *table) couldBeBar(cells []string) bool {
	if slices.ContainsFunc(t.fields[:volumeField], func(column int) bool { return isNumber(cellAt(cells, column)) }) {
		return true
	}
	first, when := trim(cells[0]), trim(cellAt(cells, t.time))
	switch {
	case t.stamps.read(when, &timestamp{}), startsLikeDate(when):
		return true
	case len(cells) == 1 && rowCount.MatchString(first):
		return false
	case countDigits(trimCurrency(first)) > 0, countDigits(when) > 0:
		return true
	}
	return first != "" && (trimCurrency(first) == "" || strings.HasPrefix(t.lastBar.first, first))
}

// startsLikeDate reports whether text starts with a day's or a month's name, or is the start of one.
func startsLikeDate(text string) bool {
	words := wordsOf(text)
	if len(words) == 0 {
		return false
	}
	for name := range dateWords {
		if name == words[0] || len(words) == 1 && strings.HasPrefix(name, words[0]) {
			return true
		}
	}
	return false
}

// checkLastLine looks at a last line that has no line break, and so may have
// been cut anywhere in its last cell. It leaves the row out if it seems to be.
func (t *table) checkLastLine() {
	last := cellRef{t.lastBar.line, t.lastBar.last}
	if last.line != t.lastLine || t.bars.Len() == 0 {
		return
	}
	column := t.lastBar.width - 1
	f := field(slices.Index(t.fields[:], column))
	if f >= 0 && t.numberLooksTruncated(last, f) ||
		(column == t.time || column == t.clock) && timeLooksTruncated(last.text, t.lastBar.above) {
		t.badRows.add(last.line, last.errorf(
			"ends the file without a line break and may be cut short: if it is complete, add a line break after it"))
		t.numbers.forget(last.line)
		t.times.forget(last.line)
		t.truncate(t.bars.Len() - 1)
	}
}

// numberLooksTruncated compares a price with the file's fixed width, if it has one. A volume may
// have any length, so most cuts in one cannot be seen.
func (t *table) numberLooksTruncated(cell cellRef, f field) bool {
	n, ok := parseNumber(cell.text, f == volumeField)
	clues := t.numbers.of(n.mark)
	switch {
	case cell.text == "", ok && strings.HasSuffix(cell.text, string(n.mark)):
		return true
	case clues.ambiguous.seen() && clues.proof == cell:
		return true // cut to 1.23, a grouped 1.234 would pass for proof of the decimal mark
	case f == volumeField:
		return false
	}
	// Without decimals, lost digits show only against the bar's other prices.
	last, other := t.bars.Len()-1, closeField
	if f == closeField {
		other = openField
	}
	size, otherSize := math.Abs(n.value), math.Abs(t.columns()[other][last])
	if n.ambiguous {
		size *= 1000
	}
	if t.notes[last].flags&(ambiguityFlag('.', other)|ambiguityFlag(',', other)) != 0 {
		otherSize *= 1000
	}
	return t.numbers.lacksDecimals(n) || (n.ambiguous || n.decimals == 0) && size*2 < otherSize
}

// timeLooksTruncated reports whether a time has fewer parts than the one above, or a shorter last part.
func timeLooksTruncated(text, above string) bool {
	nonDigits := func(text string) int { return len(strings.Map(dropDigit, text)) }
	lastDigits := func(text string) int { return len(text) - len(strings.TrimRight(text, "0123456789")) }
	return nonDigits(text) < nonDigits(above) || lastDigits(text) < lastDigits(above)
}

func dropDigit(r rune) rune {
	if r >= '0' && r <= '9' {
		return -1
	}
	return r
}
