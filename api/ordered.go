package api

import (
	"encoding/json"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/indicators"
)

// These models are JSON objects whose members keep their order, which a Go map would lose.

// Sweep lists the settings to vary, in the order given.
type Sweep []SweepAxis

// SweepAxis is one setting, such as fast.length, with the values to try.
type SweepAxis struct {
	Path   string
	Values []float64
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

// UnmarshalJSON reads what MarshalJSON writes.
func (s *Sweep) UnmarshalJSON(raw []byte) error {
	*s = nil
	return eachMember(raw, func(path string, values []float64) error {
		*s = append(*s, SweepAxis{path, values})
		return nil
	})
}

// NamedNumbers are numbers by name, in the order given.
type NamedNumbers []NamedNumber

// NamedNumber is a strategy's parameter, or a symbol's weight.
type NamedNumber struct {
	Name  string
	Value float64
}

// Names lists the names.
func (n NamedNumbers) Names() (names []string) {
	for _, number := range n {
		names = append(names, number.Name)
	}
	return names
}

// MarshalJSON writes an object.
func (n NamedNumbers) MarshalJSON() ([]byte, error) {
	var e jx.Encoder
	e.ObjStart()
	for _, number := range n {
		e.FieldStart(number.Name)
		e.Float64(number.Value)
	}
	e.ObjEnd()
	return e.Bytes(), nil
}

// UnmarshalJSON reads what MarshalJSON writes.
func (n *NamedNumbers) UnmarshalJSON(raw []byte) error {
	*n = nil
	return eachMember(raw, func(name string, value float64) error {
		*n = append(*n, NamedNumber{name, value})
		return nil
	})
}

// OutputSpecs are the outputs asked for, in request order.
type OutputSpecs []OutputSpec

// The arguments that say what an indicator is computed on. Any type may have them, except on posted bars.
const (
	ArgSource    = "source"    // a number in the rule language, in place of the prices
	ArgSymbol    = "symbol"    // another symbol
	ArgTimeframe = "timeframe" // a longer timeframe
)

// OutputSpec asks for one indicator under a name.
type OutputSpec struct {
	Name string
	Type string
	Args []indicators.Arg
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
			e.FieldStart(arg.Name)
			if arg.Value.IsNumber {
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

// UnmarshalJSON reads what MarshalJSON writes, and true for an output with no parameters.
func (o *OutputSpecs) UnmarshalJSON(raw []byte) error {
	*o = nil
	return eachMember(raw, func(name string, parameters json.RawMessage) error {
		*o = append(*o, OutputSpec{Name: name, Type: name})
		if string(parameters) == "true" {
			return nil
		}
		spec := &(*o)[len(*o)-1]
		return eachMember(parameters, func(parameter string, value any) error {
			text, isText := value.(string)
			number, isNumber := value.(float64)
			if parameter == "type" {
				spec.Type = text
			} else {
				scalar := indicators.Value{Text: text, IsText: isText, Number: number, IsNumber: isNumber}
				spec.Args = append(spec.Args, indicators.Arg{Name: parameter, Value: scalar})
			}
			return nil
		})
	})
}

// eachMember decodes the members of a JSON object in order.
func eachMember[Value any](object []byte, use func(name string, value Value) error) error {
	return jx.DecodeBytes(object).Obj(func(d *jx.Decoder, name string) error {
		var value Value
		raw, err := d.Raw()
		if err == nil {
			err = json.Unmarshal(raw, &value)
		}
		if err != nil {
			return err
		}
		return use(name, value)
	})
}
