package rules

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
)

// Source is where Assemble gets bars.
type Source struct {
	// Fetch answers as get_many_closed_bars does.
	Fetch func(context.Context, *api.ManyClosedBarsRequest) (*api.ManyClosedBars, error)
	// Request has the End, Adjust and IncludeForming that the markets' own bars were fetched with.
	// Assemble fills in the rest.
	Request api.ManyClosedBarsRequest
	// MaxBars is the most to fetch of one symbol.
	MaxBars int
}

// Assemble gives each market the other bars that the rules read, from enough before its first bar to warm them up.
// The markets have one timeframe. A symbol that an indicator names is fetched once for them all, and it is an error
// if the source does not have it. A market that lacks a longer timeframe of its own symbol gets a warning.
func (n *Needs) Assemble(ctx context.Context, source Source, markets ...*Market) error {
	if err := n.Check(0); err != nil || len(n.Others) == 0 {
		return err
	}
	markets = slices.DeleteFunc(slices.Clone(markets), func(m *Market) bool { return m.Bars.Len() == 0 })
	if len(markets) == 0 {
		return nil
	}
	for _, market := range markets {
		market.Others = make(map[Feed]*Market, len(n.Others))
	}
	for i := range n.Others {
		if err := n.Others[i].assemble(ctx, source, markets); err != nil {
			return err
		}
	}
	return nil
}

func (f *FeedNeeds) assemble(ctx context.Context, source Source, markets []*Market) error {
	request := f.request(source, markets)
	others, err := source.Markets(ctx, request)
	if err != nil {
		return err
	}
	for _, other := range others {
		if f.Symbol != "" && other.Problem != "" {
			return api.Errorf(api.InvalidArgument, "an indicator reads the %s bars of %s: %s", request.Timeframe,
				f.Symbol, other.Problem).At("indicators")
		}
		if err := f.Check(other.Bars.Len()); err != nil {
			return err
		}
	}
	source.Request.End = request.End
	if err := f.Assemble(ctx, source, others...); err != nil {
		return err
	}
	for i, market := range markets {
		its := min(i, len(others)-1) // a named symbol serves them all
		market.Others[f.Feed] = others[its]
		market.Warnings = slices.Concat(market.Warnings, others[its].Warnings,
			f.coverageWarnings(market, others[its], request.Limit == source.MaxBars),
			f.hoursWarnings(market, others[its]))
	}
	return nil
}

// request asks for the feed's bars over the whole time that the markets span, and for its warm-up before that.
func (f *FeedNeeds) request(source Source, markets []*Market) api.ManyClosedBarsRequest {
	request := source.Request
	request.Timeframe, request.Symbols, request.Terms = cmp.Or(f.Timeframe, markets[0].Timeframe), nil, false
	first, last, longest := int64(math.MaxInt64), int64(math.MinInt64), int64(0)
	for _, market := range markets {
		starts, closes := market.Bars.Time[0], market.lastClose()
		first, last, longest = min(first, starts), max(last, closes), max(longest, closes-starts)
		request.Symbols = append(request.Symbols, market.Symbol)
	}
	if f.Symbol != "" { // its bars may go on long after the markets' have ended
		request.Symbols, request.End, longest = []string{f.Symbol}, api.MomentAt(time.Unix(last, 0)), last-first
	}
	// Bars are cut short by the end of a session, and a month can have 28 days.
	const shortBarsPerDay, spareBars = 4, 3
	count := longest / max(1, request.Timeframe.Nominal())
	if request.Timeframe.Intraday() {
		count += shortBarsPerDay * (longest/api.Day + 1)
	}
	request.Limit = int(min(count+count/10+spareBars+int64(f.WarmUp), int64(source.MaxBars)))
	return request
}

// Markets fetches a market for each of a request's symbols, in as many calls as that takes.
// One that could not be had has no bars, and may have a Problem.
func (s *Source) Markets(ctx context.Context, request api.ManyClosedBarsRequest) (markets []*Market, err error) {
	const barsPerCall = 500_000
	for symbols := range slices.Chunk(request.Symbols, max(1, min(api.MaxSymbols, barsPerCall/max(1, request.Limit)))) {
		part := request
		part.Symbols = symbols
		fetched, err := s.Fetch(ctx, &part)
		if err != nil {
			return nil, err
		}
		if len(fetched.Series) != len(symbols) {
			return nil, api.Errorf(api.BadData, "the gateway was asked for the bars of %d symbols, and gave %d",
				len(symbols), len(fetched.Series))
		}
		for i := range fetched.Series {
			series := &fetched.Series[i]
			market := &Market{Timeframe: request.Timeframe, Problem: series.Problem}
			if series.Problem == "" && series.Bars.Len() > 0 {
				market, err = MarketOf(series, request.Timeframe)
				if err != nil {
					return nil, err
				}
				market.Warnings = series.WarningsFor(request.Adjust)
			}
			market.Symbol = symbols[i] // it may name a feed, which the other timeframes must come from too
			markets = append(markets, market)
		}
	}
	return markets, nil
}

// coverageWarnings says if a feed has no bars, or they end long before the market's,
// or were cut short by the limit on bars.
func (f *FeedNeeds) coverageWarnings(market, other *Market, atLimit bool) (warnings []string) {
	if other.Bars.Len() == 0 {
		return []string{fmt.Sprintf("An indicator that reads the %s bars of %s has no value: %s.",
			other.Timeframe, other.Symbol, cmp.Or(other.Problem, "none had closed in time"))}
	}
	date := func(at int64) string { return time.Unix(at, 0).UTC().Format(time.DateOnly) }
	const longestClosure = 5 * api.Day
	if ends := other.lastClose(); market.lastClose()-ends > other.Timeframe.Nominal()+longestClosure {
		warnings = append(warnings, fmt.Sprintf("The %s bars of %s end on %s, so the indicators that read them "+
			"keep that value at every later bar.", other.Timeframe, other.Symbol, date(ends)))
	}
	if atLimit && other.More && other.Bars.Time[min(f.WarmUp, other.Bars.Len()-1)] > market.Bars.Time[0] {
		warnings = append(warnings, fmt.Sprintf("Only the newest %d %s bars of %s could be fetched, from %s, so the "+
			"indicators that read them are missing or unsettled at the earliest bars.",
			other.Bars.Len(), other.Timeframe, other.Symbol, date(other.Bars.Time[0])))
	}
	return warnings
}

// hoursWarnings says if a feed's bars are seen later than they may have closed, for want of a calendar.
func (f *FeedNeeds) hoursWarnings(market, other *Market) []string {
	if other.Bars.Len() == 0 || other.Timeframe.Intraday() || other.Calendar.HasHours() {
		return nil
	}
	const advice = "For the real close, set instruments.SYMBOL.calendar in the --config file."
	switch {
	case other.Timeframe.Nominal() > api.Day && other.Timeframe != market.Timeframe:
		return []string{fmt.Sprintf("Where a market's hours are not known, an indicator's %s bars close at the end of "+
			"their last calendar day, so a Friday still sees the week before. %s", other.Timeframe, advice)}
	case market.Calendar != nil && market.Calendar.HasHours() && f.Symbol != "":
		return []string{fmt.Sprintf("The hours of %s are not known, so its bars close at midnight, and an indicator "+
			"of it may be a day behind. %s", f.Symbol, advice)}
	}
	return nil
}
