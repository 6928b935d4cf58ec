package rules

import "slices"

// Limits on one rule.
const (
	MaxLength = 2000 // bytes
	MaxDepth  = 50
)

// Rule is a parsed condition or number. It is safe for concurrent use.
type Rule struct {
	root   *node
	inputs []input
}

// input is a column that a rule names.
type input struct {
	name   string
	output int // its place in the Outputs, or -1 for a column of the bars
	column int
}

// node is one step of a rule.
type node struct {
	// op is an operator or a function as it is written, or one of the constants below.
	op          string
	key         string // the same for nodes that have the same value
	isCondition bool
	operands    []*node
	number      float64 // of a constant; 1 or 0 for a condition
	bars        int     // of a shift or a window
	input       input
	sessionOnly bool // it reads a series that has a value only during a session
}

const (
	opConstant = "constant"
	opInput    = "input"
	opShift    = "[]"
)

// reach is how many earlier bars the node needs, given what each output does.
func (n *node) reach(outputs Outputs, ofOutput func(*Output) int) int {
	bars := 0
	for _, operand := range n.operands {
		bars = max(bars, operand.reach(outputs, ofOutput))
	}
	switch n.op {
	case opInput:
		if n.input.output >= 0 {
			return ofOutput(&outputs[n.input.output])
		}
	case opShift:
		return bars + n.bars
	case "highest", "lowest":
		return bars + n.bars - 1
	case "crossover", "crossunder":
		return bars + 1
	}
	return bars
}

// MinBars is the fewest bars on which every part of the rule can have a value.
func (r *Rule) MinBars(outputs Outputs) int {
	return 1 + r.root.reach(outputs, func(o *Output) int { return o.minBars() - 1 })
}

// WarmUp is how many earlier bars of barSeconds each the rule needs in order
// not to depend on where the data began.
func (r *Rule) WarmUp(outputs Outputs, barSeconds int64) int {
	return r.root.reach(outputs, func(o *Output) int { return o.warmUp(barSeconds) })
}

// Reads reports whether the rule names that one of its Outputs.
func (r *Rule) Reads(output int) bool {
	return slices.ContainsFunc(r.inputs, func(in input) bool { return in.output == output })
}

// BytesPerBar is about the most that an Evaluator holds for the rule.
func (r *Rule) BytesPerBar() int {
	columns, nodes := r.root.size()
	return 8*columns + nodes/2 + 1 // a node takes at most four bits a bar
}

// size counts the nodes, and the columns that are in use at once.
func (n *node) size() (columns, nodes int) {
	if n.op != opInput && !n.isCondition {
		columns = 1
	}
	for i, operand := range n.operands {
		itsColumns, itsNodes := operand.size()
		nodes += itsNodes
		if itsColumns > 0 && !operand.isCondition {
			itsColumns += i
		}
		columns = max(columns, itsColumns)
	}
	return columns, nodes + 1
}
