package feed

import (
	"context"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

// Searcher is a Feed with a search of its own, which may also match names.
type Searcher interface {
	Search(ctx context.Context, text string) ([]Listing, error)
}

// Sampler is a Feed that names a symbol to check it with, in place of the first that it lists.
type Sampler interface {
	Sample() string
}

// Outside is a broker or a public service as a chain sees it. It is never asked
// about a demo symbol, a broker's failure is its outage, and its symbols, which
// may be thousands, are searched but never listed.
type Outside struct {
	name    string
	service Feed
}

// NewOutside gives a service a name that is unique in its chain, and has no colon.
func NewOutside(name string, service Feed) *Outside { return &Outside{name, service} }

// Name is the source of its prices.
func (o *Outside) Name() string { return o.name }

// Symbols is empty, so that nothing fans out over them.
func (*Outside) Symbols(context.Context) ([]Listing, error) { return nil, nil }

// Search finds symbols that match a text.
func (o *Outside) Search(ctx context.Context, text string) ([]Listing, error) {
	if isDemo(text) {
		return nil, nil
	}
	if searcher, ok := o.service.(Searcher); ok {
		listings, err := searcher.Search(ctx, text)
		return listings, asOutage(err)
	}
	listings, err := o.service.Symbols(ctx)
	return containing(listings, text), asOutage(err)
}

// Probe gets a quote of some symbol, to show that the service works.
func (o *Outside) Probe(ctx context.Context) (api.Quote, error) {
	if sampler, ok := o.service.(Sampler); ok {
		return o.Quote(ctx, sampler.Sample())
	}
	listings, err := o.service.Symbols(ctx)
	if err != nil {
		return api.Quote{}, asOutage(err)
	}
	if len(listings) == 0 {
		return api.Quote{}, api.Errorf(api.FeedUnavailable, "%s lists no symbol", o.name)
	}
	return o.Quote(ctx, listings[0].Symbol)
}

// Instrument returns a symbol's contract terms.
func (o *Outside) Instrument(ctx context.Context, symbol string) (api.Instrument, error) {
	return askOutside(symbol, func() (api.Instrument, error) { return o.service.Instrument(ctx, symbol) })
}

// Quote returns a symbol's latest price.
func (o *Outside) Quote(ctx context.Context, symbol string) (api.Quote, error) {
	return askOutside(symbol, func() (api.Quote, error) { return o.service.Quote(ctx, symbol) })
}

// Bars answers a query.
func (o *Outside) Bars(ctx context.Context, query Query) (Series, error) {
	return askOutside(query.Symbol, func() (Series, error) { return o.service.Bars(ctx, query) })
}

func askOutside[Answer any](symbol string, question func() (Answer, error)) (answer Answer, err error) {
	if isDemo(symbol) {
		return answer, api.Errorf(api.UnknownSymbol, "%q belongs to the demo market", symbol)
	}
	answer, err = question()
	return answer, asOutage(err)
}

func isDemo(symbol string) bool { return strings.HasPrefix(strings.ToUpper(symbol), "DEMO-") }

func asOutage(err error) error {
	if err == nil {
		return nil
	}
	switch known := api.AsError(err); known.Code {
	case api.BrokerUnavailable, api.BrokerRejected, api.OutcomeUnknown, api.NotFound:
		return api.Errorf(api.FeedUnavailable, "%s", known.Message)
	default:
		return err
	}
}

// containing returns the listings whose symbol has the text in it, in any case.
func containing(listings []Listing, text string) []Listing {
	text = strings.ToUpper(text)
	return slices.DeleteFunc(slices.Clone(listings), func(l Listing) bool { return !strings.Contains(strings.ToUpper(l.Symbol), text) })
}
