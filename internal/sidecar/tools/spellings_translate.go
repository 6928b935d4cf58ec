package tools

import (
	"context"
	"slices"
	"sync"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/platform/memory"
)

// argument is one member of a call's JSON object.
type argument struct {
	name  string
	value jx.Raw
}

// arguments keep repeats, so that one given in two spellings is refused as given twice.
type arguments []argument

func splitArguments(body []byte) (all arguments, err error) {
	if body = api.TrimJSON(body); len(body) == 0 {
		return nil, nil
	}
	err = api.ReadWhole(body, func(d *jx.Decoder) error {
		return d.Obj(func(d *jx.Decoder, name string) error {
			if len(all) == api.MaxListLength {
				return api.Errorf(api.InvalidArgument, "there are too many arguments")
			}
			value, err := api.RawValue(d, 1)
			all = append(all, argument{name, value})
			return err
		})
	})
	return all, err
}

func (all arguments) encode() []byte {
	var e jx.Encoder
	e.Obj(func(e *jx.Encoder) {
		for _, one := range all {
			e.Field(one.name, func(e *jx.Encoder) { e.Raw(one.value) })
		}
	})
	return e.Bytes()
}

// translation is a call on its way into our spelling.
type translation struct {
	ctx       context.Context
	gateway   *client.Client
	target    api.Spec
	arguments arguments
}

// has reports whether any of the arguments is given.
func (t *translation) has(names ...string) bool {
	return slices.ContainsFunc(t.arguments, func(a argument) bool { return !api.IsEmpty(a.value) && slices.Contains(names, a.name) })
}

// set adds an argument, unless the value is nil or empty text.
func (t *translation) set(name string, value any) {
	if encoded := mustEncode(value); string(encoded) != "null" && string(encoded) != `""` {
		t.arguments = append(t.arguments, argument{name, encoded})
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
	schema := sync.OnceValue(api.InputSchema[Theirs])
	return func(t *translation) error {
		var taken, rest arguments
		for _, one := range t.arguments {
			if schema().Properties[one.name] != nil {
				taken = append(taken, one)
			} else {
				rest = append(rest, one)
			}
		}
		theirs, err := api.Decode[Theirs](taken.encode(), nil)
		if err != nil {
			return err
		}
		t.arguments = rest
		return rewrite(theirs, t)
	}
}

func (c *Catalog) addOtherSpellings() {
	targets := map[string]*Tool{}
	for _, tool := range c.listed {
		targets[tool.Name] = tool
	}
	for _, other := range otherSpellings {
		target := targets[other.target.Name]
		spelt := *target
		spelt.run = func(ctx context.Context, body []byte) (*memory.Buffer, error) {
			given, err := splitArguments(body)
			if err != nil {
				return target.run(ctx, body) // which says what is wrong with it
			}
			t := &translation{ctx, c.options.Gateway, other.target, given}
			for _, rewrite := range other.dialects {
				if err := rewrite(t); err != nil {
					return nil, err
				}
			}
			// A dialect may have turned an order into a preview.
			if err := c.permitTool(ctx, targets[t.target.Name]); err != nil {
				return nil, err
			}
			return targets[t.target.Name].run(ctx, t.arguments.encode())
		}
		c.byName[other.name] = &spelt
	}
}

func refuse(field, format string, args ...any) error {
	return api.Errorf(api.InvalidArgument, format, args...).At(field)
}
