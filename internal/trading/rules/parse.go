package rules

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"

	"github.com/tickside/tickside/api"
)

// compiler turns the parser's tree of one rule into nodes, and refuses what is not in the language.
type compiler struct {
	scope    *Scope
	sourceOf *Output // set if the rule is an indicator's source
	rule     Rule
	depth    int
	seen     []*node // the arithmetic so far
}

func (c *compiler) parse(field, text string, isCondition bool) (*Rule, error) {
	if len(text) > MaxLength {
		return nil, api.Errorf(api.InvalidArgument, "%s is longer than the limit of %d bytes", field,
			MaxLength).At(field)
	}
	c.rule.uses = map[string]bool{}
	tree, err := syntaxTree(text)
	if err == nil {
		c.rule.root, err = c.compileAs(tree, isCondition)
	}
	if mistake, ok := errors.AsType[*file.Error](err); ok {
		return nil, api.Errorf(api.InvalidArgument, "%s, at position %d of %q: %s", field, mistake.From+1,
			api.Excerpt(text), mistake.Message).At(field)
	}
	if err != nil {
		return nil, err
	}
	return new(c.rule), nil
}

func errorAt(at ast.Node, format string, args ...any) error {
	return &file.Error{Location: at.Location(), Message: fmt.Sprintf(format, args...)}
}

func (c *compiler) compileAs(tree ast.Node, isCondition bool) (*node, error) {
	n, err := c.compile(tree)
	switch {
	case err != nil || n.isCondition == isCondition:
		return n, err
	case isCondition:
		return nil, errorAt(tree, "%s is a number, where a condition is needed; compare it, as in %[1]s > 0",
			api.Excerpt(tree.String()))
	}
	return nil, errorAt(tree, "%s is a condition, where a number is needed; iff(condition, 1, 0) makes it one",
		api.Excerpt(tree.String()))
}

func (c *compiler) compile(tree ast.Node) (*node, error) {
	c.depth++
	if c.depth > MaxDepth {
		return nil, errorAt(tree, "the rule is nested more deeply than the limit of %d", MaxDepth)
	}
	n, err := c.translate(tree)
	c.depth--
	if err == nil && n.size > MaxOperations {
		return nil, errorAt(tree, "with the sources of its indicators, the rule is above the limit of %d operations",
			MaxOperations)
	}
	return n, err
}

func (c *compiler) translate(tree ast.Node) (*node, error) {
	switch t := tree.(type) {
	case *ast.IntegerNode:
		return constant(float64(t.Value)), nil
	case *ast.FloatNode:
		return constant(t.Value), nil
	case *ast.BoolNode:
		return node{op: opConstant, isCondition: true, number: oneIf(t.Value)}.finish(), nil
	case *ast.IdentifierNode, *ast.CallNode:
		return c.reference(tree, nil)
	case *ast.MemberNode:
		if _, isField := t.Property.(*ast.StringNode); isField {
			return c.reference(tree, nil)
		}
		return c.shift(t)
	case *ast.UnaryNode:
		return c.unary(t)
	case *ast.BinaryNode:
		return c.binary(t)
	}
	return nil, notInLanguage(tree)
}

func notInLanguage(tree ast.Node) error {
	return errorAt(tree, "a rule has only names, numbers, + - * /, comparisons, and, or, not, x[bars ago], "+
		"indicators such as sma(close, 20), and %s", strings.Join(functionNames, ", "))
}

// apply completes n with operands that are all conditions, or all numbers.
func (c *compiler) apply(at ast.Node, n node, ofConditions bool, operands ...ast.Node) (*node, error) {
	for _, tree := range operands {
		operand, err := c.compileAs(tree, ofConditions)
		if err != nil {
			return nil, err
		}
		n.operands = append(n.operands, operand)
	}
	return c.finish(at, n)
}

// finish completes a node that has its operands. It works out arithmetic on constants, so that it can be a length.
func (c *compiler) finish(at ast.Node, unfinished node) (*node, error) {
	n := unfinished.finish()
	if n.op >= opShift {
		return n, checkHasHistory(at, n)
	}
	if !n.isArithmetic() || n.isCondition {
		return n, nil
	}
	if !slices.ContainsFunc(n.operands, func(operand *node) bool { return !operand.isNumberConstant() }) {
		return constant(calculate(n.op, n.operands[0].number, n.operands[len(n.operands)-1].number)), nil
	}
	if i := slices.IndexFunc(c.seen, func(earlier *node) bool { return earlier.key == n.key }); i >= 0 {
		c.seen[i].keep = true
		return c.seen[i], nil
	}
	c.seen = append(c.seen, n)
	return n, nil
}

// checkHasHistory refuses to read, at earlier bars, a value that is known only at the bar being judged.
func checkHasHistory(at ast.Node, n *node) error {
	switch {
	case n.readsPosition:
		return errorAt(at, "the position is known only at the current bar, so an offset, a cross, a window or an "+
			"indicator of it is not supported; compare it directly, as in close < entryPrice, or use "+
			"highestSinceEntry and lowestSinceEntry")
	case n.readsSnapshot:
		return errorAt(at, "a snapshot has a value only at the last bar, so an offset, a cross, a window or "+
			"an indicator of it is not supported; compare it directly")
	}
	return nil
}

func (c *compiler) unary(t *ast.UnaryNode) (*node, error) {
	if t.Operator == "-" || t.Operator == "+" {
		return c.apply(t, node{op: arithmeticOps[t.Operator]}, false, &ast.IntegerNode{}, t.Node)
	}
	operand, err := c.compile(t.Node)
	if err != nil {
		return nil, err
	}
	if !operand.isCondition {
		return nil, errorAt(t,
			"not applies only to the next term, and %s is a number; use parentheses, as in not (close > open)",
			api.Excerpt(t.Node.String()))
	}
	return negated(operand), nil
}

func negated(condition *node) *node {
	return node{op: opNot, isCondition: true, operands: []*node{condition}}.finish()
}

var (
	arithmeticOps = map[string]op{"+": opAdd, "-": opSubtract, "*": opMultiply, "/": opDivide}
	comparisonOps = map[string]op{
		">": opGreater, "<": opGreater, ">=": opAtLeast, "<=": opAtLeast, "==": opEqual, "!=": opUnequal,
	}
	logicOps = map[string]op{"and": opAnd, "&&": opAnd, "or": opOr, "||": opOr}
)

func (c *compiler) binary(t *ast.BinaryNode) (*node, error) {
	if op, ok := arithmeticOps[t.Operator]; ok {
		return c.apply(t, node{op: op}, false, t.Left, t.Right)
	}
	if op, ok := logicOps[t.Operator]; ok {
		return c.apply(t, node{op: op, isCondition: true}, true, t.Left, t.Right)
	}
	op, ok := comparisonOps[t.Operator]
	if !ok {
		return nil, errorAt(t, "a rule has no operator %s; there are + - * /, < <= > >= == !=, and, or, not",
			t.Operator)
	}
	if text, isText := t.Right.(*ast.StringNode); isText && (op == opEqual || op == opUnequal) {
		n, err := c.reference(t.Left, text)
		if err == nil && op == opUnequal {
			n = negated(n)
		}
		return n, err
	}
	n, err := c.apply(t, node{op: op, isCondition: true}, false, t.Left, t.Right)
	if err == nil && t.Operator[0] == '<' {
		n = n.mirrored()
	}
	return n, err
}

// mirrored exchanges a comparison's sides.
func (n *node) mirrored() *node {
	return node{op: n.op, isCondition: true, operands: []*node{n.operands[1], n.operands[0]}}.finish()
}

// shift reads x[bars ago].
func (c *compiler) shift(t *ast.MemberNode) (*node, error) {
	operand, err := c.compile(t.Node)
	if err != nil {
		return nil, err
	}
	bars, err := c.barCount(t.Property, 0)
	if err != nil || bars == 0 {
		return operand, err
	}
	return c.finish(t, node{op: opShift, bars: bars, isCondition: operand.isCondition, operands: []*node{operand}})
}

// barCount reads a length or an offset: a number, a param, or arithmetic on them.
func (c *compiler) barCount(tree ast.Node, least int) (int, error) {
	n, err := c.compile(tree)
	if err != nil {
		return 0, err
	}
	const wanted = "a count of bars must be a whole number from %d to %d"
	count := nearestWhole(n.number)
	switch {
	case !n.isNumberConstant():
		return 0, errorAt(tree, wanted+", or a param; one that varies from bar to bar is not supported",
			least, api.MaxWindow)
	case count < 0:
		return 0, errorAt(tree, "a negative count of bars would look ahead; x[1] is the bar before")
	case count != math.Trunc(count) || count < float64(least) || count > api.MaxWindow:
		return 0, errorAt(tree, wanted+", and this is %v", least, api.MaxWindow, count)
	}
	return int(count), nil
}

// nearestWhole removes rounding noise from a whole number such as 0.1 * 30, and leaves any other as it is.
func nearestWhole(number float64) float64 {
	if whole := math.Round(number); difference(number, whole) == 0 {
		return whole
	}
	return number
}
