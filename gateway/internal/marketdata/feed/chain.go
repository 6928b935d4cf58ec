package feed

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/spelling"
)

// Chain tries feeds in order. It moves on after an outage or an unknown symbol,
// but not after bad data: another source's prices must not stand in for a
// user's own file unnoticed.
type Chain struct {
	feeds []Feed
	out   *sync.Map // a feed's name → whether its last answer was an outage
	// priorities is set in a view that Ranked returns.
	priorities func() map[string]api.SourcePriority
}

// NewChain returns a chain of one or more feeds.
func NewChain(feeds ...Feed) *Chain { return &Chain{feeds: feeds, out: new(sync.Map)} }

// InsertBefore adds a feed ahead of the named one, or else last. It is for a chain not yet in use.
func (c *Chain) InsertBefore(name string, added Feed) {
	at := slices.IndexFunc(c.feeds, func(f Feed) bool { return f.Name() == name })
	if at < 0 {
		at = len(c.feeds)
	}
	c.feeds = slices.Insert(c.feeds, at, added)
}

// Feeds returns the feeds in order.
func (c *Chain) Feeds() []Feed { return c.feeds }

// Ask calls each feed in turn until one answers for the symbol, and returns that feed's name.
func Ask[Answer any](
	ctx context.Context, c *Chain, symbol string, question func(Feed) (Answer, error),
) (answer Answer, source string, err error) {
	var outages, suggested []string
	feeds, barred := c.inOrder()
	for _, feed := range feeds {
		if err := ctx.Err(); err != nil {
			return answer, "", err
		}
		answer, err = question(feed)
		outage := api.HasCode(err, api.FeedUnavailable)
		// A service is not asked about every symbol, so an unknown one says nothing of its state.
		if _, outside := feed.(Searcher); !outside || !api.HasCode(err, api.UnknownSymbol) {
			c.out.Store(feed.Name(), outage)
		}
		if outage {
			outages = append(outages, feed.Name()+": "+err.Error())
		} else if !api.HasCode(err, api.UnknownSymbol) {
			return answer, feed.Name(), err
		}
		suggested = append(suggested, api.AsError(err).Suggestions...)
	}
	if outages != nil {
		return answer, "", api.Errorf(api.FeedUnavailable, "no feed could answer for %q; %s", symbol,
			strings.Join(outages, "; "))
	}
	if barred != nil {
		return answer, "", api.Errorf(api.UnknownSymbol,
			"no feed in use has the symbol %q. A layout set the priority of %s to Never; "+
				"the command SourcePriority %s Normal undoes that",
			symbol, strings.Join(barred, " and "), barred[0])
	}
	return answer, "", unknownSymbol(symbol, feeds, suggested)
}

// Namer is a feed that can name its symbols without reading any prices or making any request.
type Namer interface {
	Names() []string
}

// unknownSymbol suggests the nearest of the feeds' names, and of those that their own errors suggested.
func unknownSymbol(symbol string, feeds []Feed, candidates []string) error {
	for _, feed := range feeds {
		if namer, ok := feed.(Namer); ok {
			candidates = append(candidates, namer.Names()...)
		}
	}
	failure := api.Errorf(api.UnknownSymbol, "no feed has the symbol %q", symbol).
		Suggesting(spelling.NearSymbols(symbol, candidates))
	lead := ". Put"
	if len(failure.Suggestions) > 0 {
		lead = " If not, put"
	}
	failure.Message += fmt.Sprintf("%s its bars in %s.csv in the folder that --data or TICKSIDE_DATA names, "+
		"or start tickside with --feeds yahoo,binance; each process needs its own flags. "+
		"enum_symbols lists the available symbols, such as DEMO-FX and DEMO-STOCK", lead, fileStem(symbol))
	return failure
}

func fileStem(symbol string) string {
	if strings.ContainsAny(symbol, `/\:*?"<>|`) {
		return "SYMBOL"
	}
	return symbol
}

// listed gives every feed's symbols that contain the text, in feed order. A feed that fails is
// listed under its own name, with the failure as its problem.
func (c *Chain) listed(ctx context.Context, text string) (listings []Listing, failures []Listing) {
	feeds, _ := c.inOrder()
	for _, feed := range feeds {
		if _, unlisted := feed.(Searcher); unlisted {
			continue
		}
		own, checked, err := browse(ctx, feed, text)
		c.out.Store(feed.Name(), api.HasCode(err, api.FeedUnavailable))
		if err != nil {
			failures = append(failures, Listing{Symbol: feed.Name() + ":*", Problem: api.AsError(err).Message})
		} else if !checked {
			failures = append(failures, Listing{Symbol: feed.Name() + ":*", Problem: api.TooManyToCheck})
		}
		if browser, ok := feed.(Browser); ok {
			failures = append(failures, browser.Unread(text)...)
		}
		listings = append(listings, own...)
	}
	return listings, failures
}

func browse(ctx context.Context, feed Feed, text string) (listings []Listing, checked bool, err error) {
	if browser, ok := feed.(Browser); ok {
		return browser.Browse(ctx, text)
	}
	listings, err = feed.Symbols(ctx)
	return Containing(listings, text), true, err
}

// States gives each feed's state as last seen; one not yet asked counts as up.
func (c *Chain) States() map[string]api.State {
	states := make(map[string]api.State, len(c.feeds))
	for _, feed := range c.feeds {
		states[feed.Name()] = api.Up
		if out, _ := c.out.Load(feed.Name()); out == true {
			states[feed.Name()] = api.Down
		}
	}
	return states
}
