package feed

import (
	"slices"
	"sort"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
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

// Resample answers a query from bars of the timeframe fine, as of the Unix time
// now. It reads only the bars that the answer needs, and fails with
// api.Unsupported unless fine divides the timeframe asked for.
//
// Bars that already have that timeframe keep their own times and share their
// memory. Others are summed into UTC buckets. A first bucket that bars cover
// only in part is left out, since its open is unknown. A last bucket that they
// cover only in part is Forming, and so is a lone one.
func Resample(bars indicators.Bars, fine api.Timeframe, query Query, now int64) (Series, error) {
	if !Divides(fine, query.Timeframe) {
		return Series{}, api.Errorf(api.Unsupported, "%s bars cannot be made from %s bars", query.Timeframe, fine)
	}
	query.To, query.Limit = min(query.To, now), max(query.Limit, 0)
	if bars.Len() == 0 || query.From > query.To {
		return Series{Symbol: query.Symbol}, nil
	}
	source := newTimeline(bars.Time, fine)
	if fine != query.Timeframe {
		return sumBuckets(&bars, &source, query, now), nil
	}
	from, _ := slices.BinarySearch(bars.Time, query.From)
	to, _ := slices.BinarySearch(bars.Time, query.To+1)
	count := min(to-from, query.Limit)
	return Series{
		Symbol:  query.Symbol,
		Bars:    bars.Slice(to-count, to),
		Forming: count > 0 && source.closes(to-1) > now,
		More:    count < to-from,
		SameDay: source.rollover == 0,
	}, nil
}

func sumBuckets(bars *indicators.Bars, source *timeline, query Query, now int64) Series {
	coarse, series := query.Timeframe, Series{Symbol: query.Symbol}
	bucket := func(i int) int64 { return coarse.Start(source.place(i)) }
	begun, _ := slices.BinarySearch(bars.Time, now+1)
	from := sort.Search(begun, func(i int) bool { return bucket(i) >= query.From })
	to := sort.Search(begun, func(i int) bool { return bucket(i) > query.To })

	lonePartial := false
	if from == 0 && to > 0 && source.startsLate(bucket(0)) {
		if second := source.search(coarse.Add(bucket(0), 1)); second < bars.Len() {
			from = second
		} else {
			lonePartial = true
		}
	}
	if from >= to {
		return series
	}

	// Walk back from the newest bucket, so that Limit bounds the work.
	series.Bars = indicators.MakeBars(min(query.Limit, to-from, int((bucket(to-1)-bucket(from))/coarse.Nominal())+2))
	end := to
	for end > from && series.Bars.Len() < query.Limit {
		start, first := bucket(end-1), end-1
		for first > from && source.place(first-1) >= start {
			first--
		}
		series.Bars.Append(Merge(bars.Slice(first, end), start))
		end = first
	}
	reverse(&series.Bars)
	series.More = end > from

	closes := coarse.Add(bucket(to-1), 1)
	cutShort := lonePartial || to == bars.Len() && source.endsEarly(closes)
	series.Forming = end < to && (cutShort || max(closes, source.closes(to-1)) > now)
	return series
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
