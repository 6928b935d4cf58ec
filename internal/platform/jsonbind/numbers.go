package jsonbind

import (
	"reflect"

	"github.com/go-faster/jx"

	"github.com/tickside/tickside/api"
)

func bindNamedNumbers(raw jx.Raw, target *api.NamedNumbers, path string) error {
	raw = Unquote(raw, jx.Object)
	if raw.Type() != jx.Object {
		return mustBe(path, "a JSON object", raw)
	}
	seen := map[string]bool{}
	return jx.DecodeBytes(raw).Obj(func(d *jx.Decoder, name string) error {
		value, err := d.Raw()
		field := joinPath(path, api.Excerpt(name))
		switch {
		case err != nil:
			return err
		case len(*target) == api.MaxListLength:
			return tooLong(path)
		case seen[name]:
			return api.Errorf(api.InvalidArgument, "%s is given twice", field).At(field)
		}
		seen[name] = true
		number := api.NamedNumber{Name: name}
		err = bindScalar(Trim(value), reflect.ValueOf(&number.Value).Elem(), field)
		*target = append(*target, number)
		return err
	})
}
