package rules

import (
	"reflect"

	"github.com/tickside/tickside/indicators"
)

// Unsettled reports whether an output's values, from one bar on, depend on where the bars began
// and, if so, whether fetching more of them may help.
func (e *Evaluator) Unsettled(o *Output, from int) (unsettled, curable bool) {
	var roots []*node
	for _, rule := range o.Rules() {
		roots = append(roots, rule.root)
	}
	return e.unsettled(roots, from)
}

// unsettled is for the series of one output.
func (e *Evaluator) unsettled(roots []*node, from int) (unsettled, curable bool) {
	if from >= e.length() {
		return false, false
	}
	var parts memoryParts
	for _, root := range roots {
		parts.add(root)
	}
	if roots[0].op != opFeed {
		warm, more := from >= roots[0].warmUp(e.market.Timeframe), e.market.More
		var settled bool
		settled, curable = parts.memory.Settled(warm, more, func() bool { return e.sameFromLaterStart(roots, from) })
		cutOff := more && e.needsEarlierBars(roots[0], from, e.length())
		unsettled, curable = !settled || cutOff, curable || cutOff
	}
	for _, n := range parts.feeds {
		if other, places := e.feed(n.feed); other != nil && places[len(places)-1] >= 0 {
			if n.readsSnapshot {
				other, from = e.asOfLastBar(n.feed), e.length()-1
			}
			its, mayHelp := other.unsettled(n.operands, max(0, int(places[from])))
			unsettled, curable = unsettled || its, curable || mayHelp
		}
	}
	return unsettled, curable
}

// memoryParts is the longest memory among nodes on one market, and the nodes that read other markets.
type memoryParts struct {
	memory indicators.Memory
	feeds  []*node
}

func (m *memoryParts) add(n *node) {
	if n.op == opFeed {
		m.feeds = append(m.feeds, n)
		return
	}
	if n.indicator.Definition != nil {
		m.memory = max(m.memory, n.indicator.Memory)
	}
	for _, operand := range n.operands {
		m.add(operand)
	}
}

func (e *Evaluator) sameFromLaterStart(roots []*node, from int) bool {
	dropped := indicators.BarsToDrop(from)
	if dropped >= e.length() {
		return false
	}
	later := newEvaluator(e.spare)
	later.Reset(e.market.Slice(dropped, e.length()))
	defer later.Reset(&Market{})
	from = max(from, dropped)
	for _, n := range roots {
		if n.op == opSnapshot {
			return reflect.DeepEqual(e.snapshot(n), later.snapshot(n))
		}
		whole, part := e.number(n), later.number(n)
		same := indicators.NearlyEqual(whole.padded(from), part.padded(from-dropped), e.market.Bars.Close[e.length()-1])
		e.free(whole)
		later.free(part)
		if !same {
			return false
		}
	}
	return true
}
