package rules

import (
	"fmt"
	"slices"
)

// Hint names a likely mistake in a rule that never held. It is empty if none is seen.
func (r *Rule) Hint(outputs Outputs) string { return r.root.hint(outputs) }

func (n *node) hint(outputs Outputs) string {
	if n.op == ">" || n.op == "<" || n.isCross() {
		for i, operand := range n.operands {
			if hint := operand.channelHint(outputs); hint != "" && n.operands[1-i].isPrice() {
				return hint
			}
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

// channelHint is empty unless the node is the edge of a channel that includes the same bar.
func (n *node) channelHint(outputs Outputs) string {
	const includesBar = "%s includes the bar itself, so no price of that bar can pass it; for a breakout, write %[1]s[1]."
	if (n.op == "highest" || n.op == "lowest") && n.operands[0].isPrice() {
		return fmt.Sprintf(includesBar, fmt.Sprintf("%s(%s, %d)", n.op, n.operands[0].input.name, n.bars))
	}
	if n.op != opInput || !outputs.field(n.input).BoundsBar {
		return ""
	}
	hint := fmt.Sprintf(includesBar, n.input.name)
	if n.sessionOnly {
		hint += " It has no value outside the session: for the range of one that has ended, " +
			"take highest or lowest of it over enough bars to reach that session."
	}
	return hint
}
