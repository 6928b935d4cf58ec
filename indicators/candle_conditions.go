package indicators

import "slices"

// The vocabulary in which candle patterns are written. Its thresholds are TA-Lib's defaults.

// term is a measure of one candle, times a factor.
type term struct {
	measure measure
	ago     int // bars before the pattern's last
	factor  float64
}

// amount is a sum of terms.
type amount []term

func (a amount) plus(b amount) amount  { return slices.Concat(a, b) }
func (a amount) minus(b amount) amount { return a.plus(b.times(-1)) }

// times scales an amount of one term.
func (a amount) times(factor float64) amount {
	return amount{{a[0].measure, a[0].ago, a[0].factor * factor}}
}

// condition holds if more is above less, which negated reverses, or else if one of its alternatives holds in full.
type condition struct {
	more, less   amount
	alternatives []conditions
	negated      bool
}

func (c *condition) hasTwoTerms() bool { return len(c.more) == 1 && len(c.less) == 1 }

// conditions must all hold.
type conditions = []condition

func (a amount) above(b amount) condition   { return condition{more: a, less: b} }
func (a amount) below(b amount) condition   { return b.above(a) }
func (a amount) atMost(b amount) condition  { return not(a.above(b)) }
func (a amount) atLeast(b amount) condition { return not(a.below(b)) }

// within holds if a is no further from b than the tolerance.
func (a amount) within(tolerance, b amount) condition {
	return either(conditions{a.atMost(b.plus(tolerance)), a.atLeast(b.minus(tolerance))})
}

func not(c condition) condition {
	c.negated = !c.negated
	return c
}

func either(alternatives ...conditions) condition { return condition{alternatives: alternatives} }

// reach is how many bars before a pattern's last one the conditions read.
func reach(all conditions) (bars int) {
	for _, c := range all {
		for _, side := range []amount{c.more, c.less} {
			for _, t := range side {
				_, summed := t.measure.summed()
				bars = max(bars, t.ago+summed)
			}
		}
		for _, alternative := range c.alternatives {
			bars = max(bars, reach(alternative))
		}
	}
	return bars
}

// candle is one bar of a pattern. A mirrored candle is upside down: its prices are negated, its ends change
// places, and so do white and black. That turns a bullish pattern into its bearish twin.
type candle struct {
	ago         int
	mirrored    bool
	penetration float64 // the pattern's parameter, if it has one
}

func (c candle) size(m, mirrored measure) amount {
	if c.mirrored {
		m = mirrored
	}
	return amount{{m, c.ago, 1}}
}

func (c candle) price(m, mirrored measure) amount {
	if c.mirrored {
		return amount{{mirrored, c.ago, -1}}
	}
	return amount{{m, c.ago, 1}}
}

func (c candle) open() amount   { return c.price(openPrice, openPrice) }
func (c candle) close() amount  { return c.price(closePrice, closePrice) }
func (c candle) high() amount   { return c.price(highPrice, lowPrice) }
func (c candle) low() amount    { return c.price(lowPrice, highPrice) }
func (c candle) top() amount    { return c.price(bodyTop, bodyBottom) }
func (c candle) bottom() amount { return c.price(bodyBottom, bodyTop) }
func (c candle) upper() amount  { return c.size(upperShadow, lowerShadow) }
func (c candle) lower() amount  { return c.size(lowerShadow, upperShadow) }
func (c candle) body() amount   { return amount{{bodySize, c.ago, 1}} }
func (c candle) middle() amount { return c.low().plus(amount{{barRange, c.ago, 0.5}}) }

// depth is how far a later candle must close into this one's body.
func (c candle) depth() amount { return c.body().times(c.penetration) }

// Distances that count as equal, near and far, from the mean range of the five bars before.
func (c candle) equal() amount { return amount{{recentRanges, c.ago, 0.05}} }
func (c candle) near() amount  { return amount{{recentRanges, c.ago, 0.2}} }
func (c candle) far() amount   { return amount{{recentRanges, c.ago, 0.6}} }

// white holds if the close is at or above the open.
func (c candle) white() condition { return not(c.black()) }

func (c candle) black() condition {
	return condition{more: amount{{openPrice, c.ago, 1}}, less: amount{{closePrice, c.ago, 1}}, negated: c.mirrored}
}

// Sizes are judged against the ten bars before. The size is multiplied, and the sum not divided, which keeps a tie
// exact. A long body is above their mean body, and a short one below it.
func (c candle) long() condition  { return c.body().times(10).above(c.usual(usualBodies)) }
func (c candle) short() condition { return c.body().times(10).below(c.usual(usualBodies)) }

func (c candle) usual(sum measure) amount { return amount{{sum, c.ago, 1}} }

// tiny and visible hold for a size below, and above, a tenth of the mean range.
func (c candle) tiny(size amount) condition    { return size.times(100).below(c.usual(usualRanges)) }
func (c candle) visible(size amount) condition { return size.times(100).above(c.usual(usualRanges)) }

func (c candle) doji() condition    { return not(c.visible(c.body())) }
func (c candle) noUpper() condition { return c.tiny(c.upper()) }
func (c candle) noLower() condition { return c.tiny(c.lower()) }

// modest and marked hold for a shadow below, and above, the mean of the twenty shadows.
func (c candle) modest(shadow amount) condition { return shadow.times(20).below(c.usual(usualShadows)) }
func (c candle) marked(shadow amount) condition { return shadow.times(20).above(c.usual(usualShadows)) }

// gapsUp and gapsDown hold if there is a gap between the bodies.
func (c candle) gapsUp(from candle) condition   { return c.bottom().above(from.top()) }
func (c candle) gapsDown(from candle) condition { return c.top().below(from.bottom()) }
