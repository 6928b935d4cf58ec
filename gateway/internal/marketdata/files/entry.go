package files

import (
	"cmp"
	"errors"
	"fmt"
	"path"

	"github.com/tickside/tickside/internal/trading/barfile"
)

// errShared is the answer to the name of a file that holds several symbols.
var errShared = errors.New("it holds several symbols")

// entry is a series as the index knows it: a whole file, or one of several series in a file.
type entry struct {
	file    *file
	key     string   // among the file's series; empty for a whole file
	name    string   // for messages, and by which a paper account knows it
	symbols []string // that it matches, shortest first; the last is its stem
}

func keyOf(series *barfile.Series) string {
	if series.IsStem {
		return cmp.Or(series.Member, series.Symbol)
	}
	return path.Join(series.Member, series.Symbol)
}

func (f *file) partEntry(series *barfile.Series) *entry {
	part := &entry{file: f, key: keyOf(series), symbols: []string{series.Symbol}}
	part.name = fmt.Sprintf("%s (%s)", f.name, part.key)
	if series.IsStem {
		part.symbols = symbolsOf(series.Symbol)
	}
	return part
}

// in finds the entry's series in a reading of its file.
func (e *entry) in(r *reading) (*parse, error) {
	if p := r.parses[e.key]; p != nil {
		return p, p.err
	}
	if e.key != "" {
		return nil, errors.New("the file no longer holds it")
	}
	symbols := make([]string, len(r.series))
	for i := range r.series {
		symbols[i] = r.series[i].Symbol
	}
	return nil, fmt.Errorf("%w; ask for %s", errShared, enumerate(symbols, " or "))
}
