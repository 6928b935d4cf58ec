package config

import (
	"encoding"
	"fmt"
	"reflect"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/timezone"
)

// field is one setting of an outside service.
type field struct {
	key      string
	required bool
	value    reflect.Value
}

// fieldsOf returns a struct's fields that are tagged `config:"key"` or
// `config:"key,required"`. One may be a string, bool, int, api.Decimal,
// timezone.Zone or other encoding.TextUnmarshaler, a struct tagged likewise, or a pointer to, list of,
// or map from string to any of those.
func fieldsOf(pointer any) (fields []field) {
	whole := reflect.ValueOf(pointer).Elem()
	for _, declared := range reflect.VisibleFields(whole.Type()) {
		if key, option, _ := strings.Cut(declared.Tag.Get("config"), ","); key != "" {
			fields = append(fields, field{key, option == "required", whole.FieldByIndex(declared.Index)})
		}
	}
	return fields
}

func readInto(target reflect.Value) setting {
	switch typed := target.Addr().Interface().(type) {
	case *string:
		return someText(typed)
	case *bool:
		return boolean(typed)
	case *int:
		return whole(typed, 0, mostCount)
	case *api.Decimal:
		return zeroOrMore(typed)
	case *timezone.Zone:
		return unmarshalled(typed,
			timezone.NewYorkPlus7+`, a zone such as Europe/Athens, or an offset such as "+02:00"`)
	case encoding.TextUnmarshaler:
		return unmarshalled(typed, "a valid "+strings.ToLower(target.Type().Name()))
	}
	return func(v value) error {
		switch target.Kind() {
		case reflect.Pointer:
			target.Set(reflect.New(target.Type().Elem()))
			return readInto(target.Elem())(v)
		case reflect.Slice:
			return v.eachItem(func(item value) error {
				target.Set(reflect.Append(target, reflect.Zero(target.Type().Elem())))
				return readInto(target.Index(target.Len() - 1))(item)
			})
		case reflect.Map:
			target.Set(reflect.MakeMap(target.Type()))
			return v.eachEntry(func(key string, entry value) error {
				element := reflect.New(target.Type().Elem()).Elem()
				err := readInto(element)(entry)
				target.SetMapIndex(reflect.ValueOf(key), element)
				return err
			})
		case reflect.Struct:
			nested := Service[any]{Settings: target.Addr().Interface()}
			if err := nested.settings().read(v); err != nil || nested.problem(Policy{}) == "" {
				return err
			}
			return v.fail("%s", nested.problem(Policy{}))
		}
		panic(fmt.Sprintf("a setting cannot be a %s", target.Type()))
	}
}

// unmarshalled drops the type's own error, which may quote the value.
func unmarshalled(target encoding.TextUnmarshaler, wanted string) setting {
	return scalar(new(string), wanted, func(text string) (string, bool) {
		return text, target.UnmarshalText([]byte(text)) == nil
	})
}
