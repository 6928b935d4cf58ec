package barfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// absent is the index of a column that the file lacks.
const absent = -1

// fieldColumns holds the column of each field.
type fieldColumns [fieldCount]int

var noFields = fieldColumns{absent, absent, absent, absent, absent}

func (c *fieldColumns) hasPrices() bool { return !slices.Contains(c[:volumeField], absent) }

// plainFields finds the column with the best name for each field.
func plainFields(header []string) fieldColumns {
	columns, ranks := noFields, [fieldCount]int{}
	for column, heading := range header {
		name := nameOf(heading)
		if strings.Contains(heading, "%") {
			continue
		}
		for f := range fieldCount {
			if rank := slices.Index(synonyms[f], name); rank >= 0 && (columns[f] == absent || rank < ranks[f]) {
				columns[f], ranks[f] = column, rank
			}
		}
	}
	return columns
}

// qualifiedFields finds whole sets of prices, such as bid and ask, by their qualifier.
func qualifiedFields(header []string) map[string]fieldColumns {
	sets := map[string]fieldColumns{}
	for column, heading := range header {
		if f, qualifier, ok := qualifiedField(heading); ok {
			set, known := sets[qualifier]
			if !known {
				set = noFields
			}
			if set[f] == absent {
				set[f] = column
			}
			sets[qualifier] = set
		}
	}
	maps.DeleteFunc(sets, func(_ string, set fieldColumns) bool { return !set.hasPrices() })
	return sets
}

func isHeader(cells []string) bool {
	plain := plainFields(cells)
	return plain.hasPrices() || len(qualifiedFields(cells)) > 0
}

// nameColumns fills in the layout's columns from a header.
func (l *layout) nameColumns(header record, sample []record) error {
	l.header, l.fields = header.cells, plainFields(header.cells)
	if volume := l.fields[volumeField]; !l.fields.hasPrices() {
		sets := qualifiedFields(header.cells)
		qualifiers := slices.Sorted(maps.Keys(sets))
		if len(sets) > 1 {
			return l.refTo(header).errorf("has several sets of prices (%s); keep the columns of one",
				quote(strings.Join(qualifiers, ", ")))
		}
		l.fields = sets[qualifiers[0]]
		if l.fields[volumeField] == absent {
			l.fields[volumeField] = volume
		}
	}
	if l.fields[volumeField] == absent {
		l.fields[volumeField] = assetVolumeColumn(header.cells)
	}
	l.findActionColumns()
	for column, heading := range header.cells {
		name := nameOf(heading)
		if slices.Contains(symbolNames, name) {
			l.symbols = append(l.symbols, column)
		}
		for _, chosen := range l.fields {
			if chosen != absent && chosen != column && name == nameOf(header.cells[chosen]) &&
				!strings.Contains(heading, "%") &&
				!slices.Equal(cellsOf(sample, chosen), cellsOf(sample, column)) {
				return cellRef{header.line, heading}.errorf(
					"is the header of two different columns; keep one symbol to a file, or rename one of them")
			}
		}
	}
	return nil
}

var volumeStudies = names("ma sma ema avg delta chg ratio osc bid ask buy sell up down")

// assetVolumeColumn chooses among headings such as "Volume BTC" and "Volume USDT".
func assetVolumeColumn(header []string) int {
	best, bestRank := absent, len(quoteAssets)
	for column, heading := range header {
		f, asset, ok := qualifiedField(heading)
		isAsset := len(asset) <= len("shares") && !slices.Contains(volumeStudies, asset) &&
			hasWord(heading, "volume", "vol", "volumen", "成交量")
		if rank := slices.Index(quoteAssets, asset); ok && f == volumeField && isAsset && rank < bestRank {
			best, bestRank = column, rank
		}
	}
	return best
}

// explainHeader says why a row that sits where a header would is not one.
func (l *layout) explainHeader(header record) error {
	var missing []string
	found := plainFields(header.cells)
	for f, column := range found[:volumeField] {
		if column == absent {
			missing = append(missing, fieldNames[f])
		}
	}
	seen := l.refTo(header)
	if !utf8.ValidString(seen.text) {
		return fmt.Errorf("line %d: the header is not UTF-8 text; name its code page with --data-encoding, "+
			"such as gbk or windows-1252, or save the file as CSV UTF-8", seen.line)
	}
	return seen.errorf("names no column for the %s; name the columns date, open, high, low, close and volume",
		strings.Join(missing, ", "))
}
