package mt5

import (
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/timezone"
)

const (
	// freshTick is the age up to which a tick shows what time it is at the server.
	freshTick = time.Minute
	// hostSkew is how wrong this host's clock may be.
	hostSkew = 10 * time.Minute
)

// clock converts the bridge's times. The bridge takes a fixed offset off the
// server's wall clock, which is an hour wrong for part of the year, so that is
// put back and the server's zone applied.
type clock struct {
	zone   timezone.Zone
	offset int64
}

// clock takes the server to be on NewYork+7, unless the config names its zone
// or the bridge has an offset that rules that out.
func (b *Broker) clock(state terminal) clock {
	c := clock{b.zone, state.Offset}
	switch {
	case !c.zone.IsZero():
	case c.offset == 0 || c.offset == 2*api.Hour || c.offset == 3*api.Hour:
		c.zone, _ = timezone.ParseZone(timezone.NewYorkPlus7)
	default:
		c.offset = 0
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

// checkZone refuses a tick from the future, and, while the zone is only assumed, one that is whole hours old.
func (b *Broker) checkZone(c clock, ticked time.Time) error {
	const advice = `set the account's timezone to the trade server's, such as Europe/London or "+00:00"`
	age := b.now().Sub(ticked)
	hours := age.Round(time.Hour)
	switch {
	case age < -hostSkew:
		return broker.Unavailable("MetaTrader 5: by the clock %s its last tick is %s in the future; %s", c.zone,
			-age.Round(time.Minute), advice)
	case age < freshTick:
		b.zoneFits.Store(true)
	case b.zone.IsZero() && !b.zoneFits.Load() && hours <= 12*time.Hour && (age-hours).Abs() < freshTick:
		return broker.Unavailable("MetaTrader 5: by the clock %s its last tick is just %d h old. Unless the market "+
			"closed then, that clock is wrong; %s", c.zone, hours/time.Hour, advice)
	}
	return nil
}
