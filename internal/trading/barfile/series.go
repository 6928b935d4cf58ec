package barfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxSeries bounds the symbols in one file.
const maxSeries = 50_000

// ErrNoBars says that a file has no rows of prices.
var ErrNoBars = errNoBars

// Series is one symbol's bars, of a file that may hold several.
type Series struct {
	Symbol string // may be empty if the file holds no other
	IsStem bool   // Symbol is written as a file's name is, and may go on to give a timeframe
	Member string // the sheet of a workbook, or the file in an archive
	File
	Err error // why this symbol's bars cannot be read
}

// ReadSeries reads a file's bars, oldest first. It may have a column of symbols, or a set of columns for each symbol.
// It returns at least one series, in the order in which they first appear, and a lone series has no Err.
// Its errors are fit to show: they name the line, the value and the fix.
func ReadSeries(r io.Reader, options Options) ([]Series, error) {
	series, _, err := readSeries(r, sizeOf(r), options)
	return series, err
}

// readSeries also returns the options with what the file has shown filled in.
func readSeries(r io.Reader, size int64, options Options) ([]Series, Options, error) {
	head, rest, err := readHead(r, options)
	if err != nil {
		return nil, options, err
	}
	text := io.MultiReader(bytes.NewReader(head), rest)
	format, records := splitHead(firstLines(head, 2*headerRows))
	if tickers, lastLine := findTickers(records); tickers != nil {
		return readTickers(format.newReader(text), tickers, lastLine, options)
	}
	layout, err := findLayout(head)
	if err != nil {
		return nil, options, err
	}
	group := newSymbolTables(layout, layout.expectedRows(size))
	if err := group.readAll(io.MultiReader(bytes.NewReader(head[layout.skipBytes:]), rest)); err != nil {
		return nil, options, err
	}
	return resolveAll(group.tables, options)
}

func firstLines(text []byte, count int) []byte {
	end := 0
	for line := range bytes.Lines(text) {
		if count == 0 {
			break
		}
		end, count = end+len(line), count-1
	}
	return text[:end]
}

// namedTable gathers one symbol's rows, until one of them shows that they cannot be read.
type namedTable struct {
	*table
	name string
	err  error
}

func (t *namedTable) take(cells []string, line int) {
	if t.err == nil {
		t.err = t.takeRow(cells, line)
	}
}

// symbolTables sorts the rows of one layout by their symbol.
type symbolTables struct {
	layout   *layout
	column   int // of the symbols, or absent
	tables   []*namedTable
	bySymbol map[string]*namedTable // in upper case
	current  *namedTable            // that took the last row
}

func newSymbolTables(l *layout, capacity int) *symbolTables {
	first := &namedTable{table: newTable(l, capacity)}
	return &symbolTables{
		layout: l, column: bestSymbolColumn(l.header, l.symbols), tables: []*namedTable{first}, current: first,
		bySymbol: map[string]*namedTable{},
	}
}

// bestSymbolColumn prefers a ticker to an identifier or a company's name.
func bestSymbolColumn(header []string, columns []int) int {
	if len(columns) == 0 {
		return absent
	}
	rank := func(column int) int { return slices.Index(symbolNames, nameOf(cellAt(header, column))) }
	return slices.MinFunc(columns, func(a, b int) int { return rank(a) - rank(b) })
}

func (g *symbolTables) readAll(source io.Reader) error {
	if g.column == absent {
		return g.current.readAll(source)
	}
	last, err := g.layout.scanRows(source, func(cells []string, line int) error {
		symbol := strings.TrimSpace(cellAt(cells, g.column))
		if symbol != g.current.name && (g.bySymbol[symbol] != nil || g.holdsBar(cells)) {
			if err := g.choose(symbol); err != nil {
				return err
			}
		}
		g.current.take(cells, line)
		return nil
	})
	return g.current.finish(err, last)
}

// holdsBar keeps a footer or a repeated header from being taken for another symbol.
func (g *symbolTables) holdsBar(cells []string) bool {
	return len(cells) > g.layout.time && g.layout.stamps.read(cells[g.layout.time], &timestamp{})
}

// choose makes a symbol's table the current one. A row with no symbol belongs to that of the row above.
func (g *symbolTables) choose(symbol string) error {
	key := strings.ToUpper(symbol)
	switch found := g.bySymbol[key]; {
	case symbol == "":
		return nil
	case found != nil:
		g.current = found
		return nil
	case len(g.tables) == maxSeries:
		return fmt.Errorf("the file has more than %d symbols; split it", maxSeries)
	case len(g.bySymbol) > 0:
		g.current = &namedTable{table: newTable(g.layout, 0)}
		g.tables = append(g.tables, g.current)
	}
	g.current.name, g.bySymbol[key] = strings.Clone(symbol), g.current
	return nil
}

// readTickers reads a table that has a set of columns for each ticker, below a header that ends on headerLine.
func readTickers(rows *csv.Reader, tickers []ticker, headerLine int, options Options) ([]Series, Options, error) {
	rows.LazyQuotes = true
	next := func() (record, error) {
		for {
			cells, err := rows.Read()
			if err != nil {
				return record{}, err
			}
			if line, _ := rows.FieldPos(0); line > headerLine && !isSubheading(cells) {
				return record{cells: cells, line: line}, nil
			}
		}
	}
	var sample []record
	row, err := next()
	for ; err == nil && len(sample) < sampleRows; row, err = next() {
		sample = append(sample, row)
	}
	tables := tickerTables(tickers, sample, rows.Comma)
	var cells []string
	take := func(row record) {
		for i := range tickers {
			cells = tickers[i].pick(cells[:0], row.cells)
			tables[i].take(cells, row.line)
		}
	}
	for _, row := range sample {
		take(row)
	}
	for ; err == nil; row, err = next() {
		take(row)
	}
	if !errors.Is(err, io.EOF) {
		return nil, options, err
	}
	return resolveAll(tables, options)
}

func tickerTables(tickers []ticker, sample []record, separator rune) []*namedTable {
	tables := make([]*namedTable, len(tickers))
	for i, ticker := range tickers {
		rows := [][]string{ticker.header}
		for _, row := range sample {
			rows = append(rows, ticker.pick(nil, row.cells))
		}
		layout, err := layoutOfRows(rows, separator)
		tables[i] = &namedTable{name: ticker.symbol, err: err}
		if err == nil {
			tables[i].table = newTable(layout, 0)
		}
	}
	return tables
}

// layoutOfRows is findLayout for rows that have been split already.
func layoutOfRows(rows [][]string, separator rune) (*layout, error) {
	var head bytes.Buffer
	writer := csv.NewWriter(&head)
	writer.Comma = separator
	if err := writer.WriteAll(rows); err != nil {
		return nil, err
	}
	return findLayout(head.Bytes())
}

// resolveAll lets what one symbol's rows show about the date order and the decimal mark hold for all.
func resolveAll(tables []*namedTable, options Options) ([]Series, Options, error) {
	for _, t := range tables {
		if t.err == nil {
			options = t.shown(options)
		}
	}
	series := make([]Series, len(tables))
	for i, t := range tables {
		series[i] = Series{Symbol: t.name, Err: t.err}
		if t.err == nil {
			series[i].File, series[i].Err = t.resolve(options)
		}
	}
	if !slices.ContainsFunc(series, func(s Series) bool { return s.Err == nil }) {
		return nil, options, series[0].Err
	}
	return series, options, nil
}

// shown replaces the options that the rows settle for themselves.
func (t *table) shown(options Options) Options {
	switch {
	case t.times.mayBeYearFirst(options.DateOrder): // the 24 of 24-01-15 is no proof of a day
	case t.times.dayFirst.seen():
		options.DateOrder = DayFirst
	case t.times.monthFirst.seen():
		options.DateOrder = MonthFirst
	}
	switch {
	case t.numbers.comma.proof.seen():
		options.DecimalMark = "comma"
	case t.numbers.point.proof.seen():
		options.DecimalMark = "point"
	}
	return options
}
