package render

import (
	"iter"
	"slices"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// seriesColumn is one value for each bar of a computed result.
type seriesColumn struct {
	name   string
	values iter.Seq[jx.Raw]
}

// fromIndicators lays out compute's result with a row for each bar. Without any series it gives
// the first list, or else the result as one row. A warning names each output that is left out.
func (c *CSV) fromIndicators(result jx.Raw) {
	var (
		columns       []seriesColumn
		perBar, other jsonbind.Members
		length        int
	)
	for name, output := range members(result) {
		if name == "meta" || name == "warnings" || output.Type() != jx.Array && output.Type() != jx.Object {
			continue
		}
		if count, ok := seriesLength(output); ok {
			length = count
			for path, values := range leaves(output, name) {
				columns = append(columns, seriesColumn{path, entries(values)})
			}
		} else if hasBarIndexes(output) {
			perBar = append(perBar, jsonbind.Member{Name: name, Value: output})
		} else {
			other = append(other, jsonbind.Member{Name: name, Value: output})
		}
	}
	meta := member(result, "meta")
	c.addCaveats(meta)
	if times := member(meta, "time"); times != nil && len(columns)+len(perBar) > 0 {
		length, _ = seriesLength(times)
		columns = slices.Insert(columns, 0, seriesColumn{"time", entries(times)})
	}
	if len(columns) > 0 {
		candles, _ := strconv.Atoi(text(member(result, "candles")))
		for _, output := range perBar {
			columns = append(columns, recordColumns(output, candles-length)...)
		}
		c.fromColumns(columns, length)
	} else {
		other = slices.Concat(perBar, other)
		i := slices.IndexFunc(other, func(output jsonbind.Member) bool { return output.Value.Type() == jx.Array })
		if i < 0 {
			c.fromRecords("", slices.Values([]jx.Raw{other.Encode()}), nil)
			return
		}
		c.fromRecords(other[i].Name, entries(other[i].Value), nil)
		other = slices.Delete(other, i, i+1)
	}
	for _, output := range other {
		c.Warnings = append(c.Warnings,
			output.Name+" does not fit this table and is left out; ask for it alone, or for JSON.")
	}
}

// seriesLength reports whether an output is a list of numbers, or an object of such lists.
func seriesLength(output jx.Raw) (length int, ok bool) {
	for _, values := range leaves(output, "") {
		length = 0
		for value := range entries(values) {
			if value.Type() != jx.Number && value.Type() != jx.Null {
				return 0, false
			}
			length++
		}
		if length == 0 {
			return 0, false
		}
	}
	return length, length > 0
}

// hasBarIndexes reports whether an output is a list of records that each begin with their bar's index.
func hasBarIndexes(output jx.Raw) bool {
	for record := range entries(output) {
		for name := range members(record) {
			return name == "idx" && member(record, "time") != nil && indexesRise(output)
		}
	}
	return false
}

// indexesRise reports whether the records' indexes rise, so that no bar has two.
func indexesRise(records jx.Raw) bool {
	previous := -1
	for record := range entries(records) {
		if barIndex(record) <= previous {
			return false
		}
		previous = barIndex(record)
	}
	return true
}

func barIndex(record jx.Raw) int {
	index, _ := strconv.Atoi(text(member(record, "idx")))
	return index
}

// recordColumns makes a column of each field of such records. first is the index of the table's first bar.
func recordColumns(output jsonbind.Member, first int) (columns []seriesColumn) {
	for sample := range entries(output.Value) {
		for field := range members(sample) {
			if field != "idx" && field != "time" {
				columns = append(columns, seriesColumn{
					join(output.Name, field), fieldValues(output.Value, field, first),
				})
			}
		}
		break
	}
	return columns
}

// fieldValues gives nothing for a bar that has no record.
func fieldValues(records jx.Raw, field string, first int) iter.Seq[jx.Raw] {
	return func(yield func(jx.Raw) bool) {
		next := first
		for record := range entries(records) {
			for index := barIndex(record); next <= index; next++ {
				var value jx.Raw
				if next == index {
					value = member(record, field)
				}
				if !yield(value) {
					return
				}
			}
		}
	}
}

func (c *CSV) fromColumns(columns []seriesColumn, length int) {
	for _, column := range columns {
		c.header = append(c.header, column.name)
	}
	c.rows = func(yield func([]string) bool) {
		readers := make([]func() (jx.Raw, bool), len(columns))
		for i, column := range columns {
			next, stop := iter.Pull(column.values)
			defer stop()
			readers[i] = next
		}
		row := make([]string, len(columns))
		for range length {
			for i, next := range readers {
				value, _ := next()
				row[i] = csvCell(value)
			}
			if !yield(row) {
				return
			}
		}
	}
}
