package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/spelling"
)

// name resolves a column of the bars, an output, or an output's field.
func (c *compiler) name(at ast.Node, name, field string) (*node, error) {
	written := strings.TrimSuffix(name+"."+field, ".")
	if i := c.outputs.Index(name); i >= 0 && !c.outputs[i].hasColumns() {
		return nil, errorAt(at,
			"%s (%s) is a snapshot as of the last bar, with no value for each bar: it repaints, "+
				"as later bars change what it "+
				"says of earlier ones, so using it would look ahead. Use a series, "+
				"such as donchian or highest(high, n)",
			name, c.outputs[i].Spec.Type)
	}
	var valid []string
	for _, in := range c.outputs.inputs() {
		looksAhead := in.output >= 0 && c.outputs[in.output].looksAhead(in.column)
		switch {
		case in.name == written && looksAhead:
			return nil, errorAt(at,
				"%s looks ahead: its value at a bar comes from later bars. Compare with an earlier bar instead, "+
					"as in close > close[25]", written)
		case in.name == written:
			if !slices.Contains(c.inputs, in) {
				c.inputs = append(c.inputs, in)
			}
			return &node{op: opInput, input: in, sessionOnly: c.outputs.field(in).SessionOnly}, nil
		case !looksAhead:
			valid = append(valid, in.name)
		}
	}
	if fields := slices.DeleteFunc(slices.Clone(valid), func(v string) bool {
		return !strings.HasPrefix(v, written+".")
	}); len(fields) > 0 {
		return nil, errorAt(at, "%s has several series; name one of %s", written, strings.Join(fields, ", "))
	}
	otherwise := "it is not supported or not declared: the names here are " + spelling.Excerpt(valid)
	hint := spelling.Hint(written, valid, otherwise)
	return nil, errorAt(at, "unknown name %q; %s%s", api.Excerpt(written), hint, c.declareHint(name))
}

// declareHint helps someone who mistook an indicator's type for a name or a function.
func (c *compiler) declareHint(name string) string {
	if _, isType := indicators.Lookup(name); !isType || c.outputs.Index(name) >= 0 ||
		slices.Contains(priceNames, name) {
		return ""
	}
	return fmt.Sprintf(`. To use that indicator, add {%q: true} to indicators and write its name alone`, name)
}

// field describes an input that is one of an output's several series. For any other it is empty.
func (o Outputs) field(in input) indicators.Field {
	if in.output < 0 || in.column >= len(o[in.output].Indicator.Fields) {
		return indicators.Field{}
	}
	return o[in.output].Indicator.Fields[in.column]
}

// inputs lists every column that has a name.
func (o Outputs) inputs() (all []input) {
	for column, name := range priceNames {
		all = append(all, input{name, -1, column})
	}
	for i, output := range o {
		for column, name := range output.columnNames() {
			all = append(all, input{name, i, column})
		}
	}
	return all
}

// columnNames is empty for a snapshot.
func (o *Output) columnNames() (names []string) {
	if o.Indicator.Shape == indicators.Series {
		return []string{o.Spec.Name}
	}
	if o.hasColumns() {
		for _, field := range o.Indicator.Fields {
			names = append(names, o.Spec.Name+"."+strings.TrimSuffix(field.Name, "%"))
		}
	}
	return names
}

// Names are those by which rules read the output. A snapshot has its own, which a rule refuses with the reason.
func (o *Output) Names() (names []string) {
	if !o.hasColumns() {
		return []string{o.Spec.Name}
	}
	for column, name := range o.columnNames() {
		if !o.looksAhead(column) {
			names = append(names, name)
		}
	}
	return names
}

func (o *Output) hasColumns() bool {
	return o.Indicator.Shape != indicators.Snapshot && o.Indicator.Shape != indicators.List
}

func (o *Output) looksAhead(column int) bool {
	return column < len(o.Indicator.Fields) && o.Indicator.Fields[column].LooksAhead
}
