package compat

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// translation is a call whose arguments are being rewritten as ours.
type translation struct {
	ctx       context.Context
	gateway   *client.Client
	target    api.Spec
	arguments jsonbind.Members
}

// has reports whether any of the arguments is given.
func (t *translation) has(names ...string) bool {
	return slices.ContainsFunc(
		t.arguments,
		func(a jsonbind.Member) bool { return !jsonbind.IsEmpty(a.Value) && slices.Contains(names, a.Name) },
	)
}

// set adds an argument, unless the value is nil or empty text.
func (t *translation) set(name string, value any) {
	if encoded := jsonbind.MustMarshal(value); string(encoded) != "null" && string(encoded) != `""` {
		t.arguments = append(t.arguments, jsonbind.Member{Name: name, Value: encoded})
	}
}

// setUnlessZero is for products that write an absent number as 0.
func (t *translation) setUnlessZero(name string, number *api.Decimal) {
	if number != nil && !number.IsZero() {
		t.set(name, number)
	}
}

// dialect rewrites one product's arguments, and leaves the rest alone.
type dialect func(*translation) error

// dialectOf takes the arguments that Theirs has out of the call, and hands them to rewrite.
func dialectOf[Theirs any](rewrite func(*Theirs, *translation) error) dialect {
	schema := sync.OnceValue(func() *jsonbind.Schema { return jsonbind.InputSchema(reflect.TypeFor[Theirs]()) })
	return func(t *translation) error {
		var taken, rest jsonbind.Members
		for _, one := range t.arguments {
			if schema().Properties[one.Name] != nil {
				taken = append(taken, one)
			} else {
				rest = append(rest, one)
			}
		}
		theirs, err := jsonbind.Decode[Theirs](taken.Encode(), nil)
		if err != nil {
			return err
		}
		t.arguments = rest
		return rewrite(theirs, t)
	}
}

// Translate rewrites a call's arguments as ours, and names the tool to run with them. That is the alias's
// target, unless a dialect has turned an order into a preview.
func (a ToolAlias) Translate(ctx context.Context, gateway *client.Client, body []byte) (string, []byte, error) {
	given, err := jsonbind.SplitObject(body)
	if err != nil {
		return a.Target.Name, body, nil //nolint:nilerr // the tool itself says what is wrong with the body
	}
	t := &translation{ctx, gateway, a.Target, given}
	for _, rewrite := range a.dialects {
		if err := rewrite(t); err != nil {
			return "", nil, err
		}
	}
	return t.target.Name, t.arguments.Encode(), nil
}

func refuse(field, format string, args ...any) error {
	return api.Errorf(api.InvalidArgument, format, args...).At(field)
}
