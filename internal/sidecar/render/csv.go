package render

import (
	"bytes"
	"encoding/csv"
	"io"
	"iter"
	"slices"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/platform/spreadsheet"
)

var (
	// preferredLists are the main table of any result that has one of them.
	preferredLists = []string{"trades", "symbols", "indicators", "colors"}
	// requestedLists are in a result only if they were asked for, and then come before any other.
	requestedLists = []string{"lots", "equity"}
	// caveats say what is wrong with a result or missing from it.
	caveats = []string{"notes", "problems", "failed", "skipped", "missing", "truncated", "unsettled", "notComputed"}
	// details belong to the one thing that a result describes, such as an order.
	details = []string{"legs", "contracts", "violations", "drawings"}
)

// CSV is a result's main table, with what a reader must know that does not fit in it.
// It refers to the result's bytes, and decodes one row at a time.
type CSV struct {
	Warnings []string
	// NextCursor and Cursor are the result's members of those names.
	NextCursor, Cursor string

	header []string
	rows   iter.Seq[[]string]
}

// NewCSV finds the main table of a result: its series, or else its main list, or else the result as
// one row. The schema gives the columns that no row has.
func NewCSV(result []byte, schema *jsonbind.Schema) (*CSV, error) {
	if err := jx.DecodeBytes(result).Validate(); err != nil {
		return nil, err
	}
	table := &CSV{NextCursor: text(member(result, "nextCursor")), Cursor: text(member(result, "cursor"))}
	for warning := range entries(member(result, "warnings")) {
		table.Warnings = append(table.Warnings, text(warning))
	}
	name := mainList(schema)
	for _, requested := range requestedLists {
		if member(result, requested).Type() == jx.Array {
			name = requested
		}
	}
	switch list := member(result, name); {
	case member(result, "candles") != nil:
		table.fromIndicators(result)
	case name == "", name == "indicators" && member(result, "indicator") != nil: // one was asked for
		table.fromRecords("", slices.Values([]jx.Raw{result}), schema)
	case list == nil && slices.Contains(schema.Required, name): // an alias has run another tool
		table.fromRecords("", slices.Values([]jx.Raw{result}), nil)
	default:
		table.fromRecords(name, entries(list), schema.Properties[name].Items)
		table.addCaveats(result)
	}
	return table, nil
}

// Write writes the header and the rows.
func (c *CSV) Write(w io.Writer) error {
	out := csv.NewWriter(w)
	header := make([]string, len(c.header))
	for i, name := range c.header {
		header[i] = spreadsheet.Text(name)
	}
	if err := out.Write(header); err != nil {
		return err
	}
	for row := range c.rows {
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// mainList goes by the schema, so that a tool gives the same table whichever of its lists are empty.
func mainList(schema *jsonbind.Schema) string {
	for _, name := range preferredLists {
		if list := schema.Properties[name]; list != nil && list.Items != nil {
			return name
		}
	}
	for _, name := range schema.PropertyOrder {
		items := schema.Properties[name].Items
		if items != nil && items.Properties != nil && !slices.Contains(caveats, name) &&
			!slices.Contains(details, name) {
			return name
		}
	}
	return ""
}

func (c *CSV) addCaveats(object jx.Raw) {
	for name, value := range members(object) {
		if slices.Contains(caveats, name) && !jsonbind.IsEmpty(value) && string(value) != "false" {
			c.Warnings = append(c.Warnings, name+": "+text(value))
		}
	}
}

// allOrNoneColumns are filled in every row of a table or in none, and an empty one would mislead a program: bars have
// a timestamp or a date, and only some equity curves have a benchmark.
var allOrNoneColumns = []string{"timestamp", "date", "benchmark"}

// fromRecords gives each record a row. A record that is not an object has one column, with the list's name.
func (c *CSV) fromRecords(name string, records iter.Seq[jx.Raw], schema *jsonbind.Schema) {
	cells := func(record jx.Raw) iter.Seq2[string, jx.Raw] {
		if record.Type() == jx.Object {
			return leaves(record, "")
		}
		return leaves(record, name)
	}
	c.header = schemaColumns(schema, "")
	used := map[string]bool{}
	for record := range records {
		for path, value := range cells(record) {
			if used[path] || value.Type() == jx.Null {
				continue
			}
			used[path] = true
			if !slices.Contains(c.header, path) {
				c.header = append(c.header, path)
			}
		}
	}
	if len(used) > 0 {
		c.header = slices.DeleteFunc(c.header, func(path string) bool {
			return !used[path] && slices.Contains(allOrNoneColumns, path)
		})
	}
	if len(c.header) == 0 {
		c.header = []string{name}
	}
	c.rows = func(yield func([]string) bool) {
		row := make([]string, len(c.header))
		for record := range records {
			clear(row)
			for path, value := range cells(record) {
				if i := slices.Index(c.header, path); i >= 0 {
					row[i] = csvCell(value)
				}
			}
			if !yield(row) {
				return
			}
		}
	}
}

// schemaColumns lists the paths of an object's values. A dictionary's depend on the rows.
func schemaColumns(schema *jsonbind.Schema, path string) (columns []string) {
	if schema == nil {
		return nil
	}
	for _, name := range schema.PropertyOrder {
		property := schema.Properties[name]
		if property.Type == "object" || slices.Contains(property.Types, "object") {
			columns = append(columns, schemaColumns(property, join(path, name))...)
		} else {
			columns = append(columns, join(path, name))
		}
	}
	return columns
}

// csvCell keeps a number's digits as they are. A list is written as JSON.
func csvCell(value jx.Raw) string {
	if value.Type() == jx.Number {
		return text(value)
	}
	return spreadsheet.Text(text(value))
}

// text is a string's contents, nothing for null, and the JSON of any other value.
func text(value jx.Raw) string {
	switch value.Type() {
	case jx.String:
		contents, _ := jx.DecodeBytes(value).Str() // NewCSV has validated the result
		return contents
	case jx.Null:
		return ""
	default:
		return string(bytes.TrimSpace(value))
	}
}
