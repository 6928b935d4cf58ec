package barfile

import (
	"regexp"
	"slices"
	"strings"
)

// headerRows is how far down a header of several tickers is looked for.
const headerRows = 20

const tickerFields = `(?:[Oo]pen|[Hh]igh|[Ll]ow|[Cc]lose|[Vv]olume|[Aa]dj[ _]?[Cc]lose|Adjusted|Dividends|Stock Splits)`

var (
	// tupleHeading is how pandas writes a heading of two levels in one cell: ('Close', 'AAPL').
	tupleHeading = regexp.MustCompile(`^\('([^']*)', '([^']*)'\)$`)
	fieldFirst   = regexp.MustCompile(`^(` + tickerFields + `)[_.]([^a-z ]+)$`)
	tickerFirst  = regexp.MustCompile(`^([^a-z ]+)[_.](` + tickerFields + `)$`)
	// priceSides qualify one symbol's prices, and so are not tickers.
	priceSides = names("bid ask mid last trade adj raw")
)

// ticker is one symbol of a table that has a set of columns for each.
type ticker struct {
	symbol  string
	header  []string
	columns []int // those that all tickers share, then its own
}

// pick returns the ticker's cells of a row. A short row stays short.
func (t *ticker) pick(into, cells []string) []string {
	for _, column := range t.columns {
		if column < len(cells) {
			into = append(into, cells[column])
		}
	}
	return into
}

// findTickers looks for a header that names a field and a ticker for each column, as yfinance writes it. It also
// returns the line on which that header ends.
func findTickers(records []record) (tickers []ticker, lastLine int) {
	records = records[:min(len(records), headerRows)]
	for i, r := range records {
		if len(r.cells) < 5 {
			continue
		}
		upper, lower := splitHeadings(r.cells)
		tickers, lastLine = tickersOf(upper, lower), r.line
		if len(tickers) > 1 || len(tickers) == 1 && slices.ContainsFunc(r.cells, tupleHeading.MatchString) {
			return tickers, lastLine
		}
		if i+1 == len(records) || len(r.cells) < 9 || startsWithTime(r.cells) || startsWithTime(records[i+1].cells) {
			continue
		}
		tickers, lastLine = tickersOf(unmerge(r.cells), records[i+1].cells), records[i+1].line
		if len(tickers) > 1 {
			return tickers, lastLine
		}
	}
	return nil, 0
}

// splitHeadings makes two rows of headings such as ('Close', 'AAPL'), Close_AAPL and AAPL.Close.
func splitHeadings(headings []string) (upper, lower []string) {
	upper, lower = slices.Clone(headings), make([]string, len(headings))
	for column, heading := range headings {
		if _, isPrice := parsePlainNumber(heading); isPrice { // most rows are bars, and the patterns are slow
			continue
		}
		for _, pattern := range []*regexp.Regexp{tupleHeading, fieldFirst, tickerFirst} {
			if match := pattern.FindStringSubmatch(heading); match != nil {
				upper[column], lower[column] = match[1], match[2]
			}
		}
	}
	return upper, lower
}

// unmerge repeats each heading over the empty cells to its right, which a spreadsheet has merged with it.
func unmerge(headings []string) []string {
	filled := slices.Clone(headings)
	for column := 2; column < len(filled); column++ {
		if filled[column] == "" {
			filled[column] = filled[column-1]
		}
	}
	return filled
}

// tickersOf takes two rows of headings, of which either may hold the fields and the other the tickers.
func tickersOf(upper, lower []string) []ticker {
	if filledCells(lower) == 0 {
		return nil
	}
	if tickers := groupByTicker(upper, lower); tickers != nil {
		return tickers
	}
	return groupByTicker(lower, upper)
}

func groupByTicker(fields, symbols []string) []ticker {
	var shared ticker
	var tickers []ticker
	positions := map[string]int{}
	for column := range max(len(fields), len(symbols)) {
		field, symbol := cellAt(fields, column), strings.TrimSpace(cellAt(symbols, column))
		if field == "" || symbol == "" || column == 0 && !isFieldName(field) {
			heading := field + symbol
			if field != "" && symbol != "" || column == 0 && !isTimeName(heading) {
				heading = "date" // in place of the names of the two levels, Price and Ticker
			}
			shared.header, shared.columns = append(shared.header, heading), append(shared.columns, column)
			continue
		}
		if _, known := positions[symbol]; !known {
			positions[symbol], tickers = len(tickers), append(tickers, ticker{symbol: symbol})
		}
		own := &tickers[positions[symbol]]
		own.header, own.columns = append(own.header, field), append(own.columns, column)
	}
	for i, own := range tickers {
		if len(own.header) < 4 || !IsHeader(own.header) || slices.Contains(priceSides, nameOf(own.symbol)) {
			return nil
		}
		tickers[i].header = slices.Concat(shared.header, own.header)
		tickers[i].columns = slices.Concat(shared.columns, own.columns)
	}
	return tickers
}

// isFieldName reports whether a heading is a field's usual English name.
func isFieldName(heading string) bool {
	return slices.Contains(fieldNames[:], strings.TrimPrefix(nameOf(heading), "adj"))
}
