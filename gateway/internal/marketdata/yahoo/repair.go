package yahoo

import (
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// unitTolerance is by what factor a price may really have moved while it also changed its unit.
const unitTolerance = 1.5

// withoutZeros replaces an open, high or low of 0 from the bar's other prices, and reports whether it did.
func withoutZeros(bar indicators.Bar) (_ indicators.Bar, repaired bool) {
	for _, price := range []*float64{&bar.Open, &bar.High, &bar.Low} {
		if *price == 0 {
			*price, repaired = bar.Close, true
		}
	}
	if repaired {
		bar.High, bar.Low = max(bar.High, bar.Open), min(bar.Low, bar.Open)
	}
	return bar, repaired
}

// unitsApart is +1 if a price is about one major unit's worth of times the reference, as pence are to pounds,
// -1 for the reverse, and otherwise 0. It is always 0 on an exchange that quotes in the major unit.
func (m *meta) unitsApart(price, reference float64) int32 {
	_, shift := m.unit()
	for _, apart := range []int32{1, -1} {
		moved := price / reference * math.Pow10(int(apart*shift))
		if shift != 0 && 1/unitTolerance < moved && moved < unitTolerance {
			return apart
		}
	}
	return 0
}

// inOneUnit rescales the prices that Yahoo gave in pounds among pence, or the like, whether in one field,
// one row or from some day on. It reports whether there were any.
func (c *chart) inOneUnit(bars []indicators.Bar) (repaired bool) {
	_, shift := c.Meta.unit()
	if shift == 0 || len(bars) == 0 {
		return false
	}
	// Each price is compared with the close after it, so that slow moves of any size are left alone.
	reference := c.newestCloseInUnit(bars)
	for i := range slices.Backward(bars) {
		bar := &bars[i]
		for _, price := range []*float64{&bar.Close, &bar.Open, &bar.High, &bar.Low} {
			if apart := c.Meta.unitsApart(*price, reference); apart != 0 {
				*price, repaired = shifted(*price, apart*shift), true
			}
			reference = bar.Close
		}
		bar.High, bar.Low = max(bar.High, bar.Open, bar.Close), min(bar.Low, bar.Open, bar.Close)
	}
	return repaired
}

// newestCloseInUnit is the last close, in the unit of the current price. A chart that ends long ago
// may really be 100 times that price, so it is only rescaled if it shows a change of unit itself.
func (c *chart) newestCloseInUnit(bars []indicators.Bar) float64 {
	last := bars[len(bars)-1]
	if c.Meta.RegularMarketPrice == nil {
		return last.Close
	}
	_, shift := c.Meta.unit()
	current := c.money(c.Meta.RegularMarketPrice).InexactFloat64()
	if c.Meta.RegularMarketTime-last.Time < api.Week {
		return shifted(last.Close, c.Meta.unitsApart(last.Close, current)*shift)
	}
	distance := func(price float64) float64 { return math.Abs(math.Log(price / current)) }
	for i := len(bars) - 1; i > 0; i-- {
		if apart := c.Meta.unitsApart(bars[i].Close, bars[i-1].Close); apart != 0 {
			if other := shifted(last.Close, apart*shift); distance(other) < distance(last.Close) {
				return other
			}
			break
		}
	}
	return last.Close
}
