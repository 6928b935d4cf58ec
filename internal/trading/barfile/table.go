package barfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tickside/tickside/indicators"
)

// table gathers a file's rows in one pass. A cell that reads two ways is stored one way and
// marked, to be corrected once the whole file has been seen.
type table struct {
	*layout
	bars    indicators.Bars // times are wall clocks until settled
	notes   []rowNote       // one per bar
	skipped int

	actionValues     [actionFieldCount][]float64 // one per bar, or nil without the column
	ambiguousActions []ambiguousAction

	badRows, badActions, zeroRows, zeroOpens, copies, wideRows faults
	hasFlaggedRows                                             bool // with noPrices or noOpen
	mergedLine                                                 int  // of a last row that was merged into the bar before it

	numbers        numberEvidence
	times          timeEvidence
	symbol         []cellRef // the first value in each symbol column
	footer         []cellRef // the lines of words since the last bar
	lastHeaderLine int       // where the header was last repeated
	endsMidLine    bool
	lastLine       int
	lastBar        struct {
		line, width int
		first, last string // cells
		above       string // the last cell of the bar before
	}
}

// rowNote is what resolve needs to know about a bar's row.
type rowNote struct {
	line   int32
	offset int16 // minutes east of UTC
	flags  rowFlags
}

// rowFlags starts with a bit per field for a ambiguous point, then one per field for a ambiguous comma.
type rowFlags uint16

const (
	dateSwappable rowFlags = 1 << (2*fieldCount + iota)
	timeAbsolute
	timeWritten
	timeEndsDay // 24:00
	noPrices    // the row is dropped once its time is known
	noOpen
)

func newTable(l *layout, capacity int) *table {
	l.minWidth = max(l.minWidth, l.time+1, l.clock+1, l.downVolume+1, slices.Max(l.fields[:])+1)
	return &table{layout: l, bars: indicators.MakeBars(capacity), notes: make([]rowNote, 0,
		capacity), symbol: make([]cellRef, len(l.symbols))}
}

// quoteDetector passes text to a csv.Reader, and watches for a quotation mark.
type quoteDetector struct {
	io.Reader
	rows *csv.Reader
	last byte
}

// Read turns on strict quoting at the first quotation mark. None can be stray before that, and
// looking for one in every cell would take a fifth of the reader's time.
func (w *quoteDetector) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if n > 0 {
		w.last = p[n-1]
	}
	w.rows.LazyQuotes = w.rows.LazyQuotes && bytes.IndexByte(p[:n], '"') < 0
	return n, err
}

func (t *table) readAll(source io.Reader) error {
	last, err := t.scanRows(source, t.takeRow)
	return t.finish(err, last)
}

// scanRows passes each row to take. It returns the last byte read, and the error that ended the rows.
func (l *layout) scanRows(source io.Reader, take func(cells []string, line int) error) (last byte, err error) {
	text := &quoteDetector{Reader: source}
	text.rows = l.newReader(text)
	text.rows.ReuseRecord, text.rows.LazyQuotes = true, true
	for {
		cells, err := text.rows.Read()
		if err != nil {
			return text.last, err
		}
		line, _ := text.rows.FieldPos(0)
		if err := take(cells, line+l.skipLines); err != nil {
			return text.last, err
		}
	}
}

// takeRow is where each row of text enters a table. An error refuses the whole table.
func (t *table) takeRow(cells []string, line int) error {
	t.lastLine = line
	return t.readRow(cells, line)
}

// finish checks the error that ended the rows, and the last byte before it.
func (t *table) finish(err error, last byte) error {
	t.endsMidLine = last != '\n' && last != '\r'
	switch broken, isBroken := errors.AsType[*csv.ParseError](err); {
	case isBroken:
		return fmt.Errorf(
			"line %d: a quotation mark is stray or never closed; correct the line, "+
				"or export the file again if it was cut short", broken.StartLine+t.skipLines)
	case !errors.Is(err, io.EOF):
		return err
	case last == '\n' || last == '\r' ||
		last == '"': // a closing quote shows that the last cell is whole, as a line break does
		return nil
	}
	t.checkLastLine()
	return nil
}

func (t *table) addRow(cells []string, line int) error {
	if len(cells) < t.minWidth {
		return t.refTo(record{cells: cells, line: line}).errorf("has %d of the %d columns; complete or delete the line",
			len(cells), t.minWidth)
	}
	isWide := len(cells) > t.width && usedWidth(cells) > t.width
	if isWide && !t.hasHarmlessExtras(cells) {
		t.keepWideRowActions(cells, line)
		return t.refTo(record{cells: cells, line: line}).errorf(
			"has %d columns, not %d, so the layout changes on this line; give every row the same columns, "+
				"and put quotation marks around any value that holds a %q", usedWidth(cells), t.width, t.separator)
	}
	var at timestamp
	if !t.stamps.read(cells[t.time], &at) {
		return badTime(cellRef{line, cells[t.time]})
	}
	if t.clock != absent && !t.stamps.readClock(cells[t.clock], &at) {
		return cellRef{line, cells[t.clock]}.errorf("is not a time of day; write it like 09:30:00")
	}
	if len(t.footer) > 0 {
		if err := t.leaveOutFooter(); err != nil {
			return err
		}
	}
	if t.stamps.notation == unixTime && t.bars.Len() > 0 && differInScale(at.midnight, t.bars.Time[t.bars.Len()-1]) {
		return cellRef{line, cells[t.time]}.errorf(
			"is decades from the time on line %d, as if one had lost or gained a digit; correct or delete it",
			t.lastBar.line)
	}
	if err := t.times.observe(&at, line, cells[t.time]); err != nil {
		return fileError{err}
	}
	if err := t.checkSymbol(cells, line); err != nil {
		return fileError{err}
	}
	note := rowNote{line: int32(line), offset: at.offset, flags: at.flags()}
	var values [fieldCount]float64
	for f, column := range &t.fields {
		if column == absent {
			continue
		}
		n, ok := parsePlainNumber(cells[column]) // parseNumber, less the cost of one call
		if !ok {
			n, ok = parseDecoratedNumber(cells[column], field(f) == volumeField)
		}
		switch {
		case ok:
			values[f] = n.value
			if field(f) != volumeField {
				t.numbers.observeWidth(n)
			}
			if t.numbers.addsEvidence(n) {
				note.flags |= t.numbers.observeMark(n, field(f), line, cells[column])
			}
		case field(f) == volumeField && isNull(cells[column]):
		case t.hasNullPrices(cells):
			t.skipped++
			t.keepActionsOnly(cells, at.wall(), note)
			return nil
		default:
			t.keepActionsOnly(cells, at.wall(), note)
			return cellRef{line, cells[column]}.errorf(
				"is not a number, and the %s must be one; correct or delete the line", fieldNames[f])
		}
	}
	if t.downVolume > 0 {
		down, ok := parseNumber(cells[t.downVolume], true)
		if !ok || down.ambiguous {
			return cellRef{line, cells[t.downVolume]}.errorf("is not a plain volume; correct or delete the line")
		}
		values[volumeField] += down.value
	}
	if values[volumeField] == -1 { // Interactive Brokers' mark for bars that have no volume
		values[volumeField] = 0
	}
	if values[volumeField] < 0 {
		t.keepActionsOnly(cells, at.wall(), note)
		return cellRef{line, cells[t.fields[volumeField]]}.errorf("is a negative volume; correct or delete the line")
	}
	t.bars.Append(indicators.Bar{
		Time: at.wall(), Open: values[openField], High: values[highField], Low: values[lowField],
		Close: values[closeField], Volume: values[volumeField],
	})
	t.notes = append(t.notes, note)
	t.addActions(cells, line)
	if isWide {
		t.wideRows.addLine(line)
	}
	t.lastBar.above = t.lastBar.last
	t.lastBar.line, t.lastBar.width, t.lastBar.first, t.lastBar.last = line, len(cells), cells[0], cells[len(cells)-1]
	return nil
}

func differInScale(a, b int64) bool { return max(a, b) > 8e8 && max(a, b) > 8*min(a, b) }

func badTime(cell cellRef) error {
	if strings.Contains(strings.ToUpper(cell.text), "E+") {
		return cell.errorf("is a time that a spreadsheet has rounded; use the original file")
	}
	return cell.errorf("is not a date or a time; write it like 2024-01-31 or 2024-01-31 09:30:00")
}

func (t *table) hasNullPrices(cells []string) bool {
	return !slices.ContainsFunc(t.fields[:volumeField], func(column int) bool { return !isNull(cells[column]) })
}

func (t *table) checkSymbol(cells []string, line int) error {
	for i, column := range t.symbols {
		symbol, first := strings.TrimSpace(cellAt(cells, column)), &t.symbol[i]
		if symbol == "" {
			continue
		}
		first.keepFirst(line, symbol)
		if symbol != first.text && !strings.EqualFold(symbol, first.text) {
			return cellRef{line, symbol}.errorf("is a different symbol from %s on line %d; keep one symbol to a file",
				quote(first.text), first.line)
		}
	}
	return nil
}
