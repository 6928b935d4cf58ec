package alpaca

import (
	"context"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/broker"
	"github.com/tickside/tickside/gateway/feed"
	"github.com/tickside/tickside/gateway/upstream"
	"github.com/tickside/tickside/indicators"
)

const (
	barsPerPage  = 10_000
	maxDataPages = 200
	// freeDelay is how far behind, in seconds, the free plan's stock and option bars run. It refuses a later end.
	freeDelay = 15 * api.Minute
	// firstData is 2015-01-01, before Alpaca's history begins.
	firstData = 1420070400
)

var dataPaths = map[api.AssetClass]string{api.Stock: "/v2/stocks", api.Crypto: "/v1beta3/crypto/us", api.Option: "/v1beta1/options"}

// Hours come last, as they straddle the 09:30 open and so are left out for regular hours.
var natives = []upstream.Native{
	{Timeframe: api.Timeframe{Seconds: api.Minute}, Name: "1Min", Count: barsPerPage},
	{Timeframe: api.Timeframe{Seconds: 5 * api.Minute}, Name: "5Min", Count: barsPerPage},
	{Timeframe: api.Timeframe{Seconds: 15 * api.Minute}, Name: "15Min", Count: barsPerPage},
	{Timeframe: api.Timeframe{Seconds: 30 * api.Minute}, Name: "30Min", Count: barsPerPage},
	{Timeframe: api.Timeframe{Seconds: api.Day}, Name: "1Day", Count: barsPerPage},
	{Timeframe: api.Timeframe{Seconds: api.Hour}, Name: "1Hour", Count: barsPerPage},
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
		return upstream.Get[map[string]snapshot](ctx, d.data, path, query)
	}
	all := map[string]snapshot{}
	_, err := upstream.Pages(ctx, maxDataPages, func(ctx context.Context, token string) ([]struct{}, string, error) {
		page := struct {
			Snapshots *map[string]snapshot `json:"snapshots"`
			Next      string               `json:"next_page_token"`
		}{Snapshots: &all} // decoding adds to the map
		_, err := d.data.Read(ctx, upstream.Request{Path: path, Query: with(query, "page_token", token)}, &page)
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
	quote := api.Quote{Symbol: found.Symbol, Timestamp: s.Quote.Time.UTC(), Last: s.Trade.Price, Bid: s.Quote.Bid, Ask: s.Quote.Ask, Source: "alpaca"}
	if quote.Timestamp.IsZero() {
		quote.Timestamp = s.Trade.Time.UTC()
	}
	if quote.Last.IsZero() && quote.Ask.IsPositive() {
		quote.Last = decimal.Avg(quote.Bid, quote.Ask)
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

// Terms refuses a pair that is not priced in dollars, as Alpaca would show its position under another symbol.
func (d *Driver) Terms(ctx context.Context, symbol string) (broker.Market, error) {
	found, err := d.asset(ctx, symbol)
	if err != nil {
		return broker.Market{}, err
	}
	if currency := d.instrument(found, one).Currency; currency != "USD" {
		return broker.Market{}, unsupported("%s is priced in %s; only pairs in USD can be traded at Alpaca", found.Symbol, currency)
	}
	quote, err := d.Quote(ctx, symbol)
	return broker.Market{Instrument: d.instrument(found, quote.Last), Quote: quote, Rate: one}, err
}

// Bars are adjusted for splits.
func (d *Driver) Bars(ctx context.Context, query feed.Query) (feed.Series, error) {
	found, err := d.asset(ctx, query.Symbol)
	if err != nil {
		return feed.Series{}, err
	}
	query.Symbol = found.Symbol
	class, history := classOf(query.Symbol), upstream.History{Service: "Alpaca", Natives: natives}
	keep := func(int64) bool { return true }
	if query.RegularHoursOnly && class == api.Stock && query.Timeframe.Intraday() {
		history.Natives = natives[:len(natives)-1]
		if keep, err = d.regularHours(ctx); err != nil {
			return feed.Series{}, err
		}
	}
	history.Fetch = func(ctx context.Context, window upstream.Window) (upstream.Page, error) {
		return d.fetchBars(ctx, query.Symbol, window, keep)
	}
	now := d.now()
	series, err := history.Bars(ctx, query, now)
	// Alpaca does not say whether the plan is delayed. If it is, a bar whose time is up may still lack its last minutes.
	if count := series.Bars.Len(); count > 0 && class != api.Crypto && query.Timeframe.Nominal() > api.Minute {
		start := series.Bars.Time[count-1]
		series.Forming = series.Forming || query.Timeframe.Add(start, 1) > now.Unix()-freeDelay && query.Timeframe.Add(start, 1) <= query.To
	}
	return series, err
}

// fetchBars names no feed, which would cut a free plan's volume to one exchange's.
func (d *Driver) fetchBars(ctx context.Context, symbol string, window upstream.Window, keep func(start int64) bool) (page upstream.Page, err error) {
	if window.To < firstData {
		return upstream.Page{Oldest: true}, nil
	}
	class, wanted := classOf(symbol), window.Bars
	query := url.Values{"symbols": {symbol}, "timeframe": {window.Native.Name}, "sort": {"desc"}, "start": {stamp(time.Unix(max(window.From, firstData), 0))}}
	if class == api.Crypto || window.To < d.now().Unix()-freeDelay-api.Minute {
		query.Set("end", stamp(time.Unix(window.To, 0)))
	}
	if class == api.Stock {
		query.Set("adjustment", "split")
	}
	page.Bars, err = upstream.Pages(ctx, maxDataPages, func(ctx context.Context, token string) (rows []indicators.Bar, next string, err error) {
		query.Set("limit", strconv.Itoa(min(max(2*window.Bars, 1000), barsPerPage))) // some will not be kept
		reply, err := upstream.Get[struct {
			Bars map[string][]bar[float64] `json:"bars"`
			Next string                    `json:"next_page_token"`
		}](ctx, d.data, dataPaths[class]+"/bars", with(query, "page_token", token))
		if err == nil && reply.Bars == nil {
			err = garbled("bars")
		}
		for _, b := range reply.Bars[symbol] {
			if start := b.Time.Unix(); start <= window.To && keep(start) {
				rows = append(rows, indicators.Bar{Time: start, Open: b.Open, High: b.High, Low: b.Low, Close: b.Close, Volume: b.Volume})
			}
		}
		// A short page is not the end; only a missing token is.
		if page.Oldest, wanted = reply.Next == "", wanted-len(rows); wanted <= 0 {
			return rows, "", err
		}
		return rows, reply.Next, err
	})
	return page, err
}

func stamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }

// session is a trading day, with times of day in New York.
type session struct {
	Date  string `json:"date"`
	Open  string `json:"open"`
	Close string `json:"close"`
}

// regularHours goes by Alpaca's calendar, which knows the half days.
func (d *Driver) regularHours(ctx context.Context) (func(start int64) bool, error) {
	sessions, err := d.calendar.Get(ctx, struct{}{}, func(ctx context.Context) (map[string]session, error) {
		query := url.Values{"start": {stamp(time.Unix(firstData, 0))}, "end": {stamp(d.now().AddDate(0, 0, 7))}}
		days, err := upstream.Get[[]session](ctx, d.trading, "/v2/calendar", query)
		if err == nil && len(days) == 0 {
			err = garbled("its calendar")
		}
		byDate := make(map[string]session, len(days))
		for _, day := range days {
			byDate[day.Date] = day
		}
		return byDate, err
	})
	return func(start int64) bool {
		date, clock, _ := strings.Cut(d.newYork.Format("2006-01-02 15:04", time.Unix(start, 0)), " ")
		return sessions[date].Open <= clock && clock < sessions[date].Close
	}, err
}
