package barfile

import (
	"bytes"
	"io"
	"slices"
	"sync/atomic"
)

const (
	// spareBars is the room left in each column of a long series, so that its first new rows copy nothing.
	spareBars = 1024
	// A series of up to shortBars is copied in under a millisecond, and a folder may have thousands, so it gets no room.
	shortBars = 16 * spareBars
)

// Text is what has been read of a text file, with what is needed to read only the rows that are added later.
type Text struct {
	Series []Series // read-only

	series   []Series // without the warning about an unfinished line, and with room to grow
	options  Options  // with the date order and decimal mark that the file has shown
	sums     checksums
	headEnd  int64  // where the first whole lines end, which give the layout; 0 if all of the file is read for that
	newline  []byte // in the file's encoding
	endsLine bool
	extended atomic.Bool // a later Text uses the spare room in the columns

	// What the last extension parsed, which saves the next one half its work.
	excerpt       []byte
	excerptSeries []Series
}

// ReadText is ReadSeries for a file that may grow.
func ReadText(content *io.SectionReader, options Options) (*Text, error) {
	t := &Text{newline: newlineOf(content)}
	whole := io.TeeReader(io.NewSectionReader(content, 0, content.Size()), &t.sums)
	series, options, err := readSeries(whole, content.Size(), options)
	if err != nil {
		return nil, err
	}
	if content.Size() > 2*headSize {
		head, err := readRange(content, 0, headSize)
		if err != nil {
			return nil, err
		}
		t.headEnd = int64(len(t.wholeLines(head)))
	}
	for i := range series {
		series[i].fitColumns()
	}
	end, err := readRange(content, max(content.Size()-2, 0), content.Size())
	t.Series, t.series, t.options, t.endsLine = series, series, options, bytes.HasSuffix(end, t.newline)
	return t, err
}

// ReadGrowingText is ReadText for a file that is being written, whose last line may be unfinished.
func ReadGrowingText(content *io.SectionReader, options Options) (*Text, error) {
	start := max(content.Size()-headSize, 0)
	end, err := readRange(content, start, content.Size())
	if err != nil {
		return nil, err
	}
	lines := (&Text{newline: newlineOf(content)}).wholeLines(end)
	if len(lines) < len(end) {
		if t, err := ReadText(io.NewSectionReader(content, 0, start+int64(len(lines))), options); err == nil {
			if t, ok := t.Extend(content); ok {
				return t, nil
			}
		}
	}
	return ReadText(content, options)
}

// EndsLine reports whether the last line that was read has its line break.
func (t *Text) EndsLine() bool { return t.endsLine }

// IsStartOf reports whether the content starts with the bytes that were read. It reads them all again.
func (t *Text) IsStartOf(content io.ReaderAt) bool { return t.sums.match(content, len(t.sums.blocks)) }

// GainedLines reports whether the content is the whole lines that were read, followed by more whole lines.
func (t *Text) GainedLines(content *io.SectionReader) bool {
	if !t.endsLine || content.Size() <= t.sums.size {
		return false
	}
	end, err := readRange(content, content.Size()-int64(len(t.newline)), content.Size())
	return err == nil && bytes.Equal(end, t.newline) && t.IsStartOf(content)
}

// Extend reads the rows that have been added, at a cost that does not depend on the file's length. It compares
// at most SampledBytes of the earlier part. If ok is false, the file has to be read from its start.
//
// The file's first and last lines are read twice, without and with the new ones. So the new rows pass the same
// checks as all others, and any effect that they have on earlier rows shows.
func (t *Text) Extend(content *io.SectionReader) (next *Text, ok bool) {
	size := t.sums.size
	if content.Size() < size || !t.sums.match(content, SampledBytes/blockSize) {
		return nil, false
	}
	if content.Size() == size {
		return t, true
	}
	// Reading it all is then hardly slower, and takes less memory.
	if content.Size()-size > max(size/4, headSize) {
		return nil, false
	}
	added, err := readRange(content, size, content.Size())
	if err != nil {
		return nil, false
	}
	known, before, err := t.readExcerpt(content)
	if err != nil {
		return nil, false
	}
	if next, ok := t.extendBy(added, known, before); ok {
		return next, true
	}
	lines := t.wholeLines(added)
	if len(lines) == len(added) || len(lines) == 0 && !t.endsLine {
		return nil, false
	}
	next, ok = t.extendBy(lines, known, before)
	if ok {
		next.Series = slices.Clone(next.series)
		for i := range next.Series {
			series := &next.Series[i]
			series.EndProblem = "its last line is unfinished"
			series.Warnings = append(slices.Clip(series.Warnings),
				"The last line is unfinished, and is left out until it ends in a line break.")
		}
	}
	return next, ok
}

// readExcerpt returns the file's first and last lines, and the series in them.
func (t *Text) readExcerpt(content io.ReaderAt) (lines []byte, series []Series, err error) {
	switch {
	case t.excerpt != nil && len(t.excerpt) < 3*headSize:
		return t.excerpt, t.excerptSeries, nil
	case t.headEnd == 0:
		lines, err = readRange(content, 0, t.sums.size)
	default:
		lines, err = t.readEnds(content)
	}
	if err == nil {
		series, _, err = readSeries(bytes.NewReader(lines), int64(len(lines)), t.options)
	}
	return lines, series, err
}

// readEnds returns the first and the last lines of a file that is too long to read again whole.
func (t *Text) readEnds(content io.ReaderAt) ([]byte, error) {
	head, err := readRange(content, 0, t.headEnd)
	if err != nil {
		return nil, err
	}
	tail, err := readRange(content, t.sums.size-headSize, t.sums.size)
	_, tail, _ = bytes.Cut(tail, t.newline)
	return slices.Concat(head, tail), err
}

func (t *Text) extendBy(added, known []byte, before []Series) (*Text, bool) {
	text := slices.Concat(known, added)
	after, options, err := readSeries(bytes.NewReader(text), int64(len(text)), t.options)
	if err != nil || options != t.options || len(after) != len(before) {
		return nil, false
	}
	positions := make(map[string]int, len(t.series))
	for i, series := range t.series {
		positions[series.Symbol] = i
	}
	grown := map[int]int{} // from a position in t.series to one in before and after
	for i := range after {
		position, found := positions[after[i].Symbol]
		switch {
		case !found || before[i].Symbol != after[i].Symbol:
			return nil, false
		case t.series[position].Err != nil && after[i].Err != nil:
		case t.series[position].Err != nil || before[i].Err != nil || after[i].Err != nil:
			return nil, false
		case !after[i].continues(&before[i].File, !t.endsLine):
			return nil, false
		case after[i].SkippedRows == before[i].SkippedRows && after[i].endsLike(&before[i].File):
		case !t.series[position].endsLike(&before[i].File):
			return nil, false
		default:
			grown[position] = i
		}
	}
	if t.extended.Swap(true) {
		return nil, false
	}
	next := &Text{
		series: slices.Clone(t.series), options: options, sums: t.sums.with(added), headEnd: t.headEnd,
		newline: t.newline, endsLine: bytes.HasSuffix(text, t.newline), excerpt: text, excerptSeries: after,
	}
	for position, i := range grown {
		next.series[position].addRows(&before[i].File, &after[i].File)
	}
	next.Series = next.series
	return next, true
}

// numberColumns lists every column that runs parallel to the times. One that the file lacks is nil.
func (f *File) numberColumns() []*[]float64 {
	b := &f.Bars
	return []*[]float64{&b.Open, &b.High, &b.Low, &b.Close, &b.Volume, &f.AdjustedClose, &f.Splits, &f.Dividends}
}

// fitColumns gives each column the capacity that it is to be kept with.
func (f *File) fitColumns() {
	f.Bars.Time = fitted(f.Bars.Time)
	for _, column := range f.numberColumns() {
		*column = fitted(*column)
	}
}

func fitted[T any](column []T) []T {
	if len(column) <= shortBars {
		return slices.Clone(column)
	}
	return slices.Grow(column, spareBars)
}

// sameRows reports whether count rows of f, from row at on, equal those of other from otherAt on.
func (f *File) sameRows(at int, other *File, otherAt, count int) bool {
	others := other.numberColumns()
	for i, column := range f.numberColumns() {
		if (*column == nil) != (*others[i] == nil) ||
			*column != nil && !slices.Equal((*column)[at:at+count], (*others[i])[otherAt:otherAt+count]) {
			return false
		}
	}
	return slices.Equal(f.Bars.Time[at:at+count], other.Bars.Time[otherAt:otherAt+count])
}

func (f *File) endsLike(other *File) bool {
	return f.sameRows(f.Bars.Len()-1, other, other.Bars.Len()-1, 1)
}

// continues reports whether f differs from earlier only by later bars, or by the rest of a line that was unfinished.
func (f *File) continues(earlier *File, lastMayChange bool) bool {
	count := earlier.Bars.Len()
	if f.Bars.Len() < count || f.Bars.Time[count-1] != earlier.Bars.Time[count-1] ||
		f.Zone.String() != earlier.Zone.String() || !slices.Equal(f.Warnings, earlier.Warnings) {
		return false
	}
	if f.EndProblem != "" && f.EndProblem != earlier.EndProblem {
		return false
	}
	if lastMayChange {
		count--
	}
	return f.sameRows(0, earlier, 0, count)
}

// addRows adds what after has and before lacks. Earlier versions of f share its columns, so their rows never change.
func (f *File) addRows(before, after *File) {
	kept, first := f.Bars.Len(), before.Bars.Len()
	lastChanged := !after.sameRows(first-1, before, first-1, 1)
	f.Bars.Time = append(f.Bars.Time, after.Bars.Time[first:]...)
	added := after.numberColumns()
	for i, column := range f.numberColumns() {
		switch {
		case *column == nil:
		// The closes move whenever any row changes, as actions.Finder tells a changed file by where they are.
		case lastChanged && (column == &f.Bars.Close || (*column)[kept-1] != (*added[i])[first-1]):
			*column = append((*column)[:kept-1:kept-1], (*added[i])[first-1:]...)
		default:
			*column = append(*column, (*added[i])[first:]...)
		}
	}
	f.SkippedRows += after.SkippedRows - before.SkippedRows
	f.Decimals = max(f.Decimals, after.Decimals)
	if after.EndProblem == "" {
		f.EndProblem = ""
	}
	if after.Timeframe != f.Timeframe {
		f.Timeframe = timeframeOf(f.Bars.Time)
	}
}

// newlineOf goes by the byte order mark of UTF-16.
func newlineOf(content io.ReaderAt) []byte {
	switch mark, _ := readRange(content, 0, 2); string(mark) { // a shorter file has no mark
	case "\xff\xfe":
		return []byte("\n\x00")
	case "\xfe\xff":
		return []byte("\x00\n")
	}
	return []byte("\n")
}

// wholeLines is the text up to its last line break.
func (t *Text) wholeLines(text []byte) []byte {
	end := bytes.LastIndex(text, t.newline)
	if end < 0 {
		return nil
	}
	return text[:end+len(t.newline)]
}

func readRange(content io.ReaderAt, from, to int64) ([]byte, error) {
	text := make([]byte, to-from)
	_, err := io.ReadFull(io.NewSectionReader(content, from, to-from), text)
	return text, err
}
