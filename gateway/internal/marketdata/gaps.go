package marketdata

import (
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/actions"
)

// barWarnings returns the warnings for some of a series' bars: its own, and one if those bars
// span a gap that may be a split. Only shares have splits, and an option often gaps that far.
func (m *Market) barWarnings(
	ctx context.Context, series *feed.Series, served indicators.Bars, timeframe api.Timeframe,
) []string {
	gaps := slices.DeleteFunc(slices.Clone(series.Gaps), func(gap actions.Gap) bool {
		count := served.Len()
		return count == 0 || gap.Time <= served.Time[0] || gap.Time >= timeframe.Add(served.Time[count-1], 1)
	})
	if len(gaps) == 0 {
		return api.MergeWarnings(series.Warnings)
	}
	instrument, err := m.Instrument(ctx, &api.InstrumentRequest{Symbol: series.Symbol})
	if err == nil && instrument.AssetClass != api.Stock {
		return api.MergeWarnings(series.Warnings)
	}
	return api.MergeWarnings([]string{actions.GapWarning(series.Symbol, gaps)}, series.Warnings)
}
