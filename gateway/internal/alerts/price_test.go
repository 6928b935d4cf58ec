package alerts

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/actions"
)

// liveRead is what a service answers some seconds after firstDay: its quote, and the high of its newest minute bar.
type liveRead struct {
	at, quotedAt, barAt int64
	last, high          float64
	splits              actions.List
	splitsUnknown       bool
	fires               bool
	problem             string
}

func TestAPriceAlertOnALiveFeed(t *testing.T) {
	t.Parallel()
	zero := firstDay.Unix()
	reverseSplit := actions.List{{Time: zero + 100, Split: 0.1, SplitInPrices: true}}
	for name, reads := range map[string][]liveRead{
		"a high from before it was set is not news, but a higher one is": {
			{at: 10, quotedAt: 10, last: 100, high: 120},
			{at: 20, quotedAt: 20, last: 100, high: 120},
			{at: 30, quotedAt: 30, last: 100, high: 121, fires: true},
			{at: 40, quotedAt: 40, last: 100, high: 121},
		},
		"a bar that lags the quote does not repeat its firing": {
			{at: 10, quotedAt: 10, last: 100, high: 100},
			{at: 20, quotedAt: 20, last: 111, high: 100, fires: true},
			{at: 30, quotedAt: 30, last: 100, high: 100},
			{at: 40, quotedAt: 40, last: 100, high: 111},
		},
		"a price beyond the level after hours fires once": {
			{at: 10, quotedAt: 10, last: 100, high: 100},
			{at: 200, quotedAt: 200, last: 111, high: 100, fires: true},
			{at: 300, quotedAt: 300, last: 112, high: 100},
		},
		"a price that hovers fires three times a minute": {
			{at: 1, quotedAt: 1, last: 100, high: 100},
			{at: 2, quotedAt: 2, last: 111, high: 111, fires: true}, {at: 3, quotedAt: 3, last: 109, high: 111},
			{at: 4, quotedAt: 4, last: 111, high: 111, fires: true}, {at: 5, quotedAt: 5, last: 109, high: 111},
			{at: 6, quotedAt: 6, last: 111, high: 111, fires: true}, {at: 7, quotedAt: 7, last: 109, high: 111},
			{at: 8, quotedAt: 8, last: 111, high: 111}, {at: 9, quotedAt: 9, last: 109, high: 111},
			{at: 61, quotedAt: 61, barAt: 60, last: 111, high: 111, fires: true},
		},
		"an old or zero price never fires": {
			{at: 50, quotedAt: 50, last: 100, high: 100},
			{at: 55, quotedAt: 40, last: 111, high: 100},
			{at: 58, quotedAt: 58, last: 0, high: 100, problem: "is 0"},
			{at: 4000, quotedAt: 50, last: 100, high: 100, problem: "its last price is from 2020-01-01 00:00"},
		},
		"a split is followed when the new shares trade": {
			{at: 10, quotedAt: 10, last: 100, high: 100},
			{at: 150, quotedAt: 10, last: 100, high: 1000, splits: reverseSplit},
			{at: 190, quotedAt: 190, barAt: 180, last: 1010, high: 1010, splitsUnknown: true,
				problem: "looks like a split"},
			{at: 200, quotedAt: 200, barAt: 180, last: 1010, high: 1010, splits: reverseSplit},
			{at: 210, quotedAt: 210, barAt: 180, last: 1101, high: 1101, splits: reverseSplit, fires: true},
		},
	} {
		d, s := &definition{Repeat: true}, &state{Symbol: "A"}
		d.Above = new(decimal.NewFromInt(110))
		for i, read := range reads {
			history := feed.PriceHistory{Actions: read.splits, ActionsUnknown: read.splitsUnknown}
			history.Instrument.Calendar = "24/7"
			history.Quote = api.Quote{
				Last: decimal.NewFromFloat(read.last), Timestamp: time.Unix(zero+read.quotedAt, 0),
			}
			open := 100.0
			if read.high >= 1000 {
				open = 1000
			}
			history.Bars.Append(indicators.Bar{
				Time: zero + read.barAt, Open: open, High: read.high, Low: open, Close: read.high,
			})
			fired, problem := d.checkPrices(s, &history, time.Unix(zero+read.at, 0))
			require.Equal(t, read.fires, len(fired) == 1, "%s: read %d gave %v", name, i, fired)
			require.Equal(t, read.problem == "", problem == "", "%s: read %d: %s", name, i, problem)
			require.Contains(t, problem, read.problem, name)
		}
	}
}

// service is an outside feed with one minute bar, whose high the test moves while its quote stays put.
type service struct {
	remote.Source
	high, requests atomic.Int64
}

func (*service) Instrument(_ context.Context, symbol string) (api.Instrument, error) {
	return api.Instrument{Symbol: symbol}, nil
}

func (s *service) Quote(context.Context, string) (api.Quote, error) {
	s.requests.Add(1)
	return api.Quote{Last: decimal.NewFromInt(100), Timestamp: firstDay.Add(time.Second)}, nil
}

func (s *service) Bars(context.Context, feed.Query) (series feed.Series, _ error) {
	series.Bars.Append(indicators.Bar{
		Time: firstDay.Unix(), Open: 100, High: float64(s.high.Load()), Low: 100, Close: 100,
	})
	return series, nil
}

func TestAlertsOnAServiceShareItsReads(t *testing.T) {
	t.Parallel()
	r, outside := newRig(t), new(service)
	r.ahead.Store(int64(time.Until(firstDay.Add(time.Minute))))
	outside.high.Store(100)
	r.Market.Feeds.InsertBefore("demo", remote.NewFeed("outside", outside, r.now))
	for i := range 20 {
		r.set(fmt.Sprintf(`{"name": "%d", "symbols": "A", "above": %d}`, i, 101+i))
	}
	outside.high.Store(106)
	outside.requests.Store(0)
	r.watchWith(r.Service)
	r.await("4", "it has fired", func(a api.Alert) bool { return a.Status == api.AlertFired })
	require.Len(t, r.events(), 5)
	require.Equal(t, `"0": A rose above 101, to 106, at 2020-01-01 00:00 UTC.`, r.events()[0].Message)
	require.LessOrEqual(t, outside.requests.Load(), int64(3))
}

func TestADemoAlertCatchesUpOnTheDaysThatItMissed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.ahead.Store(int64(time.Until(firstDay)))
	series, _, err := r.Market.Series(t.Context(), feed.Query{
		Symbol: "DEMO-COIN", Timeframe: api.Timeframe{Seconds: api.Day}, To: api.TimeLimit, Limit: 1,
	}, api.Moment{})
	require.NoError(t, err)
	for _, side := range []struct {
		name  string
		ratio float64
	}{{"above", 1.01}, {"below", 0.99}} {
		level := decimalOf(series.Bars.Close[0] * side.ratio).String()
		r.set(`{"name": "` + side.name + `", "symbols": "DEMO-COIN", "` + side.name + `": ` + level + `}`)
	}
	r.ahead.Add(int64(5 * 24 * time.Hour))
	r.watch()
	r.await("above", "one has fired", func(api.Alert) bool { return len(r.events()) > 0 })
	event := r.events()[0]
	require.Equal(t, "demo", event.Source)
	require.WithinRange(t, event.PriceTime, firstDay, firstDay.AddDate(0, 0, 4))
}
