package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/spelling"
)

// Condition parses a rule that is true or false. field names it in errors.
func (o Outputs) Condition(field, text string) (*Rule, error) { return o.parse(field, text, true) }

// Number parses a rule that gives a number, such as one to rank by.
func (o Outputs) Number(field, text string) (*Rule, error) { return o.parse(field, text, false) }

func (o Outputs) parse(field, text string, isCondition bool) (*Rule, error) {
	if len(text) > MaxLength {
		return nil, api.Errorf(api.InvalidArgument, "%s is longer than the limit of %d bytes", field,
			MaxLength).At(field)
	}
	c := compiler{outputs: o}
	var root *node
	tree, err := parser.Parse(text)
	if err == nil {
		root, err = c.compileAs(tree.Node, isCondition)
	} else if mistake, ok := errors.AsType[*file.Error](err); ok {
		for token, spelling := range nearestOperator {
			if strings.HasSuffix(strings.ToLower(mistake.Message), `("`+token+`")`) &&
				!strings.HasSuffix(mistake.Message, `("`+spelling+`")`) {
				mistake.Message += "; write " + spelling
			}
		}
	}
	if mistake, ok := errors.AsType[*file.Error](err); ok {
		return nil, api.Errorf(api.InvalidArgument, "%s, at position %d of %q: %s", field, mistake.From+1,
			api.Excerpt(text), mistake.Message).At(field)
	}
	return &Rule{root, c.inputs}, err
}

// nearestOperator holds other languages' spellings, in lower case, and ours.
var nearestOperator = map[string]string{"and": "and", "or": "or", "=": "=="}

// compiler turns the parser's tree into nodes, and refuses what is not in the language.
type compiler struct {
	outputs Outputs
	inputs  []input
	depth   int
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
	return nil, errorAt(tree, "%s is a condition, where a number is needed", api.Excerpt(tree.String()))
}

func (c *compiler) compile(tree ast.Node) (*node, error) {
	c.depth++
	if c.depth > MaxDepth {
		return nil, errorAt(tree, "the rule is nested more deeply than the limit of %d", MaxDepth)
	}
	n, err := c.translate(tree)
	c.depth--
	if err == nil {
		n.key = fmt.Sprintf("%s %v %d %s(", n.op, n.number, n.bars, n.input.name)
		for _, operand := range n.operands {
			n.key += operand.key
			n.sessionOnly = n.sessionOnly || operand.sessionOnly
		}
		n.key += ")"
	}
	return n, err
}

func (c *compiler) translate(tree ast.Node) (*node, error) {
	switch t := tree.(type) {
	case *ast.IntegerNode:
		return &node{op: opConstant, number: float64(t.Value)}, nil
	case *ast.FloatNode:
		return &node{op: opConstant, number: t.Value}, nil
	case *ast.BoolNode:
		constant := &node{op: opConstant, isCondition: true}
		if t.Value {
			constant.number = 1
		}
		return constant, nil
	case *ast.IdentifierNode:
		return c.name(t, t.Value, "")
	case *ast.MemberNode:
		return c.member(t)
	case *ast.UnaryNode:
		return c.unary(t)
	case *ast.BinaryNode:
		return c.binary(t)
	case *ast.BuiltinNode:
		return c.call(t, t.Name, t.Arguments)
	case *ast.CallNode:
		if name, ok := t.Callee.(*ast.IdentifierNode); ok {
			return c.call(name, name.Value, t.Arguments)
		}
	}
	return nil, errorAt(tree, "a rule has only names, numbers, + - * /, comparisons, and, or, not, x[bars ago] and %s",
		strings.Join(functions, ", "))
}

// apply completes n with operands that are all conditions, or all numbers.
func (c *compiler) apply(n node, ofConditions bool, operands ...ast.Node) (*node, error) {
	for _, tree := range operands {
		operand, err := c.compileAs(tree, ofConditions)
		if err != nil {
			return nil, err
		}
		n.operands = append(n.operands, operand)
	}
	return &n, nil
}

func (c *compiler) unary(t *ast.UnaryNode) (*node, error) {
	if t.Operator == "-" || t.Operator == "+" {
		return c.apply(node{op: t.Operator}, false, &ast.IntegerNode{}, t.Node)
	}
	operand, err := c.compile(t.Node)
	if err != nil {
		return nil, err
	}
	if !operand.isCondition {
		return nil, errorAt(t,
			"not takes only what comes next, and %s is a number; use brackets, as in not (close > open)",
			api.Excerpt(t.Node.String()))
	}
	return &node{op: "not", isCondition: true, operands: []*node{operand}}, nil
}

func (c *compiler) binary(t *ast.BinaryNode) (*node, error) {
	switch t.Operator {
	case "and", "&&":
		return c.apply(node{op: "and", isCondition: true}, true, t.Left, t.Right)
	case "or", "||":
		return c.apply(node{op: "or", isCondition: true}, true, t.Left, t.Right)
	case "<", "<=", ">", ">=", "==", "!=":
		return c.apply(node{op: t.Operator, isCondition: true}, false, t.Left, t.Right)
	case "+", "-", "*", "/":
		return c.apply(node{op: t.Operator}, false, t.Left, t.Right)
	}
	return nil, errorAt(t, "a rule has no operator %s; there are + - * /, < <= > >= == !=, and, or, not", t.Operator)
}

var functions = []string{"crossover", "crossunder", "highest", "lowest", "abs", "min", "max"}

func (c *compiler) call(at ast.Node, name string, arguments []ast.Node) (*node, error) {
	if !slices.Contains(functions, name) {
		hint := spelling.Hint(name, functions, "it is not supported: the functions are "+spelling.Excerpt(functions))
		return nil, errorAt(at, "unknown function %q; %s%s", api.Excerpt(name), hint, c.declareHint(name))
	}
	want := 2
	if name == "abs" {
		want = 1
	}
	if len(arguments) != want {
		return nil, errorAt(at, "%s takes %d, not %d, arguments", name, want, len(arguments))
	}
	if name != "highest" && name != "lowest" {
		return c.apply(node{op: name, isCondition: strings.HasPrefix(name, "cross")}, false, arguments...)
	}
	bars, err := barCount(arguments[1], 1)
	if err != nil {
		return nil, err
	}
	return c.apply(node{op: name, bars: bars}, false, arguments[0])
}

// member reads output.field or x[bars ago].
func (c *compiler) member(t *ast.MemberNode) (*node, error) {
	output, isName := t.Node.(*ast.IdentifierNode)
	if field, isField := t.Property.(*ast.StringNode); isField && isName {
		return c.name(output, output.Value, field.Value)
	} else if isField {
		return nil, errorAt(field, "a field comes straight after its output, as in macd.hist[1]")
	}
	operand, err := c.compile(t.Node)
	if err != nil {
		return nil, err
	}
	bars, err := barCount(t.Property, 0)
	return &node{op: opShift, bars: bars, isCondition: operand.isCondition, operands: []*node{operand}}, err
}

func barCount(tree ast.Node, least int) (int, error) {
	if count, ok := tree.(*ast.IntegerNode); ok && count.Value >= least && count.Value <= api.MaxWindow {
		return count.Value, nil
	}
	if sign, ok := tree.(*ast.UnaryNode); ok && sign.Operator == "-" {
		return 0, errorAt(tree, "a negative count of bars would look ahead; x[1] is the bar before")
	}
	return 0, errorAt(tree, "a count of bars must be a whole number from %d to %d", least, api.MaxWindow)
}
