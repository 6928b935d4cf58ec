package rules

import "slices"

// NeedsEarlierBars reports whether the rule, from one bar on, may depend on bars before the market's first, in a way
// that no fixed warm-up covers: a cross ends a tie that began before its operands had warmed up, the condition of
// barsSince or valueWhen has not held since it warmed up, or an indicator's anchor comes before the first bar.
func (e *Evaluator) NeedsEarlierBars(rule *Rule, from int) bool {
	return from < e.length() && e.needsEarlierBars(rule.root, from, e.length())
}

// needsEarlierBars is for a node that is read at the bars from..to-1.
func (e *Evaluator) needsEarlierBars(n *node, from, to int) bool {
	if to <= 0 || n.op == opFeed { // Assemble fetches a long history of a feed that may need one
		return false
	}
	timeframe := e.market.Timeframe
	first := from - n.ownWarmUp(timeframe) // the first bar at which the operands are read
	switch n.op {
	case opShift:
		to -= n.bars
	case opCross:
		if start, ends := e.tieBefore(n, from, to); ends {
			if start < n.warmUp(timeframe)-1 {
				return true
			}
			first = start
		}
	case opIndicator:
		if anchor, ok := n.indicator.Anchor(); ok && e.market.Bars.Time[0] > anchor {
			return true
		}
	case opBarsSince, opValueWhen:
		holds := e.condition(n.operands[0]).holds
		for first >= 0 && !holds.At(first) {
			first--
		}
		if first < n.warmUp(timeframe) {
			return true
		}
	}
	return slices.ContainsFunc(n.operands, func(operand *node) bool { return e.needsEarlierBars(operand, first, to) })
}

// tieBefore reports whether a tie that is under way at from ends, before to, in a way that could be a cross.
// If so it returns the last bar before the tie, or -1.
func (e *Evaluator) tieBefore(cross *node, from, to int) (before int, ends bool) {
	o := e.order(cross.operands[0], cross.operands[1])
	from = max(from, 1)
	if !o.tiedAt(from - 1) {
		return 0, false
	}
	after := from
	for after < to && o.tiedAt(after) {
		after++
	}
	if after >= to || !o.atLeast.At(after) {
		return 0, false
	}
	before = from - 1
	for before >= 0 && o.tiedAt(before) {
		before--
	}
	return before, true
}
