// Package feed defines a source of prices, and tries several in order.
package feed

import (
	"context"
	"math"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/actions"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// Feed is one source of prices. It is safe for concurrent use.
//
// Symbols match in any letter case, and replies carry the feed's own spelling.
// A symbol that the feed does not have is an api.UnknownSymbol error, an outage
// api.FeedUnavailable, a source that cannot be read api.BadData, and a
// timeframe that it cannot give api.Unsupported. The caller fills in Source and
// AgeSeconds.
type Feed interface {
	Name() string
	Symbols(ctx context.Context) ([]Listing, error)
	Instrument(ctx context.Context, symbol string) (api.Instrument, error)
	Quote(ctx context.Context, symbol string) (api.Quote, error)
	Bars(ctx context.Context, query Query) (Series, error)
	// PriceHistory gives the finest bars that start at or after from (Unix seconds), or
	// the last bar if none does.
	PriceHistory(ctx context.Context, symbol string, from int64) (PriceHistory, error)
}

// Latest asks PriceHistory for the last bar alone.
const Latest = math.MaxInt64

// PriceHistory is a symbol's terms, quote and recent prices, all as of one moment.
type PriceHistory struct {
	Instrument api.Instrument
	Quote      api.Quote
	// Bars are last prices, oldest first, and read-only. There is at least one.
	// They may differ in length, and the last may be forming.
	Bars indicators.Bars
	// Timeframe is that of the last bar, or zero if the feed cannot tell.
	Timeframe api.Timeframe
	// Origin tells apart the sources that a feed may have for one symbol.
	Origin string
	// Aliases are the other symbols under which the feed may give these prices.
	Aliases []string
	// More is set when later bars were left out. Ask again from the last one's start.
	More bool
	// BarClock is set where the market's clock is its last bar, as in a bar file.
	BarClock bool
	// Forming is set by a replay that shows only the start of its last bar, so that no stop trails on it yet.
	Forming bool
	// Files are all the readable bar files of the symbol, Origin among them. Other feeds have none.
	Files []File
	// Actions are a service's corporate actions, from a little before Bars on. A bar file's are in its File.
	Actions actions.List
	// ActionsUnknown is set if they could not be read.
	ActionsUnknown bool
}

// File is the whole of one bar file, up to the present.
type File struct {
	Name      string
	Timeframe api.Timeframe
	// Bars are oldest first, and read-only. There is at least one.
	Bars indicators.Bars
	// Modified is when it was last written, by the machine's clock.
	Modified time.Time
	// CutShort is set for CutShortFor after the feed has seen it lose its newest bars, unless they are back.
	CutShort bool
	Actions  actions.List
}

// CutShortFor is how long a file that lost its newest bars is taken to be in the middle of a rewrite.
const CutShortFor = 30 * time.Second

// Listing is a symbol that a feed has.
type Listing struct {
	Symbol string
	// Problem says why the symbol, or some source of it, cannot be read.
	Problem string
}

// Query asks for the newest Limit bars that start in From..To (Unix seconds,
// inclusive). To may lie in the future; nothing after now is returned. A bar
// that starts in the range is whole, even where it closes after To.
type Query struct {
	Symbol    string
	Timeframe api.Timeframe
	From, To  int64
	Limit     int
	// RegularHoursOnly leaves out extended hours. A feed that cannot tell them apart refuses it.
	RegularHoursOnly bool
	// SessionsOnly asks for the bars that a strategy trades: those in the calendar's sessions. It changes nothing
	// unless the instrument has ExtendedHours.
	SessionsOnly bool
	Adjustment
}

// Series answers a Query. Its columns may be shared, so they are read-only.
type Series struct {
	Symbol string
	Bars   indicators.Bars
	// Forming is set when the last bar is not yet complete.
	Forming bool
	// More is set when Limit left out earlier bars of the range.
	More bool
	// Closes is when the last bar is complete, in Unix seconds, or 0 if its time and the calendar say so.
	Closes int64
	// Calendar is the one that the bars follow. It is nil for a market that trades around the clock in UTC.
	Calendar *calendar.Calendar
	// SameDay is as in calendar.Timeline. It is judged from all the source's bars, of which these may be few.
	SameDay bool
	// Warnings are sentences for every reply that uses these bars. Each names its symbol or file, unless it holds
	// for any. The list may be shared, so it is read-only.
	Warnings []string
	// Actions are the splits that were applied and the dividends that are not in the prices, as in api.BarNotes.
	// They and Gaps may reach beyond Bars.
	Actions []api.CorporateAction
	Gaps    []actions.Gap
	// SourceSplits are the splits for which the source had already adjusted its prices. They too may reach beyond.
	SourceSplits []api.CorporateAction
	// Modified is when the bar file was last written, by the machine's clock. It is zero for any other feed.
	Modified time.Time
	// AfterHours is set if daily or longer bars were summed from bars that go on after the session's close.
	AfterHours bool
}

// Timeline places the bars, which are of a timeframe, on their calendar.
func (s *Series) Timeline(timeframe api.Timeframe) calendar.Timeline {
	return calendar.Timeline{Calendar: s.Calendar, Times: s.Bars.Time, Timeframe: timeframe, SameDay: s.SameDay}
}

// CalendarFeed is a feed whose calendar for a symbol depends on the timeframe. Any other's is in its Instrument.
type CalendarFeed interface {
	Calendar(ctx context.Context, symbol string, timeframe api.Timeframe) (*calendar.Calendar, error)
}

// Watcher is a feed that can tell when its prices change.
type Watcher interface {
	// Watch returns at once. Until ctx ends, it calls changed with each upper-case symbol that may have new prices.
	// It can miss a change, as on a network drive, so its caller must also poll.
	Watch(ctx context.Context, changed func(symbol string)) error
}

type loadedOnlyKey struct{}

// WithLoadedOnly returns a context for work under an account's lock. A feed of files then does
// not wait for a large one to be parsed, and answers from the last version that was.
func WithLoadedOnly(ctx context.Context) context.Context {
	return context.WithValue(ctx, loadedOnlyKey{}, true)
}

// LoadedOnly reports whether the context comes from WithLoadedOnly.
func LoadedOnly(ctx context.Context) bool { return ctx.Value(loadedOnlyKey{}) != nil }
