package indicators

import (
	"math/bits"
	"slices"
)

// A pattern is found by narrowing down its candidates. While they are many, a condition is applied to 64 bars at a
// time, from a set that every pattern with that comparison shares, at whichever of its candles. Once they are few,
// the remaining conditions are tested at those bars alone.

// barSet has a bit for each bar, from the lowest bit of the first word.
type barSet []uint64

// comparison is a condition on two terms, counted from the newer of their candles.
type comparison struct{ more, less term }

// fewCandidates is the number of bars to each candidate from which testing them one by one is the quicker.
const fewCandidates = 8

// comparison gives the condition's shared form and how many bars ago it must hold, if it has such a form.
func (c *condition) comparison() (shared comparison, ago int, ok bool) {
	if len(c.more) != 1 || len(c.less) != 1 {
		return comparison{}, 0, false
	}
	more, less := c.more[0], c.less[0]
	if more.factor < 0 { // −a > −b is b > a
		more, less = term{less.measure, less.ago, -less.factor}, term{more.measure, more.ago, -more.factor}
	}
	ago = min(more.ago, less.ago)
	more.ago, less.ago = more.ago-ago, less.ago-ago
	return comparison{more, less}, ago, true
}

// step is a condition, ready to apply.
type step struct {
	*condition
	shared   comparison
	ago      int
	isShared bool
}

// appendSteps adds a condition's steps. A body that is wholly to one side of a price becomes two comparisons of
// prices, which need no column of their own.
func appendSteps(steps []step, s step) []step {
	bothOfMore, bothOfLess := bodyBottom, bodyTop
	if s.negated {
		bothOfMore, bothOfLess = bodyTop, bodyBottom
	}
	opens, closes := s, s
	switch {
	case s.isShared && s.shared.more.measure == bothOfMore:
		opens.shared.more.measure, closes.shared.more.measure = openPrice, closePrice
	case s.isShared && s.shared.less.measure == bothOfLess:
		opens.shared.less.measure, closes.shared.less.measure = openPrice, closePrice
	default:
		return append(steps, s)
	}
	return appendSteps(appendSteps(steps, opens), closes)
}

// cost ranks a step: 0 if its set is at hand, and measureCount if it cannot have one.
func (c *candleMeasures) cost(s *step) measure {
	more, less := s.shared.more, s.shared.less
	switch {
	case !s.isShared:
		return measureCount
	case c.compared[s.shared] != nil:
		return 0
	case !s.negated && (more.isGapFrom(less) || less.isGapFrom(more)):
		return 1 // gaps are rare, so it leaves few candidates
	}
	cost := closePrice
	for _, m := range []measure{more.measure, less.measure} {
		if c.columns[m] == nil {
			cost = max(cost, m)
		}
	}
	return cost
}

func (t term) isGapFrom(before term) bool {
	return t.measure == openPrice && before.measure == closePrice && before.ago == t.ago+1
}

// find lists the bars from first on at which all the conditions hold.
func (c *candleMeasures) find(all conditions, first int) []int32 {
	count := c.Len() - first
	if count <= 0 {
		return nil
	}
	var steps []step
	for i := range all {
		shared, ago, ok := all[i].comparison()
		steps = appendSteps(steps, step{&all[i], shared, ago, ok})
	}
	byCost := func(a, b step) int { return int(c.cost(&a) - c.cost(&b)) }
	candidates := barsBetween(first, c.Len())
	for ; len(steps) > 0 && count > 0; steps = steps[1:] {
		slices.SortStableFunc(steps, byCost)
		s := &steps[0]
		if !s.isShared || c.cost(s) > 0 && count*fewCandidates < c.Len() {
			break
		}
		count = candidates.keep(c.set(s.shared), s.ago, s.negated)
	}
	found := candidates.list(count)
	for _, s := range steps {
		found = c.filter(found, s.condition)
	}
	return found
}

// filter keeps the bars at which a condition holds. It overwrites them.
func (c *candleMeasures) filter(bars []int32, test *condition) []int32 {
	if len(bars) == 0 {
		return bars
	}
	if test.alternatives != nil {
		var met []int32
		for _, all := range test.alternatives {
			own := bars
			if len(test.alternatives) > 1 {
				own = slices.Clone(bars)
			}
			for i := range all {
				own = c.filter(own, &all[i])
			}
			met = append(met, own...)
		}
		if len(test.alternatives) > 1 {
			return inOrder(met, c.Len())
		}
		return met
	}
	if c.mores == nil {
		c.mores, c.lesses = c.column(), c.column()
	}
	mores, lesses := c.totals(c.mores, test.more, bars), c.totals(c.lesses, test.less, bars)
	kept, negated := 0, oneIf(test.negated)
	for k, bar := range bars {
		bars[kept] = bar
		kept += oneIf(mores[k] > lesses[k]) ^ negated
	}
	return bars[:kept]
}

// totals finds an amount at each of the bars.
func (c *candleMeasures) totals(out []float64, terms amount, bars []int32) []float64 {
	out = out[:len(bars)]
	clear(out)
	for _, t := range terms {
		of, summed := t.measure.summed()
		// Finding a measure of one bar alone costs as much as that of 16 bars of a column, or 32 for a sum.
		if len(bars)*(16<<oneIf(summed > 0)) > c.Len() {
			c.whole(of)
		}
		switch column, parts := c.columns[t.measure], c.columns[of]; {
		case column != nil:
			for k, bar := range bars {
				out[k] += float64(t.factor * column[int(bar)-t.ago])
			}
		case parts != nil:
			for k, bar := range bars {
				out[k] += float64(t.factor * combine(parts[int(bar)-t.ago-summed:][:summed]))
			}
		default:
			for k, bar := range bars {
				out[k] += float64(t.factor * c.at(t.measure, int(bar)-t.ago))
			}
		}
	}
	return out
}

// set is the bars at which a comparison holds.
func (c *candleMeasures) set(shared comparison) barSet {
	set := c.compared[shared]
	if set != nil {
		return set
	}
	set = make(barSet, (c.Len()+63)/64)
	more, less := shared.more, shared.less
	mores, lesses := c.whole(more.measure), c.whole(less.measure)
	for word := range set {
		from, to := max(64*word, more.ago, less.ago), min(64*word+64, c.Len())
		a, b := mores[from-more.ago:to-more.ago], lesses[from-less.ago:to-less.ago]
		if more.factor == 1 && less.factor == 1 {
			set[word] = bitsAbove(a, b) << (from % 64)
		} else {
			set[word] = scaledBitsAbove(a, b, more.factor, less.factor) << (from % 64)
		}
	}
	c.compared[shared] = set
	return set
}

// bitsAbove sets bit i if a[i] > b[i], for up to 64 pairs. It takes eight at a step.
func bitsAbove(a, b []float64) (word uint64) {
	i := len(a)
	for ; i%8 != 0; i-- {
		word = 2*word + uint64(oneIf(a[i-1] > b[i-1]))
	}
	for ; i >= 8; i -= 8 {
		x, y := (*[8]float64)(a[i-8:i]), (*[8]float64)(b[i-8:i])
		newer := 2*(2*oneIf(x[7] > y[7])+oneIf(x[6] > y[6])) + oneIf(x[5] > y[5])
		newer = 2*(2*newer+oneIf(x[4] > y[4])) + oneIf(x[3] > y[3])
		newer = 2*(2*newer+oneIf(x[2] > y[2])) + oneIf(x[1] > y[1])
		word = word<<8 + uint64(2*newer+oneIf(x[0] > y[0]))
	}
	return word
}

// scaledBitsAbove sets bit i if p·a[i] > q·b[i], for up to 64 pairs. It takes four at a step.
func scaledBitsAbove(a, b []float64, p, q float64) (word uint64) {
	i := len(a)
	for ; i%4 != 0; i-- {
		word = 2*word + uint64(oneIf(p*a[i-1] > q*b[i-1]))
	}
	for ; i >= 4; i -= 4 {
		x, y := (*[4]float64)(a[i-4:i]), (*[4]float64)(b[i-4:i])
		newer := 2*(2*oneIf(p*x[3] > q*y[3])+oneIf(p*x[2] > q*y[2])) + oneIf(p*x[1] > q*y[1])
		word = word<<4 + uint64(2*newer+oneIf(p*x[0] > q*y[0]))
	}
	return word
}

// barsBetween is the set of bars from..to−1, where from is below 64.
func barsBetween(from, to int) barSet {
	set := slices.Repeat(barSet{^uint64(0)}, (to+63)/64)
	set[len(set)-1] >>= 64*len(set) - to
	set[0] &^= 1<<from - 1
	return set
}

// keep leaves the bars that come ago bars after one that is in other or, if negated, is not. It counts them.
func (s barSet) keep(other barSet, ago int, negated bool) (count int) {
	flip, carried := -uint64(oneIf(negated)), uint64(0)
	for i, word := range other[:len(s)] {
		s[i] &= (word<<(ago&63) | carried) ^ flip
		carried = word >> 1 >> ((63 - ago) & 63)
		count += bits.OnesCount64(s[i])
	}
	return count
}

// list gives the set's bars, of which there are at most count, in order.
func (s barSet) list(count int) []int32 {
	bars := make([]int32, 0, count)
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			bars = append(bars, int32(64*i+bits.TrailingZeros64(word)))
		}
	}
	return bars
}

// inOrder sorts bars of a frame of the given size, and leaves out repeats.
func inOrder(bars []int32, size int) []int32 {
	set := make(barSet, (size+63)/64)
	for _, bar := range bars {
		set[bar/64] |= 1 << (bar % 64)
	}
	return set.list(len(bars))
}
