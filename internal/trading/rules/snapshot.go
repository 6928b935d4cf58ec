package rules

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// selector picks one value from a snapshot.
type selector struct {
	label  string // if set, only the items that have this text count, as in sr.support.level
	field  string // empty for a snapshot that is one number
	equals string // if set, the value is 1 where the field has this text, and otherwise 0
	// newest reads the last item of a list, which is in order of time. One that gives distances is nearest first.
	newest bool
}

// snapshot resolves output.field, or for a list also output.label.field.
func (c *compiler) snapshot(at ast.Node, o *Output, fields []string, equals *ast.StringNode) (*node, error) {
	if c.sourceOf != nil || !c.scope.declared.Snapshots {
		return nil, errorAt(at, "%s (%s) is a snapshot as of the last bar, with no value for each bar: it repaints, "+
			"as later bars change what it says of earlier ones, so using it would look ahead. Only a scan's rule "+
			"can read it. Use a series, such as donchian or highest(high, n)",
			api.Excerpt(o.Spec.Name), o.Indicator.Type)
	}
	name := strings.Join(append([]string{o.Spec.Name}, fields...), ".")
	isDistance := func(field indicators.Field) bool { return field.Name == "distancePct" }
	value := selector{newest: !slices.ContainsFunc(o.Indicator.Fields, isDistance)}
	if labels := labelsOf(o.Indicator.Fields...); o.Indicator.Shape == indicators.List && len(fields) > 0 {
		if slices.Contains(labels, fields[0]) {
			value.label, fields = fields[0], fields[1:]
		} else if len(fields) > 1 && len(labels) > 0 {
			return nil, errorAt(at, "%s has no items of the kind %q; there are %s", api.Excerpt(o.Spec.Name),
				api.Excerpt(fields[0]), strings.Join(labels, ", "))
		}
	}
	column, err := findField(at, o, fields)
	if err != nil {
		return nil, err
	}
	var labels []string
	if len(fields) > 0 {
		value.field, labels = o.Indicator.Fields[column].Name, labelsOf(o.Indicator.Fields[column])
	}
	switch {
	case len(labels) == 0 && equals != nil:
		return nil, errorAt(equals, "%s is a number, and cannot be compared with text", api.Excerpt(name))
	case len(labels) == 0:
		n := o.snapshot(value)
		n.name = name
		return c.input(n), nil
	case equals == nil || !slices.Contains(labels, equals.Value):
		return nil, errorAt(at, "%s is one of %s; write, for example, %[1]s == %[3]q", api.Excerpt(name),
			strings.Join(labels, ", "), labels[0])
	}
	value.equals = equals.Value
	return node{op: opEqual, isCondition: true, operands: []*node{o.snapshot(value), constant(1)}}.finish(), nil
}

func labelsOf(fields ...indicators.Field) (labels []string) {
	for _, field := range fields {
		labels = append(labels, field.Labels()...)
	}
	return labels
}

// read returns the selected value, or NaN. True is 1, false is 0, and a list within an item is its length.
func (s selector) read(snapshot any) float64 {
	value := reflect.ValueOf(snapshot)
	if value.Kind() == reflect.Slice {
		value = s.item(value)
	}
	if value.Kind() == reflect.Struct {
		value = member(value, s.field)
	}
	value = reflect.Indirect(value)
	switch {
	case !value.IsValid():
		return math.NaN()
	case value.Kind() == reflect.String && value.Len() > 0:
		return oneIf(value.String() == s.equals)
	case value.Kind() == reflect.Bool:
		return oneIf(value.Bool())
	case value.Kind() == reflect.Slice:
		return float64(value.Len())
	case value.CanInt():
		return float64(value.Int())
	case value.CanFloat():
		return finiteOrNaN(value.Float())
	}
	return math.NaN()
}

func (s selector) item(list reflect.Value) (found reflect.Value) {
	for _, item := range list.Seq2() {
		if s.matches(item) && (s.newest || !found.IsValid()) {
			found = item
		}
	}
	return found
}

func (s selector) matches(item reflect.Value) bool {
	for _, value := range item.Fields() {
		if s.label == "" || value.Kind() == reflect.String && value.String() == s.label {
			return true
		}
	}
	return false
}

// member finds a struct's field by its name in JSON, which is the name that its indicator declares.
func member(item reflect.Value, name string) reflect.Value {
	for _, field := range reflect.VisibleFields(item.Type()) {
		if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag == name && tag != "" {
			return item.FieldByIndex(field.Index)
		}
	}
	return reflect.Value{}
}
