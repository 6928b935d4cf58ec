package feed

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/tickside/tickside/api"
)

// Searcher is a feed whose symbols are searched for, not listed. It may match names too.
type Searcher interface {
	Search(ctx context.Context, text string) ([]Listing, error)
}

// Browser is a feed that has to read each symbol's prices to find its problems.
type Browser interface {
	// Browse lists the symbols that contain the text. If there are more than
	// api.MaxSymbols, it reads none of them to find problems, and checked is false.
	Browse(ctx context.Context, text string) (listings []Listing, checked bool, err error)
	// Unread lists the files whose names contain the text and that give no symbol, each with the reason.
	Unread(text string) []Listing
}

// Containing returns the listings whose symbol has the text in it, in any case.
func Containing(listings []Listing, text string) []Listing {
	text = strings.ToUpper(text)
	return slices.DeleteFunc(slices.Clone(listings), func(l Listing) bool {
		return !strings.Contains(strings.ToUpper(l.Symbol), text)
	})
}

// Search lists the symbols that contain a text, with what each Searcher finds for it.
func (c *Chain) Search(ctx context.Context, text string) (listings []Listing, failures []Listing) {
	listings, failures = c.listed(ctx, text)
	feeds, _ := c.inOrder()
	found, problems := make([][]Listing, len(feeds)), make([]string, len(feeds))
	var group sync.WaitGroup
	for i, feed := range feeds {
		searcher, ok := feed.(Searcher)
		if ok && text == "" {
			problems[i] = "its symbols are not listed; search them with enum_symbols and a query"
		} else if ok {
			group.Go(func() {
				var err error
				found[i], err = searcher.Search(ctx, text)
				if err != nil {
					problems[i] = api.AsError(err).Message
				}
			})
		}
	}
	group.Wait()
	for i, problem := range problems {
		if problem != "" {
			failures = append(failures, Listing{Symbol: feeds[i].Name() + ":*", Problem: problem})
		}
	}
	return append(listings, slices.Concat(found...)...), failures
}
