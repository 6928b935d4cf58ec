package barfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
)

// layout is how a file is arranged, as its first rows show.
type layout struct {
	separator  rune
	trimSpaces bool
	skipBytes  int // of titles and headers
	skipLines  int
	rowBytes   int // the length of a typical row

	header   []string // nil if there is none
	width    int      // cells past this must be empty
	minWidth int
	time     int
	clock    int
	symbols  []int
	fields   fieldColumns
	// downVolume is a column to add to the volume's, or 0 if there is none.
	downVolume int
	marks      Stamps // what the layout says that its times mark
	actions    []actionColumn
	stamps     timestampReader

	isUTC       bool    // the header says so
	zoneHeading cellRef // the header names some other zone
	pointByForm bool    // files of this form write decimal points
}

// record is one row of the file's head.
type record struct {
	cells  []string
	line   int
	offset int // where the row before it ends
}

// sampleRows is how many rows are studied.
const sampleRows = 200

var errNoBars = errors.New("the file holds no bars; it needs rows of time, open, high, low and close")

func findLayout(head []byte) (*layout, error) {
	if bytes.IndexByte(head, 0) >= 0 {
		return nil, errors.New(
			"the file is not text, or is UTF-16 without a byte order mark; unpack it, or save it as CSV UTF-8")
	}
	if bytes.Count(head, []byte("\r")) > 1 && bytes.Count(head, []byte("\n")) == 0 {
		return nil, errors.New(
			"line 1: lines end in a carriage return alone; save the file as CSV UTF-8, not as Macintosh CSV")
	}
	if len(head) == headSize {
		head = head[:bytes.LastIndexByte(head, '\n')+1]
	}
	l, records := splitHead(head)
	header, sample, err := l.findTable(records)
	if err != nil {
		return nil, err
	}
	l.skipBytes = sample[0].offset
	l.skipLines = bytes.Count(head[:l.skipBytes], []byte("\n"))
	l.rowBytes = (len(head) - l.skipBytes) / (bytes.Count(head[l.skipBytes:], []byte("\n")) + 1)
	// Footers and broken rows say nothing of the layout; reading deals with them.
	if bars := slices.DeleteFunc(slices.Clone(sample), func(r record) bool {
		return !hasNumbers(r.cells)
	}); len(bars) > 0 {
		sample = bars
	}
	l.measureWidth(header, sample)
	if header == nil {
		err = l.placeColumns(sample)
	} else {
		err = l.nameColumns(*header, sample)
		if err == nil {
			err = l.findTimeColumns(*header, sample)
		}
	}
	if err != nil {
		return nil, err
	}
	// A writer of decimal commas would have to quote its prices between commas,
	// and <OPEN> marks the MetaStock format, which has only points.
	open := l.fields[openField]
	isQuoted := bytes.Contains(head, []byte(`"`+cellAt(sample[0].cells, open)+`"`))
	l.pointByForm = l.separator == ',' && !isQuoted || strings.HasPrefix(cellAt(l.header, open), "<")
	return l, nil
}

// splitHead splits the head with the separator that yields most rows of numbers.
func splitHead(head []byte) (best *layout, bestRecords []record) {
	bestScore := 0
	for _, separator := range ";\t|, " {
		// A row of numbers has at least three separators, which bounds what this one can score.
		if bytes.Count(head, []byte(string(separator)))*sampleRows/3 <= bestScore {
			continue
		}
		if l, records, score := splitWith(head, separator); score > bestScore {
			best, bestRecords, bestScore = l, records, score
		}
	}
	if best == nil {
		best, bestRecords, _ = splitWith(head, ';')
	}
	return best, bestRecords
}

// splitWith splits the head with one separator, and scores how much the result looks like bars.
func splitWith(head []byte, separator rune) (l *layout, records []record, score int) {
	l = &layout{separator: separator, clock: absent}
	l.trimSpaces = separator == ' ' || separator != '\t' && bytes.Contains(head, []byte(string(separator)+` "`))
	reader := l.newReader(bytes.NewReader(head))
	reader.LazyQuotes = true // a title may hold anything
	for len(records) < sampleRows {
		offset := int(reader.InputOffset())
		cells, err := reader.Read()
		if err != nil {
			break
		}
		if usedWidth(cells) == 0 {
			continue
		}
		line, _ := reader.FieldPos(0)
		records = append(records, record{cells, line, offset})
		if hasNumbers(cells) {
			score += sampleRows
		} else if len(cells) > 1 && separator != ' ' {
			score++
		}
	}
	if separator == ',' || separator == ' ' {
		score = (score + 1) / 2 // these also occur within numbers
	}
	return l, records, score
}

func (l *layout) newReader(text io.Reader) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.TrimLeadingSpace, reader.FieldsPerRecord = l.separator, l.trimSpaces, -1
	return reader
}

// findTable separates the titles from the header, if there is one, and the rows of data.
func (l *layout) findTable(records []record) (header *record, rows []record, err error) {
	numbersAt := slices.IndexFunc(records, func(r record) bool { return hasNumbers(r.cells) })
	if numbersAt < 0 {
		numbersAt = len(records)
	}
	// The last header wins, since a title may list the columns too.
	for at, candidate := range slices.Backward(records[:numbersAt]) {
		if !isHeader(candidate.cells) {
			continue
		}
		rows = records[at+1:]
		for len(rows) > 0 && isSubheading(rows[0].cells) {
			rows = rows[1:]
		}
		if len(rows) == 0 {
			return nil, nil, errNoBars
		}
		return &candidate, rows, nil
	}
	start := slices.IndexFunc(records[:numbersAt], func(r record) bool {
		return len(r.cells) > 1 && startsWithTime(r.cells)
	})
	if start < 0 {
		start = numbersAt
	}
	// Taking an unknown header for a title would mean guessing the columns' order.
	for _, above := range slices.Backward(records[:start]) {
		found := plainFields(above.cells)
		if filledCells(above.cells) >= 4 || found != noFields && usedWidth(above.cells) > 1 {
			return nil, nil, l.explainHeader(above)
		}
	}
	if start == len(records) {
		return nil, nil, errNoBars
	}
	return nil, records[start:], nil
}

func (l *layout) measureWidth(header *record, sample []record) {
	widths := make([]int, len(sample))
	for i, row := range sample {
		widths[i] = usedWidth(row.cells)
	}
	slices.Sort(widths)
	l.width = widths[len(widths)/2]
	if header != nil {
		l.width = usedWidth(header.cells)
	}
	// Without a header, the first row sets the width: wider ones were appended later.
	if first := usedWidth(sample[0].cells); header == nil && first > int(fieldCount) {
		l.width = min(l.width, first)
	}
	// Rows may all leave out the header's last columns, but one row alone may not.
	for _, row := range sample {
		l.minWidth = max(l.minWidth, min(len(row.cells), l.width))
	}
}

// expectedRows guesses the rows in a file of that size, to save regrowing the columns.
func (l *layout) expectedRows(size int64) int {
	const shortestRow, most = 16, 1 << 24
	rows := size / int64(max(l.rowBytes, shortestRow))
	return int(min(rows+rows/16, most))
}

func (l *layout) refTo(r record) cellRef {
	return cellRef{r.line, strings.Join(r.cells, string(l.separator))}
}

// hasNumbers reports whether a row holds enough numbers to be a bar.
func hasNumbers(cells []string) bool {
	missing := 4
	// A row usually starts with a time, which is slow to rule out, so the search starts at its end.
	for left := len(cells); missing > 0 && left >= missing; left-- {
		if isNumber(cells[left-1]) {
			missing--
		}
	}
	return missing == 0
}

func startsWithTime(cells []string) bool {
	_, ok := findNotation(cells[:1])
	return ok && (filledCells(cells) > 1 || allDigits(cells[0]))
}

// isSubheading reports whether a row under the header gives tickers, units, a note or a rule.
func isSubheading(cells []string) bool {
	label := nameOf(cells[0])
	isLabel := slices.Contains(symbolNames, label) || slices.Contains(timeNames, label)
	if isLabel && len(label) > 2 && !strings.ContainsAny(cells[0], "0123456789") &&
		(!hasNumbers(cells) || cells[1] == cells[2]) {
		return true
	}
	return !slices.ContainsFunc(cells, func(cell string) bool {
		return countDigits(trim(cell)) > 0 || isNumber(cell) || precisionOf([]string{cell}) > 0
	})
}

// usedWidth is the number of cells up to the last that is not blank.
func usedWidth(cells []string) int {
	width := len(cells)
	for width > 0 && strings.TrimSpace(cells[width-1]) == "" {
		width--
	}
	return width
}

func filledCells(cells []string) (count int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			count++
		}
	}
	return count
}

func cellAt(cells []string, column int) string {
	if column < 0 || column >= len(cells) {
		return ""
	}
	return cells[column]
}

func cellsOf(records []record, column int) []string {
	cells := make([]string, len(records))
	for i, r := range records {
		cells[i] = cellAt(r.cells, column)
	}
	return cells
}
