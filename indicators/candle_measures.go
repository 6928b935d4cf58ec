package indicators

import "math"

// measure is a quantity that candle patterns compare.
type measure int

const (
	openPrice measure = iota
	highPrice
	lowPrice
	closePrice
	bodySize
	barRange
	bodyTop
	bodyBottom
	upperShadow
	lowerShadow
	bothShadows
	usualBodies  // the sum of the bodies of the 10 bars before
	usualRanges  // the same of their ranges
	usualShadows // the same of their shadows
	recentRanges // the mean range of the 5 bars before; it is only ever found for single bars
	measureCount
)

// The bars that a candle is judged against.
const usualBars, recentBars = 10, 5

// summed is the measure that m adds up, and over how many earlier bars. That is 0 for a measure of the bar itself.
func (m measure) summed() (of measure, bars int) {
	switch m {
	case usualBodies:
		return bodySize, usualBars
	case usualRanges:
		return barRange, usualBars
	case usualShadows:
		return bothShadows, usualBars
	case recentRanges:
		return barRange, recentBars
	}
	return m, 0
}

// candleMeasures holds the columns and comparisons that the patterns of one frame share.
type candleMeasures struct {
	Bars
	newColumn func() []float64
	columns   [measureCount][]float64 // nil until one is needed for every bar
	compared  map[comparison]barSet
	latest    *candleMeasures // nil until a sample is needed
	found     []int32         // room for the result of find
	searches  int             // the calls of find so far
	// batch is room for the values of a batch of candidates.
	batch struct{ opens, highs, lows, closes, term [batchBars]float64 }
}

func newCandleMeasures(bars Bars, newColumn func() []float64) *candleMeasures {
	columns := [measureCount][]float64{bars.Open, bars.High, bars.Low, bars.Close}
	return &candleMeasures{Bars: bars, newColumn: newColumn, columns: columns, compared: map[comparison]barSet{}}
}

func (f *Frame) candleMeasures() *candleMeasures {
	return shared(f, "candles", 0, func() *candleMeasures { return newCandleMeasures(f.Bars, f.column) })
}

// whole is a measure of every bar.
func (c *candleMeasures) whole(m measure) []float64 {
	if c.columns[m] == nil {
		c.columns[m] = c.newColumn()
		if of, bars := m.summed(); bars > 0 {
			sumsOfTenBefore(c.columns[m], c.whole(of))
		} else {
			m.fill(c.columns[m], c.Open, c.High, c.Low, c.Close)
		}
	}
	return c.columns[m]
}

// gather finds a term at each of a batch of bars, which must have the earlier bars that it needs.
func (c *candleMeasures) gather(out []float64, t term, bars []int32) {
	out = out[:len(bars)]
	of, summed := t.measure.summed()
	switch column, parts := c.columns[t.measure], c.columns[of]; {
	case column != nil:
		for k, bar := range bars {
			out[k] = t.factor * column[int(bar)-t.ago]
		}
	case parts != nil:
		for k, bar := range bars {
			out[k] = t.factor * combine(parts[int(bar)-t.ago-summed:][:summed])
		}
	case summed > 0:
		var sizes [usualBars]float64
		for k, bar := range bars {
			first := int(bar) - t.ago - summed
			of.fill(sizes[:summed], c.Open[first:], c.High[first:], c.Low[first:], c.Close[first:])
			out[k] = t.factor * combine(sizes[:summed])
		}
	default:
		opens, highs, lows, closes := c.Open, c.High[:len(c.Open)], c.Low[:len(c.Open)], c.Close[:len(c.Open)]
		b := &c.batch
		for k, bar := range bars {
			i := int(bar) - t.ago
			b.opens[k], b.highs[k], b.lows[k], b.closes[k] = opens[i], highs[i], lows[i], closes[i]
		}
		t.measure.fill(out, b.opens[:], b.highs[:], b.lows[:], b.closes[:])
		if t.factor != 1 {
			for k := range out {
				out[k] *= t.factor
			}
		}
	}
}

// combine is the mean of the recent bars' sizes, or the sum of the usual bars'.
func combine(x []float64) float64 {
	older := sumOfFive(x[0], x[1], x[2], x[3], x[4])
	if len(x) < usualBars {
		return older / recentBars
	}
	return older + sumOfFive(x[5], x[6], x[7], x[8], x[9])
}

// fill writes a measure that is neither a price nor a sum.
func (m measure) fill(out, opens, highs, lows, closes []float64) {
	opens, highs, lows, closes = opens[:len(out)], highs[:len(out)], lows[:len(out)], closes[:len(out)]
	switch m {
	case bodySize:
		for i := range out {
			out[i] = math.Abs(closes[i] - opens[i])
		}
	case barRange:
		for i := range out {
			out[i] = highs[i] - lows[i]
		}
	case bodyTop:
		for i := range out {
			out[i] = max(opens[i], closes[i])
		}
	case bodyBottom:
		for i := range out {
			out[i] = min(opens[i], closes[i])
		}
	case upperShadow:
		for i := range out {
			out[i] = min(highs[i]-opens[i], highs[i]-closes[i])
		}
	case lowerShadow:
		for i := range out {
			out[i] = min(opens[i], closes[i]) - lows[i]
		}
	default:
		for i := range out {
			out[i] = (highs[i] - lows[i]) - math.Abs(closes[i]-opens[i])
		}
	}
}

func sumOfFive(a, b, c, d, e float64) float64 { return (a + b) + (c + d) + e }

// sumsOfTenBefore adds up each window in two halves, as combine does. It takes five bars at a step, because the newer
// half of one window is the older half of the window five bars later.
func sumsOfTenBefore(out, x []float64) {
	var older0, older1, older2, older3, older4 float64
	i := 5 // the first step only finds the older halves
	for ; i+5 <= len(x); i += 5 {
		v, sums := (*[9]float64)(x[i-5:i+4]), (*[5]float64)(out[i:i+5])
		newer0, newer1 := sumOfFive(v[0], v[1], v[2], v[3], v[4]), sumOfFive(v[1], v[2], v[3], v[4], v[5])
		newer2, newer3 := sumOfFive(v[2], v[3], v[4], v[5], v[6]), sumOfFive(v[3], v[4], v[5], v[6], v[7])
		newer4 := sumOfFive(v[4], v[5], v[6], v[7], v[8])
		sums[0], sums[1], sums[2] = older0+newer0, older1+newer1, older2+newer2
		sums[3], sums[4] = older3+newer3, older4+newer4
		older0, older1, older2, older3, older4 = newer0, newer1, newer2, newer3, newer4
	}
	for i = max(i, usualBars); i < len(x); i++ {
		out[i] = combine(x[i-usualBars : i])
	}
	blankFirst(out, usualBars)
}
