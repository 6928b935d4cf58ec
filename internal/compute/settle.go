package compute

import (
	"context"
	"math"
	"reflect"

	"github.com/tickside/tickside/indicators"
)

// wholeHistoryBars is fetched for outputs that no count of bars would settle.
const wholeHistoryBars = 5000

// While more bars may settle an output, it is tried again this often, on this many times as many.
const (
	SettleRetries = 2
	SettleGrowth  = 4
)

// barsToSettle is how many bars give last settled values of every output.
func (p plan) barsToSettle(last int, barSeconds int64, structureMin int) int {
	need := last
	for _, o := range p {
		need = max(need, o.MinBars(structureMin), o.WarmUp(barSeconds)+last)
		if o.Memory == indicators.WholeHistory {
			need = max(need, wholeHistoryBars)
		}
	}
	return need
}

// findUnsettled names the outputs whose kept values depend on where the bars
// begin. more says that earlier bars exist; curable, that fetching them may help.
func (j *job) findUnsettled(
	ctx context.Context,
	barSeconds int64,
	more bool,
) (names []string, curable bool, err error) {
	names = []string{}
	warmUpBars := j.firstKept()
	for _, o := range j.plan {
		if err := ctx.Err(); err != nil {
			return nil, false, err
		}
		warm := warmUpBars >= o.WarmUp(barSeconds)
		settled := !more || warm && o.Memory == indicators.Windowed
		// A stated warm-up is an estimate: a stop can trail, or prices lie flat, for any length
		// of time. And a short history, such as a small export, seldom begins where the market did.
		if o.Memory == indicators.Recursive && more == warm {
			settled = j.sameFromLaterStart(o.Indicator)
			curable = curable || more && !settled
		}
		if !settled {
			names = append(names, o.name)
		}
	}
	return names, curable, nil
}

// sameFromLaterStart computes again without the oldest eighth of the warm-up.
func (j *job) sameFromLaterStart(indicator indicators.Indicator) bool {
	n := j.bars.Len()
	dropped := max(1, j.firstKept()/8)
	if dropped >= n {
		return false
	}
	whole, later := indicators.NewFrame(j.bars), indicators.NewFrame(j.bars.Slice(dropped, n))
	defer whole.Release()
	defer later.Release()
	a, b := indicator.Compute(whole), indicator.Compute(later)
	from := max(j.firstKept(), dropped)
	for k := range a.Columns {
		if !nearlyEqual(a.Columns[k][from:], b.Columns[k][from-dropped:], math.Abs(j.bars.Close[n-1])) {
			return false
		}
	}
	return reflect.DeepEqual(a.Snapshot, b.Snapshot)
}

// nearlyEqual allows 1e-6, of the values' size if that is below 1, and rounding noise at the price's size.
func nearlyEqual(a, b []float64, price float64) bool {
	size := 0.0
	for _, value := range a {
		if math.Abs(value) > size {
			size = math.Abs(value)
		}
	}
	tolerance := max(1e-6*min(1, size), 1e-13*max(size, price))
	for i := range a {
		if math.IsNaN(a[i]) != math.IsNaN(b[i]) || math.Abs(a[i]-b[i]) > tolerance {
			return false
		}
	}
	return true
}

// Settler applies compute's test of settling to indicators that are evaluated elsewhere.
type Settler struct{ plan plan }

// Add puts in an indicator.
func (s *Settler) Add(name string, indicator indicators.Indicator) {
	s.plan = append(s.plan, output{indicator, name, name})
}

// Unsettled is findUnsettled for the last bar.
func (s *Settler) Unsettled(
	ctx context.Context,
	bars indicators.Bars,
	barSeconds int64,
	more bool,
) (names []string, curable bool, err error) {
	return (&job{plan: s.plan, bars: bars, last: 1}).findUnsettled(ctx, barSeconds, more)
}
