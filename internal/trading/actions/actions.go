// Package actions finds corporate actions (splits and cash dividends) in price history, and adjusts prices for
// them. It does no I/O. docs/market-data.md has the rules.
package actions

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// Action is a split, a cash dividend, or both, on one ex-date. It describes one source's prices.
type Action struct {
	// Time, in Unix seconds, is no later than the first bar that trades without it, and after the bar before.
	Time int64
	// Split is new shares for each old one, or 0 for none.
	Split float64
	// Dividend is the cash for one share, in the units of the source's prices at Time.
	Dividend float64
	// Yield is Dividend as a fraction of the close before.
	Yield float64
	// SplitInPrices and DividendInPrices are set if the source has already adjusted its earlier prices.
	SplitInPrices, DividendInPrices bool
}

// RawSplit is the split that shows in the source's prices, or 1.
func (a Action) RawSplit() float64 {
	if a.Split == 0 || a.SplitInPrices {
		return 1
	}
	return a.Split
}

// RawYield is the fraction by which the dividend lowers the source's prices.
func (a Action) RawYield() float64 {
	if a.DividendInPrices {
		return 0
	}
	return a.Yield
}

// List is a symbol's actions, oldest first. It may be shared, so it is read-only.
type List []Action

// Between returns the actions later than after, up to and including until.
func (l List) Between(after, until int64) List {
	from := sort.Search(len(l), func(i int) bool { return l[i].Time > after })
	to := sort.Search(len(l), func(i int) bool { return l[i].Time > until })
	return l[from:max(from, to)]
}

// After returns the actions later than a time.
func (l List) After(at int64) List { return l.Between(at, math.MaxInt64) }

// RawSplits is what one share becomes through the splits that show in the source's prices.
func (l List) RawSplits() float64 {
	shares := 1.0
	for _, action := range l {
		shares *= action.RawSplit()
	}
	return shares
}

// SplitsInPrices is what one share becomes through the splits that the source has adjusted for.
func (l List) SplitsInPrices() float64 {
	shares := 1.0
	for _, action := range l {
		if action.Split != 0 && action.SplitInPrices {
			shares *= action.Split
		}
	}
	return shares
}

// Match describes actions that were reported apart from the bars: whether each split shows in them, and each
// dividend's yield, or its amount if only the yield is known. An action outside the bars is left as it is.
func (l List) Match(bars indicators.Bars) List {
	matched := slices.Clone(l)
	for k := range matched {
		action := &matched[k]
		i, _ := slices.BinarySearch(bars.Time, action.Time)
		if i == 0 || i == bars.Len() || !hasPrices(bars, i) {
			continue
		}
		if action.Split != 0 && IsLarge(action.Split) {
			action.SplitInPrices = !ShowsSplit(bars.Close[i-1], bars.Open[i], action.Split)
		}
		previous := bars.Close[i-1] / action.RawSplit()
		if action.Dividend == 0 {
			action.Dividend = denoise(action.Yield * previous)
		} else if action.Yield == 0 && action.Dividend < previous {
			action.Yield = action.Dividend / previous
		}
	}
	return matched
}

// BarOf returns the index of the bar that holds an ex-date, or len(times) if it is after the last. atOpen is set
// unless the ex-date falls later in that bar, as it can in one that is longer than a day.
func BarOf(times []int64, timeframe api.Timeframe, exDate int64) (bar int, atOpen bool) {
	bar, found := slices.BinarySearch(times, exDate)
	if !found && bar > 0 && timeframe.Nominal() > api.Day && exDate < timeframe.Add(times[bar-1], 1) {
		return bar - 1, false
	}
	return bar, true
}

// hasPrices reports whether bar i can be compared with the one before.
func hasPrices(bars indicators.Bars, i int) bool {
	return i > 0 && min(bars.Close[i-1], bars.Open[i], bars.Close[i]) > 0
}

// ShowsSplit reports whether a move from one price to the next is nearer to a split's than to none.
func ShowsSplit(before, after, split float64) bool {
	move := math.Log(after / before)
	return math.Abs(move+math.Log(split)) < math.Abs(move)
}

// denoise keeps 13 significant digits, so that 150.3 / 1.5 is 100.2.
func denoise(x float64) float64 {
	if x == 0 {
		return 0
	}
	scale := math.Pow10(12 - int(math.Floor(math.Log10(math.Abs(x)))))
	return math.Round(x*scale) / scale
}

func formatDate(at int64) string { return time.Unix(at, 0).UTC().Format(time.DateOnly) }

// Reported is what a backtest needs of the actions from one time up to another, for prices that Adjust has
// adjusted for splits: the splits that it applied, and the dividends that are not in those prices.
func (l List) Reported(from, asOf int64) (reported []api.CorporateAction) {
	known := l.Between(from-1, asOf)
	for i, action := range known {
		entry := api.CorporateAction{Time: action.Time}
		if action.RawSplit() != 1 {
			entry.Split = action.Split
		}
		if !action.DividendInPrices {
			entry.Dividend = denoise(action.Dividend / known[i+1:].RawSplits())
		}
		if entry.Split != 0 || entry.Dividend != 0 {
			reported = append(reported, entry)
		}
	}
	return reported
}
