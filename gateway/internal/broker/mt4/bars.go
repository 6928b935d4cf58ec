package mt4

import (
	"context"
	"math"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/indicators"
)

const (
	// pageBars is ten days of minutes. The EA does nothing else while it writes them.
	pageBars = 14_400
	// clockSlack is how far this machine's clock may be behind the broker's.
	clockSlack = 10 * api.Minute
)

type candle struct {
	Open   float64 `json:"open"`
	High   float64 `json:"high"`
	Low    float64 `json:"low"`
	Close  float64 `json:"close"`
	Volume float64 `json:"tick_volume"`
}

// Bars are of the bid, with tick counts for volume. Each page is a session of its own, so orders pass between them.
func (d *Driver) Bars(ctx context.Context, query feed.Query) (feed.Series, error) {
	instrument, err := d.instrument(query.Symbol)
	if err != nil {
		return feed.Series{}, err
	}
	if query.RegularHoursOnly {
		return feed.Series{}, api.Errorf(api.Unsupported,
			"%s does not say which hours are regular; leave out regularHoursOnly", service).At("regularHoursOnly")
	}
	query.Symbol = instrument.Symbol
	history := remote.History{
		Service: service, Natives: metatrader.MT4.Natives(query.Timeframe),
		Calendar: metatrader.BarCalendar(instrument.AssetClass, query.Timeframe),
	}
	for i, native := range history.Natives {
		history.Natives[i].Span = pageBars * native.Timeframe.Seconds
	}
	var found bool
	var absence error
	history.Fetch = func(ctx context.Context, window remote.Window) (remote.Page, error) {
		return inFeedSession(ctx, d, func(t *session) (remote.Page, error) {
			bars, none, err := t.bars(query.Symbol, window.Native.Name, window.From, window.To)
			found = found || len(bars) > 0
			if none {
				absence, err = err, nil
			}
			return remote.Page{Bars: bars}, err
		})
	}
	series, err := history.Bars(ctx, query, d.now())
	if err == nil && !found && absence != nil { // a closed market looks the same as history that has not loaded
		return feed.Series{}, absence
	}
	return series, err
}

// bars returns those that start in from..to, in UTC and in no order. The EA
// reports a range without any as an error, for which none is set.
func (t *session) bars(symbol, timeframe string, from, to int64) (bars []indicators.Bar, none bool, err error) {
	var file map[string]map[serverTime]candle
	zone := t.settings.Zone
	reply, err := t.fetch(getBars, barsFile, &file, symbol, timeframe, zone.Wall(from), zone.Wall(to))
	if err != nil {
		const noHistoryData = "ErrorCode: 4073"
		return nil, reply.cause() == "no error" || reply.cause() == noHistoryData, err
	}
	candles, ok := file[symbol+"_"+timeframe]
	if !ok {
		return nil, false,
			broker.Unavailable(service+" wrote other bars than the %s of %s; no other program may use the "+
				"Expert Advisor", timeframe, symbol)
	}
	for start, c := range candles {
		bars = append(bars, indicators.Bar{
			Time: t.utc(start), Open: c.Open, High: c.High, Low: c.Low, Close: c.Close, Volume: c.Volume,
		})
	}
	return bars, false, nil
}

// lastMinute is the start of a symbol's newest one-minute bar. It looks past now, where only a wrong time zone puts
// one.
func (t *session) lastMinute(symbol string) (start int64, err error) {
	now := t.now().Unix()
	for _, reach := range []int64{10 * api.Minute, pageBars * api.Minute} {
		var bars []indicators.Bar
		bars, _, err = t.bars(symbol, "M1", now-reach, now+api.Day)
		if len(bars) == 0 {
			continue
		}
		start = math.MinInt64
		for _, bar := range bars {
			start = max(start, bar.Time)
		}
		if start > now+clockSlack {
			return 0, api.Errorf(api.BadData,
				"%s has a bar %d minutes in the future; correct the account's timezone in the config", service,
				(start-now)/api.Minute)
		}
		return start, nil
	}
	if err == nil {
		err = broker.Unavailable(service+" has no recent bar of %s by which to date its price", symbol)
	}
	return 0, err
}

// KeepsOwnHistory makes the driver a remote.Terminal.
func (*Driver) KeepsOwnHistory() {}
