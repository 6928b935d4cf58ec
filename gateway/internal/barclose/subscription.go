package barclose

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
)

// Update is news of one series: new bars, or a change in its Problem, Due or Stale.
type Update struct {
	Key Key
	*Snapshot
	// New is the index of the first bar that the subscriber has not had, or Bars.Len() if there is none.
	New int
	// Skipped is set if more than MaxBars were missed, so that some before New will never be given.
	Skipped bool
	// Stale is set while the next bar is later than the subscription's deadline, or reads have failed for that long.
	Stale bool
}

// Subscription gives one subscriber the bars of any number of series, in order and once each.
// A slow subscriber misses nothing, and delays no other.
type Subscription struct {
	scheduler *Scheduler
	deadline  time.Duration
	ready     chan struct{}
	interests map[Key]*interest
	changed   []*interest
}

// interest is one subscription's place in one series.
type interest struct {
	Want
	subscription *Subscription
	series       *series
	snapshot     *Snapshot // the newest that covers Want
	taken        Update    // the last that the subscriber took; its Snapshot is nil if there is none
	isQueued     bool
	staleTimer   *time.Timer
}

// series is read once for all the interests in it.
type series struct {
	key          Key
	interests    map[*interest]bool
	latest       *Snapshot
	failingSince time.Time
	stop         context.CancelFunc
}

// Subscribe returns an empty subscription, in which a series is stale once its bar is later than the deadline.
func (s *Scheduler) Subscribe(deadline time.Duration) *Subscription {
	return &Subscription{
		scheduler: s, deadline: deadline, ready: make(chan struct{}, 1), interests: map[Key]*interest{},
	}
}

// Set adds a series, or replaces what is wanted of it. An update follows, even if no bar is new.
func (u *Subscription) Set(want Want) {
	s := u.scheduler
	s.mutex.Lock()
	defer s.mutex.Unlock()
	want.Symbol = strings.ToUpper(want.Symbol)
	in := u.interests[want.Key]
	if in == nil {
		in = &interest{subscription: u, series: s.follow(want.Key)}
		u.interests[want.Key], in.series.interests[in] = in, true
	}
	in.Want, in.snapshot, in.taken = want, nil, Update{}
	if in.series.latest != nil {
		in.offer(in.series.latest)
	}
}

// Remove drops a series.
func (u *Subscription) Remove(key Key) {
	u.scheduler.mutex.Lock()
	defer u.scheduler.mutex.Unlock()
	key.Symbol = strings.ToUpper(key.Symbol)
	if in := u.interests[key]; in != nil {
		u.remove(in)
	}
}

// Close drops every series.
func (u *Subscription) Close() {
	u.scheduler.mutex.Lock()
	defer u.scheduler.mutex.Unlock()
	for _, in := range u.interests {
		u.remove(in)
	}
}

func (u *Subscription) remove(in *interest) {
	in.snapshot = nil
	in.stopTimer()
	delete(u.interests, in.Key)
	delete(in.series.interests, in)
	if len(in.series.interests) == 0 {
		in.series.stop()
		delete(u.scheduler.series, in.Key)
	}
}

// Ready receives when Take may have something to give.
func (u *Subscription) Ready() <-chan struct{} { return u.ready }

// Take returns at most one update for each series, without waiting.
func (u *Subscription) Take() (updates []Update) {
	u.scheduler.mutex.Lock()
	defer u.scheduler.mutex.Unlock()
	for _, in := range u.changed {
		in.isQueued = false
		if in.snapshot == nil {
			continue
		}
		in.taken = in.update()
		if count := in.snapshot.Bars.Len(); count > 0 && (in.taken.New < count || in.After == Latest) {
			in.After = in.snapshot.Bars.Time[count-1]
		}
		updates = append(updates, in.taken)
	}
	u.changed = nil
	return updates
}

// Due is the earliest close that is still awaited. In the updates taken so far, every series that is not stale has
// given all its bars that close before then. So a bar with an earlier close is one that every symbol has, or will
// never have. Due is math.MinInt64 until each series has given an update, and math.MaxInt64 if all are stale.
func (u *Subscription) Due() int64 {
	u.scheduler.mutex.Lock()
	defer u.scheduler.mutex.Unlock()
	due := int64(math.MaxInt64)
	for _, in := range u.interests {
		switch {
		case in.taken.Snapshot == nil:
			return math.MinInt64
		case !in.taken.Stale:
			due = min(due, in.taken.Due)
		}
	}
	return due
}

// offer gives the interest a snapshot, or has the series read again if that has too few bars.
func (in *interest) offer(snapshot *Snapshot) {
	if snapshot.Problem == "" && !snapshot.Covers(in.Want) {
		in.subscription.scheduler.wake(in.Symbol)
		return
	}
	in.snapshot = snapshot
	in.queueIfChanged()
}

func (in *interest) update() Update {
	snapshot, staleAt := in.snapshot, in.staleAt()
	update := Update{Key: in.Key, Snapshot: snapshot, New: snapshot.CountThrough(in.After)}
	update.Stale = !staleAt.IsZero() && !in.subscription.scheduler.market.Now().Before(staleAt)
	if snapshot.Covers(in.Want) {
		update.Skipped = update.New == 0 && snapshot.More
	} else { // the read that would have had the missed bars failed
		update.New = snapshot.Bars.Len()
	}
	return update
}

// staleAt is when the series becomes stale, or zero for never.
func (in *interest) staleAt() time.Time {
	since := in.series.failingSince
	if at := in.snapshot.expectedAt; at != 0 && (since.IsZero() || at < since.Unix()) {
		since = time.Unix(at, 0)
	}
	if since.IsZero() {
		return since
	}
	return since.Add(in.subscription.deadline)
}

func (in *interest) queueIfChanged() {
	now, last, u := in.update(), in.taken, in.subscription
	isSame := last.Snapshot != nil && now.New == now.Bars.Len() &&
		now.Stale == last.Stale && now.Due == last.Due && now.Problem == last.Problem
	if !isSame && !in.isQueued {
		in.isQueued, u.changed = true, append(u.changed, in)
		signal(u.ready)
	}
	// The deadline has its own timer, so that a read which hangs cannot put it off.
	in.stopTimer()
	if staleAt := in.staleAt(); !now.Stale && !staleAt.IsZero() {
		in.staleTimer = time.AfterFunc(staleAt.Sub(u.scheduler.market.Now()), func() {
			u.scheduler.mutex.Lock()
			defer u.scheduler.mutex.Unlock()
			if in.snapshot != nil {
				in.queueIfChanged()
			}
		})
	}
}

func (in *interest) stopTimer() {
	if in.staleTimer != nil {
		in.staleTimer.Stop()
	}
}

// follow returns a series, and starts to read it if it is new. The caller holds the mutex.
func (s *Scheduler) follow(key Key) *series {
	if s.series[key] == nil {
		ctx, cancel := context.WithCancel(context.Background())
		added := &series{key: key, interests: map[*interest]bool{}, stop: cancel}
		s.series[key] = added
		go s.Poll(ctx, key.Symbol, func(ctx context.Context) (string, time.Time) { return s.refresh(ctx, added) })
	}
	return s.series[key]
}

// refresh reads a series for all its interests.
func (s *Scheduler) refresh(ctx context.Context, followed *series) (source string, next time.Time) {
	s.mutex.Lock()
	want := Want{Key: followed.key, After: Latest}
	for in := range followed.interests {
		want.After, want.WarmUp = min(want.After, in.After), max(want.WarmUp, in.WarmUp)
	}
	s.mutex.Unlock()
	began := s.market.Now()
	snapshot, err := s.Read(ctx, want)
	failingSince := s.publish(followed, snapshot, err)
	switch now := s.market.Now(); {
	case err != nil:
		return "", now.Add(min(RetryAfter(now.Sub(failingSince)), time.Minute))
	case !snapshot.isFile():
		return snapshot.Source, snapshot.nextRead(began)
	}
	next = s.NextFileRead()
	if due := time.Unix(snapshot.Due, 0); due.After(began) && due.Before(next) { // the file may have the bar already
		next = due
	}
	return snapshot.Source, next
}

// publish offers the outcome of a read to a series' interests, and returns when its reads began to fail, if they do.
func (s *Scheduler) publish(followed *series, snapshot *Snapshot, err error) time.Time {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err == nil {
		followed.failingSince = time.Time{}
	} else {
		snapshot = new(Snapshot)
		if followed.latest != nil {
			*snapshot = *followed.latest
		}
		snapshot.Problem = api.AsError(err).Message
		if followed.failingSince.IsZero() {
			followed.failingSince = s.market.Now()
		}
	}
	followed.latest = snapshot
	for in := range followed.interests {
		in.offer(snapshot)
	}
	return followed.failingSince
}
