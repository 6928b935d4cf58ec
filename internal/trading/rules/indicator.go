package rules

import (
	"math"
	"slices"

	"github.com/tickside/tickside/indicators"
)

// input is the bars that an indicator is computed on. With a source, they are the bars at which that has a value,
// and it stands for all four prices.
type input struct {
	bars   indicators.Bars
	from   int   // the market's bar that is the first of them
	places []int // the market's bar for each of them; nil if none is left out after the first
	source column
}

func (e *Evaluator) inputOf(n *node) input {
	all := &e.market.Bars
	if len(n.operands) == 0 {
		return input{bars: *all}
	}
	source := e.number(n.operands[0])
	first := slices.IndexFunc(source.values, func(v float64) bool { return !math.IsNaN(v) })
	if first < 0 {
		return input{from: all.Len(), source: source}
	}
	in, values := input{from: source.from + first, source: source}, source.values[first:]
	in.bars = all.Slice(in.from, all.Len())
	if slices.ContainsFunc(values, math.IsNaN) {
		in.bars.Time, in.bars.Volume, values = nil, nil, nil
		for bar := in.from; bar < all.Len(); bar++ {
			if v := source.At(bar); !math.IsNaN(v) {
				in.places, values = append(in.places, bar), append(values, v)
				in.bars.Time = append(in.bars.Time, all.Time[bar])
				in.bars.Volume = append(in.bars.Volume, all.Volume[bar])
			}
		}
	}
	in.bars.Open, in.bars.High, in.bars.Low, in.bars.Close = values, values, values, values
	return in
}

// indicator returns one of an indicator's series, and keeps the others, which were computed with it.
func (e *Evaluator) indicator(n *node) (wanted column) {
	in := e.inputOf(n)
	defer e.free(in.source)
	if in.bars.Len() <= n.lookBack() {
		return column{Series: Series{from: e.length()}}
	}
	frame := indicators.NewFrameWithoutPlaceholders(in.bars)
	defer frame.Release()
	for i, values := range n.indicator.Compute(frame).Columns {
		sibling := key{n.key.hash, i}
		if _, held := e.kept[sibling]; held {
			continue
		}
		out := e.place(n, &in, values)
		if e.market.Totals != nil && n.indicator.Memory == indicators.WholeHistory {
			e.continueTotal(n, out.Series)
		}
		if i == n.column {
			wanted = out
		} else {
			e.kept[sibling] = keptColumn{out, e.round}
		}
	}
	return wanted
}

// place copies an indicator's values to the market's bars. It has no value before its minimum bars, nor where its
// source has none. One that reads a fixed window has none while that holds a gap; any other carries on after it.
func (e *Evaluator) place(n *node, in *input, values []float64) column {
	first := n.lookBack()
	if in.places == nil {
		out := e.newColumn(in.from + first)
		copy(out.values, values[first:])
		return out
	}
	window := 0
	if n.indicator.Memory == indicators.Windowed && !n.indicator.FollowsCalendar() {
		window = n.indicator.WarmUp(1)
	}
	out := e.newColumn(0)
	fill(out.values, math.NaN())
	for i := first; i < len(values); i++ {
		if back := min(i, window); in.places[i]-in.places[i-back] == back {
			out.values[in.places[i]] = values[i]
		}
	}
	return out
}

// snapshot computes an indicator that describes the last bar. It is nil if there are too few bars.
func (e *Evaluator) snapshot(n *node) any {
	whole := node{op: opSnapshot, indicator: n.indicator, operands: n.operands}.finish().key
	if snapshot, ok := e.snapshots[whole]; ok {
		return snapshot
	}
	in := e.inputOf(n)
	defer e.free(in.source)
	if count := in.bars.Len(); count <= n.lookBack() || in.bars.Time[count-1] != e.market.Bars.Time[e.length()-1] {
		return nil
	}
	frame := indicators.NewFrame(in.bars)
	defer frame.Release()
	e.snapshots[whole] = n.indicator.Compute(frame).Snapshot
	return e.snapshots[whole]
}

// Shortage says why there are too few bars for an output to have a value. It is empty if there are enough.
func (e *Evaluator) Shortage(o *Output) string {
	for _, rule := range o.Rules() {
		if shortage := e.shortage(rule.root); shortage != "" {
			return shortage
		}
	}
	if o.IsSnapshot() && e.Result(o).Snapshot == nil {
		return "its source is missing at the last bar, or at too many others"
	}
	return ""
}

// Result evaluates a whole output, in memory of its own. Its columns have a value, or NaN, for each of the
// market's bars. Its Snapshot is nil if there are too few bars.
func (e *Evaluator) Result(o *Output) (result indicators.Result) {
	if o.IsSnapshot() {
		n := o.snapshot(selector{})
		if n.op == opFeed {
			return indicators.Result{Snapshot: e.asOfLastBar(n.feed).snapshot(n.operands[0])}
		}
		return indicators.Result{Snapshot: e.snapshot(n)}
	}
	for i := range max(1, len(o.Indicator.Fields)) {
		values := e.number(o.column(i))
		result.Columns = append(result.Columns, values.padded(0))
		e.free(values)
	}
	return result
}
