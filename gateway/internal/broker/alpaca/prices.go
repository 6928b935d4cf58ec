package alpaca

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

const maxDataPages = 200

var dataPaths = map[api.AssetClass]string{
	api.Stock: "/v2/stocks", api.Crypto: "/v1beta3/crypto/us", api.Option: "/v1beta1/options",
}

type bar[Price any] struct {
	Time   time.Time `json:"t"`
	Open   Price     `json:"o"`
	High   Price     `json:"h"`
	Low    Price     `json:"l"`
	Close  Price     `json:"c"`
	Volume Price     `json:"v"`
}

// snapshot may lack any of its parts.
type snapshot struct {
	Quote struct {
		Time time.Time   `json:"t"`
		Bid  api.Decimal `json:"bp"`
		Ask  api.Decimal `json:"ap"`
	} `json:"latestQuote"`
	Trade struct {
		Time  time.Time   `json:"t"`
		Price api.Decimal `json:"p"`
	} `json:"latestTrade"`
	Day      *bar[api.Decimal] `json:"dailyBar"`
	Previous *bar[api.Decimal] `json:"prevDailyBar"`
}

// snapshots takes up to 100 symbols of one class.
func (d *Driver) snapshots(ctx context.Context, symbols ...string) (map[string]snapshot, error) {
	class := classOf(symbols[0])
	path, query := dataPaths[class]+"/snapshots", url.Values{"symbols": {strings.Join(symbols, ",")}}
	if class == api.Stock {
		return httpclient.Get[map[string]snapshot](ctx, d.data, path, query)
	}
	all := map[string]snapshot{}
	_, err := httpclient.Pages(ctx, maxDataPages, func(ctx context.Context, token string) ([]struct{}, string, error) {
		page := struct {
			Snapshots *map[string]snapshot `json:"snapshots"`
			Next      string               `json:"next_page_token"`
		}{Snapshots: &all} // decoding adds to the map
		_, err := d.data.Read(ctx, httpclient.Request{Path: path, Query: with(query, "page_token", token)}, &page)
		return nil, page.Next, err
	})
	return all, err
}

// with sets a parameter, unless its value is empty.
func with(query url.Values, name, value string) url.Values {
	if value != "" {
		query.Set(name, value)
	}
	return query
}

// Quote has a bid or an ask of 0 where there is none.
func (d *Driver) Quote(ctx context.Context, symbol string) (api.Quote, error) {
	found, err := d.asset(ctx, symbol)
	if err != nil {
		return api.Quote{}, err
	}
	snapshots, err := d.snapshots(ctx, found.Symbol)
	if err != nil {
		return api.Quote{}, err
	}
	s := snapshots[found.Symbol]
	quote := api.Quote{
		Symbol: found.Symbol, Timestamp: s.Quote.Time.UTC(), Last: s.Trade.Price, Bid: s.Quote.Bid, Ask: s.Quote.Ask,
		Source: "alpaca",
	}
	if quote.Timestamp.IsZero() {
		quote.Timestamp = s.Trade.Time.UTC()
	}
	if quote.Last.IsZero() && quote.Ask.IsPositive() {
		quote.Last = decimal.Avg(quote.Bid, quote.Ask)
	} else if quote.Last.IsZero() {
		quote.Last = quote.Bid
	}
	if !quote.Last.IsPositive() {
		return api.Quote{}, api.Errorf(api.FeedUnavailable, "Alpaca has no price for %s", found.Symbol)
	}
	// Before a day's first bar, the daily bar is still that of the day before.
	switch day := s.Day; {
	case day == nil:
	case s.Trade.Time.Sub(day.Time) >= 24*time.Hour:
		quote.Change = new(quote.Last.Sub(day.Close))
	default:
		quote.Open, quote.High, quote.Low = &day.Open, &day.High, &day.Low
		if s.Previous != nil {
			quote.Change = new(quote.Last.Sub(s.Previous.Close))
		}
		if classOf(found.Symbol) == api.Crypto { // a stock's may be one exchange's, and an option's is in contracts
			quote.Volume = &day.Volume
		}
	}
	return quote, nil
}

// InstrumentQuote refuses a pair that is not priced in dollars, as Alpaca would show its position under another symbol.
func (d *Driver) InstrumentQuote(ctx context.Context, symbol string) (broker.InstrumentQuote, error) {
	found, err := d.asset(ctx, symbol)
	if err != nil {
		return broker.InstrumentQuote{}, err
	}
	if currency := d.instrument(found, one).Currency; currency != "USD" {
		return broker.InstrumentQuote{},
			broker.Unsupported("%s is priced in %s; only pairs in USD can be traded at Alpaca",
				found.Symbol, currency)
	}
	quote, err := d.Quote(ctx, symbol)
	return broker.InstrumentQuote{Instrument: d.instrument(found, quote.Last), Quote: quote, Rate: one}, err
}
