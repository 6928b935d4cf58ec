package rules

import (
	"math/bits"
	"slices"
)

func (n *node) isCross() bool { return n.op == "crossover" || n.op == "crossunder" }

func (o ordering) tiedAt(bar int) bool { return o.atLeast.At(bar) && o.atMost.At(bar) }

// crosses holds where the first number is above the second, and was below it when they last
// differed. A missing value in between ends the search. It is missing if this bar or the one before is.
func (o ordering) crosses() wordFunc {
	var carry uint64
	return func(i int) (uint64, uint64) {
		atLeast, atMost := o.atLeast[i], o.atMost[i]
		// In this addition a bar that is below starts a carry, a tie passes it on, and any other
		// bar ends it. So a carry reaches just those bars whose last unequal bar was below.
		below, tied := atMost&^atLeast, atMost&atLeast
		var sum uint64
		sum, carry = bits.Add64(atMost, below, carry)
		wasBelow := sum ^ tied
		wasKnown := o.atLeast.earlier(i, 1) | o.atMost.earlier(i, 1)
		return wasBelow &^ atMost, (atLeast | atMost) & wasKnown
	}
}

// NeedsEarlierBars reports whether the rule, from one bar on, may depend on bars before the table's first: a cross ends
// a tie that began before its two operands had warmed up. No fixed warm-up covers that, as a tie can be of any length.
func (e *Evaluator) NeedsEarlierBars(rule *Rule, from int, barSeconds int64) bool {
	return e.needsEarlierBars(rule.root, from, e.table.bars.Len(), barSeconds)
}

// needsEarlierBars is for a node that is read at the bars from..to-1.
func (e *Evaluator) needsEarlierBars(n *node, from, to int, barSeconds int64) bool {
	if !n.isCross() {
		return n.isCondition && slices.ContainsFunc(n.operands, func(operand *node) bool {
			return e.needsEarlierBars(operand, from-n.bars, to-n.bars, barSeconds) // bars is 0 but for a shift
		})
	}
	o := e.order(n.sides())
	if from < 1 || !o.tiedAt(from-1) {
		return false
	}
	after := from
	for after < to && o.tiedAt(after) {
		after++
	}
	if after == to || !o.atLeast.At(after) {
		return false
	}
	before := from - 1
	for before >= 0 && o.tiedAt(before) {
		before--
	}
	firstSettled := n.reach(e.outputs, func(output *Output) int { return output.warmUp(barSeconds) }) - 1
	return before < firstSettled
}
