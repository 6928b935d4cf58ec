// Package axis has the round steps that every chart marks its axes with.
package axis

import (
	"math"

	"github.com/tickside/tickside/api"
)

// RoundStep is the least 1, 2 or 5 times a power of ten that reaches step.
func RoundStep(step float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(step)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= step {
			return factor * power
		}
	}
	return 10 * power
}

// DateSteps are the round spans between marks on a time axis, shortest first.
var DateSteps = []api.Timeframe{
	{Seconds: api.Minute}, {Seconds: 5 * api.Minute}, {Seconds: 15 * api.Minute}, {Seconds: api.Hour},
	{Seconds: 3 * api.Hour},
	{Seconds: 6 * api.Hour}, {Seconds: 12 * api.Hour}, {Seconds: api.Day}, {Seconds: 2 * api.Day}, {Seconds: api.Week},
	{Seconds: 2 * api.Week},
	{Months: 1}, {Months: 3}, {Months: 6}, {Months: 12}, {Months: 24}, {Months: 60}, {Months: 120}, {Months: 600},
}
