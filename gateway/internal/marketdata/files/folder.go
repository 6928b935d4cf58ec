package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/barfile/formats"
)

// coarsestModTimeStep is the longest step of any file system's modification times
// (FAT's). A folder modified within it may change again with no new time.
const coarsestModTimeStep = 2 * time.Second

// folder keeps the list of a directory's bar files up to date.
type folder struct {
	path string
	// changed is set when a file's series are no longer those that index has.
	changed atomic.Bool

	mu      sync.Mutex
	names   []string // of all in the directory that is not hidden
	index   *index
	info    fs.FileInfo // of the directory, taken before index was
	settled bool        // any later change alters info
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
	if !f.settled || !unchanged(f.info, info) {
		if err := f.readDirectory(); err != nil {
			return nil, err
		}
		f.info, f.settled = info, began.Sub(info.ModTime()) > modTimeStep(info)
	}
	if f.changed.Swap(false) {
		f.index = newIndex(f.index.directory)
	}
	return f.index, nil
}

// modTimeStep is longer than a step of the folder's modification time. A fraction of a second shows a fine clock.
func modTimeStep(info fs.FileInfo) time.Duration {
	if info.ModTime().Nanosecond() != 0 {
		return 5 * clockTick
	}
	return coarsestModTimeStep
}

// directory is the files in a folder at one time.
type directory struct {
	files  []*file        // in order of name
	unread []feed.Listing // what else is there, by name, and why it is not read
	// isSniffed is set once each file has been looked at for the symbols in it.
	isSniffed atomic.Bool
}

// readDirectory keeps what has been read of the files that remain.
func (f *folder) readDirectory() error {
	items, err := os.ReadDir(f.path)
	if err != nil {
		return err
	}
	items = slices.DeleteFunc(items, func(item fs.DirEntry) bool { return formats.IsHidden(item.Name()) })
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.Name()
		if item.IsDir() {
			names[i] += "/"
		}
	}
	known := map[string]*file{}
	if f.index != nil {
		if slices.Equal(names, f.names) {
			return nil
		}
		for _, file := range f.index.files {
			known[file.name] = file
		}
	}
	next := new(directory)
	for i, name := range names {
		switch err := formats.CheckName(name); {
		case items[i].IsDir():
			next.unread = append(next.unread, feed.Listing{
				Symbol: name, Problem: "files in a subfolder are not read; move them up, or give it to --data",
			})
		case err != nil:
			next.unread = append(next.unread, feed.Listing{Symbol: name, Problem: name + ": " + err.Error()})
		case known[name] != nil:
			next.files = append(next.files, known[name])
		default:
			next.files = append(next.files, f.newFile(name))
		}
	}
	f.changed.Store(false)
	f.names, f.index = names, newIndex(next)
	return nil
}

func (f *folder) newFile(name string) *file {
	found := &file{name: name, path: filepath.Join(f.path, name), changed: &f.changed}
	found.whole = &entry{file: found, name: name, symbols: symbolsOf(formats.Stem(name))}
	return found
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
