package barclose

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/files"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/calendar"
)

var (
	minute = api.Timeframe{Seconds: api.Minute}
	hour   = api.Timeframe{Seconds: api.Hour}
	day    = api.Timeframe{Seconds: api.Day}
)

func at(text string) time.Time {
	parsed, err := time.Parse("2006-01-02 15:04:05", text)
	if err != nil {
		panic(err)
	}
	return parsed
}

// exchange is a service with a bar for every period of its calendar. A bar's close is how many seconds of it have
// been reported, so a bar that was given too early shows it.
type exchange struct {
	feed.Feed
	hours *calendar.Calendar
	start int64

	mutex sync.Mutex
	reads int
	// These are by symbol: how far behind it is, whether its reads fail or hang, and a bar whose prices are zero.
	delay  map[string]int64
	isDown map[string]bool
	hangs  map[string]bool
	zeroAt int64
}

// newExchange moves the test's clock to a time, and returns a service with ten days of history.
func newExchange(hours *calendar.Calendar, now string) (*exchange, *Scheduler) {
	time.Sleep(time.Until(at(now)))
	e := &exchange{
		hours: hours, start: time.Now().Unix() - 10*api.Day,
		delay: map[string]int64{}, isDown: map[string]bool{}, hangs: map[string]bool{},
	}
	return e, New(&marketdata.Market{Feeds: feed.NewChain(e), Now: time.Now})
}

func (e *exchange) change(edit func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	edit()
}

func (e *exchange) readCount() int {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.reads
}

func (*exchange) Name() string { return "exchange" }

func (e *exchange) Quote(_ context.Context, symbol string) (api.Quote, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return api.Quote{Timestamp: time.Unix(time.Now().Unix()-e.delay[symbol], 0)}, nil
}

func (e *exchange) Bars(ctx context.Context, query feed.Query) (feed.Series, error) {
	e.mutex.Lock()
	e.reads++
	reported, zeroAt := time.Now().Unix()-e.delay[query.Symbol], e.zeroAt
	isDown, hangs := e.isDown[query.Symbol], e.hangs[query.Symbol]
	e.mutex.Unlock()
	if hangs {
		<-ctx.Done()
	}
	if isDown || hangs {
		return feed.Series{}, api.Errorf(api.FeedUnavailable, "it is down")
	}
	var bars indicators.Bars
	from := max(e.start, reported-int64(query.Limit+1)*query.Timeframe.Seconds*8)
	for open := e.hours.NextOpen(from); open < reported; {
		start, closes := e.hours.Bucket(query.Timeframe, open)
		price := float64(min(closes, reported) - start)
		if start == zeroAt {
			price = 0
		}
		bars.Append(indicators.Bar{Time: start, Open: price, High: price, Low: price, Close: price})
		open = e.hours.NextOpen(closes)
	}
	return feed.Resample(bars, e.hours.Timeline(bars.Time, query.Timeframe), query, time.Now().Unix())
}

// listen describes what a subscription gives until a time: each new bar, and each change in staleness.
func listen(bars *Subscription, until string) (heard []string) {
	const layout = "01-02 15:04:05"
	end, stale := time.After(time.Until(at(until))), map[Key]bool{}
	for {
		select {
		case <-end:
			return heard
		case <-bars.Ready():
		}
		for _, update := range bars.Take() {
			prefix := time.Now().UTC().Format(layout) + " " + update.Key.Symbol
			for i := update.New; i < update.Bars.Len(); i++ {
				heard = append(heard, fmt.Sprintf("%s %s %v", prefix,
					time.Unix(update.Bars.Time[i], 0).UTC().Format("15:04"), update.Bars.Close[i]))
			}
			if update.Stale && !stale[update.Key] {
				heard = append(heard, prefix+" stale")
			}
			stale[update.Key] = update.Stale
		}
	}
}

func subscribe(t *testing.T, s *Scheduler, timeframe api.Timeframe, symbols ...string) *Subscription {
	bars := s.Subscribe(30 * time.Second)
	t.Cleanup(bars.Close)
	for _, symbol := range symbols {
		bars.Set(Want{Key: KeyOf(symbol, timeframe), After: Latest, WarmUp: 3})
	}
	return bars
}

// New York was closed on Thursday 27 November 2025, and closed at 13:00 on the Friday.
func TestItSleepsThroughAHolidayAndFollowsAHalfDay(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		service, scheduler := newExchange(calendar.XNYS, "2025-11-26 20:45:00")
		require.Equal(t, []string{
			"11-26 21:00:02 A 20:30 1800",
			"11-28 15:30:02 A 14:30 3600", "11-28 16:30:02 A 15:30 3600", "11-28 17:30:02 A 16:30 3600",
			"11-28 18:00:02 A 17:30 1800",
			"12-01 15:30:02 A 14:30 3600",
		}, listen(subscribe(t, scheduler, hour, "A"), "2025-12-01 16:00:00"))
		require.Equal(t, 1+6, service.readCount(), "one to start, and one for each bar")
	})
}

// New York's clocks went forward on Sunday 9 March 2025, so its close moved from 21:00 to 20:00 UTC.
func TestADailyBarFollowsDaylightSavingAndWaitsForTheAuction(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		_, scheduler := newExchange(calendar.XNYS, "2025-03-07 15:00:00")
		bars := scheduler.Subscribe(time.Hour)
		defer bars.Close()
		bars.Set(Want{Key: KeyOf("A", day), After: Latest})
		require.Equal(t, []string{"03-07 21:01:00 A 05:00 57600", "03-10 20:01:00 A 04:00 57600"},
			listen(bars, "2025-03-11 12:00:00"))
	})
}

func TestALateSymbolGoesStaleAloneAndIsBackfilled(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"fails", "hangs"} {
		synctest.Test(t, func(t *testing.T) {
			service, scheduler := newExchange(calendar.Always, "2025-06-02 10:00:30")
			bars := subscribe(t, scheduler, minute, "A", "B")
			require.EqualValues(t, math.MinInt64, bars.Due())
			require.Empty(t, listen(bars, "2025-06-02 10:00:40"))
			service.change(func() { service.isDown["B"], service.hangs["B"] = fault == "fails", fault == "hangs" })

			require.Equal(t, []string{"06-02 10:01:02 A 10:00 60"}, listen(bars, "2025-06-02 10:01:20"))
			require.Equal(t, at("2025-06-02 10:01:00").Unix(), bars.Due(), "B's bar is still awaited")
			require.Equal(t, []string{"06-02 10:01:30 B stale"}, listen(bars, "2025-06-02 10:01:40"))
			require.Equal(t, at("2025-06-02 10:02:00").Unix(), bars.Due(), "B no longer holds A up")

			bars.Remove(KeyOf("A", minute))
			time.Sleep(time.Until(at("2025-06-02 10:30:10")))
			service.change(func() { service.isDown["B"], service.hangs["B"] = false, false })
			bars.Take()
			heard := listen(bars, "2025-06-02 10:33:10")
			require.Len(t, heard, 33)
			for i, line := range heard {
				require.True(t, strings.HasSuffix(line, fmt.Sprintf("B 10:%02d 60", i)), line)
			}
		})
	}
}

func TestADelayedFeedsBarIsGivenOnlyWhenItIsWhole(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		service, scheduler := newExchange(calendar.XNYS, "2025-06-02 19:00:00")
		service.delay["A"] = 15 * api.Minute
		bars := scheduler.Subscribe(time.Hour)
		defer bars.Close()
		bars.Set(Want{Key: KeyOf("A", hour), After: Latest})
		heard := listen(bars, "2025-06-02 23:00:00")
		require.Len(t, heard, 2)
		require.Regexp(t, `^06-02 19:4[5-9]:.. A 18:30 3600$`, heard[0])
		require.Regexp(t, `^06-02 20:1[5-9]:.. A 19:30 1800$`, heard[1])
	})
}

func TestSubscribersShareReadsAndASlowOneMissesNothing(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		service, scheduler := newExchange(calendar.Always, "2025-06-02 10:00:30")
		service.zeroAt = at("2025-06-02 10:01:00").Unix()
		var all []*Subscription
		for range 100 {
			all = append(all, subscribe(t, scheduler, minute, "a"))
		}
		synctest.Wait()
		for _, bars := range all {
			bars.Take()
		}
		time.Sleep(3 * time.Minute)
		require.Less(t, service.readCount(), 25, "the zero bar is asked for again until another follows it")
		time.Sleep(20 * time.Minute)
		for _, bars := range all {
			update := bars.Take()[0]
			require.GreaterOrEqual(t, update.New, 3, "the warm-up")
			require.Equal(t, at("2025-06-02 10:00:00").Unix(), update.Bars.Time[update.New])
			require.Equal(t, 23-1, update.Bars.Len()-update.New, "all but the zero bar")
			require.Empty(t, bars.Take())
		}
	})
}

func TestItStartsAfterTheLastBarThatWasDealtWith(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		_, scheduler := newExchange(calendar.Always, "2025-06-02 10:00:30")
		listen(subscribe(t, scheduler, hour, "A"), "2025-06-02 10:00:35") // it has too few bars for the next
		bars := subscribe(t, scheduler, hour)
		bars.Set(Want{Key: KeyOf("A", hour), After: at("2025-05-30 09:00:00").Unix(), WarmUp: 50})
		<-bars.Ready()
		update := bars.Take()[0]
		require.GreaterOrEqual(t, update.New, 50)
		require.Equal(t, 72, update.Bars.Len()-update.New)
		require.False(t, update.Skipped)
	})
}

func TestBarFilesAreFollowedOnTheirOwnClock(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write := func(symbol string, days int) {
		text := "date,open,high,low,close,volume\n"
		for i := range days {
			text += fmt.Sprintf("2020-01-%02d,10,11,9,10,5\n", i+1)
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, symbol+".csv"), []byte(text), 0o600))
	}
	write("A", 5)
	write("B", 5)
	folder, err := files.New(dir, barfile.Options{}, time.Now)
	require.NoError(t, err)
	bars := subscribe(t, New(&marketdata.Market{Feeds: feed.NewChain(folder), Now: time.Now}), day, "A", "B")
	var heard []string
	await := func(count int, due string) {
		for len(heard) < count || bars.Due() != at(due).Unix() {
			<-bars.Ready()
			for _, update := range bars.Take() {
				require.False(t, update.Stale)
				for i := update.New; i < update.Bars.Len(); i++ {
					heard = append(heard, update.Key.Symbol+" "+update.Date(i).String())
				}
			}
		}
	}
	await(0, "2020-01-07 00:00:00")
	write("A", 7)
	await(2, "2020-01-07 00:00:00") // B has yet to give the bar of the 6th
	write("B", 6)
	await(3, "2020-01-08 00:00:00")
	require.True(t, slices.Equal([]string{"A 2020-01-06", "A 2020-01-07", "B 2020-01-06"}, heard), heard)
}

func TestAFilesBarThatWasSavedWhileItFormedIsNotClosed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	path := filepath.Join(dir, "BTCUSDT.csv") // a coin, whose days end at midnight UTC
	rows := "date,open,high,low,close,volume\n2020-01-01,9,9,9,9,1\n2020-01-02,9,9,9,9,1\n2020-01-03,9,9,9,9,1\n"
	require.NoError(t, os.WriteFile(path, []byte(rows), 0o600))
	folder, err := files.New(dir, barfile.Options{}, time.Now)
	require.NoError(t, err)
	scheduler := New(&marketdata.Market{Feeds: feed.NewChain(folder), Now: time.Now})
	for written, want := range map[string]int{"2020-01-03 12:00:00": 2, "2020-01-04 00:00:05": 3} {
		require.NoError(t, os.Chtimes(path, time.Time{}, at(written)))
		snapshot, err := scheduler.Read(t.Context(), Want{Key: KeyOf("BTCUSDT", day), After: Latest})
		require.NoError(t, err)
		require.Equal(t, want, snapshot.Bars.Len(), written)
	}
}
