package compute

import (
	"context"
	"reflect"

	"github.com/tickside/tickside/indicators"
)

// While more bars may settle an output, it is tried again this often, on this many times as many.
const (
	SettleRetries = 2
	SettleGrowth  = 4
)

// barsToSettle is how many bars give every output settled values at those that are kept.
func (j *job) barsToSettle(barSeconds int64, structureMin int) int {
	need := j.last + j.needs.WarmUp
	if j.needs.Unbounded {
		need += indicators.WholeHistoryBars
	}
	for _, o := range j.plan {
		if o.derived != nil {
			continue
		}
		need = max(need, o.MinBars(structureMin), o.WarmUp(barSeconds)+j.last)
		if o.Memory == indicators.WholeHistory {
			need = max(need, indicators.WholeHistoryBars)
		}
	}
	return need
}

// barsToRetry is how many bars to ask for after the job's own have proved too few. It is enough to reach any anchor.
func (j *job) barsToRetry(asked int, barSeconds int64) int {
	need := SettleGrowth * asked
	for _, o := range j.plan {
		if anchor, ok := o.Anchor(); ok {
			need = max(need, j.bars.Len()+int((j.bars.Time[0]-anchor)/barSeconds)+2)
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
	for _, o := range j.plan {
		if err := ctx.Err(); err != nil {
			return nil, false, err
		}
		settled, mayHelp := j.settled(&o, barSeconds, more)
		curable = curable || mayHelp
		if !settled {
			names = append(names, o.name)
		}
	}
	return names, curable, nil
}

func (j *job) settled(o *output, barSeconds int64, more bool) (settled, curable bool) {
	if o.derived != nil {
		unsettled, curable := j.evaluator.Unsettled(o.derived, j.firstKept())
		return !unsettled, curable
	}
	if anchor, ok := o.Anchor(); ok {
		cutOff := more && j.bars.Time[0] > anchor
		return !cutOff, cutOff
	}
	warm := j.firstKept() >= o.WarmUp(barSeconds)
	return o.Memory.Settled(warm, more, func() bool { return j.sameFromLaterStart(o.Indicator) })
}

// sameFromLaterStart computes again without the oldest eighth of the warm-up.
func (j *job) sameFromLaterStart(indicator indicators.Indicator) bool {
	n := j.bars.Len()
	dropped := indicators.BarsToDrop(j.firstKept())
	if dropped >= n {
		return false
	}
	whole, later := indicators.NewFrame(j.bars), indicators.NewFrame(j.bars.Slice(dropped, n))
	defer whole.Release()
	defer later.Release()
	a, b := indicator.Compute(whole), indicator.Compute(later)
	from := max(j.firstKept(), dropped)
	for k := range a.Columns {
		if !indicators.NearlyEqual(a.Columns[k][from:], b.Columns[k][from-dropped:], j.bars.Close[n-1]) {
			return false
		}
	}
	return reflect.DeepEqual(a.Snapshot, b.Snapshot)
}
