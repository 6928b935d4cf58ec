package indicators

import (
	"cmp"
	"slices"
)

// A pattern is found by narrowing down its candidates. While they are many, a condition is applied to 64 bars at a
// time, from a set that every pattern with that comparison shares, at whichever of its candles. Once they are few,
// the remaining conditions are tested at those bars alone. The next condition is always the one that removes the
// most candidates for its cost. The order changes only the time taken, never the result.

// step is a comparison that must hold some bars ago or, if negated, must not.
type step struct {
	comparison
	ago     int
	negated bool
	passing float64 // the estimated share of bars that pass the pattern's steps with this comparison
}

// stepsOf turns the conditions on two terms into steps, and returns the others as they are.
func stepsOf(all conditions) (steps []step, others conditions) {
	for _, c := range all {
		if !c.hasTwoTerms() {
			others = append(others, c)
			continue
		}
		more, less := c.more[0], c.less[0]
		if more.factor < 0 { // −a > −b is b > a
			more, less = term{less.measure, less.ago, -less.factor}, term{more.measure, more.ago, -more.factor}
		}
		ago := min(more.ago, less.ago)
		more.ago, less.ago = more.ago-ago, less.ago-ago
		steps = appendSteps(steps, step{comparison: comparison{more, less}, ago: ago, negated: c.negated})
	}
	return steps, others
}

// appendSteps adds a step. A body that is wholly to one side of a price becomes two comparisons of prices, which
// need no column of their own.
func appendSteps(steps []step, s step) []step {
	bothOfMore, bothOfLess := bodyBottom, bodyTop
	if s.negated {
		bothOfMore, bothOfLess = bodyTop, bodyBottom
	}
	opens, closes := s, s
	switch {
	case s.more.measure == bothOfMore:
		opens.more.measure, closes.more.measure = openPrice, closePrice
	case s.less.measure == bothOfLess:
		opens.less.measure, closes.less.measure = openPrice, closePrice
	default:
		return append(steps, s)
	}
	return appendSteps(appendSteps(steps, opens), closes)
}

func (s *step) condition() condition {
	more, less := s.more, s.less
	more.ago, less.ago = more.ago+s.ago, less.ago+s.ago
	return condition{more: amount{more}, less: amount{less}, negated: s.negated}
}

// find lists the bars from first on at which all the conditions hold. The next call overwrites the list.
func (c *candleMeasures) find(all conditions, first int) []int32 {
	if first >= c.Len() {
		return nil
	}
	steps, others := stepsOf(all)
	c.estimatePassing(steps)
	c.searches++
	candidates := barsBetween(first, c.Len())
	for {
		steps = slices.DeleteFunc(steps, func(s step) bool {
			set := c.compared[s.comparison]
			if set != nil {
				candidates.keep(set, s.ago, s.negated)
			}
			return set != nil
		})
		count := candidates.count()
		c.sortSteps(steps, count)
		if len(steps) == 0 || c.costAtBars(&steps[0], count) < c.costOfSet(&steps[0]) {
			c.found = slices.Grow(c.found[:0], count)[:count]
			break
		}
		c.set(steps[0].comparison)
	}
	return c.filterInTurn(candidates.list(c.found), steps, others)
}

// narrow keeps the bars at which all the conditions hold. It overwrites them.
func (c *candleMeasures) narrow(bars []int32, all conditions) []int32 {
	steps, others := stepsOf(all)
	c.estimatePassing(steps)
	c.sortSteps(steps, len(bars))
	return c.filterInTurn(bars, steps, others)
}

func (c *candleMeasures) filterInTurn(bars []int32, steps []step, others conditions) []int32 {
	for i := range steps {
		bars = c.filter(bars, steps[i].condition())
	}
	return c.filter(bars, others...)
}

// sampleBars is how many bars show how often a comparison holds. Below sampledFrom bars, it is not worth finding out.
const sampleBars, sampledFrom = 256, 4096

// estimatePassing sets each step's share of passing bars.
func (c *candleMeasures) estimatePassing(steps []step) {
	for i := range steps {
		steps[i].passing = 1
	}
	for _, s := range steps {
		share := 0.5
		if c.Len() >= sampledFrom {
			passing := barsBetween(usualBars, sampleBars)
			passing.keep(c.sample().set(s.comparison), 0, s.negated)
			share = float64(passing.count()) / sampleBars
		}
		for i := range steps {
			if steps[i].comparison == s.comparison {
				steps[i].passing *= share
			}
		}
	}
}

// sample is the measures of the latest bars.
func (c *candleMeasures) sample() *candleMeasures {
	if c.latest == nil {
		bars := c.Slice(c.Len()-sampleBars, c.Len())
		c.latest = newCandleMeasures(bars, func() []float64 { return make([]float64, sampleBars) })
	}
	return c.latest
}

// sortSteps puts first the steps that cost least for each of the candidates that they remove.
func (c *candleMeasures) sortSteps(steps []step, candidates int) {
	rank := func(s *step) float64 {
		return float64(min(c.costOfSet(s), c.costAtBars(s, candidates))) / (1 - s.passing)
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(rank(&a), rank(&b)) })
}

// Costs are counted in the time that one bar takes in one pass over a column.

func (c *candleMeasures) costOfSet(s *step) int {
	// A pattern makes one or two searches. After several patterns, more are likely to follow and to share the set.
	if c.searches > 4 {
		return c.Len() / 3
	}
	return c.Len() * (1 + c.passesToFind(s.more.measure) + c.passesToFind(s.less.measure))
}

func (c *candleMeasures) costAtBars(s *step, bars int) int {
	return bars * (7 + 11*(c.passesToFind(s.more.measure)+c.passesToFind(s.less.measure)))
}

// passesToFind is how many columns are still to be made for a measure.
func (c *candleMeasures) passesToFind(m measure) int {
	if c.columns[m] != nil {
		return 0
	}
	of, summed := m.summed()
	return 1 + oneIf(summed > 0 && c.columns[of] == nil)
}
