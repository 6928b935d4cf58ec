package kite

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/india"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/indicators"
)

// quotesAtOnce is half of what Kite allows, to keep the address under 8 KB.
const quotesAtOnce = 250

// fetchQuotes leaves out any symbol that Kite has no quote for.
func (b *Broker) fetchQuotes(ctx context.Context, symbols []string) (map[string]quote, error) {
	all := map[string]quote{}
	for some := range slices.Chunk(symbols, quotesAtOnce) {
		quotes, err := read[map[string]quote](ctx, b,
			httpclient.Request{Path: "/quote", Query: url.Values{"i": some}, Class: quoteClass})
		if err != nil {
			return nil, err
		}
		maps.Copy(all, quotes)
	}
	return all, nil
}

func (b *Broker) quoteOf(ctx context.Context, i instrument) (quote, error) {
	var quotes map[string]quote
	var err error
	if batch := feed.BatchOf(ctx); batch != nil && len(batch.Symbols) > 1 {
		quotes, err = b.batches.Get(ctx, batch, func(ctx context.Context) (map[string]quote, error) {
			var symbols []string
			for _, asked := range batch.Symbols {
				if found, err := b.find(ctx, asked); err == nil {
					symbols = append(symbols, found.symbol())
				}
			}
			return b.fetchQuotes(ctx, symbols)
		})
	} else if valued, ok := b.valuedQuote(i.symbol()); ok && !cache.Refreshing(ctx) {
		quotes = map[string]quote{i.symbol(): valued}
	} else {
		quotes, err = b.quotes.Get(ctx, i.symbol(), func(ctx context.Context) (map[string]quote, error) {
			return b.fetchQuotes(ctx, []string{i.symbol()})
		})
	}
	found := quotes[i.symbol()]
	if err == nil && (!found.Last.IsPositive() || found.madeAt().IsZero()) {
		err = broker.Unavailable("Kite has no price for %s", i.symbol())
	}
	return found, err
}

func (q quote) madeAt() time.Time { return cmp.Or(q.At, q.TradedAt).Time }

// Quote returns a symbol's latest price.
func (b *Broker) Quote(ctx context.Context, symbol string) (api.Quote, error) {
	found, err := b.find(ctx, symbol)
	if err != nil {
		return api.Quote{}, err
	}
	q, err := b.quoteOf(ctx, found)
	return india.Prices{
		Last: roundFloat(q.Last), Bid: roundFloat(q.Depth.Buy[0].Price), Ask: roundFloat(q.Depth.Sell[0].Price),
		Volume: q.Volume,
		Open:   roundFloat(q.Day.Open), High: roundFloat(q.Day.High), Low: roundFloat(q.Day.Low),
		PreviousClose: roundFloat(q.Day.Close),
	}.Quote(found.symbol(), source, q.madeAt()), err
}

func minutes(count int64, name string) remote.Native {
	return remote.Native{Timeframe: api.Timeframe{Seconds: count * api.Minute}, Name: name, Span: 59 * api.Day}
}

var natives = []remote.Native{
	minutes(1, "minute"), minutes(3, "3minute"), minutes(5, "5minute"), minutes(10, "10minute"),
	minutes(15, "15minute"), minutes(30, "30minute"), minutes(60, "60minute"),
	{Timeframe: api.Timeframe{Seconds: api.Day}, Name: "day", Span: 1990 * api.Day},
}

// Bars answers a query. Kite's bars have no extended hours to leave out.
func (b *Broker) Bars(ctx context.Context, query feed.Query) (feed.Series, error) {
	found, err := b.find(ctx, query.Symbol)
	if err != nil {
		return feed.Series{}, err
	}
	fetch := func(ctx context.Context, window remote.Window) (remote.Page, error) {
		return b.fetchBars(ctx, httpclient.Path("/instruments/historical/%s/%s", found.token, window.Native.Name),
			window)
	}
	query.Symbol = found.symbol()
	history := remote.History{Service: "Kite", Natives: natives, Fetch: fetch, Calendar: found.calendar(b.env.Now())}
	return india.Bars(ctx, history, query, b.env.Now())
}

func (b *Broker) fetchBars(ctx context.Context, path string, window remote.Window) (page remote.Page, err error) {
	wall := func(unix int64) []string { return []string{time.Unix(unix, 0).In(india.IST).Format(time.DateTime)} }
	// The range holds all of the last bar, so that it cannot come back cut short.
	to := window.To + window.Native.Timeframe.Seconds
	data, err := read[struct {
		Candles []candle `json:"candles"`
	}](ctx, b, httpclient.Request{
		Path: path, Query: url.Values{"from": wall(window.From), "to": wall(to)}, Class: barClass,
	})
	for _, bar := range data.Candles {
		page.Bars = append(page.Bars, indicators.Bar(bar))
	}
	return page, err
}

type candle indicators.Bar

func (c *candle) UnmarshalJSON(text []byte) error {
	var stamp string
	cells := []any{&stamp, &c.Open, &c.High, &c.Low, &c.Close, &c.Volume}
	wanted := len(cells)
	if err := json.Unmarshal(text, &cells); err != nil {
		return err
	}
	if len(cells) < wanted || slices.Contains(cells[:wanted], nil) {
		return errors.New("a candle lacks a value")
	}
	at, err := time.Parse("2006-01-02T15:04:05-0700", stamp)
	c.Time = at.Unix()
	return err
}
