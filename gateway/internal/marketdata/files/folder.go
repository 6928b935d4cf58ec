package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
)

// coarsestModTimeStep is the longest step of any file system's modification times
// (FAT's). A folder modified within it may change again with no new time.
const coarsestModTimeStep = 2 * time.Second

// folder keeps the list of a directory's bar files up to date.
type folder struct {
	path string

	mu      sync.Mutex
	index   *index
	info    fs.FileInfo // of the directory, taken before index was
	settled bool        // any later change alters info
}

// index is one listing of a folder. It never changes.
type index struct {
	files    map[string]*file   // by name
	bySymbol map[string][]*file // by upper-case symbol, in order of name
	symbols  []string           // the short ones, for listing
}

// list costs one stat while the folder stays as it is.
func (f *folder) list() (*index, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	began := time.Now()
	info, err := os.Stat(f.path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, errors.New("not a folder")
	}
	if f.settled && unchanged(f.info, info) {
		return f.index, nil
	}
	entries, err := os.ReadDir(f.path)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.IsDir() || !isBarFile(entry.Name())
	})
	isNew := func(entry fs.DirEntry) bool { return f.index.files[entry.Name()] == nil }
	if len(entries) != len(f.index.files) || slices.ContainsFunc(entries, isNew) {
		f.index = f.reindex(entries)
	}
	f.info, f.settled = info, began.Sub(info.ModTime()) > modTimeStep(info)
	return f.index, nil
}

// modTimeStep is longer than a step of the folder's modification time. A fraction of a second shows a fine clock.
func modTimeStep(info fs.FileInfo) time.Duration {
	if info.ModTime().Nanosecond() != 0 {
		return 5 * clockTick
	}
	return coarsestModTimeStep
}

// reindex keeps what has been parsed of the files that remain.
func (f *folder) reindex(entries []fs.DirEntry) *index {
	next := &index{files: map[string]*file{}, bySymbol: map[string][]*file{}}
	listed := map[string]bool{}
	for _, entry := range entries {
		name := entry.Name()
		found := f.index.files[name]
		if found == nil {
			found = &file{name: name, path: filepath.Join(f.path, name), symbols: symbolsOf(name)}
		}
		next.files[name] = found
		for i, symbol := range found.symbols {
			key := strings.ToUpper(symbol)
			next.bySymbol[key] = append(next.bySymbol[key], found)
			if i == 0 && !listed[key] {
				listed[key] = true
				next.symbols = append(next.symbols, symbol)
			}
		}
	}
	slices.SortFunc(next.symbols, func(a, b string) int {
		return strings.Compare(strings.ToUpper(a), strings.ToUpper(b))
	})
	return next
}

func unchanged(a, b fs.FileInfo) bool {
	return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode() && os.SameFile(a, b)
}

// withoutPath keeps the server's folders out of what callers see.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

func unreadableFolder(err error) error {
	return api.Errorf(api.FeedUnavailable, "the folder of bar files cannot be read: %v; check --data",
		withoutPath(err)).Because(err)
}
