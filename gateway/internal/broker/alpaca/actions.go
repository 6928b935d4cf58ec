package alpaca

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/actions"
	"github.com/tickside/tickside/internal/trading/barfile"
)

var _ remote.ActionSource = (*Driver)(nil)

// Actions are worked out from a stock's daily bars under each of Alpaca's adjustments.
// Raw and split-adjusted closes differ by the splits, and those and fully adjusted ones by the dividends.
func (d *Driver) Actions(ctx context.Context, symbol string, from int64) (actions.List, error) {
	window := remote.Window{
		Native: remote.Native{Name: "1Day"}, From: from - api.Week, To: d.now().Unix(), Bars: barsPerPage,
	}
	var series [3]indicators.Bars
	for i, adjustment := range [...]string{"raw", "split", "all"} {
		page, err := d.fetchBars(ctx, symbol, adjustment, window, func(int64) bool { return true })
		if err != nil {
			return nil, err
		}
		slices.SortFunc(page.Bars, func(a, b indicators.Bar) int { return cmp.Compare(a.Time, b.Time) })
		for _, bar := range page.Bars {
			series[i].Append(bar)
		}
	}
	var list actions.List
	for _, action := range between(series[0], series[1]) {
		// A small split is taken for a dividend, but only splits separate these two series.
		const decimals = 1000
		split := cmp.Or(action.Split, math.Round(decimals/(1-action.Yield))/decimals)
		if split != 1 {
			list = append(list, actions.Action{Time: action.Time, Split: split, SplitInPrices: true})
		}
	}
	list = append(list, between(series[1], series[2])...)
	slices.SortStableFunc(list, func(a, b actions.Action) int { return cmp.Compare(a.Time, b.Time) })
	return list, nil
}

// between finds the actions that turn one series into a more adjusted one.
func between(bars, adjusted indicators.Bars) actions.List {
	closes := make([]float64, bars.Len())
	for i, at := range bars.Time {
		if k, found := slices.BinarySearch(adjusted.Time, at); found {
			closes[i] = adjusted.Close[k]
		}
	}
	return actions.Find(&barfile.File{Bars: bars, AdjustedClose: closes}).List
}
