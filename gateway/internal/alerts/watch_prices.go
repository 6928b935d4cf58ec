package alerts

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/barclose"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const (
	demoReadEvery = time.Second
	// serviceReadSpacing is the mean time between two reads of outside services, each of which is two requests.
	serviceReadSpacing = 2 * time.Second
	// closedReadEvery is the least time between two reads of a market that is closed.
	closedReadEvery = time.Minute
)

// priceSeries is one symbol's prices, which are read once for all its price alerts.
type priceSeries struct {
	symbol  string
	watches map[*watch]bool
	// from is the start of the oldest bar that a watch needs.
	from atomic.Int64
	stop context.CancelFunc
}

// priceRead is the outcome of one read.
type priceRead struct {
	series  *priceSeries
	from    int64
	history feed.PriceHistory
	err     error
}

func (w *watch) needsPricesFrom() int64 {
	if w.CheckedAt == 0 {
		return feed.Latest
	}
	return w.Bar
}

func (w *watcher) watchPrices(watched *watch) {
	key := stateKey(watched.Symbol)
	series := w.priceSeries[key]
	if series != nil {
		series.watches[watched] = true
		series.from.Store(min(series.from.Load(), watched.needsPricesFrom()))
		w.Scheduler.Wake(key)
		return
	}
	ctx, cancel := context.WithCancel(w.ctx)
	series = &priceSeries{symbol: key, watches: map[*watch]bool{watched: true}, stop: cancel}
	series.from.Store(watched.needsPricesFrom())
	w.priceSeries[key] = series
	w.polls.Go(func() {
		poll := &pricePoll{watcher: w, series: series}
		defer poll.setService(false)
		w.Scheduler.Poll(ctx, key, poll.read)
	})
}

func (w *watcher) unwatchPrices(watched *watch) {
	series := w.priceSeries[stateKey(watched.Symbol)]
	if series == nil {
		return
	}
	delete(series.watches, watched)
	if len(series.watches) == 0 {
		series.stop()
		delete(w.priceSeries, series.symbol)
	}
}

func (w *watcher) judgePrices(read priceRead) {
	from, now := int64(feed.Latest), w.Market.Now()
	for watched := range read.series.watches {
		switch problem := w.sourceProblem(watched, read.history.Quote.Source); {
		case read.err != nil:
			w.record(watched, nil, api.AsError(read.err).Message, w.reportAfter)
		case problem != "":
			w.record(watched, nil, problem, w.reportAfter)
		case watched.needsPricesFrom() < read.from: // it joined after this read began
		case watched.CheckedAt == 0 && read.history.More: // these are not the present prices
		default:
			fired, problem := watched.alert.checkPrices(&watched.state, &read.history, now)
			w.record(watched, fired, problem, w.reportAfter)
		}
		if !watched.Done {
			from = min(from, watched.needsPricesFrom())
		}
	}
	read.series.from.Store(from)
	if read.history.More && from > read.from {
		w.Scheduler.Wake(read.series.symbol)
	}
}

// pricePoll reads a priceSeries in a goroutine of its own, and passes what it finds to the watcher's.
type pricePoll struct {
	watcher      *watcher
	series       *priceSeries
	isService    bool
	failingSince time.Time
}

func (p *pricePoll) read(ctx context.Context) (source string, next time.Time) {
	w := p.watcher
	read := priceRead{series: p.series, from: p.series.from.Load()}
	read.history, read.err = w.Market.PriceHistory(ctx, p.series.symbol, read.from)
	if w.ctx.Err() != nil { // a read that was cut off by a shutdown is not the alert's problem
		return "", time.Time{}
	}
	select {
	case w.priceReads <- read:
	case <-w.ctx.Done():
	}
	return read.history.Quote.Source, p.nextRead(&read)
}

func (p *pricePoll) nextRead(read *priceRead) time.Time {
	now := p.watcher.Market.Now()
	if read.err != nil {
		if p.failingSince.IsZero() {
			p.failingSince = now
		}
		return now.Add(max(min(barclose.RetryAfter(now.Sub(p.failingSince)), time.Minute), p.serviceWait()))
	}
	p.failingSince = time.Time{}
	p.setService(!read.history.BarClock && !api.IsDemo(p.series.symbol))
	switch {
	case read.history.BarClock:
		return p.watcher.Scheduler.NextFileRead()
	case !p.isService:
		return now.Add(demoReadEvery)
	}
	wait, hours := p.serviceWait(), calendar.Described(read.history.Instrument.MarketHours)
	isQuiet := now.Sub(read.history.Quote.Timestamp) > closedReadEvery // or else it trades in extended hours
	if untilOpen := time.Unix(hours.NextOpen(now.Unix()), 0).Sub(now); isQuiet {
		wait = max(wait, min(untilOpen, closedReadEvery))
	}
	return now.Add(wait)
}

// serviceWait shares out the reads of outside services between their symbols.
func (p *pricePoll) serviceWait() time.Duration {
	if !p.isService {
		return 0
	}
	return time.Duration(p.watcher.serviceSymbols.Load()) * serviceReadSpacing
}

func (p *pricePoll) setService(isService bool) {
	switch {
	case isService && !p.isService:
		p.watcher.serviceSymbols.Add(1)
	case !isService && p.isService:
		p.watcher.serviceSymbols.Add(-1)
	}
	p.isService = isService
}
