package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/barfile"
)

const (
	// maxReads bounds the attempts at a file that changes as it is read.
	maxReads = 3
	// largeFileBytes take about 10 ms to parse.
	largeFileBytes = 1 << 20
	// briefWait is how long work under an account's lock waits for a large file. It is enough for new rows.
	briefWait = 50 * time.Millisecond
	// verifyPause is the least time between two comparisons of all of a growing file with what was read of it.
	verifyPause = 5 * time.Second
)

var errStillReading = errors.New("it is large, and is still being read; try again shortly")

// file is one bar file and its latest reading.
type file struct {
	name, path string
	whole      *entry // the file under its own name
	// changed is the folder's flag, to be set when isShared or parts change.
	changed *atomic.Bool

	mu     sync.Mutex
	latest *reading
	// loaded is the newest reading that succeeded.
	loaded *reading
	// sniffed is the version that isShared describes.
	sniffed fs.FileInfo
	// isShared is set while the file holds, or may hold, several series. parts are those that it was last seen to.
	isShared bool
	parts    []*entry
	lengths  map[string]*length // by the series' key
	// verifying is set while a comparison of the whole file is due. The last one ended at verifiedAt.
	verifying  bool
	verifiedAt time.Time
}

// reading is one reading of one version of a file, shared by all who want it.
type reading struct {
	info  fs.FileInfo
	began time.Time
	done  chan struct{} // closed once the fields below are set
	content
	parses      map[string]*parse // by the series' key
	isExtension bool              // the file had only gained rows, so it was read at once
	err         error
	// disproved is set if the file's earlier rows turn out to have changed.
	disproved atomic.Bool
}

// parse is one series of a reading.
type parse struct {
	info    fs.FileInfo
	content barfile.File
	err     error
	// truncatedAt is when the file lost its newest bars, if this version still lacks them.
	truncatedAt time.Time
}

// load returns the file as it is now. A caller that gives up leaves the reading
// running, so a file too large for one request's time is ready for the next.
func (f *file) load(ctx context.Context, read reader) (*reading, error) {
	asked := time.Now()
	for attempts := 0; attempts < maxReads; {
		current, isFresh, err := f.current(read)
		if err != nil {
			return nil, err
		}
		var patience <-chan time.Time
		if feed.LoadedOnly(ctx) && current.info.Size() > largeFileBytes && !current.finished() {
			patience = time.After(briefWait - time.Since(current.began))
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-patience:
			return f.lastLoaded()
		case <-current.done:
		}
		switch {
		case !isFresh && current.began.Before(asked):
		case errors.Is(current.err, errChanging):
			attempts++
		default:
			return current, current.err
		}
	}
	return nil, errChanging
}

func (r *reading) finished() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

func (f *file) lastLoaded() (*reading, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.loaded == nil {
		return nil, errStillReading
	}
	return f.loaded, nil
}

// current returns the reading of the file's present version, starting it if need be. One reading runs at a time,
// so it may instead return that of an earlier version, with isFresh false.
func (f *file) current(read reader) (current *reading, isFresh bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	began := time.Now()
	info, err := statRegular(f.path)
	if err != nil {
		return nil, false, err
	}
	previous := f.latest
	if previous != nil && !previous.finished() {
		return previous, unchanged(previous.info, info), nil
	}
	if previous == nil || !previous.describes(info) {
		f.latest = &reading{info: info, began: began, done: make(chan struct{})}
		go f.run(f.latest, previous, read)
	}
	return f.latest, true, nil
}

func statRegular(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	return info, err
}

// describes reports whether a finished reading still holds for the file. An error in the content lasts until the
// file changes, but other errors may be temporary.
func (r *reading) describes(info fs.FileInfo) bool {
	// New rows are read without waiting for the clock's next step, so they are looked at once more after it.
	// A small file is cheap to compare, so until then it is also looked at on every call.
	isUnconfirmed := r.isExtension && r.began.Sub(info.ModTime()).Abs() < clockTick &&
		(r.isSmall() || time.Since(info.ModTime()) >= clockTick)
	return unchanged(r.info, info) && !isTemporary(r.err) && !isUnconfirmed && !r.disproved.Load()
}

func isTemporary(err error) bool {
	_, isOfSystem := errors.AsType[*fs.PathError](err)
	return isOfSystem || errors.Is(err, errChanging)
}

func (f *file) run(r, previous *reading, read reader) {
	defer close(r.done)
	r.err = r.fill(f, previous, read)
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.err == nil {
		f.keep(r)
	}
	if !isTemporary(r.err) {
		f.sniffed = r.info
		f.setShared(len(f.parts) > 0)
	}
	if r.isExtension && r.info.Size() > barfile.SampledBytes && !f.verifying {
		f.verifying = true
		time.AfterFunc(max(verifyPause-time.Since(f.verifiedAt), briefWait), f.verify)
	}
}

// keep makes a successful reading the loaded one.
func (f *file) keep(r *reading) {
	r.parses = make(map[string]*parse, len(r.series))
	if f.lengths == nil {
		f.lengths = map[string]*length{}
	}
	var keys []string
	for _, series := range r.series {
		key := ""
		if len(r.series) > 1 {
			key = keyOf(&series)
			keys = append(keys, key)
		}
		p := &parse{info: r.info, content: series.File, err: series.Err}
		if r.parses[key] != nil {
			p.err = errors.New("two of its parts have this name")
		}
		r.parses[key] = p
		if p.err != nil {
			continue
		}
		if f.lengths[key] == nil {
			f.lengths[key] = new(length)
		}
		p.truncatedAt = f.lengths[key].detectTruncation(series.Bars.Time, r.info.ModTime())
	}
	f.loaded = r
	if !slices.EqualFunc(f.parts, keys, func(part *entry, key string) bool { return part.key == key }) {
		f.parts = make([]*entry, len(keys))
		for i := range keys {
			f.parts[i] = f.partEntry(&r.series[i])
		}
		f.changed.Store(true)
	}
}

func (f *file) setShared(isShared bool) {
	if f.isShared != isShared {
		f.isShared = isShared
		f.changed.Store(true)
	}
}

// verify compares all of a long file with what was read of it, since a request compares only a sample.
func (f *file) verify() {
	f.mu.Lock()
	checked := f.loaded
	f.mu.Unlock()
	isSame := true
	if opened, err := os.Open(f.path); err == nil { // the next request reports a file that cannot be opened
		isSame = checked.text == nil || checked.text.IsStartOf(opened)
		opened.Close()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.verifiedAt = time.Now()
	if !isSame {
		f.loaded.disproved.Store(true)
	}
	// A reading that began meanwhile built on the same rows, and the file may have changed again under it.
	f.verifying = f.latest != checked && (!f.latest.finished() || f.latest.isExtension)
	if f.verifying {
		time.AfterFunc(verifyPause, f.verify)
	}
}

// length follows how far one series reaches.
type length struct {
	// longest has the bar times of the last version that was not cut short, and truncatedAt is when a later one was.
	longest     []int64
	truncatedAt time.Time
}

// detectTruncation returns when the file was cut short, or zero if this version is not the start of an earlier one. A
// file that stays short for feed.CutShortFor was shortened on purpose, and may grow from there.
func (l *length) detectTruncation(times []int64, modified time.Time) time.Time {
	at, found := slices.BinarySearch(l.longest, times[len(times)-1])
	switch {
	case !found || at == len(l.longest)-1 || !l.truncatedAt.IsZero() && !recentlyTruncated(l.truncatedAt):
		l.longest, l.truncatedAt = times, time.Time{}
	case l.truncatedAt.IsZero():
		l.truncatedAt = modified
	}
	return l.truncatedAt
}

func recentlyTruncated(at time.Time) bool { return time.Since(at).Abs() < feed.CutShortFor }
