package rules

import (
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/spelling"
)

// function is a built-in that is not an indicator.
type function struct {
	op op
	// arguments are named as in the manual: cond is a condition, n a count of bars, and any other a number.
	arguments []string
}

var functions = map[string]function{
	"crossover": {opCross, []string{"a", "b"}}, "crossunder": {opCross, []string{"a", "b"}},
	"highest": {opHighest, []string{"x", "n"}}, "lowest": {opLowest, []string{"x", "n"}},
	"sum": {opSum, []string{"x", "n"}}, "stddev": {opStddev, []string{"x", "n"}},
	"zscore": {opZscore, []string{"x", "n"}}, "correl": {opCorrel, []string{"x", "y", "n"}},
	"count": {opCount, []string{"cond", "n"}}, "barsSince": {opBarsSince, []string{"cond"}},
	"valueWhen": {opValueWhen, []string{"cond", "x"}}, "iff": {opIff, []string{"cond", "a", "b"}},
	"abs": {opAbs, []string{"x"}}, "log": {opLog, []string{"x"}}, "sqrt": {opSqrt, []string{"x"}},
	"exp": {opExp, []string{"x"}}, "log10": {opLog10, []string{"x"}}, "floor": {opFloor, []string{"x"}},
	"ceil": {opCeil, []string{"x"}}, "sin": {opSin, []string{"x"}}, "cos": {opCos, []string{"x"}},
	"tan": {opTan, []string{"x"}}, "asin": {opAsin, []string{"x"}}, "acos": {opAcos, []string{"x"}},
	"atan": {opAtan, []string{"x"}}, "sinh": {opSinh, []string{"x"}}, "cosh": {opCosh, []string{"x"}},
	"tanh": {opTanh, []string{"x"}},
	"min":  {opMin, []string{"a", "b"}}, "max": {opMax, []string{"a", "b"}},
}

var functionNames = slices.Sorted(maps.Keys(functions))

func (c *compiler) function(at ast.Node, name string, arguments []ast.Node) (*node, error) {
	f := functions[name]
	if len(arguments) != len(f.arguments) {
		return nil, errorAt(at, "%s takes %d, not %d, arguments: %[1]s(%[4]s)", name, len(f.arguments), len(arguments),
			strings.Join(f.arguments, ", "))
	}
	n := node{op: f.op, isCondition: f.op == opCross}
	for i, tree := range arguments {
		var operand *node
		var err error
		switch {
		case f.arguments[i] == "n":
			n.bars, err = c.barCount(tree, 1)
		case f.op == opIff && i == 1: // it chooses between two numbers, or between two conditions
			operand, err = c.compile(tree)
			n.isCondition = err == nil && operand.isCondition
		default:
			operand, err = c.compileAs(tree, f.arguments[i] == "cond" || f.op == opIff && n.isCondition)
		}
		if err != nil {
			return nil, err
		}
		if operand != nil {
			n.operands = append(n.operands, operand)
		}
	}
	if name == "crossunder" {
		slices.Reverse(n.operands)
	}
	return c.finish(at, n)
}

// inline makes an output of a call such as rsi(close, 2). Its arguments are the type's parameters, in order.
func (c *compiler) inline(call *ast.CallNode, name string) (*Output, error) {
	definition, ok := indicators.Lookup(name)
	if !ok {
		return nil, c.unknownFunction(call, name)
	}
	o, arguments := &Output{Spec: api.OutputSpec{Name: call.String()}}, call.Arguments
	var args []indicators.Arg
	for i, tree := range arguments {
		value, source, err := c.argument(tree)
		switch {
		case err != nil:
			return nil, err
		case i == 0 && definition.OneSeries && source != nil &&
			(!source.isNumberConstant() || len(arguments) > len(definition.Params)):
			o.source = source
		case value == indicators.Value{} && i == 0:
			return nil, errorAt(tree, "%s reads several of the bar's values, so it takes no series; write %s",
				name, signature(definition))
		case value == indicators.Value{}:
			return nil, errorAt(tree, "a setting that varies from bar to bar is not supported; write %s with "+
				"numbers or params", signature(definition))
		case len(args) == len(definition.Params):
			return nil, errorAt(tree, "there are too many arguments; write %s", signature(definition))
		default:
			args = append(args, indicators.Arg{Name: definition.Params[len(args)].Name, Value: value})
		}
	}
	var err error
	o.Indicator, err = newIndicator(name, args)
	if err != nil {
		return nil, errorAt(call, "%s: %v", signature(definition), err)
	}
	if o.source != nil {
		return o, checkHasHistory(call, o.source)
	}
	return o, nil
}

// argument reads an indicator's argument. value is zero unless it is a text or a constant, and n is nil for a text.
func (c *compiler) argument(tree ast.Node) (value indicators.Value, n *node, err error) {
	if text, ok := tree.(*ast.StringNode); ok {
		return indicators.TextValue(text.Value), nil, nil
	}
	n, err = c.compileAs(tree, false)
	if err == nil && n.isNumberConstant() {
		value = indicators.NumberValue(nearestWhole(n.number))
	}
	return value, n, err
}

// signature shows how an indicator is called, as in sma(x, length).
func signature(definition *indicators.Definition) string {
	var names []string
	if definition.OneSeries {
		names = append(names, "x")
	}
	for _, param := range definition.Params {
		names = append(names, param.Name)
	}
	return definition.Type + "(" + strings.Join(names, ", ") + ")"
}

func (c *compiler) unknownFunction(at ast.Node, name string) error {
	if _, isParam := c.scope.declared.Params[name]; isParam || c.scope.byName[name] != nil ||
		slices.Contains(c.builtInNames(), name) {
		return errorAt(at, "%s is not a function; write it without parentheses, or as %[1]s[1] for the bar before",
			api.Excerpt(name))
	}
	hint := spelling.Hint(name, slices.Concat(functionNames, indicators.Types()), "it is not supported: the functions "+
		"are "+strings.Join(functionNames, ", ")+", and the indicators that list_indicators names")
	return errorAt(at, "unknown function %q; %s", api.Excerpt(name), hint)
}
