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
const fewCandidates = 12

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

// cost ranks a condition: 0 if its set is at hand, and measureCount if it cannot have one.
func (c *candleMeasures) cost(test *condition) measure {
	shared, _, ok := test.comparison()
	switch {
	case !ok:
		return measureCount
	case c.compared[shared] != nil:
		return 0
	}
	cost := closePrice
	for _, m := range []measure{shared.more.measure, shared.less.measure} {
		if c.columns[m] == nil {
			cost = max(cost, m)
		}
	}
	return cost
}

// find lists the bars from first on at which all the conditions hold. It reorders them.
func (c *candleMeasures) find(all conditions, first int) []int32 {
	count := c.Len() - first
	if count <= 0 {
		return nil
	}
	candidates := barsBetween(first, c.Len())
	for ; len(all) > 0 && count > 0; all = all[1:] {
		cheapest, least := 0, c.cost(&all[0])
		for i := 1; i < len(all) && least > 0; i++ {
			if cost := c.cost(&all[i]); cost < least {
				cheapest, least = i, cost
			}
		}
		if least == measureCount || least > 0 && count*fewCandidates < c.Len() {
			break
		}
		all[0], all[cheapest] = all[cheapest], all[0]
		shared, ago, _ := all[0].comparison()
		count = candidates.keep(c.set(shared), ago, all[0].negated)
	}
	found := candidates.list(count)
	slices.SortStableFunc(all, func(a, b condition) int { return int(c.cost(&a) - c.cost(&b)) })
	for i := range all {
		found = c.filter(found, &all[i])
	}
	return found
}

// filter keeps the bars at which a condition holds.
func (c *candleMeasures) filter(bars []int32, test *condition) []int32 {
	kept := 0
	if shared, ago, ok := test.comparison(); ok {
		more, less := shared.more, shared.less
		for _, bar := range bars {
			at := int(bar) - ago
			isAbove := more.factor*c.at(more.measure, at-more.ago) > less.factor*c.at(less.measure, at-less.ago)
			bars[kept] = bar
			kept += oneIf(isAbove != test.negated)
		}
		return bars[:kept]
	}
	for _, bar := range bars {
		bars[kept] = bar
		kept += oneIf(c.holds(test, int(bar)))
	}
	return bars[:kept]
}

// holds tests a condition at one bar.
func (c *candleMeasures) holds(test *condition, bar int) bool {
	if test.alternatives == nil {
		return c.total(test.more, bar) > c.total(test.less, bar) != test.negated
	}
	for _, all := range test.alternatives {
		met := 0
		for met < len(all) && c.holds(&all[met], bar) {
			met++
		}
		if met == len(all) {
			return !test.negated
		}
	}
	return test.negated
}

func (c *candleMeasures) total(terms amount, bar int) (sum float64) {
	for _, t := range terms {
		sum += float64(t.factor * c.at(t.measure, bar-t.ago))
	}
	return sum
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
		set[word] = bitsAbove(a, b, more.factor, less.factor) << (from % 64)
	}
	c.compared[shared] = set
	return set
}

// bitsAbove sets bit i if p·a[i] > q·b[i], for up to 64 pairs. It takes four at a step.
func bitsAbove(a, b []float64, p, q float64) uint64 {
	word, i := uint64(0), len(a)
	b = b[:i]
	for ; i%4 != 0; i-- {
		word = 2*word + uint64(oneIf(p*a[i-1] > q*b[i-1]))
	}
	for ; i >= 4; i -= 4 {
		newer := 2*oneIf(p*a[i-1] > q*b[i-1]) + oneIf(p*a[i-2] > q*b[i-2])
		older := 2*oneIf(p*a[i-3] > q*b[i-3]) + oneIf(p*a[i-4] > q*b[i-4])
		word = 16*word + uint64(4*newer+older)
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

// list gives the set's bars, of which there are count, in order.
func (s barSet) list(count int) []int32 {
	bars := make([]int32, 0, count)
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			bars = append(bars, int32(64*i+bits.TrailingZeros64(word)))
		}
	}
	return bars
}
