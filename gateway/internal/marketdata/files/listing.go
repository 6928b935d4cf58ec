package files

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
)

var _ feed.Browser = (*Feed)(nil)

// Symbols reads every file, to report the ones with problems.
func (f *Feed) Symbols(ctx context.Context) ([]feed.Listing, error) {
	index, err := f.folder.list()
	if err != nil {
		return nil, unreadableFolder(err)
	}
	return f.withProblems(ctx, index, index.listings())
}

// Browse implements feed.Browser, so that a call for too many symbols is refused before any file is read.
func (f *Feed) Browse(ctx context.Context, text string) (listings []feed.Listing, checked bool, err error) {
	index, err := f.folder.list()
	if err != nil {
		return nil, false, unreadableFolder(err)
	}
	listings = feed.Containing(index.listings(), text)
	if len(listings) > api.MaxSymbols {
		return listings, false, nil
	}
	listings, err = f.withProblems(ctx, index, listings)
	return listings, true, err
}

func (x *index) listings() []feed.Listing {
	listings := make([]feed.Listing, len(x.symbols))
	for i, symbol := range x.symbols {
		listings[i].Symbol = symbol
	}
	return listings
}

// withProblems reads the listed symbols' files, and fills in what is wrong with them.
func (f *Feed) withProblems(ctx context.Context, index *index, listings []feed.Listing) ([]feed.Listing, error) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range listings {
		group.Go(func() error {
			found, err := f.load(ctx, index, listings[i].Symbol)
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
	index, err := (&folder{path: dir, index: &index{}}).list()
	if err != nil {
		return nil, err
	}
	for _, file := range index.files {
		paths = append(paths, file.path)
	}
	return paths, nil
}
