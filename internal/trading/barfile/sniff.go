package barfile

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

// Sniffer finds the symbols at the two ends of text files. A folder's files mostly share a header, which it studies
// once. It is safe for concurrent use, and its zero value is ready.
type Sniffer struct {
	Options Options
	headers sync.Map // from a first line to its *symbolColumn
}

// symbolColumn is where files of one layout have their symbols.
type symbolColumn struct {
	separator           string
	column, headerLines int
}

// Symbols lists the different symbols in a file's first bytes and its last. It calls tail only if there is a column
// of symbols. ok is false if the first bytes show no bars, or a set of columns for each of several symbols.
func (s *Sniffer) Symbols(head []byte, tail func() []byte) (symbols []string, ok bool) {
	first, _, _ := bytes.Cut(head, []byte("\n"))
	if isNumbersOnly(first) {
		return nil, true
	}
	found, ok := s.study(string(first), head)
	if !ok || found.column == absent {
		return nil, ok
	}
	lines := wholeLinesOf(head, found.headerLines)
	for _, line := range append(lines, wholeLinesOf(tail(), found.headerLines+1)...) {
		cells := strings.SplitN(line, found.separator, found.column+2)
		if symbol := strings.Trim(cellAt(cells, found.column), "\" \r"); symbol != "" &&
			!slices.Contains(symbols, symbol) {
			symbols = append(symbols, symbol)
		}
	}
	return symbols, true
}

// isNumbersOnly reports whether a line is a row of a file that has no header and no symbols.
func isNumbersOnly(line []byte) bool {
	return len(line) > 16 && isDigit(line[0]) && len(bytes.Trim(line, "0123456789.,;:|/+-TZ \t\r")) == 0
}

// wholeLinesOf leaves out the first lines, and the last, which may be cut.
func wholeLinesOf(text []byte, skipped int) []string {
	lines := strings.Split(string(text), "\n")
	return lines[min(skipped, len(lines)-1) : len(lines)-1]
}

func (s *Sniffer) study(firstLine string, head []byte) (*symbolColumn, bool) {
	if known, ok := s.headers.Load(firstLine); ok {
		return known.(*symbolColumn), true
	}
	head, _, err := readHead(bytes.NewReader(head), s.Options)
	if err != nil {
		return nil, false
	}
	if end := bytes.LastIndexByte(head, '\n'); end >= 0 {
		head = head[:end+1]
	}
	_, records := splitHead(head)
	if tickers, _ := findTickers(records); len(tickers) > 1 {
		return nil, false
	}
	l, err := findLayout(head)
	if err != nil {
		return nil, false
	}
	found := &symbolColumn{string(l.separator), bestSymbolColumn(l.header, l.symbols), l.skipLines}
	if l.header != nil && slices.Equal(l.header, records[0].cells) {
		s.headers.Store(firstLine, found)
	}
	return found, true
}

// SymbolColumn finds the column of symbols in a header, or -1. ok is false unless it is the header of one set of
// prices.
func SymbolColumn(header []string) (column int, ok bool) {
	if tickers, _ := findTickers([]record{{cells: header}}); tickers != nil {
		return absent, len(tickers) == 1
	}
	var columns []int
	for column, heading := range header {
		if slices.Contains(symbolNames, nameOf(heading)) {
			columns = append(columns, column)
		}
	}
	return bestSymbolColumn(header, columns), isHeader(header)
}

// IsHeader reports whether cells name the columns of an open, a high, a low and a close.
func IsHeader(cells []string) bool { return isHeader(cells) }
