package backtest

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/spelling"
)

// axis is a setting that a sweep varies.
type axis struct {
	api.SweepAxis
	*setting
}

// setting is a number of a strategy that can be varied.
type setting struct {
	// set changes a copy of the strategy, and nothing that the copy shares with the original.
	set func(spec *api.Strategy, value float64)
	// whole is set if it must be a whole number.
	whole bool
	// name is that of the indicator or the param through which rules read it, if they do.
	name, kind string
}

// settings lists all that can be varied, under every spelling.
func (p *plan) settings() map[string]*setting {
	settings := map[string]*setting{}
	for i, output := range p.written.Outputs {
		for _, param := range output.Indicator.Params {
			found := &setting{name: output.Spec.Name, kind: "indicator", set: func(spec *api.Strategy, value float64) {
				setArgument(spec, i, indicators.Arg{Name: param.Name, Value: indicators.NumberValue(value)})
			}}
			for _, alias := range append([]string{param.Name}, param.Aliases...) {
				settings[output.Spec.Name+"."+alias] = found
			}
		}
	}
	findNumbers(settings, reflect.ValueOf(p.written.Strategy), "", nil)
	for _, param := range p.written.Params {
		found := settings["params."+param.Name]
		found.name, found.kind = param.Name, "param"
	}
	return settings
}

func setArgument(spec *api.Strategy, output int, arg indicators.Arg) {
	spec.Indicators = slices.Clone(spec.Indicators)
	args := slices.Clone(spec.Indicators[output].Args)
	if i := slices.IndexFunc(args, func(a indicators.Arg) bool { return a.Name == arg.Name }); i >= 0 {
		args[i] = arg
	} else {
		args = append(args, arg)
	}
	spec.Indicators[output].Args = args
}

// findNumbers adds every number in a part of a strategy. path is the part's name in JSON, and route is the fields and
// the elements that lead to it.
func findNumbers(settings map[string]*setting, part reflect.Value, path string, route []int) {
	route = slices.Clone(route)
	switch typed := part.Interface().(type) {
	case api.OutputSpecs:
		return
	case float64, int, api.Decimal:
		settings[path] = &setting{whole: part.Kind() == reflect.Int, set: func(spec *api.Strategy, value float64) {
			setNumber(reflect.ValueOf(spec).Elem(), route, value)
		}}
		return
	case api.NamedNumbers:
		const valueField = 1
		for i, number := range typed {
			findNumbers(settings, reflect.ValueOf(number.Value), path+"."+number.Name, append(route, i, valueField))
		}
		return
	}
	switch part.Kind() {
	case reflect.Pointer:
		if !part.IsNil() {
			findNumbers(settings, part.Elem(), path, route)
		}
	case reflect.Slice:
		for i := range part.Len() {
			findNumbers(settings, part.Index(i), fmt.Sprintf("%s[%d]", path, i), append(route, i))
		}
	case reflect.Struct:
		for i := range part.NumField() {
			field := part.Type().Field(i)
			if name := api.ArgumentName(field); name != "" || field.Anonymous {
				findNumbers(settings, part.Field(i), strings.Trim(path+"."+name, "."), append(route, i))
			}
		}
	}
}

// setNumber follows a route, copying what each pointer and slice on the way refers to.
func setNumber(part reflect.Value, route []int, value float64) {
	switch kind := part.Kind(); {
	case kind == reflect.Pointer:
		clone := reflect.New(part.Type().Elem())
		clone.Elem().Set(part.Elem())
		part.Set(clone)
		setNumber(clone.Elem(), route, value)
	case kind == reflect.Slice:
		part.Set(reflect.AppendSlice(reflect.Zero(part.Type()), part))
		setNumber(part.Index(route[0]), route[1:], value)
	case len(route) > 0:
		setNumber(part.Field(route[0]), route[1:], value)
	case kind == reflect.Int:
		part.SetInt(int64(value))
	case kind == reflect.Float64:
		part.SetFloat(value)
	default:
		part.Set(reflect.ValueOf(decimal.NewFromFloat(value)))
	}
}

func (p *plan) findAxes() error {
	if len(p.spec.Sweep) == 0 {
		return nil
	}
	settings := p.settings()
	notWhole := func(value float64) bool { return value != math.Trunc(value) || math.Abs(value) > math.MaxInt32 }
	for _, swept := range p.spec.Sweep {
		found := settings[swept.Path]
		var problem string
		switch {
		case found == nil:
			valid := slices.Sorted(maps.Keys(settings))
			hint := spelling.Hint(swept.Path, valid, "it has "+spelling.Excerpt(valid))
			problem = "this config has no such setting; " + hint
		case slices.ContainsFunc(p.axes, func(a axis) bool { return a.setting == found }):
			problem = "that setting is already in the sweep"
		case found.name != "" && !p.written.Reads(found.name):
			problem = "no rule reads that " + found.kind + ", so every value would give the same result"
		case found.whole && slices.ContainsFunc(swept.Values, notWhole):
			problem = "its values must be whole numbers"
		default:
			p.axes = append(p.axes, axis{swept, found})
			continue
		}
		return api.Errorf(api.InvalidArgument, "sweep.%s: %s", swept.Path, problem).At("sweep." + swept.Path)
	}
	return nil
}

// valuesOf gives a combination's value on each axis. The last axis varies fastest.
func (p *plan) valuesOf(number int) []float64 {
	values := make([]float64, len(p.axes))
	for i, axis := range slices.Backward(p.axes) {
		values[i], number = axis.Values[number%len(axis.Values)], number/len(axis.Values)
	}
	return values
}
