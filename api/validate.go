package api

import (
	"cmp"
	"errors"
	"reflect"
	"strings"
	"sync"

	"github.com/go-playground/validator/v10"
)

// checker is a model with rules that span fields. Its tags have already passed.
type checker interface{ check() *Error }

var tagValidator = sync.OnceValue(func() *validator.Validate {
	v := validator.New(validator.WithRequiredStructEnabled())
	v.RegisterTagNameFunc(ArgumentName)
	_ = v.RegisterValidation("positive", func(field validator.FieldLevel) bool { // fails only on an empty name
		number, ok := reflect.TypeAssert[Decimal](field.Field())
		return ok && number.IsPositive()
	})
	return v
})

// Validate applies a model's validate tags, then its own rules.
func Validate(model any) error {
	if err := tagValidator().Struct(model); err != nil {
		failures, ok := errors.AsType[validator.ValidationErrors](err)
		if !ok {
			return err
		}
		return explain(failures[0])
	}
	if model, ok := model.(checker); ok {
		if err := model.check(); err != nil {
			return err
		}
	}
	return nil
}

func explain(failure validator.FieldError) *Error {
	// The model's own name comes first, and those of embedded structs start with a capital.
	_, namespace, _ := strings.Cut(failure.Namespace(), ".")
	var path string
	for part := range strings.SplitSeq(namespace, ".") {
		if part != "" && part[:1] == strings.ToLower(part[:1]) {
			path = strings.TrimPrefix(path+"."+part, ".")
		}
	}
	verb, unit := "be", ""
	switch failure.Kind() {
	case reflect.String:
		verb, unit = "have", " characters"
	case reflect.Slice:
		verb, unit = "have", " entries"
	}
	rule := "is not valid (" + failure.Tag() + ")"
	switch failure.Tag() {
	case "required":
		rule = "is required"
	case "positive":
		rule = "must be a number above 0"
	case "gt":
		rule = "must be above " + failure.Param()
	case "datetime":
		rule = "must be a date such as 2026-07-17"
	case "min":
		rule = "must " + verb + " at least " + failure.Param() + unit
	case "max":
		rule = "must " + verb + " at most " + failure.Param() + unit
	case "oneof":
		rule = "must be one of: " + strings.ReplaceAll(failure.Param(), " ", ", ")
	}
	return Errorf(InvalidArgument, "%s %s", path, rule).At(path)
}

// ArgumentName is the name under which callers give a field: its argument tag, or else its name in JSON.
func ArgumentName(field reflect.StructField) string {
	member, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return cmp.Or(field.Tag.Get("argument"), strings.TrimPrefix(member, "-"))
}
