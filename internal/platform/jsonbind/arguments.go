package jsonbind

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/api"
)

// commonAliases are other names for an argument, in any model that has it and no member of that name.
var commonAliases = Aliases{"frequency": "timeframe", "from": "start", "to": "end", "date": "end", "asOf": "end"}

// findField returns the index of the field that a caller's name stands for, or -1.
func findField(fields []modelField, name string, aliases Aliases) int {
	for _, meant := range []string{name, aliases[name], commonAliases[name]} {
		if i := slices.IndexFunc(fields, func(f modelField) bool { return f.name == meant }); i >= 0 {
			return i
		}
	}
	return -1
}

// IsEmpty reports whether a JSON value is null, "" or [], which clients send for an argument that they leave out.
func IsEmpty(raw jx.Raw) bool {
	raw = Trim(raw)
	if raw.Type() == jx.Array {
		return string(bytes.TrimSpace(raw[1:])) == "]"
	}
	return string(raw) == "null" || string(raw) == `""`
}

func (f modelField) isLeftOut(raw jx.Raw) bool {
	own := jx.String
	if f.kind.Kind() == reflect.Slice {
		own = jx.Array
	}
	return IsEmpty(raw) && (!f.emptyClears || raw.Type() != own)
}

// checkRepeat refuses a second value for a field, unless it comes under an alias and equals the first.
func (f modelField) checkRepeat(raw jx.Raw, model reflect.Value, path, firstName, name string) error {
	if firstName == name || commonAliases[firstName] == "" && commonAliases[name] == "" {
		return api.Errorf(api.InvalidArgument, "%s is given twice", joinPath(path, f.name)).At(joinPath(path, name))
	}
	other := reflect.New(model.Type()).Elem()
	if err := f.bind(raw, other, path); err != nil {
		return err
	}
	if sameValue(model.FieldByIndex(f.index).Interface(), other.FieldByIndex(f.index).Interface()) {
		return nil
	}
	return api.Errorf(api.InvalidArgument, "%s and %s are one argument, but their values differ; give only %s",
		joinPath(path, firstName), joinPath(path, name), f.name).At(joinPath(path, name))
}

// sameValue compares times and timeframes by their meaning.
func sameValue(a, b any) bool {
	switch first := a.(type) {
	case api.Moment:
		second, _ := b.(api.Moment)
		return first.First() == second.First() && first.Last() == second.Last()
	case string: // compute's timeframe
		second, _ := b.(string)
		one, oneErr := api.ParseTimeframe(first)
		other, otherErr := api.ParseTimeframe(second)
		return first == second || oneErr == nil && otherErr == nil && one == other
	}
	return reflect.DeepEqual(a, b)
}

// useArgumentNames renames the properties whose fields have an argument tag.
func useArgumentNames(schema *Schema, model reflect.Type) {
	if model.Kind() == reflect.Pointer {
		model = model.Elem()
	}
	if schema.Items != nil {
		useArgumentNames(schema.Items, model.Elem())
	}
	if schema.Type != "object" || model.Kind() != reflect.Struct {
		return
	}
	for _, field := range modelFields(model) {
		property := schema.Properties[field.member]
		useArgumentNames(property, field.kind)
		delete(schema.Properties, field.member)
		schema.Properties[field.name] = property
		for _, names := range [][]string{schema.Required, schema.PropertyOrder} {
			if i := slices.Index(names, field.member); i >= 0 {
				names[i] = field.name
			}
		}
	}
}

// HasMember reports whether a model is written with a member of any of those names.
func HasMember(model reflect.Type, names ...string) bool {
	return slices.ContainsFunc(modelFields(model), func(f modelField) bool {
		return slices.Contains(names, f.member)
	})
}
