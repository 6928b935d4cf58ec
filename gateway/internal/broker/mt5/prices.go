package mt5

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/indicators"
)

const (
	// pageBars is below the least that a terminal's "Max bars" can be set to, as a read of that many fails.
	pageBars = 4990
	// A symbol that has just been added to Market Watch has no prices for a moment.
	tickAttempts = 4
)

// Symbols puts the euro against the dollar first, as doctor asks for a quote of the first.
func (b *Broker) Symbols(ctx context.Context) ([]feed.Listing, error) {
	names, err := b.symbolNames(ctx)
	listings := make([]feed.Listing, len(names))
	for i, name := range names {
		listings[i].Symbol = name
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, "EURUSD") }); i > 0 {
		listings[0], listings[i] = listings[i], listings[0]
	}
	return listings, err
}

// Instrument returns a symbol's contract terms.
func (b *Broker) Instrument(ctx context.Context, symbol string) (api.Instrument, error) {
	ctx, end, err := b.queue.startFeedCall(ctx)
	if err != nil {
		return api.Instrument{}, err
	}
	defer end()
	s, err := b.specOf(ctx, symbol)
	if err != nil {
		return api.Instrument{}, err
	}
	a, err := b.knownAccount(ctx)
	if err != nil {
		return api.Instrument{}, err
	}
	return s.instrument(a), nil
}

// Quote returns a symbol's newest tick.
func (b *Broker) Quote(ctx context.Context, symbol string) (api.Quote, error) {
	ctx, end, err := b.queue.startFeedCall(ctx)
	if err != nil {
		return api.Quote{}, err
	}
	defer end()
	tickedSymbol, err := b.withTick(ctx, symbol)
	return tickedSymbol.quote, err
}

// tickedSymbol is a symbol with a tick that confirms the clock.
type tickedSymbol struct {
	spec  spec
	clock clock
	quote api.Quote
}

func (b *Broker) withTick(ctx context.Context, symbol string) (w tickedSymbol, err error) {
	w.spec, err = b.specOf(ctx, symbol)
	if err != nil {
		return w, err
	}
	state, err := b.terminals.Get(ctx, struct{}{}, b.terminal)
	if err != nil {
		return w, err
	}
	last, server, err := b.datedTick(ctx, w.spec.Name, state)
	if err != nil {
		return w, err
	}
	w.clock = server
	w.quote = b.quoteOf(&w.spec, last, w.clock)
	return w, b.checkZone(w.clock, w.quote.Timestamp)
}

func (b *Broker) readTick(ctx context.Context, name string) (tick, error) {
	return get[tick](ctx, b, httpclient.Path("/symbols/%s/tick", name), nil)
}

func (b *Broker) lastTick(ctx context.Context, name string) (tick, error) {
	for attempt := range tickAttempts {
		time.Sleep(time.Duration(attempt) * b.tickPause)
		last, err := b.readTick(ctx, name)
		if err != nil || last.Bid.IsPositive() && last.Ask.IsPositive() {
			return last, err
		}
	}
	return tick{}, broker.Unavailable("MetaTrader 5: the terminal has no price for %s yet", httpclient.Redact(name))
}

// quoteOf takes the bid for the last price off an exchange, as bars there are made of bids.
func (b *Broker) quoteOf(s *spec, t tick, c clock) api.Quote {
	quote := api.Quote{
		Symbol: s.Name, Timestamp: c.recent(t.Millis, b.now()), Last: t.Bid.Decimal, Bid: t.Bid.Decimal,
		Ask: t.Ask.Decimal, Source: driverName,
	}
	if s.onExchange() && t.Last.IsPositive() {
		quote.Last = t.Last.Decimal
	}
	return quote
}

// Bars answers a query. Volume counts ticks, except on an exchange.
func (b *Broker) Bars(ctx context.Context, query feed.Query) (feed.Series, error) {
	ctx, end, err := b.queue.startFeedCall(ctx)
	if err != nil {
		return feed.Series{}, err
	}
	defer end()
	w, err := b.withTick(ctx, query.Symbol)
	if err != nil {
		return feed.Series{}, err
	}
	if query.RegularHoursOnly {
		return feed.Series{},
			broker.Unsupported("MetaTrader 5: its bars do not distinguish regular from extended hours; leave " +
				"regularHoursOnly out")
	}
	history := remote.History{
		Service: "MetaTrader 5", Natives: metatrader.MT5.Natives(query.Timeframe),
		Calendar: metatrader.BarCalendar(w.spec.class(), query.Timeframe),
		Fetch: func(ctx context.Context, window remote.Window) (remote.Page, error) {
			return b.page(ctx, &w, window)
		},
	}
	for i := range history.Natives {
		history.Natives[i].Count = pageBars
	}
	query.Symbol = w.spec.Name
	return history.Bars(ctx, query, b.now())
}

// candles reads a window. A failed read is empty too, so an empty one is believed only if the newest bar
// can be read and is later, and a second read and a read of one bar are empty as well.
func (b *Broker) candles(ctx context.Context, w *tickedSymbol, window remote.Window) ([]candle, error) {
	read := func(query url.Values) ([]candle, error) {
		query.Set("timeframe", window.Native.Name)
		return b.readBars(ctx, w.spec.Name, query)
	}
	to := max(w.clock.reported(window.To), api.Day)
	readBack := func(count int) ([]candle, error) {
		return read(url.Values{"from": {strconv.FormatInt(to, 10)}, "count": {strconv.Itoa(-count)}})
	}
	if candles, err := readBack(window.Bars); err != nil || len(candles) > 0 {
		return candles, err
	}
	if _, err := b.terminal(ctx); err != nil {
		return nil, err
	}
	newest, err := read(url.Values{"count": {"1"}})
	if err != nil {
		return nil, err
	}
	if candles, err := readBack(window.Bars); err != nil || len(candles) > 0 {
		return candles, err
	}
	if len(newest) > 0 && newest[0].Time > to {
		if single, err := readBack(1); err != nil || len(single) == 0 {
			return nil, err
		}
	}
	return nil, broker.Unavailable("MetaTrader 5: the terminal gave no %s bars for %s; it may still be loading "+
		"them, so try again", window.Native.Name, httpclient.Redact(w.spec.Name))
}

func (b *Broker) page(ctx context.Context, w *tickedSymbol, window remote.Window) (page remote.Page, err error) {
	candles, err := b.candles(ctx, w, window)
	for _, c := range candles {
		bar := indicators.Bar{
			Time: w.clock.unix(c.Time), Open: c.Open, High: c.High, Low: c.Low, Close: c.Close, Volume: c.TickVolume,
		}
		if w.spec.onExchange() {
			bar.Volume = c.RealVolume
		}
		page.Bars = append(page.Bars, bar)
	}
	return page, err
}

// KeepsOwnHistory makes the driver a remote.Terminal.
func (*Broker) KeepsOwnHistory() {}
