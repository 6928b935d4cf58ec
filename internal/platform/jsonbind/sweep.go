package jsonbind

import (
	"reflect"
	"slices"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/api"
)

// sweepRange is the short way to write an axis. It includes both ends.
type sweepRange struct {
	From *api.Decimal `json:"from"`
	To   *api.Decimal `json:"to"`
	Step api.Decimal  `json:"step" default:"1"`
}

const maxAxes = 16

func bindSweep(raw jx.Raw, target *api.Sweep, path string) error {
	raw = Unquote(raw, jx.Object)
	if raw.Type() != jx.Object {
		return mustBe(path, "a JSON object", raw)
	}
	return jx.DecodeBytes(raw).Obj(func(d *jx.Decoder, name string) error {
		value, err := d.Raw()
		if err != nil {
			return err
		}
		if len(*target) == maxAxes {
			return api.Errorf(api.TooLarge, "a sweep may vary at most %d settings", maxAxes).At(path)
		}
		axis := api.SweepAxis{Path: api.Excerpt(name)}
		err = bindAxis(&axis, Trim(value), joinPath(path, axis.Path))
		*target = append(*target, axis)
		return err
	})
}

func bindAxis(a *api.SweepAxis, raw jx.Raw, path string) error {
	if Unquote(raw, jx.Object).Type() == jx.Object {
		return bindRange(a, raw, path)
	}
	if err := bindArray(raw, reflect.ValueOf(&a.Values).Elem(), path); err != nil {
		return err
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(a.Values))); len(distinct) < max(1, len(a.Values)) {
		return api.Errorf(api.InvalidArgument, "%s must list at least one value, and none twice", path).At(path)
	}
	return nil
}

// bindRange counts in decimals, so that 0.1 to 0.3 by 0.1 ends on 0.3.
func bindRange(a *api.SweepAxis, raw jx.Raw, path string) error {
	var span sweepRange
	if err := bindObject(raw, reflect.ValueOf(&span).Elem(), path, nil); err != nil {
		return err
	}
	if span.From == nil || span.To == nil || span.From.GreaterThan(*span.To) || !span.Step.IsPositive() {
		return api.Errorf(api.InvalidArgument, "%s needs from, to and step, with to at least from and step above "+
			"0", path).
			At(path)
	}
	for value := *span.From; value.LessThanOrEqual(*span.To); value = value.Add(span.Step) {
		if len(a.Values) == api.MaxCombinations {
			return api.Errorf(api.TooLarge, "%s has more values than the limit of %d combinations; "+
				"use a larger step", path, api.MaxCombinations).
				At(path)
		}
		a.Values = append(a.Values, value.InexactFloat64())
	}
	return nil
}
