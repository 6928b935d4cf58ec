// Package indstocks is a feed of Indian shares and indices, spelt as at Kite so that it can stand in for it.
package indstocks

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/india"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/platform/spelling"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const (
	feedName   = "indstocks"
	defaultURL = "https://api.indstocks.com"

	quoteClass httpclient.Class = "quotes"
)

// Settings are the feed's keys in the config file.
type Settings struct {
	URL string `config:"url"`
	upstream.DailyToken
	// Unpaced turns off the rate limits, for tests.
	Unpaced bool
}

// Feed gives quotes and bars.
type Feed struct {
	client *httpclient.Client
	now    func() time.Time
	lists  cache.Cache[string, map[string]scrip]
}

// New makes no connection.
func New(settings Settings, env upstream.Env) (*Feed, error) {
	if err := settings.Check(); err != nil {
		return nil, err
	}
	service := httpclient.Service{
		Name: "INDstocks", Domain: "indstocks.com", URL: cmp.Or(settings.URL, defaultURL), Explain: explain,
		Renew: "a token lasts 24 hours. Make a new one in the INDstocks dashboard, and " + settings.HowToReplace(),
		Credentials: func() (map[string]string, error) {
			token, err := settings.Current()
			return map[string]string{"Authorization": token}, err
		},
	}
	if !settings.Unpaced {
		service.Limits = map[httpclient.Class]httpclient.Limit{
			"": {Count: 5, Per: time.Second}, quoteClass: {Count: 5, Per: time.Second},
		}
	}
	service.Recording = env.Recording
	f := &Feed{now: env.Now}
	f.lists.TTL, f.lists.Stable = 6*time.Hour, true
	var err error
	f.client, err = httpclient.New(service)
	return f, err
}

// explain reads each of the service's shapes of error.
func explain(reply httpclient.Reply) *httpclient.Fault {
	var body struct {
		Status  string `json:"status"`
		Success *bool  `json:"success"`
		Message string `json:"message"`
		Error   string `json:"error"`
		Type    string `json:"error_type"`
	}
	_ = json.Unmarshal(reply.Body, &body) // what is not JSON leaves it empty
	failed := body.Status == "error" || body.Success != nil && !*body.Success ||
		reply.Status >= http.StatusBadRequest && body.Message != ""
	if !failed {
		return nil
	}
	fault := &httpclient.Fault{Reason: cmp.Or(body.Message, body.Error)}
	if body.Type == "TokenException" || reply.Status == http.StatusForbidden {
		fault.Code = api.Unauthorized
	}
	return fault
}

// dataFor reads the part of a reply that is about one scrip. Scrips are asked for
// singly, as one that cannot be quoted fails a whole batch.
func dataFor[Data any](ctx context.Context, f *Feed, s scrip, request httpclient.Request) (data Data, err error) {
	var reply struct {
		Data map[string]Data `json:"data"`
	}
	request.Query.Set("scrip-codes", s.code)
	_, err = f.client.Read(ctx, request, &reply)
	if err != nil {
		return data, err
	}
	data, ok := reply.Data[s.code]
	if !ok {
		err = api.Errorf(api.FeedUnavailable, "INDstocks sent nothing for %s", s.symbol)
	}
	return data, err
}

type scrip struct {
	symbol, code, description string
	class                     api.AssetClass
	lot                       api.Decimal
}

// kiteNames are the indices that Kite spells otherwise, ignoring case.
var kiteNames = map[string]string{
	"BANK NIFTY": "NIFTY BANK", "NIFTY FINANCIAL": "NIFTY FIN SERVICE", "NIFTY MIDCAP SEL": "NIFTY MID SELECT",
}

var sources = []string{"equity", "index"}

// list returns the scrips of one source, by symbol.
func (f *Feed) list(ctx context.Context, source string) (map[string]scrip, error) {
	return f.lists.Get(ctx, source, func(ctx context.Context) (map[string]scrip, error) {
		reply, err := f.client.Read(ctx, httpclient.Request{
			Path: "/market/instruments", Query: url.Values{"source": {source}}, MaxBytes: 64 << 20,
		}, nil)
		if err != nil {
			return nil, err
		}
		list := map[string]scrip{}
		err = india.EachRow(reply.Body, []string{"EXCH", "SEGMENT", "SECURITY_ID"}, func(cell func(string) string) {
			exchange, name, id := cell("EXCH"), strings.ToUpper(cell("TRADING_SYMBOL")), cell("SECURITY_ID")
			s := scrip{code: exchange + "_" + id, description: httpclient.Redact(cell("SYMBOL_NAME")), class: api.Stock}
			s.lot, _ = decimal.NewFromString(cell("LOT_UNITS")) // 0 is unknown
			switch series := cell("SERIES"); {
			case source == "index":
				name = strings.ToUpper(cell("SEGMENT"))
				name, s.code, s.class = cmp.Or(kiteNames[name], name), strings.TrimSuffix(exchange, "SE")+"IDX_"+id,
					api.Index
			case exchange == "NSE" && name != "" && series != "" && series != "EQ": // a company's bonds share its name
				name = strings.TrimSuffix(name, "-"+series) + "-" + series
			}
			s.symbol = exchange + ":" + name
			if name != "" && id != "" {
				list[s.symbol] = s
			}
		})
		if err != nil {
			return nil, api.Errorf(api.FeedUnavailable, "INDstocks' list of instruments cannot be read: %v", err)
		}
		return list, nil
	})
}

func (f *Feed) find(ctx context.Context, symbol string) (scrip, error) {
	exchange, name, err := india.Split(symbol, "NSE", "BSE")
	if err != nil {
		return scrip{}, err
	}
	var near []string
	for _, source := range sources {
		list, err := f.list(ctx, source)
		if found, ok := list[exchange+":"+name]; ok || err != nil {
			return found, err
		}
		near = spelling.NearSymbols(exchange+":"+name, slices.AppendSeq(near, maps.Keys(list)))
	}
	return scrip{}, api.Errorf(api.UnknownSymbol, "INDstocks does not list %q", api.Excerpt(symbol)).Suggesting(near)
}

// Sample is a symbol that always has a price.
func (*Feed) Sample() string { return "NSE:INFY" }

// Symbols lists shares, then indices.
func (f *Feed) Symbols(ctx context.Context) (listings []feed.Listing, err error) {
	for _, source := range sources {
		list, err := f.list(ctx, source)
		if err != nil {
			return nil, err
		}
		for _, symbol := range slices.Sorted(maps.Keys(list)) {
			listings = append(listings, feed.Listing{Symbol: symbol})
		}
	}
	return listings, nil
}

// Instrument gives a paisa as the tick, of which every price is a multiple: the unit of the
// list's own is not documented.
func (f *Feed) Instrument(ctx context.Context, symbol string) (api.Instrument, error) {
	s, err := f.find(ctx, symbol)
	return api.Instrument{
		Symbol: s.symbol, Description: s.description, AssetClass: s.class, Currency: india.Currency,
		Tick: decimal.New(1, -2),
		Step: s.lot, MinQuantity: s.lot, LotSize: s.lot, Leverage: decimal.NewFromInt(1), Hours: india.Hours,
		MarketHours: calendar.XNSE.Description(), Source: feedName,
	}, err
}
