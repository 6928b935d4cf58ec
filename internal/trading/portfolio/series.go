// Package portfolio is the arithmetic of a set of holdings: the cost of lots, past risk, and the orders that reach
// target weights. It does no I/O. docs/guides/review.md explains the figures.
package portfolio

import (
	"slices"

	"github.com/tickside/tickside/internal/trading/calendar"
)

// Series is a value above 0 at the close of each of some rising dates.
type Series struct {
	Dates  []calendar.Date
	Values []float64
}

// Since keeps the dates from first on.
func (s Series) Since(first calendar.Date) Series {
	from, _ := slices.BinarySearch(s.Dates, first)
	return Series{s.Dates[from:], s.Values[from:]}
}

// AsRates is a currency pair's closes, or if inverse is set, one over each.
func (s Series) AsRates(inverse bool) Series {
	if !inverse {
		return s
	}
	rates := Series{s.Dates, make([]float64, len(s.Values))}
	for i, value := range s.Values {
		rates.Values[i] = 1 / value
	}
	return rates
}

// Converted multiplies each value by the same date's rate. A date with no rate is dropped.
func (s Series) Converted(rates Series) Series {
	dates := commonDates(s, rates)
	values := s.on(dates)
	for i, rate := range rates.on(dates) {
		values[i] *= rate
	}
	return Series{dates, values}
}

// on returns the values on some of the series' own dates.
func (s Series) on(dates []calendar.Date) []float64 {
	values, next := make([]float64, len(dates)), 0
	for i, date := range dates {
		for s.Dates[next] < date {
			next++
		}
		values[i] = s.Values[next]
	}
	return values
}

// commonDates are those that all the series have.
func commonDates(first Series, others ...Series) []calendar.Date {
	dates := slices.Clone(first.Dates)
	for _, other := range others {
		dates = slices.DeleteFunc(dates, func(date calendar.Date) bool {
			_, found := slices.BinarySearch(other.Dates, date)
			return !found
		})
	}
	return dates
}

// returns are the changes from each value to the next, as fractions.
func returns(values []float64) []float64 {
	changes := make([]float64, len(values)-1)
	for i := range changes {
		changes[i] = values[i+1]/values[i] - 1
	}
	return changes
}
