package formats

import (
	"archive/zip"
	"bytes"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/tickside/tickside/internal/trading/barfile"
)

const (
	// sniffedBytes are read from the start of a file, and sometimes from its end.
	sniffedBytes = 2048
	// sniffedRows is how far down a table its header is looked for.
	sniffedRows = 50
)

var (
	// jsonSymbol matches a key for symbols, and its value or the bracket that opens it.
	jsonSymbol = regexp.MustCompile(`(?:"(?i:symbol|ticker|sym|pair|code|instrument)"|"T")` +
		`\s*(:\s*"[^"]*"|:\s*[\[{]|[,\]])`)
	// jsonTicker matches a list or an object under a key in capitals, and a heading of two levels.
	jsonTicker = regexp.MustCompile(`"([A-Z^0-9][A-Z0-9.=/_-]*)"\s*:\s*(?:\[\s*[\[{]|\{\s*"[^"]*"\s*:\s*[\[{])|` +
		`"\('|"columns"\s*:\s*\[\s*\[`)
	// jsonColumns matches the start of a table stored by columns, of which any later one may hold symbols.
	jsonColumns = regexp.MustCompile(`^\{\s*"[^"]*"\s*:\s*(\{\s*"0"|\[\s*"?\d)`)
)

// Sniffer tells from a small part of a file whether its name is all that a listing needs. It is safe for concurrent
// use.
type Sniffer struct{ text barfile.Sniffer }

// NewSniffer takes the options that the files will be read with.
func NewSniffer(options barfile.Options) *Sniffer { return &Sniffer{barfile.Sniffer{Options: options}} }

// IsOneSeries reports whether the content looks like the bars of one symbol. If not, it may hold several, or be
// unreadable, and only reading it tells. Symbols that appear only in the middle of a file are missed.
func (s *Sniffer) IsOneSeries(name string, content *io.SectionReader) bool {
	head := make([]byte, min(sniffedBytes, content.Size()))
	if _, err := content.ReadAt(head, 0); err != nil {
		return false
	}
	switch formatOfHead(name, head) {
	case gzipFormat:
		return s.packedIsOneSeries(strings.TrimSuffix(name, path.Ext(name)), func() (io.ReadCloser, error) {
			return openGzip(content)
		})
	case zipFormat:
		return s.zipIsOneSeries(content)
	case parquetFormat:
		return parquetIsOneSeries(content)
	}
	return s.streamIsOneSeries(name, head, func() []byte {
		tail := make([]byte, len(head))
		n, _ := content.ReadAt(tail, content.Size()-int64(len(tail))) // the file may have shrunk
		return tail[:n]
	})
}

// streamIsOneSeries judges text or JSON. tail returns the last bytes, or nil if they are costly to reach.
func (s *Sniffer) streamIsOneSeries(name string, head []byte, tail func() []byte) bool {
	switch formatOfHead(name, head) {
	case jsonFormat:
		return jsonIsOneSeries(name, head, tail())
	case textFormat:
		symbols, ok := s.text.Symbols(head, tail)
		return ok && isOneSymbol(name, symbols, func() bool { return tail() != nil })
	}
	return false
}

// isOneSymbol judges the symbols seen in a file. Where its end was not seen, its name has to agree.
func isOneSymbol(name string, symbols []string, sawEnd func() bool) bool {
	if len(symbols) != 1 {
		return len(symbols) == 0
	}
	return strings.Contains(strings.ToUpper(name), strings.ToUpper(symbols[0])) || sawEnd()
}

func (s *Sniffer) packedIsOneSeries(name string, open func() (io.ReadCloser, error)) bool {
	var head bytes.Buffer
	_, err := unpack(&head, open, sniffedBytes)
	return err == nil && s.streamIsOneSeries(name, head.Bytes(), func() []byte { return nil })
}

func (s *Sniffer) zipIsOneSeries(content *io.SectionReader) bool {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return false
	}
	if !isWorkbook(archive) {
		members := membersOf(archive)
		return len(members) == 1 && s.packedIsOneSeries(baseName(members[0]), members[0].Open)
	}
	r := reader{bytesLeft: MaxUnpackedBytes}
	book, err := r.openWorkbook(archive, content)
	if err != nil {
		return false
	}
	defer book.Close()
	sheets := book.visibleSheets()
	if len(sheets) != 1 {
		return false
	}
	rows, err := r.rowsOf(book, sheets[0], sniffedRows)
	if err != nil {
		return false
	}
	cropToTable(rows)
	symbols, ok := s.text.Symbols(asCSV(rows).Bytes(), func() []byte { return nil })
	return ok && len(symbols) == 0
}

func jsonIsOneSeries(name string, head, tail []byte) bool {
	start := bytes.TrimLeft(head, "\ufeff \t\r\n")
	if bytes.HasPrefix(start, []byte("[[")) && bytes.IndexByte(head, '"') < 0 {
		return true
	}
	if bytes.IndexAny(start, "[{") != 0 || jsonTicker.Match(head) || jsonColumns.Match(start) {
		return false
	}
	var symbols []string
	for _, match := range jsonSymbol.FindAllSubmatch(slices.Concat(head, tail), -1) {
		_, symbol, isText := strings.Cut(strings.TrimSuffix(string(match[1]), `"`), `"`)
		if !isText { // a column of symbols
			return false
		}
		symbols = append(symbols, symbol)
	}
	slices.Sort(symbols)
	// A wrapper names its symbol once, at the start, so a list of wrappers can look like one symbol.
	return isOneSymbol(name, slices.Compact(symbols), func() bool { return jsonSymbol.Match(tail) })
}

// parquetIsOneSeries reads only the file's footer, which has each column's name and its least and greatest values.
func parquetIsOneSeries(content *io.SectionReader) bool {
	file, err := openParquet(content)
	if err != nil {
		return false
	}
	columns := flatColumns(file)
	header := make([]string, len(columns))
	for i, column := range columns {
		header[i] = column.Name()
	}
	symbolColumn, ok := barfile.SymbolColumn(header)
	if !ok || symbolColumn < 0 {
		return ok
	}
	var bounds []string
	for _, group := range file.RowGroups() {
		chunk, ok := group.ColumnChunks()[columns[symbolColumn].Index()].(*parquet.FileColumnChunk)
		if !ok {
			return false
		}
		least, greatest, ok := chunk.Bounds()
		if !ok {
			return false
		}
		bounds = append(bounds, least.String(), greatest.String())
	}
	return len(slices.Compact(bounds)) == 1
}
