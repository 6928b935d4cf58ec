package formats

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/tickside/tickside/internal/trading/barfile"
)

const (
	// lastSerial is 31 December 9999 as a spreadsheet counts days.
	lastSerial = 2958465
	// cellBytes is the memory that a cell takes, even an empty one, which the file does not store.
	cellBytes = 16
)

var (
	// genericSheet matches the names of sheets that are not symbols.
	genericSheet = regexp.MustCompile(`(?i)^((sheet|tabelle|feuil|hoja|foglio|data|prices) ?\d*|` +
		`hourly|daily|weekly|monthly|intraday|\d+ ?(m|min|h|d|w))$`)
	// formatLiterals matches the parts of a number format that are not codes: text, colours, locales and padding.
	formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|[\\_*].`)
)

func isWorkbook(archive *zip.Reader) bool {
	return slices.ContainsFunc(archive.File, func(member *zip.File) bool { return member.Name == "xl/workbook.xml" })
}

// workbook is an open xlsx file.
type workbook struct {
	*excelize.File
	from1904   bool         // dates count from 1904, as on old Macs
	dateStyles map[int]bool // whether each style that has been met shows a date or a time
}

func (r *reader) openWorkbook(archive *zip.Reader, content *io.SectionReader) (*workbook, error) {
	for _, member := range archive.File {
		if err := r.spend(member.UncompressedSize64); err != nil {
			return nil, err
		}
	}
	// With equal limits, nothing is unpacked to temporary files.
	file, err := excelize.OpenReader(io.NewSectionReader(content, 0, content.Size()), excelize.Options{
		RawCellValue: true, UnzipSizeLimit: MaxUnpackedBytes, UnzipXMLSizeLimit: MaxUnpackedBytes,
	})
	if err != nil {
		return nil, damaged("workbook", err)
	}
	properties, err := file.GetWorkbookProps()
	if err != nil {
		return nil, damaged("workbook", errors.Join(err, file.Close()))
	}
	return &workbook{file, properties.Date1904 != nil && *properties.Date1904, map[int]bool{}}, nil
}

// readWorkbook reads each visible sheet that holds bars.
func (r *reader) readWorkbook(stem string, archive *zip.Reader, content *io.SectionReader) ([]barfile.Series, error) {
	book, err := r.openWorkbook(archive, content)
	if err != nil {
		return nil, err
	}
	defer book.Close()
	var parts []part
	longest, mostRows := part{place: "the workbook", err: barfile.ErrNoBars}, 0
	for _, sheet := range book.visibleSheets() {
		rows, err := r.rowsOf(book, sheet, math.MaxInt)
		if err != nil {
			return nil, err
		}
		if err := book.writeOutValues(sheet, rows); err != nil {
			return nil, damaged("workbook", err)
		}
		p := part{name: sheet, place: "sheet " + sheet}
		if genericSheet.MatchString(sheet) {
			p.name = stem + "_" + sheet
		}
		hasHeader := cropToTable(rows)
		p.series, p.err = barfile.ReadSeries(asCSV(rows), r.options)
		if p.err == nil || hasHeader && !errors.Is(p.err, barfile.ErrNoBars) {
			parts = append(parts, p)
		} else if len(rows) > mostRows {
			longest, mostRows = p, len(rows)
		}
	}
	if len(parts) == 0 {
		parts = []part{longest}
	}
	return joinParts(parts)
}

func (b *workbook) visibleSheets() []string {
	return slices.DeleteFunc(b.GetSheetList(), func(sheet string) bool {
		visible, err := b.GetSheetVisible(sheet)
		return err == nil && !visible
	})
}

// rowsOf returns a sheet's first rows as they are stored, with dates as numbers.
func (r *reader) rowsOf(book *workbook, sheet string, limit int) (rows [][]string, err error) {
	cursor, err := book.Rows(sheet)
	if err != nil {
		return nil, damaged("workbook", err)
	}
	defer cursor.Close()
	width := 0
	for len(rows) < limit && cursor.Next() {
		cells, err := cursor.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, damaged("workbook", err)
		}
		rows, width = append(rows, cells), max(width, len(cells))
		if int64(len(rows))*int64(width)*cellBytes > r.bytesLeft {
			return nil, errTooLarge
		}
	}
	if err := cursor.Error(); err != nil {
		return nil, damaged("workbook", err)
	}
	return rows, nil
}

// writeOutValues turns date cells into text, and 101.20000000000001, as a spreadsheet stores it, into 101.2.
func (b *workbook) writeOutValues(sheet string, rows [][]string) error {
	for row, cells := range rows {
		for column, cell := range cells {
			value, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				continue
			}
			isDate, err := b.isDateCell(sheet, column, row)
			switch {
			case err != nil:
				return err
			case isDate && value >= 0 && value <= lastSerial:
				cells[column] = b.dateText(value)
			case len(cell) > 15 && strings.ContainsAny(cell, ".eE"):
				cells[column] = strconv.FormatFloat(value, 'f', -1, 64)
			}
		}
	}
	return nil
}

func (b *workbook) isDateCell(sheet string, column, row int) (bool, error) {
	name, err := excelize.CoordinatesToCellName(column+1, row+1)
	if err != nil {
		return false, err
	}
	id, err := b.GetCellStyle(sheet, name)
	if err != nil || id == 0 {
		return false, err
	}
	if isDate, known := b.dateStyles[id]; known {
		return isDate, nil
	}
	style, err := b.GetStyle(id)
	if err != nil {
		return false, fmt.Errorf("cell %s: %w", name, err)
	}
	b.dateStyles[id] = showsDate(style)
	return b.dateStyles[id], nil
}

// showsDate knows the built-in number formats by their numbers in ECMA-376, part 1, 18.8.30.
func showsDate(style *excelize.Style) bool {
	if style.CustomNumFmt != nil {
		codes := strings.ToLower(formatLiterals.ReplaceAllString(*style.CustomNumFmt, ""))
		return strings.ContainsAny(codes, "ydhs") && !strings.Contains(codes, "#") && !strings.Contains(codes, "0.0")
	}
	id := style.NumFmt
	return id >= 14 && id <= 22 || id >= 27 && id <= 36 || id >= 45 && id <= 47 || id >= 50 && id <= 58
}

func (b *workbook) dateText(serial float64) string {
	at, _ := excelize.ExcelDateToTime(serial, b.from1904) // it fails only below 0
	at = at.Round(time.Second)
	switch {
	case serial < 1:
		return at.Format(time.TimeOnly)
	case serial == math.Trunc(serial):
		return at.Format(time.DateOnly)
	}
	return at.Format(time.DateTime)
}

// cropToTable drops the empty columns to the left of the table and any notes to the right of its header.
// It reports whether there is a header.
func cropToTable(rows [][]string) bool {
	isFilled := func(cell string) bool { return strings.TrimSpace(cell) != "" }
	header := slices.IndexFunc(rows[:min(len(rows), sniffedRows)], barfile.IsHeader)
	left, right := math.MaxInt, math.MaxInt
	for _, cells := range rows[max(header, 0):] {
		if first := slices.IndexFunc(cells, isFilled); first >= 0 {
			left = min(left, first)
		}
	}
	if header >= 0 { // a header of two rows may have merged cells, so either row can be the longer
		right = max(len(rows[header]), len(rows[min(header+1, len(rows)-1)]))
	}
	for i, cells := range rows {
		rows[i] = cells[min(left, len(cells)):min(right, len(cells))]
	}
	return header >= 0
}
