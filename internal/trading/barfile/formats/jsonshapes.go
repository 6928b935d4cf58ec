package formats

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/tickside/tickside/internal/trading/barfile"
)

// Each function here that ends in Rows knows one way to hold a table in JSON. It returns the rows, or nil if the
// value is of another shape.

// maxJSONColumns bounds the keys that the rows of one list may have among them.
const maxJSONColumns = 20_000

// arrayRows reads [[time, open, high, low, close, volume], ...], whose first row may be a header.
func arrayRows(items []member) [][]string {
	if len(items) == 0 || !items[0].isArray() {
		return nil
	}
	first := membersOfJSON(items[0].value)
	if len(first) < 5 || slices.ContainsFunc(first, func(m member) bool { return !m.isScalar() }) {
		return nil
	}
	rows := cellsOfArrays(items)
	if header := exchangeHeader(rows); header != nil {
		return slices.Insert(rows, 0, header)
	}
	return rows
}

func cellsOfArrays(items []member) [][]string {
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = textsOf(membersOfJSON(item.value))
		if !item.isArray() {
			rows[i] = []string{string(item.value)} // to be reported as a bad row
		}
	}
	return rows
}

// exchangeHeader names the columns of an exchange that departs from the usual order, or returns nil. The prices
// show the order, since only the right one puts each open and close between the low and the high.
func exchangeHeader(rows [][]string) []string {
	var bars, usual, closeSecond, lowFirst, averages int
	for _, row := range rows {
		var v [6]float64
		for i := 1; i < min(len(row), len(v)); i++ {
			v[i], _ = strconv.ParseFloat(row[i], 64) // the reader of rows reports a cell that is no number
		}
		if v[1] == 0 {
			continue
		}
		bars++
		usual += countIf(within(v[3], v[2], v[1], v[4]))
		closeSecond += countIf(within(v[4], v[3], v[1], v[2]))
		lowFirst += countIf(within(v[1], v[2], v[3], v[4]))
		averages += countIf(len(row) == 8 && (within(v[3], v[2], v[5]) || v[5] == 0))
	}
	var names string
	switch {
	case bars == 0:
		return nil
	case closeSecond == bars && usual < bars && lowFirst < bars: // Bitfinex and KuCoin
		names = "time open close high low volume"
	case lowFirst == bars && usual < bars && closeSecond < bars: // Coinbase
		names = "time low high open close volume"
	case usual == bars && averages == bars: // Kraken
		names = "time open high low close vwap volume"
	default:
		return nil
	}
	header := strings.Fields(names)
	for len(header) < len(rows[0]) {
		header = append(header, "other")
	}
	return header[:len(rows[0])]
}

func within(low, high float64, prices ...float64) bool {
	return low <= slices.Min(prices) && slices.Max(prices) <= high
}

func countIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// objectRows reads [{"time": ..., "open": ...}, ...], and {"2024-01-02": {"open": ...}, ...}, which is pandas'
// "index" orient.
func objectRows(items []member) [][]string {
	if len(items) == 0 || !items[0].isObject() {
		return nil
	}
	isKeyed := items[0].key != ""
	if isKeyed && !isTimeKey(items[0].key) {
		return nil
	}
	// A first row may leave out the prices that it lacks.
	if !slices.ContainsFunc(items[:min(len(items), sniffedRows)], func(item member) bool {
		return item.isObject() && barfile.IsHeader(keysOf(scalarsOf(item)))
	}) {
		return nil
	}
	rows, columns := [][]string{nil}, map[string]int{}
	for _, item := range items {
		cells := scalarsOf(item)
		if isKeyed {
			cells = slices.Insert(cells, 0, member{"index", []byte(strconv.Quote(item.key))})
		}
		row := make([]string, len(columns))
		for _, cell := range cells {
			column, known := columns[cell.key]
			if !known && len(columns) == maxJSONColumns {
				continue
			}
			if !known {
				column = len(columns)
				columns[cell.key], rows[0], row = column, append(rows[0], cell.key), append(row, "")
			}
			row[column] = cell.text()
		}
		rows = append(rows, row)
	}
	// Beside "t", exchanges write "T" for the bar's end, or for its ticker.
	if column, ok := columns["T"]; ok && slices.Contains(rows[0], "t") {
		rows[0][column] = "ticker"
		if column < len(rows[1]) && strings.Trim(rows[1][column], "0123456789") == "" {
			rows[0][column] = "other"
		}
	}
	return rows
}

func isTimeKey(key string) bool { return strings.IndexAny(key, "-0123456789") == 0 }

// scalarsOf lists an object's scalars, and those one level down under keys such as "mid.o".
func scalarsOf(object member) (scalars []member) {
	for _, m := range membersOfJSON(object.value) {
		if m.isScalar() {
			scalars = append(scalars, m)
		}
		if !m.isObject() || isTimeKey(m.key) {
			continue
		}
		inner := membersOfJSON(m.value)
		if !barfile.IsHeader(keysOf(inner)) {
			continue
		}
		for _, price := range inner {
			if price.isScalar() {
				scalars = append(scalars, member{m.key + "." + price.key, price.value})
			}
		}
	}
	return scalars
}

// namedRows reads {"columns": [...], "data": [[...], ...]}. With an "index" too, it is pandas' "split" orient.
func namedRows(members []member) [][]string {
	columns, hasColumns := valueOf(members, "columns", "column_names", "fields")
	data, hasData := valueOf(members, "data", "rows", "items", "values")
	if !hasColumns || !hasData {
		return nil
	}
	var header []string
	for _, column := range membersOfJSON(columns.value) {
		name, levels := column.text(), membersOfJSON(column.value)
		if named, ok := valueOf(levels, "name"); ok {
			name = named.text()
		} else if column.isArray() {
			name = "('" + strings.Join(textsOf(levels), "', '") + "')" // as pandas writes two levels elsewhere
		}
		header = append(header, name)
	}
	items := membersOfJSON(data.value)
	if len(items) == 0 || !items[0].isArray() {
		return nil
	}
	rows := slices.Insert(cellsOfArrays(items), 0, header)
	if index, ok := valueOf(members, "index"); ok {
		labels := slices.Insert(textsOf(membersOfJSON(index.value)), 0, "index")
		for i := range min(len(rows), len(labels)) {
			rows[i] = slices.Insert(rows[i], 0, labels[i])
		}
	}
	if !barfile.IsHeader(rows[0]) {
		return nil
	}
	return rows
}

// columnRows reads {"time": [...], "open": [...]}, and {"open": {"2024-01-02": ...}}, which is pandas' "columns"
// orient.
func columnRows(members []member) [][]string {
	if barfile.IsHeader(keysOf(members)) && !slices.ContainsFunc(members, member.isArray) {
		return labelledColumnRows(members)
	}
	if !slices.ContainsFunc(members, isColumn) {
		return nil
	}
	columns := columnsIn(members, 0)
	header := keysOf(columns)
	if !barfile.IsHeader(header) {
		return nil
	}
	rows := [][]string{header}
	for column, m := range columns {
		for i, cell := range membersOfJSON(m.value) {
			if i+1 == len(rows) {
				rows = append(rows, nil)
			}
			rows[i+1] = setCell(rows[i+1], column, cell.text())
		}
	}
	return rows
}

func setCell(row []string, column int, text string) []string {
	row = append(row, make([]string, max(column+1-len(row), 0))...)
	row[column] = text
	return row
}

// isColumn reports whether a value is an array that starts with a scalar.
func isColumn(m member) bool {
	return m.isArray() && !bytes.ContainsAny(bytes.TrimSpace(m.value[1:])[:1], "[{]")
}

// columnsIn also finds the columns that are further in, as Yahoo's prices are.
func columnsIn(members []member, depth int) (columns []member) {
	for _, m := range members {
		if isColumn(m) && m.key != "" {
			columns = append(columns, m)
		} else if depth < 3 && !strings.EqualFold(m.key, "meta") {
			columns = append(columns, columnsIn(membersOfJSON(m.value), depth+1)...)
		}
	}
	return columns
}

func labelledColumnRows(members []member) [][]string {
	rows, rowOf := [][]string{{"index"}}, map[string]int{}
	for _, m := range members {
		if !m.isObject() {
			continue
		}
		rows[0] = append(rows[0], m.key)
		for _, cell := range membersOfJSON(m.value) {
			if rowOf[cell.key] == 0 {
				rowOf[cell.key] = len(rows)
				rows = append(rows, []string{cell.key})
			}
			rows[rowOf[cell.key]] = setCell(rows[rowOf[cell.key]], len(rows[0])-1, cell.text())
		}
	}
	if !barfile.IsHeader(rows[0]) {
		return nil
	}
	return rows
}
