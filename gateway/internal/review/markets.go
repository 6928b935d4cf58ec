package review

import (
	"cmp"
	"context"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const (
	// marketWait bounds a review's wait for instruments, and again for bars.
	marketWait = 4 * time.Second
	// lotsWait takes its place for tax lots, which need the calendar of every symbol.
	lotsWait = 20 * time.Second
	// termsLast is how long a service's instrument is remembered. A file's is read each time, as files change.
	termsLast = time.Hour
	filesFeed = "files"
)

// Market is what a review needs of market data.
type Market interface {
	Instrument(ctx context.Context, request *api.InstrumentRequest) (*api.Instrument, error)
	PriceHistory(ctx context.Context, symbol string, from int64) (feed.PriceHistory, error)
	Series(ctx context.Context, query feed.Query, start api.Moment) (feed.Series, string, error)
}

// terms is what a review knows of a symbol.
type terms struct {
	// currency is empty, and the days are those of UTC, unless known is set.
	known    bool
	currency string
	// line has no times. Its Timeframe is that of a bar file, or else zero.
	line   calendar.Timeline
	readAt time.Time
}

func (t *terms) onFile() bool { return t.line.Timeframe != api.Timeframe{} }

// markets looks up each symbol once for a review.
type markets struct {
	*Reviewer
	ctx context.Context
	// wait is the time that is left for look-ups.
	wait  time.Duration
	found map[string]*terms
	// undated are the symbols whose dates had to be taken in UTC.
	undated map[string]bool
}

func (m *markets) of(symbol string) *terms {
	if m.found[symbol] == nil {
		m.found[symbol] = m.lookUp(symbol)
	}
	return m.found[symbol]
}

func (m *markets) lookUp(symbol string) *terms {
	if kept, ok := m.terms.Load(symbolKey(symbol)); ok && time.Since(kept.(*terms).readAt) < termsLast {
		return kept.(*terms)
	}
	found := &terms{line: calendar.Timeline{Calendar: calendar.UTC}, readAt: time.Now()}
	if symbol == "" || m.wait <= 0 {
		return found
	}
	ctx, cancel := context.WithTimeout(m.ctx, m.wait)
	defer cancel()
	defer func() { m.wait -= time.Since(found.readAt) }()
	instrument, err := m.Market.Instrument(ctx, &api.InstrumentRequest{Symbol: symbol})
	if err != nil {
		return found
	}
	found.known, found.currency = true, instrument.Currency
	found.line.Calendar = calendar.Described(instrument.MarketHours)
	if instrument.Source != filesFeed {
		m.terms.Store(symbolKey(symbol), found)
		return found
	}
	// A fill on a file has its bar's time, and only the file can say which date a daily bar's time stands for.
	if prices, err := m.Market.PriceHistory(ctx, symbol, feed.Latest); err == nil {
		newest := feed.Query{Symbol: symbol, Timeframe: prices.Timeframe, To: api.TimeLimit, Limit: 1}
		if series, _, err := m.Market.Series(ctx, newest, api.Moment{}); err == nil {
			found.line = timelineOf(&series, prices.Timeframe)
		}
	}
	return found
}

// timelineOf gives a series with no calendar that of UTC.
func timelineOf(series *feed.Series, timeframe api.Timeframe) calendar.Timeline {
	line := series.Timeline(timeframe)
	line.Calendar = cmp.Or(line.Calendar, calendar.UTC)
	return line
}

// dateOf is a symbol's trading date at a Unix time.
func (m *markets) dateOf(symbol string, at int64) calendar.Date {
	found := m.of(symbol)
	if !found.known && symbol != "" {
		m.undated[symbol] = true
	}
	if !found.onFile() {
		return found.line.DateOf(at)
	}
	line := found.line
	line.Times = []int64{at}
	return line.Date(0)
}
