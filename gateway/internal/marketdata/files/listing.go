package files

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/barfile/formats"
)

const (
	// listingBytes bounds the text that one listing parses to find problems. It takes about 30 ms.
	listingBytes = 4 << 20
	// packedCost is about how many times longer a byte of another format takes.
	packedCost = 10
	// maxUnread bounds the names that a listing gives of files that are not read.
	maxUnread = 20
)

var _ feed.Browser = (*Feed)(nil)

// Symbols reads every file, to report the ones with problems.
func (f *Feed) Symbols(ctx context.Context) ([]feed.Listing, error) {
	index, _, err := f.index(ctx, true)
	if err != nil {
		return nil, err
	}
	return f.withProblems(ctx, index, index.listings(), func(*entry) bool { return true })
}

// Names implements feed.Namer. A folder that cannot be read has none.
func (f *Feed) Names() []string {
	index, err := f.list()
	if err != nil {
		return nil
	}
	return index.symbols
}

// Browse implements feed.Browser. It reports the problems of files that have been read, that do not start like bars,
// or that are small enough for each symbol's share of listingBytes.
func (f *Feed) Browse(ctx context.Context, text string) (listings []feed.Listing, checked bool, err error) {
	index, _, err := f.index(ctx, true)
	if err != nil {
		return nil, false, err
	}
	listings = feed.Containing(index.listings(), text)
	var share int64
	checked = len(listings) <= api.MaxSymbols
	if checked {
		share = listingBytes / int64(max(len(listings), 1))
	}
	listings, err = f.withProblems(ctx, index, listings, func(e *entry) bool { return e.file.costsAtMost(share) })
	return listings, checked, err
}

// costsAtMost reports whether loading the file would take no longer than that many bytes of text.
func (f *file) costsAtMost(bytes int64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.sniffed == nil: // it cannot even be opened
		return true
	case f.latest != nil && f.latest.finished() && unchanged(f.latest.info, f.sniffed):
		return true
	case formats.IsText(f.name):
		return f.sniffed.Size() <= bytes
	}
	return f.sniffed.Size()*packedCost <= bytes
}

// Unread implements feed.Browser.
func (f *Feed) Unread(text string) []feed.Listing {
	index, err := f.folder.list()
	if err != nil {
		return nil // Browse reports it
	}
	unread := feed.Containing(index.unread, text)
	if more := len(unread) - maxUnread; more > 0 {
		unread = append(unread[:maxUnread], feed.Listing{
			Symbol: f.Name() + ":*", Problem: fmt.Sprintf("%d more files are not read; narrow query to see them", more),
		})
	}
	return unread
}

func (x *index) listings() []feed.Listing {
	listings := make([]feed.Listing, len(x.symbols))
	for i, symbol := range x.symbols {
		listings[i].Symbol = symbol
	}
	return listings
}

// withProblems reads the listed symbols' files, those that mayRead allows, and fills in what is wrong with them.
func (f *Feed) withProblems(
	ctx context.Context, index *index, listings []feed.Listing, mayRead func(*entry) bool,
) ([]feed.Listing, error) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, listing := range listings {
		entries := slices.Clone(index.bySymbol[strings.ToUpper(listing.Symbol)])
		entries = slices.DeleteFunc(entries, func(e *entry) bool { return !mayRead(e) })
		if len(entries) == 0 {
			continue
		}
		group.Go(func() error {
			found, err := f.load(ctx, index, listing.Symbol, entries)
			if err == nil {
				listings[i].Problem = found.problem()
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return listings, nil
}

// Paths lists the bar files in a folder, without reading them.
func Paths(dir string) (paths []string, err error) {
	index, err := (&folder{path: dir}).list()
	if err != nil {
		return nil, err
	}
	for _, file := range index.files {
		paths = append(paths, file.path)
	}
	return paths, nil
}
