package actions

import (
	"fmt"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// divisors returns what an action's earlier prices are divided by, and their volumes multiplied by.
func (a Action) divisors(adjust api.Adjust, asOf int64) (price, volume float64) {
	switch {
	case adjust == api.AdjustNone:
		undone := 1 / List{a}.SplitsInPrices()
		return undone, undone
	case a.Time > asOf:
		return 1, 1
	case adjust == api.AdjustAll:
		return a.RawSplit() / (1 - a.RawYield()), a.RawSplit()
	}
	return a.RawSplit(), a.RawSplit()
}

// Changes reports whether Adjust would change a bar that starts at from.
func (l List) Changes(from int64, adjust api.Adjust, asOf int64) bool {
	return slices.ContainsFunc(l.After(from), func(a Action) bool {
		price, _ := a.divisors(adjust, asOf)
		return price != 1
	})
}

// Adjust returns the source's bars adjusted for the actions up to the Unix time asOf. Before each ex-date, prices
// are divided by the split and multiplied by 1 − the dividend's yield, and volumes are multiplied by the split.
// What the source has adjusted for is not applied again, and api.AdjustNone undoes its splits.
// The bars are copied if any changes.
func (l List) Adjust(bars indicators.Bars, adjust api.Adjust, asOf int64) indicators.Bars {
	if bars.Len() == 0 || !l.Changes(bars.Time[0], adjust, asOf) {
		return bars
	}
	adjusted := indicators.Bars{
		Time: bars.Time, Open: slices.Clone(bars.Open), High: slices.Clone(bars.High), Low: slices.Clone(bars.Low),
		Close: slices.Clone(bars.Close), Volume: slices.Clone(bars.Volume), Periods: bars.Periods,
	}
	price, volume, next := 1.0, 1.0, len(l)-1
	for i, at := range slices.Backward(bars.Time) {
		for ; next >= 0 && l[next].Time > at; next-- {
			byPrice, byVolume := l[next].divisors(adjust, asOf)
			price *= byPrice
			volume *= byVolume
		}
		if price != 1 {
			for _, column := range [...][]float64{adjusted.Open, adjusted.High, adjusted.Low, adjusted.Close} {
				column[i] = denoise(column[i] / price)
			}
		}
		if volume != 1 {
			adjusted.Volume[i] = denoise(adjusted.Volume[i] * volume)
		}
	}
	return adjusted
}

// RestateSplitBars puts each bar that has a raw split inside it, as a week or a month may, wholly in new shares.
// Such a bar opens in old shares and closes in new ones. Its high and low are then estimates, no wider than the
// true ones, and its volume is left as it is. restated has the times of those bars. The bars are copied if any changes.
func (l List) RestateSplitBars(bars indicators.Bars, timeframe api.Timeframe) (_ indicators.Bars, restated []int64) {
	if timeframe.Nominal() <= api.Day {
		return bars, nil
	}
	for _, action := range l {
		split := action.RawSplit()
		i, found := slices.BinarySearch(bars.Time, action.Time)
		if split == 1 || !found || !hasPrices(bars, i) || ShowsSplit(bars.Close[i-1], bars.Open[i], split) {
			continue
		}
		if restated == nil {
			bars.Open, bars.High, bars.Low = slices.Clone(bars.Open), slices.Clone(bars.High), slices.Clone(bars.Low)
		}
		restated = append(restated, action.Time)
		open, high, low := denoise(bars.Open[i]/split), bars.High[i], bars.Low[i]
		if split > 1 {
			high = denoise(high / split)
		} else {
			low = denoise(low / split)
		}
		bars.Open[i] = open
		bars.High[i] = max(open, high, low, bars.Close[i])
		bars.Low[i] = min(open, high, low, bars.Close[i])
	}
	return bars, restated
}

// RestatedWarning is for a bar that RestateSplitBars has changed.
func RestatedWarning(at int64) string {
	return fmt.Sprintf("The bar of %s has a split inside it, so its prices were adjusted for the split. Its high, "+
		"low and volume are estimates; daily bars would give the exact ones.", formatDate(at))
}
