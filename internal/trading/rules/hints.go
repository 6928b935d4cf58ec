package rules

import (
	"cmp"
	"fmt"
	"slices"
)

// Hint names a likely mistake in a rule that never held. It is empty if none is seen.
func (r *Rule) Hint(outputs Outputs) string { return r.root.hint(outputs) }

func (n *node) hint(outputs Outputs) string {
	if n.op == ">" || n.op == "<" || n.isCross() {
		greater, lesser := n.sides()
		hint := cmp.Or(lesser.channelHint(outputs, greater, "high"), greater.channelHint(outputs, lesser, "low"))
		if hint != "" {
			return hint
		}
	}
	for _, operand := range n.operands {
		if hint := operand.hint(outputs); hint != "" {
			return hint
		}
	}
	return ""
}

func (n *node) isPrice() bool {
	return n.op == opInput && slices.Contains([]string{"open", "high", "low", "close"}, n.input.name)
}

// channelHint is empty unless the node is a channel's edge, "high" or "low", that the price
// cannot pass because the channel includes the same bar.
func (n *node) channelHint(outputs Outputs, price *node, edge string) string {
	var written string
	switch {
	case !price.isPrice():
		return ""
	case n.op == edge+"est" && (n.operands[0].input.name == edge || n.operands[0].key == price.key):
		written = fmt.Sprintf("%s(%s, %d)", n.op, n.operands[0].input.name, n.bars)
	case n.op == opInput && outputs.field(n.input).Bounds == edge:
		written = n.input.name
	default:
		return ""
	}
	hint := fmt.Sprintf("%s includes the bar itself, so %s cannot pass it; for a breakout, write %[1]s[1].",
		written, price.input.name)
	if n.sessionOnly {
		hint += " It has no value outside the session: for the range of one that has ended, " +
			"take highest or lowest of it over enough bars to reach that session."
	}
	return hint
}
