// Package formats reads bars from Parquet, xlsx, JSON and CSV files, and from gzip and zip archives of them. It only
// gets the cells out of each format. Package barfile gives them their meaning, so all formats follow the same rules.
package formats

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tickside/tickside/internal/trading/barfile"
)

// maxNamed bounds the symbols that one message names.
const maxNamed = 20

// format is a way to store a table.
type format int

const (
	textFormat format = iota
	jsonFormat
	parquetFormat
	gzipFormat
	zipFormat // also xlsx, which is a zip archive
	oldExcelFormat
	arrowFormat
)

var (
	textExtensions  = []string{".csv", ".tsv", ".txt"}
	jsonExtensions  = []string{".json", ".jsonl", ".ndjson"}
	otherExtensions = []string{".parquet", ".pq", ".xlsx", ".xlsm", ".gz", ".gzip", ".zip"}

	errOldExcel = errors.New(
		"it is an old Excel workbook (.xls) or has a password; save it as CSV, or as .xlsx with no password")
	errArrow = errors.New("it is a Feather or Arrow file, which is not read; save it as Parquet or CSV")
)

func extensionOf(name string) string { return strings.ToLower(path.Ext(name)) }

// IsText reports whether a file's name says that it is CSV or the like.
func IsText(name string) bool { return slices.Contains(textExtensions, extensionOf(name)) }

// IsHidden reports whether a name is that of a hidden file or an editor's lock file (.#x, .~lock.x, ~$x).
func IsHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~") }

// CheckName says why a file of that name is not read, or returns nil.
func CheckName(name string) error {
	switch extension := extensionOf(name); {
	case IsText(name), slices.Contains(jsonExtensions, extension), slices.Contains(otherExtensions, extension):
		return nil
	case extension == ".xls":
		return errOldExcel
	case extension == ".feather", extension == ".arrow":
		return errArrow
	}
	return errors.New("it is not read, as its name does not end in .csv, .tsv, .txt, .json, .jsonl, .parquet, " +
		".xlsx, .gz or .zip")
}

// Stem is a file's name without its extensions: BRK.B for BRK.B.csv.gz.
func Stem(name string) string {
	stem := strings.TrimSuffix(name, path.Ext(name))
	if CheckName(stem) == nil && slices.Contains(otherExtensions, extensionOf(name)) {
		return Stem(stem)
	}
	return stem
}

// formatOf goes by a file's first bytes. Only JSON has no signature, and there the name counts too.
func formatOf(name string, content *io.SectionReader) format {
	head := make([]byte, 64)
	n, _ := content.ReadAt(head, 0) // reading the content reports any error
	return formatOfHead(name, head[:n])
}

func formatOfHead(name string, head []byte) format {
	start := bytes.TrimLeft(head, "\ufeff \t\r\n")
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return gzipFormat
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("PK\x05\x06")):
		return zipFormat
	case bytes.HasPrefix(head, []byte("PAR1")) && !IsText(name):
		return parquetFormat
	case bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return oldExcelFormat
	case bytes.HasPrefix(head, []byte("ARROW1")):
		return arrowFormat
	case slices.Contains(jsonExtensions, extensionOf(name)), !IsText(name) && bytes.IndexAny(start, "[{") == 0:
		return jsonFormat
	}
	return textFormat
}

// IsPlainText reports whether the content is CSV or the like, and not packed.
func IsPlainText(name string, content *io.SectionReader) bool {
	return formatOf(name, content) == textFormat
}

// Read returns the series in a file, of which there is at least one. The name may be empty.
func Read(name string, content *io.SectionReader, options barfile.Options) (series []barfile.Series, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the libraries trust the lengths that a file states
			series, err = nil, damaged("file", fmt.Errorf("%v", cause))
		}
	}()
	r := reader{options: options, bytesLeft: MaxUnpackedBytes}
	return r.read(name, content)
}

// ReadOpened is Read for an open file, which may be a pipe.
func ReadOpened(name string, file *os.File, options barfile.Options) ([]barfile.Series, error) {
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return Read(name, io.NewSectionReader(file, 0, info.Size()), options)
	}
	content, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	return Read(name, InMemory(content), options)
}

// Choose returns the series of a symbol. A file's only series goes by the file's stem too, and needs no symbol.
func Choose(all []barfile.Series, stem, symbol string) (barfile.Series, error) {
	if only := all[0]; len(all) == 1 && (symbol == "" || strings.EqualFold(symbol, stem)) {
		only.Symbol = stem
		return only, only.Err
	}
	var held []string
	var matches []barfile.Series
	for _, series := range all {
		held = append(held, cmp.Or(series.Symbol, stem))
		if strings.EqualFold(series.Symbol, symbol) {
			matches = append(matches, series)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], matches[0].Err
	case len(matches) > 1:
		return barfile.Series{}, fmt.Errorf("it holds %q more than once; unpack it", symbol)
	}
	return barfile.Series{}, fmt.Errorf("it holds %q; choose one with --symbol", held[:min(len(held), maxNamed)])
}

// reader reads one file, with all that is packed in it.
type reader struct {
	options   barfile.Options
	bytesLeft int64 // that may still be unpacked
	depth     int   // of archives within archives
}

func (r *reader) read(name string, content *io.SectionReader) ([]barfile.Series, error) {
	switch formatOf(name, content) {
	case gzipFormat:
		return r.readGzip(name, content)
	case zipFormat:
		return r.readZip(name, content)
	case parquetFormat:
		return r.readParquet(content)
	case jsonFormat:
		return r.readJSON(content)
	case oldExcelFormat:
		return nil, errOldExcel
	case arrowFormat:
		return nil, errArrow
	}
	series, err := barfile.ReadSeries(content, r.options)
	if err != nil && extensionOf(name) == ".xls" { // web pages are saved under this name too
		return nil, errOldExcel
	}
	return series, err
}

// part is one of several tables in a file: a sheet, a member of an archive or a list in JSON.
type part struct {
	name   string // stands for a file's stem
	place  string // for messages
	series []barfile.Series
	err    error
}

// joinParts names each part's series after the part, unless the series has a symbol or the part is the only one.
func joinParts(parts []part) ([]barfile.Series, error) {
	if len(parts) == 1 {
		if only := parts[0]; only.err != nil {
			return nil, fmt.Errorf("%s: %w", only.place, only.err)
		}
		return parts[0].series, nil
	}
	var all []barfile.Series
	for _, p := range parts {
		if p.err != nil {
			p.series = []barfile.Series{{Err: p.err}}
		}
		for _, series := range p.series {
			if series.Symbol == "" {
				series.Symbol, series.IsStem = p.name, true
			}
			series.Member = path.Join(p.place, series.Member)
			all = append(all, series)
		}
	}
	return all, nil
}

// asCSV writes a line for each row, all of one width, so that a line's number is its row's.
func asCSV(rows [][]string) *bytes.Buffer {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	text := bytes.NewBufferString("\ufeff") // the mark says that it is UTF-8
	writer, cells := csv.NewWriter(text), make([]string, width)
	for _, row := range rows {
		clear(cells)
		for i, cell := range row {
			cells[i] = strings.ReplaceAll(cell, "\n", " ")
		}
		_ = writer.Write(cells) // a buffer takes every write
	}
	writer.Flush()
	return text
}
