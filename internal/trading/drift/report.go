package drift

import (
	"math"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/performance"
)

// Report rounds a result to cents, or finer for a small capital, so that the rounded parts still add up.
// backtestPnl is the profit that the parts lead from.
func (r Result) Report(backtestPnl, capital float64) *api.Drift {
	perUnit := performance.RounderFor(capital).Units()
	tested, actual := math.Round(backtestPnl*perUnit), math.Round(r.RunPnl*perUnit)
	var units Parts
	largest := Slippage
	for cause, part := range r.Parts {
		units[cause] = math.Round(part * perUnit)
		if math.Abs(part) > math.Abs(r.Parts[largest]) {
			largest = Cause(cause)
		}
	}
	units[largest] += actual - tested - units.Sum()                       // a few units, of rounding alone
	money := func(units float64) float64 { return (units + 0) / perUnit } // adding 0 turns -0 into 0
	return &api.Drift{
		BacktestPnl: money(tested), RunPnl: money(actual), Difference: money(actual - tested),
		Slippage: money(units[Slippage]), Costs: money(units[Costs]), Refusals: money(units[Refusals]),
		Downtime: money(units[Downtime]), RevisedBars: money(units[RevisedBars]),
		ManualAction: money(units[ManualAction]), Unexplained: money(units[Unexplained]),
	}
}
