package api

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/api/decimal"
)

// Spellings maps other names for an operation's arguments to its own.
type Spellings map[string]string

// Decode reads a JSON object of arguments into a model and validates it.
//
// Unknown and repeated arguments are refused. null, "" and [] are absent arguments.
// Numbers, booleans, objects and arrays may arrive inside strings, and enum
// values in any letter case.
func Decode[Model any](body []byte, spellings Spellings) (*Model, error) {
	body = TrimJSON(body)
	if len(body) == 0 || string(body) == "null" {
		body = []byte("{}")
	}
	if err := checkJSON(body); errors.Is(err, ErrTooDeep) {
		return nil, ErrTooDeep
	} else if err != nil {
		offset, reason := SyntaxError(body)
		return nil, Errorf(InvalidArgument, "the arguments are not valid JSON at byte %d: %s", offset, reason)
	}
	model := new(Model)
	if err := bindObject(body, reflect.ValueOf(model).Elem(), "", spellings); err != nil {
		return nil, AsError(err)
	}
	return model, Validate(model)
}

// modelField is what a struct field's tags say about an argument.
type modelField struct {
	// name is the argument's name. The argument tag sets it where it differs from member, the
	// name in JSON that the model is written as: to a gateway, in results and in the database.
	name, member string
	// emptyClears is set by the tag empty:"clears": "" for text, or [] for a list, is then a value.
	emptyClears bool
	index       []int
	kind        reflect.Type
	rules       []string // of the validate tag
	byDefault   string   // JSON
}

// rule returns the argument of a validate rule that applies to the field itself.
func (f modelField) rule(name string) string {
	for _, rule := range f.rules {
		if rule == "dive" {
			break
		}
		if key, argument, _ := strings.Cut(rule, "="); key == name {
			return argument
		}
	}
	return ""
}

var fieldCache sync.Map // reflect.Type → []modelField

func modelFields(model reflect.Type) []modelField {
	if cached, ok := fieldCache.Load(model); ok {
		return cached.([]modelField)
	}
	var fields []modelField
	for _, field := range reflect.VisibleFields(model) {
		if member := jsonName(field); member != "" {
			fields = append(fields, modelField{
				name: argumentName(field), member: member, index: field.Index, kind: field.Type,
				rules: strings.Split(field.Tag.Get("validate"), ","), byDefault: field.Tag.Get("default"),
				emptyClears: field.Tag.Get("empty") == "clears",
			})
		}
	}
	fieldCache.Store(model, fields)
	return fields
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return strings.TrimPrefix(name, "-")
}

func bindObject(raw jx.Raw, model reflect.Value, path string, spellings Spellings) error {
	if raw = unquote(raw, jx.Object); raw.Type() != jx.Object {
		return mustBe(path, "a JSON object", raw)
	}
	fields := modelFields(model.Type())
	given := make([]string, len(fields)) // the name that each came under
	err := jx.DecodeBytes(raw).Obj(func(d *jx.Decoder, name string) error {
		value, err := d.Raw()
		if err != nil {
			return err
		}
		value = TrimJSON(value)
		i := findField(fields, name, spellings)
		switch {
		case i < 0:
			return unknownArgument(path, name, fields)
		case fields[i].isLeftOut(value):
			return nil
		case given[i] != "":
			return fields[i].checkRepeat(value, model, path, given[i], name)
		}
		given[i] = name
		return fields[i].bind(value, model, path)
	})
	for i, field := range fields {
		if err == nil && given[i] == "" && field.byDefault != "" {
			err = field.bind(jx.Raw(field.byDefault), model, path)
		}
	}
	return err
}

func (f modelField) bind(raw jx.Raw, model reflect.Value, path string) error {
	target := model.FieldByIndex(f.index)
	if err := bindValue(raw, target, joinPath(path, f.name)); err != nil {
		return err
	}
	for choice := range strings.FieldsSeq(f.rule("oneof")) {
		if strings.EqualFold(choice, target.String()) {
			target.SetString(choice)
		}
	}
	return nil
}

func bindValue(raw jx.Raw, target reflect.Value, path string) error {
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	switch typed := target.Addr().Interface().(type) {
	case *Decimal:
		return bindDecimal(raw, typed, path)
	case *List:
		return bindList(raw, typed, path)
	case *OutputSpecs:
		return bindOutputs(raw, typed, path)
	case *Sweep:
		return bindSweep(raw, typed, path)
	case encoding.TextUnmarshaler:
		text, ok := scalarText(raw)
		if !ok {
			return mustBe(path, "a string", raw)
		}
		if err := typed.UnmarshalText([]byte(Excerpt(text))); err != nil {
			return Errorf(InvalidArgument, "%s: %v", path, err).At(path)
		}
		return nil
	}
	switch target.Kind() {
	case reflect.Struct:
		return bindObject(raw, target, path, nil)
	case reflect.Slice:
		return bindArray(raw, target, path)
	}
	return bindScalar(raw, target, path)
}

func bindScalar(raw jx.Raw, target reflect.Value, path string) error {
	switch target.Kind() {
	case reflect.String:
		text, ok := scalarText(raw)
		if !ok {
			return mustBe(path, "a string", raw)
		}
		target.SetString(text)
	case reflect.Bool:
		value, err := jx.DecodeBytes(unquote(raw, jx.Bool)).Bool()
		if err != nil {
			return mustBe(path, "true or false", raw)
		}
		target.SetBool(value)
	case reflect.Int, reflect.Int64:
		var number Decimal
		if bindDecimal(raw, &number, path) != nil || !number.IsInteger() || !number.BigInt().IsInt64() {
			return mustBe(path, "a whole number", raw)
		}
		target.SetInt(number.IntPart())
	case reflect.Float64:
		var number Decimal
		if err := bindDecimal(raw, &number, path); err != nil {
			return err
		}
		target.SetFloat(number.InexactFloat64())
	default:
		return fmt.Errorf("no decoder for %s", target.Type())
	}
	return nil
}

// bindDecimal bounds digits and exponent, as arithmetic on 1e999999999 would never end.
func bindDecimal(raw jx.Raw, target *Decimal, path string) error {
	const mostDigits = 40
	if digits := unquote(raw, jx.Number); digits.Type() == jx.Number && len(digits) <= mostDigits {
		number, err := decimal.NewFromString(string(digits))
		if exponent := number.Exponent(); err == nil && -mostDigits <= exponent && exponent <= mostDigits {
			*target = number
			return nil
		}
	}
	return mustBe(path, "a number of at most 40 digits", raw)
}

func bindArray(raw jx.Raw, target reflect.Value, path string) error {
	if raw = unquote(raw, jx.Array); raw.Type() != jx.Array {
		return mustBe(path, "an array", raw)
	}
	target.Set(reflect.MakeSlice(target.Type(), 0, 0))
	return jx.DecodeBytes(raw).Arr(func(d *jx.Decoder) error {
		i := target.Len()
		if i == MaxListLength {
			return tooLong(path)
		}
		item, err := d.Raw()
		if err != nil {
			return err
		}
		target.Set(reflect.Append(target, reflect.Zero(target.Type().Elem())))
		return bindValue(TrimJSON(item), target.Index(i), path+"["+strconv.Itoa(i)+"]")
	})
}

// List is a list of names, sent as an array or as one comma-separated string.
type List []string

func bindList(raw jx.Raw, target *List, path string) error {
	raw = unquote(raw, jx.Array)
	var names []string
	if text, ok := scalarText(raw); ok {
		if names = strings.SplitN(text, ",", MaxListLength+1); len(names) > MaxListLength {
			return tooLong(path)
		}
	} else if err := bindArray(raw, reflect.ValueOf(&names).Elem(), path); err != nil {
		return err
	}
	for _, name := range names {
		if name = strings.TrimSpace(name); name != "" {
			*target = append(*target, name)
		}
	}
	return nil
}

func joinPath(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

func mustBe(path, kind string, got jx.Raw) *Error {
	subject := path
	if subject == "" {
		subject = "the arguments"
	}
	return Errorf(InvalidArgument, "%s must be %s, not %s", subject, kind, Excerpt(string(got))).At(path)
}

func tooLong(path string) *Error {
	return Errorf(InvalidArgument, "%s has too many entries: no list may pass %d", path, MaxListLength).At(path)
}

func unknownArgument(path, name string, fields []modelField) *Error {
	known := "there are none"
	if len(fields) > 0 {
		names := make([]string, len(fields))
		for i, field := range fields {
			names[i] = field.name
		}
		known = "the arguments are " + strings.Join(names, ", ")
	}
	path = joinPath(path, Excerpt(name))
	return Errorf(InvalidArgument, "unknown argument %q; %s", path, known).At(path)
}
