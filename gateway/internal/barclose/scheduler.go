// Package barclose tells subscribers when bars have closed.
//
// A Scheduler follows each series (a symbol and a timeframe) that has a subscriber, with one read for them all. It
// sleeps until the calendar's next close, lets a service's bar settle, and asks again while the bar is late. A bar
// file is read when it changes, so its bars come on their own clock, however old they are.
//
// A subscriber says what it wants of each series, and then takes updates:
//
//	bars := scheduler.Subscribe(deadline)
//	defer bars.Close()
//	bars.Set(barclose.Want{Key: key, After: lastBarStored, WarmUp: needs.WarmUp})
//	for range bars.Ready() { // in a select, with the subscriber's other work
//		for _, update := range bars.Take() {
//			// update.Bars are new from update.New on
//		}
//		// every series that is not stale has now given all its bars that close before bars.Due()
//	}
//
// The scheduler stores nothing. A subscriber stores the last bar that it acted on, and passes it as Want.After.
// Times are Unix seconds.
package barclose

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
)

const (
	// readsAtOnce bounds the reads of one feed, so that a caller's own request never queues behind many.
	readsAtOnce = 8
	readTimeout = time.Minute
	// longestSleep bounds a timer, because timers stop while the machine is suspended.
	longestSleep = 30 * time.Second
	// fileReadSpacing is the mean time between two reads that look for a change which was not reported.
	fileReadSpacing = 50 * time.Millisecond
)

// Scheduler reads prices when they are due. It is safe for concurrent use, and runs nothing while it has no work.
type Scheduler struct {
	market *marketdata.Market

	mutex  sync.Mutex // also guards every series and Subscription
	series map[Key]*series
	// polls has the wake-up channel of each Poll, by upper-case symbol.
	polls        map[string]map[chan struct{}]bool
	pollCount    int
	slots        map[string]*semaphore.Weighted // by feed
	stopWatching context.CancelFunc
}

// New returns a scheduler that reads a market, on that market's clock.
func New(market *marketdata.Market) *Scheduler {
	return &Scheduler{
		market: market, series: map[Key]*series{},
		polls: map[string]map[chan struct{}]bool{}, slots: map[string]*semaphore.Weighted{},
	}
}

// ReadFunc reads a symbol's prices once. It returns the feed that answered, if one did, and when to read again.
type ReadFunc func(ctx context.Context) (source string, next time.Time)

// Poll calls read at once, and then when it asks, when the symbol's bar file changes and on Wake, until ctx ends.
func (s *Scheduler) Poll(ctx context.Context, symbol string, read ReadFunc) {
	wake := make(chan struct{}, 1)
	s.addPoll(strings.ToUpper(symbol), wake)
	defer s.removePoll(strings.ToUpper(symbol), wake)
	var source string
	for {
		slots := s.slotsOf(source)
		if slots.Acquire(ctx, 1) != nil {
			return
		}
		reading, cancel := context.WithTimeout(ctx, readTimeout)
		answered, next := read(reading)
		cancel()
		slots.Release(1)
		if answered != "" {
			source = answered
		}
		s.sleep(ctx, next, wake)
	}
}

func (s *Scheduler) sleep(ctx context.Context, until time.Time, wake <-chan struct{}) {
	until = until.Round(0) // so that it is compared with the wall clock
	for left := until.Sub(s.market.Now()); left > 0; left = until.Sub(s.market.Now()) {
		select {
		case <-ctx.Done():
			return
		case <-wake:
			return
		case <-time.After(min(left, longestSleep)):
		}
	}
}

// Wake has everything that follows a symbol read it now.
func (s *Scheduler) Wake(symbol string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.wake(symbol)
}

func (s *Scheduler) wake(symbol string) {
	for wake := range s.polls[strings.ToUpper(symbol)] {
		signal(wake)
	}
}

func signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// NextFileRead is when to read a bar file again, in case a change to it is not reported.
func (s *Scheduler) NextFileRead() time.Time {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.market.Now().Add(max(time.Second, time.Duration(s.pollCount)*fileReadSpacing))
}

// RetryAfter is how long to wait before asking again for something that is that late.
func RetryAfter(late time.Duration) time.Duration {
	return min(max(late/4, time.Second), 5*time.Minute)
}

func (s *Scheduler) slotsOf(source string) *semaphore.Weighted {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.slots[source] == nil {
		s.slots[source] = semaphore.NewWeighted(readsAtOnce)
	}
	return s.slots[source]
}

func (s *Scheduler) addPoll(symbol string, wake chan struct{}) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.polls[symbol] == nil {
		s.polls[symbol] = map[chan struct{}]bool{}
	}
	s.polls[symbol][wake] = true
	s.pollCount++
	if s.pollCount == 1 {
		s.watchFeeds()
	}
}

func (s *Scheduler) removePoll(symbol string, wake chan struct{}) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.polls[symbol], wake)
	if len(s.polls[symbol]) == 0 {
		delete(s.polls, symbol)
	}
	s.pollCount--
	if s.pollCount == 0 {
		s.stopWatching()
	}
}

func (s *Scheduler) watchFeeds() {
	ctx, cancel := context.WithCancel(context.Background())
	s.stopWatching = cancel
	for _, source := range s.market.Feeds.Feeds() {
		watcher, ok := source.(feed.Watcher)
		if !ok {
			continue
		}
		if err := watcher.Watch(ctx, s.Wake); err != nil {
			slog.Warn("changes to bar files cannot be watched, so new bars are found later", "error", err.Error())
		}
	}
}
