package indicators

// Conditions are tested here at a list of candidates alone.

// filter keeps the bars at which all the conditions hold. It overwrites them.
func (c *candleMeasures) filter(bars []int32, all ...condition) []int32 {
	for _, test := range all {
		switch {
		case len(bars) == 0:
			return nil
		case len(test.alternatives) == 0:
			bars = c.keepAbove(bars, test)
		case len(test.alternatives) == 1:
			bars = c.filter(bars, test.alternatives[0]...)
		default:
			met, unmet := newBarSet(c.Len()), newBarSet(c.Len())
			unmet.add(bars)
			for _, alternative := range test.alternatives {
				met.add(c.filter(unmet.list(bars), alternative...))
				unmet.keep(met, 0, true)
			}
			bars = met.list(bars)
		}
	}
	return bars
}

// batchBars is how many candidates are tested at a time, so that their values stay in the processor's cache.
const batchBars = 128

// keepAbove is filter for a condition with no alternatives.
func (c *candleMeasures) keepAbove(bars []int32, test condition) []int32 {
	more, less, negated := test.more[0], test.less[0], oneIf(test.negated)
	if a, b := c.columns[more.measure], c.columns[less.measure]; a != nil && b != nil && test.hasTwoTerms() {
		kept := 0
		for _, bar := range bars {
			bars[kept] = bar
			kept += oneIf(more.factor*a[int(bar)-more.ago] > less.factor*b[int(bar)-less.ago]) ^ negated
		}
		return bars[:kept]
	}
	c.prepare(test.more, len(bars))
	c.prepare(test.less, len(bars))
	var mores, lesses [batchBars]float64
	kept := 0
	for from := 0; from < len(bars); from += batchBars {
		batch := bars[from:min(from+batchBars, len(bars))]
		c.totals(mores[:len(batch)], test.more, batch)
		c.totals(lesses[:len(batch)], test.less, batch)
		for k, bar := range batch {
			bars[kept] = bar
			kept += oneIf(mores[k] > lesses[k]) ^ negated
		}
	}
	return bars[:kept]
}

// prepare makes the columns that the terms add up, unless it is quicker to measure those bars alone.
func (c *candleMeasures) prepare(terms amount, candidates int) {
	for _, t := range terms {
		if of, summed := t.measure.summed(); 2*summed*candidates > c.Len() {
			c.whole(of)
		}
	}
}

// totals finds an amount at each of a batch of bars.
func (c *candleMeasures) totals(out []float64, terms amount, bars []int32) {
	c.gather(out, terms[0], bars)
	for _, t := range terms[1:] {
		values := c.batch.term[:len(out)]
		c.gather(values, t, bars)
		for k, value := range values {
			out[k] += value
		}
	}
}
