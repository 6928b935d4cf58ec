package rules

import (
	"cmp"
	"fmt"
)

// Hint names a likely mistake in a rule that never held. It is empty if none is seen.
func (r *Rule) Hint() string { return r.root.hint() }

func (n *node) hint() string {
	if n.op == opGreater || n.op == opCross {
		greater, lesser := n.operands[0], n.operands[1]
		hint := cmp.Or(lesser.channelHint(greater, "high"), greater.channelHint(lesser, "low"))
		if hint != "" {
			return hint
		}
	}
	for _, operand := range n.operands {
		if hint := operand.hint(); hint != "" {
			return hint
		}
	}
	return ""
}

func (n *node) isPrice() bool { return n.op == opPrice && n.column != volumeColumn }

// channelHint is empty unless the node is a channel's edge, "high" or "low", that the price
// cannot pass because the channel includes the same bar.
func (n *node) channelHint(price *node, edge string) string {
	var written string
	switch {
	case !price.isPrice():
		return ""
	case n.op == functions[edge+"est"].op && n.operands[0].isPrice() &&
		(priceNames[n.operands[0].column] == edge || n.operands[0].key == price.key):
		written = fmt.Sprintf("%sest(%s, %d)", edge, n.operands[0].name, n.bars)
	case n.op == opIndicator && len(n.operands) == 0 && n.bounds == edge:
		written = n.name
	default:
		return ""
	}
	hint := fmt.Sprintf("%s includes the bar itself, so %s cannot pass it; for a breakout, write %[1]s[1].",
		written, price.name)
	if n.sessionOnly {
		hint += " It has no value outside the session: for the range of one that has ended, " +
			"take highest or lowest of it over enough bars to reach that session."
	}
	return hint
}
