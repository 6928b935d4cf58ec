package httpclient

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tickside/tickside/gateway/internal/priority"
)

// shares are the parts of a limit's rate and burst that reads may use, and reads and entries together.
// What they leave is always there for an exit.
var shares = [...]struct{ rate, burst float64 }{{0.85, 0.5}, {0.92, 0.75}, {1, 1}}

// Class names requests that share a rate limit and a cool-down. "" is the default.
type Class string

// Limit allows Count requests, or units of weight, in any span of length Per.
// A quarter of them may come at once, unless AllAtOnce is set.
type Limit struct {
	Count int
	Per   time.Duration
	// AllAtOnce lets all but reads use the whole Count in a burst. It suits a short span, and ignores weights.
	AllAtOnce bool
}

var errNoRoom = errors.New("its rate limit does not allow the request to finish in time; request less data, or try " +
	"again shortly")

// limits holds each class's allowance.
type limits struct {
	buckets map[Class]buckets
	windows map[Class]*window

	mu sync.Mutex
	// When reads and writes may go on after a 429.
	readsAt, writesAt map[Class]time.Time
}

// buckets has one for each of the shares. A request passes its own and each after it, so
// less urgent ones queue in a slower line first, and are never a backlog ahead of it.
type buckets [len(shares)]*rate.Limiter

// shareOf is a level's index in shares.
func shareOf(level priority.Level) int {
	switch level {
	case priority.Read:
		return 0
	case priority.Exit, priority.Halt:
		return 2
	}
	return 1
}

func newLimits(byClass map[Class]Limit, takesOrders bool) *limits {
	l := &limits{buckets: map[Class]buckets{}, readsAt: map[Class]time.Time{}, writesAt: map[Class]time.Time{}}
	l.windows = map[Class]*window{}
	for class, limit := range byClass {
		if limit.AllAtOnce {
			l.windows[class] = &window{Limit: limit, freed: make(chan struct{})}
		}
		// A burst and what refills within one span must together stay within Count.
		burst := max(limit.Count/4, 1)
		refill := rate.Limit(float64(limit.Count-burst+1) / limit.Per.Seconds())
		var own buckets
		for i, share := range shares {
			if !takesOrders {
				share.rate, share.burst = 1, 1
			}
			own[i] = rate.NewLimiter(refill*rate.Limit(share.rate), max(int(float64(burst)*share.burst), 1))
		}
		l.buckets[class] = own
	}
	return l
}

// wait returns when a request may go. It fails at once if that is after ctx's deadline.
func (l *limits) wait(ctx context.Context, class Class, weight int, write bool) error {
	if ctx.Err() != nil {
		return errors.New("the call had already ended")
	}
	if deadline, ok := ctx.Deadline(); ok {
		// The request itself needs some of the time.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)*3/4)
		defer cancel()
	}
	if err := l.waitOutCoolDown(ctx, class, write); err != nil {
		return err
	}
	own, limited := l.buckets[class]
	if !limited {
		return nil
	}
	level := priority.Of(ctx)
	if write {
		level = max(level, priority.Entry)
	}
	queues, burst := own[shareOf(level):], l.windows[class]
	if burst != nil && level != priority.Read {
		queues = nil
	}
	for _, bucket := range queues {
		if bucket.WaitN(ctx, min(weight, bucket.Burst())) != nil {
			return errNoRoom
		}
	}
	// A 429 may have come while this request queued.
	if err := l.waitOutCoolDown(ctx, class, write); err != nil || burst == nil {
		return err
	}
	return burst.take(ctx, level)
}

// done follows each request that wait has let go.
func (l *limits) done(class Class) {
	if burst := l.windows[class]; burst != nil {
		burst.release()
	}
}

func (l *limits) waitOutCoolDown(ctx context.Context, class Class, write bool) error {
	for {
		l.mu.Lock()
		left := time.Until(l.readsAt[class])
		if write {
			left = time.Until(l.writesAt[class])
		}
		l.mu.Unlock()
		if left <= 0 {
			return nil
		}
		if !pause(ctx, left) {
			return fmt.Errorf("its rate limit is reached, so try again in %s", wholeSeconds(left))
		}
	}
}

// coolDown pauses a class. A pause of our own choosing does not hold up a write, which may be an exit.
func (l *limits) coolDown(class Class, length time.Duration, asked bool) {
	until := time.Now().Add(length)
	l.mu.Lock()
	defer l.mu.Unlock()
	if until.After(l.readsAt[class]) {
		l.readsAt[class] = until
	}
	if asked && until.After(l.writesAt[class]) {
		l.writesAt[class] = until
	}
}
