package oanda

import (
	"context"
	"math"
	"net/url"
	"strconv"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const (
	// pageCandles leaves room for spare ones under OANDA's cap of 5000.
	pageCandles = 4900
	// nearNow is how many seconds our clock may run ahead. OANDA refuses a time in its future.
	nearNow = 5 * api.Minute
)

// natives leave out OANDA's weeks and months, which are summed from days.
var natives = func() (natives []remote.Native) {
	for name, seconds := range map[string]int64{
		"S5": 5, "S30": 30, "M1": api.Minute, "M5": 5 * api.Minute, "M15": 15 * api.Minute, "M30": 30 * api.Minute,
		"H1": api.Hour, "H4": 4 * api.Hour, "D": api.Day,
	} {
		natives = append(natives,
			remote.Native{Name: name, Timeframe: api.Timeframe{Seconds: seconds}, Count: pageCandles})
	}
	return natives
}()

type candle struct {
	Time     time.Time
	Complete bool
	Volume   float64
	Mid      *struct{ O, H, L, C api.Decimal }
}

// Bars are of middle prices, and their volume counts ticks.
func (b *Broker) Bars(ctx context.Context, query feed.Query) (feed.Series, error) {
	i, err := b.find(ctx, query.Symbol)
	if err != nil {
		return feed.Series{}, err
	}
	if query.RegularHoursOnly && i.Type == "CFD" {
		return feed.Series{},
			broker.Unsupported("OANDA does not mark the regular hours of %s; leave out regularHoursOnly", i.Name)
	}
	query.Symbol = i.Name
	now, incomplete := b.now(), int64(math.MaxInt64)
	history := remote.History{Service: service, Natives: natives, Calendar: calendar.Forex,
		Fetch: func(ctx context.Context, window remote.Window) (page remote.Page, err error) {
			candles, err := b.candles(ctx, i.Name, window, now)
			for _, c := range candles {
				if c.Mid == nil {
					return page, missingFieldError("a candle's prices")
				}
				if !c.Complete {
					incomplete = min(incomplete, c.Time.Unix())
				}
				page.Bars = append(page.Bars, indicators.Bar{
					Time: c.Time.Unix(), Volume: c.Volume,
					Open: c.Mid.O.InexactFloat64(), High: c.Mid.H.InexactFloat64(), Low: c.Mid.L.InexactFloat64(),
					Close: c.Mid.C.InexactFloat64(),
				})
			}
			return page, err
		}}
	series, err := history.Bars(ctx, query, now)
	// OANDA knows better than our clock whether a bar has ended.
	if series.Bars.Len() > 0 && incomplete < series.Closes {
		series.Forming = true
	}
	return series, err
}

// candles asks by count, as a span that holds too many is refused.
func (b *Broker) candles(ctx context.Context, name string, window remote.Window, now time.Time) ([]candle, error) {
	length := window.Native.Timeframe.Seconds
	query := url.Values{
		"granularity": {window.Native.Name}, "price": {"M"},
		"count":          {strconv.FormatInt(int64(window.Bars)+nearNow/length+1, 10)},
		"dailyAlignment": {"17"}, "alignmentTimezone": {"America/New_York"},
	}
	if window.To < now.Unix()-nearNow {
		query.Set("to", formatTime(time.Unix(window.To+1, 0)))
	}
	reply, err := httpclient.Get[struct {
		Candles []candle
	}](ctx, b.client, httpclient.Path("/v3/instruments/%s/candles", name), query)
	if err == nil && reply.Candles == nil {
		err = missingFieldError("candles")
	}
	return reply.Candles, err
}

func formatTime(at time.Time) string { return at.UTC().Format(time.RFC3339) }
