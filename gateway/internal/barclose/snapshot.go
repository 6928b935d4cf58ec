package barclose

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const (
	// MaxBars is the most bars in a Snapshot: the warm-up and the new ones together.
	MaxBars = 50_000
	// Latest as a Want's After means that no bar which has already closed is new.
	Latest = api.TimeLimit

	// A service's bar is left for settleDelay after its close, for late trades. A daily bar that no bar follows
	// yet is left for auctionDelay, for the closing auction.
	settleDelay, auctionDelay = 2, api.Minute
	// longestFeedDelay is how far behind its market a service may be.
	longestFeedDelay = 20 * api.Minute
	// recently is how near to a bar's close a quote or a write to its file must be for the bar to count as whole.
	recently = api.Minute
	// longestClosure is how long a market whose hours are not known may have no bars.
	longestClosure = 4 * api.Day
	// spareBars are read beyond the warm-up, so that one read usually has all the new bars too.
	spareBars = 8
)

// Key names a series.
type Key struct {
	Symbol    string
	Timeframe api.Timeframe
	// SessionsOnly is as in feed.Query.
	SessionsOnly bool
}

// KeyOf returns a series' key, in which the symbol is in upper case.
func KeyOf(symbol string, timeframe api.Timeframe) Key {
	return Key{Symbol: strings.ToUpper(symbol), Timeframe: timeframe}
}

// TradedKeyOf returns the key of the bars that a strategy trades, which leave out extended hours.
func TradedKeyOf(symbol string, timeframe api.Timeframe) Key {
	key := KeyOf(symbol, timeframe)
	key.SessionsOnly = timeframe.Intraday()
	return key
}

// Want says which bars of a series a subscriber needs.
type Want struct {
	Key
	// After is the start of the last bar that it has dealt with, or Latest.
	After int64
	// WarmUp is how many bars it needs before the new ones.
	WarmUp int
}

// Snapshot is a series' newest closed bars, as of one read. It is shared, so it is read-only.
type Snapshot struct {
	// SymbolBars are adjusted for splits, and leave out any bar with a price of zero.
	// Their Problem says why the last read failed; the bars are then those of the read before.
	api.SymbolBars
	// Due is the close of the first bar that is not among Bars. Every bar that closes earlier is there.
	Due int64
	// Modified is when the bar file was last written. It is zero for any other feed.
	Modified time.Time

	line calendar.Timeline
	// lastClose is the close of the last of Bars.
	lastClose int64
	// expectedAt is when the next bar should arrive by the wall clock. It is 0 for a file that is on its own clock.
	expectedAt int64
	// settlesAt is when a bar that is being held back should be read again, or 0.
	settlesAt int64
	// isFull is set if no more bars can be had in one snapshot.
	isFull bool
}

// Close is when a bar was complete.
func (s *Snapshot) Close(bar int) int64 {
	if bar == s.Bars.Len()-1 {
		return s.lastClose
	}
	return s.line.Close(bar)
}

// CountThrough counts the bars that start at or before a time.
func (s *Snapshot) CountThrough(at int64) int {
	count, _ := slices.BinarySearch(s.Bars.Time, at+1)
	return count
}

// Covers reports whether the snapshot has all the bars of a want that can be had.
func (s *Snapshot) Covers(want Want) bool {
	return !s.More || s.isFull || s.CountThrough(want.After) >= max(want.WarmUp, 1)
}

// Read returns the bars that a subscriber would be given now.
func (s *Scheduler) Read(ctx context.Context, want Want) (*Snapshot, error) {
	for limit := want.WarmUp + spareBars; ; limit *= 4 {
		snapshot, err := s.readNewest(ctx, want.Key, min(limit, MaxBars))
		if err != nil || snapshot.Covers(want) {
			return snapshot, err
		}
	}
}

func (s *Scheduler) readNewest(ctx context.Context, key Key, limit int) (*Snapshot, error) {
	now := s.market.Now().Unix()
	query := feed.Query{
		Symbol: key.Symbol, Timeframe: key.Timeframe, To: now, Limit: limit, SessionsOnly: key.SessionsOnly,
	}
	series, source, err := s.market.Series(ctx, query, api.Moment{})
	if err != nil {
		return nil, err
	}
	snapshot := &Snapshot{Modified: series.Modified, isFull: limit == MaxBars}
	snapshot.SymbolBars = api.SymbolBars{
		Symbol: series.Symbol, Source: source, More: series.More, Bars: series.Bars,
		BarNotes: api.BarNotes{
			Hours: series.Calendar.Description(), AfterHours: series.AfterHours, Warnings: series.Warnings,
			Actions: series.Actions,
		},
	}
	snapshot.line, snapshot.lastClose = series.Timeline(key.Timeframe), series.Closes
	if series.Bars.Len() == 0 {
		return nil, api.Errorf(api.BadData, "%s has no %s bars of %s", source, key.Timeframe, key.Symbol)
	}
	snapshot.Due = nextClose(series.Calendar, key.Timeframe, series.Closes)
	switch {
	case series.Forming:
		snapshot.dropLast()
	case snapshot.isFile() && series.Calendar.HasHours() && series.Modified.Unix() < series.Closes-recently:
		snapshot.dropLast() // it was saved while it formed
	case snapshot.isService():
		s.settleLast(ctx, snapshot, now)
	}
	if snapshot.isService() && snapshot.Bars.Len() > 0 && now < snapshot.lastClose+settleDelay {
		snapshot.settlesAt = snapshot.lastClose + settleDelay
		snapshot.dropLast()
	}
	snapshot.dropZeroPrices()
	snapshot.setExpectedAt()
	return snapshot, nil
}

func (s *Snapshot) isFile() bool { return !s.Modified.IsZero() }

func (s *Snapshot) isService() bool { return !s.isFile() && !api.IsDemo(s.Symbol) }

// settleLast holds back a service's last bar, whose time is up but which no bar follows, until it is known to be
// whole. A delayed feed goes on changing such a bar, and its quote shows how far it has got.
func (s *Scheduler) settleLast(ctx context.Context, snapshot *Snapshot, now int64) {
	closes, delay := snapshot.lastClose, int64(settleDelay)
	if !snapshot.line.Timeframe.Intraday() {
		delay = auctionDelay
	}
	switch {
	case now >= closes+longestFeedDelay:
	case now < closes+delay:
		snapshot.settlesAt = closes + delay
		snapshot.dropLast()
	default:
		quote, err := s.market.Quote(ctx, snapshot.Symbol)
		if err != nil || quote.Timestamp.Unix() < min(closes, now-delay-recently) {
			snapshot.dropLast()
		}
	}
}

// dropLast treats the last bar as one that has not arrived.
func (s *Snapshot) dropLast() {
	count := s.Bars.Len() - 1
	s.Due, s.Bars = s.lastClose, s.Bars.Slice(0, count)
	if count > 0 {
		s.lastClose = s.line.Close(count - 1)
	}
}

func (s *Snapshot) dropZeroPrices() {
	isZero := func(i int) bool {
		return s.Bars.Open[i] == 0 || s.Bars.High[i] == 0 || s.Bars.Low[i] == 0 || s.Bars.Close[i] == 0
	}
	for s.Bars.Len() > 0 && isZero(s.Bars.Len()-1) {
		s.dropLast()
	}
	first := 0
	for first < s.Bars.Len() && !isZero(first) {
		first++
	}
	if first == s.Bars.Len() {
		return
	}
	kept := indicators.MakeBars(s.Bars.Len())
	for i := range s.Bars.Len() {
		if !isZero(i) {
			kept.Append(s.Bars.At(i))
		}
	}
	s.Bars, s.line.Times = kept, kept.Time
}

func (s *Snapshot) setExpectedAt() {
	switch {
	case s.isFile() && s.Modified.Unix() >= s.Due: // it was behind the wall clock even as it was written
	case !s.line.HasHours():
		s.expectedAt = s.Due + longestClosure
	case s.isFile() && !s.line.Timeframe.Intraday(): // it may be updated overnight
		s.expectedAt = s.Due + api.Day
	default:
		s.expectedAt = s.Due
	}
}

// nextClose is the first close after an instant of a bar in the market's sessions.
func nextClose(hours *calendar.Calendar, timeframe api.Timeframe, after int64) int64 {
	_, closes := hours.Bucket(timeframe, hours.NextOpen(after))
	return max(closes, after+1)
}

// nextRead is when a service or the demo market may next have a new bar.
func (s *Snapshot) nextRead(now time.Time) time.Time {
	if s.settlesAt != 0 {
		return time.Unix(s.settlesAt, 0)
	}
	var delay int64
	if s.isService() {
		delay = settleDelay
	}
	timeframe := s.line.Timeframe
	closes := nextClose(s.line.Calendar, timeframe, now.Unix())
	// The two are the same during a session, which saves looking at every bar.
	if _, anyHour := s.line.Bucket(timeframe, now.Unix()); anyHour != closes && s.hasExtendedHours() {
		closes = anyHour
	}
	if s.Due > now.Unix() {
		return time.Unix(min(s.Due, closes)+delay, 0)
	}
	retry := now.Add(RetryAfter(now.Sub(time.Unix(s.Due, 0))))
	return slices.MinFunc([]time.Time{retry, time.Unix(closes+delay, 0)}, time.Time.Compare)
}

// hasExtendedHours reports whether an intraday series has a bar that lies outside the sessions.
func (s *Snapshot) hasExtendedHours() bool {
	return s.line.Timeframe.Intraday() && slices.ContainsFunc(s.line.Times, func(at int64) bool {
		return s.line.NextOpen(at) >= at+s.line.Timeframe.Seconds
	})
}

// Date is the trading date on which a bar starts.
func (s *Snapshot) Date(bar int) calendar.Date { return s.line.Date(bar) }
