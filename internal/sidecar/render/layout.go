// Package render turns any JSON result into tables. It knows no tool: the
// result's shape decides the layout.
package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"
)

// Table has rows as long as its header.
type Table struct {
	Title  string
	Header []string
	Rows   [][]string
}

// layout sorts a result's members: single values into one table, arrays of
// numbers into a table of columns per length, and each list of objects into its own.
type layout struct {
	values Table
	series [][]node
	lists  []Table
	// warnings come last, where a long table does not push them off the screen.
	warnings Table
}

func tables(result []byte) ([]Table, error) {
	root, err := parse(jx.DecodeBytes(result), "")
	if err != nil {
		return nil, err
	}
	l := layout{values: Table{Header: []string{"field", "value"}}}
	l.place(root, "")
	all := []Table{l.values}
	for _, columns := range l.series {
		all = append(all, columnTable(columns))
	}
	return slices.Concat(all, l.lists, []Table{l.warnings}), nil
}

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

func (l *layout) place(n node, path string) {
	const fewRecords = 8 // more objects side by side than this are a dictionary, not a struct
	switch {
	case path == "warnings" && n.kind == jx.Array && n.holdsOnly(jx.String):
		l.warnings.Header = []string{path}
		for _, warning := range n.children {
			l.warnings.Rows = append(l.warnings.Rows, []string{warning.text})
		}
	case n.kind == jx.Array && n.holdsOnly(jx.Number, jx.Null):
		n.key = path
		i := slices.IndexFunc(l.series, func(columns []node) bool {
			return len(columns[0].children) == len(n.children)
		})
		if i < 0 {
			i, l.series = len(l.series), append(l.series, nil)
		}
		l.series[i] = append(l.series[i], n)
	case n.kind == jx.Array && n.holdsOnly(jx.Object),
		len(n.children) > fewRecords &&
			!slices.ContainsFunc(n.children, func(child node) bool { return !child.isRecord() }):
		l.lists = append(l.lists, recordTable(n, path))
	case n.kind == jx.Object && len(n.children) > 0:
		for _, child := range n.children {
			l.place(child, join(path, child.key))
		}
	default:
		l.values.Rows = append(l.values.Rows, []string{path, cell(n, path)})
	}
}

// columnTable puts series side by side, times first.
func columnTable(columns []node) Table {
	if i := slices.IndexFunc(columns, func(column node) bool { return isTime(column.key) }); i > 0 {
		columns = slices.Concat(columns[i:i+1], columns[:i], columns[i+1:])
	}
	t := Table{Rows: make([][]string, len(columns[0].children))}
	for _, column := range columns {
		t.Header = append(t.Header, column.key)
		for i, value := range column.children {
			t.Rows[i] = append(t.Rows[i], cell(value, column.key))
		}
	}
	return t
}

// recordTable gives each object a row, and each member that any of them has a column.
func recordTable(list node, title string) Table {
	t := Table{Title: title}
	for _, record := range list.children {
		var row []string
		set := func(name, text string) {
			i := slices.Index(t.Header, name)
			if i < 0 {
				i, t.Header = len(t.Header), append(t.Header, name)
			}
			row = append(row, make([]string, max(0, i+1-len(row)))...)
			row[i] = text
		}
		if list.kind == jx.Object {
			set("", record.key)
		}
		for _, member := range record.children {
			set(member.key, cell(member, member.key))
		}
		t.Rows = append(t.Rows, row)
	}
	for i, row := range t.Rows {
		t.Rows[i] = slices.Concat(row, make([]string, len(t.Header)-len(row)))
	}
	return t
}

// isTime recognises the names under which a number is Unix seconds.
func isTime(path string) bool {
	name := path[strings.LastIndexByte(path, '.')+1:]
	return name == "time" || strings.HasSuffix(name, "At") || strings.HasSuffix(name, "AsOf")
}

func cell(n node, path string) string {
	switch n.kind {
	case jx.Number:
		return number(strings.TrimSpace(n.text), path)
	case jx.Array, jx.Object:
		parts := make([]string, len(n.children))
		for i, child := range n.children {
			parts[i] = cell(child, cmp.Or(child.key, path))
			if n.kind == jx.Object {
				parts[i] = child.key + ": " + parts[i]
			} else if child.kind == jx.Object {
				parts[i] = "{" + parts[i] + "}"
			}
		}
		return cmp.Or(strings.Join(parts, ", "), "(none)")
	}
	return strings.TrimSpace(n.text)
}

// number shows times as such, and cuts a computed value's long tail to ten
// significant digits. A price or an amount has fewer, so it stays as it is.
func number(digits, path string) string {
	if isTime(path) {
		if seconds, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return time.Unix(seconds, 0).UTC().Format(time.RFC3339)
		}
	}
	const longest = 14
	_, fraction, _ := strings.Cut(digits, ".")
	if value, err := strconv.ParseFloat(digits, 64); err == nil && len(digits) > longest && len(fraction) > 8 {
		return strconv.FormatFloat(value, 'g', 10, 64)
	}
	return digits
}
