package mt5

import (
	"context"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/timezone"
	"github.com/tickside/tickside/internal/platform/wait"
)

const (
	// freshTick is the age up to which a tick shows what time it is at the server.
	freshTick = time.Minute
	// hostSkew is how wrong this host's clock may be.
	hostSkew = 10 * time.Minute
	// watchReads is how often ticks are read again to see whether they move.
	watchReads = 20
)

// clock converts the bridge's times. The bridge takes a fixed offset off the
// server's wall clock, which is an hour wrong for part of the year, so that is
// put back and the server's zone applied.
type clock struct {
	zone   timezone.Zone
	offset int64
}

// clock has the config's zone, or else the one that ticks have shown. Without either, it takes the server
// to be on NewYork+7, unless the bridge has an offset that rules that out.
func (b *Broker) clock(state terminal) clock {
	c := clock{b.zone, state.Offset}
	if c.zone.IsZero() {
		c.zone = b.learner.zone()
	}
	switch {
	case !c.zone.IsZero():
	case c.offset == 0 || c.offset == 2*api.Hour || c.offset == 3*api.Hour:
		c.zone, _ = timezone.ParseZone(timezone.NewYorkPlus7)
	default:
		c.zone = fixedZone(c.offset)
	}
	return c
}

func (c clock) unix(reported int64) int64 { return c.zone.Unix(reported + c.offset) }

func (c clock) reported(unix int64) int64 { return c.zone.Wall(unix) - c.offset }

// recent reads the time of a tick or a deal. In the hour that the server's clock shows twice, it is the latest that has
// passed.
func (c clock) recent(millis int64, now time.Time) time.Time {
	at := time.Unix(c.unix(millis/1000), millis%1000*int64(time.Millisecond)).UTC()
	if again := at.Add(time.Hour); c.reported(again.Unix()) == millis/1000 && again.Before(now.Add(freshTick)) {
		return again
	}
	return at
}

// datedTick reads a symbol's newest tick, and the clock by which to date it. A tick that would be fresh
// in another zone is watched for a moment, as only one that moves shows the server's time.
func (b *Broker) datedTick(ctx context.Context, name string, state terminal) (tick, clock, error) {
	last, err := b.lastTick(ctx, name)
	if err != nil || !b.zone.IsZero() {
		return last, b.clock(state), err
	}
	b.learner.observe(name, last.wall(state))
	age := b.now().Sub(b.clock(state).recent(last.Millis, b.now()))
	_, couldBeFresh := offsetOf(last.wall(state), b.now())
	if couldBeFresh && age.Abs() > hostSkew && b.learner.startWatch() {
		b.watchTicks(ctx, name, state)
	}
	return last, b.clock(state), nil
}

// watchTicks returns once a tick has moved, in the symbol or in the euro against the dollar, which seldom rests.
func (b *Broker) watchTicks(ctx context.Context, name string, state terminal) {
	names := []string{name}
	if listings, err := b.Symbols(ctx); err == nil {
		names = slices.Compact(append(names, listings[0].Symbol))
	}
	for i := range watchReads {
		if !wait.For(ctx, b.tickPause) {
			return
		}
		watched := names[i%len(names)]
		last, err := b.readTick(ctx, watched)
		if err != nil || b.learner.observe(watched, last.wall(state)) {
			return
		}
	}
}

// checkZone refuses a tick from the future, and, while the zone is only assumed, one that is whole hours old.
func (b *Broker) checkZone(c clock, ticked time.Time) error {
	const advice = `set the account's timezone to the trade server's, such as Europe/London or "+00:00"`
	age := b.now().Sub(ticked)
	hours := age.Round(time.Hour)
	assumed := b.zone.IsZero() && b.learner.zone().IsZero() && !b.zoneFits.Load()
	switch {
	case age < -hostSkew:
		return broker.Unavailable("MetaTrader 5: by the clock %s its last tick is %s in the future; %s", c.zone,
			-age.Round(time.Minute), advice)
	case age < freshTick:
		b.zoneFits.Store(true)
	case assumed && hours <= 12*time.Hour && (age-hours).Abs() < freshTick:
		return broker.Unavailable("MetaTrader 5: by the clock %s its last tick is just %d h old, and no tick has "+
			"moved to show whether that clock is right; try again while the market is open, or %s",
			c.zone, hours/time.Hour, advice)
	}
	return nil
}
