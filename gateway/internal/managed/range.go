package managed

import (
	"cmp"
	"math"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// RangeLength is the length of the ATR that a trail is a multiple of.
func RangeLength(trail *api.Distance) int { return cmp.Or(trail.ATRLength, 14) }

// BarsForRange is how many bars settle an ATR: the weight of all before them is below float64's precision.
func BarsForRange(length int) int { return 40 * length }

// AverageRange is the ATR at the last bar, or NaN if there are too few.
func AverageRange(bars indicators.Bars, length int) float64 {
	atr, err := indicators.New("atr", indicators.Arg{Name: "length", Value: indicators.NumberValue(float64(length))})
	if err != nil || bars.Len() < length {
		return math.NaN()
	}
	frame := indicators.NewFrame(bars)
	defer frame.Release()
	return atr.Compute(frame).Columns[0][bars.Len()-1]
}
