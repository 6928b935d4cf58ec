// Package demo is a made-up market that is always open. Its prices are a pure
// function of symbol and time, so restarts, replicas and timeframes agree.
package demo

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
)

const (
	// firstSecond is 2015-01-01 UTC. No bar starts before it.
	firstSecond = 1_420_070_400
	// barsPerCheck is how often a long query looks for cancellation.
	barsPerCheck = 1 << 14
	// A PriceHistory spans at most tapeSeconds, and ends with singleSeconds bars of a second.
	tapeSeconds   = api.Week
	singleSeconds = 8
)

// Feed is the demo market.
type Feed struct {
	now      func() time.Time
	listings []feed.Listing
	markets  map[string]*market
}

var _ feed.Feed = (*Feed)(nil)

// New returns the demo market as of the clock now.
func New(now func() time.Time) *Feed {
	f := &Feed{now: now, markets: map[string]*market{}}
	for _, m := range newMarkets() {
		f.listings = append(f.listings, feed.Listing{Symbol: m.terms.Symbol})
		f.markets[m.terms.Symbol] = m
	}
	return f
}

// Name is "demo".
func (*Feed) Name() string { return "demo" }

// Symbols lists the four named symbols, then the numbered stocks.
func (f *Feed) Symbols(context.Context) ([]feed.Listing, error) {
	return slices.Clone(f.listings), nil
}

// Names implements feed.Namer.
func (f *Feed) Names() []string {
	names := make([]string, len(f.listings))
	for i, listing := range f.listings {
		names[i] = listing.Symbol
	}
	return names
}

// Instrument returns a symbol's contract terms.
func (f *Feed) Instrument(_ context.Context, symbol string) (api.Instrument, error) {
	if c, ok := f.contract(symbol); ok {
		return c.instrument(), nil
	}
	m, err := f.market(symbol)
	if err != nil {
		return api.Instrument{}, err
	}
	return m.terms, nil
}

// Quote returns the price of the current second.
func (f *Feed) Quote(ctx context.Context, symbol string) (api.Quote, error) {
	if c, ok := f.contract(symbol); ok {
		return f.optionQuote(ctx, c)
	}
	m, err := f.market(symbol)
	if err != nil {
		return api.Quote{}, err
	}
	return m.quote(f.now().Unix())
}

func (m *market) quote(now int64) (api.Quote, error) {
	if now < firstSecond {
		return api.Quote{}, api.Errorf(api.FeedUnavailable,
			"the demo market begins on 2015-01-01; check the host's clock")
	}
	prices := m.cursorAt(now - now%api.Day)
	previousClose := m.ticks(prices.midnight.level)
	day := prices.read(now + 1)
	last := m.ticks(day.close)
	return api.Quote{
		Symbol:    m.terms.Symbol,
		Timestamp: time.Unix(now, 0).UTC(),
		Last:      m.decimal(last),
		Bid:       m.decimal(last - m.spread/2),
		Ask:       m.decimal(last + m.spread/2),
		Open:      new(m.decimal(m.ticks(day.open))),
		High:      new(m.decimal(m.ticks(day.high))),
		Low:       new(m.decimal(m.ticks(day.low))),
		Volume:    new(decimal.NewFromInt(day.volume)),
		Change:    new(m.decimal(last - previousClose)),
	}, nil
}

// Bars answers for any timeframe that is a whole number of minutes.
func (f *Feed) Bars(ctx context.Context, query feed.Query) (feed.Series, error) {
	if c, ok := f.contract(query.Symbol); ok {
		return f.optionBars(ctx, c, query)
	}
	m, err := f.market(query.Symbol)
	if err != nil {
		return feed.Series{}, err
	}
	timeframe := query.Timeframe
	if timeframe.Nominal() <= 0 || timeframe.Seconds%api.Minute != 0 {
		return feed.Series{}, api.Errorf(api.Unsupported,
			"the demo market has no %s bars; ask for whole minutes, such as 1m", timeframe)
	}
	now := f.now().Unix()
	series := feed.Series{Symbol: m.terms.Symbol}
	from, to := max(query.From, firstSecond), min(query.To, now)
	if from > to {
		return series, nil
	}
	last := timeframe.Start(to)
	available := barsBetween(timeframe, timeframe.Start(from-1), last)
	count := min(available, max(query.Limit, 0))
	series.More = count < available
	if count == 0 {
		return series, nil
	}

	start := timeframe.Add(last, 1-count)
	prices := m.cursorAt(start)
	series.Bars = indicators.MakeBars(count)
	for i := range count {
		if i%barsPerCheck == 0 && ctx.Err() != nil {
			return feed.Series{}, ctx.Err()
		}
		end := timeframe.Add(start, 1)
		series.Bars.Append(prices.bar(min(end, now+1)))
		start = end
	}
	series.Forming = timeframe.Add(last, 1) > now
	return series, nil
}

// PriceHistory gives a bar a minute, cut so that none holds a price from before from or
// after now. The first second and the last few are bars of their own, so that a
// reader can go on from exactly where it stopped.
func (f *Feed) PriceHistory(ctx context.Context, symbol string, from int64) (feed.PriceHistory, error) {
	if c, ok := f.contract(symbol); ok {
		return f.optionPriceHistory(ctx, c, from)
	}
	m, err := f.market(symbol)
	if err != nil {
		return feed.PriceHistory{}, err
	}
	now := f.now().Unix()
	quote, err := m.quote(now)
	if err != nil {
		return feed.PriceHistory{}, err
	}
	from = min(max(from, firstSecond), now)
	last := min(now, from+tapeSeconds)
	bars := indicators.MakeBars(int((last-from)/api.Minute) + singleSeconds + 3)
	for prices := m.cursorAt(from); prices.at <= last; {
		end := prices.at + 1
		if prices.at > from {
			end = max(end, min(prices.at-prices.at%api.Minute+api.Minute, last+1-singleSeconds))
		}
		bars.Append(prices.bar(end))
	}
	return feed.PriceHistory{
		Instrument: m.terms, Quote: quote, Bars: bars, Timeframe: api.Timeframe{Seconds: 1}, More: last < now,
	}, nil
}

// barsBetween counts the steps from one bar's start to a later one's.
func barsBetween(timeframe api.Timeframe, from, to int64) int {
	if timeframe.Months == 0 {
		return int((to - from) / timeframe.Seconds)
	}
	a, b := time.Unix(from, 0).UTC(), time.Unix(to, 0).UTC()
	return ((b.Year()-a.Year())*12 + int(b.Month()-a.Month())) / timeframe.Months
}

func (f *Feed) market(symbol string) (*market, error) {
	if m, ok := f.markets[strings.ToUpper(symbol)]; ok {
		return m, nil
	}
	return nil, api.Errorf(api.UnknownSymbol,
		"the demo market has no %q; it has DEMO-STOCK, DEMO-FX, DEMO-GOLD, DEMO-COIN and DEMO-001 to DEMO-%03d", symbol,
		numberedStocks)
}
