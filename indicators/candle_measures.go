package indicators

import "math"

// measure is a quantity that candle patterns compare. They are in order of what they cost to find.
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
	*Frame
	columns       [measureCount][]float64 // nil until one is needed for every bar
	compared      map[comparison]barSet
	mores, lesses []float64 // room for the two sides of a condition
}

func (f *Frame) candleMeasures() *candleMeasures {
	return shared(f, "candles", 0, func() *candleMeasures {
		columns := [measureCount][]float64{f.Open, f.High, f.Low, f.Close}
		return &candleMeasures{Frame: f, columns: columns, compared: map[comparison]barSet{}}
	})
}

// whole is a measure of every bar.
func (c *candleMeasures) whole(m measure) []float64 {
	if c.columns[m] == nil {
		c.columns[m] = c.column()
		if of, bars := m.summed(); bars > 0 {
			sumsOfTenBefore(c.columns[m], c.whole(of))
		} else {
			c.fill(c.columns[m], m, 0)
		}
	}
	return c.columns[m]
}

// at is a measure, other than a price, of one bar, which must have the bars before it that the measure needs.
func (c *candleMeasures) at(m measure, bar int) float64 {
	var sizes [usualBars]float64
	of, bars := m.summed()
	c.fill(sizes[:max(bars, 1)], of, bar-bars)
	if bars == 0 {
		return sizes[0]
	}
	return combine(sizes[:bars])
}

// combine is the mean of the recent bars' sizes, or the sum of the usual bars'.
func combine(sizes []float64) float64 {
	if len(sizes) == recentBars {
		return sumOfFive(sizes) / recentBars
	}
	return sumOfFive(sizes) + sumOfFive(sizes[5:])
}

// fill writes a measure that is neither a price nor a sum, for the bars that begin at first.
func (c *candleMeasures) fill(out []float64, m measure, first int) {
	opens, closes := c.Open[first:][:len(out)], c.Close[first:][:len(out)]
	highs, lows := c.High[first:][:len(out)], c.Low[first:][:len(out)]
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

func sumOfFive(x []float64) float64 { return (x[0] + x[1]) + (x[2] + x[3]) + x[4] }

// sumsOfTenBefore adds up each window in two halves, as combine does. The newer half of one window is the older half of
// the window five bars later, and waits in its place.
func sumsOfTenBefore(out, x []float64) {
	out = out[:len(x)]
	for i := usualBars; i < min(usualBars+5, len(x)); i++ {
		out[i] = sumOfFive(x[i-usualBars:])
	}
	if len(x) > usualBars+5 {
		sums, later := out[usualBars:len(x)-5], out[usualBars+5:]
		a, b, c, d := x[5], x[6], x[7], x[8]
		for i, e := range x[9:][:len(later)] {
			newer := (a + b) + (c + d) + e
			sums[i], later[i] = sums[i]+newer, newer
			a, b, c, d = b, c, d, e
		}
	}
	for i := max(usualBars, len(x)-5); i < len(x); i++ {
		out[i] += sumOfFive(x[i-5:])
	}
	blankFirst(out, usualBars)
}
