package formats

import (
	"encoding/base64"
	"errors"
	"io"
	"math"
	"math/big"
	"regexp"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"
	parquetformat "github.com/parquet-go/parquet-go/format"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/barfile"
)

// julianDayOf1970 is the day from which INT96 timestamps are counted here.
const julianDayOf1970 = 2440588

// zoneName matches a zone in the notes that pandas and Arrow keep beside the data. Parquet itself stores none.
var zoneName = regexp.MustCompile(`(Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|US)/[A-Za-z_/-]+`)

// zoneOffset matches a fixed offset in pandas' notes.
var zoneOffset = regexp.MustCompile(`"timezone": "(?:UTC)?([+-]\d\d:\d\d)"`)

func openParquet(content *io.SectionReader) (*parquet.File, error) {
	return parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
}

// flatColumns leaves out lists and structures, which hold no prices.
func flatColumns(file *parquet.File) []*parquet.Column {
	return slices.DeleteFunc(slices.Clone(file.Root().Columns()), func(column *parquet.Column) bool {
		return !column.Leaf() || column.Repeated()
	})
}

func (r *reader) readParquet(content *io.SectionReader) ([]barfile.Series, error) {
	file, err := openParquet(content)
	if err != nil {
		return nil, damaged("Parquet file", err)
	}
	stored := flatColumns(file)
	if err := r.spendOnParquet(file, len(stored)); err != nil {
		return nil, err
	}
	columns, zone := make([]barfile.Column, len(stored)), zoneOf(file)
	for i, column := range stored {
		columns[i], err = readColumn(column, int(file.NumRows()), zone)
		if err != nil {
			return nil, damaged("Parquet file", err)
		}
	}
	series, err := barfile.ReadColumns(columns, r.options)
	return joinParts([]part{{place: "as a table", series: series, err: err}})
}

// spendOnParquet counts the pages unpacked, or the values at eight bytes each if that is more, as a run of equal
// values takes no room in a page.
func (r *reader) spendOnParquet(file *parquet.File, columns int) error {
	rows := uint64(file.NumRows())
	var pages uint64
	for _, group := range file.Metadata().RowGroups {
		for _, chunk := range group.Columns {
			pages += min(uint64(chunk.MetaData.TotalUncompressedSize), MaxUnpackedBytes+1)
		}
	}
	return r.spend(max(pages, min(rows, MaxUnpackedBytes)*uint64(columns)*8))
}

func zoneOf(file *parquet.File) *time.Location {
	pandas, _ := file.Lookup("pandas")
	if match := zoneOffset.FindStringSubmatch(pandas); match != nil {
		if at, err := time.Parse("-07:00", match[1]); err == nil {
			_, seconds := at.Zone()
			return time.FixedZone(match[1], seconds)
		}
	}
	encoded, _ := file.Lookup("ARROW:schema")
	arrow, _ := base64.StdEncoding.DecodeString(encoded)                        // the notes are optional
	zone, err := time.LoadLocation(zoneName.FindString(pandas + string(arrow))) // no name is UTC
	if err != nil {
		return time.UTC
	}
	return zone
}

func readColumn(stored *parquet.Column, rows int, zone *time.Location) (column barfile.Column, err error) {
	column.Name = stored.Name()
	var logical parquetformat.LogicalTypeValue
	if annotation := stored.Type().LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch logical := logical.(type) {
	case *parquetformat.TimestampType:
		if logical.IsAdjustedToUTC {
			column.Zone = zone
		}
		perSecond := unitsPerSecond(logical.Unit)
		column.Times, err = readValues(stored, rows, barfile.NoTime, func(v parquet.Value) int64 {
			return v.Int64() / perSecond
		})
	case *parquetformat.DateType:
		column.DatesOnly = true
		column.Times, err = readValues(stored, rows, barfile.NoTime, func(v parquet.Value) int64 {
			return int64(v.Int32()) * api.Day
		})
	case *parquetformat.TimeType:
		perSecond := unitsPerSecond(logical.Unit)
		column.Texts, err = readValues(stored, rows, "", func(v parquet.Value) string {
			return time.Unix(v.Int64()/perSecond, 0).UTC().Format(time.TimeOnly)
		})
	case *parquetformat.DecimalType:
		scale := math.Pow10(int(logical.Scale))
		column.Numbers, err = readValues(stored, rows, math.NaN(), func(v parquet.Value) float64 {
			return decimalValue(v, scale, logical.Scale)
		})
	default:
		err = readPlainColumn(&column, stored, rows)
	}
	return column, err
}

func readPlainColumn(column *barfile.Column, stored *parquet.Column, rows int) (err error) {
	var number func(parquet.Value) float64
	switch stored.Type().Kind() {
	case parquet.Double:
		number = parquet.Value.Double
	case parquet.Float:
		number = func(v parquet.Value) float64 { return shortestDecimal(v.Float()) }
	case parquet.Int32, parquet.Int64:
		number = func(v parquet.Value) float64 { return float64(v.Int64()) }
		if integer := stored.Type().LogicalType(); integer != nil && stored.Type().Kind() == parquet.Int32 {
			if integer, ok := integer.Value.(*parquetformat.IntType); ok && !integer.IsSigned {
				number = func(v parquet.Value) float64 { return float64(v.Uint32()) }
			}
		}
	case parquet.Int96: // Spark's timestamps: nanoseconds of the day, then the Julian day, in UTC
		column.Zone = time.UTC
		column.Times, err = readValues(stored, rows, barfile.NoTime, func(v parquet.Value) int64 {
			words := v.Int96()
			return (int64(words[2])-julianDayOf1970)*api.Day + (int64(words[1])<<32|int64(words[0]))/1e9
		})
		return err
	default:
		var last string // a symbol is repeated row after row, and is kept once
		column.Texts, err = readValues(stored, rows, "", func(v parquet.Value) string {
			if text := v.Bytes(); string(text) != last {
				last = string(text)
			}
			return last
		})
		return err
	}
	column.Numbers, err = readValues(stored, rows, math.NaN(), number)
	return err
}

func readValues[T any](stored *parquet.Column, rows int, null T, convert func(parquet.Value) T) ([]T, error) {
	pages := stored.Pages()
	defer pages.Close()
	values, buffer := make([]T, 0, rows), make([]parquet.Value, 512)
	for len(values) < rows {
		page, err := pages.ReadPage()
		if err != nil {
			return nil, err
		}
		for source := page.Values(); err == nil && len(values) <= rows; {
			var count int
			count, err = source.ReadValues(buffer)
			for i := range buffer[:count] {
				if buffer[i].IsNull() {
					values = append(values, null)
				} else {
					values = append(values, convert(buffer[i]))
				}
			}
		}
		parquet.Release(page)
		if len(values) > rows {
			return nil, errors.New("a column has more values than the file has rows")
		}
		if !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	return values, nil
}

func unitsPerSecond(unit parquetformat.TimeUnit) int64 {
	switch unit.Value.(type) {
	case *parquetformat.MilliSeconds:
		return 1e3
	case *parquetformat.MicroSeconds:
		return 1e6
	}
	return 1e9
}

// decimalValue divides the stored integer by scale, which is 10 to the power of digits.
func decimalValue(v parquet.Value, scale float64, digits int32) float64 {
	unscaled := big.NewInt(v.Int64())
	if v.Kind() == parquet.ByteArray || v.Kind() == parquet.FixedLenByteArray { // big-endian two's complement
		stored := v.ByteArray()
		unscaled.SetBytes(stored)
		if len(stored) > 0 && stored[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
		}
	}
	if unscaled.BitLen() <= 53 && digits <= 22 { // both are exact, so the quotient is the nearest float64
		return float64(unscaled.Int64()) / scale
	}
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(min(digits, 400))), nil)
	value, _ := new(big.Rat).SetFrac(unscaled, divisor).Float64()
	return value
}

// shortestDecimal gives 101.2 for the float32 that is nearest to it, in place of 101.19999694824219.
func shortestDecimal(stored float32) float64 {
	for scale := 1.0; scale <= 1e18; scale *= 10 {
		if rounded := math.Round(float64(stored)*scale) / scale; float32(rounded) == stored {
			return rounded
		}
	}
	return float64(stored)
}
