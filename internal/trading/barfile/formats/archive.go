package formats

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/tickside/tickside/internal/trading/barfile"
)

const (
	// MaxUnpackedBytes bounds all that one file may unpack to, which is about 20 million rows of CSV.
	MaxUnpackedBytes = 1 << 30
	// maxDepth allows a zip archive of gzipped workbooks, and stops an archive that holds itself.
	maxDepth = 3
)

var errTooLarge = fmt.Errorf("it unpacks to more than %d MiB; split it, or save it as plain CSV", MaxUnpackedBytes>>20)

// spend counts bytes against the limit on unpacked size.
func (r *reader) spend(size uint64) error {
	if size > uint64(r.bytesLeft) {
		return errTooLarge
	}
	r.bytesLeft -= int64(size)
	return nil
}

// readPacked reads a compressed stream. It is unpacked twice, first only to be measured, so that one which is too
// large or is damaged takes no memory.
func (r *reader) readPacked(name string, open func() (io.ReadCloser, error)) ([]barfile.Series, error) {
	if r.depth == maxDepth {
		return nil, errors.New("it has too many archives within archives; unpack it")
	}
	size, err := unpack(io.Discard, open, r.bytesLeft+1)
	if err != nil {
		return nil, err
	}
	if err := r.spend(uint64(size)); err != nil {
		return nil, err
	}
	content := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := unpack(content, open, size); err != nil {
		return nil, err
	}
	r.depth++
	defer func() { r.depth-- }()
	return r.read(name, InMemory(content.Bytes()))
}

func unpack(to io.Writer, open func() (io.ReadCloser, error), limit int64) (int64, error) {
	stream, err := open()
	if err != nil {
		return 0, damaged("archive", err)
	}
	defer stream.Close()
	size, err := io.Copy(to, io.LimitReader(stream, limit))
	if err != nil {
		return 0, damaged("archive", err)
	}
	return size, nil
}

func damaged(what string, err error) error {
	return fmt.Errorf("the %s is damaged or cut short (%w); download or save it again", what, err)
}

// InMemory presents bytes as the content of a file.
func InMemory(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

func openGzip(content *io.SectionReader) (io.ReadCloser, error) {
	return gzip.NewReader(io.NewSectionReader(content, 0, content.Size()))
}

func (r *reader) readGzip(name string, content *io.SectionReader) ([]barfile.Series, error) {
	return r.readPacked(strings.TrimSuffix(name, path.Ext(name)), func() (io.ReadCloser, error) {
		return openGzip(content)
	})
}

func (r *reader) readZip(name string, content *io.SectionReader) ([]barfile.Series, error) {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil, damaged("archive or workbook", err)
	}
	if isWorkbook(archive) {
		return r.readWorkbook(Stem(name), archive, content)
	}
	var parts, others []part
	for _, member := range membersOf(archive) {
		name := baseName(member)
		p := part{name: Stem(name), place: member.Name}
		if member.Flags&1 != 0 {
			return nil, errors.New("the archive has a password; unpack it")
		}
		p.series, p.err = r.readPacked(name, member.Open)
		switch {
		case errors.Is(p.err, errTooLarge):
			return nil, p.err
		case errors.Is(p.err, barfile.ErrNoBars): // such as the vendor's notes
			others = append(others, p)
		default:
			parts = append(parts, p)
		}
	}
	switch {
	case len(parts) > 0:
		return joinParts(parts)
	case len(others) > 0:
		return joinParts(others[:1])
	}
	return nil, errors.New("the archive holds no CSV, JSON, Parquet or xlsx file")
}

// membersOf lists the bar files in an archive, in whatever folder.
func membersOf(archive *zip.Reader) []*zip.File {
	return slices.DeleteFunc(slices.Clone(archive.File), func(member *zip.File) bool {
		name := baseName(member)
		return member.FileInfo().IsDir() || IsHidden(name) || CheckName(name) != nil
	})
}

// baseName allows for the backslashes that some Windows programs write.
func baseName(member *zip.File) string { return path.Base(strings.ReplaceAll(member.Name, `\`, "/")) }
