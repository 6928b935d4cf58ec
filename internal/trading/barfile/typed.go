package barfile

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/decimalscan"
)

// NoTime is a missing value in Column.Times.
const NoTime = math.MinInt64

// Column is a column of a format that stores values, not text. It has Numbers, Times or Texts.
type Column struct {
	Name    string
	Numbers []float64 // NaN where missing
	Texts   []string
	// Times are Unix seconds if Zone is set, and otherwise a wall clock's reading counted in the same way.
	Times     []int64
	Zone      *time.Location
	DatesOnly bool
}

func (c *Column) length() int { return len(c.Numbers) + len(c.Texts) + len(c.Times) }

// text is a value as a CSV file would have it.
func (c *Column) text(row int) string {
	switch {
	case c.Texts != nil:
		return c.Texts[row]
	case c.Numbers != nil && c.Numbers[row] == 0:
		return "0"
	case c.Numbers != nil && !math.IsNaN(c.Numbers[row]):
		return strconv.FormatFloat(c.Numbers[row], 'f', -1, 64)
	case c.Numbers != nil, c.Times[row] == NoTime:
		return ""
	case c.DatesOnly:
		return time.Unix(c.Times[row], 0).UTC().Format(time.DateOnly)
	case c.Zone == nil:
		return time.Unix(c.Times[row], 0).UTC().Format(time.DateTime)
	}
	return time.Unix(c.Times[row], 0).In(c.Zone).Format(time.RFC3339)
}

// ReadColumns is ReadSeries for columns of equal length. In messages, their names count as line 1.
func ReadColumns(columns []Column, options Options) ([]Series, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	if len(columns) == 0 || columns[0].length() == 0 {
		return nil, errNoBars
	}
	header := make([]string, len(columns))
	for i := range columns {
		header[i] = columns[i].Name
	}
	tickers, _ := findTickers([]record{{cells: header}})
	if tickers == nil {
		tables, err := readTypedTable(header, columns)
		if err != nil {
			return nil, err
		}
		series, _, err := resolveAll(tables, options)
		return withZone(series, columns), err
	}
	tables := make([]*namedTable, len(tickers))
	for i, ticker := range tickers {
		own, err := readTypedTable(ticker.header, selectRows(columns, ticker.columns))
		tables[i] = &namedTable{err: err}
		if err == nil {
			tables[i] = own[0]
		}
		tables[i].name = ticker.symbol
	}
	series, _, err := resolveAll(tables, options)
	return withZone(series, columns), err
}

// withZone names the zone that the rows gave only as offsets.
func withZone(series []Series, columns []Column) []Series {
	zoned := slices.IndexFunc(columns, func(c Column) bool { return c.Zone != nil && c.Zone != time.UTC })
	for i := range series {
		if zoned >= 0 && series[i].Zone != nil {
			series[i].Zone = columns[zoned].Zone
		}
	}
	return series
}

// typedRows feeds a table from columns. An ordinary row is added as it is. Any other is written out as text and
// read as a CSV file's would be, so that there is one set of rules for what is missing or wrong.
type typedRows struct {
	columns []Column
	cells   []string
	// The offset of the time column's zone, in seconds, and the Unix times between which it holds.
	offset, offsetFrom, offsetTo int64
}

func readTypedTable(header []string, columns []Column) ([]*namedTable, error) {
	rows, count := typedRows{columns: columns, cells: make([]string, len(columns))}, columns[0].length()
	sample := [][]string{header}
	for row := range min(count, sampleRows) {
		sample = append(sample, slices.Clone(rows.asText(row)))
	}
	layout, err := layoutOfRows(sample, ',')
	if err != nil {
		return nil, err
	}
	isTyped := layout.clock == absent && layout.fields == plainFields(header) &&
		!slices.ContainsFunc(layout.fields[:], func(c int) bool { return c != absent && columns[c].Numbers == nil })
	group := newSymbolTables(layout, count)
	for row := range count {
		if group.column != absent {
			if symbol := columns[group.column].text(row); symbol != group.current.name {
				if err := group.choose(symbol); err != nil {
					return nil, err
				}
			}
		}
		if line := row + 2; !isTyped || group.current.err != nil || !rows.addOrdinary(group.current.table, row, line) {
			group.current.take(rows.asText(row), line)
		}
	}
	return group.tables, nil
}

func (r *typedRows) asText(row int) []string {
	for i := range r.columns {
		r.cells[i] = r.columns[i].text(row)
	}
	return r.cells
}

// addOrdinary adds a row that has a time, four prices and no negative volume, and reports whether it is one.
func (r *typedRows) addOrdinary(t *table, row, line int) bool {
	var values [fieldCount]float64
	for f, column := range &t.fields {
		if column == absent {
			continue
		}
		values[f] = r.columns[column].Numbers[row]
		if isUsable := values[f] >= 0 && values[f] <= math.MaxFloat64; !isUsable {
			return false
		}
	}
	var at timestamp
	if t.bars.Len() == 0 || !r.readTime(t, row, &at) {
		return false
	}
	for _, column := range t.symbols {
		r.cells[column] = r.columns[column].text(row)
	}
	if t.checkSymbol(r.cells, line) != nil {
		return false
	}
	_ = t.times.observe(&at, line, "") // it fails only for a zone's name
	for _, price := range values[:volumeField] {
		t.numbers.decimals = decimalsOf(price, t.numbers.decimals)
	}
	t.bars.Append(indicators.Bar{
		Time: at.wall(), Open: values[openField], High: values[highField], Low: values[lowField],
		Close: values[closeField], Volume: values[volumeField],
	})
	t.notes = append(t.notes, rowNote{line: int32(line), offset: at.offset, flags: at.flags()})
	for _, action := range t.actions {
		r.cells[action.column] = r.columns[action.column].text(row)
	}
	t.addActions(r.cells, line)
	t.lastLine, t.lastBar.line = line, line
	return true
}

// readTime reports false for a time that only the reader of text can judge.
func (r *typedRows) readTime(t *table, row int, at *timestamp) bool {
	const firstTime, lastTime = -11_676_096_000, 9_971_942_400 // the years 1600 and 2286, as midnightOf has them
	column := &r.columns[t.time]
	if column.Times == nil {
		var digits [24]byte
		var text string
		if column.Texts != nil {
			text = column.Texts[row]
		} else if whole := int64(column.Numbers[row]); float64(whole) == column.Numbers[row] {
			text = string(strconv.AppendInt(digits[:0], whole, 10))
		}
		return t.stamps.read(text, at) && at.order == showsNothing && !at.shortYear && at.zoneName == "" &&
			(t.stamps.notation != unixTime || !differInScale(at.midnight, t.bars.Time[t.bars.Len()-1]))
	}
	wall := column.Times[row]
	if wall < firstTime || wall >= lastTime {
		return false
	}
	if column.Zone != nil {
		offset := r.offsetAt(wall, column.Zone)
		wall, at.offset, at.absolute = wall+offset, int16(offset/api.Minute), true
	}
	at.seconds = (wall%api.Day + api.Day) % api.Day
	at.midnight, at.written = wall-at.seconds, !column.DatesOnly
	return true
}

// offsetAt is in seconds, cut to whole minutes.
func (r *typedRows) offsetAt(instant int64, zone *time.Location) int64 {
	if instant < r.offsetFrom || instant >= r.offsetTo {
		local := time.Unix(instant, 0).In(zone)
		_, offset := local.Zone()
		from, to := local.ZoneBounds()
		r.offset, r.offsetFrom, r.offsetTo = int64(offset)/api.Minute*api.Minute, from.Unix(), to.Unix()
		if to.IsZero() {
			r.offsetTo = math.MaxInt64
		}
	}
	return r.offset
}

// decimalsOf is the number of decimals in a price, or atLeast if that is more. It stops counting where a float64's
// digits run out.
func decimalsOf(price float64, atLeast int) int {
	for ; atLeast < decimalscan.ExactDigits; atLeast++ {
		if scale := math.Pow10(atLeast); math.Round(price*scale)/scale == price {
			break
		}
	}
	return atLeast
}
