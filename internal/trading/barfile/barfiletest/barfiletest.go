// Package barfiletest reads bar files for tests that expect one symbol.
package barfiletest

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/tickside/tickside/internal/trading/barfile"
)

// Read fails unless the text has exactly one symbol.
func Read(r io.Reader, options barfile.Options) (barfile.File, error) {
	series, err := barfile.ReadSeries(r, options)
	if err != nil {
		return barfile.File{}, err
	}
	if len(series) > 1 {
		return barfile.File{}, fmt.Errorf("the file has %d symbols", len(series))
	}
	return series[0].File, nil
}

// ReadFile is Read for the file at path.
func ReadFile(path string, options barfile.Options) (barfile.File, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return barfile.File{}, err
	}
	return Read(bytes.NewReader(text), options)
}
