package indicators

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Param declares one parameter.
type Param struct {
	Name    string
	Aliases []string // other spellings; Name wins, then the earlier alias
	Kind    ParamKind
	Default Value
	Doc     string
	// parse replaces the kind's rule. Its error follows the parameter's name.
	parse func(Value) (Value, error)
}

// ParamKind selects a parameter's rule. Problems are reported in this order.
type ParamKind int

// The kinds of parameter.
const (
	Window   ParamKind = iota // a whole number of bars, above 0
	Factor                    // a finite number above 0
	Text                      // text that is not blank
	Duration                  // seconds, or text such as "-1h30m"
	Choice                    // one of a few numbers
)

func (k ParamKind) String() string {
	return [...]string{"integer", "number", "string", "duration", "choice"}[k]
}

// Value is a parameter's value. The zero Value is one that no rule accepts,
// such as a null or a list, and is the default of a parameter that has none.
type Value struct {
	Number   float64
	Text     string
	IsNumber bool
	IsText   bool
}

// NumberValue wraps a number.
func NumberValue(number float64) Value { return Value{Number: number, IsNumber: true} }

// TextValue wraps a text.
func TextValue(text string) Value { return Value{Text: text, IsText: true} }

func (v Value) String() string {
	if v.IsNumber {
		return strconv.FormatFloat(v.Number, 'f', -1, 64)
	}
	return v.Text
}

// number also reads a number sent as text, as models and shells do.
func (v Value) number() (float64, bool) {
	if v.IsText {
		parsed, err := strconv.ParseFloat(strings.TrimSpace(v.Text), 64)
		return parsed, err == nil
	}
	return v.Number, v.IsNumber
}

// Arg is a parameter as the caller gave it.
type Arg struct {
	Name  string
	Value Value
}

func window(name string, byDefault int, doc string, aliases ...string) Param {
	return Param{Name: name, Aliases: aliases, Kind: Window, Default: NumberValue(float64(byDefault)), Doc: doc}
}

func factor(name string, byDefault float64, doc string, aliases ...string) Param {
	return Param{Name: name, Aliases: aliases, Kind: Factor, Default: NumberValue(byDefault), Doc: doc}
}

func text(name, byDefault, doc string, aliases ...string) Param {
	return Param{Name: name, Aliases: aliases, Kind: Text, Default: TextValue(byDefault), Doc: doc}
}

// nonNegative is a factor that may also be 0.
func nonNegative(name string, byDefault float64, doc string) Param {
	param := factor(name, byDefault, doc)
	param.parse = func(given Value) (Value, error) {
		if number, ok := given.number(); ok && number >= 0 && !math.IsInf(number, 0) {
			return NumberValue(number), nil
		}
		return Value{}, errors.New("must be a finite number, 0 or more")
	}
	return param
}

// oneOf is a text that must be one of a few words, in any case.
func oneOf(name, byDefault, purpose string, words ...string) Param {
	choices := strings.Join(words, ", ")
	param := text(name, byDefault, purpose+": one of "+choices+".")
	param.parse = func(given Value) (Value, error) {
		if word := strings.ToLower(given.Text); slices.Contains(words, word) {
			return TextValue(word), nil
		}
		return Value{}, errors.New("must be one of: " + choices)
	}
	return param
}

// largestWindow keeps sums and multiples of windows far from overflow.
const largestWindow = 1e15

func (p *Param) accept(given Value) (Value, error) {
	if p.parse != nil {
		return p.parse(given)
	}
	number, isNumber := given.number()
	switch p.Kind {
	case Window:
		if !isNumber || !(number >= 1 && number <= largestWindow) || number != math.Trunc(number) {
			return Value{}, errors.New("must be a positive integer")
		}
	case Factor:
		if !isNumber || !(number > 0) || math.IsInf(number, 0) {
			return Value{}, errors.New("must be a positive finite number")
		}
	default:
		if !given.IsText || strings.TrimSpace(given.Text) == "" {
			return Value{}, errors.New("must be a non-empty string")
		}
		return given, nil
	}
	return NumberValue(number), nil
}

// Find returns the argument under the spelling that wins.
func (p *Param) Find(given []Arg) (Arg, bool) {
	for _, spelling := range append([]string{p.Name}, p.Aliases...) {
		if i := slices.IndexFunc(given, func(a Arg) bool { return a.Name == spelling }); i >= 0 {
			return given[i], true
		}
	}
	return Arg{}, false
}

// Args are a definition's checked parameters, with defaults filled in.
type Args struct {
	params []Param
	values []Value
}

func (a Args) value(name string) Value {
	return a.values[slices.IndexFunc(a.params, func(p Param) bool { return p.Name == name })]
}

// Int returns a Window, Duration or Choice parameter.
func (a Args) Int(name string) int { return int(a.value(name).Number) }

// Float returns a Factor parameter.
func (a Args) Float(name string) float64 { return a.value(name).Number }

// Text returns a Text parameter, or "" if it was left out and has no default.
func (a Args) Text(name string) string { return a.value(name).Text }

// bind checks the given arguments against the definition.
func (d *Definition) bind(given []Arg) (Args, error) {
	if unknown := d.unknownNames(given); len(unknown) > 0 {
		return Args{}, fmt.Errorf("unknown parameters: %s", strings.Join(unknown, ", "))
	}
	args := Args{d.Params, make([]Value, len(d.Params))}
	for kind := Window; kind <= Choice; kind++ {
		for i := range d.Params {
			param := &d.Params[i]
			if param.Kind != kind {
				continue
			}
			args.values[i] = param.Default
			if arg, ok := param.Find(given); ok {
				var err error
				args.values[i], err = param.accept(arg.Value)
				if err != nil {
					return Args{}, fmt.Errorf("%s %w", arg.Name, err)
				}
			}
		}
	}
	if d.check != nil {
		return args, d.check(args)
	}
	return args, nil
}

func (d *Definition) unknownNames(given []Arg) []string {
	var unknown []string
	for _, arg := range given {
		spelled := func(p Param) bool { return p.Name == arg.Name || slices.Contains(p.Aliases, arg.Name) }
		if !slices.ContainsFunc(d.Params, spelled) {
			unknown = append(unknown, arg.Name)
		}
	}
	slices.Sort(unknown)
	return slices.Compact(unknown)
}
