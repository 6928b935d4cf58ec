package mt5

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/internal/platform/wait"
)

const (
	// priceCalls is how many reads of prices may be under way. The bridge queues
	// 20 calls and refuses the rest, which must not happen to an exit.
	priceCalls = 4
	// The bridge gives a call 60 s in its queue, and 30 s in the terminal.
	longestInTerminal, longestCall = 30 * time.Second, 95 * time.Second
	// accountGap is longer than the pause between two of the calls that make up an exit.
	accountGap = 200 * time.Millisecond
	// retryGap is the time for which bars are held back after a long wait, so that a caller who gave up can retry.
	retryGap = 15 * time.Second
)

// queue puts the account's calls ahead of the feed's. The bridge serves one call at a time, finishes those
// whose caller has left, and can take many seconds over bars. So an exit waits for one read of bars at most.
type queue struct {
	priceSlots, barSlot chan struct{}
	// longWait is a wait for bars after which an exit's caller may have given up.
	longWait time.Duration

	mu sync.Mutex
	// accountCalls counts those under way, or ended less than accountGap ago.
	accountCalls int
	// barsAnswered is closed when the bridge has answered the last read of bars.
	barsAnswered chan struct{}
}

func newQueue() *queue {
	q := &queue{
		priceSlots: make(chan struct{}, priceCalls), barSlot: make(chan struct{}, 1), barsAnswered: make(chan struct{}),
		longWait: 5 * time.Second,
	}
	close(q.barsAnswered)
	return q
}

func acquire(ctx context.Context, slots chan struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return api.AsError(ctx.Err())
	}
}

type feedKey struct{}

// startFeedCall waits for a free slot, and for any read of bars, behind which its requests would time out
// and fill the bridge's queue. It returns the context for those requests.
func (q *queue) startFeedCall(ctx context.Context) (_ context.Context, end func(), err error) {
	if err := acquire(ctx, q.priceSlots); err != nil {
		return nil, nil, err
	}
	end = func() { <-q.priceSlots }
	if err := acquire(ctx, q.barSlot); err != nil {
		end()
		return nil, nil, err
	}
	<-q.barSlot
	return context.WithValue(ctx, feedKey{}, true), end, nil
}

// holdBackBars keeps new reads of bars from the bridge until shortly after release is called.
func (q *queue) holdBackBars() (barsAnswered <-chan struct{}, release func()) {
	count := func(change int) chan struct{} {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.accountCalls += change
		return q.barsAnswered
	}
	return count(+1), func() { time.AfterFunc(accountGap, func() { count(-1) }) }
}

// startAccountCall waits for a read of bars that is at the bridge, which cannot be stopped. The wait
// is added to the context's deadline, as the call would otherwise time out unserved. Cancelling still ends it.
func (q *queue) startAccountCall(ctx context.Context) (_ context.Context, end func()) {
	barsAnswered, release := q.holdBackBars()
	deadline, limited := ctx.Deadline()
	select {
	case <-barsAnswered:
		return ctx, release
	default:
		if !limited {
			return ctx, release
		}
	}
	allowed := time.Until(deadline)
	extended, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			cancel()
		}
	})
	waitedLong := time.AfterFunc(q.longWait, func() { q.leaveRoomForRetry(barsAnswered) })
	defer waitedLong.Stop()
	select {
	case <-barsAnswered:
	case <-extended.Done():
	case <-time.After(longestInTerminal):
	}
	bounded, cancelBounded := context.WithTimeout(extended, allowed)
	return bounded, func() {
		stop()
		cancelBounded()
		cancel()
		release()
	}
}

// leaveRoomForRetry keeps the next read of bars from following a slow one at once.
func (q *queue) leaveRoomForRetry(barsAnswered <-chan struct{}) {
	_, release := q.holdBackBars()
	<-barsAnswered
	time.AfterFunc(retryGap, release)
}

// startBars returns nil while the account has calls under way. The caller holds barSlot, and closes the result.
func (q *queue) startBars() (answered chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.accountCalls > 0 {
		return nil
	}
	q.barsAnswered = make(chan struct{})
	return q.barsAnswered
}

// read gives the account's reads as long as their caller allows, as another program may be ahead of them.
func (b *Broker) read(ctx context.Context, request httpclient.Request, out any) (httpclient.Reply, error) {
	if ctx.Value(feedKey{}) == nil {
		_, release := b.queue.holdBackBars()
		defer release()
		request.Timeout = longestCall
	}
	return b.client.Read(ctx, request, out)
}

func get[Out any](ctx context.Context, b *Broker, path string, query url.Values) (out Out, err error) {
	_, err = b.read(ctx, httpclient.Request{Path: path, Query: query}, &out)
	return out, err
}

func (b *Broker) write(ctx context.Context, request httpclient.Request) (reply result, err error) {
	_, release := b.queue.holdBackBars()
	defer release()
	_, err = b.client.Write(ctx, request, &reply)
	return reply, err
}

// readBars keeps the one slot for bars until the bridge has answered, even if the caller has left.
func (b *Broker) readBars(ctx context.Context, symbol string, query url.Values) ([]candle, error) {
	if err := acquire(ctx, b.queue.barSlot); err != nil {
		return nil, err
	}
	answered := b.queue.startBars()
	for ; answered == nil; answered = b.queue.startBars() {
		if !wait.For(ctx, accountGap/10) {
			<-b.queue.barSlot
			return nil, api.AsError(ctx.Err())
		}
	}
	request := httpclient.Request{
		Path: httpclient.Path("/symbols/%s/rates", symbol), Query: query, Timeout: longestCall,
	}
	var candles []candle
	var err error
	go func() {
		_, err = b.client.Read(context.WithoutCancel(ctx), request, &candles)
		close(answered)
		<-b.queue.barSlot
	}()
	select {
	case <-answered:
		return candles, err
	case <-ctx.Done():
		return nil, api.AsError(ctx.Err())
	}
}
