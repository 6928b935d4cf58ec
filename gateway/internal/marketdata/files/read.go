package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/barfile/formats"
)

const (
	// clockTick is longer than a step of the kernel's clock. Two writes within
	// a step get the same modification time, so a fresh file is read after it.
	clockTick = 20 * time.Millisecond
	// smallFileBytes take so little time to parse that a change has all of them read again.
	smallFileBytes = 256 << 10
)

var errChanging = errors.New("it keeps changing while it is read; write a new file and rename it into place")

// content is what a file holds.
type content struct {
	series []barfile.Series
	text   *barfile.Text // nil unless the file is plain text, and so can be read as it grows
}

// reader parses the whole of a bar file. isGrowing says that its last line may be unfinished.
type reader func(name string, file *io.SectionReader, isGrowing bool) (content, error)

func readerWith(options barfile.Options) reader {
	return func(name string, file *io.SectionReader, isGrowing bool) (content, error) {
		if !formats.IsPlainText(name, file) {
			series, err := formats.Read(name, file, options)
			return content{series: series}, err
		}
		readText := barfile.ReadText
		if isGrowing {
			readText = barfile.ReadGrowingText
		}
		text, err := readText(file, options)
		if err != nil {
			return content{}, err
		}
		return content{text.Series, text}, nil
	}
}

// fill reads the version of the file that r.info describes. previous is the reading before, or nil.
func (r *reading) fill(f *file, previous *reading, read reader) (err error) {
	// No request's recovery covers this goroutine, and a file must not end the process.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the reader failed on it: %v", cause)
		}
	}()
	opened, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer opened.Close()
	version := io.NewSectionReader(opened, 0, r.info.Size())
	if r.extend(previous, version) {
		return nil
	}
	r.isExtension = r.gainedLines(previous, version)
	if age := time.Since(r.info.ModTime()); age.Abs() < clockTick && !r.isExtension {
		time.Sleep(clockTick - age)
	}
	isRetry := previous != nil && errors.Is(previous.err, errChanging) && grew(previous.info, r.info)
	r.content, err = read(f.name, version, isRetry)
	// A file caught in mid-write may end in half a price. One that has only gained rows is good as far as it was read.
	after, statErr := os.Stat(f.path)
	switch {
	case statErr != nil:
		return errChanging
	case unchanged(r.info, after):
		return err
	case err == nil && r.text != nil && grew(r.info, after) && (r.text.EndsLine() || isRetry) &&
		r.text.IsStartOf(opened):
		return nil
	}
	return errChanging
}

// hasText reports whether a reading, which may be nil, has text that a later one can build on.
func (r *reading) hasText() bool {
	return r != nil && r.err == nil && r.text != nil && !r.disproved.Load()
}

func (r *reading) isSmall() bool { return r.info.Size() <= smallFileBytes }

// gainedLines reports whether a small text file has only gained whole lines. No row of it is then half-written.
func (r *reading) gainedLines(previous *reading, version *io.SectionReader) bool {
	return previous.hasText() && r.isSmall() && grew(previous.info, r.info) && previous.text.GainedLines(version)
}

// extend reads only the rows that a long text file has gained, or confirms that a text file has not changed.
// It reports whether that was enough.
func (r *reading) extend(previous *reading, version *io.SectionReader) bool {
	if !previous.hasText() {
		return false
	}
	if !unchanged(previous.info, r.info) && (previous.isSmall() || !grew(previous.info, r.info)) {
		return false
	}
	text, ok := previous.text.Extend(version)
	if ok {
		r.content, r.isExtension = content{text.Series, text}, true
	}
	return ok
}

func grew(before, after fs.FileInfo) bool {
	return after.Size() > before.Size() && os.SameFile(before, after)
}

func unchanged(a, b fs.FileInfo) bool {
	return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode() && os.SameFile(a, b)
}
