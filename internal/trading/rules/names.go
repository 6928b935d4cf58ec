package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/spelling"
)

// reference resolves a name or a call, with any fields after it. If equals is set, the result is
// the condition that it has that text.
func (c *compiler) reference(tree ast.Node, equals *ast.StringNode) (*node, error) {
	head, fields := splitFields(tree)
	var output *Output
	var n *node
	var err error
	switch t := head.(type) {
	case *ast.IdentifierNode:
		output, n, err = c.name(t, fields)
	case *ast.CallNode:
		output, n, err = c.call(t)
	case *ast.MemberNode:
		if len(fields) > 0 {
			return nil, errorAt(tree, "a field must directly follow its output's name, as in macd.hist[1]")
		}
	}
	switch {
	case err != nil:
		return nil, err
	case output != nil && output.IsSnapshot():
		return c.snapshot(head, output, fields, equals)
	case equals != nil:
		return nil, notInLanguage(equals)
	case output != nil:
		return c.column(head, output, fields)
	case n == nil:
		return nil, notInLanguage(tree)
	case len(fields) > 0:
		return nil, errorAt(tree, "%s is one series, and has no fields", api.Excerpt(head.String()))
	}
	return n, nil
}

// splitFields divides a.b.c into a, and b and c.
func splitFields(tree ast.Node) (head ast.Node, fields []string) {
	if member, ok := tree.(*ast.MemberNode); ok {
		if field, ok := member.Property.(*ast.StringNode); ok {
			head, fields = splitFields(member.Node)
			return head, append(fields, field.Value)
		}
	}
	return tree, nil
}

// call returns the output of an indicator, or the node of another function.
func (c *compiler) call(t *ast.CallNode) (output *Output, n *node, err error) {
	name, ok := t.Callee.(*ast.IdentifierNode)
	if !ok {
		return nil, nil, notInLanguage(t)
	}
	if _, ok := functions[name.Value]; ok {
		n, err = c.function(t, name.Value, t.Arguments)
	} else {
		output, err = c.inline(t, name.Value)
		c.rule.inline = append(c.rule.inline, output)
	}
	return output, n, err
}

// name returns a declared output, or the node of any other name. In its own source, an output hides nothing.
func (c *compiler) name(at *ast.IdentifierNode, fields []string) (*Output, *node, error) {
	name := at.Value
	if output := c.scope.byName[name]; output != nil && output != c.sourceOf {
		if err := c.scope.define(output); err != nil {
			return nil, nil, err
		}
		if !c.rule.uses[name] {
			maps.Copy(c.rule.uses, output.uses)
		}
		c.rule.uses[name] = true
		return output, nil, nil
	}
	if value, ok := c.scope.declared.Params[name]; ok {
		c.rule.uses[name] = true
		return nil, constant(value), nil
	}
	if column := slices.Index(priceNames, name); column >= 0 {
		return nil, c.input(priceNode(column)), nil
	}
	if column := slices.Index(clockNames, name); column >= 0 {
		return nil, c.input(node{op: opClock, column: column, name: name}.finish()), nil
	}
	column := slices.Index(positionNames, name)
	switch {
	case column < 0:
		return nil, nil, c.unknownName(at, name, strings.Join(append([]string{name}, fields...), "."))
	case c.sourceOf != nil:
		return nil, nil, errorAt(at, "%s describes the position, which an indicator's source cannot read", name)
	case !c.scope.declared.Position:
		return nil, nil, errorAt(at, "%s describes a strategy's position, and there is none here", name)
	}
	return nil, node{op: opPosition, column: column, readsPosition: true}.finish(), nil
}

// input records a value that the rule names.
func (c *compiler) input(n *node) *node {
	if !slices.ContainsFunc(c.rule.inputs, func(other *node) bool { return other.name == n.name }) {
		c.rule.inputs = append(c.rule.inputs, n)
	}
	return n
}

// column resolves one of an output's series.
func (c *compiler) column(at ast.Node, o *Output, fields []string) (*node, error) {
	column, err := findField(at, o, fields)
	if err != nil {
		return nil, err
	}
	n := o.column(column)
	if n.looksAhead {
		return nil, errorAt(at, "%s looks ahead: its value at a bar comes from later bars. "+
			"Compare with an earlier bar instead, as in close > close[25]", n.name)
	}
	return c.input(n), nil
}

// findField returns the place of the one field that was written, or 0 if the output has none.
func findField(at ast.Node, o *Output, fields []string) (int, error) {
	name, field := api.Excerpt(o.Spec.Name), strings.Join(fields, ".")
	column := slices.IndexFunc(o.Indicator.Fields, func(f indicators.Field) bool { return fieldName(f) == field })
	switch {
	case len(o.Indicator.Fields) == 0 && field != "":
		return 0, errorAt(at, "%s is one series, and has no fields", name)
	case len(o.Indicator.Fields) == 0:
		return 0, nil
	case field == "":
		return 0, errorAt(at, "%s has several series; name one of %s", name, strings.Join(o.names(), ", "))
	case column < 0:
		var valid []string
		for _, written := range o.names() {
			valid = append(valid, strings.TrimPrefix(written, o.Spec.Name+"."))
		}
		hint := "it is not supported: there are " + spelling.Excerpt(o.names())
		if nearest, found := spelling.Nearest(field, valid); found {
			hint = "the nearest is " + name + "." + nearest
		}
		return 0, errorAt(at, "unknown name %q; %s", name+"."+api.Excerpt(field), hint)
	}
	return column, nil
}

func (c *compiler) builtInNames() []string {
	if c.scope.declared.Position && c.sourceOf == nil {
		return slices.Concat(priceNames, clockNames, positionNames)
	}
	return slices.Concat(priceNames, clockNames)
}

func (c *compiler) unknownName(at ast.Node, name, written string) error {
	if c.sourceOf != nil && name == c.sourceOf.Spec.Name {
		return errorAt(at, "an indicator's source cannot read the indicator itself")
	}
	if f, ok := functions[name]; ok {
		return errorAt(at, "%s is a function; write %[1]s(%s)", name, strings.Join(f.arguments, ", "))
	}
	valid := c.builtInNames()
	for _, output := range c.scope.Outputs {
		valid = append(valid, output.Spec.Name)
	}
	valid = append(valid, slices.Sorted(maps.Keys(c.scope.declared.Params))...)
	hint := spelling.Hint(name, valid, "it is not supported or not declared: the names here are "+
		spelling.Excerpt(valid))
	if definition, isType := indicators.Lookup(name); isType {
		hint = fmt.Sprintf(`to use that indicator, write %s%s, or add {%q: true} to indicators`,
			signature(definition), api.Excerpt(strings.TrimPrefix(written, name)), name)
	}
	return errorAt(at, "unknown name %q; %s", api.Excerpt(written), hint)
}
