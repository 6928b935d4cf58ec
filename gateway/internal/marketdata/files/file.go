package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/barfile"
)

const (
	// clockTick is longer than a step of the kernel's clock. Two writes within
	// a step get the same modification time, so a fresh file is read after it.
	clockTick = 20 * time.Millisecond
	// maxReads bounds the attempts at a file that changes as it is read.
	maxReads = 3
	// largeFileBytes take about 10 ms to parse.
	largeFileBytes = 1 << 20
)

var errChanging = errors.New("it keeps changing while it is read; write a new file and rename it into place")

// reader parses the bar file at a path.
type reader func(path string) (barfile.File, error)

// readerWith stands in for barfile.ReadFile, whose errors show the whole path.
func readerWith(options barfile.Options) reader {
	return func(path string) (barfile.File, error) {
		opened, err := os.Open(path)
		if err != nil {
			return barfile.File{}, err
		}
		defer opened.Close()
		return barfile.Read(opened, options)
	}
}

// file is one bar file and its latest parse.
type file struct {
	name, path string
	symbols    []string // that it matches, shortest first; the last is its stem

	mu     sync.Mutex
	latest *parse
	// loaded is the newest parse that succeeded.
	loaded *parse
	// longest has the bar times of the last version that was not cut short, and cutAt is when a later one was.
	longest     []int64
	truncatedAt time.Time
}

// parse is one reading of one version of a file, shared by all who want it.
type parse struct {
	info    fs.FileInfo
	done    chan struct{} // closed once content and err are set
	content barfile.File
	err     error
	// truncatedAt is when the file lost its newest bars, if this version still lacks them.
	truncatedAt time.Time
}

// load returns the file as it is now. A caller that gives up leaves the parse
// running, so a file too large for one request's time is ready for the next.
func (f *file) load(ctx context.Context, read reader) (*parse, error) {
	for range maxReads {
		current, err := f.current(read)
		if err != nil {
			return nil, err
		}
		if feed.LoadedOnly(ctx) && current.info.Size() > largeFileBytes && !current.finished() {
			return f.lastLoaded()
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-current.done:
		}
		if !errors.Is(current.err, errChanging) {
			return current, current.err
		}
	}
	return nil, errChanging
}

func (p *parse) finished() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (f *file) lastLoaded() (*parse, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.loaded == nil {
		return nil, errors.New("it is large, and is still being read; try again shortly")
	}
	return f.loaded, nil
}

// current returns the parse of the file's present version, starting it if need be.
func (f *file) current(read reader) (*parse, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	info, err := os.Stat(f.path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	if f.latest == nil || !unchanged(f.latest.info, info) {
		f.latest = &parse{info: info, done: make(chan struct{})}
		go f.run(f.latest, read)
	}
	return f.latest, nil
}

func (f *file) run(p *parse, read reader) {
	defer close(p.done)
	// No request's recovery covers this goroutine, and a file must not end the process.
	defer func() {
		if cause := recover(); cause != nil {
			p.err = fmt.Errorf("the reader failed on it: %v", cause)
		}
	}()
	if age := time.Since(p.info.ModTime()); age.Abs() < clockTick {
		time.Sleep(clockTick - age)
	}
	p.content, p.err = read(f.path)
	// A file caught in mid-write may end in half a price.
	if after, err := os.Stat(f.path); err != nil || !unchanged(p.info, after) {
		p.err = errChanging
	}

	if p.err == nil {
		p.truncatedAt = f.detectTruncation(p.content.Bars.Time, p.info.ModTime())
		f.mu.Lock()
		f.loaded = p
		f.mu.Unlock()
	}

	// An error in the content lasts until the file changes. Other errors may be temporary.
	if _, ok := errors.AsType[*fs.PathError](p.err); ok || errors.Is(p.err, errChanging) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.latest == p {
			f.latest = nil
		}
	}
}

// detectTruncation returns when the file was cut short, or zero if this version is not the start of an earlier one. A
// file that stays short for feed.CutShortFor was shortened on purpose, and may grow from there.
func (f *file) detectTruncation(times []int64, modified time.Time) time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	at, found := slices.BinarySearch(f.longest, times[len(times)-1])
	switch {
	case !found || at == len(f.longest)-1 || !f.truncatedAt.IsZero() && !recentlyTruncated(f.truncatedAt):
		f.longest, f.truncatedAt = times, time.Time{}
	case f.truncatedAt.IsZero():
		f.truncatedAt = modified
	}
	return f.truncatedAt
}

func recentlyTruncated(at time.Time) bool { return time.Since(at).Abs() < feed.CutShortFor }
