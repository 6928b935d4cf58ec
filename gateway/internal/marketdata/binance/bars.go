package binance

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// pageBars is spot's limit; 1500 is that of futures.
const pageBars = 1000

// natives leaves out 3d, whose days Binance may group otherwise than we do.
var natives = func() (all []remote.Native) {
	for name := range strings.FieldsSeq("1s 1m 3m 5m 15m 30m 1h 2h 4h 6h 8h 12h 1d 1w 1M") {
		timeframe, _ := api.ParseTimeframe(name)
		all = append(all, remote.Native{Timeframe: timeframe, Name: name, Count: pageBars})
	}
	return all
}()

// kline is a bar, which Binance sends as an array.
type kline struct {
	openMillis                     int64
	open, high, low, close, volume api.Decimal
}

func (k *kline) UnmarshalJSON(text []byte) error {
	k.openMillis = -1
	var closeMillis *int64
	if err := json.Unmarshal(text,
		&[...]any{&k.openMillis, &k.open, &k.high, &k.low, &k.close, &k.volume, &closeMillis}); err != nil {
		return err
	}
	if k.openMillis < 0 || closeMillis == nil || !k.open.IsPositive() || !k.high.IsPositive() || !k.low.IsPositive() ||
		!k.close.IsPositive() {
		return errors.New("a bar lacks its time or a price")
	}
	return nil
}

// Bars answers for any timeframe. The market never closes, so all hours are regular.
func (f *Feed) Bars(ctx context.Context, query feed.Query) (series feed.Series, err error) {
	query.Symbol, err = normaliseSymbol(query.Symbol)
	if err != nil {
		return series, err
	}
	now, err := f.serverTime(ctx)
	if err != nil {
		return series, err
	}
	fetch := func(ctx context.Context, window remote.Window) (remote.Page, error) {
		// With a startTime too, Binance would give the oldest bars of the window.
		rows, err := get[[]kline](ctx, f, "klines", 2, url.Values{
			"symbol": {query.Symbol}, "interval": {window.Native.Name},
			"endTime": {strconv.FormatInt(window.To*1000+999, 10)}, "limit": {strconv.Itoa(window.Bars)},
		})
		page := remote.Page{Oldest: len(rows) == 0 || rows[0].openMillis/1000 <= window.From}
		for _, k := range rows {
			page.Bars = append(page.Bars, indicators.Bar{
				Time: k.openMillis / 1000, Open: k.open.InexactFloat64(), High: k.high.InexactFloat64(),
				Low:   k.low.InexactFloat64(),
				Close: k.close.InexactFloat64(), Volume: k.volume.InexactFloat64(),
			})
		}
		return page, err
	}
	history := remote.History{Service: "Binance", Natives: natives, Fetch: fetch, Calendar: calendar.Always}
	return history.Bars(ctx, query, now)
}

// serverTime is no later than Binance's clock, so that a host whose clock is fast does not
// mistake an unfinished bar for a closed one.
func (f *Feed) serverTime(ctx context.Context) (time.Time, error) {
	skew, err := f.skew.Get(ctx, struct{}{}, func(ctx context.Context) (time.Duration, error) {
		reply, err := get[struct{ ServerTime int64 }](ctx, f, "time", 1, nil)
		if err == nil && reply.ServerTime <= 0 {
			err = api.Errorf(api.FeedUnavailable, "Binance's reply has no time")
		}
		return time.UnixMilli(reply.ServerTime).Sub(f.now()), err
	})
	return f.now().Add(skew), err
}
