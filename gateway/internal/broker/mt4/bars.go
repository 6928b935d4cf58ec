package mt4

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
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
	var warnings []string
	now := d.now()
	history.Fetch = func(ctx context.Context, window remote.Window) (remote.Page, error) {
		page, err := d.loadedPage(ctx, query.Symbol, window, now.Unix())
		found = found || len(page.bars) > 0
		if page.none {
			absence, err = err, nil
		}
		if page.offPrice {
			warnings = append(warnings, "The newest bar of "+query.Symbol+" does not end at its current price. "+
				"MetaTrader 4 may still be loading later bars; if the market is open, ask again.")
		}
		return remote.Page{Bars: page.bars}, err
	}
	series, err := history.Bars(ctx, query, now)
	if err == nil && !found && absence != nil { // a closed market looks the same as history that has not loaded
		return feed.Series{}, absence
	}
	series.Warnings = slices.Concat(series.Warnings, warnings)
	return series, err
}

// barPage is one answer of the EA's.
type barPage struct {
	bars []indicators.Bar
	// none is as in session.bars.
	none bool
	// Newer bars are proved to exist if behind is set, and may exist if offPrice is.
	behind, offPrice bool
}

// loadedPage asks again while a page seems to end early, as a terminal gives what it has on disk while it updates.
func (d *Driver) loadedPage(ctx context.Context, symbol string, window remote.Window, now int64) (barPage, error) {
	const attempts, pollsPerPause = 4, 60
	for attempt := 1; ; attempt++ {
		page, err := inFeedSession(ctx, d, func(t *session) (barPage, error) { return t.page(symbol, window, now) })
		switch {
		case page.behind && attempt == attempts:
			return barPage{}, broker.Unavailable(service+" is still loading the newest %s bars of %s; try again",
				window.Native.Name, symbol)
		case !page.behind && !page.offPrice || attempt == attempts:
			return page, err
		}
		time.Sleep(pollsPerPause * d.poll)
	}
}

// page checks a page that should reach the present, but has no forming bar, against the last minute and the price.
func (t *session) page(symbol string, window remote.Window, now int64) (page barPage, err error) {
	page.bars, page.none, err = t.bars(symbol, window.Native.Name, window.From, window.To)
	if err != nil && !page.none || window.To < now {
		return page, err
	}
	newest := indicators.Bar{Time: window.From}
	for _, bar := range page.bars {
		if bar.Time >= newest.Time {
			newest = bar
		}
	}
	// A day on which the server's clock goes back has 25 hours, so its end is taken on that clock.
	zone := t.settings.Zone
	ends := zone.Unix(zone.Wall(newest.Time) + window.Native.Timeframe.Seconds)
	if ends > now {
		return page, err
	}
	minute, unread := t.lastMinute(symbol)
	page.behind = unread == nil && ends <= minute && minute <= now
	// The minutes may be out of date too. The price is not.
	if latest, unread := t.price(symbol); unread == nil && len(page.bars) > 0 {
		page.offPrice = !latest.Bid.Equal(decimal.NewFromFloat(newest.Close))
	}
	return page, err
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
			broker.Unavailable(service+" returned bars other than the %s of %s; no other program may use the Expert "+
				"Advisor", timeframe, symbol)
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
		err = broker.Unavailable(service+" has no recent bar of %s to timestamp its price", symbol)
	}
	return 0, err
}

// KeepsOwnHistory makes the driver a remote.Terminal.
func (*Driver) KeepsOwnHistory() {}
