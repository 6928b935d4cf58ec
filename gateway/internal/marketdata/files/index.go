package files

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/barfile/formats"
)

const (
	// A folder of more than fewFiles is searched for changed files at most once in sniffPause.
	fewFiles   = 200
	sniffPause = 2 * time.Second
)

// index says which series answer to each symbol. It never changes.
type index struct {
	*directory
	bySymbol map[string][]*entry // by upper-case symbol, in order of name
	symbols  []string            // the short ones, for listing
	shared   []*file             // that hold, or may hold, several series
}

func newIndex(d *directory) *index {
	x := &index{directory: d, bySymbol: make(map[string][]*entry, len(d.files))}
	listed := make(map[string]string, len(d.files))
	var containers []*entry
	for _, file := range d.files {
		file.mu.Lock()
		entries, isShared := file.parts, file.isShared
		file.mu.Unlock()
		if isShared {
			x.shared = append(x.shared, file)
		}
		if len(entries) == 0 {
			entries = []*entry{file.whole}
		} else {
			containers = append(containers, file.whole)
		}
		for _, e := range entries {
			for i, symbol := range e.symbols {
				key := strings.ToUpper(symbol)
				x.bySymbol[key] = append(x.bySymbol[key], e)
				if i == 0 && listed[key] == "" {
					listed[key] = symbol
				}
			}
		}
	}
	// The name of a file of several symbols is not listed, and answers only with advice.
	for _, e := range containers {
		for _, symbol := range e.symbols {
			if key := strings.ToUpper(symbol); x.bySymbol[key] == nil {
				x.bySymbol[key] = []*entry{e}
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(listed)) {
		x.symbols = append(x.symbols, listed[key])
	}
	return x
}

// sniffer finds the files that may hold several series, without parsing the others.
type sniffer struct {
	*formats.Sniffer
	mu        sync.Mutex
	sniffedAt time.Time // when all files were last looked at
}

// index returns the folder's index, with the present symbols of each file that holds several. With all set, it also
// looks for files that have come to hold several since they were first seen. pending names such a file that is still
// being read for the first time.
func (f *Feed) index(ctx context.Context, all bool) (x *index, pending string, err error) {
	x, err = f.list()
	if err == nil && (all || !x.isSniffed.Load()) {
		f.sniffer.sniff(x.directory, all)
		x, err = f.list()
	}
	if err != nil || len(x.shared) == 0 {
		return x, "", err
	}
	// A large file that has been rewritten must not hold up the symbols of other files.
	if !all && !slices.ContainsFunc(x.shared, (*file).isUnread) {
		ctx = feed.WithLoadedOnly(ctx)
	}
	_, failures, err := f.loadFiles(ctx, x.shared)
	if err != nil {
		return nil, "", err
	}
	if i := slices.IndexFunc(failures, func(err error) bool { return errors.Is(err, errStillReading) }); i >= 0 {
		pending = x.shared[i].name
	}
	x, err = f.list()
	return x, pending, err
}

func (f *Feed) list() (*index, error) {
	x, err := f.folder.list()
	if err != nil {
		return nil, unreadableFolder(err)
	}
	return x, nil
}

func (f *file) isUnread() bool {
	_, err := f.lastLoaded()
	return err != nil
}

// loadFiles reads files side by side. It fails only if the context ends.
func (f *Feed) loadFiles(ctx context.Context, files []*file) (readings []*reading, failures []error, err error) {
	readings, failures = make([]*reading, len(files)), make([]error, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		group.Go(func() error {
			readings[i], failures[i] = file.load(ctx, f.read)
			return ctx.Err()
		})
	}
	return readings, failures, group.Wait()
}

// sniff looks at the files that are new, and with all set, at those that have changed.
func (s *sniffer) sniff(d *directory, all bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all = all && (len(d.files) <= fewFiles || time.Since(s.sniffedAt) > sniffPause)
	if !all && d.isSniffed.Load() {
		return
	}
	var group sync.WaitGroup
	for files := range slices.Chunk(d.files, len(d.files)/runtime.GOMAXPROCS(0)+1) {
		group.Go(func() {
			for _, file := range files {
				s.sniffFile(file, all)
			}
		})
	}
	group.Wait()
	if all || s.sniffedAt.IsZero() {
		s.sniffedAt = time.Now()
	}
	d.isSniffed.Store(true)
}

func (s *sniffer) sniffFile(f *file, again bool) {
	f.mu.Lock()
	sniffed := f.sniffed
	f.mu.Unlock()
	if sniffed != nil && !again {
		return
	}
	info, err := statRegular(f.path)
	if err != nil || sniffed != nil && unchanged(sniffed, info) {
		return
	}
	isOneSeries := s.isOneSeries(f, info.Size())
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.sniffed == sniffed { // otherwise a reading has ended meanwhile, and knows better
		f.sniffed = info
		f.setShared(!isOneSeries || len(f.parts) > 0)
	}
}

// isOneSeries is false for a file that cannot be looked at, so that reading it reports why.
func (s *sniffer) isOneSeries(f *file, size int64) (isOne bool) {
	defer func() { _ = recover() }() // a damaged file must not end the process
	opened, err := os.Open(f.path)
	if err != nil {
		return false
	}
	defer opened.Close()
	return s.IsOneSeries(f.name, io.NewSectionReader(opened, 0, size))
}
