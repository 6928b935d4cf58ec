package remote

import (
	"context"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
)

const (
	// minuteReach is how many seconds back a price history has minute bars. Hours come before them.
	minuteReach = 6 * api.Day
	tapeBars    = 100_000
)

var (
	minutes = api.Timeframe{Seconds: api.Minute}
	hours   = api.Timeframe{Seconds: api.Hour}
)

// PriceHistory is made from the source's bars, in regular hours where it can tell, and then its quote.
func (f *Feed) PriceHistory(ctx context.Context, symbol string, from int64) (feed.PriceHistory, error) {
	instrument, err := f.Instrument(ctx, symbol)
	if err != nil {
		return feed.PriceHistory{}, err
	}
	key := feed.Query{Symbol: strings.ToUpper(symbol), From: from}
	return get(ctx, f, symbol, &f.priceHistories, key, func(ctx context.Context) (feed.PriceHistory, error) {
		r := historyBuilder{source: f.source, symbol: symbol, priceHistory: feed.PriceHistory{Instrument: instrument}}
		if err := r.load(ctx, from, f.now().Unix()); err != nil {
			return feed.PriceHistory{}, err
		}
		// Asked last, so that it is no older than the bars.
		quote, err := f.source.Quote(ctx, symbol)
		r.priceHistory.Quote = quote
		if r.priceHistory.Bars.Len() == 0 {
			last := quote.Last.InexactFloat64()
			r.priceHistory.Bars.Append(indicators.Bar{
				Time: quote.Timestamp.Unix(), Open: last, High: last, Low: last, Close: last,
			})
		}
		if err == nil && instrument.ReportsActions && from != feed.Latest {
			f.addActions(ctx, &r.priceHistory)
		}
		return r.priceHistory, err
	})
}

// historyBuilder is a price history being put together.
type historyBuilder struct {
	source       Source
	symbol       string
	priceHistory feed.PriceHistory
}

func (r *historyBuilder) load(ctx context.Context, from, now int64) error {
	if edge := hours.Start(now - minuteReach); from < edge {
		old, err := r.read(ctx, hours, from, edge-1, tapeBars)
		if err != nil {
			return err
		}
		if old.Len() > 0 {
			// The rest of the hour that from lies in, if the source still has it.
			head, err := r.read(ctx, minutes, from, old.Time[0]-1, tapeBars)
			if err != nil && !api.HasCode(err, api.Unsupported) {
				return err
			}
			r.add(head, minutes)
			r.add(old, hours)
			from = old.Time[old.Len()-1] + api.Hour
		}
	}
	recent, err := r.read(ctx, minutes, from, now, tapeBars)
	if err == nil && r.priceHistory.Bars.Len()+recent.Len() == 0 {
		recent, err = r.read(ctx, minutes, 0, now, 1)
	}
	r.add(recent, minutes)
	return err
}

func (r *historyBuilder) read(
	ctx context.Context, timeframe api.Timeframe, from, to int64, limit int,
) (indicators.Bars, error) {
	if from > to {
		return indicators.Bars{}, nil
	}
	query := feed.Query{
		Symbol: r.symbol, Timeframe: timeframe, From: from, To: to, Limit: limit, RegularHoursOnly: true,
	}
	series, err := r.source.Bars(ctx, query)
	if api.HasCode(err, api.Unsupported) {
		query.RegularHoursOnly = false
		series, err = r.source.Bars(ctx, query)
	}
	return series.Bars, err
}

func (r *historyBuilder) add(bars indicators.Bars, timeframe api.Timeframe) {
	for i := range bars.Len() {
		r.priceHistory.Bars.Append(bars.At(i))
		r.priceHistory.Timeframe = timeframe
	}
}
