package desk

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
)

// The prices of held stops and triggers are read side by side. A slow read goes on after its poll has ended,
// and a later poll takes its result, so it delays no other symbol.

const (
	// defaultPriceWait is how long a poll or an exit waits for a price.
	defaultPriceWait = time.Second
	// readsAtOnce is how many reads run together, of quick symbols and again of slow ones.
	readsAtOnce = 4
)

// quoteRead is one read of a symbol's price. The fields after done may be used once it is closed.
type quoteRead struct {
	symbol string
	// began is on the desk's clock. late is set if the read has outlasted the session that began it.
	began time.Time
	late  bool

	done    chan struct{}
	market  broker.InstrumentQuote
	err     error
	took    time.Duration
	endedAt time.Time
}

func (r *quoteRead) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// quoteReads are an account's reads that no session has used yet. The account's lock guards the maps.
type quoteReads struct {
	once     sync.Once
	unused   map[string]*quoteRead
	slow     map[string]bool
	failures map[string]error
	// The turns limit the reads under way. Slow symbols have their own, so they cannot take them all.
	quickTurns, slowTurns chan struct{}
}

func (q *quoteReads) init() {
	q.unused, q.slow, q.failures = map[string]*quoteRead{}, map[string]bool{}, map[string]error{}
	q.quickTurns, q.slowTurns = make(chan struct{}, readsAtOnce), make(chan struct{}, readsAtOnce)
}

// beginRead returns the symbol's read that is under way or has ended late, or else a new one.
func (s *session) beginRead(symbol string) *quoteRead {
	reads, key := &s.account.quotes, strings.ToUpper(symbol)
	reads.once.Do(reads.init)
	if earlier := reads.unused[key]; earlier != nil {
		earlier.late = true
		if !earlier.ended() || reads.slow[key] && time.Since(earlier.endedAt) < reconcile.BrokerTimeout {
			return earlier
		}
	}
	read := &quoteRead{symbol: symbol, began: s.Now(), done: make(chan struct{})}
	reads.unused[key] = read
	turns, awaitedFor := reads.quickTurns, s.desk.priceWait
	if reads.slow[key] {
		turns, awaitedFor = reads.slowTurns, 0
	}
	go s.account.runRead(s.Context, s.Broker, read, turns, awaitedFor)
	return read
}

// runRead makes a read. If its poll has stopped waiting and the price has reached a level, it asks for another poll.
func (a *account) runRead(
	ctx context.Context, from broker.Reader, read *quoteRead, turns chan struct{}, awaitedFor time.Duration,
) {
	asked := time.Now()
	turns <- struct{}{}
	defer func() {
		if panicked := recover(); panicked != nil {
			read.err = fmt.Errorf("panic: %v", panicked)
		}
		<-turns
		read.took, read.endedAt = time.Since(asked), time.Now()
		close(read.done)
		if read.err == nil && read.took >= awaitedFor {
			a.wakeIfReached(read.market.Quote)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, reconcile.BrokerTimeout)
	defer cancel()
	read.market, read.err = from.InstrumentQuote(ctx, read.symbol)
}

// useRead takes the result of a read that has ended.
func (s *session) useRead(read *quoteRead) {
	reads, key := &s.account.quotes, strings.ToUpper(read.symbol)
	delete(reads.unused, key)
	reads.slow[key] = read.took >= s.desk.priceWait
	reads.failures[key] = read.err
	if read.err == nil {
		s.Terms.Remember(read.symbol, read.market)
		reads.failures[key] = reconcile.CheckQuote(read.symbol, read.market)
	}
}

// priceFailure is why the last read of a symbol that ended gave no usable price, or nil.
func (s *session) priceFailure(symbol string) error {
	return s.account.quotes.failures[strings.ToUpper(symbol)]
}

// eachRead reads the symbols' prices, and calls use with each as it comes. It leaves out those that take
// longer than wait, and with skipSlow does not wait at all for one that did so last time.
func (s *session) eachRead(symbols []string, wait time.Duration, skipSlow bool, use func(*quoteRead) error) error {
	ctx, cancel := context.WithTimeout(cmp.Or(s.Interruptible, s.Context), wait)
	defer cancel()
	results := make(chan *quoteRead, len(symbols))
	for _, symbol := range symbols {
		read := s.beginRead(symbol)
		if skipSlow && s.account.quotes.slow[strings.ToUpper(symbol)] {
			results <- read
			continue
		}
		go func() {
			select {
			case <-read.done:
			case <-ctx.Done():
			}
			results <- read
		}()
	}
	for range symbols {
		read := <-results
		if !read.ended() {
			if !s.Interrupted() {
				s.account.quotes.slow[strings.ToUpper(read.symbol)] = true
			}
			continue
		}
		s.useRead(read)
		if err := use(read); err != nil {
			return err
		}
	}
	return nil
}

// exitQuote gives whatever can be had quickly of a symbol's terms and price. An exit does without the rest.
func (s *session) exitQuote(symbol string) broker.InstrumentQuote {
	market, _ := s.Terms.Of(symbol)
	_ = s.eachRead([]string{symbol}, s.desk.priceWait, true, func(read *quoteRead) error { // this never fails
		if read.err == nil {
			market = read.market
		}
		return nil
	})
	return market
}

// termsOf gives a symbol's terms, which are blank if they cannot be had quickly.
func (s *session) termsOf(symbol string) broker.InstrumentQuote {
	if terms, known := s.Terms.Of(symbol); known {
		return terms
	}
	return s.exitQuote(symbol)
}
