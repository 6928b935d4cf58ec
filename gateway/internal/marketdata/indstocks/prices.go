package indstocks

import (
	"context"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/india"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// groupedNumber is a number that may come as text with commas, as in "5,82,909".
type groupedNumber struct{ api.Decimal }

func (g *groupedNumber) UnmarshalJSON(text []byte) (err error) {
	if digits := strings.NewReplacer(`"`, "", ",", "").Replace(string(text)); digits != "" && digits != "null" {
		g.Decimal, err = decimal.NewFromString(digits)
	}
	return err
}

type quote struct {
	Last          groupedNumber              `json:"live_price"`
	Open          groupedNumber              `json:"day_open"`
	High          groupedNumber              `json:"day_high"`
	Low           groupedNumber              `json:"day_low"`
	PreviousClose groupedNumber              `json:"prev_close"`
	Volume        groupedNumber              `json:"volume"`
	Book          map[string]json.RawMessage `json:"market_depth"`
}

type level struct {
	Buy, Sell struct{ Price groupedNumber }
}

// best reads the top of the book, which may be nested once more under the scrip's code.
func (q quote) best(code string) (level, error) {
	var book struct{ Depth [1]level }
	var err error
	if nested, ok := q.Book[code]; ok {
		err = json.Unmarshal(nested, &book)
	} else if depth, ok := q.Book["depth"]; ok {
		err = json.Unmarshal(depth, &book.Depth)
	}
	return book.Depth[0], err
}

// Quote is dated by the start of the last minute that has a bar, since the service gives it no time.
func (f *Feed) Quote(ctx context.Context, symbol string) (api.Quote, error) {
	s, err := f.find(ctx, symbol)
	if err != nil {
		return api.Quote{}, err
	}
	now := f.now().Unix()
	recent, err := f.fetchBars(ctx, s, remote.Window{Native: natives[0], From: now - natives[0].Span, To: now})
	if err != nil {
		return api.Quote{}, err
	}
	var traded int64
	for _, bar := range recent.Bars {
		if bar.Time <= now {
			traded = max(traded, bar.Time)
		}
	}
	q, err := dataFor[quote](ctx, f, s,
		httpclient.Request{Path: "/market/quotes/full", Query: url.Values{}, Class: quoteClass})
	if err != nil {
		return api.Quote{}, err
	}
	top, err := q.best(s.code)
	if err != nil {
		return api.Quote{}, api.Errorf(api.FeedUnavailable, "INDstocks sent a bid and ask for %s that cannot be read",
			s.symbol)
	}
	if traded == 0 || !q.Last.IsPositive() {
		return api.Quote{}, api.Errorf(api.FeedUnavailable, "INDstocks has no price for %s from the last week",
			s.symbol)
	}
	return india.Prices{
		Last: q.Last.Decimal, Bid: top.Buy.Price.Decimal, Ask: top.Sell.Price.Decimal, Volume: q.Volume.Decimal,
		Open: q.Open.Decimal, High: q.High.Decimal, Low: q.Low.Decimal, PreviousClose: q.PreviousClose.Decimal,
	}.Quote(s.symbol, feedName, time.Unix(traded, 0)), nil
}

// minutes stays an hour inside the service's window, as it cuts a longer one without saying so.
func minutes(count, days int64) remote.Native {
	return remote.Native{Timeframe: api.Timeframe{Seconds: count * api.Minute}, Name: strconv.FormatInt(count, 10) +
		"minute", Span: days*api.Day - api.Hour}
}

// natives are those that Kite has too, so that both give the same bars.
var natives = []remote.Native{
	minutes(1, 7), minutes(3, 7), minutes(5, 7), minutes(10, 7), minutes(15, 7), minutes(30, 7), minutes(60, 14),
	{Timeframe: api.Timeframe{Seconds: api.Day}, Name: "1day", Span: 360 * api.Day},
}

// Bars answers a query. The service's bars have no extended hours to leave out.
func (f *Feed) Bars(ctx context.Context, query feed.Query) (feed.Series, error) {
	s, err := f.find(ctx, query.Symbol)
	if err != nil {
		return feed.Series{}, err
	}
	query.Symbol = s.symbol
	fetch := func(ctx context.Context, window remote.Window) (remote.Page, error) {
		return f.fetchBars(ctx, s, window)
	}
	history := remote.History{Service: "INDstocks", Natives: natives, Fetch: fetch, Calendar: calendar.XNSE}
	return india.Bars(ctx, history, query, f.now())
}

// fetchBars asks in milliseconds, with the end left out. Bars come in seconds.
func (f *Feed) fetchBars(ctx context.Context, s scrip, window remote.Window) (page remote.Page, err error) {
	millis := func(unix int64) []string { return []string{strconv.FormatInt(unix*1000, 10)} }
	data, err := dataFor[struct {
		Candles []struct {
			TS         int64
			O, H, L, C *float64
			V          float64
		}
	}](ctx, f, s, httpclient.Request{
		Path:  httpclient.Path("/market/historical/%s", window.Native.Name),
		Query: url.Values{"start_time": millis(window.From), "end_time": millis(window.To + 1)},
	})
	for _, c := range data.Candles {
		if c.O == nil || c.H == nil || c.L == nil || c.C == nil {
			return page, api.Errorf(api.FeedUnavailable, "INDstocks sent a bar of %s that lacks a price", s.symbol)
		}
		page.Bars = append(page.Bars,
			indicators.Bar{Time: c.TS, Open: *c.O, High: *c.H, Low: *c.L, Close: *c.C, Volume: c.V})
	}
	return page, err
}
