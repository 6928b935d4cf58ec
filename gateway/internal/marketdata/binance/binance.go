// Package binance reads Binance's public spot market data.
package binance

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const (
	defaultURL = "https://data-api.binance.vision"
	// defaultWeight is half of what Binance allows an address in a minute, as other programs may share it.
	defaultWeight = 3000
	// shortestBan is the pause after a 403, 429 or 418 that names none.
	shortestBan = 2 * time.Minute

	codeRateLimit, codeIllegalCharacters, codeBadSymbol = -1003, -1100, -1121
)

// Settings are the feed's keys in the config.
type Settings struct {
	URL             string `config:"url"`
	WeightPerMinute int    `config:"weightPerMinute"`
}

// Feed is an remote.Source.
type Feed struct {
	client *httpclient.Client
	now    func() time.Time
	// skew is how far Binance's clock is ahead of ours.
	skew    cache.Cache[struct{}, time.Duration]
	symbols cache.Cache[struct{}, []feed.Listing]
}

// New makes no connection.
func New(settings Settings, env upstream.Env) (*Feed, error) {
	client, err := httpclient.New(httpclient.Service{
		Name: "Binance", URL: cmp.Or(settings.URL, defaultURL), CoolDown: shortestBan, Explain: explain,
		Recording: env.Recording,
		Limits: map[httpclient.Class]httpclient.Limit{
			"": {Count: cmp.Or(settings.WeightPerMinute, defaultWeight), Per: time.Minute},
		},
	})
	f := &Feed{client: client, now: env.Now}
	f.skew.TTL, f.skew.Stable = 10*time.Minute, true
	f.symbols.TTL, f.symbols.Stable = time.Hour, true
	return f, err
}

func explain(reply httpclient.Reply) *httpclient.Fault {
	if reply.Status == http.StatusOK {
		return nil
	}
	var body struct {
		Code int
		Msg  string
	}
	recognised := json.Unmarshal(reply.Body, &body) == nil && body.Msg != ""
	switch {
	case reply.Status == http.StatusTeapot || body.Code == codeRateLimit:
		return &httpclient.Fault{Code: api.RateLimited, Reason: body.Msg}
	case reply.Status == http.StatusForbidden:
		return &httpclient.Fault{Code: api.RateLimited, Reason: "its firewall refused the request"}
	case reply.Status == http.StatusUnavailableForLegalReasons:
		return &httpclient.Fault{
			Reason: "it does not serve this region; set the feed's url to one that does. " + body.Msg,
		}
	case body.Code == codeBadSymbol || body.Code == codeIllegalCharacters && strings.Contains(body.Msg, "'symbol'"):
		return &httpclient.Fault{Code: api.UnknownSymbol, Reason: body.Msg}
	case recognised:
		return &httpclient.Fault{Reason: body.Msg}
	}
	return nil
}

func get[Out any](ctx context.Context, f *Feed, route string, weight int, query url.Values) (out Out, err error) {
	_, err = f.client.Read(ctx, httpclient.Request{Path: "/api/v3/" + route, Weight: weight, Query: query}, &out)
	return out, err
}

// symbolForm allows any script: some pairs are named in Chinese.
var symbolForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\p{L}\p{N}]{2,50}$`) })

func normaliseSymbol(symbol string) (string, error) {
	if !symbolForm().MatchString(symbol) {
		return "", api.Errorf(api.UnknownSymbol, "Binance has no %q; it writes pairs like BTCUSDT", symbol)
	}
	return strings.ToUpper(symbol), nil
}

// Sample is a symbol that is always listed.
func (*Feed) Sample() string { return "BTCUSDT" }

type bookTicker struct {
	Symbol             string
	BidPrice, AskPrice api.Decimal
}

// trading is false for a halted or dead pair, which stays listed with prices of 0.
func (b bookTicker) trading() bool { return b.BidPrice.IsPositive() && b.AskPrice.IsPositive() }

// Symbols lists the pairs that are trading. The order books say so in far fewer bytes than exchangeInfo.
func (f *Feed) Symbols(ctx context.Context) ([]feed.Listing, error) {
	return f.symbols.Get(ctx, struct{}{}, func(ctx context.Context) (listings []feed.Listing, err error) {
		books, err := get[[]bookTicker](ctx, f, "ticker/bookTicker", 4, nil)
		for _, b := range books {
			if b.trading() && symbolForm().MatchString(b.Symbol) {
				listings = append(listings, feed.Listing{Symbol: b.Symbol})
			}
		}
		return listings, err
	})
}

func (f *Feed) book(ctx context.Context, symbol string) (bookTicker, error) {
	b, err := get[bookTicker](ctx, f, "ticker/bookTicker", 2, url.Values{"symbol": {symbol}})
	if err == nil && b.Symbol != symbol {
		err = api.Errorf(api.FeedUnavailable, "Binance's reply is not about %s", symbol)
	}
	return b, err
}

// Quote has the best bid and ask, timed when they were asked for, and the UTC day's trades.
func (f *Feed) Quote(ctx context.Context, symbol string) (api.Quote, error) {
	symbol, err := normaliseSymbol(symbol)
	if err != nil {
		return api.Quote{}, err
	}
	asked := f.now()
	best, err := f.book(ctx, symbol)
	if err != nil {
		return api.Quote{}, err
	}
	if !best.trading() {
		return api.Quote{}, api.Errorf(api.BadData, "Binance has no bid or no ask for %s; it may be halted or delisted",
			symbol)
	}
	days, err := get[[]kline](ctx, f, "klines", 2, url.Values{"symbol": {symbol}, "interval": {"1d"}, "limit": {"2"}})
	if err != nil {
		return api.Quote{}, err
	}
	if len(days) == 0 {
		return api.Quote{}, api.Errorf(api.BadData, "Binance has no trade in %s yet", symbol)
	}
	day := days[len(days)-1]
	quote := api.Quote{
		Symbol: symbol, Timestamp: asked.UTC().Truncate(time.Second), Last: day.close, Bid: best.BidPrice,
		Ask:  best.AskPrice,
		Open: &day.open, High: &day.high, Low: &day.low, Volume: &day.volume,
	}
	if len(days) > 1 {
		quote.Change = new(day.close.Sub(days[len(days)-2].close))
	}
	return quote, nil
}

type pair struct {
	Symbol, Status, BaseAsset, QuoteAsset string
	Filters                               []struct {
		FilterType                              string
		TickSize, StepSize, MinQty, MinNotional api.Decimal
	}
}

// Instrument reads a pair's filters. The smallest order is the larger of its least quantity and,
// at today's bid, its least value.
func (f *Feed) Instrument(ctx context.Context, symbol string) (api.Instrument, error) {
	symbol, err := normaliseSymbol(symbol)
	if err != nil {
		return api.Instrument{}, err
	}
	info, err := get[struct{ Symbols []pair }](ctx, f, "exchangeInfo", 20,
		url.Values{"symbol": {symbol}, "showPermissionSets": {"false"}})
	if err != nil {
		return api.Instrument{}, err
	}
	for _, listed := range info.Symbols {
		if listed.Symbol == symbol {
			best, err := f.book(ctx, symbol)
			return listed.terms(best.BidPrice), err
		}
	}
	return api.Instrument{}, api.Errorf(api.FeedUnavailable, "Binance's reply is not about %s", symbol)
}

func (p pair) terms(bid api.Decimal) api.Instrument {
	// A filter that is missing or 0 leaves only the 8 decimals that Binance prints.
	finest, one := decimal.New(1, -8), decimal.NewFromInt(1)
	terms := api.Instrument{
		Symbol: p.Symbol, Description: httpclient.Redact(p.BaseAsset + "/" + p.QuoteAsset + " spot"),
		AssetClass: api.Crypto,
		Currency:   p.QuoteAsset, BaseCurrency: p.BaseAsset, Tick: finest, Step: finest, LotSize: one, Leverage: one,
		Hours: "24/7", MarketHours: calendar.Always.Description(),
	}
	if p.Status != "TRADING" {
		terms.Hours = httpclient.Redact("not trading: " + p.Status)
	}
	var leastValue api.Decimal
	for _, filter := range p.Filters {
		switch filter.FilterType {
		case "PRICE_FILTER":
			terms.Tick = decimal.Max(filter.TickSize, finest)
		case "LOT_SIZE":
			terms.Step, terms.MinQuantity = decimal.Max(filter.StepSize, finest), filter.MinQty
		case "NOTIONAL", "MIN_NOTIONAL":
			leastValue = decimal.Max(leastValue, filter.MinNotional)
		}
	}
	terms.Pip, terms.MinQuantity = terms.Tick, decimal.Max(terms.MinQuantity, terms.Step)
	if bid.IsPositive() {
		terms.MinQuantity = decimal.Max(terms.MinQuantity, leastValue.Div(bid.Mul(terms.Step)).Ceil().Mul(terms.Step))
	}
	return terms
}
