package jsonbind

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// Aliases maps other names for an operation's arguments to its own.
type Aliases map[string]string

// Decode reads a JSON object of arguments into a model and validates it.
//
// Unknown and repeated arguments are refused. null, "" and [] are absent arguments.
// Numbers, booleans, objects and arrays may arrive inside strings, and enum
// values in any letter case.
func Decode[Model any](body []byte, aliases Aliases) (*Model, error) {
	model := new(Model)
	if err := DecodeInto(model, body, aliases); err != nil {
		return nil, err
	}
	return model, nil
}

// DecodeInto is Decode for a pointer to a model whose type is known only at run time.
func DecodeInto(model any, body []byte, aliases Aliases) error {
	body = Trim(body)
	if len(body) == 0 || string(body) == "null" {
		body = []byte("{}")
	}
	if err := Check(body); errors.Is(err, ErrTooDeep) {
		return ErrTooDeep
	} else if err != nil {
		offset, reason := SyntaxError(body)
		return api.Errorf(api.InvalidArgument, "the arguments are not valid JSON at byte %d: %s", offset, reason)
	}
	if err := bindObject(body, reflect.ValueOf(model).Elem(), "", aliases); err != nil {
		return api.AsError(err)
	}
	return api.Validate(model)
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
	// details follow the jsonschema tag's description everywhere but in a brief schema.
	details string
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
		member, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if member != "" && member != "-" {
			fields = append(fields, modelField{
				name: api.ArgumentName(field), member: member, index: field.Index, kind: field.Type,
				rules: strings.Split(field.Tag.Get("validate"), ","), byDefault: field.Tag.Get("default"),
				emptyClears: field.Tag.Get("empty") == "clears", details: field.Tag.Get("details"),
			})
		}
	}
	fieldCache.Store(model, fields)
	return fields
}

func bindObject(raw jx.Raw, model reflect.Value, path string, aliases Aliases) error {
	raw = Unquote(raw, jx.Object)
	if raw.Type() != jx.Object {
		return mustBe(path, "a JSON object", raw)
	}
	fields := modelFields(model.Type())
	given := make([]string, len(fields)) // the name that each came under
	err := jx.DecodeBytes(raw).Obj(func(d *jx.Decoder, name string) error {
		value, err := d.Raw()
		if err != nil {
			return err
		}
		value = Trim(value)
		i := findField(fields, name, aliases)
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
	case *api.Decimal:
		return bindDecimal(raw, typed, path)
	case *api.List:
		return bindList(raw, typed, path)
	case *api.OutputSpecs:
		return bindOutputs(raw, typed, path)
	case *api.NamedNumbers:
		return bindNamedNumbers(raw, typed, path)
	case *api.Sweep:
		return bindSweep(raw, typed, path)
	case encoding.TextUnmarshaler:
		text, ok := ScalarText(raw)
		if !ok {
			return mustBe(path, "a string", raw)
		}
		if err := typed.UnmarshalText([]byte(api.Excerpt(text))); err != nil {
			return api.Errorf(api.InvalidArgument, "%s: %v", path, err).At(path)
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
		text, ok := ScalarText(raw)
		if !ok {
			return mustBe(path, "a string", raw)
		}
		target.SetString(text)
	case reflect.Bool:
		value, err := jx.DecodeBytes(Unquote(raw, jx.Bool)).Bool()
		if err != nil {
			return mustBe(path, "true or false", raw)
		}
		target.SetBool(value)
	case reflect.Int, reflect.Int64:
		var number api.Decimal
		if bindDecimal(raw, &number, path) != nil || !number.IsInteger() || !number.BigInt().IsInt64() {
			return mustBe(path, "a whole number", raw)
		}
		target.SetInt(number.IntPart())
	case reflect.Float64:
		var number api.Decimal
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
func bindDecimal(raw jx.Raw, target *api.Decimal, path string) error {
	const maxDigits = 40
	if digits := Unquote(raw, jx.Number); digits.Type() == jx.Number && len(digits) <= maxDigits {
		number, err := decimal.NewFromString(string(digits))
		if exponent := number.Exponent(); err == nil && -maxDigits <= exponent && exponent <= maxDigits {
			*target = number
			return nil
		}
	}
	return mustBe(path, "a number of at most 40 digits", raw)
}

func bindArray(raw jx.Raw, target reflect.Value, path string) error {
	raw = Unquote(raw, jx.Array)
	if raw.Type() != jx.Array {
		return mustBe(path, "an array", raw)
	}
	target.Set(reflect.MakeSlice(target.Type(), 0, 0))
	return jx.DecodeBytes(raw).Arr(func(d *jx.Decoder) error {
		i := target.Len()
		if i == api.MaxListLength {
			return tooLong(path)
		}
		item, err := d.Raw()
		if err != nil {
			return err
		}
		target.Set(reflect.Append(target, reflect.Zero(target.Type().Elem())))
		return bindValue(Trim(item), target.Index(i), path+"["+strconv.Itoa(i)+"]")
	})
}

func bindList(raw jx.Raw, target *api.List, path string) error {
	raw = Unquote(raw, jx.Array)
	var names []string
	if text, ok := ScalarText(raw); ok {
		names = strings.SplitN(text, ",", api.MaxListLength+1)
		if len(names) > api.MaxListLength {
			return tooLong(path)
		}
	} else if err := bindArray(raw, reflect.ValueOf(&names).Elem(), path); err != nil {
		return err
	}
	for _, name := range names {
		name = strings.TrimSpace(name)
		if name != "" {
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

func mustBe(path, kind string, got jx.Raw) *api.Error {
	subject := path
	if subject == "" {
		subject = "the arguments"
	}
	return api.Errorf(api.InvalidArgument, "%s must be %s, not %s", subject, kind, api.Excerpt(string(got))).At(path)
}

func tooLong(path string) *api.Error {
	return api.Errorf(api.InvalidArgument, "%s has too many entries: the limit for a list is "+
		"%d", path, api.MaxListLength).
		At(path)
}

func unknownArgument(path, name string, fields []modelField) *api.Error {
	known := "there are none"
	if len(fields) > 0 {
		names := make([]string, len(fields))
		for i, field := range fields {
			names[i] = field.name
		}
		known = "the arguments are " + strings.Join(names, ", ")
	}
	path = joinPath(path, api.Excerpt(name))
	return api.Errorf(api.InvalidArgument, "unknown argument %q; %s", path, known).At(path)
}
