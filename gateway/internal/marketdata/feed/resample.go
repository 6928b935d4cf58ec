package feed

import (
	"slices"
	"sort"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// Divides reports whether every bucket of coarse is a whole number of buckets
// of fine. Days make months, but weeks do not.
func Divides(fine, coarse api.Timeframe) bool {
	switch {
	case fine.Nominal() <= 0 || coarse.Nominal() <= 0:
		return false
	case fine.Months > 0:
		return coarse.Months > 0 && coarse.Months%fine.Months == 0
	case coarse.Months > 0:
		return api.Day%fine.Seconds == 0
	}
	// Weeks count from a Monday and all else from the epoch, so edges may differ.
	edge := coarse.Start(0)
	return coarse.Seconds%fine.Seconds == 0 && fine.Start(edge) == edge
}

// Resample answers a query from bars that lie on a timeline, as of the Unix time now. It reads only the
// bars that the answer needs, and fails with api.Unsupported unless their timeframe divides the one asked for.
//
// Bars that already have that timeframe keep their own times and share their memory. Others are summed
// into the calendar's buckets. A first bucket that bars cover only in part is left out, since its open is
// unknown. A last bucket that they cover only in part is Forming, and so is a lone one.
func Resample(bars indicators.Bars, line calendar.Timeline, query Query, now int64) (Series, error) {
	if !Divides(line.Timeframe, query.Timeframe) {
		return Series{}, api.Errorf(api.Unsupported, "%s bars cannot be made from %s bars",
			query.Timeframe, line.Timeframe)
	}
	query.To, query.Limit = min(query.To, now), max(query.Limit, 0)
	series := Series{Symbol: query.Symbol, Calendar: line.Calendar}
	if bars.Len() == 0 || query.From > query.To {
		return series, nil
	}
	if line.Timeframe != query.Timeframe {
		return (&source{line}).sum(&bars, query, now), nil
	}
	from, _ := slices.BinarySearch(bars.Time, query.From)
	to, _ := slices.BinarySearch(bars.Time, query.To+1)
	count := min(to-from, query.Limit)
	series.Bars, series.More, series.SameDay = bars.Slice(to-count, to), count < to-from, line.SameDay
	if count > 0 {
		series.Closes = line.Close(to - 1)
		series.Forming = series.Closes > now
	}
	return series, nil
}

// source is the timeline of the bars that are summed.
type source struct{ calendar.Timeline }

// place is the instant that decides bar i's bucket. A bar that straddles two
// buckets goes to the later, so that no bucket holds prices from after its close.
func (s *source) place(i int) int64 {
	switch {
	case s.Timeframe.Intraday():
		return s.Close(i) - 1
	case s.Timeframe.Months > 0 || s.Timeframe.Seconds == api.Day:
		return s.DayStart(s.Date(i))
	case s.Timeframe.Seconds%api.Week == 0:
		return s.DayStart(s.Date(i) + 2) // a week may be dated from the weekend before
	}
	return s.DayEnd(s.LastDate(i)) - 1
}

// bucket is a bar to be summed.
type bucket struct {
	// stamp is its time: its start or, if it is longer than a day, midnight UTC of its first date.
	stamp int64
	// It holds the bars placed in from..to-1, and its last session ends at closes.
	from, to, closes int64
}

func (s *source) bucketOf(i int, timeframe api.Timeframe) bucket {
	at := s.place(i)
	start, closes := s.Bucket(timeframe, at)
	if timeframe.Intraday() {
		return bucket{stamp: start, from: start, to: closes, closes: closes}
	}
	first, last := calendar.Dates(timeframe, s.DateOf(at))
	if first != last {
		start = first.Unix()
	}
	return bucket{stamp: start, from: s.DayStart(first), to: s.DayEnd(last), closes: closes}
}

func (s *source) sum(bars *indicators.Bars, query Query, now int64) Series {
	coarse, series := query.Timeframe, Series{Symbol: query.Symbol, Calendar: s.Calendar}
	begun, _ := slices.BinarySearch(bars.Time, now+1)
	from := sort.Search(begun, func(i int) bool { return s.bucketOf(i, coarse).stamp >= query.From })
	to := sort.Search(begun, func(i int) bool { return s.bucketOf(i, coarse).stamp > query.To })

	lonePartial := false
	oldest := s.bucketOf(0, coarse)
	if from == 0 && to > 0 && s.startsLate(oldest.from) {
		if second := s.search(oldest.to); second < bars.Len() {
			from = second
		} else {
			lonePartial = true
		}
	}
	if from >= to {
		return series
	}

	// Walk back from the newest bucket, so that Limit bounds the work.
	newest := s.bucketOf(to-1, coarse)
	series.Bars = indicators.MakeBars(min(query.Limit, to-from, int((newest.stamp-oldest.stamp)/coarse.Nominal())+2))
	end := to
	for end > from && series.Bars.Len() < query.Limit {
		current := s.bucketOf(end-1, coarse)
		first := end - 1
		for first > from && s.isPlacedFrom(first-1, current.from) {
			first--
		}
		series.Bars.Append(Merge(bars.Slice(first, end), current.stamp))
		series.AfterHours = series.AfterHours || !coarse.Intraday() && s.endsAfterHours(end-1)
		end = first
	}
	reverse(&series.Bars)
	series.More = end > from
	if end == to {
		return series
	}

	series.Closes = max(newest.closes, s.Close(to-1))
	if !coarse.Intraday() && s.tradesAfterHours(to-1) {
		series.Closes = max(series.Closes, s.DayEnd(s.DateOf(newest.closes-1)))
	}
	cutShort := lonePartial || to == bars.Len() && s.endsEarly(newest.to)
	series.Forming = cutShort || series.Closes > now
	return series
}

// isPlacedFrom reports whether place(i) is at or after at. Most intraday bars show that by their start alone.
func (s *source) isPlacedFrom(i int, at int64) bool {
	return s.Timeframe.Intraday() && s.Times[i] >= at || s.place(i) >= at
}

// tradesAfterHours reports whether bar i, or the last bar of the day before it, starts while the
// market is closed. A day of such a series goes on after its session.
func (s *source) tradesAfterHours(i int) bool {
	if !s.Timeframe.Intraday() {
		return false
	}
	today := s.SearchDate(s.Date(i))
	return !s.IsOpen(s.Times[i]) || today > 0 && !s.IsOpen(s.Times[today-1])
}

// endsAfterHours reports whether bar i is an intraday bar that starts after its day's last session.
func (s *source) endsAfterHours(i int) bool {
	if !s.Timeframe.Intraday() || !s.HasHours() {
		return false
	}
	_, closes, isTradingDay := s.Hours(s.Date(i))
	return !isTradingDay || s.Times[i] >= closes
}

// Merge sums one or more bars into a single bar that starts at start.
func Merge(bars indicators.Bars, start int64) indicators.Bar {
	sum := indicators.Bar{
		Time: start, Open: bars.Open[0], High: slices.Max(bars.High), Low: slices.Min(bars.Low),
		Close: bars.Close[bars.Len()-1],
	}
	for _, volume := range bars.Volume {
		sum.Volume += volume
	}
	return sum
}

func reverse(bars *indicators.Bars) {
	slices.Reverse(bars.Time)
	for _, column := range [][]float64{bars.Open, bars.High, bars.Low, bars.Close, bars.Volume} {
		slices.Reverse(column)
	}
}
