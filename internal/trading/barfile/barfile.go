// Package barfile reads files of price bars as vendors and spreadsheets write them. Anything that is ambiguous in a
// file is resolved by an option or refused, never guessed, and no row of data is dropped without being counted.
package barfile

import (
	"fmt"
	"io"
	"io/fs"
	"time"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// DateOrder says how to read a date such as 01/02/2024. Empty means work it out.
type DateOrder string

// The date orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// Options resolve what is ambiguous in a file. They never override what the file itself shows, as
// one set of options serves a folder of mixed files.
type Options struct {
	DateOrder DateOrder
	// Zone is that of intraday times written without one; nil is UTC. A bare
	// date is midnight UTC.
	Zone *time.Location
	// DecimalMark is "point", "comma", or empty to work it out.
	DecimalMark string
	// Stamps is what a bar's time marks, where the layout does not say.
	Stamps Stamps
	// Encoding names the code page of text without a byte order mark, such as gbk. Empty is UTF-8.
	Encoding string
}

// File is what a bar file holds.
type File struct {
	Bars        indicators.Bars // at least one
	Timeframe   api.Timeframe   // from the bars' spacing; zero if it cannot be told
	SkippedRows int             // rows of null or zero prices
	Decimals    int             // the most decimals written in any price

	// These run parallel to Bars. Each is nil if the file has no such column.
	AdjustedClose []float64 // 0 where the cell is empty
	Splits        []float64 // new shares per old share, from this bar on; 1 for no split
	Dividends     []float64 // cash per share, on the bar of its ex-date; 0 for none

	// Zone is the zone or offset that the file's times are written in. It is nil if they name none, as with bare
	// dates and Unix times.
	Zone *time.Location
	// Warnings are sentences that say what was left out.
	Warnings []string
	// EndProblem is set if the newest row was left out, so that the last bar is not the latest price. It says why.
	EndProblem string
}

// headSize is how many bytes are studied to find a file's layout.
const headSize = 64 << 10

// readHead decodes a file, and returns its first headSize bytes and a reader of the rest.
func readHead(r io.Reader, options Options) (head []byte, rest io.Reader, err error) {
	if err := options.Check(); err != nil {
		return nil, nil, err
	}
	decoder, err := options.decoder()
	if err != nil {
		return nil, nil, err
	}
	rest = transform.NewReader(r, unicode.BOMOverride(decoder))
	head, err = io.ReadAll(io.LimitReader(rest, headSize))
	return head, rest, err
}

// Check reports an option whose value is not valid.
func (o Options) Check() error {
	if o.DateOrder != "" && o.DateOrder != DayFirst && o.DateOrder != MonthFirst {
		return fmt.Errorf("%q is not a date order; use --date-order dmy or --date-order mdy", o.DateOrder)
	}
	if o.DecimalMark != "" && decimalMarks[o.DecimalMark] == 0 {
		return fmt.Errorf("%q is not a decimal mark; use --decimal-mark point or --decimal-mark comma", o.DecimalMark)
	}
	if o.Stamps != "" && o.Stamps != StartStamps && o.Stamps != EndStamps {
		return fmt.Errorf("%q is not a valid value; use --data-stamps start or --data-stamps end", o.Stamps)
	}
	_, err := o.decoder()
	return err
}

func (o Options) decoder() (transform.Transformer, error) {
	if o.Encoding == "" {
		return transform.Nop, nil
	}
	encoding, err := htmlindex.Get(o.Encoding)
	if err != nil {
		return nil, fmt.Errorf("%q is not an encoding; give --data-encoding a name such as gbk, big5, shift_jis, "+
			"euc-kr or windows-1252", o.Encoding)
	}
	return encoding.NewDecoder(), nil
}

// sizeOf is the number of bytes in r, or 0 if r cannot say.
func sizeOf(r io.Reader) int64 {
	switch r := r.(type) {
	case interface{ Len() int }:
		return int64(r.Len())
	case *io.SectionReader:
		return r.Size()
	case fs.File:
		if info, err := r.Stat(); err == nil {
			return info.Size()
		}
	}
	return 0
}

// cellRef records a cell's line and text for an error message. The zero value is "not seen".
type cellRef struct {
	line int
	text string
}

func (s *cellRef) seen() bool { return s.line > 0 }

// keepFirst keeps the first cell that it is given.
func (s *cellRef) keepFirst(line int, text string) {
	if s.line == 0 {
		*s = cellRef{line, text}
	}
}

// forget makes the cell unseen if it is on that line.
func (s *cellRef) forget(line int) {
	if s.line == line {
		*s = cellRef{}
	}
}

// errorf makes an error of the form `line 3: "text" ...`.
func (s cellRef) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %s %s", s.line, quote(s.text), fmt.Sprintf(format, args...))
}

// quote makes a file's text safe and short enough for a message.
func quote(text string) string {
	const limit = 80
	if len(text) > limit {
		return fmt.Sprintf("%q...", text[:limit])
	}
	return fmt.Sprintf("%q", text)
}
