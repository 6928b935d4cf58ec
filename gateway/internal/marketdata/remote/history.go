package remote

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const (
	maxBarPages = 200
	// longestClosure is how long a stretch without bars, in seconds, is taken for the start of history.
	longestClosure = 30 * api.Day
)

// Native is a timeframe that a service has. Set Count or Span, by how it pages.
type Native struct {
	Timeframe api.Timeframe
	// Name is the service's own, as in "M5".
	Name string
	// Count is the most bars in a page, where one asks for the newest bars up to a time.
	Count int
	// Span is the most seconds in a page, where one asks for the bars between two times.
	Span int64
	// Depth is how many seconds back from now it reaches; 0 is no limit.
	Depth int64
}

// Window asks for one page of bars, by their starts in Unix seconds, both ends
// included. If Native has a Count, it wants the newest Bars up to To, and From
// may be ignored. Otherwise it wants all in From..To. To is never after now.
type Window struct {
	Native   Native
	From, To int64
	Bars     int
}

// Page answers a Window.
type Page struct {
	// Bars have UTC times, in any order. Those outside the window are ignored.
	Bars []indicators.Bar
	// Oldest may be set if there are known to be none earlier, which saves asking.
	Oldest bool
}

// History serves queries of any timeframe from a service's own.
type History struct {
	// Service names it in errors.
	Service string
	Natives []Native
	Fetch   func(context.Context, Window) (Page, error)
	// Calendar is that of the symbol's market, or nil if nothing is known of it. Fetch may set it.
	Calendar *calendar.Calendar
}

// Bars answers a query as of now, paging backwards through the coarsest native
// timeframe that divides the one asked for. The query's Symbol is passed on, and
// RegularHoursOnly is left to Fetch. A page that fails fails the whole.
func (h *History) Bars(ctx context.Context, query feed.Query, now time.Time) (feed.Series, error) {
	native, err := h.choose(query.Timeframe)
	if err != nil {
		return feed.Series{}, err
	}
	query.To = min(query.To, now.Unix())
	if query.From > query.To || query.Limit <= 0 {
		return feed.Series{Symbol: query.Symbol, Calendar: h.calendar(ctx, native)}, nil
	}
	// A summed bar needs all its parts, and a bar before it to show that it has them.
	floor, to := query.From, query.To
	if native.Timeframe != query.Timeframe {
		start := to // the latest that an intraday bar can start, whatever the calendar turns out to be
		if !query.Timeframe.Intraday() {
			start = query.Timeframe.Start(to)
		}
		floor, to = 0, min(query.Timeframe.Add(start, 1)-1, now.Unix())
	}
	if native.Depth > 0 {
		floor = max(floor, now.Unix()-native.Depth)
		if floor > to {
			return feed.Series{}, api.Errorf(api.Unsupported,
				"%s keeps %s bars for only %d days; ask for later ones, or for a longer timeframe",
				h.Service, query.Timeframe, native.Depth/api.Day)
		}
	}
	bars, cut, err := h.paged(ctx, native, query, floor, to)
	if err != nil {
		return feed.Series{}, err
	}
	// A service stamps a day with its start, so SameDay is not judged from the bars.
	line := calendar.Timeline{Calendar: h.calendar(ctx, native), Times: bars.Time, Timeframe: native.Timeframe}
	series, err := feed.Resample(bars, line, query, now.Unix())
	if err != nil || series.Bars.Len() == 0 {
		return series, err
	}
	// Unlike a file, a service has every bar so far: one whose time is up is complete.
	series.Forming = series.Closes > now.Unix()
	series.More = series.More || cut
	return series, nil
}

func (h *History) calendar(ctx context.Context, native Native) *calendar.Calendar {
	return feed.ServiceCalendar(ctx, cmp.Or(h.Calendar, calendar.UTC), native.Timeframe)
}

func (h *History) choose(wanted api.Timeframe) (best Native, err error) {
	for _, native := range h.Natives {
		if feed.Divides(native.Timeframe, wanted) && native.Timeframe.Nominal() > best.Timeframe.Nominal() {
			best = native
		}
	}
	if best.Timeframe.Nominal() == 0 {
		return best, api.Errorf(api.Unsupported,
			"%s has no bars from which to make %s bars; ask for whole minutes, hours or days", h.Service, wanted)
	}
	return best, nil
}

// paged pages back from to until it has enough, or reaches floor. If it runs out of pages first, cut is set.
func (h *History) paged(
	ctx context.Context, native Native, query feed.Query, floor, to int64,
) (bars indicators.Bars, cut bool, err error) {
	var newestFirst []indicators.Bar
	length := native.Timeframe.Nominal()
	parts := (query.Timeframe.Nominal() + length - 1) / length
	// One more than Limit shows whether there is more. Of sums, the newest may lie past To and the oldest be partial.
	missing, bucket := int64(query.Limit)+1, int64(math.MaxInt64)
	if parts > 1 {
		missing += 2
	}
	var span, quiet int64
	for pages := 0; missing > 0 && to >= floor && bucket >= query.From; pages++ {
		cut = pages == maxBarPages
		if cut {
			break
		}
		wanted := min(missing*parts, max(to-query.From, 0)/length+parts+2)
		window := Window{Native: native, From: floor, To: to, Bars: int(min(wanted, int64(native.Count)))}
		if native.Count == 0 {
			// Markets close, so ask for twice the time and a long weekend, and then for ever more.
			span = min(max(2*wanted*length+4*api.Day, 4*span), native.Span)
			window.From = max(floor, to-span+1)
		}
		page, err := h.Fetch(ctx, window)
		if err != nil {
			return bars, false, err
		}
		rows, err := h.sortPage(page.Bars, window)
		if err != nil {
			return bars, false, err
		}
		market := h.calendar(ctx, native)
		for _, bar := range rows {
			start := bar.Time
			if parts > 1 {
				start, _ = market.Bucket(query.Timeframe, bar.Time)
			}
			if start != bucket {
				missing, bucket = missing-1, start
			}
		}
		newestFirst = append(newestFirst, rows...)

		quiet += span
		if len(rows) > 0 {
			quiet = 0
		}
		if page.Oldest || len(rows) == 0 && span == native.Span && (native.Count > 0 || quiet >= longestClosure) {
			break
		}
		to = window.From - 1
		if native.Count > 0 {
			to = rows[len(rows)-1].Time - 1
		}
	}
	bars = indicators.MakeBars(len(newestFirst))
	for _, bar := range slices.Backward(newestFirst) {
		bars.Append(bar)
	}
	return bars, cut, nil
}

// sortPage returns the window's bars, newest first. Of two with one time, the later in the page stands.
func (h *History) sortPage(page []indicators.Bar, window Window) ([]indicators.Bar, error) {
	rows := make([]indicators.Bar, 0, len(page))
	for _, bar := range slices.Backward(page) {
		if bar.Time < window.From || bar.Time > window.To {
			continue
		}
		if sum := bar.Open + bar.High + bar.Low + bar.Close + bar.Volume; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return nil, api.Errorf(api.FeedUnavailable, "%s sent a bar that is not made of numbers", h.Service)
		}
		rows = append(rows, bar)
	}
	slices.SortStableFunc(rows, func(a, b indicators.Bar) int { return cmp.Compare(b.Time, a.Time) })
	return slices.CompactFunc(rows, func(a, b indicators.Bar) bool { return a.Time == b.Time }), nil
}
