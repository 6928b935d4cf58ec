package jsonbind

import (
	"cmp"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// IndicatorsExample shows callers how to ask for outputs.
const IndicatorsExample = `{"rsi": true, "slow": {"type": "ema", "length": 200}}`

// No indicator has more than a dozen parameter names, aliases included, or needs a long name.
const (
	maxParameters = 64
	maxNameBytes  = 256
)

func bindOutputs(raw jx.Raw, target *api.OutputSpecs, path string) (err error) {
	raw = Unquote(raw, jx.Object)
	if raw.Type() != jx.Object {
		return mustBe(path, "a JSON object such as "+IndicatorsExample, raw)
	}
	var firstReason string
	*target, err = ReadOutputs(raw, false, func(reason string, _ jx.Raw) { firstReason = cmp.Or(firstReason, reason) })
	if err == nil && firstReason != "" {
		return api.Errorf(api.InvalidArgument, "%s: %s", path, firstReason).At(path)
	}
	return err
}

// ReadOutputs reads an object of indicator outputs. It calls invalid for each output that is neither true
// nor an object, and reads on. Empty values count as left out, unless keepEmpty is set.
func ReadOutputs(object jx.Raw, keepEmpty bool, invalid func(reason string, value jx.Raw)) (api.OutputSpecs, error) {
	var specs api.OutputSpecs
	err := jx.DecodeBytes(object).Obj(func(d *jx.Decoder, name string) error {
		raw, err := d.Raw()
		switch {
		case err != nil:
			return err
		case len(name) > maxNameBytes:
			return api.Errorf(api.InvalidArgument, "output name %q is longer "+
				"than %d bytes", api.Excerpt(name), maxNameBytes).
				At("indicators")
		case IsEmpty(raw) && !keepEmpty:
			return nil
		case len(specs) == api.MaxOutputs:
			return api.Errorf(api.TooLarge, "too many outputs: "+
				"a request may ask for at most %d indicators", api.MaxOutputs).
				At("indicators")
		}
		spec := api.OutputSpec{Name: name, Type: name}
		raw = Unquote(Trim(raw), jx.Object)
		if raw.Type() == jx.Object {
			err = jx.DecodeBytes(raw).Obj(func(d *jx.Decoder, parameter string) error {
				value, err := d.Raw()
				if err != nil || IsEmpty(value) && !keepEmpty {
					return err
				}
				return readParameter(&spec, parameter, Trim(value))
			})
		} else if string(raw) != "true" {
			invalid("indicator '"+name+"' must be true or an object", raw)
		}
		specs = append(specs, spec)
		return err
	})
	return specs, err
}

func readParameter(spec *api.OutputSpec, name string, raw jx.Raw) error {
	text, isScalar := ScalarText(raw)
	if name == "type" {
		if !isScalar {
			text = string(raw)
		}
		spec.Type = api.Excerpt(text)
		return nil
	}
	var value indicators.Value
	if raw.Type() == jx.String {
		if name != api.ArgSource && name != api.ArgSymbol { // these have limits of their own
			text = api.Excerpt(text)
		}
		value = indicators.TextValue(text)
	} else if number, err := strconv.ParseFloat(text, 64); err == nil {
		value = indicators.NumberValue(number)
	}
	if len(spec.Args) == maxParameters {
		return api.Errorf(api.InvalidArgument, "indicator '%s': too many parameters", spec.Name).
			At("indicators." + spec.Name)
	}
	spec.Args = append(spec.Args, indicators.Arg{Name: api.Excerpt(name), Value: value})
	return nil
}
