// Package yahoo reads quotes and bars from Yahoo Finance's unofficial chart API.
package yahoo

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/upstream"
)

const (
	defaultURL = "https://query2.finance.yahoo.com"
	// Yahoo publishes no quota, so these are our own.
	defaultRate = 200
	coolDown    = time.Minute
	freshness   = 15 * time.Second
)

// Settings are the feed's keys in the config.
type Settings struct {
	URL               string `config:"url"`
	UserAgent         string `config:"userAgent"`
	RequestsPerMinute int    `config:"requestsPerMinute"`
}

// Feed is an remote.Source.
type Feed struct {
	client *httpclient.Client
	now    func() time.Time
	// served is set once Yahoo has answered with data, and limited once it has answered 429.
	served, limited atomic.Bool
}

// New makes no connection.
func New(settings Settings, env upstream.Env) (*Feed, error) {
	client, err := httpclient.New(httpclient.Service{
		Name: "Yahoo", URL: cmp.Or(settings.URL, defaultURL), CoolDown: coolDown, Explain: explain,
		Recording: env.Recording,
		Header: map[string]string{"User-Agent": cmp.Or(settings.UserAgent,
			"tickside/"+api.Version+" (+https://github.com/tickside/tickside)")},
		Limits: map[httpclient.Class]httpclient.Limit{
			"": {Count: cmp.Or(settings.RequestsPerMinute, defaultRate), Per: time.Minute},
		},
		Renew: "none are needed, so try another userAgent in the config",
	})
	return &Feed{client: client, now: env.Now}, err
}

// get explains a 429 that comes before any success, as Yahoo also gives one to a client that it blocks.
func get[Out any](ctx context.Context, f *Feed, path string, query url.Values) (out Out, err error) {
	reply, err := f.client.Read(ctx, httpclient.Request{Path: path, Query: query}, &out)
	switch reply.Status {
	case http.StatusTooManyRequests:
		f.limited.Store(true)
	case http.StatusOK:
		f.served.Store(true)
	}
	if api.HasCode(err, api.BrokerUnavailable) && f.limited.Load() && !f.served.Load() {
		err = api.Errorf(api.BrokerUnavailable, "%s. No request has succeeded yet, so Yahoo may be blocking this "+
			"client: if waiting does not help, try another userAgent in the config, or another feed",
			api.AsError(err).Message)
	}
	return out, err
}

// explain classifies an error by its description, as the statuses are not documented.
func explain(reply httpclient.Reply) *httpclient.Fault {
	var body map[string]struct{ Error *struct{ Description string } }
	if json.Unmarshal(reply.Body, &body) != nil {
		return nil
	}
	reported := cmp.Or(body["chart"].Error, body["finance"].Error)
	if reported == nil {
		return nil
	}
	fault := &httpclient.Fault{Reason: reported.Description}
	switch says := func(text string) bool { return strings.Contains(reported.Description, text) }; {
	case says("must be within the last"):
		fault.Code = api.Unsupported
	case says("Data doesn't exist"): // in that window
		fault.Code = api.NotFound
	case says("No data found"):
		fault.Code = api.UnknownSymbol
	case reply.Status < 500 && reply.Status != 429:
		fault.Code = api.BrokerUnavailable
	}
	return fault
}

// Sample is a symbol that is always listed.
func (*Feed) Sample() string { return "AAPL" }

// Freshness is long, as Yahoo is quick to answer 429.
func (*Feed) Freshness() time.Duration { return freshness }

// Symbols is empty: Yahoo has no list.
func (*Feed) Symbols(context.Context) ([]feed.Listing, error) { return nil, nil }

// Search finds symbols by symbol or name.
func (f *Feed) Search(ctx context.Context, text string) ([]feed.Listing, error) {
	found, err := get[struct{ Quotes []struct{ Symbol string } }](ctx, f, "/v1/finance/search",
		url.Values{"q": {text}, "quotesCount": {"20"}, "newsCount": {"0"}})
	var listings []feed.Listing
	for _, quote := range found.Quotes {
		if symbolForm.MatchString(quote.Symbol) {
			listings = append(listings, feed.Listing{Symbol: quote.Symbol})
		}
	}
	return listings, err
}

var (
	symbolForm = regexp.MustCompile(`^\^?[A-Z0-9][A-Z0-9.=&-]{0,40}$`)
	// exchangePair is how a crypto exchange spells a pair. Yahoo writes BTC-USD.
	exchangePair = regexp.MustCompile(`^[A-Z0-9]{2,}(USDT|USDC|FDUSD)$`)
)

// chart fails with api.NotFound if Yahoo has the symbol, but nothing in the window.
func (f *Feed) chart(ctx context.Context, symbol string, query url.Values) (*chart, error) {
	symbol = strings.ToUpper(symbol)
	unknown := api.Errorf(api.UnknownSymbol, "Yahoo has no %q", symbol)
	if !symbolForm.MatchString(symbol) || exchangePair.MatchString(symbol) {
		return nil, unknown
	}
	reply, err := get[struct{ Chart struct{ Result []*chart } }](ctx, f,
		httpclient.Path("/v8/finance/chart/%s", symbol), query)
	if err != nil {
		return nil, err
	}
	if len(reply.Chart.Result) != 1 || reply.Chart.Result[0] == nil {
		return nil, unreadable("has no chart")
	}
	c := reply.Chart.Result[0]
	if c.Meta.Currency == "" && c.Meta.RegularMarketPrice == nil && len(c.Timestamp) == 0 {
		return nil, unknown // delisted
	}
	return c, c.check(query.Get("interval"))
}

// today asks for one day, so that the close before the chart is the previous day's.
func (f *Feed) today(ctx context.Context, symbol string) (*chart, error) {
	return f.chart(ctx, symbol, url.Values{"range": {"1d"}, "interval": {"1d"}})
}

// Quote is the last trade of regular hours. Yahoo gives no bid or ask, so they are that price too.
func (f *Feed) Quote(ctx context.Context, symbol string) (api.Quote, error) {
	c, err := f.today(ctx, symbol)
	if err != nil {
		return api.Quote{}, err
	}
	meta := &c.Meta
	if meta.RegularMarketPrice == nil || meta.RegularMarketPrice.IsZero() || meta.RegularMarketTime == 0 {
		return api.Quote{}, unreadable("has no price")
	}
	last := *c.money(meta.RegularMarketPrice)
	quote := api.Quote{
		Symbol: meta.Symbol, Timestamp: time.Unix(meta.RegularMarketTime, 0).UTC(), Last: last, Bid: last, Ask: last,
		High: c.dayPrice(meta.RegularMarketDayHigh), Low: c.dayPrice(meta.RegularMarketDayLow),
		Volume: meta.RegularMarketVolume,
	}
	previous, day, seen := c.money(meta.ChartPreviousClose), c.date(meta.RegularMarketTime), false
	if previous != nil {
		// Yahoo's mistake is to give pounds for pence, so the smaller of the two is wrong.
		switch meta.unitsApart(last.InexactFloat64(), previous.InexactFloat64()) {
		case -1:
			return api.Quote{},
				unreadable("has a price in another unit than the previous close, such as pounds for pence")
		case +1:
			previous = nil
		}
	}
	for _, bar := range c.days() {
		if bar.Time < day {
			previous = new(decimal.NewFromFloat(bar.Close))
		} else if bar.Time == day {
			quote.Open, seen = new(decimal.NewFromFloat(bar.Open)), true
		}
	}
	if seen && previous != nil {
		quote.Change = new(last.Sub(*previous))
	}
	return quote, nil
}

// dayPrice is nil for a high or low that is 0, or in another unit than the last price.
func (c *chart) dayPrice(price *api.Decimal) *api.Decimal {
	if price == nil || price.IsZero() ||
		c.Meta.unitsApart(price.InexactFloat64(), c.Meta.RegularMarketPrice.InexactFloat64()) != 0 {
		return nil
	}
	return c.money(price)
}

// Instrument gives terms that are fit for paper trading. Yahoo has none but the currency and the decimals.
func (f *Feed) Instrument(ctx context.Context, symbol string) (api.Instrument, error) {
	c, err := f.today(ctx, symbol)
	if err != nil {
		return api.Instrument{}, err
	}
	meta, one := &c.Meta, decimal.NewFromInt(1)
	currency, shift := meta.unit()
	terms := api.Instrument{
		Symbol: meta.Symbol, Description: httpclient.Redact(cmp.Or(meta.LongName, meta.ShortName)),
		AssetClass: api.Stock, Currency: currency,
		Tick: decimal.New(1, shift-min(max(meta.PriceHint, 2), 12)), Step: one, LotSize: one, Leverage: one,
		Hours: c.hours(), MarketHours: meta.calendar().Description(),
	}
	terms.Pip = terms.Tick
	if shift != 0 {
		terms.Description += " (priced here in " + currency + ", not " + meta.Currency + ")"
	}
	switch meta.InstrumentType {
	case "CURRENCY":
		terms.AssetClass, terms.BaseCurrency, terms.Hours = api.Forex, "USD", "24/5" // JPY=X is the dollar in yen
		if pair := strings.TrimSuffix(meta.Symbol, "=X"); len(pair) == 6 {
			terms.BaseCurrency = pair[:3]
		}
		terms.Pip = decimal.New(1, -4)
		if currency == "JPY" {
			terms.Pip = decimal.New(1, -2)
		}
		terms.Tick = decimal.Min(terms.Tick, terms.Pip.Shift(-1))
		terms.LotSize, terms.Leverage = decimal.NewFromInt(100_000), decimal.NewFromInt(30)
	case "CRYPTOCURRENCY":
		terms.AssetClass, terms.Step, terms.Hours = api.Crypto, decimal.New(1, -8), "24/7"
	case "FUTURE":
		// A lot would be a contract, whose size Yahoo does not give.
		terms.AssetClass, terms.LotSize = api.Commodity, decimal.Zero
	case "OPTION":
		terms.LotSize = decimal.Zero
	}
	terms.MinQuantity = terms.Step
	return terms, nil
}
