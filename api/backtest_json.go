package api

import (
	"reflect"
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

// Sweep lists the settings to vary, in the order given.
type Sweep []SweepAxis

// SweepAxis is one setting, such as fast.length, with the values to try.
type SweepAxis struct {
	Path   string
	Values []float64
}

// sweepRange is the short way to write an axis. It includes both ends.
type sweepRange struct {
	From *Decimal `json:"from"`
	To   *Decimal `json:"to"`
	Step Decimal  `json:"step" default:"1"`
}

const mostAxes = 16

func bindSweep(raw jx.Raw, target *Sweep, path string) error {
	if raw = unquote(raw, jx.Object); raw.Type() != jx.Object {
		return mustBe(path, "a JSON object", raw)
	}
	return jx.DecodeBytes(raw).Obj(func(d *jx.Decoder, name string) error {
		value, err := d.Raw()
		if err != nil {
			return err
		}
		if len(*target) == mostAxes {
			return Errorf(TooLarge, "a sweep may vary at most %d settings", mostAxes).At(path)
		}
		axis := SweepAxis{Path: Excerpt(name)}
		err = axis.bind(TrimJSON(value), joinPath(path, axis.Path))
		*target = append(*target, axis)
		return err
	})
}

func (a *SweepAxis) bind(raw jx.Raw, path string) error {
	if unquote(raw, jx.Object).Type() == jx.Object {
		return a.bindRange(raw, path)
	}
	if err := bindArray(raw, reflect.ValueOf(&a.Values).Elem(), path); err != nil {
		return err
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(a.Values))); len(distinct) < max(1, len(a.Values)) {
		return Errorf(InvalidArgument, "%s must list at least one value, and none twice", path).At(path)
	}
	return nil
}

// bindRange counts in decimals, so that 0.1 to 0.3 by 0.1 ends on 0.3.
func (a *SweepAxis) bindRange(raw jx.Raw, path string) error {
	var span sweepRange
	if err := bindObject(raw, reflect.ValueOf(&span).Elem(), path, nil); err != nil {
		return err
	}
	if span.From == nil || span.To == nil || span.From.GreaterThan(*span.To) || !span.Step.IsPositive() {
		return Errorf(InvalidArgument, "%s needs a from, a to that is not below it, and a step above 0", path).At(path)
	}
	for value := *span.From; value.LessThanOrEqual(*span.To); value = value.Add(span.Step) {
		if len(a.Values) == MaxCombinations {
			return Errorf(TooLarge, "%s has more values than the limit of %d combinations; use a larger step", path, MaxCombinations).At(path)
		}
		a.Values = append(a.Values, value.InexactFloat64())
	}
	return nil
}

// MarshalJSON writes each axis as a list.
func (s Sweep) MarshalJSON() ([]byte, error) {
	var e jx.Encoder
	e.ObjStart()
	for _, axis := range s {
		e.FieldStart(axis.Path)
		e.ArrStart()
		for _, value := range axis.Values {
			e.Float64(value)
		}
		e.ArrEnd()
	}
	e.ObjEnd()
	return e.Bytes(), nil
}

// UnmarshalJSON reads what Decode does.
func (s *Sweep) UnmarshalJSON(raw []byte) error {
	*s = nil
	return bindSweep(raw, s, "sweep")
}

// bindOutputs reads outputs as compute does.
func bindOutputs(raw jx.Raw, target *OutputSpecs, path string) error {
	if raw = unquote(raw, jx.Object); raw.Type() != jx.Object {
		return mustBe(path, "a JSON object such as "+indicatorsExample, raw)
	}
	var r computeReader
	if err := jx.DecodeBytes(raw).Obj(r.readOutput); err != nil {
		return err
	}
	if len(r.problems) > 0 {
		return Errorf(InvalidArgument, "%s: %s", path, strings.TrimPrefix(r.problems[0].Msg, valueErrorPrefix)).At(path)
	}
	*target = r.request.Indicators
	return nil
}

// MarshalJSON writes the outputs as they are asked for, each with its type.
func (o OutputSpecs) MarshalJSON() ([]byte, error) {
	var e jx.Encoder
	e.ObjStart()
	for _, spec := range o {
		e.FieldStart(spec.Name)
		e.ObjStart()
		e.FieldStart("type")
		e.Str(spec.Type)
		for _, arg := range spec.Args {
			if e.FieldStart(arg.Name); arg.Value.IsNumber {
				e.Float64(arg.Value.Number)
			} else {
				e.Str(arg.Value.Text)
			}
		}
		e.ObjEnd()
	}
	e.ObjEnd()
	return e.Bytes(), nil
}

// UnmarshalJSON reads what Decode does.
func (o *OutputSpecs) UnmarshalJSON(raw []byte) error { return bindOutputs(raw, o, "indicators") }
